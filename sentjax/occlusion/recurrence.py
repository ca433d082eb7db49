"""The rules for `scan`: over the positions of a text, and over a stack of layers.

Up to the first changed step a variant's carry is the unoccluded one, so it starts there. Positions are numbered as in
the arrays, whichever way the scan runs, and boundary b lies between positions b - 1 and b.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from sentjax.jaxprs import Scan, walk
from sentjax.occlusion.reach import FAR, Reach, Sweep, joined
from sentjax.occlusion.rules import Context, Operation, rule
from sentjax.occlusion.stages import Staged, split
from sentjax.occlusion.values import Array, Dense, Onward, Value, Window, narrow_window

# A scan over more layers than this is not written out.
_MOST_LAYERS = 64
# An accelerator waits for the host at each trip of a loop whose length it does not know, so a trip takes many steps.
_ACCELERATOR_STEPS = 32

Arrays = list[Array]


class History(NamedTuple):
    """The unoccluded scan: its carries at each of the L + 1 boundaries, its last carries, and its outputs."""

    carries: Arrays
    last: Arrays
    outputs: Arrays


@dataclass(frozen=True)
class Recurrence:
    """A scan over positions, of which only the rows are changed, within `reach`.

    Its body is in three stages: what depends on the constants alone, on a row too, and on the carry. The first two
    have been run: they gave `shared`, and `rows` for each position.
    """

    scan: Scan
    body: Staged
    shared: Arrays
    start: Arrays
    rows: list[Value]
    reach: Reach

    @classmethod
    def of(cls, op: Operation) -> "Recurrence | None":
        if op.equation is None or op.context is None:
            return None
        scan = Scan.of(op.equation.eqn)
        inputs = scan.split(op.inputs)
        changed = [value for value in op.inputs if value.changed]
        windows = [row for row in inputs.rows if isinstance(row, Window) and row.axis == 0]
        if len(windows) != len(changed) or joined([row.reach for row in windows]) is None:
            return None
        body = _staged(scan)
        shared = body.run([], [value.base for value in inputs.consts]).kept
        rows = _every_row(op.context, body, shared, inputs.rows)
        windows = [row for row in rows if isinstance(row, Window) and row.axis == 0]
        reach = joined([row.reach for row in windows])
        if reach is None or len(windows) != sum(row.changed for row in rows):
            return None
        rows = [row.stored() if isinstance(row, Window) and narrow_window(row) else row for row in rows]
        return cls(scan, body, shared, [value.base for value in inputs.carry], rows, reach)

    def step(self, carry: Arrays, row: Arrays) -> tuple[Arrays, Arrays]:
        results = self.body.run([self.shared, row], carry).results
        return results[: self.scan.num_carry], results[self.scan.num_carry :]

    def step_at(self, carry: Arrays, position_1: Array) -> tuple[Arrays, Arrays]:
        """The variant's step at a position."""
        return self.step(carry, [row.at(0, position_1)[0] for row in self.rows])

    def history(self, nudges: Sequence[Array | None] | None = None) -> History:
        """Runs the unoccluded scan. `nudges` [L + 1, ...] are added to the carries at each boundary."""
        reverse = self.scan.reverse
        nudges = nudges or [None] * self.scan.num_carry

        def nudged(carry: Arrays, nudges: Sequence[Array | None]) -> Arrays:
            return [array if nudge is None else array + nudge for array, nudge in zip(carry, nudges)]

        def record(carry: Arrays, row: tuple[Arrays, Arrays]) -> tuple[Arrays, tuple[Arrays, Arrays]]:
            arrays, nudges = row
            new, outputs = self.step(nudged(carry, nudges), arrays)
            return new, (carry, outputs)

        entering = jax.tree.map(lambda nudge: nudge[1:] if reverse else nudge[:-1], nudges)
        rows = [row.base for row in self.rows], entering
        # For the gradient, saving each gate at each step takes longer than computing it again.
        lean = jax.checkpoint(record, prevent_cse=False, policy=jax.checkpoint_policies.dots_saveable)
        last, recorded = lax.scan(
            lean if jax.tree.leaves(nudges) else record, self.start, rows, self.scan.length, reverse
        )
        before, outputs = recorded
        ends = [(end[None], rest) if reverse else (rest, end[None]) for rest, end in zip(before, last)]
        last = nudged(last, jax.tree.map(lambda nudge: nudge[0 if reverse else -1], nudges))
        return History([jnp.concatenate(parts) for parts in ends], last, outputs)


