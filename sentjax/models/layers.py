"""Layers whose results do not depend on padding. Axes: B texts, L positions, D features, C classes."""

from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp

from sentjax.errors import check_choice
from sentjax.models import winograd

Array = jax.Array

EMBEDDING_INIT = nn.initializers.normal(0.05)


def valid(lengths_B: Array, size: int) -> Array:
    """[B, size, 1]: whether each position is inside its text."""
    return (jnp.arange(size)[None, :] < lengths_B[:, None])[:, :, None]


def mask(x_BLD: Array, lengths_B: Array) -> Array:
    """Zeroes the padding."""
    return jnp.where(valid(lengths_B, x_BLD.shape[1]), x_BLD, 0)


@jax.custom_jvp
def _largest(x_BLD: Array) -> Array:
    return x_BLD.max(axis=1)


@_largest.defjvp
def _largest_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    """JAX's own rule finds the winners by equality. But XLA may recompute them in another kernel, where a multiply-add
    rounds differently, so that nothing equals the maximum and the gradient is silently lost."""
    largest_BD = _largest(primals[0])
    winners_BLD = primals[0] >= (largest_BD - 1e-6 * jnp.abs(largest_BD) - 1e-7)[:, None]
    return largest_BD, jnp.where(winners_BLD, tangents[0], 0).sum(axis=1) / jnp.maximum(winners_BLD.sum(axis=1), 1)


def max_over(x_BLD: Array, lengths_B: Array) -> Array:
    """[B, D]: the maximum over each text's positions, or zeros for an empty text."""
    largest_BD = _largest(jnp.where(valid(lengths_B, x_BLD.shape[1]), x_BLD, -jnp.inf))
    return jnp.where(lengths_B[:, None] > 0, largest_BD, 0)


def mean_over(x_BLD: Array, lengths_B: Array) -> Array:
    """[B, D]: the mean over each text's positions, or zeros for an empty text."""
    return mask(x_BLD, lengths_B).sum(axis=1) / jnp.maximum(lengths_B, 1)[:, None]


def pool_over(x_BLD: Array, lengths_B: Array, pooling: str) -> Array:
    """Pools positions by "max", "mean" or "both", which concatenates the two."""
    poolings: dict[str, list[Callable[[Array, Array], Array]]]
    poolings = {"max": [max_over], "mean": [mean_over], "both": [max_over, mean_over]}
    check_choice("pooling", pooling, poolings)
    return jnp.concatenate([pool(x_BLD, lengths_B) for pool in poolings[pooling]], axis=-1)


@jax.custom_jvp
def _largest_of_run(x_BLRD: Array) -> Array:
    return x_BLRD.max(axis=2)


@_largest_of_run.defjvp
def _largest_of_run_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    """Follows the first winner of a short run, in one pass. JAX's own rule takes three, to share out ties."""
    values, slopes = jnp.unstack(primals[0], axis=2), jnp.unstack(tangents[0], axis=2)
    largest_BLD, slope_BLD = values[0], slopes[0]
    for value, slope in zip(values[1:], slopes[1:]):
        largest_BLD, slope_BLD = jnp.maximum(largest_BLD, value), jnp.where(value > largest_BLD, slope, slope_BLD)
    return largest_BLD, slope_BLD


def max_pool(x_BLD: Array, lengths_B: Array, size: int) -> tuple[Array, Array]:
    """Pools masked, non-negative features in runs of `size`, rounding up. Returns the new lengths too."""
    x_BLD = jnp.pad(x_BLD, ((0, 0), (0, -x_BLD.shape[1] % size), (0, 0)))
    return _largest_of_run(x_BLD.reshape(len(x_BLD), -1, size, x_BLD.shape[2])), -(-lengths_B // size)


def conv_relu(x_BLD: Array, lengths_B: Array, features: int, taps: int, train: bool = False) -> Array:
    """A convolution and a ReLU, from masked features to masked features. Call it inside a compact method.

    Only training may take Winograd's faster route, since occlusion has to see the convolution itself.
    """
    faster = (
        (lambda x, kernel, *_, **__: winograd.convolve(x, kernel)) if train and winograd.pays(x_BLD, taps) else None
    )
    return mask(nn.relu(nn.Conv(features, (taps,), conv_general_dilated=faster)(x_BLD)), lengths_B)


def head(x_BD: Array, num_classes: int, dropout: float, train: bool, hidden: int = 0) -> Array:
    """An optional hidden layer, dropout, and the logits. Call it inside a compact method."""
    if hidden:
        x_BD = nn.relu(nn.Dense(hidden)(x_BD))
    return nn.Dense(num_classes)(nn.Dropout(dropout, deterministic=not train)(x_BD))


def look_up(module: nn.Module, table_VD: Array, ids_BL: Array) -> Array:
    """The ids' vectors, through a `perturb` point. `init` skips it, or its variables would fit only one batch shape."""
    x_BLD = jnp.take(table_VD, ids_BL, axis=0, mode="clip").astype(jnp.promote_types(table_VD.dtype, jnp.float32))
    return x_BLD if module.is_initializing() else module.perturb("embeddings", x_BLD)


def blank_out(x_BLD: Array, ids_BL: Array, lengths_B: Array) -> Array:
    """Zeroes the embeddings of hidden words and of padding."""
    return jnp.where((ids_BL != 0)[:, :, None] & valid(lengths_B, ids_BL.shape[1]), x_BLD, 0)


class Embed(nn.Module):
    """Word vectors, with zeros for id 0 and at padding.

    Its output passes through `perturb`, which is where gradient methods and adversarial training reach it.
    """

    vocab_size: int
    features: int

    def setup(self) -> None:
        self.embedding = self.param("embedding", EMBEDDING_INIT, (self.vocab_size, self.features))

    @nn.compact
    def __call__(self, ids_BL: Array, lengths_B: Array) -> Array:
        return blank_out(look_up(self, self.embedding, ids_BL), ids_BL, lengths_B)


class MaskedBatchNorm(nn.Module):
    """Batch normalisation whose statistics leave out padding, and stay as they are if there is nothing else."""

    momentum: float = 0.9

    @nn.compact
    def __call__(self, x_BLD: Array, lengths_B: Array, train: bool) -> Array:
        size = x_BLD.shape[-1]
        stored = self.variable("batch_stats", "moments", lambda: jnp.stack([jnp.zeros(size), jnp.ones(size)]))
        mean, variance = stored.value[:, None, None, :]
        if train:
            count = lengths_B.sum()
            mean = mask(x_BLD, lengths_B).sum((0, 1), keepdims=True) / jnp.maximum(count, 1)
            variance = mask((x_BLD - mean) ** 2, lengths_B).sum((0, 1), keepdims=True) / jnp.maximum(count, 1)
            rate = jnp.where(count > 0, 1 - self.momentum, 0)
            stored.value += rate * (jnp.stack([mean, variance])[:, 0, 0] - stored.value)
        scale = self.param("scale", nn.initializers.ones, (1, 1, size))
        bias = self.param("bias", nn.initializers.zeros, (1, 1, size))
        return (x_BLD - mean) * (scale * jax.lax.rsqrt(variance + 1e-5)) + bias
