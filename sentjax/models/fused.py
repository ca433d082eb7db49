"""Networks fused with a regression on n-grams. Axes: C classes, F n-grams, T topics."""

from typing import TYPE_CHECKING, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from sentjax.errors import UserError
from sentjax.models.convolutional import CNN
from sentjax.models.hybrid import RCNN
from sentjax.models.interface import Texts
from sentjax.models.layers import Array
from sentjax.models.ngrams import Counts, NGrams, log_likelihoods
from sentjax.models.options import Bits, Count, Pooling, Positive, Rate, Share, Size
from sentjax.models.regions import RegionRNN
from sentjax.models.registry import register
from sentjax.types import Variables

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Topics are made of the n-grams in at least this many texts, and at most this share of them.
_TOPIC_LEAST_TEXTS = 10
_TOPIC_MOST_SHARE = 0.2
_TOPIC_PENALTY = 0.01  # Inverse, as `inverse_penalty` is.
_RIDGE_PENALTY = 10.0  # For squared errors, which are steeper than the logistic loss.


class _Linear(NamedTuple):
    weights_CF: np.ndarray
    bias_C: np.ndarray


def _regress(features: "csr_array | np.ndarray", labels: np.ndarray, weights: np.ndarray, num_classes: int) -> _Linear:
    """A logistic regression with a penalty of 1. Multiplying the texts' weights by a number divides it by as much."""
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(max_iter=500).fit(features, labels, weights)
    linear = _Linear(np.zeros((num_classes, features.shape[1])), np.zeros(num_classes))
    classes = fitted.classes_[-len(fitted.coef_) :]  # Two classes share one row, which scores the second.
    linear.weights_CF[classes] = fitted.coef_
    linear.bias_C[classes] = fitted.intercept_
    return linear


def _regress_each(
    counts: "csr_array", norms: np.ndarray, labels_BC: np.ndarray, weights: np.ndarray, smoothing: float
) -> _Linear:
    """For each label, a regression against the other texts, on n-grams that naive Bayes weighs for that label."""
    linear = _Linear(np.zeros((labels_BC.shape[1], counts.shape[1])), np.zeros(labels_BC.shape[1]))
    present, features = counts > 0, (counts / norms).tocsr().astype(np.float32)
    for number, flags in enumerate(labels_BC.T):
        if flags.min() == flags.max():
            linear.bias_C[number] = np.log((flags.sum() + 0.5) / (len(flags) - flags.sum() + 0.5))
            continue
        scale_F = log_likelihoods(present, flags, 2, smoothing).std(axis=0).astype(np.float32) + 0.01
        fitted = _regress((features * scale_F[None, :]).tocsr(), flags, weights, 2)
        linear.weights_CF[number], linear.bias_C[number] = fitted.weights_CF[1] * scale_F, fitted.bias_C[1]
    return linear


def _ridge(features: "csr_array", values: np.ndarray, weights: np.ndarray) -> _Linear:
    from sklearn.linear_model import Ridge

    fitted = Ridge(alpha=_RIDGE_PENALTY).fit(features, values, weights)
    return _Linear(fitted.coef_[None], np.array([fitted.intercept_]))


def _norms(texts: Texts) -> np.ndarray:
    """[texts, 1]: what the model divides each text's sum by."""
    return np.sqrt([[max(len(text), 1)] for text in texts], dtype=np.float32)


