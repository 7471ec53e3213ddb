"""Inputs on which eigensolvers are known to go wrong, through each method that can take them."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from library import RitzError
from problems import (
    beam,
    check,
    congruent,
    dense,
    finite_values,
    grid,
    grid_values,
    path,
    path_values,
    ring,
    ring_values,
    rotation,
    with_spectrum,
)

FACTORED = [
    ("shift-invert", "mumps"),
    ("shift-invert", "dense"),
    ("shift-invert", "multifrontal"),
    ("dense", "auto"),
    ("auto", "auto"),
]


@pytest.fixture(params=FACTORED, ids="-".join)
def factored(request):
    return dict(zip(("method", "factor"), request.param, strict=True))


@pytest.fixture(params=[("lanczos", "auto"), *FACTORED], ids="-".join)
def way(request):
    return dict(zip(("method", "factor"), request.param, strict=True))


def test_eightfold_values_of_a_torus(ritz, way):
    a = grid(ring(22), ring(22))
    check(ritz.eig(a, k=25, **way), a, None, grid_values(ring_values(22), ring_values(22)), 25, atol=1e-12)


def test_more_copies_than_the_block_is_wide(ritz, way):
    spectrum = np.r_[np.ones(37), np.linspace(1.5, 9, 500)]
    a = with_spectrum(spectrum, np.random.default_rng(1))
    check(ritz.eig(a, k=40, **way), a, None, spectrum, 40)


def test_an_empty_row_gives_a_zero(ritz, way):
    a = sp.block_diag([path(200) + sp.identity(200), [[0.0]], path(250) + 2 * sp.identity(250)], format="csr")
    check(ritz.eig(a, k=4, **way), a, None, np.r_[0, 1 + path_values(200)], 4, atol=1e-12)


@pytest.mark.parametrize("value", [1.0, 0.0, -3.0])
def test_a_multiple_of_the_identity(ritz, way, value):
    a = value * sp.identity(400, format="csr")
    check(ritz.eig(a, k=30, which="largest", **way), a, None, np.full(400, value), 30, "largest", atol=1e-14)


def test_low_rank_runs_out_of_directions(ritz, way):
    spectrum = np.r_[7, 5, 2, np.zeros(600), -2, -6]
    a = with_spectrum(spectrum, np.random.default_rng(2))
    check(ritz.eig(a, k=9, which="largest", **way), a, None, spectrum, 9, "largest", atol=1e-10)


@pytest.mark.parametrize(("n", "k"), [(1, 1), (2, 1), (5, 5), (64, 63), (64, 64), (130, 101)])
def test_k_near_n(ritz, way, n, k):
    a = sp.csr_matrix([[2.0]]) if n == 1 else path(n)
    check(ritz.eig(a, k=k, **way), a, None, path_values(n), k)


def test_a_glued_cluster(ritz, way):
    piece = sp.diags([np.ones(20), abs(np.arange(-10.0, 11)), np.ones(20)], [-1, 0, 1])
    glue = sp.diags([1e-7 * (np.arange(1, 630) % 21 == 0)], [1])
    a = (sp.block_diag([piece] * 30) + glue + glue.T).tocsr()
    check(ritz.eig(a, k=12, which="largest", **way), a, None, np.linalg.eigvalsh(dense(a)), 12, "largest", rtol=3e-8)


@pytest.mark.parametrize("scale", [1e-200, 1e292, 1e-305])
def test_extreme_scales(ritz, way, scale):
    a = grid(path(19), path(23))
    result = ritz.eig(scale * a, k=5, **way)
    result.values /= scale
    check(result, a, None, grid_values(path_values(19), path_values(23)), 5)


def test_stiffness_and_mass_of_opposite_scales(ritz, way):
    a, mass = grid(path(19), path(23)), sp.identity(437, format="csr")
    result = ritz.eig(1e-120 * a, 1e150 * mass, k=5, **way)
    result.values *= 1e270
    result.vectors *= 1e75
    check(result, a, mass, grid_values(path_values(19), path_values(23)), 5)


@pytest.mark.parametrize("shift", [2.0, 2 + 1e-15, 2 + 1e-9, 0.0, 1e30])
def test_a_shift_on_an_eigenvalue(ritz, way, shift):
    result = ritz.eig(path(401), k=5, which="nearest", shift=shift, **way)
    check(result, path(401), None, path_values(401), 5, "nearest", min(shift, 5))


def penalized(penalty):
    edge = np.ones((22, 22))
    edge[1:-1, 1:-1] = 0
    return grid(path(22), path(22)) + sp.diags(penalty * edge.ravel()), grid_values(path_values(20), path_values(20))


@pytest.mark.parametrize("penalty", [1e14, 1e30, 1e200])
def test_penalty_rows(ritz, factored, penalty):
    a, spectrum = penalized(penalty)
    result = ritz.eig(a, k=8, **factored)
    np.testing.assert_allclose(result.values, spectrum[:8], rtol=1e-8)
    assert result.residuals.max() < 1e-8


def test_penalty_rows_fool_no_method_that_cannot_resolve_them(ritz):
    with pytest.raises(RitzError, match="not converged") as caught:
        ritz.eig(penalized(1e30)[0], method="lanczos", max_iterations=500)
    assert len(caught.value.partial.values) == 0


def test_a_free_beam_has_two_rigid_modes(ritz, factored):
    stiffness, mass = beam(200, clamped=False)
    spectrum = np.r_[0, 0, finite_values(stiffness, mass, -1e-5)[2:]]
    check(ritz.eig(stiffness, mass, k=12, **factored), stiffness, mass, spectrum, 12, rtol=1e-7, atol=1e-16)


def test_rigid_modes_of_either_sign_in_a_rounded_export(ritz, factored):
    rng = np.random.default_rng(3)
    a = sp.block_diag([grid(ring(9), ring(8))] * 6) + sp.diags(rng.uniform(-1e-7, 1e-7, 432))
    result = ritz.eig(a, k=10, **factored)
    check(result, a, None, np.linalg.eigvalsh(dense(a)), 10, atol=5e-14)  # what LAPACK may err by
    assert result.values[0] < 0 < result.values[5] < 1e-7


@pytest.mark.parametrize("clamped", [True, False])
@pytest.mark.parametrize("turned", [True, False])
@pytest.mark.parametrize("k", [8, 150])
def test_massless_rotations(ritz, factored, clamped, turned, k):
    stiffness, mass = beam(160, clamped, lumped=True)
    spectrum = finite_values(stiffness, mass, -1e-3)
    if turned:  # the mass then has no empty row, and is singular only to rounding
        q = rotation(mass.shape[0], np.random.default_rng(4))
        stiffness, mass = congruent(stiffness, q), congruent(mass, q)
    result = ritz.eig(stiffness, mass, k=k, **factored)
    check(result, stiffness, mass, spectrum, k, atol=1e-13)
    assert "singular" in result.notes


@pytest.mark.parametrize("turned", [True, False])
def test_only_the_finite_values_exist(ritz, factored, turned):
    stiffness, mass = beam(30, lumped=True)
    spectrum = finite_values(stiffness, mass, -1e-2)
    if turned:
        q = rotation(60, np.random.default_rng(5))
        stiffness, mass = congruent(stiffness, q), congruent(mass, q)
    check(ritz.eig(stiffness, mass, which="all", **factored), stiffness, mass, spectrum, 30, atol=1e-13)
    with pytest.raises(RitzError, match=r"bad input.*30.*finite"):
        ritz.eig(stiffness, mass, k=31, **factored)
    with pytest.raises(RitzError, match=r"bad input.*infinite"):
        ritz.eig(stiffness, mass, which="largest", **factored)


@pytest.mark.parametrize("turned", [True, False])
def test_a_null_space_that_both_matrices_share(ritz, factored, turned):
    stiffness = sp.block_diag([grid(path(20), path(20)), sp.csr_matrix((4, 4))], format="csr")
    mass = sp.diags(np.r_[np.full(400, 2.0), np.zeros(4)], format="csr")
    if turned:
        q = rotation(404, np.random.default_rng(6))[:, np.random.default_rng(7).permutation(404)] @ rotation(
            404, np.random.default_rng(8)
        )
        stiffness, mass = congruent(stiffness, q), congruent(mass, q)
    result = ritz.eig(stiffness, mass, k=7, **factored)
    check(result, stiffness, mass, grid_values(path_values(20), path_values(20)) / 2, 7)
    assert "null space of dimension 4" in result.notes


def test_rounding_of_either_sign_in_both_matrices(ritz, factored):
    """Rigid modes below zero, and soft massless rows whose mass was rounded to below zero."""
    body = grid(ring(20), ring(20)) - 1e-8 * sp.identity(400)
    stiffness = sp.block_diag([body, 1e-7 * np.eye(2)], format="csr")
    mass = sp.block_diag([sp.identity(400), [[1, 1 + 1e-10], [1 + 1e-10, 1]]], format="csr")
    result = ritz.eig(stiffness, mass, k=8, **factored)
    spectrum = np.sort(np.r_[grid_values(ring_values(20), ring_values(20)) - 1e-8, 1e-7 / (2 + 1e-10)])
    np.testing.assert_allclose(result.values, spectrum[:8], rtol=1e-6)


@pytest.mark.parametrize(("which", "shift"), [("smallest", 0), ("nearest", 1.0)])
def test_lagrange_multipliers(ritz, factored, which, shift):
    a, ties = grid(path(20), path(21)), sp.random(15, 420, 0.02, random_state=9) + sp.eye(15, 420)
    stiffness, mass = sp.bmat([[a, ties.T], [ties, None]], format="csr"), sp.diags(np.r_[np.ones(420), np.zeros(15)])
    free = scipy.linalg.null_space(dense(ties))
    result = ritz.eig(stiffness, mass, k=10, which=which, shift=shift, **factored)
    check(result, stiffness, mass, np.linalg.eigvalsh(free.T @ (a @ free)), 10, which, shift)
    assert result.completeness == "inertia"


@pytest.mark.parametrize(("elements", "factor"), [(600, "dense"), (600, "mumps"), (3000, "mumps")])
def test_a_fine_cantilever_whose_residuals_are_all_rounding(ritz, elements, factor):
    roots = np.array([1.8751040687119611, 4.694091132974175, 7.854757438237613, 10.995540734875467])
    result = ritz.eig(*beam(elements), k=4, factor=factor)
    np.testing.assert_allclose(result.values, (roots / elements) ** 4, rtol=1e-5)
    assert result.bounds[0] > 1e-5 * result.values[0]


def test_modes_over_twelve_decades(ritz, factored):
    stiffness, mass = beam(220)
    low, high = finite_values(stiffness, mass, 0), scipy.linalg.eigh(dense(stiffness), dense(mass), eigvals_only=True)
    spectrum = np.r_[low[:25], high[25:]]
    check(ritz.eig(stiffness, mass, k=400, **factored), stiffness, mass, spectrum, 400, rtol=1e-7, atol=1e-14)


@pytest.mark.parametrize("stiffening", [0, 1e-9])
def test_more_loose_parts_than_the_basis_has_vectors(ritz, stiffening):
    rng = np.random.default_rng(11)
    a = sp.block_diag([rng.uniform(1, 2) * ring(24) for _ in range(500)], format="csr")
    a += stiffening * sp.identity(12000)
    result = ritz.eig(a, k=20)
    check(result, a, None, np.full(500, stiffening), 20, atol=2e-14)
    assert result.iterations < 150


def test_a_tight_cluster_far_from_the_first_shift(ritz):
    spectrum = np.r_[1, 1.01, 1.02 + 1e-6 * np.arange(300), np.linspace(2, 1e4, 1700)]
    a = with_spectrum(spectrum, np.random.default_rng(10))
    result = ritz.eig(a, k=20, method="shift-invert")
    check(result, a, None, spectrum, 20)
    assert result.iterations < 200


@pytest.mark.parametrize(("lowest", "accepted"), [(-1e-10, True), (-1e-6, False), (-0.5, False)])
def test_a_mass_is_indefinite_only_past_the_rounding_of_an_export(ritz, factored, lowest, accepted):
    mass = sp.block_diag([[[1, 1 - lowest], [1 - lowest, 1]], sp.identity(398) + 0.1 * path(398)], format="csr")
    if accepted:
        check(ritz.eig(path(400), mass, **factored), path(400), mass, finite_values(path(400), mass, 0), 6)
    else:
        with pytest.raises(RitzError, match=r"bad input.*indefinite"):
            ritz.eig(path(400), mass, **factored)
