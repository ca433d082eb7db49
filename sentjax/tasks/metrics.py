"""How well probabilities match labels."""

from collections.abc import Sequence

import numpy as np

from sentjax.types import Json


def classification_metrics(
    labels: np.ndarray, probabilities: np.ndarray, class_names: Sequence[str]
) -> dict[str, Json]:
    """Accuracy, loss, each kind of F1, and the confusion matrix, whose rows are the true classes.

    Macro-F1 averages over the classes that occur among the labels or the predictions.
    """
    size = len(class_names)
    confusion = np.bincount(labels * size + probabilities.argmax(axis=1), minlength=size**2).reshape(size, size)
    right, support, predicted = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    f1 = 2 * right / np.maximum(support + predicted, 1)
    columns = {
        "precision": right / np.maximum(predicted, 1),
        "recall": right / np.maximum(support, 1),
        "f1": f1,
        "support": support,
    }
    of_labels = probabilities[np.arange(len(labels)), labels]
    per_class = {
        name: {metric: values[number].item() for metric, values in columns.items()}
        for number, name in enumerate(class_names)
    }
    return {
        "examples": len(labels),
        "accuracy": float(right.sum() / len(labels)),
        "macro_f1": float(f1[support + predicted > 0].mean()),
        "weighted_f1": float(f1 @ support / len(labels)),
        "loss": float(-np.log(np.maximum(of_labels, 1e-30)).mean()),
        "per_class": per_class,
        "confusion": confusion.tolist(),
    }
