"""Modes on the decks of CalculiX, against the program's own results."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from jobs import SOLID, bar, elbow, needs_calculix, plate, run
from library import DEVICE
from numpy.testing import assert_allclose

import ritz

pytestmark = needs_calculix
HELD = "*BOUNDARY\nA0,1,3\n"
POINTS = "*NODE\n901,70,9,11\n902,0,0,0\n"
SECOND = bar("B", (4, 3, 3), (30, 8, 9), (60, 4, 7), 201)
FACES = "*SURFACE,NAME=MAIN\nA1,S4\n*SURFACE,NAME=TIED\nB0,S6\n"
MODELS = {
    "bricks": bar() + SOLID + HELD,
    "incompatible modes": bar(kind="C3D8I") + SOLID + HELD,
    "rigid body": bar() + POINTS + "*RIGID BODY,NSET=A1,REF NODE=901,ROT NODE=902\n" + SOLID + HELD,
    "rigid elements": bar(kind="C3D8I")
    + SECOND
    + FACES
    + "*TIE,NAME=T\nTIED,MAIN\n*RIGID BODY,ELSET=B1\n"
    + SOLID
    + HELD,
    "two rigid bodies": bar()
    + "*NSET,NSET=MID,GENERATE\n28,36\n*RIGID BODY,NSET=A1\n*RIGID BODY,NSET=MID\n"
    + SOLID
    + HELD,
    "coupling": bar()
    + POINTS
    + "*SURFACE,NAME=S\nA1,S4\n*COUPLING,REF NODE=901,SURFACE=S,CONSTRAINT NAME=C\n*KINEMATIC\n1,3\n"
    + SOLID
    + HELD,
    "tie": bar() + SECOND + FACES + "*TIE,NAME=T\nTIED,MAIN\n" + SOLID + HELD,
    "equations": bar() + "*EQUATION\n2\n63,3,1,62,3,-0.5\n3\n62,3,2,55,3,-1,\n56,2,0.3\n" + SOLID + HELD,
    "skew support": bar() + "*TRANSFORM,NSET=A1\n1,2,0.5,0,1,1\n" + SOLID + HELD + "A1,1\n",
    "written by CAE": "*PREPRINT\n" + bar() + "*TRANSFORM,NSET=A1\n1,2,0.5,0,1,1\n" + SOLID + HELD + "A1,1\n",
    "round support": bar() + "*TRANSFORM,NSET=A1,TYPE=C\n0,-20,-5,1,-20,-5\n" + SOLID + HELD + "A1,2,3\n",
    "shell": plate() + "*BOUNDARY\nA0,1,6\n",
    "beams": elbow() + "*BOUNDARY\nA0,1,6\n",
}
EXPORT = "job.sti", "job.mas", "--device", DEVICE


@pytest.mark.parametrize("name", MODELS)
def test_every_node_moves_as_in_calculix(tmp_path, name):
    hertz, _, shape = run(tmp_path, MODELS[name])
    found = ritz.modes(tmp_path / "job.sti", tmp_path / "job.mas", 3, device=DEVICE)
    assert_allclose(found.frequencies_hz, hertz, rtol=1e-5)
    assert found.notes == []
    mesh = ritz.Mesh(tmp_path / "job.inp")
    listed = [i for i, node in enumerate(mesh.nodes) if node in shape and node < 900]
    ours, theirs = mesh.motions(found, 0)[listed], np.array([shape[node] for node in mesh.nodes[listed]])
    assert_allclose(ours * np.sign(np.vdot(ours, theirs)), theirs, atol=3e-5 * abs(theirs).max())


def test_six_effective_masses(command, tmp_path):
    masses = run(tmp_path, MODELS["bricks"], 6)[1]
    report = command("modes", *EXPORT, "-k", 6, "--json").report
    assert_allclose(np.transpose(list(report["effective_mass"].values())), masses, atol=1e-6 * masses.max())
    assert list(report["total_mass"]) == ["x", "y", "z", "rx", "ry", "rz"]
    assert "free inertia" in command("modes", *EXPORT).stdout
    assert list(command("modes", *EXPORT, "--mesh", "none", "--json").report["total_mass"]) == ["x", "y", "z"]


@pytest.mark.parametrize("name", ["rigid body", "two rigid bodies", "coupling", "incompatible modes"])
def test_a_free_bar_has_its_inertia_in_the_rigid_body_modes(tmp_path, name):
    run(tmp_path, MODELS[name].replace(HELD, ""))
    found = ritz.modes(tmp_path / "job.sti", tmp_path / "job.mas", 8, device=DEVICE)
    squares = np.array([30, 8, 12]) ** 2 + np.array([60, 10, 14]) ** 2 / 12
    wanted = 7.85e-9 * 60 * 10 * 14 * np.r_[1, 1, 1, squares.sum() - squares]
    assert_allclose(found.total_mass, wanted, rtol=1e-9)
    assert_allclose(found.effective_mass[:6].sum(0), wanted, rtol=1e-6)
    assert found.notes == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (bar(), bar(cells=(5, 2, 2)), "they have node 55, and it has not"),
        (bar(), bar(cells=(7, 2, 2)), "no unknown of node 64, which it neither holds nor ties"),
        (HELD, "*BOUNDARY\n1,1,3\n", "no unknown of node 2,"),
        ("\n5,10,19,22,13,", "\n5,10,63,22,13,", "node 10 shares an element with node 63"),
    ],
)
def test_a_deck_of_another_export(command, tmp_path, old, new, cause):
    run(tmp_path, MODELS["bricks"])
    deck = tmp_path / "job.inp"
    deck.write_text(deck.read_text().replace(old, new))
    message = command("modes", *EXPORT, status=2).stderr
    assert cause in message
    assert "--mesh none" in message


def test_a_deck_that_cannot_be_read_matters_only_if_it_is_wanted(command, tmp_path):
    run(tmp_path, MODELS["bricks"])
    (tmp_path / "job.inp").write_text("*INCLUDE,INPUT=gone.inp\n")
    assert "line 1: the included file 'gone.inp'" in command("modes", *EXPORT, "--json").report["notes"][0]
    assert "gone.inp" in command("modes", *EXPORT, "--vectors", "shapes.vtu", status=2).stderr
    assert "--mesh" in command("modes", *EXPORT, "--mesh", "none", "--vectors", "shapes.vtu", status=2).stderr
    assert not (tmp_path / "shapes.vtu").exists()


@pytest.mark.parametrize(
    ("cards", "step", "cause"),
    [
        ("", "*STEP\n*SELECT CYCLIC SYMMETRY MODES,NMIN=1", "cyclic symmetry"),
        ("*CONTACT PAIR\n*FRICTION\n", "*STEP,PERTURBATION", "FRICTION"),
    ],
)
def test_an_export_that_differs_from_the_programs_problem(command, tmp_path, cards, step, cause):
    run(tmp_path, MODELS["bricks"])
    deck = tmp_path / "job.inp"
    deck.write_text(deck.read_text().replace("*STEP", cards + step))
    assert re.search(f"{cause}.* is not supported", command("modes", *EXPORT, status=2).stderr)


def test_a_card_that_is_not_followed_is_named(tmp_path):
    run(tmp_path, bar() + "*EQUATION\n2\n59,1,1,58,1,-1\n" + SOLID + HELD)
    deck = tmp_path / "job.inp"
    deck.write_text(deck.read_text().replace("*EQUATION", "*MPC"))
    (note,) = ritz.modes(tmp_path / "job.sti", tmp_path / "job.mas", 2, device=DEVICE).notes
    assert "*MPC" in note
    assert "node 59" in note


def test_files_of_shapes(command, tmp_path):
    meshio = pytest.importorskip("meshio")
    run(tmp_path, MODELS["tie"])
    command("modes", *EXPORT, "-k", 3, "--vectors", "shapes.vtu", "--plot", "modes.svg")
    files = {"vectors": tmp_path / "again.vtu", "plot": tmp_path / "again.svg"}
    found = ritz.modes(tmp_path / "job.sti", tmp_path / "job.mas", 3, device=DEVICE, **files)
    grid, mesh = meshio.read(tmp_path / "shapes.vtu"), ritz.Mesh(tmp_path / "job.inp")
    assert [(block.type, len(block.data)) for block in grid.cells] == [("hexahedron", 60)]
    assert np.array_equal(grid.point_data["node"].ravel(), mesh.nodes)
    assert_allclose(grid.point_data["mode_3"], mesh.motions(found, 2), atol=1e-6)
    assert_allclose(grid.field_data["frequencies_hz"], found.frequencies_hz)
    assert_allclose(meshio.read(files["vectors"]).point_data["mode_1"], grid.point_data["mode_1"], atol=1e-6)
    for picture in tmp_path / "modes.svg", files["plot"]:
        root = ElementTree.parse(picture).getroot()
        assert f"Mode 3: {found.frequencies_hz[2]:.5g} Hz" in "".join(root.itertext())
        assert len({path.get("stroke") for path in root.iter("{http://www.w3.org/2000/svg}path")}) > 20
    on_grid = ritz.modes(ritz.read(tmp_path / "job.sti"), ritz.read(tmp_path / "job.mas"), 3, mesh=grid, device=DEVICE)
    assert_allclose(on_grid.effective_mass, found.effective_mass, rtol=1e-6, atol=1e-12)


def test_a_region_without_mass(tmp_path):
    light = "*MATERIAL,NAME=AIR\n*ELASTIC\n1000,0.3\n*DENSITY\n0\n*SOLID SECTION,ELSET=A1,MATERIAL=AIR\n"
    run(tmp_path, MODELS["bricks"] + light)
    (note,) = ritz.modes(tmp_path / "job.sti", tmp_path / "job.mas", 2, device=DEVICE).notes
    assert "no mass at nodes 55, 56, 57" in note


@pytest.mark.parametrize("name", ["bricks", "shell", "beams"])
def test_swapped_or_twice(command, tmp_path, name):
    run(tmp_path, MODELS[name])
    assert "given twice" in command("modes", "job.sti", "job.sti", status=2).stderr
    try:
        said = " ".join(ritz.modes(tmp_path / "job.mas", tmp_path / "job.sti", 1, device=DEVICE).notes)
    except ritz.InputError as error:
        said = str(error)
    assert "swapped" in said
