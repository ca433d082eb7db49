"""The words and phrases that set each group of texts apart from the other groups.

Only texts with the same answer are compared, so that a group's complaints are set against the others' complaints.
Axes: G groups, N texts, V terms.
"""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.analysis.groupings import Grouping
from sentjax.analysis.scored import RunFinder, ScoredTexts, fold
from sentjax.analysis.terms import Tally, Term

_BONUS_BY_SIZE = {1: 1.0, 2: 1.3, 3: 1.4}  # "call back" tells more than "call".
_OPENS_ON_FILLER, _ENDS_ON_FILLER = 0.8, 0.5  # Such a phrase reads as a fragment.
_FEWEST_TEXTS = 4
_LEAST_Z = 3.3
_LEAST_RATIO = 1.5
# A term's pull towards the class, in units of a typical word's score, counts between these bounds. So a subject, such
# as an airport, can be listed, and "worst" cannot win by its score alone.
_LEAST_PULL, _MOST_PULL = 0.3, 1.8
_MOST_OVERLAP = 0.5
_LISTED, _CANDIDATES = 6, 40


@dataclasses.dataclass(frozen=True)
class Distinction:
    """A term within one group's texts. It is in the share `here` of them, and in the share `elsewhere` of the rest."""

    term: Term
    here: float
    elsewhere: float


class _Phrases(NamedTuple):
    """The runs of one size. `words` [V, size] are each one's words, and `bonus` [V] favours those that read well."""

    tally: Tally
    words: np.ndarray
    bonus: np.ndarray


class _Candidate(NamedTuple):
    merit: float
    phrases: _Phrases
    term: int
    here: float
    elsewhere: float


def _divergence(share: np.ndarray, expected: np.ndarray) -> np.ndarray:
    from scipy.special import rel_entr

    return rel_entr(share, expected) + rel_entr(1 - share, 1 - expected)


def _candidates(phrases: _Phrases, members_GN: np.ndarray, typical: float) -> Iterator[list[_Candidate]]:
    """For each group, its best terms among those that mark it out more than they do any other group."""
    holders_GV = np.array([phrases.tally.effects(members_N).texts for members_N in members_GN])
    everywhere = phrases.tally.effects(members_GN.sum(axis=0))
    sizes_G1 = members_GN.sum(axis=1, keepdims=True)
    rests_G1 = sizes_G1.sum() - sizes_G1
    here_GV = holders_GV / np.maximum(sizes_G1, 1)
    elsewhere_GV = (everywhere.texts - holders_GV) / np.maximum(rests_G1, 1)
    pooled_V = np.clip(everywhere.texts / max(sizes_G1.sum(), 1), 1e-9, 1 - 1e-9)
    # The root of the likelihood-ratio statistic, which, unlike chi-squared, does not flatter rare terms.
    evidence_GV = 2 * (sizes_G1 * _divergence(here_GV, pooled_V) + rests_G1 * _divergence(elsewhere_GV, pooled_V))
    z_GV = np.sqrt(np.maximum(evidence_GV, 0)) * (here_GV >= _LEAST_RATIO * elsewhere_GV)
    pull_V = np.minimum(_LEAST_PULL + everywhere.weights / typical, _MOST_PULL)
    qualifies_GV = (z_GV >= _LEAST_Z) & (z_GV == z_GV.max(axis=0)) & (holders_GV >= _FEWEST_TEXTS) & (pull_V > 0)
    for qualifies_V, z_V, here_V, elsewhere_V in zip(qualifies_GV, z_GV, here_GV, elsewhere_GV):
        merit_V = phrases.bonus * z_V * pull_V
        terms = sorted(np.flatnonzero(qualifies_V).tolist(), key=lambda term: -merit_V[term])[:_CANDIDATES]
        yield [_Candidate(merit_V[term], phrases, term, here_V[term], elsewhere_V[term]) for term in terms]


def _names_group(term: str, group: str) -> bool:
    """Whether a term only says whose texts these are, as "us airways", "usairways" and "airways" do."""
    parts = re.findall(r"\w+", fold(group))
    telling = [part for part in parts if len(part) > 2 and not part.isdigit()]
    if not telling:
        return False
    return any(word in telling or word.startswith("".join(parts)) for word in re.findall(r"\w+", term))


class Contrast:
    """Counts a corpus's recurring words and phrases once, to compare any number of groupings by them."""

    def __init__(self, words: ScoredTexts, finder: RunFinder) -> None:
        self._words = words
        self._phrases = [self._count(finder, size) for size in _BONUS_BY_SIZE]

    def _count(self, finder: RunFinder, size: int) -> _Phrases:
        runs = finder.runs(size, _FEWEST_TEXTS)
        opening_V = np.where(np.isin(runs.words[:, 0], self._words.fillers), _OPENS_ON_FILLER, 1)
        ending_V = np.where(np.isin(runs.words[:, -1], self._words.fillers), _ENDS_ON_FILLER, 1)
        return _Phrases(Tally(runs.scored), runs.words, _BONUS_BY_SIZE[size] * opening_V * ending_V)

    def _varied(self, candidates: Sequence[_Candidate], group: str, members_N: np.ndarray) -> Iterator[_Candidate]:
        """The candidates by merit, without those that share a word, or most of their texts, with a better one."""
        used: set[int] = set()
        covered: list[set[int]] = []
        for candidate in sorted(candidates, key=lambda candidate: -candidate.merit):
            tally = candidate.phrases.tally
            words = set(candidate.phrases.words[candidate.term].tolist()).difference(self._words.fillers.tolist())
            if words & used or _names_group(tally.scored.vocabulary[candidate.term], group):
                continue
            texts = tally.holders(candidate.term, members_N)
            if all(len(texts & other) <= _MOST_OVERLAP * min(len(texts), len(other)) for other in covered):
                used |= words
                covered.append(texts)
                yield candidate

    def distinctions(self, grouping: Grouping, target: int) -> list[list[Distinction]]:
        """For each group, what sets apart those of its texts whose answer is the class `target`."""
        words = self._words
        in_group_GN = grouping.groups[words.rows] == np.arange(len(grouping.names))[:, None]
        members_GN = in_group_GN & (words.targets == target)
        by_size = [_candidates(phrases, members_GN, words.typical_score) for phrases in self._phrases]
        found = []
        for name, members_N, *candidates in zip(grouping.names, members_GN, *by_size):
            distinctions = []
            for best in itertools.islice(self._varied([*itertools.chain(*candidates)], name, members_N), _LISTED):
                (term,) = best.phrases.tally.describe([best.term], target, members_N)
                distinctions.append(Distinction(term, float(best.here), float(best.elsewhere)))
            found.append(distinctions)
        return found
