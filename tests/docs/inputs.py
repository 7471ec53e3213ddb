"""The files that the manual's examples name, small enough for a test."""

import subprocess
import sys
from pathlib import Path

import exports
import numpy as np
import scipy.io
import scipy.sparse as sp
from library import BUILD

import ritz

sys.path.insert(0, str(Path(__file__).parents[1] / "structures"))
import jobs


def write_matrices(folder, rng):
    subprocess.run([BUILD / "ritz", "generate", "solid:12x4x4", "K.mtx", "--mass", "M.mtx"], cwd=folder, check=True)
    k, m = ritz.read(folder / "K.mtx"), ritz.read(folder / "M.mtx")
    order = k.shape[0]
    skew = sp.diags([-0.02, 0.02], [-1, 1], shape=k.shape)
    flow = k + skew + sp.identity(order)
    wide = sp.random(400, 300, density=0.1, random_state=0)
    named = {"A": flow, "B": m, "C": 0.01 * m, "H": k + 1j * skew, "graph": abs(skew), "terms": wide, "jacobian": wide}
    for name, a in (named | {"stiffness": k, "geometric": -m}).items():
        scipy.io.mmwrite(folder / f"{name}.mtx", a)
    sp.save_npz(folder / "H.npz", sp.csr_matrix(named["H"]))
    arrays = {"K": k.toarray(), "M": m.toarray(), "loads": rng.random((order, 3)), "b": np.ones(order)}
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)


def write_exports(folder):
    jobs.run(folder, jobs.bar() + jobs.SOLID + "*BOUNDARY\nA0,1,3\n")
    points, bars, k, m = jobs.truss()
    k, m, labels = k.toarray(), m.toarray(), jobs.labels_of(range(1, len(points) + 1))
    grids = "".join(f"GRID,{i + 1},,{x:.6f},{y:.6f},{z:.6f}\n" for i, (x, y, z) in enumerate(points))
    texts = {
        "Job_STIF1.mtx": exports.abaqus(np.tril(k), labels),
        "Job_MASS1.mtx": exports.abaqus(m, labels),
        "model.pch": exports.dmig("KAAX", k, labels) + exports.dmig("MAAX", m, labels),
        "model.bdf": grids + "".join(f"CROD,{n + 1},1,{i + 1},{j + 1}\n" for n, (i, j) in enumerate(bars)),
        "tower.rsa": exports.harwell_boeing(k + m, "RSA"),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "model.op4").write_bytes(exports.op4_binary("KAA", k, "dense"))


def write_all(folder):
    rng = np.random.default_rng(0)
    write_matrices(folder, rng)
    write_exports(folder)
    circles = 30 * rng.integers(0, 10, (3000, 1)) + rng.integers(0, 33, (3000, 2))
    np.savetxt(folder / "friends.txt", circles, "%d")
    np.savetxt(folder / "penguins.csv", rng.random((50, 3)), delimiter=",", header="bill,flipper,mass", comments="")
