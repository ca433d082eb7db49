"""Reading and running jaxprs, in the same way on every supported version of JAX.

`walk` is the one interpreter loop. Occlusion and relevance propagation each give it a kind of value of their own.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal, Var, jaxpr_as_fun
from jax.typing import ArrayLike

Atom = Var | Literal
State = TypeVar("State")

# Primitives that do nothing but call a jaxpr.
_CALLS = ("jit", "remat2", "checkpoint", "closed_call", "eval_jaxpr", "custom_jvp_call", "custom_vjp_call")


def shape_of(atom: Atom) -> tuple[int, ...]:
    """The shape of a variable or a literal. What is no array counts as a scalar."""
    return atom.aval.shape if isinstance(atom.aval, jax.core.ShapedArray) else ()


def closed(jaxpr: Jaxpr | ClosedJaxpr) -> ClosedJaxpr:
    """A jaxpr with its constants. Some primitives hold one that has none."""
    return jaxpr if isinstance(jaxpr, ClosedJaxpr) else ClosedJaxpr(jaxpr, [])


def inner_jaxprs(eqn: JaxprEqn) -> list[ClosedJaxpr]:
    """The jaxprs among an equation's parameters: a call's function, a loop's body or the branches of a `cond`."""
    values = [each for value in eqn.params.values() for each in (value if isinstance(value, tuple) else [value])]
    return [closed(value) for value in values if isinstance(value, Jaxpr | ClosedJaxpr)]


def nested(eqns: Sequence[JaxprEqn]) -> Iterator[JaxprEqn]:
    """These equations, and all those inside them."""
    for eqn in eqns:
        yield eqn
        for jaxpr in inner_jaxprs(eqn):
            yield from nested(jaxpr.eqns)


def run_equations(
    parent: Jaxpr, eqns: Sequence[JaxprEqn], known: Mapping[Var, ArrayLike], wanted: Sequence[Atom]
) -> list[jax.Array]:
    """The values of `wanted` after some of `parent`'s equations, which read only `known` and each other."""
    part = parent.replace(constvars=[], invars=list(known), eqns=list(eqns), outvars=list(wanted))
    return list(jaxpr_as_fun(ClosedJaxpr(part, []))(*known.values()))


@dataclass(frozen=True)
class Equation:
    """An equation that `walk` has reached, the jaxpr that holds it, and the calls around it, outermost first."""

    eqn: JaxprEqn
    parent: Jaxpr
    calls: tuple[JaxprEqn, ...] = ()

    @property
    def name(self) -> str:
        """The name of its primitive."""
        return self.eqn.primitive.name

    @property
    def function(self) -> ClosedJaxpr | None:
        """What it calls, if it is only a call."""
        return inner_jaxprs(self.eqn)[0] if self.name in _CALLS else None

    def is_jit(self, name: str) -> bool:
        """Whether it is a call of `jax.jit(f)`, where `f.__name__` is `name`."""
        return self.name == "jit" and self.eqn.params["name"] == name

    def evaluate(self, arrays: Sequence[ArrayLike]) -> list[jax.Array]:
        """Its outputs for these inputs, which have the shapes that it was traced with. Custom derivatives are kept."""
        # One variable may be several of the inputs, and each of those may be given another array.
        inputs = [Var(atom.aval) for atom in self.eqn.invars]
        eqn = self.eqn.replace(invars=[*inputs])
        return run_equations(self.parent, [eqn], dict(zip(inputs, arrays)), eqn.outvars)


def walk(
    jaxpr: Jaxpr | ClosedJaxpr,
    inputs: Sequence[State],
    constant: Callable[[ArrayLike], State],
    equation: Callable[[Equation, list[State]], Sequence[State]],
    keep_whole: Callable[[Equation], bool] = lambda _: False,
    calls: tuple[JaxprEqn, ...] = (),
) -> list[State]:
    """Runs a jaxpr on values of any kind, and returns its outputs.

    Args:
        jaxpr: what to run.
        inputs: a value for each of its inputs.
        constant: makes a value of a literal, or of an array that the jaxpr closes over.
        equation: gives the values of an equation's outputs from those of its inputs.
        keep_whole: whether a call goes to `equation` as it is. Other calls are entered, so `equation` never sees them.
        calls: the equations that `jaxpr` is nested in.
    """
    traced = closed(jaxpr)
    parent = traced.jaxpr
    values = {var: constant(array) for var, array in zip(parent.constvars, traced.consts)}
    values.update(zip(parent.invars, inputs, strict=True))

    def find(atoms: Sequence[Atom]) -> list[State]:
        return [constant(atom.val) if isinstance(atom, Literal) else values[atom] for atom in atoms]

    for eqn in parent.eqns:
        reached = Equation(eqn, parent, calls)
        function = reached.function
        # Equations with effects have an order that their inputs do not show, so they stay inside their call.
        if function is None or any(inner.effects for inner in function.eqns) or keep_whole(reached):
            outputs = equation(reached, find(eqn.invars))
        else:
            outputs = walk(function, find(eqn.invars), constant, equation, keep_whole, (*calls, eqn))
        values.update(zip(eqn.outvars, outputs, strict=True))
    return find(parent.outvars)


@dataclass(frozen=True)
class ScanInputs(Generic[State]):
    """A scan's inputs: what every step reads, the first carry, and the arrays that give each step a row."""

    consts: list[State]
    carry: list[State]
    rows: list[State]


class Scan(NamedTuple):
    """The parts of a `scan` equation. `body` maps (*consts, *carry, *row) to (*carry, *output)."""

    body: ClosedJaxpr
    length: int
    reverse: bool
    num_consts: int
    num_carry: int

    @classmethod
    def of(cls, eqn: JaxprEqn) -> "Scan":
        """Not every JAX records the counts. Constants and carries are told by having the same rank inside the loop."""
        body = eqn.params["jaxpr"]
        num_carry = sum(len(shape_of(outer)) == inner.ndim for outer, inner in zip(eqn.outvars, body.out_avals))
        unsliced = sum(len(shape_of(outer)) == inner.ndim for outer, inner in zip(eqn.invars, body.in_avals))
        return cls(body, eqn.params["length"], eqn.params["reverse"], unsliced - num_carry, num_carry)

    def split(self, inputs: Sequence[State]) -> ScanInputs[State]:
        """Sorts a value for each of the equation's inputs by its role."""
        first_row = self.num_consts + self.num_carry
        return ScanInputs(
            list(inputs[: self.num_consts]), list(inputs[self.num_consts : first_row]), list(inputs[first_row:])
        )

    def step(
        self, consts: Sequence[ArrayLike], carry: Sequence[ArrayLike], row: Sequence[ArrayLike]
    ) -> tuple[list[jax.Array], list[jax.Array]]:
        """The next carry and the outputs, as `lax.scan` wants them."""
        results = jaxpr_as_fun(self.body)(*consts, *carry, *row)
        return list(results[: self.num_carry]), list(results[self.num_carry :])
