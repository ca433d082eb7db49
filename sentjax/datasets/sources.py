"""Turns a data set's name, or the path of a user's file, into examples."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sentjax.datasets.examples import Examples
from sentjax.datasets.splits import Splits, split
from sentjax.errors import UserError
from sentjax.runs import Run
from sentjax.tables import Table, class_names_of, match_labels, read_table
from sentjax.text import Parsed

NAMED = ("imdb", "weibo", "sst")
SPLIT_DEFAULTS = {"validation_share": 0.1, "test_share": 0.2, "split": "distinct", "split_seed": 0}
_READING = ("text_column", "label_column", "encoding")


def _named(name: str, part: str) -> Examples:
    from sentjax.datasets.builders import BUILDERS

    builder = BUILDERS[name]()
    columns = builder.columns(part)
    texts, labels = columns.pop("text"), np.array(columns.pop("label"), np.int32)
    for row, heights in enumerate(columns.pop("heights", ())):
        texts[row] = Parsed(texts[row], heights.tolist())
    return Examples(name, texts, labels, builder.CLASSES, {key: np.array(own).tolist() for key, own in columns.items()})


def _from_table(table: Table, class_names: Sequence[str] | None, label_names: Sequence[str]) -> Examples:
    """`label_names` name the labels 0, 1, ... of a file that has exactly those, or of any file for such a run."""
    numbers, named = [str(number) for number in range(len(label_names))], tuple(dict.fromkeys(label_names))
    class_names = tuple(class_names or class_names_of(table))
    if label_names and list(class_names) == numbers:
        class_names = named
    if table.labels is None:
        labels = np.full(len(table.texts), -1, np.int32)
    elif class_names == named and set(table.labels) <= {*numbers, None}:
        labels = np.array([*map(named.index, label_names), -1], np.int32)[match_labels(table, numbers)]
    else:
        labels = match_labels(table, class_names)
    columns = {name: values for name, values in table.columns.items() if name != table.text_column}
    return Examples(table.name, table.texts, labels, class_names, columns)


def _read(source: str, labelled: bool | None, **reading: Any) -> Table:
    if source != "-" and not Path(source).exists():
        raise UserError(f"{source} is neither a file nor one of the data sets {', '.join(NAMED)}; check the path.")
    return read_table(source, labelled=labelled, **reading)


def load_splits(config: Mapping[str, Any], examples: Examples | None = None) -> Splits:
    """What a config trains, validates and tests on. `examples` take the place of its `data`."""
    source, parts = config["data"], {}

    def read(source: str, class_names: Sequence[str] | None) -> Examples:
        table = _read(source, True, **{name: config[name] or None for name in _READING})
        return _from_table(table, class_names, config["label_names"])

    if examples is not None:
        train = examples
    elif source not in NAMED:
        train = read(source, None)
    else:
        train = _named(source, "phrases" if source == "sst" and config["phrases"] else "train")
        official = {"imdb": ["test", *["unlabelled"] * config["unlabelled"]], "sst": ["validation", "test"]}
        parts = {part: _named(source, part) for part in official.get(source, ())}
    for part in ("validation", "test"):
        if config[f"{part}_data"]:
            parts[part] = read(config[f"{part}_data"], train.class_names)
    return split(train, parts, config, by_film=source == "imdb" and examples is None)


def load_examples(
    source: str, class_names: Sequence[str], run: Run | None = None, *, labelled: bool | None = True, **reading: Any
) -> Examples:
    """A named data set's test split, or all the rows of a file, labelled with a classifier's classes.

    The classifier's `run` fixes the names of numbered labels, and the test split of Weibo, which has no official one.
    `labelled` and `reading` are as for `read_table`.
    """
    config = run.config if run else {"data": "", "label_names": ()}
    if source not in NAMED:
        return _from_table(_read(source, labelled, **reading), class_names, config["label_names"])
    if source == "weibo":
        examples = split(_named(source, "train"), {}, config if config["data"] == source else SPLIT_DEFAULTS).test
    else:
        examples = _named(source, "test")
    names = [examples.class_names[label] for label in examples.labels]
    labels = (
        np.full(len(names), -1) if labelled is False else Examples.of(examples.texts, names, class_names, source).labels
    )
    return Examples(source, examples.texts, labels, tuple(class_names), {"label": names, **examples.columns})


def count_seen(examples: Examples, run: Run | None) -> int | None:
    """How many of the texts, or their twins, a run was trained or validated on. None if that is not on record."""
    return int(np.isin(examples.fingerprints, run.seen()).sum()) if run else None
