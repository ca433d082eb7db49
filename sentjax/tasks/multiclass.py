"""One class of several. Axes: B texts, C classes."""

from typing import TYPE_CHECKING

import numpy as np

from sentjax.tasks.interface import Numbers, Task, register_task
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

    scales = ("log_odds", "probability")
    epoch_metrics = ("accuracy", "macro_f1")

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits)

    def outcome(self, logits: Numbers, target: "int | jax.Array", scale: str) -> Numbers:
        odds = log_odds(logits, target)
        return sigmoid(odds) if scale == "probability" else odds

    def margin(self, logits: np.ndarray, target: int) -> np.ndarray:
        return logits[..., target] - np.delete(logits, target, axis=-1).max(axis=-1)

    def loss(self, logits_BC: "jax.Array", labels: "jax.Array") -> "jax.Array":
        import optax

        if labels.ndim == 2:
            return optax.softmax_cross_entropy(logits_BC, labels)
        return optax.softmax_cross_entropy_with_integer_labels(logits_BC, labels)

    def soft_labels(self, labels: np.ndarray) -> np.ndarray:
        return np.eye(len(self.class_names), dtype=np.float32)[labels]

    def weights(self, labels: np.ndarray, balance: float) -> np.ndarray:
        """With `balance` 1 every class weighs the same in all."""
        weights_B = np.bincount(labels)[labels] ** -float(balance)
        return (weights_B / weights_B.mean()).astype(np.float32)

    def metrics(self, labels: np.ndarray, probabilities_BC: np.ndarray) -> dict[str, Json]:
        return classification_metrics(labels, probabilities_BC, self.class_names)
