"""Users give settings by flat names. Inside, each part of a run declares and checks its own as a record."""

import dataclasses
from collections.abc import Mapping
from typing import Self

from sentjax.errors import UserError


def frozen(value: object) -> object:
    """The value with its lists turned into tuples, at any depth. JSON has no tuples, and JAX needs hashable values."""
    if isinstance(value, list | tuple):
        return tuple(frozen(item) for item in value)
    if isinstance(value, dict):
        return {name: frozen(item) for name, item in value.items()}
    return value


@dataclasses.dataclass(frozen=True)
class Settings:
    """The base of a frozen dataclass whose fields are settings. Each needs a default that is a JSON value.

    A record refuses a bad value in `__post_init__`.
    """

    @classmethod
    def defaults(cls) -> dict[str, object]:
        return {field.name: field.default for field in dataclasses.fields(cls)}

    @classmethod
    def of(cls, config: Mapping[str, object]) -> Self:
        """The record's own settings from a flat config. One that the config lacks takes its default."""
        return cls(**{name: frozen(config[name]) for name in cls.defaults() if name in config})

    def unread(self) -> dict[str, str]:
        """The settings that the other values leave without effect, each with the reason, as in "`vectors` is off"."""
        return {}


def check_range(name: str, value: float, least: float = 0, below: float = 2**31) -> None:
    if not least <= value < below:
        raise UserError(f"{name} is {value}; give a value of at least {least} and below {below}.")
