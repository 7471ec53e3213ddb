"""Chebyshev-filtered subspace iteration, and the planner's choice of it."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import RitzError
from problems import (
    beam,
    check,
    dense,
    finite_values,
    grid,
    grid_values,
    path,
    path_values,
    ring,
    ring_values,
    with_spectrum,
)
from scipy.sparse.linalg import aslinearoperator

CUBE = grid(grid(path(11), path(11)), path(11))
CUBE_VALUES = grid_values(grid_values(path_values(11), path_values(11)), path_values(11))


@pytest.mark.parametrize("form", [sp.csr_matrix, dense, aslinearoperator])
@pytest.mark.parametrize("which", ["smallest", "largest"])
@pytest.mark.parametrize("double_only", [False, True])
def test_every_copy_at_either_end(ritz, form, which, double_only):
    result = ritz.eig(form(CUBE), k=40, which=which, method="chebyshev", double_only=double_only)
    check(result, CUBE, None, CUBE_VALUES, 40, which)
    assert (result.method, result.completeness, result.factorizations, result.notes) == ("chebyshev", "probe", 0, "")


@pytest.mark.parametrize("scale", [1e-200, 1e-17, 1e17])
def test_float32_reaches_a_tolerance_far_below_its_own(ritz, scale):
    result = ritz.eig(scale * CUBE, sp.identity(1331) / scale**0.5, k=10, method="chebyshev", tolerance=1e-12)
    np.testing.assert_allclose(result.values, scale**1.5 * CUBE_VALUES[:10], rtol=1e-12)
    assert (result.method, result.notes) == ("chebyshev", "")


def bilinear(n):
    """Stiffness and consistent mass of bilinear elements on a square, and their eigenvalues."""
    line = sp.identity(n) - path(n) / 6
    values = path_values(n) / (1 - path_values(n) / 6)
    return sp.kron(path(n), line) + sp.kron(line, path(n)), sp.kron(line, line), grid_values(values, values)


@pytest.mark.parametrize("certify", [False, True])
def test_a_consistent_mass(ritz, certify):
    stiffness, mass, spectrum = bilinear(50)
    weights = sp.diags(10 ** np.random.default_rng(0).uniform(-2, 2, 2500))
    stiffness, mass = weights @ stiffness @ weights, weights @ mass @ weights
    result = ritz.eig(stiffness, mass, k=15, method="chebyshev", certify=certify)
    check(result, stiffness, mass, spectrum, 15)
    assert (result.method, result.completeness) == ("chebyshev", "inertia" if certify else "probe")


def test_a_zero_value_is_judged_on_the_scale_of_the_next(ritz):
    a, spectrum = grid(ring(30), ring(30)), grid_values(ring_values(30), ring_values(30))
    check(ritz.eig(a, k=9, method="chebyshev"), a, None, spectrum, 9, atol=1e-8 * spectrum[1])


@pytest.mark.parametrize(
    "spectrum",
    [
        np.ones(300),
        np.zeros(300),
        np.r_[np.ones(120), np.linspace(2, 9, 300)],
        np.arange(1.0, 21),
        np.r_[-1e6, np.linspace(1, 2, 400)],
    ],
    ids=["identity", "zero", "more copies than vectors", "no room for guards", "an outlier"],
)
def test_spectra_that_leave_the_filter_no_gap(ritz, spectrum):
    a = with_spectrum(spectrum, np.random.default_rng(1))
    check(ritz.eig(a, k=18, method="chebyshev"), a, None, spectrum, 18, atol=1e-13)


def test_heavy_modes_that_the_diagonal_of_the_mass_hides_are_found(ritz):
    a = grid(path(20), path(20))
    mass = sp.identity(400) + a @ a @ a @ a
    result = ritz.eig(a, mass, method="chebyshev")
    check(result, a, mass, finite_values(a, mass, 0), 6)
    assert "lanczos" in result.method


def test_what_the_filter_cannot_do_is_refused(ritz):
    with pytest.raises(RitzError, match="only the smallest or the largest"):
        ritz.eig(CUBE, which="nearest", method="chebyshev")
    with pytest.raises(RitzError, match="singular mass"):
        ritz.eig(*beam(20, lumped=True), method="chebyshev")


def test_the_planner_filters_a_bulky_body_and_factorizes_a_thin_one(ritz):
    def choice(a):
        with pytest.raises(RitzError, match="limit") as caught:
            ritz.eig(a, max_iterations=1)
        return caught.value.partial

    bulky = choice(grid(grid(path(66), path(66)), path(66)))
    assert bulky.method == "chebyshev"
    assert "shift-invert was foreseen" in bulky.reason
    assert choice(grid(path(22050), path(2))).method.startswith("shift-invert")
