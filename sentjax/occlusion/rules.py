"""The table of rules. A rule maps the states of an operation's inputs to those of its outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from jax.extend.core import ClosedJaxpr, Primitive

from sentjax.jaxprs import Equation
from sentjax.occlusion.values import Array, Value, Window
from sentjax.types import Tree

# An equation's parameters, by name.
Params = dict[str, Tree]


class Context(Protocol):
    """What a rule can ask of the interpreter that called it."""

    def run(self, jaxpr: ClosedJaxpr, inputs: Sequence[Value]) -> list[Value]:
        """The states of a jaxpr's outputs."""

    def doubt(self, base: Array, positions: Array) -> Array:
        """Notes that a variant may change `base` where `positions` is true, though its state will say otherwise.

        Some idioms are local everywhere but at padding, which the model then ignores. The rule uses the array that
        it gets back as its `base`. Each text is probed by a run with noise at those positions, and if that moves its
        logits, it is occluded the plain way.
        """


@dataclass(frozen=True)
class Operation:
    """One equation of the model: its inputs, of which some are changed, and its unoccluded outputs.

    Rules that need `equation` or `context` do not apply without them.
    """

    primitive: Primitive
    params: Params
    inputs: Sequence[Value]
    bases: Sequence[Array]
    equation: Equation | None = None
    context: Context | None = None

    def bind(self, *arrays: Array, **changes: Tree) -> Array:
        """Runs a primitive of one output on other arrays, with some parameters changed."""
        return self.primitive.bind(*arrays, **(self.params | changes))

    def dense(self) -> Array:
        """The variant's whole output, from its whole inputs."""
        return self.bind(*(value.whole() for value in self.inputs))

    def only(self, index: int = 0) -> Window | None:
        """Input `index`, if it is a window and all the other inputs are unchanged."""
        value = self.inputs[index]
        return value if isinstance(value, Window) and sum(other.changed for other in self.inputs) == 1 else None


# A rule returns None for a case that it does not fully understand, and the operation then runs dense.
Rule = Callable[[Operation], Sequence[Value] | None]
RULES: dict[str, Rule] = {}


def _either(first: Rule, second: Rule) -> Rule:
    return lambda op: first(op) or second(op)


def rule(names: str) -> Callable[[Rule], Rule]:
    """Registers a rule for the primitives in `names`, separated by white space. It is tried before earlier ones."""

    def register(function: Rule) -> Rule:
        for name in names.split():
            RULES[name] = _either(function, RULES[name]) if name in RULES else function
        return function

    return register
