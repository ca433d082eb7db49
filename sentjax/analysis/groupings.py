"""Sorts a table's rows into groups by one column: by its values, by ranges of numbers, or by periods of time."""

import collections
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.analysis import dates
from sentjax.datasets import Examples
from sentjax.errors import UserError
from sentjax.tables import Cell, as_text

EMPTY, OTHERS, NO_DATE, STRAY_DATES = "(empty)", "(others)", "(no date)", "(a far date or none)"
_MOST_VALUES, _MOST_CHOSEN_VALUES = 12, 40
_RANGES = 6
_FEWEST_ROWS = 5  # Among many values, a rarer one gets no group of its own.
_IDENTIFIER = 10_000  # Whole numbers that are mostly larger than this name things, and do not measure them.


class Timeline(NamedTuple):
    """Says that the first groups are periods of time, in order. Each is `steps` periods after the first."""

    period: str
    steps: list[int]


class Grouping(NamedTuple):
    """`groups` gives each row's place in `names`. No group is empty."""

    names: list[str]
    groups: np.ndarray
    timeline: Timeline | None = None


def _grouping(names: Sequence[str], groups: np.ndarray, timeline: Timeline | None = None) -> Grouping:
    """The last of the names is for the rows that fit no other, and goes if there are none."""
    return Grouping(list(names[: groups.max() + 1]), groups, timeline)


def ranges(values: np.ndarray) -> Grouping:
    """Ranges that hold about equally many of the numbers. NaN is a group of its own."""
    given = ~np.isnan(values)
    edges = np.unique(np.quantile(values[given], np.arange(_RANGES) / _RANGES, method="higher"))
    groups = np.where(given, np.searchsorted(edges, values, side="right") - 1, len(edges))
    names = []
    for number in range(len(edges)):
        low, high = values[groups == number].min(), values[groups == number].max()
        names.append(f"{low:.10g} to {high:.10g}" if high > low else f"{low:.10g}")
    return _grouping([*names, EMPTY], groups)


def _periods(cells: Sequence[str], dated: Mapping[str, dates.Moment]) -> Grouping:
    start, end = dates.usual_span([dated[cell] for cell in cells if cell in dated])
    moments = {cell: moment for cell, moment in dated.items() if start <= moment <= end}
    period = dates.period_for(list(moments.values()))
    numbers = {cell: period.number(moment) for cell, moment in moments.items()}
    samples = dict(sorted({numbers[cell]: moment for cell, moment in moments.items()}.items()))
    place = {number: group for group, number in enumerate(samples)}
    groups = np.array([place[numbers[cell]] if cell in numbers else len(place) for cell in cells])
    first = min(samples)
    timeline = Timeline(period.name, [number - first for number in samples])
    rest = NO_DATE if len(moments) == len(dated) else STRAY_DATES
    return _grouping([*map(period.label, samples.values()), rest], groups, timeline)


def _numbers(cells: Sequence[str]) -> dict[str, float]:
    """Each cell's number, with NaN for an empty or infinite one, or nothing unless they are all numbers."""
    try:
        numbers = {cell: float(cell or "nan") for cell in cells}
    except ValueError:
        return {}
    return {cell: number if math.isfinite(number) else math.nan for cell, number in numbers.items()}


def _are_measures(numbers: Mapping[str, float]) -> bool:
    finite = np.array([number for number in numbers.values() if not math.isnan(number)])
    return len(finite) > _MOST_VALUES and bool((finite % 1).any() or np.median(finite) < _IDENTIFIER)


def group_column(values: Sequence[Cell], most_values: int = _MOST_VALUES) -> Grouping:
    """Raises a `UserError` that gives the reason, as a clause, if the values make no useful groups."""
    cells = [as_text(value).strip() for value in values]
    counts = collections.Counter(cells)
    if len(counts) < 2:
        raise UserError("its value never varies")
    numbers = _numbers(list(counts))
    if _are_measures(numbers):
        return ranges(np.array([numbers[cell] for cell in cells]))
    moments = {} if numbers else dates.read_dates([cell for cell in counts if cell])
    if moments:
        return _periods(cells, moments)
    all_fit = len(counts) <= most_values and (len(counts) < len(cells) or len(counts) <= _MOST_VALUES)
    kept = [cell for cell, count in counts.most_common(most_values) if all_fit or count >= _FEWEST_ROWS]
    if not kept:
        raise UserError("its values hardly repeat")
    kept.sort(key=lambda cell: (not cell, numbers.get(cell, 0), cell))
    place = {cell: group for group, cell in enumerate(kept)}
    groups = np.array([place.get(cell, len(kept)) for cell in cells])
    return _grouping([*(cell or EMPTY for cell in kept), OTHERS], groups)


def _restates(grouping: Grouping, examples: Examples) -> bool:
    labels = examples.spelt(range(len(examples)))
    return len(set(zip(grouping.groups.tolist(), labels))) == len(grouping.names) == len(set(labels))


def _column_named(name: str, columns: Sequence[str]) -> str:
    """Letter case matters only where two columns differ by nothing else."""
    alike = [column for column in columns if column.casefold() == name.strip().casefold()]
    if name in columns or len(alike) == 1:
        return name if name in columns else alike[0]
    if not columns:
        raise UserError(f"There is no column {name!r} to group by; give the texts as a file or a data frame.")
    several = ", and repeat --by for several" if "," in name else ""
    raise UserError(f"There is no column {name!r} to group by; choose from {', '.join(columns)}{several}.")


class Columns(NamedTuple):
    """A table's columns as groups. `chosen` are those that were asked for, and `left_out` gives a reason for each."""

    groupings: dict[str, Grouping]
    chosen: list[str]
    left_out: dict[str, str]


def group_columns(examples: Examples, by: Sequence[str]) -> Columns:
    """Groups by every column but the texts. A column in `by` gets more groups, and is refused if it makes none."""
    chosen = list(dict.fromkeys(_column_named(name, list(examples.columns)) for name in by))
    groupings, left_out = {}, {}
    for name, values in examples.columns.items():
        if values == examples.texts and name not in chosen:
            continue
        try:
            grouping = group_column(values, _MOST_CHOSEN_VALUES if name in chosen else _MOST_VALUES)
        except UserError as reason:
            if name in chosen:
                raise UserError(f"The column {name!r} makes no groups, so choose another: {reason}.") from None
            left_out[name] = str(reason)
            continue
        if name in chosen or not _restates(grouping, examples):
            groupings[name] = grouping
        elif not set(grouping.names) <= {*examples.class_names, EMPTY}:  # The labels themselves are not left out.
            left_out[name] = "it only restates the label"
    return Columns(groupings, chosen, left_out)
