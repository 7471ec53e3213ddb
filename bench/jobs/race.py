"""Races clustering, PCA, each kind of eigenproblem and the Python package against peers, and checks both answers."""

import argparse
import importlib.util
import statistics
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import kinds
import numpy as np
import scipy.sparse as sp
from timing import timed


def narrow(graph: Any) -> Any:
    """scikit-learn takes 32-bit indices only."""
    return sp.csr_matrix((graph.data, graph.indices.astype(np.int32), graph.indptr.astype(np.int32)), graph.shape)


def planted_partition(vertices: int, groups: int, inside: int, outside: int) -> tuple[Any, Any]:
    """A vertex has about `inside` neighbours in its own group and `outside` anywhere. The vertices are shuffled."""
    rng, size = np.random.default_rng(1), vertices // groups
    starts = rng.integers(0, vertices, vertices * (inside + outside) // 2)
    near = starts // size * size + rng.integers(0, size, len(starts))
    ends = np.where(rng.random(len(starts)) * (inside + outside) < inside, near, rng.integers(0, vertices, len(starts)))
    names, kept = rng.permutation(vertices), starts != ends
    graph = sp.csr_matrix((np.ones(kept.sum()), (names[starts[kept]], names[ends[kept]])), (vertices, vertices))
    return narrow((graph + graph.T).sign()), np.argsort(names) // size


def race_cluster(ritz: Any, options: argparse.Namespace) -> None:
    from sklearn.cluster import spectral_clustering
    from sklearn.metrics import adjusted_rand_score

    graph, truth = planted_partition(100_000, 32, 16, 4)
    print(f"planted partition: 100,000 vertices, {graph.nnz // 2:,} edges, 32 groups, on the CPU")
    ours, found = timed(lambda: ritz.cluster(graph, 32, device="cpu"), options.runs)
    agreement = adjusted_rand_score(truth, found.labels)
    print(f"  ritz, {found.method:28} {ours:7.2f} s  ARI {agreement:.4f}, residual {found.residuals.max():.0e}")
    assert agreement > 0.99
    # Its third solver, ARPACK, factorizes the Laplacian, which fills in completely.
    for solver in ["lobpcg"] + ["amg"] * bool(importlib.util.find_spec("pyamg")):
        start = time.perf_counter()
        labels = spectral_clustering(
            graph, n_clusters=32, eigen_solver=solver, assign_labels="cluster_qr", random_state=0
        )
        theirs, agreement = time.perf_counter() - start, adjusted_rand_score(truth, labels)
        print(f"  scikit-learn, {solver:20} {theirs:7.2f} s  ARI {agreement:.4f}, {theirs / ours:.1f} times ours")


def race_labels(ritz: Any, options: argparse.Namespace) -> None:
    from sklearn.cluster import spectral_clustering
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    for edge_file, label_file in options.labelled:
        edges, known = np.loadtxt(edge_file, int), dict(np.loadtxt(label_file, int).tolist())
        k = len(set(known.values()))
        graph = sp.csr_matrix((np.ones(len(edges)), edges[:, :2].T), (edges.max() + 1,) * 2)
        graph = sp.triu(graph + graph.T, 1).sign()
        kept = np.flatnonzero(ritz.cluster(graph, 1).labels == 0)
        graph, truth = narrow((graph + graph.T).tocsr()[kept][:, kept]), [known[vertex] for vertex in kept]
        entries = {"ritz": [ritz.cluster(graph, k).labels]}
        for way in ("kmeans", "discretize", "cluster_qr"):
            runs = [
                spectral_clustering(graph, n_clusters=k, assign_labels=way, random_state=seed) for seed in range(10)
            ]
            entries[f"scikit-learn, {way}"] = runs
        print(
            f"{Path(edge_file).name}: the largest component, {len(kept)} vertices, {k} groups; mean (best) of 10 seeds"
        )
        for name, runs in entries.items():
            rand = [adjusted_rand_score(truth, labels) for labels in runs]
            mutual = [normalized_mutual_info_score(truth, labels) for labels in runs]
            print(
                f"  {name:26} ARI {np.mean(rand):.3f} ({max(rand):.3f})  NMI {np.mean(mutual):.3f} ({max(mutual):.3f})"
            )


def race_pca(ritz: Any, options: argparse.Namespace) -> None:
    import cupy

    rows, columns, k = 200_000, 4000, 50
    rng = cupy.random.default_rng(1)

    def peer(table: Any) -> Any:
        """Faster than cupy.cov, which copies the table once more."""
        centred = table - table.mean(axis=0)
        values, vectors = cupy.linalg.eigh(centred.T @ centred / (rows - 1))
        scores = centred @ vectors[:, -k:]
        cupy.cuda.Device().synchronize()
        return values[: -k - 1 : -1], scores

    print(f"{k} components of {rows:,} x {columns:,}, from and to GPU memory")
    for kind in ("noise", "200 factors and noise", "the same, means of 1000"):
        table = rng.standard_normal((rows, columns))
        if kind != "noise":
            table += rng.standard_normal((rows, 200)) / cupy.arange(1, 201) @ rng.standard_normal((200, columns))
            table += 1000 * ("means" in kind)
        ours, found = timed(lambda table=table: ritz.pca(table, k), options.runs)  # type: ignore[misc]
        theirs, (variances, _) = timed(lambda table=table: peer(table), options.runs)  # type: ignore[misc]
        error = float(abs(found.variances / variances - 1).max())
        print(f"  {kind:24} ritz {ours:.3f} s, CuPy {theirs:.3f} s, {theirs / ours:.2f} times; differ by {error:.0e}")
        assert error < 1e-10


def race_overhead(ritz: Any, options: argparse.Namespace) -> None:
    """Times eigsh, and the C calls that a program with the same arrays would make, without Python's callbacks."""
    c, inside = ritz._library.c, dict[str, float]()
    stiffness, mass = ritz.read("solid:40x10x10"), ritz.read("solid:40x10x10", mass=True)

    def clocked(name: str, function: Any) -> Any:
        def call(*arguments: Any) -> Any:
            if name == "ritz_eig" and not with_callbacks:
                arguments[3].progress = c.ritz_progress_callback()
            start = time.perf_counter()
            status = function(*arguments)
            inside[name] = inside.get(name, 0) + time.perf_counter() - start
            return status

        return call

    for name in ("ritz_eig", "ritz_matrix_borrow_csr", "ritz_matrix_free", "ritz_eig_result_free"):
        setattr(c, name, clocked(name, getattr(c, name)))
    for device in options.devices:
        python, shares, solves, calls = [], [], [], []
        for with_callbacks in [True] + [True, False, False, True] * options.runs * (1 if device == "cpu" else 8):
            inside.clear()
            start = time.perf_counter()
            ritz.eigsh(stiffness, 300, mass, sigma=0, tol=1e-8, device=device)
            if with_callbacks:
                python.append(time.perf_counter() - start)
                shares.append(python[-1] / sum(inside.values()) - 1)
            else:
                solves.append(inside["ritz_eig"])
                calls.append(sum(inside.values()))
        whole, bare, solve = statistics.median(python[1:]), statistics.median(calls), statistics.median(solves)
        print(
            f"solid-12k, 300 pairs, {device}: eigsh {whole:.4f} s, the C calls {bare:.4f} s ({whole / bare - 1:+.1%}),"
            f" ritz_eig alone {solve:.4f} s ({whole / solve - 1:+.1%});"
            f" within one call {statistics.median(shares[1:]):+.2%}"
        )


RACES = {
    "cluster": (race_cluster, "sklearn"),
    "labels": (race_labels, "sklearn"),
    "pca": (race_pca, "cupy"),
    "svds": (kinds.race_svds, "scipy"),
    "buckling": (kinds.race_buckling, "scipy"),
    "hermitian": (kinds.race_hermitian, "scipy"),
    "dense-hermitian": (kinds.race_dense_hermitian, "cupy"),
    "damped": (kinds.race_damped, "scipy"),
    "lobpcg": (kinds.race_lobpcg, "scipy"),
    "overhead": (race_overhead, "scipy"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--labelled", nargs=2, action="append", default=[], metavar=("EDGES", "LABELS"))
    parser.add_argument("--only", nargs="+", choices=RACES, default=list(RACES))
    devices = ["cpu", "cuda"] if importlib.util.find_spec("cupy") else ["cpu"]
    parser.add_argument("--devices", nargs="+", default=devices, help="for the kinds of problem, and the overhead")
    parser.add_argument("--sizes", type=int, default=9, help="how many of each race's sizes, from the smallest")
    options = parser.parse_args()
    sys.path.insert(0, str(options.build / "python"))
    warnings.simplefilter("ignore", UserWarning)
    for name in options.only:
        race, peer = RACES[name]
        if importlib.util.find_spec(peer):
            race(importlib.import_module("ritz"), options)
        else:
            print(f"{name}: left out, since {peer} is not installed")


if __name__ == "__main__":
    main()
