"""Adversarial training, with labels and without (Miyato et al., 2017). Axes: B texts, L positions, D features."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from flax import traverse_util

from sentjax.errors import UserError
from sentjax.text import UNKNOWN_ID
from sentjax.training.losses import Forward, register_loss
from sentjax.types import Variables

# An array [B, L, D] for each of a model's embeddings, by its path.
Change = dict[tuple[str, ...], jax.Array]


class _Adversary:
    """Changes the embeddings of a training pass.

    A change is `size` times as long as a text of typical word vectors, so the model cannot escape by growing them.
    """

    def __init__(self, forward: Forward, size: float) -> None:
        self.forward, self.size = forward, size
        self.fixed = jax.lax.stop_gradient(forward.variables)
        self.params = traverse_util.flatten_dict(self.fixed["params"])
        self.zeros = traverse_util.flatten_dict(forward.model.nudges(self.fixed, forward.batch.inputs))
        self.no_change: Change = {
            path: zeros
            for path, zeros in self.zeros.items()
            if path[-1] == "embeddings" and (*path[:-1], "embedding") in self.params
        }
        if not self.no_change:
            raise UserError("Adversarial training needs a model that uses sentjax's Embed; leave its setting at 0.")

    def logits(self, variables: Variables, change: Change) -> jax.Array:
        nudged = variables | {"perturbations": traverse_util.unflatten_dict(self.zeros | change)}
        return self.forward.model.train(nudged, self.forward.batch.inputs, self.forward.dropout_key).logits

    def sized(self, directions: Change) -> Change:
        change = {}
        for path, direction_BLD in directions.items():
            table = self.params[*path[:-1], "embedding"]
            typical = jnp.sqrt((table[UNKNOWN_ID:] ** 2).sum(axis=1).mean())
            length_B = self.size * typical * jnp.sqrt(self.forward.batch.inputs["lengths"])
            norm_B = jnp.sqrt((direction_BLD**2).sum(axis=(1, 2)) + 1e-36)
            change[path] = direction_BLD * (length_B / norm_B)[:, None, None]
        return change

    def worst(self, loss: Callable[[jax.Array], jax.Array], start: Change) -> jax.Array:
        """A loss of the logits, after the change along which it rises fastest at `start`."""
        slopes = jax.grad(lambda change: loss(self.logits(self.fixed, change)))(start)
        return loss(self.logits(self.forward.variables, jax.lax.stop_gradient(self.sized(slopes))))


@register_loss("adversarial")
def adversarial(forward: Forward, size: float) -> jax.Array:
    """The task's loss after the worst small change to the embeddings.

    The clean loss stays beside it: on this one alone, a young network finds that a constant is the safest answer.
    """
    adversary, batch = _Adversary(forward, size), forward.batch
    return adversary.worst(lambda logits: batch.mean(forward.task.loss(logits, batch.labels)), adversary.no_change)


@register_loss("virtual_adversarial", takes_unlabelled=True)
def virtual_adversarial(forward: Forward, size: float) -> jax.Array:
    """How far the worst small change to the embeddings moves the model's own answer, with a label or without."""
    adversary, batch = _Adversary(forward, size), forward.batch
    clean_BC = jax.lax.stop_gradient(forward.logits)

    def distance(logits_BC: jax.Array) -> jax.Array:
        return batch.unweighted().mean(forward.divergence(clean_BC, logits_BC))

    # The distance is flat at the clean text, so its slope is taken a random step away.
    noise = {path: jax.random.normal(forward.key, zeros.shape) for path, zeros in adversary.no_change.items()}
    return adversary.worst(distance, adversary.sized(noise))
