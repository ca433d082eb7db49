"""Which recipe `train` takes when none is named: the blend, unless something asks for a network."""

import logging
from collections.abc import Mapping
from pathlib import Path

from ml_collections import ConfigDict

from sentjax.configs.overrides import resolve
from sentjax.configs.recipes import BLEND
from sentjax.datasets import DATASETS, DataSettings
from sentjax.runs import Run
from sentjax.storage import user_path
from sentjax.training.blending import BlendSettings
from sentjax.types import Json

log = logging.getLogger(__name__)

_READ_BY_THE_BLEND = {"seed", "balance", "max_length", "task", *DataSettings.defaults(), *BlendSettings.defaults()}
_READ_BY_THE_BLEND -= {"unlabelled", "unlabelled_data"}


def _model_in(workdir: str | Path) -> str | None:
    """The model of the run that the folder holds, if it has one to resume."""
    if not (user_path(workdir) / "run.json").exists():
        return None
    run = Run.open(workdir)
    return run.config["model"] if run.has_progress else None


def for_training(
    name: str | None, changes: Mapping[str, Json], workdir: str | Path, wants_epochs: bool = False
) -> ConfigDict:
    """As `resolve`, but a file or a list with one class a text gets the blend, and a folder's run keeps its recipe."""
    if name is not None or changes.get("start_from"):
        return resolve(name, changes)
    model = changes.get("model") or _model_in(workdir)
    if model is not None:
        return resolve(BLEND if model == BLEND else None, changes)
    if changes["data"] in DATASETS or changes.get("task", "multiclass") != "multiclass":
        return resolve(None, changes)
    for_networks = sorted(changes.keys() - _READ_BY_THE_BLEND) + (["on_epoch"] if wants_epochs else [])
    if not for_networks:
        return resolve(BLEND, changes)
    config = resolve(None, changes)
    message = "Training the network %s, since only a network reads %s. The default, blend, is usually more accurate."
    log.warning(message, config.model, " and ".join(for_networks))
    return config
