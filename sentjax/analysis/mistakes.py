"""A classifier's mistakes, each with its explanation and the sentence that caused it."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.analysis.answers import AnswerSheet
from sentjax.classifiers import Classifier
from sentjax.datasets import Examples
from sentjax.explanation import Explanation
from sentjax.progress import progress
from sentjax.render.marks import shortened
from sentjax.text import units

MOST_SENTENCES = 40  # Of a text with more, only those whose words most support the wrong answer are tried.
_TEXTS_AT_ONCE = 1024
_CLOSING = re.compile(r"[\"'”’)）]*(?: ?[.!?。！？…।؟]+[\"'”’)）]*)?")


@dataclasses.dataclass(frozen=True)
class Mistake(Explanation):
    """The explanation of a text whose label is `truth`.

    With the sentence `fix` deleted from `fix_span`, the classifier answers `truth`, at `fix_probability`. All three are
    None if deleting no single sentence does that.
    """

    truth: str
    fix: str | None
    fix_span: tuple[int, int] | None
    fix_probability: float | None

    def remark(self) -> str:
        if self.fix is None:
            return f"Labelled {self.truth}. No single sentence's removal puts it right."
        answer = f"{self.truth} (p = {self.fix_probability:.3f})"
        return f"Labelled {self.truth}. It becomes {answer} without the sentence “{shortened(self.fix, 300)}”"


def mistaken_rows(classifier: Classifier, examples: Examples) -> list[int]:
    """Classifies the examples, and gives the rows that it gets wrong, the most confident first."""
    answers = AnswerSheet(examples)
    for row, prediction in enumerate(classifier.predictions(progress(examples.texts, "Predicting", unit="text"))):
        answers.record(row, prediction)
    return answers.mistakes()


class _Case(NamedTuple):
    explanation: Explanation
    truth: str


class _Deletion(NamedTuple):
    """The characters to take out of the case with this number."""

    case: int
    start: int
    end: int


def _blame(explanation: Explanation, starts: np.ndarray) -> np.ndarray:
    """For the sentences that start at these characters, how much their tokens support the answer."""
    sentences = np.searchsorted(starts[1:], [start for start, _ in explanation.spans], side="right")
    sums = np.bincount(sentences, explanation.scores, minlength=len(starts))
    return sums if explanation.target == explanation.label else -sums


def _deletions(classifier: Classifier, number: int, case: _Case) -> Iterator[_Deletion]:
    """The sentences to try deleting, each with its closing punctuation."""
    text = case.explanation.text
    reading = classifier.read(text)
    groups = units.sentences(reading)
    if len(groups) < 2:
        return
    starts, ends = reading.spans[groups[:, 0], 0], reading.spans[groups[:, 1] - 1, 1]
    tried = np.argsort(-_blame(case.explanation, starts), kind="stable")[:MOST_SENTENCES]
    for start, end in zip(starts[tried].tolist(), ends[tried].tolist()):
        closing = _CLOSING.match(text, end)
        yield _Deletion(number, start, closing.end() if closing else end)


def _with_fixes(classifier: Classifier, cases: Sequence[_Case]) -> list[Mistake]:
    mistakes = [
        Mistake(**vars(case.explanation), truth=case.truth, fix=None, fix_span=None, fix_probability=None)
        for case in cases
    ]
    deletions = [deletion for number, case in enumerate(cases) for deletion in _deletions(classifier, number, case)]
    texts = [mistake.text for mistake in mistakes]
    shorter = classifier.predictions(texts[case][:start] + texts[case][end:] for case, start, end in deletions)
    for prediction, (case, start, end) in zip(shorter, progress(deletions, "Deleting sentences")):
        best = mistakes[case]
        is_right = prediction.label == best.truth and prediction.note in (None, best.note)
        if is_right and (prediction.probability or 0) > (best.fix_probability or 0):
            mistakes[case] = dataclasses.replace(
                best, fix=best.text[start:end], fix_span=(start, end), fix_probability=prediction.probability
            )
    return mistakes


def as_mistakes(
    classifier: Classifier, examples: Examples, rows: Sequence[int], explanations: Iterable[Explanation]
) -> Iterator[Mistake]:
    """Streams the explanations of `rows` as mistakes. Each sentence is really deleted, and the rest classified anew."""
    cases = map(_Case, explanations, (examples.class_names[examples.labels[row]] for row in rows))
    while batch := list(itertools.islice(cases, _TEXTS_AT_ONCE)):
        yield from _with_fixes(classifier, batch)
