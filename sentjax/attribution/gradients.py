"""Methods that multiply the word embeddings by the gradient of the outcome."""

import jax
import jax.numpy as jnp
import numpy as np

from sentjax.attribution.embeddings import Array, Call, PositionMethod, split
from sentjax.attribution.methods import register_method

STEPS = 50
_POSITIONS_AT_ONCE = 2048


@register_method("gradient_x_input")
class GradientTimesInput(PositionMethod):
    """x · ∇f(x), for each embedding x."""

    def score_positions(self, call: Call) -> Array:
        x_1LD, rest = split(call, call.inputs["ids"])
        gradient_1LD = jax.grad(lambda x_1LD: call.outcome(rest(x_1LD)))(x_1LD)
        return (x_1LD * gradient_1LD)[0].sum(axis=1)


@register_method("integrated_gradients")
class IntegratedGradients(PositionMethod):
    """(x - b) · ∫ ∇f(b + t (x - b)) dt from 0 to 1, by Gauss-Legendre quadrature (Sundararajan et al., 2017).

    The baseline b is the text with every word hidden.
    """

    hides = True

    def score_positions(self, call: Call) -> Array:
        x_1LD, rest = split(call, call.inputs["ids"])
        baseline_1LD = jnp.zeros_like(x_1LD) if call.mask == "zero" else split(call, call.blank).embeddings
        path_1LD = x_1LD - baseline_1LD

        def slope(t: Array) -> Array:
            gradient_1LD = jax.grad(lambda x_1LD: call.outcome(rest(x_1LD)))(baseline_1LD + t * path_1LD)
            return (path_1LD * gradient_1LD)[0].sum(axis=1)

        nodes, weights = np.polynomial.legendre.leggauss(STEPS)
        most = max(1, _POSITIONS_AT_ONCE // x_1LD.shape[1])
        # A divisor of the steps leaves no remainder, for which the model would be compiled a second time.
        batch = max(size for size in range(1, most + 1) if STEPS % size == 0)
        return jnp.asarray(weights / 2) @ jax.lax.map(slope, jnp.asarray((nodes + 1) / 2), batch_size=batch)
