"""What a classifier says of each row of a data set, and which of its answers are wrong."""

import numpy as np

from sentjax.datasets import Examples
from sentjax.explanation import Prediction


class AnswerSheet:
    """Arrays with an entry for each row, filled in by `record` in any order.

    `predicted` is a class's number, or -1 for a row that is blank or got no answer. `confidence` is its probability.
    """

    def __init__(self, examples: Examples) -> None:
        self.labels = examples.labels
        self.predicted = np.full(len(examples), -1)
        self.confidence = np.zeros(len(examples))
        self.probabilities = np.zeros((len(examples), len(examples.class_names)))
        self.notes: dict[int, str] = {}

    def record(self, row: int, prediction: Prediction) -> None:
        if prediction.note:
            self.notes[row] = prediction.note
        if prediction.label is not None and prediction.text.strip():
            self.predicted[row] = prediction.class_names.index(prediction.label)
            self.confidence[row] = prediction.probability
            self.probabilities[row] = prediction.probabilities

    @property
    def judged(self) -> np.ndarray:
        """Which rows have both a label and an answer. All metrics are of these."""
        return (self.labels >= 0) & (self.predicted >= 0)

    @property
    def right(self) -> np.ndarray:
        return self.judged & (self.labels == self.predicted)

    def is_wrong(self, row: int) -> bool:
        return bool(self.labels[row] >= 0 and self.predicted[row] not in (-1, self.labels[row]))

    def mistakes(self) -> list[int]:
        """The rows with a wrong answer, the most confident first."""
        rows = np.flatnonzero(self.judged & ~self.right)
        return rows[np.argsort(-self.confidence[rows], kind="stable")].tolist()

    def doubts(self) -> list[int]:
        """The rows that the classifier could read, the least confident first."""
        return [row for row in np.argsort(self.confidence, kind="stable").tolist() if row not in self.notes]
