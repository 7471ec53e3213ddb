"""Loads the library within any limit on the address space."""

import ctypes
import mmap
import os
import resource
from pathlib import Path

from ._errors import OutOfMemoryError

# The libraries with OpenBLAS's first buffer; and a thread's two buffers and stack, with as much again for the job.
_LEAST_BYTES = 240 << 20
_THREAD_BYTES = 700 << 20
_SETTING = "OMP_NUM_THREADS"


def _fits(size: int) -> bool:
    try:
        mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()
    except OSError:
        return False
    return True


def load(path: Path) -> ctypes.CDLL:
    """As it loads, OpenBLAS maps a buffer for each thread, and under `ulimit -v` it tries for ever."""
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    if all(limit == resource.RLIM_INFINITY for limit in limits):
        return ctypes.CDLL(str(path))
    if not _fits(_LEAST_BYTES):
        raise OutOfMemoryError("the limit on memory (ulimit -v or -d) leaves too little to load BLAS")
    before = os.environ.get(_SETTING)
    asked = int(before) if before and before.isdigit() else len(os.sched_getaffinity(0))
    os.environ[_SETTING] = str(next((count for count in range(asked, 1, -1) if _fits(count * _THREAD_BYTES)), 1))
    try:
        return ctypes.CDLL(str(path))
    finally:
        del os.environ[_SETTING]
        if before is not None:
            os.environ[_SETTING] = before
