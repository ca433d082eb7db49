"""The values that a table's cells hold, and what kind of column they make."""

import datetime
import itertools
import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from sentjax.errors import UserError
from sentjax.types import Json

Cell: TypeAlias = str | int | float | list[Json] | dict[str, Json] | None
Row: TypeAlias = Sequence[Cell]
Columns: TypeAlias = dict[str, list[Cell]]

MAX_DEPTH = 50
NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)

_SURROGATE = re.compile("[\ud800-\udfff]")
_PROSE = re.compile(r"[^\W\d] [^\W\d]|[\u4e00-\u9fff]{4}")
_PROSE_SAMPLE = 200
_LISTED, _LISTED_WIDTH = 12, 30
# Numbers that are written back exactly as they came: not "007", "4.50" or a 19-digit identifier.
_PLAIN_NUMBER = re.compile(r"(?!-0$|-?0\.0000|.{16})-?(0|[1-9]\d*)(\.(0|\d*[1-9]))?", re.ASCII)


def json_safe(value: object, depth: int = 0) -> Cell:
    """The nearest value that strict JSON in UTF-8 can hold."""
    if depth > MAX_DEPTH:
        raise UserError(f"A value has lists or objects nested over {MAX_DEPTH} deep, which is the limit; flatten it.")
    match value:
        case str():
            # A surrogate is half an emoji, left by a text that was cut short.
            return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
        case None | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case np.generic() | np.ndarray():
            return json_safe(value.tolist(), depth)
        case list() | tuple():
            return [json_safe(item, depth + 1) for item in value]
        case dict():
            return {as_text(json_safe(str(key))): json_safe(item, depth + 1) for key, item in value.items()}
        case bytes():
            return value.decode(errors="backslashreplace")
        case datetime.date() | datetime.time():
            return value.isoformat()
    return str(value)


def as_text(value: Cell) -> str:
    """The value as it reads in a cell."""
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def with_numbers(values: list[Cell]) -> list[Cell]:
    """A CSV file has only strings, so a column that is all plain numbers is made numbers."""
    filled = [value for value in values if value != ""]
    if not filled or not all(isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value) for value in filled):
        return values
    return [(float if "." in text else int)(text) if text else None for text in map(as_text, values)]


def listing(values: Iterable[Cell]) -> str:
    """The first few of some values from a user's file, safe for a one-line message."""
    shown = [repr(as_text(value)[:_LISTED_WIDTH]) for value in itertools.islice(values, _LISTED + 1)]
    if len(shown) > _LISTED:
        shown[-1] = "..."
    return ", ".join(shown)


def is_blank(value: Cell) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def is_number(value: Cell) -> bool:
    return bool(NUMBER.fullmatch(as_text(value).strip()))


def count_filled(values: Iterable[Cell]) -> int:
    return sum(not is_blank(value) for value in values)


def all_numbers(values: Sequence[Cell]) -> bool:
    """Whether there are numbers among the values, and nothing else but blanks."""
    return not all(map(is_blank, values)) and all(is_number(value) or is_blank(value) for value in values)


def repeats(values: Sequence[Cell]) -> bool:
    """Whether the values recur, as labels do."""
    filled = [as_text(value).strip().casefold() for value in values if not is_blank(value)]
    return 0 < len(set(filled)) <= len(filled) / 2


def has_words(values: Sequence[Cell]) -> bool:
    """Whether most of the first values are of several words."""
    sample = [as_text(value) for value in values[:_PROSE_SAMPLE] if not is_blank(value)]
    return sum(bool(_PROSE.search(text)) for text in sample) > len(sample) / 2


def is_prose(values: Sequence[Cell]) -> bool:
    """Whether the values read as texts do: they are of several words, and seldom recur."""
    return has_words(values) and not repeats(values[:_PROSE_SAMPLE])
