"""Many explanations as flat arrays, which take a twentieth of the memory and are summed without a loop.

Axes: N texts, T tokens of all the texts, V terms.
"""

import array
import collections
import dataclasses
import functools
import itertools
from collections.abc import Sequence

import numpy as np

from sentjax.analysis.lenses import Lens
from sentjax.explanation import Explanation
from sentjax.text import Status

STATUS_NAMES = tuple(status.name.lower() for status in Status)
_STATUS_CODES = {name: code for code, name in enumerate(STATUS_NAMES)}
_FILLERS = 25


def fold(token: str) -> str:
    """A token's term: the form in which it is counted. The report's script folds a search in the same way."""
    return " ".join(token.lower().replace("’", "'").split())


@dataclasses.dataclass(frozen=True)
class ScoredTexts:
    """Text number n is row `rows[n]` of the data, and has the tokens from `offsets[n]` up to `offsets[n + 1]`.

    Its scores support the class `targets[n]`. Each token has its place in `vocabulary`, the start and end of its
    characters, a score, a `Status`, and whether the score is exact. `opposed` is as for a `Task`.
    """

    class_names: tuple[str, ...]
    opposed: bool
    vocabulary: list[str]
    rows: np.ndarray
    offsets: np.ndarray
    targets: np.ndarray
    terms: np.ndarray
    spans: np.ndarray
    scores: np.ndarray
    status: np.ndarray
    exact: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    @functools.cached_property
    def owners(self) -> np.ndarray:
        """[T]: the number of each token's text."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.offsets))

    @functools.cached_property
    def numbers(self) -> dict[int, int]:
        """The number of each row's text."""
        return {row: number for number, row in enumerate(self.rows.tolist())}

    @functools.cached_property
    def typical_score(self) -> float:
        """The mean size of a score, as a unit that suits any model. It is never 0."""
        return float(np.abs(self.scores).sum(dtype=float)) / max(len(self.scores), 1) or 1.0

    @functools.cached_property
    def fillers(self) -> np.ndarray:
        """The commonest terms. In any language they are mostly such as "the" and "you", and name no subject."""
        return np.argsort(-np.bincount(self.terms), kind="stable")[: min(_FILLERS, len(self.vocabulary) // 20)]

    def tokens_of(self, row: int) -> slice:
        """Where a row's tokens lie. It is empty for a row that was not explained."""
        if row not in self.numbers:
            return slice(0, 0)
        number = self.numbers[row]
        return slice(int(self.offsets[number]), int(self.offsets[number + 1]))

    def towards(self, target: int) -> np.ndarray:
        """[N]: the factor that makes a text's scores those for the class `target`, or 0 if they say nothing of it.

        Of two opposed classes, a score for one is minus the score for the other, so every text counts for both.
        """
        otherwise = -1 if self.opposed else 0
        return np.where(self.targets == target, 1, otherwise).astype(np.float32)


class Collector:
    """Gathers a stream of explanations into `ScoredTexts`."""

    def __init__(self, lens: Lens) -> None:
        self._lens, self._class_names = lens, lens.shown.class_names
        self._spellings: dict[str, int] = collections.defaultdict(itertools.count().__next__)
        self._rows: list[int] = []
        self._targets: list[int] = []
        self._offsets = [0]
        self._spelt = array.array("i")
        self._edges = array.array("i")
        self._scores = array.array("f")
        self._status = bytearray()
        self._exact = bytearray()

    def add(self, row: int, explanation: Explanation) -> None:
        explanation = self._lens.recast(explanation)
        self._rows.append(row)
        self._targets.append(-1 if explanation.target is None else self._class_names.index(explanation.target))
        self._offsets.append(self._offsets[-1] + len(explanation.tokens))
        self._spelt.extend(map(self._spellings.__getitem__, explanation.tokens))
        self._edges.extend(itertools.chain.from_iterable(explanation.spans))
        self._scores.fromlist(explanation.scores)
        self._status.extend(map(_STATUS_CODES.__getitem__, explanation.status))
        self._exact.extend(explanation.exact)

    def result(self) -> ScoredTexts:
        vocabulary: dict[str, int] = {}
        term_of = [vocabulary.setdefault(fold(spelling), len(vocabulary)) for spelling in self._spellings]
        return ScoredTexts(
            class_names=self._class_names,
            opposed=self._lens.shown.opposed,
            vocabulary=list(vocabulary),
            rows=np.array(self._rows, np.int32),
            offsets=np.array(self._offsets),
            targets=np.array(self._targets, np.int32),
            terms=np.array(term_of, np.int32)[np.asarray(self._spelt)],
            spans=np.asarray(self._edges).reshape(-1, 2),
            scores=np.asarray(self._scores),
            status=np.frombuffer(self._status, np.uint8),
            exact=np.frombuffer(self._exact, bool),
        )


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


@dataclasses.dataclass(frozen=True)
class Runs:
    """Runs of neighbouring words, as the tokens of `scored`.

    `first` [T] says where each starts among the words, and `words` [V, size] gives the words' terms in each term.
    """

    scored: ScoredTexts
    first: np.ndarray
    words: np.ndarray


class RunFinder:
    """Finds the runs of words that recur. Only white space may part two words of a run."""

    def __init__(self, words: ScoredTexts, texts: Sequence[str]) -> None:
        self._words = words
        self._texts = texts
        # Punctuation and @names have scores, but they name no subject.
        is_word_V = np.array([term[0].isalnum() for term in words.vocabulary], bool)
        self._usable_T = is_word_V[words.terms] & (words.status != Status.UNREAD)
        self._leads_on_T = np.zeros(len(words.terms), bool)
        for row in words.rows.tolist():
            tokens = words.tokens_of(row)
            starts, ends = words.spans[tokens].T
            ink = np.cumsum(code_points(texts[row]) > ord(" "))
            self._leads_on_T[tokens][:-1] = ink[starts[1:] - 1] == ink[ends[:-1] - 1]

    def runs(self, size: int, fewest: int) -> Runs:
        """The runs of `size` words that occur at least `fewest` times, each with the sum of its words' scores."""
        words = self._words
        first = np.flatnonzero(self._usable_T)
        keys = words.terms[first].astype(np.int64)
        for step in range(size):
            if step:
                extends = self._leads_on_T[first + step - 1]
                extends[extends] = self._usable_T[first[extends] + step]
                first = first[extends]
                keys = keys[extends] * len(words.vocabulary) + words.terms[first + step]
            _, keys, counts = np.unique(keys, return_inverse=True, return_counts=True)
            recurs = counts[keys] >= fewest
            first, keys = first[recurs], keys[recurs]
        _, samples, terms = np.unique(keys, return_index=True, return_inverse=True)
        members = first[:, None] + np.arange(size)
        spans = np.stack([words.spans[first, 0], words.spans[members[:, -1], 1]], axis=1)
        sample_rows = words.rows[words.owners[first[samples]]].tolist()
        spellings = (self._texts[row][start:end] for row, (start, end) in zip(sample_rows, spans[samples].tolist()))
        scored = dataclasses.replace(
            words,
            vocabulary=list(map(fold, spellings)),
            offsets=np.searchsorted(first, words.offsets),
            terms=terms,
            spans=spans,
            scores=words.scores[members].sum(axis=1),
            status=words.status[members].min(axis=1),
            exact=words.exact[members].all(axis=1),
        )
        return Runs(scored, first, words.terms[members[samples]])
