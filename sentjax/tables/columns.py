"""Which column is the text, and which is the label."""

import logging
import re
from typing import NamedTuple

from sentjax.errors import UserError
from sentjax.tables import names
from sentjax.tables.cells import Cell, Columns, all_numbers, as_text, is_prose, listing, repeats
from sentjax.tables.table import Request

log = logging.getLogger(__name__)

UNNAMED = "column {}"
_UNNAMED = re.compile(UNNAMED.format(r"\d+"))
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, None: False}
_DUPLICATE = re.compile(r" \(\d+\)$")


class Roles(NamedTuple):
    """The names of the columns that are read."""

    text: str
    pair: str | None
    label: str | None


def _asked_for(name: str, columns: Columns, role: str, wanted: str | None) -> str | None:
    """The column that an option gives by name or by number, if it is set."""
    if not wanted:
        return None
    if wanted.isdecimal():
        found = [column for number, column in enumerate(columns, 1) if str(number) == wanted]
    elif wanted in columns:
        found = [wanted]
    else:
        found = [column for column in columns if names.column_key(column) == names.column_key(wanted)]
    if len(found) != 1:
        remedy = f"set --{role}_column to one of {listing(columns)}, or its number"
        raise UserError(f"{name} has no column {listing([wanted])}; {remedy}.")
    return found[0]


def _only(name: str, role: str, found: list[str], columns: Columns) -> str:
    if len(found) != 1:
        cause = f"could have its {role} in any of" if found else f"has no clear {role} column among"
        as_pairs = ", and for pairs of texts also --pair_column" if role == "text" and len(found) == 2 else ""
        raise UserError(f"{name} {cause} {listing(found or columns)}; choose with --{role}_column{as_pairs}.")
    return found[0]


def _named(kind: re.Pattern[str], columns: Columns) -> list[str]:
    """The columns with such a name, counting "text (2)", the second of two that are called "text"."""
    return [column for column in columns if names.is_named(_DUPLICATE.sub("", column), kind)]


def _besides(columns: Columns, *taken: str | None) -> Columns:
    return {column: values for column, values in columns.items() if column not in taken}


def _are_sentiments(values: list[Cell]) -> bool:
    return all(map(names.is_sentiment, values))


def _find_text(name: str, free: Columns, role: str, *kinds: re.Pattern[str]) -> str:
    """The column with a name of the first kind that has one, or else the only column that reads as texts."""
    for kind in kinds:
        found = [column for column in _named(kind, free) if len(free) == 1 or not all_numbers(free[column])]
        if found:
            return _only(name, role, found, free)
    found = [column for column, values in free.items() if is_prose(values)]
    if not found and all(map(_UNNAMED.fullmatch, free)):  # Texts of one word, beside their labels.
        found = [column for column, values in free.items() if not (all_numbers(values) or _are_sentiments(values))]
    chosen = _only(name, role, found, free)
    log.warning("%s: taking the texts from %r; --%s_column chooses another.", name, chosen, role)
    return chosen


def _find_label(name: str, free: Columns, required: bool) -> str | None:
    found = _named(names.LABEL, free)
    if not required:
        return found[0] if len(found) == 1 else None
    if found:
        return _only(name, "label", found, free)
    if not free:
        raise UserError(
            f"{name} has texts and no labels; add a column named label, use a folder for each class, "
            "or split its lines into columns with --text_column=1 --label_column=2."
        )
    is_only_column = len(free) == 1 and any(repeats(values) or _are_sentiments(values) for values in free.values())
    chosen = _only(name, "label", list(free) if is_only_column else _named(names.LIKELY_LABEL, free), free)
    log.warning("%s: taking the labels from %r; --label_column chooses another.", name, chosen)
    return chosen


def choose_columns(request: Request, columns: Columns, needs_label: bool = False) -> Roles:
    """The columns that were asked for, or else the usual ones. A choice that rests on more than a name is logged.

    `needs_label` requires a column of labels, even if the request would do without.
    """
    name = request.name
    text = _asked_for(name, columns, "text", request.text_column)
    pair = _asked_for(name, columns, "pair", request.pair_column)
    label = None if request.labelled is False else _asked_for(name, columns, "label", request.label_column)
    asked = [column for column in (text, pair, label) if column]
    if len(set(asked)) < len(asked):
        raise UserError(f"Two column flags both name {max(asked, key=asked.count)!r}; change one of them.")

    if text is None:
        kinds = (names.FIRST_TEXT, names.TEXT) if request.paired else (names.TEXT,)
        text = _find_text(name, _besides(columns, pair, label), "text", *kinds)
    if pair is None and request.paired:
        pair = _find_text(name, _besides(columns, text, label), "pair", names.SECOND_TEXT)
    if label is None and request.labelled is not False:
        label = _find_label(name, _besides(columns, text, pair), required=needs_label or bool(request.labelled))
    return Roles(text, pair, label)


def flagged_names(name: str, columns: Columns, wanted: list[str]) -> list[Cell]:
    """For each row, the names of those of the `wanted` columns that hold a 1."""
    chosen = [_asked_for(name, columns, "label", each.strip()) or "" for each in wanted if each.strip()]
    flags = {column: [names.class_name(as_text(cell)) for cell in columns[column]] for column in chosen}
    for column, cells in flags.items():
        for cell in set(cells) - _FLAGS.keys():
            raise UserError(f"{name} has {listing([cell])} in {column!r}; a column for one label must hold 0 or 1.")
    return [[column for column, cell in zip(flags, row) if _FLAGS[cell]] for row in zip(*flags.values())]
