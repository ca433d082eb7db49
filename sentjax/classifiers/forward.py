"""A model's compiled forward pass."""

import functools

import jax
import jax.numpy as jnp

from sentjax.classifiers import compiling
from sentjax.models import Model
from sentjax.types import Inputs, Variables


def _logits(model: Model, variables: Variables, inputs: Inputs) -> jax.Array:
    with jax.default_matmul_precision("highest"):
        return model.apply(variables, **inputs)


@functools.cache
def _compiled(saves_memory: bool) -> jax.stages.Wrapped:
    options = compiling.for_little_memory() if saves_memory else None
    return jax.jit(_logits, static_argnums=0, compiler_options=options)


def forward_for(variables: Variables) -> jax.stages.Wrapped:
    """(model, variables, inputs) -> logits.

    Left to itself, XLA on a CPU widens all bfloat16 weights before the first layer, and so takes more memory than
    float32 ones would.
    """
    return _compiled(any(jnp.result_type(leaf) == jnp.bfloat16 for leaf in jax.tree.leaves(variables)))
