"""Someone's own `apply` as a `Model`, for explaining."""

import dataclasses
from collections.abc import Callable

import jax

from sentjax.errors import UserError
from sentjax.models.interface import Model, Pass
from sentjax.types import Inputs, Tree, Variables


@dataclasses.dataclass(frozen=True)
class FunctionModel(Model):
    """`module(variables, ids, lengths)` gives the logits. Nothing is known of its inside, so it cannot be trained."""

    module: Callable[..., jax.Array]
    num_classes: int

    def apply(self, variables: Variables, ids: jax.Array, lengths: jax.Array, **inputs: jax.Array) -> jax.Array:
        logits = self.module(variables, ids, lengths, **inputs)
        if logits.shape != (len(ids), self.num_classes):
            raise UserError(
                f"`apply` gave logits of shape {logits.shape} for {len(ids)} texts and {self.num_classes} classes; "
                "give one name for each of its outputs."
            )
        return logits

    def init(self, seed: int = 0) -> Variables:
        raise UserError("A plain function has no fresh weights; register a Linen or NNX module to train it.")

    def train(self, variables: Variables, inputs: Inputs, key: jax.Array) -> Pass:
        raise UserError("A plain function has no training mode; register a Linen or NNX module to train it.")

    def nudges(self, variables: Variables, inputs: Inputs) -> Tree:
        return {}
