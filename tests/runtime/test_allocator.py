"""A server gives back the memory of a large request."""

import os
import platform
import subprocess
import sys

import pytest

SCRIPT = """
from toolhub.runtime.allocator import tune_allocator

def megabytes():
    return int(open("/proc/self/statm").read().split()[1]) // 256

tune_allocator()
b"x" * int(16e6)  # left alone, glibc takes all smaller blocks from its heap after this
before = megabytes()
bodies = [b"x" * int(4e6) for _ in range(10)]
del bodies[:-1]
print(megabytes() - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc is tuned")
def test_large_bodies_are_given_back_though_a_later_one_is_kept():
    env = {name: value for name, value in os.environ.items() if not name.startswith(("MALLOC_", "GLIBC_"))}
    assert int(subprocess.check_output([sys.executable, "-c", SCRIPT], env=env)) < 15
