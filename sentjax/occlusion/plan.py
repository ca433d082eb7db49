"""What an engine will cost, estimated from the equations that it will run."""

import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import jax
from jax.extend.core import JaxprEqn, Var

from sentjax.jaxprs import Scan, inner_jaxprs, nested, shape_of

# An element that is written to memory takes about as long as this many multiply-adds inside a matrix product.
_ELEMENT = 3
# Starting a product takes about as long as this many of its multiply-adds, unless it is smaller than that.
_START = 8e6
# So many times slower is a convolution of fewer positions than it has taps.
_SHORT = 25
_FREE = ("broadcast_in_dim", "reshape", "squeeze", "slice", "iota", "convert_element_type", "stop_gradient")


class Spread(NamedTuple):
    """An operation whose result can differ everywhere: its primitive, the reason, and its "file:line" in the model."""

    operation: str
    reason: str
    source: str | None


@dataclass(frozen=True)
class Plan:
    """How one call will be computed. `str(plan)` says it in words.

    Attributes:
        engine: "incremental", "vmap", or the name of an estimator.
        passes: the expected cost of explaining a text that fills its row, in forward passes over it.
        vmap_passes: the same for the vmap engine: one pass a span, and one for the unoccluded text.
        dense_operation: the primitive that first made the work dense, or None if a hidden word stays local until
            the positions are pooled.
        dense_reason: why it did.
        dense_source: its "file:line" in the model.
        exact: whether the deltas are exact, or estimates.
    """

    engine: str
    passes: float
    vmap_passes: float
    dense_operation: str | None = None
    dense_reason: str | None = None
    dense_source: str | None = None
    exact: bool = True

    @classmethod
    def of(cls, engine: str, passes: float, variants: int, spread: Spread | None = None, exact: bool = True) -> "Plan":
        if spread is None:
            return cls(engine, passes, variants + 1.0, exact=exact)
        return cls(engine, passes, variants + 1.0, spread.operation, spread.reason, spread.source, exact)

    def __str__(self) -> str:
        kind = "engine" if self.exact else "estimator"
        summary = f"The {self.engine} {kind}, at about {self.passes:,.1f} forward passes a text"
        summary += "." if self.engine == "vmap" else f" (vmap: {self.vmap_passes:,.0f})."
        if self.dense_operation is None:
            return summary
        place = f" at {self.dense_source}" if self.dense_source else ""
        return f"{summary}\nThe work is dense from `{self.dense_operation}`{place}: {self.dense_reason}."


def expect_trips(count: float) -> contextlib.AbstractContextManager[None]:
    """Notes on a loop that is traced inside how many trips it makes on average, which its jaxpr does not show."""
    return jax.named_scope(f"trips_{count:.1f}")


def planned_trips(eqn: JaxprEqn) -> float | None:
    """What `expect_trips` noted on a loop."""
    noted = re.search(r"trips_([\d.]+)$", str(eqn.source_info.name_stack)) if eqn.primitive.name == "while" else None
    return float(noted[1]) if noted else None


def largest(eqns: Sequence[JaxprEqn]) -> int:
    """The number of elements in the largest result. Broadcasts and the like are never stored, and do not count."""
    results = (var for eqn in nested(eqns) if eqn.primitive.name not in _FREE for var in eqn.outvars)
    return max([1, *(math.prod(shape_of(var)) for var in results)])


def _scan_cost(scan: Scan) -> float:
    """XLA moves what depends only on the constants out of the loop."""
    varying, total = set(scan.body.jaxpr.invars[scan.num_consts :]), 0.0
    for eqn in scan.body.eqns:
        varies = any(isinstance(atom, Var) and atom in varying for atom in eqn.invars)
        if varies:
            varying.update(eqn.outvars)
        total += _equation_cost(eqn) * (scan.length if varies else 1)
    return total


def _equation_cost(eqn: JaxprEqn) -> float:
    name, size = eqn.primitive.name, sum(math.prod(shape_of(var)) for var in eqn.outvars)
    if name == "dot_general":
        (summed, _), _ = eqn.params["dimension_numbers"]
        return size * math.prod(shape_of(eqn.invars[0])[axis] for axis in summed)
    if name == "conv_general_dilated":
        x, kernel = map(shape_of, eqn.invars)
        numbers = eqn.params["dimension_numbers"]
        taps = math.prod(kernel[axis] for axis in numbers.rhs_spec[2:])
        positions = math.prod(x[axis] for axis in numbers.lhs_spec[2:])
        return size * kernel[numbers.rhs_spec[1]] * taps * (_SHORT if positions < taps else 1)
    if name == "scan":
        return _scan_cost(Scan.of(eqn))
    inner = [cost(jaxpr.eqns) for jaxpr in inner_jaxprs(eqn)]
    if name == "cond":
        return sum(inner) / len(inner)
    if inner:
        return (planned_trips(eqn) or 1) * sum(inner)
    if name == "dynamic_update_slice":
        return _ELEMENT * math.prod(shape_of(eqn.invars[1]))
    if name.startswith(("reduce", "arg", "top_k", "sort")):
        return _ELEMENT * math.prod(shape_of(eqn.invars[0]))
    return 0 if name in _FREE else _ELEMENT * size


def cost(eqns: Sequence[JaxprEqn]) -> float:
    """Roughly how long equations take, in multiply-adds. Each branch of a `cond` counts as equally likely."""
    return sum(map(_equation_cost, eqns))


def batched_cost(eqns: Sequence[JaxprEqn], count: int) -> float:
    """The cost of running equations on `count` inputs at once, with that of starting their products."""
    products = [eqn for eqn in eqns if eqn.primitive.name in ("dot_general", "conv_general_dilated")]
    return count * cost(eqns) + sum(min(count * _equation_cost(eqn), _START) for eqn in products)
