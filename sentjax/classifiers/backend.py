"""What computes a classifier's logits, and occlusion by its definition. Axes: W windows, G groups, C classes."""

import abc
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.attribution.subject import Aim, Job, NotApplicable, Occluded, Opened
from sentjax.batching import Economy
from sentjax.models.windows import Windows
from sentjax.tasks import Task
from sentjax.text import Reading
from sentjax.text.interface import DELETED, Reader
from sentjax.types import Arrays

# One text's per-position inputs, or one window's, by name.
Row = dict[str, np.ndarray]

_POSITIONS_AT_ONCE = 2**20


class Variant(NamedTuple):
    """A `window` of a `text`, with a `group` hidden. The group is None for the `original` window."""

    text: int
    window: int
    group: int | None
    row: Row
    original: Row


def rows_of(arrays: Arrays) -> list[Row]:
    return [dict(zip(arrays, values)) for values in zip(*arrays.values())]


def without_deleted(row: Row) -> Row:
    kept_L = row["ids"] != DELETED
    return row if kept_L.all() else {name: values[kept_L] for name, values in row.items()}


class Backend(abc.ABC):
    """A subclass gives the logits of whole windows, and may have faster ways to occlude than running them again.

    `inputs`, `windows` and `economy` are as for a `Model`.
    """

    num_classes: int
    inputs: tuple[str, ...] = ()
    windows: Windows | None = None
    economy: Economy = Economy()

    @abc.abstractmethod
    def run(self, rows: Sequence[Row]) -> np.ndarray:
        """[rows, C] in float64, for rows that each fit in a window."""

    def cut(self, row: Row) -> list[Row]:
        """A text's windows."""
        if self.windows is None or len(row["ids"]) <= self.windows.size:
            return [row]
        return [{name: values[at] for name, values in row.items()} for at in self.windows.cut(len(row["ids"]))]

    def _run_whole(self, rows: Sequence[Row]) -> np.ndarray:
        """Deleted words go only after the windows are cut, so that the other windows stay as they are."""
        return self.run([without_deleted(row) for row in rows]) if rows else np.zeros((0, self.num_classes))

    def run_variants(self, variants: Sequence[Variant]) -> np.ndarray:
        """[variants, C]."""
        return self._run_whole([variant.row for variant in variants])

    def logits(self, arrays: Arrays) -> np.ndarray:
        """[texts, C]: the mean over each text's windows."""
        windows = [self.cut(row) for row in rows_of(arrays)]
        logits = self._run_whole(list(itertools.chain.from_iterable(windows)))
        if len(logits) == len(windows):
            return logits
        counts = np.array([len(rows) for rows in windows])
        return np.add.reduceat(logits, np.cumsum(counts) - counts) / counts[:, None]

    def row(self, reader: Reader, reading: Reading) -> Row:
        return {name: values for name, (values,) in reader.arrays([reading], self.inputs).items()}

    def occlude(self, reader: Reader, jobs: Sequence[Job]) -> list[Occluded]:
        """Exact results."""
        return self.rerun(reader, jobs)

    def estimate(self, reader: Reader, jobs: Sequence[Job], task: Task, aim: Aim) -> list[Occluded]:
        """Results that are estimates wherever those cost less."""
        return self.occlude(reader, jobs)

    def work(self, reader: Reader, job: Job, aim: Aim | None) -> float:
        """About how many positions the model must read for a job."""
        positions = len(job.reading.ids)
        return len(job.groups) * min(positions, self.windows.size if self.windows else positions)

    def seconds(self, reader: Reader, jobs: Sequence[Job]) -> float | None:
        """Roughly how long exact results will take, where estimates would be much faster. Otherwise None."""
        return None

    def opened(self, reader: Reader, reading: Reading) -> Opened:
        raise NotApplicable("is not a Flax model")

    def rerun(self, reader: Reader, jobs: Sequence[Job], earlier: Sequence[Occluded] = ()) -> list[Occluded]:
        """Hides each group, and runs the windows that it changes. The variants of all the texts share batches.

        `earlier` results for the same texts spare running them whole.
        """
        whole: list[list[np.ndarray]] = [list(result.windows) for result in earlier] or [[] for _ in jobs]
        changed: list[list[tuple[Variant, np.ndarray]]] = [[] for _ in jobs]
        for variants in _portions(self._variants(reader, jobs, with_whole=not earlier)):
            for variant, logits_C in zip(variants, self.run_variants(variants)):
                if variant.group is None:
                    whole[variant.text].append(logits_C)
                else:
                    changed[variant.text].append((variant._replace(row={}), logits_C))

        results = []
        for job, windows, outputs in zip(jobs, whole, changed):
            windows_WC = np.array(windows)
            hidden_GC = np.tile(windows_WC.mean(axis=0), (len(job.groups), 1))
            for variant, logits_C in outputs:
                if len(windows) == 1:  # A difference would lose a logit of minus infinity.
                    hidden_GC[variant.group] = logits_C
                else:
                    hidden_GC[variant.group] += (logits_C - windows_WC[variant.window]) / len(windows)
            results.append(Occluded(windows_WC, hidden_GC))
        return results

    def _variants(self, reader: Reader, jobs: Sequence[Job], with_whole: bool) -> Iterator[Variant]:
        for text, job in enumerate(jobs):
            row = self.row(reader, job.reading)
            length = len(row["ids"])
            places = self.windows.cut(length) if self.windows else [np.arange(length)]
            windows = self.cut(row)
            owner_L = np.zeros(length, int)
            for number, at in enumerate(places):
                owner_L[at] = number
                if with_whole:
                    yield Variant(text, number, None, windows[number], windows[number])
            for group, (first, last) in enumerate(job.groups.tolist()):
                ids_L = reader.hide(job.reading, np.arange(first, last)).ids
                for number in np.unique(owner_L[ids_L != row["ids"]]).tolist():
                    hidden = windows[number] | {"ids": ids_L[places[number]]}
                    yield Variant(text, number, group, hidden, windows[number])


def _portions(variants: Iterator[Variant]) -> Iterator[list[Variant]]:
    """Bounds the memory that waiting variants take."""
    portion: list[Variant] = []
    positions = 0
    for variant in variants:
        portion.append(variant)
        positions += len(variant.row["ids"]) + 1
        if positions >= _POSITIONS_AT_ONCE:
            yield portion
            portion, positions = [], 0
    if portion:
        yield portion
