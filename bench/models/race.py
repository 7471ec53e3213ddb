"""Unstructured finite-element models: the lowest modes with their proof, solves, and the whole command.

The models are made once, in BUILD/models. That needs gmsh, and CalculiX's ccx for the bracket.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import decks
import meshes
import numpy as np
import planner
import scipy.sparse
import scipy.sparse.linalg

KINDS = ("housing", "block", "mounted", "hull")


def bracket_files(options: argparse.Namespace) -> list[Path]:
    folder = options.models / "bracket"
    if not (folder / "job.mas").exists():
        decks.make(folder, "bracket", 4.6)
    return [folder / "job.sti", folder / "job.mas"]


def median_of(run: Callable[[], Any], runs: int) -> tuple[float, Any]:
    """After one run that is not counted."""
    seconds, answer = [], None
    for _ in range(runs + 1):
        answer = None  # freeing it is no part of the next run
        start = time.perf_counter()
        answer = run()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:] or seconds), answer


def command(options: argparse.Namespace, *words: object) -> dict[str, Any]:
    done = subprocess.run([options.build / "ritz", *map(str, words), "--json"], capture_output=True, check=True)
    return dict(json.loads(done.stdout))


def check_modes(k: Any, m: Any, values: Any, x: Any) -> None:
    """A sample of the pairs, by SciPy's products."""
    picks = np.unique(np.linspace(0, len(values) - 1, 6).astype(int))
    x, values = x[:, picks], values[picks]
    mass_x = m @ x
    allowed = 1e-8 * abs(values).max() * np.linalg.norm(mass_x, axis=0) + 1e-14 * np.linalg.norm(
        abs(k) @ abs(x), axis=0
    )
    if (np.linalg.norm(k @ x - mass_x * values, axis=0) > allowed).any() or abs(
        x.T @ mass_x - np.eye(len(picks))
    ).max() > 1e-8:
        raise SystemExit("the modes do not hold")


def time_modes(options: argparse.Namespace, name: str, pencil: list[Any], count: int) -> float:
    import ritz

    k, m = pencil
    seconds, found = median_of(partial(ritz.modes, k, m, count, device="cuda"), options.runs)
    check_modes(k, m, found.eigenvalues, found.vectors)
    print(f"{name}, {count} modes: {seconds:.2f} s, {found.method}, by {found.completeness}")
    return seconds


def race_gpu(options: argparse.Namespace) -> None:
    """From CSR arrays on the host to shapes on the host."""
    import ritz

    for kind in options.kinds:
        pencil = [scipy.sparse.load_npz(path) for path in meshes.matrix_files(options.models, kind, options.unknowns)]
        times = [time_modes(options, kind, pencil, count) for count in (20, 300, 2000)[: 2 + (kind == "hull")]]
        if kind == "block":
            ritz.limit_memory(22 << 30)
            print(f"  that is {time_modes(options, 'block within 22G', pencil, 300) / times[1]:.1f} times the free run")
        ritz.limit_memory(None)


def race_command(options: argparse.Namespace) -> None:
    import ritz

    files = meshes.matrix_files(options.models, "housing", options.unknowns)
    ours, theirs = (median_of(partial(read, files[0]), options.runs)[0] for read in (ritz.read, scipy.sparse.load_npz))
    print(f"reading {files[0].stat().st_size / 1e9:.2f} GB: {ours:.2f} s, which is {theirs / ours:.1f}x SciPy")
    seconds, report = median_of(partial(command, options, "modes", *files, "-k", 20), options.runs)
    print(f"the cold command, 20 modes on {report['device']}: {seconds:.2f} s; {report['seconds']}")
    report = command(options, "solve", files[0])
    print(f"solve on {report['device']}: {report['seconds']['solve']:.2f} s by {report['method']}")


def by_pardiso(k: Any, m: Any, count: int) -> Any:
    import pypardiso

    solver, upper = pypardiso.PyPardisoSolver(mtype=2), scipy.sparse.triu(k, format="csr")
    solver.factorize(upper)
    solver.set_phase(33)  # `solve` would compare the whole matrix with the factorized one each time
    inverse = scipy.sparse.linalg.LinearOperator(k.shape, lambda b: solver._call_pardiso(upper, b), dtype=float)
    values = scipy.sparse.linalg.eigsh(k, count, m, sigma=0, OPinv=inverse, tol=1e-8)[0]
    solver.free_memory(everything=True)
    return values


def race_core(options: argparse.Namespace) -> None:
    """On one core, so it starts itself again."""
    if os.environ.get("OMP_NUM_THREADS") != "1":
        words = ["core", "--build", options.build, "--models", options.models, "--runs", str(options.runs)]
        single = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        subprocess.run([sys.executable, __file__, *words], env=os.environ | single, check=True)
        return
    import ritz

    k, m = (scipy.sparse.csr_matrix(ritz.read(path)) for path in bracket_files(options))
    lean = m.copy()
    lean.eliminate_zeros()  # which Ritz does itself
    for count in (20, 150):
        ours, found = median_of(partial(ritz.modes, k, m, count, device="cpu"), options.runs)
        theirs, values = median_of(partial(by_pardiso, k, lean, count), options.runs)
        check_modes(k, m, found.eigenvalues, found.vectors)
        np.testing.assert_allclose(found.eigenvalues, values, rtol=1e-6)
        print(f"bracket, {count} modes on one core: {ours:.2f} s, which is {theirs / ours:.2f}x SciPy on PARDISO")


