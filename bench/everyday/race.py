"""Races everyday calls against SciPy, NumPy, scikit-learn, CuPy and PyTorch, and compares the answers."""

import argparse
import contextlib
import importlib.util
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as sla

Call = Callable[[], Any]
Row = tuple[str, Call, list[Call]]
RNG = np.random.default_rng(0)


def grid(n: int, wind: float = 0) -> Any:
    side = int((n / 1.3) ** 0.5)
    lines = (sp.diags([-1 - wind, 2.0, -1 + wind], [-1, 0, 1], shape=(m, m)) for m in (side, n // side))
    return sp.kronsum(*lines).tocsr()


def scattered(rows: int, columns: int, per_row: int) -> Any:
    places = RNG.integers(0, rows, rows * per_row), RNG.integers(0, columns, rows * per_row)
    return sp.csr_matrix((RNG.standard_normal(rows * per_row), places), (rows, columns))


def hermitian(xp: Any, *shape: int, is_complex: bool = False) -> Any:
    draw = partial(xp.random.default_rng(0).standard_normal, (*shape, shape[-1]))
    g = draw() + 1j * draw().swapaxes(-1, -2) ** 2 if is_complex else draw()
    return g + g.swapaxes(-1, -2).conj()


def same_call(ritz: Any, name: str, function: str, *arguments: Any, **keywords: Any) -> Row:
    peer = getattr(sla, function, None) or getattr(scipy.linalg, function)
    ours = partial(getattr(ritz, function), *arguments, device="cpu", **keywords)
    return f"{function} {name}", ours, [partial(peer, *arguments, **keywords)]


def sparse_calls(ritz: Any) -> Iterator[Row]:
    both = partial(same_call, ritz)
    for n in (150, 2000, 20000):
        plate, flow, g = grid(n), grid(n, 0.02), scattered(n, n, 5)
        walk = abs(g) + sp.identity(n) / 10
        for k in (1, 8, 40):
            yield both(f"{n}, {k} largest", "eigsh", g + g.T, k, which="LA")
            yield both(f"{n}, {k} by magnitude", "eigsh", g + g.T, k)
            yield both(f"{n}, {k} of an operator", "eigsh", sla.aslinearoperator(g + g.T), k, which="SA")
            yield both(f"{n}, {k} near a shift", "eigsh", plate, k, sigma=0.7)
            yield both(f"{n}, {k} rightmost", "eigs", flow, k, which="LR")
            yield both(f"{n}, {k} near a shift", "eigs", flow, k, sigma=0)
        yield both(f"{n}, a Markov chain", "eigs", sp.csr_matrix(walk.multiply(1 / walk.sum(1)).T), 1)
        for name, a in ("cg", plate), ("gmres", grid(n, 0.3)), ("bicgstab", flow):
            b = RNG.standard_normal(a.shape[0])
            yield both(f"{n}", name, a, b, rtol=1e-10)
            yield both(f"{n}, an operator", name, sla.aslinearoperator(a), b, rtol=1e-10)


def dense_calls(ritz: Any) -> Iterator[Row]:
    for n in (4, 20, 80, 400, 1200):
        a, b = hermitian(np, n), hermitian(np, n) + 3 * n * np.eye(n)
        yield f"eigh {n}", partial(ritz.eigh, a, device="cpu"), [partial(np.linalg.eigh, a)]
        yield same_call(ritz, f"{n}, complex", "eigh", hermitian(np, n, is_complex=True))
        yield same_call(ritz, f"{n}", "eigvalsh", a)
        yield same_call(ritz, f"{n}, a pencil", "eigh", a, b)
        yield same_call(ritz, f"{n}, the lowest 4", "eigh", a, subset_by_index=[0, 3])
    for count, n in (100000, 3), (10000, 9), (1000, 24), (50, 100):
        a = hermitian(np, count, n)
        yield f"eigh {count} of {n}", partial(ritz.eigh, a, device="cpu"), [partial(np.linalg.eigh, a)]


def estimators(_: Any) -> Iterator[Row]:
    from sklearn import cluster, datasets, decomposition, manifold

    import ritz.sklearn

    def row(name: str, theirs: Any, table: Any, result: str, **keywords: Any) -> Row:
        ours = getattr(ritz.sklearn, theirs.__name__)(device="cpu", **keywords)

        def fit(estimator: Any) -> Any:
            (estimator.fit_transform if hasattr(estimator, "transform") else estimator.fit)(table)
            found = getattr(estimator, result)
            return np.bincount(found) if result == "labels_" else found

        return f"{theirs.__name__} {name}", partial(fit, ours), [partial(fit, theirs(random_state=0, **keywords))]

    for n in (1000, 20000, 200000):
        for width in (50, 2000000 // int(n**0.75)):
            table = RNG.standard_normal((n, width)) / np.arange(1, width + 1) + 1
            yield row(f"{n} x {width}", decomposition.PCA, table, "singular_values_", n_components=10)
        words = abs(scattered(n, 5000, 40)) @ sp.diags(np.arange(1.0, 5001) ** -0.5)
        yield row(f"{n} x 5000", decomposition.TruncatedSVD, words, "singular_values_", n_components=50)
        roll, near = datasets.make_swiss_roll(n, noise=0.3, random_state=0)[0], {"affinity": "nearest_neighbors"}
        yield row(f"{n}", manifold.SpectralEmbedding, roll, "embedding_", n_neighbors=12)
        yield row(f"{n}", cluster.SpectralClustering, roll, "labels_", n_clusters=6, **near)


def spin_ring(spins: int) -> Any:
    """Heisenberg's, among the states with half of the spins up. It is built on the GPU."""
    import cupy
    import cupyx.scipy.sparse

    states = cupy.arange(1 << spins)
    states = states[sum((states >> i) & 1 for i in range(spins)) == spins // 2]
    own, terms = cupy.arange(len(states)), []
    for i in range(spins):
        pair = (1 << i) | (1 << (i + 1) % spins)
        differ = ((states & pair) != 0) & ((states & pair) != pair)
        flipped = cupy.searchsorted(states, states[differ] ^ pair)
        terms += [(0.25 - 0.5 * differ, own, own), (cupy.full(len(flipped), 0.5), own[differ], flipped)]
    values, rows, columns = (cupy.concatenate(part) for part in zip(*terms, strict=True))
    return cupyx.scipy.sparse.coo_matrix((values, (rows, columns))).tocsr()


def spins(ritz: Any) -> Iterator[Row]:
    import cupyx.scipy.sparse.linalg as peers

    for count in (16, 20, 24):
        a = spin_ring(count)
        for k in (1, 8):
            for name, given in ("", a), (", an operator", peers.LinearOperator(a.shape, a.dot, dtype=a.dtype)):
                calls: list[Call] = [partial(module.eigsh, given, k, which="SA", tol=1e-10) for module in (ritz, peers)]
                yield f"{count} spins, {k} values{name}", calls[0], calls[1:]


def batches(ritz: Any) -> Iterator[Row]:
    import cupy
    import torch

    counts = {3: 100000, 16: 20000, 32: 4000, 48: 2000, 64: 2000, 96: 1000, 160: 300, 256: 132, 512: 64}
    for n, count in counts.items():
        for is_complex in (False, True):
            a = hermitian(cupy, count, n, is_complex=is_complex)
            peers: list[Call] = [partial(cupy.linalg.eigh, a), partial(torch.linalg.eigh, torch.as_tensor(a))]
            yield f"{count} of {n}{', complex' * is_complex}", partial(ritz.eigh, a), peers


def largest_of_a_graph(ritz: Any) -> Row:
    import cupyx.scipy.sparse.linalg as peers

    graph = importlib.import_module("cupyx.scipy.sparse").csr_matrix(ritz.read("rmat:22"))
    ours = partial(ritz.eigsh, graph, 32, which="LA", tol=1e-6)
    tolerance = 1e-6 * float(ours()[0][0])  # CuPy's is absolute
    return "rmat:22, 32 largest", ours, [partial(peers.eigsh, graph, 32, which="LA", tol=tolerance)]


def on_the_card(ritz: Any) -> Iterator[Row]:
    import cupy

    for n in (128, 256, 500, 1000, 2000, 12000):
        a = hermitian(cupy, n)
        yield f"eigh {n}", partial(ritz.eigh, a), [partial(cupy.linalg.eigh, a)]
    yield largest_of_a_graph(ritz)


def best_time(call: Call, wait: Call) -> tuple[float, Any]:
    """Of the warm runs that fit a fifth of a second; or of a first run too long for a start to matter."""
    times: list[float] = []
    while not times or (len(times) < 2 and times[0] < 10) or (sum(times) < 0.2 and len(times) < 30):
        start, answer = time.perf_counter(), call()
        wait()
        times.append(time.perf_counter() - start)
    first = answer[0] if isinstance(answer, tuple) else answer
    first = first.cpu() if hasattr(first, "cpu") else first.get() if hasattr(first, "get") else first
    return min(times), np.sort(abs(np.asarray(first)), axis=None)


def run(rows: Iterator[Row], wait: Call) -> None:
    ratios = []
    for name, ours, peers in rows:
        seconds, answer = best_time(ours, wait)
        finished = []
        for peer in peers:
            with contextlib.suppress(RuntimeError):  # PyTorch refuses the largest batches.
                finished.append(best_time(peer, wait))
        theirs, expected = min(finished, key=lambda timed: timed[0])
        ratios.append(theirs / seconds)
        difference = abs(answer - expected).max() / abs(expected).max()
        times = f"{1e3 * seconds:10.3f} ms, peer {1e3 * theirs:10.3f}"
        print(f"  {name:40} {times}: {ratios[-1]:5.2f}x; differ by {difference:.0e}", flush=True)
    print(f"  geometric mean {np.exp(np.log(ratios).mean()):.2f}x, least {min(ratios):.2f}x")


RACES = {
    "sparse": sparse_calls,
    "dense": dense_calls,
    "estimators": estimators,
    "spins": spins,
    "batches": batches,
    "card": on_the_card,
}
NEEDS = {"estimators": "sklearn", "spins": "cupy", "batches": "cupy", "card": "cupy"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=RACES, default=list(RACES))
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    options = parser.parse_args()
    sys.path.insert(0, str(options.build / "python"))
    import ritz

    warnings.simplefilter("ignore")
    for name in options.only:
        needed = NEEDS.get(name, "scipy")
        print(name if importlib.util.find_spec(needed) else f"{name} needs {needed}")
        if importlib.util.find_spec(needed):
            run(RACES[name](ritz), __import__("cupy").cuda.Device().synchronize if needed == "cupy" else int)


if __name__ == "__main__":
    main()
