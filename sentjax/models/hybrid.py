"""Classifiers that join convolution and recurrence."""

import flax.linen as nn
import jax.numpy as jnp

from sentjax.models.convolutional import ParallelConvs
from sentjax.models.layers import Array, Embed, conv_relu, head, max_over, max_pool, pool_over, valid
from sentjax.models.options import Cell, Rate, Size, Sizes, StatePooling
from sentjax.models.registry import register
from sentjax.models.rnn import Bidirectional, Recurrent


def attend(query_BD: Array, states_BLH: Array, lengths_B: Array) -> Array:
    """[B, H]: masked states, averaged by their scaled dot products with a projection of the query."""
    size = states_BLH.shape[-1]
    scores_BL = jnp.einsum("bh,blh->bl", nn.Dense(size)(query_BD), states_BLH) / size**0.5
    inside_BL = valid(lengths_B, scores_BL.shape[1])[:, :, 0]
    weights_BL = nn.softmax(jnp.where(inside_BL, scores_BL, -1e9))
    return jnp.einsum("bl,blh->bh", weights_BL, states_BLH)


@register("cnn_bilstm")
class CNNBiLSTM(nn.Module):
    """Zhang et al. (2020): local features from a CNN, beside global features from a BiLSTM."""

    vocab_size: int
    num_classes: int
    embed_dim: Size = 128
    width: Size = 100
    kernel_sizes: Sizes = (3, 4, 5)
    hidden: Size = 256
    attention: bool = False
    dropout: Rate = 0.5

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        x = Embed(self.vocab_size, self.embed_dim)(ids, lengths)
        local = ParallelConvs(self.width, self.kernel_sizes)(x, lengths, train)
        states, last = Bidirectional(self.hidden)(x, lengths)
        overall = attend(local, states, lengths) if self.attention else last
        return head(jnp.concatenate([local, overall], axis=-1), self.num_classes, self.dropout, train)


@register("cnn_bilstm_attention")
class AttentiveCNNBiLSTM(CNNBiLSTM):
    """`cnn_bilstm` in which the CNN's features attend over the BiLSTM's states."""

    attention: bool = True


@register("cnn_lstm")
class CNNLSTM(nn.Module):
    """A convolution and max-pooling shorten the text, and an LSTM reads the result."""

    vocab_size: int
    num_classes: int
    embed_dim: Size = 64
    width: Size = 64
    taps: Size = 5
    stride: Size = 4
    hidden: Size = 64
    cell: Cell = "lstm"
    pooling: StatePooling = "mean"
    dropout: Rate = 0.5

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        x = Embed(self.vocab_size, self.embed_dim)(ids, lengths)
        x = conv_relu(x, lengths, self.width, self.taps, train)
        x, lengths = max_pool(x, lengths, self.stride)
        states, last = Recurrent(self.hidden, self.cell)(x, lengths)
        features = last if self.pooling == "last" else pool_over(states, lengths, self.pooling)
        return head(features, self.num_classes, self.dropout, train)


@register("cnn_gru")
class CNNGRU(CNNLSTM):
    """`cnn_lstm` with a GRU, at the sizes of Zhang et al. (2020)."""

    embed_dim: Size = 128
    width: Size = 100
    taps: Size = 3
    stride: Size = 2
    hidden: Size = 256
    cell: Cell = "gru"
    pooling: StatePooling = "last"


@register("rcnn")
class RCNN(nn.Module):
    """Lai et al. (2015): each word between its recurrent left and right contexts, projected and max-pooled."""

    vocab_size: int
    num_classes: int
    embed_dim: Size = 64
    hidden: Size = 32
    width: Size = 96
    highway: bool = False
    dropout: Rate = 0.3

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        x = Embed(self.vocab_size, self.embed_dim)(ids, lengths)
        states, _ = Bidirectional(self.hidden, "gru")(x, lengths)
        left, right = jnp.split(states, 2, axis=-1)
        # A word's contexts end at its neighbours, and leave the word itself out.
        left = jnp.pad(left, ((0, 0), (1, 0), (0, 0)))[:, :-1]
        right = jnp.pad(right, ((0, 0), (0, 1), (0, 0)))[:, 1:]
        x = jnp.concatenate([left, x, right], axis=-1)
        if self.highway:
            gate = nn.sigmoid(nn.Dense(x.shape[-1], bias_init=nn.initializers.constant(-1))(x))
            x = gate * nn.relu(nn.Dense(x.shape[-1])(x)) + (1 - gate) * x
        # tanh rises monotonically, so it can follow the maximum, where it costs nothing.
        features = jnp.tanh(max_over(nn.Dense(self.width)(x), lengths))
        return head(features, self.num_classes, self.dropout, train)


@register("rcnn_hw")
class HighwayRCNN(RCNN):
    """Wen et al. (2016): `rcnn` with a highway layer before the projection."""

    highway: bool = True
