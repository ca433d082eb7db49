"""python experiments/figure4.py [--run=DIR] [--output=figure4.pdf]

Redraws Figure 4 of Rajwadi, Glackin, Wall, Chollet and Cannings, "Explaining Sentiment Classification" (2019), whose
ten texts figure4.tsv quotes. It goes to the terminal, or to an html, png, svg or pdf file.
"""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from absl import app, flags, logging

import sentjax
from sentjax import render
from sentjax.cli.output import wants_colour
from sentjax.errors import check_choice
from sentjax.render import captions, marks, terminal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TARGET = "positive"


def quoted() -> list[dict[str, str]]:
    """Each text's `id`, `text`, `paper_probability` of being positive, and `source`."""
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _probability(explanation: sentjax.Explanation) -> str:
    return f"{explanation.probabilities[explanation.class_names.index(TARGET)]:.4f}"


def table(rows: Sequence[dict[str, str]], explanations: Sequence[sentjax.Explanation]) -> "Figure":
    """The paper's layout, as a Matplotlib figure. Each text is coloured up to its own largest score."""
    from sentjax.render.figures import MARGIN, legend
    from sentjax.render.sheet import INK, Sheet

    sheet, sides = Sheet(row["text"] for row in rows), marks.sides(explanations[0].task, TARGET)
    right, y = sheet.width - MARGIN, MARGIN + 22.0
    columns = (right - 76, right - 38, right)
    sheet.write(MARGIN + 20, y - 6, captions.method(explanations[0]), 7.5, "bold")
    sheet.write(right - 35, y - 16, f"p({TARGET})", 7.5, "bold", align="center")
    for x, name in zip(columns, ("peak", "ours", "paper")):
        sheet.write(x, y - 6, name, 7.5, "bold", align="right")
    sheet.rule(MARGIN, right, y, colour=INK)
    for row, explanation in zip(rows, explanations):
        parts = marks.pieces(explanation)
        sheet.write(MARGIN, y + 13, f"({row['id']})", 8)
        for x, text in zip(columns, (f"{marks.peak(parts):.2f}", _probability(explanation), row["paper_probability"])):
            sheet.write(x, y + 13, text, 8, align="right")
        y = sheet.paragraph(MARGIN + 20, right - 108, y + 3.5, parts, 8.2, sides) + 3.5
        sheet.rule(MARGIN, right, y)
    statuses = marks.statuses([part for explanation in explanations for part in marks.pieces(explanation)])
    return sheet.finish(legend(sheet, y + 3, sides, "peak", statuses) + MARGIN)


def redraw(run: str, output: str | None, colour: bool = False) -> None:
    format = Path(output).suffix.lower().removeprefix(".") if output else None
    if output:
        check_choice("format", format, render.FORMATS)
    rows = quoted()
    explanations = sentjax.load(run).explain([row["text"] for row in rows], target=TARGET)
    remarks = [
        f"Figure 4({row['id']}): p({TARGET}) is {_probability(one)} here, and {row['paper_probability']} in the paper."
        for row, one in zip(rows, explanations)
    ]
    if not output:
        print(*(terminal.show(one, colour, remark) for one, remark in zip(explanations, remarks)), sep="\n")
    elif format == "html":
        render.save(explanations, output, remarks=remarks)
    else:
        from sentjax.render.figures import write

        write(table(rows, explanations), output, str(format))


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)  # Orbax narrates every step at the level that absl starts with.
    try:
        redraw(flags.FLAGS.run, flags.FLAGS.output, wants_colour(flags.FLAGS))
    except sentjax.UserError as error:
        print(f"error: {terminal.plain(str(error))}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    flags.DEFINE_string("run", "imdb", "The bundled model, or a run's folder.")
    flags.DEFINE_string("output", None, "A file to write, in place of the terminal.")
    app.run(main)
