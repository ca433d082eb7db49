"""Rules for convolutions and matrix products, where nearly all of a model's arithmetic is.

A convolution is linear, so a variant's output is the unoccluded output plus the convolution of the change alone. With
w changed positions and k taps that takes w * k products of a vector and a matrix, however long the text is.

Toom-Cook's method needs only n = w + k - 1. Read the changes d and the reversed taps K as the coefficients of two
polynomials in z. The n changed outputs are the coefficients of their product:

    (sum_i d_i z^i) (sum_t K_t z^t) = sum_j y_j z^j

So evaluate both at n points, multiply there, and interpolate. Evaluation and interpolation only scale and add vectors,
and the kernel is evaluated once for all variants.

The first convolution usually needs no products at all. If a hidden word's embedding is zero, its change is minus the
unoccluded input, so its k products are minus k terms of the unoccluded convolution, which are kept and looked up.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from sentjax.occlusion.local import per_position
from sentjax.occlusion.rules import Operation, Params, rule
from sentjax.occlusion.values import (
    Array,
    Dense,
    Flattened,
    Onward,
    Reader,
    Value,
    Variant,
    Window,
    narrow_window,
    resized,
    stored,
    take,
    window,
    within,
)
from sentjax.polynomials import MOST_POINTS, combine, evaluation, interpolation


@jax.jit
def _mix(weights_PN: Array, vectors: Sequence[Array]) -> Array:
    """[P, B, D]: a small matrix product, written out so that XLA fuses it with the steps that follow."""
    return functools.reduce(lax.add, (weights_PN[:, n, None, None] * each[None] for n, each in enumerate(vectors)))


def _times(x_BI: Array, kernel_IO: Array) -> Array:
    """On a CPU, XLA leaves a small matrix product to one core, but shares out the same product as a convolution."""
    if jax.default_backend() != "cpu":
        return x_BI @ kernel_IO
    return lax.conv_general_dilated(x_BI[None], kernel_IO[None], (1,), "VALID", None, None, ("NWC", "WIO", "NWC"))[0]


def _toom_cook(change_WBI: Array, kernel_KIO: Array, variant: Variant) -> Reader:
    width, taps = len(change_WBI), len(kernel_KIO)
    n = width + taps - 1
    # XLA would recompute the change for each point, but it stores a lookup that it cannot tell is the identity.
    change_WBI = take(change_WBI, 0, np.arange(width, dtype=np.int32) + jnp.minimum(jnp.abs(variant.lowest), 0))
    changes = combine(evaluation(n, width), jnp.unstack(change_WBI))
    products = list(map(_times, changes, combine(evaluation(n, taps), jnp.unstack(kernel_KIO)[::-1])))
    # A row of zeros at each end serves every position that the change does not reach.
    weights = np.pad(interpolation(n), ((1, 1), (0, 0))).astype(change_WBI.dtype)
    return lambda offsets: _mix(take(weights, 0, offsets + 1), products)


def _terms(inputs_LBI: Array, kernel_KIO: Array) -> Array:
    """[L, K, B, O]: each input times each tap."""
    return jnp.tensordot(inputs_LBI, kernel_KIO.swapaxes(0, 1), 1).swapaxes(1, 2)


def _lookup(terms_LKBO: Array) -> Callable[[Array | int, Array | int], Array]:
    """Reads terms by position, and by tap from the last. Flat rows spare XLA a copy of them all."""
    size, taps, *rest = terms_LKBO.shape
    rows = terms_LKBO.reshape(size * taps, -1)
    return lambda position, tap: take(rows, 0, position * taps + (taps - 1 - tap)).reshape(-1, *rest)


def _term_by_term(change_WBI: Array, kernel_KIO: Array, dilation: int) -> Reader:
    width, taps, term = len(change_WBI), len(kernel_KIO), _lookup(_terms(change_WBI, kernel_KIO))

    def read(offsets: Array) -> Array:
        if width == dilation == 1:
            return within(offsets, taps, 0, term(0, offsets), 0)
        inputs = [offsets - tap * dilation for tap in range(taps)]
        return functools.reduce(lax.add, (within(i, width, 0, term(i, tap), 0) for tap, i in enumerate(inputs)))

    return read


def _sum_of_terms(x_LBI: Array, kernel_KIO: Array, padding: tuple[int, int]) -> tuple[Array, Array]:
    """A convolution [L, B, O], and the `_terms` of its padded input."""
    taps, terms_LKBO = len(kernel_KIO), _terms(jnp.pad(x_LBI, (padding, (0, 0), (0, 0))), kernel_KIO)
    size = max(0, len(terms_LKBO) - taps + 1)
    parts = (lax.index_in_dim(terms_LKBO[i : i + size], i, 1, keepdims=False) for i in range(taps))
    return functools.reduce(lax.add, parts), terms_LKBO


def _minus_terms(terms_LKBO: Array, position: Array) -> Reader:
    taps, term = terms_LKBO.shape[1], _lookup(terms_LKBO)
    return lambda offsets: within(offsets, taps, 0, -term(position, offsets), 0)


def _convolve_change(op: Operation, x: Window) -> tuple[Array, Reader]:
    """The unoccluded output and a reader of the variant's, for one spatial axis, at stride 1 and without groups.

    With the taps reversed, input i meets tap t in output i + t * dilation + shift. The change to the output is read
    at offsets from the first output that it reaches.
    """
    (batch, feature, _), (outputs, inputs, spatial), layout = op.params["dimension_numbers"]
    (dilation,), (padding,) = op.params["rhs_dilation"], op.params["padding"]
    kernel_KIO = lax.transpose(op.inputs[1].base, (spatial, inputs, outputs))
    to_LBI, from_LBO = (x.axis, batch, feature), np.argsort([layout[2], layout[0], layout[1]]).tolist()
    base, width, taps = op.bases[0], x.reach.width, len(kernel_KIO)
    shift = padding[0] - (taps - 1) * dilation

    if x.constant == 0 and width == dilation == 1 and min(padding) >= 0:
        base_LBO, terms_LKBO = _sum_of_terms(lax.transpose(x.base, to_LBI), kernel_KIO, padding)
        base, change = lax.transpose(base_LBO, from_LBO), _minus_terms(terms_LKBO, x.reach.first + padding[0])
    elif dilation == 1 and min(width, taps) > 1 and width + taps - 1 <= MOST_POINTS:
        change = _toom_cook(lax.transpose(x.change(), to_LBI), kernel_KIO, x.reach.variant)
    else:
        change = _term_by_term(lax.transpose(x.change(), to_LBI), kernel_KIO, dilation)

    def read(positions: Array) -> Array:
        return take(base, layout[2], positions) + lax.transpose(change(positions - (x.reach.first + shift)), from_LBO)

    return base, read


def short_convolution(params: Params, x: Array, kernel: Array) -> Array | None:
    """A plain convolution of fewer positions than it has taps, which XLA on a CPU would run 25 times slower."""
    (batch, feature, *axes), (outputs, inputs, *taps), layout = params["dimension_numbers"]
    steps = *params["window_strides"], *params["lhs_dilation"], *params["rhs_dilation"], params["feature_group_count"]
    plain = len(axes) == params["batch_group_count"] == max(steps) == 1 and params["preferred_element_type"] is None
    if not plain or x.shape[axes[0]] >= kernel.shape[taps[0]] or min(params["padding"][0]) < 0:
        return None
    kernel_KIO = lax.transpose(kernel, (*taps, inputs, outputs))
    output_LBO, _ = _sum_of_terms(lax.transpose(x, (*axes, batch, feature)), kernel_KIO, params["padding"][0])
    return lax.transpose(output_LBO, np.argsort([layout[2], layout[0], layout[1]]).tolist())


@rule("conv_general_dilated")
def convolution(op: Operation) -> list[Value] | None:
    x = op.only()
    if not x or op.params["batch_group_count"] != 1:
        return None
    (batch, _, *spatial), kernel_layout, layout = op.params["dimension_numbers"]
    if x.axis == batch:
        return per_position(op, [batch, None], layout[0], op.bind, costly=True)
    if x.axis not in spatial or op.params["lhs_dilation"][spatial.index(x.axis)] != 1:
        return None
    index = spatial.index(x.axis)
    base, kernel, axis = op.bases[0], op.inputs[1].base, layout[2 + index]
    stride, (padding, _) = op.params["window_strides"][index], op.params["padding"][index]
    extent = (kernel.shape[kernel_layout[2 + index]] - 1) * op.params["rhs_dilation"][index] + 1
    reach = x.reach.through(extent, stride, padding)
    plain = len(spatial) == stride == op.params["feature_group_count"] == 1 and not isinstance(x, Onward)
    if plain and x.base.dtype == base.dtype and base.dtype in (np.float32, np.float64):
        base, read = _convolve_change(op, x)
        return [window(base, axis, reach, read)]

    def recompute(positions: Array) -> Array:
        """Needs consecutive positions."""
        needed = positions[0] * stride - padding + np.arange((len(positions) - 1) * stride + extent, dtype=np.int32)
        unpadded = tuple((0, 0) if i == index else each for i, each in enumerate(op.params["padding"]))
        return op.bind(within(needed, x.size, x.axis, x.read(needed), 0), kernel, padding=unpadded)

    return [stored(window(base, axis, reach, recompute))]


def contract(base: Array, x: Window, other: Value, axis: int, product: Callable[[Array, Array], Array]) -> list[Value]:
    """The output of a `product(x, other)` that sums over the window's positions and over `axis` of `other`."""
    weights = within(x.reach.positions, x.size, axis, other.at(axis, x.reach.positions), 0)
    if not other.changed:
        return [Dense(base, base + product(x.change(), weights))]
    # Attention changes every weight, but outside the window they weigh values that all variants share.
    offsets = lax.iota(np.int32, x.size) - x.reach.first
    outside = within(offsets, x.reach.width, axis, jnp.zeros_like(other.whole()), other.whole())
    return [Dense(base, product(x.base, outside) + product(x.inside(0), weights))]


