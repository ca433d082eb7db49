"""Runs a classifier over a corpus for a report, in the time that there is."""

import dataclasses
import heapq
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.analysis.answers import AnswerSheet
from sentjax.analysis.lenses import lens_for
from sentjax.analysis.mistakes import as_mistakes
from sentjax.analysis.pacing import AIM_MINUTES, Pace
from sentjax.analysis.scored import Collector, ScoredTexts
from sentjax.classifiers import Classifier
from sentjax.datasets import Examples
from sentjax.explanation import Explanation
from sentjax.progress import progress

log = logging.getLogger(__name__)

LIMIT_MINUTES = 15.0  # For a user who names no time.
_WORDS_SHARE, _PHRASES_SHARE, _CASES_SHARE = 0.7, 0.15, 0.15  # Of the time.
_PHRASE_CHARACTERS = 4_000_000  # Nearly every phrase is new, so their tally grows with the sample.
_CASES, _CASE_CHARACTERS, _LONGEST_CASE = 1000, 1_200_000, 100_000
_CHECKED_TEXTS, _CHECKED_WORDS = 16, 2


@dataclasses.dataclass(frozen=True)
class Estimates:
    """`texts` texts have estimated scores, since exact ones would have taken too long.

    The strongest words of `checked` of them were also run exactly. The estimates of those words were off by `error` on
    average, where their exact scores had the mean size `size`. Both are None if no text could be checked.
    """

    texts: int
    checked: int
    error: float | None
    size: float | None


class Survey(NamedTuple):
    """`order` is the random order in which rows were explained, as far as time allowed. `lengths` count words."""

    order: list[int]
    answers: AnswerSheet
    lengths: np.ndarray
    words: ScoredTexts
    phrases: ScoredTexts
    cases: dict[int, Explanation]
    estimates: Estimates | None


def _within(rows: Sequence[int], texts: Sequence[str], characters: int) -> Sequence[int]:
    """The first rows whose texts fit in `characters`."""
    totals = np.cumsum([len(texts[row]) for row in rows])
    return rows[: int(np.searchsorted(totals, characters, side="right"))]


class Surveyor:
    """Holds what the steps of one survey share. Without `minutes` it has the default aim and limit."""

    def __init__(self, classifier: Classifier, examples: Examples, minutes: float | None) -> None:
        self._classifier, self._examples, self._texts = classifier, examples, examples.texts
        self._aim = 60 * (minutes or AIM_MINUTES)
        self._limit = 60 * (minutes or LIMIT_MINUTES)
        self._pace = Pace([classifier], examples.texts, _WORDS_SHARE * self._aim, hurried=0)
        self._order: list[int] = np.random.default_rng(0).permutation(len(examples)).tolist()
        self._answers = AnswerSheet(examples, lens_for(classifier, examples))
        self._lengths = np.zeros(len(examples))
        self._is_labelled = bool(examples.labelled.any())

    def _explain(self, rows: Iterable[int], exact: int | None) -> Iterator[Explanation]:
        return self._classifier.explanations((self._texts[row] for row in rows), exact=exact)

    def _explain_pairs(self, rows: Iterable[int], exact: int | None) -> Iterator[Explanation]:
        return self._classifier.explanations((self._texts[row] for row in rows), exact=exact, unit="phrase", size=2)

    def _likely_cases(self, words: Collector) -> Iterator[tuple[float, int, Explanation]]:
        """Explains and records the texts. Yields those that may become cases, after their interest and their row."""
        limit = _WORDS_SHARE * self._limit
        for row, explanation in self._pace.run("Explaining words", self._explain, self._order, limit):
            words.add(row, explanation)
            self._answers.record(row, explanation)
            self._lengths[row] = len(explanation.tokens)
            if len(explanation.text) > _LONGEST_CASE:
                continue
            interest = self._answers.gravity(row) if self._is_labelled else -self._answers.confidence[row]
            if interest is not None:
                yield interest, row, explanation

    def _predict(self, rows: Sequence[int]) -> None:
        predictions = self._classifier.predictions(self._texts[row] for row in rows)
        for row, prediction in zip(progress(rows, "Predicting", unit="text"), predictions):
            self._answers.record(row, prediction)
            if prediction.label is not None:
                self._lengths[row] = len(self._classifier.read(self._texts[row]).spans)

    def _phrases(self, count: int) -> ScoredTexts:
        pairs = Collector(self._answers.lens)
        rows, limit = _within(self._order[:count], self._texts, _PHRASE_CHARACTERS), _PHRASES_SHARE * self._aim
        for row, explanation in self._pace.run("Explaining phrases", self._explain_pairs, rows, limit):
            pairs.add(row, explanation)
        return pairs.result()

    def _cases(self, kept: dict[int, Explanation]) -> dict[int, Explanation]:
        """The most confident mistakes, or without labels the least confident answers."""

        def explain(rows: Sequence[int], exact: int | None) -> Iterable[Explanation]:
            fresh = self._explain([row for row in rows if row not in kept], exact)
            found = [kept[row] if row in kept else next(fresh) for row in rows]
            return as_mistakes(self._classifier, self._examples, rows, found) if self._is_labelled else found

        ranked = self._answers.mistakes() if self._is_labelled else self._answers.doubts()
        short = [row for row in ranked if len(self._texts[row]) <= _LONGEST_CASE]
        rows = _within(short[:_CASES], self._texts, _CASE_CHARACTERS)
        return dict(self._pace.run("Explaining cases", explain, rows, _CASES_SHARE * self._aim))

    def _estimates(self, words: ScoredTexts) -> Estimates | None:
        """Explains a few of the estimated texts again, with their strongest words run exactly, to learn the error."""
        rows = words.rows[np.unique(words.owners[~words.exact])].tolist()
        if not rows:
            return None
        errors, sizes = [], []
        for again in self._explain(rows[:_CHECKED_TEXTS], exact=_CHECKED_WORDS):
            if again.estimate_error is not None:
                errors.append(again.estimate_error)
                sizes.append(np.abs(again.scores)[again.exact].mean())
        if not errors:
            return Estimates(len(rows), checked=0, error=None, size=None)
        return Estimates(len(rows), len(errors), float(np.mean(errors)), float(np.mean(sizes)))

    def survey(self, phrase_texts: int) -> Survey:
        collector = Collector(self._answers.lens)
        kept = {row: explanation for _, row, explanation in heapq.nlargest(_CASES, self._likely_cases(collector))}
        words, total = collector.result(), len(self._order)
        if len(words) < total:
            log.warning("Time ran out after explaining %d of %d texts; allow more minutes for all.", len(words), total)
            self._predict(self._order[len(words) :])
        estimates = self._estimates(words)
        if estimates:
            log.warning(
                "Exact scores would take too long, so those of %d of %d texts are estimates; allow more minutes for "
                "exact ones.",
                estimates.texts,
                total,
            )
        phrases = self._phrases(phrase_texts)
        return Survey(self._order, self._answers, self._lengths, words, phrases, self._cases(kept), estimates)
