"""A number for each text. Axes: B texts, C outputs."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from sentjax.tasks.interface import BadOutputs, Claim, Numbers, Task, register_task
from sentjax.tasks.labellings import Number
from sentjax.tasks.metrics import regression_metrics
from sentjax.types import Json

if TYPE_CHECKING:
    import jax


def rounded(value: float) -> str:
    """Four significant digits, or all those before the point."""
    return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"


@register_task("regression")
@dataclasses.dataclass(frozen=True)
class Regression(Task):
    """A value is `centre + spread * logit`, so that a model learns numbers of about 1 whatever the labels' unit."""

    centre: float = 0.0
    spread: float = 1.0

    labelling = Number()
    scales = ("value",)
    epoch_metrics = ("r2", "correlation")
    totals = ("mean_absolute_error", "root_mean_squared_error", "r2", "correlation")
    outputs = "values"
    discrete = False
    effects = ("lowers", "raises")

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return self.centre + self.spread * logits

    def logits_of(self, outputs_BC: np.ndarray) -> np.ndarray:
        if not np.isfinite(outputs_BC).all():
            raise BadOutputs("a number that is not finite")
        return (outputs_BC - self.centre) / self.spread

    def given(self, probabilities: np.ndarray) -> np.ndarray:
        return np.ones(probabilities.shape, bool)

    def claims(self, probabilities: Sequence[float]) -> list[Claim]:
        return list(map(Claim, self.class_names, probabilities))

    def verdict(self, probabilities: Sequence[float]) -> str:
        return ", ".join(f"{name} = {rounded(value)}" for name, value in self.claims(probabilities))

    def fields(self, probabilities: Sequence[float]) -> dict[str, Json]:
        if len(self.class_names) > 1:
            return {"values": dict(zip(self.class_names, probabilities))}
        return {"value": probabilities[0] if probabilities else None}

    def cells(self, probabilities: Sequence[float]) -> list[str]:
        return [f"{value:.6g}" for value in probabilities] or ["-"] * len(self.class_names)

    def leader(self, logits_C: Numbers) -> Numbers:
        """The first output, since values in different units have no order."""
        return logits_C.__array_namespace__().zeros((), np.int32)

    def outcome(self, logits: Numbers, target: "int | jax.Array", scale: str) -> Numbers:
        return self.centre + self.spread * logits[..., target]

    def loss(self, logits_BC: "jax.Array", labels: "jax.Array") -> "jax.Array":
        wanted_BC = (labels.reshape(len(labels), -1) - self.centre) / self.spread
        return ((logits_BC - wanted_BC) ** 2).mean(axis=1)

    def soft_labels(self, labels: np.ndarray) -> np.ndarray:
        return labels[:, None].astype(np.float32)

    def fitting_labels(self, labels: np.ndarray) -> np.ndarray:
        return (labels - self.centre) / self.spread

    def metrics(self, labels: np.ndarray, probabilities_BC: np.ndarray) -> dict[str, Json]:
        metrics = regression_metrics(labels, probabilities_BC[:, 0])
        return metrics | {"loss": (metrics["root_mean_squared_error"] / self.spread) ** 2}

    def prepared(self, labels: np.ndarray) -> Self:
        return dataclasses.replace(self, centre=float(labels.mean()), spread=float(labels.std()) or 1.0)