def _topics(counts: "csr_array", polarity_F: np.ndarray, size: int) -> np.ndarray:
    """[T, F]: latent semantic analysis (Deerwester et al., 1990), with polar n-grams weighing more."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    present = (counts > 0).astype(np.float32)
    share_F = present.mean(axis=0)
    scale_F = (-np.log(share_F) * np.sqrt(polarity_F) * (share_F < _TOPIC_MOST_SHARE)).astype(np.float32)
    most = min(counts.shape[0], np.count_nonzero(scale_F))
    if most < size:
        raise UserError(f"These texts are too few for {size} topics; options.topics can be at most {most}.")
    present.data *= scale_F[present.indices]
    present.eliminate_zeros()
    _, _, topics_TF = randomized_svd(
        normalize(present), size, n_iter=2, power_iteration_normalizer="LU", random_state=0
    )
    # The model adds up every occurrence, so an n-gram that texts tend to repeat must count for less each time.
    topics_TF *= scale_F * share_F / counts.mean(axis=0)
    return topics_TF


class WithNGrams(nn.Module):
    """Adds a logistic regression on n-grams weighted by naive Bayes (Wang and Manning, 2012) to the next base class.

    The two learn apart, since the regression fits its training texts so well that it would leave the network nothing
    to learn. Their logits are then mixed, with `share` going to the regression.

    With `topics`, a second regression reads that many latent dimensions of the n-grams, which unlabelled texts help to
    find. It is linear in the counts too, so the mean of the two is one table, and costs nothing more to explain.

    Several labels get a regression each, and a number gets a ridge regression.
    """

    vocab_size: int
    num_classes: int
    order: Size = 2
    bits: Bits = 20
    smoothing: Positive = 1.0
    inverse_penalty: Positive = 10.0
    topics: Count = 0
    share: Share = 0.6

    fit_forms = ("one class", "several labels", "a number")

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        logits = super().__call__(ids, lengths, train)
        if train:
            return logits
        bias, total = NGrams(self.vocab_size, self.num_classes, self.order, self.bits, name="ngrams")(ids, lengths)
        linear = bias + total / jnp.sqrt(jnp.maximum(lengths, 1))[:, None]
        return self.share * linear + (1 - self.share) * logits

    @nn.nowrap
    def fit(self, texts: Texts, labels: np.ndarray, weights: np.ndarray, unlabelled: Texts = ()) -> Variables:
        """The regressions' variables. The training loop then learns the network's."""
        if labels.ndim > 1 or labels.dtype.kind == "f":
            return self._fit_apart(texts, labels, weights)
        direct = self._fit_ngrams(texts, labels, weights)
        if not self.topics:
            return direct
        latent = self._fit_topics(texts, labels, weights, unlabelled)
        return jax.tree.map(lambda first, second: (first + second) / 2, direct, latent)

    @nn.nowrap
    def unread(self) -> dict[str, str]:
        return self._ngrams().unread() | ({} if self.topics else {"unlabelled": "`topics` is 0"})

    @nn.nowrap
    def _ngrams(self) -> NGrams:
        return NGrams(self.vocab_size, self.num_classes, self.order, self.bits, parent=None)

    @nn.nowrap
    def _polarity(self, counts: "csr_array", labels: np.ndarray) -> np.ndarray:
        """[F]: how far naive Bayes sets the classes apart by each n-gram."""
        return log_likelihoods(counts > 0, labels, self.num_classes, self.smoothing).std(axis=0) + 0.01

    @nn.nowrap
    def _count(self, texts: Texts) -> Counts:
        # Large corpora have millions of n-grams that occur once. A small one needs them all.
        return self._ngrams().count(texts, least=2 if len(texts) > 1000 else 1)

    @nn.nowrap
    def _fit_apart(self, texts: Texts, labels: np.ndarray, weights: np.ndarray) -> Variables:
        """For outputs that do not compete: several labels [texts, C], or a number."""
        if self.topics:
            raise UserError("Topics are found only for one class a text; leave out options.topics.")
        counts, weights = self._count(texts), weights * self.inverse_penalty
        if labels.ndim > 1:
            linear = _regress_each(counts.matrix, _norms(texts), labels, weights, self.smoothing)
        else:
            linear = _ridge((counts.matrix / _norms(texts)).tocsr(), labels, weights)
        return self._ngrams().tables(counts.rows, linear.weights_CF, linear.bias_C, centred=False)

    @nn.nowrap
    def _fit_ngrams(self, texts: Texts, labels: np.ndarray, weights: np.ndarray) -> Variables:
        counts = self._count(texts)
        scale_F = self._polarity(counts.matrix, labels)
        features = (counts.matrix * scale_F[None, :] / _norms(texts)).tocsr().astype(np.float32)
        linear = _regress(features, labels, weights * self.inverse_penalty, self.num_classes)
        return self._ngrams().tables(counts.rows, linear.weights_CF * scale_F, linear.bias_C)

    @nn.nowrap
    def _fit_topics(self, texts: Texts, labels: np.ndarray, weights: np.ndarray, unlabelled: Texts) -> Variables:
        counts = self._ngrams().count([*texts, *unlabelled], least=_TOPIC_LEAST_TEXTS)
        labelled = counts.matrix[: len(texts)]
        topics_TF = _topics(counts.matrix, self._polarity(labelled, labels), self.topics)
        features = labelled @ topics_TF.T / _norms(texts)
        spread = features.std()
        linear = _regress(features / spread, labels, weights * _TOPIC_PENALTY, self.num_classes)
        weights_CF = linear.weights_CF.astype(np.float32) @ topics_TF / spread
        return self._ngrams().tables(counts.rows, weights_CF, linear.bias_C)


@register("cnn_ngram")
class NGramCNN(WithNGrams, CNN):
    """A `cnn` plus a logistic regression on n-grams weighted by naive Bayes."""

    taps: Size = 3
    depth: Count = 1
    pooling: Pooling = "both"
    dropout: Rate = 0.2


@register("rcnn_ngram")
class NGramRCNN(WithNGrams, RCNN):
    """An `rcnn` plus a logistic regression on n-grams weighted by naive Bayes."""


@register("region_ngram")
class NGramRegionRNN(WithNGrams, RegionRNN):
    """A `region` plus a logistic regression on n-grams weighted by naive Bayes."""
