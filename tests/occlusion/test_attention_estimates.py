"""The estimator for attention, on small random transformers that call our attention layer."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import sentjax
from sentjax.models import attention, mean_over, rotate, valid
from sentjax.occlusion import attention_estimates, engines

pytestmark = pytest.mark.usefixtures("quick_compiles")

SIZE, HEADS, WIDTH = 16, 4, 16


class Tiny(nn.Module):
    """`traits` turn on the attention layer's options."""

    traits: tuple = ()

    @nn.compact
    def __call__(self, ids, lengths):
        size, traits = ids.shape[1], self.traits
        visible = valid(lengths, size)[:, :, 0] & ((ids != 0) | ("key_mask" not in traits))
        x = nn.Embed(30, WIDTH)(ids) + self.param("places", nn.initializers.normal(0.3), (1, 64, WIDTH))[:, :size]
        distance = np.clip(np.arange(size)[:, None] - np.arange(size)[None, :], -3, 3) + 3
        for _ in range(2):
            normed, groups = nn.RMSNorm()(x), 2 if "grouped" in traits else HEADS
            query, key, value = (nn.DenseGeneral((heads, 4))(normed) for heads in (HEADS, groups, groups))
            options = {"causal": "causal" in traits, "reach": 3 if "sliding" in traits else None}
            if "rotary" in traits:
                query, key = rotate(query), rotate(key)
            if "biases" in traits:
                table = nn.Embed(7, 4)(distance)
                options["bias_BQHS"] = jnp.einsum("bqhk,qsk->bqhs", query, table)
                options["key_bias_BSHQ"] = jnp.einsum("bshk,qsk->bshq", key, table)
            x += nn.Dense(WIDTH)(attention(query, key, value, visible, **options).reshape(x.shape))
            x += nn.Dense(WIDTH)(nn.gelu(nn.Dense(2 * WIDTH)(nn.LayerNorm()(x))))
        last = x[jnp.arange(len(x)), lengths - 1]
        return nn.Dense(3)(last if "causal" in traits else mean_over(x, lengths))


IDS, LENGTHS = np.random.default_rng(0).integers(1, 30, (2, SIZE)), np.array([SIZE, 11])


@functools.cache
def made(*traits):
    model = Tiny(traits)
    return model, jax.jit(model.init)(jax.random.key(0), IDS, LENGTHS)


def loop(model, variables, spans):
    """Original minus occluded logits [texts, spans, classes], with no engine."""
    at, apply = np.arange(SIZE), jax.jit(model.apply)
    hidden = [(spans[:, group, :1] <= at) & (at < spans[:, group, 1:]) for group in range(spans.shape[1])]
    logits = np.stack([apply(variables, np.where(each, 0, IDS), LENGTHS) for each in hidden], axis=1)
    return np.asarray(apply(variables, IDS, LENGTHS))[:, None] - logits


def spans_of(width):
    starts = np.minimum(np.arange(SIZE)[None, :], LENGTHS[:, None])
    return np.stack([starts, np.minimum(starts + width, LENGTHS[:, None])], axis=2)


@pytest.fixture
def always_estimate(monkeypatch):
    """Texts this short would otherwise be run exactly."""
    monkeypatch.setattr(engines, "choose", lambda problem, _, effort: attention_estimates.estimator(problem, effort))


@pytest.mark.parametrize(
    ("traits", "width"),
    [
        (("causal", "rotary", "grouped", "key_mask"), 1),
        pytest.param(("biases", "sliding"), 3, marks=pytest.mark.slow),
        pytest.param(("key_mask", "biases", "causal"), 5, marks=pytest.mark.slow),
    ],
)
def test_full_effort_equals_the_plain_loop(always_estimate, traits, width):
    model, variables = made(*traits)
    expected = loop(model, variables, spans_of(width))
    found = sentjax.occlude(model.apply).estimate(variables, IDS, LENGTHS, spans_of(width), effort=3 * SIZE)
    assert np.abs(expected).max() > 0.05
    np.testing.assert_allclose(found.deltas, expected, atol=2e-5)


@pytest.mark.slow
def test_estimates_come_closer_with_effort_whatever_the_padding_and_the_batch(always_estimate):
    model, variables = made()
    explain, logits = sentjax.occlude(model.apply), np.asarray(model.apply(variables, IDS, LENGTHS), float)
    odds = functools.partial(sentjax.tasks.multiclass.log_odds, target=logits[1].argmax())
    exact = odds(logits[1] - loop(model, variables, spans_of(1))[1, :11])
    rough, close = (np.asarray(explain.estimate(variables, IDS, LENGTHS, effort=each).deltas) for each in (0, 3))
    errors = [np.abs(odds(logits[1] - deltas[1, :11]) - exact).mean() for deltas in (rough, close)]
    assert 1e-5 < errors[1] < errors[0] < 0.3 * exact.std()
    wider = np.pad(IDS[1:, :11], ((0, 0), (0, 29)), constant_values=7)
    alone = explain.estimate(variables, wider, LENGTHS[1:], effort=3).deltas
    np.testing.assert_allclose(alone[0, :11], close[1, :11], atol=2e-5)
    assert not close[1, 11:].any()


def test_the_plan_estimates_a_long_text_and_runs_a_short_one_or_a_large_effort_exactly():
    model, variables = made()
    plan = functools.partial(sentjax.occlude(model.apply).plan_estimate, variables)
    long = np.ones((1, 64), int), [64]
    assert plan(*long).engine == "attention" and plan(*long).passes < 20 and not plan(*long).exact
    assert plan(*long, effort=64).exact and plan(IDS[:1, :3], [3]).exact
