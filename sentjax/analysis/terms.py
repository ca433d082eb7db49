"""What each word or phrase does over a corpus. Axes: N texts, T tokens, V terms."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.analysis.scored import ScoredTexts
from sentjax.text import Status

PRIOR_TEXTS = 10  # A term is ranked as though it had also scored 0 in this many more texts.
_EXAMPLES = 3
_NEGLIGIBLE = 1e-4


@dataclasses.dataclass(frozen=True)
class Occurrence:
    """The characters `start` to `end` of a row's text, and their score."""

    row: int
    start: int
    end: int
    score: float
    exact: bool


@dataclasses.dataclass(frozen=True)
class Term:
    """A word or phrase in lower case, and its scores for the class `target`.

    It occurs in `texts` texts, each of which counts once, with the average of its scores there. `mean` is the mean over
    those texts, and `weight` is that mean shrunk towards 0. `examples` are its strongest occurrences, each from another
    text, with the strongest first.
    """

    text: str
    target: str
    texts: int
    mean: float
    weight: float
    examples: list[Occurrence]


class Effects(NamedTuple):
    """For each term [V], the number of texts that hold it, and the sum of their scores for it."""

    texts: np.ndarray
    sums: np.ndarray

    @property
    def means(self) -> np.ndarray:
        return self.sums / np.maximum(self.texts, 1)

    @property
    def weights(self) -> np.ndarray:
        """The means, shrunk towards 0 so that chance counts for little."""
        return self.sums / (self.texts + PRIOR_TEXTS)


class Tally:
    """Sums each term's scores over any choice of texts.

    The choice is a `factors` [N] to multiply each text's scores by, which is 0 for a text that is left out, as
    `ScoredTexts.towards` gives.
    """

    def __init__(self, scored: ScoredTexts) -> None:
        from scipy import sparse

        self.scored = scored
        shape = (len(scored), len(scored.vocabulary))
        was_read_T = scored.status != Status.UNREAD
        places = (scored.owners[was_read_T], scored.terms[was_read_T])
        # Building a sparse array adds up the entries that share a place, and keeps those that are 0.
        self._holds_NV = sparse.csr_array((np.ones(len(places[0]), np.float32), places), shape)
        self._means_NV = sparse.csr_array((scored.scores[was_read_T], places), shape)
        self._means_NV.data /= self._holds_NV.data
        self._holds_NV.data[:] = 1
        self.status_V = np.full(shape[1], Status.UNREAD, np.uint8)
        np.minimum.at(self.status_V, scored.terms, scored.status)

    def effects(self, factors_N: np.ndarray) -> Effects:
        texts_V = (factors_N != 0).astype(float) @ self._holds_NV
        return Effects(texts_V.astype(int), factors_N.astype(float) @ self._means_NV)

    def holders(self, term: int, factors_N: np.ndarray) -> set[int]:
        """The numbers of the chosen texts that hold a term."""
        numbers = self.scored.owners[self.scored.terms == term]
        return set(numbers[factors_N[numbers] != 0].tolist())

    def strongest(self, terms: Sequence[int], factors_N: np.ndarray) -> list[list[Occurrence]]:
        """For each of the terms, its occurrences with the highest scores, from different texts.

        Those that do not support the class are left out, unless there is no other.
        """
        scored = self.scored
        tokens = np.flatnonzero(np.isin(scored.terms, terms))
        tokens = tokens[factors_N[scored.owners[tokens]] != 0]
        scores = scored.scores[tokens] * factors_N[scored.owners[tokens]]
        found = []
        for term in terms:
            candidates = np.flatnonzero(scored.terms[tokens] == term)
            by_row: dict[int, Occurrence] = {}
            for candidate in candidates[np.argsort(-scores[candidates], kind="stable")]:
                if len(by_row) == _EXAMPLES or (by_row and scores[candidate] <= 0):
                    break
                token = tokens[candidate]
                row = int(scored.rows[scored.owners[token]])
                start, end = scored.spans[token].tolist()
                by_row.setdefault(row, Occurrence(row, start, end, float(scores[candidate]), bool(scored.exact[token])))
            found.append(list(by_row.values()))
        return found

    def describe(self, terms: Sequence[int], target: int, factors_N: np.ndarray) -> list[Term]:
        effects = self.effects(factors_N)
        means_V, weights_V = effects.means, effects.weights
        return [
            Term(
                text=self.scored.vocabulary[term],
                target=self.scored.class_names[target],
                texts=int(effects.texts[term]),
                mean=float(means_V[term]),
                weight=float(weights_V[term]),
                examples=examples,
            )
            for term, examples in zip(terms, self.strongest(terms, factors_N))
        ]

    def ranking(self, target: int) -> Iterator[int]:
        """The terms that support a class, by weight. Unknown words are left out: the model cannot tell them apart."""
        weights_V = self.effects(self.scored.towards(target)).weights
        terms = np.flatnonzero((weights_V > _NEGLIGIBLE) & (self.status_V == Status.KNOWN))
        return iter(terms[np.argsort(-weights_V[terms], kind="stable")].tolist())

    def drivers(self, target: int, count: int) -> list[Term]:
        """The first `count` of the `ranking`."""
        terms = list(itertools.islice(self.ranking(target), count))
        return self.describe(terms, target, self.scored.towards(target))
