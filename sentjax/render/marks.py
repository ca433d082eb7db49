"""What every picture of an explanation shares: its pieces, and what their colours and numbers mean."""

import heapq
import itertools
import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from sentjax.render import palette

if TYPE_CHECKING:
    from sentjax.explanation import Explanation
    from sentjax.tasks import Task

HAN = "\u3400-\u9fff"
STATUSES = {"unknown": "unknown word", "dropped": "dropped stop word", "unread": "not read"}
CLASSLESS_SCALES = ("activation", "attention", "random")  # They do not measure the model's output.
ESTIMATE_SIGN = "≈"
_MOST_NAMED_BARS = 50


class Piece(NamedTuple):
    """A stretch of the text. Between tokens `score` is None, and where `overlap` tokens lie it is their mean."""

    text: str
    score: float | None = None
    status: str = "known"
    overlap: int = 0
    exact: bool = True


def _piece(explanation: "Explanation", text: str, tokens: Sequence[int]) -> Piece:
    if not tokens:
        return Piece(text)
    statuses = {explanation.status[token] for token in tokens}
    return Piece(
        text=text,
        score=sum(explanation.scores[token] for token in tokens) / len(tokens),
        status=statuses.pop() if len(statuses) == 1 else "known",
        overlap=len(tokens),
        exact=all(explanation.exact[token] for token in tokens),
    )


def pieces(explanation: "Explanation") -> list[Piece]:
    """The whole text, cut wherever a token starts or ends."""
    edges = sorted({0, len(explanation.text), *itertools.chain.from_iterable(explanation.spans)})
    place = {edge: number for number, edge in enumerate(edges)}
    covers: list[list[int]] = [[] for _ in edges]
    for token, (start, end) in enumerate(explanation.spans):
        for cover in covers[place[start] : place[end]]:
            cover.append(token)
    stretches = (explanation.text[start:end] for start, end in itertools.pairwise(edges))
    return [_piece(explanation, text, tokens) for text, tokens in zip(stretches, covers)]


def peak(parts: Sequence[Piece]) -> float:
    """The size of score that gets the full colour."""
    return max((abs(piece.score or 0) for piece in parts), default=0) or 1.0


def statuses(parts: Sequence[Piece]) -> list[str]:
    """The ones that a legend must explain."""
    return [name for name in STATUSES if any(part.status == name for part in parts)]


def verified(parts: Sequence[Piece]) -> list[bool]:
    """Which pieces a picture singles out as exact. Where no score is an estimate, that needs no mark."""
    has_estimates = not all(part.exact for part in parts)
    return [has_estimates and part.exact and bool(part.score) for part in parts]


class Side(NamedTuple):
    """What the scores of one sign mean."""

    meaning: str
    colour: palette.Colour
    sign: int


class Sides(NamedTuple):
    """The two ends of a legend. In a chart, `right` points up."""

    left: Side
    right: Side

    def of(self, score: float) -> Side:
        return self.right if score * self.right.sign > 0 else self.left

    def position(self, score: float) -> float:
        """The score with the sign that puts it on its side of a chart."""
        return score * self.right.sign


def sides(task: "Task", target: str | None) -> Sides:
    """For scores that support `target`. Of two classes, each keeps its colour and its side whichever is the target."""
    names = task.class_names
    if task.opposed:
        sign = 1 if target == names[1] else -1
        first = Side(f"supports {names[0]}", palette.ORANGE, -sign)
        return Sides(first, Side(f"supports {names[1]}", palette.BLUE, sign))
    colour = palette.BLUE if target is None else palette.of_class(names.index(target), len(names))
    against, towards = task.effects
    other_colour = palette.ORANGE if len(names) == 1 else palette.GREY
    return Sides(Side(f"{against} {target}", other_colour, -1), Side(f"{towards} {target}", colour, 1))


def sides_of(explanation: "Explanation") -> Sides:
    if explanation.scale in CLASSLESS_SCALES:
        return Sides(Side("scores low", palette.ORANGE, -1), Side("scores high", palette.BLUE, 1))
    return sides(explanation.task, explanation.target)


def has_few_words(explanation: "Explanation") -> bool:
    """Whether a chart has room to name every bar."""
    return explanation.unit == "word" and len(explanation.tokens) <= _MOST_NAMED_BARS


class ScoredToken(NamedTuple):
    text: str
    score: float
    exact: bool


def strongest(explanation: "Explanation", sign: int, count: int) -> list[ScoredToken]:
    """The tokens with the largest scores of one sign, largest first."""
    tokens = map(ScoredToken, explanation.tokens, explanation.scores, explanation.exact)
    return heapq.nlargest(count, (token for token in tokens if sign * token.score > 0), lambda token: abs(token.score))


def signed(score: float, largest: float, exact: bool = True) -> str:
    """A score with its sign, and with enough digits to tell apart scores up to `largest`."""
    prefix = "" if exact else ESTIMATE_SIGN
    if 0 < largest < 0.002:
        return f"{prefix}{score:+.1e}"
    decimals = 2 if largest >= 0.2 else 3 if largest >= 0.02 else 4
    return f"{prefix}{score:+.{decimals}f}"


def strength(score: float, exact: bool = True) -> str:
    """A score's size, for use beside the name of its side. It has two significant digits or more."""
    size, prefix = abs(score), "" if exact else ESTIMATE_SIGN
    if size == 0:
        return f"{prefix}0"
    if size < 1e-4:
        return f"{prefix}{size:.1e}"
    decimals = max(2, 1 - math.floor(math.log10(size)))
    return f"{prefix}{size:.{decimals}f}"


def shortened(text: str, width: int) -> str:
    """On one line, and cut to `width` characters."""
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"


def language(text: str) -> str:
    """The tag "zh" for a text that is largely Chinese, which a browser may otherwise draw in Japanese forms."""
    opening = text[:1000]
    return "zh" if 5 * len(re.findall(f"[{HAN}]", opening)) > len(opening) else ""
