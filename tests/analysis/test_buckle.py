"""Buckling, against closed forms and dense LAPACK."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose
from problems import grid, path

import ritz


def column(count, forces=1.0):
    """A free beam of unit length and stiffness, with that compression in each element."""
    h = 1 / count
    scale = np.outer([1, h, 1, h], [1, h, 1, h])
    k = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]) * scale / h**3
    g = -np.array([[36, 3, -36, 3], [3, 4, -3, -1], [-36, -3, 36, -3], [3, -1, -3, 4]]) * scale / (30 * h)
    unknowns = 2 * np.arange(count)[:, None] + np.arange(4)
    places = np.repeat(unknowns, 4, 1).ravel(), np.tile(unknowns, 4).ravel()
    weights = np.ones(count), forces * np.ones(count)
    return [sp.csr_matrix((np.outer(w, a.ravel()).ravel(), places)) for w, a in zip(weights, (k, g), strict=True)]


def exact_factors(k, g, count):
    return 1 / scipy.linalg.eigvalsh(-g.toarray(), k.toarray())[::-1][:count]


@pytest.mark.parametrize(("count", "rtol"), [(100, 1e-6), (400, 1e-5), (1500, 1e-3)])
def test_a_pinned_column(count, rtol):
    """The longest has a condition of 1e13, and its own entries limit the digits."""
    k, g = column(count)
    found = ritz.buckle(k, g, 4, fix=[0, 2 * count], device=DEVICE)
    assert_allclose(found.load_factors, (np.pi * np.arange(1, 5)) ** 2, rtol)
    assert found.completeness in ("inertia", "full")
    assert not found.vectors[[0, 2 * count]].any()


@pytest.mark.parametrize("seed", range(10))
def test_tension_beside_compression_and_parts_without_load(seed):
    rng = np.random.default_rng(seed)
    k = sp.csr_matrix(grid(path(rng.integers(12, 40)), path(25))) * 10.0 ** rng.integers(-8, 12)
    order = k.shape[0]
    slopes = sp.diags([-1, 1], [0, 1], (order - 1, order), dtype=float)
    stresses = rng.choice([-1, 0, rng.choice([0, 1, 300])], order - 1, p=[0.1, 0.5, 0.4]) * rng.random(order - 1)
    g, count = sp.csr_matrix(slopes.T @ sp.diags(stresses) @ slopes), rng.choice([1, 5, 12])
    found = ritz.buckle(k, g, count, device=DEVICE)
    assert_allclose(found.load_factors, exact_factors(k, g, count), 1e-9)
    x = found.vectors
    assert np.linalg.norm(k @ x + g @ x * found.load_factors) < 1e-7 * np.linalg.norm(k @ x)
    assert_allclose(x.T @ k @ x, np.eye(count), atol=1e-9)


def test_twin_columns_buckle_in_pairs():
    k, g = (sp.block_diag([a[2:, 2:]] * 2, "csr") for a in column(120))
    assert_allclose(ritz.buckle(k, g, 4, device=DEVICE).load_factors, (np.pi / 2 * np.r_[1, 1, 3, 3]) ** 2, 1e-6)


@pytest.mark.parametrize("count", [20, 300])
@pytest.mark.parametrize(
    ("forces", "fix", "wanted", "cause"),
    [
        (lambda count: -1.0, [0, 1], 1, "compresses nothing"),
        (lambda count: 0.0, [0, 1], 1, "compresses nothing"),
        (lambda count: 1.0 * (np.arange(count) == 7), [0, 1], 5, "only 3 load factors"),
        (lambda count: 1.0, [0], 1, "K is not positive definite, so the structure is loose"),
        (lambda count: 1.0, [], 1, "K is not positive definite, so the structure is loose"),
    ],
)
def test_refusals_name_the_cause(count, forces, fix, wanted, cause):
    with pytest.raises(ritz.InputError, match=cause):
        ritz.buckle(*column(count, forces(count)), wanted, fix=fix, device=DEVICE)


def test_the_command(command, tmp_path):
    for name, a in zip("kg", column(200), strict=True):
        sp.save_npz(tmp_path / f"{name}.npz", a)
    (tmp_path / "held.txt").write_text("1\n2\n")
    words = "buckle", tmp_path / "k.npz", tmp_path / "g.npz", "--fix", tmp_path / "held.txt"
    report = command(*words, "-k", 2, "--vectors", tmp_path / "x.npy", "--plot", tmp_path / "x.svg", "--json").report
    assert_allclose(report["load_factors"], (np.pi / 2 * np.r_[1, 3]) ** 2, 1e-6)
    assert np.load(tmp_path / "x.npy").shape == (402, 2)
    assert "2.4674" in command(*words).stdout


@pytest.mark.parametrize("least", [1e-9, 1e-10, 1e-11])
def test_a_factor_at_the_edge_of_the_finite_ones_hides_no_error(least):
    g = sp.diags(-np.r_[1, 1e-3, 1e-6, least, np.zeros(596)]).tocsr()
    with pytest.raises(ritz.InputError, match=r"only [34] load factors"):
        ritz.buckle(sp.identity(600, format="csr"), g, 6, device=DEVICE)
