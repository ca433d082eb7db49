"""One attention layer, for the followed rows of many variants, and what leaks from them to the other positions.

Take a query j that a variant does not follow, with unoccluded weights p and output m. The followed keys n change its
unnormalised weights from p_n to w_n, and their values from u_n to v_n. Its output then changes by exactly

    sum_n [w_n (v_n - m) - p_n (u_n - m)] / (1 + sum_n [w_n - p_n])

The softmax is not linearised, since it saturates. The product of that change with the gradient needs only products of
vectors, so no change is formed. Axes: V variants, N rows, J queries, S keys, H heads, K features of a head,
T tiles of rows, R rows of a tile, A rows around a tile.
"""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp

from sentjax.attention import MASKED
from sentjax.occlusion.rows import Followed
from sentjax.occlusion.values import Array

_TILE = 32
_ABSENT = 4 * MASKED  # Below any score that masks can make.
_LARGEST_SCORE = 30.0  # Over the unoccluded total. Its exponential and that one's square still fit in float32.
_LEAST_TOTAL = 1e-4  # Below this, 1 - sum(p) is mostly rounding.


class Operands(NamedTuple):
    """The arguments of `sentjax_attention` for one text, with the axes [H, positions or rows, ...]."""

    query: Array
    key: Array
    value: Array
    query_bias: Array
    key_bias: Array


class Layer(NamedTuple):
    """An unoccluded layer: its `weights` [H, J, S], the logs [H, J] of their totals, and its `output` [H, J, K]."""

    operands: Operands
    weights: Array
    log_total: Array
    output: Array

    @classmethod
    def of(cls, operands: Operands) -> "Layer":
        scores_HJS = operands.query @ operands.key.mT + operands.query_bias + operands.key_bias.mT
        weights_HJS = jax.nn.softmax(scores_HJS)
        output_HJK = weights_HJS.astype(operands.value.dtype) @ operands.value
        # The largest weight is exp(largest score) over the total.
        return cls(operands, weights_HJS, scores_HJS.max(axis=2) - jnp.log(weights_HJS.max(axis=2)), output_HJK)


class Leak(NamedTuple):
    """For each variant and query, [V, J]: the first-order `effect` of its change, and the `risk` of trusting that."""

    effect: Array
    risk: Array


def _pick(array_HND: Array, index: Array) -> Array:
    """[H, *index, D], or the array itself if it has one row for all. Flat rows spare XLA a transposed copy."""
    heads, count, features = array_HND.shape
    if count == 1 and index.ndim == 1:
        return array_HND
    first_rows = jnp.expand_dims(count * jnp.arange(heads), range(1, 1 + index.ndim))
    return jnp.take(array_HND.reshape(-1, features), first_rows + index.clip(0, count - 1)[None], axis=0, mode="clip")


def _by_variant(values_HNJ: Array, followed: Followed) -> Array:
    """[H, V, J]: the sum over each variant's rows."""
    heads, variants = len(values_HNJ), len(followed.place)
    segment_HN = (variants + 1) * jnp.arange(heads)[:, None] + followed.variant[None, :]
    flat = jax.lax.collapse(values_HNJ, 0, 2)
    sums = jax.ops.segment_sum(flat, segment_HN.ravel(), heads * (variants + 1), indices_are_sorted=True)
    return sums.reshape(heads, variants + 1, -1)[:, :variants]


def _over_heads(values_H: Array) -> Array:
    """On a CPU, XLA sums over a first axis ten times more slowly than it adds its slices."""
    return functools.reduce(jnp.add, jnp.unstack(values_H))


def _dot(first: Array, second: Array) -> Array:
    return (first * second).sum(axis=-1, keepdims=True, dtype=jnp.float32)


