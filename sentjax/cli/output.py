"""Where a command's output goes, and in what format."""

import contextlib
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TextIO, cast

import orjson
from absl import flags as absl_flags

from sentjax.cli.parsing import Flags
from sentjax.errors import UserError
from sentjax.storage import atomic

TABLES = ("csv", "tsv", "xlsx", "parquet")
_SUFFIXES = {"txt": "text", "jsonl": "json", "htm": "html", "md": "markdown", "tex": "latex"}


def define_output(flags: Flags, formats: Sequence[str]) -> None:
    """The first format is the default."""
    about = f"By default the suffix of --output decides, or else {formats[0]}."
    absl_flags.DEFINE_enum("format", None, formats, about, flag_values=flags)
    absl_flags.DEFINE_string("output", None, "A file to write, in place of stdout.", flags)


def chosen_format(flags: Flags) -> str:
    """Call it before the work, since it refuses a format that cannot be written."""
    formats = cast(absl_flags.EnumParser, flags["format"].parser).enum_values
    suffix = Path(flags.output or "").suffix.lower().removeprefix(".")
    suffix = _SUFFIXES.get(suffix, suffix)
    if suffix and len(formats) == 1 and suffix not in formats and not flags.format:
        raise UserError(f"This command writes only {formats[0]}; give --output a name that ends in .{formats[0]}.")
    if suffix and not flags.format and suffix not in formats:
        raise UserError(f"The suffix of {flags.output} names no format; give --format={'|'.join(formats)}.")
    format = flags.format or suffix or formats[0]
    if format in TABLES:
        from sentjax.tables.writing import check_table

        check_table(format, to_file=bool(flags.output))
    return format


@contextlib.contextmanager
def destination(flags: Flags) -> Iterator[TextIO]:
    """stdout, or a file that gets its name only once it is whole."""
    if flags.output:
        with atomic(flags.output) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace") as file:
            yield file
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    yield sys.stdout


def wants_colour(flags: Flags) -> bool:
    objects = bool(os.environ.get("NO_COLOR")) or os.environ.get("TERM") == "dumb"
    return not flags.output and sys.stdout.isatty() and not objects


def _ascii_json(record: Mapping[str, object]) -> str:
    return json.dumps(record, separators=(",", ":"), default=lambda array: array.tolist())


def json_line(record: Mapping[str, object]) -> str:
    """Unicode stays readable, but for the characters that a terminal obeys or that some readers take for a new line."""
    try:
        line = orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    except orjson.JSONEncodeError:  # It refuses half of a surrogate pair, and an integer of over 64 bits.
        return _ascii_json(record)
    return line if line.isprintable() else _ascii_json(json.loads(line))


def write_lines(flags: Flags, lines: Iterable[str]) -> None:
    with destination(flags) as stream:
        stream.writelines(line + "\n" for line in lines)
