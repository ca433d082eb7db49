"""What the lines of a .txt file or of stdin are: texts, a table, JSON, or texts with their labels.

Only the lines and the column flags decide, so every command reads a file in the same way.
"""

import collections
import dataclasses
import functools
import logging
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sentjax.errors import UserError
from sentjax.tables import names
from sentjax.tables.cells import Cell, Columns, listing, repeats
from sentjax.tables.decoding import split_lines
from sentjax.tables.delimited import SEPARATORS, read_delimited
from sentjax.tables.headers import is_sentence
from sentjax.tables.records import read_json_lines
from sentjax.tables.table import Grid, Request

log = logging.getLogger(__name__)

_SAMPLED_LINES = 1000
_NEARLY_ALL = 0.8  # Below 1, since a title, a header or a damaged line does not change what a file is.
_LONGEST_LABEL = 30
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]?")
_USUAL_LABEL = re.compile(r"-?\d(\.0)?|pos(itive)?|neg(ative)?|neu(tral)?", re.ASCII | re.IGNORECASE)
_DIGIT_IN_PROSE = re.compile(r", \d$|\d,\d")
_JOINED_WORD = re.compile(r"\S@\w+$")
_IDENTIFIER = re.compile(r"\w*", re.ASCII)


@dataclasses.dataclass(frozen=True)
class Layout:
    """One way to read lines.

    `fits` judges a sample of the lines, which starts with the first. `read` takes whole lines and the first one's
    number. `notice` is what the user is told when the layout was chosen for them.
    """

    fits: Callable[[Request, Sequence[str]], bool]
    read: Callable[[Request, str, int], Grid]
    notice: str = ""


class _Labelled(NamedTuple):
    text: str
    label: Cell


def _nearly_all(count: int, lines: Sequence[str]) -> bool:
    return count > 0 and count >= _NEARLY_ALL * len(lines)


def _are_labels(cells: Sequence[str], lines: Sequence[str]) -> bool:
    """Whether these cells, each from one end of a line, are the lines' labels."""
    values = [cell.strip('"') for cell in cells if 0 < len(cell) <= _LONGEST_LABEL]
    if _nearly_all(sum(bool(_USUAL_LABEL.fullmatch(value.strip(' "'))) for value in values), lines):
        return True
    # In a sentence, a space follows the comma.
    words = [value for value in values if value == value.strip() and not is_sentence(value)]
    return _nearly_all(len(words), lines) and len(set(words)) > 1 and repeats(words)


def _ends_with_labels(lines: Sequence[str], separator: str) -> bool:
    return _are_labels([line.rpartition(separator)[2] for line in lines if separator in line], lines)


def _starts_with_labels(lines: Sequence[str], separator: str) -> bool:
    # In "Well, it was fine" the comma belongs to the sentence, however many lines start so.
    split = [line.partition(separator) for line in lines]
    return _are_labels([label for label, _, rest in split if rest and not rest.startswith(" ")], lines)


def _is_header(request: Request, line: str, separator: str) -> bool:
    """True of "id,text", and not of "Review, at last". A line that could be either is refused."""
    cells = [cell.strip('"') for cell in line.split(separator)]
    others = [cell for cell in cells if not names.is_named(cell, names.TEXT)]
    if len(cells) == 1 or len(others) == len(cells):
        return False
    if any(names.is_named(cell, names.LABEL, names.LIKELY_LABEL, names.OTHER) for cell in others):
        return True
    if f"{separator} " in line:
        return False
    if all(map(_IDENTIFIER.fullmatch, others)):
        return True
    raise UserError(
        f"{request.name}: line 1 ({listing([line])}) may be a header or a text; "
        "pass --text_column=NAME to read a table, or --lines to read a text a line."
    )


def _fits_table(request: Request, lines: Sequence[str]) -> bool:
    if request.chooses_columns:
        return True
    tabs = collections.Counter(line.strip().count("\t") for line in lines if "\t" in line.strip())
    if max(tabs.values(), default=0) > len(lines) / 2:
        return True
    # One line is little to go by: a text may well end with "&lt;3" or ", 5".
    marks = SEPARATORS if len(lines) > 1 else ","
    is_doubtful = len(lines) == 1 and bool(_DIGIT_IN_PROSE.search(lines[0]))
    if not is_doubtful and any(_ends_with_labels(lines, mark) or _starts_with_labels(lines, mark) for mark in marks):
        return True
    return any(_is_header(request, lines[0], mark) for mark in SEPARATORS)


def _fits_fasttext(_: Request, lines: Sequence[str]) -> bool:
    return _nearly_all(sum(bool(_FASTTEXT_LABEL.search(line)) for line in lines), lines)


def _split_fasttext(line: str) -> _Labelled:
    labels = _FASTTEXT_LABEL.findall(line)
    return _Labelled(_FASTTEXT_LABEL.sub("", line).strip(), labels if len(labels) > 1 else "".join(labels))


def _fits_at_signs(_: Request, lines: Sequence[str]) -> bool:
    """In "Thanks @united" and "Write to me@home.org" the sign belongs to the text, however often the ending recurs."""
    usual = sum(bool(_USUAL_LABEL.fullmatch(line.rpartition("@")[2].strip())) for line in lines if "@" in line)
    joined = sum(bool(_JOINED_WORD.search(line)) for line in lines)
    return _nearly_all(usual, lines) or (len(lines) > 1 and _nearly_all(joined, lines))


def _split_at_sign(line: str) -> _Labelled:
    text, sign, label = line.rpartition("@")
    return _Labelled(text, label) if sign else _Labelled(line, None)


def _read_labelled(split: Callable[[str], _Labelled], _: Request, text: str, first_row: int) -> Grid:
    lines = split_lines(text)
    rows = {number: split(line) for number, line in enumerate(lines, first_row) if line.strip()}
    columns: Columns = {"text": [row.text for row in rows.values()], "label": [row.label for row in rows.values()]}
    return Grid(columns, list(rows), collections.Counter(blank=len(lines) - len(rows)))


def _read_texts(_: Request, text: str, first_row: int) -> Grid:
    return Grid.numbered({"text": list(split_lines(text))}, first_row)


JSON_LINES = Layout(lambda _, lines: lines[0].startswith('{"'), read_json_lines, "JSON Lines")
FASTTEXT = Layout(_fits_fasttext, functools.partial(_read_labelled, _split_fasttext), "texts with fastText's __label__")
TABLE = Layout(_fits_table, lambda request, text, _: read_delimited(request, text), "a table")
AT_SIGNS = Layout(_fits_at_signs, functools.partial(_read_labelled, _split_at_sign), "text@label")
TEXTS = Layout(lambda *_: True, _read_texts)
_LAYOUTS = (JSON_LINES, FASTTEXT, AT_SIGNS, TABLE, TEXTS)  # The first that fits is taken.


def choose_layout(request: Request, lines: Sequence[str]) -> Layout:
    """The layout of a file with these lines. Any but a text a line is logged."""
    filled = [line for line in lines if line.strip()]
    if request.lines or not filled:
        return TEXTS
    # Without repeated lines, whose endings would recur as labels do.
    sample = list(dict.fromkeys(filled[:: 1 + len(filled) // _SAMPLED_LINES]))
    layout = next(layout for layout in _LAYOUTS if layout.fits(request, sample))
    if layout.notice and not request.chooses_columns:
        remedy = "" if request.labelled else "; --lines reads each line as one text"
        log.warning("%s: reading the lines as %s%s.", request.name, layout.notice, remedy)
    return layout


def read_lines(request: Request, text: str) -> Grid:
    return choose_layout(request, split_lines(text)).read(request, text, 1)
