"""Measures methods of explanation: do their top words drive the model, and do people point to the same words?"""

import dataclasses
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.attribution import METHODS
from sentjax.attribution.subject import falls
from sentjax.classifiers import Classifier
from sentjax.datasets import Examples
from sentjax.errors import UserError, check_choice
from sentjax.explanation import Prediction
from sentjax.progress import progress
from sentjax.tables import meaning
from sentjax.text import Reading

SHARES = (0.01, 0.05, 0.1, 0.2, 0.5)

# Given a classifier and a text, a score for each of the text's words, in support of the predicted class.
Scorer = Callable[[Classifier, str], Sequence[float]]


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% bootstrap confidence interval over texts."""

    estimate: float
    low: float
    high: float


def _interval(values: np.ndarray, statistic: Callable[..., np.ndarray]) -> Interval:
    from scipy import stats

    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Interval(float(values[0]) if len(values) else np.nan, np.nan, np.nan)
    result = stats.bootstrap((values,), statistic, batch=500, method="percentile", random_state=0)
    return Interval(float(statistic(values)), *map(float, result.confidence_interval))


@dataclasses.dataclass(frozen=True)
class Measurements:
    """`values[method][metric]` has a number a text, with NaN for none.

    The metrics are "agreement", "seconds", and "comprehensiveness" and "sufficiency" on each of the task's scales, as
    in "sufficiency_log_odds".
    """

    values: dict[str, dict[str, np.ndarray]]

    def mean(self, method: str, metric: str) -> Interval:
        return _interval(self.values[method][metric], np.mean)

    def difference(self, method: str, other: str, metric: str) -> Interval:
        """The mean of `method` minus `other`, paired by text."""
        return _interval(self.values[method][metric] - self.values[other][metric], np.mean)

    def seconds(self, method: str) -> Interval:
        """The median CPU time for a text. The few texts that had to wait for a compilation do not move it."""
        return _interval(self.values[method]["seconds"], np.median)

    def speedup(self, method: str, other: str) -> Interval:
        """How many times as fast as `other` a method is: the median over texts."""
        return _interval(self.values[other]["seconds"] / self.values[method]["seconds"], np.median)


def lime(classifier: Classifier, text: str, samples: int = 5000) -> list[float]:
    """The weights that the `lime` package fits to the log-odds, with a feature for each place of a word."""
    from lime.lime_text import LimeTextExplainer

    reading, task = classifier.read(text), classifier.task
    words = [text[start:end] for start, end in reading.spans.tolist()]
    (logits_C,) = classifier.logits([reading])

    def rises(texts: list[str]) -> np.ndarray:
        changed_GC = classifier.logits([classifier.read(changed) for changed in texts])
        return -falls(task, logits_C, changed_GC, int(task.leader(logits_C)), task.scales[0])[:, None]

    explainer = LimeTextExplainer(split_expression=lambda _: words, bow=False, feature_selection="none", random_state=0)
    (weights,) = explainer.explain_instance(text, rises, labels=[0], num_samples=samples).as_map().values()
    return [weight for _, weight in sorted(weights)]


def scorer(method: str) -> Scorer:
    """The scorer for "lime", or for any method of `Classifier.explain`, a registered one included."""
    check_choice("method", method, (*METHODS, "lime"))

    def explained(classifier: Classifier, text: str) -> list[float]:
        (explanation,) = classifier.explain(text, method=method)
        return explanation.scores

    return lime if method == "lime" else explained


def erasure(classifier: Classifier, reading: Reading, scores_W: np.ndarray) -> dict[str, float]:
    """How far the predicted class falls without the top words, and with only them, averaged over `SHARES`.

    The first is comprehensiveness, where more is better, and the second is sufficiency, where less is.
    """
    # Ties are broken at random, so that no method is credited with a liking for a text's opening.
    order_W = np.lexsort((np.random.default_rng(0).random(len(scores_W)), -scores_W))
    counts = [max(1, round(share * len(order_W))) for share in SHARES]
    hidden = [order_W[:0], *(order_W[:count] for count in counts), *(order_W[count:] for count in counts)]
    logits = classifier.logits([classifier.hide(reading, words) for words in hidden])
    measured: dict[str, float] = {}
    for scale in classifier.task.scales:
        fallen = falls(classifier.task, logits[0], logits[1:], int(classifier.task.leader(logits[0])), scale)
        without, only = fallen.reshape(2, len(SHARES)).mean(axis=1)
        measured |= {f"comprehensiveness_{scale}": without, f"sufficiency_{scale}": only}
    return measured


def agreement(reading: Reading, scores_W: np.ndarray, evidence: Sequence[tuple[int, int]]) -> float:
    """The average precision with which the scores pick out the words that overlap the spans of `evidence`."""
    from sklearn.metrics import average_precision_score

    marked_W = np.zeros(len(scores_W), bool)
    for start, end in evidence:
        marked_W |= (reading.spans[:, 0] < end) & (start < reading.spans[:, 1])
    return average_precision_score(marked_W, scores_W) if marked_W.any() else np.nan


def _evidence(texts: Examples | Sequence[str], row: int, prediction: Prediction) -> Sequence[tuple[int, int]]:
    """Evidence supports a text's label, so there is none for a wrong prediction."""
    if not isinstance(texts, Examples) or "evidence" not in texts.columns:
        return ()
    (label,) = texts.spelt([row])
    is_right = meaning(str(prediction.label)) == meaning(str(label))
    return texts.columns["evidence"][row] if is_right else ()


def _measure(
    classifier: Classifier, text: str, evidence: Sequence[tuple[int, int]], method: str, score: Scorer
) -> dict[str, float]:
    reading = classifier.read(text)
    started = time.process_time()
    scores_W = np.asarray(score(classifier, text), float)
    seconds = time.process_time() - started
    if scores_W.shape != (len(reading.spans),):
        raise UserError(f"{method} gave {scores_W.size} scores for {len(reading.spans)} words; give one a word.")
    return erasure(classifier, reading, scores_W) | {
        "agreement": agreement(reading, scores_W, evidence),
        "seconds": seconds,
    }


def compare_methods(
    classifier: Classifier, texts: Examples | Sequence[str], methods: Iterable[str] | Mapping[str, Scorer]
) -> Measurements:
    """Explains each text alone by each method, given by name or as a scorer, and measures the explanations.

    Agreement needs examples with a column "evidence", and is measured only where the prediction is right.
    """
    scorers = methods if isinstance(methods, Mapping) else {method: scorer(method) for method in methods}
    predictions = list(classifier.predictions(texts.texts if isinstance(texts, Examples) else texts))
    for row, prediction in enumerate(predictions):
        if prediction.note:
            raise UserError(f"Text {row} cannot be explained. {prediction.note}")
    values: dict[str, dict[str, np.ndarray]] = {method: {} for method in scorers}
    for row, prediction in enumerate(progress(predictions, "Comparing methods", unit="text")):
        evidence = _evidence(texts, row, prediction)
        for method, score in scorers.items():
            for metric, value in _measure(classifier, prediction.text, evidence, method, score).items():
                values[method].setdefault(metric, np.full(len(predictions), np.nan))[row] = value
    return Measurements(values)
