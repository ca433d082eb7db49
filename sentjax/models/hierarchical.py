"""Networks that make a vector of each sentence from its words, and one of the text from its sentences.

Axes: B texts, L positions, S sentences, H heads, D features.
"""

from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp

from sentjax.errors import UserError
from sentjax.models.layers import EMBEDDING_INIT, Array, Embed, head
from sentjax.models.options import Rate, Size
from sentjax.models.registry import register
from sentjax.models.rnn import Recurrent
from sentjax.models.sentences import Groups

_PLACES = 64  # Later words of a sentence, and later sentences of a text, share the last place's vector.


class Summary(NamedTuple):
    """A vector [B, S, D] for each run of positions, and the attention [B, L] that each position got in it."""

    vectors: Array
    weights: Array


def _summary(groups: Groups, scores_BLH: Array, values_BLHD: Array) -> Summary:
    weights_BLH = groups.softmax(scores_BLH)
    weighted_BLD = (weights_BLH[..., None] * values_BLHD).reshape(*groups.number.shape, -1)
    return Summary(groups.total(weighted_BLD), weights_BLH.mean(axis=2))


class Hierarchical(nn.Module):
    """A subclass defines `level`, which is used once over words and once over sentences."""

    vocab_size: int
    num_classes: int
    embed_dim: Size = 64
    dropout: Rate = 0.3

    def level(self, x_BLD: Array, lengths_B: Array, groups: Groups, train: bool) -> Summary:
        raise NotImplementedError

    @nn.compact
    def read(self, ids: Array, lengths: Array, sentence_ends: Array, train: bool) -> tuple[Array, Array]:
        """The logits, and each word's attention times that of its sentence."""
        sentences = Groups.of_sentences(sentence_ends, lengths)
        words = self.level(Embed(self.vocab_size, self.embed_dim)(ids, lengths), lengths, sentences, train)
        text = self.level(words.vectors, sentences.counts, Groups.whole(sentences.counts, sentences.size), train)
        logits = head(text.vectors[:, 0], self.num_classes, self.dropout, train)
        return logits, words.weights * sentences.spread(text.weights[:, :, None])[:, :, 0]

    def __call__(self, ids: Array, lengths: Array, sentence_ends: Array, train: bool = False) -> Array:
        logits, _ = self.read(ids, lengths, sentence_ends, train)
        return logits

    def attention_weights(self, ids: Array, lengths: Array, sentence_ends: Array) -> Array:
        _, weights_BL = self.read(ids, lengths, sentence_ends, train=False)
        return weights_BL


@register("han")
class HAN(Hierarchical):
    """Yang et al. (2016): a GRU in each direction and attention pooling, over words and then over sentences."""

    hidden: Size = 50

    def level(self, x_BLD: Array, lengths_B: Array, groups: Groups, train: bool) -> Summary:
        forwards, _ = Recurrent(self.hidden, "gru")(x_BLD, lengths_B, restarts_BL=groups.starts)
        backwards, _ = Recurrent(self.hidden, "gru", reverse=True)(x_BLD, lengths_B, restarts_BL=groups.ends)
        states_BLD = jnp.concatenate([forwards, backwards], axis=-1)
        scores_BL1 = nn.Dense(1, use_bias=False)(jnp.tanh(nn.Dense(2 * self.hidden)(states_BLD)))
        return _summary(groups, scores_BL1, states_BLD[:, :, None])


@register("hcan")
class HCAN(Hierarchical):
    """Gao et al. (2018): convolutional self-attention and attention pooling, over words and then over sentences.

    A word attends to `reach` words on either side within its sentence, and a sentence to as many sentences.
    """

    heads: Size = 2
    reach: Size = 16

    def level(self, x_BLD: Array, lengths_B: Array, groups: Groups, train: bool) -> Summary:
        if self.embed_dim % self.heads:
            raise UserError(f"embed_dim is {self.embed_dim}; give a multiple of heads, which is {self.heads}.")

        def convolved(x_BLD: Array, count: int) -> list[Array]:
            """So many convolutions of three taps, each as [B, L, H, D]."""
            y = nn.Dense(count * self.embed_dim)(groups.with_neighbours(x_BLD))
            return [part.reshape(*y.shape[:2], self.heads, -1) for part in jnp.split(y, count, axis=-1)]

        x_BLD += nn.Embed(_PLACES, self.embed_dim, embedding_init=EMBEDDING_INIT)(groups.places.clip(max=_PLACES - 1))
        query, key, value, gate_query, gate_key, gate_value = convolved(x_BLD, 6)
        content = groups.attend(nn.elu(query), nn.elu(key), nn.elu(value), self.reach)
        gate = groups.attend(nn.elu(gate_query), nn.elu(gate_key), jnp.tanh(gate_value), self.reach)
        x_BLD = nn.LayerNorm(epsilon=1e-3)((content * gate).reshape(x_BLD.shape))

        key, value = map(nn.elu, convolved(x_BLD, 2))
        target = nn.Einsum(key.shape[2:], "blhd,hd->blh", use_bias=False, kernel_init=EMBEDDING_INIT)
        return _summary(groups, target(key) / key.shape[-1] ** 0.5, value)
