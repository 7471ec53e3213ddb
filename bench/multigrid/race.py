"""Races CG with AMG, set-up included, against CuPy's cg and hypre, checks both answers and prints the ratios."""

import argparse
import importlib
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt
import scipy.sparse

Vector = npt.NDArray[np.float64]
TOLERANCE = 1e-8
SOLID = (100, 60, 56)


@dataclass(frozen=True)
class Finish:
    seconds: float
    iterations: int
    name: str
    x: Vector

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.iterations} iterations of {self.name}"


@dataclass(frozen=True)
class Setting:
    build: Path
    folder: Path
    runs: int
    threads: list[int]

    def finish(self, words: list[object], threads: int | None) -> Finish:
        """The first run warms up."""
        solution = self.folder / "x"
        solution.unlink(missing_ok=True)
        limits = {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": str(threads)} if threads else {}
        output = subprocess.check_output(
            [str(word) for word in words], cwd=self.folder, env=os.environ | limits, text=True
        )
        lines = [line.split(maxsplit=2) for line in output.splitlines()[1:]]
        seconds = statistics.median(float(line[0]) for line in lines)
        return Finish(seconds, int(lines[0][1]), lines[0][2], np.fromfile(solution))

    def ritz(self, model: str, device: str, *coordinates: str, threads: int | None = None) -> Finish:
        return self.finish([self.build / "multigrid_ritz", model, device, self.runs + 1, "x", *coordinates], threads)


def poisson(side: int) -> scipy.sparse.csr_matrix:
    index = np.arange(side**3)
    diagonals, offsets = [np.full(side**3, 6.0)], [0]
    for step in (1, side, side**2):
        diagonals += 2 * [np.where(index // step % side == side - 1, 0.0, -1.0)[:-step]]
        offsets += [-step, step]
    return scipy.sparse.diags(diagonals, offsets, format="csr")


def check(a: scipy.sparse.csr_matrix, finish: Finish) -> Finish:
    residual = np.linalg.norm(a @ finish.x - 1) / np.sqrt(a.shape[0])
    if not residual <= 1.02 * TOLERANCE:
        sys.exit(f"{finish.name} left a residual of {residual:.2e}")
    return finish


def cupy_cg(a: scipy.sparse.csr_matrix, runs: int) -> tuple[Finish, float]:
    """From the host to the host, like Ritz; and the seconds of the solve alone."""
    cupy, sparse, linalg = map(importlib.import_module, ("cupy", "cupyx.scipy.sparse", "cupyx.scipy.sparse.linalg"))
    b, steps = np.ones(a.shape[0]), list[None]()
    whole, alone = [], []
    for run in range(runs + 1):
        start = time.perf_counter()
        matrix, rhs = sparse.csr_matrix(a), cupy.asarray(b)
        cupy.cuda.Device().synchronize()
        uploaded = time.perf_counter()
        x, _ = linalg.cg(matrix, rhs, rtol=TOLERANCE, callback=None if run else lambda _: steps.append(None))
        cupy.cuda.Device().synchronize()
        alone.append(time.perf_counter() - uploaded)
        solution = x.get()
        whole.append(time.perf_counter() - start)
    return Finish(statistics.median(whole[1:]), len(steps), "CuPy cg", solution), statistics.median(alone[1:])


def race_gpu(s: Setting) -> None:
    a = poisson(256)
    small, large = check(poisson(64), s.ritz("poisson:64", "cuda")), check(a, s.ritz("poisson:256", "cuda"))
    print(f"GPU, poisson:64: {small}\nGPU, poisson:256: {large}")
    print(f"  iterations grow {large.iterations / small.iterations:.2f} times")
    if importlib.util.find_spec("cupy"):
        peer, alone = cupy_cg(a, s.runs)
        print(f"  {check(a, peer)}: ratio {peer.seconds / large.seconds:.2f}")
        print(f"  CuPy without its transfers {alone:.3f} s: ratio {alone / large.seconds:.2f}")


def race_solid(s: Setting) -> None:
    model = "solid:" + "x".join(map(str, SOLID))
    np.save(s.folder / "points.npy", np.indices(SOLID, dtype=float).reshape(3, -1).T.copy())
    print(f"GPU, {model}: {s.ritz(model, 'cuda')}")
    print(f"  with coordinates: {s.ritz(model, 'cuda', 'points.npy')}")


def race_cpu(s: Setting) -> None:
    a, hypre = poisson(100), s.build / "multigrid_hypre"
    for threads in s.threads:
        ours = check(a, s.ritz("poisson:100", "cpu", threads=threads))
        print(f"CPU, poisson:100, threads {threads}: {ours}")
        if hypre.exists():
            launcher = ["mpiexec", "--allow-run-as-root", "--oversubscribe", "-n", threads] if threads > 1 else []
            peer = check(a, s.finish([*launcher, hypre, 100, s.runs + 1, "x"], 1))
            print(f"  hypre, ranks {threads}: {peer}: ratio {peer.seconds / ours.seconds:.2f}")


def main() -> None:
    races = {"gpu": race_gpu, "solid": race_solid, "cpu": race_cpu}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--only", choices=races, nargs="+", default=list(races))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, len(os.sched_getaffinity(0))}))
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    has_gpu = "cuda:0" in subprocess.run([build / "ritz", "devices"], capture_output=True, text=True).stdout
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            if has_gpu or name == "cpu":
                races[name](Setting(build, Path(folder), arguments.runs, arguments.threads))


if __name__ == "__main__":
    main()
