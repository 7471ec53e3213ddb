"""Structures as engineers mesh them, at any size. SI units.

    meshes.py mesh KIND UNKNOWNS MESH.npz    needs gmsh; about 3 MB for a million unknowns
    meshes.py assemble MESH.npz STEM         needs NumPy and SciPy; writes STEM_K.npz, STEM_M.npz, STEM_xyz.npy

    housing  a ribbed aluminium casting with bores, in graded 10-node tetrahedra, clamped at its base
    block    a bulky steel block with bores, likewise
    mounted  the housing on four rubber pads, with a heavy part tied into one bore by stiff springs
    hull     a free steel tube with bulkheads and a deck, in shell triangles, with no mass on the rotations

Unknowns go node by node, and STEM_xyz.npy has a row for each free node.
"""

import itertools
import sys
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

Array = np.ndarray
STEEL, ALUMINIUM, RUBBER = (210e9, 0.3, 7850.0), (70e9, 0.33, 2700.0), (7e6, 0.45, 1100.0)
EDGES = list(itertools.combinations(range(4), 2))
THICKNESS = 0.01


def solids(*tags: int) -> list[tuple[int, int]]:
    return [(3, tag) for tag in tags]


def housing(occ: Any) -> Any:
    parts = [occ.addBox(-0.04, -0.04, 0, 0.68, 0.44, 0.025)]
    parts += [occ.addCylinder(x, -0.025, 0.17, 0, 0.41, 0, r + 0.025) for x, r in ((0.16, 0.06), (0.43, 0.085))]
    parts += [occ.addBox(x, -0.03, 0, 0.012, 0.42, 0.27) for x in (0.04, 0.275, 0.565)]
    body = occ.fuse(solids(occ.addBox(0, 0, 0, 0.6, 0.36, 0.32)), solids(*parts))[0]
    holes = [occ.addBox(0.018, 0.018, 0.025, 0.27, 0.324, 0.4), occ.addBox(0.306, 0.018, 0.025, 0.276, 0.324, 0.4)]
    holes += [occ.addCylinder(x, -0.1, 0.17, 0, 0.6, 0, r) for x, r in ((0.16, 0.06), (0.43, 0.085))]
    holes += [occ.addCylinder(x, y, -0.1, 0, 0, 0.2, 0.007) for x in (-0.02, 0.2, 0.4, 0.62) for y in (-0.022, 0.382)]
    return occ.cut(body, solids(*holes))[0]


def mounted(occ: Any) -> None:
    pads = [occ.addCylinder(x, y, -0.03, 0, 0, 0.03, 0.035) for x in (0.07, 0.53) for y in (0.06, 0.3)]
    occ.fragment(housing(occ), solids(*pads))


def block(occ: Any) -> None:
    holes = [occ.addCylinder(x, 0.17, 0.06, 0, 0, 0.3, 0.042) for x in (0.09, 0.2, 0.31, 0.42)]
    holes += [occ.addCylinder(-0.1, y, z, 0.8, 0, 0, r) for y, z, r in ((0.06, 0.08, 0.025), (0.28, 0.2, 0.009))]
    occ.cut(solids(occ.addBox(0, 0, 0, 0.52, 0.32, 0.28)), solids(*holes))


def hull(occ: Any) -> None:
    tube = occ.extrude([(1, occ.addCircle(0, 0, 0, 1.5))], 0, 0, 18)
    plates = [(2, occ.addDisk(0, 0, z, 1.5, 1.5)) for z in (0, 2.6, 5.5, 9.1, 12, 15.2, 18)]
    half = (1.5**2 - 0.4**2) ** 0.5
    deck = occ.extrude([(1, occ.addLine(occ.addPoint(-half, 0.4, 2.6), occ.addPoint(half, 0.4, 2.6)))], 0, 0, 12.6)
    occ.fragment([e for e in tube if e[0] == 2], plates + [e for e in deck if e[0] == 2])


def mesh(kind: str, unknowns: int, path: str) -> None:
    import gmsh

    gmsh.initialize()
    gmsh.option.setNumber("General.Terminal", 0)
    {"housing": housing, "mounted": mounted, "block": block, "hull": hull}[kind](gmsh.model.occ)
    gmsh.model.occ.synchronize()
    dimension = 2 if kind == "hull" else 3
    size = {"hull": 20, "block": 1.1}.get(kind, 0.85) / unknowns ** (1 / dimension)
    for _ in range(4):
        gmsh.model.mesh.clear()
        gmsh.option.setNumber("Mesh.MeshSizeMax", size)
        gmsh.option.setNumber("Mesh.MeshSizeFromCurvature", 0 if kind == "hull" else max(6, unknowns ** (1 / 3) / 6))
        gmsh.model.mesh.generate(dimension)
        tags, xyz, _ = gmsh.model.mesh.getNodes()
        used, cells = np.unique(gmsh.model.mesh.getElementsByType(2 * dimension - 2)[1], return_inverse=True)
        cells = cells.reshape(-1, dimension + 1)
        found = 6 * len(used) if kind == "hull" else 3 * (len(used) + len(edges_of(cells)[0]))
        if abs(found / unknowns - 1) < 0.04:
            break
        size *= (found / unknowns) ** (1 / min(dimension, 2.4))
    points = xyz.reshape(-1, 3)[np.argsort(tags)[np.searchsorted(np.sort(tags), used)]]
    np.savez_compressed(path, kind=kind, points=points.astype(np.float32), cells=cells.astype(np.int32))
    print(kind, found, "unknowns before constraints,", len(cells), "elements")


