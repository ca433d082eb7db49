"""`occlude` on modules that hold their own weights."""

import jax
import numpy as np
import pytest
from architectures import VOCABULARY, loop, random_batch

from sentjax.occlusion import occlude

# NNX reaches into JAX's private names, so a JAX that is newer than Flax can keep it from loading.
nnx = pytest.importorskip("flax.nnx", exc_type=ImportError)
pytestmark = pytest.mark.usefixtures("quick_compiles")

IDS, LENGTHS = random_batch([11, 6], 11)


def looped(model):
    return loop(lambda _, ids, lengths: model(ids, lengths), None, IDS, LENGTHS)[1]


class NNXModel(nnx.Module):
    def __init__(self, rngs):
        self.embed, self.conv = nnx.Embed(VOCABULARY, 4, rngs=rngs), nnx.Conv(4, 2, 3, rngs=rngs)
        self.dropout = nnx.Dropout(0.5, deterministic=True, rngs=rngs)

    def __call__(self, ids, lengths):
        return self.dropout(self.conv(self.embed(ids))).max(axis=1) / lengths[:, None]


def test_an_nnx_module_is_read_at_each_call():
    module = NNXModel(nnx.Rngs(0))
    explain = occlude(module)
    before = explain(IDS, LENGTHS).deltas
    np.testing.assert_allclose(before, looped(module), atol=1e-6)
    module.conv.kernel[...] *= 2
    np.testing.assert_allclose(explain(IDS, LENGTHS).deltas, 2 * before, atol=1e-6)
    assert explain.plan(IDS, LENGTHS).engine == "incremental"


@pytest.mark.slow
def test_an_equinox_module_for_one_text():
    eqx = pytest.importorskip("equinox")

    class Model(eqx.Module):
        embed: eqx.nn.Embedding
        conv: eqx.nn.Conv1d
        head: eqx.nn.MLP

        def __call__(self, ids):
            return self.head(self.conv(jax.vmap(self.embed)(ids).T).max(axis=1))

    key = jax.random.key(0)
    layers = eqx.nn.Embedding(VOCABULARY, 4, key=key), eqx.nn.Conv1d(4, 4, 3, key=key), eqx.nn.MLP(4, 2, 8, 1, key=key)
    module = Model(*layers)
    wanted = looped(lambda ids, _: jax.vmap(module)(ids))
    np.testing.assert_allclose(occlude(module)(IDS).deltas[0], wanted[0], atol=1e-6)
    as_variables = occlude(lambda module, ids, lengths: jax.vmap(module)(ids))
    np.testing.assert_allclose(as_variables(module, IDS, LENGTHS).deltas, wanted, atol=1e-6)
    assert occlude(module).plan(IDS).dense_operation is None
