"""Where a text's words are, and which of its tokens count as words.

Whatever a model reads can get a score. Most tokens are words by default, and the other punctuation on request.

Reading is on the hot path, so nothing here loops over tokens in Python. Each distinct form is described once, in a
few bytes, and a text's descriptions are joined into one array.
"""

import enum
import struct
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from sentjax.text.reading import Status
from sentjax.text.tokenizer import Form, Token, Tokenizer
from sentjax.text.tokens import KANA, Kind

_CACHED_FORMS = 2**18

_EXPRESSIVE = regex.compile(r"[!?¡¿؟‽]|(?![<>=|~])[\p{Sm}\p{Sc}]")
# Scripts that put no space between words, and that Unicode's rules leave to a dictionary.
_UNSPACED = regex.compile(r"\p{Line_Break=Complex_Context}")
_KANA = regex.compile(f"[{KANA}]")
_ROW = struct.Struct("=6i")
_ROW_OF_INTEGERS = np.dtype((np.int32, 6))
_NO_ID = -1


class Scored(enum.IntEnum):
    NEVER = 0
    ON_REQUEST = 1
    BY_DEFAULT = 2


class Layout(NamedTuple):
    """The fields of a `Reading` that come from its tokens."""

    spans: np.ndarray
    slots: np.ndarray
    status: np.ndarray
    ids: np.ndarray
    unscored: bool


class Words(NamedTuple):
    """The characters [W, 2] of a text's words. `note` and `unscored` are as in a `Reading`."""

    spans: np.ndarray
    note: str | None
    unscored: bool


class Descriptions(dict[Form, bytes]):
    """Remembers what `describe` says of each form. It starts afresh when full, so a hit needs no bookkeeping."""

    def __init__(self, describe: Callable[[Form], bytes]) -> None:
        self._describe = describe

    def __missing__(self, form: Form) -> bytes:
        if len(self) >= _CACHED_FORMS:
            self.clear()
        description = self[form] = self._describe(form)
        return description

    def of(self, forms: Iterable[Form]) -> Iterable[bytes]:
        return map(self.__getitem__, forms)


def when_scored(token: Token) -> Scored:
    """For a token that the model reads."""
    if token.kind is Kind.MARK and _EXPRESSIVE.match(unicodedata.normalize("NFKC", token.text)):
        return Scored.BY_DEFAULT
    if token.kind in (Kind.MARK, Kind.MARKUP, Kind.OTHER):
        return Scored.ON_REQUEST
    return Scored.BY_DEFAULT


def describe(token: Token, ids: Sequence[int], status: Status, scored: Scored) -> bytes:
    """What `lay_out` needs to know about a token: a row with its first id, and a bare row for each further one."""
    first_id = ids[0] if ids else _NO_ID
    row = _ROW.pack(token.width, len(token.text), len(ids), status, scored, first_id)
    if len(ids) <= 1:
        return row
    return row + b"".join(_ROW.pack(0, 0, 0, status, Scored.NEVER, id_) for id_ in ids[1:])


def _ranges(ends: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    ranges = np.empty((len(ends), 2), np.int32)
    ranges[:, 0] = ends - sizes
    ranges[:, 1] = ends
    return ranges


def lay_out(descriptions: Iterable[bytes], punctuation: bool) -> Layout:
    """Places the words among all of a text's tokens. With `punctuation`, every token that is read is a word."""
    rows = np.frombuffer(b"".join(descriptions), _ROW_OF_INTEGERS)
    widths, lengths, id_counts, status, scored, ids = rows.T
    least = Scored.ON_REQUEST if punctuation else Scored.BY_DEFAULT
    (words,) = (scored >= least.value).nonzero()
    return Layout(
        spans=_ranges(widths.cumsum()[words], lengths[words]),
        slots=_ranges(id_counts.cumsum()[words], id_counts[words]),
        status=status[words].astype(np.int8),
        ids=ids[ids != _NO_ID],
        unscored=bool(np.count_nonzero(scored) > len(words)),
    )


def caveat(text: str, kana_runs: bool = False) -> str | None:
    """Says so if the text has a script that cannot be split into words."""
    if text.isascii():
        return None
    if _UNSPACED.search(text):
        return "Thai, Lao, Khmer and Burmese cannot be split into words, so a run is one; put spaces between words."
    if kana_runs and _KANA.search(text):
        return "This model reads a run of kana as one word; train it again for finer scores."
    return None


_PLAIN = Tokenizer()


def _describe_as_read(form: Form) -> bytes:
    token = _PLAIN.token(form)
    return describe(token, [0], Status.KNOWN, when_scored(token))


_AS_READ = Descriptions(_describe_as_read)


def find_words(text: str, punctuation: bool = False) -> Words:
    """The words of a text for a model that reads every character, and has no notion of words of its own."""
    layout = lay_out(_AS_READ.of(_PLAIN.cut(text)), punctuation)
    return Words(layout.spans, caveat(text), layout.unscored)
