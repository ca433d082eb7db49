"""Explanations in a terminal."""

import itertools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sentjax.printing import plain
from sentjax.render import captions, marks, turns

if TYPE_CHECKING:
    from sentjax.explanation import Explanation, Prediction

_HAN = re.compile(f"[{marks.HAN}]")

_BOLD, _DIM, _STRUCK_OUT = "1", "2", "7;9"
_STATUS_STYLES = {"unknown": "4", "dropped": "2", "unread": "2;9"}
_STATUS_SIGNS = {"unknown": "?", "dropped": "x", "unread": "~"}
_FAINT = 0.05  # A score below this share of the largest is left unmarked.
_LISTED, _LISTED_WIDTH = 5, 40


def _line(text: str) -> str:
    return plain(" ".join(text.split()))


def _styled(text: str, *codes: str) -> str:
    """Styles each line apart, since a background that spans a line break floods the rest of the line."""
    style = ";".join(filter(None, codes))
    return "\n".join(f"\x1b[{style}m{line}\x1b[0m" if style and line else line for line in text.split("\n"))


def _heading(prediction: "Prediction", colour: bool) -> str:
    return _styled(_line(captions.verdict(prediction)), _BOLD if colour else "")


def _background(share: float, sides: marks.Sides) -> str:
    """Black on a colour, for a score that is `share` of the largest, from -1 to 1."""
    if abs(share) < _FAINT:
        return ""
    ramp = sides.of(share).colour.ramp
    step = min(int(abs(share) * len(ramp)), len(ramp) - 1)
    return f"38;5;16;48;5;{ramp[step]}"


def _coloured(parts: Sequence[marks.Piece], sides: marks.Sides) -> list[str]:
    """The text, and its legend."""
    peak, text = marks.peak(parts), []
    for part, is_verified in zip(parts, marks.verified(parts)):
        background = _background((part.score or 0) / peak, sides)
        weight = _BOLD if is_verified else ""
        text.append(_styled(plain(part.text), weight, background, _STATUS_STYLES.get(part.status, "")))
    ramp = "".join(_styled(" ", _background(sides.position(step / 10), sides)) for step in range(-9, 10, 2))
    end = marks.strength(peak)
    scale = f"{_line(sides.left.meaning)} {end} {ramp} {end} {_line(sides.right.meaning)}"
    keys = [_styled(marks.STATUSES[name], _STATUS_STYLES[name]) for name in marks.statuses(parts)]
    return ["".join(text), "  ".join([scale, *keys])]


def _annotated(parts: Sequence[marks.Piece]) -> list[str]:
    """The text with scores in brackets, and its legend if it needs one."""
    peak, text, follows_token = marks.peak(parts), [], False
    for part in parts:
        score = part.score or 0
        tag = marks.signed(score, peak, part.exact) if abs(score) >= _FAINT * peak else ""
        tag += _STATUS_SIGNS.get(part.status, "")
        if follows_token and part.score is not None and _HAN.match(part.text):
            text.append(" ")  # Or a score would seem to cover both words.
        follows_token = part.score is not None
        text.append(plain(part.text))
        if tag and part.text.strip():
            text.append(f"[{tag}]")
    legend = "  ".join(f"[{_STATUS_SIGNS[name]}] {marks.STATUSES[name]}" for name in marks.statuses(parts))
    return ["".join(text), legend] if legend else ["".join(text)]


def _listed(explanation: "Explanation", side: marks.Side) -> str:
    largest = max(map(abs, explanation.scores))
    entries = [
        f"{plain(marks.shortened(token.text, _LISTED_WIDTH))} {marks.signed(token.score, largest, token.exact)}"
        for token in marks.strongest(explanation, side.sign, _LISTED)
    ]
    return f"{_line(side.meaning)}: {', '.join(entries) or 'nothing'}"


def _turns(explanation: "Explanation", colour: bool) -> list[str]:
    """A line for each strong interaction, in which the word has the colour of its score in each case."""
    listed, sides = turns.strongest(explanation), marks.sides_of(explanation)
    peak = turns.peak(listed)

    def told(word: str, case: turns.Case) -> str:
        scored = _line(f"{word}[{marks.signed(case.score, peak)}]")
        return f"{_styled(scored, _background(case.score / peak, sides) if colour else '')} {_line(case.condition)}"

    lines = [f"{_line(turn.heading)}: {', '.join(told(turn.word, case) for case in turn.cases)}" for turn in listed]
    return lines or [turns.NONE]


def show(explanation: "Explanation", colour: bool, remark: str = "") -> str:
    """A heading, the text with its scores as colours or else in brackets, a legend, and the strongest tokens."""
    heading = _heading(explanation, colour)
    if explanation.scores:
        parts, sides = marks.pieces(explanation), marks.sides_of(explanation)
        lines = [heading + "  " + _styled(_line(captions.method(explanation)), _DIM if colour else "")]
        lines += _coloured(parts, sides) if colour else _annotated(parts)
        lines += [_listed(explanation, sides.of(1)), _listed(explanation, sides.of(-1))]
        if explanation.interactions is not None:
            lines += _turns(explanation, colour)
    else:
        lines = [heading, plain(marks.shortened(explanation.text, 200))]
    estimates = captions.estimates(explanation, "those in bold" if colour else "those without that sign")
    note = f"note: {explanation.note}" if explanation.note else ""
    lines += [_line(footer) for footer in (estimates, note, remark) if footer]
    return "\n".join(lines) + "\n"


def strike(prediction: "Prediction", spans: list[tuple[int, int]], colour: bool, remark: str) -> str:
    """A heading, the text with ordered spans struck out or else as in `[-word-]`, and a remark."""
    edges = [0, *itertools.chain.from_iterable(spans), len(prediction.text)]
    parts = [plain(prediction.text[start:end]) for start, end in itertools.pairwise(edges)]
    parts[1::2] = [_styled(part, _STRUCK_OUT) if colour else f"[-{part}-]" for part in parts[1::2]]
    return "\n".join([_heading(prediction, colour), "".join(parts), _line(remark), ""])
