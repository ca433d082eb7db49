"""Train a classifier. The same command resumes an interrupted run.

sentjax train --config=imdb_cnn --config.seed=1 --workdir=runs/imdb
sentjax train --data=reviews.csv --workdir=runs/mine
sentjax train --start_from=runs/imdb --epochs=3 --workdir=runs/further
"""

from collections.abc import Mapping

from absl import flags as absl_flags

from sentjax.cli import evaluate, inputs, output, parsing, paths
from sentjax.errors import UserError
from sentjax.printing import plain
from sentjax.types import Json

_SHORTCUTS = ("model", "data", "task", "epochs", "start_from", "encoder", *inputs.READING)


def define_changes(flags: inputs.Flags) -> None:
    absl_flags.DEFINE_string("workdir", None, "The folder to train in.", flags)
    absl_flags.DEFINE_string("data", None, "imdb, weibo, sst, or a file of texts and labels.", flags)
    absl_flags.DEFINE_string("task", None, "multiclass, which is the default, multilabel or regression.", flags)
    absl_flags.DEFINE_integer("epochs", None, "The most epochs to train for.", lower_bound=1, flag_values=flags)
    absl_flags.DEFINE_multi_string("set", [], "Changes a setting; usually written --config.NAME=VALUE.", flags)
    inputs.define_reading(flags)


def define_encoder(flags: inputs.Flags) -> None:
    about = "The default model's frozen encoder: auto, none (which downloads nothing), or a model's name or folder."
    absl_flags.DEFINE_string("encoder", None, about, flags)


def define_config(flags: inputs.Flags) -> None:
    absl_flags.DEFINE_string("config", None, "A recipe's name, or a Python file with get_config().", flags)
    absl_flags.DEFINE_string("model", None, "One of `sentjax models`, or a pretrained encoder's name or folder.", flags)
    absl_flags.DEFINE_string("start_from", None, "A finished run to train for more epochs.", flags)
    define_changes(flags)
    inputs.define_code(flags)


def changes(flags: inputs.Flags) -> dict[str, str]:
    """The settings that the flags change, by dotted name, as they were typed."""
    typed = [f"{name}={flags[name].value}" for name in _SHORTCUTS if name in flags and flags[name].value]
    changed: dict[str, str] = {}
    for change in [*flags.set, *typed]:
        name, equals, value = change.partition("=")
        if not equals:
            raise UserError(f"--config.{name} needs a value, as in --config.{name}=VALUE.")
        if changed.setdefault(name, value) != value:
            raise UserError(f"{name} is given as both {changed[name]} and {value}; give it once.")
    if "config" in flags and not (flags.config or changed.get("data") or changed.get("start_from")):
        raise UserError("Give --config=RECIPE, or --data=FILE.")
    return changed


def define(flags: inputs.Flags) -> None:
    define_config(flags)
    define_encoder(flags)
    absl_flags.DEFINE_string("coordinator", None, "HOST:PORT of process 0, to train on several hosts.", flags)
    absl_flags.DEFINE_integer("num_processes", None, "With --coordinator: how many hosts there are.", flag_values=flags)
    absl_flags.DEFINE_integer("process_id", None, "With --coordinator: this host's number, from 0.", flag_values=flags)
    output.define_output(flags, ("text", "json"))


def _join_hosts(flags: inputs.Flags) -> None:
    if not flags.coordinator:
        parsing.refuse_unused(flags, ["num_processes", "process_id"], "without --coordinator")
        return
    if not flags.num_processes or flags.process_id not in range(flags.num_processes) or ":" not in flags.coordinator:
        raise UserError("Several hosts need --coordinator=HOST:PORT, --num_processes=N and a --process_id below N.")
    from sentjax import devices

    devices.join_hosts(flags.coordinator, flags.num_processes, flags.process_id)


def _judged_on(part: str, metrics: Mapping[str, Json]) -> str:
    return f"by {metrics['folds']}-fold cross-validation" if "folds" in metrics else f"on the {part} set"


def _guessing(metrics: Mapping[str, Json]) -> list[str]:
    if "accuracy_interval" not in metrics:
        return []
    low, high = metrics["accuracy_interval"]
    majority = f"Always answering {plain(metrics['majority_class'])} scores {metrics['majority_accuracy']:.4f}."
    return ["", f"The accuracy's 95% interval is {low:.4f} to {high:.4f}. {majority}"]


def run(flags: inputs.Flags) -> None:
    workdir = inputs.require(flags, "workdir", "runs/mine")
    as_json = output.chosen_format(flags) == "json"
    changed = changes(flags)
    _join_hosts(flags)
    from sentjax import configs, devices
    from sentjax.training import train_run

    inputs.import_code(flags)
    config = configs.checked(configs.for_training(flags.config, changed, workdir), given=changed)
    paths.check(flags, settings=config.values())
    trained = train_run(config, workdir)
    result = trained.result()
    if not devices.is_primary():
        return
    part = "test" if result["test"] else "validation"
    described = evaluate.describe(result[part], trained.restore_task().totals)
    lines = [f"{workdir}, {_judged_on(part, result[part])}", *described, *_guessing(result[part])]
    output.write_lines(flags, [output.json_line(result)] if as_json else lines)
