"""A table of parts by name. Readers, models, tasks, methods, stages and data sets each have one."""

from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

from sentjax.errors import UserError

Part = TypeVar("Part")


def is_built_in(definition: object) -> bool:
    """Whether a class or a function was defined in sentjax."""
    return getattr(definition, "__module__", "").startswith("sentjax.")


class Registry(Mapping[str, Part], Generic[Part]):
    """`kind` is what messages call a part, such as "model". Looking up an unknown name is a `UserError`."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._parts: dict[str, Part] = {}
        self._built_in: set[str] = set()

    def add(self, name: str, part: Part, definition: object = None) -> None:
        """Adds a part. `definition` is the class or function that it was made from, if that is not `part` itself.

        A user's part replaces an earlier one of theirs, as when a notebook's cell runs again, but never one of ours.
        """
        if name in self._built_in:
            raise UserError(f"sentjax already has a {self.kind} called {name!r}; register yours under another name.")
        if is_built_in(definition or part):
            self._built_in.add(name)
        self._parts[name] = part

    def __getitem__(self, name: str) -> Part:
        if name not in self._parts:
            raise UserError(
                f"Unknown {self.kind} {name!r}; if it is your own, import its file or pass --code=FILE. "
                f"Otherwise choose from {', '.join(sorted(self._parts))}."
            )
        return self._parts[name]

    def __contains__(self, name: object) -> bool:
        return name in self._parts

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)
