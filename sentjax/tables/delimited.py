"""CSV and TSV text, split into rows of cells."""

import collections
import csv
import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sentjax.errors import UserError
from sentjax.tables.cells import count_filled
from sentjax.tables.decoding import split_lines
from sentjax.tables.grids import from_rows
from sentjax.tables.headers import HEAD_ROWS, named_header
from sentjax.tables.limits import MAX_BYTES
from sentjax.tables.table import Grid, Request

SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\x1f"  # In a file of one column, a comma belongs to the text.
_HEAD_LINES = 100 * HEAD_ROWS


class OpenQuoteError(UserError):
    """The text ends inside a quoted cell, which more text could close."""


@dataclasses.dataclass(frozen=True)
class Dialect:
    separator: str
    spaced: bool = False  # Whether a space follows each separator.

    def rows(self, lines: Sequence[str], strict: bool = False, quoted: bool = True) -> Iterator[list[str]]:
        csv.field_size_limit(MAX_BYTES)
        return csv.reader(
            (line + "\n" for line in lines),
            delimiter=self.separator,
            skipinitialspace=self.spaced,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            strict=strict,
        )


class _Fit(NamedTuple):
    """How well a separator splits the first rows. The fields are compared in order."""

    header_width: int = 0
    share_alike: float = 0.0


class _Candidate(NamedTuple):
    dialect: Dialect
    fit: _Fit


def _try_separator(separator: str, lines: Sequence[str], request: Request) -> _Candidate:
    head = list(itertools.islice(filter(count_filled, Dialect(separator).rows(lines)), HEAD_ROWS))
    top = named_header(head, request)
    if top is None:
        widths = collections.Counter(len(row) for row in head if len(row) > 1)
        return _Candidate(Dialect(separator), _Fit(share_alike=max(widths.values(), default=0) / HEAD_ROWS))
    # A title such as "Reviews" passes for the header of one column, unless the rows below all split alike.
    below = [len(row) for row in head[top + 1 :]]
    all_alike = len(below) > 2 and min(below) == max(below) > 1
    spaced = {cell[:1] for cell in head[top][1:]} == {" "}
    return _Candidate(Dialect(separator, spaced), _Fit(len(head[top]), 1.0 if all_alike else 0.0))


def choose_dialect(lines: Sequence[str], request: Request) -> Dialect:
    """The separator that gives the widest named header or, failing that, the most rows of one width."""
    candidates = [_try_separator(separator, lines[:_HEAD_LINES], request) for separator in _NO_SEPARATOR + SEPARATORS]
    return max(candidates, key=lambda candidate: candidate.fit).dialect


def split_cells(lines: Sequence[str], dialect: Dialect, request: Request, first_row: int = 1) -> list[list[str]]:
    """The rows of some lines, of which a quoted cell may take several."""
    rows: list[list[str]] = []
    problem = None
    try:
        rows.extend(dialect.rows(lines, strict=True))
    except csv.Error as error:
        kind = OpenQuoteError if "end of data" in str(error) else UserError
        place = f"{request.name}, row {first_row + len(rows)},"
        problem = kind(f"{place} has an unmatched double quote; close it, or write it twice.")
    # Many TSV files quote nothing, so a text can start with a quote. Each of their lines is a whole row.
    if dialect.separator == "\t" and len(rows) < len(lines):
        unquoted = list(dialect.rows(lines, quoted=False))
        from_header = unquoted[named_header(unquoted, request) or 0 :]
        below_title = itertools.dropwhile(lambda row: len(row) < 2, from_header)
        if len({len(row) for row in below_title if count_filled(row)}) == 1:
            return unquoted
    if problem:
        raise problem
    return rows


def read_delimited(request: Request, text: str) -> Grid:
    lines = split_lines(text)
    if lines[0][:-1] == "sep=":  # A hint for Excel, which is no row.
        lines[0] = ""
    return from_rows(request, split_cells(lines, choose_dialect(lines, request), request))
