"""The public transformation: it checks the arguments, chooses an engine, and spreads the batch over the devices."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from sentjax.occlusion import schedule
from sentjax.occlusion.plan import Plan, cost
from sentjax.occlusion.program import Program, trace_engine, trace_model

ENGINES = ("auto", "vmap", "incremental")
# The incremental engine does the same arithmetic in smaller pieces, so `auto` wants it to save some.
_MARGIN = 0.97


class Occlusion(NamedTuple):
    """`logits` [B, classes], and `deltas` [B, spans, classes]: original minus occluded logits."""

    logits: jax.Array
    deltas: jax.Array


def phrases(length: int, n: int, stride: int = 1) -> np.ndarray:
    """Half-open ranges [G, 2] of `n` neighbouring positions, `stride` apart, up to the end of the text."""
    if n < 1 or stride < 1:
        raise ValueError(f"A phrase needs a size and a stride of at least 1, not {n} and {stride}.")
    starts = np.arange(0, min(length, max(length - n, 0) + stride), stride, dtype=np.int32)
    return np.stack([starts, np.minimum(starts + n, length)], axis=1)


def _integers(name: str, value: Any, axes: str, shape: tuple[int | None, ...]) -> Any:
    """`value` as an array of integers of this shape, in which None stands for any size."""
    array = value if isinstance(value, jax.Array) else np.asarray(value)
    fits = array.ndim == len(shape) and all(wanted in (None, size) for wanted, size in zip(shape, array.shape))
    if not fits or not jnp.issubdtype(array.dtype, jnp.integer):
        texts = f" for {shape[0]} texts" if shape[0] else ""
        raise ValueError(f"`{name}` must be integers {axes}{texts}, not {array.dtype} of shape {array.shape}.")
    return array


def _check(ids: Any, lengths: Any, spans: Any, inputs: dict[str, Any]) -> tuple[Any, Any, int]:
    """The batch `(ids, lengths, inputs)`, its spans, and a bound on their widths. Traced values are not checked."""
    ids = _integers("ids", ids, "[texts, positions]", (None, None))
    count, size = ids.shape
    if not count or not size:
        raise ValueError(f"`ids` has shape {ids.shape}; pass at least one text, padded to at least one position.")
    lengths = _integers("lengths", lengths, "[texts]", (count,))
    if (
        not isinstance(lengths, jax.core.Tracer)
        and not 0 <= (known := np.asarray(lengths)).min() <= known.max() <= size
    ):
        raise ValueError(
            f"`lengths` must lie from 0 to {size}, the width of `ids`, not {known.min()} to {known.max()}."
        )
    for name, tree in inputs.items():
        if any(np.shape(leaf)[:1] != (count,) for leaf in jax.tree.leaves(tree)):
            raise ValueError(
                f"`{name}` must be an array with a row for each text; bind options with functools.partial."
            )
    width = 1
    if spans is not None:
        spans, width = _integers("spans", spans, "[texts, spans, 2]", (count, None, 2)), size
        if not isinstance(spans, jax.core.Tracer):
            starts, stops = np.moveaxis(np.asarray(spans), 2, 0)
            if not np.all((starts >= 0) & (starts <= stops) & (stops <= size)):
                raise ValueError(f"Each of `spans` must be (start, stop) with 0 <= start <= stop <= {size}.")
            # Rounding up to a power of two lets spans of similar widths share a compiled program.
            width = 1 << (int((stops - starts).max(initial=1)) - 1).bit_length()
    return (ids, lengths, inputs), spans, width


@functools.cache
def _mesh(texts: int) -> Mesh | None:
    """The local devices that this many texts can occupy, if there are several."""
    devices = jax.local_devices()[:texts]
    return Mesh(devices, ("texts",)) if len(devices) > 1 else None


class Occluder:
    """What `occlude` returns. It compiles once for each shape of its arguments, so keep it and call it again."""

    def __init__(self, apply: Callable[..., jax.Array], engine: str, mask_id: int) -> None:
        if engine not in ENGINES:
            raise ValueError(f"Unknown engine {engine!r}; choose from {', '.join(ENGINES)}.")
        self.apply, self.engine, self.mask_id = apply, engine, mask_id
        self._compiled = jax.jit(self._run, static_argnames=("width", "mesh"))
        self._prepare = functools.lru_cache(maxsize=64)(self._trace)

    def __call__(self, variables: Any, ids: Any, lengths: Any, spans: Any = None, **inputs: Any) -> Occlusion:
        """Hides each position of `ids` [B, L] in turn, or each half-open range in `spans` [B, G, 2].

        Positions from `lengths` [B] on are padding and are never hidden, and a span that hides nothing gets zeros.
        `inputs` are further arrays for `apply`, with a row for each text.
        """
        batch, spans, width = _check(ids, lengths, spans, inputs)
        arguments, mesh = (variables, batch, spans), _mesh(len(batch[0]))
        if mesh is not None:
            arguments = jax.device_put(arguments, NamedSharding(mesh, PartitionSpec()))
        return self._compiled(*arguments, width=width, mesh=mesh)

    def plan(self, variables: Any, ids: Any, lengths: Any, spans: Any = None, **inputs: Any) -> Plan:
        """How the same call would be computed, and at what cost. Nothing is compiled or run."""
        batch, spans, width = _check(ids, lengths, spans, inputs)
        return self._choose(variables, batch, (batch[0] if spans is None else spans).shape[1], width)[0]

    def estimate(
        self,
        variables: Any,
        ids: Any,
        lengths: Any,
        spans: Any = None,
        *,
        effort: float | None = None,
        outcome: jax.tree_util.Partial | None = None,
        **inputs: Any,
    ) -> Occlusion:
        """Deltas for about `effort` forward passes a text. `plan_estimate` says whether they are exact."""
        return self(variables, ids, lengths, spans, **inputs)

    def plan_estimate(
        self,
        variables: Any,
        ids: Any,
        lengths: Any,
        spans: Any = None,
        *,
        effort: float | None = None,
        outcome: jax.tree_util.Partial | None = None,
        **inputs: Any,
    ) -> Plan:
        """How the same call of `estimate` would be computed, and at what cost."""
        return self.plan(variables, ids, lengths, spans, **inputs)

    def _choose(self, variables: Any, batch: Any, groups: int, width: int) -> tuple[Plan, Program]:
        def describe(leaf: Any, skip: int) -> jax.ShapeDtypeStruct:
            aval = jax.typeof(leaf)
            return jax.ShapeDtypeStruct(aval.shape[skip:], aval.dtype, weak_type=aval.weak_type)

        shapes = jax.tree.map(lambda x: describe(x, 0), variables), jax.tree.map(lambda x: describe(x, 1), batch)
        leaves, structure = jax.tree.flatten(shapes)
        return self._prepare(structure, tuple(leaves), groups, width)

    def _trace(self, structure: Any, leaves: tuple[Any, ...], groups: int, width: int) -> tuple[Plan, Program]:
        variables, text = jax.tree.unflatten(structure, leaves)
        # GPUs would otherwise multiply in TF32, whose rounding is larger than many scores.
        with jax.default_matmul_precision("highest"):
            model = trace_model(self.apply, variables, text)
            settings = model, len(jax.tree.leaves(variables)), self.mask_id, width
            plain, dense = groups + 1.0, None
            if self.engine != "vmap":
                program = trace_engine("incremental", *settings)
                weights, text, variant = (cost(stage.eqns) for stage in program.stages)
                passes, dense = (weights + text + groups * variant) / max(cost(model.eqns), 1), program.dense
                if self.engine == "incremental" or passes < _MARGIN * plain:
                    return Plan("incremental", passes, plain, *(dense or ())), program
            return Plan("vmap", plain, plain, *(dense or ())), trace_engine("vmap", *settings)

    def _run(self, variables: Any, batch: Any, spans: Any, width: int, mesh: Mesh | None) -> Occlusion:
        ids, lengths, _ = batch
        count, size = ids.shape
        if spans is None:
            spans = jnp.broadcast_to(jnp.arange(size)[:, None] + np.array([[0, 1]]), (count, size, 2))
        groups = spans.shape[1]
        program = self._choose(variables, batch, groups, width)[1]
        spans = jnp.minimum(spans, lengths[:, None, None]).astype(np.int32)
        spans = spans if groups else jnp.zeros((count, 1, 2), np.int32)
        run = schedule.run if mesh is None else functools.partial(schedule.run_on_mesh, mesh)
        logits, deltas = run(program, jax.tree.leaves(variables), jax.tree.leaves(batch), spans)
        return Occlusion(logits, deltas[:, :groups])


def occlude(apply: Callable[..., jax.Array], engine: str = "auto", mask_id: int = 0) -> Occluder:
    """Turns `apply(variables, ids, lengths, **inputs) -> logits` into a function that also gives occlusion deltas.

    Args:
        apply: a pure function from ids [B, L] and lengths [B] to logits [B, classes], which treats each text alone.
        engine: "vmap" reruns the model on every variant, "incremental" recomputes only what a variant changes, and
            "auto" takes the cheaper by `Occluder.plan`. They give the same results.
        mask_id: the id that replaces a hidden one.
    """
    return Occluder(apply, engine, mask_id)
