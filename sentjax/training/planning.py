"""What a config asks for: the stages that will run, and the settings that none of the run's parts reads."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sentjax.datasets import DataSettings
from sentjax.errors import UserError, check_choice
from sentjax.registry import is_built_in
from sentjax.settings import Settings
from sentjax.tasks import TASKS
from sentjax.training.interface import STAGES, Outline, Stage
from sentjax.training.job import RunSettings
from sentjax.training.losses import TERMS, idle_terms, loss_records
from sentjax.training.origins import Origin, origin_of
from sentjax.types import Json

USUAL_STAGES = ("fit", "probe", "language", "classifier", "self_training")
_UNLABELLED = ("unlabelled", "unlabelled_data")


class Plan(NamedTuple):
    """`unread` gives each setting that has no effect, with the reason. A model's option is "options.NAME" there."""

    origin: Origin
    stages: list[type[Stage]]
    unread: dict[str, str]


def _names(records: Iterable[type[Settings]]) -> list[str]:
    return [name for record in records for name in record.defaults()]


def all_defaults() -> dict[str, Json]:
    """Every setting with its default, those of users' stages and loss terms included."""
    records: list[type[Settings]] = [RunSettings, DataSettings, *Origin.settings, *loss_records()]
    records += [record for stage in STAGES.values() for record in stage.records()]
    defaults: dict[str, Json] = {}
    owners: dict[str, type[Settings]] = {}
    for record in records:
        for name, default in record.defaults().items():
            owner = owners.setdefault(name, record)
            if defaults.setdefault(name, default) != default or name in ("options", "recipe"):
                raise UserError(f"There is a setting called {name!r} already; give yours another name.")
            if name in TERMS and owner is not record:
                raise UserError(f"There is a setting called {name!r} already; give the loss another name.")
    return defaults


def built_in_settings() -> set[str]:
    """The names of the settings that need none of a user's code."""
    records = [record for stage in STAGES.values() if is_built_in(stage) for record in stage.records()]
    theirs = [term.settings for term in TERMS.values() if not is_built_in(term.function)]
    return set(_names([RunSettings, DataSettings, *Origin.settings, *records])) - set(_names(theirs))


def _why_left_out(stage: type[Stage], outline: Outline) -> str | None:
    reason = stage.why_idle(outline)
    if reason is None and stage.switch and not outline.config.get(stage.switch):
        return f"`{stage.switch}` is 0"
    return reason


def _chosen(listed: Sequence[str], outline: Outline) -> list[type[Stage]]:
    for name in listed:
        if listed.count(name) > 1:
            raise UserError(f"`stages` lists {name!r} twice; list it once.")
        reason = _why_left_out(STAGES[name], outline._replace(is_trained=False))
        if reason:
            raise UserError(f"The stage {name!r} has nothing to do, since {reason}; take it out of `stages`.")
    stages = [STAGES[name] for name in listed or USUAL_STAGES if not _why_left_out(STAGES[name], outline)]
    model = outline.config["model"]
    if not stages:
        raise UserError(f"{model} takes no gradient steps, so there is no more to learn; leave out `start_from`.")
    if outline.abilities.fit and not outline.is_trained and not any(stage.fits for stage in stages):
        raise UserError(f"A part of {model} is counted or solved for; put 'fit' first in `stages`.")
    return stages


def _unread_by(stage: type[Stage], outline: Outline) -> dict[str, str]:
    """Also checks the stage's settings."""
    reasons = dict(stage.unread(outline))
    for record in stage.records():
        reasons |= record.of(outline.config).unread()
    return reasons


def _unread_by_stages(listed: Sequence[str], stages: list[type[Stage]], outline: Outline) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for name in _names(record for stage in STAGES.values() for record in stage.records()):
        readers = [stage.name for stage in STAGES.values() if name in _names(stage.records())]
        reasons[name] = f"only the stage {' or '.join(readers)} reads it, which this run's model and `stages` leave out"
    read = set()
    for stage in (STAGES[name] for name in listed or USUAL_STAGES):
        reason = _why_left_out(stage, outline)
        if reason:
            reasons |= dict.fromkeys(_names(stage.records()), reason)
        if not stage.why_idle(outline):
            read.add(stage.switch)
    for stage in stages:
        unread = _unread_by(stage, outline)
        reasons |= unread
        read.update(name for name in _names(stage.records()) if name not in unread)
    return {name: reason for name, reason in reasons.items() if name not in read and name not in _UNLABELLED}


def _unread_options(stages: list[type[Stage]], outline: Outline) -> dict[str, str]:
    reasons = {name: reason for name, reason in outline.abilities.unread().items() if name.startswith("options.")}
    for stage in STAGES.values():
        if stage not in stages:
            reason = f"only the stage {stage.name} reads it, which this run leaves out"
            reasons |= {f"options.{name}": reason for name in stage.own_options(outline)}
    return reasons


def plan(config: Mapping[str, Json]) -> Plan:
    """Checks every setting that the run reads. It reads no data."""
    settings, origin = RunSettings.of(config), origin_of(config)
    outline = origin.outline()
    form, abilities = TASKS[settings.task].labelling.form, outline.abilities
    if abilities.fit and form not in abilities.fit_forms:
        raise UserError(
            f"{settings.model} is fitted to {' or '.join(abilities.fit_forms)} a text, and this task has {form}; "
            "use another model, such as cnn_ngram."
        )
    stages = _chosen(settings.stages, outline)
    unread = idle_terms(config) | _unread_by_stages(settings.stages, stages, outline)
    if "metric" not in unread:
        check_choice("metric", config["metric"], TASKS[settings.task].epoch_metrics)
    unread |= origin.unread()
    unread |= _unread_options(stages, outline)
    takers = [stage for stage in stages if stage.takes_unlabelled and "unlabelled" not in stage.unread(outline)]
    if not takers and not origin.takes_unlabelled:
        reason = "unlabelled texts serve word2vec, topics and some stages and losses, and this run has none of them"
        unread |= dict.fromkeys(_UNLABELLED, reason)
    return Plan(origin, stages, unread | DataSettings.of(config).unread())
