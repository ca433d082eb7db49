"""Texts and labels that arrive as Python objects, read by the same rules as a file's."""

import sys
from collections.abc import Iterable, Mapping, Set
from typing import TYPE_CHECKING, Protocol, TypeGuard, runtime_checkable

import numpy as np

from sentjax.errors import UserError
from sentjax.tables.cells import Cell, as_text, json_safe
from sentjax.tables.columns import choose_columns, flagged_names
from sentjax.tables.names import class_name
from sentjax.tables.table import Request

if TYPE_CHECKING:
    import pandas as pd


@runtime_checkable
class _Array(Protocol):
    """An array or a series of NumPy, JAX, PyTorch or pandas."""

    def tolist(self) -> object: ...


def is_frame(value: object) -> TypeGuard["pd.DataFrame"]:
    """Whether the value is a pandas frame. It never imports pandas, which is slow to load."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and (value is pandas.NA or value is pandas.NaT))


def _cell(value: object) -> Cell:
    """The value that a file would hold."""
    if _is_missing(value):
        return None
    if isinstance(value, np.floating):
        return json_safe(float(str(value)))  # A float32 of 0.1 would otherwise become 0.10000000149.
    if isinstance(value, Set):
        return json_safe(sorted(value, key=str))
    return json_safe(value.tolist() if isinstance(value, _Array) else value)


def texts_of_frame(frame: "pd.DataFrame") -> list[str]:
    """The frame's column of texts, chosen as a file's is. A missing text is empty, so every row keeps its place."""
    columns = _columns(frame)
    return [as_text(value) for value in columns[_text_column(columns)]]


def other_columns(frame: "pd.DataFrame") -> dict[str, list[Cell]]:
    """All of the frame's columns but that of its texts."""
    columns = _columns(frame)
    del columns[_text_column(columns)]
    return columns


def _columns(frame: "pd.DataFrame") -> dict[str, list[Cell]]:
    if frame.columns.has_duplicates:
        raise UserError("The frame has two columns of one name; pass the column of texts itself.")
    return {str(name): [_cell(value) for value in values.tolist()] for name, values in frame.items()}


def _text_column(columns: dict[str, list[Cell]]) -> str:
    try:
        roles = choose_columns(Request("The frame", labelled=False), columns)
    except UserError as error:
        cause = str(error).rpartition("; ")[0]
        raise UserError(f'{cause}; pass the column of texts itself, as in frame["text"].') from None
    return roles.text


def read_labels(labels: Iterable[object], several: bool = False) -> list[str | None]:
    """Each label as a file's would be read, or None for one that is missing, such as NaN or `pd.NA`.

    `labels` is a list, an array, a tensor, a series, or a frame of one column. A row with a list of labels is kept as
    JSON, which `class_names_of` refuses and `label_lists` reads. With `several`, a frame may have a column of 0 and 1
    for each label.
    """
    if is_frame(labels) and several and labels.shape[1] > 1:
        columns = {str(name): [_cell(value) for value in values.tolist()] for name, values in labels.items()}
        labels = flagged_names("The frame of labels", columns, list(columns))
    if is_frame(labels):
        if labels.shape[1] != 1:
            raise UserError(f'The labels are a frame of {labels.shape[1]} columns; pass one, as in frame["label"].')
        labels = labels.iloc[:, 0]
    if isinstance(labels, str | bytes | Mapping | Set) or not isinstance(labels, Iterable):
        raise UserError(f"The labels are of type {type(labels).__name__}; pass a list with one label for each text.")
    if isinstance(labels, _Array) and not isinstance(labels, np.ndarray):
        listed = labels.tolist()  # Far quicker than taking a device's array apart row by row.
        labels = listed if isinstance(listed, list) else [listed]
    return [class_name(as_text(_cell(label))) for label in labels]
