"""Finds the header among the first rows of delimited text or of a sheet."""

import collections
import re
from collections.abc import Sequence

from sentjax.errors import UserError
from sentjax.tables import names
from sentjax.tables.cells import (
    Cell,
    Row,
    all_numbers,
    as_text,
    count_filled,
    has_words,
    is_blank,
    is_number,
    listing,
    repeats,
)
from sentjax.tables.table import Request

HEAD_ROWS = 30  # A header is looked for this far down.
_COMPARED_ROWS = 1000
_TITLE_ROWS = 2  # More rows than this above a header, as wide as it is, are data and no title.
_LONGEST_VALUE = 15  # Cells that are longer than this are texts, even in a script that has no spaces.
_SENTENCE = re.compile(r"\S+ +\S+ +\S|[\u4e00-\u9fff]{6}|\w[,.!] *$|[，。！]")


def extent(row: Row) -> int:
    """The row's length, less the blank cells at its end."""
    return max((number for number, cell in enumerate(row, 1) if not is_blank(cell)), default=0)


def is_sentence(cell: Cell) -> bool:
    """Whether the cell reads as a text does, and not as a column's name or a survey's question."""
    text = as_text(cell)[-200:].strip()
    return bool(_SENTENCE.search(text)) and not text.endswith(("?", "？", ":", "："))


def is_value(cell: Cell) -> bool:
    """Whether the cell is a usual label, which no column is named after."""
    return is_number(cell) or names.is_sentiment(cell)


def _asks_by_name(request: Request) -> bool:
    return bool(request.text_column and not request.text_column.isdecimal())


def _names_text(cell: Cell, request: Request) -> bool:
    """Whether the cell is the text column's name: the one asked for, or a usual one."""
    if _asks_by_name(request):
        return names.column_key(cell) == names.column_key(request.text_column)
    return names.is_named(cell, names.TEXT) or (request.paired and names.is_named(cell, names.FIRST_TEXT))


def _names_label(row: Row) -> bool:
    return any(names.is_named(cell, names.LABEL) for cell in row)


def _is_header(head: Sequence[Row], number: int, position: int, request: Request) -> bool:
    """Whether a row is the header, given that its cell at `position` reads as the text column's name.

    "content" or "review" can also be a label or a short text, so the row must not look like its neighbours.
    """
    row = head[number]
    width = extent(row)
    alike = [other for other in head if other != row and extent(other) == width]
    columns = [[other[index] for other in alike] for index in range(width)]
    if row[position] in columns[position]:
        return False
    if _asks_by_name(request) or _names_label(row) or names.column_key(row[position]) in ("text", "文本"):
        return True

    if any(cell in column for cell, column in zip(row, columns) if not is_blank(cell)):
        return False
    above = sum(other != row and extent(other) == width for other in head[:number])
    follows_data = above > 0 and extent(head[number - 1]) == width
    if follows_data and (width == 1 or above > _TITLE_ROWS or any(map(is_value, row))):
        return False
    named = columns[position]
    holds_texts = has_words(named) or any(len(as_text(cell)) > _LONGEST_VALUE for cell in named)
    return holds_texts or not any(has_words([cell]) and has_words(column) for cell, column in zip(row, columns))


def named_header(rows: Sequence[Row], request: Request) -> int | None:
    """The index of the row near the top that names the text column: one that also names a label, or the widest."""
    head = rows[:HEAD_ROWS]
    found = [
        number
        for number, row in enumerate(head)
        for position, cell in enumerate(row)
        if _names_text(cell, request) and _is_header(head, number, position, request)
    ]
    return max(found, key=lambda number: (_names_label(head[number]), extent(head[number])), default=None)


def first_full_row(rows: Sequence[Row]) -> int:
    """The index of the first row that has as many filled cells as is usual."""
    widths = collections.Counter(filter(None, map(count_filled, rows[:HEAD_ROWS])))
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    return next(number for number, row in enumerate(rows) if count_filled(row) >= usual)


def _unnamed_header(rows: Sequence[Row], request: Request) -> int | None:
    """Where no name is recognised: the first full row if it differs in kind from the rest, or None if it is data."""
    if request.text_column and not _asks_by_name(request):
        return None
    first = first_full_row(rows)
    if request.text_column:
        return first  # The column is not there, and the message about that will list this row.

    top = [as_text(cell).strip().lower() for cell in rows[first]]
    below = [row for row in rows[first + 1 : first + _COMPARED_ROWS] if len(row) == len(top) and count_filled(row)]
    columns = [[as_text(row[index]).strip().lower() for row in below] for index in range(len(top))]
    if any(cell and (is_value(cell) or cell in column) for cell, column in zip(top, columns)):
        return None
    if any(cell and all_numbers(column) for cell, column in zip(top, columns)):
        return first
    # Above labels that recur, a header looks the same as a row whose label is rare. Only its text tells them apart.
    if any(map(repeats, columns)) and not any(is_sentence(cell) or _names_text(cell, request) for cell in top):
        return first
    raise UserError(
        f"{request.name}: row {first + 1} ({listing(rows[first])}) may be a header or data; "
        "pass --text_column=NAME, or the column's number if there is no header."
    )


def find_header(rows: Sequence[Row], request: Request) -> int | None:
    """The index of the header, or None if there is none. A first row that could be either is refused."""
    named = named_header(rows, request)
    return _unnamed_header(rows, request) if named is None else named
