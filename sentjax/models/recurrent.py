"""Recurrent classifiers."""

import flax.linen as nn

from sentjax.models.layers import Array, Embed, head, pool_over
from sentjax.models.options import Cell, Rate, Size, StatePooling
from sentjax.models.registry import register
from sentjax.models.rnn import Bidirectional, Recurrent


@register("lstm")
class LSTM(nn.Module):
    """One LSTM over the text, classified by its last state."""

    vocab_size: int
    num_classes: int
    embed_dim: Size = 128
    hidden: Size = 256
    cell: Cell = "lstm"
    bidirectional: bool = False
    pooling: StatePooling = "last"
    dropout: Rate = 0.5

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        layer = Bidirectional if self.bidirectional else Recurrent
        recurrence = layer(self.hidden, self.cell)
        x = Embed(self.vocab_size, self.embed_dim)(ids, lengths)
        states, last = recurrence(x, lengths)
        features = last if self.pooling == "last" else pool_over(states, lengths, self.pooling)
        return head(features, self.num_classes, self.dropout, train)


@register("rnn")
class RNN(LSTM):
    """One GRU over the text, classified by the mean of its states."""

    embed_dim: Size = 64
    hidden: Size = 64
    cell: Cell = "gru"
    pooling: StatePooling = "mean"


@register("bilstm")
class BiLSTM(LSTM):
    """An LSTM in each direction, classified by the mean of their states."""

    embed_dim: Size = 64
    hidden: Size = 48
    bidirectional: bool = True
    pooling: StatePooling = "mean"
