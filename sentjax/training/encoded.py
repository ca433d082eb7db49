"""Examples as arrays, and the padded batches that a step takes. Axes: N examples, B rows of a batch."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sentjax import batching
from sentjax.types import Arrays, Inputs, Tree


class Batch(NamedTuple):
    """`inputs` are the model's: "ids" [B, L], "lengths" [B] and any others. A row that only pads has weight 0."""

    inputs: Inputs
    labels: Tree
    weights: Tree

    def mean(self, values_B: jax.Array) -> jax.Array:
        """The weighted mean of one number for each text."""
        return values_B @ self.weights / jnp.maximum(self.weights.sum(), 1e-9)

    def unweighted(self) -> "Batch":
        """The same batch with the weight 1 for each text that has words, whether or not it has a label."""
        return self._replace(weights=(self.inputs["lengths"] > 0).astype(np.float32))


@dataclasses.dataclass(frozen=True)
class Encoded:
    """`labels` [N, ...] are whatever the task's loss takes, and `weights` [N] say how much each text counts."""

    inputs: Arrays
    labels: np.ndarray
    weights: np.ndarray

    @classmethod
    def unlabelled(cls, inputs: Arrays) -> "Encoded":
        """Texts of equal weight, for a stage that reads no labels."""
        count = len(inputs["ids"])
        return cls(inputs, np.zeros(count, np.int32), np.ones(count, np.float32))

    def __len__(self) -> int:
        return len(self.labels)

    def __add__(self, other: "Encoded") -> "Encoded":
        inputs: Arrays = {name: [*rows, *other.inputs[name]] for name, rows in self.inputs.items()}
        labels = np.concatenate([self.labels, other.labels])
        return Encoded(inputs, labels, np.concatenate([self.weights, other.weights]))

    @property
    def lengths(self) -> np.ndarray:
        return np.array([len(ids) for ids in self.inputs["ids"]], np.int32)

    def batch(self, chosen: np.ndarray, rows: int, size: int) -> Batch:
        """The chosen examples, padded to `size` positions and filled out to `rows` with empty texts."""
        filled_B = np.resize(chosen, rows)
        weights_B = self.weights[filled_B]
        weights_B[len(chosen) :] = 0
        return Batch(batching.padded_inputs(self.inputs, chosen, rows, size), self.labels[filled_B], weights_B)
