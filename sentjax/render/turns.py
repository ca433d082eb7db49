"""The strongest interactions of an explanation, each told as what one word does to another's score."""

import heapq
from typing import TYPE_CHECKING, NamedTuple

from sentjax.render import marks

if TYPE_CHECKING:
    from sentjax.explanation import Explanation, Interaction

_LISTED, _WIDTH = 4, 16
_FAINT = 0.05  # An interaction below this share of the largest score is left out.
TITLE = "How words change each other"
NONE = "No word changes a nearby word's score by much."


class Case(NamedTuple):
    """A word's `score` under a `condition`, such as being without another word."""

    condition: str
    score: float


class Turn(NamedTuple):
    """The score of `word`, `without` its `partner` and `beside` it."""

    word: str
    partner: str
    without: float
    beside: float

    @property
    def heading(self) -> str:
        verb = "strengthens" if abs(self.beside) > abs(self.without) else "weakens"
        is_reversed = self.beside * self.without < 0 and abs(self.beside) >= _FAINT * abs(self.without)
        return f"“{self.partner}” {'turns' if is_reversed else verb} “{self.word}”"

    @property
    def cases(self) -> tuple[Case, Case]:
        return Case(f"without “{self.partner}”", self.without), Case(f"with “{self.partner}”", self.beside)


def _turn(explanation: "Explanation", interaction: "Interaction") -> Turn:
    """Either word's score moves by as much. The one that says more without the other is taken to be acted on."""
    scores = explanation.scores
    pair = (interaction.first, interaction.second)
    partner, word = sorted(pair, key=lambda token: abs(scores[token] - interaction.score))
    names = [marks.shortened(explanation.tokens[token], _WIDTH) for token in (word, partner)]
    return Turn(names[0], names[1], scores[word] - interaction.score, scores[word])


def strongest(explanation: "Explanation") -> list[Turn]:
    least = _FAINT * max(map(abs, explanation.scores), default=0)
    strong = (each for each in explanation.interactions or () if abs(each.score) > least)
    return [_turn(explanation, each) for each in heapq.nlargest(_LISTED, strong, lambda each: abs(each.score))]


def peak(turns: list[Turn]) -> float:
    """The size of score that gets the longest bar."""
    return max((abs(case.score) for turn in turns for case in turn.cases), default=1)
