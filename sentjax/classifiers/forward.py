"""A model's compiled forward pass."""

import functools

import jax
import jax.numpy as jnp

from sentjax.models import Model
from sentjax.types import Inputs, Json, Variables

# XLA's option for scheduling by memory, under its newer name and its older one.
_BY_MEMORY: tuple[dict[str, Json], ...] = (
    {"xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED"},
    {"xla_cpu_enable_concurrency_optimized_scheduler": False},
)


def _logits(model: Model, variables: Variables, inputs: Inputs) -> jax.Array:
    with jax.default_matmul_precision("highest"):
        return model.apply(variables, **inputs)


def _is_known(options: dict[str, Json]) -> bool:
    try:
        jax.jit(jnp.negative, compiler_options=options)(0)
    except jax.errors.JaxRuntimeError:
        return False
    return True


@functools.cache
def _compiled(saves_memory: bool) -> jax.stages.Wrapped:
    options = next(filter(_is_known, _BY_MEMORY), None) if saves_memory else None
    return jax.jit(_logits, static_argnums=0, compiler_options=options)


def forward_for(variables: Variables) -> jax.stages.Wrapped:
    """(model, variables, inputs) -> logits.

    Left to itself, XLA on a CPU widens all bfloat16 weights before the first layer, and so takes more memory than
    float32 ones would.
    """
    return _compiled(any(jnp.result_type(leaf) == jnp.bfloat16 for leaf in jax.tree.leaves(variables)))
