"""Finds texts that copy much of another, however the two were tokenized, trimmed or edited."""

import collections
import string
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

SHINGLE = 8

_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


def _shingles(text: str, step: int) -> Iterator[tuple[bytes, ...]]:
    """The runs of `SHINGLE` words that start at every `step`-th word."""
    words = text.lower().replace("<br />", " ").encode(errors="replace").translate(_SPACES).split()
    return zip(*(words[start::step] for start in range(SHINGLE)))


def shared_words(texts: Sequence[str], corpus: Iterable[str]) -> np.ndarray:
    """For each text, about the most words that any one text of the corpus has in common with it, in runs of 8.

    Words end at spaces and ASCII punctuation. The texts are indexed at every word, so the far larger corpus need only
    be probed at every eighth.
    """
    holders = collections.defaultdict(set)
    for number, text in enumerate(texts):
        for shingle in _shingles(text, step=1):
            holders[shingle].add(number)
    most = np.zeros(len(texts), int)
    for other in corpus:
        shared = holders.keys() & _shingles(other, step=SHINGLE)
        counts = collections.Counter(number for shingle in shared for number in holders[shingle])
        for number, count in counts.items():
            most[number] = max(most[number], SHINGLE * count)
    return most
