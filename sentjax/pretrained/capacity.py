"""Refuses a model that the memory cannot hold, before its weights are downloaded."""

import contextlib
from pathlib import Path

import jax
import jax.numpy as jnp

from sentjax.errors import UserError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_HEADROOM = 1.1  # For activations, and for one tensor that is being converted.
_TRAINING_COPIES = 4  # The weights, their gradients, and Adam's two moments.


def free_memory() -> int:
    """The bytes that weights can take: they pass through the host's memory, and stay in the first device's."""
    import psutil

    limits = [psutil.virtual_memory().available]
    with contextlib.suppress(OSError, ValueError):  # The file says "max" where there is no limit.
        limits.append(int(_CONTAINER_LIMIT.read_text("ascii")) - psutil.Process().memory_info().rss)
    device = jax.local_devices()[0].memory_stats() or {}
    if "bytes_limit" in device:
        limits.append(device["bytes_limit"] - device["bytes_in_use"])
    return min(limits)


def check_memory(name: str, parameters: int, dtype: str, training: bool) -> None:
    def needed(dtype: str) -> float:
        return _HEADROOM * parameters * jnp.dtype(dtype).itemsize * (_TRAINING_COPIES if training else 1)

    free = free_memory()
    if needed(dtype) <= free:
        return
    remedy = "use a smaller model, or a machine with more memory"
    if not training and needed("bfloat16") <= free:
        remedy = "pass --dtype=bfloat16, which halves that"
    verb = "Fine-tuning" if training else "Loading"
    raise UserError(
        f"{verb} {name} needs about {needed(dtype) / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free; {remedy}."
    )
