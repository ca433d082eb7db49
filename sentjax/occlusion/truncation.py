"""The estimator for recurrent layers.

A hidden word's change to a carry lasts to the end of the text, but soon becomes small. So each scan follows it exactly
for a few steps past the changed rows, which leaves its outputs a window that later layers treat like any other. The
change that is left in the carry then acts nearly linearly:

    change in the outcome = that of the windows + sum over scans of (change in the carry) . (gradient at that boundary)

One backward pass over the unoccluded text gives the gradient at every boundary of every scan. It is the total
derivative, through later layers too, so stacked layers need nothing more.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from sentjax.jaxprs import Equation, nested, walk
from sentjax.occlusion import program, recurrence
from sentjax.occlusion.interpreter import Interpreter
from sentjax.occlusion.problem import Engine, Problem
from sentjax.occlusion.program import Arguments, Program
from sentjax.occlusion.recurrence import Arrays, History, Recurrence
from sentjax.occlusion.rules import RULES, Operation
from sentjax.occlusion.schedule import Scheduled
from sentjax.occlusion.stages import split
from sentjax.occlusion.values import Array, Dense, Value, Window, take, within

DEFAULT_EFFORT = 11.0
# The passes that any estimate costs: forwards, backwards, and each word's own step.
_LEAST_EFFORT = 3.0


class Followed(NamedTuple):
    """One variant's trace: its logits as far as they were followed, and the first-order effect of all that was not.

    `nudges` and `slopes` are arrays of zeros that stand for inputs. A nudge is added to a scan's carries, and its slope
    is to be the gradient there.
    """

    logits: Array
    occluded: Array
    remainder: Array
    nudges: Arrays
    slopes: Arrays


class _Follower:
    """The estimator's rule for `scan`, and what it leaves to the gradient."""

    def __init__(self, steps: int, width: int) -> None:
        self.steps, self.width = steps, width
        self.nudges: Arrays = []
        self.slopes: Arrays = []
        self.remainders: Arrays = []

    def scan(self, op: Operation) -> list[Value] | None:
        layer = Recurrence.of(op)
        if layer is None:
            return recurrence.over_layers(op)  # type: ignore[return-value]
        length, reverse = layer.scan.length, layer.scan.reverse
        reach = layer.reach.widened(-self.steps, 0) if reverse else layer.reach.widened(0, self.steps)
        if reach.width >= length:
            return recurrence.to_the_end(layer)
        # Windows fit the batch's widest span. Each variant stops by its own width, so that no other affects it.
        spare = self.width - (reach.variant.stop - reach.variant.start)
        mirrored = reach.mirror is not None
        first = (reach.variant.start + reach.low + (spare if mirrored else 0)) // reach.stride
        stop = (reach.variant.start + reach.high - (0 if mirrored else spare)) // reach.stride + 1
        first, stop = jnp.clip(first, 0, length), jnp.clip(stop, 0, length)

        nudges = [_zeros(length + 1, carry) for carry in layer.start]
        history = layer.history(nudges)

        def follow(carry: Arrays, position_1: Array) -> tuple[Arrays, Arrays]:
            new, outputs = layer.step_at(carry, position_1)
            followed = (position_1[0] >= first) & (position_1[0] < stop)
            return [jnp.where(followed, a, b) for a, b in zip(new, carry)], outputs

        entry, end = (stop, first) if reverse else (first, stop)
        start = [carry[entry] for carry in history.carries]
        carry, outputs = lax.scan(follow, start, reach.positions[:, None], reverse=reverse)

        def output(base: Array, values: Array) -> Window:
            def read(positions: Array) -> Array:
                new = values if positions is reach.positions else take(values, 0, positions - reach.first)
                return within(positions - first, stop - first, 0, new, take(base, 0, positions))

            return Window(base, 0, reach, read)

        last = self._hand_over(history, nudges, carry, end, 0 if reverse else length)
        return [*last, *map(output, history.outputs, outputs)]

    def _hand_over(
        self, history: History, nudges: list[Array | None], carry: Arrays, end: Array, final: int
    ) -> list[Value]:
        """Leaves the change in the carry at boundary `end` to the gradient. Returns the states of the last carries.

        If the unoccluded carry has its final value already, as when only padding follows, the change goes straight to
        the last carry, and the gradient accounts only for its other effects.
        """
        unmoved = [(array == array[final][None]).reshape(len(array), -1).all(axis=1) for array in history.carries]
        floats = [each for each, nudge in zip(unmoved, nudges) if nudge is not None]
        settled = jnp.stack(floats or unmoved or [jnp.ones(1, bool)]).all(axis=0)[end]
        last: list[Value] = []
        for array, carries, base, nudge in zip(carry, history.carries, history.last, nudges):
            if nudge is None:
                last.append(Dense(base, jnp.where(end == final, array, base)))
                continue
            slope = jnp.zeros_like(nudge)
            self.nudges.append(nudge)
            self.slopes.append(slope)
            direct = jnp.where(settled, slope[final], 0)
            self.remainders.append(jnp.sum((array - carries[end]) * (slope[end] - direct)))
            last.append(Dense(base, jnp.where(settled, array, base)))
        return last


