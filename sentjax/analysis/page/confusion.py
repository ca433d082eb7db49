"""Shades a confusion matrix so that the eye goes to the largest confusion."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sentjax.render.pages import SHADES

_MOST_CLASSES = 30


class MatrixCell(NamedTuple):
    """`shade` is in proportion to the largest confusion. Right answers have none, or they would outshine it."""

    label: str
    predicted: str
    texts: int
    shade: int


class Matrix(NamedTuple):
    """`names` are the classes that are shown. `worst` is the largest confusion, or None if every answer is right."""

    names: list[str]
    rows: list[list[MatrixCell]]
    worst: MatrixCell | None


def matrix(counts: Sequence[Sequence[int]], names: Sequence[str]) -> Matrix:
    """`counts` has a row for each true class. Of very many classes, those in the largest confusions are shown."""
    mistakes_CC = np.array(counts) * ~np.eye(len(names), dtype=bool)
    largest_C = np.maximum(mistakes_CC.max(axis=0), mistakes_CC.max(axis=1))
    shown = sorted(np.argsort(-largest_C, kind="stable")[:_MOST_CLASSES].tolist())
    rows = [[MatrixCell(names[row], names[column], counts[row][column], 0) for column in shown] for row in shown]
    shown_names = [names[number] for number in shown]
    confusions = [cell for row in rows for cell in row if cell.label != cell.predicted and cell.texts]
    if not confusions:
        return Matrix(shown_names, rows, None)
    worst = max(confusions, key=lambda cell: cell.texts)

    def shaded(cell: MatrixCell) -> MatrixCell:
        is_right = cell.label == cell.predicted
        return cell if is_right else cell._replace(shade=math.ceil(SHADES * cell.texts / worst.texts))

    return Matrix(shown_names, [list(map(shaded, row)) for row in rows], shaded(worst))
