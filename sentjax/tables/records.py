"""JSON: an object a line, or one array of objects."""

import collections
import json

from sentjax.errors import UserError
from sentjax.tables.cells import MAX_DEPTH, Cell, json_safe
from sentjax.tables.decoding import split_lines
from sentjax.tables.limits import check_shape
from sentjax.tables.table import Grid, Request

_LONGEST_INTEGER = 20  # The digits of 2**64.


def _integer(digits: str) -> int | str:
    """A longer one is an identifier, and Python refuses to convert thousands of digits."""
    return int(digits) if len(digits) <= _LONGEST_INTEGER else digits


_DECODER = json.JSONDecoder(parse_int=_integer)


def _parse(name: str, text: str, first_line: int) -> Cell:
    try:
        return json_safe(_DECODER.decode(text))
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UserError(f"{name}, line {line}, is not JSON ({error.msg}); write one object a line.") from None
    except (RecursionError, UserError):
        cause = f"has values nested over {MAX_DEPTH} deep, which is the limit"
        raise UserError(f"{name}, line {first_line}, {cause}; flatten them.") from None


def _from_records(name: str, records: dict[int, Cell], blank: int) -> Grid:
    """`records` are keyed by their row's number."""
    objects = []
    for row, record in records.items():
        if not isinstance(record, dict):
            raise UserError(f'{name}, row {row}, is not an object; write each row as {{"text": "..."}}.')
        objects.append(record)
    keys = dict.fromkeys(key for record in objects for key in record)
    check_shape(name, len(objects), len(objects) * len(keys))
    columns = {key: [record.get(key) for record in objects] for key in keys}
    return Grid(columns, list(records), collections.Counter(blank=blank))


def read_json_lines(request: Request, text: str, first_row: int = 1) -> Grid:
    lines = split_lines(text)
    records = {row: _parse(request.name, line, row) for row, line in enumerate(lines, first_row) if line.strip()}
    return _from_records(request.name, records, blank=len(lines) - len(records))


def read_json(request: Request, text: str) -> Grid:
    array = _parse(request.name, text, 1) if text.lstrip().startswith("[") else None
    if isinstance(array, list):
        return _from_records(request.name, dict(enumerate(array, 1)), blank=0)
    return read_json_lines(request, text)
