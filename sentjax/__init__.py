"""Sentiment classifiers in JAX, explained by fast exact occlusion. Each name is imported when it is first used."""

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sentjax.explanation import Explanation, Explanations

if TYPE_CHECKING:
    from sentjax.api import evaluate, train
    from sentjax.attribution import register_method
    from sentjax.classifiers import Classifier, assemble, load, wrap
    from sentjax.contract import check_model
    from sentjax.datasets import register_dataset
    from sentjax.errors import UserError
    from sentjax.estimator import TextClassifier
    from sentjax.models import register
    from sentjax.occlusion import occlude
    from sentjax.tasks import register_task
    from sentjax.text import register_reader
    from sentjax.training import register_loss, register_stage

__version__ = "0.4.0"
__all__ = [
    "Classifier",
    "Explanation",
    "TextClassifier",
    "UserError",
    "assemble",
    "check_model",
    "evaluate",
    "load",
    "occlude",
    "register",
    "register_dataset",
    "register_loss",
    "register_method",
    "register_reader",
    "register_stage",
    "register_task",
    "train",
    "wrap",
]

_HOMES = {
    "Classifier": "classifiers",
    "TextClassifier": "estimator",
    "UserError": "errors",
    "assemble": "classifiers",
    "check_model": "contract",
    "evaluate": "api",
    "load": "classifiers",
    "occlude": "occlusion",
    "register": "models",
    "register_loss": "training",
    "register_stage": "training",
    "register_method": "attribution",
    "register_task": "tasks",
    "register_dataset": "datasets",
    "register_reader": "text",
    "train": "api",
    "wrap": "classifiers",
}
_PACKAGES = (
    "analysis",
    "attribution",
    "configs",
    "datasets",
    "models",
    "occlusion",
    "render",
    "studies",
    "text",
    "training",
)


def _draw(explanations: Sequence[Explanation]) -> str:
    from sentjax.render.notebook import html

    return html(explanations)


Explanations.draw = _draw


def __getattr__(name: str) -> object:
    if name in _PACKAGES:
        return importlib.import_module(f"sentjax.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"sentjax.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'sentjax' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
