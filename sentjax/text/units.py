"""Groups of words that are hidden together, each a half-open range of word numbers."""

import numpy as np
import regex

from sentjax.errors import UserError
from sentjax.occlusion import phrases
from sentjax.text.pairs import Pair
from sentjax.text.reading import Reading
from sentjax.text.tokens import EMOJI, EMOTICON, LINK

UNITS = ("word", "phrase", "sentence")

# The terminators and separators are those of Unicode's rules (UAX #29). Its rule for the full stop is tailored: it
# would end a sentence at "Mr." and never before a small letter, which is how many reviews are written throughout.
_ABBREVIATION = r"\b(?:\p{Lu}|(?i:mr|mrs|ms|dr|st|jr|sr|vs|prof|e\.g|i\.e))"
_FULL_STOP = rf"\p{{Sentence_Break=ATerm}}(?<!{_ABBREVIATION}.)(?=[\s\"'”)\p{{Han}}]|\p{{Lu}}\p{{Ll}})"
_TERMINATOR = rf"[\p{{Sentence_Break=STerm}}…]|{_FULL_STOP}"
_SEPARATOR = r"[\r\n\p{Sentence_Break=Sep}]|<(?i:br|/p)\b"
# What follows a terminator and still belongs to its sentence, as in: "Great?!") :)
_CLOSING = r"[\p{Sentence_Break=STerm}\p{Sentence_Break=ATerm}\p{Pe}\p{Pf}…]|[\"'](?!\w)"
_TAIL = rf"(?:{_CLOSING}| ?(?:{EMOTICON}|{EMOJI}|[!?]))*+"
_END = regex.compile(rf"{LINK}(?<![.!?])(*SKIP)(*FAIL)|(?:{_TERMINATOR}){_TAIL}|(?={_SEPARATOR})")


def sentences(reading: Reading) -> np.ndarray:
    """[G, 2]: the words of each sentence."""
    ends = [match.end() for match in _END.finditer(reading.text)]
    edges = np.unique([0, *np.searchsorted(reading.spans[:, 0], ends), len(reading.spans)])
    return np.stack([edges[:-1], edges[1:]], axis=1)


def sentence_ends(reading: Reading) -> np.ndarray:
    """[L]: 1 at the last id of each sentence, and 0 elsewhere."""
    first_words = sentences(reading)[1:, 0]
    ends = np.append(reading.slots[first_words, 0], len(reading.ids))
    is_end = np.zeros_like(reading.ids)
    is_end[ends[ends > 0] - 1] = 1
    return is_end


def groups(reading: Reading, unit: str, size: int = 3, stride: int = 1) -> np.ndarray:
    """[G, 2]: every word, every sentence, or every phrase of `size` words that starts at a multiple of `stride`."""
    if unit == "sentence":
        return sentences(reading)
    if unit == "phrase":
        words = len(reading.spans)
        if not isinstance(reading.text, Pair):
            return phrases(words, size, stride)
        first_words = int(np.searchsorted(reading.spans[:, 0], reading.text.start))
        in_second = phrases(words - first_words, size, stride)
        return np.concatenate([phrases(first_words, size, stride), first_words + in_second])
    return phrases(len(reading.spans), 1)


def covering(reading: Reading, spans: np.ndarray) -> np.ndarray:
    """[G, 2]: the words that overlap each of the character spans [G, 2]."""
    first = np.searchsorted(reading.spans[:, 1], spans[:, 0], side="right")
    last = np.searchsorted(reading.spans[:, 0], spans[:, 1])
    wordless = spans[first >= last]
    if len(wordless):
        raise UserError(f"The span {wordless[0].tolist()} holds no word; give the start and end of some words.")
    return np.stack([first, last], axis=1)
