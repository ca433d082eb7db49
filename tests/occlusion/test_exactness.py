"""Every engine against the plain loop."""

import jax.numpy as jnp
import numpy as np
import pytest
from architectures import (
    GLOBAL,
    LOCAL,
    POOLS,
    VOCABULARY,
    Network,
    assert_exact,
    loop,
    random_batch,
    random_tower,
    random_variables,
    small_model,
    variants_loop,
)

from sentjax.occlusion import occlude, phrases, schedule

pytestmark = pytest.mark.usefixtures("quick_compiles")

CNN = Network((("conv", "max_pool", "mask_multiply", "conv", "reshape_max", "conv", "max"),))


def check(model, ids, lengths, spans=None, engines=("incremental",), mask_id=0):
    variables = random_variables(model, ids, lengths)
    wanted = loop(model.apply, variables, ids, lengths, spans, mask_id)
    for engine in engines:
        assert_exact(occlude(model.apply, engine, mask_id)(variables, ids, lengths, spans), wanted)
    return wanted[1]


def covering_towers():
    """Seeded towers that between them hold every local layer and every pool."""
    rng = np.random.default_rng(0)
    groups = np.array_split(rng.permutation(list(LOCAL)), len(POOLS))
    return [(*map(str, layers), str(pool)) for layers, pool in zip(groups, rng.permutation(list(POOLS)))]


@pytest.mark.parametrize("tower", covering_towers(), ids="-".join)
def test_local_layers_and_pools(tower):
    deltas = check(Network((tower,)), *random_batch([101, 58], 101))
    assert np.abs(deltas).max() > 1e-3


SLOW_TO_COMPILE = [name for name in GLOBAL if "causal" in name or "bidirectional" in name]
QUICK_TO_COMPILE = [name for name in GLOBAL if name not in SLOW_TO_COMPILE]


@pytest.mark.parametrize(
    "names",
    [*(QUICK_TO_COMPILE[start::3] for start in range(3)), pytest.param(SLOW_TO_COMPILE, marks=pytest.mark.slow)],
    ids="-".join,
)
def test_layers_that_spread_a_change(names):
    check(Network(tuple((name, "weighted") for name in names)), *random_batch([19, 12], 19))


@pytest.mark.parametrize("size", [1, 2, 37])
def test_every_length_and_padding(size):
    lengths = sorted({0, 1, min(2, size), size // 2, size})
    check(CNN, *random_batch(lengths, size), engines=("incremental", "vmap"))


def test_a_long_text():
    model = Network((("conv", "max_pool", "conv", "mean"), ("conv_even", "max")))
    check(model, *random_batch([2000], 2000))


def test_spans_of_any_place_and_order():
    ids, lengths = random_batch([61, 40], 61)
    spans = np.array([[(58, 61), (0, 4), (5, 5), (38, 42), (7, 8), (6, 9), (50, 52), (61, 61)]] * 2)
    model = Network((("conv", "max_pool", "conv", "max"), ("scan_reverse", "mean")))
    deltas = check(model, ids, lengths, spans, ("incremental", "vmap"))
    assert not deltas[:, 2].any() and not deltas[1, 6].any() and deltas[0, 6].any()


def test_another_mask_id():
    check(Network((("conv", "mean"),)), *random_batch([15], 15), mask_id=3)


@pytest.mark.parametrize("tower", [("conv", "max"), ("scan_reverse", "mean"), ("lstm", "mean")], ids="-".join)
def test_blocks_that_do_not_divide_the_batch(monkeypatch, tower):
    monkeypatch.setattr(schedule, "CPU", schedule.CPU._replace(block=200, lanes=2))
    check(Network((tower,)), *random_batch([23, 0, 9], 23))


def test_a_sum_that_one_word_dominates():
    def apply(table, ids, lengths):
        return jnp.log(jnp.exp(table[ids]).sum(axis=1))

    table, ids, lengths = np.float32([[0], [0.3], [30]]), np.array([[1, 1, 2, 1, 1]]), np.array([5])
    assert_exact(occlude(apply, "incremental")(table, ids, lengths), loop(apply, table, ids, lengths))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(50))
def test_random_architectures(seed):
    rng = np.random.default_rng(seed)
    size, phrase = int(rng.choice([3, 16, 45, 96, 131])), int(rng.choice([1, 1, 2, 3, 7]))
    ids, lengths = random_batch([size, *rng.integers(0, size + 1, rng.integers(0, 3))], size, seed)
    spans = None if phrase == 1 else np.stack([phrases(size, phrase)] * len(ids))
    check(Network((random_tower(rng),)), ids, lengths, spans, ("incremental", "vmap"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 112))
def test_random_architectures_under_random_changes(seed):
    rng = np.random.default_rng(seed)
    size, extent = int(rng.choice([16, 45])), int(rng.choice([1, 3, 8]))
    model, (ids, lengths) = Network((random_tower(rng),)), random_batch([size, rng.integers(size)], size, seed)
    groups = np.minimum(rng.integers(-1, size, (2, 12, 1)) + rng.integers(extent, size=(2, 12, 2)), size - 1)
    replacements, variables = rng.integers(VOCABULARY, size=(2, size, 2)), random_variables(model, ids, lengths)
    result = occlude(model.apply, "incremental")(variables, ids, lengths, groups=groups, replacements=replacements)
    assert_exact(result, variants_loop(model.apply, variables, ids, lengths, groups, replacements))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cnn", "textcnn_bn", "cnn_ngram", "cnn_bilstm_attention", "cnn_gru", "rcnn", "dcnn"])
def test_our_own_models(name):
    check(small_model(name), *random_batch([75, 0, 1, 30], 75))
