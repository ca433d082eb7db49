"""Runs a `Program` over all the variants of a batch, a block at a time, so that memory stays bounded.

Axes: B texts and N variants of the batch, T texts and V variants of a block, C the logits' own axes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from sentjax.jaxprs import nested
from sentjax.occlusion import program as programs
from sentjax.occlusion.plan import Plan, batched_cost, cost, largest, planned_trips
from sentjax.occlusion.problem import Change, Occlusion, Problem, Text
from sentjax.occlusion.program import Block, Program
from sentjax.occlusion.values import Array, along
from sentjax.types import Tree


class Limits(NamedTuple):
    """How large a block is on a kind of device.

    Attributes:
        block: elements in its largest array. On a CPU, few enough to stay in the cache.
        memory: the most elements in that array, where a recurrence wants more variants.
        lanes: the variants that a recurrence needs to run at speed, since a step multiplies one row for each.
        rows: the fewest variants worth a block of their own, where smaller blocks would skip more.
    """

    block: int
    memory: int
    lanes: int
    rows: int


CPU = Limits(block=2**22, memory=2**25, lanes=128, rows=32)
ACCELERATOR = Limits(block=2**27, memory=2**27, lanes=4096, rows=256)
# A recurrence of so few steps needs no lanes of its own.
_FEW_STEPS = 32


class BlockShape(NamedTuple):
    """How many texts, and how many variants of each, are computed at once."""

    texts: int
    variants: int


def _even(total: int, most: int) -> int:
    """The size of the fewest equal blocks, of at most `most`, that cover `total`."""
    blocks = -(-total // max(1, most))
    return -(-total // blocks)


def block_shape(program: Program, texts: int, variants: int) -> BlockShape:
    limits = CPU if jax.default_backend() == "cpu" else ACCELERATOR
    _, text_stage, variant_stage = program.staged.stages
    per_text, per_variant = largest(text_stage.eqns), largest(variant_stage.eqns)
    eqns = list(nested(variant_stage.eqns))
    scans = [eqn for eqn in eqns if eqn.primitive.name == "scan"]
    skips = any(planned_trips(eqn) is not None for eqn in eqns)
    # A block skips only the positions that all its variants skip, so it should cover little of each text.
    if scans and (skips or max(eqn.params["length"] for eqn in scans) > _FEW_STEPS):
        lanes = min(limits.lanes, limits.memory // per_variant)
        together = _even(texts, min(lanes, limits.block // per_text))
        most = max(limits.rows // 4, variants // 4) if skips else variants
        return BlockShape(together, _even(variants, min(lanes // together, most)))
    most = max(limits.rows, variants // 16) if skips else variants
    each = _even(variants, min(most, limits.block // per_variant))
    return BlockShape(_even(texts, limits.block // max(each * per_variant, per_text)), each)


def pad_rows(tree: Tree, multiple: int) -> Tree:
    """Adds rows of zeros, which are empty texts with empty spans, up to a multiple of `multiple`."""
    return jax.tree.map(lambda x: jnp.pad(x, [(0, -len(x) % multiple)] + [(0, 0)] * (x.ndim - 1)), tree)


def _some_texts(
    program: Program, shared: list[Array], texts: Text, changes: Change, each: int, differentiable: bool
) -> Occlusion:
    (logits_TC,), kept = jax.vmap(lambda text: program.unoccluded(shared, text))(texts)
    used_TN = changes.span[..., 0] < changes.span[..., 1]
    together, count = used_TN.shape

    def run_block(index: Array) -> Array:
        some = jax.tree.map(lambda array: lax.dynamic_slice_in_dim(array, index * each, each, axis=1), changes)
        start_TV, used_TV = some.span[..., 0], some.span[..., 0] < some.span[..., 1]
        block = Block(start_TV.min(where=used_TV, initial=2**28), start_TV.max(where=used_TV, initial=0))

        def one_text(kept: list[Array], changes: Change) -> Array:
            return jax.vmap(lambda change: program.occluded(shared, kept, change, block))(changes)

        return jax.vmap(one_text)(kept, some)

    def add_block(index: Array, occluded_TNC: Array) -> Array:
        """The last block overlaps the one before it, as slices clamp."""
        logits_TVC = jax.checkpoint(run_block)(index) if differentiable else run_block(index)
        return lax.dynamic_update_slice_in_dim(occluded_TNC, logits_TVC, index * each, axis=1)

    if each == count:
        occluded_TNC = run_block(jnp.int32(0))
    else:
        # Blocks of nothing but padding are never run, but reverse-mode derivatives need a fixed number of blocks.
        needed = jnp.where(used_TN, jnp.arange(count)[None, :] // each + 1, 0).max()
        blocks = -(-count // each) if differentiable else needed
        empty_TNC = jnp.zeros_like(logits_TC, shape=(together, count, *logits_TC.shape[1:]))
        occluded_TNC = lax.fori_loop(0, blocks, add_block, empty_TNC)
    deltas_TNC = logits_TC[:, None] - occluded_TNC
    used_TNC = lax.broadcast_in_dim(used_TN, deltas_TNC.shape, (0, 1))
    return Occlusion(logits_TC, jnp.where(used_TNC, deltas_TNC, 0))


def run(
    program: Program, weights: list[Array], texts: Text, changes: Change, differentiable: bool = False
) -> Occlusion:
    """Logits [B, C] and deltas [B, N, C]."""
    count, variants = changes.span.shape[:2]
    together, each = block_shape(program, count, variants)
    shared = program.shared(weights)

    def some_texts(batch: tuple[Text, Change]) -> Occlusion:
        return _some_texts(program, shared, *batch, each, differentiable)

    if together == count:
        return some_texts((texts, changes))
    batch = jax.tree.map(lambda x: x.reshape(-1, together, *x.shape[1:]), pad_rows((texts, changes), together))
    results = lax.map(jax.checkpoint(some_texts) if differentiable else some_texts, batch)
    return jax.tree.map(lambda array: lax.collapse(array, 0, 2)[:count], results)


@dataclass(frozen=True)
class Scheduled:
    """The engine that runs a `Program`."""

    problem: Problem
    program: Program
    plan: Plan

    @classmethod
    def of(cls, name: str, problem: Problem, program: Program, exact: bool = True) -> "Scheduled":
        weights, text, variant = (stage.eqns for stage in program.staged.stages)
        work = cost(weights) + batched_cost(text, 1) + batched_cost(variant, problem.count)
        passes = work / max(cost(problem.model.eqns), 1)
        probing = 1.0 if program.doubtful else 0.0
        return cls(problem, program, Plan.of(name, passes + probing, problem.count, program.spread, exact))

    @classmethod
    def plain(cls, problem: Problem) -> "Scheduled":
        return cls(problem, programs.plain(problem), Plan.of("vmap", problem.count + 1.0, problem.count))

    def run(self, weights: list[Array], texts: Text, changes: Change) -> Occlusion:
        result = run(self.program, weights, texts, changes)
        return self._checked(result, weights, texts, changes) if self.program.doubtful else result

    def _checked(self, result: Occlusion, weights: list[Array], texts: Text, changes: Change) -> Occlusion:
        """Reruns the plain way each text whose logits depend on something that a rule doubted."""
        shared = self.program.shared(weights)
        probed_BC = lax.map(lambda text: self.program.unoccluded(shared, text, probe=True).results[0], texts)
        close_BC = jnp.isclose(probed_BC, result.logits, rtol=1e-5, atol=1e-6)
        trusted_B = close_BC.reshape(len(close_BC), -1).all(axis=1)

        def rerun() -> Array:
            spans = jnp.where(along(trusted_B, 0, changes.span), 0, changes.span)
            deltas = run(programs.plain(self.problem), weights, texts, changes._replace(span=spans)).deltas
            return jnp.where(along(trusted_B, 0, deltas), result.deltas, deltas)

        return Occlusion(result.logits, lax.cond(trusted_B.all(), lambda: result.deltas, rerun))
