"""What computes a classifier's logits, and each kind of change by its definition.

Axes: W windows, G groups or other changes, K candidates, C classes.
"""

import abc
import itertools
from collections.abc import Iterable, Iterator, Sequence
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


class Edits(NamedTuple):
    """A text, and the `ids` of each of its variants, of which there are `total`. They are made as they are needed."""

    reading: Reading
    ids: Iterable[np.ndarray]
    total: int


def _hiding(reader: Reader, job: Job) -> Edits:
    hidden = (reader.hide(job.reading, np.arange(first, last)).ids for first, last in job.groups.tolist())
    return Edits(job.reading, hidden, len(job.groups))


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

    def swap(self, reader: Reader, reading: Reading, positions_G: np.ndarray, ids_GK: np.ndarray) -> np.ndarray:
        """[G, K, C]: the logits with each of a position's ids put there in turn."""

        def swapped() -> Iterator[np.ndarray]:
            for position, id_ in zip(positions_G.repeat(ids_GK.shape[1]), ids_GK.ravel()):
                ids_L = reading.ids.copy()
                ids_L[position] = id_
                yield ids_L

        (result,) = self._run_edits(reader, [Edits(reading, swapped(), ids_GK.size)])
        return result.hidden.reshape(*ids_GK.shape, -1)

    def hide_pairs(self, reader: Reader, reading: Reading, pairs_G2: np.ndarray) -> np.ndarray:
        """[G, C]: the logits without each pair of words. Whatever stands between the two stays."""
        hidden = (reader.hide(reader.hide(reading, pair[:1]), pair[1:]).ids for pair in pairs_G2)
        (result,) = self._run_edits(reader, [Edits(reading, hidden, len(pairs_G2))])
        return result.hidden

    def work(self, reader: Reader, job: Job, aim: Aim | None) -> float:
        """About how many positions the model must read for a job."""
        return self.plain_work(job)

    def plain_work(self, job: Job) -> float:
        """The same, if it is run again for each group."""
        positions = len(job.reading.ids)
        return len(job.groups) * min(positions, self.windows.size if self.windows else positions)

    def seconds(self, reader: Reader, jobs: Sequence[Job], over: float, share: float) -> float | None:
        """Roughly how long exact results will take, if that is `over` and estimates would be much faster. Else None.

        The jobs are a sample, and are this `share` of all the work.
        """
        return None

    def opened(self, reader: Reader, reading: Reading) -> Opened:
        raise NotApplicable("is not a Flax model")

    def rerun(self, reader: Reader, jobs: Sequence[Job], earlier: Sequence[Occluded] = ()) -> list[Occluded]:
        """Hides each group, and runs the windows that it changes. The variants of all the texts share batches.

        `earlier` results for the same texts spare running them whole.
        """
        return self._run_edits(reader, [_hiding(reader, job) for job in jobs], earlier)

    def _run_edits(self, reader: Reader, texts: Sequence[Edits], earlier: Sequence[Occluded] = ()) -> list[Occluded]:
        whole: list[list[np.ndarray]] = [list(result.windows) for result in earlier] or [[] for _ in texts]
        changed: list[list[tuple[Variant, np.ndarray]]] = [[] for _ in texts]
        for variants in _portions(self._variants(reader, texts, with_whole=not earlier)):
            for variant, logits_C in zip(variants, self.run_variants(variants)):
                if variant.group is None:
                    whole[variant.text].append(logits_C)
                else:
                    changed[variant.text].append((variant._replace(row={}), logits_C))

        results = []
        for edits, windows, outputs in zip(texts, whole, changed):
            windows_WC = np.array(windows)
            hidden_GC = np.tile(windows_WC.mean(axis=0), (edits.total, 1))
            for variant, logits_C in outputs:
                if len(windows) == 1:  # A difference would lose a logit of minus infinity.
                    hidden_GC[variant.group] = logits_C
                else:
                    hidden_GC[variant.group] += (logits_C - windows_WC[variant.window]) / len(windows)
            results.append(Occluded(windows_WC, hidden_GC))
        return results

    def _variants(self, reader: Reader, texts: Sequence[Edits], with_whole: bool) -> Iterator[Variant]:
        for text, edits in enumerate(texts):
            row = self.row(reader, edits.reading)
            length = len(row["ids"])
            places = self.windows.cut(length) if self.windows else [np.arange(length)]
            windows = self.cut(row)
            owner_L = np.zeros(length, int)
            for number, at in enumerate(places):
                owner_L[at] = number
                if with_whole:
                    yield Variant(text, number, None, windows[number], windows[number])
            for group, ids_L in enumerate(edits.ids):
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
