"""The records that a classifier returns."""

import dataclasses
from collections.abc import Callable, Sequence

from sentjax.types import Json


@dataclasses.dataclass(frozen=True)
class Prediction:
    """A classifier's answer for one text.

    `probability` is that of `label`, and `probabilities` follow `class_names`. `note` says why an answer means little,
    or why there is none, in which case `label` and `probability` are None.
    """

    text: str
    label: str | None
    probability: float | None
    class_names: tuple[str, ...]
    probabilities: list[float]
    note: str | None

    def to_dict(self) -> dict[str, Json]:
        """The fields as JSON values, with the probabilities keyed by class."""
        fields = {name: value for name, value in vars(self).items() if name != "class_names"}
        return fields | {"probabilities": dict(zip(self.class_names, self.probabilities))}


@dataclasses.dataclass(frozen=True)
class Explanation(Prediction):
    """A prediction, and how much each word, phrase or sentence of the text supports the class `target`.

    `tokens`, `spans`, `scores`, `status` and `exact` are parallel, and `text[start:end]` is the token of a span. A
    positive score supports the target. A status is "known", "unknown", "dropped" or "unread". `mask` names what stood
    in for a hidden word. A text that cannot be explained has empty lists and a `note`.

    A score that is not `exact` is an estimate. `estimate_error` is the mean absolute error that the estimates had on
    the words that were then run exactly, or None if there were no such words.
    """

    target: str | None
    scale: str
    method: str
    unit: str
    mask: str
    tokens: list[str]
    spans: list[tuple[int, int]]
    scores: list[float]
    status: list[str]
    exact: list[bool]
    estimate_error: float | None

    def _repr_html_(self) -> str | None:
        return Explanations([self])._repr_html_()


class Explanations(list[Explanation]):
    """A list that draws itself in a notebook. The package's `__init__` supplies `draw`, which gives HTML."""

    draw: Callable[[Sequence[Explanation]], str] | None = None

    def _repr_html_(self) -> str | None:
        return Explanations.draw(self) if Explanations.draw else None
