"""Networks fused with a regression on n-grams. Axes: C classes, F n-grams, T topics."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from sentjax.errors import UserError
from sentjax.models.convolutional import CNN
from sentjax.models.hybrid import RCNN
from sentjax.models.layers import Array
from sentjax.models.ngrams import NGrams, Texts, log_likelihoods
from sentjax.models.registry import register

# Topics are made of the n-grams in at least this many texts, and at most this share of them.
_TOPIC_LEAST_TEXTS, _TOPIC_MOST_SHARE = 10, 0.2
_TOPIC_PENALTY = 0.01  # Inverse, as `inverse_penalty` is.


def _regress(
    features: Any, labels: np.ndarray, weights: np.ndarray, num_classes: int, inverse_penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """A logistic regression's weights [C, features] and bias [C]."""
    from sklearn.linear_model import LogisticRegression

    # Scaling the weights is the same as setting C, which scikit-learn 1.10 renames.
    fitted = LogisticRegression(max_iter=500).fit(features, labels, inverse_penalty * weights)
    coefficients, bias_C = np.zeros((num_classes, features.shape[1])), np.zeros(num_classes)
    classes = fitted.classes_[-len(fitted.coef_) :]  # Two classes share one row, which scores the second.
    coefficients[classes], bias_C[classes] = fitted.coef_, fitted.intercept_
    return coefficients, bias_C


def _topics(counts: Any, polarity_F: np.ndarray, size: int) -> np.ndarray:
    """[T, F]: latent semantic analysis (Deerwester et al., 1990), with polar n-grams weighing more."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    present = (counts > 0).astype(np.float32)
    share_F = present.mean(axis=0)
    scale_F = (-np.log(share_F) * np.sqrt(polarity_F) * (share_F < _TOPIC_MOST_SHARE)).astype(np.float32)
    if (most := min(counts.shape[0], np.count_nonzero(scale_F))) < size:
        raise UserError(f"These texts are too few for {size} topics; options.topics can be at most {most}.")
    present.data *= scale_F[present.indices]
    present.eliminate_zeros()
    topics_TF = randomized_svd(normalize(present), size, n_iter=2, power_iteration_normalizer="LU", random_state=0)[2]
    # The model adds up every occurrence, so an n-gram that texts tend to repeat must count for less each time.
    topics_TF *= scale_F * share_F / counts.mean(axis=0)
    return topics_TF


class WithNGrams(nn.Module):
    """Adds a logistic regression on n-grams weighted by naive Bayes (Wang and Manning, 2012) to the next base class.

    The two learn apart, since the regression fits its training texts so well that it would leave the network nothing
    to learn. Their logits are then mixed, with `share` going to the regression.

    With `topics`, a second regression reads that many latent dimensions of the n-grams, which unlabelled texts help to
    find. It is linear in the counts too, so the mean of the two is one table, and costs nothing more to explain.
    """

    vocab_size: int
    num_classes: int
    order: int = 2
    bits: int = 20
    smoothing: float = 1.0
    inverse_penalty: float = 10.0
    topics: int = 0
    share: float = 0.6

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        logits = super().__call__(ids, lengths, train)
        if train:
            return logits
        bias, total = NGrams(self.vocab_size, self.num_classes, self.order, self.bits, name="ngrams")(ids, lengths)
        linear = bias + total / jnp.sqrt(jnp.maximum(lengths, 1))[:, None]
        return self.share * linear + (1 - self.share) * logits

    @nn.nowrap
    def fit(self, texts: Texts, labels: np.ndarray, weights: np.ndarray, unlabelled: Texts = ()) -> dict[str, Any]:
        """The regressions' variables. The training loop then learns the network's."""
        if not 0 <= self.share <= 1:
            raise UserError(f"share is {self.share}; give a value from 0 to 1.")
        ngrams = NGrams(self.vocab_size, self.num_classes, self.order, self.bits, parent=None)
        norms = np.sqrt([max(len(text), 1) for text in texts], dtype=np.float32)

        def polarity(counts: Any) -> np.ndarray:
            """[F]: how far naive Bayes sets the classes apart by each n-gram."""
            return log_likelihoods(counts > 0, labels, self.num_classes, self.smoothing).std(axis=0) + 0.01

        # Large corpora have millions of n-grams that occur once. A small one needs them all.
        counts, used = ngrams.count(texts, least=2 if len(texts) > 1000 else 1)
        scale_F = polarity(counts)
        features = (counts * scale_F[None, :] / norms[:, None]).tocsr().astype(np.float32)
        weights_CF, bias_C = _regress(features, labels, weights, self.num_classes, self.inverse_penalty)
        direct = ngrams.tables(used, weights_CF * scale_F, bias_C)
        if not self.topics:
            return direct
        counts, used = ngrams.count([*texts, *unlabelled], least=_TOPIC_LEAST_TEXTS)
        topics_TF = _topics(counts, polarity(counts[: len(texts)]), self.topics)
        features = counts[: len(texts)] @ topics_TF.T / norms[:, None]
        weights_CT, bias_C = _regress(features / features.std(), labels, weights, self.num_classes, _TOPIC_PENALTY)
        latent = ngrams.tables(used, weights_CT.astype(np.float32) @ topics_TF / features.std(), bias_C)
        return jax.tree.map(lambda first, second: (first + second) / 2, direct, latent)


@register("cnn_ngram")
class NGramCNN(WithNGrams, CNN):
    """A `cnn` plus a logistic regression on n-grams weighted by naive Bayes."""

    taps: int = 3
    depth: int = 1
    pooling: str = "both"
    dropout: float = 0.2


@register("rcnn_ngram")
class NGramRCNN(WithNGrams, RCNN):
    """An `rcnn` plus a logistic regression on n-grams weighted by naive Bayes."""
