"""The command line. A command is a module with a docstring, `define(flags)` and `run(flags)`.

Commands import the rest of sentjax inside `run`, so that `--help` and mistyped flags are answered at once.
"""

import importlib
import inspect
import logging
import os
import sys
import textwrap
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from absl import flags as absl_flags
from absl import logging as absl_logging

from sentjax import __version__
from sentjax.cli import parsing, paths
from sentjax.errors import UserError, check_choice
from sentjax.memory import collect_seldom, keep_freed_memory
from sentjax.printing import plain

COMMANDS = (
    "explain",
    "predict",
    "evaluate",
    "report",
    "compare",
    "train",
    "audit",
    "sweep",
    "reproduce",
    "benchmark",
    "models",
)
_HELP = ("-h", "--help")


def command_named(name: str) -> ModuleType:
    return importlib.import_module(f"sentjax.cli.{name}")


def _overview() -> str:
    lines = [f"  {name:<11}{str(command_named(name).__doc__).splitlines()[0]}" for name in COMMANDS]
    return "\n".join(["usage: sentjax COMMAND [flags]", "", *lines, "", "`sentjax COMMAND --help` lists its flags."])


def _usage(command: ModuleType, flags: absl_flags.FlagValues) -> str:
    lines = [str(inspect.getdoc(command)), "", "flags:"]
    for name in flags:
        default = f" Default: {flags[name].default_unparsed}." if flags[name].default else ""
        lines.append(textwrap.fill(f"{'--' + name:<17} {flags[name].help}{default}", 110, subsequent_indent=" " * 18))
    return "\n".join(lines)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(plain(self.format(record)), sys.stderr)


def _run(name: str, arguments: Sequence[str], presets: Sequence[str]) -> None:
    check_choice("command", name, COMMANDS)
    command = command_named(name)
    flags = absl_flags.FlagValues()
    command.define(flags)
    if any(argument in _HELP for argument in arguments):
        print(_usage(command, flags))
        return
    parsing.parse(name, flags, arguments, presets)
    paths.expand(flags)
    paths.check(flags)
    command.run(flags)


def _dispatch(arguments: Sequence[str], presets: Sequence[str]) -> None:
    if not arguments or arguments[0] in (*_HELP, "help"):
        print(_overview())
    elif arguments[0] == "--version":
        print(__version__)
    else:
        _run(arguments[0], arguments[1:], presets)
    sys.stdout.flush()


def execute(arguments: Sequence[str], presets: Sequence[str] = ()) -> int:
    """Runs a command, and returns its exit status: 2 for a user's mistake. The flags in `presets` can be replaced."""
    log = logging.getLogger("sentjax")
    handler = _Stderr()
    level = log.level
    log.propagate = False
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        _dispatch(arguments, presets)
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        log.error("Interrupted.")
        return 130
    except UserError as error:
        log.error("error: %s", " ".join(str(error).splitlines()))
        return 2
    except OSError as error:
        log.error("error: %s: %s; put that right and try again.", error.filename or "Output", error.strerror or error)
        return 2
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = True
    return 0


def _ignore_abandoned_reads(event: "sys.UnraisableHookArgs") -> None:
    """When Orbax gives up on a damaged checkpoint, each read still under way would print a traceback."""
    if str(event.exc_value) != "Event loop is closed":
        sys.__unraisablehook__(event)


def main(*first: str) -> NoReturn:
    """The entry point. A launcher passes a command and some flags, to which the user adds the rest."""
    keep_freed_memory()
    collect_seldom()
    # Orbax logs the traceback of each failure that it also raises.
    for logger in (absl_logging.get_absl_logger(), logging.getLogger("asyncio")):
        logger.addFilter(lambda record: not record.exc_info)
    sys.unraisablehook = _ignore_abandoned_reads
    sys.exit(execute([*first[:1], *sys.argv[1:]], presets=first[1:]))
