"""Turns a config into what training takes, and refuses a setting that would have no effect."""

import logging
from collections.abc import Collection, Mapping, Sequence

from ml_collections import ConfigDict

from sentjax.configs import recipes
from sentjax.configs.building import inherited
from sentjax.errors import UserError, check_choice
from sentjax.runs import Run
from sentjax.tasks import TASKS
from sentjax.training import TERMS
from sentjax.training.origins import first_origin
from sentjax.training.planning import all_defaults, built_in_settings, plan
from sentjax.training.resuming import flattened
from sentjax.types import Json

log = logging.getLogger(__name__)


class _Draft:
    """A config's `values` by flat name, those of them that the user chose, and those that have no effect."""

    def __init__(self, config: ConfigDict, given: Collection[str]) -> None:
        self.recipe = config.get("recipe", recipes.PLAIN)
        whole = all_defaults() | {name: value for name, value in config.to_dict().items() if name != "recipe"}
        options = first_origin(whole["model"]).default_options(whole["model"])
        self.defaults = flattened(all_defaults() | {"options": options})
        self.values = flattened(whole)
        for name in self.values:
            check_choice("setting", name, self.defaults)
        sources = [self.defaults, flattened(inherited(self.recipe, whole["model"]))]
        if whole["start_from"]:
            sources.append(flattened(Run.open(whole["start_from"]).config))
        self.chosen = {name for name, value in self.values.items() if all(each.get(name) != value for each in sources)}
        self.chosen |= {name for name in given if self.values.get(name)}  # To switch off what is off does no harm.
        metrics = TASKS[whole["task"]].epoch_metrics
        if "metric" not in self.chosen and whole["metric"] not in metrics:
            self.values["metric"] = metrics[0]
        self.unread = plan(_nested(self.values)).unread

    def finished(self) -> dict[str, Json]:
        """Settings without effect go back to their defaults, or leave the config if they come from a user's code."""
        dropped = [name for name in self.unread if self.values[name] != self.defaults[name]]
        if dropped and self.recipe in recipes.names():
            log.info("These settings of %s have no effect here: %s.", self.recipe, ", ".join(dropped))
        values = self.values | {name: self.defaults[name] for name in dropped}
        idle = {*self.unread, *(name for name in TERMS if not values[name])}
        needless = (idle & all_defaults().keys()) - built_in_settings()
        return _nested({name: value for name, value in values.items() if name not in needless})


def _nested(values: Mapping[str, Json]) -> dict[str, Json]:
    config: dict[str, Json] = {"options": {}}
    for name, value in values.items():
        place = config["options"] if name.startswith("options.") else config
        place[name.removeprefix("options.")] = value
    return config


def checked_together(
    configs: Sequence[ConfigDict], given: Collection[str] = (), excused: Collection[str] = ()
) -> list[dict[str, Json]]:
    """`checked` for the configs of one study, where it is enough that one of them reads a setting."""
    drafts = [_Draft(config, given) for config in configs]
    read = {name for draft in drafts for name in draft.values if name not in draft.unread}
    for draft in drafts:
        ignored = sorted(draft.chosen - read - set(excused))
        if ignored:
            raise UserError(f"{ignored[0]} has no effect, since {draft.unread[ignored[0]]}; leave it out.")
    return [draft.finished() for draft in drafts]


def checked(config: ConfigDict, given: Collection[str] = (), excused: Collection[str] = ()) -> dict[str, Json]:
    """The config as a plain dict, once each part of the run has accepted its settings.

    A setting that no part reads is an error if the user chose it: if it differs from the recipe's value and the
    default, or its name is among those `given`. The names in `excused` are never an error.
    """
    return checked_together([config], given, excused)[0]
