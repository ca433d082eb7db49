"""Causal language models, GPT-2 and Llama, with a classifier's head or with answers to a prompt.

Axes: B texts, S positions, Q queries, R positions that the head reads, D features, V pieces, C classes.
"""

from collections.abc import Sequence

import flax.linen as nn
import jax.numpy as jnp
import numpy as np

from sentjax.attention import mask_bias
from sentjax.models.layers import Array, valid
from sentjax.models.registry import register
from sentjax.models.transformers import prefixes
from sentjax.models.transformers.base import INIT, checkpointed
from sentjax.models.transformers.blocks import Block, Blocks, Sight
from sentjax.models.transformers.places import Places, Tail, sees
from sentjax.types import Variables


@register("decoder", listed=False)
class Decoder(Blocks):
    """Its head reads the last visible position. The last id is no piece: it marks a position that nothing attends to.

    Positions are rotary if there are `frequencies`, and otherwise learnt.
    """

    frequencies: tuple[float, ...] = ()

    @property
    def hidden_id(self) -> int:
        return self.vocab_size - 1

    @property
    def tail(self) -> Tail:
        return Tail.of(())

    @nn.nowrap
    def placed(self, x_BSD: Array, positions_BS: np.ndarray | Array) -> Array:
        if self.frequencies:
            return x_BSD
        return x_BSD + jnp.take(self.param("positions", INIT, (self.context, self.width)), positions_BS, axis=0)

    @nn.nowrap
    def angles(self, positions_BS: np.ndarray | Array) -> Array | None:
        if not self.frequencies:
            return None
        return jnp.asarray(positions_BS)[:, :, None] * np.array(self.frequencies, np.float32)[None, None, :]

    @nn.nowrap
    def backbone(self, x_BSD: Array, ids_BS: Array, lengths_B: Array, train: bool) -> Array:
        """[B, R, D]."""
        size, make_block = ids_BS.shape[1], checkpointed(Block, x_BSD)
        places = self.tail.places(jnp.arange(size)[None, :], lengths_B[:, None])
        visible_BS = valid(lengths_B, size)[:, :, 0] & (ids_BS != self.hidden_id)
        sight = Sight(self.angles(places.position), visible_BS, mask_bias(sees(places, places))[:, :, None, :])
        x_BSD = self.placed(x_BSD, places.position)
        for number in range(self.layers):
            x_BSD = make_block(self.style, name=f"layer_{number}")(x_BSD, sight).x_BQD

        # Only a text's own pieces can be hidden, so the end is fixed if anything comes after them.
        ends_B = lengths_B if self.after else jnp.where(visible_BS, jnp.arange(1, size + 1)[None, :], 0).max(axis=1)
        reads_BR = ends_B[:, None] + np.arange(-self.tail.reads, 0)[None, :]
        x_BRD = jnp.take_along_axis(x_BSD, reads_BR[:, :, None], axis=1, mode="clip")
        return jnp.where(ends_B[:, None, None] > 0, self.style.normalizer("final_norm")(x_BRD), 0)

    @nn.nowrap
    def head(self, x_BRD: Array, train: bool) -> Array:
        x_BD = nn.Dropout(self.dropout, deterministic=not train)(x_BRD[:, 0])
        return nn.Dense(self.num_classes, use_bias=False, kernel_init=INIT, name="head")(x_BD)

    @nn.compact
    def enter(self, ids_BS: Array, places: Places) -> Array:
        """[B, S, D]: the first block's input."""
        x_BSD = jnp.take(self.get_variable("params", "embedding"), ids_BS, axis=0)
        return self.placed(x_BSD.astype(jnp.float32), places.position)

    @nn.compact
    def leave(self, x_BRD: Array) -> Array:
        """[B, C]: the logits, from the last block's output."""
        return self.head(self.style.normalizer("final_norm")(x_BRD), train=False)

    @nn.nowrap
    def run_variants(self, variables: Variables, original: np.ndarray, variants: Sequence[np.ndarray]) -> np.ndarray:
        return prefixes.run_variants(self, variables, original, variants)


@register("prompted", listed=False)
class Prompted(Decoder):
    """A class's logit is the log-probability that the pieces of its answer come next, up to a term that all share.

    The ids end with the `Tail` of the `answers`. If `tied`, the embeddings also score the next piece.
    """

    answers: tuple[tuple[int, ...], ...] = ()
    tied: bool = True

    @property
    def tail(self) -> Tail:
        return Tail.of(self.answers)

    @nn.nowrap
    def head(self, x_BRD: Array, train: bool) -> Array:
        if self.tied:
            table_VD: Array = self.get_variable("params", "embedding")
        else:
            table_VD = self.param("unembedding", INIT, (self.vocab_size, self.width))
        if self.tail.reads == 1:  # The softmax's total is then the shared term, so no other piece need be scored.
            return x_BRD[:, 0] @ table_VD[np.array(self.answers)[:, 0]].T
        # GPT-2's logits share a term of about -100. The softmax ignores it, but it would cost float32 a digit.
        centred_VD = table_VD - table_VD[self.answers[0][0]][None, :].astype(jnp.float32)
        chances_BRV = nn.log_softmax(jnp.einsum("brd,vd->brv", x_BRD, centred_VD)[:, :, : self.hidden_id])
        totals = [
            chances_BRV[:, np.array(self.tail.predictors(number)), np.array(pieces)].sum(axis=1)
            for number, pieces in enumerate(self.answers)
        ]
        return jnp.stack(totals, axis=1)
