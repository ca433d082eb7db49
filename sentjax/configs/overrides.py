"""Finds the config that a command names, and applies its `--config.NAME=VALUE` flags."""

import difflib
from collections.abc import Mapping

from absl import flags
from ml_collections import ConfigDict, config_flags

from sentjax.configs.building import for_data, of_run, recipe, with_model
from sentjax.errors import UserError
from sentjax.settings import frozen
from sentjax.training.planning import all_defaults
from sentjax.types import Json
from sentjax.user_code import import_file

_NAME_LISTS = ("stages", "label_names")  # On a command line these may be written a,b without brackets or quotes.


def _from_file(path: str) -> ConfigDict:
    config = getattr(import_file(path), "get_config", lambda: None)()
    if not isinstance(config, ConfigDict) or not {"model", "options"} <= set(config):
        raise UserError(f"{path} needs a get_config() that returns sentjax.configs.base(...), or a recipe.")
    return config


def _check_names(config: ConfigDict, changes: Mapping[str, Json]) -> None:
    known = [*all_defaults(), *(f"options.{name}" for name in config.options)]
    for name in changes:
        if name not in known:
            meant = f"options.{name}" if name in config.options else name
            close = difflib.get_close_matches(meant, known, 1, cutoff=0.5)
            raise UserError(f"There is no setting {name!r}" + (f"; did you mean {close[0]!r}?" if close else "."))


def _as_flag(name: str, value: Json) -> str:
    if name in _NAME_LISTS and isinstance(value, str) and not value.startswith(("(", "[", "'", '"')):
        value = [item.strip() for item in value.split(",") if item.strip()]
    if name == "label_map" and isinstance(value, Mapping):
        if any(mark in f"{old}{new}" for old, new in value.items() for mark in ",="):
            raise UserError("A label in label_map cannot hold ',' or '='; rename it in the data.")
        value = ",".join(f"{old}={'' if new is None else new}" for old, new in value.items())
    return f"--config.{name}={frozen(value)}"


def override(config: ConfigDict, changes: Mapping[str, Json]) -> ConfigDict:
    """A copy of the config, with each value parsed as the type of the setting that it replaces."""
    model = str(changes.get("model", config.model))
    if model != config.model:
        config = with_model(config, model)
    _check_names(config, changes)
    values = {name: frozen(value) for name, value in config.to_dict().items()}
    copy = ConfigDict(all_defaults() | values).lock()
    parser = flags.FlagValues()
    try:
        arguments = ["sentjax", *(_as_flag(name, value) for name, value in changes.items())]
        holder = config_flags.DEFINE_config_dict("config", copy, flag_values=parser, sys_argv=arguments)
        parser(arguments)
    except (flags.Error, TypeError, ValueError, SyntaxError, RecursionError) as error:
        raise UserError(f"Cannot change the config: {error!s:.300}") from error
    return holder.value


def resolve(name: str | None, changes: Mapping[str, Json]) -> ConfigDict:
    """A recipe or a config file, with `changes`.

    Without a name, it is the config of the run in `start_from`, or else the network for users' files.
    """
    if name is not None:
        config = _from_file(name) if name.endswith(".py") else recipe(name)
    elif changes.get("start_from"):
        config = of_run(str(changes["start_from"]))
    else:
        config = for_data(str(changes["data"]), task=str(changes.get("task", "multiclass")))
    return override(config, changes)
