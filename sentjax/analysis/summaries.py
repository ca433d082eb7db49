"""Explains a corpus, and sums up what the classifier has learnt and where it goes wrong."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sentjax.analysis import slices
from sentjax.analysis.mistakes import answer, explain_mistakes, wrong_rows
from sentjax.analysis.pacing import Pace
from sentjax.analysis.terms import PRIOR_TEXTS, Tally, Term
from sentjax.classifiers import Classifier
from sentjax.datasets import Examples, count_seen
from sentjax.errors import UserError
from sentjax.explanation import Explanation, Prediction
from sentjax.progress import progress
from sentjax.render.report import report_page
from sentjax.storage import atomic
from sentjax.tasks import classification_metrics

log = logging.getLogger(__name__)

_WORDS, _PHRASES, _AMBIVALENT = 50, 15, 12
_PHRASE_CHARACTERS = 4_000_000  # Nearly every phrase is new, so their tally grows with the sample.
_CASES, _CASE_BYTES, _LONGEST_CASE = 1000, 1_200_000, 100_000


@dataclasses.dataclass(frozen=True)
class Summary:
    """All that a report shows. What needs labels is None or empty without them.

    `words` and `phrases` rank the drivers of each class, from `word_texts` and `phrase_texts` texts. `cases` holds by
    row the most confident mistakes, or without labels the least confident answers. `predicted` is each row's class,
    or -1. `groupings` cover every row, and `slices` give the accuracy of their labelled ones.
    """

    name: str
    examples: Examples
    history: list[dict[str, Any]]
    seen_in_training: int | None
    predicted: np.ndarray
    unreadable: int
    metrics: dict[str, Any] | None
    calibration: list[tuple[float, slices.Slice]]
    groupings: dict[str, slices.Grouping]
    slices: dict[str, list[slices.Slice]]
    words: dict[str, list[Term]]
    word_texts: int
    phrases: dict[str, list[Term]]
    phrase_texts: int
    ambivalent: list[Term]
    cases: dict[int, Explanation]


def _within(rows: Sequence[int], sizes: Iterable[int], total: int) -> Sequence[int]:
    """The first rows whose sizes fit in `total`."""
    return rows[: int(np.searchsorted(np.cumsum(list(sizes)), total, side="right"))]


def _varied(classifier: Classifier, phrases: Iterator[Term], words: Sequence[Term]) -> list[Term]:
    """The top phrases, with only the first of those that owe their place to the same word."""
    rank, used, kept = {term.text: number for number, term in enumerate(words)}, set(), []
    for phrase in itertools.islice(phrases, 100 * _PHRASES):
        own = [phrase.text[start:end] for start, end in classifier.read(phrase.text).spans.tolist()]
        driver = min((word for word in own if word in rank), key=rank.__getitem__, default=phrase.text)
        if driver not in used and phrase.texts > 1 and len(own) > 1:
            used.add(driver)
            kept.append(phrase)
    return kept[:_PHRASES]


def _cases(rows: Sequence[int], texts: Sequence[str]) -> Sequence[int]:
    """As many of the rows as a page can hold and still open at once."""
    short = [row for row in rows if len(texts[row]) <= _LONGEST_CASE][:_CASES]
    return _within(short, (len(texts[row].encode(errors="replace")) for row in short), _CASE_BYTES)


def _groupings(examples: Examples, lengths: np.ndarray) -> dict[str, slices.Grouping]:
    """Leaves out a column that only restates the labels."""
    found = {"length in words": slices.ranges(lengths)}
    for name, values in examples.columns.items():
        if grouping := slices.group_column(values):
            groups, labels = grouping.groups.tolist(), examples.labels.tolist()
            if not len(set(zip(groups, labels))) == len(set(groups)) == len(set(labels)):
                found[name] = grouping
    return found


def summarize(classifier: Classifier, examples: Examples, phrases: int = 2000, minutes: float = 15) -> Summary:
    """Classifies every text, explains each word by word, and explains `phrases` of them by pairs of words.

    Texts are explained in a fixed random order, and explaining stops after about `minutes`, so a slow classifier is
    summed up from a sample.
    """
    if not len(examples) or phrases < 0 or not minutes > 0:
        raise UserError("A report needs some texts, phrases of 0 or more, and minutes above 0; check all three.")
    texts, names, size = examples.texts, classifier.class_names, len(examples)
    order = np.random.default_rng(0).permutation(size).tolist()
    predicted, confidence, lengths = np.full(size, -1), np.zeros(size), np.zeros(size)
    probabilities, readable = np.zeros((size, len(names))), np.zeros(size, bool)

    def record(row: int, prediction: Prediction, length: int) -> None:
        (predicted[row], confidence[row]), lengths[row] = answer(prediction), length
        probabilities[row], readable[row] = prediction.probabilities or 0, not prediction.note

    def explain(rows: Sequence[int], **question: Any) -> Iterator[Explanation]:
        return classifier.explanations((texts[row] for row in rows), **question)

    words, pairs, pace = Tally(names), Tally(names), Pace(texts)
    for row, explanation in pace.run("Explaining words", explain, order, 0.6 * minutes):
        record(row, explanation, len(explanation.tokens))
        words.add(row, explanation)
    if rest := order[words.texts :]:
        log.warning("Time ran out after explaining %d of %d texts; allow more minutes for all.", words.texts, size)
        for row, prediction in zip(progress(rest, "Predicting"), classifier.predictions(texts[row] for row in rest)):
            record(row, prediction, 0 if prediction.note else len(classifier.read(texts[row]).spans))
    by_pairs = functools.partial(explain, unit="phrase", size=2)
    sample = _within(order[:phrases], (len(texts[row]) for row in order[:phrases]), _PHRASE_CHARACTERS)
    for row, explanation in pace.run("Explaining phrases", by_pairs, sample, 0.15 * minutes):
        pairs.add(row, explanation)

    judged, groupings = (examples.labels >= 0) & (predicted >= 0), _groupings(examples, lengths)
    right, metrics, by = (examples.labels == predicted)[judged], None, {}
    points: list[tuple[float, slices.Slice]] = []
    rows = [row for row in np.argsort(confidence, kind="stable").tolist() if readable[row]]
    if judged.any():
        points, error = slices.calibration(confidence[judged], right, len(names))
        metrics = classification_metrics(examples.labels[judged], probabilities[judged], names)
        metrics["calibration_error"] = error
        by = {
            name: slices.accuracy_by(own._replace(groups=own.groups[judged]), right) for name, own in groupings.items()
        }
        rows = wrong_rows(examples.labels, predicted, confidence)
    explain_case: Any = functools.partial(explain_mistakes, classifier, examples) if metrics else explain
    drivers = {name: list(itertools.islice(words.drivers(name), 10 * _WORDS)) for name in names}
    return Summary(
        name=classifier.name,
        examples=examples,
        history=classifier.run.history() if classifier.run else [],
        seen_in_training=count_seen(examples, classifier.run),
        predicted=predicted,
        unreadable=int((~readable).sum()),
        metrics=metrics,
        calibration=points,
        groupings=groupings,
        slices=by,
        words={name: own[:_WORDS] for name, own in drivers.items()},
        word_texts=words.texts,
        phrases={name: _varied(classifier, pairs.drivers(name), own) for name, own in drivers.items()},
        phrase_texts=pairs.texts,
        ambivalent=words.ambivalent(_AMBIVALENT),
        cases=dict(pace.run("Explaining cases", explain_case, _cases(rows, texts), 0.25 * minutes)),
    )


def report(
    classifier: Classifier,
    texts: Examples | Iterable[str],
    labels: Iterable[Any] | None = None,
    *,
    path: str | Path,
    **limits: Any,
) -> Summary:
    """Writes one offline HTML file, and returns what it shows. `limits` are the keywords of `summarize`."""
    if isinstance(texts, Examples):
        examples = texts
    elif labels is not None:
        examples = Examples.of(texts, labels, classifier.class_names)
    else:
        listed = [texts] if isinstance(texts, str) else list(texts)
        examples = Examples("the list of texts", listed, np.full(len(listed), -1), classifier.class_names)
    if examples.class_names != classifier.class_names:
        raise UserError(f"The examples' classes are not {', '.join(classifier.class_names)}; load them with those.")
    with atomic(path) as scratch:  # Entered first, so that a bad path is refused before the work.
        scratch.touch()
        summary = summarize(classifier, examples, **limits)
        scratch.write_text(report_page(summary, PRIOR_TEXTS), "utf-8")
    return summary
