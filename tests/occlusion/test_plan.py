"""That the fast path is taken, which exactness alone cannot show. Plans are traced, and never compiled."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from architectures import LOCAL, POOLS, VOCABULARY, Network, random_batch, random_variables

from sentjax import models
from sentjax.occlusion import occlude, phrases, schedule


def plan(model, size, spans=None, engine="auto"):
    ids, lengths = random_batch([size], size)
    return occlude(model.apply, engine).plan(random_variables(model, ids, lengths), ids, lengths, spans)


def ours(name):
    return models.build(name, vocab_size=VOCABULARY, num_classes=2)


def test_every_local_layer_keeps_a_window():
    result = plan(Network(tuple((name, "min") for name in LOCAL)), 500)
    assert (result.engine, result.dense_operation) == ("incremental", None)


def test_pools_keep_the_work_sparse():
    pools = set(POOLS) - {"attention", "attention_einsum"}
    assert plan(Network(tuple(("conv", pool) for pool in sorted(pools))), 500).dense_operation is None


def test_attention_pooling_never_forms_each_variants_features():
    def apply(table, ids, lengths):
        x = table[ids]
        return (jax.nn.softmax(x @ table[0][:, None], axis=1) * x).sum(axis=1)

    arguments = np.ones((VOCABULARY, 77), np.float32), *random_batch([50], 50)
    texts = [jax.jit(occlude(apply, engine)).lower(*arguments).as_text() for engine in ("vmap", "incremental")]
    assert ["x50x1x50x77x" in text for text in texts] == [True, False]


@pytest.mark.parametrize(("name", "most"), [("cnn", 6), ("textcnn", 2), ("cnn_ngram", 4)])
def test_our_cnns_cost_a_few_passes_at_any_length(name, most):
    short, long = plan(ours(name), 10_000), plan(ours(name), 100_000)
    assert long.dense_operation is None and long.passes < most
    assert long.passes == pytest.approx(short.passes, rel=0.1)
    assert str(long) == f"The incremental engine, at about {long.passes:.1f} forward passes a text (vmap: 100,001)."


def test_a_longer_text_does_not_get_smaller_blocks(monkeypatch):
    blocks, choose, model = [], schedule.block_shape, ours("cnn")
    monkeypatch.setattr(schedule, "block_shape", lambda *arguments: blocks.append(choose(*arguments)) or blocks[-1])
    ids, lengths = random_batch([100_000], 100_000)
    jax.eval_shape(occlude(model.apply), random_variables(model, ids, lengths), ids, lengths)
    ((texts, spans),) = blocks
    assert texts == 1 and 1000 < spans < 10_000


def test_a_recurrence_skips_the_shared_steps():
    result = plan(ours("cnn_bilstm"), 200)
    assert (result.engine, result.dense_operation) == ("incremental", "scan")
    assert 50 < result.passes < 70 and "rnn.py" in result.dense_source


def test_phrases_cost_less_than_their_number():
    result = plan(ours("cnn"), 600, phrases(600, 3, 3)[None])
    assert result.vmap_passes == 201 and result.passes < 8


def test_self_attention_goes_to_vmap():
    result = plan(Network((("self_attention", "mean"),)), 100)
    assert (result.engine, result.passes, result.dense_operation) == ("vmap", 101, "dot_general")


@pytest.mark.parametrize("wrap", [lambda apply: apply, jax.jit])
def test_the_plan_names_the_line_that_made_the_work_dense(wrap):
    def apply(table, ids, lengths):
        x = jnp.tanh(table[ids])
        x = jnp.sort(x, axis=1)
        return jnp.cumsum(x, axis=1).mean(axis=1)

    line = inspect.getsourcelines(apply)[1] + 2
    result = occlude(wrap(apply)).plan(np.ones((VOCABULARY, 2), np.float32), *random_batch([9], 9))
    assert str(result).endswith(f"The work is dense from `sort` at {__file__}:{line}: no rule covers it.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "engine", "size", "megabytes"),
    [
        ("cnn", "vmap", 2000, 200),
        ("cnn", "incremental", 2000, 50),
        ("cnn", "incremental", 100_000, 600),
        ("cnn_bilstm", "vmap", 2000, 700),
        ("cnn_bilstm", "incremental", 2000, 700),
    ],
)
def test_memory_is_bounded_however_large_the_batch(name, engine, size, megabytes):
    model, (ids, lengths) = ours(name), random_batch([size] * 32, size)
    compiled = (
        jax.jit(occlude(model.apply, engine)).lower(random_variables(model, ids, lengths), ids, lengths).compile()
    )
    assert compiled.memory_analysis().temp_size_in_bytes < megabytes * 1e6
