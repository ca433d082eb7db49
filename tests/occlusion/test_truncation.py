"""Estimates for recurrent layers."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from architectures import (
    VOCABULARY,
    Network,
    assert_exact,
    loop,
    random_batch,
    random_variables,
    small_model,
)

from sentjax.occlusion import occlude
from sentjax.occlusion.problem import Text

pytestmark = pytest.mark.usefixtures("quick_compiles")

IDS, LENGTHS = random_batch([48, 31], 48)


def linear_stack(table, ids, lengths):
    """Three slow linear recurrences, of which the gradient gives the whole effect."""
    x, features = table[ids].swapaxes(0, 1), []
    for reverse in (False, True, False):
        last, x = jax.lax.scan(
            lambda h, row: (0.9 * h + 0.2 * row[:, ::-1],) * 2, jnp.zeros(x.shape[1:]), x, reverse=reverse
        )
        features.append(last)
    return x.mean(axis=0) + sum(features)


def weighted(weights_C, logits_C):
    return weights_C @ logits_C


def test_the_remainder_is_exact_for_linear_layers_along_each_texts_outcome():
    table, weights = np.random.default_rng(0).normal(size=(VOCABULARY, 3)), np.float32([[1, 0, -2], [0, 3, 1]])
    options = {"effort": 7, "outcome": jax.tree_util.Partial(weighted, weights)}
    explain = occlude(linear_stack)
    assert not explain.plan_estimate(table, IDS, LENGTHS, **options).exact
    estimated, (_, exact) = (
        explain.estimate(table, IDS, LENGTHS, **options).deltas,
        loop(linear_stack, table, IDS, LENGTHS),
    )
    np.testing.assert_allclose(*(np.einsum("blc,bc->bl", deltas, weights) for deltas in (estimated, exact)), atol=1e-5)
    assert np.abs(estimated - exact).max() > 1e-2


def error(model, effort):
    """The relative error of the change in the top class's log-odds."""
    variables = random_variables(model, IDS, LENGTHS)
    explain = occlude(model.apply)
    assert explain.plan_estimate(variables, IDS, LENGTHS, effort=effort).engine == "recurrent"
    estimated, exact = (
        explain.estimate(variables, IDS, LENGTHS, effort=effort),
        loop(model.apply, variables, IDS, LENGTHS),
    )
    np.testing.assert_allclose(estimated.logits, exact[0], atol=1e-5)
    directions = jax.vmap(Text([], None, None).direction)(estimated.logits)
    ours, wanted = (np.einsum("blc,bc->bl", deltas, directions) for deltas in (estimated.deltas, exact[1]))
    return np.linalg.norm(ours - wanted) / np.linalg.norm(wanted)


@pytest.mark.slow
def test_more_effort_gives_less_error():
    model = small_model("bilstm")
    assert error(model, 12) < 0.75 * error(model, 0) < 0.2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["rcnn", "cnn_bilstm_attention", "cnn_gru", "ulmfit"])
def test_our_models_are_estimated_closely(name):
    assert error(small_model(name), 6 if name == "cnn_gru" else 10) < (0.35 if name == "ulmfit" else 0.2)


@pytest.mark.slow
def test_flaxs_bidirectional_layers_stacked():
    assert error(Network((("bidirectional_padded", "bidirectional_padded", "sum"),)), 12) < 0.1


def test_neither_padding_nor_the_batch_changes_an_estimate():
    model = small_model("ulmfit")
    variables, explain = random_variables(model, IDS, LENGTHS), occlude(model.apply)
    spans = np.array([[(i, i + 1) for i in range(31)]] * 2)
    spans[0, 0] = 0, 2
    together = explain.estimate(variables, IDS, LENGTHS, spans, effort=4.5).deltas[1]
    assert not explain.plan_estimate(variables, IDS, LENGTHS, spans, effort=4.5).exact
    alone = explain.estimate(variables, IDS[1:, :31], LENGTHS[1:], effort=4.5).deltas[0]
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_enough_effort_is_exact():
    model = small_model("lstm")
    variables, explain = random_variables(model, IDS, LENGTHS), occlude(model.apply)
    assert explain.plan_estimate(variables, IDS, LENGTHS, effort=49).exact
    assert_exact(explain.estimate(variables, IDS, LENGTHS, effort=49), loop(model.apply, variables, IDS, LENGTHS))


@pytest.mark.parametrize(("name", "size", "exact"), [("cnn", 500, True), ("bilstm", 6, True), ("bilstm", 500, False)])
def test_estimates_are_made_only_where_they_save_work(name, size, exact):
    model, (ids, lengths) = small_model(name), random_batch([size], size)
    plan = occlude(model.apply).plan_estimate(random_variables(model, ids, lengths), ids, lengths)
    assert plan.exact == exact and plan.passes < 25 and ("estimator" in str(plan)) != exact


@pytest.mark.parametrize(
    ("options", "message"),
    [({"effort": -1}, "at least 0"), ({"effort": np.nan}, "at least 0"), ({"outcome": sum}, "Partial")],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        occlude(linear_stack).estimate(np.ones((VOCABULARY, 3)), IDS, LENGTHS, **options)
