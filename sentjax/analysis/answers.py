"""What a classifier says of each row of a data set, and which of its answers are wrong."""

import functools

import numpy as np

from sentjax.analysis.lenses import Lens
from sentjax.datasets import Examples
from sentjax.explanation import Prediction


class AnswerSheet:
    """Arrays with an entry for each row, filled in by `record` in any order.

    `predicted` is the number of the lens's leading class, or -1 for a row that is blank or got no answer. `confidence`
    is its probability.
    """

    def __init__(self, examples: Examples, lens: Lens) -> None:
        self.labels, self.labelled, self.lens = examples.labels, examples.labelled, lens
        self.predicted = np.full(len(examples), -1)
        self.confidence = np.zeros(len(examples))
        self.probabilities = np.zeros((len(examples), len(examples.class_names)))
        self.notes: dict[int, str] = {}

    def record(self, row: int, prediction: Prediction) -> None:
        if prediction.note:
            self.notes[row] = prediction.note
        if prediction.label is not None and prediction.text.strip():
            self.predicted[row] = self.lens.leader(prediction)
            self.confidence[row] = self.lens.confidence(prediction)
            self.probabilities[row] = prediction.probabilities
            vars(self).pop("given", None)

    @functools.cached_property
    def given(self) -> np.ndarray:
        """[rows, classes]: the classes of each answer."""
        return self.lens.given(self.probabilities) & (self.predicted >= 0)[:, None]

    @functools.cached_property
    def true(self) -> np.ndarray:
        """[rows, classes]: the classes of each label."""
        return self.lens.true(self.labels) & self.labelled[:, None]

    @property
    def judged(self) -> np.ndarray:
        """Which rows have both a label and an answer. All metrics are of these."""
        return self.labelled & (self.predicted >= 0)

    @property
    def right(self) -> np.ndarray:
        return self.judged & self.lens.right(self.labels, self.probabilities)

    def gravity(self, row: int) -> float | None:
        """How bad a row's answer is, or None if it is not wrong."""
        case = self.labels[row : row + 1], self.probabilities[row : row + 1]
        if not self.labelled[row] or self.predicted[row] < 0 or self.lens.right(*case)[0]:
            return None
        return float(self.lens.gravity(*case)[0])

    def mistakes(self) -> list[int]:
        """The rows with a wrong answer, the worst first."""
        rows = np.flatnonzero(self.judged & ~self.right)
        gravity = self.lens.gravity(self.labels[rows], self.probabilities[rows])
        return rows[np.argsort(-gravity, kind="stable")].tolist()

    def doubts(self) -> list[int]:
        """The rows that the classifier could read, the least confident first."""
        return [row for row in np.argsort(self.confidence, kind="stable").tolist() if row not in self.notes]
