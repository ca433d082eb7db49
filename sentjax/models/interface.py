"""The interface of a model: pure functions of its variables, whatever library it was written with."""

import abc
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import jax
import numpy as np

from sentjax.batching import Economy
from sentjax.models.windows import Windows
from sentjax.types import Inputs, Tree, Variables

Texts = Sequence[np.ndarray]


class Pass(NamedTuple):
    """What a training pass gives: `updated` collections such as "batch_stats", and the sum of the sown losses."""

    logits: jax.Array
    updated: Variables
    penalty: jax.Array


class Abilities(NamedTuple):
    """What only some models can do. The first three are None for a model that cannot.

    fit: (texts of ids, labels, weights, unlabelled texts of ids) -> the collections that are counted or solved for.
    language_loss: (variables, inputs, key, train) -> each text's mean loss for predicting its next words.
    language_options: the model's options that only `language_loss` reads.
    layers_above: the name of a top-level parameter -> how far it is from the head.
    unread: () -> the settings that its options leave without effect, such as "options.bits", each with the reason.
    fit_forms: the forms of labels that `fit` takes: "one class", "several labels" or "a number".
    run_variants: (variables, a text's ids, those of its variants) -> their logits, for less than a pass each.
    attention_weights: (variables, inputs) -> the weights [B, L] with which it pools the positions.
    """

    fit: Callable[[Texts, np.ndarray, np.ndarray, Texts], Variables] | None = None
    language_loss: Callable[[Variables, Inputs, jax.Array, bool], jax.Array] | None = None
    layers_above: Callable[[str], int] | None = None
    unread: Callable[[], Mapping[str, str]] = dict
    fit_forms: tuple[str, ...] = ("one class",)
    run_variants: Callable[[Variables, np.ndarray, Texts], np.ndarray] | None = None
    attention_weights: Callable[[Variables, Inputs], jax.Array] | None = None
    language_options: tuple[str, ...] = ()


class Model(abc.ABC):
    """Maps padded ids to logits. A model is hashable, so `jax.jit` can take it as a static argument.

    Attributes:
        module: what it adapts, such as a Linen module.
        num_classes: the number of its outputs.
        inputs: the names of the further inputs that it wants from a reader, such as "tree".
        windows: how it cuts up a text that is too long to read at once, or None if it reads any length.
        economy: what padding costs it, which decides the shapes of its batches.
        engine: "auto" for the occlusion engine, or "rerun" if exact scores are faster from running it on each variant.
    """

    module: object
    num_classes: int
    inputs: tuple[str, ...] = ()
    windows: Windows | None = None
    economy: Economy = Economy()
    engine: str = "auto"
    abilities: Abilities = Abilities()

    @property
    def public(self) -> object:
        """What a classifier shows as its `model`, which has an `apply(variables, ids, lengths)`."""
        return self

    def hiding_with(self, mask_id: int) -> "Model":
        """A model that agrees with this one on real texts and their variants, and that may be cheaper to occlude."""
        return self

    def sample_inputs(self) -> Inputs:
        """One short text, for tracing the model."""
        ids = np.ones((1, 16), np.int32)
        return {"ids": ids, "lengths": np.array([16], np.int32), **dict.fromkeys(self.inputs, np.zeros_like(ids))}

    @abc.abstractmethod
    def init(self, seed: int = 0) -> Variables:
        """Fresh variables, which always include "params"."""

    @abc.abstractmethod
    def apply(self, variables: Variables, ids: jax.Array, lengths: jax.Array, **inputs: jax.Array) -> jax.Array:
        """The logits [B, classes], with no dropout and with stored statistics."""

    @abc.abstractmethod
    def train(self, variables: Variables, inputs: Inputs, key: jax.Array) -> Pass:
        """One pass with dropout and with the batch's own statistics."""

    @abc.abstractmethod
    def nudges(self, variables: Variables, inputs: Inputs) -> Tree:
        """The seam between the embeddings and the rest: zeros for each `perturb` point, or {} if there is none.

        The tree is of nested dicts, and word embeddings [B, L, D] are under the key "embeddings". `apply` and `train`
        add such a tree to those points when it is given as the collection "perturbations".
        """
