"""What every transformer shares: embeddings, windows over a long text, and the shapes that suit it.

Axes: B texts, L pieces, W windows, S positions of a window, D features, C classes.
"""

from collections.abc import Callable
from typing import Self

import flax.linen as nn
import jax
import jax.numpy as jnp

from sentjax.batching import Economy
from sentjax.models.layers import Array, look_up
from sentjax.models.linen import Declared
from sentjax.models.windows import Windows

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": lambda x: x * (0.5 + 0.5 * jax.lax.erf(x * 0.5**0.5)),  # nn.gelu goes through erfc, which is slower.
    "gelu_new": nn.gelu,
    "gelu_pytorch_tanh": nn.gelu,
    "relu": nn.relu,
    "silu": nn.silu,
    "tanh": nn.tanh,
}
INIT = nn.initializers.normal(0.02)
_KEPT_POSITIONS = 2048  # With more in a batch, a gradient recomputes each layer's activations to save memory.


class Transformer(nn.Module, Declared):
    """A `backbone` and a `head`, which a subclass defines for one window of at most `context` positions.

    The ids include the special tokens or the prompt: `before` of them at the start, and `after` at the end.
    The weights may be kept in bfloat16, and the arithmetic is still in float32.
    """

    vocab_size: int
    num_classes: int
    layers: int
    width: int
    context: int
    before: int = 1
    after: int = 1
    dropout: float = 0.1

    # A position costs so much that fine steps of padding are worth their compilations.
    economy = Economy(full=1024, small=160, slack=80, compilation=2000, rungs=4, least=8, handful=1, texts=64)
    # Attention mixes every position, so exact scores gain most from sharing batches between texts.
    engine = "rerun"

    @property
    def windows(self) -> Windows:
        return Windows(self.context, self.before, self.after)

    def backbone(self, x_BSD: Array, ids_BS: Array, lengths_B: Array, train: bool) -> Array:
        """What the head reads of a window, usually [B, D], from the embeddings of its ids."""
        raise NotImplementedError

    def head(self, x_BD: Array, train: bool) -> Array:
        """[B, C]: the logits."""
        raise NotImplementedError

    @nn.compact
    def __call__(self, ids_BL: Array, lengths_B: Array, train: bool = False) -> Array:
        return self.logits(self.embed(ids_BL), ids_BL, lengths_B, train)

    @nn.nowrap
    def embed(self, ids_BL: Array) -> Array:
        return look_up(self, self.param("embedding", INIT, (self.vocab_size, self.width)), ids_BL)

    @nn.nowrap
    def logits(self, x_BLD: Array, ids_BL: Array, lengths_B: Array, train: bool) -> Array:
        """[B, C]: the mean over each text's windows."""
        if ids_BL.shape[1] <= self.context:
            return self.head(self.backbone(x_BLD, ids_BL, lengths_B, train), train)

        windows, lengths_B = self.windows, jnp.asarray(lengths_B)
        count_B = windows.count(lengths_B)

        def add_window(self: Self, total_BC: Array, number: Array) -> tuple[Array, None]:
            at_BS = windows.source(lengths_B[:, None], number, jnp.arange(self.context)[None, :])
            x_BSD = jnp.take_along_axis(x_BLD, at_BS[:, :, None], axis=1, mode="clip")
            ids_BS = jnp.take_along_axis(ids_BL, at_BS, axis=1, mode="clip")
            logits_BC = self.head(self.backbone(x_BSD, ids_BS, windows.length(lengths_B, number), train), train)
            return total_BC + jnp.where((number < count_B)[:, None], logits_BC, 0), None

        add_all = nn.scan(add_window, variable_broadcast="params", split_rngs={"params": False, "dropout": True})
        numbers_W = jnp.arange(windows.count(ids_BL.shape[1]))
        total_BC, _ = add_all(self, jnp.zeros((len(ids_BL), self.num_classes)), numbers_W)
        return total_BC / count_B[:, None]


def checkpointed(layer: type[nn.Module], x_BSD: Array) -> type[nn.Module]:
    """The layer, made to recompute its activations in a gradient if this batch is large."""
    return nn.remat(layer) if x_BSD.shape[0] * x_BSD.shape[1] > _KEPT_POSITIONS else layer
