"""CalculiX jobs with their exports. Units are N, mm and tonnes.

    decks.py FOLDER bracket SIZE      a bolted steel bracket in C3D10; 4.6 gives 69,000 unknowns, and 9 gives 23,000
    decks.py FOLDER changed SIZE      the same mesh, 1% longer and with its wall leaning by 1%
    decks.py FOLDER tied SIZE         the same, with its bore made a *RIGID BODY
    decks.py FOLDER sheet THICKNESS   a 600 x 400 cantilever in S8R
    decks.py FOLDER frame STOREYS     a space frame in B32R

Each writes job.inp, job.sti, job.mas and job.dof.
Needs ccx (Debian's calculix-ccx), and gmsh for the bracket.
"""

import itertools
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

STEEL = "*MATERIAL,NAME=STEEL\n*ELASTIC\n210000,0.3\n*DENSITY\n7.85e-9\n"


def rows(card: str, table: Iterable[Iterable[Any]]) -> str:
    return card + "\n" + "".join(",".join(f"{x:.10g}" for x in row) + "\n" for row in table)


def bracket(size: float, change: float = 0) -> tuple[str, str]:
    import gmsh

    gmsh.initialize()
    gmsh.option.setNumber("General.Terminal", 0)
    occ = gmsh.model.occ
    walls = [(3, occ.addBox(*box)) for box in ((0, 0, 0, 120, 80, 8), (0, 0, 0, 8, 80, 150), (8, 37, 8, 50, 6, 70))]
    bolts = list(itertools.product((35, 100), (15, 65)))
    holes = [occ.addCylinder(x, y, -1, 0, 0, 10, 5) for x, y in bolts] + [occ.addCylinder(-1, 40, 115, 10, 0, 0, 18)]
    occ.cut(occ.fuse(walls[:1], walls[1:])[0], [(3, hole) for hole in holes])
    occ.synchronize()
    for name, value in (("MeshSizeMax", size), ("ElementOrder", 2), ("SecondOrderLinear", 1)):
        gmsh.option.setNumber("Mesh." + name, value)
    gmsh.model.mesh.generate(3)
    tags, xyz, _ = gmsh.model.mesh.getNodes()
    tags, (x, y, z) = np.sort(tags), xyz.reshape(-1, 3)[np.argsort(tags)].T
    cells = gmsh.model.mesh.getElementsByType(11)[1].reshape(-1, 10)[:, [0, 1, 2, 3, 4, 5, 6, 7, 9, 8]]
    gmsh.finalize()
    mesh = rows("*NODE,NSET=NALL", zip(tags, x * (1 + change) + change * z, y, z, strict=True))
    mesh += rows("*ELEMENT,TYPE=C3D10,ELSET=EALL", np.c_[1 : len(cells) + 1, cells])
    mesh += rows(
        "*NSET,NSET=HELD", tags[(z < 8.01) & np.any([np.hypot(x - a, y - b) < 5.01 for a, b in bolts], 0), None]
    )
    mesh += rows("*NSET,NSET=BORE", tags[(x < 8.01) & (np.hypot(y - 40, z - 115) < 18.01), None])
    return mesh, "*SOLID SECTION,ELSET=EALL,MATERIAL=STEEL\n*BOUNDARY\nHELD,1,3\n"


def changed(size: float) -> tuple[str, str]:
    return bracket(size, 0.01)


def tied(size: float) -> tuple[str, str]:
    mesh, rest = bracket(size)
    mesh += rows("*NODE", [(900001, -30, 40, 115), (900002, -30, 40, 115)])
    return mesh, "*RIGID BODY,NSET=BORE,REF NODE=900001,ROT NODE=900002\n" + rest


def sheet(thickness: float) -> tuple[str, str]:
    number = np.arange(1, 73 * 49 + 1).reshape(73, 49)
    places = ((0, 0), (2, 0), (2, 2), (0, 2), (1, 0), (2, 1), (1, 2), (0, 1))
    nodes = [(number[i, j], i * 600 / 72, j * 400 / 48, 0) for i, j in np.ndindex(73, 49) if not i & j & 1]
    cells = [(24 * i + j + 1, *(number[2 * i + p, 2 * j + q] for p, q in places)) for i, j in np.ndindex(36, 24)]
    mesh = rows("*NODE,NSET=NALL", nodes) + rows("*ELEMENT,TYPE=S8R,ELSET=EALL", cells)
    mesh += rows("*NSET,NSET=HELD", number[0, :, None])
    return mesh, f"*SHELL SECTION,ELSET=EALL,MATERIAL=STEEL\n{thickness}\n*BOUNDARY\nHELD,1,6\n"


def frame(storeys: float) -> tuple[str, str]:
    nodes: dict[tuple[float, ...], int] = {}
    bars: dict[str, list[list[int]]] = {"POSTS": [], "BEAMS": []}
    for corner in np.ndindex(3, 3, int(storeys)):
        top = np.add(corner, [0, 0, 1]) * [2000, 2000, 1500]
        for name, span in (("POSTS", [0, 0, -1500]), ("BEAMS", [2000, 0, 0]), ("BEAMS", [0, 2000, 0])):
            if max((top + span)[:2]) <= 4000:
                points = (tuple(np.round(p, 3)) for p in np.linspace(top, top + span, 13))
                line = [nodes.setdefault(p, len(nodes) + 1) for p in points]
                bars[name] += [line[i : i + 3] for i in range(0, 12, 2)]
    mesh, count = rows("*NODE,NSET=NALL", ((n, *p) for p, n in nodes.items())), itertools.count(1)
    for name, cells in bars.items():
        mesh += rows(f"*ELEMENT,TYPE=B32R,ELSET={name}", ((next(count), *cell) for cell in cells))
    mesh += rows("*NSET,NSET=HELD", ([n] for p, n in nodes.items() if p[2] == 0))
    section = "*BEAM SECTION,ELSET={},MATERIAL=STEEL,SECTION=RECT\n{}\n{}\n".format
    return mesh, section("POSTS", "60,60", "1,0,0") + section("BEAMS", "60,40", "0,0,1") + "*BOUNDARY\nHELD,1,6\n"


def make(folder: Path, kind: str, parameter: float) -> Path:
    makers: list[Callable[[float], tuple[str, str]]] = [bracket, changed, tied, sheet, frame]
    mesh, rest = {maker.__name__: maker for maker in makers}[kind](parameter)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "mesh.inp").write_text(mesh)
    step = "*STEP\n*FREQUENCY,SOLVER=MATRIXSTORAGE\n1\n*END STEP\n"
    (folder / "job.inp").write_text(f"*INCLUDE,INPUT=mesh.inp\n{STEEL}{rest}{step}")
    subprocess.run(["ccx", "job"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    make(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