def _zeros(count: int, carry: Array) -> Array | None:
    """A nudge at each boundary, if the carry can have a gradient."""
    aval = jax.typeof(carry)
    return jnp.zeros((count, *aval.shape), aval.dtype) if jnp.issubdtype(aval.dtype, jnp.floating) else None


def _program(problem: Problem, steps: int) -> Program | None:
    """None if no scan was cut short."""
    follower = _Follower(steps, problem.width)
    interpreter = Interpreter(RULES | {"scan": follower.scan})

    def follow(given: Arguments) -> Followed:
        interpreter.probe = given.probe
        logits = program.interpret(problem, given, interpreter)
        remainder = sum(follower.remainders, jnp.zeros((), logits.base.dtype))
        return Followed(logits.base, logits.whole(), remainder, follower.nudges, follower.slopes)

    traced, (weights, text, variant), outputs = program.trace(problem, follow)
    if not outputs.nudges:
        return None
    arguments = [weights, [*text, *outputs.nudges], [*variant, *outputs.slopes]]
    staged = split(traced, arguments, [[], [outputs.logits], [outputs.occluded, outputs.remainder]])

    def both_logits(given: Arguments) -> tuple[Array, Array]:
        weights, text, variant = given.by_stage()
        shared = staged.run([], weights).kept

        def unoccluded(nudges: Arrays) -> tuple[Array, Arrays]:
            (logits,), kept = staged.run([shared], [*text, *nudges])
            return logits, kept

        zeros = [jnp.zeros(var.aval.shape, var.aval.dtype) for var in outputs.nudges]
        logits, pull_back, kept = jax.vjp(unoccluded, zeros, has_aux=True)
        direction = given.text.direction(logits)
        (slopes,) = pull_back(direction)
        occluded, remainder = staged.run([shared, kept], [*variant, *slopes]).results
        return logits, occluded + (remainder * direction).astype(occluded.dtype)

    return Program(program.stage(problem, both_logits), interpreter.spread, interpreter.doubtful)


def _depth(problem: Problem) -> int:
    """The most scans that one word goes through, one after another."""

    def count(equation: Equation, inputs: list[int]) -> list[int]:
        depth = max(inputs, default=0)
        return [depth + 1 if equation.name == "scan" else depth] * len(equation.eqn.outvars)

    return walk(problem.model, [0] * len(problem.model.in_avals), lambda _: 0, count)[0]


def estimator(problem: Problem, effort: float | None) -> Engine | None:
    """Serves any model that scans over its positions.

    One more step for every word costs about a pass, and each layer of a stack follows the steps of those below it too.
    The number of steps does not depend on the text, so neither padding nor the batch changes an estimate.
    """
    names = {eqn.primitive.name for eqn in nested(problem.model.eqns)}
    # A `while` loop has no reverse-mode derivative.
    if "scan" not in names or "while" in names:
        return None
    spare = (DEFAULT_EFFORT if effort is None else effort) - _LEAST_EFFORT
    steps = max(0, int(spare / ((max(_depth(problem), 1) + 1) / 2)))
    estimated = _program(problem, steps)
    return None if estimated is None else Scheduled.of("recurrent", problem, estimated, exact=False)
