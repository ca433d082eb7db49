"""The records that a classifier returns."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Self

from sentjax.errors import UserError
from sentjax.types import Json

if TYPE_CHECKING:
    import pandas
    import shap

_COLUMNS = ["token", "start", "end", "score", "target", "label", "probability", "status", "exact"]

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
class Interaction:
    """How much higher the score of either of two tokens, given by number, is with the other there than without it."""

    first: int
    second: int
    score: float


@dataclasses.dataclass(frozen=True)
class Explanation(Prediction):
    """A prediction, and how much each word, phrase or sentence of the text supports the class `target`.

    `tokens`, `spans`, `scores`, `status` and `exact` are parallel, and `text[start:end]` is the token of a span. A
    positive score supports the target. A status is "known", "unknown", "dropped" or "unread". `mask` names what stood
    in for a hidden word. A text that cannot be explained has empty lists and a `note`.

    A score that is not `exact` is an estimate. `estimate_error` is the mean absolute error that the estimates had on
    the words that were then run exactly, or None if there were no such words. `interactions` is None, except
    from a method that scores pairs of words.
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
    interactions: list[Interaction] | None = dataclasses.field(default=None, kw_only=True)

    @property
    def parts(self) -> list[int]:
        """For each token, 1 if it is in the second text of a pair, and otherwise 0."""
        first_end = len(self.text if self.pair is None else self.pair[0])
        return [0 if start < first_end else 1 for start, _ in self.spans]

    def to_dict(self) -> dict[str, Json]:
        fields = super().to_dict() | ({} if self.pair is None else {"parts": self.parts})
        if self.interactions is None:
            del fields["interactions"]
        else:
            fields["interactions"] = [dict(vars(interaction)) for interaction in self.interactions]
        return fields

    def _repr_html_(self) -> str | None:
        return Explanations([self])._repr_html_()


class Explanations(list[Explanation]):
    """A list that draws itself in a notebook. The package's `__init__` supplies `draw`, which gives HTML."""

    draw: Callable[[Sequence[Explanation]], str] | None = None
    row_index: "pandas.Index | None" = None

    def _repr_html_(self) -> str | None:
        return Explanations.draw(self) if Explanations.draw else None

    def of_rows(self, texts: object) -> Self:
        """Keeps the index of the texts, if they are a frame or a series."""
        index = getattr(texts, "index", None)
        self.row_index = None if callable(index) else index  # That of a list or a string is a method.
        return self

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each token, indexed by the number of its text, or by its row of a frame or a series."""
        import pandas

        rows, numbers = [], []
        for number, each in enumerate(self):
            for token, span, score, status, exact in zip(each.tokens, each.spans, each.scores, each.status, each.exact):
                rows.append((token, *span, score, each.target, each.label, each.probability, status, exact))
                numbers.append(number)
        index = pandas.Index(numbers, int) if self.row_index is None else self.row_index[numbers]
        return pandas.DataFrame(rows, index, _COLUMNS)

    def to_shap(self) -> "shap.Explanation":
        """For SHAP's plots, which expect scores to add up. So a base value is the outcome less the text's scores."""
        import numpy as np

        try:
            import shap
        except ImportError as error:
            raise UserError("to_shap needs SHAP; run `pip install shap`.") from error

        def ragged(rows: Iterable[Sequence[object]]) -> np.ndarray:
            return np.fromiter((np.array(row) for row in rows), object, len(self))

        return shap.Explanation(
            values=ragged(each.scores for each in self),
            base_values=np.array([_outcome(each) - sum(each.scores) for each in self]),
            data=tuple(np.array(_with_gaps(each), object) for each in self),
            feature_names=[each.tokens for each in self],
        )


def _outcome(explanation: Explanation) -> float:
    """The number that the scores explain."""
    if explanation.target is None:
        return math.nan
    value = explanation.probabilities[explanation.class_names.index(explanation.target)]
    if explanation.scale != "log_odds":
        return value
    return math.log(max(value, 1e-16)) - math.log(max(1 - value, 1e-16))


def _with_gaps(explanation: Explanation) -> list[str]:
    """Each token with what follows it, so that they join to make the text. Tokens that overlap get a space."""
    spans = explanation.spans
    if any(end > start for (_, end), (start, _) in itertools.pairwise(spans)):
        return [f"{token} " for token in explanation.tokens]
    edges = [0, *(start for start, _ in spans[1:]), len(explanation.text)] if spans else []
    return [explanation.text[start:end] for start, end in itertools.pairwise(edges)]
