"""Rules for reductions: over features, over neighbouring positions, and over all positions."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.typing import DTypeLike

from sentjax.occlusion.linear import contract
from sentjax.occlusion.local import MAX_UNROLLED, per_position, runs
from sentjax.occlusion.rules import Operation, rule
from sentjax.occlusion.values import Array, Dense, Onward, Value, Weighted, Window, stored, take, window, within

# By the last word of a primitive's name: how it joins two arrays, and how it reduces an axis.
_REDUCTIONS: dict[str, tuple[Callable[..., Array], Callable[..., Array]]] = {
    "sum": (lax.add, lax.reduce_sum),
    "prod": (lax.mul, lax.reduce_prod),
    "max": (lax.max, lax.reduce_max),
    "min": (lax.min, lax.reduce_min),
    "and": (lax.bitwise_and, lax.reduce_and),
    "or": (lax.bitwise_or, lax.reduce_or),
}


def _identity(kind: str, dtype: DTypeLike) -> np.ndarray:
    """The value that a reduction ignores."""
    if kind in ("sum", "prod", "or"):
        return np.array(kind == "prod", dtype)
    if kind == "and":
        return ~np.array(0, dtype)
    if dtype == np.bool_:
        return np.array(kind == "min")
    if jnp.issubdtype(dtype, jnp.inexact):
        return np.array(np.inf if kind == "min" else -np.inf, dtype)
    return np.array(jnp.iinfo(dtype).max if kind == "min" else jnp.iinfo(dtype).min, dtype)


def _fold(kind: str, array: Array, axis: int) -> Array:
    join, reduce = _REDUCTIONS[kind]
    if not 0 < array.shape[axis] <= MAX_UNROLLED:
        return reduce(array, (axis,))
    terms = [lax.slice_in_dim(array, i, i + 1, axis=axis) for i in range(array.shape[axis])]
    return lax.squeeze(functools.reduce(join, terms), (axis,))


def _weighted_sum(axis: int, values: Array, weights: Array) -> Array:
    """`(values * weights).sum(axis)` as a matrix product, which never forms the array in between."""
    operands = []
    for array, other in ((weights, values), (values, weights)):
        kept = [i for i in range(array.ndim) if array.shape[i] >= other.shape[i]]
        operands += [array.reshape([array.shape[i] for i in kept]), kept]
    return jnp.einsum(*operands, [i for i in range(values.ndim) if i != axis])


@rule("reduce_sum reduce_prod reduce_max reduce_min reduce_and reduce_or")
def reduce(op: Operation) -> list[Value] | None:
    pair = op.inputs[0]
    if isinstance(pair, Weighted) and op.primitive.name == "reduce_sum":
        axis = pair.source.axis
        if tuple(op.params["axes"]) == (axis,):
            return contract(op.bases[0], pair.source, pair.weights, axis, functools.partial(_weighted_sum, axis))
    x = op.only()
    if not x:
        return None
    kind = op.primitive.name.removeprefix("reduce_")
    others = tuple(axis for axis in op.params["axes"] if axis != x.axis)
    axis = x.axis - sum(other < x.axis for other in others)
    small = len(others) == 1 and x.shape[others[0]] <= MAX_UNROLLED

    def over_others(part: Array) -> Array:
        return _fold(kind, part, others[0]) if small else op.bind(part, axes=others) if others else part

    if x.axis not in op.params["axes"]:
        return per_position(op, [x.axis], axis, over_others, costly=not small)
    if isinstance(x, Onward):
        return None
    rest = Window(over_others(x.base), axis, x.reach, lambda positions: over_others(x.read(positions)))
    return [Dense(op.bases[0], _over_positions(kind, rest))]


def _running(kind: str, array: Array, axis: int, reverse: bool) -> Array:
    """The total of everything up to and including each position, with positions on the first axis."""
    join, rows = _REDUCTIONS[kind][0], jnp.moveaxis(array, axis, 0)
    if jax.default_backend() != "cpu":
        return lax.associative_scan(join, rows, reverse=reverse)

    def step(carry: tuple[Array, Array], row: Array) -> tuple[tuple[Array, Array], Array]:
        total, excess = carry
        if kind != "sum":
            total = join(total, row)
            return (total, excess), total
        # Kahan's summation, without which rounding would grow with the length of the text.
        row = row - excess
        new = total + row
        return (new, jnp.where(jnp.isfinite(new), (new - total) - row, 0)), new

    # On a CPU a plain loop runs and compiles several times faster than a parallel scan or `lax.cummax`.
    start = jnp.full(rows.shape[1:], _identity(kind, array.dtype))
    return lax.scan(step, (start, start), rows, reverse=reverse)[1]


class Edge(NamedTuple):
    """The `nearest` position [1] beside a window, on its right if `reverse`. It is off the array if there is none."""

    reverse: bool
    nearest: Array


def edges(x: Window) -> list[Edge]:
    """An edge past the far end, as when a slice has cut the window off, has the whole array beside it."""
    left, right = x.reach.first[None] - 1, x.reach.first[None] + x.reach.width
    return [Edge(False, jnp.minimum(left, x.size - 1)), Edge(True, jnp.maximum(right, 0))]


def _over_positions(kind: str, x: Window) -> Array:
    """Joins the window's own values with the running totals of the unoccluded values to its left and right.

    A sum could add the window's change instead, but that loses every digit when the hidden word dominates it.
    """
    (join, reduce), identity = _REDUCTIONS[kind], _identity(kind, x.base.dtype)
    parts = [reduce(x.inside(identity), (x.axis,))]
    for edge in edges(x):
        totals = _running(kind, x.base, x.axis, edge.reverse)
        parts.append(within(edge.nearest, x.size, 0, take(totals, 0, edge.nearest), identity)[0])
    return functools.reduce(join, parts)


@rule("reduce_window_sum reduce_window_max reduce_window_min")
def pool(op: Operation) -> list[Value] | None:
    """Recomputes the pools that the window touches."""
    x = op.only()
    if not x or op.params["base_dilation"][x.axis] != 1:
        return None
    kind = op.primitive.name.removeprefix("reduce_window_")
    neutral = {"window_dimensions": 1, "window_strides": 1, "window_dilation": 1, "padding": (0, 0), "base_dilation": 1}
    size, stride, dilation, padding, _ = (op.params[name][x.axis] for name in neutral)
    others = {
        name: tuple(value if axis == x.axis else each for axis, each in enumerate(op.params[name]))
        for name, value in neutral.items()
    }
    pools_others = any(each != value for name, value in neutral.items() for each in others[name])
    fill = _identity(kind, x.base.dtype) if any(padding) else None

    def read(positions: Array) -> Array:
        values = _fold(kind, runs(x, positions * stride - padding[0], size, dilation, fill), x.axis + 1)
        return op.bind(values, **others) if pools_others else values

    result = window(op.bases[0], x.axis, x.reach.through((size - 1) * dilation + 1, stride, padding[0]), read)
    # Overlapping pools that stayed unstored would multiply their reads at each layer.
    return [stored(result)]
