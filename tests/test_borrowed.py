"""Matrices that stay in the caller's arrays. The library's outline of one has no values, on the CPU too."""

import ctypes

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose

import ritz
from ritz import _library


@pytest.fixture
def borrowing(monkeypatch):
    """Makes the package borrow host arrays, as it does those of a GPU."""
    c, kept = _library.c, []

    def borrow(function, sizes):
        def call(context, rows, _columns, *rest):
            *arrays, memory, handle = rest
            kept.extend(ctypes.string_at(a, size) for a, size in zip(arrays, sizes(rows, arrays), strict=True))
            return function(
                context, rows, *(ctypes.cast(a, ctypes.c_void_p) for a in kept[-len(arrays) :]), memory, handle
            )

        return call

    def csr_sizes(rows, arrays):
        entries = ctypes.c_int64.from_address(arrays[0] + 8 * rows).value
        return 8 * (rows + 1), 4 * entries, 8 * entries

    def start():
        monkeypatch.setattr(c, "ritz_matrix_from_csr", borrow(c.ritz_matrix_borrow_csr, csr_sizes))
        monkeypatch.setattr(c, "ritz_matrix_from_dense", borrow(c.ritz_matrix_borrow_dense, lambda n, _: [8 * n * n]))

    return start


K, M = (sp.csr_matrix(ritz.read("solid:6x4x3", mass=mass)) for mass in (False, True))
N = K.shape[0]
NOISE = sp.csr_matrix((np.random.default_rng(0).normal(size=K.nnz), K.indices, K.indptr)).multiply(K)
MASSLESS = sp.diags(np.arange(N) % 3 != 0, dtype=float)
SADDLE = sp.bmat([[K, sp.eye(N, 5)], [sp.eye(5, N), None]], format="csr")
PENCILS = {
    "lowest": (K, {"M": M, "sigma": 0}),
    "interior": (K, {"M": M, "sigma": 3.0}),
    "largest": (K, {"M": M}),
    "lumped": (K, {"M": sp.diags(M.diagonal(), format="csr"), "which": "SA"}),
    "rounded": (K + 1e-14 * NOISE, {"M": M, "sigma": 0}),
    "singular mass": (K, {"M": (MASSLESS @ M @ MASSLESS).sorted_indices(), "sigma": 0}),
    "no diagonal": (SADDLE, {"sigma": 0}),
    "huge": (1e200 * K, {"which": "SM"}),
}
forms = pytest.mark.parametrize("form", [sp.csr_matrix, sp.csr_matrix.toarray], ids=["sparse", "dense"])


@forms
@pytest.mark.parametrize("name", PENCILS)
def test_eigsh_gives_what_a_copy_gives(borrowing, name, form):
    a, asked = PENCILS[name]
    asked = {key: form(value) if key == "M" else value for key, value in asked.items()}
    wanted = ritz.eigsh(form(a), 5, tol=1e-9, device=DEVICE, **asked)[0]
    borrowing()
    assert_allclose(ritz.eigsh(form(a), 5, tol=1e-9, device=DEVICE, **asked)[0], wanted, rtol=1e-10)


@pytest.mark.parametrize("method", ["LANCZOS", "SHIFT_INVERT", "DENSE", "CHEBYSHEV", "JACOBI"])
@pytest.mark.parametrize("factor", ["MULTIFRONTAL", "MUMPS", "DENSE"])
def test_every_method_and_factor(borrowing, monkeypatch, method, factor):
    c, wanted = _library.c, ritz.eigh(K.toarray(), M.toarray(), eigvals_only=True, device=DEVICE)[:5]
    options = c.ritz_eig_defaults()
    options.method, options.factor = getattr(c, f"RITZ_METHOD_{method}"), getattr(c, f"RITZ_FACTOR_{factor}")
    options.certify = True
    monkeypatch.setattr(c, "ritz_eig_defaults", lambda: options)
    borrowing()
    assert_allclose(ritz.eigsh(K, 5, M, which="SA", tol=1e-8, device=DEVICE)[0], wanted, rtol=1e-8)


@pytest.mark.parametrize("asked", [{}, {"subset_by_index": [0, 4]}, {"eigvals_only": True}])
@pytest.mark.parametrize("mass", [None, M.toarray()], ids=["standard", "general"])
def test_eigh(borrowing, mass, asked):
    wanted = ritz.eigh(K.toarray(), mass, device=DEVICE, **{**asked, "eigvals_only": True})
    borrowing()
    found = ritz.eigh(K.toarray(), mass, device=DEVICE, **asked)
    assert_allclose(found if "eigvals_only" in asked else found[0], wanted, rtol=1e-9)


@forms
@pytest.mark.parametrize("precond", ["jacobi", "block_jacobi", "ilu0", "amg", "none"])
@pytest.mark.parametrize(("solve", "noise"), [(ritz.cg, 0), (ritz.cg, 1e-14), (ritz.cg, 1e-7), (ritz.gmres, 1e-4)])
def test_preconditioners_take_as_many_steps(borrowing, solve, noise, precond, form):
    a, steps = form(K + noise * NOISE), [[], []]
    for seen in steps:
        x, info = solve(a, np.ones(N), M=precond, callback=seen.append, device=DEVICE)
        assert info == 0
        assert np.linalg.norm(a @ x - 1) <= 1e-5 * N**0.5
        if seen is steps[0]:
            borrowing()
    assert abs(len(steps[0]) - len(steps[1])) <= 1 + len(steps[0]) // 20


@pytest.mark.parametrize("asked", [{}, {"sigma": 1.3}, {"M": 2 * sp.identity(300, format="csr"), "which": "LR"}])
def test_eigs(borrowing, asked):
    wind = 0.01 if "M" in asked else 0.5
    a = sp.diags([1 + wind, 1, 1 - wind], [-1, 0, 1], (300, 300), format="csr")
    wanted = ritz.eigs(a, 3, device=DEVICE, **asked)[0]
    borrowing()
    assert_allclose(ritz.eigs(a, 3, device=DEVICE, **asked)[0], wanted, rtol=1e-9)


@pytest.mark.parametrize(
    ("array", "value", "cause"),
    [("data", np.inf, "NaN"), ("indices", N, "out of range"), ("indices", 0, "not ascend"), ("indptr", -1, "offsets")],
)
def test_bad_arrays_are_refused(borrowing, array, value, cause):
    a = K.copy()
    getattr(a, array)[1] = value
    borrowing()
    with pytest.raises(ritz.InputError, match=f"row 1 .*{cause}"):
        ritz.eigsh(a, device=DEVICE)


def test_a_matrix_that_is_not_symmetric_is_named_so(borrowing):
    borrowing()
    with pytest.raises(ritz.InputError, match="not symmetric: entry"):
        ritz.eigsh(K + 1e-2 * NOISE, M=M, device=DEVICE)


def test_part_of_a_dense_spectrum_gets_its_count(borrowing, monkeypatch):
    g = np.random.default_rng(1).normal(size=(700, 700))
    c, proofs = _library.c, []
    solve = c.ritz_eig

    def recording(*arguments):
        status = solve(*arguments)
        proofs.append(arguments[-1].contents.completeness)
        return status

    borrowing()
    monkeypatch.setattr(c, "ritz_eig", recording)
    values = ritz.eigsh(g + g.T, 40, which="SA", tol=1e-9, device=DEVICE)[0]
    assert_allclose(values, np.linalg.eigvalsh(g + g.T)[:40], rtol=1e-10)
    assert proofs == [c.RITZ_COMPLETENESS_INERTIA]
