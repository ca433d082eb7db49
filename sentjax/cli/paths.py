"""The flags that name files. Every command's outputs are checked against its inputs before it starts."""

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
    found = []
    for name in names:
        value = flags[name].value if name in flags else None
        found += value if isinstance(value, list) else [value]
    return [value for value in found if value]


def _expand_setting(change: str) -> str:
    return re.sub(r"(?<=[=,])~(?=/)", lambda _: os.path.expanduser("~"), change)


def expand(flags: Flags) -> None:
    """Expands `~`, which a shell leaves alone in `--output=~/x.csv`."""
    for name in (*_INPUTS, *_OUTPUTS, *_SETTINGS, "workdir"):
        if name not in flags or flags[name].value is None:
            continue
        expanded = _expand_setting if name in _SETTINGS else os.path.expanduser
        value = flags[name].value
        flags[name].value = list(map(expanded, value)) if isinstance(value, list) else expanded(value)


def _inputs(flags: Flags, settings: Collection[object]) -> list[str]:
    named = _values(flags, _INPUTS) + [value for value in settings if isinstance(value, str)]
    for change in _values(flags, _SETTINGS):
        values = change.partition("=")[2]
        named += [values, *values.split(",")]
    # A report may go in its run's folder again and again. `check_output` knows which files there are the run's.
    files = [name for name in named if not os.path.exists(os.path.join(name, "run.json"))]
    return ["/dev/stdin" if name == "-" else name for name in files if name]


def check(flags: Flags, settings: Collection[object] = ()) -> None:
    """Refuses an output that cannot be written, or that would replace an input, a run's file or another output.

    A command that resolves a config calls it again with the config's values as `settings`, since some name files.
    """
    taken: dict[Path, str] = {}
    for name in _OUTPUTS:
        if name not in flags or flags[name].value is None:
            continue
        path = flags[name].value
        if path in ("", "-"):
            raise UserError(f"--{name}={path} names no file; give one, or leave the flag out.")
        check_output(path, _inputs(flags, settings), workdirs=_values(flags, ["workdir"]))
        other = taken.setdefault(Path(path).resolve(), name)
        if other != name:
            raise UserError(f"--{other} and --{name} both name {path}; give each a file of its own.")