def edges_of(cells: Array) -> tuple[Array, Array]:
    ends = np.sort(cells[:, EDGES].astype(np.int64), axis=2)
    keys, numbers = np.unique(ends[..., 0] << 32 | ends[..., 1], return_inverse=True)
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], 1), numbers.reshape(-1, 6)


def summed(cells: Array, blocks: Array) -> sp.csr_array:
    """Adds up blocks of the shape (elements, nodes, nodes, d, d)."""
    nodes, d = int(cells.max()) + 1, blocks.shape[-1]
    keys, place = np.unique(cells[:, :, None].astype(np.int64) * nodes + cells[:, None, :], return_inverse=True)
    gather = sp.csr_array((np.ones(place.size), (place.ravel(), np.arange(place.size))))
    data = (gather @ blocks.reshape(-1, d * d)).reshape(-1, d, d)
    starts = np.searchsorted(keys, np.arange(nodes + 1) * nodes)
    return sp.bsr_array((data, (keys % nodes).astype(np.int32), starts.astype(np.int32))).tocsr()


def reference_tetrahedron() -> tuple[Array, Array]:
    """Means over the element of dNa/dLp dNb/dLq and of Na Nb, by a collapsed Gauss rule."""
    x, w = np.polynomial.legendre.leggauss(4)
    u, v, s = np.array(list(itertools.product((x + 1) / 2, repeat=3))).T
    weights = np.prod(list(itertools.product(w / 2, repeat=3)), axis=1) * (1 - u) ** 2 * (1 - v) * 6
    L = np.array([u, (1 - u) * v, (1 - u) * (1 - v) * s, (1 - u) * (1 - v) * (1 - s)])
    shapes = np.array([a * (2 * a - 1) for a in L] + [4 * L[i] * L[j] for i, j in EDGES])
    slopes = np.zeros((10, 4, len(u)))
    slopes[range(4), range(4)] = 4 * L - 1
    for a, (i, j) in enumerate(EDGES, 4):
        slopes[a, i], slopes[a, j] = 4 * L[j], 4 * L[i]
    return np.einsum("apg,bqg,g->abpq", slopes, slopes, weights), np.einsum("ag,bg,g->ab", shapes, shapes, weights)


def tetrahedra(kind: str, points: Array, cells: Array) -> tuple[sp.csr_array, sp.csr_array, Array]:
    frames = np.concatenate([np.ones((len(cells), 4, 1)), points[cells]], 2)
    volumes, g = abs(np.linalg.det(frames)) / 6, np.linalg.inv(frames)[:, 1:].transpose(0, 2, 1)
    below = points[cells][..., 2].mean(1, keepdims=True) < 0
    young, nu, density = np.where(below, RUBBER, STEEL if kind == "block" else ALUMINIUM).T
    mu = (volumes * young / (2 + 2 * nu))[:, None, None, None, None]
    outer = np.einsum("epi,eqj->epqij", g, g)
    terms = outer * (2 * nu / (1 - 2 * nu))[:, None, None, None, None] + outer.swapaxes(3, 4)
    terms = mu * (terms + np.einsum("epqkk,ij->epqij", outer, np.eye(3)))
    slopes, shapes = reference_tetrahedron()
    ends, numbers = edges_of(cells)
    cells, points = np.hstack([cells, len(points) + numbers]), np.vstack([points, points[ends].mean(1)])
    K = summed(cells, (slopes.reshape(100, 16) @ terms.reshape(-1, 16, 9)).reshape(-1, 10, 10, 3, 3))
    M = summed(cells, ((volumes * density)[:, None, None] * shapes)[..., None, None])
    if kind == "mounted":
        x, y, z = points.T
        bore = np.flatnonzero((abs(np.hypot(x - 0.43, z - 0.17) - 0.085) < 1e-3) & (y < 0.02))
        ties = sp.hstack([sp.eye_array(len(points), format="csr")[bore], -np.ones((len(bore), 1))])
        K = sp.block_diag([K, sp.csr_array((3, 3))]) + 1e13 * sp.kron(ties.T @ ties, sp.eye_array(3))
        M, points = sp.block_diag([M, [[25.0]]]), np.vstack([points, [0.43, 0, 0.17]])
    free = points[:, 2] > points[:, 2].min() + 1e-6
    rows = np.repeat(free, 3)
    return K.tocsr()[rows][:, rows], sp.kron(M.tocsr()[free][:, free], sp.eye_array(3), "csr"), points[free]


