"""Lines up two explanations of one text by character span."""

import dataclasses
from typing import NamedTuple

import numpy as np

from sentjax.explanation import Explanation

_FEWEST_WORDS = 3  # Two words always have a rank correlation of 1 or -1.


class Alignment(NamedTuple):
    """Two explanations of one text, with their `scores` and `exact` [2, spans] on the `spans` that both have read.

    `correlation` is Spearman's, or None where there are under three spans or a model scores them all alike.
    """

    first: Explanation
    second: Explanation
    spans: list[tuple[int, int]]
    scores: np.ndarray
    exact: np.ndarray
    correlation: float | None

    @property
    def tokens(self) -> list[str]:
        return [self.first.text[start:end] for start, end in self.spans]

    @property
    def relative(self) -> np.ndarray:
        """[2, spans]: each model's scores over its largest in this text, since models differ in confidence."""
        largest = np.abs(self.scores).max(axis=1, keepdims=True, initial=0)
        return self.scores / np.where(largest > 0, largest, 1)


class _Token(NamedTuple):
    start: int
    end: int
    side: int
    score: float
    exact: bool


@dataclasses.dataclass
class _Stretch:
    """Tokens that overlap. `scores` has a sum for each side that has a token there."""

    start: int
    end: int
    scores: dict[int, float] = dataclasses.field(default_factory=dict)
    estimated: set[int] = dataclasses.field(default_factory=set)

    def add(self, token: _Token) -> None:
        self.end = max(self.end, token.end)
        self.scores[token.side] = self.scores.get(token.side, 0) + token.score
        if not token.exact:
            self.estimated.add(token.side)


def _tokens_read(explanation: Explanation, side: int) -> list[_Token]:
    columns = zip(explanation.spans, explanation.scores, explanation.exact, explanation.status)
    return [_Token(*span, side, score, exact) for span, score, exact, status in columns if status != "unread"]


def align(first: Explanation, second: Explanation) -> Alignment:
    """Joins tokens that overlap, as where the models cut Chinese differently, and adds up each model's scores there."""
    from scipy.stats import spearmanr

    stretches: list[_Stretch] = []
    for token in sorted(_tokens_read(first, 0) + _tokens_read(second, 1)):
        if not stretches or token.start >= stretches[-1].end:
            stretches.append(_Stretch(token.start, token.end))
        stretches[-1].add(token)
    shared = [stretch for stretch in stretches if len(stretch.scores) == 2]
    scores = np.array([[stretch.scores[side] for stretch in shared] for side in (0, 1)], float)
    exact = np.array([[side not in stretch.estimated for stretch in shared] for side in (0, 1)], bool)
    can_rank = len(shared) >= _FEWEST_WORDS and np.ptp(scores, axis=1).all()
    correlation = float(spearmanr(*scores).statistic) if can_rank else None
    return Alignment(first, second, [(stretch.start, stretch.end) for stretch in shared], scores, exact, correlation)
