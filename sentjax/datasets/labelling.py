"""Gives rows the classes of a run, through its `label_map` and `label_names`."""

import dataclasses
import logging
from collections.abc import Sequence

import numpy as np

from sentjax.datasets.examples import Examples
from sentjax.datasets.interface import DATASETS
from sentjax.errors import UserError
from sentjax.tables import Table, label_lists, match_labels
from sentjax.tables.cells import listing
from sentjax.tasks import TASKS, Labelling
from sentjax.tasks.labellings import NO_LABEL
from sentjax.text import Pair

log = logging.getLogger(__name__)


def _numbers(label_names: Sequence[str]) -> tuple[str, ...]:
    return tuple(str(number) for number in range(len(label_names)))


def _classes(label_names: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label_names))


def _labels(table: Table, class_names: tuple[str, ...], label_names: Sequence[str], labelling: Labelling) -> np.ndarray:
    if table.labels is None:
        return labelling.missing(len(table.texts), class_names)
    if labelling.several and class_names == tuple(label_names):
        is_numbered = {name for names in label_lists(table) for name in names or ()} <= {*_numbers(label_names)}
        return labelling.read(table, _numbers(label_names) if is_numbered else class_names)
    is_numbered = set(table.labels) <= {*_numbers(label_names), None}
    if not is_numbered or class_names != _classes(label_names):
        return labelling.read(table, class_names)
    numbers = match_labels(table, _numbers(label_names))
    class_of_number = np.array([class_names.index(name) for name in label_names], np.int32)
    return np.where(numbers == NO_LABEL, NO_LABEL, class_of_number[numbers])


def examples_of(
    table: Table, class_names: Sequence[str] | None = None, label_names: Sequence[str] = (), task: str = "multiclass"
) -> Examples:
    """The table's rows, under `class_names` or else under its own classes.

    If `label_names` gave those classes, the labels may also be their numbers.
    """
    labelling = TASKS[task].labelling
    class_names = tuple(labelling.class_names(table) if class_names is None else class_names)
    texts: list[str] = [Pair(*pair) for pair in table.pairs()] if table.pair_column else table.texts
    of_texts = (table.text_column, table.pair_column)
    columns = {name: values for name, values in table.columns.items() if name not in of_texts}
    labels = _labels(table, class_names, label_names, labelling)
    return Examples(table.name, texts, labels, class_names, columns, table.rows, task=task)


def with_label_names(train: Examples, label_names: Sequence[str]) -> Examples:
    """Names the classes of a training set whose labels are exactly 0, 1, and so on."""
    if not label_names or train.class_names == _classes(label_names):
        return train
    if train.labelling.several and _classes(label_names) != tuple(label_names):
        raise UserError("label_names cannot merge several labels into one; give each a name of its own.")
    if train.class_names == _numbers(label_names):
        labels = _labels(train.as_table(), _classes(label_names), label_names, train.labelling)
        return dataclasses.replace(train, labels=labels, class_names=_classes(label_names))
    if any(tuple(label_names) == dataset.label_names for dataset in DATASETS.values()):
        # These come with a data set's recipes, which may be pointed at any other file.
        log.info("%s has other labels than the recipe's data, so its classes keep their names.", train.name)
        return train
    raise UserError(
        f"label_names names the labels 0 to {len(label_names) - 1}, and {train.name} has {listing(train.class_names)}; "
        "leave it out, or give each label its class with label_map, as in 1,2=negative,3=,4,5=positive."
    )
