"""Lays out the report's plots. Places are in percent of a plot's box, so that it stretches to any screen."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.analysis.answers import AnswerSheet
from sentjax.analysis.breakdowns import Mix
from sentjax.analysis.groupings import Grouping
from sentjax.analysis.slices import Calibration, Share
from sentjax.types import Json

_DATE_TICKS = 5
_VALUE_BINS = 10
_FEWEST_TEXTS = 5
_MOST_LINES = 6
_CURVES = {
    "Loss": {"validation": "validation_loss", "training": "train_loss"},
    "Validation": {
        "accuracy": "validation_accuracy",
        "micro-F1": "validation_micro_f1",
        "macro-F1": "validation_macro_f1",
        "R²": "validation_r2",
        "correlation": "validation_correlation",
    },
}


class Axis(NamedTuple):
    """Runs from `low` to `high`, with a label at each of `ticks`."""

    low: float
    high: float
    ticks: dict[float, str]

    def place(self, value: float) -> float:
        if self.high == self.low:
            return 50
        return round(100 * (value - self.low) / (self.high - self.low), 2)


def _round_ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers that reach from `low` to `high` or beyond."""
    span = max(high - low, 1e-3)
    power = 10 ** np.floor(np.log10(span / most))
    step = next(step for step in power * np.array([1, 2, 5, 10]) if span / step <= most)
    first, last = np.floor(low / step + 1e-9), np.ceil(high / step - 1e-9)
    return [round(float(number * step), 9) for number in np.arange(min(first, last - 1), last + 1)]


def _axis(values: Iterable[float], label: str, most: int = 4) -> Axis:
    listed = list(values)
    ticks = _round_ticks(min(listed), max(listed), most)
    return Axis(ticks[0], ticks[-1], {tick: label.format(tick, percent=round(100 * tick, 6)) for tick in ticks})


def share_axis(shares: Iterable[Share], most: int = 3) -> Axis:
    """Holds all the intervals."""
    return _axis((end for share in shares for end in (share.low, share.high)), "{percent:g}%", most)


class Point(NamedTuple):
    """`share` gives the point an interval, and `period` names the texts that it stands for."""

    x: float
    y: float
    tip: str
    share: Share | None = None
    period: str = ""


class Plot(NamedTuple):
    x: Axis
    y: Axis
    lines: dict[str, list[Point]]


def reliability(calibration: Calibration) -> Plot:
    points = [
        Point(confidence, share.value, f"{confidence:.0%} sure: {share.hits:,} of {share.texts:,} right")
        for confidence, share in calibration.bins
    ]
    axis = _axis([0.5, 1, *(point.x for point in points), *(point.y for point in points)], "{percent:g}%", most=5)
    return Plot(axis, axis, {"": points})


def agreement(answers: AnswerSheet) -> Plot:
    """For a model that answers with a number: the mean label of each tenth of the texts, in the answers' order."""
    values, labels = answers.probabilities[answers.judged, 0], answers.labels[answers.judged]
    points = []
    for rows in np.array_split(np.argsort(values), min(_VALUE_BINS, len(values))):
        value, label = float(values[rows].mean()), float(labels[rows].mean())
        points.append(Point(value, label, f"{len(rows):,} answered {value:.4g} and labelled {label:.4g}, on average"))
    axis = _axis([*(point.x for point in points), *(point.y for point in points)], "{:g}", most=5)
    return Plot(axis, axis, {"": points})


def _curve(epochs: Sequence[Mapping[str, Json]], key: str) -> list[Point]:
    values = {record["epoch"]: record.get(key) for record in epochs}
    return [Point(epoch, value, f"epoch {epoch}: {value:.4f}") for epoch, value in values.items() if value is not None]


def curves(history: Sequence[Mapping[str, Json]]) -> dict[str, Plot]:
    """The plots of training, by title."""
    epochs = [record for record in history if record["stage"] == "classifier"]
    plots = {}
    for title, keys in _CURVES.items():
        lines = {name: _curve(epochs, key) for name, key in keys.items() if _curve(epochs, key)}
        points = [point for line in lines.values() for point in line]
        if points:
            last = max(point.x for point in points)
            ticks = {tick: f"{tick:g}" for tick in _round_ticks(0, last, most=6) if 1 <= tick <= last and tick % 1 == 0}
            plots[title] = Plot(Axis(1, last, ticks), _axis((point.y for point in points), "{:g}"), lines)
    return plots


def trend(periods: Grouping, mixes: Sequence[Mix], names: Sequence[str]) -> Plot:
    """Each class's share in each period, but for those with so few texts that the line would be noise.

    Of many classes, only the largest have a line.
    """
    assert periods.timeline
    steps = periods.timeline.steps
    lines: dict[str, list[Point]] = {name: [] for name in names}
    fewest = _FEWEST_TEXTS if sum(mix.texts >= _FEWEST_TEXTS for mix in mixes) > 1 else 1
    for step, period, mix in zip(steps, periods.names, mixes):
        if mix.texts < fewest:
            continue
        for name, share in zip(names, mix.predicted):
            tip = f"{period}: {share.value:.0%} {name} ({share.low:.0%} to {share.high:.0%}), of {share.texts:,}"
            lines[name].append(Point(step, share.value, tip, share, period))
    largest = sorted(names, key=lambda name: -sum(point.y for point in lines[name]))[:_MOST_LINES]
    lines = {name: points for name, points in lines.items() if name in largest}
    top = max((point.share.high for points in lines.values() for point in points if point.share), default=1)
    labels = {step: period.removeprefix("week of ") for step, period in zip(steps, periods.names)}
    stride = 1 + steps[-1] // _DATE_TICKS
    ticks = {float(step): label for step, label in labels.items() if step % stride == 0}
    return Plot(Axis(0, steps[-1], ticks), _axis([0, top], "{percent:g}%"), lines)
