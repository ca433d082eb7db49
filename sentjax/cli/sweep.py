"""Train a config over several values and seeds, and compare them. The same command resumes.

sentjax sweep --data=reviews.csv --vary=learning_rate=1e-3,3e-3 --vary=options.width=32,64 --workdir=runs/sweep
"""

from collections.abc import Sequence
from pathlib import Path

from absl import flags as absl_flags

from sentjax.cli import inputs, output, parsing, paths, train
from sentjax.errors import UserError
from sentjax.types import Json


def define(flags: inputs.Flags) -> None:
    train.define_config(flags)
    absl_flags.DEFINE_multi_string("vary", [], "NAME=A,B,C: a setting and its values. Repeat the flag.", flags)
    absl_flags.DEFINE_integer("seeds", 1, "The runs of each config.", lower_bound=1, flag_values=flags)
    absl_flags.DEFINE_bool("one_at_a_time", False, "Change one setting at a time, not every combination.", flags)
    output.define_output(flags, ("text", "json"))


def check_summary_output(flags: inputs.Flags) -> None:
    """Refuses an --output that would take the place of one of the study's own tables."""
    tables = [Path(flags.workdir, f"table.{suffix}").resolve() for suffix in ("md", "csv", "png")]
    if flags.output and Path(flags.output).resolve() in tables:
        raise UserError(f"The study writes {flags.output} itself; give --output another name.")


def write_summary(flags: inputs.Flags, records: Sequence[dict[str, Json]], caption: str) -> None:
    from sentjax.render.grids import aligned
    from sentjax.render.terminal import plain
    from sentjax.studies.seeds import as_rows

    if output.chosen_format(flags) == "json":
        output.write_lines(flags, map(output.json_line, records))
    else:
        output.write_lines(flags, [aligned(as_rows(records)), plain(caption)])


def _split(values: str) -> list[str]:
    """Splits at the commas that are outside brackets, since one inside belongs to a tuple."""
    items: list[str] = []
    depth = 0
    for piece in values.split(","):
        if depth > 0:
            items[-1] += f",{piece}"
        else:
            items.append(piece)
        depth += sum(map(piece.count, "([")) - sum(map(piece.count, ")]"))
    return [item.strip() for item in items]


def run(flags: inputs.Flags) -> None:
    workdir = inputs.require(flags, "workdir", "runs/sweep")
    changes = train.changes(flags)
    output.chosen_format(flags)
    vary: dict[str, list[str]] = {}
    for argument in flags.vary:
        name, _, values = argument.removeprefix("config.").partition("=")
        if not values:
            raise UserError(f"--vary={argument} has no values; write it as --vary=learning_rate=1e-3,3e-3.")
        vary.setdefault(name, []).extend(_split(values))
    overridden = sorted(vary.keys() & changes.keys() - {"data", "model"})
    if overridden and not flags.one_at_a_time:
        raise UserError(f"{overridden[0]} is both set and varied, so setting it has no effect; leave that out.")
    if not vary:
        parsing.refuse_unused(flags, ["one_at_a_time"], "without --vary")
    from sentjax import configs
    from sentjax.studies.sweeps import CAPTION, sweep

    inputs.import_code(flags)
    config = configs.resolve(flags.config, changes)
    paths.check(flags, settings=config.values())
    check_summary_output(flags)
    records = sweep(config, vary, workdir, seeds=flags.seeds, one_at_a_time=flags.one_at_a_time, given=changes)
    write_summary(flags, records, CAPTION)
