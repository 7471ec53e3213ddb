"""`ritz modes`, against closed forms and dense LAPACK."""

import csv
from xml.etree import ElementTree

import exports
import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse as sp
from library import DEVICE

NODES = 14
LABELS = [(10 * node, direction) for node in range(1, NODES + 1) for direction in (1, 2)]


def free_truss():
    """A plane truss with three rigid-body modes, and its consistent mass, which is 1 a bar."""
    points = np.random.default_rng(0).random((NODES, 2)) + [(i // 2, 2 * (i % 2)) for i in range(NODES)]
    stiffness, mass = np.zeros((2, 2 * NODES, 2 * NODES))
    for i in range(NODES):
        for j in range(i + 1, min(i + 3, NODES)):
            ends = np.ix_(*[[2 * i, 2 * i + 1, 2 * j, 2 * j + 1]] * 2)
            along = np.r_[points[j] - points[i], points[i] - points[j]]
            stiffness[ends] += 1e6 * np.outer(along, along)
            mass[ends] += np.kron([[2, 1], [1, 2]], np.eye(2)) / 6
    return stiffness, mass


K, M = free_truss()
BARS = 2 * NODES - 3


def hertz(stiffness, mass):
    return np.sqrt(np.abs(scipy.linalg.eigh(stiffness, mass, eigvals_only=True))) / (2 * np.pi)


@pytest.fixture
def modes(command, tmp_path):
    (tmp_path / "job.sti").write_text(exports.triplets(np.triu(K)))
    (tmp_path / "job.mas").write_text(exports.triplets(np.triu(M)))
    (tmp_path / "job.dof").write_text("".join(f"{node}.{direction}\n" for node, direction in LABELS))

    def run(*words, files=("job.sti", "job.mas"), status=0, **contents):
        for name, content in contents.items():
            (tmp_path / name).write_text(content)
        done = command("modes", *files, *words, "--json", "--device", DEVICE, status=status)
        return done.stderr if status == 2 else done.report

    return run


def test_a_free_structure(modes):
    report = modes("-k", 9)
    assert report["rigid_body_modes"] == 3
    np.testing.assert_allclose(report["frequencies_hz"][3:], hertz(K, M)[3:9], rtol=1e-9)
    assert np.array_equal(np.sign(report["frequencies_hz"]), np.sign(report["eigenvalues"]))
    assert report["total_mass"] == pytest.approx({"x": BARS, "y": BARS, "z": 0})
    assert sum(report["effective_mass"]["y"][:3]) == pytest.approx(BARS)
    assert max(report["effective_mass"]["y"][3:]) < 1e-12


@pytest.mark.parametrize("digits", [7, 10, 14])
def test_rigid_body_modes_are_judged_by_the_digits_of_the_export(modes, digits):
    rounded = np.vectorize(lambda value: float(f"{value:.{digits - 1}e}"))(K)
    assert modes(files=["k.sti", "job.mas"], **{"k.sti": exports.triplets(np.triu(rounded))})["rigid_body_modes"] == 3


def test_a_slender_beam_has_no_rigid_body_mode(modes, tmp_path):
    """Its first value is 1e-11 of its largest."""
    second = sp.diags([1.0, -2, 1], [0, -1, -2], shape=(600, 600))
    scipy.io.mmwrite(tmp_path / "k.mtx", np.pi * second.T @ second, precision=17)
    scipy.io.mmwrite(tmp_path / "m.mtx", sp.eye(600))
    report = modes("-k", 3, files=["k.mtx", "m.mtx"])
    assert (report["rigid_body_modes"], report["effective_mass"]) == (0, None)


def test_an_unstable_mode_is_negative_and_not_rigid(modes):
    report = modes(files=["k.sti", "m.sti"], **{"k.sti": "1 1 -4\n2 2 0\n3 3 9\n", "m.sti": "1 1 1\n2 2 1\n3 3 1\n"})
    np.testing.assert_allclose(report["frequencies_hz"], np.array([-2, 0, 3]) / (2 * np.pi), atol=1e-7)
    assert report["rigid_body_modes"] == 1
    assert "unstable" in report["notes"][0]


@pytest.mark.parametrize("listed", ["1\n2\n4\n", "10.all\n# a roller\n20.2\n", "node,dof\n10, 1, 2\n20 UY\n"])
def test_held_unknowns_and_labelled_shapes(modes, tmp_path, listed):
    report = modes("-k", 25, "--fix", "held", "--vectors", "shapes.csv", held=listed)
    free = np.setdiff1d(np.arange(2 * NODES), [0, 1, 3])
    np.testing.assert_allclose(report["frequencies_hz"], hertz(K[free][:, free], M[free][:, free]), rtol=1e-9)
    assert (report["rigid_body_modes"], report["held"]) == (0, 3)
    titles, *rows = csv.reader((tmp_path / "shapes.csv").read_text().splitlines())
    assert titles[:3] == ["node", "direction", f"mode 1 ({report['frequencies_hz'][0]:.7g} Hz)"]
    assert [(int(row[0]), int(row[1])) for row in rows] == LABELS
    shapes = np.array(rows, float)[:, 2:]
    assert not shapes[[0, 1, 3]].any()
    np.testing.assert_allclose(shapes.T @ M @ shapes, np.eye(25), atol=1e-9)
    along_x = np.isin(np.arange(2 * NODES), free[free % 2 == 0])
    np.testing.assert_allclose(report["participation"]["x"], shapes.T @ M @ along_x, atol=1e-10)
    assert sum(report["effective_mass"]["x"]) == pytest.approx(report["total_mass"]["x"])


def test_a_mass_that_lists_fewer_unknowns_is_matched_by_label(modes):
    stiffness, lumps = K + np.diag([1e36] * 4 + [0] * 24), [5, 8, 9, 20, 27]
    mass = np.diag(np.isin(np.arange(28), lumps) * np.arange(28.0))
    inverses = scipy.linalg.eigh(mass[4:, 4:], K[4:, 4:], eigvals_only=True)[::-1][:5]
    report = modes(files="km", k=exports.abaqus(np.tril(stiffness), LABELS), m=exports.abaqus(mass, LABELS))
    np.testing.assert_allclose(report["eigenvalues"], 1 / inverses, rtol=1e-8)
    assert (report["held"], report["total_mass"]) == (4, {"x": 28, "y": 41, "z": 0})


def test_an_unknown_that_only_the_mass_has_moves_freely(modes):
    report = modes(files="km", k="5,1,5,1,8.0\n", m="2,1,2,1,3.0\n5,1,5,1,2.0\n")
    np.testing.assert_allclose(report["eigenvalues"], [0, 4], atol=1e-12)
    np.testing.assert_allclose(report["effective_mass"]["x"], [3, 2])


def test_triplets_may_end_early_and_hold_one_triangle(modes):
    mass = M * np.outer(*[np.arange(28) < 26] * 2)
    mapping = " Matrix Eqn Node DOF\n" + "".join(f"{i + 1} {n} U{'XY'[d - 1]}\n" for i, (n, d) in enumerate(LABELS))
    contents = {"k": exports.triplets(np.triu(K)), "m": exports.triplets(np.triu(mass)), "map": mapping}
    assert "--mirror" in modes(files="km", status=2, **contents)
    report = modes("--mirror", "--dofs", "map", files="km")
    assert (report["order"], report["rigid_body_modes"]) == (28, 3)
    assert report["total_mass"]["x"] == pytest.approx(mass[::2, ::2].sum())


@pytest.mark.parametrize(("first", "end"), [(0, 6), (5, 11), (7, 7)])
def test_a_band(modes, first, end):
    f = hertz(K, M)
    low, high = (0.6 * f[first - 1] + 0.4 * f[first] if first else 0), (f[end - 1] + f[end]) / 2
    report = modes("--band", f"{low}:{high}", "--plot", "p.svg", "--vectors", "x.npy")
    np.testing.assert_allclose(report["frequencies_hz"], f[first:end], rtol=1e-9, atol=1e-4)
    assert report["rigid_body_modes"] == (0 if first else 3)


def test_a_model_gives_both_matrices(command, modes):
    wanted = command("eig", "solid:6x3x3:lumped", "--mass", "solid:6x3x3:lumped", "-k", 10, "--json").report
    np.testing.assert_allclose(modes(files=["solid:6x3x3:lumped"])["eigenvalues"], wanted["eigenvalues"], rtol=1e-9)


def test_the_table_and_the_plot(command, modes, tmp_path):
    printed = command("modes", "job.sti", "job.mas", "--plot", "p.svg").stdout.splitlines()
    assert [line.endswith("rigid body") for line in printed[1:6]] == [True] * 3 + [False] * 2
    assert printed[11].split() == ["sum", "100.00", "100.00", "-"]
    picture = ElementTree.parse(tmp_path / "p.svg")
    assert len(picture.findall(".//{*}circle")) == 10
    assert "Cumulative effective mass" in [text.text for text in picture.findall(".//{*}text")]


@pytest.mark.parametrize(
    ("words", "content", "cause"),
    [
        ("--dofs f", "1.1\n1.2\n", "f: it labels 2 unknowns, but the matrices have 28"),
        ("--dofs f", "1.1\n7\n", "f: line 2: '7' is not a label"),
        ("--fix f", "10.1\n15.1\n", "f: line 2: node 15 has no such unknown"),
        ("--fix f", "29\n", "rows run from 1 to 28"),
        ("--fix f", "10 up\n", "'up' is not a direction"),
        ("--fix f", "".join(f"{i + 1}\n" for i in range(28)), "nothing can move"),
        ("--fix f.csv --vectors f.csv", "", "twice"),
        ("--band 5:1", "", "lower one first"),
        ("--band 1:5 -k 3", "", "cannot go with"),
        ("--plot p.png", "", ".svg"),
        ("third", "", "two mass matrices"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(modes, words, content, cause):
    assert cause in modes(*words.split(), status=2, f=content)


def test_matrices_that_do_not_belong_together(modes):
    assert "mass matrix is missing" in modes(files=["job.sti"], status=2)
    assert "28 x 28, and m.mas is 1 x 1" in modes(files=["job.sti", "m.mas"], status=2, **{"m.mas": "1 1 1\n"})
    assert "in common" in modes(files="km", status=2, k="1,1,1,1,1.0\n", m="2,1,2,1,1.0\n")