def _unflattened(op: Operation) -> Operation | None:
    """A dense layer on a flattened window, as a product that sums over the window's own axes."""
    flat, kernel = op.inputs
    if not isinstance(flat, Flattened) or kernel.changed:
        return None
    shape, kept = flat.source.shape, len(flat.shape) - 1
    if shape[:kept] != flat.shape[:kept] or op.params["dimension_numbers"] != (((kept,), (0,)), ((), ())):
        return None
    numbers = (tuple(range(kept, len(shape))), tuple(range(len(shape) - kept))), ((), ())
    inputs = flat.source, Value(kernel.base.reshape(resized(kernel.shape, 0, *shape[kept:])))
    return dataclasses.replace(op, params=op.params | {"dimension_numbers": numbers}, inputs=inputs)


class Axes(NamedTuple):
    """The roles of the axes of one side of a `dot_general`. `outputs` gives each free axis's place in the result."""

    summed: Sequence[int]
    batch: Sequence[int]
    outputs: dict[int, int]


def product_axes(op: Operation) -> list[Axes]:
    """The left side's and the right side's."""
    sides: list[Axes] = []
    for value, summed, batch in zip(op.inputs, *op.params["dimension_numbers"]):
        free = [axis for axis in range(len(value.shape)) if axis not in (*summed, *batch)]
        first = len(batch) + sum(len(side.outputs) for side in sides)
        sides.append(Axes(summed, batch, {axis: first + index for index, axis in enumerate(free)}))
    return sides


@rule("dot_general")
def product(op: Operation) -> list[Value] | None:
    op = _unflattened(op) or op
    sides = product_axes(op)
    for side, x in enumerate(op.inputs):
        if isinstance(x, Window) and x.axis in sides[side].summed:
            if not narrow_window(x) or not jnp.issubdtype(op.bases[0].dtype, jnp.inexact):
                return None
            axis = sides[1 - side].summed[sides[side].summed.index(x.axis)]
            multiply = (lambda a, b: op.bind(b, a)) if side else op.bind
            return contract(op.bases[0], x, op.inputs[1 - side], axis, multiply)
    for side, x in enumerate(op.inputs):
        if isinstance(x, Window) and x.axis in sides[side].batch:
            index = sides[side].batch.index(x.axis)
            return per_position(op, [each.batch[index] for each in sides], index, op.bind, costly=True)
        if isinstance(x, Window):
            axes = [None, x.axis] if side else [x.axis, None]
            return per_position(op, axes, sides[side].outputs[x.axis], op.bind, costly=True)
    return None
