"""Estimates for a model that calls `sentjax.attention`, for a few passes over a text of any length.

Attention spreads a hidden word's change to every position, but nearly all of the change that is large enough to act
non-linearly stays in a few. `following` takes those through the model exactly, and the gradient accounts for the rest.
This module sets the budget, and runs a text's variants in blocks. Axes: V variants, L positions, C classes.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from sentjax.attention import ATTENTION_CALL
from sentjax.jaxprs import nested
from sentjax.occlusion.following import Budget, Follower, Tape, record
from sentjax.occlusion.plan import Plan, cost, expect_trips
from sentjax.occlusion.problem import Change, Engine, Occlusion, Problem, Text
from sentjax.occlusion.rows import Rows
from sentjax.occlusion.values import Array

_LEAST_DEFAULT_EFFORT = 1.5
_DEFAULT_EFFORT_A_LAYER = 1 / 8  # In a deeper model, more positions come to act non-linearly.
_DEFAULT_LEAST_ROWS = 80  # In a short text each word moves the others more, so by default it gets more effort.

# A text's budget is that of the next of these lengths, so that neither its padding nor its batch matters.
_LADDER = np.array([step << power for power in range(3, 24) for step in (2, 3)], np.int32)
_EFFORT_A_BLOCK = 8  # With more, a text's variants are split into blocks, so that memory does not grow.
_LEAST_JOINS = 32  # The rows that can join one variant, at any effort.
_VARIANTS_AT_ONCE = 16  # Those that are finished whole together.
_CPU_POSITIONS, _ACCELERATOR_POSITIONS = 512, 4096  # Those of the texts that are estimated together.


class _NothingFollowed(Exception):
    """The model mixes positions in some other way before each of its attention layers."""


def _budget(problem: Problem, effort: float | None, layers: int, length: Array, widths_V: Array) -> Budget:
    """As many rows join at each layer, so that the average layer follows `effort` of them for each hidden one."""
    size = len(problem.text.inputs[0])
    default = max(_LEAST_DEFAULT_EFFORT, _DEFAULT_EFFORT_A_LAYER * layers)
    effort, least_rows = (default, _DEFAULT_LEAST_ROWS) if effort is None else (effort, 0)
    blocks, width = max(1, math.ceil(effort / _EFFORT_A_BLOCK)), min(problem.width, size)
    shares = np.arange(layers + 1) / ((layers + 1) / 2)

    def rows(length: int | Array, widest: int | Array) -> Array:
        hidden = jnp.maximum(jnp.asarray(_LADDER)[(length > _LADDER).sum()] // blocks, widest)
        return hidden + (jnp.maximum(effort * hidden, least_rows) * shares).astype(jnp.int32)

    with jax.ensure_compile_time_eval():
        room = rows(size, width).tolist()
    joins = max(_LEAST_JOINS, math.ceil(6 * effort))
    return Budget(rows(length, widths_V.max()), room, joins, most=min(width + joins, size))


def _blocks(widths_V: Array, capacity: Array) -> Array:
    """[V]: each variant's block. Neighbours share one while their hidden rows fit."""

    def place(carry: tuple[Array, Array], width: Array) -> tuple[tuple[Array, Array], Array]:
        block, used = carry
        overflows = used + width > capacity
        block += overflows
        return (block, jnp.where(overflows, width, used + width)), block

    _, block_V = lax.scan(place, (jnp.int32(0), jnp.int32(0)), widths_V)
    return block_V


def _unoccluded(problem: Problem, inputs: list[Array], text: Text) -> tuple[Tape, Array, list[Array]]:
    """The unoccluded pass, the direction in which the outcome rises, and its gradient at each attention output."""
    size = len(text.inputs[0])
    shapes = jax.eval_shape(lambda: [layer.output for layer in record(problem.model, inputs, size).layers])

    def run(nudges: list[Array]) -> tuple[Array, Tape]:
        tape = record(problem.model, inputs, size, nudges)
        return tape.logits, tape

    logits, pull_back, tape = jax.vjp(run, [jnp.zeros_like(shape) for shape in shapes], has_aux=True)
    direction = text.direction(logits)
    (gradients,) = pull_back(direction)
    return tape, direction, gradients


