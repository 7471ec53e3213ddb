"""Shifts and edges that lie on eigenvalues, on zero pivots, or in a cloud of values that are zero to rounding."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from problems import congruent, dense, path, path_values, rotation


def hopping(n):
    return sp.diags([1.0, 1.0], [-1, 1], (n, n))


def honeycomb(side):
    site = np.arange(side * side).reshape(side, side)
    rungs = np.add.outer(np.arange(side - 1), np.arange(side)) % 2 == 0
    ends = np.r_[site[:, :-1].ravel(), site[:-1][rungs]], np.r_[site[:, 1:].ravel(), site[1:][rungs]]
    a = sp.coo_matrix((np.ones(len(ends[0])), ends), (side * side,) * 2)
    return (a + a.T).tocsr()


@pytest.mark.parametrize("sides", [(100, 102), (61, 61), (14, 15, 16)])
def test_a_lattice_with_an_empty_diagonal_at_shift_zero(ritz, sides):
    a, values = sp.csr_matrix((1, 1)), np.zeros(1)
    for side in sides:
        a, values = sp.kronsum(a, hopping(side)), np.add.outer(values, 2 - path_values(side)).ravel()
    found = ritz.eig(a, k=8, which="nearest", method="shift-invert", factor="multifrontal").values
    assert_allclose(np.sort(abs(found)), np.sort(abs(values))[:8], rtol=1e-7, atol=1e-12)


def test_the_edge_states_of_a_honeycomb(ritz):
    a = honeycomb(90)
    result = ritz.eig(a, k=16, which="nearest", shift=2e-3)
    x = result.vectors
    assert abs(result.values - 2e-3).max() < 2.0001e-3
    assert abs(a @ x - x * result.values).max() < 1e-10
    assert_allclose(x.T @ x, np.eye(16), atol=1e-10)


@pytest.mark.parametrize("seed", [6, 8, 10])
def test_a_few_values_near_a_shift_within_thousands_of_zeros(ritz, seed):
    rng, n = np.random.default_rng(seed), 20000
    a = sp.diags(rng.permutation(np.r_[np.zeros(15000), rng.random(5000)]))
    found = ritz.eig(congruent(a, rotation(n, rng)), k=9, which="nearest", shift=0.0)
    assert len(found.values) == 9
    assert abs(found.values).max() < 1e-15


def test_an_interval_whose_edge_lies_in_a_cloud(ritz):
    rng = np.random.default_rng(0)
    thin = sp.random(900, 600, 0.01, random_state=rng) + sp.eye(900, 600)
    a = (thin @ thin.T).tocsr()
    wanted = np.linalg.eigvalsh(dense(a))[300:]
    found = ritz.eig(a, which="interval", low=0.0, high=(wanted[9] + wanted[10]) / 2).values
    assert_allclose(found[found > 1e-10], wanted[:10], rtol=1e-8)
    assert abs(found[:-10]).max(initial=0) < 1e-10


@pytest.mark.parametrize("high", [2 + 1.05e-10, 2.5])
def test_an_edge_within_a_cluster_that_is_narrower_than_the_tolerance(ritz, high):
    values = np.r_[2 + 1e-11 * np.arange(-30000, 21), np.linspace(3, 4, 100)]
    a = congruent(sp.diags(values), rotation(len(values), np.random.default_rng(0)))
    found = ritz.eig(a, which="interval", low=2 - 5e-12, high=high)
    assert_allclose(found.values, values[(values > 2 - 5e-12) & (values < high)], rtol=1e-13)


@pytest.mark.parametrize("masses", [7, 400])
def test_shift_zero_on_a_free_structure_with_massless_nodes(ritz, masses):
    n = 3 * masses - 2
    stiffness = path(n) - sp.diags(np.isin(np.arange(n), [0, n - 1]) * 1.0)
    found = ritz.eig(stiffness, sp.diags((np.arange(n) % 3 == 0) * 1.0), 3, "nearest").values
    assert_allclose(found, 4 / 3 * np.sin(np.pi / 2 * np.arange(3) / masses) ** 2, rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize(("which", "ranks"), [("above", slice(700, 704)), ("below", slice(696, 700))])
def test_the_values_on_one_side_of_a_shift(ritz, which, ranks):
    values = path_values(1500)
    found = ritz.eig(path(1500), k=4, which=which, shift=values[699:701].mean()).values
    assert_allclose(found, values[ranks], rtol=1e-9)
