"""Rules for attention under a causal or sliding mask.

A change to some queries and keys changes those rows and columns of the scores, which is a `Cross`. A mask that lets
each query see only a band of keys cuts the columns down to the rows near them, which makes a window again. The band
is read from the mask of a text without padding, and each text's own mask and weights are checked against it.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import lax

from sentjax.jaxprs import Equation
from sentjax.occlusion.indexing import computed
from sentjax.occlusion.linear import product_axes
from sentjax.occlusion.local import ELEMENTWISE
from sentjax.occlusion.masks import Mask, in_example, in_this_text, mask_of
from sentjax.occlusion.reach import FAR, Band, Reach, joined
from sentjax.occlusion.rules import Operation, rule
from sentjax.occlusion.values import (
    Array,
    Deferred,
    Onward,
    Reader,
    Value,
    Window,
    narrow_window,
    resized,
    stored,
    take,
    window,
    within,
)


@dataclass(eq=False)
class Cross(Deferred):
    """An array that differs only within a reach on one of two axes. `product` is the equation that made the scores."""

    reaches: dict[int, Reach]
    reader: Callable[[int, Array], Array]
    product: Equation | None

    def at(self, axis: int, positions: Array) -> Array:
        return self.reader(axis, positions) if axis in self.reaches else super().at(axis, positions)


def _product_reader(op: Operation, side: int, part: Window, other: Window, other_axis: int) -> Reader:
    """Reads a product at positions of `part`. `other_axis` is where the output has the positions of `other`."""

    def multiply(positions: Array, array: Array) -> Array:
        return op.bind(array, part.read(positions)) if side else op.bind(part.read(positions), array)

    if isinstance(other, Onward):
        whole = other.whole()
        return lambda positions: multiply(positions, whole)
    # All variants share the unoccluded side, which makes one large product of many small ones.
    changed = other.read(other.reach.positions)
    offsets = lax.iota(np.int32, other.size) - other.reach.first

    def read(positions: Array) -> Array:
        patch = take(multiply(positions, changed), other_axis, offsets)
        return within(offsets, other.reach.width, other_axis, patch, multiply(positions, other.base))

    return read


@rule("dot_general")
def scores(op: Operation) -> list[Value] | None:
    """Queries times keys."""
    left, right = op.inputs
    if not isinstance(left, Window) or not isinstance(right, Window):
        return None
    sides = product_axes(op)
    if left.axis not in sides[0].outputs or right.axis not in sides[1].outputs:
        return None
    rows, columns = sides[0].outputs[left.axis], sides[1].outputs[right.axis]
    readers = {rows: _product_reader(op, 0, left, right, columns), columns: _product_reader(op, 1, right, left, rows)}
    reaches = {rows: left.reach, columns: right.reach}
    return [Cross(op.bases[0], op.dense, reaches, lambda axis, positions: readers[axis](positions), op.equation)]


def _reaches(value: Value) -> dict[int, Reach]:
    if isinstance(value, Window):
        return {value.axis: value.reach}
    return value.reaches if isinstance(value, Cross) else {}


def _reader(op: Operation) -> Callable[[int, Array], Array]:
    """Reads an elementwise operation along either axis. Windows are made whole now, outside any loop that reads."""
    inputs = [Value(value.whole()) if isinstance(value, Window) else value for value in op.inputs]

    def read(axis: int, positions: Array) -> Array:
        return op.bind(*(x.at(axis, positions) if x.shape and x.shape[axis] > 1 else x.base for x in inputs))

    return read


@rule(ELEMENTWISE)
def elementwise(op: Operation) -> list[Value] | None:
    changed = [_reaches(value) for value in op.inputs if value.changed]
    axes = sorted({axis for reaches in changed for axis in reaches})
    if len(axes) != 2 or not all(changed):
        return None
    unions = {axis: joined([reaches[axis] for reaches in changed if axis in reaches]) for axis in axes}
    reaches = {axis: reach for axis, reach in unions.items() if reach is not None}
    if len(reaches) != 2:
        return None
    product = next((value.product for value in op.inputs if isinstance(value, Cross) and value.product), None)
    cross = Cross(op.bases[0], op.dense, reaches, _reader(op), product)
    mask = mask_of(op, lambda value: isinstance(value, Cross) and value.product is not None)
    return [(_masked(op, cross, mask) if mask else None) or cross]


@rule("transpose broadcast_in_dim")
def move(op: Operation) -> list[Value] | None:
    x = op.inputs[0]
    if not isinstance(x, Cross):
        return None
    transposes = op.primitive.name == "transpose"
    places = np.argsort(op.params["permutation"]).tolist() if transposes else op.params["broadcast_dimensions"]

    def read(axis: int, positions: Array) -> Array:
        part = x.at(places.index(axis), positions)
        return op.bind(part) if transposes else op.bind(part, shape=resized(op.params["shape"], axis, len(positions)))

    reaches = {places[axis]: reach for axis, reach in x.reaches.items()}
    return [Cross(op.bases[0], op.dense, reaches, read, x.product)]


def _band(allowed_QS: np.ndarray) -> Band | None:
    queries, keys = np.nonzero(allowed_QS)
    if not len(queries):
        return None
    low, high = int((queries - keys).min()), int((queries - keys).max())
    return Band(-FAR if low <= 1 - allowed_QS.shape[1] else low, FAR if high >= len(allowed_QS) - 1 else high)


def _strays(present: Array, queries: int, keys: int, band: Band) -> Array:
    """Which queries have something `present` outside the band. The axis of the keys is left at size 1."""
    offsets = lax.broadcasted_iota(np.int32, present.shape, queries) - lax.broadcasted_iota(
        np.int32, present.shape, keys
    )
    return (present & ((offsets < band.low) | (offsets > band.high))).any(axis=keys, keepdims=True)


def _masked(op: Operation, cross: Cross, mask: Mask) -> Value | None:
    """The scores as a window, if the mask is a band. The keys are taken to be the later axis."""
    if op.context is None:
        return None
    queries, keys = sorted(cross.reaches)
    others = tuple(axis for axis in range(len(cross.shape)) if axis not in cross.reaches)
    band = _band(computed(lambda: jnp.broadcast_to(mask(in_example), cross.shape).any(axis=others)))
    if band is None or cross.reaches[keys].stride != 1:
        return None
    reach = joined([cross.reaches[queries], cross.reaches[keys].widened(*band)])
    if reach is None:
        return None
    base = op.context.doubt(cross.base, _strays(jnp.broadcast_to(mask(in_this_text), cross.shape), queries, keys, band))
    result = window(
        base, queries, dataclasses.replace(reach, band=band), lambda positions: cross.at(queries, positions)
    )
    if isinstance(result, Onward):
        result.costly, result.cause = True, "causal attention carries the change to every later position"
        return result
    return stored(result)


@rule("dot_general")
def mix(op: Operation) -> list[Value] | None:
    """Attention weights that have been through a mask, times values."""
    sides = product_axes(op)
    for side, (weights, values) in enumerate([op.inputs, op.inputs[::-1]]):
        if not isinstance(weights, Window) or not isinstance(values, Window) or op.context is None:
            return None
        band = weights.reach.band
        if band is None or weights.axis not in sides[side].outputs or values.axis not in sides[1 - side].summed:
            continue
        keys = sides[side].summed[sides[1 - side].summed.index(values.axis)]
        reach = joined([dataclasses.replace(weights.reach, band=None), values.reach.widened(*band)])
        if reach is None or not jnp.issubdtype(op.bases[0].dtype, jnp.inexact):
            return None
        multiply = (lambda a, b: op.bind(b, a)) if side else op.bind
        # A query that is masked entirely, as padding may be, spreads its weight over all keys.
        strays = jnp.broadcast_to(_strays(weights.base != 0, weights.axis, keys, band), weights.shape)
        axis, base = sides[side].outputs[weights.axis], op.bases[0]
        others = tuple(other for other in range(strays.ndim) if other != weights.axis)
        base = op.context.doubt(base, lax.broadcast_in_dim(strays.any(axis=others), base.shape, (axis,)))
        return [stored(window(base, axis, reach, _mixed(weights, keys, values, multiply)))]
    return None


def _mixed(weights: Window, keys: int, values: Window, multiply: Callable[[Array, Array], Array]) -> Reader:
    if not narrow_window(values):
        whole = values.whole()
        return lambda positions: multiply(weights.read(positions), whole)
    change, changed = values.change(), values.reach.positions

    def read(positions: Array) -> Array:
        rows = weights.read(positions)
        return multiply(rows, values.base) + multiply(take(rows, keys, changed), change)

    return read
