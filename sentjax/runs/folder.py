"""The files of a run. They hold JSON and arrays only, so opening a run executes nothing."""

import contextlib
import dataclasses
import importlib.metadata
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sentjax import __version__
from sentjax.devices import is_primary
from sentjax.errors import UserError
from sentjax.runs.checkpoints import load_arrays, save_arrays
from sentjax.storage import atomic, digest, write_json
from sentjax.types import Json

FORMAT_VERSION = 1
_LIBRARIES = ("jax", "flax", "optax", "orbax-checkpoint", "nltk", "jieba", "numpy")
_NAMES = ("run.json", "vocabulary.json", "seen.npy", "metrics.jsonl", "checkpoints", "weights", "result.json")
_REMEDY = "restore the run from a copy, or train it again in a new folder"


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
        raise UserError(f"{path} is missing or damaged; {_REMEDY}.") from error


def _read_json(path: Path) -> Any:
    with _reading(path):
        return json.loads(path.read_bytes())


def _encoder_of_format_1(options: dict[str, Json]) -> dict[str, Json]:
    """In format 1 an encoder added its own special tokens, which are now its reader's."""
    options = dict(options)
    special_ids = {role: options.pop(f"{role}_id") for role in ("cls", "sep", "mask", "unk", "pad")}
    window = options.pop("window")
    tokenizer = {"kind": "pretrained", "vocab_size": options.pop("vocab_size"), "window": window}
    tokenizer |= {"special_ids": special_ids, "before": [special_ids["cls"]], "after": [special_ids["sep"]]}
    options["context"] = window + 2
    options["unplaced_id"] = special_ids["pad"] if options.pop("skips_pad", False) else None
    return {"model": "bert", "options": options, "tokenizer": tokenizer}


@dataclasses.dataclass(frozen=True)
class Run:
    """A run's folder, and what its run.json says.

    `config` is as the user gave it, and `options` are all of the model's. `data` is a digest of the examples, and
    `vocabulary_digest` one of vocabulary.json.
    """

    path: Path
    config: dict[str, Any]
    model: str
    options: dict[str, Any]
    class_names: list[str]
    tokenizer: dict[str, Any]
    data: str
    vocabulary_digest: str

    @classmethod
    def open(cls, path: str | Path) -> "Run":
        path = Path(path)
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
            if record["tokenizer"]["kind"] != "pretrained":
                record["tokenizer"] = {"symbols": False, "names": False, "kana_runs": True} | record["tokenizer"]
            elif "cls_id" in record["options"]:
                record |= _encoder_of_format_1(record["options"])
            return cls(path, *(record[field.name] for field in dataclasses.fields(cls)[1:]))

    def create(self, vocabulary: Any, seen: np.ndarray) -> None:
        """Writes a new run's description. run.json comes first, since it marks the other files as ours."""
        versions = {"sentjax": __version__} | {name: importlib.metadata.version(name) for name in _LIBRARIES}
        fields = {name: value for name, value in vars(self).items() if name != "path"}
        write_json(self.path / "run.json", {"format_version": FORMAT_VERSION, **fields, "versions": versions})
        write_json(self.path / "vocabulary.json", vocabulary)
        with atomic(self.path / "seen.npy") as scratch:
            np.save(scratch, seen)

    def finish(self, variables: Any, result: dict[str, Any]) -> None:
        """Saves the chosen weights. result.json comes last, since it marks the run as finished."""
        save_arrays(self.path / "weights", {name: tree for name, tree in variables.items() if tree})
        if is_primary():
            write_json(self.path / "result.json", result)
            shutil.rmtree(self.path / "checkpoints", ignore_errors=True)

    @property
    def finished(self) -> bool:
        return (self.path / "result.json").exists()

    def variables(self) -> dict[str, Any]:
        if not self.finished:
            raise UserError(f"{self.path} has not finished training; run its `train` command again to resume.")
        return load_arrays(self.path / "weights", _REMEDY)

    def vocabulary(self) -> Any:
        vocabulary = _read_json(self.path / "vocabulary.json")
        if digest(vocabulary) != self.vocabulary_digest:
            raise UserError(f"{self.path / 'vocabulary.json'} is not the one that was trained on; {_REMEDY}.")
        return vocabulary

    def seen(self) -> np.ndarray:
        """The fingerprints of the texts that were used for training or validation."""
        with _reading(self.path / "seen.npy") as path:
            return np.load(path)

    def history(self) -> list[dict[str, Any]]:
        """One record an epoch: its `stage`, `epoch`, `train_loss`, `seconds` and `validation_*` metrics."""
        with _reading(self.path / "metrics.jsonl") as path:
            return [json.loads(line) for line in path.read_text("utf-8").splitlines()] if path.exists() else []

    def result(self) -> dict[str, Any]:
        return _read_json(self.path / "result.json")


@contextlib.contextmanager
def claim(path: Path) -> Iterator[None]:
    """Holds a folder for one trainer. The system frees the lock if the process dies."""
    import filelock

    path.mkdir(parents=True, exist_ok=True)
    if not (path / "run.json").exists() and (taken := [name for name in _NAMES if (path / name).exists()]):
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
