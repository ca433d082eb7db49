"""Training texts as matrices, and the features that the blend's model computes, for many texts at once.

Axes: N texts, W windows of all the texts, F n-grams, D features of the encoder, C classes.
"""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import sparse

from sentjax.blend.model import NORM_FLOOR
from sentjax.blend.ngrams import is_run
from sentjax.blend.reader import BlendReader
from sentjax.progress import progress

_RUN_WEIGHT = 0.5  # A word has many runs of characters, which would otherwise drown it.
_RARITY_POWER = 0.75
_POLARITY_FLOOR = 0.1


@dataclasses.dataclass(frozen=True)
class Counted:
    """Each text's `ids`, the n-gram `counts` [W, F] of each window, and `means` [N, W], which averages a text's."""

    ids: list[np.ndarray]
    counts: sparse.csr_array
    means: sparse.csr_array
    runs_F: np.ndarray

    @classmethod
    def of(cls, reader: BlendReader, texts: Sequence[str], max_length: int | None) -> Self:
        ids, rows, sizes = [], [], []
        for text in progress(texts, "Reading", unit="text"):
            placed = reader.place(text, max_length)
            ids.append(placed.ids)
            rows.append(placed.rows.astype(np.int32))
            windows = reader.window_of(placed.positions - len(reader.before), len(placed.ids))
            sizes.append(np.bincount(windows, minlength=reader.windows.count(len(placed.ids)) if reader.windows else 1))
        counts = _rows_of(np.concatenate(rows), np.concatenate(sizes), len(reader.ngrams) + 1)
        counts.sum_duplicates()
        windows_N = np.array([len(each) for each in sizes])
        means = _rows_of(np.arange(counts.shape[0], dtype=np.int32), windows_N, counts.shape[0])
        means.data /= np.repeat(windows_N, windows_N)
        return cls(ids, counts, means, np.array([False, *map(is_run, reader.ngrams)]))

    @classmethod
    def nothing(cls, texts: int) -> Self:
        """For a regression on embeddings alone."""
        each = _rows_of(np.arange(texts), np.ones(texts, int), texts)
        return cls([], sparse.csr_array((texts, 1), dtype=np.float32), each, np.zeros(1, bool))

    def scale(self, texts: np.ndarray, labels: np.ndarray, num_classes: int, polarity: float) -> np.ndarray:
        """[F]: each n-gram's weight as a feature, from these texts alone. It is 0 for one that they lack.

        Rare n-grams weigh more, as in tf-idf. With `polarity`, so do those that naive Bayes finds to set the classes
        apart (Wang and Manning, 2012).
        """
        present = self.means[texts] @ self.counts
        present.data[:] = 1
        holders_CF = (_rows_of(labels, np.ones(len(labels), int), num_classes).T.tocsr() @ present).toarray()
        holders_F = holders_CF.sum(axis=0)
        (seen,) = holders_F.nonzero()
        scale_F = np.zeros(len(holders_F), np.float32)
        if not len(seen):
            return scale_F
        scale = (np.log((1 + len(texts)) / (1 + holders_F[seen])) + 1) ** _RARITY_POWER
        scale *= np.where(self.runs_F[seen], _RUN_WEIGHT, 1)
        if polarity:
            smoothed = holders_CF[:, seen] + 1
            spread = np.log(smoothed / smoothed.sum(axis=1, keepdims=True)).std(axis=0)
            scale *= (spread + _POLARITY_FLOOR) ** polarity
        scale_F[seen] = 3 * scale / scale.mean()
        return scale_F

    def features(self, texts: np.ndarray, scale_F: np.ndarray) -> sparse.csr_array:
        """[texts, F], with a norm of about 1 for each text."""
        means = self.means[texts]
        means.data /= np.sqrt(self.counts @ scale_F**2 + NORM_FLOOR)[means.indices]
        features = means @ self.counts
        features.data *= scale_F[features.indices]
        features.eliminate_zeros()
        return features


def _rows_of(columns: np.ndarray, sizes: np.ndarray, width: int) -> sparse.csr_array:
    """A matrix of ones, whose rows take `sizes` of the `columns` in turn."""
    starts = np.concatenate([[0], np.cumsum(sizes)])
    starts = starts.astype(np.int32) if starts[-1] < 2**31 else starts
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(sizes), width))
