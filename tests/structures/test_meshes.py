"""Decks of Abaqus and Nastran as people write them, against rigid motions and their own coordinates."""

import gzip
from types import SimpleNamespace

import exports
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from jobs import CORNERS, card, labels_of, truss
from library import DEVICE
from numpy.testing import assert_allclose

import ritz

SHIFT, TURN = np.array([0.3, -0.2, 0.5]), np.array([0.01, 0.04, -0.02])
CUBE = card("*NODE, NSET=All", ((i + 1, *corner) for i, corner in enumerate(CORNERS)))
BRICK = "*ELEMENT, TYPE=C3D8R, ELSET=E\n1, 1, 2, 3, 4, 5, 6, 7, 8\n"


@pytest.fixture
def read(tmp_path):
    def save_and_read(text, name="model.txt", **others):
        for path, content in {name: text, **others}.items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        return ritz.Mesh(tmp_path / name)

    return save_and_read


def cells_of(mesh, tmp_path):
    meshio = pytest.importorskip("meshio")
    nothing = SimpleNamespace(labels=labels_of(mesh.nodes), vectors=np.ones((mesh.points.size, 1)), load_factors=[1])
    mesh.write(tmp_path / "mesh.vtu", nothing)
    return [(block.type, mesh.nodes[block.data].tolist()) for block in meshio.read(tmp_path / "mesh.vtu").cells]


def rigidly_moved(mesh, labels, axes=None):
    """The motions that follow from these unknowns of a rigid motion."""
    points = dict(zip(mesh.nodes.tolist(), mesh.points, strict=True))
    whole = {node: (SHIFT + np.cross(TURN, point), TURN) for node, point in points.items()}
    values = [(axes or {}).get(node, np.eye(3))[(d - 1) % 3] @ whole[node][d > 3] for node, d in labels.tolist()]
    return mesh.motions(SimpleNamespace(labels=labels, vectors=np.array(values)[:, None]), 0)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.lower(),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff** a comment\n\n" + text.replace("\n", ",\n**\n"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("4, 5", "4,\n 5").replace("R, ELSET", "R,\n  ELSET").replace(",", " ,\t"),
        lambda text: "*Heading\n1, 2, 3 - a title\n" + text.replace("1,1,1\n", "1.D0,+1.,10e-1\n").rstrip(),
        lambda text: BRICK + "*Node Print\nU\n" + CUBE.replace(",0,0\n", "\n"),
    ],
)
def test_keywords_as_they_are_saved(read, tmp_path, saved):
    mesh = read(saved(CUBE + BRICK))
    assert np.array_equal(mesh.points, CORNERS)
    assert cells_of(mesh, tmp_path) == [("hexahedron", [list(range(1, 9))])]


def test_includes(read):
    files = {"my parts/a, b.inp": "*NODE, INPUT=points.txt\n", "my parts/points.txt": CUBE.split("\n", 1)[1]}
    assert np.array_equal(read('*Include, input="my parts\\a, b.inp"\n' + BRICK, **files).points, CORNERS)


def test_an_instance_with_its_sets_and_a_rigid_body(read):
    part = CUBE + "9, 5, 5, 5\n" + BRICK + "*Nset, nset=Set-1, generate\n5, 8, 1\n"
    mesh = read(
        f"*Part, name=P\n{part}*End Part\n*Assembly, name=A\n*Instance, name=P-1, part=P\n1, 0, 0\n"
        "0, 0, 0, 0, 0, 1, 90\n*End Instance\n*Nset, nset=Set-1, instance=P-1\n9\n"
        "*Rigid Body, ref node=Set-1, tie nset=P-1.Set-1\n*End Assembly\n*Step\n*Matrix Generate\n*End Step\n"
    )
    assert_allclose(mesh.points[:3], [(0, 1, 0), (0, 2, 0), (-1, 2, 0)], atol=1e-15)
    labels = np.vstack([labels_of([1, 2, 3, 4]), labels_of([9], range(1, 7))])
    assert_allclose(rigidly_moved(mesh, labels), SHIFT + np.cross(TURN, mesh.points))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CUBE.replace("3,1,1,0", "3,1,l,0"), "line 4: 'l' is not a finite number"),
        (CUBE.replace("3,1,1,0", "3,1 1,0"), "line 4: '1 1' is not"),
        (CUBE + BRICK.replace(" 8\n", " 80\n"), "line 11: node 80 is not defined"),
        (CUBE + BRICK.replace(", 8\n", "\n"), "line 11: element 1 has only 7 of its 8 nodes"),
        (CUBE + "*BOUNDARY\nALL, 1\nFEET, 1, 3\n", "line 12: there is no set 'FEET'"),
        (CUBE + "*EQUATION\n3\n1,1,1.\n", "line 12: the equation has only 1 of its 3 terms"),
        (CUBE + "*NGEN\n1, 8\n", r"line 11: \*NGEN .* not supported"),
        ("*PART\n" + CUBE + "*END PART\n*PART\n", "line 12: there are several parts"),
        ("*INCLUDE, INPUT=model.txt\n", "go round in a circle"),
        ("1 1 2.0\n", "no deck of Abaqus, CalculiX or Nastran"),
        ("GRID,1,,0.,x,0.\n", "line 1: field 4 after the name of GRID is not a number"),
        ("GRID,1\nGRID,2,7\n", "line 2: the coordinate system 7 is not defined"),
        ("GRID,1,7\nCORD2R,7,7,,,,,,1.\n,1.\n", "line 2: the coordinate system 7 rests on itself"),
        ("GRID,1\nCROD,1,1,1,2\n", "line 2: node 2 is not defined"),
        ("GRID,1\nGRID,2,=,1.\n", "line 2: cards that repeat"),
        ("GRID,1\nBEGIN SUPER=2\nGRID,1\n", "line 2: part superelements"),
        ("GRID,1\n=,*1\n", "line 2: cards that repeat"),
    ],
)
def test_a_bad_deck_names_its_line(read, text, cause):
    with pytest.raises(ritz.InputError, match=f"model.txt: .*{cause}"):
        read(text)


