"""Calls that SciPy answers, on inexact operators, singular masses and matrices that are symmetric to rounding."""

import numpy as np
import pytest
import scipy.linalg as la
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from library import DEVICE
from numpy.testing import assert_allclose
from problems import dense, path, path_values, rotation

import ritz

ON = {"device": DEVICE}


def test_an_operator_that_works_in_float32():
    values = 3 / np.arange(1.0, 301)
    q = dense(rotation(300, np.random.default_rng(0)))
    a = ((q * values) @ q.T).astype(np.float32)
    operator = spla.LinearOperator(a.shape, lambda x: a @ x.astype(np.float32), dtype=float)
    assert_allclose(ritz.eigsh(operator, 3, **ON)[0], values[2::-1], rtol=1e-4)


def test_the_low_end_and_the_inside_of_an_operator():
    assert_allclose(ritz.eigsh(spla.aslinearoperator(path(1200)), 3, which="SA", **ON)[0], path_values(1200)[:3], 1e-6)
    values = np.logspace(-1, 5, 500)
    found = ritz.eigsh(spla.aslinearoperator(sp.diags(values)), 3, sigma=values[200], **ON)[0]
    assert_allclose(found, values[199:202], rtol=1e-8)


def test_the_least_values_of_a_singular_operator():
    a = sp.diags([np.arange(50.0), np.full(49, 0.3)], [0, 1])
    assert_allclose(np.sort(ritz.eigs(spla.aslinearoperator(a), 3, which="SM", **ON)[0]), [0, 1, 2], atol=1e-9)


@pytest.mark.parametrize("skew", [0, 0.2])
def test_eigs_returns_no_infinite_value_as_a_number(skew):
    a, mass = path(24) + sp.eye(24, k=1) * skew, sp.diags(np.tile([0.0, 1, 2], 8))
    with pytest.raises(ritz.Error, match=r"singular|finite"):
        ritz.eigs(a, 2, mass, **ON)


def test_eigs_with_multipliers():
    held = sp.identity(40, format="csr")[[0, 39]]
    stiffness, mass = sp.bmat([[7e10 * path(40), held.T], [held, None]]), sp.diags(np.r_[np.ones(40), 0, 0])
    assert_allclose(np.sort(ritz.eigs(stiffness, 4, mass, sigma=0, **ON)[0]), 7e10 * path_values(38)[:4], rtol=1e-7)


@pytest.mark.parametrize("part", ["r", "R"])
def test_eigs_takes_oppart(part):
    a = sp.diags([np.arange(1.0, 31), np.full(29, 0.5)], [0, 1], format="csr")
    assert_allclose(np.sort(ritz.eigs(a, 2, sigma=7.4, OPpart=part, **ON)[0]), [7, 8], rtol=1e-9)


def test_a_slow_markov_chain():
    n = 4200
    step, roots = sp.diags([1.0, 1.0], [1, 1 - n], (n, n)), np.exp(2j * np.pi * np.array([-1, 0, 1]) / n)
    found = ritz.eigs(0.6 * sp.identity(n) + 0.25 * step + 0.15 * step.T, 3, **ON)[0]
    assert_allclose(found[np.argsort(found.imag)], 0.6 + 0.25 * roots + 0.15 / roots, rtol=1e-9)


@pytest.mark.parametrize(("kind", "offset", "accuracy"), [(np.float64, 2000, 1e-7), (np.float32, 5, 1e-4)])
def test_a_centred_gram_matrix(kind, offset, accuracy):
    """One point lies at the mean, so its row holds nothing but noise."""
    table = np.random.default_rng(1).normal(size=(120, 3))
    table = (np.vstack([table, table.mean(0)]) + offset).astype(kind)
    gram = table @ table.T
    gram = gram - gram.mean(0) - gram.mean(1)[:, None] + gram.mean()
    assert (gram != gram.T).any()
    assert_allclose(ritz.eigsh(gram, 3, **ON)[0], la.svdvals(table - table.mean(0))[::-1] ** 2, rtol=accuracy)


