"""Train a config over several values and seeds, and compare them. The same command resumes.

sentjax sweep --data=reviews.csv --vary=learning_rate=1e-3,3e-3 --vary=options.width=32,64 --workdir=runs/sweep
"""

import re
from collections.abc import Sequence
from typing import Any

from absl import flags as absl_flags

from sentjax.cli import inputs, output, paths, train
from sentjax.errors import UserError


def define(flags: inputs.Flags) -> None:
    train.define_config(flags)
    absl_flags.DEFINE_multi_string("vary", [], "NAME=A,B,C: a setting and its values. Repeat the flag.", flags)
    absl_flags.DEFINE_integer("seeds", 1, "The runs of each config.", lower_bound=1, flag_values=flags)
    absl_flags.DEFINE_bool("one_at_a_time", False, "Change one setting at a time, not every combination.", flags)
    output.define_output(flags, ("text", "json"))


def write_summary(flags: inputs.Flags, records: Sequence[dict[str, Any]], caption: str) -> None:
    from sentjax.render.grids import aligned
    from sentjax.render.terminal import plain
    from sentjax.studies.seeds import as_rows

    as_json = output.chosen_format(flags) == "json"
    output.write_lines(
        flags, map(output.json_line, records) if as_json else [aligned(as_rows(records)), plain(caption)]
    )


def run(flags: inputs.Flags) -> None:
    workdir, changes = inputs.require(flags, "workdir", "runs/sweep"), train.changes(flags)
    output.chosen_format(flags)
    vary: dict[str, list[str]] = {}
    for argument in flags.vary:
        name, _, values = argument.partition("=")
        if not values:
            raise UserError(f"--vary={argument} has no values; write it as --vary=learning_rate=1e-3,3e-3.")
        # A comma inside brackets belongs to a tuple.
        vary.setdefault(name.removeprefix("config."), []).extend(re.split(r"\s*,\s*(?![^(]*\))", values))
    from sentjax import configs
    from sentjax.studies.sweeps import CAPTION, sweep

    inputs.import_code(flags)
    config = configs.resolve(flags.config, changes)
    paths.check(flags, settings=config.values())
    write_summary(flags, sweep(config, vary, workdir, seeds=flags.seeds, one_at_a_time=flags.one_at_a_time), CAPTION)
