"""An engine's work for one variant of one text, traced once and split by what each equation depends on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import ClosedJaxpr, JaxprEqn, Var, jaxpr_as_fun

from sentjax.jaxprs import run_equations
from sentjax.occlusion.interpreter import Interpreter
from sentjax.occlusion.values import Array, Reach, Value, Variant, take, window

# Fused into its users, such an equation is free, so each stage repeats it and none stores it.
_REPEATED = ("broadcast_in_dim", "iota")


class Stage(NamedTuple):
    """Equations, the variables that they read from outside, and those that later stages want from them."""

    eqns: list[JaxprEqn]
    reads: list[Var]
    writes: list[Var]


@dataclass(frozen=True)
class Program:
    """Three stages: what depends only on the weights, what depends on the text too, and what depends on the variant.

    The traced function takes the leaves of the weights, those of one text, and a `Variant`. It returns the unoccluded
    logits and the variant's. `dense` is `Interpreter.dense`.
    """

    traced: ClosedJaxpr
    arguments: tuple[Sequence[Var], ...]
    stages: tuple[Stage, ...]
    dense: tuple[str, str, str | None] | None

    def run(self, index: int, known: dict[Var, Array], arguments: Sequence[Array]) -> list[Array]:
        """Runs a stage on its own arguments and on what is `known` from before it. Returns its `writes`."""
        stage, known = self.stages[index], known | dict(zip(self.arguments[index], arguments))
        return list(
            run_equations(self.traced.jaxpr, stage.eqns, {var: known[var] for var in stage.reads}, stage.writes)
        )


def _stages(traced: ClosedJaxpr, arguments: Sequence[Sequence[Var]]) -> tuple[Stage, ...]:
    """Puts each equation in the first stage that can run it, and drops those whose results nothing uses."""
    jaxpr = traced.jaxpr
    level = {var: index for index, group in enumerate(arguments) for var in group}
    for eqn in jaxpr.eqns:
        latest = max((level.get(var, 0) for var in eqn.invars if isinstance(var, Var)), default=0)
        level.update(dict.fromkeys(eqn.outvars, latest))

    stages: list[Stage] = []
    for index in (2, 1, 0):
        later = [var for stage in stages for var in stage.reads if level.get(var, 0) == index]
        writes = list(dict.fromkeys([*jaxpr.outvars[index - 1 : index], *later] if index else later))
        # A dict keeps the order fixed from one process to the next, which the cache of compiled programs needs.
        needed, eqns = dict.fromkeys(writes), []
        for eqn in reversed(jaxpr.eqns):
            used = [var for var in eqn.outvars if var in needed]
            if used and (level[used[0]] == index or eqn.primitive.name in _REPEATED):
                eqns.append(eqn)
                for var in used:
                    del needed[var]
                needed.update(dict.fromkeys(var for var in eqn.invars if isinstance(var, Var)))
        stages.insert(0, Stage(eqns[::-1], list(needed), writes))
    return tuple(stages)


def trace_model(apply: Callable[..., Array], variables: Any, text: Any) -> ClosedJaxpr:
    """The jaxpr of `apply` for one text, `(ids, length, inputs)`, over the leaves of both arguments."""

    @jax.jit
    def model(variables: Any, text: Any) -> Array:
        ids, lengths, inputs = jax.tree.map(lambda leaf: leaf[None], text)
        logits = apply(variables, ids, lengths, **inputs)
        if not isinstance(logits, jax.Array) or logits.ndim != 2 or len(logits) != 1:
            found = jax.tree.map(jnp.shape, logits)
            raise ValueError(f"`apply` must return logits [texts, classes], but for one text it returned {found}.")
        return logits[0]

    return jax.make_jaxpr(model)(variables, text)


def trace_engine(engine: str, model: ClosedJaxpr, weights: int, mask_id: int, width: int) -> Program:
    """`model` is from `trace_model`, and has `weights` leaves before the ids. No span is wider than `width`."""
    interpreter = Interpreter()

    def both_logits(leaves: list[Array], variant: Variant) -> tuple[Array, Array]:
        ids = leaves[weights]

        def hide(positions: Array, ids: Array) -> Array:
            return lax.select(
                (positions >= variant.start) & (positions < variant.stop), lax.full_like(ids, mask_id), ids
            )

        if engine == "vmap":
            hidden = [*leaves[:weights], hide(lax.iota(np.int32, len(ids)), ids), *leaves[weights + 1 :]]
            return jaxpr_as_fun(model)(*leaves)[0], jaxpr_as_fun(model)(*hidden)[0]
        inputs = [Value(leaf) for leaf in leaves]
        inputs[weights] = window(ids, 0, Reach(variant, 0, width - 1), lambda at: hide(at, take(ids, 0, at)))
        inputs[weights].constant = mask_id if width == 1 < len(ids) else None
        (logits,) = interpreter.run(model, inputs)
        return logits.base, logits.whole()

    leaves = [jax.ShapeDtypeStruct(aval.shape, aval.dtype, weak_type=aval.weak_type) for aval in model.in_avals]
    traced = jax.make_jaxpr(both_logits)(leaves, Variant._make([np.int32(0)] * 4))
    invars = traced.jaxpr.invars
    arguments = invars[:weights], invars[weights:-4], invars[-4:]
    return Program(traced, arguments, _stages(traced, arguments), interpreter.dense)
