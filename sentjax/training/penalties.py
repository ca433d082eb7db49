"""Loss terms that hold a model back: on the size of its weights, and on its confidence."""

import jax
import jax.numpy as jnp
import optax

from sentjax.training.losses import Forward, register_loss


@register_loss("l2")
def l2(forward: Forward, strength: float) -> jax.Array:
    """Half the sum of the parameters' squares. Unlike `weight_decay`, it passes through the optimizer's scaling."""
    return strength / 2 * optax.tree.vdot(forward.variables["params"], forward.variables["params"])


@register_loss("neutral", takes_unlabelled=True)
def neutral(forward: Forward, strength: float) -> jax.Array:
    """How far the model takes a side on the unlabelled texts, which are known to have none."""
    leaning_B = forward.divergence(jnp.zeros_like(forward.logits), forward.logits)
    is_unlabelled_B = forward.batch.weights == 0
    return strength * forward.batch.unweighted().mean(leaning_B * is_unlabelled_B)
