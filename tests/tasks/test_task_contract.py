"""What every task must do. A new task gets a row in `LABELS`."""

import json

import jax
import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from sentjax.datasets import Examples
from sentjax.registry import is_built_in
from sentjax.tasks import TASKS, Multiclass

NAMES = ("a", "b", "c")
LABELS = {
    "multiclass": np.array([0, 2, 1, 2, 2]),
    "multilabel": np.array([[1, 0, 0], [0, 1, 1], [0, 0, 0], [1, 1, 0], [0, 0, 1]], np.int8),
    "regression": np.array([10.5, 30.0, 20.0, 40.0, 40.0]),
}
LOGITS = np.random.default_rng(0).normal(0, 2, (5, 3))
every_task = pytest.mark.parametrize("name", LABELS)


def prepared(name):
    """The task as training makes it, and logits of its width."""
    width = 1 if name == "regression" else 3
    return TASKS[name](NAMES[:width]).prepared(LABELS[name]), LOGITS[:, :width].astype(np.float32)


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
    (task, start), labels = prepared(name), LABELS[name]
    slope = jax.jit(jax.grad(lambda logits: task.loss(logits, labels).sum()))
    logits = start
    for _ in range(200):
        logits = logits - 0.3 * np.asarray(slope(logits))
    before, after = (task.metrics(labels, task.probabilities(each)) for each in (start, logits))
    assert json.loads(json.dumps(after))["examples"] == 5 and after["loss"] < before["loss"]
    assert all(after[metric] > before[metric] for metric in task.epoch_metrics) and set(task.totals) <= set(after)
    np.testing.assert_allclose(task.probabilities(logits), task.soft_labels(labels), atol=0.05)


@every_task
def test_soft_labels_have_the_loss_of_the_labels_and_weights_a_mean_of_one(name):
    (task, logits), labels = prepared(name), LABELS[name]
    np.testing.assert_allclose(task.loss(logits, task.soft_labels(labels)), task.loss(logits, labels), atol=1e-5)
    assert task.weights(labels, 0).tolist() == [1] * 5 and task.weights(labels, 1).mean() == pytest.approx(1)


@every_task
def test_outputs_give_back_their_logits_and_the_leader_is_part_of_the_answer(name):
    task, logits = prepared(name)
    outputs = task.probabilities(logits)
    np.testing.assert_allclose(task.probabilities(task.logits_of(outputs)), outputs, rtol=1e-5)
    for row, given in zip(logits, task.given(outputs)):
        assert jax.jit(task.leader)(row) == task.leader(row) and (given[task.leader(row)] or not given.any())
        assert not task.discrete or [task.margin(row, target) >= 0 for target in range(3)] == given.tolist()


@every_task
def test_an_answer_and_the_lack_of_one_have_the_same_fields_and_cells(name):
    task, logits = prepared(name)
    outputs = task.probabilities(logits[0]).tolist()
    assert json.loads(json.dumps(task.fields(outputs))).keys() == task.fields([]).keys()
    assert len(task.cells(outputs)) == len(task.cells([])) and task.verdict(outputs)


@every_task
def test_labels_survive_a_table_and_a_tuned_task_survives_json(name):
    (task, logits), labels = prepared(name), LABELS[name]
    examples = Examples("data", list("vwxyz"), labels, task.class_names, task=name)
    np.testing.assert_array_equal(task.labelling.read(examples.as_table(), task.class_names), labels)
    assert examples.labelled.all() and not Examples.of(["v"], class_names=task.class_names, task=name).labelled.any()
    tuned = task.tuned(labels, task.probabilities(logits))
    assert TASKS[name].restore(task.class_names, json.loads(json.dumps(tuned.learnt()))) == tuned


def test_the_metrics_of_several_labels_and_of_numbers_are_those_of_scikit_learn():
    from sklearn import metrics

    task, logits = prepared("multilabel")
    found = task.metrics(LABELS["multilabel"], task.probabilities(logits))
    for average in ("micro", "macro", "weighted"):
        wanted = metrics.f1_score(LABELS["multilabel"], logits >= 0, average=average)
        assert found[f"{average}_f1"] == pytest.approx(wanted)
    task, logits = prepared("regression")
    labels, values = LABELS["regression"], task.probabilities(logits)
    found = task.metrics(labels, values)
    assert found["r2"] == pytest.approx(metrics.r2_score(labels, values))
    assert found["mean_absolute_error"] == pytest.approx(metrics.mean_absolute_error(labels, values))


def test_thresholds_find_a_label_that_is_never_thought_likely():
    labels = np.random.default_rng(0).random((400, 2)) < 0.3
    probabilities = np.where(labels, [0.9, 0.2], [0.1, 0.02])
    task = TASKS["multilabel"](("a", "b"))
    assert task.metrics(labels, probabilities)["macro_f1"] == 0.5
    assert task.tuned(labels, probabilities).metrics(labels, probabilities)["macro_f1"] == 1


def test_one_class_of_several_is_explained_by_its_log_odds_or_probability():
    task = Multiclass(NAMES)
    np.testing.assert_allclose(task.outcome(LOGITS, 0, "log_odds"), LOGITS[:, 0] - logsumexp(LOGITS[:, 1:], axis=1))
    np.testing.assert_allclose(task.outcome(LOGITS, 0, "probability"), softmax(LOGITS, axis=1)[:, 0])
    np.testing.assert_allclose(np.bincount(LABELS["multiclass"], task.weights(LABELS["multiclass"], 1)), 5 / 3)
