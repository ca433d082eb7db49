"""ModernBERT (Warner et al., 2024). Axes: B texts, S positions, D features, F pairs of a head's features."""

import flax.linen as nn

from sentjax.attention import rotary_angles, rotary_frequencies
from sentjax.models.layers import Array, mean_over, valid
from sentjax.models.registry import register
from sentjax.models.transformers.base import ACTIVATIONS, INIT, checkpointed
from sentjax.models.transformers.blocks import Block, Blocks, Sight


@register("modernbert", listed=False)
class ModernBert(Blocks):
    """The `local_layers` see `reach` positions to each side, and the others see all. Each kind has its rotary base.

    `pooling` is "cls" for the first position, or "mean".
    """

    local_layers: tuple[int, ...] = ()
    reach: int = 64
    local_base: float = 10_000.0
    global_base: float = 160_000.0
    pooling: str = "cls"
    pooler_activation: str = "gelu"

    @nn.nowrap
    def backbone(self, x_BSD: Array, ids_BS: Array, lengths_B: Array, train: bool) -> Array:
        size, make_block = ids_BS.shape[1], checkpointed(Block, x_BSD)
        visible_BS = valid(lengths_B, size)[:, :, 0]
        x_BSD = self.style.normalizer("norm")(x_BSD)
        for number in range(self.layers):
            is_local = number in self.local_layers
            frequencies_F = rotary_frequencies(self.head_size, self.local_base if is_local else self.global_base)
            block = make_block(self.style, self.reach if is_local else None, number > 0, name=f"layer_{number}")
            x_BSD = block(x_BSD, Sight(rotary_angles(size, frequencies_F), visible_BS)).x_BQD
        x_BSD = self.style.normalizer("final_norm")(x_BSD)
        return mean_over(x_BSD, lengths_B) if self.pooling == "mean" else x_BSD[:, 0]

    @nn.nowrap
    def head(self, x_BD: Array, train: bool) -> Array:
        pooled_BD = ACTIVATIONS[self.pooler_activation](self.style.dense(self.width, "pooler")(x_BD))
        pooled_BD = nn.Dropout(self.dropout, deterministic=not train)(self.style.normalizer("pooler_norm")(pooled_BD))
        return nn.Dense(self.num_classes, kernel_init=INIT, name="head")(pooled_BD)
