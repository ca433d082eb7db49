"""What every task must do. A new task gets a row in `LABELS`."""

import json

import jax
import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from sentjax.registry import is_built_in
from sentjax.tasks import TASKS, Multiclass

NAMES = ("a", "b", "c")
LABELS = {"multiclass": np.array([0, 2, 1, 2, 2])}
LOGITS = np.random.default_rng(0).normal(0, 2, (5, 3))
every_task = pytest.mark.parametrize("name", LABELS)


def test_the_table_covers_every_built_in_task():
    assert set(LABELS) == {name for name, task in TASKS.items() if is_built_in(task)}


@every_task
def test_an_outcome_rises_with_its_own_logit_alike_in_numpy_and_jax(name):
    task = TASKS[name](NAMES)
    for scale in task.scales:
        outcome = task.outcome(LOGITS, 1, scale)
        assert (task.outcome(LOGITS + np.array([0, 0.5, 0]), 1, scale) > outcome).all()
        traced = jax.jit(task.outcome, static_argnums=2)(LOGITS, 1, scale)
        np.testing.assert_allclose(traced, outcome, atol=1e-5)


@every_task
def test_the_first_scale_does_not_saturate(name):
    task = TASKS[name](NAMES)
    sure, surer = task.outcome(np.array([[0, 50.0, 0], [0, 51.0, 0]]), 1, task.scales[0])
    assert surer - sure == pytest.approx(1)


@every_task
def test_descending_the_loss_improves_every_metric(name):
    task, labels = TASKS[name](NAMES), LABELS[name]
    slope = jax.jit(jax.grad(lambda logits: task.loss(logits, labels).sum()))
    logits = LOGITS
    for _ in range(200):
        logits = logits - 0.3 * np.asarray(slope(logits))
    before, after = (task.metrics(labels, task.probabilities(each)) for each in (LOGITS, logits))
    assert json.loads(json.dumps(after))["examples"] == 5 and after["loss"] < before["loss"]
    assert all(after[metric] > before[metric] for metric in task.epoch_metrics)
    np.testing.assert_allclose(task.probabilities(logits), task.soft_labels(labels), atol=0.05)


@every_task
def test_soft_labels_have_the_loss_of_the_labels_and_weights_a_mean_of_one(name):
    task, labels = TASKS[name](NAMES), LABELS[name]
    np.testing.assert_allclose(task.loss(LOGITS, task.soft_labels(labels)), task.loss(LOGITS, labels), atol=1e-5)
    assert task.weights(labels, 0).tolist() == [1] * 5


def test_one_class_of_several_is_explained_by_its_log_odds_or_probability():
    task = Multiclass(NAMES)
    np.testing.assert_allclose(task.outcome(LOGITS, 0, "log_odds"), LOGITS[:, 0] - logsumexp(LOGITS[:, 1:], axis=1))
    np.testing.assert_allclose(task.outcome(LOGITS, 0, "probability"), softmax(LOGITS, axis=1)[:, 0])
    np.testing.assert_allclose(np.bincount(LABELS["multiclass"], task.weights(LABELS["multiclass"], 1)), 5 / 3)