def _one_text(problem: Problem, effort: float | None, weights: list[Array], text: Text, changes: Change) -> Occlusion:
    ids, length, *further = text.inputs
    tape, direction, gradients = _unoccluded(problem, [*weights, *text.inputs], text)
    hidden_VL = jax.vmap(lambda change: change.covers(jnp.arange(len(ids))))(changes)
    new_ids_VL = jax.vmap(lambda change: problem.changed_ids(text, change))(changes)
    widths_V = hidden_VL.sum(axis=1, dtype=jnp.int32)
    budget = _budget(problem, effort, max(len(gradients), 1), length, widths_V)
    block_V = _blocks(widths_V, budget.rows[0])

    def run_block(block: Array, deltas_VC: Array) -> Array:
        in_block_V = (block_V == block) & (widths_V > 0)
        follower = Follower(tape, gradients, budget, hidden_VL & in_block_V[:, None], length)
        hidden = follower.followed
        rows = Rows(ids, 0, hidden, new_ids_VL[hidden.variant, hidden.position])
        output = follower.run(problem.model, [*weights, rows, length, *further])
        if not follower.layers:
            raise _NothingFollowed

        def delta(variant: Array) -> Array:
            leaked = (follower.leaked[variant] * direction).astype(tape.logits.dtype)
            return tape.logits - follower.finish(output, variant) - leaked

        return _fill_in(deltas_VC, in_block_V, delta)

    empty_VC = jnp.zeros((problem.count, *tape.logits.shape), tape.logits.dtype)
    with expect_trips(max(1, problem.count / budget.room[0])):
        return Occlusion(tape.logits, lax.fori_loop(0, block_V[-1] + 1, run_block, empty_VC))


def _fill_in(deltas_VC: Array, wanted_V: Array, delta: Callable[[Array], Array]) -> Array:
    """Sets the deltas of the wanted variants, which are neighbours, a few at a time."""
    count = len(wanted_V)
    first, last = wanted_V.argmax(), count - 1 - wanted_V[::-1].argmax()

    def fill_some(step: Array, deltas_VC: Array) -> Array:
        some = first + step * _VARIANTS_AT_ONCE + jnp.arange(_VARIANTS_AT_ONCE)
        return deltas_VC.at[jnp.where(wanted_V[some], some, count)].set(jax.vmap(delta)(some), mode="drop")

    with expect_trips(count / _VARIANTS_AT_ONCE):
        return lax.fori_loop(0, (last - first) // _VARIANTS_AT_ONCE + 1, fill_some, deltas_VC)


@dataclass(frozen=True)
class _Estimator:
    """`traced` maps the leaves of the weights, one text and its changes to its logits and deltas."""

    traced: ClosedJaxpr
    plan: Plan

    def run(self, weights: list[Array], texts: Text, changes: Change) -> Occlusion:
        def one_text(leaves: list[Array]) -> Occlusion:
            return Occlusion(*jaxpr_as_fun(self.traced)(*weights, *leaves))

        count, size = texts.inputs[0].shape[:2]
        positions = _CPU_POSITIONS if jax.default_backend() == "cpu" else _ACCELERATOR_POSITIONS
        together = min(count, positions // size)
        return lax.map(one_text, jax.tree.leaves((texts, changes)), batch_size=together if together > 1 else None)


def estimator(problem: Problem, effort: float | None) -> Engine | None:
    """Serves a model whose attention layers are ours, and have only position-wise operations between them.

    The unoccluded pass, its gradient and the hidden rows cost about three passes. `effort` is what the rows that join
    may cost on top of those.
    """
    names = [eqn.params.get("name", eqn.primitive.name) for eqn in nested(problem.model.eqns)]
    # A `while` loop has no reverse-mode derivative, and every block has arrays with a row for each variant.
    if ATTENTION_CALL not in names or "while" in names or problem.count > 4 * len(problem.text.inputs[0]):
        return None
    changes = jax.tree.map(lambda x: jax.ShapeDtypeStruct((problem.count, *x.shape), x.dtype), problem.change)
    try:
        traced = jax.make_jaxpr(lambda *given: _one_text(problem, effort, *given))(
            problem.weights, problem.text, changes
        )
    except _NothingFollowed:
        return None
    passes = cost(traced.eqns) / max(cost(problem.model.eqns), 1)
    return _Estimator(traced, Plan.of("attention", passes, problem.count, exact=False))
