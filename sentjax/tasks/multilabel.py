"""Any number of labels at once. Axes: B texts, C labels, T thresholds that are tried."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from sentjax.tasks.interface import BadOutputs, Claim, Numbers, Task, register_task
from sentjax.tasks.labellings import NONE_APPLIES, SeveralLabels
from sentjax.tasks.metrics import label_metrics
from sentjax.tasks.multiclass import sigmoid
from sentjax.types import Json

if TYPE_CHECKING:
    import jax

_TRIED_T = np.linspace(-6, 3, 46)  # In log-odds.
_BLUR = 0.2  # In log-odds. A text this near to a threshold counts partly on each side, so that luck decides less.


def logit(probabilities: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(probabilities) - np.log1p(-probabilities)


def best_thresholds(labels_BC: np.ndarray, probabilities_BC: np.ndarray, prior_texts: int = 3) -> np.ndarray:
    """[C]: for each label, about the probability from which to give it for the best F1.

    A label with `prior_texts` texts gets a threshold halfway between its own best and the best that all could share.
    """
    logits_BC, support_C = logit(probabilities_BC), labels_BC.sum(axis=0)
    right_TC, given_TC = np.zeros((2, len(_TRIED_T), len(support_C)))
    for number, tried in enumerate(_TRIED_T):
        is_given_BC = sigmoid((logits_BC - tried) / _BLUR)
        right_TC[number], given_TC[number] = (is_given_BC * labels_BC).sum(axis=0), is_given_BC.sum(axis=0)

    def best(right: np.ndarray, given_and_true: np.ndarray) -> np.ndarray:
        """Of thresholds that are about as good, it takes the nearest to even odds."""
        f1 = 2 * right / np.maximum(given_and_true, 1)
        return _TRIED_T[(f1 - 1e-3 * np.abs(_TRIED_T)[:, None]).argmax(axis=0)]

    each_C = best(right_TC, given_TC + support_C)
    shared = best(right_TC.sum(axis=1, keepdims=True), (given_TC + support_C).sum(axis=1, keepdims=True))
    return sigmoid((support_C * each_C + prior_texts * shared) / (support_C + prior_texts))


@register_task("multilabel")
@dataclasses.dataclass(frozen=True)
class Multilabel(Task):
    """A sigmoid for each label. A label is given from its probability in `thresholds` up, or else from a half."""

    thresholds: tuple[float, ...] = ()

    labelling = SeveralLabels()
    scales = ("log_odds", "probability")
    epoch_metrics = ("micro_f1", "macro_f1")
    totals = ("micro_f1", "macro_f1", "exact_match")
    outputs = "probabilities"

    @property
    def _thresholds_C(self) -> np.ndarray:
        return np.array(self.thresholds or [0.5] * len(self.class_names))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return sigmoid(logits)

    def logits_of(self, outputs_BC: np.ndarray) -> np.ndarray:
        if not ((outputs_BC >= 0) & (outputs_BC <= 1)).all():
            raise BadOutputs("a number that is not from 0 to 1")
        return logit(outputs_BC)

    def given(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities >= self._thresholds_C

    def verdict(self, probabilities: Sequence[float]) -> str:
        return super().verdict(probabilities) or NONE_APPLIES

    def fields(self, probabilities: Sequence[float]) -> dict[str, Json]:
        labels = [claim.name for claim in self.claims(probabilities)] if probabilities else None
        return {"labels": labels, "probabilities": dict(zip(self.class_names, probabilities))}

    def cells(self, probabilities: Sequence[float]) -> list[str]:
        if not probabilities:
            return ["-", "-"]
        claims = self.claims(probabilities)
        return [",".join(name for name, _ in claims), ",".join(f"{probability:.4f}" for _, probability in claims)]

    def leader(self, logits_C: Numbers) -> Numbers:
        """The likeliest of the labels that are given, or of all if none is."""
        xp = logits_C.__array_namespace__()
        is_given_C = logits_C >= logit(self._thresholds_C)
        return xp.where(is_given_C | ~is_given_C.any(), logits_C, -np.inf).argmax()

    def outcome(self, logits: Numbers, target: "int | jax.Array", scale: str) -> Numbers:
        return sigmoid(logits[..., target]) if scale == "probability" else logits[..., target]

    def margin(self, logits: np.ndarray, target: int) -> np.ndarray:
        return logits[..., target] - logit(self._thresholds_C)[target]

    def instead(self, logits_C: np.ndarray, target: int) -> Claim:
        return Claim(f"not {self.class_names[target]}", float(sigmoid(-logits_C)[target]))

    def loss(self, logits_BC: "jax.Array", labels: "jax.Array") -> "jax.Array":
        import optax

        return optax.sigmoid_binary_cross_entropy(logits_BC, labels.astype(np.float32)).sum(axis=1)

    def soft_labels(self, labels: np.ndarray) -> np.ndarray:
        return labels.astype(np.float32)

    def metrics(self, labels: np.ndarray, probabilities_BC: np.ndarray) -> dict[str, Json]:
        return label_metrics(labels == 1, self.given(probabilities_BC), probabilities_BC, self.class_names)

    def tuned(self, labels: np.ndarray, probabilities_BC: np.ndarray) -> Self:
        return dataclasses.replace(self, thresholds=tuple(best_thresholds(labels, probabilities_BC).round(5).tolist()))
