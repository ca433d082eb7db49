"""Trees of arrays on disk. They are saved from the host's memory, so they open on any devices.

Orbax replaces and deletes whole folders, and its `Checkpointer` takes any numbered folder for its own. Users keep
files in these folders too, so Orbax writes to a scratch folder, and only its entries are ever moved or deleted.
"""

import contextlib
import re
import shutil
import zlib
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from sentjax.devices import is_primary, to_host
from sentjax.errors import UserError
from sentjax.types import Json, Tree

# The marker is the last entry to arrive and the first to go, so a folder that has it is whole.
_MARKER, _RECEIPT = "_CHECKPOINT_METADATA", "commit_success.txt"
_ENTRIES = (_MARKER, "state", "orbax.checkpoint", _RECEIPT)
_SCRATCH = ".partial-arrays"
_KEPT = 2


class Saved(NamedTuple):
    """A tree of arrays, and any JSON that goes with it."""

    tree: Tree
    record: Json = None


def _checksum(tree: Tree) -> np.ndarray:
    return np.array([zlib.crc32(leaf.tobytes()) for leaf in jax.tree.leaves(tree)], np.int64)


def _remove_entries(path: Path) -> None:
    for name in _ENTRIES:
        if (path / name).is_dir():
            shutil.rmtree(path / name)
        else:
            (path / name).unlink(missing_ok=True)


def _move_entries(source: Path, target: Path) -> None:
    (source / _RECEIPT).write_text("")  # It holds the absolute path, which a shared run should not give away.
    target.mkdir(exist_ok=True)
    _remove_entries(target)
    for entry in sorted(source.iterdir(), key=lambda entry: (entry.name == _MARKER, entry.name != _RECEIPT)):
        entry.replace(target / entry.name)


def remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def holds_arrays(path: Path) -> bool:
    return (path / _MARKER).exists()


def save_arrays(path: Path, tree: Tree, record: Json = None) -> None:
    """Saves a tree of arrays in the folder `path`, and leaves other files there alone. Every host must call it."""
    from orbax.checkpoint import v1 as ocp

    tree = to_host(tree)
    scratch = path.absolute().with_name(_SCRATCH)
    try:
        ocp.save(scratch / "new", {"arrays": tree, "checksum": _checksum(tree)}, custom_metadata=record, overwrite=True)
        if is_primary():
            _move_entries(scratch / "new", path)
            shutil.rmtree(scratch)
    except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError.
        match = re.search(r"OS error \d+: \w+ ([^]]*)", str(error))
        cause = match[1] if match else str(error).partition("\n")[0]
        raise UserError(f"Could not write {path} ({cause}); put that right and run the command again.") from error


def load_arrays(path: Path, remedy: str, with_record: bool = False) -> Saved:
    """What `save_arrays` saved, as NumPy arrays."""
    from orbax.checkpoint import v1 as ocp

    try:
        saved: Tree = ocp.load(path.absolute(), checkpointable_name="state")
        record = ocp.metadata(path.absolute(), checkpointable_name="state").custom_metadata if with_record else None
        sound = np.array_equal(saved["checksum"], _checksum(saved["arrays"]))
    except Exception as error:  # Damage surfaces as a dozen types, from Orbax, TensorStore and JSON.
        raise UserError(f"The checkpoint {path} is missing or damaged; {remedy}.") from error
    if not sound:
        raise UserError(f"The checkpoint {path} is damaged, and fails its checksum; {remedy}.")
    return Saved(saved["arrays"], record)


class Checkpoints:
    """The two newest states of something in progress, in numbered folders."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _holding(self, entry: str) -> list[Path]:
        """The numbered folders that have this entry, the oldest first."""
        paths = [path.parent for path in self.folder.glob(f"*/{entry}") if path.parent.name.isdecimal()]
        return sorted(paths, key=lambda path: int(path.name))

    def __bool__(self) -> bool:
        return bool(self._holding(_MARKER))

    def save(self, step: int, tree: Tree, record: Json) -> None:
        save_arrays(self.folder / str(step), tree, record)
        if is_primary():
            self._remove_all_but(self._holding(_MARKER)[-_KEPT:])

    def restore(self) -> Saved | None:
        """The newest state, or None if there is none."""
        paths = self._holding(_MARKER)
        if not paths:
            return None
        fallback = "the one before" if len(paths) > 1 else "the start"
        return load_arrays(paths[-1], f"delete that folder, and training resumes from {fallback}", with_record=True)

    def clear(self) -> None:
        self._remove_all_but([])
        shutil.rmtree(self.folder / _SCRATCH, ignore_errors=True)
        remove_if_empty(self.folder)

    def _remove_all_but(self, kept: list[Path]) -> None:
        for path in self._holding(_RECEIPT):
            if path not in kept:
                _remove_entries(path)
                remove_if_empty(path)
