"""What an engine will cost, estimated from the equations that it will run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jax.extend.core import JaxprEqn

from sentjax.jaxprs import inner_jaxprs, nested

# An element that is written to memory takes about as long as this many multiply-adds inside a matrix product.
_ELEMENT = 2
# So many times slower is a convolution of fewer positions than it has taps.
_SHORT = 25
_FREE = ("broadcast_in_dim", "reshape", "squeeze", "slice", "iota", "convert_element_type", "stop_gradient")


@dataclass(frozen=True)
class Plan:
    """How one call will be computed. `str(plan)` says it in words.

    Attributes:
        engine: "incremental" or "vmap".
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

    def __str__(self) -> str:
        summary = f"The {self.engine} engine, at about {self.passes:,.1f} forward passes a text"
        summary += "." if self.engine == "vmap" else f" (vmap: {self.vmap_passes:,.0f})."
        if self.dense_operation is None:
            return summary
        place = f" at {self.dense_source}" if self.dense_source else ""
        return f"{summary}\nThe work is dense from `{self.dense_operation}`{place}: {self.dense_reason}."


def _shape(atom: Any) -> tuple[int, ...]:
    return getattr(atom.aval, "shape", ())


def largest(eqns: Sequence[JaxprEqn]) -> int:
    """The number of elements in the largest result. Broadcasts and the like are never stored, and do not count."""
    results = (var for eqn in nested(eqns) if eqn.primitive.name not in _FREE for var in eqn.outvars)
    return max([1, *(math.prod(_shape(var)) for var in results)])


def cost(eqns: Sequence[JaxprEqn]) -> float:
    """Roughly how long equations take, in multiply-adds. Each branch of a `cond` counts as equally likely."""
    total = 0.0
    for eqn in eqns:
        name, size = eqn.primitive.name, sum(math.prod(_shape(var)) for var in eqn.outvars)
        if name == "dot_general":
            total += size * math.prod(_shape(eqn.invars[0])[axis] for axis in eqn.params["dimension_numbers"][0][0])
        elif name == "conv_general_dilated":
            (x, kernel), numbers = map(_shape, eqn.invars), eqn.params["dimension_numbers"]
            taps = math.prod(kernel[i] for i in numbers.rhs_spec[2:])
            positions = math.prod(x[i] for i in numbers.lhs_spec[2:])
            total += size * kernel[numbers.rhs_spec[1]] * taps * (_SHORT if positions < taps else 1)
        elif inner := inner_jaxprs(eqn):
            repeats = eqn.params["length"] if name == "scan" else 1 / len(inner) if name == "cond" else 1
            total += repeats * sum(cost(jaxpr.eqns) for jaxpr in inner)
        elif name.startswith(("reduce", "arg", "top_k", "sort")):
            total += _ELEMENT * math.prod(_shape(eqn.invars[0]))
        elif name not in _FREE:
            total += _ELEMENT * size
    return total
