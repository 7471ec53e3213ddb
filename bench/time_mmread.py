"""Prints the seconds that SciPy takes to read a file, and its number of entries."""

import os
import sys
import time
import warnings

import scipy.io

if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(os.environ["OMP_NUM_THREADS"])])
    start = time.perf_counter()
    matrix = scipy.io.mmread(sys.argv[1])
    print(time.perf_counter() - start, matrix.nnz)
