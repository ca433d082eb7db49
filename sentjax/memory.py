"""Settings of the whole process that suit a command: of the C allocator, and of Python's garbage collector."""

import ctypes
import gc
import platform

# The numbers of these settings in glibc's malloc.h.
_TRIM_THRESHOLD = -1
_MMAP_MAX = -4
_ARENA_MAX = -8


def keep_freed_memory() -> None:
    """Makes glibc reuse large blocks. It affects the whole process, so only commands call it, before JAX starts.

    XLA allocates its scratch space anew on every call. By default glibc maps such a block afresh each time, and the
    page faults take a fifth of a training step.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_TRIM_THRESHOLD, 2**31 - 1)
        mallopt(_MMAP_MAX, 0)
        mallopt(_ARENA_MAX, 1)


def collect_seldom() -> None:
    """Makes Python look for cycles after 200,000 new containers, where it would after 700.

    Importing JAX and explaining a corpus both make millions of them, and next to no cycles.
    """
    gc.set_threshold(200_000)
