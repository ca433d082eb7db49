"""ULMFiT (Howard and Ruder, 2018): an AWD-LSTM that is first a language model, and then a classifier."""

import flax.linen as nn
import jax.numpy as jnp
import optax

from sentjax.models.foresight import PROJECTION_INIT, Guesses, foresight_loss
from sentjax.models.layers import Array, Embed, head, mean_over, pool_over
from sentjax.models.options import Rate, Size, Weight
from sentjax.models.registry import register
from sentjax.models.rnn import Recurrent


@register("ulmfit")
class ULMFiT(nn.Module):
    """Howard and Ruder (2018): an AWD-LSTM language model, fine-tuned under concat pooling.

    `dropout` scales all the rates of Merity et al. (2018) together. Dropping words is left to the training loop.
    `foresight` weighs a second loss in pretraining. Without it, a small model learns grammar and little else.
    """

    vocab_size: int
    num_classes: int
    embed_dim: Size = 64
    hidden: Size = 128
    depth: Size = 2
    dropout: Rate = 0.3
    foresight: Weight = 0.0

    language_options = ("foresight",)

    def setup(self) -> None:
        self.embed = Embed(self.vocab_size, self.embed_dim)
        sizes = [self.hidden] * (self.depth - 1) + [self.embed_dim]
        self.lstm = [Recurrent(size, weight_dropout=0.5 * self.dropout) for size in sizes]
        self.drop = nn.Dropout(0.4 * self.dropout, broadcast_dims=(1,))  # One mask for all of a text's steps.
        self.word_bias = self.param("word_bias", nn.initializers.zeros, (1, 1, self.vocab_size))
        if self.foresight:
            self.projection = self.param("projection", PROJECTION_INIT, (self.embed_dim, self.embed_dim))

    def encode(self, ids: Array, lengths: Array, train: bool) -> tuple[Array, Array]:
        """The top layer's states [B, L, D], and its last one."""
        x = self.embed(ids, lengths)
        for layer in self.lstm:
            x, last = layer(self.drop(x, deterministic=not train), lengths, train)
        return x, last

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        states, last = self.encode(ids, lengths, train)
        features = jnp.concatenate([last, pool_over(states, lengths, "both")], axis=-1)
        return head(features, self.num_classes, 0.3 * self.dropout, train, hidden=50)

    def language_loss(self, ids: Array, lengths: Array, train: bool = False) -> Array:
        """[B]: the mean cross-entropy of each next word, under a decoder tied to the embeddings.

        Training adds penalties on the size of the states and of their changes, and the loss of foresight.
        """
        states, _ = self.encode(ids, lengths, train)
        logits = self.drop(states[:, :-1], deterministic=not train) @ self.embed.embedding.T + self.word_bias
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, ids[:, 1:])
        if train:
            losses += (2 * states[:, 1:] ** 2 + jnp.diff(states, axis=1) ** 2).mean(axis=-1)
        loss = mean_over(losses[:, :, None], lengths - 1)[:, 0]
        if train and self.foresight:
            guesses = Guesses(states @ self.projection)
            loss += self.foresight * foresight_loss([guesses], self.embed(ids, lengths), ids, lengths)
        return loss

    def layers_above(self, name: str) -> int:
        """How far a top-level parameter is from the head, which sets its learning rate and when it thaws."""
        stack = ["embed", *(f"lstm_{layer}" for layer in range(self.depth))]
        if name not in stack:
            return 0
        return min(len(stack) - stack.index(name), self.depth)  # The embedding goes with the lowest LSTM.
