"""DeBERTa-v3 (He et al., 2023): BERT whose attention also matches each word's content with its distance from others.

Axes: B texts, S positions, Q queries, D features, H heads, K features of a head, R buckets of distances.
"""

from collections.abc import Callable

import flax.linen as nn
import jax.numpy as jnp
import numpy as np

from sentjax.attention import attention
from sentjax.models.layers import Array
from sentjax.models.registry import register
from sentjax.models.transformers.base import INIT
from sentjax.models.transformers.bert import BertLayer, BertLike


def _buckets(size: int, buckets: int, farthest: int) -> np.ndarray:
    """[S, S]: the bucket of a query's position minus a key's, from 0 to 2 * buckets - 1.

    Near distances have a bucket each, and those up to `farthest` share ones that widen geometrically.
    """
    near = buckets // 2
    distance = np.subtract.outer(np.arange(size), np.arange(size))
    growth = np.log(np.maximum(np.abs(distance), near).astype(np.float32) / near)
    far = near + np.ceil(growth / np.log(np.float32((farthest - 1) / near)) * (near - 1))
    signed = np.where(np.abs(distance) <= near, distance, np.sign(distance) * far)
    return np.clip(signed + buckets, 0, 2 * buckets - 1).astype(np.int32)


class _Layer(BertLayer):
    @nn.nowrap
    def attend(
        self, x_BQD: Array, x_BSD: Array, visible_BS: Array, drop: Callable[[Array], Array], *more: Array
    ) -> Array:
        distances_RD, bucket_SS = more
        width, bucket_QS = x_BSD.shape[-1], bucket_SS[: x_BQD.shape[1]]
        query, key, value = (nn.Dense(width, name=name) for name in ("query", "key", "value"))

        def by_head(x: Array) -> Array:
            return x.reshape(*x.shape[:-1], self.heads, -1)

        scale = (3 * width / self.heads) ** -0.5  # A score is the sum of three products.
        query_BQHK, key_BSHK = by_head(query(x_BQD)), by_head(key(x_BSD))
        distances_RD = drop(distances_RD)
        of_query_BQHR = jnp.einsum("bqhk,rhk->bqhr", query_BQHK, scale * by_head(key(distances_RD)))
        of_key_BSHR = jnp.einsum("bshk,rhk->bshr", key_BSHK, scale * by_head(query(distances_RD)))
        return attention(
            query_BQHK,
            key_BSHK,
            by_head(value(x_BSD)),
            visible_BS,
            bias_BQHS=jnp.take_along_axis(of_query_BQHR, bucket_QS[None, :, None, :], axis=3, mode="clip"),
            key_bias_BSHQ=jnp.take_along_axis(of_key_BSHR, bucket_QS.T[None, :, None, :], axis=3, mode="clip"),
            scale=scale,
            dropout=drop if self.dropout else None,
        )


@register("deberta", listed=False)
class Deberta(BertLike):
    """It has no absolute positions. There are `buckets` for the distances on each side, out to `farthest`."""

    buckets: int = 256
    farthest: int = 512

    @nn.nowrap
    def backbone(self, x_BSD: Array, ids_BS: Array, lengths_B: Array, train: bool) -> Array:
        bucket_SS = _buckets(ids_BS.shape[1], self.buckets, self.farthest)
        first, last = bucket_SS.min(), bucket_SS.max()  # A short text reaches few of the buckets.
        distances_RD = self.param("distances", INIT, (2 * self.buckets, self.width))[first : last + 1]
        normalize = nn.LayerNorm(self.epsilon, use_fast_variance=False, dtype=x_BSD.dtype, name="distances_norm")
        return self.stack(_Layer, x_BSD, lengths_B, train, normalize(distances_RD), jnp.asarray(bucket_SS - first))
