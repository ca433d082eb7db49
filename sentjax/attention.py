"""The attention layer. Occlusion recognises it in a model's jaxpr, and can then estimate the model's scores.

Axes: B texts, Q queries, S keys, H heads, G heads of the keys, K and V features of a head.
"""

from collections.abc import Callable
from types import FunctionType
from typing import cast

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

Array = jax.Array

# What a mask adds to a score. It is finite, so that a query with no visible key gives no NaN.
MASKED = -1e30


def mask_bias(visible: ArrayLike) -> Array:
    return jnp.where(visible, 0, jnp.float32(MASKED))


def _weights(query_BQHK: Array, key_BSHK: Array, query_bias_BQHS: Array, key_bias_BSHQ: Array) -> Array:
    """[B, H, Q, S]."""
    scores_BHQS = jnp.einsum("bqhk,bshk->bhqs", query_BQHK, key_BSHK)
    scores_BHQS += query_bias_BQHS.transpose(0, 2, 1, 3) + key_bias_BSHQ.transpose(0, 2, 3, 1)
    return jax.nn.softmax(scores_BHQS).astype(query_BQHK.dtype)


def _mix(weights_BHQS: Array, value_BSHV: Array) -> Array:
    return jnp.einsum("bhqs,bshv->bqhv", weights_BHQS, value_BSHV)


@jax.jit
def sentjax_attention(
    query_BQHK: Array, key_BSHK: Array, value_BSHV: Array, query_bias_BQHS: Array, key_bias_BSHQ: Array
) -> Array:
    """The call that occlusion looks for. Axis 1 of every argument is the position that it belongs to."""
    return _mix(_weights(query_BQHK, key_BSHK, query_bias_BQHS, key_bias_BSHQ), value_BSHV)


# What a jaxpr calls it. `jax.jit` keeps a function's name, though its stub does not say so.
ATTENTION_CALL = cast(FunctionType, sentjax_attention).__name__


def attention(
    query_BQHK: Array,
    key_BSGK: Array,
    value_BSGV: Array,
    visible_BS: Array | None = None,
    *,
    causal: bool = False,
    reach: int | None = None,
    bias_BQHS: Array | None = None,
    key_bias_BSHQ: Array | None = None,
    scale: float | None = None,
    dropout: Callable[[Array], Array] | None = None,
) -> Array:
    """[B, Q, H, V]: softmax attention. Apply `rotate` to the queries and keys first for rotary positions.

    Args:
        query_BQHK: the queries.
        key_BSGK: the keys. If G is less than H, each serves H / G neighbouring heads.
        value_BSGV: the values.
        visible_BS: which keys can be attended to. Give it to leave out padding, or to hide a word from all others.
        causal: whether a query sees only its own and earlier positions.
        reach: the farthest that a query sees on either side, for a sliding window.
        bias_BQHS: added to the scores. It may depend on the query's position and content. Any axis may be of size 1.
        key_bias_BSHQ: the same for a term that depends on the key's content.
        scale: the factor on the products, by default 1 / √K.
        dropout: applied to the weights, in training.
    """
    _, queries, heads, features = query_BQHK.shape
    query_BQHK *= features**-0.5 if scale is None else scale
    key_BSHK = jnp.repeat(key_BSGK, heads // key_BSGK.shape[2], axis=2)
    value_BSHV = jnp.repeat(value_BSGV, heads // value_BSGV.shape[2], axis=2)

    nothing = jnp.zeros((1, 1, 1, 1), jnp.float32)
    bias_BQHS = nothing if bias_BQHS is None else bias_BQHS
    key_bias_BSHQ = nothing if key_bias_BSHQ is None else key_bias_BSHQ
    distance_BQHS = jnp.arange(queries)[None, :, None, None] - jnp.arange(key_BSGK.shape[1])[None, None, None, :]
    if causal:
        bias_BQHS += mask_bias(distance_BQHS >= 0)
    if reach is not None:
        bias_BQHS += mask_bias(jnp.abs(distance_BQHS) <= reach)
    if visible_BS is not None:
        key_bias_BSHQ += mask_bias(visible_BS[:, :, None, None])

    if dropout is not None:
        return _mix(dropout(_weights(query_BQHK, key_BSHK, bias_BQHS, key_bias_BSHQ)), value_BSHV)
    return sentjax_attention(query_BQHK, key_BSHK, value_BSHV, bias_BQHS, key_bias_BSHQ)


def rotate(x_BSHK: Array, base: float = 10_000.0) -> Array:
    """Rotary positions (Su et al., 2021), which pair feature k with feature k + K / 2."""
    _, size, _, features = x_BSHK.shape
    return turn(x_BSHK, rotary_angles(size, rotary_frequencies(features, base)))


def rotary_frequencies(features: int, base: float) -> np.ndarray:
    """[K / 2]: the angle that each pair of features turns by from one position to the next."""
    return 1 / np.float32(base) ** (np.arange(0, features, 2, dtype=np.float32) / features)


def rotary_angles(size: int, frequencies_F: np.ndarray) -> Array:
    """[1, S, K / 2]: the angles of the first `size` positions."""
    return jnp.outer(jnp.arange(size), cast(Array, frequencies_F))[None]  # Its stub leaves out NumPy's arrays.


def turn(x_BSHK: Array, angles_BSF: Array) -> Array:
    """`rotate`, with the angle of each of the K / 2 pairs given for each position."""
    angles_BSHF = angles_BSF[:, :, None, :]
    cos, sin = jnp.cos(angles_BSHF).astype(x_BSHK.dtype), jnp.sin(angles_BSHF).astype(x_BSHK.dtype)
    first, second = jnp.split(x_BSHK, 2, axis=-1)
    return jnp.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)
