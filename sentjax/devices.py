"""JAX's runtime: the cache of compiled programs, and arrays spread over devices and hosts."""

import contextlib
import functools
import os
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from sentjax.storage import cache_dir
from sentjax.types import Tree


def _is_whole(entry: Path) -> bool:
    from jax._src.compilation_cache import decompress_executable

    try:
        return bool(decompress_executable(entry.read_bytes()))
    except Exception:  # JAX chooses among three compressors, each with its own errors.
        return False


def _mend_cache(folder: Path) -> None:
    """Deletes the entries that a kill or a full disk has damaged, since JAX would only warn about them for ever.

    It never rewrites an entry that is cut short, and one without its "-atime" file fails every later write.
    """
    stamp = folder / ".checked"
    checked = stamp.stat().st_mtime_ns if stamp.exists() else 0
    stamp.touch()
    files = {file.name: file for file in os.scandir(folder)}
    for name, file in files.items():
        if not name.endswith("-cache"):
            continue
        with contextlib.suppress(FileNotFoundError):  # Another process may have evicted it.
            is_dated = name.removesuffix("-cache") + "-atime" in files
            is_new = file.stat().st_mtime_ns >= checked
            if not is_dated or (is_new and not _is_whole(Path(file))):
                os.unlink(file)


@functools.cache
def cache_compilations() -> None:
    """Keeps compiled programs in the user's private cache, unless JAX has been given a folder already."""
    if jax.config.jax_compilation_cache_dir is None:  # type: ignore[attr-defined]
        folder = cache_dir("xla")
        try:
            _mend_cache(folder)
        except OSError:  # The disk is full, or the files are another user's. Programs are then compiled afresh.
            return
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
        jax.config.update("jax_compilation_cache_max_size", 2**31)


def _place(tree: Tree, devices: Sequence[jax.Device], spec: PartitionSpec) -> Tree:
    sharding = NamedSharding(Mesh(np.array(devices), "batch"), spec)

    def place(leaf: Tree) -> jax.Array:
        array = np.array(leaf)  # A copy, since a training step may overwrite its buffer.
        return jax.make_array_from_callback(array.shape, sharding, array.__getitem__)

    return jax.tree.map(place, tree)


def replicate(tree: Tree, devices: Sequence[jax.Device]) -> Tree:
    """A whole copy of each array on every device."""
    return _place(tree, devices, PartitionSpec())


def shard(tree: Tree, devices: Sequence[jax.Device]) -> Tree:
    """Each array's rows, dealt out to the devices. Every host passes the same arrays."""
    return _place(tree, devices, PartitionSpec("batch"))


def to_host(tree: Tree) -> Tree:
    return jax.tree.map(np.array, tree)


def join_hosts(coordinator: str, num_processes: int, process_id: int) -> None:
    """Makes this process one of several that train together. Each uses all the devices that it can see."""
    jax.distributed.initialize(
        coordinator,
        num_processes,
        process_id,
        # By default the coordinator would listen on every interface, and not only on the one that was named.
        coordinator_bind_address=coordinator,
        # Under Slurm or Open MPI, JAX would otherwise give each process a single GPU.
        cluster_detection_method="deactivate",
    )


def is_primary() -> bool:
    """Whether this is the one host that writes files."""
    return jax.process_index() == 0


def agreed(value: Tree) -> Tree:
    """The primary host's numbers. Hosts must decide alike, though their clocks and their rounding may differ."""
    if jax.process_count() == 1:
        return value
    return jax.tree.map(lambda leaf: leaf.item(), multihost_utils.broadcast_one_to_all(value))


def wait_for_hosts(name: str) -> None:
    if jax.process_count() > 1:
        multihost_utils.sync_global_devices(name)
