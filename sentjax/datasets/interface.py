"""The interface of a named data set, and the table of them."""

import abc
from collections.abc import Callable
from typing import ClassVar, TypeVar

from sentjax.datasets.examples import Examples
from sentjax.errors import UserError, check_choice
from sentjax.registry import Registry

PARTS = ("train", "validation", "test", "unlabelled", "phrases")


class DataSet(abc.ABC):
    """Texts under a name that `data` and `--data` take. It is made with no arguments, and must be quick to make.

    Attributes:
        parts: What `load` can give: "train", and any others of `PARTS`. A missing validation or test set is held out
            of the training set. "phrases" is a larger training set, which the setting of that name chooses.
        unlabelled_are_neutral: Whether its unlabelled texts are known to take no side, as the loss `neutral` needs.
        group_by: A column of the training set. Rows that share a value in it are held out together.
        label_names: The classes of the labels 0, 1, ... in the file that the set is made from, for recipes that may
            be pointed at a copy of that file.
    """

    parts: ClassVar[tuple[str, ...]] = ("train",)
    group_by: ClassVar[str | None] = None
    unlabelled_are_neutral: ClassVar[bool] = False
    label_names: ClassVar[tuple[str, ...]] = ()

    @abc.abstractmethod
    def load(self, part: str) -> Examples:
        """One of `parts`, with the same rows in the same order every time."""


DATASETS = Registry[type[DataSet]]("data set")
DataSetType = TypeVar("DataSetType", bound=type[DataSet])


def register_dataset(name: str) -> Callable[[DataSetType], DataSetType]:
    """Decorates a subclass of `DataSet`, so that every command knows it by this name."""

    def add(dataset: DataSetType) -> DataSetType:
        if not (isinstance(dataset, type) and issubclass(dataset, DataSet)):
            raise UserError(f"The data set {name!r} is no subclass of sentjax.datasets.DataSet; make it one.")
        for part in dataset.parts:
            check_choice(f"part of {name}", part, PARTS)
        if "train" not in dataset.parts:
            raise UserError(f"The data set {name!r} has no training set; add 'train' to its `parts`.")
        DATASETS.add(name, dataset)
        return dataset

    return add