def shell(points: Array, cells: Array) -> tuple[sp.csr_array, sp.csr_array, Array]:
    """Flat Mindlin triangles, with the shear taken along the edges and a weak spring on the drilling rotation."""
    (young, nu, density), t, count = STEEL, THICKNESS, len(cells)
    p = points[cells] - points[cells[:, :1]]
    normal = np.cross(p[:, 1], p[:, 2])
    area = np.linalg.norm(normal, axis=1) / 2
    axes = np.stack([p[:, 1], np.cross(normal, p[:, 1]), normal], 1)
    axes /= np.linalg.norm(axes, axis=2, keepdims=True)
    xy = p @ axes[:, :2].transpose(0, 2, 1)
    g = np.linalg.inv(np.concatenate([np.ones((count, 3, 1)), xy], 2))[:, 1:]
    B = np.zeros((count, 15, 3, 6))  # strain, node, and u v w with their rotations
    B[:, 0, :, 0], B[:, 1, :, 1], B[:, 2, :, 0], B[:, 2, :, 1] = g[:, 0], g[:, 1], g[:, 1], g[:, 0]
    B[:, 3, :, 4], B[:, 4, :, 3], B[:, 5, :, 4], B[:, 5, :, 3] = g[:, 0], -g[:, 1], g[:, 1], -g[:, 0]
    for i, j in ((0, 1), (1, 2), (2, 0)):
        along, edge = np.zeros((count, 3, 6)), xy[:, j] - xy[:, i]
        along[:, i, 2], along[:, j, 2] = -1, 1
        along[:, [i, j], 4], along[:, [i, j], 3] = edge[:, :1] / 2, -edge[:, 1:] / 2
        for q, L in enumerate((1 - np.eye(3)) / 2):
            B[:, 6 + 2 * q : 8 + 2 * q] += (L[i] * g[..., j] - L[j] * g[..., i])[..., None, None] * along[:, None]
        B[:, 12 + i, :, 0], B[:, 12 + i, :, 1], B[:, 12 + i, i, 5] = g[:, 1] / 2, -g[:, 0] / 2, 1
    B = (B.reshape(count, 90, 3) @ axes).reshape(count, 15, 18)
    plane = np.linalg.cholesky(young / (1 - nu**2) * np.array([[1, nu, 0], [nu, 1, 0], [0, 0, (1 - nu) / 2]])).T
    B[:, :3], B[:, 3:6] = t**0.5 * plane @ B[:, :3], (t**3 / 12) ** 0.5 * plane @ B[:, 3:6]
    shear = young / (2 + 2 * nu) * t / 3
    B[:, 6:12] *= np.sqrt(5 / 6 * shear * t**2 / (t**2 + 0.25 * area))[:, None, None]
    B[:, 12:] *= (1e-3 * shear) ** 0.5
    K = summed(cells, (area[:, None, None] * (B.transpose(0, 2, 1) @ B)).reshape(-1, 3, 6, 3, 6).swapaxes(2, 3))
    masses = np.bincount(cells.ravel(), np.repeat(density * t * area / 3, 3))
    return K, sp.diags_array(np.outer(masses, [1, 1, 1, 0, 0, 0]).ravel(), format="csr"), points


def assemble(path: str) -> tuple[sp.csr_array, sp.csr_array, Array]:
    stored = np.load(path)
    kind, points, cells = str(stored["kind"]), stored["points"].astype(float), stored["cells"]
    K, M, points = shell(points, cells) if kind == "hull" else tetrahedra(kind, points, cells)
    K = ((K + K.T) / 2).tocsr()
    for a in (K, M):
        a.sum_duplicates()
        a.indices, a.indptr = a.indices.astype(np.int32), a.indptr.astype(np.int32)
    return K, M, points


def matrix_files(folder: Path, kind: str, unknowns: int) -> list[Path]:
    """K and M, which are made once."""
    stem = folder / f"{kind}-{unknowns}"
    files = [Path(f"{stem}_{name}.npz") for name in "KM"]
    if not files[1].exists():
        if not Path(f"{stem}.npz").exists():
            mesh(kind, unknowns, f"{stem}.npz")
        for path, a in zip(files, assemble(f"{stem}.npz"), strict=False):
            sp.save_npz(path, a, compressed=False)
    return files


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["mesh", kind, unknowns, path]:
            mesh(kind, int(float(unknowns)), path)
        case ["assemble", path, stem]:
            K, M, points = assemble(path)
            sp.save_npz(f"{stem}_K.npz", K, compressed=False)
            sp.save_npz(f"{stem}_M.npz", M, compressed=False)
            np.save(f"{stem}_xyz.npy", points)
        case _:
            sys.exit(__doc__)
