"""Short quotations from a corpus."""

import re
from typing import NamedTuple

from sentjax.datasets import Examples
from sentjax.render import marks

LINE_BREAK = re.compile(r"<[bB][rR]\s*/?>")
REACH = 70  # Characters on each side of what is quoted. A Chinese character counts as three.


class Excerpt(NamedTuple):
    """`number` is the row as the data's file numbers it."""

    before: str
    found: str
    after: str
    number: int
    language: str


def row_number(examples: Examples, row: int) -> int:
    return examples.rows[row] if examples.rows else row + 1


def _tidy(text: str) -> str:
    return re.sub(r"\s+", " ", LINE_BREAK.sub(" ", text))


class Quoter:
    def __init__(self, examples: Examples) -> None:
        self._examples = examples

    def __call__(self, row: int, start: int = 0, end: int = 0) -> Excerpt:
        """A span with some whole words before and after it, on one line. With no span it is the text's opening."""
        text = self._examples.texts[row]
        language = marks.language(text)
        reach = REACH // 3 if language else REACH
        before = _tidy(text[max(start - 10 * reach, 0) : start]).lstrip()
        after = _tidy(text[end : end + 10 * reach]).rstrip()
        if len(before) > reach:
            before = "…" + re.sub(r"^[!-~]*\s", "", before[-reach:])
        room = 2 * reach - len(before)
        if len(after) > room:
            after = re.sub(r"\s[!-~]*$", "", after[:room]) + "…"
        return Excerpt(before, _tidy(text[start:end]), after, row_number(self._examples, row), language)