def _staged(scan: Scan) -> Staged:
    def inlined(*arrays: Array) -> list[Array]:
        return walk(scan.body, arrays, jnp.asarray, lambda equation, inputs: equation.evaluate(inputs))

    shapes = [jax.ShapeDtypeStruct(aval.shape, aval.dtype, weak_type=aval.weak_type) for aval in scan.body.in_avals]
    traced = jax.make_jaxpr(inlined)(*shapes)
    inputs = scan.split(traced.jaxpr.invars)
    return split(traced, [inputs.consts, inputs.rows, inputs.carry], [[], [], traced.jaxpr.outvars])


def _every_row(context: Context, body: Staged, shared: Arrays, rows: list[Value]) -> list[Value]:
    """Runs the part of the body that needs no carry, such as the input's projection, where the rules can see it."""

    def all_rows(shared: Arrays, rows: Arrays) -> Arrays:
        return jax.vmap(lambda row: body.run([shared], row).kept)(rows)

    traced = jax.make_jaxpr(all_rows)(shared, [row.base for row in rows])
    return context.run(traced, [*map(Value, shared), *rows])


def _steps_a_trip(length: int) -> int:
    most = 1 if jax.default_backend() == "cpu" else _ACCELERATOR_STEPS
    return max(steps for steps in range(1, most + 1) if length % steps == 0)


def to_the_end(recurrence: Recurrence) -> list[Value] | None:
    """Variants that are computed together skip the steps that none of them changes: half of all steps, on average."""
    length, reverse = recurrence.scan.length, recurrence.scan.reverse
    reach = joined([recurrence.reach.widened(-FAR, 0) if reverse else recurrence.reach.widened(0, FAR)])
    if reach is None:
        return None
    history, steps = recurrence.history(), _steps_a_trip(length)
    sweep = Sweep(reach, length, steps)

    def visit(start: Array, state: tuple[Arrays, Arrays]) -> tuple[Arrays, Arrays]:
        carry, outputs = state
        positions = start + np.arange(steps, dtype=np.int32)[:, None]
        carry, new = lax.scan(recurrence.step_at, carry, positions, reverse=reverse)
        update = lax.dynamic_update_slice_in_dim
        return carry, [update(old, part, start, 0, allow_negative_indices=False) for old, part in zip(outputs, new)]

    last, outputs = sweep.run(visit, ([carry[sweep.entry] for carry in history.carries], history.outputs))
    cause = "a recurrence carries the change to every later step"
    return [
        *(Dense(base, array, cause) for base, array in zip(history.last, last)),
        *(Onward.of(base, 0, reach, array, cause) for base, array in zip(history.outputs, outputs)),
    ]


@rule("scan")
def over_positions(op: Operation) -> list[Value] | None:
    recurrence = Recurrence.of(op)
    return None if recurrence is None else to_the_end(recurrence)


@rule("scan")
def over_layers(op: Operation) -> list[Value] | None:
    """A scan that carries a window from layer to layer is written out."""
    if op.equation is None or op.context is None:
        return None
    scan = Scan.of(op.equation.eqn)
    inputs = scan.split(op.inputs)
    if not 0 < scan.length <= _MOST_LAYERS or any(row.changed for row in inputs.rows):
        return None
    carry = inputs.carry
    outputs: dict[int, Sequence[Value]] = {}
    for index in reversed(range(scan.length)) if scan.reverse else range(scan.length):
        # Where the first layer keeps no window, writing out the rest would only cost time to compile.
        if len(outputs) < 2 and not any(isinstance(value, Window) for value in carry):
            return None
        row = [Value(value.base[index]) for value in inputs.rows]
        results = op.context.run(scan.body, [*inputs.consts, *carry, *row])
        carry, outputs[index] = results[: scan.num_carry], results[scan.num_carry :]
    return [*carry, *map(_stacked, zip(*(outputs[index] for index in range(scan.length))))]


def _stacked(layers: Sequence[Value]) -> Value:
    base = jnp.stack([value.base for value in layers])
    if not any(value.changed for value in layers):
        return Value(base)
    return Dense(base, jnp.stack([value.whole() for value in layers]))
