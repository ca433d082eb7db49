"""Readers of pieces of words, and the way from those pieces to the user's words."""

import abc
import dataclasses
import re
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self, TypedDict

import numpy as np

from sentjax.errors import UserError, check_choice
from sentjax.text import Reading, Status, find_words, pairs
from sentjax.text.interface import Reader, SavedReader, register_reader
from sentjax.text.tokenizer import has_chinese

if TYPE_CHECKING:
    import tokenizers

MASKS = ("mask", "unk", "pad", "delete")
KEY_MASK = "attention"  # What a decoder has in place of a mask token: nothing attends to the hidden pieces.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Pieces(NamedTuple):
    """A text's `ids` [P], with no special tokens, and the characters [P, 2] of each."""

    ids: np.ndarray
    spans: np.ndarray


def open_tokenizer(source: str) -> "tokenizers.Tokenizer":
    """A tokenizer of the `tokenizers` library, from its JSON."""
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_str(source)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def encoded(tokenizer: "tokenizers.Tokenizer", text: str) -> Pieces:
    encoding = tokenizer.encode(_SURROGATE.sub("\ufffd", text), add_special_tokens=False)
    return Pieces(np.array(encoding.ids, np.int32), np.array(encoding.offsets, np.int32).reshape(-1, 2))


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
        bare = self._read_bare(text, punctuation, self.limit)
        ids = np.concatenate([self.before, bare.ids, self.after]).astype(np.int32)
        return dataclasses.replace(bare, slots=len(self.before) + bare.slots, ids=ids)

    def _read_bare(self, text: str, punctuation: bool, limit: int | None) -> Reading:
        """With no special tokens."""
        pieces, words = self.pieces(text), find_words(text, punctuation)
        first_W = np.searchsorted(pieces.spans[:, 1], words.spans[:, 0], side="right")
        last_W = np.searchsorted(pieces.spans[:, 0], words.spans[:, 1])
        known_before = np.concatenate([[0], np.cumsum(pieces.ids != self.unknown_id)])
        ids = pieces.ids[:limit]
        status_W = np.select(
            [first_W >= last_W, first_W >= len(ids), known_before[first_W] == known_before[last_W]],
            [Status.DROPPED, Status.UNREAD, Status.UNKNOWN],
            Status.KNOWN,
        )
        slots_W2 = np.minimum(np.stack([first_W, last_W], axis=1), len(ids))
        return Reading(
            text, words.spans, slots_W2, status_W.astype(np.int8), ids, note=words.note, unscored=words.unscored
        )


class PairFrame(TypedDict):
    """A `pairs.Frame` as a run saves it. `typed` is None if the model is not told the token types."""

    before: list[int]
    between: list[int]
    after: list[int]
    typed: int | None


@dataclasses.dataclass(frozen=True)
class PieceSettings:
    """`special_ids` are by role, such as "mask". `window` is the most pieces that the model reads at once.

    `pair` is None for a model that reads no pairs.
    """

    vocab_size: int
    window: int
    special_ids: dict[str, int]
    before: list[int]
    after: list[int]
    pair: PairFrame | None = dataclasses.field(default=None, kw_only=True)


@register_reader("pretrained")
class PieceReader(SubwordReader):
    """Reads with a tokenizer of the `tokenizers` library, given as JSON.

    `mask` is one of `MASKS`, or `KEY_MASK`. With `truncate` it reads only the first window of each text.
    """

    options = ("mask", "truncate")
    kind: ClassVar[str] = "pretrained"
    settings_type: ClassVar[type[PieceSettings]] = PieceSettings

    def __init__(self, tokenizer: str, settings: PieceSettings, mask: str = "mask", truncate: bool = False) -> None:
        check_choice("mask", mask, (*MASKS, KEY_MASK))
        self.source, self.settings = tokenizer, settings
        self.tokenizer = open_tokenizer(tokenizer)
        self.tokenizer.encode_special_tokens = True  # A "[SEP]" or an "<s>" in a user's text is only text.
        self.vocab_size, self.unknown_id = settings.vocab_size, settings.special_ids.get("unk")
        self.before, self.after = settings.before, settings.after
        self.limit = settings.window if truncate else None

        stand_ins = {role: settings.special_ids[role] for role in (KEY_MASK, *MASKS) if role in settings.special_ids}
        self.mask = KEY_MASK if mask == "mask" and KEY_MASK in stand_ins else mask
        if self.mask not in (*stand_ins, "delete"):
            choices = " or ".join(f"--mask={role}" for role in (*stand_ins, "delete"))
            raise UserError(f"This model cannot hide words by {mask!r}; use {choices}.")
        self.mask_id = stand_ins.get(self.mask)

    def __reduce__(self) -> tuple[type[Self], tuple[str, PieceSettings, str, bool]]:
        """The library's own pickle forgets `encode_special_tokens`."""
        return type(self), (self.source, self.settings, self.mask, self.limit is not None)

    def pieces(self, text: str) -> Pieces:
        return encoded(self.tokenizer, text)

    def read_pair(self, pair: pairs.Pair, punctuation: bool = False, cut: bool = False) -> Reading:
        saved = self.settings.pair
        if saved is None:
            raise UserError("This model reads one text at a time; join each pair into one string, in your own words.")
        frame = pairs.Frame(saved["before"], saved["between"], saved["after"], saved["typed"] or 0)
        first, second = (self._read_bare(text, punctuation, None) for text in (pair.first, pair.second))
        context = len(self.before) + self.settings.window + len(self.after)
        reading = pairs.joined(pair, first, second, frame, context, cut or self.limit is not None)
        return dataclasses.replace(reading, second_from=None) if saved["typed"] is None else reading

    def whole_words(self) -> dict[int, str]:
        """Capitalised pieces are mostly names, and a lone letter is a word only in Chinese."""
        pieces = self.tokenizer.decode_batch([[id_] for id_ in range(self.tokenizer.get_vocab_size())])
        spelt = {id_: piece.strip() for id_, piece in enumerate(pieces) if piece.strip().isalpha()}
        words = {
            id_: word for id_, word in spelt.items() if word == word.lower() and (len(word) > 1 or has_chinese(word))
        }
        spaced = [word if has_chinese(word) else f" {word}" for word in words.values()]
        encodings = self.tokenizer.encode_batch(spaced, add_special_tokens=False)
        return {id_: word for (id_, word), encoding in zip(words.items(), encodings) if encoding.ids == [id_]}

    def save(self) -> SavedReader:
        return self.saved(self.source, self.settings)

    @classmethod
    def saved(cls, tokenizer: str, settings: PieceSettings) -> SavedReader:
        """What `save` would give, without the cost of opening the tokenizer."""
        return SavedReader({"kind": cls.kind} | dataclasses.asdict(settings), tokenizer)

    @classmethod
    def restore(cls, saved: SavedReader, mask: str = "mask", truncate: bool = False) -> Self:
        settings = {name: value for name, value in saved.settings.items() if name != "kind"}
        return cls(saved.vocabulary, cls.settings_type(**settings), mask, truncate)
