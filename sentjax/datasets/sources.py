"""Turns a data set's name, or the path of a user's file, into examples."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np

from sentjax.datasets.examples import Examples
from sentjax.datasets.interface import DATASETS
from sentjax.datasets.labelling import examples_of, with_label_names
from sentjax.datasets.settings import DataSettings
from sentjax.datasets.splits import Splits, split
from sentjax.errors import UserError
from sentjax.runs import Run
from sentjax.storage import user_path
from sentjax.tables import ReadingOptions, Table, map_labels, read_table
from sentjax.tasks import TASKS
from sentjax.text import Pair

log = logging.getLogger(__name__)


def _read(
    path: str, labelled: bool | None, several: bool = False, paired: bool = False, **reading: Unpack[ReadingOptions]
) -> Table:
    if path != "-" and not user_path(path).exists():
        raise UserError(
            f"{path} is neither a file nor one of the data sets {', '.join(DATASETS)}; check the path, "
            "or pass --code=FILE for a data set of your own."
        )
    return read_table(path, labelled=labelled, several=several, paired=paired, **reading)


def _labelled_file(path: str, settings: DataSettings, task: str) -> Table:
    return _read(
        path,
        labelled=True,
        several=TASKS[task].labelling.several,
        pair_column=settings.pair_column or None,
        text_column=settings.text_column or None,
        label_column=settings.label_column or None,
        encoding=settings.encoding or None,
    )


def _unlabelled_file(settings: DataSettings) -> list[str]:
    has_columns = ".txt" not in user_path(settings.unlabelled_data).suffixes  # It may lie beside a table that has.
    text_column = settings.text_column if has_columns else ""
    table = _read(
        settings.unlabelled_data,
        False,
        text_column=text_column or None,
        pair_column=settings.pair_column or None,
        encoding=settings.encoding or None,
    )
    texts = [Pair(*pair) for pair in table.pairs()] if table.pair_column else table.texts
    return [text for text in texts if text.strip()]


def _part(name: str, part: str) -> Examples:
    """One part of a registered data set, which may be a user's."""
    dataset = DATASETS[name]()
    examples = dataset.load(part)
    if not isinstance(examples, Examples):
        raise UserError(f"The data set {name} gave a {type(examples).__name__}; return Examples.of(texts, labels).")
    if part != "unlabelled" and not examples.labelled.all():
        raise UserError(f"The {part} set of {name} lacks labels; give one for each text.")
    if part in ("train", "phrases") and dataset.group_by not in (None, *examples.columns):
        raise UserError(f"The {part} set of {name} has no column {dataset.group_by!r}; add it, or remove `group_by`.")
    return dataclasses.replace(examples, name=name)


def _pool(settings: DataSettings, examples: Examples | None, task: str) -> Examples:
    """The rows that are trained on, before any are held out."""
    if examples is None and settings.data not in DATASETS:
        examples = examples_of(map_labels(_labelled_file(settings.data, settings, task), settings.label_map), task=task)
        return with_label_names(examples, settings.label_names)
    if examples is None:
        has_phrases = "phrases" in DATASETS[settings.data].parts
        examples = _part(settings.data, "phrases" if settings.phrases and has_phrases else "train")
    if settings.label_map or examples.labelling is not TASKS[task].labelling:
        examples = examples_of(map_labels(examples.as_table(), settings.label_map), task=task)
    return with_label_names(examples, settings.label_names)


def load_splits(config: Mapping[str, object], examples: Examples | None = None) -> Splits:
    """What a config trains, validates and tests on. `examples` take the place of its `data`."""
    settings, task = DataSettings.of(config), str(config.get("task", "multiclass"))
    dataset = DATASETS[settings.data] if examples is None and settings.data in DATASETS else None
    parts = dataset.parts if dataset else ()
    pool = _pool(settings, examples, task)

    given = {}
    for part in ("validation", "test"):
        if settings.file_of(part):
            table = _labelled_file(settings.file_of(part), settings, task)
        elif part in parts:
            table = _part(settings.data, part).as_table()
        else:
            continue
        mapped = map_labels(table, settings.label_map, required=False)
        given[part] = examples_of(mapped, pool.class_names, settings.label_names, task)

    unlabelled = []
    if settings.unlabelled and "unlabelled" in parts:
        unlabelled += _part(settings.data, "unlabelled").texts
    if settings.unlabelled_data:
        unlabelled += _unlabelled_file(settings)
    if unlabelled:
        given["unlabelled"] = Examples.of(unlabelled)
    return split(pool, given, settings, dataset.group_by if dataset else None)


def _test_table(name: str, trained_with: DataSettings, task: str) -> Table:
    """A data set's test part. One that has none is split as the run's was, if the run was trained on it."""
    if "test" in DATASETS[name].parts:
        test = _part(name, "test")
    else:
        settings = trained_with if trained_with.data == name else DataSettings(data=name)
        test = split(_pool(settings, None, task), {}, settings, DATASETS[name].group_by).test
    if not len(test):
        raise UserError(f"The run held out no test set of {name}; give a file of other texts.")
    table = test.as_table()
    return dataclasses.replace(table, columns={"label": list(table.labels or ()), **table.columns})


def load_examples(
    source: str,
    class_names: Sequence[str],
    run: Run | None = None,
    *,
    labelled: bool | None = True,
    task: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> Examples:
    """A named data set's test split, or all the rows of a file, labelled with a classifier's classes.

    The classifier's `run` says how labels become classes. `labelled` and `reading` are as for `read_table`. If labels
    are neither required nor pointed at, ones that are not the classifier's classes are left out with a warning.
    `task` is the run's by default. A run that was trained on pairs is given pairs.
    """
    settings = DataSettings.of(run.config) if run else DataSettings(data="")
    task = task or (run.task if run else "multiclass")
    if source in DATASETS:
        for name, value in reading.items():
            if value and name != "label_map":
                raise UserError(f"--{name} is for files, and {source} is a named data set; leave it out.")
        table = map_labels(_test_table(source, settings, task), reading.get("label_map"))
    else:
        table = _read(source, labelled, TASKS[task].labelling.several, bool(settings.pair_column), **reading)
    if not reading.get("label_map") and labelled is not False:
        table = map_labels(table, settings.label_map, required=False)

    unlabelled = dataclasses.replace(table, labels=None)
    try:
        examples = examples_of(unlabelled if labelled is False else table, class_names, settings.label_names, task)
    except UserError as error:
        if labelled or reading.get("label_column") or reading.get("label_map"):
            raise
        log.warning("Going on without labels: %s", error)
        examples = examples_of(unlabelled, class_names, task=task)
    return dataclasses.replace(examples, rows=None) if source in DATASETS else examples


def count_seen(examples: Examples, run: Run | None) -> int | None:
    """How many of the texts, or their twins, a run was trained or validated on. None if that is not on record."""
    return int(np.isin(examples.fingerprints, run.seen()).sum()) if run else None
