"""The words around a picture of an explanation."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sentjax.render import marks

if TYPE_CHECKING:
    from sentjax.explanation import Explanation, Prediction


def count(number: int, noun: str) -> str:
    """As in "1 text" and "2,000 texts"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def verdict(prediction: "Prediction") -> str:
    return "no answer" if prediction.label is None else prediction.task.verdict(prediction.probabilities)


def method(explanation: "Explanation") -> str:
    """What the scores are of, and how they were found."""
    scale = explanation.scale.replace("_", "-")
    if explanation.scale not in (*marks.CLASSLESS_SCALES, explanation.target):
        scale += f" of {explanation.target}"
    return f"{scale}; {explanation.method.replace('_', ' ')} by {explanation.unit}; mask: {explanation.mask}"


def estimates(explanation: "Explanation", exact_ones: str) -> str:
    """Which scores are estimates, and their error, or nothing if all are exact.

    `exact_ones` says how the picture shows the others, as in "those in boxes".
    """
    if all(explanation.exact):
        return ""
    if explanation.estimate_error is None:
        return f"{marks.ESTIMATE_SIGN} Scores are estimates. None was run exactly, so their error is not known."
    return (
        f"{marks.ESTIMATE_SIGN} Scores are estimates, except {exact_ones}, which are exact. "
        f"On those, the estimates were off by {marks.strength(explanation.estimate_error)} on average."
    )


class Card(NamedTuple):
    """An explanation, a line to go under its text, and the text's true label if it is known."""

    explanation: "Explanation"
    remark: str
    truth: str | None

    @property
    def is_wrong(self) -> bool:
        task = self.explanation.task
        if self.truth is None or self.explanation.label is None or not task.discrete:
            return False
        return not task.labelling.agrees(self.truth, self.explanation.labels)

    @property
    def objection(self) -> str:
        """The true label, where it tells more than the answer does."""
        if self.is_wrong:
            return f"wrong: labelled {self.truth}"
        return "" if self.truth is None or self.explanation.task.discrete else f"labelled {self.truth}"


def cards(explanations: Iterable["Explanation"], remarks: Iterable[str], labels: Iterable[str | None]) -> list[Card]:
    """Gives each explanation the remark and the label in its place, as far as those go."""
    every_remark = itertools.chain(remarks, itertools.repeat(""))
    every_label = itertools.chain(labels, itertools.repeat(None))
    return list(map(Card, explanations, every_remark, every_label))


def short_name(name: str) -> str:
    """An absolute path without its folders, which mean nothing to those that a page is sent to."""
    return Path(name).name if Path(name).is_absolute() else name


class Provenance(NamedTuple):
    """Names the model and the data of a page. If only the first `texts` were read, there were `cut_from` in all."""

    model: str
    data: str
    texts: int
    cut_from: int | None = None

    @property
    def title(self) -> str:
        return f"Model {short_name(self.model)} on {short_name(self.data)}"

    @property
    def extent(self) -> str:
        if self.cut_from is None:
            return count(self.texts, "text")
        return f"The first {self.texts:,} of {count(self.cut_from, 'text')}, as --limit asked"
