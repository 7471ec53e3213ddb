"""Convergence rates, callbacks, proofs of completeness, and repeatable bits."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import RitzError
from problems import beam, check, finite_values, grid, grid_values, path, path_values, ring, ring_values
from scipy.sparse.linalg import LinearOperator, aslinearoperator, splu


def chebyshev_steps(gap, n, tolerance=1e-8):
    """Kaniel, Paige and Saad: the error falls as 1/T(1 + 2 gap), from a start that holds 1/sqrt(n) of the vector."""
    return np.arccosh(np.sqrt(n) / tolerance) / np.arccosh(1 + 2 * gap)


def inverse(a):
    solve = splu(sp.csc_matrix(a)).solve
    return LinearOperator(a.shape, solve, matmat=solve, dtype=float)


@pytest.mark.parametrize("gap", [1.0, 0.1, 0.01, 0.001])
def test_steps_follow_the_square_root_of_the_gap(ritz, gap):
    n = 20000
    a = sp.diags(np.r_[np.linspace(0, 1, n - 1), 1 + gap], format="csr")
    result = ritz.eig(a, k=1, which="largest", method="lanczos", certify=True)
    assert result.values[0] == pytest.approx(1 + gap, rel=1e-12)
    assert 0.5 * chebyshev_steps(gap, n) < result.iterations < 1.5 * chebyshev_steps(gap, n) + 12


def test_shift_invert_needs_no_more_steps_on_a_finer_mesh(ritz):
    coarse, fine = (ritz.eig(path(n), k=8, method="shift-invert", factor="mumps").iterations for n in (500, 20000))
    assert fine <= coarse + 4 < 30


def test_as_many_steps_as_distinct_values(ritz):
    a = sp.diags(np.repeat([1.0, 2, 3, 4], 2000), format="csr")
    result = ritz.eig(a, k=1, which="largest", method="lanczos", certify=True)
    assert (result.values[0], result.iterations) == (pytest.approx(4), 4)


def test_each_method_names_its_proof(ritz):
    a = grid(path(25), path(25))
    assert ritz.eig(a, method="lanczos").completeness == "probe"
    assert ritz.eig(a, method="lanczos").factorizations == 0
    assert ritz.eig(a, method="lanczos", certify=True).completeness == "inertia"
    assert ritz.eig(a, method="shift-invert").completeness == "inertia"
    assert ritz.eig(a, method="dense").completeness == "full"


@pytest.mark.parametrize("factor", ["mumps", "dense"])
def test_the_count_recovers_copies_that_lanczos_missed(ritz, factor):
    spectrum = np.r_[np.ones(12), 1 + 0.02 * np.arange(1, 1000)]
    a = sp.diags(spectrum, format="csr")
    result = ritz.eig(a, k=14, method="lanczos", certify=True, factor=factor, tolerance=1e-4)
    check(result, a, None, spectrum, 14, rtol=1e-4)
    assert "missed" in result.notes


def test_auto_turns_to_shift_invert_when_lanczos_is_slow(ritz):
    result = ritz.eig(path(6000), k=4, which="largest")
    check(result, path(6000), None, path_values(6000), 4, "largest")
    assert result.method.startswith("shift-invert")


@pytest.mark.parametrize("scale", [1.0, 1e-200])
def test_a_callback(ritz, scale):
    a = grid(ring(24), ring(24))
    result = ritz.eig(aslinearoperator(scale * a), k=13)
    result.values /= scale
    check(result, a, None, grid_values(ring_values(24), ring_values(24)), 13, atol=1e-10)
    assert (result.method, result.completeness) == ("lanczos", "probe")


def test_callbacks_with_a_shifted_inverse(ritz):
    stiffness, mass = beam(60)
    result = ritz.eig(
        aslinearoperator(stiffness),
        aslinearoperator(mass),
        7,
        "nearest",
        shift=0.5,
        inverses=(inverse(stiffness - 0.5 * mass), None),
    )
    check(result, stiffness, mass, finite_values(stiffness, mass, -1), 7, "nearest", 0.5)


@pytest.mark.parametrize("method", ["lanczos", "dense"])
@pytest.mark.parametrize("form", ["stored", "callback", "callback and inverse"])
def test_a_callback_with_a_mass(ritz, form, method):
    a, mass = grid(path(12), path(13)), sp.identity(156) + 0.1 * path(156)
    given = mass if form == "stored" else aslinearoperator(mass)
    inverses = (None, inverse(mass) if form.endswith("inverse") else None)
    result = ritz.eig(aslinearoperator(a), given, method=method, inverses=inverses)
    check(result, a, mass, finite_values(a, mass, 0), 6)
    assert (result.method.split()[0], result.factorizations) == (method, 0)


def test_vectors_can_go_to_the_callers_array(ritz):
    out = np.zeros((500, 4))
    result = ritz.eig(path(500), k=4, vectors_out=out.ctypes.data)
    assert result.vectors.size == 0
    assert np.array_equal(out, ritz.eig(path(500), k=4).vectors)


def test_callbacks_that_cannot_serve_are_refused(ritz):
    a = aslinearoperator(path(50))
    for wrong, cause in [
        ({"a": aslinearoperator(sp.triu(path(50)))}, "not symmetric"),
        ({"a": aslinearoperator(np.nan * path(50))}, "not finite"),
        ({"a": a, "method": "shift-invert"}, "cannot be factorized"),
        ({"a": a, "which": "interval"}, "entries"),
        ({"a": a, "certify": True}, "entries"),
        ({"a": a, "mass": a, "method": "chebyshev"}, "entries of the mass"),
    ]:
        with pytest.raises(RitzError, match=f"bad input.*{cause}"):
            ritz.eig(**wrong)


def test_the_iteration_limit_keeps_what_has_converged(ritz):
    with pytest.raises(RitzError, match="limit of 9 iterations") as caught:
        ritz.eig(path(3000), k=200, method="shift-invert", max_iterations=9)
    partial = caught.value.partial
    assert 0 < len(partial.values) < 200
    assert partial.completeness == "none"
    np.testing.assert_allclose(partial.values, path_values(3000)[: len(partial.values)], rtol=1e-8)


@pytest.mark.parametrize("method", ["lanczos", "shift-invert", "dense", "chebyshev"])
def test_the_same_input_gives_the_same_bits(ritz, method):
    a, mass = grid(path(24), path(31)), sp.identity(744) + 0.1 * path(744)
    first, again, other = (ritz.eig(a, mass, 20, method=method, seed=seed) for seed in (0, 0, 1))
    assert first.values.tobytes() == again.values.tobytes()
    assert first.vectors.tobytes() == again.vectors.tobytes()
    np.testing.assert_allclose(other.vectors, first.vectors, atol=1e-6)  # the signs too
