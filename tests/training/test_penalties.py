import jax
import numpy as np
import optax

from sentjax.training import TERMS, Forward
from sentjax.training.optimizers import OptimizerSettings


def test_the_slope_of_l2_is_its_strength_times_the_weights():
    def penalty(params):
        return TERMS["l2"].function(Forward(None, None, {"params": params}, None, None, None, None), 0.1)

    np.testing.assert_allclose(jax.grad(penalty)({"kernel": np.float32([3, -4])})["kernel"], [0.3, -0.4], rtol=1e-6)


def test_adagrad_divides_by_the_root_of_all_squared_gradients_so_far():
    optimizer = OptimizerSettings(optimizer="adagrad").build(0.5, 2, optax.identity())
    _, state = optimizer.update(np.float32([3]), optimizer.init(np.float32([0])))
    step, _ = optimizer.update(np.float32([4]), state)
    np.testing.assert_allclose(step, [-0.5 * 4 / 5], rtol=1e-6)
