"""A classifier's mistakes, each with its explanation and the sentence that caused it."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.analysis.answers import AnswerSheet
from sentjax.analysis.lenses import Lens, lens_for
from sentjax.classifiers import Classifier
from sentjax.datasets import Examples
from sentjax.explanation import Explanation
from sentjax.progress import progress
from sentjax.render.captions import verdict
from sentjax.render.marks import shortened
from sentjax.text import pairs, units

MOST_SENTENCES = 40  # Of a text with more, only those whose words most support the wrong answer are tried.
_TEXTS_AT_ONCE = 1024
_CLOSING = re.compile(r"[\"'”’)）]*(?: ?[.!?。！？…।؟]+[\"'”’)）]*)?")


@dataclasses.dataclass(frozen=True)
class Mistake(Explanation):
    """The explanation of a text whose label is `truth`.

    With the sentence `fix` deleted from `fix_span`, the classifier is right: `fix_answer` is its verdict, and
    `fix_probability` that of its label. All four are None if deleting no single sentence does that.
    """

    truth: str
    fix: str | None
    fix_span: tuple[int, int] | None
    fix_probability: float | None
    fix_answer: str | None

    def remark(self) -> str:
        if self.fix is None:
            return f"Labelled {self.truth}. No single sentence's removal puts it right."
        sentence = shortened(self.fix, 300)
        return f"Labelled {self.truth}. It becomes {self.fix_answer} without the sentence “{sentence}”"


def mistaken_rows(classifier: Classifier, examples: Examples) -> list[int]:
    """Classifies the examples, and gives the rows that it gets wrong, the most confident first."""
    answers = AnswerSheet(examples, lens_for(classifier, examples))
    for row, prediction in enumerate(classifier.predictions(progress(examples.texts, "Predicting", unit="text"))):
        answers.record(row, prediction)
    return answers.mistakes()


class _Case(NamedTuple):
    """`labels` holds the text's own, as `Examples` does."""

    explanation: Explanation
    truth: str
    labels: np.ndarray


class _Deletion(NamedTuple):
    """The characters to take out of the case with this number."""

    case: int
    start: int
    end: int


def _blame(case: _Case, starts: np.ndarray) -> np.ndarray:
    """For the sentences that start at these characters, how much their tokens draw the answer from its label."""
    explanation = case.explanation
    sentences = np.searchsorted(starts[1:], [start for start, _ in explanation.spans], side="right")
    sums = np.bincount(sentences, explanation.scores, minlength=len(starts))
    target = explanation.class_names.index(explanation.target)
    is_too_high = explanation.probabilities[target] > explanation.task.soft_labels(case.labels)[0, target]
    return sums if is_too_high else -sums


def _deletions(classifier: Classifier, number: int, case: _Case) -> Iterator[_Deletion]:
    """The sentences to try deleting, each with its closing punctuation."""
    text = case.explanation.text
    reading = classifier.read(text)
    groups = units.sentences(reading)
    if len(groups) < 2:
        return
    starts, ends = reading.spans[groups[:, 0], 0], reading.spans[groups[:, 1] - 1, 1]
    tried = np.argsort(-_blame(case, starts), kind="stable")[:MOST_SENTENCES]
    for start, end in zip(starts[tried].tolist(), ends[tried].tolist()):
        closing = _CLOSING.match(text, end)
        yield _Deletion(number, start, closing.end() if closing else end)


def _with_fixes(classifier: Classifier, lens: Lens, cases: Sequence[_Case]) -> list[Mistake]:
    mistakes = [
        Mistake(
            **vars(case.explanation), truth=case.truth, fix=None, fix_span=None, fix_probability=None, fix_answer=None
        )
        for case in cases
    ]
    deletions = [deletion for number, case in enumerate(cases) for deletion in _deletions(classifier, number, case)]
    texts = [mistake.text for mistake in mistakes]
    shorter = classifier.predictions(pairs.replaced(texts[case], start, end, "") for case, start, end in deletions)
    least_miss = [np.inf] * len(cases)
    for prediction, (case, start, end) in zip(shorter, progress(deletions, "Deleting sentences")):
        best = mistakes[case]
        if prediction.label is None or prediction.note not in (None, best.note):
            continue
        outcome = cases[case].labels, np.array([prediction.probabilities])
        if lens.right(*outcome)[0] and lens.misses(*outcome)[0] < least_miss[case]:
            least_miss[case] = lens.misses(*outcome)[0]
            mistakes[case] = dataclasses.replace(
                best,
                fix=best.text[start:end],
                fix_span=(start, end),
                fix_probability=prediction.probability,
                fix_answer=verdict(prediction),
            )
    return mistakes


def as_mistakes(
    classifier: Classifier, examples: Examples, rows: Sequence[int], explanations: Iterable[Explanation]
) -> Iterator[Mistake]:
    """Streams the explanations of `rows` as mistakes. Each sentence is really deleted, and the rest classified anew."""
    lens, truths = lens_for(classifier, examples), map(str, examples.spelt(rows))
    cases = map(_Case, explanations, truths, (examples.labels[row : row + 1] for row in rows))
    while batch := list(itertools.islice(cases, _TEXTS_AT_ONCE)):
        yield from _with_fixes(classifier, lens, batch)
