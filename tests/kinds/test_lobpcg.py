"""LOBPCG, through the command and as SciPy's function."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose
from problems import path, path_values

import ritz

SIDE = 30
GRID = sp.kronsum(path(SIDE), path(SIDE), "csr")
SPECTRUM = np.sort(np.add.outer(path_values(SIDE), path_values(SIDE)), axis=None)
START = np.random.default_rng(0).standard_normal((SIDE**2, 4))


@pytest.mark.parametrize("precond", ["auto", "none", "jacobi", "block-jacobi", "ilu0", "amg"])
def test_each_preconditioner_finds_every_copy(command, precond):
    report = command("eig", "poisson:14", "-k", 9, "--method", "lobpcg", "--precond", precond, "--json").report
    line = path_values(14)
    assert_allclose(report["eigenvalues"], np.sort(np.add.outer(np.add.outer(line, line), line), axis=None)[:9])
    assert report["method"].startswith(
        {"auto": "lobpcg with amg", "none": "lobpcg"}.get(precond, f"lobpcg with {precond}")
    )
    assert (report["completeness"], report["factorizations"], report["notes"]) == ("probe", 0, [])


def test_a_preconditioner_picks_the_method_and_a_count_can_follow(command):
    found = command(
        "modes", "solid:12x3x3", "-k", 4, "--precond", "amg", "--certify", "--device", DEVICE, "--json"
    ).report
    assert (found["method"][:6], found["completeness"]) == ("lobpcg", "inertia")
    assert_allclose(found["eigenvalues"], command("modes", "solid:12x3x3", "-k", 4, "--json").report["eigenvalues"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [("--method lobpcg --near 1", "smallest or the largest"), ("--method lanczos --precond amg", "only LOBPCG")],
)
def test_refusals(command, words, cause):
    assert cause in command("eig", "poisson:8", *words.split(), status=2).stderr


def test_a_start_in_the_wrong_sector_is_left_only_if_completeness_is_wanted():
    a, start = sp.block_diag([GRID, GRID + sp.identity(SIDE**2)], "csr"), np.r_[0 * START, START]
    asked = {"M": "jacobi", "largest": False, "device": DEVICE}
    assert_allclose(ritz.lobpcg(a, start, **asked)[0], SPECTRUM[:4])
    assert_allclose(ritz.lobpcg(a, start, complete=False, **asked)[0], SPECTRUM[:4] + 1)


def test_the_limit_gives_the_latest_pairs_with_a_warning():
    with pytest.warns(UserWarning, match="Exited at iteration"):
        values, x, history, norms = ritz.lobpcg(
            GRID, START, maxiter=3, retLambdaHistory=True, retResidualNormsHistory=True, device=DEVICE
        )
    assert np.shape(history) == np.shape(norms) == (6, 4)
    assert np.all(np.diff(history, axis=0) >= -1e-12)
    assert_allclose(values, (x * (GRID @ x)).sum(0))
    assert_allclose(norms[-2], np.linalg.norm(GRID @ x - x * values, axis=0), rtol=1e-6)


@pytest.mark.parametrize("scale", [1e-40, 1, 1e40])
def test_the_tolerance_is_absolute(scale):
    values, x = ritz.lobpcg(lambda x: scale * (GRID @ x), START, tol=1e-11 * scale, largest=False, device=DEVICE)
    assert np.linalg.norm(scale * (GRID @ x) - x * values, axis=0).max() <= 1e-11 * scale


def test_a_start_without_the_rigid_motion_does_not_hide_it():
    free = path(320).tolil()
    free[0, 0] = free[-1, -1] = 1
    truth, vectors = np.linalg.eigh(free.toarray())
    values, _ = ritz.lobpcg(free.tocsr(), vectors[:, 1:4], M="jacobi", tol=1e-8, largest=False, device=DEVICE)
    assert_allclose(values, truth[:3], atol=1e-12)


@pytest.mark.parametrize("form", [lambda a: a, lambda a: lambda x: a @ x])
def test_complex_constraints_on_a_real_matrix(form):
    lowest = np.linalg.eigh(GRID.toarray())[1][:, :1]
    values, _ = ritz.lobpcg(form(GRID), START, Y=(1 - 1j) * lowest, tol=1e-8, largest=False, device=DEVICE)
    assert_allclose(values, SPECTRUM[1:5])


def test_a_negative_mass_is_refused():
    with pytest.raises(ritz.InputError, match="not positive definite"):
        ritz.lobpcg(GRID, START, lambda x: -x, device=DEVICE)
