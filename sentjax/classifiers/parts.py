"""Lays jobs out for the occlusion engine, a window at a time, and puts its results back together.

Axes: B texts, W windows, G groups, P groups that touch one window, C classes.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sentjax import batching
from sentjax.attribution.subject import Job, Occluded, ranges_of
from sentjax.classifiers.backend import Backend, Row
from sentjax.classifiers.runner import KEPT, Runner
from sentjax.occlusion import Occlusion
from sentjax.text.interface import Reader
from sentjax.types import Inputs


class Part(NamedTuple):
    """One window of the job numbered `text`, the `groups` [P] that touch it, and their `spans` [P, 2] in it.

    `wide_groups` are those of the groups that have more than one position.
    """

    text: int
    row: Row
    groups: np.ndarray
    spans: np.ndarray
    wide_groups: np.ndarray

    @property
    def model_inputs(self) -> Row:
        return {name: values for name, values in self.row.items() if name != KEPT}


class Launched(NamedTuple):
    """The engine's result for a batch, which may still be under way. Its deltas are by span, unless `by_position`."""

    result: Occlusion
    exact: bool = True
    by_position: bool = False


class PartResult(NamedTuple):
    """A window's `logits` [C], and `deltas` [P, C]: original minus occluded logits."""

    logits: np.ndarray
    deltas: np.ndarray
    exact: bool


def lay_out(backend: Backend, reader: Reader, jobs: Sequence[Job]) -> list[Part]:
    parts = []
    for text, (reading, groups) in enumerate(jobs):
        row, windows = backend.row(reader, reading), backend.windows
        spans_G2 = ranges_of(reading.slots, groups)
        is_wide_G = spans_G2[:, 1] - spans_G2[:, 0] > 1
        if not reader.hides_gaps:
            row[KEPT] = np.where(reader.hidden_positions(reading, np.arange(len(reading.spans))), -1, reading.ids)
        for number, window in enumerate(backend.cut(row)):
            spans = spans_G2
            if windows is not None:
                shifted = spans_G2 - number * windows.stride(len(reading.ids))
                spans = shifted.clip(windows.before, len(window["ids"]) - windows.after)
            (touching,) = (spans[:, 0] < spans[:, 1]).nonzero()
            parts.append(Part(text, window, touching, spans.take(touching, axis=0), touching[is_wide_G[touching]]))
    return parts


def padded_spans(parts: Sequence[Part], chosen: np.ndarray, rows: int, least: int = 8) -> np.ndarray:
    """[rows, groups, 2], with room for `least` groups or more."""
    spans = [parts[number].spans for number in chosen]
    most = max(map(len, spans))
    return batching.pad(spans, rows, least if most <= least else batching.bucket(most))


def run_parts(
    runner: Runner, parts: Sequence[Part], economy: batching.Economy, launch: Callable[[np.ndarray, Inputs], Launched]
) -> list[PartResult]:
    """`launch` starts the engine on a batch, given the numbers of its parts. All start before any is waited for."""
    busy = np.array([number for number, part in enumerate(parts) if len(part.spans)], int)
    idle = [number for number, part in enumerate(parts) if not len(part.spans)]
    results = {}
    if idle:
        for number, logits_C in zip(idle, runner.run([parts[number].model_inputs for number in idle])):
            results[number] = PartResult(logits_C, np.zeros((0, runner.num_classes)), True)
    batches = runner.batches([parts[number].row for number in busy], economy) if len(busy) else ()
    pending = [(busy[chosen], launch(busy[chosen], inputs)) for chosen, inputs in batches]
    for numbers, launched in pending:
        logits_BC, deltas_BGC = np.asarray(launched.result.logits, float), np.asarray(launched.result.deltas, float)
        for number, logits_C, deltas_GC in zip(numbers.tolist(), logits_BC, deltas_BGC):
            spans = parts[number].spans
            deltas_PC = deltas_GC.take(spans[:, 0], axis=0) if launched.by_position else deltas_GC[: len(spans)]
            results[number] = PartResult(logits_C, deltas_PC, launched.exact)
    return [results[number] for number in range(len(parts))]


def by_text(parts: Sequence[Part], count: int) -> list[list[int]]:
    """The numbers of each text's parts."""
    numbers: list[list[int]] = [[] for _ in range(count)]
    for number, part in enumerate(parts):
        numbers[part.text].append(number)
    return numbers


def put_together(jobs: Sequence[Job], parts: Sequence[Part], results: Sequence[PartResult]) -> list[Occluded]:
    joined = []
    for job, numbers in zip(jobs, by_text(parts, len(jobs))):
        first = results[numbers[0]]
        if len(numbers) == 1 and len(first.deltas) == len(job.groups):  # The usual case needs no indexing.
            joined.append(Occluded(first.logits[None], first.logits - first.deltas, first.exact))
            continue
        windows_WC = np.array([results[number].logits for number in numbers])
        total_GC = np.empty((len(job.groups), windows_WC.shape[1]))
        total_GC[:] = windows_WC.sum(axis=0)
        for number in numbers:
            total_GC[parts[number].groups] -= results[number].deltas
        joined.append(Occluded(windows_WC, total_GC / len(numbers), all(results[number].exact for number in numbers)))
    return joined
