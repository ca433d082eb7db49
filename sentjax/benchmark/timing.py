"""Times one way of occluding one model, on random weights and random texts."""

import dataclasses
import functools
import math
import os
import platform
import resource
import statistics
import sys
import time
import timeit
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from sentjax import models
from sentjax.benchmark.networks import NETWORKS
from sentjax.errors import UserError, check_choice
from sentjax.occlusion import occlude

VOCABULARY = 4000
RUNS = 3
# A run repeats a quick call for this many seconds.
RUN_SECONDS = 0.3
# The plain loop, which the others must agree with, hides this many positions.
CHECKED = 32


@dataclasses.dataclass(frozen=True)
class Case:
    """`batch_size` texts of `length` tokens, for a model with these options."""

    model: str
    length: int
    batch_size: int
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def build(self) -> Any:
        check_choice("model", self.model, [*models.names(), *NETWORKS])
        if self.model in NETWORKS:
            for option in self.options:
                check_choice(f"option of {self.model}", option, ("width", "depth"))
            return NETWORKS[self.model](VOCABULARY, 2, **self.options)
        model = models.build(self.model, vocab_size=VOCABULARY, num_classes=2, **self.options)
        if models.LinenModel(model).inputs:
            raise UserError(
                f"{self.model} reads parse trees, which the benchmark cannot make up; choose another model."
            )
        return model


class Timing(NamedTuple):
    """`deltas` [length] are those of the first text's first logit, and NaN where they were not computed."""

    seconds_per_text: float
    compile_seconds: float
    peak_megabytes: float
    deltas: np.ndarray
    largest_logit: float
    setting: str
    hardware: str


def hardware() -> str:
    """The devices that JAX uses, and its version."""
    device, count = jax.local_devices()[0], jax.local_device_count()
    if device.platform != "cpu":
        return f"{count} × {device.device_kind}, JAX {jax.__version__}"
    lines = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    name = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())
    return f"{os.cpu_count()} cores of {name} as {count} device{'s' * (count > 1)}, JAX {jax.__version__}"


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def _once(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = jax.block_until_ready(call())
    return time.perf_counter() - start, result


def _median(call: Callable[[], Any]) -> tuple[float, Any]:
    """The median of `RUNS` timings, and the call's result. A slow call needs no warming, so its first run counts."""
    first, result = _once(call)
    counted = [first] if first > 10 * RUN_SECONDS else []
    number = math.ceil(RUN_SECONDS / first)
    totals = timeit.repeat(lambda: jax.block_until_ready(call()), number=number, repeat=RUNS - len(counted))
    return statistics.median([*counted, *(total / number for total in totals)]), result


def _time_captum(model: Any, variables: Any, ids_L: np.ndarray) -> Timing | None:
    import torch

    from sentjax.benchmark import peers

    if (module := peers.twin(model, variables)) is None:
        return None
    torch.backends.cudnn.allow_tf32 = False
    device = "cuda" if torch.cuda.is_available() and jax.default_backend() == "gpu" else "cpu"
    ablate = functools.partial(peers.ablate, module.to(device), ids_L)

    def trial(per_call: int) -> float:
        groups = min(len(ids_L), max(per_call, 32))
        return min(timeit.repeat(lambda: ablate(per_call, groups), number=1, repeat=2)) / groups

    best = min(sorted({min(2**i, len(ids_L)) for i in range(9) if i == 0 or 2**i * len(ids_L) <= 2**18}), key=trial)
    seconds, deltas = _median(lambda: ablate(best))
    setting = f"{best} a pass; Captum {metadata.version('captum')}, PyTorch {torch.__version__} on {device}"
    return Timing(seconds, 0, _peak_megabytes(), deltas, 0, setting, hardware())


def measure(case: Case, contender: str) -> Timing | None:
    """Times "forward", "captum" or an engine. Captum reads one text at a time, and gives None without a twin."""
    model, lengths = case.build(), np.full(case.batch_size, case.length, np.int32)
    ids = np.random.default_rng(0).integers(2, VOCABULARY, (case.batch_size, case.length), dtype=np.int32)
    variables = jax.jit(model.init)(jax.random.key(0), ids[:1], lengths[:1])
    if contender == "captum":
        return _time_captum(model, jax.device_get(variables), ids[0])

    if contender == "forward":
        with jax.default_matmul_precision("highest"):
            forward = functools.partial(jax.jit(model.apply), variables)
            compiling, _ = _once(lambda: forward(ids, lengths))
            seconds, logits = _median(lambda: forward(ids, lengths))
            deltas, setting = np.full(case.length, np.nan), ""
            for position in np.linspace(0, case.length - 1, CHECKED).astype(int):
                deltas[position] = (
                    logits[0, 0] - forward(ids[:1] * (np.arange(case.length) != position), lengths[:1])[0, 0]
                )
    else:
        explain = occlude(model.apply, contender)
        # Empty texts of the same shape compile the program, and leave it next to nothing to do.
        compiling, _ = _once(lambda: explain(variables, ids, 0 * lengths))
        seconds, (logits, every) = _median(lambda: explain(variables, ids, lengths))
        plan = explain.plan(variables, ids, lengths)
        deltas, setting = np.asarray(every)[0, :, 0], f"{plan.engine}, {plan.passes:,.1f} passes planned"
    largest = float(np.abs(logits).max())
    return Timing(seconds / case.batch_size, compiling, _peak_megabytes(), deltas, largest, setting, hardware())
