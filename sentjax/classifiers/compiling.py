"""Options for XLA's compiler on a CPU. Their names come and go with its releases, so each is tried first."""

import functools

import jax
import jax.numpy as jnp

from sentjax.types import Json

Options = dict[str, Json]


def _is_known(name: str, value: Json) -> bool:
    try:
        jax.jit(jnp.negative, compiler_options={name: value})(0)
    except jax.errors.JaxRuntimeError:
        return False
    return True


def _known(**options: Json) -> Options:
    if jax.default_backend() != "cpu":
        return {}
    return {name: value for name, value in options.items() if _is_known(name, value)}


@functools.cache
def for_little_memory() -> Options:
    """Scheduling by memory, under its newer name or else its older one."""
    newer = _known(xla_cpu_scheduler_type="CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED")
    return newer or _known(xla_cpu_enable_concurrency_optimized_scheduler=False)


@functools.cache
def in_haste() -> Options:
    """A transformer's estimates, a thousand small kernels, compile up to twice as fast and run a tenth slower."""
    return _known(xla_backend_optimization_level=1, xla_cpu_use_fusion_emitters=False)
