"""Chooses among the exact engines and the estimators, and runs the choice on the devices."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable

import jax
from jax.sharding import Mesh, PartitionSpec

from sentjax.occlusion import attention_estimates, program, schedule, truncation
from sentjax.occlusion.arguments import Batch
from sentjax.occlusion.problem import Engine, Occlusion, Problem
from sentjax.occlusion.schedule import Scheduled
from sentjax.occlusion.values import Array

ENGINES = ("auto", "vmap", "incremental")
# The incremental engine does the same arithmetic in smaller pieces, so `auto` wants it to save some.
_MARGIN = 0.97

# An estimator takes a problem and an effort, which is None for its default. It gives None for a model that it does
# not serve. The first that serves a model is used.
Estimator = Callable[[Problem, float | None], Engine | None]
ESTIMATORS: list[Estimator] = [attention_estimates.estimator, truncation.estimator]


def full_precision() -> contextlib.AbstractContextManager[None]:
    """GPUs would otherwise multiply in TF32, whose rounding is larger than many scores."""
    return jax.default_matmul_precision("highest")


def exact(problem: Problem, name: str) -> Engine:
    """The exact engine of this name."""
    if name == "vmap":
        return Scheduled.plain(problem)
    incremental = Scheduled.of("incremental", problem, program.incremental(problem))
    plan = incremental.plan
    if name == "incremental" or plan.passes < _MARGIN * plan.vmap_passes:
        return incremental
    plan = dataclasses.replace(plan, engine="vmap", passes=plan.vmap_passes)
    return Scheduled(problem, program.plain(problem), plan)


def choose(problem: Problem, name: str, effort: float | None) -> Engine:
    """An estimator's engine, unless the exact one fits within `effort` or costs no more."""
    chosen = exact(problem, name)
    if effort is not None and chosen.plan.passes <= effort:
        return chosen
    for estimator in ESTIMATORS:
        engine = estimator(problem, effort)
        if engine is not None:
            return engine if engine.plan.passes < chosen.plan.passes else chosen
    return chosen


def _on_devices(run: Callable[..., Occlusion], mesh: Mesh | None, weights: list[Array], batch: Batch) -> Occlusion:
    """Gives each device an equal share of the texts."""
    with full_precision():
        if mesh is None:
            return run(weights, *batch)
        whole, split = PartitionSpec(), PartitionSpec(*mesh.axis_names)
        spread = jax.shard_map(run, mesh=mesh, in_specs=(whole, split, split), out_specs=split, check_vma=False)
        result = spread(weights, *schedule.pad_rows(batch, mesh.size))
    return jax.tree.map(lambda array: array[: len(batch.changes.span)], result)


def solve(problem: Problem, engine: Engine, mesh: Mesh | None, weights: list[Array], batch: Batch) -> Occlusion:
    """Runs an engine. Its derivatives are those of the plain loop.

    The other engines look inside a model's `custom_jvp` and `custom_vjp` functions, and break a maximum's ties in
    another order, so their own derivatives would be another model's.
    """
    run = jax.custom_jvp(functools.partial(_on_devices, engine.run, mesh))

    @run.defjvp
    def differentiate(
        primals: tuple[list[Array], Batch], tangents: tuple[list[Array], Batch]
    ) -> tuple[Occlusion, Occlusion]:
        loop = functools.partial(schedule.run, program.plain(problem), differentiable=True)
        return run(*primals), jax.jvp(functools.partial(_on_devices, loop, mesh), primals, tangents)[1]

    return run(weights, batch)
