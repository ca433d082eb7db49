"""`occlude` under JAX's transformations, and in other processes."""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from architectures import VOCABULARY, Network, assert_exact, loop, random_batch, random_variables, small_model

from sentjax import models
from sentjax.models.registry import MODELS
from sentjax.occlusion import occlude, schedule
from sentjax.occlusion.rules import RULES

pytestmark = pytest.mark.usefixtures("quick_compiles")

IDS, LENGTHS = random_batch([11, 6], 11)
FAST = ["cnn_shallow"]
BUILT_IN = [name for name in models.names() if name not in FAST and MODELS[name].__module__.startswith("sentjax.")]


def looped(apply, variables):
    """The deltas by the definition, in a form that JAX can differentiate."""
    hidden = (IDS[:, None, :] * (1 - np.eye(11, dtype=int))[None]).reshape(-1, 11)
    occluded = apply(variables, hidden, LENGTHS.repeat(11)).reshape(2, 11, -1)
    inside = np.arange(11)[None, :, None] < LENGTHS[:, None, None]
    return jnp.where(inside, apply(variables, IDS, LENGTHS)[:, None] - occluded, 0)


@pytest.mark.parametrize("name", [*FAST, *(pytest.param(name, marks=pytest.mark.slow) for name in BUILT_IN)])
def test_the_gradient_is_the_loops(name, monkeypatch):
    monkeypatch.setattr(schedule, "CPU", schedule.CPU._replace(block=500))
    model = small_model(name)
    variables = random_variables(model, IDS, LENGTHS)
    # Zero biases put a hidden word on a ReLU's kink, where only the model's own rule gives the loop's answer.
    variables = jax.tree.map_with_path(lambda path, leaf: leaf * (path[-1].key != "bias"), variables)
    explain = occlude(model.apply, "incremental")
    ours = jax.jit(jax.grad(lambda variables: jnp.sin(explain(variables, IDS, LENGTHS).deltas).sum()))(variables)
    wanted = jax.jit(jax.grad(lambda variables: jnp.sin(looped(model.apply, variables)).sum()))(variables)
    assert max(np.abs(leaf).max() for leaf in jax.tree.leaves(wanted)) > 1e-2
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4, rtol=1e-3), ours, wanted)


@jax.custom_vjp
def reversed_gradient(x):
    return x


reversed_gradient.defvjp(lambda x: (x, None), lambda _, slope: (-slope,))


def test_the_gradient_for_weights_that_apply_closes_over():
    def total(table):
        explain = occlude(lambda _, ids, lengths: reversed_gradient(table[ids]).sum(axis=1))
        return explain(None, np.array([[1, 2, 2]]), np.array([3])).deltas.sum()

    np.testing.assert_array_equal(jax.grad(total)(jnp.ones((3, 1))), [[3], [-1], [-2]])


def test_vmap_over_an_ensemble_inside_jit():
    model = Network((("conv", "scan_reverse", "max"),))
    members = [random_variables(model, IDS, LENGTHS, seed) for seed in range(2)]
    stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *members)
    results = jax.jit(jax.vmap(occlude(model.apply, "incremental"), (0, None, None)))(stacked, IDS, LENGTHS)
    assert_exact(jax.tree.map(lambda leaf: leaf[1], results), loop(model.apply, members[1], IDS, LENGTHS))


def test_an_error_in_a_rule_is_not_hidden(monkeypatch):
    monkeypatch.setitem(RULES, "tanh", lambda op: op.params["no such parameter"])
    with pytest.raises(KeyError, match="no such parameter"):
        occlude(lambda table, ids, _: jnp.tanh(table[ids]).sum(axis=1)).plan(np.ones((VOCABULARY, 2)), IDS, LENGTHS)


def test_an_occluder_pickles_after_use():
    model = Network((("mean",),))
    variables, explain = random_variables(model, IDS, LENGTHS), occlude(model.apply, "incremental", mask_id=3)
    before = explain(variables, IDS, LENGTHS)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(explain))(variables, IDS, LENGTHS).deltas, before.deltas)