def test_a_penalty_does_not_hide_an_asymmetry():
    a = dense(path(12))
    a[0, 0], a[5, 6] = 1e20, -1.01
    with pytest.raises(ritz.InputError, match="not symmetric"):
        ritz.eigsh(a, 2, **ON)


def test_pca_tells_cancellation_from_large_counts():
    rng = np.random.default_rng(5)
    table, large, counts = rng.normal(size=(80, 2)), 50 * rng.random(80), rng.integers(0, 9, 80)
    found = ritz.pca(np.c_[table, counts + 2e15, (large + 0.7) - large], 3, standardize=True, **ON)
    assert_allclose(found.variances, la.eigvalsh(np.corrcoef(np.c_[table, counts].T))[::-1], rtol=1e-7)


@pytest.mark.parametrize("mode", ["buckling", "cayley"])
def test_infinite_values_are_named_as_the_cause(mode):
    with pytest.raises(ritz.InputError, match="infinite"):
        ritz.eigsh(path(120), 3, sp.diags((np.arange(120) % 4 == 0) * 1.0), sigma=-0.02, mode=mode, **ON)


def test_pca_takes_a_column_of_rounding_noise_as_constant():
    rng = np.random.default_rng(2)
    table, shares = rng.normal(size=(90, 4)) @ rng.normal(size=(4, 4)), rng.random((90, 7))
    totals = (shares / shares.sum(1, keepdims=True)).sum(1)
    assert len(set(totals)) > 1
    found = ritz.pca(np.c_[table, totals], 4, standardize=True, **ON)
    assert_allclose(found.variances, la.eigvalsh(np.corrcoef(table.T))[::-1], rtol=1e-7)


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_a_weak_convection_is_no_rounding(kind):
    """Its entries are exact, short, and differ by 6e-5."""
    n, drift = 5000, 2.0**-15
    a = sp.diags([-1 - drift, 2, -1 + drift], [-1, 0, 1], (n, n), dtype=kind)
    with pytest.raises(ritz.InputError, match="not symmetric"):
        ritz.eigsh(a, 1, sigma=0, **ON)
    wanted = 2 - 2 * np.sqrt(1 - drift**2) * np.cos(np.pi / (n + 1))
    assert_allclose(ritz.eigs(a, 1, sp.identity(n), sigma=0, **ON)[0], wanted, rtol=1e-6)


def test_the_rounding_of_a_stiff_spring_excuses_no_other_entry():
    a = np.random.default_rng(3).normal(size=(7, 7))
    a[:2, :2] = [[1e13, -1e13], [-1e13 - 10, 1e13]]
    with pytest.raises(ritz.InputError, match="not symmetric"):
        ritz.eigsh(a, 2, **ON)


def test_a_small_nonsymmetric_operator_is_refused_by_eigsh():
    with pytest.raises(ritz.InputError, match="not symmetric"):
        ritz.eigsh(spla.aslinearoperator(np.random.default_rng(4).normal(size=(90, 90))), 3, sigma=0.5, **ON)


@pytest.mark.parametrize(("stiff", "heavy"), [(1e9, 1), (1e25, 1), (2, 1e13), (2, 1e-12)])
def test_eigs_with_a_penalty_or_an_extreme_mass(stiff, heavy):
    a, masses = sp.diags([-1.02, 2, -0.98], [-1, 0, 1], (60, 60)).tolil(), np.r_[heavy, np.linspace(1, 2, 59)]
    a[0, 0] = stiff
    inverted = la.eigvals(np.linalg.solve(dense(a) - 0.7 * np.diag(masses), np.diag(masses)))
    wanted = 0.7 + 1 / inverted[np.argsort(-abs(inverted))[:3]].real
    assert_allclose(np.sort(ritz.eigs(a.tocsr(), 3, sp.diags(masses), sigma=0.7, **ON)[0]), np.sort(wanted), rtol=1e-8)
