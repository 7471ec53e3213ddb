"""SciPy's eigsh with shift-invert at zero. contestant.h describes the arguments."""

import sys
import time
from pathlib import Path

import numpy as np
from exchange import read_matrix
from scipy.sparse.linalg import eigsh


def main(folder: Path, count: int, runs: int) -> None:
    stiffness, mass = read_matrix(folder / "stiffness").tocsc(), read_matrix(folder / "mass")
    for _ in range(runs):
        start = time.perf_counter()
        values, vectors = eigsh(stiffness, count, mass, sigma=0, tol=1e-8)
        print(time.perf_counter() - start)
    np.concatenate([values, vectors.T.ravel()]).tofile(folder / "answer")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
