"""Layers that work within each sentence of a text, without padding the sentences to one length.

Axes: B texts, L positions, S sentences, H heads, D features, N blocks of W positions.
"""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp

from sentjax.models.layers import Array, valid

_CROWD = 4  # Of the ends in one block of this many positions only the last counts, which bounds S.
_OUTSIDE = -1e9


class Groups(NamedTuple):
    """Runs of neighbouring positions. `number` [B, L] is each position's run, and is `size` at padding."""

    number: Array
    size: int

    @classmethod
    def of_sentences(cls, ends_BL: Array, lengths_B: Array) -> Self:
        """From a reader's `sentence_ends`. A sentence of under four words may join the one before it."""
        texts, positions = ends_BL.shape
        at_BL, last_B1 = jnp.arange(positions)[None, :], lengths_B[:, None] - 1
        is_end_BL = ((ends_BL != 0) & (at_BL < last_B1)) | (at_BL == last_B1)
        is_end_BNW = jnp.pad(is_end_BL, ((0, 0), (0, -positions % _CROWD))).reshape(texts, -1, _CROWD)
        is_last_BNW = is_end_BNW & (jax.lax.cumsum(is_end_BNW.astype(int), axis=2, reverse=True) == 1)
        counted_BL = is_last_BNW.reshape(texts, -1)[:, :positions].astype(int)
        size = is_end_BNW.shape[1]
        return cls(jnp.where(at_BL <= last_B1, counted_BL.cumsum(axis=1) - counted_BL, size), size)

    @classmethod
    def whole(cls, lengths_B: Array, positions: int) -> Self:
        """Each text as one run."""
        return cls(jnp.where(valid(lengths_B, positions)[:, :, 0], 0, 1), 1)

    @property
    def counts(self) -> Array:
        """[B]: the runs in each text."""
        return jnp.where(self.number < self.size, self.number + 1, 0).max(axis=1)

    @property
    def starts(self) -> Array:
        """[B, L]: whether a position is the first of its run."""
        return jnp.diff(self.number, axis=1, prepend=-1) != 0

    @property
    def ends(self) -> Array:
        """[B, L]: whether a position is the last of its run."""
        return jnp.diff(self.number, axis=1, append=-1) != 0

    @property
    def places(self) -> Array:
        """[B, L]: how far each position is from the start of its run."""
        at_BL = jnp.arange(self.number.shape[1])[None, :]
        return at_BL - jax.lax.cummax(jnp.where(self.starts, at_BL, 0), axis=1)

    def total(self, x_BLD: Array) -> Array:
        """[B, S, D]: the sum over each run."""
        return jax.vmap(lambda x, number: jax.ops.segment_sum(x, number, self.size))(x_BLD, self.number)

    def spread(self, x_BSD: Array) -> Array:
        """[B, L, D]: each run's value at all its positions, and zeros at padding."""
        return jnp.take_along_axis(x_BSD, self.number[:, :, None], axis=1, mode="fill", fill_value=0)

    def softmax(self, scores_BLH: Array) -> Array:
        """Weights that add up to 1 in each run, and are 0 at padding."""
        largest = jax.vmap(lambda scores, number: jax.ops.segment_max(scores, number, self.size))
        shifted_BLH = scores_BLH - self.spread(largest(jax.lax.stop_gradient(scores_BLH), self.number))
        weights_BLH = jnp.exp(jnp.where((self.number < self.size)[:, :, None], shifted_BLH, _OUTSIDE))
        return weights_BLH / jnp.maximum(self.spread(self.total(weights_BLH)), 1e-30)

    def with_neighbours(self, x_BLD: Array) -> Array:
        """[B, L, 3D]: each position between its two neighbours, with zeros for one in another run."""
        before_BLD = jnp.where(self.starts[:, :, None], 0, jnp.roll(x_BLD, 1, axis=1))
        after_BLD = jnp.where(self.ends[:, :, None], 0, jnp.roll(x_BLD, -1, axis=1))
        return jnp.concatenate([before_BLD, x_BLD, after_BLD], axis=-1)

    def attend(self, query_BLHD: Array, key_BLHD: Array, value_BLHD: Array, reach: int) -> Array:
        """[B, L, H, D]: attention to the positions of the same run within `reach`, in time linear in L."""
        texts, positions = self.number.shape

        def blocks(array: Array, side: int) -> Array:
            """[B, N, W, ...], with `side` more blocks on either side of each along W."""
            padding = [(0, 0), (side * reach, side * reach + -positions % reach), *[(0, 0)] * (array.ndim - 2)]
            cut = jnp.pad(array, padding).reshape(texts, -1, reach, *array.shape[2:])
            count = cut.shape[1] - 2 * side
            return jnp.concatenate([cut[:, first : first + count] for first in range(2 * side + 1)], axis=2)

        run_BL = self.number + 1  # So that the zeros beyond the ends are in no run.
        is_same_BNQK = blocks(run_BL, 0)[:, :, :, None] == blocks(run_BL, 1)[:, :, None, :]
        is_near_QK = jnp.abs(jnp.arange(reach)[:, None] + reach - jnp.arange(3 * reach)[None, :]) <= reach
        query_BNQHD = blocks(query_BLHD, 0) / query_BLHD.shape[-1] ** 0.5
        scores_BNHQK = jnp.einsum("bnqhd,bnkhd->bnhqk", query_BNQHD, blocks(key_BLHD, 1))
        is_seen_BNHQK = (is_same_BNQK & is_near_QK[None, None])[:, :, None]
        weights_BNHQK = jax.nn.softmax(jnp.where(is_seen_BNHQK, scores_BNHQK, _OUTSIDE))
        mixed_BNQHD = jnp.einsum("bnhqk,bnkhd->bnqhd", weights_BNHQK, blocks(value_BLHD, 1))
        return jax.lax.collapse(mixed_BNQHD, 1, 3)[:, :positions]
