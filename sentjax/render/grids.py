"""Small tables as text. The first row of each is its header."""

import re
import unicodedata
from collections.abc import Sequence

from sentjax.printing import plain

Rows = Sequence[Sequence[str]]

# What opens code, emphasis, mathematics, HTML, an entity, a link, a mention or an emoji's name, or ends a cell. An
# underscore between letters opens nothing, and names such as cnn_bilstm are easier to read without a backslash.
_MARKDOWN = re.compile(
    r"[\\|<>\[\]*`~$&@#^{}]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.",
    re.IGNORECASE,
)
_COMMANDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)|(?<=[!?`])(?=`)")  # TeX would join these pairs.
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"\\text{name}{{}}" for character, name in _COMMANDS.items()}
    | {character: f"{{{character}}}" for character in "[*"}  # At the start of a row they would belong to the \\.
)


def _cell(text: str) -> str:
    return plain(" ".join(text.split()))


def _columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def _width(text: str) -> int:
    return sum(map(_columns, text))


def aligned(rows: Rows) -> str:
    """Columns for a terminal: the first flush left, and the rest flush right."""
    cells = [[_cell(text) for text in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells)]
    lines = []
    for row in cells:
        gaps = [" " * (width - _width(text)) for text, width in zip(row, widths)]
        lines.append("  ".join([row[0] + gaps[0], *(gap + text for gap, text in zip(gaps[1:], row[1:]))]).rstrip())
    return "\n".join(lines)


def markdown(rows: Rows) -> str:
    """A table in GitHub's Markdown, whose cells show as they are written."""
    header, *body = ([_MARKDOWN.sub(r"\\\g<0>", _cell(text)) for text in row] for row in rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *body])


def _latex_cell(text: str) -> str:
    return _LIGATURE.sub("{}", _cell(text).translate(_LATEX))


def latex(rows: Rows) -> str:
    """A tabular that needs no package."""
    header, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in rows)
    start = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    return "\n".join([start, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"])
