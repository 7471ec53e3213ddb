"""Whole dense spectra on the GPU against cuSOLVER's syevd, which CuPy calls. CuPy checks both answers."""

import argparse
import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

EPSILON = float(np.finfo(float).eps)
Pairs = tuple[Any, Any]

SPECTRA: dict[str, Callable[[int], Any]] = {
    "uniform": lambda n: np.linspace(-1, 1, n),
    "graded": lambda n: np.logspace(-14, 0, n),
    "clustered": lambda n: np.sort(np.arange(n) % 10 + np.linspace(0, 1e-10, n)),
    "hundredfold": lambda n: 1.0 + np.arange(n) // 100,
    "rank one": lambda n: np.r_[np.zeros(n - 1), 1.0],
}


def by_ritz(a: Any, with_vectors: bool) -> Pairs:
    """With `auto`, and with verification. The vectors end where the matrix began."""
    import cupy

    from ritz._library import Call, Owned, c

    with Call("cuda") as call:
        options, result = c.ritz_eig_defaults(), Owned(c.ritz_eig_result, c.ritz_eig_result_free)
        options.which, options.values_only = c.RITZ_ALL, not with_vectors
        handle, n, vectors = ctypes.c_void_p(), len(a), None
        call.callback(c.ritz_matrix_free, handle)
        if isinstance(a, np.ndarray):
            call.check(c.ritz_matrix_from_dense(call.context, n, n, a.ctypes.data, c.RITZ_HOST_MEMORY, handle))
        else:
            call.check(c.ritz_matrix_borrow_dense(call.context, n, n, a.data.ptr, c.RITZ_DEVICE_MEMORY, handle))
            if with_vectors:
                vectors = cupy.empty_like(a)
                options.vectors_out, options.vectors_memory = vectors.data.ptr, c.RITZ_DEVICE_MEMORY
        call.check(c.ritz_eig(call.context, handle, None, options, result.pointer))
        r = result.pointer.contents
        return result.array(r.values, n), result.array(r.vectors, n, n) if r.vectors else vectors


def by_syevd(a: Any, with_vectors: bool) -> Pairs:
    import cupy

    if not with_vectors:
        return cupy.linalg.eigvalsh(cupy.asarray(a)).get(), None
    values, vectors = cupy.linalg.eigh(cupy.asarray(a))
    return values.get(), vectors.get(order="A") if isinstance(a, np.ndarray) else vectors


def timed(solver: Callable[[Any, bool], Pairs], a: Any, with_vectors: bool, runs: int) -> tuple[float, Pairs]:
    import cupy

    seconds = []
    for _ in range(runs + 1):
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        pairs = solver(a, with_vectors)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:] or seconds), pairs


def errors(a: Any, pairs: Pairs) -> Any:
    """The residual and the loss of orthogonality, in units of ε."""
    import cupy

    a, values, vectors = map(cupy.asarray, (a, *pairs))
    residual = cupy.linalg.norm(a @ vectors - vectors * values) / cupy.linalg.norm(a)
    overlap = cupy.linalg.norm(vectors.T @ vectors - cupy.eye(len(a))) / len(a) ** 0.5
    return np.array([float(residual), float(overlap)]) / EPSILON


def compare(a: Any, ours: Pairs, theirs: Pairs) -> str:
    difference = abs(ours[0] - theirs[0]).max() / abs(theirs[0]).max() / EPSILON
    if difference > 20 * len(a) ** 0.5:
        raise SystemExit(f"the values differ by {difference:.0f} ε")
    if ours[1] is None:
        return f"values within {difference:.0f} ε"
    own, other = errors(a, ours), errors(a, theirs)
    if not all(own <= np.maximum(10 * other, 20)):
        raise SystemExit(f"Ritz's errors are {own} ε, and those of syevd {other} ε")
    return f"residual {own[0]:.1f} ε ({other[0]:.1f}), orthogonality {own[1]:.1f} ε ({other[1]:.1f})"


