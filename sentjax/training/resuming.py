"""Decides whether a folder's run is the one that a command asks for, and so may be resumed."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np

from sentjax.datasets import Splits
from sentjax.errors import UserError
from sentjax.runs import Run
from sentjax.settings import frozen
from sentjax.storage import digest, digest_arrays, digest_texts
from sentjax.text import TextSettings
from sentjax.training.planning import all_defaults
from sentjax.types import Json


def flattened(config: Mapping[str, Json]) -> dict[str, Json]:
    """The settings, and each of the model's options as "options.NAME"."""
    settings = {name: frozen(value) for name, value in config.items() if name != "options"}
    return settings | {f"options.{name}": frozen(value) for name, value in config.get("options", {}).items()}


def _differences(saved: Mapping[str, Json], asked: Mapping[str, Json], unread: Collection[str]) -> Iterator[str]:
    defaults = all_defaults()
    for name in sorted(saved.keys() - defaults.keys() - {"options"}):
        yield f"it has the setting {name}, whose code --code=FILE supplies"
    # A setting that is newer than the run was at its default. Those of text do not matter, as the run has its reader.
    newer = {name: default for name, default in defaults.items() if name not in TextSettings.defaults()}
    there, here = newer | flattened(saved), defaults | flattened(asked)
    for name in sorted(there.keys() & here.keys()):
        if name not in unread and there[name] != here[name]:
            yield f"{name} is {there[name]!r} there and {here[name]!r} here"


def existing(workdir: Path, config: Mapping[str, Json], unread: Collection[str]) -> Run | None:
    """The folder's run, unless it failed before it had saved anything, and so can give way to a corrected one."""
    if not (workdir / "run.json").exists():
        return None
    run = Run.open(workdir)
    if not run.has_progress:
        return None
    difference = next(_differences(run.config, config, unread), None)
    if difference:
        raise UserError(f"{workdir} holds a run with another config ({difference}); use another --workdir.")
    return run


def _portable(labels: np.ndarray) -> np.ndarray:
    return labels.astype("<f4" if labels.dtype.kind == "f" else "<i4")


def data_digest(splits: Splits) -> str:
    parts = (splits.train, splits.validation, splits.test)
    arrays = [array for part in parts for array in (part.fingerprints, _portable(part.labels))]
    return digest(digest_arrays(arrays), splits.train.class_names)


def unlabelled_digest(config: Mapping[str, Json], splits: Splits) -> str:
    return digest_texts(splits.unlabelled) if config.get("unlabelled_data") else ""


def check_same_data(run: Run, config: Mapping[str, Json], splits: Splits) -> None:
    if run.data != data_digest(splits):
        changed = splits.train.name
    elif run.unlabelled != unlabelled_digest(config, splits):
        changed = config["unlabelled_data"]
    else:
        return
    raise UserError(f"{run.path} holds a run on other data than {changed} has now; use another --workdir.")
