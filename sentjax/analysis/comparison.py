"""Two classifiers' scores for the same texts."""

import collections
import dataclasses
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.analysis.alignment import Alignment, align
from sentjax.analysis.pacing import AIM_MINUTES, Pace, check_minutes
from sentjax.classifiers import Classifier
from sentjax.datasets import Examples
from sentjax.errors import UserError
from sentjax.tables import meaning
from sentjax.text.pairs import Text
from sentjax.types import Json

log = logging.getLogger(__name__)

Record = dict[str, Json]

_TEXTS_AT_ONCE = 64
_VERIFIED_WORDS = 3  # Among estimates, so that "the same strongest word" rests on exact scores.


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if len(values) else None


def _text_record(row: int, alignment: Alignment) -> Record:
    first, second = alignment.first, alignment.second
    record = {
        "row": row,
        "text": first.text,
        "target": first.target,
        "scale": first.scale,
        "rank_correlation": alignment.correlation,
        "tokens": alignment.tokens,
        "spans": alignment.spans,
    }
    for number, (side, explanation) in enumerate({"first": first, "second": second}.items()):
        record[f"{side}_label"] = explanation.label
        record[f"{side}_mask"] = explanation.mask
        record[f"{side}_scores"] = alignment.scores[number].tolist()
        record[f"{side}_exact"] = alignment.exact[number].tolist()
    return record | {"note": first.note or second.note}


@dataclasses.dataclass(frozen=True)
class Comparison:
    """One alignment a text. `classes` gives the second model's name for each class of the first, where it is known."""

    names: tuple[str, str]
    alignments: list[Alignment]
    classes: dict[str, str]

    def summary(self) -> Record:
        """Means over texts. `compared` counts those that have a rank correlation.

        `estimated` counts those with estimated scores, and `estimate_error` is as for an explanation.
        """
        compared = [one for one in self.alignments if one.correlation is not None]
        same_label = [self.classes.get(one.first.label or "") == one.second.label for one in compared]
        strongest = [np.abs(one.scores).argmax(axis=1) for one in compared]
        errors = [explanation.estimate_error for one in self.alignments for explanation in (one.first, one.second)]
        opening = self.alignments[0]
        return {
            "first": self.names[0],
            "second": self.names[1],
            "first_mask": opening.first.mask,
            "second_mask": opening.second.mask,
            "scale": opening.first.scale,
            "texts": len(self.alignments),
            "compared": len(compared),
            "rank_correlation": _mean([one.correlation for one in compared if one.correlation is not None]),
            "same_label": _mean(same_label) if self.classes else None,
            "same_strongest_word": _mean([first == second for first, second in strongest]),
            "estimated": sum(not one.exact.all() for one in self.alignments),
            "estimate_error": _mean([error for error in errors if error is not None]),
        }

    def texts(self) -> list[Record]:
        """One record a text, with the lowest rank correlation first, and last those that have none."""
        records = [_text_record(row, alignment) for row, alignment in enumerate(self.alignments)]
        return sorted(records, key=lambda record: (record["rank_correlation"] is None, record["rank_correlation"]))

    def words(self) -> list[Record]:
        """Each word's mean relative score in each model, with the clearest difference first.

        A difference is weighed by the root of the word's count, so neither one odd use nor a common word leads.
        """
        uses = collections.defaultdict(list)
        for alignment in self.alignments:
            for token, scores in zip(alignment.tokens, alignment.relative.T):
                uses[token.lower(), alignment.first.target].append(scores)
        records: list[Record] = []
        for (word, target), scores in uses.items():
            first, second = np.mean(scores, axis=0).tolist()
            records.append({"word": word, "target": target, "count": len(scores), "first": first, "second": second})
        return sorted(records, key=lambda record: -abs(record["first"] - record["second"]) * record["count"] ** 0.5)


class _Targets(NamedTuple):
    """Each model's name for the class that is explained."""

    first: str
    second: str


def _same_classes(first: Classifier, second: Classifier) -> dict[str, str]:
    theirs = {meaning(name): name for name in second.class_names}
    if sorted(theirs) != sorted(map(meaning, first.class_names)):
        return {}
    return {name: theirs[meaning(name)] for name in first.class_names}


def _targets(first: Classifier, second: Classifier, texts: Sequence[str], given: Sequence[str]) -> list[_Targets]:
    classes = _same_classes(first, second)
    if len(given) == 2:
        return [_Targets(*given)] * len(texts)
    if len(given) > 2 or not classes:
        listed = " and ".join(f"{model.name} has {', '.join(model.class_names)}" for model in (first, second))
        raise UserError(f"{listed}; give two targets, which are each model's name for the same class.")
    if given:
        (wanted,) = given
        names = [next((name for name in classes if meaning(name) == meaning(wanted)), wanted)] * len(texts)
    elif first.task.opposed:
        names = [first.class_names[1]] * len(texts)
    else:
        names = [prediction.label or first.class_names[0] for prediction in first.predictions(texts)]
    return [_Targets(name, classes.get(name, name)) for name in names]


def compare(
    first: Classifier,
    second: Classifier,
    texts: Iterable[Text],
    *,
    target: str | Sequence[str] | None = None,
    scale: str | None = None,
    minutes: float = AIM_MINUTES,
) -> Comparison:
    """Explains each text with both classifiers, for the same class.

    Args:
        target: A class, or its two names if the models' classes differ. By default it is the second of two classes, so
            that a sign means the same in every text, and among more classes it is the one that `first` predicts.
        minutes: If exact scores would take longer, all but each text's strongest are estimated.
    """
    check_minutes(minutes)
    listed = Examples.of(texts).texts
    if not listed:
        raise UserError("There are no texts to compare; give at least one.")
    targets = _targets(first, second, listed, [target] if isinstance(target, str) else list(target or ()))

    def alignments(rows: Sequence[int], exact: int | None) -> Iterator[Alignment]:
        """Texts with the same targets are explained together, a few at a time, so that progress shows."""
        for start in range(0, len(rows), _TEXTS_AT_ONCE):
            batch = rows[start : start + _TEXTS_AT_ONCE]
            found: dict[int, Alignment] = {}
            for both in dict.fromkeys(targets[row] for row in batch):
                alike = [row for row in batch if targets[row] == both]
                chosen = [listed[row] for row in alike]
                firsts = first.explain(chosen, target=both.first, scale=scale, exact=exact)
                seconds = second.explain(chosen, target=both.second, scale=scale, exact=exact)
                found.update(zip(alike, map(align, firsts, seconds)))
            yield from (found[row] for row in batch)

    pace = Pace([first, second], listed, 60 * minutes, hurried=_VERIFIED_WORDS)
    aligned = [alignment for _, alignment in pace.run("Comparing", alignments, range(len(listed)))]
    if not all(alignment.exact.all() for alignment in aligned):
        log.warning("Exact scores would take too long, so most are estimates; allow more minutes for exact ones.")
    return Comparison((first.name, second.name), aligned, _same_classes(first, second))
