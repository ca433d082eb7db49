"""The interface of a reader, which turns a text into a model's inputs and knows how to hide its words."""

import abc
import dataclasses
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from sentjax.registry import Registry
from sentjax.text.reading import Reading
from sentjax.types import Arrays, Json

# The inputs beside the ids that a model can ask for by name. Each has one entry a position.
FURTHER_INPUTS: dict[str, Callable[[Reading], np.ndarray]] = {"tree": lambda reading: reading.tree}


class SavedReader(NamedTuple):
    """A reader as a run stores it. `settings["kind"]` is its name in `READERS`."""

    settings: dict[str, Json]
    vocabulary: Json


class Reader(abc.ABC):
    """`mask` names what stands in for a hidden word, and `mask_id` is its id, or None if the word is deleted."""

    vocab_size: int
    mask: str = "zero"
    mask_id: int | None = 0
    options: ClassVar[tuple[str, ...]] = ()  # The keywords of `sentjax.load` that `restore` takes.

    @abc.abstractmethod
    def read(self, text: str) -> Reading:
        """Finds a text's words and its ids."""

    @abc.abstractmethod
    def save(self) -> SavedReader: ...

    @classmethod
    @abc.abstractmethod
    def restore(cls, saved: SavedReader) -> Self: ...

    def hidden_positions(self, reading: Reading, words: np.ndarray) -> np.ndarray:
        """[L]: which positions go when the words with these numbers are hidden.

        Any punctuation between two hidden neighbours goes with them, as it does in a phrase.
        """
        is_hidden = np.zeros(len(reading.slots) + 2, np.int8)
        is_hidden[1:-1][words] = 1
        runs = np.flatnonzero(np.diff(is_hidden)).reshape(-1, 2)
        positions_L = np.zeros(len(reading.ids), bool)
        for first, last in runs.tolist():
            positions_L[reading.slots[first, 0] : reading.slots[last - 1, 1]] = True
        return positions_L

    def hide(self, reading: Reading, words: np.ndarray) -> Reading:
        """The same reading, with the words that have these numbers occluded."""
        ids = reading.ids.copy()
        ids[self.hidden_positions(reading, words)] = DELETED if self.mask_id is None else self.mask_id
        return dataclasses.replace(reading, ids=ids)

    def arrays(self, readings: Sequence[Reading], inputs: Sequence[str] = ()) -> Arrays:
        """The ids of each reading, and the further inputs that are named."""
        arrays: Arrays = {"ids": [reading.ids for reading in readings]}
        for name in inputs:
            arrays[name] = [FURTHER_INPUTS[name](reading) for reading in readings]
        return arrays

    def encode(self, texts: Sequence[str], inputs: Sequence[str] = (), max_length: int | None = None) -> Arrays:
        """The `arrays` of a corpus, with each text cut to `max_length` ids. A subclass may have a faster way."""
        arrays = self.arrays([self.read(text) for text in texts], inputs)
        return {name: [row[:max_length] for row in rows] for name, rows in arrays.items()}


# Holds a deleted word's place, so that the other words keep their slots. It is dropped before the model runs.
DELETED = -1

READERS = Registry[type[Reader]]("reader")
ReaderType = TypeVar("ReaderType", bound=type[Reader])


def register_reader(kind: str) -> Callable[[ReaderType], ReaderType]:
    """Decorates a subclass of `Reader` so that a run whose reader is of this `kind` can restore it."""

    def add(reader: ReaderType) -> ReaderType:
        READERS.add(kind, reader)
        return reader

    return add
