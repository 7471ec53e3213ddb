"""Races several ranks against one, SLEPc and ELPA, checks the answers, and measures memory and traffic."""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

COUNT, SIDE, TOLERANCE = 32, 64, 1e-8
SOLID = "solid:100x60x56"
# One vector's Krylov space may miss copies of a value, so a block method runs too.
SLEPC_WAYS = {
    "Krylov-Schur": "-eps_ncv 80",
    "LOBPCG with BoomerAMG": "-eps_type lobpcg -st_ksp_type preonly -st_pc_type hypre",
}
ENVIRONMENT = os.environ | {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


def launch(ranks: int, *words: object, status: int = 0) -> list[str]:
    line = ["mpiexec", "--bind-to", "none", "-n", str(ranks), *map(str, words)]
    done = subprocess.run(line, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode != status:
        raise SystemExit(f"{' '.join(line)} ended with status {done.returncode}: {done.stderr}")
    return done.stdout.splitlines()


def eig_words(build: Path, model: str, *more: object) -> list[object]:
    return [build / "ritz-mpi", "eig", model, "-k", COUNT, "--device", "cpu", "--json", *more]


def count_wrong(values: npt.ArrayLike, side: int) -> int:
    line = 4 * np.sin(np.arange(1, side + 1) * np.pi / (2 * side + 2)) ** 2
    exact = np.sort(np.add.outer(np.add.outer(line, line), line).ravel())[:COUNT]
    found = np.sort(np.asarray(values))
    return COUNT - int(np.sum(abs(found - exact[: len(found)]) <= TOLERANCE * exact[: len(found)]))


def checked(line: str, side: int) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(line)
    if count_wrong(report["eigenvalues"], side) > 0 or max(report["residuals"]) > TOLERANCE:
        raise SystemExit(f"Ritz is wrong on {report['ranks']} ranks")
    return report


def race_ranks(build: Path, runs: int) -> float:
    """The two take turns, so that a change in the machine's load meets both."""
    seconds: dict[int, list[float]] = {1: [], 2: []}
    for _ in range(runs):
        for ranks, times in seconds.items():
            times.append(checked(launch(ranks, *eig_words(build, f"poisson:{SIDE}"))[0], SIDE)["seconds"]["solve"])
    one, two = (statistics.median(times) for times in seconds.values())
    print(f"poisson:{SIDE}, lowest {COUNT}: one rank {one:.2f} s, two {two:.2f} s: {one / two:.2f}x (bar 1.6)")
    return two


def race_slepc(build: Path, ours: float) -> None:
    if not (build / "slepc_poisson").exists():
        print("  SLEPc is not installed")
        return
    for name, way in SLEPC_WAYS.items():
        options = f"-eps_nev {COUNT} -eps_smallest_real -eps_tol {TOLERANCE} {way}".split()
        first, *pairs = launch(2, build / "slepc_poisson", SIDE, *options)
        wrong = count_wrong([float(pair.split()[0]) for pair in pairs], SIDE)
        worst = max((float(pair.split()[1]) for pair in pairs), default=np.nan)
        print(
            f"  SLEPc on two ranks, {name}: {float(first):.1f} s, {wrong} values wrong, residual {worst:.0e}:"
            f" {float(first) / ours:.2f}x (bar 1.5)"
        )


def measure_memory(build: Path) -> None:
    peaks = {}
    for ranks in (1, 4):
        lines = launch(ranks, build / "peak_memory", *eig_words(build, "poisson:100"))
        checked(next(line for line in lines if line.startswith("{")), 100)
        peaks[ranks] = max(int(line) for line in lines if line.isdigit()) / 1e6
    print(
        f"poisson:100, lowest {COUNT}: one rank peaks at {peaks[1]:.0f} MB, the largest of four at {peaks[4]:.0f} MB:"
        f" {100 * peaks[4] / peaks[1]:.0f}% (bar 40%)"
    )


def measure_halos(build: Path) -> None:
    """A few products show them, however many ranks share a core."""
    words = [build / "ritz-mpi", "solve", SOLID, "--method", "cg", "--precond", "none", "--json"]
    for ranks in (2, 8, 64):
        for partition in ("blocks", "metis"):
            lines = launch(ranks, *words, "--max-iterations", 2, "--device", "cpu", "--partition", partition, status=3)
            traffic = json.loads(lines[0])["traffic"]
            messages, rows = (traffic[key] / traffic["products"] for key in ("messages", "message_bytes"))
            print(
                f"{SOLID}, {ranks} ranks, {partition}: at most {messages:.0f} messages, {rows / 8:.0f} rows a product"
            )


def count_traffic(build: Path) -> None:
    if subprocess.run([build / "ritz", "devices", "--device", "cuda"], capture_output=True, check=False).returncode:
        print("The traffic of a whole solve is counted only with a GPU.")
        return
    for ranks in (1, 2):
        report = json.loads(
            launch(
                ranks,
                build / "ritz-mpi",
                "modes",
                SOLID,
                "-k",
                300,
                "--method",
                "chebyshev",
                "--device",
                "cuda",
                "--json",
            )[0]
        )
        print(f"{SOLID}, 300 modes, {ranks} ranks: {report['seconds']['solve']:.2f} s, {report['traffic']}")


def solve_on(build: Path, ranks: int, *words: object) -> dict[str, Any]:
    """The report, with the peak memory of the largest rank."""
    lines = launch(ranks, build / "peak_memory", build / "ritz-mpi", *words, "--json")
    report: dict[str, Any] = json.loads(next(line for line in lines if line.startswith("{")))
    return report | {"peak": max(int(line) for line in lines if line.isdigit())}


def race_slices(build: Path, counts: list[int], device: str) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "models"))
    (build / "models").mkdir(exist_ok=True)
    files = importlib.import_module("meshes").matrix_files(build / "models", "hull", 100_000)
    first = None
    for ranks in counts:
        report = solve_on(build, ranks, "modes", *files, "-k", 2000, "--device", device, "--profile")
        first = first or report
        np.testing.assert_allclose(report["eigenvalues"][6:], first["eigenvalues"][6:], rtol=1e-8)
        seconds, sent = report["seconds"]["solve"], report["traffic"]["message_bytes"] / 1e6
        phases = ", ".join(f"{row['name']} {row['seconds']:.2f}" for row in report["profile"] if row["kind"] == "phase")
        gain = first["seconds"]["solve"] / seconds
        print(f"2,000 modes of hull, {ranks} ranks on {device}: {seconds:.1f} s, {gain:.1f}x; {sent:.0f} MB sent")
        print(f"  {report['method']}, by {report['completeness']}; {phases}", flush=True)


