import jax
import numpy as np
import optax
import pytest

from sentjax.errors import UserError
from sentjax.training import TERMS, Forward
from sentjax.training.optimizers import OptimizerSettings


def test_the_slope_of_l2_is_its_strength_times_the_weights():
    def penalty(params):
        return TERMS["l2"].function(Forward(None, None, {"params": params}, None, None, None, None), 0.1)

    np.testing.assert_allclose(jax.grad(penalty)({"kernel": np.float32([3, -4])})["kernel"], [0.3, -0.4], rtol=1e-6)


def test_embedding_l2_pulls_on_the_embeddings_alone_and_refuses_a_model_without_any():
    def penalty(params):
        return TERMS["embedding_l2"].function(Forward(None, None, {"params": params}, None, None, None, None), 0.1)

    dense = {"Dense_0": {"kernel": np.float32([5])}}
    slopes = jax.grad(penalty)(dense | {"Embed_0": {"embedding": np.float32([3, -4])}})
    np.testing.assert_allclose(np.concatenate(jax.tree.leaves(slopes)), [0, 0.3, -0.4], rtol=1e-6)
    with pytest.raises(UserError, match="no table"):
        penalty(dense)


def test_adagrad_divides_by_the_root_of_all_squared_gradients_so_far():
    optimizer = OptimizerSettings(optimizer="adagrad").build(0.5, 2, optax.identity())
    _, state = optimizer.update(np.float32([3]), optimizer.init(np.float32([0])))
    step, _ = optimizer.update(np.float32([4]), state)
    np.testing.assert_allclose(step, [-0.5 * 4 / 5], rtol=1e-6)
