"""Excel and OpenDocument workbooks."""

import io
import logging
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable

from sentjax.errors import UserError
from sentjax.tables.cells import Cell, Row, as_text, count_filled, is_blank, json_safe, listing
from sentjax.tables.grids import from_rows
from sentjax.tables.headers import named_header
from sentjax.tables.limits import check_shape, check_size
from sentjax.tables.table import Grid, Request

log = logging.getLogger(__name__)

# The heading of a column that goes on with the cells before it, which were too long for Excel.
CONTINUED = "{} (continued {})"

_CELL_COLUMN = re.compile(rb'c (?:[^<>]* )?r="([A-Z]+)\d')
_ROW_NUMBER = re.compile(rb'row (?:[^<>]* )?r="(\d{1,9})"')
_SPARE_CELLS = 2_000_000  # The empty cells that are cheap enough to hold.


def _cell(value: object) -> Cell:
    """A sheet keeps every number as a float, and shows a whole one without its point."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return None if value == "" else json_safe(value)


def _is_mostly_empty(sheet: bytes) -> bool:
    """Whether a stray cell, far from the others, stretches the sheet whose XML this is."""
    from openpyxl.utils import column_index_from_string

    columns = _CELL_COLUMN.findall(sheet)
    width = max((column_index_from_string(letters.decode()) for letters in set(columns)), default=0)
    height = max(map(int, _ROW_NUMBER.findall(sheet)), default=0)
    return width * height > 10 * len(columns) + _SPARE_CELLS


def _has_stray_cells(name: str, data: bytes) -> bool:
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(f"{name}, once uncompressed,", sum(member.file_size for member in archive.infolist()))
        sheets = [member for member in archive.namelist() if member.startswith("xl/worksheets/")]
        return any(_is_mostly_empty(archive.read(member)) for member in sheets)


def _dense_sheets(name: str, data: bytes) -> dict[str, list[Row]]:
    """The visible sheets by title. calamine is quick, but holds every cell up to the furthest that is filled."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets: dict[str, list[Row]] = {}
    for sheet in book.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
            cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            last_row, last_column = cells.end or (0, 0)
            check_shape(name, last_row + 1, (last_row + 1) * (last_column + 1))
            sheets[sheet.name] = [[_cell(value) for value in row] for row in cells.to_python(skip_empty_area=False)]
    return sheets


def _without_empty_columns(name: str, rows: Iterable[Iterable[object]]) -> list[Row]:
    filled: dict[int, dict[int, Cell]] = {}
    for number, row in enumerate(rows):
        for position, value in enumerate(row):
            if value is not None and not is_blank(_cell(value)):
                filled.setdefault(number, {})[position] = _cell(value)
    used = sorted({position for cells in filled.values() for position in cells})
    check_shape(name, len(filled), len(filled) * len(used))
    compact: list[Row] = [()] * (max(filled, default=-1) + 1)
    for number, cells in filled.items():
        compact[number] = [cells.get(position) for position in used]
    return compact


def _sparse_sheets(name: str, data: bytes) -> dict[str, list[Row]]:
    """The visible sheets by title. openpyxl is slower, but passes over what is empty."""
    import openpyxl

    sheets = {}
    with warnings.catch_warnings(action="ignore"):  # It warns of the styles and extensions that it would not save.
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()
                sheets[sheet.title] = _without_empty_columns(name, sheet.iter_rows(values_only=True))
    return sheets


def _only_sheet(request: Request, sheets: dict[str, list[Row]]) -> list[Row]:
    filled = {title: rows for title, rows in sheets.items() if any(map(count_filled, rows))}
    if len(filled) <= 1:
        return next(iter(filled.values()), [])
    found = [title for title, rows in filled.items() if named_header(rows, request) is not None]
    if len(found) != 1:
        raise UserError(
            f"{request.name} has several sheets with data ({listing(found or filled)}); "
            "save one as a file of its own, or pass a --text_column that only one of them has."
        )
    log.warning("%s: reading only %r, of the sheets %s.", request.name, found[0], listing(filled))
    return filled[found[0]]


def _join_continued(grid: Grid) -> Grid:
    for title in list(grid.columns):
        number = 1
        while CONTINUED.format(title, number) in grid.columns:
            pairs = zip(grid.columns[title], grid.columns.pop(CONTINUED.format(title, number)))
            grid.columns[title] = [start if rest is None else as_text(start) + as_text(rest) for start, rest in pairs]
            number += 1
    return grid


def read_workbook(request: Request, data: bytes) -> Grid:
    from python_calamine import CalamineError

    name = request.name
    try:
        sheets = _sparse_sheets(name, data) if _has_stray_cells(name, data) else _dense_sheets(name, data)
    except UserError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{name} is not a readable workbook ({error}); save it again, without a password.") from None
    return _join_continued(from_rows(request, _only_sheet(request, sheets)))
