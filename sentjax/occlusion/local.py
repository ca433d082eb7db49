"""Rules for operations that treat each position alone, or only move positions: they run on the window."""

import math
from collections.abc import Callable, Sequence

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.typing import ArrayLike

from sentjax.occlusion.reach import FAR, joined
from sentjax.occlusion.rules import Operation, rule
from sentjax.occlusion.values import (
    Array,
    Dense,
    Flattened,
    Onward,
    Value,
    Weighted,
    Window,
    narrow_window,
    resized,
    take,
    window,
    within,
)

# Residual connections would otherwise make each layer read through all the layers before it.
MAX_DEPTH = 12
# Up to this size, a pool is written out term by term, which XLA fuses with its neighbours.
MAX_UNROLLED = 8


def per_position(
    op: Operation, axes: Sequence[int | None], out_axis: int, run: Callable[..., Array], costly: bool = False
) -> list[Value] | None:
    """The one output of `run`, whose position i depends only on position i of each input's entry in `axes`.

    An input whose entry is None has no positions, and is passed whole.
    """
    windows = []
    for value, axis in zip(op.inputs, axes):
        if isinstance(value, Window) and value.axis == axis:
            windows.append(value)
        elif value.changed:
            return None
    reach = joined([each.reach for each in windows])
    if reach is None:
        return None

    def read(positions: Array) -> Array:
        return run(*(x.base if axis is None else x.at(axis, positions) for x, axis in zip(op.inputs, axes)))

    result = window(op.bases[0], out_axis, reach, read, 1 + max(each.depth for each in windows))
    if isinstance(result, Onward):
        result.costly = costly
        return [result.stored() if _worth_a_loop(op, result, windows) else result]
    return [result.stored() if isinstance(result, Window) and (costly or result.depth > MAX_DEPTH) else result]


def _worth_a_loop(op: Operation, result: Onward, inputs: Sequence[Window]) -> bool:
    """Storing copies the whole array for each variant, so it is done where arrays are small.

    That is after a product which does not widen its input, and now and then on a chain of residual connections.
    """
    if op.primitive.name in ("dot_general", "conv_general_dilated"):
        return result.base.size <= max(each.base.size for each in inputs)
    return op.primitive.name == "add" and result.depth > MAX_DEPTH


def position_axis(op: Operation) -> int | None:
    """The axis of the first window among the inputs."""
    return next((value.axis for value in op.inputs if isinstance(value, Window)), None)


ELEMENTWISE = """
    abs acos acosh add add_any and asin asinh atan atan2 atanh cbrt ceil clamp clz convert_element_type copy cos cosh
    digamma div eq erf erf_inv erfc exp exp2 expm1 floor ge gt integer_pow is_finite le lgamma log log1p logistic lt
    max min mul name ne neg nextafter not or population_count pow reduce_precision rem round rsqrt select_n shift_left
    shift_right_arithmetic shift_right_logical sign sin sinh sqrt square stop_gradient sub tan tanh xor
"""


@rule(ELEMENTWISE)
def elementwise(op: Operation) -> list[Value] | None:
    axis = position_axis(op)
    if axis is None:
        return None
    if op.primitive.name == "mul":
        for value, weights in (op.inputs, op.inputs[::-1]):
            x = narrow_window(value)
            if x and isinstance(weights, Dense) and x.size in weights.shape[axis : axis + 1]:
                return [Weighted(op.bases[0], x, weights)]
    return per_position(op, [axis if x.shape and x.shape[axis] > 1 else None for x in op.inputs], axis, op.bind)


@rule("broadcast_in_dim")
def broadcast(op: Operation) -> list[Value] | None:
    x = op.only()
    if not x:
        return None
    axis, shape = op.params["broadcast_dimensions"][x.axis], op.params["shape"]
    return per_position(op, [x.axis], axis, lambda part: op.bind(part, shape=resized(shape, axis, part.shape[x.axis])))


@rule("transpose")
def transpose(op: Operation) -> list[Value] | None:
    x = op.only()
    if not x:
        return None
    return per_position(op, [x.axis], op.params["permutation"].index(x.axis), op.bind)


@rule("rev cumsum cumprod cummax cummin cumlogsumexp")
def along_features(op: Operation) -> list[Value] | None:
    x = op.only()
    if not x or x.axis in (op.params["dimensions"] if op.primitive.name == "rev" else [op.params["axis"]]):
        return None
    return per_position(op, [x.axis], x.axis, op.bind, costly=True)


@rule("cumsum cumprod cummax cummin cumlogsumexp")
def along_positions(op: Operation) -> list[Value] | None:
    """A running total is computed whole, but the layers after it still skip the positions that it leaves alone."""
    x = op.only()
    if not x or x.axis != op.params["axis"]:
        return None
    reach = joined([x.reach.widened(-FAR, 0) if op.params["reverse"] else x.reach.widened(0, FAR)])
    if reach is None:
        return None
    return [Onward.of(op.bases[0], x.axis, reach, op.dense(), "a running total carries the change on")]


