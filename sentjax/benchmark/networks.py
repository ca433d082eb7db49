"""Networks in stock Flax, which stand for models that sentjax has never seen. Axes: B texts, L tokens, D features."""

from typing import cast

import flax.linen as nn
import jax
import jax.numpy as jnp

Array = jax.Array


class Network(nn.Module):
    """An embedding, `depth` layers, a pool over positions, and a dense layer."""

    vocab_size: int
    num_classes: int
    width: int = 128
    depth: int = 2

    @nn.compact
    def __call__(self, ids: Array, lengths: Array) -> Array:
        x_BLD = self.layers(nn.Embed(self.vocab_size, self.width)(ids), lengths)
        return nn.Dense(self.num_classes)(self.pool(x_BLD, lengths))

    def layers(self, x_BLD: Array, lengths_B: Array) -> Array:
        for _ in range(self.depth):
            x_BLD = nn.relu(nn.Conv(self.width, (3,))(x_BLD))
        return x_BLD

    def pool(self, x_BLD: Array, lengths_B: Array) -> Array:
        return x_BLD.max(axis=1)


class DilatedCNN(Network):
    """Residual blocks of layer normalisation and a dilated convolution."""

    width: int = 64
    depth: int = 3

    def layers(self, x_BLD: Array, lengths_B: Array) -> Array:
        for block in range(self.depth):
            x_BLD += nn.relu(nn.Conv(self.width, (3,), kernel_dilation=2**block)(nn.LayerNorm()(x_BLD)))
        return x_BLD


class _Block(nn.Module):
    @nn.compact
    def __call__(self, x_BLD: Array) -> tuple[Array, None]:
        return x_BLD + nn.relu(nn.Conv(x_BLD.shape[-1], (3,))(x_BLD)), None


class ScannedCNN(Network):
    """Residual convolutions, stacked by `nn.scan`."""

    depth: int = 4

    def layers(self, x_BLD: Array, lengths_B: Array) -> Array:
        blocks = nn.scan(_Block, variable_axes={"params": 0}, split_rngs={"params": True}, length=self.depth)
        return blocks()(x_BLD)[0]


class LogSumExpCNN(Network):
    def pool(self, x_BLD: Array, lengths_B: Array) -> Array:
        return nn.logsumexp(x_BLD, axis=1)


class DeviationCNN(Network):
    def pool(self, x_BLD: Array, lengths_B: Array) -> Array:
        return x_BLD.std(axis=1)


class LastTokenCNN(Network):
    def pool(self, x_BLD: Array, lengths_B: Array) -> Array:
        return x_BLD[jnp.arange(len(x_BLD)), lengths_B - 1]


class BidirectionalLSTM(Network):
    """Flax's own bidirectional layer, which flips each text within its length."""

    depth: int = 1

    def layers(self, x_BLD: Array, lengths_B: Array) -> Array:
        for _ in range(self.depth):
            forward, backward = (nn.RNN(nn.OptimizedLSTMCell(self.width)) for _ in range(2))
            x_BLD = cast(Array, nn.Bidirectional(forward, backward)(x_BLD, seq_lengths=lengths_B))
        return x_BLD


class Transformer(Network):
    """Blocks of self-attention and a feed-forward layer, then the mean over positions."""

    width: int = 64

    def mask(self, distances_11LL: Array) -> Array | None:
        """Which keys a query sees, given how far each lies before it."""
        return None

    def layers(self, x_BLD: Array, lengths_B: Array) -> Array:
        x_BLD += self.param("positions", nn.initializers.normal(0.1), (1, *x_BLD.shape[1:]))
        positions_L = jnp.arange(x_BLD.shape[1])
        mask = self.mask(positions_L[None, None, :, None] - positions_L[None, None, None, :])
        for _ in range(self.depth):
            x_BLD += nn.MultiHeadDotProductAttention(num_heads=2)(nn.LayerNorm()(x_BLD), mask=mask)
            x_BLD += nn.Dense(self.width)(nn.gelu(nn.Dense(4 * self.width)(nn.LayerNorm()(x_BLD))))
        return x_BLD

    def pool(self, x_BLD: Array, lengths_B: Array) -> Array:
        return x_BLD.mean(axis=1)


class SlidingTransformer(Transformer):
    width: int = 128

    def mask(self, distances_11LL: Array) -> Array:
        return jnp.abs(distances_11LL) <= 4


class CausalTransformer(Transformer):
    width: int = 128

    def mask(self, distances_11LL: Array) -> Array:
        return distances_11LL >= 0


NETWORKS: dict[str, type[Network]] = {
    "dilated_cnn": DilatedCNN,
    "scanned_cnn": ScannedCNN,
    "logsumexp_cnn": LogSumExpCNN,
    "deviation_cnn": DeviationCNN,
    "last_token_cnn": LastTokenCNN,
    "flax_bilstm": BidirectionalLSTM,
    "transformer": Transformer,
    "sliding_transformer": SlidingTransformer,
    "causal_transformer": CausalTransformer,
}