def leak(layer: Layer, gradient_HJK: Array, rows: Operands, followed: Followed) -> Leak:
    """What the followed rows do to every query's output. The result means nothing for a query that is followed."""
    base, position_N = layer.operands, followed.position
    scores_HNJ = rows.key @ base.query.mT + rows.key_bias + _pick(base.query_bias.mT, position_N)
    new_HNJ = jnp.exp(jnp.minimum(scores_HNJ - layer.log_total[:, None, :], _LARGEST_SCORE))
    old_HNJ = _pick(layer.weights.mT, position_N)
    total_HVJ = jnp.maximum(1 + _by_variant(new_HNJ - old_HNJ, followed), _LEAST_TOTAL)

    def along(vectors_HJK: Array) -> tuple[Array, Array]:
        """[H, N, J] twice: (v - m) · vector, and (u - m) · vector."""
        centre_H1J = _dot(layer.output, vectors_HJK).mT
        return rows.value @ vectors_HJK.mT - centre_H1J, _pick(base.value @ vectors_HJK.mT, position_N) - centre_H1J

    new_along_HNJ, old_along_HNJ = along(gradient_HJK)
    effect_HVJ = _by_variant(new_HNJ * new_along_HNJ - old_HNJ * old_along_HNJ, followed) / total_HVJ

    # The square of each row's own term, from (v - m) · (u - m) = v · u - m · m - (v - m) · m - (u - m) · m.
    # The products of different rows' terms are left out, since only the order of the risks matters.
    new_HNK, old_HNK, output_H1J = rows.value, _pick(base.value, position_N), _dot(layer.output, layer.output).mT
    new_along_HNJ, old_along_HNJ = along(layer.output)
    square_HNJ = new_HNJ**2 * (_dot(new_HNK, new_HNK) - output_H1J - 2 * new_along_HNJ)
    square_HNJ += old_HNJ**2 * (_dot(old_HNK, old_HNK) - output_H1J - 2 * old_along_HNJ)
    square_HNJ -= 2 * new_HNJ * old_HNJ * (_dot(new_HNK, old_HNK) - output_H1J - new_along_HNJ - old_along_HNJ)

    # A risk is ‖change‖² × ‖gradient‖, with each head counted by its share of the squared gradient.
    slope_H1J = _dot(gradient_HJK, gradient_HJK).mT
    weight_H1J = slope_H1J * jax.lax.rsqrt(_over_heads(slope_H1J) + jnp.finfo(jnp.float32).tiny)[None]
    risk_VJ = _over_heads(_by_variant(square_HNJ, followed) / total_HVJ**2 * weight_H1J)
    return Leak(_over_heads(effect_HVJ), jnp.maximum(risk_VJ, 0))


def attend(layer: Layer, rows: Operands, followed: Followed, most: int) -> Array:
    """[H, N, K]: the followed rows' outputs. No variant has over `most` rows.

    A row attends to the rows of its own variant, which are its neighbours in the list, and elsewhere to the unoccluded
    keys.
    """
    base, count = layer.operands, len(followed.variant)
    row_TR = jnp.arange(-(-count // _TILE) * _TILE).reshape(-1, _TILE)
    # A tile's siblings lie from the first row of its first variant to the last row of its last.
    first_T = jnp.searchsorted(followed.variant, followed.variant[row_TR[:, 0]], method="compare_all")
    around_TA = first_T[:, None] + jnp.arange(min(_TILE + 2 * (most - 1), count))[None, :]

    def between(bias_HNL: Array, first_TX: Array, second_TY: Array) -> Array:
        """[H, T, X, Y]: the first rows' bias for the positions of the second."""
        bias_HTXL = _pick(bias_HNL, first_TX)
        if bias_HNL.shape[2] == 1:
            return bias_HTXL
        return jnp.take_along_axis(bias_HTXL, followed.position[second_TY][None, :, None, :], axis=3, mode="clip")

    near_HTRA = (_pick(rows.key, around_TA) @ _pick(rows.query, row_TR).mT).mT
    near_HTRA += between(rows.query_bias, row_TR, around_TA) + between(rows.key_bias, around_TA, row_TR).mT
    is_sibling_TRA = followed.variant[row_TR][:, :, None] == followed.variant[around_TA][:, None, :]
    near_HTRA = jnp.where((is_sibling_TRA & (around_TA < count)[:, None, :])[None], near_HTRA, _ABSENT)

    far_HNS = rows.query @ base.key.mT + rows.query_bias + _pick(base.key_bias.mT, followed.position)
    far_HNS = jnp.where(followed.chosen[followed.variant][None], _ABSENT, far_HNS)

    def untiled(array_HTR: Array) -> Array:
        return jax.lax.collapse(array_HTR, 1, 3)[:, :count]

    largest_HN1 = jnp.maximum(far_HNS.max(axis=2, keepdims=True), untiled(near_HTRA.max(axis=3, keepdims=True)))
    far_HNS = jnp.exp(far_HNS - largest_HN1)
    near_HTRA = jnp.exp(near_HTRA - _pick(largest_HN1, row_TR))
    total_HN1 = far_HNS.sum(axis=2, keepdims=True) + untiled(near_HTRA.sum(axis=3, keepdims=True))
    dtype = base.value.dtype
    mixed_HNK = far_HNS.astype(dtype) @ base.value + untiled(near_HTRA.astype(dtype) @ _pick(rows.value, around_TA))
    return (mixed_HNK / total_HN1).astype(dtype)
