"""Changes other than hiding neighbours, and inputs and outputs other than ids and logits."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from architectures import VOCABULARY, Network, assert_exact, loop, random_batch, random_variables, variants_loop

from sentjax.occlusion import occlude

pytestmark = pytest.mark.usefixtures("quick_compiles")

MODEL = Network((("conv", "max_pool", "conv", "max"),))
IDS, LENGTHS = random_batch([29, 17], 29)
TABLE = np.float32([[0, 0], [1, -1], [10, 0], [100, 5]])


@pytest.fixture(scope="module")
def variables():
    return random_variables(MODEL, IDS, LENGTHS)


@pytest.mark.parametrize("engine", ["incremental", "vmap"])
def test_replacements(variables, engine):
    replacements = np.random.default_rng(0).integers(0, VOCABULARY, (*IDS.shape, 3))
    result = occlude(MODEL.apply, engine)(variables, IDS, LENGTHS, replacements=replacements)
    groups = np.broadcast_to(np.arange(29)[:, None], (2, 29, 1))
    assert result.deltas.shape == (2, 29, 3, 3)
    assert_exact(result, variants_loop(MODEL.apply, variables, IDS, LENGTHS, groups, replacements))


def test_groups_that_are_not_neighbours(variables):
    groups = np.array([[(0, 3, -1), (20, 14, 16), (-1, -1, -1), (5, 5, -1), (28, 22, -1)]] * 2)
    explain = occlude(MODEL.apply, "incremental")
    wanted = variants_loop(MODEL.apply, variables, IDS, LENGTHS, groups, np.zeros((*IDS.shape, 1), int))
    assert_exact(explain(variables, IDS, LENGTHS, groups=groups), (wanted[0], wanted[1][:, :, 0]))


def test_a_replacement_costs_about_as_much_as_hiding():
    ids, lengths = random_batch([500], 500)
    arguments = random_variables(MODEL, ids, lengths), ids, lengths
    explain = occlude(MODEL.apply)
    plan = explain.plan(*arguments, replacements=np.ones((1, 500, 20), int))
    assert plan.vmap_passes == 10_001 and plan.passes < 2 * 20 * explain.plan(*arguments).passes


class Tagger(nn.Module):
    """Takes features and no lengths, and gives an output for each position, or their sum."""

    pooled: bool

    @nn.compact
    def __call__(self, x):
        y = nn.Conv(2, (3,))(nn.relu(nn.Conv(5, (3,))(x)))
        return y.sum((1, 2)) if self.pooled else y


@pytest.mark.parametrize(("pooled", "baseline"), [(True, None), (False, np.float32([0.1, 0.2, 0.3, 0.4]))])
def test_features_with_a_baseline_and_outputs_of_any_shape(pooled, baseline):
    x, model = np.eye(4, dtype=np.float32)[IDS % 4], Tagger(pooled)
    variables = jax.jit(model.init)(jax.random.key(0), x)
    result = occlude(model.apply, "incremental")(variables, x, baseline=baseline)
    groups = np.broadcast_to(np.arange(29)[:, None], (2, 29, 1))
    fill = np.broadcast_to(0 if baseline is None else baseline, (2, 29, 1, 4))
    logits, deltas = variants_loop(lambda v, x, _: model.apply(v, x), variables, x, np.array([29, 29]), groups, fill)
    assert result.deltas.shape == ((2, 29) if pooled else (2, 29, 29, 2))
    assert_exact(result, (logits, deltas[:, :, 0]))


def test_without_lengths_a_model_that_wants_them_gets_full_ones(variables):
    assert_exact(occlude(MODEL.apply)(variables, IDS), loop(MODEL.apply, variables, IDS, np.array([29, 29])))


def last_words(table, ids, lengths):
    inside = jnp.arange(ids.shape[1])[None, :] >= ids.shape[1] - lengths[:, None]
    return (table[ids] * inside[:, :, None]).sum(axis=1)


@pytest.mark.parametrize(
    ("ids", "lengths"),
    [
        ([[0, 0, 0, 1, 2], [1, 2, 3, 1, 2]], [2, 5]),
        ([[3, 3, 1, 2, 1], [3, 2, 1, 1, 2]], [3, 4]),
        ([[0, 1, 2, 3, 3]], [4]),
    ],
    ids=["zeros", "another id", "one zero"],
)
@pytest.mark.parametrize("wrap", [lambda explain: explain, jax.jit], ids=["plain", "jit"])
def test_padding_on_the_left(ids, lengths, wrap):
    ids, lengths = np.array(ids), np.array(lengths)
    inside = np.arange(5)[None, :] >= 5 - lengths[:, None]
    deltas = wrap(occlude(last_words))(TABLE, ids, lengths).deltas
    np.testing.assert_array_equal(deltas, TABLE[ids] * inside[:, :, None])


def test_padding_on_the_right_gets_no_score_even_from_a_model_that_reads_it():
    ids = np.array([[2, 2, 1, 3, 3]])
    deltas = occlude(lambda table, ids, _: table[ids].sum(axis=1))(TABLE, ids, [3]).deltas
    np.testing.assert_array_equal(deltas, TABLE[[[2, 2, 1, 0, 0]]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"replacements": IDS}, r"must have shape \(2, 29, candidates\)"),
        ({"replacements": np.ones((2, 29, 1))}, "cannot hold"),
        ({"replacements": IDS[:, :, None], "baseline": 1}, "not both"),
        ({"baseline": np.ones(3, int)}, "does not broadcast"),
        ({"groups": [[[29]]] * 2}, "from 0 to 28"),
        ({"groups": [[[0]]] * 2, "spans": [[[0, 1]]] * 2}, "not both"),
        ({"spans": [[[0, 5]]] * 2, "widest": 4}, "at least 5"),
    ],
)
def test_bad_changes(variables, arguments, message):
    with pytest.raises(ValueError, match=message):
        occlude(MODEL.apply)(variables, IDS, LENGTHS, **arguments)
