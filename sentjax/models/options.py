"""Types for a model's options. A config's values are checked against the types that the model declares."""

import dataclasses
import inspect
import typing
from collections.abc import Mapping
from typing import Annotated, Literal

from sentjax.errors import UserError, check_choice
from sentjax.models.registry import MODELS, default_options
from sentjax.types import Json


@dataclasses.dataclass(frozen=True)
class Allowed:
    """The numbers from `least` to `most`, which a message calls `described`."""

    described: str
    least: float
    most: float = 2**31 - 1

    def holds(self, value: Json) -> bool:
        return isinstance(value, int | float) and self.least <= value <= self.most


@dataclasses.dataclass(frozen=True)
class AllowedSizes(Allowed):
    def holds(self, value: Json) -> bool:
        if not isinstance(value, list | tuple) or not value:
            return False
        return all(isinstance(item, int) and Allowed.holds(self, item) for item in value)


Size = Annotated[int, Allowed("a whole number of at least 1", 1)]
Count = Annotated[int, Allowed("a whole number of at least 0", 0)]
Bits = Annotated[int, Allowed("a whole number from 1 to 30", 1, 30)]
Sizes = Annotated[tuple[int, ...], AllowedSizes("a tuple of whole numbers of at least 1, such as (3, 4)", 1)]
Rate = Annotated[float, Allowed("a number of at least 0 and below 1", 0, 1 - 1e-9)]
Share = Annotated[float, Allowed("a number from 0 to 1", 0, 1)]
Positive = Annotated[float, Allowed("a number above 0", 1e-30)]
Weight = Annotated[float, Allowed("a number of at least 0", 0)]
Pooling = Literal["max", "mean", "both"]
StatePooling = Literal["last", "max", "mean", "both"]
Cell = Literal["lstm", "gru"]


def _declared_types(definition: type) -> dict[str, object]:
    if dataclasses.is_dataclass(definition):
        return {field.name: field.type for field in dataclasses.fields(definition)}
    return inspect.get_annotations(definition.__init__)  # type: ignore[misc]


def check_options(model: str, options: Mapping[str, Json]) -> None:
    """Refuses an option that a registered model lacks, or a value outside one of these types or a `Literal`."""
    types = _declared_types(MODELS[model])
    for name, value in options.items():
        check_choice(f"option of {model}", name, default_options(model))
        arguments = typing.get_args(types.get(name))
        if typing.get_origin(types.get(name)) is Literal and value not in arguments:
            raise UserError(f"{name} is {value!r}; choose from {', '.join(map(str, arguments))}.")
        for allowed in arguments:
            if isinstance(allowed, Allowed) and not allowed.holds(value):
                raise UserError(f"{name} is {value!r:.60}; give {allowed.described}.")
