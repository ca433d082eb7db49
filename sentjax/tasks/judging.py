"""Whether a model that chooses one class is of any use, judged from its metrics on rows that it did not learn from."""

import math
from collections.abc import Mapping

import numpy as np

from sentjax.types import Json

_Z = 1.96  # For an interval of 95%.
_ENOUGH_ROWS, _ENOUGH_OF_A_CLASS = 50, 5
_NAMED = 5


def interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's (1927) 95% interval for a share of `count` trials."""
    prior = _Z**2 / count
    centre = (share + prior / 2) / (1 + prior)
    reach = math.sqrt(prior * share * (1 - share) + prior**2 / 4) / (1 + prior)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def beside_guessing(metrics: Mapping[str, Json]) -> dict[str, Json]:
    """The accuracy's interval, and the commonest class with the accuracy of always answering it."""
    supports = {name: of_class["support"] for name, of_class in metrics["per_class"].items()}
    commonest = max(supports, key=supports.__getitem__)
    return {
        "accuracy_interval": list(interval(metrics["accuracy"], metrics["examples"])),
        "majority_class": commonest,
        "majority_accuracy": supports[commonest] / metrics["examples"],
    }


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(map(repr, names[:_NAMED])) + more


def _beats_chance_by_class(confusion: np.ndarray) -> bool:
    """Whether the mean recall is clearly above a guess's. A model that weighs rare classes up gives accuracy for it."""
    supports, right = confusion.sum(axis=1), np.diag(confusion)
    recalls = right[supports > 0] / supports[supports > 0]
    chance = 1 / len(recalls)
    error = math.sqrt(chance * (1 - chance) * (1 / supports[supports > 0]).sum()) / len(recalls)
    return bool(recalls.mean() - chance > _Z * error)


def doubts(metrics: Mapping[str, Json]) -> list[str]:
    """A sentence for each reason not to rely on the model."""
    count, confusion, guessing = metrics["examples"], np.array(metrics["confusion"]), beside_guessing(metrics)
    low, high = guessing["accuracy_interval"]
    supports = dict(zip(metrics["per_class"], confusion.sum(axis=1)))
    answers = dict(zip(metrics["per_class"], confusion.sum(axis=0)))
    found = []
    if low <= guessing["majority_accuracy"] and not _beats_chance_by_class(confusion):
        found.append(
            f"The model is no better than guessing, as far as {count:,} held-out rows can tell: its accuracy is "
            f"{metrics['accuracy']:.3f}, and always answering {guessing['majority_class']!r} scores "
            f"{guessing['majority_accuracy']:.3f}. Check the columns and the labels, or add rows."
        )
    unanswered = [name for name in supports if supports[name] and not answers[name]]
    if unanswered:
        found.append(
            f"The model never predicted {_listed(unanswered)} for the held-out rows. "
            "Add rows of each such class, or weigh rare classes more with the setting balance=1."
        )
    rare = [name for name in supports if supports[name] < _ENOUGH_OF_A_CLASS]
    if count < _ENOUGH_ROWS:
        found.append(
            f"{count} held-out rows are too few to judge the model: its accuracy may be from {low:.2f} to {high:.2f}."
        )
    elif rare:
        found.append(f"There are too few held-out rows to judge {_listed(rare)}: under {_ENOUGH_OF_A_CLASS} a class.")
    return found
