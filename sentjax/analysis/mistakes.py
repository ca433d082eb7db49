"""A classifier's mistakes, each with its explanation and the sentence that caused it."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sentjax.classifiers import Classifier
from sentjax.datasets import Examples
from sentjax.explanation import Explanation, Prediction
from sentjax.progress import progress
from sentjax.render.marks import shortened
from sentjax.text import units

MOST_SENTENCES = 40  # Of a text with more, only those that most oppose the label when occluded are tried.
_CLOSING = re.compile(r"[\"'”’)）]*(?: ?[.!?。！？…]+[\"'”’)）]*)?")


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


def answer(prediction: Prediction) -> tuple[int, float]:
    """The number of the predicted class and its probability, or -1 and NaN."""
    if prediction.label is None or prediction.probability is None:
        return -1, np.nan
    return prediction.class_names.index(prediction.label), prediction.probability


def wrong_rows(labels: np.ndarray, predicted: np.ndarray, confidence: np.ndarray) -> list[int]:
    """The rows that have a label and another answer, the most confident first."""
    rows = np.flatnonzero((labels >= 0) & (predicted >= 0) & (labels != predicted))
    return rows[np.argsort(-confidence[rows], kind="stable")].tolist()


def mistaken_rows(classifier: Classifier, examples: Examples) -> list[int]:
    """Classifies the examples, and gives their `wrong_rows`."""
    answers = map(answer, classifier.predictions(progress(examples.texts, "Predicting", unit="text")))
    return wrong_rows(examples.labels, *np.reshape(list(answers), (-1, 2)).T)


def _sentences(classifier: Classifier, text: str, truth: str) -> list[tuple[int, int]]:
    """The spans to try deleting, each with its closing punctuation."""
    reading = classifier.read(text)
    groups = units.sentences(reading)
    if len(groups) < 2:
        return []
    if len(groups) > MOST_SENTENCES:
        (scored,) = classifier.explain(text, unit="sentence", target=truth)
        groups = groups[np.argsort(scored.scores, kind="stable")[:MOST_SENTENCES]]
    spans = zip(reading.spans[groups[:, 0], 0].tolist(), reading.spans[groups[:, 1] - 1, 1].tolist())
    return [(start, closing.end()) for start, end in spans if (closing := _CLOSING.match(text, end))]


def explain_mistakes(
    classifier: Classifier, examples: Examples, rows: Sequence[int], **question: Any
) -> Iterator[Mistake]:
    """Streams the mistakes in `rows`. Each sentence is really deleted, and the shorter text classified afresh."""
    texts, truths = [examples.texts[row] for row in rows], [examples.class_names[examples.labels[row]] for row in rows]
    explanations = classifier.explanations(texts, **question)
    tried = [(case, span) for case, text in enumerate(texts) for span in _sentences(classifier, text, truths[case])]
    shorter = classifier.predictions(texts[case][:start] + texts[case][end:] for case, (start, end) in tried)
    best: dict[int, tuple[Any, Any]] = {}
    for prediction, (case, span) in zip(shorter, progress(tried, "Deleting sentences")):
        if prediction.label == truths[case] and not prediction.note:
            best[case] = max(best.get(case, (0, span)), (prediction.probability, span))
    for case, explanation in enumerate(explanations):
        probability, fixed = best.get(case, (None, None))
        fix = texts[case][slice(*fixed)] if fixed else None
        yield Mistake(**vars(explanation), truth=truths[case], fix=fix, fix_span=fixed, fix_probability=probability)
