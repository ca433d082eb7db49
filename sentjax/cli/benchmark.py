"""Time occlusion on this hardware: each engine, a forward pass, and Captum if it is installed.

sentjax benchmark
sentjax benchmark --models=cnn,textcnn --lengths=232,2000 --batch_sizes=1,8 --plot=speed.png --format=json
sentjax benchmark --run=runs/mine --data=reviews.csv --efforts=0,default,4 --plot=estimates.png

Without --run, weights and texts are random, and each time is the median of three runs in a process of its own.
With --run, real texts are scored exactly and by estimates. No time includes compiling.
"""

import functools
import importlib.util
import itertools
import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from absl import flags as absl_flags

from sentjax.cli import inputs, output, tradeoff
from sentjax.cli.parsing import refuse_unused
from sentjax.errors import UserError, check_choice
from sentjax.types import Json

log = logging.getLogger(__name__)

_RANDOM_FLAGS = ("models", "options", "lengths", "batch_sizes", "replacements", "engines")
_SHARED_FLAGS = ("plot", "code", "format", "output")
CONTENDERS = ("incremental", "vmap", "auto", "captum")


class Column(NamedTuple):
    heading: str
    field: str
    format: str


_COLUMNS = (
    Column("model", "model", ""),
    Column("tokens", "length", ","),
    Column("batch", "batch_size", ""),
    Column("contender", "contender", ""),
    Column("ms a text", "ms_per_text", ",.2f"),
    Column("variants/s", "variants_per_second", ",.0f"),
    Column("passes", "passes", ",.1f"),
    Column("× Captum", "times_captum", ",.1f"),
    Column("compile s", "compile_seconds", ".1f"),
    Column("peak MB", "peak_megabytes", ",.0f"),
    Column("device MB", "device_megabytes", ",.0f"),
    Column("error", "error", ".0e"),
)


def define(flags: inputs.Flags) -> None:
    about = "Names from `sentjax models`, or of stock Flax networks such as dilated_cnn, flax_bilstm and transformer."
    absl_flags.DEFINE_list("models", "cnn", about, flags)
    absl_flags.DEFINE_string("options", None, "The models' options, as in '{\"width\": 64}'.", flags)
    absl_flags.DEFINE_list("lengths", "40,232", "Tokens in a text.", flags)
    absl_flags.DEFINE_list("batch_sizes", "1", "Texts in a call.", flags)
    about = "Replace each token by this many others in turn, in place of hiding it."
    absl_flags.DEFINE_integer("replacements", 0, about, lower_bound=0, flag_values=flags)
    about = f"Some of {', '.join(CONTENDERS)}. By default both engines, and Captum if it is installed."
    absl_flags.DEFINE_list("engines", None, about, flags)
    absl_flags.DEFINE_string("plot", None, "A .png, .svg or .pdf file to draw the times in.", flags)
    tradeoff.define(flags)
    output.define_output(flags, ("text", "json"))


def _sizes(flags: inputs.Flags, name: str) -> list[int]:
    values = inputs.require(flags, name, "8,64")
    if not all(value.isdecimal() and int(value) > 0 for value in values):
        raise UserError(f"--{name} takes whole numbers above 0, as in --{name}=8,64.")
    return [int(value) for value in values]


def _options(flags: inputs.Flags) -> dict[str, Json]:
    try:
        return {**json.loads(flags.options or "{}")}
    except (json.JSONDecodeError, TypeError):
        raise UserError("--options takes a JSON object, as in --options='{\"width\": 64}'.") from None


def _contenders(flags: inputs.Flags) -> list[str]:
    for name in flags.engines or ():
        check_choice("engine", name, CONTENDERS)
    if flags.replacements:
        if "captum" in (flags.engines or ()):
            raise UserError("Captum is timed only at hiding tokens; leave it out of --engines with --replacements.")
        return flags.engines or ["incremental", "vmap"]
    if importlib.util.find_spec("captum"):
        return flags.engines or ["incremental", "vmap", "captum"]
    if "captum" in (flags.engines or ()):
        raise UserError("Captum is not installed; install sentjax with its `bench` extra.")
    log.info("Captum is left out; install sentjax with its `bench` extra to compare with it.")
    return flags.engines or ["incremental", "vmap"]


def describe(records: Sequence[Mapping[str, Json]]) -> list[str]:
    """The hardware, a table, and what Captum or the `auto` engine chose."""
    from sentjax.render.grids import aligned

    columns = [column for column in _COLUMNS if any(record[column.field] is not None for record in records)]
    rows = [[column.heading for column in columns]]
    for record in records:
        rows.append(["" if record[field] is None else format(record[field], style) for _, field, style in columns])
    chosen = [r for r in records if r["contender"] in ("captum", "auto")]
    notes = dict.fromkeys(f"{r['contender']} on {r['model']}, {r['length']:,} tokens: {r['setting']}" for r in chosen)
    lines = [records[0]["hardware"], "", aligned(rows)]
    return [*lines, "", *notes] if notes else lines


def run(flags: inputs.Flags) -> None:
    if flags.plot:
        check_choice("suffix of --plot", Path(flags.plot).suffix.lower(), (".png", ".svg", ".pdf"))
    if flags.run:
        refuse_unused(flags, _RANDOM_FLAGS, "with --run, whose model and texts are real")
        tradeoff.run(flags)
    else:
        refuse_unused(flags, [name for name in flags if name not in (*_RANDOM_FLAGS, *_SHARED_FLAGS)], "without --run")
        _run_random(flags)


def _run_random(flags: inputs.Flags) -> None:
    format, contenders, options = output.chosen_format(flags), _contenders(flags), _options(flags)
    sizes = inputs.require(flags, "models", "cnn"), _sizes(flags, "lengths"), _sizes(flags, "batch_sizes")

    from sentjax.benchmark.comparison import compare, measure_apart
    from sentjax.benchmark.timing import Case
    from sentjax.progress import progress

    inputs.import_code(flags)
    cases = [
        Case(model, length, size, options, flags.replacements) for model, length, size in itertools.product(*sizes)
    ]
    for case in cases:
        case.build()
    results = compare(cases, contenders, functools.partial(measure_apart, code=flags.code))
    records = [record for some in progress(results, "Timing", total=len(cases), unit="case") for record in some]
    output.write_lines(flags, map(output.json_line, records) if format == "json" else describe(records))
    if flags.plot:
        from sentjax.benchmark.figure import plot

        plot(records, flags.plot)
    wrong = next((record for record in records if not record["agrees"]), None)
    if wrong is not None:
        raise RuntimeError(
            f"The scores for {wrong['model']} at {wrong['length']} tokens differ by {wrong['error']:.1e}."
        )
