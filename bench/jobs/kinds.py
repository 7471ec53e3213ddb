"""The races of each kind of eigenproblem: singular values, buckling, Hermitian, damped and preconditioned."""

import argparse
import importlib
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from timing import compare


def term_document(documents: int, terms: int, length: int) -> Any:
    """Weights by tf-idf. Words follow Zipf's law, and half of them belong to one of a document's four topics."""
    rng, count = np.random.default_rng(0), documents * length
    topics = np.repeat(rng.zipf(1.3, (documents, 4)) % 150, length // 4)
    words = (rng.zipf(1.15, count) - 1 + 977 * topics * (rng.random(count) < 0.5)) % terms
    counts = sp.csr_matrix((np.ones(count), (np.repeat(np.arange(documents), length), words)), (documents, terms))
    rarity = np.log(documents / (1 + np.bincount(counts.indices, minlength=terms)))
    return (counts.log1p() @ sp.diags(rarity)).sorted_indices()


def race_svds_on(ritz: Any, a: Any, device: str, runs: int) -> None:
    print(f"100 singular triplets of {a.shape[0]:,} documents x {a.shape[1]:,} terms, {a.nnz:,} entries, {device}")
    if device == "cpu":
        peers = {
            "SciPy, ARPACK": lambda: sla.svds(a, 100)[1],
            "SciPy, PROPACK": lambda: sla.svds(a, 100, solver="propack")[1],
        }
        compare(runs, lambda: ritz.svds(a, 100, device="cpu")[1], peers)
        return
    a = importlib.import_module("cupyx.scipy.sparse").csr_matrix(a)
    svds = importlib.import_module("cupyx.scipy.sparse.linalg").svds
    compare(runs, lambda: ritz.svds(a, 100)[1].get(), {"CuPy": lambda: svds(a, 100)[1].get()})


def race_svds(ritz: Any, options: argparse.Namespace) -> None:
    for device in options.devices:
        for shape in [(20_000, 30_000, 100), (100_000, 20_000, 60)] + [(500_000, 100_000, 60)] * (device == "cuda"):
            race_svds_on(ritz, term_document(*shape), device, options.runs)


def race_buckling_of(ritz: Any, model: str, device: str, runs: int) -> None:
    """The blocks xx and yy of an isotropic stiffness differ by the geometric stiffness of a pure shear."""
    k = sp.csr_matrix(ritz.read(model))
    g = sp.kron(k[1::3, 1::3] - k[::3, ::3], sp.identity(3), "csr")
    print(f"20 buckling loads of {model}, {k.shape[0]:,} unknowns, {device}; SciPy is given a good shift")
    shift = 0.9 * ritz.buckle(k, g, 1, device=device).load_factors[0]
    peers = {"SciPy": lambda: sla.eigsh(k, 20, -g, shift, "LA", mode="buckling", tol=1e-8)[0]}
    compare(runs, lambda: ritz.buckle(k, g, 20, device=device).load_factors, peers)


def race_buckling(ritz: Any, options: argparse.Namespace) -> None:
    for device in options.devices:
        for model in ("solid:200x6x4", "solid:100x40x2"):
            race_buckling_of(ritz, model, device, options.runs)


def magnetic_lattice(side: int) -> Any:
    """Hopping on a square lattice with a little disorder, and a flux of 0.05 quanta through each cell."""
    step, phases = sp.eye(side, k=1), sp.diags(np.exp(0.1j * np.pi * np.arange(side)))
    hops = sp.kron(step, sp.identity(side)) + sp.kron(phases, step)
    return sp.csr_matrix(hops + hops.T.conj() + sp.diags(np.random.default_rng(0).uniform(-0.1, 0.1, side**2)))


def twisted_chain(spins: int) -> Any:
    """A Heisenberg ring with half of its spins up, and a twist of 0.7 spread over its bonds."""
    states = np.arange(1 << spins, dtype=np.int32)
    states = states[sum(states >> site & 1 for site in range(spins)) == spins // 2]
    diagonal, rows, columns = np.zeros(len(states)), [], []
    for site in range(spins):
        after = (site + 1) % spins
        here, there = states >> site & 1, states >> after & 1
        diagonal += (here - 0.5) * (there - 0.5)
        rows.append(np.flatnonzero(here > there))
        columns.append(np.searchsorted(states, states[rows[-1]] ^ (1 << site | 1 << after)))
    places = np.concatenate(rows), np.concatenate(columns)
    hops = sp.csr_matrix((np.full(len(places[0]), 0.5 * np.exp(0.7j / spins)), places), (len(states),) * 2)
    return sp.csr_matrix(hops + hops.T.conj() + sp.diags(diagonal))


def race_eigsh(ritz: Any, name: str, a: Any, device: str, runs: int, k: int, **asked: Any) -> None:
    print(f"{k} values of {name}, order {a.shape[0]:,}, {device}")
    if device == "cpu" or "sigma" in asked:
        peers = {"SciPy": lambda: sla.eigsh(a, k, tol=1e-10, **asked)[0]}
        compare(runs, lambda: ritz.eigsh(a, k, tol=1e-10, device=device, **asked)[0], peers)
        return
    a = importlib.import_module("cupyx.scipy.sparse").csr_matrix(a)
    eigsh = importlib.import_module("cupyx.scipy.sparse.linalg").eigsh
    peers = {"CuPy": lambda: eigsh(a, k, tol=1e-9, **asked)[0].get()}
    compare(runs, lambda: ritz.eigsh(a, k, tol=1e-10, **asked)[0].get(), peers)


def race_hermitian(ritz: Any, options: argparse.Namespace) -> None:
    for device in options.devices:
        for side in (150, 400, 1000)[: options.sizes if device == "cpu" else 2]:
            race_eigsh(ritz, "a magnetic lattice", magnetic_lattice(side), device, options.runs, 20, sigma=0)
        for spins in (18, 20, 22)[: options.sizes]:
            for k in (1, 6):
                race_eigsh(
                    ritz, f"a twisted chain of {spins}", twisted_chain(spins), device, options.runs, k, which="SA"
                )


def race_dense_hermitian(ritz: Any, options: argparse.Namespace) -> None:
    cupy = importlib.import_module("cupy")
    for order in (2000, 5000, 10_000)[: options.sizes]:
        a = cupy.random.default_rng(0).standard_normal((order, 2 * order)).view(complex)
        a = a + a.T.conj()
        print(f"all pairs of a dense Hermitian matrix of order {order:,}, from and to GPU memory")
        compare(options.runs, lambda a=a: ritz.eigh(a)[0].get(), {"zheevd": lambda a=a: cupy.linalg.eigh(a)[0].get()})  # type: ignore[misc]


def bracket(ritz: Any, folder: Path, size: float) -> list[Any]:
    """Making it needs gmsh and CalculiX."""
    job = folder / f"bracket-{size:g}"
    files = [job / f"{name}.npz" for name in "KM"]
    if not files[1].exists():
        subprocess.run(
            [sys.executable, Path(__file__).parents[1] / "models/decks.py", job, "bracket", str(size)], check=True
        )
        for path, export in zip(files, ("job.sti", "job.mas"), strict=True):
            sp.save_npz(path, sp.triu(ritz.read(job / export), format="csr"))
    triangles = [sp.load_npz(path) for path in files]
    return [sp.csr_matrix(upper + sp.triu(upper, 1).T) for upper in triangles]


def race_damped_on(ritz: Any, k: Any, m: Any, device: str, runs: int) -> None:
    """Light Rayleigh damping and twelve dashpots. The first-order form is scaled, or SciPy's values are wrong."""
    n, rate = k.shape[0], 2 * np.pi * ritz.modes(k, m, 1, device=device).frequencies_hz[0]
    dashpots = np.zeros(n)
    dashpots[np.random.default_rng(0).choice(n, 12, replace=False)] = 0.01 * rate * m.sum() / 3
    c = sp.csr_matrix(0.01 * rate * m + 0.001 / rate * k + sp.diags(dashpots))
    unit = sp.identity(n) * k.diagonal().mean()
    a, b = sp.bmat([[None, unit], [-k, -rate * c]], "csc"), sp.block_diag([unit, rate**2 * m], "csc")

    def first_order() -> Any:
        solve = sla.splu(a).solve
        values = rate / sla.eigs(sla.LinearOperator(a.shape, lambda x: solve(b @ x), dtype=float), 40, tol=1e-8)[0]
        return np.sort(abs(values[values.imag >= 0]))[:20] / (2 * np.pi)

    print(f"20 damped modes of the bracket, {n:,} unknowns, {device}")
    compare(runs, lambda: ritz.modes(k, m, 20, damping=c, device=device).frequencies_hz, {"SciPy": first_order})


def race_damped(ritz: Any, options: argparse.Namespace) -> None:
    for size in (9, 4.6)[: options.sizes]:
        k, m = bracket(ritz, options.build / "models", size)
        for device in options.devices:
            race_damped_on(ritz, k, m, device, options.runs)


def race_lobpcg_on(ritz: Any, model: str, device: str, runs: int) -> None:
    a = sp.csr_matrix(ritz.read(model))
    start, tol = np.random.default_rng(0).standard_normal((a.shape[0], 10)), 1e-7
    print(f"10 values of {model} by LOBPCG, order {a.shape[0]:,}, {device}; SciPy has no preconditioner of its own")
    peers = {"SciPy": lambda: sla.lobpcg(a, start, tol=tol, maxiter=2000, largest=False)[0]}
    compare(runs, lambda: ritz.lobpcg(a, start, tol=tol, largest=False, device=device)[0], peers)


def race_lobpcg(ritz: Any, options: argparse.Namespace) -> None:
    for device in options.devices:
        for model in ("poisson:30", "poisson:50")[: options.sizes]:
            race_lobpcg_on(ritz, model, device, options.runs)
