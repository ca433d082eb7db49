"""A table's labels as a task needs them: one class a row, several labels a row, or a number."""

import collections
import logging
import math
import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from sentjax.errors import UserError
from sentjax.tables.cells import NUMBER, listing
from sentjax.tables.names import class_name, meaning
from sentjax.tables.table import Table

log = logging.getLogger(__name__)

_ALWAYS_FEW_CLASSES = 20
_WARNED_LABELS = 5
_BETWEEN_LABELS = re.compile("[,;|、]")
_BRACKETED = re.compile(r"\[(.*)\]|\((.*,.*)\)|\{(.*)\}")
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)\'""")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+,(\d{1,2}|\d{4,})|0,\d+)", re.ASCII)  # Not "1,234", which may be thousands.


def labels_of(table: Table) -> list[str | None]:
    if table.labels is None:
        raise UserError(f"{table.name} has no labels; name their column with --label_column.")
    return [class_name(label or "") for label in table.labels]


def place_of(table: Table, label: str) -> str:
    """Where a label first occurs, as a message starts."""
    return f"{table.name}, row {table.rows[labels_of(table).index(label)]},"


def in_class_order(names: Iterable[str]) -> tuple[str, ...]:
    """Numbers by value, then names in alphabetical order."""
    return tuple(sorted(names, key=lambda name: (float(name) if NUMBER.fullmatch(name) else math.inf, name)))


def _parts(label: str) -> list[str]:
    """The labels in "joy,surprise", or in a list as JSON, Python or NumPy prints it."""
    bracketed = _BRACKETED.fullmatch(label)
    if bracketed:
        inside = "".join(bracketed.groups(""))
        parts = ["".join(quoted) for quoted in _QUOTED.findall(inside)]
        parts = parts or (inside.split(",") if "," in inside else inside.split())
    else:
        parts = _BETWEEN_LABELS.split(label)
    return list(filter(None, map(class_name, parts)))


def _refuse_several(table: Table, labels: Collection[str], classes: Collection[str | None] = ()) -> None:
    """A class can be named "food, drink". That is two labels if "food" is also a class, or in another label."""
    occurrences = collections.Counter(part for label in labels for part in set(_parts(label)))
    for label in labels:
        parts = _parts(label)
        shares_a_part = len(parts) > 1 and any(occurrences[part] > 1 or part in classes for part in parts)
        if label not in classes and (shares_a_part or _BRACKETED.fullmatch(label)):
            raise UserError(
                f"{place_of(table, label)} has a list of labels ({listing([label])}), and this task takes one a row; "
                "use `train --task=multilabel`, keep one for each text, or choose another --label_column."
            )


def class_names_of(table: Table) -> tuple[str, ...]:
    """The classes of a table with one label a row: numbers by value, then names in alphabetical order."""
    counts = collections.Counter(filter(None, labels_of(table)))
    _refuse_several(table, counts)
    where = f"in {table.label_column!r}"
    if len(counts) < 2:
        raise UserError(
            f"{table.name} has only one class {where} ({listing(counts) or 'none'}), from row {table.rows[0]} to row "
            f"{table.rows[-1]}; add rows of another class, or choose another --label_column."
        )
    are_numbers = all(map(NUMBER.fullmatch, counts))
    are_measures = are_numbers and len(counts) > _ALWAYS_FEW_CLASSES and not all(map(str.isdecimal, counts))
    if are_measures or len(counts) > max(_ALWAYS_FEW_CLASSES, counts.total() / 2):
        as_numbers = "learn them as numbers with --task=regression, " if are_numbers else ""
        raise UserError(
            f"{table.name} has {len(counts):,} different labels {where} ({listing(counts)}) for {counts.total():,} "
            f"rows; {as_numbers}group them into classes with --label_map, or choose another --label_column."
        )
    for label in [label for label, count in counts.items() if count == 1][:_WARNED_LABELS]:
        log.warning("%s is the only row with the label %s.", place_of(table, label), listing([label]))
    return in_class_order(counts)


