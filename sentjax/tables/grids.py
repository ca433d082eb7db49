"""Rows of cells, from delimited text or a sheet, made into named columns."""

import logging
from collections.abc import Sequence

from sentjax.errors import UserError
from sentjax.tables.cells import Row, as_text, count_filled, is_blank, listing
from sentjax.tables.columns import UNNAMED
from sentjax.tables.headers import extent, find_header, first_full_row
from sentjax.tables.table import Grid, Request

log = logging.getLogger(__name__)


def from_rows(request: Request, rows: Sequence[Row]) -> Grid:
    """Names the columns after the header, or numbers them if there is none."""
    if not any(map(count_filled, rows)):
        return Grid()
    top = find_header(rows, request)
    if top is None:
        return _without_header(request.name, rows)
    grid = under_header(request.name, rows[top], rows[top + 1 :], first_row=top + 2)
    grid.skipped["above the header"] = top
    return grid


def _without_header(name: str, rows: Sequence[Row]) -> Grid:
    """Lines at the top that have too few cells are a title. A row that only has empty ones is data."""
    usual = rows[first_full_row(rows)]
    start = next(number for number, row in enumerate(rows) if len(row) >= len(usual))
    grid = under_header(name, numbered_header(name, usual), rows[start:], first_row=start + 1)
    grid.skipped["above the table"] = start
    return grid


def numbered_header(name: str, first: Row) -> Row:
    """What stands in for the header of a file that has none, given its first row."""
    log.warning("%s has no header; its columns are numbered from 1.", name)
    return [UNNAMED.format(number) for number in range(1, len(first) + 1)]


def under_header(name: str, header: Row, rows: Sequence[Row], first_row: int) -> Grid:
    """The rows as columns. Those that hold no data are counted, and ragged ones are refused."""
    width = extent(header)
    grid = Grid()
    kept = []
    for number, row in enumerate(rows, first_row):
        is_empty_text = width == 1 and row == [""]
        if all(map(is_blank, row)) and not is_empty_text:
            grid.skipped["blank"] += 1
        elif width > 1 and row == header:
            grid.skipped["repeated header"] += 1
        elif len(row) != len(header) and (len(row) < width or count_filled(row[width:])):
            raise UserError(
                f"{name}, row {number}, has {len(row)} cell(s) for {len(header)} column(s) ({listing(row)}); "
                "add the missing cells, or put double quotes around a text that holds a separator or a line break."
            )
        else:
            kept.append(row)
            grid.rows.append(number)

    for index, cell in enumerate(header):
        values = [row[index] if index < len(row) else None for row in kept]
        unnamed = UNNAMED.format(index + 1)
        title = as_text(cell).strip() or unnamed
        if title != unnamed or not all(map(is_blank, values)):
            grid.columns[f"{title} ({index + 1})" if title in grid.columns else title] = values
    return grid
