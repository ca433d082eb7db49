"""One class of several. Axes: B texts, C classes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from sentjax.tasks import judging
from sentjax.tasks.interface import BadOutputs, Claim, Numbers, Task, register_task
from sentjax.tasks.labellings import OneClass
from sentjax.tasks.metrics import classification_metrics
from sentjax.types import Json

if TYPE_CHECKING:
    import jax


def softmax(logits: np.ndarray) -> np.ndarray:
    return np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))


def sigmoid(log_odds: Numbers) -> Numbers:
    xp = log_odds.__array_namespace__()
    return xp.exp(-xp.logaddexp(0, -log_odds))


def log_odds(logits: Numbers, target: "int | jax.Array") -> Numbers:
    """z[target] - logsumexp(z[others]), over the last axis."""
    xp = logits.__array_namespace__()
    is_target = xp.broadcast_to(xp.arange(logits.shape[-1]) == target, logits.shape)
    others = xp.where(is_target, -np.inf, logits)
    largest = others.max(axis=-1)
    return logits[..., target] - largest - xp.log(xp.exp(others - largest[..., None]).sum(axis=-1))


@register_task("multiclass")
class Multiclass(Task):
    """A softmax over the classes. A label is a class's number."""

    labelling = OneClass()
    scales = ("log_odds", "probability")
    epoch_metrics = ("accuracy", "macro_f1")
    totals = ("accuracy", "macro_f1", "weighted_f1")
    outputs = "probabilities"
    fewest_outputs = 2

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits)

    def logits_of(self, outputs_BC: np.ndarray) -> np.ndarray:
        if not ((outputs_BC >= 0).all() and np.allclose(outputs_BC.sum(axis=1), 1, atol=0.02)):
            raise BadOutputs(
                'a row that is negative or does not sum to 1, as only task="multilabel" or "regression" may'
            )
        with np.errstate(divide="ignore"):
            return np.log(outputs_BC)

    def given(self, probabilities: np.ndarray) -> np.ndarray:
        return np.arange(probabilities.shape[-1]) == probabilities.argmax(axis=-1)[..., None]

    def claims(self, probabilities: Sequence[float]) -> list[Claim]:
        best = max(probabilities)
        return [Claim(self.class_names[probabilities.index(best)], best)]

    def fields(self, probabilities: Sequence[float]) -> dict[str, Json]:
        label, probability = self.claims(probabilities)[0] if probabilities else (None, None)
        return {"label": label, "probability": probability, "probabilities": dict(zip(self.class_names, probabilities))}

    def cells(self, probabilities: Sequence[float]) -> list[str]:
        if not probabilities:
            return ["-", "-"]
        ((label, probability),) = self.claims(probabilities)
        return [label, f"{probability:.4f}"]

    @property
    def opposed(self) -> bool:
        return len(self.class_names) == 2

    def outcome(self, logits: Numbers, target: "int | jax.Array", scale: str) -> Numbers:
        odds = log_odds(logits, target)
        return sigmoid(odds) if scale == "probability" else odds

    def margin(self, logits: np.ndarray, target: int) -> np.ndarray:
        return logits[..., target] - np.delete(logits, target, axis=-1).max(axis=-1)

    def instead(self, logits_C: np.ndarray, target: int) -> Claim:
        return self.claims(self.probabilities(logits_C).tolist())[0]

    def loss(self, logits_BC: "jax.Array", labels: "jax.Array") -> "jax.Array":
        import optax

        if labels.ndim == 2:
            return optax.softmax_cross_entropy(logits_BC, labels)
        return optax.softmax_cross_entropy_with_integer_labels(logits_BC, labels)

    def soft_labels(self, labels: np.ndarray) -> np.ndarray:
        return np.eye(len(self.class_names), dtype=np.float32)[labels]

    def metrics(self, labels: np.ndarray, probabilities_BC: np.ndarray) -> dict[str, Json]:
        metrics = classification_metrics(labels, probabilities_BC, self.class_names)
        return metrics | judging.beside_guessing(metrics)

    def doubts(self, metrics: Mapping[str, Json]) -> list[str]:
        return judging.doubts(metrics)