def random_symmetric(n: int) -> Any:
    import cupy

    g = cupy.random.default_rng(n).standard_normal((n, n))
    return g + g.T


def free_bytes() -> int:
    import cupy

    cupy.get_default_memory_pool().free_all_blocks()
    return int(cupy.cuda.Device().mem_info[0])


def race_order(n: int, with_vectors: bool, runs: int, on_host: bool = False) -> None:
    a = random_symmetric(n).get() if on_host else random_symmetric(n)
    seconds, ours = timed(by_ritz, a, with_vectors, runs)
    peer_seconds, theirs = timed(by_syevd, a, with_vectors, runs if seconds < 0.2 else 0)
    work = f"{n}, {'vectors' if with_vectors else 'values'}{', on the host' if on_host else ''}"
    print(
        f"  {work:28} Ritz {seconds:.4f} s, syevd {peer_seconds:.4f} s: {peer_seconds / seconds:.2f}x;",
        compare(a, ours, theirs),
    )


def race_small(runs: int) -> None:
    for n in (256, 512, 1024, 2048, 4096):
        race_order(n, True, 2 * runs + 1)
        race_order(n, False, 2 * runs + 1)


def race_large(runs: int) -> None:
    by_syevd(random_symmetric(2048), True)  # start-up is all that a long run has to warm
    for n, with_vectors in ((12000, False), (12000, True), (20000, True)):
        race_order(n, with_vectors, runs)


def race_from_host(runs: int) -> None:
    for with_vectors in (False, True):
        race_order(12000, with_vectors, runs, on_host=True)


def check_spectra(_runs: int) -> None:
    import cupy

    n = 12000
    q = cupy.linalg.qr(cupy.random.default_rng(0).standard_normal((n, n)))[0]
    for name, spectrum in SPECTRA.items():
        a = q * cupy.asarray(spectrum(n)) @ q.T
        a = (a + a.T) / 2
        print(f"  {name:12}", compare(a, by_ritz(a, True), by_syevd(a, True)))


def check_memory(_runs: int) -> None:
    import ritz

    a = random_symmetric(12000)
    ritz.release_memory()
    by_ritz(random_symmetric(64), True)
    before = free_bytes()
    pairs = by_ritz(a, True)
    copies = 1 + (before - free_bytes()) / a.nbytes  # a context keeps all that it has ever used
    print(f"  {copies:.2f} n² numbers at order {len(pairs[0])}, with the matrix and the vectors")


def check_huge(_runs: int) -> None:
    """A known spectrum, reflected so that no entry is zero."""
    import cupy

    import ritz

    n = 50000
    ritz.release_memory()
    free_bytes()
    spectrum = cupy.linspace(-1, 1, n)
    u = cupy.linalg.qr(cupy.random.default_rng(0).standard_normal((n, 64)))[0]
    w = 2 * (u @ (u.T * spectrum @ u) - spectrum[:, None] * u)
    a = cupy.hstack((u, w)) @ cupy.hstack((w, u)).T
    a.reshape(-1)[:: n + 1] += spectrum
    seconds, (values, _) = timed(by_ritz, a, False, 0)
    print(f"  {n}, values: Ritz {seconds:.1f} s, within {abs(values - spectrum.get()).max() / EPSILON:.0f} ε")


RACES = {
    "small": race_small,
    "large": race_large,
    "host": race_from_host,
    "spectra": check_spectra,
    "memory": check_memory,
    "huge": check_huge,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=RACES, default=list(RACES))
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--runs", type=int, default=3, help="warm runs, after one that is not counted")
    options = parser.parse_args()
    sys.path.insert(0, str(options.build / "python"))
    try:
        import cupy

        print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())
    except (ImportError, RuntimeError):
        print("the dense races need a GPU and CuPy")
        return
    for name in options.only:
        print(name)
        RACES[name](options.runs)


if __name__ == "__main__":
    main()
