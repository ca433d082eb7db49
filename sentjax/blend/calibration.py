"""Turns a regression's outputs into logits whose probabilities can be trusted. Axes: N texts, C classes."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

# A weak prior keeps a handful of rows, or rows that are all predicted rightly, from giving an absurd slope.
_USUAL_SLOPE = 4.0


class Calibration(NamedTuple):
    """`loss` is the mean log loss of the texts that it was fitted to."""

    slope: float
    bias_C: np.ndarray
    loss: float

    def logits(self, outputs_NC: np.ndarray) -> np.ndarray:
        return self.slope * outputs_NC + self.bias_C


def calibrate(outputs_NC: np.ndarray, labels: np.ndarray, weights_N: np.ndarray) -> Calibration:
    """One slope, and a bias for each class, from outputs for texts that the regression did not see."""
    count, classes = outputs_NC.shape
    texts = np.arange(count)

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        """`values` are the logarithm of the slope over the usual one, and the biases. Each has a normal prior."""
        slope = _USUAL_SLOPE * np.exp(values[0])
        log_probabilities_NC = special.log_softmax(slope * outputs_NC + values[1:], axis=1)
        errors_NC = np.exp(log_probabilities_NC)
        errors_NC[texts, labels] -= 1
        errors_NC *= weights_N[:, None]
        gradient = np.concatenate([[slope * np.vdot(errors_NC, outputs_NC)], errors_NC.sum(axis=0)])
        loss = -weights_N @ log_probabilities_NC[texts, labels]
        return (loss + values @ values / 2) / count, (gradient + values) / count

    bounds = [(-10, 10)] * (1 + classes)
    best = optimize.minimize(objective, np.zeros(1 + classes), jac=True, bounds=bounds, options={"maxiter": 30})
    return Calibration(float(_USUAL_SLOPE * np.exp(best.x[0])), best.x[1:], float(best.fun))
