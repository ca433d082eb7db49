"""Lays jobs out for the occlusion engine, a window at a time, and puts its results back together.

Axes: W windows, G groups, P groups that touch one window, C classes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sentjax.attribution.subject import Job, Occluded
from sentjax.classifiers.backend import Backend, Row
from sentjax.text.interface import Reader

KEPT = "kept_ids"  # An input with the ids that stay even inside a hidden span, and -1 elsewhere.


class Part(NamedTuple):
    """One window of the job numbered `text`, the `groups` [P] that touch it, and their `spans` [P, 2] in it."""

    text: int
    row: Row
    groups: np.ndarray
    spans: np.ndarray


class PartResult(NamedTuple):
    """A window's `logits` [C], and `deltas` [P, C]: original minus occluded logits."""

    logits: np.ndarray
    deltas: np.ndarray
    exact: bool


def lay_out(backend: Backend, reader: Reader, jobs: Sequence[Job]) -> list[Part]:
    parts = []
    for text, (reading, groups) in enumerate(jobs):
        row, windows = backend.row(reader, reading), backend.windows
        spans_G2 = np.stack([reading.slots[groups[:, 0], 0], reading.slots[groups[:, 1] - 1, 1]], axis=1)
        if not reader.hides_gaps:
            row[KEPT] = np.where(reader.hidden_positions(reading, np.arange(len(reading.spans))), -1, reading.ids)
        for number, window in enumerate(backend.cut(row)):
            spans = spans_G2
            if windows is not None:
                shifted = spans_G2 - number * windows.stride(len(reading.ids))
                spans = shifted.clip(windows.before, len(window["ids"]) - windows.after)
            touching = np.flatnonzero(spans[:, 0] < spans[:, 1])
            parts.append(Part(text, window, touching, spans[touching]))
    return parts


def by_text(parts: Sequence[Part], count: int) -> list[list[int]]:
    """The numbers of each text's parts."""
    numbers: list[list[int]] = [[] for _ in range(count)]
    for number, part in enumerate(parts):
        numbers[part.text].append(number)
    return numbers


def put_together(jobs: Sequence[Job], parts: Sequence[Part], results: Sequence[PartResult]) -> list[Occluded]:
    joined = []
    for job, numbers in zip(jobs, by_text(parts, len(jobs))):
        windows_WC = np.array([results[number].logits for number in numbers])
        total_GC = np.empty((len(job.groups), windows_WC.shape[1]))
        total_GC[:] = windows_WC.sum(axis=0)
        for number in numbers:
            total_GC[parts[number].groups] -= results[number].deltas
        joined.append(Occluded(windows_WC, total_GC / len(numbers), all(results[number].exact for number in numbers)))
    return joined
