"""A penalty on the size of the weights, as a loss term."""

import jax
import optax

from sentjax.training.losses import Forward, register_loss


@register_loss("l2")
def l2(forward: Forward, strength: float) -> jax.Array:
    """Half the sum of the parameters' squares. Unlike `weight_decay`, it passes through the optimizer's scaling."""
    return strength / 2 * optax.tree.vdot(forward.variables["params"], forward.variables["params"])
