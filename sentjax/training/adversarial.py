"""Adversarial training (Miyato et al., 2017), as a loss term. Axes: B texts, L positions, D features."""

import jax
import jax.numpy as jnp
from flax import traverse_util

from sentjax.errors import UserError
from sentjax.text import UNKNOWN_ID
from sentjax.training.losses import Forward, register_loss
from sentjax.types import Tree, Variables


@register_loss("adversarial")
def adversarial(forward: Forward, size: float) -> jax.Array:
    """The task's loss after the worst small change to the embeddings.

    The change is `size` times as long as a text of typical word vectors, so the model cannot escape by growing them.
    The clean loss stays beside it: on this one alone, a young network finds that a constant is the safest answer.
    """
    model, batch = forward.model, forward.batch
    fixed = jax.lax.stop_gradient(forward.variables)
    zeros = model.nudges(fixed, batch.inputs)
    params = traverse_util.flatten_dict(fixed["params"])
    points = [
        path
        for path in traverse_util.flatten_dict(zeros)
        if path[-1] == "embeddings" and (*path[:-1], "embedding") in params
    ]
    if not points:
        raise UserError("Adversarial training needs a model that uses sentjax's Embed; set adversarial to 0.")

    def loss(variables: Variables, nudges: Tree) -> jax.Array:
        logits = model.train(variables | {"perturbations": nudges}, batch.inputs, forward.dropout_key).logits
        return batch.mean(forward.task.loss(logits, batch.labels))

    slopes = traverse_util.flatten_dict(jax.grad(loss, argnums=1)(fixed, zeros))
    change = traverse_util.flatten_dict(zeros)
    for path in points:
        table = params[*path[:-1], "embedding"]
        typical = jnp.sqrt((table[UNKNOWN_ID:] ** 2).sum(axis=1).mean())
        length_B = size * typical * jnp.sqrt(batch.inputs["lengths"])
        norm_B = jnp.sqrt((slopes[path] ** 2).sum(axis=(1, 2)) + 1e-36)
        change[path] = slopes[path] * (length_B / norm_B)[:, None, None]
    return loss(forward.variables, traverse_util.unflatten_dict(change))