def race_dense(build: Path, ranks: int, order: int = 8000) -> None:
    words = "eig", f"random:{order}", "--all", "--device", "cpu"
    shared = solve_on(build, ranks, *words)
    alone = solve_on(build, 1, *words, "--threads", ranks)
    np.testing.assert_allclose(shared["eigenvalues"], alone["eigenvalues"], atol=1e-9)
    ours, theirs = shared["seconds"]["solve"], float(launch(ranks, build / "mpi_elpa", order)[0])
    print(f"dense {order} on {ranks} ranks: {ours:.1f} s, {ours / theirs:.2f} times ELPA's {theirs:.1f} s (bar 1.15)")
    print(f"  the largest peaks at {shared['peak'] / 1e6:.0f} MB, {shared['peak'] / alone['peak']:.0%} (bar 25%)")
    print(f"  one process with as many threads: {alone['seconds']['solve']:.1f} s")


def race_multigrid(build: Path, counts: list[int]) -> None:
    systems: dict[str, list[object]] = {"poisson:100": [], "solid:40x30x30": []}
    for shape in (40, 30, 28), (60, 60, 3):
        name = "x".join(map(str, shape))
        np.save(build / f"{name}.npy", np.array(list(np.ndindex(shape)), float))
        systems[f"solid:{name}"] = ["--coordinates", build / f"{name}.npy"]
    for model, more in systems.items():
        reports = [solve_on(build, n, "solve", model, *more, "--precond", "amg", "--device", "cpu") for n in counts]
        found = "; ".join(f"{r['ranks']}: {r['iterations']} in {r['seconds']['solve']:.2f} s" for r in reports)
        print(f"{model}{', with coordinates' * bool(more)}, iterations by ranks: {found}")


def main() -> None:
    parts = ["speed", "memory", "traffic", "slices", "dense", "multigrid"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 4, 16], help="for the last three")
    parser.add_argument("--device", default="cpu", help="for the slices")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    if not (build / "ritz-mpi").exists():
        print("There is no ritz-mpi to race.")
        return
    if arguments.only in (None, "speed"):
        race_slepc(build, race_ranks(build, arguments.runs))
    if arguments.only in (None, "memory"):
        measure_memory(build)
    if arguments.only in (None, "traffic"):
        measure_halos(build)
        count_traffic(build)
    counts = [ranks for ranks in arguments.ranks if ranks <= len(os.sched_getaffinity(0))]
    if arguments.only in (None, "slices"):
        race_slices(build, counts, arguments.device)
    if arguments.only in (None, "dense") and (build / "mpi_elpa").exists():
        race_dense(build, max(counts))
    if arguments.only in (None, "multigrid"):
        race_multigrid(build, counts)


if __name__ == "__main__":
    main()
