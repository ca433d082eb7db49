"""Reads stdin as it arrives, so that a command in a pipe answers each line without waiting for the last."""

import codecs
import collections
import dataclasses
import io
import itertools
import select
import sys
import time
from collections.abc import Callable, Iterator
from typing import cast

from sentjax.tables.cells import Row, with_numbers
from sentjax.tables.columns import Roles, choose_columns
from sentjax.tables.decoding import CHUNK_BYTES, check_encoding, split_lines, undecodable
from sentjax.tables.delimited import OpenQuoteError, choose_dialect, split_cells
from sentjax.tables.grids import numbered_header, under_header
from sentjax.tables.headers import is_sentence, is_value, named_header
from sentjax.tables.layouts import JSON_LINES, TABLE, choose_layout
from sentjax.tables.limits import check_size
from sentjax.tables.reading import STDIN, STDIN_ENCODING, as_table, log_skipped, no_rows
from sentjax.tables.table import Grid, Request, Table

_BLOCK_BYTES = 16 * CHUNK_BYTES  # Large, since texts are batched by length within a block.
_PAUSE_SECONDS = 0.005  # The time that a quick writer is given to fill the pipe again.
_GATHER_SECONDS = 0.2  # A writer that never pauses still gets answers this often.
_HEADER = "header"  # Counted among the skipped rows, so that the next block is numbered rightly.

# Reads some whole lines, given the number of their first row.
_BlockReader = Callable[[Request, str, int], Grid]


def _more_is_waiting(stream: io.BufferedIOBase) -> bool:
    try:
        readable, _, _ = select.select([stream], [], [], _PAUSE_SECONDS)
    except OSError:  # The stream is in memory, or the system cannot wait on a pipe.
        return False
    return bool(readable)


def _arrived(stream: io.BufferedIOBase) -> bytes:
    """Waits for some bytes, and takes all that are there. None at all means the end."""
    data = bytearray(stream.read1(CHUNK_BYTES))
    deadline = time.monotonic() + _GATHER_SECONDS
    while data and len(data) < _BLOCK_BYTES and time.monotonic() < deadline and _more_is_waiting(stream):
        more = stream.read1(CHUNK_BYTES)
        if not more:
            break
        data += more
    return bytes(data)


def _blocks(encoding: str) -> Iterator[str]:
    """The whole lines that have arrived, again and again."""
    check_encoding(encoding)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    unfinished = ""
    line = 1
    while True:
        data = _arrived(cast(io.BufferedIOBase, sys.stdin.buffer))
        try:
            text = unfinished + decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            raise undecodable(STDIN, encoding, error, line) from None
        if not data:
            yield from filter(None, [text])
            return
        whole, line_end, unfinished = text.rpartition("\n")
        check_size(f"A line of {STDIN}", len(unfinished))
        if line_end:
            yield whole + line_end
            line += whole.count("\n") + 1


def _table_reader(request: Request, first_line: str) -> _BlockReader | None:
    """Reads the blocks of a table. None if only later rows can tell whether the first line is a header."""
    if first_line.count('"') % 2:
        return None
    dialect = choose_dialect([first_line], request)
    first: Row = next(dialect.rows([first_line]))
    has_header = named_header([first], request) is not None
    has_sentence = any(map(is_sentence, first))
    if has_header:
        is_settled = not has_sentence
    elif request.text_column:
        is_settled = request.text_column.isdecimal()
    else:
        is_settled = has_sentence or any(map(is_value, first))
    if not is_settled or (len(first) == 1 and not has_header):
        return None
    header = first if has_header else numbered_header(STDIN, first)

    def read(request: Request, text: str, first_row: int) -> Grid:
        rows = split_cells(split_lines(text), dialect, request, first_row)
        if has_header and first_row == 1:
            grid = under_header(STDIN, header, rows[1:], first_row=2)
            grid.skipped[_HEADER] = 1
            return grid
        return under_header(STDIN, header, rows, first_row)

    return read


def _grids(request: Request, blocks: Iterator[str], read: _BlockReader) -> Iterator[Grid]:
    """A block that ends inside a quoted cell waits for the next."""
    held = ""
    first_row = 1
    for block in blocks:
        held += block
        check_size(f"A row of {STDIN}", len(held))
        try:
            grid = read(request, held, first_row)
        except OpenQuoteError:
            continue
        held = ""
        first_row += len(grid.rows) + grid.skipped.total()
        yield grid
    if held:
        yield read(request, held, first_row)


def _typed_alone(grid: Grid, roles: Roles) -> Grid:
    """Later rows are not known yet, so each cell is made a number or not whatever its column holds."""
    columns = {
        name: values if name == roles.text else [with_numbers([value])[0] for value in values]
        for name, values in grid.columns.items()
    }
    return dataclasses.replace(grid, columns=columns)


def stream_stdin(
    *, text_column: str | None = None, encoding: str | None = None, lines: bool = False, same_columns: bool = False
) -> Iterator[Table]:
    """The rows of `read_table("-", labelled=False)`, as a table for each batch of lines that arrives.

    With `same_columns`, JSON Lines come as one table at the end, since a later object may bring a new key.
    """
    request = Request(STDIN, labelled=False, text_column=text_column, encoding=encoding, lines=lines)
    blocks = _blocks(encoding or STDIN_ENCODING)
    start = next(blocks, "").removeprefix("\ufeff")
    if not start:
        raise no_rows(STDIN)
    blocks = itertools.chain([start], blocks)
    first_line = start.partition("\n")[0]
    layout = choose_layout(request, [first_line])
    read = _table_reader(request, first_line) if layout is TABLE else layout.read
    if read is None or (same_columns and layout is JSON_LINES):
        read, blocks = layout.read, iter([_joined(blocks)])

    roles = None
    skipped: collections.Counter[str] = collections.Counter()
    for grid in _grids(request, blocks, read):
        skipped += grid.skipped
        if grid.rows:
            roles = roles or choose_columns(request, grid.columns)
            yield as_table(STDIN, _typed_alone(grid, roles), roles)
    if roles is None:
        raise no_rows(STDIN)
    del skipped[_HEADER]
    log_skipped(STDIN, skipped)


def _joined(blocks: Iterator[str]) -> str:
    text = io.StringIO()
    for block in blocks:
        text.write(block)
        check_size(STDIN, text.tell())
    return text.getvalue()
