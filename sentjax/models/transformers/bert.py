"""BERT (Devlin et al., 2019), whose layers DistilBERT and RoBERTa share, and DeBERTa but for their attention.

Axes: B texts, S positions, Q queries, D features, H heads, K features of a head.
"""

from collections.abc import Callable
from typing import Self

import flax.linen as nn
import jax.numpy as jnp

from sentjax.attention import attention, mask_bias
from sentjax.models.layers import Array, mean_over, valid
from sentjax.models.registry import register
from sentjax.models.transformers.base import ACTIVATIONS, INIT, Transformer, checkpointed


class BertLayer(nn.Module):
    """Attention and a feed-forward block, each added to its input and then normalised."""

    heads: int
    hidden: int
    activation: str
    epsilon: float
    dropout: float

    @nn.nowrap
    def attend(self, x_BQD: Array, x_BSD: Array, visible_BS: Array, drop: Callable[[Array], Array]) -> Array:
        """[B, Q, H, K]."""
        width = x_BSD.shape[-1]
        shape = self.heads, width // self.heads
        # A key's bias shifts all of a query's scores alike, so it is left out.
        key_DHK = self.param("key", INIT, (width, *shape))
        value_DHK = self.param("value", INIT, (width, *shape))
        bias_HK = self.param("value_bias", nn.initializers.zeros, shape)
        query_BQHK = nn.Dense(width, name="query")(x_BQD).reshape(*x_BQD.shape[:2], *shape)

        if x_BQD.shape[1] == 1:  # For one query, this order forms neither keys nor values.
            probe_BDH = jnp.einsum("dhk,bhk->bdh", key_DHK, query_BQHK[:, 0] * shape[1] ** -0.5)
            scores_BHS = (x_BSD @ probe_BDH).swapaxes(1, 2)
            weights_BHS = drop(nn.softmax(scores_BHS + mask_bias(visible_BS[:, None, :])))
            mixed_BQHK = jnp.einsum("bhd,dhk->bhk", weights_BHS @ x_BSD, value_DHK)[:, None]
        else:
            key_BSHK, value_BSHK = jnp.tensordot(x_BSD, key_DHK, 1), jnp.tensordot(x_BSD, value_DHK, 1)
            mixed_BQHK = attention(query_BQHK, key_BSHK, value_BSHK, visible_BS, dropout=drop if self.dropout else None)
        return mixed_BQHK + bias_HK[None, None]

    @nn.compact
    def __call__(self, x_BQD: Array, x_BSD: Array, visible_BS: Array, *more: Array) -> Array:
        """The queries are the first Q of the S positions. `more` goes to a subclass's `attend`."""
        width, drop = x_BSD.shape[-1], nn.Dropout(self.dropout, deterministic=False)
        mixed_BQHK = self.attend(x_BQD, x_BSD, visible_BS, drop, *more)
        mixed_BQD = nn.Dense(width, name="mix")(mixed_BQHK.reshape(x_BQD.shape))
        x_BQD = nn.LayerNorm(self.epsilon, use_fast_variance=False, name="mix_norm")(x_BQD + drop(mixed_BQD))
        hidden_BQD = ACTIVATIONS[self.activation](nn.Dense(self.hidden, name="up")(x_BQD))
        fed_BQD = nn.Dense(width, name="down")(hidden_BQD)
        return nn.LayerNorm(self.epsilon, use_fast_variance=False, name="down_norm")(x_BQD + drop(fed_BQD))


class BertLike(Transformer):
    """A stack of `BertLayer`s, and a head that reads the first position through a pooler.

    If `pooling` is "mean" and not "cls", the head reads the mean of all the positions, and there is no pooler.
    """

    heads: int = 12
    hidden: int = 3072
    activation: str = "gelu"
    pooler_activation: str = "tanh"
    epsilon: float = 1e-12
    pooling: str = "cls"

    @nn.nowrap
    def stack(self, layer_type: type[BertLayer], x_BSD: Array, lengths_B: Array, train: bool, *more: Array) -> Array:
        """[B, D]. `more` goes to every layer."""
        rate, visible_BS = self.dropout if train else 0.0, valid(lengths_B, x_BSD.shape[1])[:, :, 0]
        x_BSD = nn.LayerNorm(self.epsilon, use_fast_variance=False, name="norm")(x_BSD)
        x_BSD = nn.Dropout(rate, deterministic=False)(x_BSD)
        make_layer = checkpointed(layer_type, x_BSD)
        for number in range(self.layers):
            # Where the head reads the first position alone, the last layer computes no other.
            queries_BQD = x_BSD[:, :1] if number == self.layers - 1 and self.pooling == "cls" else x_BSD
            layer = make_layer(self.heads, self.hidden, self.activation, self.epsilon, rate, name=f"layer_{number}")
            x_BSD = layer(queries_BQD, x_BSD, visible_BS, *more)
        return x_BSD[:, 0] if self.pooling == "cls" else mean_over(x_BSD, lengths_B)

    @nn.nowrap
    def head(self, x_BD: Array, train: bool) -> Array:
        if self.pooling == "cls":
            x_BD = ACTIVATIONS[self.pooler_activation](nn.Dense(self.width, kernel_init=INIT, name="pooler")(x_BD))
        x_BD = nn.Dropout(self.dropout, deterministic=not train)(x_BD)
        return nn.Dense(self.num_classes, kernel_init=INIT, name="head")(x_BD)


@register("bert", listed=False)
class Bert(BertLike):
    """Positions are learnt, and counted from 1. A token `unplaced_id` takes position 0 and is not counted."""

    unplaced_id: int | None = None

    @nn.nowrap
    def hiding_with(self, mask_id: int) -> Self:
        """No text holds the unplaced token, so unless it is the mask, no position depends on the ids before it."""
        return self if mask_id == self.unplaced_id else self.clone(unplaced_id=None)

    @nn.nowrap
    def backbone(self, x_BSD: Array, ids_BS: Array, lengths_B: Array, train: bool) -> Array:
        positions_BS = jnp.arange(1, ids_BS.shape[1] + 1)[None, :]
        if self.unplaced_id is not None:
            placed_BS = ids_BS != self.unplaced_id
            positions_BS = jnp.where(placed_BS, jnp.cumsum(placed_BS, axis=1), 0)
        x_BSD += jnp.take(self.param("positions", INIT, (self.context + 1, self.width)), positions_BS, axis=0)
        return self.stack(BertLayer, x_BSD, lengths_B, train)


@register("typed_bert", listed=False)
class TypedBert(Bert):
    """BERT that tells the texts of a pair apart. The first type's vector is part of the positions', so `second_type`
    is the difference between the two."""

    @nn.compact
    def __call__(self, ids_BL: Array, lengths_B: Array, train: bool = False, token_types: Array | None = None) -> Array:
        x_BLD, second_D = self.embed(ids_BL), self.param("second_type", nn.initializers.zeros, (self.width,))
        if token_types is not None:
            x_BLD += jnp.where(token_types[:, :, None] == 1, second_D[None, None, :], 0)
        return self.logits(x_BLD, ids_BL, lengths_B, train)
