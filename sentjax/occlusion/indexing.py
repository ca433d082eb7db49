"""Rules for operations that read an array at computed indices: table lookups, one position, and flips."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.typing import ArrayLike

from sentjax.occlusion.local import per_position
from sentjax.occlusion.rules import Operation, rule
from sentjax.occlusion.values import Array, Dense, Value, Window, along, narrow_window, resized, take, window


def computed(example: Callable[[], ArrayLike]) -> np.ndarray:
    """The result of a `Value.example`, now, although a trace is in progress."""
    return np.asarray(jax.jit(example).lower().compile()())


@rule("gather")
def lookup(op: Operation) -> list[Value] | None:
    """A fixed table, read at changed indices. The last axis of the indices is not one of the output's."""
    numbers, indices = op.params["dimension_numbers"], op.only(1)
    if not indices or indices.axis in (len(indices.shape) - 1, *numbers.start_indices_batching_dims):
        return None
    axis = [axis for axis in range(op.bases[0].ndim) if axis not in numbers.offset_dims][indices.axis]
    run = functools.partial(op.bind, unique_indices=False, indices_are_sorted=False)
    return per_position(op, [None, indices.axis], axis, run)


@rule("gather")
def along_features(op: Operation) -> list[Value] | None:
    """Each position picks among its own features, as `take_along_axis` does for relative positions."""
    x, numbers = op.only(), op.params["dimension_numbers"]
    if not x or x.axis not in numbers.operand_batching_dims:
        return None
    index_axis = numbers.start_indices_batching_dims[numbers.operand_batching_dims.index(x.axis)]
    axis = [axis for axis in range(op.bases[0].ndim) if axis not in numbers.offset_dims][index_axis]
    return per_position(op, [x.axis, index_axis], axis, op.bind)


@rule("gather")
def pick(op: Operation) -> list[Value] | None:
    """One position, such as a text's last, is simply read."""
    x, indexed = op.only(), op.params["dimension_numbers"].start_index_map
    if not x or x.axis not in indexed or op.params["slice_sizes"][x.axis] != 1:
        return None
    indices = jnp.asarray(op.inputs[1].base)
    if indices.size != len(indexed):
        return None
    # An index outside the array stays outside, so that the gather clips or fills as it did before.
    position = jnp.clip(indices.reshape(-1)[indexed.index(x.axis)], 0, x.size - 1)
    shift = jnp.where(np.equal(indexed, x.axis), position, 0).reshape(indices.shape)
    return [Dense(op.bases[0], op.bind(x.read(position[None].astype(np.int32)), indices - shift))]


@rule("dynamic_slice")
def dynamic_slice(op: Operation) -> list[Value] | None:
    """One position, or the same features of every position."""
    x, sizes = op.only(), op.params["slice_sizes"]
    if not x or sizes[x.axis] not in (1, x.size):
        return None

    def cut(part: Array, *starts: Array) -> Array:
        """Starts are clamped, so the one on the position axis becomes 0."""
        return op.bind(part, *starts, slice_sizes=resized(sizes, x.axis, part.shape[x.axis]))

    starts = [value.base for value in op.inputs[1:]]
    if sizes[x.axis] == x.size:
        return per_position(op, [x.axis, *[None] * len(starts)], x.axis, cut)
    position = jnp.clip(starts[x.axis], 0, x.size - 1).astype(np.int32)
    return [Dense(op.bases[0], cut(x.read(position[None]), *starts))]


def _flipped(op: Operation, x: Window, axis: int, sources_L: Array | None) -> list[Value] | None:
    """An output whose position i, on `axis`, is position `sources_L[i]` of `x`. None stands for a whole flip.

    A flip within each text's length leaves the padding somewhere else, so those positions are doubted.
    """
    base, mirror = op.bases[0], x.reach.mirror
    if x.reach.stride != 1 or op.context is None:
        return None
    pivot = x.size - 1 if sources_L is None else sources_L[0]
    pivot = pivot if mirror is None else mirror.pivot
    if sources_L is not None or not isinstance(pivot, int) or pivot != x.size - 1:
        sources_L = jnp.arange(x.size - 1, -1, -1, dtype=np.int32) if sources_L is None else sources_L
        mirrored_L = (sources_L == pivot - jnp.arange(x.size)) & (sources_L >= 0) & (sources_L < x.size)
        base = op.context.doubt(base, along(~mirrored_L, axis, base))

    def read(positions: Array) -> Array:
        values = x.read(x.size - 1 - positions if sources_L is None else take(sources_L, 0, positions))
        return values.reshape(resized(base.shape, axis, len(positions)))

    return [window(base, axis, x.reach.flipped(pivot), read, x.depth + 1)]


@rule("rev")
def flip(op: Operation) -> list[Value] | None:
    x = narrow_window(op.only())
    return _flipped(op, x, x.axis, None) if x and tuple(op.params["dimensions"]) == (x.axis,) else None


@rule("gather")
def flip_within_length(op: Operation) -> list[Value] | None:
    """A gather that reverses a text without padding, as Flax's backward RNNs do."""
    x, indices = narrow_window(op.only()), op.inputs[1]
    numbers, shape = op.params["dimension_numbers"], op.bases[0].shape
    if not x or indices.example is None or numbers.start_index_map != (x.axis,) or np.prod(indices.shape) != x.size:
        return None
    if tuple(op.params["slice_sizes"]) != resized(x.shape, x.axis, 1):
        return None
    axis = next(axis for axis, size in enumerate(shape) if axis not in numbers.offset_dims and size == x.size)
    in_place = np.prod(shape[:axis]) == np.prod(x.shape[: x.axis])
    if not in_place or not np.array_equal(computed(indices.example).ravel(), np.arange(x.size)[::-1]):
        return None
    return _flipped(op, x, axis, lax.reshape(indices.base, (x.size,)).astype(np.int32))
