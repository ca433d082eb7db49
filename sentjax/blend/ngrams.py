"""The n-grams of a text: its terms, pairs of neighbouring terms, and runs of characters within a term.

No term holds a space, so a pair is spelt "not bad", and a run of characters with a space before it, as " <ba".
"""

import collections
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sentjax.progress import progress
from sentjax.text import Tokenizer
from sentjax.text.tokens import Kind

LONGEST_TERM = 16  # A longer word is cut up, which bounds the n-grams of a term and gives unspaced scripts some.
_RUN_SIZES = (3, 4, 5)
_TOKENIZER = Tokenizer(punctuation=True, names=True)


class Terms(NamedTuple):
    """A text's terms in order, and the characters [T, 2] of each."""

    spellings: list[str]
    spans: np.ndarray


class _Term(NamedTuple):
    """`start` and `end` count from the start of the term's form."""

    spelling: str
    start: int
    end: int


@functools.lru_cache(2**16)
def _terms_of_form(form: str) -> list[_Term]:
    token = _TOKENIZER.token(form)
    space = len(form) - len(token.text)
    if token.kind is Kind.CHINESE:
        return [_Term(character, at, at + 1) for at, character in enumerate(token.text, space)]
    spelling = "".join("".join(token.terms).split())
    terms = []
    for start in range(0, len(spelling), LONGEST_TERM):
        at = min(space + start, len(form) - 1)  # Normalising may have made the word longer.
        terms.append(_Term(spelling[start : start + LONGEST_TERM], at, min(at + LONGEST_TERM, len(form))))
    return terms


def find_terms(text: str) -> Terms:
    """Words in lower case, Chinese characters, emoji, emoticons and marks. Links and markup give none."""
    spellings, spans, offset = [], [], 0
    for form in _TOKENIZER.cut(text, chinese_words=False):
        for term in _terms_of_form(form):
            spellings.append(term.spelling)
            spans.append((offset + term.start, offset + term.end))
        offset += len(form)
    return Terms(spellings, np.array(spans, np.int32).reshape(-1, 2))


def pairs_of(spellings: Sequence[str]) -> list[str]:
    return [f"{first} {second}" for first, second in itertools.pairwise(spellings)]


def runs_of(spelling: str) -> list[str]:
    """The runs of characters in a term, with its two ends marked."""
    if len(spelling) == 1:
        return []
    marked = f"<{spelling}>"
    return [f" {marked[start : start + size]}" for size in _RUN_SIZES for start in range(len(marked) - size + 1)]


def is_run(ngram: str) -> bool:
    return ngram.startswith(" ")


def commonest_ngrams(texts: Sequence[str], most: int) -> list[str]:
    terms: collections.Counter[str] = collections.Counter()
    ngrams: collections.Counter[str] = collections.Counter()
    for text in progress(texts, "Counting n-grams", unit="text"):
        spellings = find_terms(text).spellings
        terms.update(spellings)
        ngrams.update(pairs_of(spellings))
    for spelling, count in terms.items():
        for ngram in (spelling, *runs_of(spelling)):
            ngrams[ngram] += count
    return [ngram for ngram, _ in ngrams.most_common(most)]
