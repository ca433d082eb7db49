"""Shares with their intervals: accuracy within parts of a data set, and how well confidence foretells it."""

import math
from typing import NamedTuple

import numpy as np

from sentjax.analysis.groupings import Grouping

_BINS = 10
_Z = 1.96


class Share(NamedTuple):
    """`hits` of `texts`. `low` and `high` bound the 95% Wilson interval of `value`."""

    hits: int
    texts: int
    value: float
    low: float
    high: float


def share(is_hit: np.ndarray) -> Share:
    """The share of true values. There must be at least one value."""
    texts, hits = len(is_hit), int(is_hit.sum())
    value = hits / texts
    centre = (hits + _Z**2 / 2) / (texts + _Z**2)
    half = _Z * math.sqrt(hits * (1 - value) + _Z**2 / 4) / (texts + _Z**2)
    return Share(hits, texts, value, low=max(centre - half, 0), high=min(centre + half, 1))


def accuracy_by(grouping: Grouping, judged: np.ndarray, right: np.ndarray) -> dict[str, Share]:
    """For each group, the share of its `judged` rows that are `right`. Groups that have none are left out."""
    parts = {name: right[judged & (grouping.groups == number)] for number, name in enumerate(grouping.names)}
    return {name: share(part) for name, part in parts.items() if len(part)}


class Bin(NamedTuple):
    """Answers of about the same confidence."""

    confidence: float
    accuracy: Share


class Calibration(NamedTuple):
    """`error` is the mean gap between a text's bin's confidence and its accuracy."""

    bins: list[Bin]
    error: float


def calibration(confidence: np.ndarray, right: np.ndarray, classes: int) -> Calibration:
    """Sorts the answers into equal bins of confidence, from chance to 1."""
    numbers = np.digitize(confidence, np.linspace(1 / classes, 1, _BINS + 1)[1:-1])
    members = [numbers == number for number in np.unique(numbers)]
    bins = [Bin(float(confidence[rows].mean()), share(right[rows])) for rows in members]
    gaps = [abs(one.confidence - one.accuracy.value) * one.accuracy.texts for one in bins]
    return Calibration(bins, sum(gaps) / len(right))
