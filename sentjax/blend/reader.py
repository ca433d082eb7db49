"""The blend's reader. Its positions are the encoder's pieces, or without an encoder the terms themselves."""

import functools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from sentjax.blend.model import REACHES
from sentjax.blend.ngrams import Terms, find_terms, pairs_of, runs_of
from sentjax.models.windows import Windows
from sentjax.pretrained.reader import PieceReader, Pieces, SubwordReader
from sentjax.text import UNKNOWN_ID, Reading
from sentjax.text.interface import FURTHER_INPUTS, SavedReader, register_reader
from sentjax.types import Arrays

_KNOWN_ID = 2
_AT_A_POSITION = 48  # Enough for the longest term: itself, its 45 runs of characters, and its pair.


class Placed(NamedTuple):
    """A text's `ids`, and its N n-grams: the `rows` [N] and `positions` [N] of each, in the order of the positions.

    `reaches` [N] say how far back the other position of a pair is, and `ranks` [N] count a position's n-grams.
    """

    ids: np.ndarray
    rows: np.ndarray
    positions: np.ndarray
    reaches: np.ndarray
    ranks: np.ndarray


def _no_ngrams(reading: Reading) -> np.ndarray:
    """What any other reader gives a model that asks for n-grams."""
    return np.zeros((len(reading.ids), 1), np.int32)


FURTHER_INPUTS["ngrams"] = _no_ngrams


@register_reader("blend")
class BlendReader(SubwordReader):
    """The `ngrams` have the rows from 1 on. `encoder` reads for the sentence encoder, if there is one."""

    swaps_ids = False  # The n-grams come from the text.

    def __init__(self, ngrams: Sequence[str], encoder: PieceReader | None = None) -> None:
        self.ngrams, self.encoder = ngrams, encoder
        self._row_of = {ngram: row for row, ngram in enumerate(ngrams, 1)}
        self._rows_of_term = functools.lru_cache(2**17)(self._look_up)
        self.vocab_size, self.unknown_id = _KNOWN_ID + 1, UNKNOWN_ID
        self.windows: Windows | None = None
        if encoder is not None:
            self.vocab_size, self.unknown_id = encoder.vocab_size, encoder.unknown_id
            self.mask, self.mask_id = encoder.mask, encoder.mask_id
            self.before, self.after = encoder.before, encoder.after
            frame = len(self.before) + len(self.after)
            self.windows = Windows(encoder.settings.window + frame, len(self.before), len(self.after))

    def __reduce__(self) -> tuple[type[Self], tuple[Sequence[str], PieceReader | None]]:
        return type(self), (self.ngrams, self.encoder)

    def save(self) -> SavedReader:
        if self.encoder is None:
            return self.saved(self.ngrams, None)
        return self.saved(self.ngrams, self.encoder.save())

    @staticmethod
    def saved(ngrams: Sequence[str], encoder: SavedReader | None) -> SavedReader:
        """What `save` would give, without the cost of opening the encoder's tokenizer."""
        settings, tokenizer = encoder or (None, None)
        return SavedReader({"kind": "blend", "encoder": settings}, {"ngrams": list(ngrams), "encoder": tokenizer})

    @classmethod
    def restore(cls, saved: SavedReader) -> Self:
        encoder = SavedReader(saved.settings["encoder"], saved.vocabulary["encoder"])
        return cls(saved.vocabulary["ngrams"], PieceReader.restore(encoder) if encoder.settings else None)

    def pieces(self, text: str) -> Pieces:
        return self.encoder.pieces(text) if self.encoder else self._terms_as_pieces(find_terms(text))

    def whole_words(self) -> dict[int, str]:
        return self.encoder.whole_words() if self.encoder else {}

    def arrays(self, readings: Sequence[Reading], inputs: Sequence[str] = ()) -> Arrays:
        arrays = super().arrays(readings, [name for name in inputs if name != "ngrams"])
        if "ngrams" in inputs:
            arrays["ngrams"] = [_by_position(self.place(reading.text)) for reading in readings]
        return arrays

    def place(self, text: str, max_length: int | None = None) -> Placed:
        """The known n-grams of a text, as far as its first `max_length` pieces."""
        terms = find_terms(text)
        pieces = self.encoder.pieces(text) if self.encoder else self._terms_as_pieces(terms)
        ids = np.concatenate([self.before, pieces.ids[:max_length], self.after]).astype(np.int32)
        # Hiding a word hides every piece that overlaps it, so any one of them can stand for a term.
        first_T = np.searchsorted(pieces.spans[:max_length, 1], terms.spans[:, 0], side="right")
        last_T = np.searchsorted(pieces.spans[:max_length, 0], terms.spans[:, 1]) - 1
        is_read_T = first_T <= last_T

        pair_T, reach_T = np.zeros((2, len(first_T)), int)
        pair_T[1:] = [self._row_of.get(pair, 0) for pair in pairs_of(terms.spellings)]
        reach_T[1:] = np.maximum(first_T[1:] - last_T[:-1], 0)
        pair_T[1:][~is_read_T[:-1]] = 0
        pair_T[reach_T >= REACHES] = 0
        pair_T[self.window_of(first_T, len(ids)) != self.window_of(first_T - reach_T, len(ids))] = 0

        within = [self._rows_of_term(spelling) for spelling in terms.spellings]
        numbers_T = np.arange(len(within))
        term_N = np.concatenate([numbers_T, np.repeat(numbers_T, [len(rows) for rows in within])])
        rows_N = np.concatenate([pair_T, *within])
        reach_N = np.concatenate([reach_T, np.zeros(len(rows_N) - len(reach_T), int)])
        (kept,) = np.nonzero((rows_N > 0) & is_read_T[term_N])
        kept = kept[np.argsort(first_T[term_N[kept]], kind="stable")]
        positions_N = first_T[term_N[kept]] + len(self.before)
        ranks_N = np.arange(len(kept)) - np.searchsorted(positions_N, positions_N)
        fits = ranks_N < _AT_A_POSITION
        return Placed(ids, rows_N[kept][fits], positions_N[fits], reach_N[kept][fits], ranks_N[fits])

    def window_of(self, pieces: np.ndarray, length: int) -> np.ndarray:
        """The window of each of these pieces, counted without the special tokens, in a text of `length` ids."""
        return pieces // max(self.windows.stride(length), 1) if self.windows else np.zeros_like(pieces)

    def _look_up(self, spelling: str) -> np.ndarray:
        """The rows of a term and of its runs of characters."""
        ngrams = (spelling, *runs_of(spelling))
        return np.array([self._row_of[ngram] for ngram in ngrams if ngram in self._row_of], np.int32)

    def _terms_as_pieces(self, terms: Terms) -> Pieces:
        ids = [_KNOWN_ID if len(self._rows_of_term(spelling)) else UNKNOWN_ID for spelling in terms.spellings]
        return Pieces(np.array(ids, np.int32), terms.spans)


def _by_position(placed: Placed) -> np.ndarray:
    """[L, K]: the model's input "ngrams"."""
    entries = np.zeros((len(placed.ids), _AT_A_POSITION), np.int32)
    entries[placed.positions, placed.ranks] = REACHES * placed.rows + placed.reaches
    return entries
