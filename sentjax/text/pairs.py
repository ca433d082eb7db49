"""Two texts that a model reads together, such as a premise and a hypothesis."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from sentjax.errors import UserError
from sentjax.text.reading import Reading, Status

DIVIDER = "\n‖ "  # What people see between the two. No model reads it.


class Pair(str):
    """A string that is `first`, the divider and `second`, so that spans and pictures cover both texts."""

    first: str
    second: str

    def __new__(cls, first: str, second: str) -> Self:
        pair = super().__new__(cls, first + DIVIDER + second)
        pair.first, pair.second = first, second
        return pair

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.first, self.second

    @property
    def start(self) -> int:
        """Where the second text starts."""
        return len(self.first) + len(DIVIDER)

    def strip(self, chars: str | None = None, /) -> str:
        """Two blank texts make a blank pair."""
        return super().strip(chars) if (self.first + self.second).strip(chars) else ""


# A text as users give it: a string, or a tuple of two.
Text = str | tuple[str, str]


def checked_text(text: object, place: str) -> str:
    """A string as it is, or a tuple of two as a `Pair`. `place` is what a message calls it."""
    if isinstance(text, str):
        return text
    if isinstance(text, tuple) and len(text) == 2 and all(isinstance(part, str) for part in text):
        return Pair(*text)
    raise UserError(f"{place} is {text!r:.40}, not a string or a tuple of two; convert it or leave it out.")


def replaced(text: str, start: int, end: int, new: str) -> str:
    """The text with `new` for these characters, which in a pair must all be of one of its texts."""
    if not isinstance(text, Pair):
        return text[:start] + new + text[end:]
    if start < text.start:
        return Pair(replaced(text.first, start, end, new), text.second)
    return Pair(text.first, replaced(text.second, start - text.start, end - text.start, new))


class Frame(NamedTuple):
    """The special ids around a pair's texts. `typed` is how many of those `between` have the first text's type."""

    before: Sequence[int]
    between: Sequence[int]
    after: Sequence[int]
    typed: int = 1


def _first_ids(reading: Reading, count: int) -> Reading:
    is_unread_W = (reading.slots[:, 0] >= count) & (reading.status != Status.DROPPED)
    status_W = np.where(is_unread_W, np.int8(Status.UNREAD), reading.status)
    return dataclasses.replace(reading, slots=reading.slots.clip(max=count), status=status_W, ids=reading.ids[:count])


def _fitted(first: Reading, second: Reading, room: int) -> tuple[Reading, Reading]:
    """Takes ids from the end of the longer text, as the truncation "longest_first" of transformers does."""
    shorter = min(len(first.ids), len(second.ids), room // 2)
    first_count = room - shorter if len(first.ids) > len(second.ids) else shorter
    return _first_ids(first, first_count), _first_ids(second, room - first_count)


def joined(pair: Pair, first: Reading, second: Reading, frame: Frame, context: int | None, cut: bool) -> Reading:
    """The reading of a pair, from those of its texts without special ids.

    A model has no windows for a pair. One that is longer than its `context` is refused, unless it may be `cut`.
    """
    length = len(frame.before) + len(first.ids) + len(frame.between) + len(second.ids) + len(frame.after)
    if context is not None and length > context:
        first, second = _fitted(first, second, len(first.ids) + len(second.ids) - (length - context))
    middle = len(frame.before) + len(first.ids)
    reading = Reading(
        text=pair,
        spans=np.concatenate([first.spans, second.spans + pair.start]),
        slots=np.concatenate([first.slots + len(frame.before), second.slots + middle + len(frame.between)]),
        status=np.concatenate([first.status, second.status]),
        ids=np.concatenate([frame.before, first.ids, frame.between, second.ids, frame.after]).astype(np.int32),
        note=first.note or second.note,
        unscored=first.unscored or second.unscored,
        second_from=middle + frame.typed,
    )
    if context is None or length <= context or cut:
        return reading
    refusal = (
        f"The pair has more than the {context} pieces that the model reads at once; shorten it, or use --truncate."
    )
    return dataclasses.replace(reading, refusal=refusal)


def token_types(reading: Reading) -> np.ndarray:
    """[L]: 1 for the ids of a pair's second text and its special tokens, and 0 elsewhere."""
    types_L = np.zeros_like(reading.ids)
    if reading.second_from is not None:
        types_L[reading.second_from :] = 1
    return types_L
