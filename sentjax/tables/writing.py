"""Writes results as a table in which text stays text."""

import csv
import logging
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from sentjax.errors import UserError, check_choice
from sentjax.printing import plain
from sentjax.storage import atomic, check_output
from sentjax.tables.cells import NUMBER, Cell, Columns, as_text, json_safe, listing
from sentjax.tables.sheets import CONTINUED

if TYPE_CHECKING:
    import pyarrow as pa

log = logging.getLogger(__name__)

TABLE_FORMATS = ("csv", "tsv", "xlsx", "parquet")
SEPARATORS = {"csv": ",", "tsv": "\t"}

_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|\t")
# What XML cannot hold, and an underscore that would be taken for the start of an escape.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_EXACT_INTEGERS = 10**15

Records = Iterable[Mapping[str, object]]


def check_table(format: str, to_file: bool, rows: int = 0) -> None:
    """Refuses a table that `write_table` could not write. Call it before the work."""
    check_choice("table format", format, TABLE_FORMATS)
    if not to_file and format not in SEPARATORS:
        raise UserError(f"The {format} format needs a file; pass --output=FILE.")
    if format == "xlsx" and rows >= _SHEET_ROWS:
        raise UserError(f"An Excel sheet holds {_SHEET_ROWS - 1:,} rows below its header; write CSV or Parquet.")


def write_table(destination: str | Path | TextIO, records: Records, format: str) -> None:
    """Writes a row for each record, and a column for each key. Only csv and tsv can go to a text stream."""
    if not isinstance(destination, str | Path):
        check_table(format, to_file=False)
        write_delimited(destination, [records], format)
        return
    check_table(format, to_file=True)
    check_output(destination)
    with atomic(destination) as scratch:
        if format in _BINARY_WRITERS:
            _BINARY_WRITERS[format](scratch, _as_columns(records))
        else:
            # Without the byte-order mark, Excel opens UTF-8 in the local code page.
            with scratch.open("w", encoding="utf-8-sig", newline="") as stream:
                write_delimited(stream, [records], format)


def _as_columns(records: Records, keys: Iterable[str] = ()) -> Columns:
    """`keys` come first, and then any others that the records have."""
    rows = [{as_text(json_safe(key)): json_safe(value) for key, value in record.items()} for record in records]
    every_key = dict.fromkeys([*keys, *(key for row in rows for key in row)])
    return {key: [row.get(key) for row in rows] for key in every_key}


def _inert(value: Cell) -> str:
    """A spreadsheet runs a CSV cell that starts as a formula does, quoted or not. An apostrophe stops that."""
    text = as_text(value).replace("\r\n", "\n").replace("\r", "\n")
    return "'" + text if _FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def write_delimited(stream: TextIO, batches: Iterable[Records], format: str) -> None:
    """Writes csv or tsv, and flushes after each batch. The first batch with any records fixes the columns."""
    writer = csv.writer(stream, delimiter=SEPARATORS[format], lineterminator="\n")
    shown: Callable[[str], str] = plain if stream.isatty() else str
    header: list[str] = []
    for records in batches:
        columns = _as_columns(records, header)
        if columns and not header:
            header = list(columns)
            writer.writerow(shown(_inert(key)) for key in header)
        if len(columns) > len(header):
            late = listing(list(columns)[len(header) :])
            raise UserError(f"The column {late} starts after the header was written; pass --output=FILE.")
        writer.writerows([shown(_inert(value)) for value in row] for row in zip(*columns.values()))
        stream.flush()


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _sheet_cells(value: Cell) -> list[Cell]:
    """A number that Excel holds exactly, or else escaped text, in as many cells as it needs."""
    if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < _EXACT_INTEGERS):
        return [value]
    rest = as_text(value)
    cells: list[Cell] = []
    while rest or not cells:
        length = _CELL_CHARACTERS
        while len(_escaped(rest[:length]).encode("utf-16-le")) > 2 * _CELL_CHARACTERS:  # Excel counts an emoji twice.
            length = length * 3 // 4
        cells.append(_escaped(rest[:length]))
        rest = rest[length:]
    return cells


def _sheet_columns(title: str, values: list[Cell]) -> list[list[Cell]]:
    """The column under its title, followed by those that its longest values go on in."""
    rows = [_sheet_cells(value) for value in values]
    width = max(map(len, rows), default=1)
    if width > 1:
        log.info("Some of %r is too long for one Excel cell, and goes on in the next %d.", title, width - 1)
    titles = [title, *(CONTINUED.format(title, number) for number in range(1, width))]
    return [
        [_escaped(heading), *(row[index] if index < len(row) else None for row in rows)]
        for index, heading in enumerate(titles)
    ]


def _write_workbook(path: Path, columns: Columns) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    check_table("xlsx", to_file=True, rows=max(map(len, columns.values()), default=0))
    spread = [column for title, values in columns.items() for column in _sheet_columns(title, values)]
    book = Workbook(write_only=True)
    sheet = book.create_sheet("results")
    sheet.freeze_panes = "A2"
    for row in zip(*spread):
        cells = [WriteOnlyCell(sheet, value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # openpyxl takes "=..." for a formula and "#N/A" for an error.
        sheet.append(cells)
    book.save(path)


def _parquet_column(values: list[Cell]) -> "pa.Array":
    """A Parquet column has one type, so a mixed one becomes text. So does one with a type that Parquet lacks."""
    import pyarrow as pa

    try:
        array = pa.array(values)
    except (pa.ArrowException, OverflowError):
        array = None
    if array is None or "struct<>" in str(array.type):
        return pa.array([None if value is None else as_text(value) for value in values])
    return array


def _write_parquet(path: Path, columns: Columns) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({key: _parquet_column(values) for key, values in columns.items()}), path)


_BINARY_WRITERS = {"xlsx": _write_workbook, "parquet": _write_parquet}
