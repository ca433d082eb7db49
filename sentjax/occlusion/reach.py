"""Which positions of an array a variant can change."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from sentjax.occlusion.plan import expect_trips
from sentjax.types import Tree

Array = jax.Array

# An offset that reaches the end of any text. Shifts and sums of it still fit in 32 bits.
FAR = 2**28


class Variant(NamedTuple):
    """The hidden span, and the lowest and highest `start` among the variants that are computed together."""

    start: Array
    stop: Array
    lowest: Array
    highest: Array


class Mirror(NamedTuple):
    """A flip that took position p to `pivot` - p, and the variant as it was before."""

    pivot: Array | int
    variant: Variant


class Band(NamedTuple):
    """An attention mask under which a change to key j reaches queries j + low to j + high."""

    low: int
    high: int


@dataclass(frozen=True, eq=False)
class Reach:
    """A span that starts at token p can change positions (p + low) // stride to (p + high) // stride.

    Three static integers suffice at any depth, because (x // a + c) // b == (x + a * c) // (a * b). With `high` or
    `-low` at about `FAR`, everything is changed from here on. In a flipped array, `variant` is flipped too. `band` is
    the mask that attention weights have been through.
    """

    variant: Variant
    low: int
    high: int
    stride: int = 1
    mirror: Mirror | None = None
    band: Band | None = None

    @property
    def width(self) -> int:
        """The most positions that any one span changes."""
        return max(1, -((self.low - self.high) // self.stride) + 1)

    @property
    def to_end(self) -> bool:
        return self.high > FAR // 2

    @property
    def from_start(self) -> bool:
        return self.low < -FAR // 2

    @cached_property
    def first(self) -> Array:
        return (self.variant.start + self.low) // self.stride if self.stride > 1 else self.variant.start + self.low

    @cached_property
    def positions(self) -> Array:
        return self.first + np.arange(self.width, dtype=np.int32)

    def through(self, extent: int, stride: int, padding: int) -> "Reach":
        """The reach after an operation whose output i reads `extent` inputs from i * stride - padding on."""
        low, high = self.low + (padding - extent + stride) * self.stride, self.high + padding * self.stride
        if (low, high, stride) == (self.low, self.high, 1):
            return self
        return replace(self, low=low, high=high, stride=self.stride * stride, band=None)

    def widened(self, low: int, high: int) -> "Reach":
        """The reach after a change to position j has spread to positions j + low to j + high."""
        return replace(
            self, low=max(self.low + low * self.stride, -FAR), high=min(self.high + high * self.stride, FAR), band=None
        )

    def union(self, other: "Reach") -> "Reach":
        """The smallest reach that covers two of the same variant and stride."""
        if self.low <= other.low and other.high <= self.high:
            return self
        if other.low <= self.low and self.high <= other.high:
            return other
        return replace(self, low=min(self.low, other.low), high=max(self.high, other.high))

    def flipped(self, pivot: Array | int) -> "Reach":
        """The reach, at stride 1, after position p has moved to `pivot` - p. A second flip must undo the first."""
        if self.mirror is not None:
            return Reach(self.mirror.variant, -self.high, -self.low)
        start, stop, lowest, highest = self.variant
        variant = Variant(pivot - start, pivot - start + (stop - start), pivot - highest, pivot - lowest)
        return Reach(variant, -self.high, -self.low, mirror=Mirror(pivot, self.variant))


def joined(reaches: Sequence[Reach]) -> Reach | None:
    """The union of some reaches, or None if they do not line up, or leave no position out."""
    if len({(id(reach.variant), reach.stride) for reach in reaches}) != 1:
        return None
    union = functools.reduce(Reach.union, reaches)
    return None if union.from_start and union.to_end else union


@jax.custom_batching.custom_vmap
def _shared_max(count: Array) -> Array:
    """Under `vmap`, the largest in the batch. A loop whose bound differed by text would copy its state at each trip."""
    return count


@_shared_max.def_vmap
def _(size: int, batched: Sequence[bool], count: Array) -> tuple[Array, bool]:
    return _shared_max(count.max(axis=0)), False


class Sweep:
    """A loop over the chunks of an axis that some variant of a block changes, when all do so from some position on.

    It runs in the direction of the change. `entry` is where it begins, as a boundary between two positions.
    """

    def __init__(self, reach: Reach, size: int, chunk: int) -> None:
        self.size, self.chunk, self.forwards = size, chunk, reach.to_end
        if self.forwards:
            changed = size - (reach.variant.lowest + reach.low) // reach.stride
        else:
            changed = (reach.variant.highest + reach.high) // reach.stride + 1
        self.count = _shared_max(-(-jnp.clip(changed, 0, size) // chunk))
        self.entry = size - self.count * chunk if self.forwards else self.count * chunk

    def run(self, visit: Callable[[Array, Tree], Tree], state: Tree) -> Tree:
        """Calls `visit(first position, state) -> state` for each chunk. Two overlap if they do not divide the axis."""

        def trip(index: Array, state: Tree) -> Tree:
            start = self.entry + index * self.chunk if self.forwards else self.entry - (index + 1) * self.chunk
            return visit(jnp.clip(start, 0, self.size - self.chunk), state)

        with expect_trips((self.size / self.chunk + 1) / 2):
            return lax.fori_loop(jnp.zeros_like(self.count), self.count, trip, state)
