"""Large eigenproblems on the GPU, from arrays on the host to vectors on the host. CuPy checks every answer."""

import argparse
import ctypes
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Race:
    name: str
    model: str
    count: int
    peer: str | None = None
    largest: bool = False
    certify: bool = False
    tolerance: float = 1e-8
    forced: tuple[str, ...] = ()  # the other methods that could win


RACES = [
    Race("solid-12k", "solid:40x10x10", 300, forced=("SHIFT_INVERT/DENSE", "CHEBYSHEV")),
    Race("plate-240k", "solid:200x200x2", 100, forced=("CHEBYSHEV",)),
    Race("random-12000", "random:12000", 300, "cusolver_syevdx", forced=("LANCZOS", "SHIFT_INVERT")),
    Race("poisson-100", "poisson:100", 100, "cupy_eigsh", forced=("LANCZOS",)),
    Race("rmat-22", "rmat:22", 32, "cupy_eigsh", largest=True, tolerance=1e-6, forced=("CHEBYSHEV",)),
    Race("solid-1M-lumped", "solid:100x60x56:lumped", 300, "cupy_eigsh", forced=("LANCZOS",)),
    Race("solid-1M-consistent", "solid:100x60x56", 300, forced=("LANCZOS", "SHIFT_INVERT")),
    Race("solid-1M-certified", "solid:100x60x56", 300, certify=True, forced=("SHIFT_INVERT",)),
]


@dataclass(frozen=True)
class Finish:
    seconds: float
    values: Any
    vectors: Any
    summary: str = ""


def solve(race: Race, matrices: list[Any], way: str, patience: float = np.inf) -> Finish | None:
    """Through the C interface, which offers every option. None if it was stopped for running past its patience."""
    from ritz._library import Call, Owned, c
    from ritz._matrices import matrix

    with Call("cuda") as call:
        options, result = c.ritz_eig_defaults(), Owned(c.ritz_eig_result, c.ritz_eig_result_free)
        method, _, factor = way.partition("/")
        options.method, options.factor = (
            getattr(c, f"RITZ_METHOD_{method}"),
            getattr(c, f"RITZ_FACTOR_{factor or 'AUTO'}"),
        )
        options.count, options.certify, options.tolerance = race.count, race.certify, race.tolerance
        options.which = c.RITZ_LARGEST if race.largest else c.RITZ_SMALLEST
        start = time.perf_counter()
        handles = [matrix(call, a) for a in matrices]
        taken = time.perf_counter() - start
        stop = c.ritz_progress_callback(lambda _user, _progress: time.perf_counter() - start > patience)
        options.progress = stop
        status = c.ritz_eig(call.context, *handles, options, result.pointer)
        if status == c.RITZ_INTERRUPTED:
            return None
        call.check(status)
        seconds, r = time.perf_counter() - start, result.pointer.contents
        timings = ctypes.POINTER(c.ritz_timing)()
        rows = timings[: c.ritz_context_timings(call.context, timings)]
        phases = ", ".join(f"{t.name.decode()} {t.seconds:.3f}" for t in rows if t.seconds > 0.01 * seconds)
        proof = ("none", "probe", "inertia", "full")[r.completeness]
        summary = f"{r.method.decode()}, {r.iterations} steps, {proof}; check {taken:.3f}, {phases}"
        return Finish(seconds, result.array(r.values, r.count), result.array(r.vectors, r.order, r.count), summary)


def worst_residual(matrices: list[Any], finish: Finish) -> float:
    import cupy
    from peers import on_device

    x, values = cupy.asarray(finish.vectors), cupy.asarray(finish.values)
    mass_x = x if matrices[1] is None else on_device(matrices[1]) @ x
    if abs(x.T @ mass_x - cupy.eye(len(values))).max() > 1e-6:
        raise SystemExit("the vectors are not orthonormal")
    stiffness = on_device(matrices[0])
    floors = 16 * np.finfo(float).eps * cupy.linalg.norm(abs(stiffness) @ abs(x), axis=0)  # a plate's first modes
    residuals = cupy.linalg.norm(stiffness @ x - mass_x * values, axis=0) - floors
    return float((residuals / abs(values) / cupy.linalg.norm(mass_x, axis=0)).max())


def timed(race: Race, matrices: list[Any], runs: int) -> tuple[float, Finish]:
    seconds = []
    for _ in range(runs + 1):
        finish = solve(race, matrices, "AUTO")
        seconds.append(finish.seconds if finish else np.inf)
    assert finish
    return statistics.median(seconds[1:] or seconds), finish


def run_race(race: Race, matrices: list[Any], options: argparse.Namespace) -> None:
    import cupy
    import peers

    import ritz

    ritz.release_memory()
    cupy.get_default_memory_pool().free_all_blocks()
    free = cupy.cuda.Device().mem_info[0]
    seconds, ours = timed(race, matrices, 0 if race.certify else options.runs)
    gigabytes = (free - cupy.cuda.Device().mem_info[0]) / 1e9  # a context keeps all that it has ever used
    residual = worst_residual(matrices, ours)
    print(f"{race.name}: Ritz {seconds:.3f} s, residual {residual:.0e}, {gigabytes:.1f} GB\n  {ours.summary}")
    if residual > race.tolerance:
        raise SystemExit("a residual is over the tolerance")
    if race.peer and not options.no_peers:
        size = abs(ours.values[0 if race.largest else -1])
        for _ in range(1 if seconds > 1.8 else 2):  # start-up is lost in a long run
            start = time.perf_counter()
            pairs = getattr(peers, race.peer)(*matrices, race.count, race.largest, size)
            theirs = Finish(time.perf_counter() - start, *pairs)
        wrong = int(np.sum(abs(np.sort(theirs.values) / ours.values - 1) > 1e-6))
        accuracy = f"residual {worst_residual(matrices, theirs):.0e}, {wrong} values differ"
        print(f"  {race.peer} {theirs.seconds:.3f} s, {accuracy}: Ritz is {theirs.seconds / seconds:.1f}x")
    for way in race.forced if options.forced else ():
        other = solve(race, matrices, way, patience=seconds)
        print(f"  forced {way}:", f"{other.seconds:.3f} s, {other.summary}" if other else "stopped, slower than auto")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=[""], help="run the races whose name holds one of these")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--runs", type=int, default=3, help="warm runs, after one that is not counted")
    parser.add_argument("--forced", action="store_true", help="also time the other methods")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    sys.path.insert(0, str(options.build / "python"))
    import ritz

    try:
        import cupy

        print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())
    except (ImportError, RuntimeError):
        print("the large races need a GPU and CuPy")
        return
    model = ""
    for race in (race for race in RACES if any(text in race.name for text in options.only)):
        if race.model != model:
            model = race.model
            matrices = [ritz.read(model), ritz.read(model, mass=True) if model.startswith("solid") else None]
        run_race(race, matrices, options)


if __name__ == "__main__":
    main()
