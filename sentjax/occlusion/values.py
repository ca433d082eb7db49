"""What the incremental engine knows about an array of the model, for one variant of a text.

A variant hides one span. Each array has its unoccluded value, `base`, and is in one of four states:

    Value    the variant leaves it unchanged
    Window   it can differ only at a few neighbouring positions of one axis
    Onward   it can differ from some position of one axis on, towards one end
    Dense    it can differ anywhere

A window holds no array. It holds a function that gives the variant's values at any positions, inside the window or
not. Rules compose these functions, so that widening, shifting and aligning windows cost nothing, and XLA fuses each
chain of them into one loop. Only costly operations store their results (`Window.stored`). Some idioms pass
through further states, which their rules define.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.typing import ArrayLike

from sentjax.jaxprs import Equation
from sentjax.occlusion.reach import Reach, Sweep
from sentjax.occlusion.reach import Variant as Variant

Array = jax.Array
Reader = Callable[[Array], Array]

# The positions of an `Onward` array that are computed at once.
_CPU_CHUNK, _ACCELERATOR_CHUNK = 32, 128


def take(array: ArrayLike, axis: int, positions: ArrayLike) -> Array:
    """`array` at `positions` of `axis`. A position past either end reads the nearest one."""
    return jnp.take(array, positions, axis=axis, mode="clip")


def resized(shape: Sequence[int], axis: int, *sizes: int) -> tuple[int, ...]:
    """`shape` with `sizes` in place of `axis`."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def along(vector: Array, axis: int, like: Array) -> Array:
    """A vector, laid along `axis` and repeated to the shape of `like`."""
    return lax.broadcast_in_dim(vector, np.shape(like), (axis,))


@jax.jit(static_argnums=2)
def within(positions: Array, size: int | Array, axis: int, inside: Array, outside: ArrayLike) -> Array:
    """Chooses along `axis`: `inside` where 0 <= position < `size`, and `outside` elsewhere."""
    chosen = along((positions >= 0) & (positions < size), axis, inside)
    return lax.select(chosen, inside, jnp.broadcast_to(jnp.asarray(outside, inside.dtype), inside.shape))


class Origin(NamedTuple):
    """The equation that made a value, and its inputs."""

    equation: Equation
    inputs: Sequence["Value"]


@dataclass(eq=False)
class Value:
    """An unchanged array.

    Attributes:
        narrow: if it is a broadcast, the same array with its repeated axes at size 1.
        constant: the number that fills the array, or a `Window`'s window, if that is known while tracing.
        example: computes the array for a text without padding, if it depends on nothing but the text's length.
        origin: how it was made.
    """

    base: Array
    narrow: Array | None = field(default=None, kw_only=True)
    constant: float | None = field(default=None, kw_only=True)
    example: Callable[[], ArrayLike] | None = field(default=None, kw_only=True)
    origin: Origin | None = field(default=None, kw_only=True)

    @property
    def changed(self) -> bool:
        return type(self) is not Value

    @property
    def shape(self) -> tuple[int, ...]:
        return np.shape(self.base)

    def whole(self) -> Array:
        """The variant's array."""
        return self.base

    def at(self, axis: int, positions: Array) -> Array:
        """The variant's array at `positions` of `axis`. Positions outside the array give arbitrary values."""
        if self.narrow is None:
            return take(self.whole(), axis, positions)
        part = self.narrow if self.narrow.shape[axis] == 1 else take(self.narrow, axis, positions)
        return jnp.broadcast_to(part, resized(self.shape, axis, len(positions)))


@dataclass(eq=False)
class Dense(Value):
    """An array that can differ anywhere. `cause` says why, unless it is a summary that was cheap to update."""

    array: Array
    cause: str | None = None

    def whole(self) -> Array:
        return self.array


