"""Finds the rows whose labels are most likely wrong, by the default model's out-of-fold predictions."""

import dataclasses
import logging
from collections.abc import Mapping

import numpy as np

from sentjax import configs
from sentjax.configs.recipes import BLEND
from sentjax.datasets import Examples, Splits
from sentjax.explanation import Explanation
from sentjax.progress import progress
from sentjax.training.blending import cross_validate
from sentjax.training.trainer import scratch_job
from sentjax.types import Json

log = logging.getLogger(__name__)

_WORDS = 3
_LONG_TEXT = 600  # Characters. Among longer texts, estimates find the words to run exactly.


@dataclasses.dataclass(frozen=True)
class Suspect:
    """A row whose label a model that never saw it, or any twin of it, disagrees with.

    `row` counts the examples from 0. `words` are those that speak most for the suggested label, the strongest first.
    """

    row: int
    label: str
    label_probability: float
    suggested_label: str
    suggested_probability: float
    words: list[str]


def _strongest(explanation: Explanation) -> list[str]:
    ranked = sorted(zip(explanation.scores, explanation.tokens), reverse=True)
    return list(dict.fromkeys(token for score, token in ranked if score > 0))[:_WORDS]


def suspects(examples: Examples, top: int = 100, changes: Mapping[str, Json] | None = None) -> list[Suspect]:
    """The `top` rows whose labels most trail another class. `changes` are to the settings of the recipe `blend`."""
    changes = {"data": examples.name, **(changes or {})}
    config = configs.checked(configs.resolve(BLEND, changes), given=changes)
    nothing = examples.take([])
    with scratch_job(config, Splits(examples, nothing, nothing, [], {})) as (job, first_variables):
        folded = cross_validate(job, first_variables)

    probabilities = job.task.probabilities(folded.validated.logits)
    for doubt in job.task.doubts(job.task.metrics(examples.labels, probabilities)):
        log.warning("%s", doubt)
    suggested = probabilities.argmax(axis=1)
    of_labels = probabilities[np.arange(len(examples)), examples.labels]
    (disputed,) = np.nonzero(suggested != examples.labels)
    margins = (of_labels - probabilities.max(axis=1))[disputed]
    ranked = disputed[np.argsort(margins, kind="stable")][:top]
    log.info("The model disputes %d of %d labels. Listing %d.", len(disputed), len(examples), len(ranked))

    words: dict[int, list[str]] = {}
    for fold in progress(np.unique(folded.folds[ranked]), "Explaining", unit="fold"):
        classifier = job.classifier(folded.variables(first_variables, without_fold=fold))
        rows = ranked[folded.folds[ranked] == fold].tolist()
        texts = [examples.texts[row] for row in rows]
        explanations = classifier.explain(texts, exact=_WORDS if max(map(len, texts)) > _LONG_TEXT else None)
        words.update(zip(rows, map(_strongest, explanations)))

    names = examples.class_names
    return [
        Suspect(
            row=row,
            label=names[examples.labels[row]],
            label_probability=float(of_labels[row]),
            suggested_label=names[suggested[row]],
            suggested_probability=float(probabilities[row].max()),
            words=words[row],
        )
        for row in ranked.tolist()
    ]
