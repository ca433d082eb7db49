"""Models by name. A run records the name, and never the code."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, cast

import flax.linen as nn

from sentjax.errors import UserError, check_choice
from sentjax.models.interface import Model
from sentjax.models.linen import LinenModel
from sentjax.registry import Registry
from sentjax.settings import frozen
from sentjax.types import Json, Variables

if TYPE_CHECKING:
    from flax import nnx

Definition = TypeVar("Definition", bound=type)

MODELS = Registry[type]("model")
_UNLISTED: set[str] = set()
_SIZES = ("vocab_size", "num_classes")
_FLAX_ARGUMENTS = ("parent", "name", "rngs")


def _arguments(definition: type) -> dict[str, Json]:
    """The arguments of a class's constructor, each with its default or `dataclasses.MISSING`."""
    if dataclasses.is_dataclass(definition):
        return {field.name: field.default for field in dataclasses.fields(definition)}
    arguments = list(inspect.signature(definition.__init__).parameters.values())[1:]  # type: ignore[misc]
    return {each.name: dataclasses.MISSING if each.default is each.empty else each.default for each in arguments}


def register(name: str, *, listed: bool = True) -> Callable[[Definition], Definition]:
    """Decorates a Linen module, an NNX module or a `Model`, so that configs, commands and runs can find it as `name`.

    Its constructor takes `vocab_size` and `num_classes`. Its other arguments are its options, and need defaults that
    are JSON values. A model that is not `listed` gets its options from a pretrained model's files, and not a config.
    """

    def add(definition: Definition) -> Definition:
        if not set(_SIZES) <= _arguments(definition).keys():
            raise UserError(f"Model {name!r} needs the fields `vocab_size: int` and `num_classes: int`.")
        MODELS.add(name, definition)
        if not listed:
            _UNLISTED.add(name)
        return definition

    return add


def names() -> list[str]:
    return sorted(MODELS.keys() - _UNLISTED)


def name_of(definition: type) -> str:
    for name, registered in MODELS.items():
        if registered is definition:
            return name
    raise UserError(
        f"Give a model's name, or its class once that is decorated with @sentjax.register; not {definition!r:.60}."
    )


def describe(name: str) -> str:
    """The first line of a model's docstring."""
    return (inspect.getdoc(MODELS[name]) or "").partition("\n")[0]


def _options(name: str) -> dict[str, Json]:
    return {key: value for key, value in _arguments(MODELS[name]).items() if key not in (*_SIZES, *_FLAX_ARGUMENTS)}


def default_options(name: str) -> dict[str, Json]:
    """The options of a model that a config can set, with their defaults."""
    if name in _UNLISTED:
        raise UserError(f"{name} needs pretrained weights; give the name or the folder of such a model.")
    options = _options(name)
    for option, default in options.items():
        if default is dataclasses.MISSING:
            raise UserError(f"The field {option!r} of model {name!r} needs a default value.")
    return options


def create(name: str, /, *, vocab_size: int, num_classes: int, **options: Json) -> Model:
    """The model registered as `name`."""
    for option in options:
        check_choice(f"option of {name}", option, _options(name))
    options = {option: frozen(value) for option, value in options.items()}
    definition = MODELS[name]
    if issubclass(definition, nn.Module | Model):
        made = definition(vocab_size=vocab_size, num_classes=num_classes, **options)  # type: ignore[call-arg]
        return made if isinstance(made, Model) else LinenModel(made)
    from sentjax.models.nnx import NNXModel  # Importing NNX would slow the start of every other model.

    return NNXModel(cast("type[nnx.Module]", definition), vocab_size, num_classes, tuple(sorted(options.items())))


def build(name: str, /, *, vocab_size: int, num_classes: int, **options: Json) -> nn.Module:
    """The Linen module registered as `name`."""
    module = create(name, vocab_size=vocab_size, num_classes=num_classes, **options).module
    if not isinstance(module, nn.Module):
        raise UserError(f"{name} is no Linen module; use sentjax.models.create, which takes any model.")
    return module


def initialize(module: nn.Module, seed: int = 0) -> Variables:
    """Fresh variables for a Linen module."""
    return LinenModel(module).init(seed)
