"""Arrays of which only some rows are known, for many variants of a text at once.

A row is one position of one variant. Between two attention layers a transformer treats each position alone, so the
rows of all the variants can go through it as though they were one text. Axes: V variants, L positions, N rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

import jax.numpy as jnp

from sentjax.jaxprs import Equation
from sentjax.occlusion.reach import Reach
from sentjax.occlusion.rules import RULES, Operation
from sentjax.occlusion.values import Array, Value, Window, take, within


class Followed(NamedTuple):
    """A list of rows, in order of `variant` [N] and then of `position` [N]. Spare rows come last, with variant V.

    `place` [V, L] gives each row's place in the list, and is -1 for the others.
    """

    variant: Array
    position: Array
    place: Array

    @classmethod
    def of(cls, chosen_VL: Array, rows: int) -> "Followed":
        variants, size = chosen_VL.shape
        count = jnp.cumsum(chosen_VL.ravel(), dtype=jnp.int32)
        flat_N = jnp.searchsorted(count, jnp.arange(1, rows + 1, dtype=jnp.int32)).astype(jnp.int32)
        return cls(flat_N // size, flat_N % size, jnp.where(chosen_VL, count.reshape(variants, size) - 1, -1))

    @property
    def chosen(self) -> Array:
        return self.place >= 0


@dataclass(eq=False)
class Rows:
    """An array that has the unoccluded value `base`, but for the `values` of the `followed` rows along `axis`."""

    base: Array
    axis: int
    followed: Followed
    values: Array
    _grown: dict[int, Array] = field(default_factory=dict)

    def _at(self, index_N: Array, position_N: Array) -> Array:
        known = take(self.values, self.axis, index_N)
        return within(index_N, len(self.followed.variant), self.axis, known, take(self.base, self.axis, position_N))

    def on(self, followed: Followed) -> Array:
        """The values of a longer list of rows."""
        if followed is self.followed:
            return self.values
        if id(followed) not in self._grown:
            index_N = self.followed.place.at[followed.variant, followed.position].get(mode="fill", fill_value=-1)
            self._grown[id(followed)] = self._at(index_N, followed.position)
        return self._grown[id(followed)]

    def whole(self, variant: Array) -> Array:
        """One variant's array."""
        index_L = self.followed.place[variant]
        return self._at(index_L, jnp.arange(len(index_L)))


class _MixesPositions(Exception):
    """A rule asked for something that only neighbouring positions have."""


class _Anywhere(Reach):
    """A reach whose positions are those of a list of rows."""

    def __init__(self, position_N: Array) -> None:
        vars(self).update(variant=None, low=0, high=0, stride=1, positions=position_N)

    @property
    def first(self) -> NoReturn:
        raise _MixesPositions

    def through(self, extent: int, stride: int, padding: int) -> Reach:
        if (extent, stride, padding) != (1, 1, 0):
            raise _MixesPositions
        return self

    def widened(self, low: int, high: int) -> NoReturn:
        raise _MixesPositions

    def flipped(self, pivot: Array | int) -> NoReturn:
        raise _MixesPositions


def on_rows(
    equation: Equation, inputs: Sequence[Rows | Array], bases: list[Array], followed: Followed
) -> list[Rows] | None:
    """An equation's outputs, or None unless it treats each position alone.

    The exact engine's rules know how to run it on a window. It does so here if they leave the window where it was.
    """
    reach, size = _Anywhere(followed.position), followed.place.shape[1]

    def as_window(rows: Rows) -> Window:
        def read(positions: Array) -> Array:
            if positions is not followed.position:
                raise _MixesPositions
            return rows.on(followed)

        return Window(rows.base, rows.axis, reach, read)

    if equation.name not in RULES:
        return None
    values = [as_window(each) if isinstance(each, Rows) else Value(each) for each in inputs]
    try:
        outputs = RULES[equation.name](Operation(equation.eqn.primitive, equation.eqn.params, values, bases)) or ()
        windows = [each for each in outputs if isinstance(each, Window) and each.reach is reach and each.size == size]
        if len(windows) != len(bases):
            return None
        return [Rows(base, each.axis, followed, each.read(followed.position)) for base, each in zip(bases, windows)]
    except _MixesPositions:
        return None