@dataclass(eq=False)
class Window(Value):
    """An array that differs only within `reach` along `axis`. `depth` counts the operations that a read repeats."""

    axis: int
    reach: Reach
    reader: Reader
    depth: int = 0
    _reads: dict[int, tuple[Array, Array]] = field(default_factory=dict, init=False)

    @property
    def size(self) -> int:
        return self.shape[self.axis]

    def read(self, positions: Array) -> Array:
        # Without this memory, a value that is used twice would double the work of tracing at each layer.
        if id(positions) not in self._reads:
            self._reads[id(positions)] = positions, self.reader(positions)
        return self._reads[id(positions)][1]

    @cached_property
    def _everywhere(self) -> Array:
        return self.read(lax.iota(np.int32, self.size))

    def whole(self) -> Array:
        return self._everywhere

    def at(self, axis: int, positions: Array) -> Array:
        return self.read(positions) if axis == self.axis else super().at(axis, positions)

    def inside(self, fill: ArrayLike) -> Array:
        """The variant's values in the window, with `fill` where it overhangs the array."""
        return within(self.reach.positions, self.size, self.axis, self.read(self.reach.positions), fill)

    def change(self) -> Array:
        """The variant's values minus the unoccluded ones in the window, with zeros where it overhangs the array."""
        positions = self.reach.positions
        return within(positions, self.size, self.axis, self.read(positions) - take(self.base, self.axis, positions), 0)

    def stored(self) -> "Window":
        """The same window, computed once. Later reads look its values up."""
        reach, axis = self.reach, self.axis
        values = self.read(reach.positions)

        def read(positions: Array) -> Array:
            if positions is reach.positions:
                return values
            offsets = positions - reach.first
            return within(offsets, reach.width, axis, take(values, axis, offsets), take(self.base, axis, positions))

        return Window(self.base, axis, reach, read)


@dataclass(eq=False)
class Onward(Window):
    """A window that runs to one end of its axis. Its width is not static, so it is computed in a loop over chunks.

    `direct` gives the whole array where no loop is needed: it is stored, or a cheap function of arrays that are.
    A rule marks as `costly` one that should not get a `direct`. `cause` says why the change runs on.
    """

    direct: Callable[[], Array] | None = None
    costly: bool = False
    cause: str | None = None

    @classmethod
    def of(cls, base: Array, axis: int, reach: Reach, array: Array, cause: str | None = None) -> "Onward":
        """One that is stored already."""
        return cls(base, axis, reach, lambda positions: take(array, axis, positions), direct=lambda: array, cause=cause)

    @cached_property
    def _everywhere(self) -> Array:
        if self.direct is not None:
            return self.direct()
        chunk = min(self.size, _CPU_CHUNK if jax.default_backend() == "cpu" else _ACCELERATOR_CHUNK)

        def visit(start: Array, array: Array) -> Array:
            values = self.read(start + np.arange(chunk, dtype=np.int32))
            return lax.dynamic_update_slice_in_dim(array, values, start, self.axis, allow_negative_indices=False)

        return Sweep(self.reach, self.size, chunk).run(visit, self.base)

    def stored(self) -> "Onward":
        return Onward.of(self.base, self.axis, self.reach, self.whole(), self.cause)


@dataclass(eq=False)
class Deferred(Value):
    """A state that later rules may know a short cut for. If none does, `compute` gives the whole array."""

    compute: Callable[[], Array]

    @cached_property
    def _array(self) -> Array:
        return self.compute()

    def whole(self) -> Array:
        return self._array


@dataclass(eq=False)
class Flattened(Value):
    """A window whose position axis a reshape has merged with others, as before a dense layer."""

    source: Window

    def whole(self) -> Array:
        return self.source.whole().reshape(self.shape)


@dataclass(eq=False)
class Weighted(Value):
    """A window times dense weights, as before the sum of attention pooling."""

    source: Window
    weights: Dense

    def whole(self) -> Array:
        return self.source.whole() * self.weights.whole()


def window(base: Array, axis: int, reach: Reach, reader: Reader, depth: int = 0) -> Value:
    """A `Window`, or a `Dense` value if it would span its whole axis. So no window's axis ever has size 1."""
    size = base.shape[axis]
    if reach.width < size:
        return Window(base, axis, reach, reader, depth)
    if size > 1 and reach.to_end != reach.from_start:
        return Onward(base, axis, reach, reader, depth)
    return Dense(base, reader(lax.iota(np.int32, size)), "the change reaches every position" if size > 1 else None)


def narrow_window(value: Value | None) -> Window | None:
    """`value`, if it is a window of a fixed width."""
    return value if isinstance(value, Window) and not isinstance(value, Onward) else None


def stored(value: Value) -> Value:
    """`value`, computed once if it is a window."""
    return value.stored() if isinstance(value, Window) else value
