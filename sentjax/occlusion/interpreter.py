"""The incremental engine: runs a model's jaxpr on the states of `values`, for one variant of one text."""

import functools
import operator
import os
from collections.abc import Mapping, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import ClosedJaxpr
from jax.typing import ArrayLike

from sentjax.jaxprs import Equation, walk

# These modules register their rules.
from sentjax.occlusion import banded, centred, indexing, linear, local, pooling, recurrence  # noqa: F401
from sentjax.occlusion.plan import Spread
from sentjax.occlusion.rules import RULES, Operation, Params, Rule
from sentjax.occlusion.values import Array, Dense, Onward, Origin, Value, Window
from sentjax.types import Tree

_LIBRARIES = tuple(f"{os.sep}{name}{os.sep}" for name in ("jax", "flax", "equinox"))


def _source(equation: Equation) -> str | None:
    """The line of the model that led to an equation."""
    for eqn in (*equation.calls, equation.eqn):
        traceback = eqn.source_info.traceback
        if not traceback:
            continue
        for frame in traceback.frames:
            if os.path.dirname(frame.file_name) == os.path.dirname(__file__):
                break
            if not any(library in frame.file_name for library in _LIBRARIES) and "contextlib" not in frame.file_name:
                return f"{frame.file_name}:{frame.line_num}"
    return None


class Interpreter:
    """The `Context` of the rules. `spread` is the first operation that made the work dense."""

    def __init__(self, rules: Mapping[str, Rule] = RULES) -> None:
        self.rules = rules
        self.probe: ArrayLike = False
        self.spread: Spread | None = None
        self.doubtful = False

    def run(self, jaxpr: ClosedJaxpr, inputs: Sequence[Value]) -> list[Value]:
        return walk(jaxpr, inputs, _literal, self._equation)

    def doubt(self, base: Array, positions: Array) -> Array:
        self.doubtful = True
        noise = 100 * jnp.cos(1.7 * lax.iota(np.float32, base.size)).reshape(base.shape)
        # Integers are often indices, so they take a value that is likely to be in range.
        other = noise if jnp.issubdtype(base.dtype, jnp.inexact) else base == 0
        return jnp.where(positions & self.probe, other.astype(base.dtype), base)

    def _equation(self, equation: Equation, inputs: list[Value]) -> Sequence[Value]:
        bases = _evaluate(equation, [value.base for value in inputs])
        if any(value.changed for value in inputs):
            eqn = equation.eqn
            outputs = self._changed(equation, Operation(eqn.primitive, eqn.params, inputs, bases, equation, self))
        else:
            outputs = _unchanged(equation, inputs, bases)
        if len(outputs) == 1 and outputs[0].origin is None:
            outputs[0].origin = Origin(equation, inputs)
            outputs[0].constant = _constant(equation.name, inputs, outputs[0])
        return outputs

    def _changed(self, equation: Equation, op: Operation) -> Sequence[Value]:
        sparse = any(value.changed and not isinstance(value, Dense) for value in op.inputs)
        arrays = [*op.bases, *(value.base for value in op.inputs)]
        empty = any(0 in jax.typeof(array).shape for array in arrays)

        @functools.cache
        def wholes() -> list[Array]:
            return _evaluate(equation, [value.whole() for value in op.inputs])

        outputs = self.rules[equation.name](op) if sparse and not empty and equation.name in self.rules else None
        if outputs is None:
            if sparse:
                self._blame(equation, op.inputs)
            return [Dense(base, array) for base, array in zip(op.bases, wholes())]
        pending = any(isinstance(value, Onward) and value.direct is None for value in op.inputs)
        for index, output in enumerate(outputs):
            if isinstance(output, Dense | Onward) and output.cause:
                self._note(equation, output.cause)
            if isinstance(output, Onward) and output.direct is None and not (pending or output.costly):
                output.direct = lambda index=index: wholes()[index]
        return outputs

    def _blame(self, equation: Equation, inputs: Sequence[Value]) -> None:
        for value in inputs:
            if isinstance(value, banded.Cross) and value.product is not None:
                self._note(value.product, "every position attends to every other")
        mixed = any(isinstance(value, Dense | centred.Centred) for value in inputs)
        self._note(equation, "one of its inputs depends on every position" if mixed else "no rule covers it")

    def _note(self, equation: Equation, reason: str) -> None:
        if self.spread is None:
            self.spread = Spread(equation.name, reason, _source(equation))


def _evaluate(equation: Equation, arrays: list[Array]) -> list[Array]:
    if equation.name == "conv_general_dilated":
        short = linear.short_convolution(equation.eqn.params, *arrays)
        if short is not None:
            return [short]
    return equation.evaluate(arrays)


def _unchanged(equation: Equation, inputs: list[Value], bases: list[Array]) -> list[Value]:
    outputs = [Value(base) for base in bases]
    if equation.name == "broadcast_in_dim":
        outputs[0].narrow = _narrow(inputs[0], equation.eqn.params)
    examples = [value.example for value in inputs if value.example is not None]
    if len(examples) == len(inputs) and len(outputs) == 1:
        outputs[0].example = lambda: equation.evaluate([example() for example in examples])[0]
    return outputs


def _narrow(value: Value, params: Params) -> Array:
    """A broadcast that repeats nothing: it only adds axes of size 1."""
    array = value.base if value.narrow is None else value.narrow
    sizes = dict(zip(params["broadcast_dimensions"], jax.typeof(array).shape))
    shape = [sizes.get(axis, 1) for axis in range(len(params["shape"]))]
    return lax.broadcast_in_dim(array, shape, params["broadcast_dimensions"])


def _literal(array: Tree) -> Value:
    value = Value(array, example=lambda: array)
    if np.ndim(array) == 0 and not isinstance(array, jax.Array):
        number = np.asarray(array).item()
        value.constant = number if isinstance(number, int) or number == 0 else None
    return value


def _constant(name: str, inputs: Sequence[Value], output: Value) -> float | None:
    """Follows a hidden id through the masks that models put on their embeddings, to prove that a window is zero."""
    windows = [value for value in (*inputs, output) if isinstance(value, Window)]
    if type(output) not in (Value, Window) or any(each.reach is not windows[0].reach for each in windows):
        return None
    known = [value.constant for value in inputs]
    if name in ("broadcast_in_dim", "reshape", "transpose") or (name == "convert_element_type" and known[0] in (0, 1)):
        return known[0]
    if name in ("eq", "ne", "gt") and None not in known:
        return getattr(operator, name)(*known)
    if name in ("and", "mul") and 0 in known:
        return 0
    return known[1 + int(known[0])] if name == "select_n" and known[0] is not None else None
