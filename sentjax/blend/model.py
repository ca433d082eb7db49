"""The blend's model. Axes: B texts, L positions, K n-grams of a position, R reaches, W windows, C classes, D features.

An n-gram is listed at one position, and names a second one up to two places back. It counts only while both are
visible, so replacing a word's ids with the mask hides it from the n-grams and from the encoder alike.
"""

import flax.linen as nn
import jax.numpy as jnp

from sentjax.batching import Economy
from sentjax.models.layers import Array, mean_over, valid
from sentjax.models.linen import Declared
from sentjax.models.registry import register
from sentjax.models.transformers.bert import Bert, BertLayer
from sentjax.models.windows import Windows
from sentjax.types import Json

REACHES = 3  # An entry of the input "ngrams" is REACHES * the n-gram's row + how far back its second position is.
NORM_FLOOR = 1.0  # Added to a squared norm, for texts with no known n-gram.

# A pass of this small encoder costs far less than compiling one, so it takes fewer shapes than other transformers.
_WITH_ENCODER = Economy(full=1024, small=256, slack=256, compilation=8000, rungs=2, least=16, handful=1, texts=256)


def _pooled_layers(layers: int) -> set[int]:
    """Those that end two thirds, five sixths and all of the stack."""
    return {(layers * sixths - 1) // 6 for sixths in (4, 5, 6)}


class SentenceEncoder(Bert):
    """A BERT whose outputs are the means of a few upper layers, side by side. They do better than the last."""

    economy = Economy(full=1024, small=1024, least=16, handful=0)

    @nn.nowrap
    def stack(self, layer_type: type[BertLayer], x_BSD: Array, lengths_B: Array, train: bool, *more: Array) -> Array:
        visible_BS = valid(lengths_B, x_BSD.shape[1])[:, :, 0]
        x_BSD = nn.LayerNorm(self.epsilon, use_fast_variance=False, name="norm")(x_BSD)
        means = []
        for number in range(self.layers):
            layer = layer_type(self.heads, self.hidden, self.activation, self.epsilon, 0.0, name=f"layer_{number}")
            x_BSD = layer(x_BSD, x_BSD, visible_BS)
            if number in _pooled_layers(self.layers):
                means.append(mean_over(x_BSD, lengths_B))
        return jnp.concatenate(means, axis=1)

    @nn.nowrap
    def head(self, x_BD: Array, train: bool) -> Array:
        return x_BD


def _moved(x_BL: Array, places: int) -> Array:
    """The array with its positions moved later, or earlier if `places` is negative, and zeros in the gap."""
    padding = [(0, 0)] * x_BL.ndim
    padding[1] = (max(places, 0), max(-places, 0))
    start = max(-places, 0)
    return jnp.pad(x_BL, padding)[:, start : start + x_BL.shape[1]]


@register("blend", listed=False)
class Blend(nn.Module, Declared):
    """A linear model over n-grams and a frozen sentence encoder.

    Attributes:
        rows: the number of n-grams, and one more: row 0 stands for none.
        mask_id: the id of a hidden position.
        encoder: the options of its `SentenceEncoder` as (name, value) pairs, or none if it has no encoder.
    """

    vocab_size: int
    num_classes: int
    rows: int = 1
    mask_id: int = 0
    encoder: tuple[tuple[str, Json], ...] = ()

    @property
    def economy(self) -> Economy:  # type: ignore[override]
        return _WITH_ENCODER if self.encoder else Economy()

    @property
    def engine(self) -> str:  # type: ignore[override]
        return SentenceEncoder.engine if self.encoder else "auto"

    @property
    def windows(self) -> Windows | None:
        return self.sentence_encoder(parent=None).windows if self.encoder else None

    @nn.nowrap
    def sentence_encoder(self, **placing: Json) -> SentenceEncoder:
        options = dict(self.encoder)
        outputs = options["width"] * len(_pooled_layers(options["layers"]))
        return SentenceEncoder(vocab_size=self.vocab_size, num_classes=outputs, **options, **placing)

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False, *, ngrams: Array) -> Array:
        bias_C = self.variable("fitted", "bias", jnp.zeros, (self.num_classes,)).value
        logits_BC = bias_C[None, :] + self._from_ngrams(ids, lengths, ngrams)
        if self.encoder:
            features_BD = self.sentence_encoder(name="frozen")(ids, lengths)
            shape = (features_BD.shape[1], self.num_classes)
            logits_BC += features_BD @ self.variable("fitted", "kernel", jnp.zeros, shape).value
        return logits_BC

    @nn.nowrap
    def _from_ngrams(self, ids_BL: Array, lengths_B: Array, ngrams_BLK: Array) -> Array:
        """[B, C]: the visible n-grams' `weights`, summed, and divided by the root of the sum of their `squares`."""
        weights = self.variable("fitted", "weights", jnp.zeros, (self.rows, self.num_classes)).value
        squares = self.variable("fitted", "squares", jnp.zeros, (self.rows,)).value
        rows_BLK, reach_BLK = jnp.divmod(jnp.atleast_3d(ngrams_BLK), REACHES)
        has_reach_BLKR = (reach_BLK[..., None] == jnp.arange(REACHES)[None, None, None, :]).astype(weights.dtype)
        weights_BLRC = jnp.einsum("blkr,blkc->blrc", has_reach_BLKR, jnp.take(weights, rows_BLK, axis=0, mode="clip"))
        squares_BLR = (has_reach_BLKR * jnp.take(squares, rows_BLK, mode="clip")[..., None]).sum(axis=2)

        visible_BL1 = (ids_BL != self.mask_id)[:, :, None] & valid(lengths_B, ids_BL.shape[1])
        shares, squared = [], []
        for reach in range(REACHES):
            counts_BL1 = visible_BL1 & _moved(visible_BL1, reach)
            half_BLC = jnp.where(counts_BL1, weights_BLRC[:, :, reach], 0) / 2
            shares.append(half_BLC + _moved(half_BLC, -reach))  # So that gradient methods credit both of a pair.
            squared.append(jnp.where(counts_BL1, squares_BLR[:, :, reach, None], 0))
        shares_BLC, squares_BL1 = sum(shares[1:], shares[0]), sum(squared[1:], squared[0])
        if not self.is_initializing():
            shares_BLC = self.perturb("embeddings", shares_BLC)

        windows = self.windows
        if windows is None or ids_BL.shape[1] <= windows.size:
            return shares_BLC.sum(axis=1) / jnp.sqrt(squares_BL1.sum(axis=1) + NORM_FLOOR)
        return _mean_of_windows(windows, jnp.asarray(lengths_B), shares_BLC, squares_BL1)


def _mean_of_windows(windows: Windows, lengths_B: Array, shares_BLC: Array, squares_BL1: Array) -> Array:
    """[B, C]: what a classifier gets by running each window alone."""
    size = shares_BLC.shape[1]
    window_BL = (jnp.arange(size)[None, :] - windows.before) // jnp.maximum(windows.stride(lengths_B), 1)[:, None]
    inside_BWL = nn.one_hot(window_BL, windows.count(size), axis=1)
    logits_BWC = inside_BWL @ shares_BLC / jnp.sqrt(inside_BWL @ squares_BL1 + NORM_FLOOR)
    return logits_BWC.sum(axis=1) / windows.count(lengths_B)[:, None]
