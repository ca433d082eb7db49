"""The layer that normalises its input first, which ModernBERT, GPT-2 and Llama share.

Axes: B texts, S positions, Q queries, D features, H heads, G heads of the keys, K features of a head, F = K / 2.
"""

import dataclasses
from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp

from sentjax.attention import attention, turn
from sentjax.models.layers import Array
from sentjax.models.transformers.base import ACTIVATIONS, Transformer


@dataclasses.dataclass(frozen=True)
class Style:
    """How the families' blocks differ.

    Attributes:
        key_heads: the heads of the keys and values, which may be fewer than the queries'.
        hidden: the features inside the feed-forward part.
        gated: whether those are multiplied by a second projection.
        norm: "layer" or "rms".
        biased: which of "query", "key", "value", "mix", "gate", "up", "down", "pooler" and "norm" have a bias.
    """

    heads: int
    key_heads: int
    head_size: int
    hidden: int
    activation: str
    gated: bool
    norm: str
    epsilon: float
    biased: tuple[str, ...]

    def dense(self, features: int, name: str) -> nn.Module:
        return nn.Dense(features, use_bias=name in self.biased, name=name)

    def normalizer(self, name: str) -> nn.Module:
        if self.norm == "rms":
            return nn.RMSNorm(self.epsilon, name=name)
        return nn.LayerNorm(self.epsilon, use_bias="norm" in self.biased, use_fast_variance=False, name=name)


class Memory(NamedTuple):
    """What one block's attention reads of some positions."""

    key_BSGK: Array
    value_BSGK: Array


class Sight(NamedTuple):
    """What attention needs to know of the positions. `angles_BSF` are rotary, and the rest are as for `attention`."""

    angles_BSF: Array | None = None
    visible_BS: Array | None = None
    bias_BQHS: Array | None = None


class Output(NamedTuple):
    x_BQD: Array
    memory: Memory


class Block(nn.Module):
    """Attention and a feed-forward part, each of which reads its normalised input and adds to it."""

    style: Style
    reach: int | None = None
    normalizes_first: bool = True

    @nn.compact
    def __call__(
        self, x_BSD: Array, sight: Sight, earlier: Memory | None = None, wanted_BQ: Array | None = None
    ) -> Output:
        """The keys of `earlier` come before the S positions' own. Only the `wanted` positions get an output."""
        style, width = self.style, x_BSD.shape[-1]

        def wanted(x_BSD: Array) -> Array:
            return x_BSD if wanted_BQ is None else jnp.take_along_axis(x_BSD, wanted_BQ[:, :, None], axis=1)

        def project(x_BSD: Array, heads: int, name: str) -> Array:
            return style.dense(heads * style.head_size, name)(x_BSD).reshape(*x_BSD.shape[:2], heads, -1)

        normal_BSD = style.normalizer("attention_norm")(x_BSD) if self.normalizes_first else x_BSD
        query_BQHK = project(wanted(normal_BSD), style.heads, "query")
        key_BSGK = project(normal_BSD, style.key_heads, "key")
        if sight.angles_BSF is not None:
            query_BQHK, key_BSGK = turn(query_BQHK, wanted(sight.angles_BSF)), turn(key_BSGK, sight.angles_BSF)
        memory = seen = Memory(key_BSGK, project(normal_BSD, style.key_heads, "value"))
        if earlier is not None:
            seen = Memory(*map(_prepend, earlier, memory))
        mixed_BQHK = attention(query_BQHK, *seen, sight.visible_BS, bias_BQHS=sight.bias_BQHS, reach=self.reach)
        x_BQD = wanted(x_BSD) + style.dense(width, "mix")(mixed_BQHK.reshape(*mixed_BQHK.shape[:2], -1))

        normal_BQD, activate = style.normalizer("feed_norm")(x_BQD), ACTIVATIONS[style.activation]
        hidden_BQD = style.dense(style.hidden, "up")(normal_BQD)
        if style.gated:
            hidden_BQD *= activate(style.dense(style.hidden, "gate")(normal_BQD))
        else:
            hidden_BQD = activate(hidden_BQD)
        return Output(x_BQD + style.dense(width, "down")(hidden_BQD), memory)


def _prepend(earlier_1SGK: Array, later_BSGK: Array) -> Array:
    earlier_BSGK = jnp.broadcast_to(earlier_1SGK, (len(later_BSGK), *earlier_1SGK.shape[1:]))
    return jnp.concatenate([earlier_BSGK, later_BSGK], axis=1)


class Blocks(Transformer):
    """A transformer of `Block`s, with the fields of their `Style` as its options. Dropout applies only to its head."""

    heads: int = 12
    key_heads: int = 12
    head_size: int = 64
    hidden: int = 3072
    activation: str = "gelu"
    gated: bool = True
    norm: str = "layer"
    epsilon: float = 1e-5
    biased: tuple[str, ...] = ()

    @property
    def style(self) -> Style:
        return Style(**{field.name: getattr(self, field.name) for field in dataclasses.fields(Style)})
