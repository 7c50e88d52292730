"""Having glibc give back the memory that large requests took. By default it keeps some for each thread."""

import ctypes
import os
import platform

from toolhub.core import limits

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h


def tune_allocator() -> None:
    """For a server's process, unless whoever started it has settings of their own."""
    is_tuned = any(name.startswith("MALLOC_") or name == "GLIBC_TUNABLES" for name in os.environ)
    if platform.libc_ver()[0] == "glibc" and not is_tuned:
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 2)
        mallopt(_M_MMAP_THRESHOLD, limits.MIB)
        mallopt(_M_TRIM_THRESHOLD, 4 * limits.MIB)
