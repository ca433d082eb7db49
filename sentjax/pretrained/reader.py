"""Readers of pieces of words, and the way from those pieces to the user's words."""

import abc
import dataclasses
import re
from typing import NamedTuple, Self

import numpy as np

from sentjax.errors import check_choice
from sentjax.pretrained.hub import require_extra
from sentjax.text import Reading, Status, find_words
from sentjax.text.interface import Reader, SavedReader, register_reader

MASKS = ("mask", "unk", "pad", "delete")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Pieces(NamedTuple):
    """A text's `ids` [P], with no special tokens, and the characters [P, 2] of each."""

    ids: np.ndarray
    spans: np.ndarray


class SubwordReader(Reader):
    """A reader whose ids need not follow words. A word's slots are those of the pieces that overlap it.

    Attributes:
        unknown_id: the id of a piece that the tokenizer does not know.
        limit: the most pieces to read. The words of later ones are marked as unread.
    """

    hides_gaps = False
    unknown_id: int | None = None
    limit: int | None = None

    @abc.abstractmethod
    def pieces(self, text: str) -> Pieces: ...

    def read(self, text: str, punctuation: bool = False) -> Reading:
        pieces, words = self.pieces(text), find_words(text, punctuation)
        first_W = np.searchsorted(pieces.spans[:, 1], words.spans[:, 0], side="right")
        last_W = np.searchsorted(pieces.spans[:, 0], words.spans[:, 1])
        known_before = np.concatenate([[0], np.cumsum(pieces.ids != self.unknown_id)])
        ids = pieces.ids[: self.limit]
        status_W = np.select(
            [first_W >= last_W, first_W >= len(ids), known_before[first_W] == known_before[last_W]],
            [Status.DROPPED, Status.UNREAD, Status.UNKNOWN],
            Status.KNOWN,
        )
        slots_W2 = len(self.before) + np.minimum(np.stack([first_W, last_W], axis=1), len(ids))
        ids = np.concatenate([self.before, ids, self.after]).astype(np.int32)
        return Reading(
            text, words.spans, slots_W2, status_W.astype(np.int8), ids, note=words.note, unscored=words.unscored
        )


@dataclasses.dataclass(frozen=True)
class PieceSettings:
    """`special_ids` are by role, such as "mask". `window` is the most pieces that the model reads at once."""

    vocab_size: int
    window: int
    special_ids: dict[str, int]
    before: list[int]
    after: list[int]


@register_reader("pretrained")
class PieceReader(SubwordReader):
    """Reads with a tokenizer of the `tokenizers` library, given as JSON.

    `mask` is one of `MASKS`. With `truncate` it reads one window of each text, as a deployed model usually does.
    """

    options = ("mask", "truncate")

    def __init__(self, tokenizer: str, settings: PieceSettings, mask: str = "mask", truncate: bool = False) -> None:
        check_choice("mask", mask, MASKS)
        require_extra()
        import tokenizers

        self.source, self.settings = tokenizer, settings
        self.tokenizer = tokenizers.Tokenizer.from_str(tokenizer)
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # A "[SEP]" or an "<s>" in a user's text is only text.
        self.vocab_size, self.unknown_id = settings.vocab_size, settings.special_ids.get("unk")
        self.before, self.after = settings.before, settings.after
        self.mask, self.mask_id = mask, None if mask == "delete" else settings.special_ids[mask]
        self.limit = settings.window if truncate else None

    def __reduce__(self) -> tuple[type[Self], tuple[str, PieceSettings, str, bool]]:
        """The library's own pickle forgets `encode_special_tokens`."""
        return type(self), (self.source, self.settings, self.mask, self.limit is not None)

    def pieces(self, text: str) -> Pieces:
        encoding = self.tokenizer.encode(_SURROGATE.sub("\ufffd", text), add_special_tokens=False)
        return Pieces(np.array(encoding.ids, np.int32), np.array(encoding.offsets, np.int32).reshape(-1, 2))

    def save(self) -> SavedReader:
        return SavedReader({"kind": "pretrained"} | dataclasses.asdict(self.settings), self.source)

    @classmethod
    def restore(cls, saved: SavedReader, mask: str = "mask", truncate: bool = False) -> Self:
        settings = {name: value for name, value in saved.settings.items() if name != "kind"}
        return cls(saved.vocabulary, PieceSettings(**settings), mask, truncate)
