"""The forms that labels take, and how each is read from a table. Axes: B texts, C classes."""

import abc
from collections.abc import Sequence

import numpy as np

from sentjax import tables
from sentjax.errors import UserError
from sentjax.tables import Table

NO_LABEL = -1
NONE_APPLIES = "no label"
_STRATA = 5


class Labelling(abc.ABC):
    """Labels are an array with an entry for each text, of a form that the subclass fixes.

    Attributes:
        form: what each text has, as messages say it.
        several: whether a text can have any number of labels, so that an empty cell means that none applies.
        too_few: what to ask of data that is too small to train on.
    """

    form: str
    several = False
    too_few = "give more"

    @abc.abstractmethod
    def class_names(self, table: Table) -> tuple[str, ...]:
        """The names of the outputs of a model that learns these labels."""

    @abc.abstractmethod
    def read(self, table: Table, class_names: Sequence[str]) -> np.ndarray:
        """The labels of a table's rows."""

    @abc.abstractmethod
    def missing(self, count: int, class_names: Sequence[str]) -> np.ndarray:
        """The labels of texts that have none."""

    @abc.abstractmethod
    def known(self, labels: np.ndarray) -> np.ndarray:
        """[B]: which texts have a label."""

    @abc.abstractmethod
    def spelt(self, labels: np.ndarray, class_names: Sequence[str]) -> list[str | None]:
        """Each label as a person reads it, or None where there is none."""

    def cells(self, labels: np.ndarray, class_names: Sequence[str]) -> list[str | None]:
        """Each label as a table holds it, so that `read` gives it back."""
        return self.spelt(labels, class_names)

    def agrees(self, spelt: str, given: Sequence[str]) -> bool:
        """Whether a label that is `spelt` so is made of just the `given` names."""
        return [spelt] == list(given)

    @abc.abstractmethod
    def strata(self, labels: np.ndarray) -> np.ndarray:
        """[B]: a number that is the same for texts with like labels. A split holds out a share of each."""


class OneClass(Labelling):
    """[B]: a class's number, or -1."""

    form = "one class"
    too_few = "give 3 or more a class"

    def class_names(self, table: Table) -> tuple[str, ...]:
        return tables.class_names_of(table)

    def read(self, table: Table, class_names: Sequence[str]) -> np.ndarray:
        return tables.match_labels(table, class_names)

    def missing(self, count: int, class_names: Sequence[str]) -> np.ndarray:
        return np.full(count, NO_LABEL, np.int32)

    def known(self, labels: np.ndarray) -> np.ndarray:
        return labels != NO_LABEL

    def spelt(self, labels: np.ndarray, class_names: Sequence[str]) -> list[str | None]:
        return [None if label == NO_LABEL else class_names[label] for label in labels.tolist()]

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return labels


class SeveralLabels(Labelling):
    """[B, C]: 1 where a label applies and 0 where it does not, or -1 throughout."""

    form = "several labels"
    several = True

    def class_names(self, table: Table) -> tuple[str, ...]:
        return tables.label_names_of(table)

    def read(self, table: Table, class_names: Sequence[str]) -> np.ndarray:
        return tables.label_indicators(table, class_names)

    def missing(self, count: int, class_names: Sequence[str]) -> np.ndarray:
        return np.full((count, len(class_names)), NO_LABEL, np.int8)

    def known(self, labels: np.ndarray) -> np.ndarray:
        return (labels != NO_LABEL).any(axis=1)

    def spelt(self, labels: np.ndarray, class_names: Sequence[str]) -> list[str | None]:
        return [None if names is None else ", ".join(names) or NONE_APPLIES for names in _lists(labels, class_names)]

    def cells(self, labels: np.ndarray, class_names: Sequence[str]) -> list[str | None]:
        return [None if names is None else tables.as_text([*names]) for names in _lists(labels, class_names)]

    def agrees(self, spelt: str, given: Sequence[str]) -> bool:
        return set(spelt.split(", ")) == set(given or [NONE_APPLIES])

    def strata(self, labels: np.ndarray) -> np.ndarray:
        """A text goes by its rarest label, so that every set gets its share of the rare ones."""
        return np.where(labels.any(axis=1), (labels / np.maximum(labels.sum(axis=0), 1)).argmax(axis=1), NO_LABEL)


def _lists(labels_BC: np.ndarray, class_names: Sequence[str]) -> list[list[str] | None]:
    rows = labels_BC.tolist()
    return [None if NO_LABEL in row else [name for name, flag in zip(class_names, row) if flag] for row in rows]


class Number(Labelling):
    """[B]: a number, or NaN."""

    form = "a number"

    def class_names(self, table: Table) -> tuple[str, ...]:
        values = tables.label_numbers(table)
        if len(np.unique(values[self.known(values)])) < 2:
            raise UserError(f"{table.name} has the same number for every text; choose another --label_column.")
        is_named = table.label_column and not table.label_column.startswith(("label", "column "))
        return (str(table.label_column) if is_named else "value",)

    def read(self, table: Table, class_names: Sequence[str]) -> np.ndarray:
        if len(class_names) > 1:
            raise UserError(
                f"The model gives {len(class_names)} numbers for a text, and a label is one; "
                "wrap a function that gives only the one to measure."
            )
        return tables.label_numbers(table)

    def missing(self, count: int, class_names: Sequence[str]) -> np.ndarray:
        return np.full(count, np.nan)

    def known(self, labels: np.ndarray) -> np.ndarray:
        return ~np.isnan(labels)

    def spelt(self, labels: np.ndarray, class_names: Sequence[str]) -> list[str | None]:
        return [None if np.isnan(label) else repr(label).removesuffix(".0") for label in labels.tolist()]

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.quantile(labels, np.linspace(0, 1, _STRATA + 1)[1:-1]), labels)
