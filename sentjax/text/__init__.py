"""From a user's string to ids, without losing track of which characters each id came from."""

from sentjax.text.boundaries import Words, find_words
from sentjax.text.interface import DELETED, READERS, Reader, SavedReader, TextSettings, fit_reader, register_reader
from sentjax.text.pairs import Pair
from sentjax.text.parses import Parsed
from sentjax.text.reading import MAX_CHARACTERS, UNKNOWN_ID, Reading, Status
from sentjax.text.tokenizer import Tokenizer
from sentjax.text.words import WordReader

__all__ = [
    "DELETED",
    "MAX_CHARACTERS",
    "READERS",
    "UNKNOWN_ID",
    "Pair",
    "Parsed",
    "Reader",
    "Reading",
    "SavedReader",
    "Status",
    "TextSettings",
    "Tokenizer",
    "WordReader",
    "Words",
    "find_words",
    "fit_reader",
    "register_reader",
]
