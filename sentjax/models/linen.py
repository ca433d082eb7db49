"""A Flax Linen module as a `Model`."""

import dataclasses
import functools
import inspect
from typing import Self, cast

import flax.linen as nn
import jax
import jax.numpy as jnp

from sentjax.batching import Economy
from sentjax.models.interface import Abilities, Model, Pass
from sentjax.models.windows import Windows
from sentjax.text.interface import FURTHER_INPUTS
from sentjax.types import Inputs, Tree, Variables


def further_inputs(module: object) -> tuple[str, ...]:
    """The arguments of a module's `__call__` that a reader can supply."""
    arguments = inspect.signature(type(module).__call__).parameters.values()
    return tuple(argument.name for argument in arguments if argument.name in FURTHER_INPUTS)


class Declared:
    """A base for a module that sets these attributes of its `Model`."""

    economy = Economy()
    engine = "auto"

    @property
    def windows(self) -> Windows | None:
        return None

    def hiding_with(self, mask_id: int) -> Self:
        return self


def total(sown: Tree) -> jax.Array:
    return sum((jnp.sum(leaf) for leaf in jax.tree.leaves(sown)), jnp.zeros(()))


@dataclasses.dataclass(frozen=True)
class LinenModel(Model):
    """The module has the field `num_classes`, and `__call__(ids, lengths, train=False)`."""

    module: nn.Module

    @property
    def public(self) -> nn.Module:
        return self.module

    @property
    def windows(self) -> Windows | None:  # type: ignore[override]
        return self.module.windows if isinstance(self.module, Declared) else None

    @property
    def economy(self) -> Economy:  # type: ignore[override]
        return self.module.economy if isinstance(self.module, Declared) else Economy()

    @property
    def engine(self) -> str:  # type: ignore[override]
        return self.module.engine if isinstance(self.module, Declared) else "auto"

    @property
    def num_classes(self) -> int:  # type: ignore[override]
        return self.module.num_classes

    @functools.cached_property
    def inputs(self) -> tuple[str, ...]:  # type: ignore[override]
        return further_inputs(self.module)

    @property
    def abilities(self) -> Abilities:  # type: ignore[override]
        return Abilities(
            fit=getattr(self.module, "fit", None),
            language_loss=self._language_loss if getattr(self.module, "language_loss", None) else None,
            language_options=getattr(self.module, "language_options", ()),
            layers_above=getattr(self.module, "layers_above", None),
            unread=getattr(self.module, "unread", dict),
            fit_forms=getattr(self.module, "fit_forms", Abilities().fit_forms),
            run_variants=getattr(self.module, "run_variants", None),
            attention_weights=self._attention_weights if hasattr(self.module, "attention_weights") else None,
        )

    def hiding_with(self, mask_id: int) -> Model:
        return LinenModel(self.module.hiding_with(mask_id)) if isinstance(self.module, Declared) else self

    def init(self, seed: int = 0) -> Variables:
        further = self.sample_inputs()
        ids, lengths = further.pop("ids"), further.pop("lengths")
        variables = jax.jit(self.module.init)(jax.random.key(seed), ids, lengths, **further)
        kept = {name: tree for name, tree in variables.items() if name not in ("perturbations", "losses")}
        return {"params": {}} | kept

    def apply(self, variables: Variables, ids: jax.Array, lengths: jax.Array, **inputs: jax.Array) -> jax.Array:
        return self._call(variables, {"ids": ids, "lengths": lengths, **inputs})

    def train(self, variables: Variables, inputs: Inputs, key: jax.Array) -> Pass:
        logits, updated = self._call(variables, inputs, train=True, rngs=key, mutable=["batch_stats", "losses"])
        sown = updated.pop("losses", {})
        return Pass(logits, updated, total(sown))

    def nudges(self, variables: Variables, inputs: Inputs) -> Tree:
        _, points = jax.eval_shape(functools.partial(self._call, mutable="perturbations"), variables, inputs)
        return jax.tree.map(jnp.zeros_like, points.get("perturbations", {}))

    def _call(self, variables: Variables, inputs: Inputs, **options: Tree) -> Tree:
        further = {name: array for name, array in inputs.items() if name not in ("ids", "lengths")}
        return self.module.apply(variables, inputs["ids"], inputs["lengths"], **further, **options)

    def _attention_weights(self, variables: Variables, inputs: Inputs) -> jax.Array:
        return self._call(variables, inputs, method="attention_weights")

    def _language_loss(self, variables: Variables, inputs: Inputs, key: jax.Array, train: bool) -> jax.Array:
        losses = self.module.apply(variables, inputs["ids"], inputs["lengths"], train, rngs=key, method="language_loss")
        return cast(jax.Array, losses)
