"""Times the jobs of docs/performance.md that this machine can run, and writes that page's tables and its chart.

The times are kept in bench/results. Those of a device that is not timed stay as they are.
"""

import argparse
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import race
import scipy.sparse as sp
import scipy.sparse.linalg as sla

HERE = Path(__file__).resolve().parent
DOCS = HERE.parent / "docs"
sys.path.append(str(HERE / "jobs"))
everyday, kinds = map(importlib.import_module, ("everyday.race", "kinds"))
Figure = tuple[str, str, float, float]  # the job, the peer, and the seconds of Ritz and of the peer
Call = Callable[[], Any]


def compare(job: str, peer: str, ours: Call, *theirs: Call, wait: Call = int) -> Figure:
    """Each call returns its values, or a tuple that starts with them. The fastest of the peers counts."""
    seconds, values = everyday.best_time(ours, wait)
    peer_seconds, expected = min((everyday.best_time(call, wait) for call in theirs), key=lambda timed: timed[0])
    if abs(values - expected).max() > 1e-5 * abs(expected).max():
        raise SystemExit(f"{job}: the answers differ")
    return job, peer, seconds, peer_seconds


def compiled(setting: race.Setting, device: str, *peers: str) -> Iterator[Figure]:
    job = race.Race("", "solid:40x10x10", 300, device, peers)
    race.write_inputs(setting, job)
    ours = race.compete(setting, job, "ritz")
    for peer in peers:
        theirs = race.compete(setting, job, peer)
        np.testing.assert_allclose(theirs.values, ours.values, rtol=1e-7)
        yield "300 modes of a solid, 12,000 unknowns", race.PEERS[peer], ours.seconds, theirs.seconds


def on_one_core(ritz: Any, setting: race.Setting) -> Iterator[Figure]:
    def both(job: str, function: str, *arguments: Any, **keywords: Any) -> Figure:
        _, ours, theirs = everyday.same_call(ritz, "", function, *arguments, **keywords)
        return compare(job, f"SciPy {function}", ours, *theirs)

    def singular(module: Any, **keywords: Any) -> Any:
        return module.svds(terms, 100, **keywords)[1]

    k, m = kinds.bracket(ritz, setting.build / "models", 9)
    for count in 20, 150:
        yield both(f"{count} modes of a meshed bracket, 23,000 unknowns", "eigsh", k, count, m, sigma=0, tol=1e-8)
    yield from compiled(setting, "cpu", "arpack", "slepc")
    yield both("Ground state of a complex spin chain, order 185,000", "eigsh", kinds.twisted_chain(20), 1, which="SA")
    yield both("20 inner values of a complex lattice, order 22,500", "eigsh", kinds.magnetic_lattice(150), 20, sigma=0)
    yield both("8 rightmost values of a flow, order 20,000", "eigs", everyday.grid(20000, 0.02), 8, which="LR")
    walk = abs(everyday.scattered(2000, 2000, 5)) + sp.identity(2000) / 10
    yield both(
        "Steady state of a Markov chain, order 2,000", "eigs", sp.csr_matrix(walk.multiply(1 / walk.sum(1)).T), 1
    )
    terms = kinds.term_document(20_000, 30_000, 100)
    calls = partial(singular, ritz, device="cpu"), partial(singular, sla, solver="propack")
    yield compare("100 singular triplets, 20,000 by 30,000", "SciPy with PROPACK", *calls)
    for job, shape in (
        ("order 4", (4,)),
        ("order 80", (80,)),
        ("order 1,200", (1200,)),
        ("10,000 of order 9", (10000, 9)),
    ):
        a = everyday.hermitian(np, *shape)
        yield compare(f"Dense, {job}", "NumPy eigh", partial(ritz.eigh, a, device="cpu"), partial(np.linalg.eigh, a))


def on_a_gpu(ritz: Any, setting: race.Setting) -> Iterator[Figure]:
    import cupy
    import cupyx.scipy.sparse.linalg as peers
    import torch

    timed = partial(compare, wait=cupy.cuda.Device().synchronize)
    yield from compiled(setting, "cuda", "cusolver")
    for order, is_complex in (256, False), (2000, False), (12000, False), (5000, True):
        a = everyday.hermitian(cupy, order, is_complex=is_complex)
        job = f"Dense{' complex' * is_complex}, order {order:,}"
        yield timed(job, "cuSOLVER, through CuPy", partial(ritz.eigh, a), partial(cupy.linalg.eigh, a))
    for count, order in (20000, 16), (2000, 64), (300, 160), (64, 512):
        a = everyday.hermitian(cupy, count, order)
        rivals = partial(cupy.linalg.eigh, a), partial(torch.linalg.eigh, torch.as_tensor(a))
        yield timed(f"Dense, {count:,} of order {order}", "CuPy or PyTorch", partial(ritz.eigh, a), *rivals)
    chain = everyday.spin_ring(20)
    operator = peers.LinearOperator(chain.shape, chain.dot, dtype=chain.dtype)
    for job, a, count in (
        ("Ground state of a spin chain, order 185,000", chain, 1),
        ("Its lowest 8 values", chain, 8),
        ("Those 8, with the matrix as an operator", operator, 8),
    ):
        ours, theirs = (partial(module.eigsh, a, count, which="SA", tol=1e-10) for module in (ritz, peers))
        yield timed(job, "CuPy eigsh", ours, theirs)
    _, ours, rivals = everyday.largest_of_a_graph(ritz)
    yield timed("32 largest values of a graph, 4 million vertices", "CuPy eigsh", ours, *rivals)
    terms = importlib.import_module("cupyx.scipy.sparse").csr_matrix(kinds.term_document(20_000, 30_000, 100))
    calls = (partial(lambda module: module.svds(terms, 100)[1], module) for module in (ritz, peers))
    yield timed("100 singular triplets, 20,000 by 30,000", "CuPy svds", *calls)


