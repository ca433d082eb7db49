"""Runs a `Program` over all the variants of a batch, a block at a time, so that memory stays bounded."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import Mesh, PartitionSpec

from sentjax.jaxprs import nested
from sentjax.occlusion.plan import largest
from sentjax.occlusion.program import Program
from sentjax.occlusion.values import Array

# Elements in a block's largest array: few enough for a CPU's cache, and the most that is allowed anywhere.
_BLOCK, _MEMORY = 2**22, 2**25
# A step of a recurrence multiplies a matrix by one row for each variant, and needs about this many to run at speed.
_LANES = 128


def _even(total: int, most: int) -> int:
    """The size of the fewest equal blocks, of at most `most`, that cover `total`."""
    return -(-total // -(-total // max(1, most)))


def block_shape(program: Program, texts: int, spans: int) -> tuple[int, int]:
    """How many texts, and how many spans of each, to compute at once."""
    _, per_text, per_variant = (largest(stage.eqns) for stage in program.stages)
    names = {eqn.primitive.name for eqn in nested(program.stages[2].eqns)}
    if "scan" in names:
        variants = min(_LANES, _MEMORY // per_variant)
        together = _even(texts, min(variants, _BLOCK // per_text))
        # A block skips only the steps that all its variants skip, so it should cover little of each text.
        return together, _even(spans, min(variants // together, max(8, spans // 4) if "cond" in names else spans))
    budget = _BLOCK if jax.default_backend() == "cpu" else _MEMORY
    each = _even(spans, budget // per_variant)
    return _even(texts, budget // max(each * per_variant, per_text)), each


def _pad(tree: Any, multiple: int) -> Any:
    """Adds rows of zeros, which are empty texts with empty spans, up to a multiple of `multiple`."""
    return jax.tree.map(lambda x: jnp.pad(x, [(0, -len(x) % multiple)] + [(0, 0)] * (x.ndim - 1)), tree)


def run(program: Program, weights: Sequence[Array], texts: Sequence[Array], spans_BG2: Array) -> tuple[Array, Array]:
    """Logits [B, C] and deltas [B, G, C]. `texts` are the leaves of the batch. Axes: T texts and V spans of a block."""
    count, groups = spans_BG2.shape[:2]
    together, each = block_shape(program, count, groups)
    shared = dict(zip(program.traced.jaxpr.constvars, program.traced.consts))
    shared |= dict(zip(program.stages[0].writes, program.run(0, shared, weights)))

    def some_texts(group: tuple[Sequence[Array], Array]) -> tuple[Array, Array]:
        leaves, spans_TG2 = group
        unoccluded = jax.vmap(lambda leaves: program.run(1, shared, leaves))(leaves)
        logits_TC, used_TG = unoccluded[0], spans_TG2[..., 0] < spans_TG2[..., 1]

        def block(index: Any, occluded_TGC: Array) -> Array:
            spans_TV2 = lax.dynamic_slice_in_dim(spans_TG2, index * each, each, axis=1)
            start_TV, stop_TV = spans_TV2[..., 0], spans_TV2[..., 1]
            lowest = start_TV.min(where=start_TV < stop_TV, initial=2**30)
            highest = start_TV.max(where=start_TV < stop_TV, initial=0)

            def one_text(unoccluded: list[Array], start_V: Array, stop_V: Array) -> Array:
                known = shared | dict(zip(program.stages[1].writes, unoccluded))
                return jax.vmap(lambda *span: program.run(2, known, (*span, lowest, highest))[0])(start_V, stop_V)

            logits_TVC = jax.vmap(one_text)(unoccluded, start_TV, stop_TV)
            return lax.dynamic_update_slice_in_dim(occluded_TGC, logits_TVC, index * each, axis=1)

        # Blocks of nothing but padding are never run. The last block overlaps the one before it, as slices clamp.
        blocks = 1 if each == groups else jnp.where(used_TG, jnp.arange(groups)[None, :] // each + 1, 0).max()
        empty_TGC = jnp.zeros_like(logits_TC, shape=(together, groups, logits_TC.shape[1]))
        occluded_TGC = block(0, empty_TGC) if each == groups else lax.fori_loop(0, blocks, block, empty_TGC)
        return logits_TC, jnp.where(used_TG[:, :, None], logits_TC[:, None, :] - occluded_TGC, 0)

    if together == count:
        return some_texts((texts, spans_BG2))
    batch = jax.tree.map(lambda x: x.reshape(-1, together, *x.shape[1:]), _pad((texts, spans_BG2), together))
    logits, deltas = (x.reshape(-1, *x.shape[2:])[:count] for x in lax.map(some_texts, batch))
    return logits, deltas


def run_on_mesh(
    mesh: Mesh, program: Program, weights: Sequence[Array], texts: Sequence[Array], spans_BG2: Array
) -> tuple[Array, Array]:
    """`run`, with an equal share of the texts on each device."""
    whole, split = PartitionSpec(), PartitionSpec(*mesh.axis_names)
    spread = jax.shard_map(
        functools.partial(run, program), mesh=mesh, in_specs=(whole, split, split), out_specs=split, check_vma=False
    )
    logits, deltas = spread(weights, *_pad((texts, spans_BG2), mesh.size))
    return logits[: len(spans_BG2)], deltas[: len(spans_BG2)]
