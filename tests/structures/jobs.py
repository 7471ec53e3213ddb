"""Small CalculiX jobs with the program's own results, and a truss whose matrices need no program."""

import itertools
import shutil
import subprocess

import numpy as np
import pytest
import scipy.sparse as sp

needs_calculix = pytest.mark.skipif(not shutil.which("ccx"), reason="CalculiX is not installed")
STEEL = "*MATERIAL,NAME=STEEL\n*ELASTIC\n210000,0.3\n*DENSITY\n7.85e-9\n"
SOLID = STEEL + "*SOLID SECTION,ELSET=EALL,MATERIAL=STEEL\n"
CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]


def card(head, rows):
    return head + "\n" + "".join(",".join(f"{x:.12g}" for x in np.atleast_1d(row)) + "\n" for row in rows)


def bar(name="A", cells=(6, 2, 2), size=(60, 10, 14), origin=(0, 3, 5), first=1, kind="C3D8"):
    """Bricks along x. The node sets NAME0 and NAME1 are its ends, and so are the element sets."""
    numbers = first + np.arange(np.prod(np.add(cells, 1))).reshape(np.add(cells, 1))
    elements = first + np.arange(np.prod(cells)).reshape(cells)
    nodes = [(numbers[at], *(np.multiply(at, size) / cells + origin)) for at in np.ndindex(numbers.shape)]
    bricks = [(elements[at], *(numbers[tuple(np.add(at, c))] for c in CORNERS)) for at in np.ndindex(cells)]
    text = card("*NODE,NSET=NALL", nodes) + card(f"*ELEMENT,TYPE={kind},ELSET=EALL", bricks)
    for end in 0, 1:
        text += card(f"*NSET,NSET={name}{end}", numbers[-end].ravel())
        text += card(f"*ELSET,ELSET={name}{end}", elements[-end].ravel())
    return text


def plate(kind="S4"):
    numbers = 1 + np.arange(9 * 5).reshape(9, 5)
    nodes = [(numbers[i, j], 10 * i, 8 * j, 0.1 * i * j) for i, j in np.ndindex(9, 5)]
    cells = [(numbers[i, j], *(numbers[i + a, j + b] for a, b, _ in CORNERS[:4])) for i, j in np.ndindex(8, 4)]
    text = card("*NODE,NSET=NALL", nodes) + card(f"*ELEMENT,TYPE={kind},ELSET=EALL", cells)
    return text + card("*NSET,NSET=A0", numbers[0]) + STEEL + "*SHELL SECTION,ELSET=EALL,MATERIAL=STEEL\n1\n"


def elbow():
    points = [(0, 0, 50 * i) for i in range(9)] + [(50 * i, 0, 400) for i in range(1, 7)]
    text = card("*NODE,NSET=NALL", ((i + 1, *point) for i, point in enumerate(points)))
    text += card("*ELEMENT,TYPE=B32R,ELSET=EALL", ((i, i, i + 1, i + 2) for i in range(1, 14, 2)))
    return text + "*NSET,NSET=A0\n1\n" + STEEL + "*BEAM SECTION,ELSET=EALL,MATERIAL=STEEL,SECTION=RECT\n9,6\n0,1,0\n"


def run(folder, model, modes=3):
    """Leaves the export job.*, and returns CalculiX's own frequencies, effective masses and first shape."""
    steps = {"job": f",SOLVER=MATRIXSTORAGE\n{modes}\n", "own": f"\n{modes}\n*NODE FILE,OUTPUT=2D\nU\n"}
    for name, step in steps.items():
        (folder / f"{name}.inp").write_text(f"{model}*STEP\n*FREQUENCY{step}*END STEP\n")
        subprocess.run(["ccx", name], cwd=folder, check=True, capture_output=True)

    def table(title):
        lines = (folder / "own.dat").read_text().split(" ".join(title), 1)[1].splitlines()
        return np.loadtxt([line for line in lines if line[:7].strip().isdigit()][:modes])[:, 1:]

    lines = (folder / "own.frd").read_text().split("DISP")[1].split("\n -3")[0].splitlines()
    shape = {int(r[3:13]): [float(r[i : i + 12]) for i in (13, 25, 37)] for r in lines if r.startswith(" -1")}
    return table("EIGENVALUE")[:, 2], table("EFFECTIVE"), shape


def truss(seed=0, levels=8):
    """A free tower of three legs with lumped masses: points, bars, K and M. Node i + 1 has the rows 3i to 3i + 2."""
    rng = np.random.default_rng(seed)
    points = np.array([(np.cos(2.1 * i), np.sin(2.1 * i), i // 3) for i in range(3 * levels)])
    points += np.random.default_rng(0).uniform(-0.1, 0.1, points.shape) + np.array([2, 1, 0])
    bars = [(i, j) for i, j in itertools.combinations(range(len(points)), 2) if j - i <= 4]
    stretch = sp.lil_array((len(bars), points.size))
    for row, (i, j) in enumerate(bars):
        stretch[[row], np.r_[3 * i : 3 * i + 3, 3 * j : 3 * j + 3]] = np.r_[
            points[i] - points[j], points[j] - points[i]
        ]
    stiffness = stretch.T @ sp.diags(rng.uniform(1e6, 2e6, len(bars))) @ stretch
    masses = sp.diags(np.repeat(rng.uniform(1, 2, len(points)), 3))
    return points, bars, sp.csr_array(stiffness + stiffness.T) / 2, sp.csr_array(masses)


def labels_of(nodes, directions=(1, 2, 3)):
    return np.array(list(itertools.product(nodes, directions)))