def race_cores(options: argparse.Namespace) -> None:
    words = "modes", *meshes.matrix_files(options.models, "housing", 85_000), "-k", 100, "--device", "cpu", "--threads"
    cores = len(os.sched_getaffinity(0))
    one, many = (
        statistics.median(command(options, *words, threads)["seconds"]["solve"] for _ in range(max(options.runs, 1)))
        for threads in (1, cores)
    )
    print(f"housing at 85k, 100 modes: {one:.2f} s on one core and {many:.2f} s on {cores}, which is {one / many:.1f}x")


def race_planner(options: argparse.Namespace) -> None:
    import ritz

    given = [words.split(",") for words in options.pencils]
    for files in given or [meshes.matrix_files(options.models, kind, 85_000) for kind in options.kinds]:
        if ":" in str(files[0]):
            pencil = [ritz.read(files[0], mass=is_mass) for is_mass in (False, True)[: len(files)]]
        else:
            pencil = [ritz.read(path) for path in files]
        planner.compare(Path(files[0]).name, pencil, options.device)


def race_sweep(options: argparse.Namespace) -> None:
    """The bracket, and then one that is 1% longer and whose wall leans by 1%."""
    import ritz

    changed = options.models / "changed-bracket"
    if not (changed / "job.mas").exists():
        decks.make(changed, "changed", 4.6)
    first = [ritz.read(path) for path in bracket_files(options)]
    k, m = (ritz.read(changed / name) for name in ("job.sti", "job.mas"))
    for count in (6, 20, 100):
        solve = partial(ritz.modes, k, m, count, device=options.device)
        cold, wanted = median_of(solve, options.runs)
        warm, found = median_of(
            partial(solve, start=ritz.modes(first[0], first[1], count, device=options.device)), options.runs
        )
        np.testing.assert_allclose(found.eigenvalues, wanted.eigenvalues, rtol=1e-8)
        print(f"{count} modes on {found.device}: {warm:.3f} s by {found.completeness}, {cold / warm:.2f}x a cold solve")


def race_deck(options: argparse.Namespace) -> None:
    """A million nodes in quadratic tetrahedra, as a deck of either kind."""
    import ritz

    rng, nodes = np.random.default_rng(0), 1_000_000
    points = np.c_[1 : nodes + 1, rng.random((nodes, 3))]
    cells = np.c_[
        1:700_001, 1 + (np.arange(700_000)[:, None] * 10 // 7 + rng.integers(0, 20000, (700_000, 10))) % nodes
    ]
    forms = {
        "million.inp": ("*NODE", "%d,%.12g,%.12g,%.12g", "*ELEMENT,TYPE=C3D10", ",".join(["%d"] * 11)),
        "million.bdf": (
            "BEGIN BULK",
            "GRID    %8d        " + "%8.6f" * 3,
            "$",
            "CTETRA  %8d       1" + "%8d" * 6 + "\n+       " + "%8d" * 4,
        ),
    }
    for name, (node_head, node_form, cell_head, cell_form) in forms.items():
        path = options.models / name
        if not path.exists():
            with path.open("w") as file:
                np.savetxt(file, points, node_form, header=node_head, comments="")
                np.savetxt(file, cells, cell_form, header=cell_head, comments="")
        print(
            f"{name}, {path.stat().st_size / 1e6:.0f} MB: {median_of(partial(ritz.Mesh, path), options.runs)[0]:.2f} s"
        )


RACES = {
    "sweep": race_sweep,
    "deck": race_deck,
    "gpu": race_gpu,
    "command": race_command,
    "core": race_core,
    "cores": race_cores,
    "planner": race_planner,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("races", nargs="*", help=f"some of {', '.join(RACES)}; all by default")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--models", type=Path, help="where they are kept")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--unknowns", type=int, default=1_000_000)
    parser.add_argument("--pencils", nargs="+", default=[], help="K or K,M for the planner: files, or a model's name")
    parser.add_argument("--device", default="auto", help="for the planner and the sweep")
    parser.add_argument("--runs", type=int, default=3, help="warm runs, after one that is not counted")
    options = parser.parse_args()
    options.models = options.models or options.build / "models"
    options.models.mkdir(exist_ok=True)
    sys.path.insert(0, str(options.build / "python"))
    import ritz

    for name in options.races or RACES:
        try:
            RACES[name](options)
        except (ImportError, FileNotFoundError, ritz.DeviceError) as error:
            print(f"the race '{name}' cannot run here: {error}")


if __name__ == "__main__":
    main()
