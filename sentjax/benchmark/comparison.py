"""Sets the contenders side by side: their times, their ratios, and whether their scores agree."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypedDict

import numpy as np

from sentjax.benchmark.timing import Case, Timing, measure
from sentjax.memory import keep_freed_memory
from sentjax.types import Json
from sentjax.user_code import import_file

TOLERANCE = 1e-5


class Record(TypedDict):
    """One contender's result on one case, as `--format=json` writes it."""

    model: str
    options: dict[str, Json]
    length: int
    batch_size: int
    replacements: int
    contender: str
    ms_per_text: float
    variants_per_second: float | None
    passes: float
    times_captum: float | None
    compile_seconds: float
    peak_megabytes: float
    device_megabytes: float | None
    error: float
    agrees: bool
    setting: str
    hardware: str


def _prepare(code: Sequence[str]) -> None:
    keep_freed_memory()
    for path in code:
        import_file(path)


def measure_apart(case: Case, contender: str, code: Sequence[str] = ()) -> Timing | None:
    """`measure` in a new process, so that peak memory and compile time are the contender's timing."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare, (code,)) as pool:
        return pool.submit(measure, case, contender).result()


def _records(case: Case, timings: dict[str, Timing]) -> Iterator[Record]:
    forward, captum = timings["forward"], timings.get("captum")
    for name, timing in timings.items():
        error = max(float(np.nanmax(np.abs(timing.deltas - other.deltas), initial=0)) for other in timings.values())
        finite = name == "forward" or bool(np.isfinite(timing.deltas).all())
        explains = name != "forward"
        yield {
            "model": case.model,
            "options": dict(case.options),
            "length": case.length,
            "batch_size": case.batch_size,
            "replacements": case.replacements,
            "contender": name,
            "ms_per_text": 1000 * timing.seconds_per_text,
            "variants_per_second": case.variants / timing.seconds_per_text if explains else None,
            "passes": timing.seconds_per_text / forward.seconds_per_text,
            "times_captum": captum.seconds_per_text / timing.seconds_per_text if captum and explains else None,
            "compile_seconds": timing.compile_seconds,
            "peak_megabytes": timing.peak_megabytes,
            "device_megabytes": timing.device_megabytes,
            "error": error,
            "agrees": finite and error <= TOLERANCE * max(1, forward.largest_logit),
            "setting": timing.setting,
            "hardware": timing.hardware,
        }


def compare(
    cases: Sequence[Case], contenders: Sequence[str], timer: Callable[[Case, str], Timing | None] = measure_apart
) -> Iterator[list[Record]]:
    """For each case, a record for the forward pass and for each contender that can run it.

    `error` is the largest difference between a contender's scores and those of any other, or of a plain loop.
    """
    captum: dict[str, Timing | None] = {}
    for case in cases:
        timings = {}
        for name in dict.fromkeys(["forward", *contenders]):
            # Captum batches the variants of one text, so the number of texts makes no difference to it.
            key = repr((case.model, case.options, case.length))
            if name == "captum" and key not in captum:
                captum[key] = timer(case, name)
            timing = captum[key] if name == "captum" else timer(case, name)
            if timing is not None:
                timings[name] = timing
        yield list(_records(case, timings))