def runs(x: Window, starts: Array, size: int, step: int = 1, fill: ArrayLike | None = None) -> Array:
    """`size` positions, `step` apart, from each of `starts`, on a new axis after the position axis.

    `fill`, if given, stands for the positions that lie outside the array.
    """

    def read(positions: Array) -> Array:
        return x.read(positions) if fill is None else within(positions, x.size, x.axis, x.read(positions), fill)

    if size <= MAX_UNROLLED:
        parts = [lax.expand_dims(read(starts + i * step), [x.axis + 1]) for i in range(size)]
        return lax.concatenate(parts, x.axis + 1)
    values = read((starts[:, None] + step * np.arange(size, dtype=np.int32)[None, :]).reshape(-1))
    return values.reshape(resized(x.shape, x.axis, len(starts), size))


@rule("reshape squeeze")
def reshape(op: Operation) -> list[Value] | None:
    """The position axis survives if some new axis starts where it did, and holds whole runs of its positions."""
    x = op.only()
    if not x or (op.primitive.name == "reshape" and op.params["dimensions"] is not None):
        return None
    base, before = op.bases[0], math.prod(x.shape[: x.axis])
    axis = next((i for i, size in enumerate(base.shape) if size > 1 and math.prod(base.shape[:i]) == before), None)
    if axis is None or x.size % base.shape[axis]:
        return [Flattened(base, x)]
    run = x.size // base.shape[axis]

    def read(positions: Array) -> Array:
        values = x.read(positions) if run == 1 else runs(x, positions * run, run)
        return values.reshape(resized(base.shape, axis, len(positions)))

    return [window(base, axis, x.reach.through(run, run, 0), read, x.depth + 1)]


def _sliced(x: Window, base: Array, starts: Sequence[int], limits: Sequence[int], steps: Sequence[int]) -> Value:
    start, step = starts[x.axis], steps[x.axis]

    def read(positions: Array) -> Array:
        values = x.read(positions if (start, step) == (0, 1) else positions * step + start)
        return lax.slice(
            values, resized(starts, x.axis, 0), resized(limits, x.axis, len(positions)), resized(steps, x.axis, 1)
        )

    return window(base, x.axis, x.reach.through(1, step, -start), read, x.depth + 1)


@rule("slice")
def slice_(op: Operation) -> list[Value] | None:
    x = op.only()
    if not x:
        return None
    steps = op.params["strides"] or (1,) * len(x.shape)
    return [_sliced(x, op.bases[0], op.params["start_indices"], op.params["limit_indices"], steps)]


@rule("split")
def split(op: Operation) -> list[Value] | None:
    x = op.only()
    if not x:
        return None
    axis, zeros, ones = op.params["axis"], (0,) * len(x.shape), (1,) * len(x.shape)
    edges = np.cumsum([0, *op.params["sizes"]]).tolist()
    return [
        _sliced(x, base, resized(zeros, axis, start), resized(x.shape, axis, limit), ones)
        for base, start, limit in zip(op.bases, edges, edges[1:])
    ]


def _placed(x: Window, base: Array, offset: int, finish: Callable[[Array], Array] = lambda part: part) -> Value:
    """The output of an operation that puts `x` at `offset` among unchanged positions."""

    def read(positions: Array) -> Array:
        inner = positions - offset
        return within(inner, x.size, x.axis, finish(x.read(inner)), take(base, x.axis, positions))

    return window(base, x.axis, x.reach.through(1, 1, offset), read, x.depth + 1)


@rule("pad")
def pad(op: Operation) -> list[Value] | None:
    x = op.only()
    if not x:
        return None
    before, after, between = op.params["padding_config"][x.axis]
    others = tuple((0, 0, 0) if i == x.axis else each for i, each in enumerate(op.params["padding_config"]))

    def pad_others(part: Array, fill: Array = op.inputs[1].base) -> Array:
        return op.bind(part, fill, padding_config=others) if np.any(others) else part

    if before == after == between == 0:
        return per_position(op, [x.axis, None], x.axis, pad_others)
    return None if between else [_placed(x, op.bases[0], before, pad_others)]


@rule("concatenate")
def concatenate(op: Operation) -> list[Value] | None:
    axis = position_axis(op)
    if axis is None:
        return None
    if axis != op.params["dimension"]:
        return per_position(op, [axis] * len(op.inputs), axis, op.bind)
    index = next(i for i, value in enumerate(op.inputs) if value.changed)
    x = op.only(index)
    if not x:
        return None
    return [_placed(x, op.bases[0], sum(value.shape[axis] for value in op.inputs[:index]))]


@rule("stack")
def stack(op: Operation) -> list[Value] | None:
    axis = position_axis(op)
    if axis is None:
        return None
    new = op.params["axis"]
    return per_position(op, [axis] * len(op.inputs), axis + (new <= axis), lambda *parts: jnp.stack(parts, new))