def match_labels(table: Table, class_names: Sequence[str]) -> np.ndarray:
    """Each row's index in `class_names`, or -1 for a row without a label.

    A label matches a class of the same name or, failing that, the one class with the same meaning ("pos", "positive").
    Numbers match names in one case only: a file of 0 and 1, or of -1 and 1, against negative and positive.
    """
    labels = labels_of(table)
    present = dict.fromkeys(filter(None, labels))
    names = [class_name(name) for name in class_names]
    meanings = [meaning(name) for name in class_names]
    _refuse_several(table, present, names)
    read_as = {label: meaning(label) for label in present}
    if sorted(meanings) == ["negative", "positive"] and set(present) in ({"0", "1"}, {"-1", "1"}):
        read_as = {label: "positive" if label == "1" else "negative" for label in present}

    index: dict[str | None, int] = {None: -1}
    for label in present:
        if label in names:
            index[label] = names.index(label)
        elif meanings.count(read_as[label]) == 1:
            index[label] = meanings.index(read_as[label])
            log.warning("%s: reading the label %r as %r.", table.name, label, class_names[index[label]])
        else:
            raise UserError(
                f"{place_of(table, label)} has the label {listing([label])}, which is not one of the run's classes "
                f"({listing(class_names)}); give its class with --label_map, or choose another --label_column."
            )
    return np.array([index[label] for label in labels], dtype=np.int32)


def _are_indicators(lists: Collection[list[str]]) -> bool:
    """Whether each list has a 0 or a 1 for every class, as [0, 1, 1] does, and does not name its classes."""
    lengths = {len(row) for row in lists if row}
    values = {value for row in lists for value in row}
    return len(lengths) == 1 and min(lengths) > 1 and values <= {"0", "1"}


def label_lists(table: Table) -> list[tuple[str, ...] | None]:
    """Each row's labels, in class order and each once. It is None for an empty cell, and () for an empty list.

    A cell holds a list, or labels between commas, semicolons or "|". Rows of indicators, such as [0, 1, 1], give the
    positions of their ones: ("1", "2").
    """
    labels = labels_of(table)
    parts = {label: _parts(label) for label in filter(None, labels)}
    if _are_indicators(parts.values()):
        parts = {label: [str(at) for at, flag in enumerate(row) if flag == "1"] for label, row in parts.items()}
    lists = {label: in_class_order(set(row)) for label, row in parts.items()}
    return [None if label is None else lists[label] for label in labels]


def _indicator_count(table: Table) -> int:
    """How many flags each row has, if the labels are rows of indicators. Otherwise 0."""
    lists = [_parts(label) for label in set(labels_of(table)) if label]
    return max(map(len, lists)) if _are_indicators(lists) else 0


def label_names_of(table: Table) -> tuple[str, ...]:
    """The labels that occur in a table with any number of them a row, in class order."""
    if _indicator_count(table):
        return tuple(map(str, range(_indicator_count(table))))
    lists = label_lists(table)
    counts = collections.Counter(name for names in lists for name in names or ())
    if len(set(lists) - {None}) < 2:
        raise UserError(f"Every row of {table.name} has the same labels; choose another --label_column.")
    if len(counts) > max(_ALWAYS_FEW_CLASSES, len(lists) / 2):
        raise UserError(
            f"{table.name} has {len(counts):,} different labels in {table.label_column!r} ({listing(counts)}) for "
            f"{len(lists):,} rows; part each row's labels with commas, or choose another --label_column."
        )
    return in_class_order(counts)


def label_indicators(table: Table, class_names: Sequence[str]) -> np.ndarray:
    """[rows, classes]: 1 where a row has a label and 0 where it has not, or -1 throughout a row that says neither.

    Rows of indicators follow the order of `class_names`.
    """
    flags = _indicator_count(table)
    if flags not in (0, len(class_names)):
        raise UserError(f"{table.name} has {flags} flags a row for {len(class_names)} labels; give one for each.")
    names = map(str, range(flags)) if flags else map(class_name, class_names)
    index = {name: number for number, name in enumerate(names)}
    indicators = np.zeros((len(table.texts), len(class_names)), np.int8)
    for row, labels in enumerate(label_lists(table)):
        for label in set(labels or ()) - index.keys():
            raise UserError(
                f"{table.name}, row {table.rows[row]}, has the label {listing([label])}, which is not one of the "
                f"run's ({listing(class_names)}); take it out, or choose another --label_column."
            )
        if labels is None:
            indicators[row] = -1
        else:
            indicators[row, [index[label] for label in labels]] = 1
    return indicators


def label_numbers(table: Table) -> np.ndarray:
    """Each row's label as a float, or NaN for a row without one. "4,5" is 4.5, as much of Europe writes it."""

    def number(label: str) -> float:
        digits = label.replace(",", ".") if _DECIMAL_COMMA.fullmatch(label) else label
        if not NUMBER.fullmatch(digits):
            raise UserError(
                f"{place_of(table, label)} has the label {listing([label])}, which is not a plain number; "
                "write it as in 1234.5, or choose another --label_column."
            )
        return float(digits)

    return np.array([math.nan if label is None else number(label) for label in labels_of(table)], np.float64)
