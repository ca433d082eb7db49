"""Reads a user's file into texts, labels and the columns around them."""

import logging
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

from sentjax.errors import UserError
from sentjax.storage import user_path
from sentjax.tables.cells import Columns, as_text, with_numbers
from sentjax.tables.columns import Roles, choose_columns, flagged_names
from sentjax.tables.decoding import decode, read_bytes
from sentjax.tables.formats import read_grid
from sentjax.tables.label_maps import LabelMap, map_labels
from sentjax.tables.layouts import choose_layout
from sentjax.tables.limits import check_shape
from sentjax.tables.names import class_name
from sentjax.tables.table import Grid, Request, Table

log = logging.getLogger(__name__)

STDIN = "stdin"
STDIN_ENCODING = "utf-8"


class ReadingOptions(TypedDict, total=False):
    """The keywords of `read_table` that users set, for functions that pass them on."""

    text_column: str | None
    pair_column: str | None
    label_column: str | None
    label_map: LabelMap | None
    encoding: str | None
    lines: bool


def read_table(
    source: str | Path,
    *,
    labelled: bool | None = None,
    paired: bool = False,
    several: bool = False,
    text_column: str | None = None,
    pair_column: str | None = None,
    label_column: str | None = None,
    label_map: LabelMap | None = None,
    encoding: str | None = None,
    lines: bool = False,
) -> Table:
    """Reads a file, a folder with a folder for each class, or stdin for "-".

    Args:
        labelled: True requires labels, and skips the rows that lack a label or a text. False looks for none, and None
            takes them if their column is clear; both keep the rows whose text is empty.
        paired: Whether each row has two texts, which `Table.pairs` then gives. Giving `pair_column` implies it.
        several: Whether a row can have any number of labels. An empty cell is then a list of none, and `label_column`
            may name a column of 0 and 1 for each label, with commas between.
        text_column, pair_column, label_column: A name in any letter case, or a number from 1.
        label_map: The class of each label, as for `map_labels`. Giving it requires a column of labels.
        encoding: Used instead of the detected one.
        lines: Takes each line as one text, whatever the lines look like.
    """
    request = Request(
        name=STDIN if source == "-" else str(source),
        labelled=labelled,
        paired=paired or bool(pair_column),
        text_column=text_column,
        pair_column=pair_column,
        label_column=label_column,
        encoding=encoding,
        lines=lines,
    )
    try:
        grid = _read_stdin(request) if source == "-" else read_grid(request, user_path(source))
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or request.name}: {error.strerror}; check the path.") from None
    if not grid.rows:
        raise no_rows(request.name)

    if several and label_column and "," in label_column and label_column not in grid.columns:
        grid.columns[label_column] = flagged_names(request.name, grid.columns, label_column.split(","))
    table = as_table(request.name, grid, choose_columns(request, grid.columns, needs_label=bool(label_map)))
    if several and table.labels and any(table.labels):
        table.labels = [label or "[]" for label in table.labels]
    if labelled:
        table = _complete_rows(table)
    log_skipped(table.name, table.skipped)
    return map_labels(table, label_map)


def no_rows(name: str) -> UserError:
    return UserError(f"{name} holds no rows of data; check that it is the right file and was saved whole.")


def log_skipped(name: str, skipped: Mapping[str, int]) -> None:
    if skipped:
        log.warning("%s: skipped %s.", name, ", ".join(f"{count:,} ({why})" for why, count in skipped.items()))


def _read_stdin(request: Request) -> Grid:
    """The first line alone decides the layout, as it must when lines are answered as they arrive."""
    text = decode(read_bytes(sys.stdin.buffer, STDIN), STDIN, request.encoding or STDIN_ENCODING).text
    check_shape(STDIN, text.count("\n"))
    first_line = text.partition("\n")[0]
    return choose_layout(request, [first_line]).read(request, text, 1) if text else Grid()


def _texts_in(name: str, grid: Grid, column: str) -> list[str]:
    values = grid.columns.get(column, [None] * len(grid.rows))
    for row, value in zip(grid.rows, values):
        if isinstance(value, list | dict):
            raise UserError(f"{name}, row {row}, has several values in {column!r}; choose another --text_column.")
    return [as_text(value) for value in values]


def as_table(name: str, grid: Grid, roles: Roles) -> Table:
    """Every row of the grid, with numbers in the columns that hold nothing else."""
    texts = {column: _texts_in(name, grid, column) for column in (roles.text, roles.pair) if column is not None}
    columns: Columns = {}
    for column, values in grid.columns.items():
        columns[column] = list(texts[column]) if column in texts else with_numbers(values)
    labels = None if roles.label is None else [class_name(as_text(value)) for value in grid.columns[roles.label]]
    skipped = {reason: count for reason, count in grid.skipped.items() if count}
    return Table(name, texts[roles.text], labels, grid.rows, columns, roles.text, roles.label, skipped, roles.pair)


def _complete_rows(table: Table) -> Table:
    """The rows that have a label, and a text or both texts of a pair."""
    rows = table.pairs() if table.pair_column else [(text,) for text in table.texts]
    reasons: list[str | None] = []
    for texts, label in zip(rows, table.labels or ()):
        if not all(map(str.strip, texts)):
            reasons.append("no text")
        else:
            reasons.append("no label" if label is None else None)
    if all(reasons):
        raise UserError(
            f"No row of {table.name} has both a text in {table.text_column!r} and a label in {table.label_column!r}; "
            "choose with --text_column and --label_column."
        )
    return table.without(reasons)
