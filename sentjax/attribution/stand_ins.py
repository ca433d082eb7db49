"""Words to put in the place of others, from the model's own vocabulary. Axes: G words, K stand-ins, C classes."""

import collections
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sentjax.attribution.subject import NotApplicable, Subject
from sentjax.text import Reading, Status, pairs


def _script(word: str) -> str:
    """Such as "LATIN" or "CJK"."""
    return unicodedata.name(word[0], "").partition(" ")[0]


class StandIns:
    """A word's stand-ins are the words of its script that are nearest to it in the vocabulary, so about as common.

    Near neighbours in the model's embeddings would not do: a classifier puts words together because they have the same
    effect, so swapping one for another would show none. `words` are as `Reader.whole_words` gives them.
    """

    def __init__(self, words: Mapping[int, str]) -> None:
        self.words = words
        by_script = collections.defaultdict(list)
        for id_, word in sorted(words.items()):
            by_script[_script(word)].append(id_)
        self._pools = {script: np.array(ids) for script, ids in by_script.items() if len(ids) > 1}
        if not self._pools:
            raise NotApplicable("has no vocabulary to take other words from")
        self._largest = max(self._pools.values(), key=len)

    def of(self, reading: Reading, word: int, count: int) -> np.ndarray:
        """[K]: their ids. A word that the vocabulary lacks gets its rarest. Too small a vocabulary repeats them."""
        pool = self._pools.get(_script(reading.text[reading.spans[word, 0]]), self._largest)
        start, end = reading.slots[word]
        is_listed = end - start == 1 and reading.status[word] == Status.KNOWN
        id_ = reading.ids[start] if is_listed else pool[-1] + 1
        first = max(0, min(int(pool.searchsorted(id_)) - count // 2, len(pool) - count - 1))
        near = pool[first : first + count + 1]
        return np.resize(near[near != id_], count)


class Swapped(NamedTuple):
    """The `ids` [G, K] of some words' stand-ins, and the text's `logits` [G, K, C] with each in its word's place."""

    ids: np.ndarray
    logits: np.ndarray


def respelt(subject: Subject, reading: Reading, spellings: Mapping[int, str], punctuation: bool = False) -> Reading:
    """The reading of the text in which the words with these numbers are spelt otherwise."""
    text = reading.text
    for word in sorted(spellings, reverse=True):
        start, end = reading.spans[word].tolist()
        text = pairs.replaced(text, start, end, spellings[word])
    return subject.read(text, punctuation)


def swapped_by_id(subject: Subject, reading: Reading, words_G: np.ndarray) -> np.ndarray:
    """[G]: whether swapping one id swaps the word. For the other words the text is spelt anew and read again."""
    starts_G, ends_G = reading.slots[words_G].T
    return (ends_G - starts_G == 1) & subject.reader.swaps_ids


def swap_each(subject: Subject, stand_ins: StandIns, reading: Reading, words_G: np.ndarray, count: int) -> Swapped:
    """Puts `count` stand-ins in the place of each word in turn."""
    ids_GK = np.array([stand_ins.of(reading, word, count) for word in words_G])
    logits_GKC = np.empty((*ids_GK.shape, len(subject.task.class_names)))
    by_id_G = swapped_by_id(subject, reading, words_G)
    if by_id_G.any():
        logits_GKC[by_id_G] = subject.swap(reading, reading.slots[words_G[by_id_G], 0], ids_GK[by_id_G])
    for row in np.flatnonzero(~by_id_G):
        texts = [respelt(subject, reading, {words_G[row]: stand_ins.words[id_]}) for id_ in ids_GK[row]]
        logits_GKC[row] = subject.logits(texts)
    return Swapped(ids_GK, logits_GKC)
