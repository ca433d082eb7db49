"""Explanations as Matplotlib figures, seven inches wide. Each part is drawn below a `y`, and returns its bottom."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from sentjax.explanation import Explanation
from sentjax.render import capacity, captions, marks, turns
from sentjax.render.sheet import QUIET, WRONG, Sheet, tint
from sentjax.storage import atomic

MARGIN = 12
_BARS_HEIGHT, _RAMP_STEPS, _LISTED = 62, 40, 5
_ESTIMATE_OPACITY = 0.45


def legend(sheet: Sheet, y: float, sides: marks.Sides, peak: str, statuses: list[str]) -> float:
    """The scale of colours, which reaches `peak` at both ends, and the marks of `statuses`."""
    y += 12
    x = sheet.write(MARGIN, y, marks.shortened(sides.left.meaning, 30), 7.5)
    x = sheet.write(x + 5, y, peak, 7, colour=QUIET) + 4
    steps = range(_RAMP_STEPS + 1)
    boxes = [(x + 2 * step, y - 6, x + 2 * step + 3, y + 1) for step in steps]
    sheet.fill(boxes, [tint(sides.position(2 * step / _RAMP_STEPS - 1), sides) for step in steps])
    x = sheet.write(x + 2 * _RAMP_STEPS + 7, y, peak, 7, colour=QUIET)
    x = sheet.write(x + 5, y, marks.shortened(sides.right.meaning, 30), 7.5)
    for status in statuses:
        x += 16
        if x + sheet.measure(marks.STATUSES[status], 7.5) > sheet.width - MARGIN:
            x, y = MARGIN, y + 12
        x = sheet.marked(x, y, marks.STATUSES[status], 7.5, status)
    return y + 4


def _bar_colour(side: marks.Side, exact: bool) -> tuple[float, float, float, float]:
    return to_rgba(side.colour.hex, 1 if exact else _ESTIMATE_OPACITY)


def _name_bars(sheet: Sheet, axes: Axes, tokens: Sequence[str], room: float) -> float:
    """Writes each token under its bar, slanted unless all fit in `room`. Returns the height that they take."""
    names = [sheet.drawable(marks.shortened(token, 14)) for token in tokens]
    longest = max(sheet.measure(name, 7.5) for name in names)
    axes.set_xticks(range(1, len(names) + 1), names)
    axes.tick_params("x", length=0, pad=4)
    for label in axes.get_xticklabels():
        sheet.restyle(label, 7.5)
    if longest + 2 < room:
        return 12
    for label in axes.get_xticklabels():
        label.set(rotation=55, ha="right", va="center", rotation_mode="anchor")
    return 6 + 0.82 * longest


def _bars(sheet: Sheet, y: float, explanation: Explanation, sides: marks.Sides) -> float:
    count, left = len(explanation.scores), MARGIN + 42
    width = min(sheet.width - MARGIN - left, 40 * count)
    axes = sheet.axes.inset_axes((left, y + 10, width, _BARS_HEIGHT), transform=sheet.axes.transData)
    heights = [sides.position(score) for score in explanation.scores]
    colours = [_bar_colour(sides.of(score), exact) for score, exact in zip(explanation.scores, explanation.exact)]
    axes.vlines(range(1, count + 1), 0, heights, colours, linewidths=max(0.7 * width / count, 0.7), capstyle="butt")
    axes.axhline(0, color=QUIET, linewidth=0.5)
    axes.set_xlim(0.5, count + 0.5)
    sheet.restyle(axes.set_ylabel("score"), 7.5, QUIET)
    axes.locator_params("y", nbins=4)
    axes.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")  # The colour tells the side.
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.spines["left"].set(color=QUIET, linewidth=0.5)
    axes.tick_params(labelsize=7, colors=QUIET, length=2, width=0.5, pad=2)
    y += 10 + _BARS_HEIGHT
    if marks.has_few_words(explanation):
        return y + _name_bars(sheet, axes, explanation.tokens, width / count)
    axes.locator_params("x", integer=True, min_n_ticks=1)
    sheet.restyle(axes.set_xlabel(f"{explanation.unit} number"), 7.5, QUIET)
    columns = zip(sides, (MARGIN, sheet.width / 2 + 10))
    return max(_strongest(sheet, left, y + 26, explanation, side) for side, left in columns)


def _strongest(sheet: Sheet, left: float, y: float, explanation: Explanation, side: marks.Side) -> float:
    """The strongest tokens of one side, in a column that is half of the sheet wide."""
    largest = max(map(abs, explanation.scores))
    right = left + sheet.width / 2 - MARGIN - 10
    bar_start = left + 80 if explanation.unit == "word" else right - 80
    longest_bar = right - bar_start - 36
    y += 10
    sheet.write(left, y, marks.shortened(side.meaning, 30), 7.5, "bold")
    for token in marks.strongest(explanation, side.sign, _LISTED):
        y += 11
        sheet.write(left, y, sheet.fitted(token.text, 7.5, bar_start - left - 4), 7.5)
        bar_end = bar_start + longest_bar * abs(token.score) / largest
        sheet.fill([(bar_start, y - 6, bar_end, y)], [_bar_colour(side, token.exact)])
        sheet.write(right, y, marks.strength(token.score, token.exact), 7, colour=QUIET, align="right")
    return y + 3


def _turns(sheet: Sheet, y: float, explanation: Explanation, sides: marks.Sides) -> float:
    """Two bars for each strong interaction, which go left or right from a common line."""
    listed, middle, reach = turns.strongest(explanation), 0.74 * sheet.width, 0.18 * sheet.width
    y += 18
    sheet.write(MARGIN, y, turns.TITLE if listed else turns.NONE, 7.5, "bold")
    if listed:
        sheet.write(middle - 4, y, marks.shortened(sides.left.meaning, 28), 7, colour=QUIET, align="right")
        sheet.write(middle + 4, y, marks.shortened(sides.right.meaning, 28), 7, colour=QUIET)
    for turn in listed:
        y += 5
        sheet.rule(MARGIN, sheet.width - MARGIN, y)
        sheet.write(MARGIN, y + 17, sheet.fitted(turn.heading, 8.5, 0.33 * sheet.width), 8.5)
        sheet.fill([(middle - 0.3, y, middle + 0.3, y + 27)], [QUIET])
        for case in turn.cases:
            y += 11
            condition = sheet.fitted(case.condition, 7.5, 0.15 * sheet.width)
            sheet.write(middle - reach - 24, y, condition, 7.5, colour=QUIET, align="right")
            end = middle + reach * sides.position(case.score) / turns.peak(listed)
            sheet.fill([(middle, y - 6, end, y + 1)], [sides.of(case.score).colour.hex])
            x, align = (end + 3, "left") if end >= middle else (end - 3, "right")
            sheet.write(x, y, marks.strength(case.score), 7, colour=QUIET, align=align)
    return y + 5


def _header(sheet: Sheet, y: float, card: captions.Card) -> float:
    y += 10
    end = sheet.write(MARGIN, y, marks.shortened(captions.verdict(card.explanation), 60), 9.5, "bold")
    if card.objection:
        colour = WRONG if card.is_wrong else QUIET
        end = sheet.write(end + 8, y, marks.shortened(card.objection, 40), 8, "bold", colour)
    if card.explanation.scores:
        caption, right = sheet.drawable(captions.method(card.explanation)), sheet.width - MARGIN
        if end + 12 + sheet.measure(caption, 7) > right:
            y += 12
        sheet.write(right, y, caption, 7, colour=QUIET, align="right")
    return y


def _text_size(text: str) -> float:
    if len(text) <= 600:
        return 10.5
    return 9 if len(text) <= 3000 else 7.5


def _card(sheet: Sheet, y: float, card: captions.Card) -> float:
    explanation, right = card.explanation, sheet.width - MARGIN
    parts, sides = marks.pieces(explanation), marks.sides_of(explanation)
    y = _header(sheet, y, card)
    y = sheet.paragraph(MARGIN, right, y + 8, parts, _text_size(explanation.text), sides)
    for line in filter(None, (captions.estimates(explanation, "those in boxes"), explanation.note, card.remark)):
        y = sheet.paragraph(MARGIN, right, y + 3, [marks.Piece(line)], 7.5, sides)
    if not explanation.scores:
        return y
    y = legend(sheet, y + 2, sides, marks.strength(marks.peak(parts)), marks.statuses(parts))
    y = _bars(sheet, y, explanation, sides)
    return y if explanation.interactions is None else _turns(sheet, y, explanation, sides)


def figure(
    explanations: Sequence[Explanation], remarks: Iterable[str] = (), labels: Iterable[str | None] = ()
) -> Figure:
    """Each explanation's text, remark, legend and bar chart, one under another. `labels` are the true classes."""
    capacity.FIGURE.check([explanation.text for explanation in explanations])
    cards = captions.cards(explanations, remarks, labels)
    sheet = Sheet(
        text for card in cards for text in (card.explanation.text, card.remark, *card.explanation.class_names)
    )
    y: float = MARGIN
    for number, card in enumerate(cards):
        if number:
            sheet.rule(MARGIN, sheet.width - MARGIN, y + 10)
            y += 20
        y = _card(sheet, y, card)
    return sheet.finish(y + MARGIN)


def write(drawn: Figure, path: str | Path, format: str) -> None:
    # Hinting would change the widths that the lines were laid out with.
    with atomic(path) as scratch, matplotlib.rc_context({"text.hinting": "none"}):
        drawn.savefig(scratch, format=format, dpi=220)