def test_an_instance_that_has_its_own_nodes(read):
    mesh = read(f"*Part, name=P\n*End Part\n*Instance, name=I, part=P\n100, 0, 0\n{CUBE}*End Instance\n")
    assert_allclose(mesh.points, np.add(CORNERS, (100, 0, 0)))


def test_sets_of_sets_and_equations_between_sets(read):
    sets = "*NSET, NSET=A, ELSET=F\n*NSET, NSET=B\nA\n*NSET, NSET=C\n4, 3\n*EQUATION\n2\nB, 1, 1., C, 1, -1.\n"
    mesh = read(CUBE + "*ELEMENT, TYPE=T3D2, ELSET=F\n1, 1, 2\n" + sets)
    moved = mesh.motions(SimpleNamespace(labels=labels_of([3, 4], [1]), vectors=np.array([[3.0], [4.0]])), 0)
    assert moved[:4, 0].tolist() == [3, 4, 3, 4]


def test_grids_that_nastran_gives_no_unknowns(read):
    grids = "".join(free("GRID", i + 1, "", *np.multiply(corner, 1.0)) for i, corner in enumerate(CORNERS))
    cards = "GRDSET,,,,,,,456\nRBE3,1,,7,123,1.,123,1,2\n,3,5\nCTETRA,1,1,1,2,3,5\nPLOTEL,2,1,8\n"
    mesh = read("CEND\nBEGIN BULK\n" + grids + cards)
    assert_allclose(rigidly_moved(mesh, labels_of([1, 2, 3, 5]))[6], SHIFT + np.cross(TURN, CORNERS[6]))


def small(*fields):
    lines = [fields[:9]] + [("+", *fields[i : i + 8]) for i in range(9, len(fields), 8)]
    return "".join("".join(f"{field:<8}" for field in line) + "\n" for line in lines)


def large(name, *fields):
    rows = [fields[i : i + 4] for i in range(0, len(fields), 4)]
    return "".join(
        f"{'*' if i else name + '*':8}" + "".join(f"{x:>16}" for x in row) + "\n" for i, row in enumerate(rows)
    )


def free(*fields):
    return ",".join(map(str, fields[:9])) + (",+A\n" + free("+A", *fields[9:]) if fields[9:] else "\n")


def tabs(*fields):
    return "\t".join(map(str, fields[:9])) + "\n" + (tabs("", *fields[9:]) if fields[9:] else "")


@pytest.mark.parametrize("write", [small, large, free, tabs, lambda *fields: ",".join(map(str, fields)).lower() + "\n"])
def test_bulk_data_in_every_form(read, tmp_path, write):
    grids = "".join(write("GRID", i, "", f"{i}.+1", "-.5", "1.-2") for i in range(1, 21))
    cells = write("CHEXA", 1, 1, *range(1, 21)) + write("CTETRA", 2, 1, 1, 2, 3, 4, 5) + write("CONROD", 3, 4, 5, 1)
    text = (
        "SOL 103\nCEND\nSPC = 1\nMPC=2\nBEGIN BULK\n$ grids\nINCLUDE 'grids.bdf'\n" + write("MAT1", 1, "2.+5") + cells
    )
    mesh = read(text + "ENDDATA\nGRID,99\n", **{"grids.bdf": grids})
    assert_allclose(mesh.points, [(10 * i, -0.5, 0.01) for i in range(1, 21)])
    brick = [*range(1, 13), *range(17, 21), *range(13, 17)]
    assert cells_of(mesh, tmp_path) == [("hexahedron20", [brick]), ("tetra", [[1, 2, 3, 4]]), ("line", [[4, 5]])]


