"""From the labels in a file to class names and class indices."""

import collections
import functools
import logging
import unicodedata
from collections.abc import Sequence

import numpy as np

from sentjax.errors import UserError
from sentjax.tables.columns import listing
from sentjax.tables.table import NUMBER, Table

logger = logging.getLogger(__name__)

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "<na>"}
_SYNONYMS = {
    **dict.fromkeys(("neg", "负面", "负向", "消极", "差评"), "negative"),
    **dict.fromkeys(("neu", "中性", "中立", "中评"), "neutral"),
    **dict.fromkeys(("pos", "正面", "正向", "积极", "好评"), "positive"),
}


@functools.lru_cache(maxsize=4096)
def class_name(label: str) -> str | None:
    """The one spelling of a label: lower case, no space around it, "1" for "1.0". None stands for no label."""
    name = " ".join(unicodedata.normalize("NFKC", label).lower().split()).rstrip(".。 ")
    if NUMBER.fullmatch(name):
        return repr(float(name) + 0.0).removesuffix(".0")  # Adding zero turns -0 into 0.
    return None if name in _MISSING else name


def _labels_of(table: Table) -> list[str | None]:
    if table.labels is None:
        raise UserError(f"{table.name} has no labels; name their column with --label_column.")
    return [class_name(label or "") for label in table.labels]


def _place(table: Table, label: str) -> str:
    return f"{table.name}, row {table.rows[_labels_of(table).index(label)]},"


def class_names_of(table: Table) -> tuple[str, ...]:
    """The table's classes: numbers by value, then names in alphabetical order."""
    counts = collections.Counter(filter(None, _labels_of(table)))
    where = f"in {table.label_column!r}"
    if len(counts) < 2:
        raise UserError(
            f"{table.name} has only one class {where} ({listing(counts) or 'none'}), from row {table.rows[0]} to row "
            f"{table.rows[-1]}; add rows of another class, or choose another --label_column."
        )
    if len(counts) > max(20, counts.total() / 2):
        raise UserError(
            f"{table.name} has {len(counts):,} different labels {where} ({listing(counts)}) for {counts.total():,} "
            "rows; group them into classes, or choose another --label_column."
        )
    for label in [label for label, count in counts.items() if count == 1][:5]:
        logger.warning("%s is the only row with the label %s.", _place(table, label), listing([label]))
    return tuple(sorted(counts, key=lambda name: (float(name) if NUMBER.fullmatch(name) else np.inf, name)))


def meaning(label: str) -> str:
    """The same for labels that name the same class, such as "POS" and "positive"."""
    name = class_name(label) or label
    return _SYNONYMS.get(name, name)


def match_labels(table: Table, class_names: Sequence[str]) -> np.ndarray:
    """Each row's index in `class_names`, or -1 for a row without a label.

    A label matches a class of the same name or, failing that, the one class with the same meaning ("pos", "positive").
    Numbers match names in one case only: a file of 0 and 1, or of -1 and 1, against negative and positive.
    """
    labels = _labels_of(table)
    present = dict.fromkeys(filter(None, labels))
    names, meanings = [class_name(name) for name in class_names], [meaning(name) for name in class_names]
    read_as = {label: meaning(label) for label in present}
    if sorted(meanings) == ["negative", "positive"] and set(present) in ({"0", "1"}, {"-1", "1"}):
        read_as = {label: "positive" if label == "1" else "negative" for label in present}

    index: dict[str | None, int] = {None: -1}
    for label in present:
        if label in names:
            index[label] = names.index(label)
        elif meanings.count(read_as[label]) == 1:
            index[label] = meanings.index(read_as[label])
            logger.warning("%s: reading the label %r as %r.", table.name, label, class_names[index[label]])
        else:
            raise UserError(
                f"{_place(table, label)} has the label {listing([label])}, which is not one of the run's classes "
                f"({listing(class_names)}); rename it, or choose another --label_column."
            )
    return np.array([index[label] for label in labels], dtype=np.int32)
