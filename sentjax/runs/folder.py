"""The files of a run. They hold JSON and arrays only, so opening a run executes nothing."""

import contextlib
import dataclasses
import importlib.metadata
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sentjax import __version__
from sentjax.devices import is_primary
from sentjax.errors import UserError
from sentjax.runs import migration
from sentjax.runs.checkpoints import Checkpoints, holds_arrays, load_arrays, remove_if_empty, save_arrays
from sentjax.storage import RUN_FILES, atomic, digest, user_path, write_json
from sentjax.tasks import TASKS, Task
from sentjax.types import Json, Variables

FORMAT_VERSION = 4
_LIBRARIES = ("jax", "flax", "optax", "orbax-checkpoint", "nltk", "jieba", "numpy")
_ONLY_ADDED_TO = (".lock", "tensorboard")
_REMEDY = "restore the run from a copy, or train it again in a new folder"


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
        raise UserError(f"{path} is missing or damaged; {_REMEDY}.") from error


def _read_json(path: Path) -> Json:
    with _reading(path):
        return json.loads(path.read_bytes())


def _filled(variables: Variables) -> Variables:
    return {name: tree for name, tree in variables.items() if tree}


@dataclasses.dataclass(frozen=True)
class Run:
    """A run's folder, and what its run.json says.

    `config` is as the user gave it, and `options` are all of the model's. `task` is a name in `TASKS`. `data`,
    `unlabelled` and `vocabulary_digest` are digests of the examples, of `unlabelled_data` and of vocabulary.json.
    `prepared` is what the task learnt from the training labels.
    """

    path: Path
    config: dict[str, Json]
    model: str
    options: dict[str, Json]
    class_names: list[str]
    tokenizer: dict[str, Json]
    data: str
    vocabulary_digest: str
    task: str
    unlabelled: str
    prepared: dict[str, Json] = dataclasses.field(default_factory=dict)

    @classmethod
    def open(cls, path: str | Path) -> "Run":
        path = user_path(path)
        if not (path / "run.json").is_file():
            inner = min(path.glob("*/seed*/run.json"), default=None)
            remedy = (
                f"give one of its runs, such as {inner.parent}" if inner else "give the --workdir of a `train` command"
            )
            raise UserError(f"There is no run in {path}; {remedy}.")
        record = _read_json(path / "run.json")
        with _reading(path / "run.json"):
            version = int(record["format_version"])
        if version > FORMAT_VERSION:
            raise UserError(
                f"{path} has run format {version}, and this sentjax reads up to {FORMAT_VERSION}; upgrade sentjax."
            )
        with _reading(path / "run.json"):
            record = migration.description(record, version)
            record.setdefault("prepared", {})
            names = [field.name for field in dataclasses.fields(cls) if field.name != "path"]
            return cls(path, **{name: record[name] for name in names})

    def create(self, vocabulary: Json, seen: np.ndarray) -> None:
        """Writes a new run's description. run.json comes first, since it marks the other files as ours."""
        versions = {"sentjax": __version__} | {name: importlib.metadata.version(name) for name in _LIBRARIES}
        fields = {name: value for name, value in vars(self).items() if name != "path"}
        write_json(self.path / "run.json", {"format_version": FORMAT_VERSION, **fields, "versions": versions})
        write_json(self.path / "vocabulary.json", vocabulary)
        with atomic(self.path / "seen.npy") as scratch:
            np.save(scratch, seen)

    def checkpoints(self, name: str) -> Checkpoints:
        return Checkpoints(self.path / "checkpoints" / name)

    def keep_epoch(self, stage: str, epoch: int, variables: Variables) -> None:
        save_arrays(self.path / "epochs" / stage / str(epoch), _filled(variables))

    def finish(self, variables: Variables, result: dict[str, Json], checkpoints: Iterable[str]) -> None:
        """Saves the chosen weights, and deletes the named checkpoints. result.json marks the run as finished."""
        save_arrays(self.path / "weights", _filled(variables))
        if is_primary():
            write_json(self.path / "result.json", result)
            for name in checkpoints:
                self.checkpoints(name).clear()
            remove_if_empty(self.path / "checkpoints")

    @property
    def finished(self) -> bool:
        return (self.path / "result.json").exists()

    def restore_task(self) -> Task:
        """Its task, as validation has tuned it if the run has finished."""
        learnt = self.result().get("task", self.prepared) if self.finished else self.prepared
        return TASKS[self.task].restore(self.class_names, learnt)

    @property
    def has_progress(self) -> bool:
        """Whether training has saved anything yet."""
        folders = [self.path / "weights", *self.path.glob("checkpoints/*/*"), *self.path.glob("epochs/*/*")]
        return self.finished or any(map(holds_arrays, folders))

    def variables(self, epoch: int | None = None, stage: str | None = None) -> Variables:
        """The chosen weights, or with `keep_epochs` those after an epoch, which is counted from 1.

        The epoch is one of `stage`: by default "classifier", or in a run without it, the last stage with epochs.
        """
        if epoch is not None:
            return self._epoch_variables(epoch, stage)
        if stage is not None:
            raise UserError("`stage` says whose epoch to open; give `epoch` too.")
        if not self.finished:
            raise UserError(f"{self.path} has not finished training; run its `train` command again to resume.")
        return load_arrays(self.path / "weights", _REMEDY).tree

    def _epoch_variables(self, epoch: int, stage: str | None) -> Variables:
        if not self.config.get("keep_epochs"):
            raise UserError(f"{self.path} kept only its chosen weights; train with keep_epochs=True to keep them all.")
        last_epochs = {row["stage"]: row["epoch"] for row in self.history()}
        if stage is None:
            stage = "classifier" if "classifier" in last_epochs else next(reversed(last_epochs), "classifier")
        if epoch not in range(1, last_epochs.get(stage, 0) + 1):
            kept = ", ".join(f"epochs 1 to {last} of {name!r}" for name, last in last_epochs.items())
            raise UserError(f"{self.path} has no epoch {epoch!r} of the stage {stage!r}; it has {kept or 'none yet'}.")
        return load_arrays(self.path / "epochs" / stage / str(epoch), _REMEDY).tree

    def vocabulary(self) -> Json:
        vocabulary = _read_json(self.path / "vocabulary.json")
        if digest(vocabulary) != self.vocabulary_digest:
            raise UserError(f"{self.path / 'vocabulary.json'} is not the one that was trained on; {_REMEDY}.")
        return vocabulary

    def seen(self) -> np.ndarray:
        """The fingerprints of the texts that were used for training or validation."""
        with _reading(self.path / "seen.npy") as path:
            return np.load(path)

    def history(self) -> list[dict[str, Json]]:
        """One record an epoch: its `stage`, `epoch`, `train_loss`, `seconds` and `validation_*` metrics."""
        with _reading(self.path / "metrics.jsonl") as path:
            return [json.loads(line) for line in path.read_text("utf-8").splitlines()] if path.exists() else []

    def result(self) -> dict[str, Json]:
        return _read_json(self.path / "result.json")


@contextlib.contextmanager
def claim(path: Path) -> Iterator[None]:
    """Holds a folder for one trainer. The system frees the lock if the process dies."""
    import filelock

    if path.is_file():
        raise UserError(f"{path} is a file, and a run needs a folder; use another --workdir.")
    path.mkdir(parents=True, exist_ok=True)
    taken = [name for name in RUN_FILES if name not in _ONLY_ADDED_TO and (path / name).exists()]
    if taken and "run.json" not in taken:
        raise UserError(f"{path} is not a run, and training would overwrite its {taken[0]}; use another --workdir.")
    lock = filelock.FileLock(path / ".lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise UserError(f"Another process is training in {path}; wait for it, or use another --workdir.") from None
    try:
        yield
    finally:
        lock.release()
