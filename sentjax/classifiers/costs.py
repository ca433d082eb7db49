"""What occluding some texts will cost, found without running the model."""

from collections.abc import Sequence

import jax
import numpy as np

from sentjax import batching
from sentjax.attribution.subject import Aim, Job
from sentjax.classifiers.parts import lay_out
from sentjax.classifiers.runner import Runner
from sentjax.occlusion import Plan
from sentjax.text.interface import Reader
from sentjax.types import Inputs

_TYPICAL = 256  # The length of the text whose plan stands for all others.
_MULTIPLY_ADDS = {"cpu": 1e11}  # Roughly, in a second. An accelerator is taken to be a hundred times as fast.
_COMPILING_AN_ARRAY = 0.1  # Seconds, for each shape.
_MUCH_FASTER = 1.5


def typical_plan(runner: Runner, reader: Reader, aim: Aim | None) -> Plan:
    """The plan for each word of a typical text: of its estimates, or without an `aim` of its exact scores."""
    size = min(_TYPICAL, runner.windows.size) if runner.windows else _TYPICAL
    inputs: Inputs = {name: np.ones((1, size), np.int32) for name in ("ids", *runner.inputs)}
    inputs["lengths"] = np.array([size])
    if aim is None:
        return runner.occluder(reader).plan(runner.variables, **inputs)
    return runner.occluder(reader).plan_estimate(runner.variables, effort=aim.effort, **inputs)


def can_estimate(runner: Runner, reader: Reader, aim: Aim) -> bool:
    """Whether the model has estimates that cost less than its exact scores."""
    return reader.mask_id is not None and not typical_plan(runner, reader, aim).exact


def work(runner: Runner, reader: Reader, job: Job, aim: Aim | None) -> float:
    """As `Backend.work`. A job whose cost in passes does not grow with its groups is counted as one pass."""
    plain = runner.plain_work(job)
    if plain <= batching.MAX_WORK:
        return plain  # Not worth tracing a plan for.
    if aim is not None and can_estimate(runner, reader, aim):
        return len(job.reading.ids)
    if reader.mask_id is None or runner.reruns(reader):
        return plain
    part = lay_out(runner, reader, [job])[0]
    batch = next(runner.batches([part.row], runner.economy))
    plan = runner.occluder(reader).plan(runner.variables, spans=part.spans[None], **batch.inputs)
    # A recurrence saves a share of each pass, but its steps are slower than the plan's arithmetic suggests.
    return plain if plan.passes > len(part.spans) / 20 else plan.passes * len(job.reading.ids)


def _estimated_work(runner: Runner, reader: Reader, jobs: Sequence[Job]) -> float:
    return typical_plan(runner, reader, Aim()).passes * sum(len(job.reading.ids) for job in jobs)


def _compiling(runner: Runner, jobs: Sequence[Job]) -> float:
    """The seconds that the estimates' programs take to compile, going by the number of arrays in the model."""
    lengths = [len(window["ids"]) for job in jobs for window in runner.cut({"ids": job.reading.ids})]
    sizes = {batch.size for batch in batching.inference_batches(lengths, runner.economy.for_estimates())}
    return _COMPILING_AN_ARRAY * len(jax.tree.leaves(runner.variables)) * len(sizes)


def seconds(runner: Runner, reader: Reader, jobs: Sequence[Job], over: float, share: float) -> float | None:
    """As `Backend.seconds`."""
    leaves = jax.tree.leaves(runner.variables)
    multiplied = sum(leaf.size for leaf in leaves if reader.vocab_size > max(leaf.shape, default=0))
    speed = _MULTIPLY_ADDS.get(jax.default_backend(), 1e13)
    plain = multiplied * sum(map(runner.plain_work, jobs)) / speed
    if plain < over or not can_estimate(runner, reader, Aim()):  # The first test spares tracing a plan.
        return None
    expected = plain if runner.reruns(reader) else plain * typical_plan(runner, reader, None).passes / _TYPICAL
    estimating = multiplied * _estimated_work(runner, reader, jobs) / speed + share * _compiling(runner, jobs)
    return expected if expected >= max(over, _MUCH_FASTER * estimating) else None
