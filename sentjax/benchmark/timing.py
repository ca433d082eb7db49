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
from typing import NamedTuple, cast

import flax.linen as nn
import jax
import numpy as np

from sentjax import models
from sentjax.benchmark.networks import NETWORKS
from sentjax.errors import UserError, check_choice
from sentjax.occlusion import Occlusion, occlude
from sentjax.occlusion.tracing import Apply
from sentjax.types import Json, Tree, Variables

VOCABULARY = 4000
RUNS = 3
# A run repeats a quick call for this many seconds.
RUN_SECONDS = 0.3
# The plain loop, which the others must agree with, hides this many positions.
CHECKED = 32


@dataclasses.dataclass(frozen=True)
class Case:
    """`batch_size` texts of `length` tokens, for a model with these options.

    With `replacements`, each token is replaced by that many others in turn, and not hidden.
    """

    model: str
    length: int
    batch_size: int
    options: Mapping[str, Json] = dataclasses.field(default_factory=dict)
    replacements: int = 0

    @property
    def variants(self) -> int:
        """How many changed copies of each text are scored."""
        return self.length * max(1, self.replacements)

    def build(self) -> nn.Module:
        check_choice("model", self.model, [*models.names(), *NETWORKS])
        if self.model in NETWORKS:
            for option in self.options:
                check_choice(f"option of {self.model}", option, ("width", "depth"))
            return NETWORKS[self.model](VOCABULARY, 2, **self.options)
        model = models.build(self.model, vocab_size=VOCABULARY, num_classes=2, **self.options)
        if models.LinenModel(model).inputs:
            raise UserError(
                f"{self.model} reads trees or sentences, which the benchmark cannot make up; choose another model."
            )
        return model


class Timing(NamedTuple):
    """`deltas` [length] are the first text's, for its first logit and replacement, and NaN where not computed.

    `peak_megabytes` is the process's memory, and `device_megabytes` the accelerator's, if there is one.
    """

    seconds_per_text: float
    compile_seconds: float
    peak_megabytes: float
    deltas: np.ndarray
    largest_logit: float
    setting: str
    hardware: str
    device_megabytes: float | None = None


class Timed(NamedTuple):
    seconds: float
    result: Tree


class Texts(NamedTuple):
    """Random ids [B, L], their lengths [B], and any replacements [B, L, K]."""

    ids: np.ndarray
    lengths: np.ndarray
    replacements: np.ndarray | None

    @classmethod
    def of(cls, case: Case) -> "Texts":
        rng, shape = np.random.default_rng(0), (case.batch_size, case.length)
        ids = rng.integers(2, VOCABULARY, shape, dtype=np.int32)
        replacements = rng.integers(2, VOCABULARY, (*shape, case.replacements), dtype=np.int32)
        return cls(ids, np.full(case.batch_size, case.length, np.int32), replacements if case.replacements else None)


def hardware() -> str:
    """The devices that JAX uses, and its version."""
    device, count = jax.local_devices()[0], jax.local_device_count()
    if device.platform != "cpu":
        return f"{count} × {device.device_kind}, JAX {jax.__version__}"
    lines = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    name = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())
    devices = "1 device" if count == 1 else f"{count} devices"
    return f"{os.cpu_count()} cores of {name} as {devices}, JAX {jax.__version__}"


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def _device_megabytes() -> float | None:
    """The most that JAX has used on any accelerator. A CPU keeps no such statistics."""
    peaks = [stats["peak_bytes_in_use"] for stats in (each.memory_stats() for each in jax.local_devices()) if stats]
    return max(peaks) / 1e6 if peaks else None


def _once(call: Callable[[], Tree]) -> Timed:
    start = time.perf_counter()
    result = jax.block_until_ready(call())
    return Timed(time.perf_counter() - start, result)


def _median(call: Callable[[], Tree]) -> Timed:
    """The median of `RUNS` timings, and the call's result. A slow call needs no warming, so its first run counts."""
    first = _once(call)
    counted = [first.seconds] if first.seconds > 10 * RUN_SECONDS else []
    number = math.ceil(RUN_SECONDS / first.seconds)
    totals = timeit.repeat(lambda: jax.block_until_ready(call()), number=number, repeat=RUNS - len(counted))
    return Timed(statistics.median([*counted, *(total / number for total in totals)]), first.result)


