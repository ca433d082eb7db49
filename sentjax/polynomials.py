"""Evaluating and interpolating polynomials whose coefficients are arrays, for the fast convolutions."""

import functools
from collections.abc import Sequence

import jax
import numpy as np

_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)
# The last point is always infinity, where a polynomial's value is its leading coefficient. More would round badly.
MOST_POINTS = len(_POINTS) + 1


def evaluation(points: int, coefficients: int) -> np.ndarray:
    """[points, coefficients]: the matrix that takes a polynomial's coefficients to its values."""
    return np.vstack([np.vander(_POINTS[: points - 1], coefficients, increasing=True), np.eye(coefficients)[-1]])


def interpolation(points: int) -> np.ndarray:
    """[points, points]: the matrix that takes the values back to the coefficients."""
    return np.linalg.inv(evaluation(points, points))


def combine(weights: np.ndarray, arrays: Sequence[jax.Array]) -> list[jax.Array]:
    """The rows of `weights @ arrays`. Written out, each fuses into one pass, and its zeros cost nothing."""
    rows = ([float(weight) * array for weight, array in zip(row, arrays) if abs(weight) > 1e-9] for row in weights)
    return [functools.reduce(jax.lax.add, terms) for terms in rows]
