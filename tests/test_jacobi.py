"""Block Jacobi, and the small values of graded matrices."""

import numpy as np
import pytest
import scipy.linalg
from library import RitzError
from problems import EPS, check, dense, path, path_values

SPECTRA = {
    "uniform": lambda n: np.linspace(-1, 1, n),
    "graded": lambda n: np.logspace(-14, 0, n),
    "repeated": lambda n: np.sort(np.arange(n) % 3),
    "rank one": lambda n: np.r_[np.zeros(n - 1), 1],
}


@pytest.mark.parametrize("n", [1, 2, 33, 64, 201])
@pytest.mark.parametrize("kind", SPECTRA)
def test_known_spectra(ritz, kind, n):
    q, spectrum = np.linalg.qr(np.random.default_rng(n).normal(size=(n, n)))[0], SPECTRA[kind](n)
    a = q * spectrum @ q.T
    a = (a + a.T) / 2
    result = ritz.eig(a, which="all", method="jacobi")
    check(result, a, None, spectrum, n, atol=3e-13)
    assert result.method == "jacobi"
    assert result.orthogonality < 40 * EPS * np.sqrt(n)
    assert "sweeps" in result.notes
    alone = ritz.eig(a, which="all", method="jacobi", values_only=True)
    np.testing.assert_allclose(alone.values, spectrum, atol=3e-13, rtol=0)


@pytest.mark.parametrize("method", ["auto", "jacobi"])
@pytest.mark.parametrize("values_only", [False, True])
def test_a_graded_matrix_keeps_its_relative_accuracy(ritz, method, values_only):
    """The determinant weighs every value alike, and that of D H D is known."""
    rng = np.random.default_rng(0)
    g, d = rng.normal(size=(130, 400)), 2.0 ** rng.integers(-60, 1, 130)
    h = g @ g.T / 400
    result = ritz.eig(d[:, None] * h * d, which="all", method=method, values_only=values_only)
    assert result.method == "jacobi"
    assert np.log(result.values).sum() == pytest.approx(np.linalg.slogdet(h)[1] + 2 * np.log(d).sum(), abs=1e-10)


def test_a_pencil_and_part_of_a_spectrum(ritz):
    a, mass = path(90), np.eye(90) + 0.1 * dense(path(90))
    check(ritz.eig(a, mass, 7, method="jacobi"), a, mass, scipy.linalg.eigh(dense(a), mass, eigvals_only=True), 7)
    check(ritz.eig(a, k=5, which="largest", method="jacobi"), a, None, path_values(90), 5, "largest")


@pytest.mark.parametrize("values_only", [False, True])
def test_stopping_early_claims_nothing(ritz, values_only):
    with pytest.raises(RitzError, match="limit of 1 iterations") as caught:
        ritz.eig(path(100), which="all", method="jacobi", max_iterations=1, values_only=values_only)
    assert len(caught.value.partial.values) == 0
