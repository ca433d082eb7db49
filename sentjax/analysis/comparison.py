"""Two classifiers' scores for the same texts, aligned by character span."""

import collections
import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sentjax.classifiers import Classifier
from sentjax.errors import UserError
from sentjax.explanation import Explanation
from sentjax.progress import progress
from sentjax.tables import meaning

Record = dict[str, Any]

_TEXTS_AT_ONCE = 16
_FEWEST_WORDS = 3  # Two words always have a rank correlation of 1 or -1.


class Pair(NamedTuple):
    """Two explanations of one text, and their `scores` [2, spans] on the `spans` that both have read.

    `correlation` is Spearman's, or None where there are under three spans or a model scores them all alike.
    """

    first: Explanation
    second: Explanation
    spans: list[tuple[int, int]]
    scores: np.ndarray
    correlation: float | None

    @property
    def tokens(self) -> list[str]:
        return [self.first.text[start:end] for start, end in self.spans]

    @property
    def relative(self) -> np.ndarray:
        """[2, spans]: each model's scores over its largest in this text, since models differ in confidence."""
        largest = np.abs(self.scores).max(axis=1, keepdims=True, initial=0)
        return self.scores / np.where(largest > 0, largest, 1)


def align(first: Explanation, second: Explanation) -> Pair:
    """Joins tokens that overlap, as where the models cut Chinese differently, and adds up each model's scores there."""
    from scipy.stats import spearmanr

    tokens = sorted(
        (span, side, score)
        for side, own in enumerate((first, second))
        for span, score, status in zip(own.spans, own.scores, own.status)
        if status != "unread"
    )
    joined: list[tuple[list[int], dict[int, float]]] = []
    for (start, end), side, score in tokens:
        if not joined or start >= joined[-1][0][1]:
            joined.append(([start, end], {}))
        span, sums = joined[-1]
        span[1], sums[side] = max(span[1], end), sums.get(side, 0) + score
    shared = {(start, end): (sums[0], sums[1]) for (start, end), sums in joined if len(sums) == 2}
    scores = np.reshape(list(shared.values()), (-1, 2)).T
    ranked = len(shared) >= _FEWEST_WORDS and np.ptp(scores, axis=1).all()
    return Pair(first, second, list(shared), scores, float(spearmanr(*scores).statistic) if ranked else None)


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if len(values) else None


@dataclasses.dataclass(frozen=True)
class Comparison:
    """One pair a text. `classes` gives the second model's name for each class of the first, where it is known."""

    names: tuple[str, str]
    pairs: list[Pair]
    classes: dict[str, str]

    def summary(self) -> Record:
        """Means over texts. `compared` counts those that have a rank correlation."""
        compared = [pair for pair in self.pairs if pair.correlation is not None]
        same_label = [self.classes.get(pair.first.label or "") == pair.second.label for pair in compared]
        return {
            "first": self.names[0],
            "second": self.names[1],
            "first_mask": self.pairs[0].first.mask,
            "second_mask": self.pairs[0].second.mask,
            "scale": self.pairs[0].first.scale,
            "texts": len(self.pairs),
            "compared": len(compared),
            "rank_correlation": _mean([pair.correlation for pair in self.pairs if pair.correlation is not None]),
            "same_label": _mean(same_label) if self.classes else None,
            "same_strongest_word": _mean([np.ptp(np.abs(pair.scores).argmax(axis=1)) == 0 for pair in compared]),
        }

    def texts(self) -> list[Record]:
        """One record a text, with the lowest rank correlation first, and last those that have none."""
        records: list[Record] = []
        for row, pair in enumerate(self.pairs):
            record = {"row": row, "text": pair.first.text, "target": pair.first.target, "scale": pair.first.scale}
            record |= {"rank_correlation": pair.correlation, "tokens": pair.tokens, "spans": pair.spans}
            for side, own, scores in zip(("first", "second"), (pair.first, pair.second), pair.scores):
                record |= {f"{side}_label": own.label, f"{side}_mask": own.mask, f"{side}_scores": scores.tolist()}
            records.append(record | {"note": pair.first.note or pair.second.note})
        return sorted(records, key=lambda record: (record["rank_correlation"] is None, record["rank_correlation"]))

    def words(self) -> list[Record]:
        """Each word's mean relative score in each model, with the clearest difference first.

        A difference is weighed by the root of the word's count, so neither one odd use nor a common word leads.
        """
        uses = collections.defaultdict(list)
        for pair in self.pairs:
            for token, scores in zip(pair.tokens, pair.relative.T):
                uses[token.lower(), pair.first.target].append(scores)
        records: list[Record] = []
        for (word, target), scores in uses.items():
            first, second = np.mean(scores, axis=0).tolist()
            records.append({"word": word, "target": target, "count": len(scores), "first": first, "second": second})
        return sorted(records, key=lambda record: -abs(record["first"] - record["second"]) * record["count"] ** 0.5)


def _same_classes(first: Classifier, second: Classifier) -> dict[str, str]:
    theirs = {meaning(name): name for name in second.class_names}
    if sorted(theirs) != sorted(map(meaning, first.class_names)):
        return {}
    return {name: theirs[meaning(name)] for name in first.class_names}


def _pairs(
    first: Classifier, second: Classifier, texts: Sequence[str], targets: Sequence[tuple[str, str]], **question: Any
) -> Iterator[Pair]:
    """Texts with the same targets are explained together, a few at a time, so that progress shows."""
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        rows = range(start, min(start + _TEXTS_AT_ONCE, len(texts)))
        found: dict[int, Pair] = {}
        for both in dict.fromkeys(targets[row] for row in rows):
            own = [row for row in rows if targets[row] == both]
            sides = (
                classifier.explain([texts[row] for row in own], target=target, **question)
                for classifier, target in zip((first, second), both)
            )
            found |= dict(zip(own, map(align, *sides)))
        yield from (found[row] for row in rows)


def compare(
    first: Classifier,
    second: Classifier,
    texts: Iterable[str],
    *,
    target: str | Sequence[str] | None = None,
    scale: str = "log_odds",
) -> Comparison:
    """Explains each text with both classifiers, for the same class.

    `target` is a class, or its two names if the models' classes differ. By default it is the second of two classes, so
    that a sign means the same in every text, and among more classes it is the one that `first` predicts.
    """
    texts, classes = [texts] if isinstance(texts, str) else list(texts), _same_classes(first, second)
    given = [target] if isinstance(target, str) else list(target or ())
    if not texts:
        raise UserError("There are no texts to compare; give at least one.")
    if len(given) > 2 or (len(given) < 2 and not classes):
        listed = " and ".join(f"{own.name} has {', '.join(own.class_names)}" for own in (first, second))
        raise UserError(f"{listed}; give two targets, which are each model's name for the same class.")
    if len(given) == 2:
        targets = [(given[0], given[1])] * len(texts)
    else:
        if given:
            names = [next((name for name in classes if meaning(name) == meaning(given[0])), given[0])] * len(texts)
        elif len(classes) == 2:
            names = [first.class_names[1]] * len(texts)
        else:
            names = [prediction.label or first.class_names[0] for prediction in first.predictions(texts)]
        targets = [(name, classes.get(name, name)) for name in names]
    pairs = progress(_pairs(first, second, texts, targets, scale=scale), "Comparing", total=len(texts), unit="text")
    return Comparison((first.name, second.name), list(pairs), classes)
