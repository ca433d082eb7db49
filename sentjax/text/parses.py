"""Texts that come with a parse, and the form in which a model gets it."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from sentjax.text.reading import Reading


class Parsed(str):
    """A text that a treebank has split at spaces. `heights` gives the height of the node before each token."""

    heights: Sequence[int]

    def __new__(cls, text: str, heights: Sequence[int] = ()) -> Self:
        parsed = super().__new__(cls, text)
        parsed.heights = heights
        return parsed


def tree(reading: Reading) -> np.ndarray:
    """[L]: the height of the parse node that joins each id to the one before, or zeros if there is no parse."""
    text = reading.text
    if not isinstance(text, Parsed) or not len(reading.ids):
        return np.zeros_like(reading.ids)
    is_seen = reading.slots[:, 0] < reading.slots[:, 1]
    token_of_character = np.cumsum([character == " " for character in text])
    tokens = token_of_character[reading.spans[is_seen, 0]]
    slots = reading.slots[is_seen, 0]
    heights = np.ones_like(reading.ids)  # The pieces of one word join first.
    for slot, previous, token in zip(slots[1:], tokens, tokens[1:]):
        heights[slot] = 1 + max(text.heights[previous + 1 : token + 1], default=0)
    return heights
