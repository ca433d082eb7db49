"""Progress bars, drawn on stderr when it is a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T] | None, description: str, **options: object) -> "tqdm[T]":
    """A tqdm bar that appears only if the work takes more than a second. `options` are tqdm's."""
    from tqdm import tqdm

    defaults = {"disable": None, "leave": False, "delay": 1, "dynamic_ncols": True}
    return tqdm(items, description, **(defaults | options))
