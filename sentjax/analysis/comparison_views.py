"""A comparison of two models as tables of text, and as a figure."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sentjax.analysis.comparison import Comparison, Record
from sentjax.render import captions, marks, palette

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from sentjax.render.sheet import Sheet

_WORDS, _MOST_POINTS = 12, 20_000
_PANEL, _PANELS_TOP = 180, 77  # Points.
_COLOURS = {"first": palette.BLUE.hex, "second": palette.ORANGE.hex}


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def rows(comparison: Comparison, table: str, top: int = 10) -> list[list[str]]:
    """The table "summary", or the `top` of "texts" or "words", for the functions of `sentjax.render.grids`."""
    if table == "summary":
        header = ["measure", "value"]
        body = [[name.replace("_", " "), value] for name, value in comparison.summary().items()]
    elif table == "texts":
        header = ["text", "row", "rank correlation", "first says", "second says"]
        columns = ("row", "rank_correlation", "first_label", "second_label")
        body = [[marks.shortened(text["text"], 60), *map(text.get, columns)] for text in comparison.texts()[:top]]
    else:
        header = ["word", "target", "count", "first", "second"]
        body = [[word[name] for name in header] for word in comparison.words()[:top]]
    return [header, *([_cell(value) for value in row] for row in body)]


def _panel(sheet: "Sheet", left: float, title: str, label: str) -> "Axes":
    from sentjax.render.sheet import LINE, QUIET

    sheet.write(left, _PANELS_TOP - 7, title, 7.5, "bold")
    axes = sheet.axes.inset_axes((left, _PANELS_TOP, _PANEL, _PANEL), transform=sheet.axes.transData)
    axes.axvline(0, color=QUIET, linewidth=0.5)
    axes.set(xlim=(-1.08, 1.08), xticks=(-1, 0, 1))
    sheet.restyle(axes.set_xlabel(label), 7.5, QUIET)
    axes.spines[:].set(color=LINE, linewidth=0.6)
    axes.tick_params(labelsize=7, colors=QUIET, length=0, pad=4)
    return axes


def _every_word(sheet: "Sheet", left: float, comparison: Comparison) -> None:
    from sentjax.render.sheet import QUIET

    points = np.concatenate([alignment.relative for alignment in comparison.alignments], axis=1)
    firsts, seconds = points[:, :: 1 + points.shape[1] // _MOST_POINTS]
    axes = _panel(sheet, left, "Every word", "first")
    axes.axhline(0, color=QUIET, linewidth=0.5)
    axes.scatter(firsts, seconds, s=9, color=QUIET, alpha=np.clip(300 / (1 + len(firsts)), 0.1, 0.8), linewidths=0)
    axes.set(ylim=(-1.08, 1.08), yticks=(-1, 0, 1))
    sheet.restyle(axes.set_ylabel("second"), 7.5, QUIET)


def _differences(sheet: "Sheet", left: float, words: Sequence[Record]) -> None:
    axes, places = _panel(sheet, left, "Where they differ most", "mean"), np.arange(len(words))
    means = {side: [word[side] for word in words] for side in _COLOURS}
    axes.hlines(places, means["first"], means["second"], color="#b4b9c0", linewidth=1)
    for side, colour in _COLOURS.items():
        axes.scatter(means[side], places, s=20, color=colour, zorder=3)
    axes.set_yticks(
        places, [sheet.drawable(f"{marks.shortened(word['word'], 13)} ({word['count']})") for word in words]
    )
    for label in axes.get_yticklabels():
        sheet.restyle(label, 7.5)
    axes.set_ylim(_WORDS - 0.4, -0.6)


def _footnotes(summary: Record, target: str) -> list[str]:
    scale = summary["scale"].replace("_", "-")
    lines = [f"Scores are of the {scale} of {marks.shortened(target, 30)}, relative to the largest in each text."]
    if summary["estimated"]:
        lines.append(
            f"{marks.ESTIMATE_SIGN} In {captions.count(summary['estimated'], 'text')}, all but the strongest scores "
            f"are estimates. On the strongest, the estimates were off by {_cell(summary['estimate_error'])} on average."
        )
    return lines


def figure(comparison: Comparison) -> "Figure":
    """Every word's relative score in one model against the other, and the words on which they differ most."""
    from sentjax.render.figures import MARGIN
    from sentjax.render.sheet import QUIET, Sheet

    summary, words = comparison.summary(), comparison.words()[:_WORDS]
    targets = {alignment.first.target for alignment in comparison.alignments if alignment.spans}
    target = str(*targets) if len(targets) == 1 else "the predicted class"
    sheet = Sheet([target, *comparison.names, *(word["word"] for word in words)])
    title = f"Mean rank correlation {_cell(summary['rank_correlation'])}"
    sheet.write(MARGIN, 22, f"{title}, over {captions.count(summary['compared'], 'text')}", 9.5, "bold")
    for y, (side, colour) in zip((37, 49), _COLOURS.items()):
        sheet.fill([(MARGIN, y - 6, MARGIN + 6, y)], [colour])
        name = marks.shortened(summary[side], 80)
        sheet.write(MARGIN + 10, y, f"{side}: {name}; mask: {summary[f'{side}_mask']}", 7.5)
    _every_word(sheet, MARGIN + 30, comparison)
    _differences(sheet, sheet.width - MARGIN - _PANEL, words)
    y = _PANELS_TOP + _PANEL + 28
    for line in _footnotes(summary, target):
        y += 10
        sheet.write(MARGIN, y, line, 7, colour=QUIET)
    return sheet.finish(y + MARGIN)
