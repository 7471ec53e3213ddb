"""Factorizations that the user keeps."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose
from problems import grid, path

import ritz

GRID = sp.csr_matrix(grid(path(31), path(29)))
ORDER = GRID.shape[0]
X = np.random.default_rng(0).standard_normal((ORDER, 41))


def shifted(shift):
    return sp.csr_matrix(GRID - shift * sp.identity(ORDER))


@pytest.mark.parametrize("form", [sp.csr_matrix, sp.coo_matrix, sp.csr_matrix.toarray])
@pytest.mark.parametrize("shift", [0, 0.5, 9])
def test_solves_and_counts(form, shift):
    a = shifted(shift)
    factor = ritz.factorize(form(a), device=DEVICE)
    assert factor.negative == (scipy.linalg.eigvalsh(a.toarray()) < 0).sum()
    assert factor.shape == a.shape
    assert ORDER < factor.entries <= ORDER**2
    for x in X, X[:, 0], X[:, :1], X[:, :0]:
        assert_allclose(factor.solve(a @ x), x, atol=1e-8)


def test_a_general_matrix_has_no_count():
    a = sp.csr_matrix(GRID + sp.diags([0.4], [1], GRID.shape))
    factor = ritz.factorize(a, device=DEVICE)
    assert factor.negative is None
    assert_allclose(factor.solve(a @ X), X, atol=1e-8)


def test_an_update_takes_new_values_and_a_new_pattern():
    given = GRID.copy()
    factor = ritz.factorize(given, device=DEVICE)
    given.data[:] = 1
    assert_allclose(factor.solve(GRID @ X), X, atol=1e-8)
    for a in shifted(0.3), GRID @ GRID, -GRID:
        factor.update(a)
        assert factor.negative == (scipy.linalg.eigvalsh(a.toarray()) < 0).sum()
        assert_allclose(factor.solve(a @ X), X, atol=1e-7)


def test_what_cannot_be_solved_is_refused():
    with pytest.raises(ritz.InputError, match="singular"):
        ritz.factorize(sp.diags([1.0, 0, 2]), device=DEVICE)
    with pytest.raises(ritz.InputError, match="square"):
        ritz.factorize(X, device=DEVICE)
    with ritz.factorize(GRID, device=DEVICE) as factor:
        with pytest.raises(ritz.InputError, match="shape"):
            factor.solve(X[1:])
        with pytest.raises(ritz.InputError, match="not finite"):
            factor.solve(X * np.nan)
        assert_allclose(factor.solve(GRID @ X), X, atol=1e-8)
    with pytest.raises(ritz.InputError, match="closed"):
        factor.solve(X)


def test_columns_past_the_reach_of_refinement():
    beam = sp.csr_matrix(path(1500) @ path(1500))
    loads = np.random.default_rng(1).random((1500, 9))
    ours = ritz.factorize(beam, device=DEVICE).solve(loads)
    theirs = scipy.linalg.solve(beam.toarray(), loads, assume_a="pos")
    assert 1e-9 < np.linalg.norm(beam @ ours - loads) < 10 * np.linalg.norm(beam @ theirs - loads)