def _time_captum(model: nn.Module, variables: Variables, ids_L: np.ndarray) -> Timing | None:
    import torch

    from sentjax.benchmark import peers

    module = peers.twin(model, variables)
    if module is None:
        return None
    torch.backends.cudnn.allow_tf32 = False
    device = "cuda" if torch.cuda.is_available() and jax.default_backend() == "gpu" else "cpu"
    ablate = functools.partial(peers.ablate, module.to(device), ids_L)

    def trial(per_call: int) -> float:
        groups = min(len(ids_L), max(per_call, 32))
        return min(timeit.repeat(lambda: ablate(per_call, groups), number=1, repeat=2)) / groups

    sizes = {min(2**i, len(ids_L)) for i in range(9) if i == 0 or 2**i * len(ids_L) <= 2**18}
    best = min(sorted(sizes), key=trial)
    seconds, deltas = _median(lambda: ablate(best))
    setting = f"{best} a pass; Captum {metadata.version('captum')}, PyTorch {torch.__version__} on {device}"
    device_megabytes = torch.cuda.max_memory_allocated() / 1e6 if device == "cuda" else None
    return Timing(seconds, 0, _peak_megabytes(), deltas, 0, setting, hardware(), device_megabytes)


def _timing(seconds: float, compiling: float, logits_BC: jax.Array, deltas_L: np.ndarray, setting: str) -> Timing:
    largest = float(np.abs(logits_BC).max())
    return Timing(
        seconds / len(logits_BC),
        compiling,
        _peak_megabytes(),
        deltas_L,
        largest,
        setting,
        hardware(),
        _device_megabytes(),
    )


def _time_forward(model: nn.Module, variables: Variables, texts: Texts) -> Timing:
    """Also runs the plain loop, at a few positions."""
    ids, lengths, replacements = texts
    forward, deltas_L = functools.partial(jax.jit(model.apply), variables), np.full(ids.shape[1], np.nan)
    with jax.default_matmul_precision("highest"):
        compiling = _once(lambda: forward(ids, lengths)).seconds
        seconds, logits = _median(lambda: forward(ids, lengths))
        for position in np.linspace(0, ids.shape[1] - 1, CHECKED).astype(int):
            changed = ids[:1].copy()
            changed[0, position] = 0 if replacements is None else replacements[0, position, 0]
            deltas_L[position] = logits[0, 0] - forward(changed, lengths[:1])[0, 0]
    return _timing(seconds, compiling, logits, deltas_L, "")


def _time_engine(model: nn.Module, variables: Variables, texts: Texts, engine: str) -> Timing:
    explain = occlude(cast(Apply, model.apply), engine)

    def run(lengths: np.ndarray) -> Occlusion:
        return explain(variables, texts.ids, lengths, replacements=texts.replacements)

    # Empty texts of the same shape compile the program, and leave it next to nothing to do.
    compiling = _once(lambda: run(0 * texts.lengths)).seconds
    seconds, (logits, deltas) = _median(lambda: run(texts.lengths))
    plan = explain.plan(variables, texts.ids, texts.lengths, replacements=texts.replacements)
    deltas_L = np.asarray(deltas[0]).reshape(texts.ids.shape[1], -1)[:, 0]
    return _timing(seconds, compiling, logits, deltas_L, f"{plan.engine}, {plan.passes:,.1f} passes planned")


def measure(case: Case, contender: str) -> Timing | None:
    """Times "forward", "captum" or an engine. Captum reads one text at a time, and gives None without a twin."""
    model, texts = case.build(), Texts.of(case)
    variables = jax.jit(model.init)(jax.random.key(0), texts.ids[:1], texts.lengths[:1])
    if contender == "captum":
        return _time_captum(model, jax.device_get(variables), texts.ids[0])
    if contender == "forward":
        return _time_forward(model, variables, texts)
    return _time_engine(model, variables, texts, contender)
