"""Train a classifier. The same command resumes an interrupted run.

sentjax train --config=imdb_cnn --config.seed=1 --workdir=runs/imdb
sentjax train --data=reviews.csv --workdir=runs/mine
"""

import logging
from typing import Any

from absl import flags as absl_flags

from sentjax.cli import evaluate, inputs, output, paths
from sentjax.errors import UserError

log = logging.getLogger(__name__)

_SHORTCUTS = ("model", "data", "epochs", *inputs.READING)


def define_changes(flags: inputs.Flags) -> None:
    absl_flags.DEFINE_string("workdir", None, "The folder to train in.", flags)
    absl_flags.DEFINE_string("data", None, "imdb, weibo, sst, or a file of texts and labels.", flags)
    absl_flags.DEFINE_integer("epochs", None, "The most epochs to train for.", lower_bound=1, flag_values=flags)
    absl_flags.DEFINE_multi_string("set", [], "Changes a setting; usually written --config.NAME=VALUE.", flags)
    inputs.define_reading(flags)


def define_config(flags: inputs.Flags) -> None:
    absl_flags.DEFINE_string("config", None, "A recipe's name, or a Python file with get_config().", flags)
    absl_flags.DEFINE_string("model", None, "One of `sentjax models`, or a pretrained encoder's name or folder.", flags)
    define_changes(flags)
    inputs.define_code(flags)


def changes(flags: inputs.Flags) -> dict[str, str]:
    """The settings that the flags change, by dotted name, as they were typed."""
    if "config" in flags and not flags.config and not flags.data:
        raise UserError("Give --config=RECIPE, or --data=FILE.")
    if bare := [change for change in flags.set if "=" not in change]:
        raise UserError(f"--config.{bare[0]} needs a value, as in --config.{bare[0]}=VALUE.")
    shortcuts = {name: str(flags[name].value) for name in _SHORTCUTS if name in flags and flags[name].value}
    return dict(change.split("=", 1) for change in flags.set) | shortcuts


def define(flags: inputs.Flags) -> None:
    define_config(flags)
    absl_flags.DEFINE_string("coordinator", None, "HOST:PORT of process 0, to train on several hosts.", flags)
    absl_flags.DEFINE_integer("num_processes", None, "With --coordinator: how many hosts there are.", flag_values=flags)
    absl_flags.DEFINE_integer("process_id", None, "With --coordinator: this host's number, from 0.", flag_values=flags)
    output.define_output(flags, ("text", "json"))


def _join_hosts(flags: inputs.Flags) -> None:
    import jax

    if not flags.num_processes or flags.process_id not in range(flags.num_processes) or ":" not in flags.coordinator:
        raise UserError("Several hosts need --coordinator=HOST:PORT, --num_processes=N and a --process_id below N.")
    # By default the coordinator would listen on every interface, and not only on the one that was named.
    address = flags.coordinator
    jax.distributed.initialize(address, flags.num_processes, flags.process_id, coordinator_bind_address=address)


def run(flags: inputs.Flags) -> None:
    workdir, format, changed = (
        inputs.require(flags, "workdir", "runs/mine"),
        output.chosen_format(flags),
        changes(flags),
    )
    if flags.coordinator:
        _join_hosts(flags)
    from sentjax import configs, devices
    from sentjax.training import train_run

    inputs.import_code(flags)
    config = configs.checked(configs.resolve(flags.config, changed))
    paths.check(flags, settings=config.values())
    result: dict[str, Any] = train_run(config, workdir).result()
    if not devices.is_primary():
        return
    part = "test" if result["test"] else "validation"
    lines = [f"{workdir}, on the {part} set", *evaluate.describe(result[part])]
    output.write_lines(flags, [output.json_line(result)] if format == "json" else lines)
