"""An engine's work for one variant of one text, traced once and split by what each equation depends on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Var

from sentjax.occlusion.interpreter import Interpreter
from sentjax.occlusion.plan import Spread
from sentjax.occlusion.problem import Change, Problem, Text
from sentjax.occlusion.rules import Context
from sentjax.occlusion.stages import Outputs, Staged, split
from sentjax.occlusion.values import Array, Reach, Value, Variant, window
from sentjax.types import Tree


class Block(NamedTuple):
    """The lowest and highest start among the spans that are computed together."""

    lowest: Array
    highest: Array


class Arguments(NamedTuple):
    """All that one variant's logits depend on, in the order of the stages. For `probe`, see `Context.doubt`."""

    weights: list[Array]
    text: Text
    probe: Array
    change: Change
    block: Block

    def by_stage(self) -> list[list[Array]]:
        return [self.weights, jax.tree.leaves((self.text, self.probe)), jax.tree.leaves((self.change, self.block))]


@dataclass(frozen=True)
class Program:
    """Three stages: what depends only on the weights, what depends on the text too, and what depends on the variant.

    `spread` is what first made the work dense. A `doubtful` program is right only for texts that pass its probe.
    """

    staged: Staged
    spread: Spread | None = None
    doubtful: bool = False

    def shared(self, weights: list[Array]) -> list[Array]:
        """What all texts share."""
        return self.staged.run([], weights).kept

    def unoccluded(self, shared: list[Array], text: Text, probe: bool = False) -> Outputs:
        """The text's logits, as the only result, and what its variants share."""
        return self.staged.run([shared], jax.tree.leaves((text, np.bool_(probe))))

    def occluded(self, shared: list[Array], kept: list[Array], change: Change, block: Block) -> Array:
        """One variant's logits."""
        return self.staged.run([shared, kept], jax.tree.leaves((change, block))).results[0]


class Trace(NamedTuple):
    """A traced function of `Arguments`: its jaxpr, its inputs stage by stage, and its outputs in their own tree."""

    jaxpr: ClosedJaxpr
    arguments: Sequence[Sequence[Var]]
    outputs: Tree


def trace(problem: Problem, function: Callable[[Arguments], Tree]) -> Trace:
    zero: Tree = np.int32(0)
    probe: Tree = np.bool_(False)
    shapes = Arguments(problem.weights, problem.text, probe, problem.change, Block(zero, zero))
    traced, outputs = jax.make_jaxpr(function, return_shape=True)(shapes)
    arguments = jax.tree.unflatten(jax.tree.structure(shapes), traced.jaxpr.invars).by_stage()
    return Trace(traced, arguments, jax.tree.unflatten(jax.tree.structure(outputs), traced.jaxpr.outvars))


def stage(problem: Problem, both_logits: Callable[[Arguments], tuple[Array, Array]]) -> Staged:
    """The stages of a function that gives the unoccluded logits and the variant's."""
    traced, arguments, (logits, occluded) = trace(problem, both_logits)
    return split(traced, arguments, [[], [logits], [occluded]])


def plain(problem: Problem) -> Program:
    """Reruns the whole model."""

    def both_logits(given: Arguments) -> tuple[Array, Array]:
        changed = [problem.changed_ids(given.text, given.change), *given.text.inputs[1:]]
        return problem.logits(given.weights, given.text.inputs), problem.logits(given.weights, changed)

    return Program(stage(problem, both_logits))


def interpret(problem: Problem, given: Arguments, context: Context) -> Value:
    """The state of the logits, for one variant."""
    ids, length, *others = given.text.inputs
    variant = Variant(given.change.span[0], given.change.span[1], *given.block)
    reach = Reach(variant, 0, problem.width - 1)
    hidden = window(ids, 0, reach, lambda positions: problem.changed_ids(given.text, given.change, positions))
    if problem.width == 1 < len(ids) and given.text.fill is None:
        hidden.constant = problem.mask_id
    full = Value(length, example=lambda: np.asarray(len(ids), length.dtype))
    (logits,) = context.run(problem.model, [*map(Value, given.weights), hidden, full, *map(Value, others)])
    return logits


def incremental(problem: Problem) -> Program:
    """Recomputes only what a variant changes."""
    interpreter = Interpreter()

    def both_logits(given: Arguments) -> tuple[Array, Array]:
        interpreter.probe = given.probe
        logits = interpret(problem, given, interpreter)
        return logits.base, logits.whole()

    staged = stage(problem, both_logits)
    return Program(staged, interpreter.spread, interpreter.doubtful)
