"""A convolution that trains about twice as fast on a CPU, by Winograd's minimal filtering (Lavin and Gray, 2016).

It is the transpose of Toom-Cook's product in `occlusion.linear`. A tile of 4 outputs of a kernel with k taps takes
k + 3 products of a vector and a matrix, in place of 4k. Axes: B texts, L positions, K taps, I input features,
O output features, N points, T tiles of the whole batch.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sentjax.polynomials import combine, evaluation, interpolation

Array = jax.Array

_TILE = 4
_LEAST_POSITIONS = 2048  # In a smaller batch, the longer compilation costs more than an epoch gains.


class _Saved(NamedTuple):
    """What the backward pass reuses: the input at the points, and the kernel."""

    x_NTI: Array
    kernel_KIO: Array


def pays(x_BLI: Array, taps: int) -> bool:
    """Accelerators have fast convolutions of their own."""
    return taps in (3, 5) and len(x_BLI) * x_BLI.shape[1] >= _LEAST_POSITIONS and jax.default_backend() == "cpu"


def _stacked(weights: np.ndarray, arrays: Sequence[Array], axis: int = 0) -> Array:
    return jnp.stack(combine(weights, arrays), axis)


def _tiles(x_BLD: Array, overlap: int) -> list[Array]:
    """The arrays [T, D] of each tile's first position, its second and so on, with `overlap` more on either side."""
    tiles = math.ceil(x_BLD.shape[1] / _TILE)
    extra = 1 if overlap else 0
    padding = overlap, _TILE * (tiles + extra) - x_BLD.shape[1] - overlap
    x = jnp.pad(x_BLD, ((0, 0), padding, (0, 0))).reshape(len(x_BLD), tiles + extra, _TILE, -1)
    places = (divmod(place, _TILE) for place in range(_TILE + 2 * overlap))
    return [jax.lax.collapse(x[:, tile : tile + tiles, offset], 0, 2) for tile, offset in places]


def _forward(x_BLI: Array, kernel_KIO: Array) -> tuple[Array, _Saved]:
    taps = len(kernel_KIO)
    points = taps + _TILE - 1
    x_NTI = _stacked(interpolation(points).T, _tiles(x_BLI, taps // 2))
    products_NTO = x_NTI @ _stacked(evaluation(points, taps), list(kernel_KIO))
    y = _stacked(evaluation(points, _TILE).T, list(products_NTO), axis=1)
    y_BLO = y.reshape(len(x_BLI), -1, y.shape[-1])[:, : x_BLI.shape[1]]
    return y_BLO, _Saved(x_NTI, kernel_KIO)


def _backward(saved: _Saved, slope_BLO: Array) -> tuple[Array, Array]:
    """Autodiff's version of this makes several more passes over memory."""
    x_NTI, kernel_KIO = saved
    points, taps = len(x_NTI), len(kernel_KIO)
    slope_NIO = x_NTI.swapaxes(1, 2) @ _stacked(evaluation(points, _TILE), _tiles(slope_BLO, 0))
    slope_BLI, _ = _forward(slope_BLO, kernel_KIO[::-1].swapaxes(1, 2))
    return slope_BLI, _stacked(evaluation(points, taps).T, list(slope_NIO))


@jax.custom_vjp
def convolve(x_BLI: Array, kernel_KIO: Array) -> Array:
    """[B, L, O]: what `nn.Conv` computes with its defaults and no bias, for 3 or 5 taps."""
    y_BLO, _ = _forward(x_BLI, kernel_KIO)
    return y_BLO


convolve.defvjp(_forward, _backward)
