"""`ritz cluster` and `ritz pca` on users' files, and the Python calls that mirror the commands."""

import csv
import itertools
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose

import ritz

FRIENDS = [["ann", "<bob>", "cy", "dee", "eve"], ["fay", "gus", "hal", "ivy"]]


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.reader(file))


def words_in(picture):
    return "".join(ElementTree.parse(picture).getroot().itertext())


def test_cluster_of_named_vertices(command, tmp_path):
    edges = [pair for group in FRIENDS for pair in itertools.combinations(group, 2)] + [("ann", "fay")]
    edges += [("x", "y"), ("z", "w")]
    (tmp_path / "g.txt").write_text("".join(f"{a} {b}\n" for a, b in edges))
    words = "cluster", "g.txt", "-k", 2, "--device", DEVICE
    report = command(*words, "--json", "--out", "labels.csv", "--plot", "g.svg", "--profile").report
    wanted = {name: label for label, group in enumerate(FRIENDS) for name in group} | dict.fromkeys("xyzw", -1)
    assert dict(zip(report["vertices"], report["labels"], strict=True)) == wanted
    assert (report["sizes"], report["edges"], report["components"]) == ([5, 4], 19, 3)
    assert_allclose(report["conductances"], [1 / 13, 1 / 13])
    assert "assign" in {row["name"] for row in report["profile"]}
    header, *rows = rows_of(tmp_path / "labels.csv")
    assert (header, {name: int(label) for name, label in rows}) == (["vertex", "label"], wanted)
    assert "Conductance" in words_in(tmp_path / "g.svg")
    assert "labelled -1" in command(*words).stdout
    found = ritz.cluster(tmp_path / "g.txt", 2, device=DEVICE)
    assert (list(found.vertices), list(found.labels)) == (report["vertices"], report["labels"])


@pytest.mark.parametrize("k", [1, 2, 3])
def test_cluster_keeps_the_files_ids(command, tmp_path, k):
    (tmp_path / "g.txt").write_text("10 20 5\n20 10 1\n20 9000000000 0.1\n9000000000 40 4\n")
    report = command("cluster", "g.txt", "-k", k, "--json", "--plot", "g.svg", "--device", DEVICE).report
    assert report["vertices"] == [10, 20, 40, 9000000000] == list(ritz.cluster(tmp_path / "g.txt", k).vertices)
    assert len(set(report["labels"])) == k
    assert k != 2 or report["labels"] == [0, 0, 1, 1]


def test_cluster_of_a_model(command, tmp_path):
    report = command("cluster", "rmat:8", "-k", 3, "--json", "--out", "l.npy", "--device", DEVICE).report
    assert report["vertices"] == list(range(1, 257))
    assert list(np.load(tmp_path / "l.npy").ravel()) == report["labels"]


def test_pca_names_what_it_left_out(command, tmp_path):
    table = np.random.default_rng(0).standard_normal((12, 3))
    lines = [f"{'ab'[i % 2]}<,{x!r},{y!r},{z!r}" for i, (x, y, z) in enumerate(table.tolist())]
    lines.insert(4, "a<,1,,3")
    (tmp_path / "t.csv").write_text("\n".join(["kind,x,y,z", *lines]) + "\n")
    words = "pca", "t.csv", "--device", DEVICE
    report = command(*words, "-k", 2, "--json", "--out", "s.csv", "--loadings", "l.csv", "--plot", "p.svg").report
    variances = np.linalg.eigvalsh(np.cov(table.T))[::-1]
    assert_allclose(report["variances"], variances[:2])
    assert_allclose(report["explained"], variances[:2] / variances.sum())
    assert (report["text_columns"], report["gap_rows"], report["columns"]) == (["kind"], [5], ["x", "y", "z"])
    scores, loadings = rows_of(tmp_path / "s.csv"), rows_of(tmp_path / "l.csv")
    assert (scores[0], scores[5][:2]) == (["row", "kind", "PC1", "PC2"], ["6", "a<"])
    assert [row[0] for row in loadings] == ["column", "x", "y", "z"]
    scores, loadings = (np.array([row[-2:] for row in rows[1:]], float) for rows in (scores, loadings))
    assert_allclose(scores, (table - table.mean(axis=0)) @ loadings, atol=1e-13)
    assert "b<" in words_in(tmp_path / "p.svg")
    printed = command(*words).stdout
    assert "1 column of text: kind" in printed
    assert "1 row with a gap: 5" in printed
    report = command(*words, "--columns", "2,z", "--standardize", "-k", 1, "--json", "--plot", "p.svg").report
    found = ritz.pca(tmp_path / "t.csv", 1, columns=[2, "z"], standardize=True, device=DEVICE)
    assert (list(found.variances), found.columns, len(found.rows)) == (report["variances"], ["x", "z"], 13)


