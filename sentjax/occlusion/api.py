"""The public transformation: it checks the arguments, chooses an engine, and compiles it."""

import functools
import math
from typing import NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jax.tree_util import Partial

from sentjax.occlusion import engines
from sentjax.occlusion.arguments import Request, check
from sentjax.occlusion.plan import Plan
from sentjax.occlusion.problem import Engine, Occlusion, Problem
from sentjax.occlusion.tracing import Apply, Weights, call_module, is_module, trace_model
from sentjax.occlusion.values import Array
from sentjax.types import Json, Tree

# The effort that asks for exact results.
_EXACT = math.inf


def phrases(length: int, n: int, stride: int = 1) -> np.ndarray:
    """Half-open ranges [G, 2] of `n` neighbouring positions, `stride` apart, up to the end of the text."""
    if n < 1 or stride < 1:
        raise ValueError(f"A phrase needs a size and a stride of at least 1, not {n} and {stride}.")
    starts = np.arange(0, min(length, max(length - n, 0) + stride), stride, dtype=np.int32)
    return np.stack([starts, np.minimum(starts + n, length)], axis=1)


@functools.cache
def _mesh(texts: int) -> Mesh | None:
    """The local devices that this many texts can occupy, if there are several."""
    devices = jax.local_devices()[:texts]
    return Mesh(devices, ("texts",)) if len(devices) > 1 else None


def _shapes(tree: Tree, leading: tuple[int, ...] = (), dropped: int = 0) -> Tree:
    """The shapes and types of a tree's arrays, with `leading` in place of their first `dropped` axes."""

    def describe(leaf: Array) -> jax.ShapeDtypeStruct:
        aval = jax.typeof(leaf)
        return jax.ShapeDtypeStruct((*leading, *aval.shape[dropped:]), aval.dtype, weak_type=aval.weak_type)

    return jax.tree.map(describe, tree)


def _effort(effort: float | None) -> float | None:
    if effort is not None and not effort >= 0:
        raise ValueError(f"`effort` is a number of forward passes, so it must be at least 0, not {effort}.")
    return effort


class _Prepared(NamedTuple):
    problem: Problem
    engine: Engine
    captured: list[Array]


