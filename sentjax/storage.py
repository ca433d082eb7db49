"""Where sentjax keeps its cache, and how it writes a file so that a partial one is never seen and nothing is lost."""

import atexit
import contextlib
import dataclasses
import functools
import hashlib
import json
import logging
import os
import secrets
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from sentjax.errors import UserError

if TYPE_CHECKING:
    import numpy as np

log = logging.getLogger(__name__)

# What a run keeps at the top of its folder. No output may take one of these names there.
RUN_FILES = (
    "run.json",
    "vocabulary.json",
    "seen.npy",
    "metrics.jsonl",
    "result.json",
    "checkpoints",
    "weights",
    "epochs",
    "tensorboard",
    ".lock",
)
_LEDGER = ".sentjax-written.json"


def user_path(path: str | Path) -> Path:
    """A path as a user typed it. A shell leaves the `~` of `--output=~/x.csv` for the program to expand."""
    return Path(os.path.expanduser(path))


@functools.cache
def _cache_for_this_process(unwritable: Path) -> Path:
    log.info("Cannot write in %s, so nothing is cached; set SENTJAX_CACHE to a folder that you can write.", unwritable)
    folder = tempfile.mkdtemp(prefix="sentjax-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def cache_dir(name: str) -> Path:
    """A folder that only this user can enter, under `$SENTJAX_CACHE` or the platform's cache folder.

    Where that cannot be written, as in a read-only home, it is a temporary folder that goes when the process ends.
    """
    root = user_path(os.environ.get("SENTJAX_CACHE") or platformdirs.user_cache_dir("sentjax")).absolute()
    if not _can_write_in(root / name):
        root = _cache_for_this_process(root)
    (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    return root / name


def _can_write_in(folder: Path) -> bool:
    """Whether files can be made in the folder, once any missing parts of its path have been made."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError:
        return False
    return True


def digest(*values: object) -> str:
    """A short key that changes whenever one of the JSON values does."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def _digest_parts(parts: Iterable[bytes]) -> str:
    state = hashlib.sha256()
    for part in parts:
        state.update(len(part).to_bytes(8))
        state.update(part)
    return state.hexdigest()[:24]


def digest_texts(texts: Iterable[str]) -> str:
    return _digest_parts(text.encode(errors="surrogatepass") for text in texts)


def digest_arrays(arrays: Iterable["np.ndarray"]) -> str:
    return _digest_parts(array.tobytes() for array in arrays)


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _is_same(first: Path, second: Path) -> bool:
    """Sees through links, and through letter case where the file system ignores it."""
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _check_inputs_are_spared(target: Path, inputs: Iterable[str | Path]) -> None:
    if not target.exists():
        return
    for source in filter(None, inputs):
        if any(_is_same(path, user_path(source)) for path in (target, *target.parents)):
            raise UserError(f"Writing {target} would overwrite the input {source}; write somewhere else.")


def _check_runs_are_spared(target: Path, workdirs: Sequence[Path]) -> None:
    for entry in (target, *target.parents):
        if entry.name.lower() not in RUN_FILES:
            continue
        if (entry.parent / "run.json").exists() or any(_is_same(entry.parent, folder) for folder in workdirs):
            raise UserError(f"{entry.name} belongs to the run in {entry.parent}; give the output another name.")


def check_output(path: str | Path, inputs: Iterable[str | Path] = (), workdirs: Iterable[str | Path] = ()) -> None:
    """Refuses a file that cannot be written, or whose writing would lose something. Call it before the work.

    Args:
        inputs: What the work reads: files, and folders of files. Names that are not paths do no harm.
        workdirs: Folders that will hold a run. Runs that exist are found without being named.
    """
    if _is_device(user_path(path)):
        return
    target = user_path(path).resolve()
    if target.is_dir() or str(path).endswith(("/", os.sep)):
        raise UserError(f"{path} is a folder; give the name of a file.")
    _check_inputs_are_spared(target, inputs)
    _check_runs_are_spared(target, [user_path(folder) for folder in workdirs])
    if not _can_write_in(target.parent) or (target.exists() and not os.access(target, os.W_OK)):
        raise UserError(f"{path} cannot be written; check its folder and its permissions, or write somewhere else.")


@dataclasses.dataclass(frozen=True)
class Ledger:
    """Files in a user's folder whose names sentjax chooses, such as a sweep's table.csv.

    One is replaced only if sentjax wrote it, nobody has changed it since, and it is none of the `inputs`. A hidden
    file in the folder records their checksums.
    """

    folder: Path
    inputs: Sequence[str | Path] = ()

    def check(self, *names: str) -> None:
        """Refuses if one of these files could not be written. Call it before the work."""
        for name in names:
            path = self.folder / name
            check_output(path, self.inputs)
            if path.exists() and _checksum(path) not in self._checksums().get(name, ()):
                raise UserError(f"{path} is not as sentjax wrote it and would be lost; move it, or use another folder.")

    @contextlib.contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yields a scratch path, as `atomic` does."""
        self.check(name)
        path = self.folder / name
        with atomic(path) as scratch:
            yield scratch
            # Both versions are on record, so that a kill between the two writes leaves a file that is known.
            versions = [_checksum(version) for version in (path, scratch) if version.exists()]
            write_json(self.folder / _LEDGER, self._checksums() | {name: versions})

    def _checksums(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads((self.folder / _LEDGER).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yields a scratch path with the same suffix, which becomes `path` only if the block succeeds."""
    if _is_device(user_path(path)):
        yield user_path(path)  # A device or a pipe cannot be replaced.
        return
    target = user_path(path).resolve()
    if target.is_dir():
        raise UserError(f"{path} is a folder; give the name of a file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{secrets.token_hex(4)}{target.suffix}")
    try:
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: str | Path, value: object) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1) + "\n")


def cached_arrays(folder: str, key: str, compute: Callable[[], dict[str, "np.ndarray"]]) -> dict[str, "np.ndarray"]:
    """What `compute` returns, from the cache if a sound copy is there."""
    import numpy as np

    path = cache_dir(folder) / f"{key}.npz"
    with contextlib.suppress(OSError, zipfile.BadZipFile, EOFError, ValueError), np.load(path) as saved:
        return dict(saved)
    arrays = compute()
    with contextlib.suppress(OSError), atomic(path) as scratch:  # A full disk must not cost the work just done.
        np.savez(scratch, **arrays)  # type: ignore[arg-type]
    return arrays
