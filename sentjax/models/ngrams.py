"""Linear models over n-grams, which are counted or solved for and take no gradient steps.

Each position looks up the n-grams that end there, by hashing ids inside the model, so occlusion reaches them.
The tables live in the collection "fitted". Axes: B texts, L positions, C classes, F features.
"""

from typing import TYPE_CHECKING, NamedTuple, TypeVar

import flax.linen as nn
import jax.numpy as jnp
import numpy as np

from sentjax.models.interface import Texts
from sentjax.models.layers import Array, mask
from sentjax.models.options import Bits, Positive, Size
from sentjax.models.registry import register
from sentjax.types import Variables

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Ids = TypeVar("Ids", np.ndarray, Array)


class Counts(NamedTuple):
    """`matrix` [texts, F] counts the n-grams of each text, and `rows` [F] says where those are in the table."""

    matrix: "csr_array"
    rows: np.ndarray


def ngram_rows(ids_BL: Ids, order: int, vocab_size: int, bits: int) -> list[Ids]:
    """For n from 1 to `order`, the table row [B, L] of the n-gram that ends at each position.

    Words have rows of their own, and longer n-grams share 2**bits rows after them. An n-gram that holds id 0, or
    starts before the text, gets row 0. It takes NumPy or JAX arrays, so fitting and predicting cannot disagree.
    """
    xp = ids_BL.__array_namespace__()
    rows = [ids_BL]
    code = ids_BL.astype(np.uint32)
    whole = ids_BL != 0
    for n in range(1, order):
        earlier = xp.pad(ids_BL, ((0, 0), (n, 0)))[:, : ids_BL.shape[1]]
        code = code * np.uint32(0x9E3779B1)
        code = (code ^ (code >> 15)) + earlier.astype(np.uint32)
        whole = whole & (earlier != 0)
        bucket = (code * np.uint32(0x85EBCA6B)) >> (32 - bits)
        rows.append(xp.where(whole, vocab_size + bucket.astype(np.int32), 0))
    return rows


class NGrams(nn.Module):
    """A bias, and the sum of the weights of a text's n-grams."""

    vocab_size: int
    num_classes: int
    order: int
    bits: int

    @property
    def size(self) -> int:
        return self.vocab_size + (2**self.bits if self.order > 1 else 0)

    @nn.compact
    def __call__(self, ids_BL: Array, lengths_B: Array) -> tuple[Array, Array]:
        weights_FC = self.variable("fitted", "weights", jnp.zeros, (self.size, self.num_classes)).value
        bias_1C = self.variable("fitted", "bias", jnp.zeros, (1, self.num_classes)).value
        rows = ngram_rows(ids_BL, self.order, self.vocab_size, self.bits)
        terms_BLC = sum(jnp.take(weights_FC, row, axis=0, mode="clip") for row in rows)
        return bias_1C, mask(jnp.asarray(terms_BLC), lengths_B).sum(axis=1)

    @nn.nowrap
    def count(self, texts: Texts, least: int) -> Counts:
        """The counts of the rows that at least `least` texts use."""
        from scipy import sparse

        # A zero before each text keeps n-grams from crossing into it.
        ids = np.concatenate([np.pad(text, (1, 0)) for text in texts]).astype(np.int32)
        rows = np.stack(ngram_rows(ids[None], self.order, self.vocab_size, self.bits), axis=-1).ravel()
        starts = self.order * np.cumsum([0, *(len(text) + 1 for text in texts)])
        counts = sparse.csr_array(((rows != 0).astype(np.float32), rows, starts), shape=(len(texts), self.size))
        counts.sum_duplicates()
        counts.eliminate_zeros()
        used = np.flatnonzero(np.bincount(counts.indices, minlength=self.size) >= least)
        return Counts(counts[:, used], used)

    @nn.nowrap
    def tables(self, used: np.ndarray, weights_CF: np.ndarray, bias_C: np.ndarray, centred: bool = True) -> Variables:
        """The variables that hold these weights. A softmax's are `centred`, so that hiding a word favours no class."""
        if centred:
            weights_CF, bias_C = weights_CF - weights_CF.mean(axis=0), bias_C - bias_C.mean()
        weights_FC = np.zeros((self.size, self.num_classes), np.float32)
        weights_FC[used] = weights_CF.T
        bias_1C = np.array([bias_C], np.float32)
        return {"fitted": {"ngrams": {"weights": weights_FC, "bias": bias_1C}}}

    @nn.nowrap
    def unread(self) -> dict[str, str]:
        return {} if self.order > 1 else {"options.bits": "`order` is 1, and single words are not hashed"}


def log_likelihoods(counts: "csr_array", labels: np.ndarray, num_classes: int, smoothing: float) -> np.ndarray:
    """[C, F]: the smoothed log-probability of each feature within each class."""
    totals_CF = (counts.T @ np.eye(num_classes)[labels]).T + smoothing
    return np.log(totals_CF / totals_CF.sum(axis=1, keepdims=True))


@register("nb")
class NaiveBayes(nn.Module):
    """Multinomial naive Bayes over words."""

    vocab_size: int
    num_classes: int
    order: Size = 1
    bits: Bits = 20
    smoothing: Positive = 1.0

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        bias, total = NGrams(self.vocab_size, self.num_classes, self.order, self.bits, name="ngrams")(ids, lengths)
        return bias + total

    @nn.nowrap
    def fit(self, texts: Texts, labels: np.ndarray, weights: np.ndarray, unlabelled: Texts = ()) -> Variables:
        """The variables that follow from labelled texts, each an array of ids with a weight."""
        ngrams = self._ngrams()
        counts = ngrams.count(texts, least=1)
        prior = np.log(np.bincount(labels, weights, self.num_classes) + self.smoothing)
        weights_CF = log_likelihoods(counts.matrix, labels, self.num_classes, self.smoothing)
        return ngrams.tables(counts.rows, weights_CF, prior)

    @nn.nowrap
    def unread(self) -> dict[str, str]:
        return self._ngrams().unread() | {"unlabelled": "naive Bayes counts only labelled texts"}

    @nn.nowrap
    def _ngrams(self) -> NGrams:
        return NGrams(self.vocab_size, self.num_classes, self.order, self.bits, parent=None)


@register("binb")
class BigramNaiveBayes(NaiveBayes):
    """Multinomial naive Bayes over words and pairs of words."""

    order: Size = 2
