"""Starts, with and without the proof that no value was missed."""

import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from library import DEVICE
from numpy.testing import assert_allclose

import ritz


def sector(n, seed, symmetric=True):
    rng = np.random.default_rng(seed)
    upper = rng.uniform(0.2, 0.4, n - 1)
    lower = upper if symmetric else upper * rng.uniform(0.8, 1.25, n - 1)
    return sp.diags([lower, 2 + 30 * np.linspace(0, 1, n) ** 0.7, upper], [-1, 0, 1]).tocsr()


def two_sectors(n, symmetric=True):
    """The start reaches the second, whose values lie between the first one's at both ends."""
    own = sector(n, 1, symmetric)
    a = sp.block_diag([1.5 * sector(n, 2, symmetric) - 2.5 * sp.identity(n), own]).tocsr()
    return a, own, np.r_[np.zeros(n), np.random.default_rng(3).standard_normal(n)]


def spectrum(a):
    return np.sort(scipy.linalg.eigvals(a.toarray()).real)


def pick(values, k, asked):
    keys = abs(values - asked["sigma"]) if "sigma" in asked else values if asked["which"][0] == "S" else -values
    return np.sort(values[np.argsort(keys)[:k]])


def counted(a):
    products = []
    return sla.LinearOperator(a.shape, lambda x: (products.append(1), a @ x)[1], dtype=float), products


@pytest.mark.parametrize("n", [6, 40, 400])
@pytest.mark.parametrize("k", [1, 5])
@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize(
    ("solver", "asked"),
    [
        ("eigsh", {"which": "SA"}),
        ("eigsh", {"which": "LA"}),
        ("eigsh", {"sigma": 9.3}),
        ("eigs", {"which": "SR"}),
        ("eigs", {"which": "LM"}),
        ("eigs", {"sigma": 9.3}),
    ],
)
def test_search_keeps_to_the_start_only_if_asked(solver, asked, complete, k, n):
    a, own, start = two_sectors(n, solver == "eigsh")
    values, x = getattr(ritz, solver)(a, k, v0=start, complete=complete, device=DEVICE, **asked)
    assert_allclose(np.sort(values.real), pick(spectrum(a if complete else own), k, asked), rtol=1e-9)
    assert_allclose(a @ x, x * values, atol=1e-9)


@pytest.mark.parametrize("n", [10, 400])
@pytest.mark.parametrize("solver", ["arpack", "propack"])
@pytest.mark.parametrize("shape", ["tall", "square", "wide"])
@pytest.mark.parametrize("complete", [True, False])
def test_singular_values_keep_to_the_start_only_if_asked(n, solver, shape, complete):
    own = sector(n, 1, symmetric=False)[: n - 2 * (shape == "wide"), : n - 2 * (shape == "tall")]
    a = sp.block_diag([1.5 * own, own]).tocsr()
    start = np.repeat([0.0, 1.0], own.shape[0] if solver == "propack" else min(own.shape))
    values = ritz.svds(a, 3, v0=start, solver=solver, complete=complete, device=DEVICE)[1]
    assert_allclose(values, scipy.linalg.svdvals((a if complete else own).toarray())[2::-1], rtol=1e-9)


def test_pencil_keeps_to_the_start():
    a, own, start = two_sectors(300)
    masses = np.random.default_rng(4).uniform(1, 2, 600)
    values = ritz.eigsh(a, 4, sp.diags(masses).tocsr(), which="SA", v0=start, complete=False, device=DEVICE)[0]
    assert_allclose(values, scipy.linalg.eigvalsh(own.toarray(), np.diag(masses[300:]))[:4], rtol=1e-9)


@pytest.mark.parametrize(("solver", "which"), [("eigsh", "LA"), ("eigs", "LR")])
@pytest.mark.parametrize("scale", [1e-250, 1, 1e250])
def test_an_eigenvector_is_confirmed_at_once(solver, which, scale):
    a, solve = sector(3000, 5, solver == "eigsh"), getattr(ritz, solver)
    value, x = solve(a, 1, which=which, device=DEVICE)
    operator, products = counted(a)
    again = solve(operator, 1, which=which, v0=scale * x, tol=1e-8, complete=False, device=DEVICE)[0]
    assert_allclose(again, value, rtol=1e-9)
    assert len(products) <= 40


@pytest.mark.parametrize(("solver", "which"), [("eigsh", "LA"), ("eigs", "LR")])
@pytest.mark.parametrize("start", ["other end", "zero"])
def test_useless_start_changes_nothing(solver, which, start):
    a = sector(500, 6)
    values, x = scipy.linalg.eigh(a.toarray())
    found = getattr(ritz, solver)(a, 3, which=which, v0=x[:, 0] * (start != "zero"), device=DEVICE)[0]
    assert_allclose(np.sort(found.real), values[-3:], rtol=1e-10)


@pytest.mark.parametrize(("solver", "which"), [("eigsh", "LA"), ("eigs", "LR")])
def test_waiving_the_proof_saves_products(solver, which):
    a, spent = sector(3000, 7), {}
    for complete in (True, False):
        operator, products = counted(a)
        value = getattr(ritz, solver)(operator, 2, which=which, complete=complete, device=DEVICE)[0]
        assert_allclose(np.sort(value), sla.eigsh(a, 2, which="LA")[0], rtol=1e-10)
        spent[complete] = len(products)
    assert spent[False] < spent[True]


@pytest.mark.parametrize(
    ("start", "cause"), [(np.zeros(50), "zero"), (np.r_[np.ones(49), np.nan], r"\(50, 1\)"), (np.ones(49), "shape")]
)
def test_bad_start(start, cause):
    with pytest.raises(ritz.InputError, match=cause):
        ritz.eigsh(sector(50, 8), 2, v0=start, complete=False, device=DEVICE)


@pytest.mark.parametrize("method", ["lanczos", "shift-invert", "arnoldi"])
def test_command_goes_on_from_earlier_vectors(command, tmp_path, method):
    scipy.io.mmwrite(tmp_path / "a.mtx", sector(2000, 9))
    words = ("eig", "a.mtx", "-k", 3, "--which", "largest", "--method", method, "--json")
    first = command(*words, "--vectors", "x.npy").report
    second = command(*words, "--start", "x.npy", "--vectors", "x.npy").report
    assert_allclose(second["eigenvalues"], first["eigenvalues"], rtol=1e-10)
    assert second["completeness"] == first["completeness"]
    assert second["iterations"] <= first["iterations"]
    assert "sizes differ" in command("eig", "poisson:5", "--start", "x.npy", status=2).stderr


def test_both_ends_of_a_start_that_reaches_too_few():
    a, start = sp.diags(np.arange(1.0, 401)).tocsr(), np.isin(np.arange(400), [392, 399]).reshape(20, 20)
    values, x = ritz.eigsh(a, 4, which="BE", v0=start, complete=False, device=DEVICE)
    assert_allclose(x.T @ x, np.eye(4), atol=1e-10)
    assert_allclose(a @ x, x * values, atol=1e-8)
