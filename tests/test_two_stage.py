"""The two-stage solver, against LAPACK on the same matrices."""

import numpy as np
import pytest
import scipy.linalg
from library import DEVICE
from problems import EPS, check, dense, path, path_values

SPECTRA = {
    "uniform": lambda n: np.linspace(-1, 1, n),
    "graded": lambda n: np.logspace(-14, 0, n),
    "clustered": lambda n: np.sort(np.arange(n) % 5 + np.linspace(0, 1e-12, n)),
    "hundredfold": lambda n: 1.0 + np.arange(n) // 100,
    "rank one": lambda n: np.r_[np.zeros(n - 1), 1],
}


def tridiagonal(diagonal, beside):
    return np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1)


def glued_wilkinson(copies, glue):
    return tridiagonal(np.tile(abs(np.arange(-10.0, 11)), copies), np.tile(np.r_[np.ones(20), glue], copies)[:-1])


def scattered(n, decades):
    rng = np.random.default_rng(decades)
    entries = rng.choice([-1, 1], 2 * n - 1) * 10 ** rng.uniform(-decades, 0, 2 * n - 1)
    return tridiagonal(entries[:n], entries[n:])


HARD = {
    "zero": np.zeros((70, 70)),
    "identity": np.eye(70),
    "ones": np.ones((300, 300)),
    "antidiagonal": np.eye(99)[::-1],
    "arrow": np.diag(np.linspace(0, 1, 150)) + 1e-7 * np.add.outer(np.arange(150) == 0, np.arange(150) == 0),
    "path": dense(path(257)),
    "clement": tridiagonal(np.zeros(200), np.sqrt(np.arange(1, 200) * np.arange(199, 0, -1))),
    "glued 1e-14": glued_wilkinson(12, 1e-14),
    "glued 1e-7": glued_wilkinson(12, 1e-7),
    "nearly diagonal": tridiagonal(np.ones(130), np.full(129, 1e-15)),
    "scattered 8": scattered(300, 8),
    "scattered 300": scattered(300, 300),
    "hilbert": scipy.linalg.hilbert(140),
    "huge": 1e290 * dense(path(80)),
    "tiny": 1e-290 * dense(path(80)),
}


def errors(a, values, vectors):
    n, size = len(a), abs(a).max() or 1
    residual = np.linalg.norm(a / size @ vectors - vectors * (values / size)) / (np.linalg.norm(a / size) or 1)
    return np.array([residual, np.linalg.norm(vectors.T @ vectors - np.eye(n)) / np.sqrt(n)])


def check_against_lapack(ritz, a, floor=20 * EPS):
    values, vectors = np.linalg.eigh(a)
    result = ritz.eig(a, which="all", method="two-stage")
    alone = ritz.eig(a, which="all", method="two-stage", values_only=True)
    assert result.method == alone.method == "two-stage"
    assert all(errors(a, result.values, result.vectors) <= np.maximum(10 * errors(a, values, vectors), floor))
    for found in (result, alone):
        np.testing.assert_allclose(found.values, values, atol=60 * EPS * abs(values).max(), rtol=0)


@pytest.mark.parametrize("n", [1, 2, 3, 32, 33, 34, 65, 66, 97, 333])
@pytest.mark.parametrize("kind", SPECTRA)
def test_known_spectra(ritz, kind, n):
    q = np.linalg.qr(np.random.default_rng(n).normal(size=(n, n)))[0]
    a = q * SPECTRA[kind](n) @ q.T
    check_against_lapack(ritz, (a + a.T) / 2)


@pytest.mark.parametrize("kind", HARD)
def test_matrices_that_deflate_or_underflow(ritz, kind):
    """Sums of equal terms round the same way each time, so their error grows with their length."""
    check_against_lapack(ritz, HARD[kind], floor=len(HARD[kind]) * EPS / 2)


def test_an_order_at_which_updates_are_put_off(ritz):
    """Past 2,048 and off every tile."""
    n = 2731 if DEVICE == "cuda" else 2371
    g = np.random.default_rng(1).normal(size=(n, n))
    values = np.linalg.eigvalsh(g + g.T)
    check(ritz.eig(g + g.T, k=9, method="two-stage"), g + g.T, None, values, 9)
    if DEVICE == "cuda":
        check_against_lapack(ritz, g + g.T)
        assert ritz.eig(g + g.T, which="all").method == "dense (two-stage)"


def test_a_pencil_and_part_of_a_spectrum(ritz):
    a, mass = path(190), np.eye(190) + 0.1 * dense(path(190))
    values = scipy.linalg.eigh(dense(a), mass, eigvals_only=True)
    for count, which in ((7, "smallest"), (190, "all")):
        result = ritz.eig(a, mass, count, which, method="two-stage")
        check(result, a, mass, values, count)
        assert result.method == "two-stage"
    check(ritz.eig(a, k=5, which="largest", method="two-stage"), a, None, path_values(190), 5, "largest")


def test_the_same_bits_twice(ritz):
    g = np.random.default_rng(2).normal(size=(500, 500))
    first, second = (ritz.eig(g + g.T, which="all", method="two-stage") for _ in range(2))
    assert np.array_equal(first.vectors, second.vectors)
