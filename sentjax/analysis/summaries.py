"""Sums up what a classifier has learnt from a corpus, and where it goes wrong."""

import dataclasses
import itertools
import re
from collections.abc import Sequence

import numpy as np

from sentjax.analysis import context, groupings, slices
from sentjax.analysis.answers import AnswerSheet
from sentjax.analysis.breakdowns import Group, Mix, break_down, mix
from sentjax.analysis.distinctions import Contrast
from sentjax.analysis.pacing import check_minutes
from sentjax.analysis.scored import RunFinder, fold
from sentjax.analysis.survey import Estimates, Surveyor
from sentjax.analysis.terms import Tally, Term
from sentjax.classifiers import Classifier
from sentjax.datasets import Examples, count_seen
from sentjax.errors import UserError
from sentjax.explanation import Explanation
from sentjax.types import Json

_LENGTH = "length in words"
_WORDS, _PHRASES = 50, 15
_ACROSS_CLAUSES = re.compile(r"[.,;:!?()<>\"，。；：！？、…]")


@dataclasses.dataclass(frozen=True)
class Summary:
    """All that a report shows. What needs labels is None or empty without them.

    Attributes:
        name, mask: The classifier's.
        history: Its training, with a record an epoch.
        sample: All rows, in the random order in which they were explained.
        tally: The scores of every word of the texts that there was time to explain.
        estimates: How many of those texts have estimated scores, and their error. None if all are exact.
        words, phrases: The drivers of each class. The phrases come from `phrase_texts` texts.
        cases: By row, the most confident mistakes, or without labels the least confident answers.
        groupings: Each row's group, by length and by each column. `left_out` says why other columns have none.
        slices: The accuracy in each group of each grouping.
        by: The groups of each column that was asked for.
    """

    name: str
    mask: str
    examples: Examples
    history: list[dict[str, Json]]
    seen_in_training: int | None
    answers: AnswerSheet
    mix: Mix
    metrics: dict[str, Json] | None
    calibration: slices.Calibration | None
    sample: list[int]
    tally: Tally
    estimates: Estimates | None
    words: dict[str, list[Term]]
    phrases: dict[str, list[Term]]
    phrase_texts: int
    reversals: list[context.Reversal]
    cases: dict[int, Explanation]
    groupings: dict[str, groupings.Grouping]
    left_out: dict[str, str]
    slices: dict[str, dict[str, slices.Share]]
    by: dict[str, list[Group]]

    @property
    def word_texts(self) -> int:
        """How many texts were explained word by word."""
        return len(self.tally.scored)

    @property
    def right_share(self) -> float:
        """Of the rows with both a label and an answer, which there must be."""
        return float(self.answers.right.sum() / self.answers.judged.sum())

    @property
    def periods(self) -> str | None:
        """The first column of `by` that holds dates. The groups of the others are followed through it."""
        return _first_dated(list(self.by), self.groupings)


def _first_dated(columns: Sequence[str], found: dict[str, groupings.Grouping]) -> str | None:
    return next((column for column in columns if found[column].timeline), None)


def _varied_phrases(classifier: Classifier, pairs: Tally, words: Tally, target: int) -> list[Term]:
    """The top phrases, with only the first of those that owe their place to the same word."""
    drivers = itertools.islice(words.ranking(target), 10 * _WORDS)
    rank = {words.scored.vocabulary[term]: place for place, term in enumerate(drivers)}
    factors_N = pairs.scored.towards(target)
    texts_V = pairs.effects(factors_N).texts
    by_driver: dict[str, int] = {}
    for term in itertools.islice(pairs.ranking(target), 100 * _PHRASES):
        phrase = pairs.scored.vocabulary[term]
        if texts_V[term] < 2 or _ACROSS_CLAUSES.search(phrase):
            continue
        parts = [fold(phrase[start:end]) for start, end in classifier.read(phrase).spans.tolist()]
        if len(parts) > 1:
            by_driver.setdefault(min(filter(rank.__contains__, parts), key=rank.__getitem__, default=phrase), term)
        if len(by_driver) == _PHRASES:
            break
    return pairs.describe(list(by_driver.values()), target, factors_N)


def _breakdowns(
    columns: groupings.Columns, answers: AnswerSheet, words: Tally, finder: RunFinder
) -> dict[str, list[Group]]:
    if not columns.chosen:
        return {}
    contrast, dated = Contrast(words.scored, finder), _first_dated(columns.chosen, columns.groupings)
    found = {}
    for column in columns.chosen:
        grouping = columns.groupings[column]
        periods = columns.groupings[dated] if dated and not grouping.timeline else None
        found[column] = break_down(grouping, periods, answers, contrast, words.scored.class_names)
    return found


def _check(examples: Examples, classifier: Classifier, phrases: int, minutes: float | None) -> None:
    if not len(examples):
        raise UserError("There are no texts to report on; give at least one.")
    if examples.class_names != classifier.class_names:
        raise UserError(f"The examples' classes are not {', '.join(classifier.class_names)}; load them with those.")
    if examples.labelling is not classifier.task.labelling:
        raise UserError(f"The examples are not for the model's task; load them with task={classifier.task.name!r}.")
    if phrases < 0:
        raise UserError(f"Phrases cannot come from {phrases} texts; give 0 or more.")
    check_minutes(minutes)


def summarize(
    classifier: Classifier,
    examples: Examples,
    phrases: int = 2000,
    minutes: float | None = None,
    by: str | Sequence[str] = (),
) -> Summary:
    """Classifies every text, explains each word by word, and explains `phrases` of them by pairs of words.

    Args:
        minutes: The time for explaining. Scores are estimated if exact ones would take longer, and a classifier that is
            still too slow is summed up from a random sample. By default those steps are taken at 3 and at 15 minutes.
        by: The columns of `examples` whose groups are compared.
    """
    _check(examples, classifier, phrases, minutes)
    columns = groupings.group_columns(examples, [by] if isinstance(by, str) else by)
    survey = Surveyor(classifier, examples, minutes).survey(phrases)
    answers, lens = survey.answers, survey.answers.lens
    names = lens.shown.class_names
    words, pairs, finder = Tally(survey.words), Tally(survey.phrases), RunFinder(survey.words, examples.texts)
    found = {_LENGTH: groupings.ranges(survey.lengths)} | columns.groupings
    judged, right = answers.judged, answers.right
    metrics, calibration, accuracies = None, None, {}
    if judged.any():
        metrics = classifier.task.metrics(examples.labels[judged], answers.probabilities[judged])
        if not lens.worded:
            calibration = slices.calibration(answers.confidence[judged], right[judged], len(names))
            metrics["calibration_error"] = calibration.error
        accuracies = {name: slices.accuracy_by(grouping, judged, right) for name, grouping in found.items()}
    return Summary(
        name=classifier.name,
        mask=classifier.mask,
        examples=examples,
        history=classifier.run.history() if classifier.run else [],
        seen_in_training=count_seen(examples, classifier.run),
        answers=answers,
        mix=mix(answers, np.ones(len(examples), bool)),
        metrics=metrics,
        calibration=calibration,
        sample=survey.order,
        tally=words,
        estimates=survey.estimates,
        words={name: words.drivers(target, _WORDS) for target, name in enumerate(names)},
        phrases={name: _varied_phrases(classifier, pairs, words, target) for target, name in enumerate(names)},
        phrase_texts=len(survey.phrases),
        reversals=context.reversals(words, finder),
        cases=survey.cases,
        groupings=found,
        left_out=columns.left_out,
        slices=accuracies,
        by=_breakdowns(columns, answers, words, finder),
    )
