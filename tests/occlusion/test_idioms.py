"""Idioms with rules of their own: that each is exact, and that it keeps to the fast path."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from architectures import (
    FEATURES,
    VOCABULARY,
    Network,
    assert_exact,
    attend,
    loop,
    offsets,
    random_batch,
    random_variables,
)

from sentjax.occlusion import occlude, schedule

pytestmark = pytest.mark.usefixtures("quick_compiles")

# Each tower, and the share of the plain loop's passes that it must stay under at 256 tokens.
SHARES = {
    ("scanned", "max"): 0.1,
    ("sliding_padded", "sliding", "sum"): 0.15,
    ("sliding_ours", "sliding_by_hand", "sum"): 0.15,
    ("causal", "conv_causal", "causal_ours", "sum"): 0.7,
    ("lstm", "lstm", "sum"): 0.7,
    ("bidirectional_padded", "sum"): 0.7,
    ("conv", "logsumexp"): 0.1,
    ("conv", "deviation"): 0.1,
    ("conv", "variance"): 0.1,
    ("conv", "last_by_index"): 0.05,
    ("conv", "last_by_slice"): 0.05,
}


@pytest.mark.parametrize("tower", SHARES, ids="-".join)
def test_an_idiom_saves_passes(tower):
    model, (ids, lengths) = Network((tower,)), random_batch([256], 256)
    plan = occlude(model.apply).plan(random_variables(model, ids, lengths), ids, lengths)
    assert plan.engine == "incremental" and plan.passes < SHARES[tower] * plan.vmap_passes


@pytest.mark.parametrize(
    "tower",
    [
        ("sliding_padded", "sliding_ours", "sum"),
        pytest.param(("causal", "conv_causal", "max_pool", "causal_ours", "sum"), marks=pytest.mark.slow),
        pytest.param(("gru_backward", "scan_reverse", "anticausal", "last"), marks=pytest.mark.slow),
        pytest.param(("conv", "bidirectional_padded", "sum"), marks=pytest.mark.slow),
    ],
    ids="-".join,
)
def test_a_model_that_ignores_padding_never_needs_the_plain_engine(monkeypatch, tower):
    monkeypatch.setattr(schedule.lax, "cond", lambda trusted, fast, plain: jnp.where(trusted, fast(), jnp.nan))
    monkeypatch.setattr(schedule, "CPU", schedule.CPU._replace(rows=4))
    model, (ids, lengths) = Network((tower,)), random_batch([73, 22, 0], 73)
    variables = random_variables(model, ids, lengths)
    assert_exact(
        occlude(model.apply, "incremental")(variables, ids, lengths), loop(model.apply, variables, ids, lengths)
    )


@pytest.mark.parametrize(
    "tower",
    [("sliding_padded", "min"), pytest.param(("conv", "bidirectional_padded", "mean"), marks=pytest.mark.slow)],
    ids="-".join,
)
def test_a_model_that_reads_its_padding_is_still_exact(tower):
    model, (ids, lengths) = Network((tower,)), random_batch([21, 9], 21)
    variables = random_variables(model, ids, lengths)
    assert_exact(
        occlude(model.apply, "incremental")(variables, ids, lengths), loop(model.apply, variables, ids, lengths)
    )


class Masked(nn.Module):
    """Attention under a mask that is narrow in a text without padding or zeros."""

    widens_with: str

    @nn.compact
    def __call__(self, ids, lengths):
        x = nn.Embed(VOCABULARY, FEATURES)(ids)
        near = abs(offsets(x)) <= 1
        masks = {
            "padding": [abs(offsets(x)) <= 1 + (ids.shape[1] - lengths)[:, None, None, None]],
            "hiding": [near | (ids == 0)[:, None, None, :]],
            "nothing": [near, nn.make_attention_mask(ids > 0, ids > 0)],
        }
        return attend(x, *masks[self.widens_with]).mean(1)


@pytest.mark.parametrize("widens_with", ["padding", "hiding", "nothing"])
def test_masks_that_depend_on_the_text(widens_with):
    model, (ids, lengths) = Masked(widens_with), random_batch([13, 9], 13)
    ids[0] = np.maximum(ids[0], 1)
    variables = random_variables(model, ids, lengths)
    assert_exact(
        occlude(model.apply, "incremental")(variables, ids, lengths), loop(model.apply, variables, ids, lengths)
    )


@pytest.mark.parametrize("pool", [jax.nn.logsumexp, jnp.std])
def test_a_pool_that_one_word_dominates(pool):
    def apply(table, ids, lengths):
        return pool(table[ids], axis=1)

    table, ids, lengths = np.float32([[0, 0], [0, 1], [300, -300]]), np.array([[1, 1, 2, 1, 1]]), np.array([5])
    assert_exact(occlude(apply, "incremental")(table, ids, lengths), loop(apply, table, ids, lengths))