def measure(build: Path, device: str) -> None:
    sys.path.insert(0, str(build / "python"))
    import ritz

    with tempfile.TemporaryDirectory() as folder:
        setting = race.Setting(build, Path(folder), 1, 1 if device == "cpu" else len(os.sched_getaffinity(0)))
        described = json.loads(setting.ritz("devices", "--json"))["devices"][device == "cuda"]["description"]
        if device == "cpu":
            model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
            described = f"{model}, with {described.split(', ', 1)[1]}"
        jobs = (on_one_core if device == "cpu" else on_a_gpu)(ritz, setting)
        figures = [(job, peer, float(f"{ours:.3g}"), float(f"{theirs:.3g}")) for job, peer, ours, theirs in jobs]
    peers = {"numpy": "NumPy", "scipy": "SciPy"} if device == "cpu" else {"cupy": "CuPy", "torch": "PyTorch"}
    versions = " and ".join(f"{name} {importlib.import_module(module).__version__}" for module, name in peers.items())
    result = {"machine": described, "versions": versions, "figures": figures}
    (HERE / "results").mkdir(exist_ok=True)
    (HERE / "results" / f"{device}.json").write_text(json.dumps(result, indent=1) + "\n")


def spelt(seconds: float) -> str:
    scale, unit = next((s, u) for s, u in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if seconds * s >= 1 or s == 1e6)
    return f"{seconds * scale:.3g} {unit}"


def table(title: str, result: dict[str, Any]) -> str:
    rows = [f"| {j} | {spelt(a)} | {peer} | {spelt(b)} | {b / a:.2g} |\n" for j, peer, a, b in result["figures"]]
    head = "| Job | Ritz | Peer | Its time | Ratio |\n|---|---|---|---|---|\n"
    return f"## {title}\n\n{result['machine']}. The peers include {result['versions']}.\n\n{head}{''.join(rows)}\n"


def draw(results: dict[str, dict[str, Any]]) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ritz", "font.size": 9})
    heights = [len(result["figures"]) for result in results.values()]
    size = 9, 1.2 + 0.22 * sum(heights)
    figure, panels = plt.subplots(len(heights), sharex=True, figsize=size, height_ratios=heights, squeeze=False)
    for panel, (title, result) in zip(panels[:, 0], results.items(), strict=True):
        ratios = np.array([theirs / ours for _, _, ours, theirs in result["figures"]])
        names = [f"{job} ({peer})" for job, peer, _, _ in result["figures"]]
        bars = panel.barh(names, ratios - 1, left=1, color=np.where(ratios < 1, "#c9653b", "#2e6e8e"))
        panel.bar_label(bars, [f"{ratio:.2g}" for ratio in ratios], padding=3)
        panel.set(xscale="log", xlim=(0.25, 120), ylim=(len(names) - 0.4, -0.6), title=title)
        panel.set_xticks([0.5, 1, 2, 5, 10, 20, 50], ["0.5", "1", "2", "5", "10", "20", "50"])
        panel.axvline(1, color="black", linewidth=0.8)
        panel.spines[["top", "right"]].set_visible(False)
    panels[-1, 0].set_xlabel("the peer's time over that of Ritz")
    figure.tight_layout()
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


def write_page() -> None:
    files = {"On one CPU core": HERE / "results/cpu.json", "On a GPU": HERE / "results/cuda.json"}
    results = {title: json.loads(path.read_text()) for title, path in files.items() if path.exists()}
    tables, page = "".join(map(table, results, results.values())), DOCS / "performance.md"
    page.write_text(re.sub(r"(?s)(?<=figures.py -->\n\n).*?(?=<!-- End)", lambda _: tables, page.read_text()))
    draw(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--devices", nargs="*", choices=("cpu", "cuda"), help="to time; by default all that there are")
    parser.add_argument(
        "--measure", choices=("cpu", "cuda"), help="time only this one, in this process, and write no page"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.measure:
        measure(options.build.resolve(), options.measure)
        return
    has_gpu = (
        subprocess.run([options.build / "ritz", "devices", "--device", "cuda"], capture_output=True).returncode == 0
    )
    for device in ["cpu", "cuda"][: 1 + has_gpu] if options.devices is None else options.devices:
        threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} if device == "cpu" else {}
        words = [sys.executable, __file__, "--build", options.build, "--measure", device]
        subprocess.run(words, env=os.environ | threads, check=True)
    write_page()


if __name__ == "__main__":
    main()
