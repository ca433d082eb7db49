"""Speed against correlation: a classifier's estimates of real texts, beside its exact scores and Captum's."""

import dataclasses
import functools
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.attribution.question import QuestionFields
from sentjax.classifiers import Classifier
from sentjax.errors import UserError
from sentjax.progress import progress
from sentjax.storage import cached_arrays, digest, digest_arrays

# From a text to its exact scores for the predicted class.
Peer = Callable[[str], np.ndarray]

_LEAST_WORDS = 3  # Two scores always have a correlation of 1 or -1.


class Setting(NamedTuple):
    """The keywords of `explain`. An `effort` of None is the default."""

    exact: int
    effort: float | None


@dataclasses.dataclass(frozen=True)
class Result:
    """One way to score the texts.

    Attributes:
        contender: "captum", "exact" or "estimate".
        seconds: the mean over the texts that were timed, without compiling.
        texts: how many texts the other figures are from.
        correlation: the mean of each text's Pearson correlation with the exact scores. `lowest` is the worst text's.
        strongest: the share of texts whose strongest word comes first.
        error: the largest difference from an exact score.
    """

    contender: str
    exact: int | None
    effort: float | None
    seconds: float | None
    texts: int
    correlation: float
    lowest: float
    strongest: float
    error: float


def choose_texts(classifier: Classifier, texts: Sequence[str], pieces: range | None, count: int) -> list[str]:
    """The first `count` texts that can be explained, and whose number of ids is among `pieces`."""
    chosen: list[str] = []
    for text in texts:
        reading = classifier.read(text)
        if reading.familiar and len(reading.spans) >= _LEAST_WORDS and (pieces is None or len(reading.ids) in pieces):
            chosen.append(text)
        if len(chosen) == count:
            break
    if not chosen:
        raise UserError("No text has three words or more and the length asked for; widen --pieces, or use other data.")
    return chosen


def _scores(classifier: Classifier, text: str, question: QuestionFields) -> np.ndarray:
    """The scores of the words that the model reads."""
    (explanation,) = classifier.explain(text, **question)
    return np.array(explanation.scores)[np.isin(explanation.status, ("known", "unknown"))]


def _cached_scores(classifier: Classifier, text: str) -> np.ndarray:
    """Exact scores take long, so they are cached. The text's logits stand for the weights in the key."""
    reading = classifier.read(text)
    logits = classifier.logits([reading]).round(3) + 0.0
    key = digest(classifier.name, classifier.mask, digest_arrays([reading.ids, reading.slots, logits]))
    return cached_arrays("exact", key, lambda: {"scores": _scores(classifier, text, {})})["scores"]


def _time(score: Peer, texts: Sequence[str]) -> tuple[float | None, list[np.ndarray]]:
    """The mean seconds a text, and the scores."""
    found, seconds = [], []
    for text in texts:
        started = time.perf_counter()
        found.append(score(text))
        seconds.append(time.perf_counter() - started)
    return statistics.fmean(seconds) if seconds else None, found


def _result(
    contender: str,
    setting: Setting | None,
    seconds: float | None,
    found: Sequence[np.ndarray],
    wanted: Sequence[np.ndarray],
) -> Result:
    pairs = list(zip(found, wanted))
    correlations = [np.corrcoef(ours, exact)[0, 1] for ours, exact in pairs]
    return Result(
        contender,
        exact=setting.exact if setting else None,
        effort=setting.effort if setting else None,
        seconds=seconds,
        texts=len(pairs),
        correlation=float(np.mean(correlations)),
        lowest=float(np.min(correlations)),
        strongest=float(np.mean([np.abs(ours).argmax() == np.abs(exact).argmax() for ours, exact in pairs])),
        error=float(max(np.abs(ours - exact).max() for ours, exact in pairs)),
    )


def measure(
    classifier: Classifier, texts: Sequence[str], settings: Sequence[Setting], timed: int, peer: Peer | None
) -> Iterator[Result]:
    """Scores every text with each setting, and times each contender on the first `timed` texts, one at a time."""
    wanted = [_scores(classifier, text, {}) for text in texts[:timed]]  # This compiles their shapes.
    wanted += [_cached_scores(classifier, text) for text in progress(texts[timed:], "Exact scores", unit="text")]
    if timed and peer:
        yield _result("captum", None, *_time(peer, texts[:timed]), wanted)
    if timed:
        exact = functools.partial(_scores, classifier, question={})
        yield _result("exact", None, *_time(exact, texts[:timed]), wanted)
    for setting in settings:

        def estimate(text: str, setting: Setting = setting) -> np.ndarray:
            return _scores(classifier, text, {"exact": setting.exact, "effort": setting.effort})

        _, found = _time(estimate, list(progress(texts, "Estimating", unit="text")))
        seconds, _ = _time(estimate, texts[:timed])
        yield _result("estimate", setting, seconds, found, wanted)
