"""The one batcher. Texts of similar length share a batch, and batches come in few shapes, since each is compiled."""

import collections
import dataclasses
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.types import Inputs

MAX_WORK = 1e8  # The most positions that a model may have to read to explain one text.
_LARGE_JOB, _HUGE_JOB = 200_000, 2_000_000  # Positions that are worth the compilations of a finer ladder.
_SHARE_FOR_A_SHAPE = 0.015


@dataclasses.dataclass(frozen=True)
class Economy:
    """What shapes are worth to a model, counted in positions. The defaults suit one for which a position is cheap.

    Attributes:
        full: the positions in a full batch, on each device.
        small: the fewest positions that run at full speed. A batch falls back to this, and then to one text.
        slack: the most padding that a batch may waste before it falls back.
        compilation: the positions that take as long as compiling one more shape.
        rungs: the fewest padded lengths in each doubling.
        least: the shortest padded length, and the smallest step between two.
        ladder: padded lengths to use in place of the rungs, for as far as they go.
        handful: up to this many texts go one at a time, which reuses the programs of earlier calls.
        texts: the most texts to work on before any result is handed on.
    """

    full: int = 4096
    small: int = 4096
    slack: float = math.inf
    compilation: float = math.inf
    rungs: int = 1
    least: int = 32
    ladder: tuple[int, ...] = ()
    handful: int = 32
    texts: int = 4096

    def for_estimates(self) -> "Economy":
        """An estimate takes far longer to compile than a forward pass, and makes several rows of each position."""
        if self.compilation == math.inf:
            return self
        ladder = (32, 48, 64, 128, 256, 384)
        return Economy(full=256, small=256, rungs=2, ladder=ladder, handful=8, texts=self.texts)


class Batch(NamedTuple):
    """The numbers of some `texts`, which are padded to `rows` texts of `size` positions."""

    texts: np.ndarray
    rows: int
    size: int


def bucket(length: int, rungs: int = 1, least: int = 8) -> int:
    """The padded length for a text, on a ladder with `rungs` (1, 2 or 4) equal steps in each doubling."""
    step = max(least, 2 ** math.floor(math.log2(max(length - 1, 1))) // rungs)
    return max(1, -(-length // step)) * step


def pad(arrays: Sequence[np.ndarray], rows: int, size: int) -> np.ndarray:
    """[rows, size, ...]: the arrays, filled out with zeros."""
    padded = np.zeros((rows, size, *arrays[0].shape[1:]), np.int32)
    for row, array in zip(padded, arrays):
        row[: len(array)] = array
    return padded


def padded_inputs(arrays: Mapping[str, Sequence[np.ndarray]], chosen: Collection[int], rows: int, size: int) -> Inputs:
    """The chosen texts' per-position arrays, "ids" among them, and their "lengths". Empty texts fill out the rows."""
    lengths = np.array([len(arrays["ids"][text]) for text in chosen], np.int32)
    inputs = {name: pad([each[text] for text in chosen], rows, size) for name, each in arrays.items()}
    return inputs | {"lengths": pad([lengths], 1, rows)[0]}


def _sizes(
    lengths: np.ndarray, rungs: int, least: int, compilation: float = math.inf, ladder: Sequence[int] = ()
) -> np.ndarray:
    """Each text's padded length. A length gets a shape of its own if padding its texts would cost more."""
    sizes = {}
    for length, count in collections.Counter(lengths.tolist()).items():
        padded = next((size for size in ladder if size >= length), bucket(length, rungs, least))
        sizes[length] = max(length, 1) if (padded - length) * count > compilation else padded
    return np.array([sizes[length] for length in lengths.tolist()], int)


def _fewer_sizes(sizes: np.ndarray, least_worth: float = 0) -> np.ndarray:
    """Pads up to the next size in use, wherever that costs less than compiling one more shape would.

    A shape is taken to be worth a small share of the whole job, and at least `least_worth` positions.
    """
    sizes = sizes.copy()
    worth_compiling = max(_SHARE_FOR_A_SHAPE * sizes.sum(), least_worth)
    while True:
        distinct, counts = np.unique(sizes, return_counts=True)
        waste = np.diff(distinct) * counts[:-1]
        if not len(waste) or waste.min() > worth_compiling:
            return sizes
        cheapest = waste.argmin()
        sizes[sizes == distinct[cheapest]] = distinct[cheapest + 1]


def _rows(sizes: np.ndarray, economy: Economy, devices: int) -> int:
    """The rows of the next batch, given the padded lengths of the texts that are left, the longest first."""
    size = int(sizes[0])
    for rows in (devices * max(1, economy.full // size), devices * -(-economy.small // size)):
        if rows * size - sizes[:rows].sum() <= economy.slack:
            return rows
    return 1


def inference_batches(lengths: Sequence[int], economy: Economy, devices: int = 1) -> Iterator[Batch]:
    """Batches that cover the texts, the longest first."""
    rungs = max(economy.rungs, 2 if sum(lengths) > _LARGE_JOB else 1)
    sizes = _sizes(np.array(lengths, int), rungs, economy.least, economy.compilation, economy.ladder)
    if len(sizes) > economy.handful:
        sizes = _fewer_sizes(sizes)
    order = np.lexsort((-np.array(lengths, int), -sizes))
    sizes, start = sizes[order], 0
    while start < len(order):
        rows = 1 if len(order) <= economy.handful else _rows(sizes[start:], economy, devices)
        yield Batch(order[start : start + rows], rows, int(sizes[start]))
        start += rows


def training_batches(lengths: np.ndarray, rows: int, rng: np.random.Generator, economy: Economy) -> list[Batch]:
    """One epoch of batches of `rows` texts, in random order."""
    positions = lengths.sum()
    rungs = 4 if positions > _HUGE_JOB else 2 if positions > _LARGE_JOB else 1
    sizes = _sizes(lengths, max(rungs, economy.rungs), least=4 if rungs > 1 else economy.least)
    order = np.lexsort((rng.random(len(sizes)), -sizes))
    groups = np.split(order, range(rows, len(order), rows))
    padded = _fewer_sizes(sizes[order[::rows]], least_worth=5000 / rows).tolist()
    return [Batch(groups[number], rows, padded[number]) for number in rng.permutation(len(groups))]
