"""Rules for pooling by logsumexp and by variance, which subtract a summary from every position before they sum.

A variant moves the summary c, and with it every term of the sum. But the terms outside its window have a closed form:

    sum_i exp(x_i - c) = total * exp(top - c)             top = max x_i, total = sum_i exp(x_i - top)
    sum_i (x_i - c)^2  = spread + count * (mean - c)^2    spread = sum_i (x_i - mean)^2

The statistics on the right are kept for every prefix and suffix of the unoccluded text. Nothing is subtracted from a
total, so no digits are lost when the hidden word dominates it.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from sentjax.occlusion.pooling import edges
from sentjax.occlusion.reach import joined
from sentjax.occlusion.rules import Operation, rule
from sentjax.occlusion.values import Array, Deferred, Dense, Value, Window, narrow_window, take, within


class Exponentials(NamedTuple):
    top: Array
    total: Array

    @classmethod
    def of(cls, x: Array, counted: Array) -> "Exponentials":
        return cls(jnp.where(counted, x, -jnp.inf), (counted & (x != -jnp.inf)).astype(x.dtype))

    def merge(self, other: "Exponentials") -> "Exponentials":
        top = jnp.maximum(self.top, other.top)
        finite = jnp.where(jnp.isfinite(top), top, 0)
        return Exponentials(top, self.around(finite) + other.around(finite))

    def around(self, centre: Array) -> Array:
        return self.total * jnp.exp(self.top - centre)


class Squares(NamedTuple):
    size: Array
    mean: Array
    spread: Array

    @classmethod
    def of(cls, x: Array, counted: Array) -> "Squares":
        return cls(counted.astype(x.dtype), jnp.where(counted, x, 0), jnp.zeros_like(x))

    def merge(self, other: "Squares") -> "Squares":
        """The update of Chan, Golub and LeVeque."""
        size, gap = self.size + other.size, other.mean - self.mean
        share = other.size / jnp.maximum(size, 1)
        return Squares(size, self.mean + share * gap, self.spread + other.spread + self.size * share * gap**2)

    def around(self, centre: Array) -> Array:
        return self.spread + self.size * (self.mean - centre) ** 2


@dataclass(eq=False)
class Centred(Deferred):
    """A window minus a `centre` that has no positions, then its exponential or square, and zero outside `masks`."""

    source: Window
    centre: Array
    terms: type[Exponentials | Squares] | None = None
    masks: tuple[Value, ...] = ()

    def after(self, op: Operation, terms: type[Exponentials | Squares] | None, *masks: Value) -> list[Value]:
        return [Centred(op.bases[0], op.dense, self.source, self.centre, terms, (*self.masks, *masks))]


@rule("sub")
def subtract(op: Operation) -> list[Value] | None:
    x, centre = narrow_window(op.inputs[0]), op.inputs[1]
    if not x or not isinstance(centre, Dense) or x.shape != op.bases[0].shape:
        return None
    has_positions = bool(centre.shape) and centre.shape[x.axis] > 1
    # One number a position, as in a softmax over positions, is cheap enough whole.
    if has_positions or x.base.size == x.size or x.base.dtype not in (np.float32, np.float64):
        return None
    return [Centred(op.bases[0], op.dense, x, centre.whole())]


def _is_mask(value: Value) -> bool:
    """Whether it holds only zeros and ones."""
    if jax.typeof(value.base).dtype == np.bool_:
        return True
    passes_on = value.origin and value.origin.equation.name in ("convert_element_type", "broadcast_in_dim", "reshape")
    return bool(value.origin and passes_on and _is_mask(value.origin.inputs[0]))


def _lines_up(x: Centred, mask: Value) -> bool:
    if not mask.changed:
        return len(mask.shape) == len(x.shape) and mask.shape[x.source.axis] > 1
    narrow = narrow_window(mask)
    return bool(narrow and narrow.axis == x.source.axis and joined([x.source.reach, narrow.reach]) is x.source.reach)


@rule("exp square integer_pow mul select_n")
def term(op: Operation) -> list[Value] | None:
    name, x = op.primitive.name, next((value for value in op.inputs if isinstance(value, Centred)), None)
    if x is None or x.shape != op.bases[0].shape:
        return None
    others = [value for value in op.inputs if value is not x]
    if name == "exp":
        return x.after(op, Exponentials) if x.terms is None and not x.masks else None
    if name == "square" or (name == "integer_pow" and op.params["y"] == 2) or (name == "mul" and not others):
        return x.after(op, Squares) if x.terms is None else None
    multiplies = name == "mul" and _is_mask(others[0])
    selects = name == "select_n" and len(op.inputs) == 3 and op.inputs[2] is x and not op.inputs[1].changed
    if (multiplies or (selects and op.inputs[1].constant == 0)) and _lines_up(x, others[0]):
        return x.after(op, x.terms, others[0])
    return None


@rule("reduce_sum")
def total(op: Operation) -> list[Value] | None:
    x = op.inputs[0]
    if not isinstance(x, Centred) or x.terms is None or x.source.axis not in op.params["axes"]:
        return None
    source, terms, axis = x.source, x.terms, x.source.axis

    def summarise(values: Array, masks: list[Array]) -> Exponentials | Squares:
        counted = functools.reduce(jnp.logical_and, [mask != 0 for mask in masks], jnp.ones(values.shape, bool))
        return terms.of(values, counted)

    positions = source.reach.positions
    inside = summarise(source.read(positions), [mask.at(axis, positions) for mask in x.masks]).around(x.centre)
    result = within(positions, source.size, axis, inside, 0).sum(axis, keepdims=True)
    unoccluded = summarise(source.base, [mask.base for mask in x.masks])
    for edge in edges(source):
        totals = lax.associative_scan(terms.merge, unoccluded, reverse=edge.reverse, axis=axis)
        beside = terms(*(take(array, axis, edge.nearest) for array in totals))
        result += within(edge.nearest, source.size, axis, beside.around(x.centre), 0)
    return [Dense(op.bases[0], op.bind(result))]
