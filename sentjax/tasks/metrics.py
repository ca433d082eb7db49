"""How well answers match labels. Axes: B texts, C classes."""

from collections.abc import Sequence

import numpy as np

from sentjax.types import Json

_LEAST_PROBABILITY = 1e-30


def _class_metrics(
    right_C: np.ndarray, support_C: np.ndarray, given_C: np.ndarray, class_names: Sequence[str]
) -> dict[str, Json]:
    """Macro-F1 averages over the classes that occur among the labels or the answers."""
    f1_C = 2 * right_C / np.maximum(support_C + given_C, 1)
    occurs_C = support_C + given_C > 0
    columns = {
        "precision": right_C / np.maximum(given_C, 1),
        "recall": right_C / np.maximum(support_C, 1),
        "f1": f1_C,
        "support": support_C,
    }
    per_class = {
        name: {metric: values[number].item() for metric, values in columns.items()}
        for number, name in enumerate(class_names)
    }
    return {
        "macro_f1": float(f1_C[occurs_C].mean()) if occurs_C.any() else 0.0,
        "weighted_f1": float(f1_C @ support_C / max(support_C.sum(), 1)),
        "per_class": per_class,
    }


def classification_metrics(
    labels: np.ndarray, probabilities: np.ndarray, class_names: Sequence[str]
) -> dict[str, Json]:
    """Accuracy, loss, each kind of F1, and the confusion matrix, whose rows are the true classes."""
    size = len(class_names)
    confusion = np.bincount(labels * size + probabilities.argmax(axis=1), minlength=size**2).reshape(size, size)
    of_labels = probabilities[np.arange(len(labels)), labels]
    return {
        "examples": len(labels),
        "accuracy": float(confusion.trace() / len(labels)),
        "loss": float(-np.log(np.maximum(of_labels, _LEAST_PROBABILITY)).mean()),
        **_class_metrics(np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0), class_names),
        "confusion": confusion.tolist(),
    }


def label_metrics(
    true_BC: np.ndarray, given_BC: np.ndarray, probabilities_BC: np.ndarray, class_names: Sequence[str]
) -> dict[str, Json]:
    """For several labels a text. `exact_match` is the share of texts that get all their labels and no other."""
    right_C, support_C, given_C = (true_BC & given_BC).sum(axis=0), true_BC.sum(axis=0), given_BC.sum(axis=0)
    of_labels_BC = np.where(true_BC, probabilities_BC, 1 - probabilities_BC)
    return {
        "examples": len(true_BC),
        "micro_f1": float(2 * right_C.sum() / max(support_C.sum() + given_C.sum(), 1)),
        "exact_match": float((true_BC == given_BC).all(axis=1).mean()),
        "loss": float(-np.log(np.maximum(of_labels_BC, _LEAST_PROBABILITY)).sum(axis=1).mean()),
        **_class_metrics(right_C, support_C, given_C, class_names),
    }


def regression_metrics(labels_B: np.ndarray, values_B: np.ndarray) -> dict[str, Json]:
    """`r2` and `correlation`, which is Pearson's, are 0 where they have no meaning because nothing varies."""
    errors_B = values_B - labels_B
    labels_vary, values_vary = np.ptp(labels_B) > 0, np.ptp(values_B) > 0
    return {
        "examples": len(labels_B),
        "mean_absolute_error": float(np.abs(errors_B).mean()),
        "root_mean_squared_error": float(np.sqrt((errors_B**2).mean())),
        "r2": float(1 - (errors_B**2).mean() / labels_B.var()) if labels_vary else 0.0,
        "correlation": float(np.corrcoef(labels_B, values_B)[0, 1]) if labels_vary and values_vary else 0.0,
    }
