"""Explanations in a terminal."""

import itertools
import re
from typing import TYPE_CHECKING

from sentjax.printing import plain
from sentjax.render import marks

if TYPE_CHECKING:
    from sentjax.explanation import Explanation, Prediction

_RAMPS = {"blue": (195, 153, 117, 75, 33), "orange": (230, 223, 216, 215, 208)}  # Of a terminal's 256 colours.
_STYLES = {"unknown": "4", "dropped": "2", "unread": "2;9"}
_SIGNS = {"unknown": "?", "dropped": "x", "unread": "~"}
_FAINT = 0.05  # A score below this share of the largest is left unmarked.
_LISTED, _LISTED_WIDTH = 5, 40

_HAN = re.compile(f"[{marks.HAN}]")


def _line(text: str) -> str:
    return plain(" ".join(text.split()))


def _styled(text: str, *codes: str) -> str:
    """Styles each line apart, since a background that spans a line break floods the rest of the line."""
    style = ";".join(filter(None, codes))
    return "\n".join(f"\x1b[{style}m{line}\x1b[0m" if style and line else line for line in text.split("\n"))


def _background(share: float, sides: marks.Sides) -> str:
    """Black on a colour, for a score that is `share` of the largest, from -1 to 1."""
    ramp = _RAMPS[sides[share > 0].colour]
    return "" if abs(share) < _FAINT else f"38;5;16;48;5;{ramp[min(int(abs(share) * len(ramp)), len(ramp) - 1)]}"


def _coloured(parts: list[marks.Piece], sides: marks.Sides) -> list[str]:
    peak = marks.peak(parts)
    text = "".join(
        _styled(plain(part.text), _background((part.score or 0) / peak, sides), _STYLES.get(part.status, ""))
        for part in parts
    )
    ramp = "".join(_styled(" ", _background(step / 10, sides)) for step in range(-9, 10, 2))
    scale = f" {ramp} ".join(marks.ends(parts))
    keys = [_styled(marks.STATUSES[name], _STYLES[name]) for name in marks.statuses(parts)]
    return [text, "  ".join([f"{_line(sides[0].meaning)} {scale} {_line(sides[1].meaning)}", *keys])]


def _annotated(parts: list[marks.Piece]) -> list[str]:
    peak, text, touches = marks.peak(parts), [], False
    for part in parts:
        shown = abs(part.score or 0) >= _FAINT * peak
        tag = (marks.number(part.score or 0, peak) if shown else "") + _SIGNS.get(part.status, "")
        if touches and part.score is not None and _HAN.match(part.text):  # Or a score would seem to cover both words.
            text.append(" ")
        touches = part.score is not None
        text.append(plain(part.text) + (f"[{tag}]" if tag and part.text.strip() else ""))
    legend = "  ".join(f"[{_SIGNS[name]}] {marks.STATUSES[name]}" for name in marks.statuses(parts))
    return ["".join(text), *filter(None, [legend])]


def _listed(explanation: "Explanation", side: marks.Side, sign: int) -> str:
    largest = max(map(abs, explanation.scores))
    entries = [
        f"{plain(marks.shortened(token, _LISTED_WIDTH))} {marks.number(score, largest)}"
        for token, score in marks.strongest(explanation, sign, _LISTED)
    ]
    return f"{_line(side.meaning)}: {', '.join(entries) or 'nothing'}"


def show(explanation: "Explanation", colour: bool, remark: str = "") -> str:
    """A heading, the text with its scores as colours or else in brackets, a legend, and the strongest tokens."""
    lines = [_styled(_line(marks.verdict(explanation)), "1" * colour)]
    if explanation.scores:
        parts, sides = marks.pieces(explanation), marks.sides_of(explanation)
        lines[0] += "  " + _styled(_line(marks.caption(explanation)), "2" * colour)
        lines += _coloured(parts, sides) if colour else _annotated(parts)
        lines += [_listed(explanation, sides[1], 1), _listed(explanation, sides[0], -1)]
    else:
        lines.append(plain(marks.shortened(explanation.text, 200)))
    lines += [f"note: {_line(explanation.note)}"] if explanation.note else []
    return "\n".join([*lines, *filter(None, [_line(remark)])]) + "\n"


def strike(prediction: "Prediction", spans: list[tuple[int, int]], colour: bool, remark: str) -> str:
    """A heading, the text with ordered spans struck out or else as in `[-word-]`, and a remark."""
    edges = [0, *itertools.chain.from_iterable(spans), len(prediction.text)]
    parts = [plain(prediction.text[start:end]) for start, end in itertools.pairwise(edges)]
    parts[1::2] = [_styled(part, "7;9") if colour else f"[-{part}-]" for part in parts[1::2]]
    return "\n".join([_styled(_line(marks.verdict(prediction)), "1" * colour), "".join(parts), _line(remark), ""])
