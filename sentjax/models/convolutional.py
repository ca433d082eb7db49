"""Convolutional classifiers."""

import math

import flax.linen as nn
import jax
import jax.numpy as jnp

from sentjax.errors import UserError
from sentjax.models.layers import Array, Embed, MaskedBatchNorm, conv_relu, head, mask, max_pool, pool_over, valid
from sentjax.models.options import Count, Pooling, Rate, Size, Sizes
from sentjax.models.registry import register


@register("cnn")
class CNN(nn.Module):
    """Rajwadi et al. (2019): three rounds of convolution and max-pooling, then two dense layers."""

    vocab_size: int
    num_classes: int
    embed_dim: Size = 64
    width: Size = 128
    taps: Size = 5
    depth: Count = 3
    pooling: Pooling = "max"
    dropout: Rate = 0.5

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        x = Embed(self.vocab_size, self.embed_dim)(ids, lengths)
        for _ in range(self.depth):
            x = conv_relu(x, lengths, self.width, self.taps, train)
            x, lengths = max_pool(x, lengths, 2)
        features = pool_over(x, lengths, self.pooling)
        return head(features, self.num_classes, self.dropout, train, hidden=self.width)


@register("cnn_shallow")
class ShallowCNN(CNN):
    """`cnn` with a single convolution of three taps."""

    taps: Size = 3
    depth: Count = 1


class ParallelConvs(nn.Module):
    """One pooled convolution for each kernel size: [B, L, D] to [B, features]."""

    width: int
    kernel_sizes: tuple[int, ...]
    batch_norm: bool = False
    pooling: Pooling = "max"

    @nn.compact
    def __call__(self, x: Array, lengths: Array, train: bool) -> Array:
        features = []
        for taps in self.kernel_sizes:
            y = nn.Conv(self.width, (taps,), use_bias=not self.batch_norm)(x)
            if self.batch_norm:
                y = MaskedBatchNorm()(y, lengths, train)
            features.append(pool_over(nn.relu(y), lengths, self.pooling))
        return jnp.concatenate(features, axis=-1)


@register("textcnn")
class TextCNN(nn.Module):
    """Kim (2014): parallel convolutions of several sizes, each max-pooled over the text."""

    vocab_size: int
    num_classes: int
    embed_dim: Size = 128
    width: Size = 100
    kernel_sizes: Sizes = (3, 4, 5)
    batch_norm: bool = False
    pooling: Pooling = "max"
    dropout: Rate = 0.5

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        x = Embed(self.vocab_size, self.embed_dim)(ids, lengths)
        features = ParallelConvs(self.width, self.kernel_sizes, self.batch_norm, self.pooling)(x, lengths, train)
        return head(features, self.num_classes, self.dropout, train)


@register("textcnn_bn")
class NormalizedTextCNN(TextCNN):
    """`textcnn` with batch normalisation after each convolution."""

    batch_norm: bool = True


def k_max_pool(x_BLD: Array, lengths_B: Array, k_B: Array, size: int) -> Array:
    """[B, size, D]: the `k_B` largest values of each feature, in their original order, then zeros."""
    x_BDL = jnp.where(valid(lengths_B, x_BLD.shape[1]), x_BLD, -jnp.inf).swapaxes(1, 2)
    _, places_BDK = jax.lax.top_k(jax.lax.stop_gradient(x_BDL), size)
    places_BDK = jnp.where(valid(k_B, size).swapaxes(1, 2), places_BDK, x_BLD.shape[1])
    # A second `top_k` restores the order: on floats it is much faster than XLA's sort.
    negated_BDK, _ = jax.lax.top_k(-places_BDK.astype(jnp.float32), size)
    kept_BDK = jnp.take_along_axis(x_BDL, -negated_BDK.astype(jnp.int32), axis=2, mode="clip")
    return mask(kept_BDK.swapaxes(1, 2), k_B)


@register("dcnn")
class DynamicCNN(nn.Module):
    """Kalchbrenner et al. (2014): wide convolutions and k-max pooling, with k from the text's own length.

    Each dimension of the embedding is a row with `maps` feature maps of its own, and folding adds rows in pairs.
    A convolution followed by a fold is one grouped convolution, with a group for each pair.
    """

    vocab_size: int
    num_classes: int
    embed_dim: Size = 48
    maps: Sizes = (6, 14)
    kernel_sizes: Sizes = (7, 5)
    top_k: Size = 4
    dropout: Rate = 0.5

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        depth = len(self.kernel_sizes)
        if len(self.maps) != depth:
            raise UserError(f"maps is {self.maps}; give a number for each of the {depth} kernel_sizes.")
        if self.embed_dim % 2**depth:
            raise UserError(f"embed_dim is {self.embed_dim}, and each layer halves it; give a multiple of {2**depth}.")

        x = Embed(self.vocab_size, self.embed_dim)(ids, lengths)
        kept_B = lengths
        for layer, (maps, taps) in enumerate(zip(self.maps, self.kernel_sizes), 1):
            rows = self.embed_dim // 2**layer
            padding = [(taps - 1, max(taps - 1, self.top_k))]
            x = nn.Conv(rows * maps, (taps,), padding=padding, feature_group_count=rows)(x)
            wide_B = kept_B + taps - 1
            # k is the share of the text's length that the layers above have of the depth, rounded up.
            above = depth - layer
            k_B = jnp.maximum(self.top_k, (above * lengths + depth - 1) // depth)
            kept_B = jnp.minimum(wide_B, k_B)
            size = max(self.top_k, math.ceil(above * ids.shape[1] / depth))
            x = jnp.tanh(k_max_pool(x, wide_B, kept_B, size))
        return head(x.reshape(len(x), -1), self.num_classes, self.dropout, train)
