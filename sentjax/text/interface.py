"""The interface of a reader, which turns a text into a model's inputs and knows how to hide its words."""

import abc
import dataclasses
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from sentjax.errors import UserError
from sentjax.registry import Registry
from sentjax.settings import Settings, check_range
from sentjax.text import pairs, parses, units
from sentjax.text.reading import Reading
from sentjax.text.tokenizer import detect_kind
from sentjax.types import Arrays, Json

# Holds a deleted word's place, so that the other words keep their slots. It is dropped before the model runs.
DELETED = -1

PAIRS_REFUSED = (
    "This model reads one text at a time, and cannot tell the two of a pair apart; "
    "give single texts, or use a pretrained model, such as cross-encoder/nli-MiniLM2-L6-H768."
)

# The inputs beside the ids that a model can ask for by name. Each has one entry a position.
FURTHER_INPUTS: dict[str, Callable[[Reading], np.ndarray]] = {
    "tree": parses.tree,
    "sentence_ends": units.sentence_ends,
    "token_types": pairs.token_types,
}


@dataclasses.dataclass(frozen=True)
class TextSettings(Settings):
    """How a new run reads its texts. `tokenizer` names its reader, which says which of the others it reads."""

    tokenizer: str = "auto"
    vocab_size: int = 30_000
    min_count: int = 1
    stop_words: str = "none"
    keep_negations: bool = True
    stem: bool = False
    pos_tags: bool = False
    characters: bool = False
    emoji: bool = True
    punctuation: bool = False

    def __post_init__(self) -> None:
        check_range("vocab_size", self.vocab_size, least=1)
        check_range("min_count", self.min_count, least=1)

    def unread(self) -> dict[str, str]:
        reasons = {}
        if self.stop_words == "none":
            reasons["keep_negations"] = "there are no `stop_words`"
        if self.tokenizer not in ("auto", "jieba"):
            reasons["characters"] = "only the jieba tokenizer makes terms of whole Chinese words"
        if self.tokenizer != "auto":
            ignored = self.defaults().keys() - {"tokenizer", *READERS[self.tokenizer].reads}
            reasons |= dict.fromkeys(sorted(ignored), f"the tokenizer {self.tokenizer} does not read it")
        return reasons


class SavedReader(NamedTuple):
    """A reader as a run stores it, in JSON values. `settings["kind"]` is its name in `READERS`."""

    settings: dict[str, Json]
    vocabulary: Json


class Reader(abc.ABC):
    """`mask` names what stands in for a hidden word, and `mask_id` is its id, or None if the word is deleted."""

    vocab_size: int
    mask: str = "zero"
    mask_id: int | None = 0
    before: Sequence[int] = ()  # The special tokens before a text's own ids,
    after: Sequence[int] = ()  # and those after them.
    hides_gaps: bool = True  # Whether the punctuation between two hidden neighbours goes with them.
    swaps_ids: bool = True  # Whether changing a word's id changes all that the model reads of it.
    options: ClassVar[tuple[str, ...]] = ()  # The keywords of `sentjax.load` that `restore` takes.
    reads: ClassVar[tuple[str, ...]] = ()  # The `TextSettings` that `fit` reads. Changing another is an error.

    @classmethod
    def fit(cls, texts: Sequence[str], settings: TextSettings) -> Self:
        """A reader for a new run, made from its training texts."""
        raise UserError(f"The tokenizer {settings.tokenizer} cannot be made from texts; leave `tokenizer` as auto.")

    @abc.abstractmethod
    def read(self, text: str, punctuation: bool = False) -> Reading:
        """Finds a text's words and its ids. With `punctuation`, every mark that the model reads is a word too.

        The ids are the same either way.
        """

    def read_pair(self, pair: pairs.Pair, punctuation: bool = False, cut: bool = False) -> Reading:
        """As `read`, for two texts. With `cut`, a pair that is too long for the model loses its ends."""
        raise UserError(PAIRS_REFUSED)

    @abc.abstractmethod
    def save(self) -> SavedReader:
        """What `restore` needs to make an equal reader."""

    @classmethod
    @abc.abstractmethod
    def restore(cls, saved: SavedReader) -> Self: ...

    def whole_words(self) -> dict[int, str]:
        """The words that are read as one id each, by that id, for methods that swap words. Low ids are commoner."""
        return {}

    def hidden_positions(self, reading: Reading, words: np.ndarray) -> np.ndarray:
        """[L]: which positions go when the words with these numbers are hidden."""
        runs = np.stack([words, words + 1], axis=1)
        if self.hides_gaps:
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
        """The `arrays` of a corpus, with up to `max_length` of each text's own ids. A subclass may be faster."""
        readings = [
            self.read_pair(text, cut=True) if isinstance(text, pairs.Pair) else self.read(text) for text in texts
        ]
        arrays = self.arrays(readings, inputs)
        return {name: [self._cut(row, max_length) for row in rows] for name, rows in arrays.items()}

    def _cut(self, row: np.ndarray, max_length: int | None) -> np.ndarray:
        if max_length is None:
            return row
        return np.delete(row, slice(len(self.before) + max_length, len(row) - len(self.after)), axis=0)


READERS = Registry[type[Reader]]("reader")
ReaderType = TypeVar("ReaderType", bound=type[Reader])


def register_reader(kind: str) -> Callable[[ReaderType], ReaderType]:
    """Decorates a subclass of `Reader`, so that the setting `tokenizer` can name it and a run can restore it."""

    def add(reader: ReaderType) -> ReaderType:
        READERS.add(kind, reader)
        return reader

    return add


def fit_reader(settings: TextSettings, texts: Sequence[str]) -> Reader:
    """The reader that the settings name, made from a new run's training texts."""
    if settings.tokenizer == "auto":
        settings = dataclasses.replace(settings, tokenizer=detect_kind(texts))
    reader = READERS[settings.tokenizer].fit(texts, settings)
    if texts and isinstance(texts[0], pairs.Pair):
        reader.read_pair(texts[0])  # A reader of single texts refuses, before a run is made.
    return reader
