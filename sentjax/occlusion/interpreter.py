"""The incremental engine: runs a model's jaxpr on the states of `values`, for one variant of one text."""

import contextlib
import operator
import os
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.extend.core import ClosedJaxpr, JaxprEqn

from sentjax.jaxprs import Equation, walk
from sentjax.occlusion import linear, local, pooling, recurrence  # noqa: F401  They register their rules.
from sentjax.occlusion.rules import RULES, Operation
from sentjax.occlusion.values import Array, Dense, Value, Window


def _source(calls: Sequence[JaxprEqn]) -> str | None:
    """The line of the model that led to the last of these nested equations."""
    libraries = tuple(f"{os.sep}{name}{os.sep}" for name in ("jax", "flax"))
    for eqn in calls:
        for frame in getattr(eqn.source_info.traceback, "frames", []):
            if os.path.dirname(frame.file_name) == os.path.dirname(__file__):
                break
            if not any(library in frame.file_name for library in libraries) and "contextlib" not in frame.file_name:
                return f"{frame.file_name}:{frame.line_num}"
    return None


class Interpreter:
    """`dense` is the first operation that made the work dense: its name, the reason, and its line in the model."""

    def __init__(self) -> None:
        self.dense: tuple[str, str, str | None] | None = None

    def run(self, jaxpr: ClosedJaxpr, inputs: Sequence[Value]) -> Sequence[Value]:
        return walk(jaxpr, inputs, _literal, self._follow)

    def _follow(self, equation: Equation, inputs: list[Value]) -> Sequence[Value]:
        outputs = self._equation(equation, inputs)
        if outputs and type(outputs[0]) in (Value, Window):
            outputs[0].constant = _constant(equation.name, inputs, outputs[0])
        return outputs

    def _equation(self, equation: Equation, inputs: list[Value]) -> Sequence[Value]:
        eqn, name, calls = equation.eqn, equation.name, (*equation.calls, equation.eqn)

        def evaluate(arrays: list[Array]) -> list[Array]:
            if name == "conv_general_dilated" and (short := linear.short_convolution(eqn.params, *arrays)) is not None:
                return [short]
            return equation.evaluate(arrays)

        bases = evaluate([value.base for value in inputs])
        if not any(value.changed for value in inputs):
            if name == "broadcast_in_dim":
                return [Value(bases[0], narrow=_narrow(inputs[0], eqn.params))]
            return [Value(base) for base in bases]

        sparse = any(value.changed and not isinstance(value, Dense) for value in inputs)
        empty = any(0 in jax.typeof(array).shape for array in (*bases, *(value.base for value in inputs)))
        outputs = None
        if sparse and name in RULES and not empty:
            with contextlib.suppress(KeyError):  # A later JAX may rename a parameter, which must cost only speed.
                outputs = RULES[name](Operation(eqn.primitive, eqn.params, inputs, bases))
        if outputs is None:
            mixed = any(isinstance(value, Dense) for value in inputs)
            cause = "one of its inputs depends on every position" if mixed else "no rule covers it"
            arrays = evaluate([value.whole() for value in inputs])
            outputs = [Dense(base, array, cause if sparse else None) for base, array in zip(bases, arrays)]
        for output in outputs:
            if self.dense is None and isinstance(output, Dense) and output.cause:
                self.dense = name, output.cause, _source(calls)
        return outputs


def _narrow(value: Value, params: dict[str, Any]) -> Array:
    """A broadcast that repeats nothing: it only adds axes of size 1."""
    array = value.base if value.narrow is None else value.narrow
    sizes = dict(zip(params["broadcast_dimensions"], jax.typeof(array).shape))
    shape = [sizes.get(axis, 1) for axis in range(len(params["shape"]))]
    return lax.broadcast_in_dim(array, shape, params["broadcast_dimensions"])


def _literal(value: Any) -> Value:
    known = np.ndim(value) == 0 and not isinstance(value, jax.Array)
    number = np.asarray(value).item() if known else None
    return Value(value, constant=number if isinstance(number, int) or number == 0 else None)


def _constant(name: str, inputs: Sequence[Value], output: Value) -> Any:
    """Follows a hidden id through the masks that models put on their embeddings, to prove that a window is zero."""
    windows = [value for value in (*inputs, output) if isinstance(value, Window)]
    if any(each.reach is not windows[0].reach for each in windows):
        return None
    known = [value.constant for value in inputs]
    if name in ("broadcast_in_dim", "reshape", "transpose") or (name == "convert_element_type" and known[0] in (0, 1)):
        return known[0]
    if name in ("eq", "ne", "gt") and None not in known:
        return getattr(operator, name)(*known)
    if name in ("and", "mul") and 0 in known:
        return 0
    return known[1 + int(known[0])] if name == "select_n" and known[0] is not None else None
