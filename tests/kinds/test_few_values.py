"""A few values at one end of a large standard problem, which plain Lanczos finds."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from library import DEVICE
from numpy.testing import assert_allclose

import ritz

N = 6000
RNG = np.random.default_rng(0)
BULK = np.linspace(0, 1, N)
LOWEST = {
    "apart": [-1, -0.9, -0.8, -0.7, -0.6, -0.5],
    "copies": [-1, -1, -1, -0.5, -0.5, -0.2, -0.2, -0.2],
    "more copies than rounds": [-1] * 20,
    "near copies": [-1, -1 + 1e-11, -1 + 1e-7, -1 + 1e-4, -0.5, -0.4],
    "outliers": [-1e6, -1e4, -100, -0.03, -0.02, -0.01],
    "slow": [-6e-4, -5e-4, -4e-4, -3e-4, -2e-4, -1e-4],
}


def with_values(values, dtype):
    """Rotations in two layers of pairs."""
    a = sp.diags(RNG.permutation(values)).astype(dtype)
    for offset in (0, 1):
        turn = np.exp(1j * RNG.random()) if dtype is complex else 1
        pairs = sp.kron(sp.identity(N // 2 - offset), [[0.6, 0.8 * turn], [-0.8 / turn, 0.6]])
        layer = sp.block_diag([sp.identity(1), pairs, sp.identity(1)]) if offset else pairs
        a = layer @ a @ layer.T.conj()
    return ((a + a.T.conj()) / 2).tocsr()


@pytest.mark.parametrize(("dtype", "sign"), [(float, 1), (complex, -1)])
@pytest.mark.parametrize("k", [1, 2, 6])
@pytest.mark.parametrize("name", LOWEST)
def test_no_copy_is_missed_or_invented(name, k, dtype, sign):
    spectrum = np.r_[LOWEST[name], BULK][:N]
    a = sign * with_values(spectrum, dtype)
    values, x = ritz.eigsh(sla.aslinearoperator(a), k, which="SA" if sign > 0 else "LA", tol=1e-8, device=DEVICE)
    assert_allclose(np.sort(sign * values), spectrum[:k], rtol=1e-8)
    assert_allclose(x.T.conj() @ x, np.eye(k), atol=1e-10)


def test_few_distinct_values_end_the_recurrence():
    a = sla.aslinearoperator(sp.diags(np.arange(N) % 3 - 1.0))
    assert_allclose(ritz.eigsh(a, 3, which="SA", device=DEVICE)[0], -1)


def test_one_value_takes_few_products():
    a, products = with_values(np.r_[-0.05, BULK][:N], float), []
    counted = sla.LinearOperator(a.shape, lambda x: (products.append(1), a @ x)[1], dtype=float)
    assert_allclose(ritz.eigsh(counted, 1, which="SA", tol=1e-10, device=DEVICE)[0], -0.05)
    assert len(products) < 100


def test_vectors_that_do_not_fit_are_formed_again(command, tmp_path):
    values = np.r_[-0.004, -0.002, np.linspace(0, 1, 400_000) ** 8]
    sp.save_npz(tmp_path / "a.npz", sp.diags(values, format="csr"))
    words = "eig", "a.npz", "-k", 2, "--method", "lanczos", "--json"
    free, held = command(*words).report, command(*words, "--memory", "600M").report
    assert_allclose(held["eigenvalues"], values[:2])
    assert held["iterations"] == free["iterations"]
    assert held["peak_bytes"] < free["peak_bytes"]


@pytest.mark.parametrize("disorder", [0, 1])
def test_a_complex_matrix_whose_values_repeat(disorder):
    """Its products read most values from a table, and the rest from the matrix."""
    n = 12_000
    places = RNG.integers(n, size=(2, 8 * n))
    hops = sp.csr_matrix((RNG.choice([1j, 0.5, 0.3 - 0.2j], 8 * n), places), (n, n))
    a = sp.csr_matrix(hops + hops.T.conj() + disorder * sp.diags(RNG.standard_normal(n)))
    found = ritz.eigsh(a, 2, which="SA", tol=1e-10, device=DEVICE)[0]
    assert_allclose(found, np.sort(sla.eigsh(a, 2, which="SA", tol=1e-10)[0]), rtol=1e-10)


@pytest.mark.parametrize("top", [[4, 3, 2], [1e4, 2], [1e6, 1e3, 5, 3]])
@pytest.mark.parametrize("rest", [np.ones(N), BULK])
def test_outliers_take_few_steps(top, rest):
    a = sp.diags(np.r_[top, rest], format="csr")
    assert_allclose(ritz.eigsh(a, len(top), which="LA", ncv=15, maxiter=10, device=DEVICE)[0], top[::-1])


def test_an_operator_of_low_rank_takes_few_products():
    factor, products = np.linalg.qr(RNG.standard_normal((N, 3)))[0] * np.sqrt([1, 2, 3]), []
    a = sla.LinearOperator((N, N), lambda x: products.append(1) or factor @ (factor.T @ x), dtype=float)
    assert_allclose(ritz.eigsh(a, 3, which="LA", device=DEVICE)[0], [1, 2, 3])
    assert len(products) < 80
