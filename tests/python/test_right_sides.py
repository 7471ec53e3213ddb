"""Several right-hand sides, which the Krylov solvers take in step."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from library import DEVICE
from numpy.testing import assert_array_equal
from problems import grid, path

import ritz

PLATE = sp.csr_matrix(grid(path(33), path(27)))
ORDER = PLATE.shape[0]
TWIST = sp.eye(ORDER, k=1) - sp.eye(ORDER, k=-1)
RNG = np.random.default_rng(0)
SYSTEMS = {
    "cg": PLATE,
    "minres": PLATE - 0.11 * sp.identity(ORDER),
    "bicgstab": PLATE + 0.2 * TWIST,
    "gmres": PLATE + 0.4 * TWIST,
}


def solve(method, a, b, **keywords):
    x, info = getattr(ritz, method)(a, b, rtol=1e-9, device=DEVICE, **keywords)
    assert info == 0
    assert x.shape == b.shape
    scales = np.where(b.any(0), abs(b).max(0), 1)
    assert (np.linalg.norm((a @ x - b) / scales, axis=0) <= 1.01e-9 * np.linalg.norm(b / scales, axis=0)).all()
    return x


@pytest.mark.parametrize("method", SYSTEMS)
@pytest.mark.parametrize("width", [2, 7, 35])
@pytest.mark.parametrize("preconditioner", [None, "jacobi", "auto"])
def test_each_column_meets_the_tolerance(method, width, preconditioner):
    solve(method, SYSTEMS[method], RNG.standard_normal((ORDER, width)), M=preconditioner)


@pytest.mark.parametrize("method", ["cg", "bicgstab", "gmres"])
@pytest.mark.parametrize("preconditioner", ["ilu0", "amg", sp.diags(1 / PLATE.diagonal())])
def test_with_a_preconditioner(method, preconditioner):
    solve(method, SYSTEMS[method], RNG.standard_normal((ORDER, 5)), M=preconditioner)


@pytest.mark.parametrize("method", SYSTEMS)
def test_complex(method):
    a = SYSTEMS[method] + 0.01j * TWIST + 0.05 * sp.identity(ORDER)
    solve(method, a, RNG.standard_normal((ORDER, 8)).view(complex))


@pytest.mark.parametrize("method", SYSTEMS)
def test_columns_of_unlike_size_and_pace(method):
    b = RNG.standard_normal((ORDER, 6)) * [1, 0, 1e-170, 1e150, 1, 1]
    b[:, 4], b[:, 5] = b[:, 0], np.linalg.eigh(PLATE.toarray())[1][:, 40]
    assert not solve(method, SYSTEMS[method], b)[:, 1].any()


@pytest.mark.parametrize("method", SYSTEMS)
def test_guesses(method):
    x = RNG.standard_normal((ORDER, 4))
    guesses = x + RNG.standard_normal(x.shape) * [0, 1e-5, 1, 0]
    assert_array_equal(solve(method, 64 * SYSTEMS[method], 64 * SYSTEMS[method] @ x, x0=guesses)[:, ::3], x[:, ::3])


@pytest.mark.parametrize("method", SYSTEMS)
def test_an_operator_is_called_for_all_at_once(method):
    a, calls = SYSTEMS[method], []

    def multiply(x):
        calls.append(x.shape)
        return a @ x

    operator = sla.LinearOperator(a.shape, multiply, matmat=multiply, dtype=float)
    b = RNG.standard_normal((ORDER, 8))
    solve(method, operator, b[:, :1].ravel())
    alone = len(calls)
    solve(method, operator, b)
    assert len(calls) - alone < 2 * alone


@pytest.mark.parametrize("method", ["cg", "minres", "bicgstab"])
def test_the_limit_holds_for_each_column(method):
    b = RNG.standard_normal((ORDER, 3))
    x, info = getattr(ritz, method)(SYSTEMS[method], b, rtol=1e-12, maxiter=5, device=DEVICE)
    assert info == 5
    assert np.isfinite(x).all()
