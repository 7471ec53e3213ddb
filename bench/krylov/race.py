#!/usr/bin/env python3
"""Races plain CG against CuPy on a GPU, and Arnoldi against SciPy on the CPU, both to 1e-8.

OMP_NUM_THREADS sets the threads of both sides. Both answers are checked here, with SciPy's arithmetic.
"""

import argparse
import importlib
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as sla

TOLERANCE = 1e-8
WANTED = 20


def time_ritz(build: Path, work: str, matrix: str, device: str, runs: int) -> tuple[float, int, Any]:
    """The median seconds, without the first run if there are others; the iterations; and the answer."""
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder) / "answer.npy"
        command = [str(build / "time_krylov"), work, matrix, device, str(runs), str(answer)]
        lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
        seconds = statistics.median(float(line.split()[0]) for line in lines[1:] or lines)
        return seconds, int(lines[-1].split()[1]), np.load(answer)


def check(name: str, error: float, limit: float) -> None:
    print(f"  {name}: {error:.1e}")
    if not error <= limit:
        raise SystemExit(f"{name} is over {limit:.0e}")


def poisson(side: int) -> Any:
    n = side**3
    index = np.arange(n)
    strides = [1, side, side * side]
    bands = [np.where(index // s % side == side - 1, 0.0, -1.0)[: n - s] for s in strides]
    return sp.diags([*bands, *bands, np.full(n, 6.0)], [*strides, *(-s for s in strides), 0], format="csr")


def race_cg(build: Path, side: int, runs: int) -> None:
    try:
        cupy = importlib.import_module("cupy")
    except ImportError:
        print("plain CG: left out, for want of CuPy")
        return
    sparse = importlib.import_module("cupyx.scipy.sparse")
    linalg = importlib.import_module("cupyx.scipy.sparse.linalg")
    ours, iterations, x = time_ritz(build, "cg", f"poisson:{side}", "cuda", runs + 1)
    a, b = poisson(side), np.ones(side**3)
    whole, resident = [], []
    for _ in range(runs + 1):
        start = time.perf_counter()
        on_device = sparse.csr_matrix(a), cupy.asarray(b)
        cupy.cuda.Device().synchronize()
        uploaded = time.perf_counter()
        y, _ = linalg.cg(*on_device, rtol=TOLERANCE)
        cupy.cuda.Device().synchronize()
        resident.append(time.perf_counter() - uploaded)
        y = y.get()
        whole.append(time.perf_counter() - start)
    theirs, bare = statistics.median(whole[1:]), statistics.median(resident[1:])
    print(f"plain CG, poisson:{side}, from host arrays to a host array")
    for name, solution in (("Ritz", x[:, 0]), ("CuPy", y)):
        check(f"residual of {name}", float(np.linalg.norm(b - a @ solution) / np.linalg.norm(b)), 1.05 * TOLERANCE)
    print(f"  Ritz {ours:.3f} s ({iterations} iterations), CuPy {theirs:.3f} s: {theirs / ours:.2f}x")
    print(f"  CuPy without its transfers {bare:.3f} s: {bare / ours:.2f}x")


def convection_diffusion(side: int, winds: list[float]) -> tuple[Any, Any]:
    """Central differences of -div grad u + wind . grad u on the unit square, and the known magnitudes."""
    lines, spectra = [], []
    for wind in winds:
        cell = wind / (2 * (side + 1))
        lines.append(sp.diags([-1 - cell, 2, -1 + cell], [-1, 0, 1], (side, side)))
        spectra.append(2 - 2 * np.sqrt(1 - cell**2 + 0j) * np.cos(np.arange(1, side + 1) * np.pi / (side + 1)))
    return sp.kronsum(*lines, format="csr"), np.sort(abs(np.add.outer(*spectra)), axis=None)


def check_pairs(name: str, a: Any, values: Any, vectors: Any, spectrum: Any) -> None:
    residuals = np.linalg.norm(a @ vectors - vectors * values, axis=0) / np.linalg.norm(vectors * values, axis=0)
    check(f"residual of {name}", residuals.max(), 1.05 * TOLERANCE)
    print(f"  error in the values of {name}: {abs(np.sort(abs(values))[-WANTED:] / spectrum[-WANTED:] - 1).max():.1e}")


def race_eigs(build: Path, side: int, winds: list[float], runs: int, basis: int) -> None:
    a, spectrum = convection_diffusion(side, winds)
    with tempfile.TemporaryDirectory() as folder:
        scipy.io.mmwrite(Path(folder) / "a.mtx", a, precision=17)
        ours, restarts, answer = time_ritz(build, "eigs", f"{folder}/a.mtx", "cpu", runs)
    print(f"{WANTED} of largest magnitude, convection-diffusion with {side * side} unknowns", flush=True)
    values = answer[0] + 1j * answer[1]
    conjugates = answer[2:, [np.argmin(abs(values - value.conjugate())) for value in values]]
    vectors = np.where(answer[1] > 0, conjugates + 1j * answer[2:], answer[2:] - 1j * (answer[1] < 0) * conjugates)
    check_pairs("Ritz", a, values, vectors, spectrum)
    print(f"  Ritz {ours:.2f} s ({restarts} restarts)", flush=True)
    start = time.perf_counter()
    values, vectors = sla.eigs(a, WANTED, ncv=basis, tol=TOLERANCE, v0=np.random.default_rng(0).normal(size=side**2))
    theirs = time.perf_counter() - start
    check_pairs("SciPy", a, values, vectors, spectrum)
    print(f"  SciPy {theirs:.2f} s (one run, ncv={basis}): {theirs / ours:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--only", choices=["cg", "eigs"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--poisson", type=int, default=256, help="points along an edge of the cube")
    parser.add_argument("--grid", type=int, default=500, help="points along an edge of the square")
    parser.add_argument("--wind", type=float, nargs=2, default=[10.0, 6.0])
    parser.add_argument("--ncv", type=int, default=60, help="the size of SciPy's basis")
    options = parser.parse_args()
    if options.only != "eigs":
        race_cg(options.build, options.poisson, options.runs)
    if options.only != "cg":
        race_eigs(options.build, options.grid, options.wind, options.runs, options.ncv)


if __name__ == "__main__":
    main()
