"""Recurrent region embeddings (Johnson and Zhang, 2016)."""

import flax.linen as nn
import jax.numpy as jnp

from sentjax.models.foresight import PROJECTION_INIT, Guesses, foresight_loss
from sentjax.models.layers import Array, Embed, head, pool_over
from sentjax.models.options import Cell, Rate, Size
from sentjax.models.registry import register
from sentjax.models.rnn import Bidirectional


@register("region")
class RegionRNN(nn.Module):
    """Johnson and Zhang (2016): pooled recurrent states, which first learn to foresee the words beyond them."""

    vocab_size: int
    num_classes: int
    embed_dim: Size = 128
    hidden: Size = 128
    width: Size = 256
    cell: Cell = "gru"
    dropout: Rate = 0.3

    def setup(self) -> None:
        self.embed = Embed(self.vocab_size, self.embed_dim)
        self.recurrence = Bidirectional(self.hidden, self.cell)
        self.foresight = self.param("foresight", PROJECTION_INIT, (2, self.hidden, self.embed_dim))

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        states, _ = self.recurrence(self.embed(ids, lengths), lengths)
        regions = nn.relu(nn.Dense(self.width)(states))
        return head(pool_over(regions, lengths, "both"), self.num_classes, self.dropout, train)

    def language_loss(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        """[B]: how badly each direction's states foresee the words that they have yet to read."""
        words = self.embed(ids, lengths)
        states, _ = self.recurrence(words, lengths)
        forwards, backwards = jnp.split(states, 2, axis=-1)
        ahead = Guesses(forwards @ self.foresight[0])
        behind = Guesses(backwards @ self.foresight[1], reads_backwards=True)
        return foresight_loss([ahead, behind], words, ids, lengths)

    def layers_above(self, name: str) -> int:
        """How far a top-level parameter is from the head."""
        return {"embed": 2, "recurrence": 1}.get(name, 0)
