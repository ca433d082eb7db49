"""`dcnn` against the layers of Kalchbrenner et al. (2014), spelt out one row and one feature map at a time."""

import math

import jax
import numpy as np
import pytest

from sentjax import models

pytestmark = pytest.mark.usefixtures("quick_compiles")


def layer(maps, weights, k):
    """[maps, rows, positions] to the same: wide convolution, folding, k-max pooling, a bias and tanh."""
    (count, rows, _), taps = maps.shape, len(weights["kernel"])
    filters = weights["kernel"].reshape(taps, 2, count, rows // 2, -1)
    bias = weights["bias"].reshape(rows // 2, -1)

    def convolved(new, row):
        return sum(np.convolve(maps[old, row], filters[::-1, row % 2, old, row // 2, new]) for old in range(count))

    def pooled(new, pair):
        folded = convolved(new, 2 * pair) + convolved(new, 2 * pair + 1)
        return np.tanh(folded[np.sort(np.argsort(-folded)[:k])] + bias[pair, new])

    return np.array([[pooled(new, pair) for pair in range(rows // 2)] for new in range(bias.shape[1])])


@pytest.mark.parametrize("length", [1, 9, 16])
def test_the_logits_are_those_of_the_published_layers(length):
    model = models.create("dcnn", vocab_size=30, num_classes=2, embed_dim=8, maps=(2, 3))
    rng = np.random.default_rng(length)
    variables = jax.tree.map(lambda leaf: np.float32(rng.normal(0, 0.3, leaf.shape)), jax.eval_shape(model.init))
    ids, params = rng.integers(1, 30, 16), variables["params"]

    sentence = params["Embed_0"]["embedding"][ids[:length]].T[None]
    first = layer(sentence, params["Conv_0"], k=max(4, math.ceil(length / 2)))
    second = layer(first, params["Conv_1"], k=4)
    expected = second.transpose().ravel() @ params["Dense_0"]["kernel"] + params["Dense_0"]["bias"]
    np.testing.assert_allclose(model.apply(variables, ids[None], np.array([length]))[0], expected, atol=1e-5)
