"""A cap on a child's memory, for `preexec_fn`."""

import os
import resource
import unittest

# The terabytes that ASan maps as a program starts. scripts/sanitize measures them.
ASAN_KIB = int(os.environ.get("HEAPLINE_ASAN_KIB", 0))
needs_bad_alloc = unittest.skipIf(ASAN_KIB, "ASan ends the program where `new` would throw")


def cap_of(mib, kind=resource.RLIMIT_AS):
    """Under ASan, a cap on address space counts from what ASan maps, and there is none on data."""
    if ASAN_KIB and kind != resource.RLIMIT_AS:
        return None
    limit = (mib << 20) + (ASAN_KIB << 10)
    return lambda: resource.setrlimit(kind, (limit, limit))
