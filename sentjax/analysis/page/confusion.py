"""Shades a confusion matrix so that the eye goes to the largest confusion."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sentjax.render.pages import SHADES


class MatrixCell(NamedTuple):
    """`shade` is in proportion to the largest confusion. Right answers have none, or they would outshine it."""

    label: str
    predicted: str
    texts: int
    shade: int


class Matrix(NamedTuple):
    """`worst` is the largest confusion, or None if every answer is right."""

    rows: list[list[MatrixCell]]
    worst: MatrixCell | None


def matrix(counts: Sequence[Sequence[int]], names: Sequence[str]) -> Matrix:
    """`counts` has a row for each true class."""
    rows = [[MatrixCell(label, name, texts, 0) for name, texts in zip(names, row)] for label, row in zip(names, counts)]
    confusions = [cell for row in rows for cell in row if cell.label != cell.predicted and cell.texts]
    if not confusions:
        return Matrix(rows, None)
    worst = max(confusions, key=lambda cell: cell.texts)

    def shaded(cell: MatrixCell) -> MatrixCell:
        is_right = cell.label == cell.predicted
        return cell if is_right else cell._replace(shade=math.ceil(SHADES * cell.texts / worst.texts))

    return Matrix([list(map(shaded, row)) for row in rows], shaded(worst))