def test_pca_of_a_sparse_file(command, tmp_path):
    table = sp.random(30, 50, 0.2, random_state=1)
    scipy.io.mmwrite(tmp_path / "t.mtx", table, precision=17)
    report = command("pca", "t.mtx", "-k", 3, "--json", "--out", "s.npy", "--device", DEVICE).report
    assert_allclose(report["variances"], np.linalg.eigvalsh(np.cov(table.toarray().T))[:-4:-1])
    assert_allclose(np.load(tmp_path / "s.npy").var(axis=0, ddof=1), report["variances"])


def test_modes_from_python_are_those_of_the_command(command):
    report = command("modes", "solid:4x2x2", "-k", 5, "--json", "--device", DEVICE).report
    stiffness, mass = ritz.read("solid:4x2x2"), ritz.read("solid:4x2x2", mass=True)
    for found in (ritz.modes("solid:4x2x2", k=5, device=DEVICE), ritz.modes(stiffness, mass, 5, device=DEVICE)):
        assert_allclose(found.frequencies_hz, report["frequencies_hz"])
        assert (found.rigid_body_modes, found.completeness) == (0, report["completeness"])
        assert_allclose(found.vectors.T @ mass @ found.vectors, np.eye(5), atol=1e-12)
        along_y = (found.labels[:, 1] == 2) * 1.0
        assert_allclose(found.effective_mass[:, 1], (found.vectors.T @ mass @ along_y) ** 2, atol=1e-12)
    band = found.frequencies_hz[1] * 1.0001, found.frequencies_hz[3] * 1.0001
    assert_allclose(ritz.modes(stiffness, mass, band=band, device=DEVICE).frequencies_hz, found.frequencies_hz[2:4])


def test_modes_of_a_chain_that_is_free_and_then_held():
    stiffness = np.array([[1, -1, 0], [-1, 2, -1], [0, -1, 1]])
    free = ritz.modes(stiffness, np.eye(3), device=DEVICE)
    assert (free.rigid_body_modes, free.labels, free.participation) == (1, None, None)
    held = ritz.modes(stiffness, np.eye(3), dofs=[[7, 1], [8, 1], [9, 1]], fix=[0], device=DEVICE)
    assert_allclose(held.eigenvalues, np.linalg.eigvalsh(stiffness[1:, 1:]))
    assert_allclose([held.effective_mass.sum(axis=0), held.total_mass], [[2, 0, 0]] * 2)
    assert list(held.vectors[0]) == [0, 0]
    with pytest.raises(ritz.InputError, match="M is missing"):
        ritz.modes(stiffness)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["cluster", "t.csv"], "-k is missing"),
        (["cluster", "t.csv", "-k", 99], "vertices"),
        (["cluster", "t.csv", "-k", 2, "--out", "t.csv"], "twice"),
        (["pca", "t.csv", "-k", 3], "between 1 and 2"),
        (["pca", "t.csv", "--tol", 2], "tolerance"),
        (["pca", "t.csv", "--out", "a.csv", "--loadings", "a.csv"], "twice"),
    ],
)
def test_refusals(command, tmp_path, words, cause):
    (tmp_path / "t.csv").write_text("1,2\n2,3\n3,5\n")
    assert cause in command(*words, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