class Occluder:
    """What `occlude` returns. It compiles once for each shape of its arguments, so keep it and call it again.

    One with `compiler_options` for XLA cannot be called inside `jax.jit`.
    """

    def __init__(
        self, apply: Apply, engine: str, mask_id: int, compiler_options: dict[str, Json] | None = None
    ) -> None:
        if engine not in engines.ENGINES:
            raise ValueError(f"Unknown engine {engine!r}; choose from {', '.join(engines.ENGINES)}.")
        self.apply, self.engine, self.mask_id = apply, engine, mask_id
        self._compiled = jax.jit(self._run, static_argnames=("effort", "mesh"), compiler_options=compiler_options)
        self._traced = functools.lru_cache(maxsize=64)(self._trace)

    def __reduce__(self) -> tuple[type["Occluder"], tuple[Apply, str, int]]:
        """A copy compiles its own programs."""
        return Occluder, (self.apply, self.engine, self.mask_id)

    def __call__(self, variables: Tree, ids: Tree, lengths: Tree = None, spans: Tree = None, **more: Tree) -> Occlusion:
        """Hides each position in turn, and gives the logits [B, C] and their exact deltas [B, L, C].

        Args:
            variables: the first argument of `apply`.
            ids: integers [B, L], or features [B, L, F].
            lengths: [B]. The other positions are padding, on the right or the left, and are never changed.
            spans: [B, G, 2], half-open ranges to hide in place of single positions. An empty one gets zeros.
            more: any of the following, and further arrays for `apply`, each with a row for each text.
            groups: [B, G, M], sets of positions to hide in place of single ones, filled out with -1.
            replacements: [B, L, K], what to put at a position in place of hiding it. Deltas are then [B, L, K, C].
            baseline: what hidden positions become, in place of the mask id. It is broadcast to the shape of `ids`.
            widest: a bound on the width of any span or group. Calls with the same bound share a compiled program.
        """
        return self._call(variables, check(ids, lengths, spans, None, **more), _EXACT)

    def plan(self, variables: Tree, ids: Tree, lengths: Tree = None, spans: Tree = None, **more: Tree) -> Plan:
        """How the same call would be computed, and at what cost. The model is neither compiled nor run."""
        return self._prepare(Weights.of(variables), check(ids, lengths, spans, None, **more), _EXACT).engine.plan

    def estimate(
        self,
        variables: Tree,
        ids: Tree,
        lengths: Tree = None,
        spans: Tree = None,
        *,
        effort: float | None = None,
        outcome: Partial | None = None,
        **more: Tree,
    ) -> Occlusion:
        """The same call for a few passes, with deltas that are estimates unless `plan_estimate` says otherwise.

        Args:
            effort: a budget of forward passes a text, or None for the estimator's default. Enough gives exact deltas.
            outcome: maps one text's logits to the number to explain, and its bound arrays have a row for each text.
                By default it is the top class's log-odds. The deltas are made to predict this number's change, and
                are rougher for any other function of the logits.
        """
        return self._call(variables, check(ids, lengths, spans, outcome, **more), _effort(effort))

    def plan_estimate(
        self,
        variables: Tree,
        ids: Tree,
        lengths: Tree = None,
        spans: Tree = None,
        *,
        effort: float | None = None,
        outcome: Partial | None = None,
        **more: Tree,
    ) -> Plan:
        """How the same call of `estimate` would be computed, at what cost, and whether its result would be exact."""
        request = check(ids, lengths, spans, outcome, **more)
        return self._prepare(Weights.of(variables), request, _effort(effort)).engine.plan

    def _call(self, variables: Tree, request: Request, effort: float | None) -> Occlusion:
        arguments, mesh = (Weights.of(variables), request), _mesh(len(request.ids))
        if mesh is not None:
            arguments = jax.device_put(arguments, NamedSharding(mesh, PartitionSpec()))
        return self._compiled(*arguments, effort=effort, mesh=mesh)

    def _run(self, weights: Weights, request: Request, effort: float | None, mesh: Mesh | None) -> Occlusion:
        problem, engine, captured = self._prepare(weights, request, effort)
        logits, deltas = engines.solve(problem, engine, mesh, [*captured, *weights.arrays], request.batch(self.mask_id))
        deltas = deltas[:, : math.prod(request.variants)]
        return Occlusion(logits, deltas.reshape(len(logits), *request.variants, *logits.shape[1:]))

    def _prepare(self, weights: Weights, request: Request, effort: float | None) -> _Prepared:
        """Batches of every size share one trace."""
        leaves, structure = jax.tree.flatten((_shapes(weights), _shapes(request, leading=(1,), dropped=1)))
        return self._traced(structure, tuple(leaves), effort)

    def _trace(self, structure: jax.tree_util.PyTreeDef, leaves: tuple[Array, ...], effort: float | None) -> _Prepared:
        weights, request = jax.tree.unflatten(structure, leaves)
        texts, changes = jax.eval_shape(lambda request: request.batch(self.mask_id), request)
        text, change = _shapes(texts, dropped=1), _shapes(changes, dropped=2)
        with engines.full_precision():
            model, captured = trace_model(self.apply, weights, request, text.inputs)
            shapes = [*_shapes(captured), *weights.arrays]
            problem = Problem(model, shapes, text, change, changes.span.shape[1], request.width, self.mask_id)
            return _Prepared(problem, engines.choose(problem, self.engine, effort), captured)


class ModuleOccluder:
    """An `Occluder` whose calls leave out `variables`, since a module holds its own. It reads them at each call."""

    def __init__(self, module: Apply, engine: str, mask_id: int) -> None:
        self.module, self.occluder = module, Occluder(call_module, engine, mask_id)

    def __call__(self, *arguments: Tree, **more: Tree) -> Occlusion:
        return self.occluder(self.module, *arguments, **more)

    def plan(self, *arguments: Tree, **more: Tree) -> Plan:
        return self.occluder.plan(self.module, *arguments, **more)

    def estimate(self, *arguments: Tree, **more: Tree) -> Occlusion:
        return self.occluder.estimate(self.module, *arguments, **more)

    def plan_estimate(self, *arguments: Tree, **more: Tree) -> Plan:
        return self.occluder.plan_estimate(self.module, *arguments, **more)


def occlude(apply: Apply, engine: str = "auto", mask_id: int = 0) -> Occluder | ModuleOccluder:
    """Turns `apply(variables, ids, lengths, **inputs) -> logits` into a function that also gives occlusion deltas.

    Args:
        apply: a pure function from ids [B, L] and lengths [B] to an array [B, ...], which treats each text alone. It
            may also be an NNX or Equinox module, and calls then leave out `variables`.
        engine: "vmap" reruns the model on every variant, "incremental" recomputes only what a variant changes, and
            "auto" takes the cheaper by `Occluder.plan`. They give the same results.
        mask_id: the id that replaces a hidden one.
    """
    return (ModuleOccluder if is_module(apply) else Occluder)(apply, engine, mask_id)
