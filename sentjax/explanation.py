"""The records that a classifier returns."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sentjax.types import Json

if TYPE_CHECKING:
    from sentjax.tasks import Task

_ANSWER = ("label", "probability", "class_names", "probabilities", "task", "pair")


@dataclasses.dataclass(frozen=True)
class Prediction:
    """A classifier's answer for one text.

    `probability` is that of `label`, and `probabilities` follow `class_names`. `note` says why an answer means little,
    or why there is none, in which case `label` and `probability` are None.

    Of several labels, `label` is the one that is explained by default, and `labels` are all that are given. In
    regression `label` names the output, `probability` is None, and `value` is the answer. For a pair, `pair` holds its
    two texts, and `text` is both with a divider between them.
    """

    text: str
    label: str | None
    probability: float | None
    class_names: tuple[str, ...]
    probabilities: list[float]
    note: str | None
    task: "Task" = dataclasses.field(kw_only=True, repr=False)
    pair: tuple[str, str] | None = dataclasses.field(default=None, kw_only=True, repr=False)

    @property
    def labels(self) -> list[str]:
        """The classes or labels that the text is given, the likeliest first."""
        is_choice = self.probabilities and self.task.discrete
        return [claim.name for claim in self.task.claims(self.probabilities)] if is_choice else []

    @property
    def value(self) -> float | None:
        """What `predict` gives for `label`."""
        return None if self.label is None else self.probabilities[self.class_names.index(self.label)]

    def to_dict(self) -> dict[str, Json]:
        """The fields as JSON values, with the answer in the task's own form."""
        others = {name: value for name, value in vars(self).items() if name not in _ANSWER}
        pair = {} if self.pair is None else {"first_text": self.pair[0], "second_text": self.pair[1]}
        return {"text": self.text} | pair | self.task.fields(self.probabilities) | others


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

    @property
    def parts(self) -> list[int]:
        """For each token, 1 if it is in the second text of a pair, and otherwise 0."""
        first_end = len(self.text if self.pair is None else self.pair[0])
        return [0 if start < first_end else 1 for start, _ in self.spans]

    def to_dict(self) -> dict[str, Json]:
        return super().to_dict() | ({} if self.pair is None else {"parts": self.parts})

    def _repr_html_(self) -> str | None:
        return Explanations([self])._repr_html_()


class Explanations(list[Explanation]):
    """A list that draws itself in a notebook. The package's `__init__` supplies `draw`, which gives HTML."""

    draw: Callable[[Sequence[Explanation]], str] | None = None

    def _repr_html_(self) -> str | None:
        return Explanations.draw(self) if Explanations.draw else None
