"""Ridge regression on sparse and dense features side by side. Axes: N texts, F and D features, C outputs.

It is solved for a coefficient a text and output, so memory follows the rows and not the n-grams.
"""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

# With many outputs and few texts, factorising the texts' products costs less than iterating does.
_MANY_OUTPUTS, _FEW_TEXTS = 12, 8000
_TOLERANCE, _MOST_STEPS = 3e-3, 200


class Linear(NamedTuple):
    sparse_FC: np.ndarray
    dense_DC: np.ndarray
    bias_C: np.ndarray


@dataclasses.dataclass(frozen=True)
class Features:
    """A constant 1 is a further feature of every text."""

    sparse_NF: sparse.csr_array
    dense_ND: np.ndarray

    def outputs(self, linear: Linear) -> np.ndarray:
        return self.sparse_NF @ linear.sparse_FC + self.dense_ND @ linear.dense_DC + linear.bias_C

    def fit(self, targets_NC: np.ndarray, penalties_N: np.ndarray) -> Linear:
        """Least squares, where a text weighs the inverse of its penalty."""
        mean_C = np.average(targets_NC, axis=0, weights=1 / penalties_N)
        count, outputs = targets_NC.shape
        solve = self._factorise if outputs > _MANY_OUTPUTS and count <= _FEW_TEXTS else self._iterate
        linear = self._combined(solve(targets_NC - mean_C, penalties_N))
        return linear._replace(bias_C=linear.bias_C + mean_C)

    def _combined(self, coefficients_NC: np.ndarray) -> Linear:
        return Linear(
            self.sparse_NF.T @ coefficients_NC, self.dense_ND.T @ coefficients_NC, coefficients_NC.sum(axis=0)
        )

    @functools.cached_property
    def _products(self) -> np.ndarray:
        """[N, N]."""
        return (self.sparse_NF @ self.sparse_NF.T).toarray() + self.dense_ND @ self.dense_ND.T + 1

    def _factorise(self, targets_NC: np.ndarray, penalties_N: np.ndarray) -> np.ndarray:
        factors = linalg.cho_factor(self._products + np.diag(penalties_N), overwrite_a=True)
        return np.ascontiguousarray(linalg.cho_solve(factors, targets_NC))

    def _iterate(self, targets_NC: np.ndarray, penalties_N: np.ndarray) -> np.ndarray:
        """Conjugate gradients. SciPy's take one output at a time, and so would read the features C times a step."""
        coefficients_NC = np.zeros_like(targets_NC)
        residual_NC, direction_NC = targets_NC.copy(), targets_NC.copy()
        error_C = first_error_C = (residual_NC**2).sum(axis=0)
        for _ in range(_MOST_STEPS):
            if (error_C <= _TOLERANCE**2 * first_error_C).all():
                break
            image_NC = self.outputs(self._combined(direction_NC)) + penalties_N[:, None] * direction_NC
            step_C = error_C / np.maximum((direction_NC * image_NC).sum(axis=0), 1e-30)
            coefficients_NC += step_C * direction_NC
            residual_NC -= step_C * image_NC
            earlier_error_C, error_C = error_C, (residual_NC**2).sum(axis=0)
            direction_NC = residual_NC + error_C / np.maximum(earlier_error_C, 1e-30) * direction_NC
        return coefficients_NC
