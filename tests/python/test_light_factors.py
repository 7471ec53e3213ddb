"""Shifts of general matrices whose factors are light enough for Ritz's own sparse LU."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose
from problems import grid, path

import ritz

ORDER = 400
RNG = np.random.default_rng(0)


def banded(*offsets, is_complex=False):
    values = [RNG.standard_normal(ORDER - abs(k)) + is_complex * 1j * RNG.standard_normal() for k in offsets]
    return sp.diags([v if is_complex else v.real for v in values], offsets, format="csr")


def shuffled_rows():
    """Hardly a pivot lies on the diagonal, so the factors outgrow what the ordering foresaw."""
    return sp.identity(ORDER, format="csr")[RNG.permutation(ORDER)] @ (3 * sp.identity(ORDER) + banded(-1, 1) / 3)


MATRICES = {
    "flow": sp.csr_matrix(grid(path(16), path(25))) + 0.05 * sp.eye(ORDER, k=1),
    "band": banded(-2, -1, 0, 1, 2),
    "complex band": banded(-2, -1, 0, 1, 2, is_complex=True),
    "no diagonal": banded(-2, -1, 1, 2),
    "shuffled rows": shuffled_rows(),
    "scaled rows": sp.diags(10.0 ** RNG.uniform(0, 3, ORDER)) @ (4 * sp.identity(ORDER) + banded(-1, 1) / 2),
}


@pytest.mark.parametrize("seed", range(4))
def test_values_in_a_ring_round_the_shift(seed):
    rng, n = np.random.default_rng(seed), 300
    a = sp.diags([rng.normal(size=n - 1) / 5, np.full(n, 3), rng.normal(size=n - 1) / 5], [-1, 0, 1], format="csr")
    a = a[rng.permutation(n)]
    w = ritz.eigs(a, 8, sigma=0, device=DEVICE)[0]
    assert_allclose(np.sort(abs(w)), np.sort(abs(np.linalg.eigvals(a.toarray())))[:8], rtol=1e-9)


@pytest.mark.parametrize("name", MATRICES)
@pytest.mark.parametrize("sigma", [1e-3, 0.4 + 0.3j])
def test_values_near_a_shift(name, sigma):
    a = sp.csr_matrix(MATRICES[name], dtype=np.result_type(MATRICES[name].dtype, sigma))
    w, x = ritz.eigs(a, 5, sigma=sigma, device=DEVICE)
    assert_allclose(np.sort(abs(w - sigma)), np.sort(abs(np.linalg.eigvals(a.toarray()) - sigma))[:5], rtol=1e-6)
    assert abs(a @ x - x * w).max() < 1e-10 * abs(a).max()


def test_a_shift_on_an_eigenvalue():
    a = sp.diags([np.arange(1.0, ORDER + 1), np.full(ORDER - 1, 0.1)], [0, 1], format="csr")
    assert_allclose(np.sort(ritz.eigs(a, 3, sigma=20, device=DEVICE)[0].real), [19, 20, 21], rtol=1e-9)
