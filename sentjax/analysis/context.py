"""Words whose effect a neighbour turns round, as "bad" does that of "very". Axes: N texts, P pairs of words."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sentjax.analysis.scored import RunFinder, Runs
from sentjax.analysis.terms import Tally, Term

_FEWEST_TEXTS = 5
_LEAST_MEAN = 1.0  # In units of a typical word's score. A word must reach it both ways.
_WORDS, _PHRASES = 12, 4


@dataclasses.dataclass(frozen=True)
class Reversal:
    """The word `usual` supports its target, but opposes it within `phrases`, whose scores say how strongly."""

    usual: Term
    phrases: list[Term]


class _Turn(NamedTuple):
    word: int
    phrase: Term


def _turns(words: Tally, pairs: Runs, place: int) -> Iterator[_Turn]:
    """The pairs in which the word at `place`, 0 or 1, opposes a class that it otherwise supports."""
    scored, tokens, word_P = words.scored, pairs.first + place, pairs.words[:, place]
    within = Tally(dataclasses.replace(pairs.scored, scores=scored.scores[tokens], exact=scored.exact[tokens]))
    for target in range(len(scored.class_names)):
        factors_N = scored.towards(target)
        usual, opposed = words.effects(factors_N), within.effects(-factors_N)
        is_strong_P = np.minimum(usual.means[word_P], opposed.means) >= _LEAST_MEAN * scored.typical_score
        found = np.flatnonzero(is_strong_P & (opposed.texts >= _FEWEST_TEXTS) & ~np.isin(word_P, scored.fillers))
        best = found[np.argsort(-opposed.weights[found], kind="stable")][: _WORDS * _PHRASES]
        yield from map(_Turn, word_P[best].tolist(), within.describe(best.tolist(), target, -factors_N))


def reversals(words: Tally, finder: RunFinder) -> list[Reversal]:
    """The words that neighbours turn round most strongly."""
    pairs = finder.runs(2, _FEWEST_TEXTS)
    turns = [*_turns(words, pairs, 0), *_turns(words, pairs, 1)]
    phrases: dict[tuple[int, str], list[Term]] = {}
    for turn in sorted(turns, key=lambda turn: -turn.phrase.weight):
        listed = phrases.setdefault((turn.word, turn.phrase.target), [])
        # Of "is very bad", both pairs turn "very" round, and the first to come says it all.
        if all(turn.phrase.examples[0].row != phrase.examples[0].row for phrase in listed):
            listed.append(turn.phrase)
    found = []
    for word, name in list(phrases)[:_WORDS]:
        target = words.scored.class_names.index(name)
        (usual,) = words.describe([word], target, words.scored.towards(target))
        found.append(Reversal(usual, phrases[word, name][:_PHRASES]))
    return found
