"""The flags that name files. Every command's outputs are checked against its inputs before it starts."""

import contextlib
import json
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from sentjax.cli.parsing import Flags
from sentjax.errors import UserError
from sentjax.storage import check_output

_INPUTS = ("input", "data", "code", "config", "run", "model")
_OUTPUTS = ("output", "figure", "plot")
_SETTINGS = ("set", "vary")  # NAME=VALUE, or NAME=A,B: a value may be a file, as that of `vectors` is.


def _values(flags: Flags, names: Sequence[str]) -> list[str]:
    """The values of those of these flags that the command has, and that are set."""
    found: list[str] = []
    for name in names:
        value = flags[name].value if name in flags else None
        if value is not None:
            found += value if isinstance(value, list) else [value]
    return found


def _expand_setting(change: str) -> str:
    return re.sub(r"(?<=[=,])~(?=/)", lambda _: os.path.expanduser("~"), change)


def expand(flags: Flags) -> None:
    """Expands `~`, which a shell leaves alone in `--output=~/x.csv`."""
    for name in (*_INPUTS, *_OUTPUTS, *_SETTINGS, "workdir"):
        expand_one = _expand_setting if name in _SETTINGS else os.path.expanduser
        expanded = [expand_one(value) for value in _values(flags, [name])]
        if expanded:
            flags[name].value = expanded if isinstance(flags[name].value, list) else expanded[0]


def _trained_on(run: str) -> list[str]:
    """The data that a run names. Whatever is wrong with the run is for `load` to say."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        config = json.loads(Path(run, "run.json").read_bytes())["config"]
        return [str(value) for name, value in config.items() if name == "data" or name.endswith("_data")]
    return []


def _inputs(flags: Flags, settings: Collection[object]) -> list[str]:
    named = _values(flags, _INPUTS) + [value for value in settings if isinstance(value, str)]
    for change in _values(flags, _SETTINGS):
        values = change.partition("=")[2]
        named += [values, *values.split(",")]
    named += [file for run in _values(flags, ["run"]) for file in _trained_on(run)]
    # A report may go in its run's folder again and again. `check_output` knows which files there are the run's.
    files = [name for name in named if not os.path.exists(os.path.join(name, "run.json"))]
    return ["/dev/stdin" if name == "-" else name for name in files if name]


def check(flags: Flags, settings: Collection[object] = ()) -> None:
    """Refuses an output that cannot be written, or that would replace an input, a run's file or another output.

    A command that resolves a config calls it again with the config's values as `settings`, since some name files.
    """
    taken: dict[Path, str] = {}
    outputs = {name: path for name in _OUTPUTS for path in _values(flags, [name])}
    for name, path in outputs.items():
        if path in ("", "-"):
            raise UserError(f"--{name}={path} names no file; give one, or leave the flag out.")
        check_output(path, _inputs(flags, settings), workdirs=_values(flags, ["workdir"]))
        other = taken.setdefault(Path(path).resolve(), name)
        if other != name:
            raise UserError(f"--{other} and --{name} both name {path}; give each a file of its own.")
