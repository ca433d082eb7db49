"""Traces a user's model for one text."""

import dataclasses
from collections.abc import Callable, Hashable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from sentjax.occlusion.arguments import Request
from sentjax.occlusion.values import Array
from sentjax.types import Tree

Apply = Callable[..., Array]
_ARRAYS = (jax.Array, np.ndarray, np.generic, jax.ShapeDtypeStruct)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Weights:
    """Variables in a form that `jax.jit` takes. Leaves that are no arrays, such as a module's functions, are static."""

    arrays: list[Array]
    structure: jax.tree_util.PyTreeDef = dataclasses.field(metadata={"static": True})
    others: tuple[Hashable, ...] = dataclasses.field(metadata={"static": True})

    @classmethod
    def of(cls, variables: Tree) -> "Weights":
        leaves, structure = jax.tree.flatten(variables)
        arrays: list[Tree] = [leaf for leaf in leaves if isinstance(leaf, _ARRAYS)]
        return cls(arrays, structure, tuple(None if isinstance(leaf, _ARRAYS) else leaf for leaf in leaves))

    def variables(self, arrays: list[Array]) -> Tree:
        """The variables, with these arrays in place of their own."""
        remaining = iter(arrays)
        return jax.tree.unflatten(self.structure, [next(remaining) if leaf is None else leaf for leaf in self.others])


def is_module(apply: object) -> bool:
    """Whether a callable holds its own weights, as NNX and Equinox modules do."""
    return not isinstance(apply, jax.tree_util.Partial) and bool(Weights.of(apply).arrays)


def call_module(module: Apply, *arguments: Array, **inputs: Tree) -> Array:
    """The `apply` of any module. It may take a batch, as in NNX, or one text, as in Equinox."""
    try:
        return _batched(module(*arguments, **inputs))
    except (TypeError, ValueError, IndexError) as for_a_batch:
        try:
            return jax.vmap(module)(*arguments, **inputs)
        except (TypeError, ValueError, IndexError) as for_one_text:
            raise for_a_batch from for_one_text


def _batched(logits: object) -> Array:
    if not isinstance(logits, jax.Array) or logits.shape[:1] != (1,):
        found = jax.tree.map(jnp.shape, logits)
        raise ValueError(
            "`apply` must return logits [texts, classes], or another array with a row for each text, "
            f"but for one text it returned {found}."
        )
    return logits


class TracedModel(NamedTuple):
    """`jaxpr` maps (*captured, *weights, *text inputs) to one text's logits.

    `captured` are the tracers that `apply` closes over. As inputs, they can be differentiated like the weights.
    """

    jaxpr: ClosedJaxpr
    captured: list[Array]


def trace_model(apply: Apply, weights: Weights, request: Request, inputs: list[Array]) -> TracedModel:
    """Traces `apply` on the shapes of the weights and of one text's `inputs`."""

    @jax.jit
    def model(arrays: list[Array], inputs: list[Array]) -> Array:
        ids, lengths, *leaves = (leaf[None] for leaf in inputs)
        keywords = jax.tree.unflatten(jax.tree.structure(request.inputs), leaves)
        if request.lengths is None:
            try:
                return _batched(apply(weights.variables(arrays), ids, **keywords))[0]
            except TypeError as error:
                # The signature of a method such as Flax's `apply` does not show whether the model wants lengths.
                if "required positional argument" not in str(error):
                    raise
        return _batched(apply(weights.variables(arrays), ids, lengths, **keywords))[0]

    traced = jax.make_jaxpr(model)(weights.arrays, inputs)
    captured: list[Array] = [const for const in traced.consts if isinstance(const, jax.core.Tracer)]
    if not captured:
        return TracedModel(traced, [])

    def opened(captured: list[Array], *arguments: list[Array]) -> list[Array]:
        remaining = iter(captured)
        consts = [next(remaining) if isinstance(const, jax.core.Tracer) else const for const in traced.consts]
        return jaxpr_as_fun(ClosedJaxpr(traced.jaxpr, consts))(*jax.tree.leaves(arguments))

    return TracedModel(jax.make_jaxpr(opened)(captured, weights.arrays, inputs), captured)