def test_coordinate_systems_and_rigid_elements(read):
    mesh = read(
        "GRID,1,5,2.,90.,3.,5\nGRID,2,6,2.,90.,0.,6\nGRID,3,,0.,0.,0.\nGRID,4,,0.,1.,0.\nGRID,5,,1.,0.,0.\n"
        "GRID,6,7,1.,2.,3.,7\nGRID,7,,4.,4.,1.\nGRID,8,,2.,1.,7.,5\nGRID,9,,3.,3.,3.\nGRID,10,,3.,3.,3.\n"
        "CORD2C,5,,1.,0.,0.,1.,0.,1.\n,2.,0.,0.\nCORD2S,6,5,0.,0.,1.,0.,0.,2.\n,1.,90.,1.\nCORD1R,7,3,4,5\n"
        "RBAR,3,9,8,,123456\nRBE2,1,7,123456,8,6,THRU,6,1.-5\nRBE3,2,,7,123456,1.,123,1,2\n,3,2.5,123,4,5\n"
        "MPC,1,10,1,2.,9,1,-1.\n,,9,1,-1.\n"
    )
    assert_allclose(mesh.points[[0, 1, 5]], [(1, 2, 3), (1, 2, 1), (1, 3, -2)], atol=1e-15)
    axes = {1: np.array([(0, 1, 0), (-1, 0, 0), (0, 0, 1)]), 2: np.array([(0, 1, 0), (0, 0, -1), (-1, 0, 0)])}
    labels = np.vstack([labels_of(range(1, 6)), labels_of([10], (2, 3))])
    assert_allclose(rigidly_moved(mesh, labels, axes), SHIFT + np.cross(TURN, mesh.points))


def test_local_axes_change_no_mass(command, tmp_path):
    points, bars, k, m = truss()
    nodes = range(1, len(points) + 1)
    angles = np.arctan2(points[:, 1], points[:, 0])
    turn = scipy.linalg.block_diag(
        *([(np.cos(a), np.sin(a), 0), (-np.sin(a), np.cos(a), 0), (0, 0, 1)] for a in angles)
    )
    labels = labels_of(nodes)[9:].tolist()
    matrices = [(turn @ a @ turn.T)[9:, 9:] for a in (k, m)]
    (tmp_path / "job.pch").write_text("".join(map(exports.dmig, ("KAAX", "MAAX"), matrices, [labels] * 2)))
    deck = "CEND\nBEGIN BULK\nGRDSET,,,,,,1,456\nCORD2C,1,,,,,,,1.\n,1.\nSPC1,1,123,1,THRU,3\n"
    deck += "".join(free("GRID", node, "", *point) for node, point in zip(nodes, points, strict=True))
    (tmp_path / "job.bdf").write_text(deck + "".join(free("CROD", 1, 1, i + 1, j + 1) for i, j in bars))
    words = "modes", "job.pch:KAAX", "--mass", "job.pch:MAAX", "--mesh", "job.bdf", "-k", 5, "--device", DEVICE
    report = command(*words, "--json").report
    shapes = scipy.linalg.eigh(k.toarray()[9:, 9:], m.toarray()[9:, 9:])[1][:, :5]
    motions = np.vstack([np.c_[np.eye(3), np.cross(np.eye(3), point).T] for point in points[3:]])
    wanted = (shapes.T @ m[9:, 9:] @ motions) ** 2
    assert_allclose(np.transpose(list(report["effective_mass"].values())), wanted, atol=1e-5 * wanted.max())
    assert report["notes"] == []


def test_unknowns_without_labels_go_node_by_node(tmp_path):
    points, bars, k, m = truss()
    mesh = SimpleNamespace(points=points, cells=[SimpleNamespace(type="line", data=bars)])
    found = ritz.modes(k, m, 4, mesh=mesh, fix=range(9), device=DEVICE)
    assert_allclose(ritz.Mesh(mesh).motions(found, 3).ravel(), found.vectors[:, 3])
    assert_allclose(found.total_mass[5], m.diagonal()[9::3] @ (points[3:, :2] ** 2).sum(1))
    damped = ritz.modes(k, m, 2, mesh=mesh, fix=range(9), damping=1e-4 * k, plot=tmp_path / "m.svg", device=DEVICE)
    assert_allclose(ritz.Mesh(mesh).motions(damped, 1).ravel(), damped.vectors[:, 1])
    ritz.buckle(k, -m, mesh=mesh, fix=range(9), plot=tmp_path / "b.svg", vectors=tmp_path / "b.vtu", device=DEVICE)
    assert 'Name="load_factors"' in (tmp_path / "b.vtu").read_text()
    assert "times the load" in (tmp_path / "b.svg").read_text()
    with pytest.raises(ritz.InputError, match="not 1, 2, 3 or 6 for each"):
        ritz.modes(k[1:, 1:], sp.identity(71), mesh=mesh)
    mesh.cells[0].data = [(0, 24)]
    with pytest.raises(ritz.InputError, match="node out of range"):
        ritz.Mesh(mesh)
