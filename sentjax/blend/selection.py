"""Chooses the blend's settings by cross-validation, and calibrates it. Axes: N texts, D features, C classes."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentjax.blend.calibration import Calibration, calibrate
from sentjax.blend.features import Counted
from sentjax.blend.ridge import Features, Linear
from sentjax.progress import progress

_PENALTIES = (0.3, 1.0, 3.0, 10.0)
_POLARITIES = (0.0, 0.5)
_ENCODER_SCALES = (0.6, 1.0)
_ENOUGH_TO_CHOOSE = 3000  # Held-out rows. Further folds are run with the chosen settings alone.


class Choice(NamedTuple):
    """`polarity` is as for `Counted.scale`, and `encoder_scale` is the encoder's norm beside the n-grams' 1."""

    polarity: float
    encoder_scale: float
    penalty: float


class Validated(NamedTuple):
    """`logits` [N, C] come from the fold that held each text out."""

    choice: Choice
    calibration: Calibration
    logits: np.ndarray


def deal(groups: np.ndarray, labels: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """[N]: each text's fold. A group stays in one fold, and each class is spread evenly over them."""
    _, first_rows, group_N = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(first_rows))
    by_class = shuffled[np.argsort(labels[first_rows[shuffled]], kind="stable")]
    return (np.argsort(by_class) % folds)[group_N]


class _Scaling(NamedTuple):
    """How raw counts and embeddings become features."""

    ngrams_F: np.ndarray
    centre_D: np.ndarray
    embeddings_D: np.ndarray


@dataclasses.dataclass(frozen=True)
class Regression:
    """The labelled texts that a blend is fitted to. D is 0 without an encoder."""

    counted: Counted
    embeddings_ND: np.ndarray
    labels: np.ndarray
    weights_N: np.ndarray
    num_classes: int

    def validate(self, fold_N: np.ndarray) -> Validated:
        """The settings whose calibrated out-of-fold predictions have the least loss."""
        scales = _ENCODER_SCALES if self.embeddings_ND.size else (0.0,)
        polarities = _POLARITIES if self.counted.counts.nnz else (0.0,)
        choices = [Choice(*values) for values in itertools.product(polarities, scales, _PENALTIES)]
        outputs = {choice: np.zeros((len(fold_N), self.num_classes), np.float32) for choice in choices}
        is_done_N = np.zeros(len(fold_N), bool)
        for fold in progress(np.unique(fold_N), "Cross-validating", unit="fold"):
            is_held_N = fold_N == fold
            for choice, held_outputs in self._predict(is_held_N, list(outputs)):
                outputs[choice][is_held_N] = held_outputs
            is_done_N |= is_held_N
            if len(outputs) > 1 and (is_done_N.all() or is_done_N.sum() >= _ENOUGH_TO_CHOOSE):
                best = min(outputs, key=lambda choice: self._calibrate(outputs[choice], is_done_N).loss)
                outputs = {best: outputs[best]}
        ((choice, outputs_NC),) = outputs.items()
        calibration = self._calibrate(outputs_NC, is_done_N)
        return Validated(choice, calibration, calibration.logits(outputs_NC))

    def fitted(self, texts: np.ndarray, validated: Validated) -> dict[str, np.ndarray]:
        """The model's collection "fitted", from the texts with these numbers."""
        scaling, slope = self._scaling(texts, validated.choice), validated.calibration.slope
        linear = self._fit(self._features(texts, scaling), texts, validated.choice.penalty)
        kernel_DC = linear.dense_DC * scaling.embeddings_D[:, None]
        tables = {
            "weights": slope * linear.sparse_FC * scaling.ngrams_F[:, None],
            "squares": scaling.ngrams_F**2,
            "kernel": slope * kernel_DC,
            "bias": validated.calibration.logits(linear.bias_C - scaling.centre_D @ kernel_DC),
        }
        return {name: table.astype(np.float32) for name, table in tables.items() if table.size}

    def _predict(self, is_held_N: np.ndarray, choices: Sequence[Choice]) -> Iterator[tuple[Choice, np.ndarray]]:
        kept, held = np.flatnonzero(~is_held_N), np.flatnonzero(is_held_N)
        for unpenalised, alike in itertools.groupby(choices, lambda choice: choice._replace(penalty=0)):
            scaling = self._scaling(kept, unpenalised)
            kept_features, held_features = self._features(kept, scaling), self._features(held, scaling)
            for choice in alike:
                yield choice, held_features.outputs(self._fit(kept_features, kept, choice.penalty))

    def _scaling(self, texts: np.ndarray, choice: Choice) -> _Scaling:
        embeddings_ND = self.embeddings_ND[texts]
        norm_D = (embeddings_ND.std(axis=0) + 1e-4) * embeddings_ND.shape[1] ** 0.5
        ngrams_F = self.counted.scale(texts, self.labels[texts], self.num_classes, choice.polarity)
        return _Scaling(ngrams_F, embeddings_ND.mean(axis=0), choice.encoder_scale / norm_D)

    def _features(self, texts: np.ndarray, scaling: _Scaling) -> Features:
        dense_ND = (self.embeddings_ND[texts] - scaling.centre_D) * scaling.embeddings_D
        return Features(self.counted.features(texts, scaling.ngrams_F), dense_ND)

    def _fit(self, features: Features, texts: np.ndarray, penalty: float) -> Linear:
        targets_NC = (self.labels[texts, None] == np.arange(self.num_classes)).astype(np.float32)
        return features.fit(targets_NC, penalty / self.weights_N[texts])

    def _calibrate(self, outputs_NC: np.ndarray, is_used_N: np.ndarray) -> Calibration:
        return calibrate(outputs_NC[is_used_N], self.labels[is_used_N], self.weights_N[is_used_N])
