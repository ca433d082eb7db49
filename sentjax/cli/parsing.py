"""From a command's arguments to its flags. A flag that would be ignored is refused."""

import collections
import difflib
import re
from collections.abc import Iterable, Sequence

from absl import flags as absl_flags

from sentjax.errors import UserError

Flags = absl_flags.FlagValues

# One command's flag, and the one that does its job in the others.
_MEANT = {"model": "run", "workdir": "run", "run": "workdir", "input": "data", "config": "code"}


def _read_arguments(command: str, flags: Flags, arguments: Sequence[str]) -> None:
    if "set" in flags:  # Overrides wait until the config that they apply to is known.
        arguments = [re.sub(r"^--config\.", "--set=", argument) for argument in arguments]
    try:
        rest = flags([command, *arguments])[1:]
    except absl_flags.UnrecognizedFlagError as error:
        meant = _MEANT.get(error.flagname)
        close = [meant] if meant and meant in flags else difflib.get_close_matches(error.flagname, list(flags), 1)
        remedy = f"did you mean --{close[0]}?" if close else f"see `sentjax {command} --help`."
        if not close and "set" in flags:
            remedy = f"a setting is written --config.{error.flagname}=VALUE, or else {remedy}"
        raise UserError(f"`{command}` has no flag --{error.flagname}; {remedy}") from None
    except absl_flags.Error as error:
        raise UserError(f"{str(error).rstrip('.')}; see `sentjax {command} --help`.") from None
    if rest:
        raise UserError(f"Unexpected argument {rest[0]!r}; write flags as --name=value, and quote values with spaces.")


def _refuse_repeats(flags: Flags) -> None:
    """absl would keep the last value. `--epochs=3 --config.epochs=5` also gives one setting twice."""
    given = collections.Counter(
        {name: flags[name].present for name in flags if not isinstance(flags[name], absl_flags.MultiFlag)}
    )
    if "set" in flags:
        given.update(change.partition("=")[0] for change in flags.set)
    for name, count in given.items():
        if count > 1:
            flag = f"--{name}" if name in flags else f"--config.{name}"
            raise UserError(f"{flag} is given {count} times, and takes one value; give it once.")


def parse(command: str, flags: Flags, arguments: Sequence[str], presets: Sequence[str] = ()) -> None:
    """Sets the flags. `presets` are a launcher's arguments, which the user's replace or add to."""
    _read_arguments(command, flags, arguments)
    _refuse_repeats(flags)
    if presets:
        flags.unparse_flags()
        _read_arguments(command, flags, [*presets, *arguments])


def refuse_unused(flags: Flags, names: Iterable[str], reason: str) -> None:
    """Refuses any of these flags that the user gave. `reason` follows "--NAME does not apply"."""
    for name in names:
        if name in flags and flags[name].present:
            raise UserError(f"--{name} does not apply {reason}; leave it out.")
