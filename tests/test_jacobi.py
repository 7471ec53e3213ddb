"""Block Jacobi, and the small values of graded matrices."""

import re

import numpy as np
import pytest
import scipy.linalg
from library import RitzError
from problems import EPS, check, dense, path, path_values

SPECTRA = {
    "uniform": lambda n: np.linspace(-1, 1, n),
    "graded": lambda n: np.logspace(-14, 0, n),
    "clustered": lambda n: 1 + 10 * np.arange(n) // n + np.linspace(0, 1e-6, n),
    "hundredfold": lambda n: 1.0 + np.arange(n) // 100,
    "repeated": lambda n: np.sort(np.arange(n) % 3),
    "rank one": lambda n: np.r_[np.zeros(n - 1), 1],
}


def with_spectrum(spectrum):
    q = np.linalg.qr(np.random.default_rng(len(spectrum)).normal(size=2 * spectrum.shape))[0]
    a = q * spectrum @ q.T
    return (a + a.T) / 2


def errors(a, values, vectors):
    residual = np.linalg.norm(a @ vectors - vectors * values) / np.linalg.norm(a)
    return np.array([residual, np.linalg.norm(vectors.T @ vectors - np.eye(len(a))) / np.sqrt(len(a))])


def sweeps(result):
    """All of them, and those in low precision."""
    return tuple(map(int, re.search(r"(\d+) sweeps, (\d+) of them", result.notes).groups()))


@pytest.mark.parametrize("n", [1, 2, 33, 64, 201])
@pytest.mark.parametrize("kind", SPECTRA)
def test_known_spectra(ritz, kind, n):
    spectrum = SPECTRA[kind](n)
    a = with_spectrum(spectrum)
    result = ritz.eig(a, which="all", method="jacobi")
    check(result, a, None, spectrum, n, atol=3e-13)
    assert result.method == "jacobi"
    assert result.orthogonality < 40 * EPS * np.sqrt(n)
    assert "sweeps" in result.notes
    alone = ritz.eig(a, which="all", method="jacobi", values_only=True)
    np.testing.assert_allclose(alone.values, spectrum, atol=3e-13, rtol=0)


@pytest.mark.parametrize(("method", "n"), [("auto", 130), ("jacobi", 513)])
@pytest.mark.parametrize("values_only", [False, True])
def test_a_graded_matrix_keeps_its_relative_accuracy(ritz, method, n, values_only):
    """The determinant weighs every value alike, and that of D H D is known."""
    rng = np.random.default_rng(0)
    g, d = rng.normal(size=(n, 3 * n)), 2.0 ** rng.integers(-60, 1, n)
    h = g @ g.T / (3 * n)
    result = ritz.eig(d[:, None] * h * d, which="all", method=method, values_only=values_only)
    assert result.method == "jacobi"
    assert np.log(result.values).sum() == pytest.approx(np.linalg.slogdet(h)[1] + 2 * np.log(d).sum(), abs=1e-10)


def test_a_graded_matrix_of_both_signs_needs_few_sweeps(ritz):
    rng = np.random.default_rng(0)
    g, d = rng.normal(size=(200, 200)), 2.0 ** rng.integers(-400, 1, 200)
    result = ritz.eig(d[:, None] * (g + g.T) * d, which="all", method="jacobi")
    assert sweeps(result)[0] <= 20  # sorted by value, it takes about 40


@pytest.mark.parametrize("n", [90, 512])
def test_a_pencil_and_part_of_a_spectrum(ritz, n):
    a, mass = path(n), np.eye(n) + 0.1 * dense(path(n))
    result = ritz.eig(a, mass, 7, method="jacobi")
    assert result.method == "jacobi"
    check(result, a, mass, scipy.linalg.eigh(dense(a), mass, eigvals_only=True), 7)
    check(ritz.eig(a, k=5, which="largest", method="jacobi"), a, None, path_values(n), 5, "largest")


@pytest.mark.parametrize("values_only", [False, True])
@pytest.mark.parametrize("n", [100, 512])
def test_stopping_early_claims_nothing(ritz, n, values_only):
    with pytest.raises(RitzError, match="limit of 1 iterations") as caught:
        ritz.eig(path(n), which="all", method="jacobi", max_iterations=1, values_only=values_only)
    assert len(caught.value.partial.values) == 0


@pytest.mark.parametrize("kind", SPECTRA)
def test_the_short_cuts_of_large_orders_cost_no_accuracy(ritz, kind):
    spectrum = SPECTRA[kind](515)
    a = with_spectrum(spectrum)
    result = ritz.eig(a, which="all", method="jacobi")
    assert (sweeps(result)[1] > 0) == (kind != "rank one")
    assert all(errors(a, result.values, result.vectors) <= 3 * errors(a, *np.linalg.eigh(a)) + 5 * EPS)
    alone = ritz.eig(a, which="all", method="jacobi", values_only=True)
    np.testing.assert_allclose(alone.values, spectrum, atol=100 * EPS * max(spectrum), rtol=0)


def test_separate_values_need_few_sweeps(ritz):
    a = with_spectrum(np.linspace(-1, 1, 600))
    result = ritz.eig(a, which="all", method="jacobi", double_only=True)
    assert sweeps(result) in [(4, 0), (5, 0)]
    assert all(errors(a, result.values, result.vectors) <= 25 * EPS)


@pytest.mark.parametrize("size", [1e-12, 1e-8])
def test_small_turns_are_made_at_once(ritz, size):
    """The larger size needs their angles to second order."""
    g = np.random.default_rng(0).normal(size=(530, 530))
    a = np.diag(np.linspace(1, 2, 530)) + size * (g + g.T)
    result = ritz.eig(a, which="all", method="jacobi")
    assert sweeps(result) == (0, 0)
    assert all(errors(a, result.values, result.vectors) <= 10 * EPS)
    alone = ritz.eig(a, which="all", method="jacobi", values_only=True)
    np.testing.assert_allclose(alone.values, result.values, rtol=30 * EPS)


@pytest.mark.parametrize("scale", [1e-200, 1e-15, 1e15, 1e290])
def test_low_precision_has_no_range_of_its_own(ritz, scale):
    spectrum = 1e6 + np.linspace(-1, 1, 512)
    result = ritz.eig(scale * with_spectrum(spectrum), which="all", method="jacobi")
    assert sweeps(result)[1] > 0
    np.testing.assert_allclose(result.values, scale * spectrum, rtol=100 * EPS)


def test_a_matrix_that_is_nearly_diagonal_gets_no_low_precision(ritz):
    a = np.diag(np.linspace(1, 2, 512)) + 1e-4 * dense(path(512))
    result = ritz.eig(a, which="all", method="jacobi")
    assert sweeps(result)[1] == 0
    assert all(errors(a, result.values, result.vectors) <= 20 * EPS)


def test_the_report_has_sweeps_and_the_norm_off_the_diagonal(command):
    report = command("eig", "random:70", "--all", "--method", "jacobi", "--json").report
    assert 3 <= report["sweeps"] <= 10
    assert 0 <= report["off_diagonal"] <= 20 * EPS
    assert "sweeps" not in command("eig", "random:70", "--all", "--json").report
