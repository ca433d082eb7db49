"""A text as a model reads it: ids, and the way back from them to the user's characters."""

import dataclasses
import enum
import unicodedata

import numpy as np

UNKNOWN_ID = 1
RESERVED_IDS = 2  # Ids 0 and 1 have no spelling, so no real word can collide with them.
MAX_CHARACTERS = 2_000_000


class Status(enum.IntEnum):
    KNOWN = 0
    UNKNOWN = 1  # Not in the vocabulary: the model sees only that some word is there.
    DROPPED = 2  # A stop word, which the model never sees.
    UNREAD = 3  # Past the point where the text was truncated.


@dataclasses.dataclass(frozen=True)
class Reading:
    """W words of `text`, as L ids. A word is anything that gets a score, so it may be an emoticon or a "!".

    Attributes:
        spans: [W, 2], each word's characters.
        slots: [W, 2], each word's positions in `ids`, empty if the model does not see it.
        status: [W], each word's `Status`.
        note: A caveat about the words, for whoever reads their scores.
        unscored: The model reads something that belongs to no word, such as a comma.
        second_from: In a pair, the position from which the ids are of the second text's type.
        refusal: Why the model can give no answer for the text, if it cannot.
    """

    text: str
    spans: np.ndarray
    slots: np.ndarray
    status: np.ndarray
    ids: np.ndarray
    note: str | None = None
    unscored: bool = False
    second_from: int | None = None
    refusal: str | None = None

    @property
    def familiar(self) -> bool:
        """Whether the model knows any of the words. A mark such as "!" counts only in a text of nothing else."""
        has_more_than_marks = False
        for word, status in enumerate(self.status):
            start, end = self.spans[word]
            if end - start == 1 and unicodedata.category(self.text[start]).startswith("P"):
                continue
            if status == Status.KNOWN:
                return True
            has_more_than_marks = True
        return not has_more_than_marks and bool(np.any(self.status == Status.KNOWN))
