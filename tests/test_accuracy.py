"""Small eigenvalues beside large ones must be right to their own size."""

import numpy as np
import pytest
import scipy.linalg as la
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose
from precise import precise_values
from problems import dense, path, path_values

import ritz

ON = {"device": DEVICE}


def graded(n, decades, rng, definite=True):
    scales, a = rng.permutation(np.logspace(0, -decades / 2, n)), rng.normal(size=(n, 3 * n))
    a = (np.corrcoef(a) if definite else a[:, :n]) * np.outer(scales, scales)
    return (a + a.T) / 2


def with_penalties(n, rng):
    """Its diagonal has both signs, and so have the penalties."""
    a, order = dense(path(n)), rng.permutation(n)
    a[[2, 7, -1], [2, 7, -1]] = 4e19, -3e24, -1.5
    return a[order][:, order]


def gaussian_basis(ratio, count=20):
    """The kinetic energy and the overlap of nearly dependent functions."""
    exponents = 0.1 * ratio ** np.arange(count)
    sums, products = np.add.outer(exponents, exponents), np.outer(exponents, exponents)
    overlap = (2 * np.sqrt(products) / sums) ** 1.5
    return overlap * 3 * products / sums, overlap


def test_the_reference_itself():
    a, b = dense(path(9)), np.diag(np.arange(1.0, 10)) + 0.1
    assert_allclose(precise_values(a), path_values(9), rtol=1e-14)
    assert_allclose(precise_values(a, b), la.eigvalsh(a, b), rtol=1e-12)
    assert_allclose(precise_values(a, b, product=True), la.eigvalsh(a, b, type=2), rtol=1e-12)


@pytest.mark.parametrize("decades", [20, 60])
def test_the_lowest_values_of_a_graded_matrix(decades):
    a = graded(17, decades, np.random.default_rng(decades))
    assert_allclose(ritz.eigsh(a, 3, which="SA", **ON)[0], precise_values(a)[:3], rtol=1e-7)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("build", [with_penalties, lambda n, rng: graded(n, 36, rng, definite=False)])
def test_a_whole_spectrum_of_uneven_rows(build, seed):
    a = build(19, np.random.default_rng(seed))
    wanted = precise_values(a)
    assert_allclose(ritz.eigh(a, **ON)[0], wanted, rtol=1e-7)
    assert_allclose(ritz.eigh(a, eigvals_only=True, **ON), wanted, rtol=1e-7)
    assert_allclose(ritz.eigh(np.stack([np.eye(19), a]), **ON)[0][1], wanted, rtol=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_empty_diagonals_beside_penalties(seed):
    """Their values are like 1 / penalty, far below every entry."""
    rng = np.random.default_rng(seed)
    a = np.triu(rng.normal(size=(12, 12)) * (rng.random((12, 12)) < 0.2), 2) + np.eye(12, k=1)
    a[::3, ::3] = 0
    a = a + a.T + np.diag((np.arange(12) % 3 > 0) * rng.choice([-1, 1], 12) * 10 ** rng.uniform(15, 25, 12))
    assert_allclose(ritz.eigh(a, **ON)[0], precise_values(a), rtol=1e-6)


def test_eigs_near_zero_of_graded_matrices():
    rng = np.random.default_rng(0)
    a = graded(16, 50, rng, definite=False)
    wanted = precise_values(a)
    assert_allclose(ritz.eigs(a, 3, sigma=0, **ON)[0], wanted[np.argsort(abs(wanted))[:3]], rtol=1e-7)
    scales = rng.permutation(np.logspace(-9, 0, 60))
    core = np.eye(60) + rng.normal(size=(60, 60)) / 50
    inverted = la.eigvals(la.inv(core) / np.outer(scales, scales))
    found = ritz.eigs(core * np.outer(scales, scales), 3, sigma=0, **ON)[0]
    assert_allclose(found, 1 / inverted[np.argsort(-abs(inverted))[:3]], rtol=1e-7)


def test_penalties_in_a_large_whole_spectrum():
    a = dense(path(601))
    a[300, 300] = 1e22
    assert_allclose(ritz.eigh(a, eigvals_only=True, **ON)[:-1], np.repeat(path_values(300), 2), rtol=1e-8)


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_pencils_and_products_with_a_graded_b(kind):
    rng = np.random.default_rng(kind)
    a, b = with_penalties(14, rng), graded(14, 30, rng)
    assert_allclose(ritz.eigh(a, b, type=kind, **ON)[0], precise_values(a, b, product=kind > 1), rtol=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_a_product_whose_large_entries_lie_off_the_diagonal(seed):
    rng = np.random.default_rng(seed)
    a, b = graded(10, 30, rng, definite=False) * (1 - np.eye(10)), np.eye(10) + 0.25
    assert_allclose(ritz.eigh(a, b, type=2, **ON)[0], precise_values(a, b, product=True), rtol=1e-7)


@pytest.mark.parametrize(("ratio", "accuracy"), [(1.5, 1e-6), (1.35, 1e-3)])
def test_an_ill_conditioned_overlap(ratio, accuracy):
    a, b = gaussian_basis(ratio)
    wanted = precise_values(a, b)
    assert_allclose(ritz.eigh(a, b, **ON)[0], wanted, rtol=accuracy)
    assert_allclose(ritz.eigh(a, b, subset_by_index=[0, 2], **ON)[0], wanted[:3], rtol=accuracy)


def test_an_interval_that_ends_on_a_penalty(command, tmp_path):
    a = dense(path(23))
    a[[5, 11, 17], [5, 11, 17]] = 3e18
    sp.save_npz(tmp_path / "a.npz", sp.csr_matrix(a))
    values = np.array(command("eig", "a.npz", "--interval", "3.5:3e18", "--json").report["eigenvalues"])
    assert_allclose(values[values < 1e18], np.full(4, path_values(5)[-1]), rtol=1e-8)


@pytest.mark.parametrize("values_only", [False, True])
def test_penalties_in_a_nonsymmetric_whole_spectrum(command, tmp_path, values_only):
    a = dense(path(25)) + np.random.default_rng(0).normal(size=(25, 25)) / 10
    free = np.delete(np.arange(25), [4, 9])
    wanted = la.eigvals(a[np.ix_(free, free)])
    a[[4, 9], [4, 9]] = 1e20, 3e20
    np.save(tmp_path / "a.npy", a)
    report = command("eig", "a.npy", "--all", "--json", *["--values-only"] * values_only).report
    found = np.array(report["eigenvalues"]) + 1j * np.array(report["imaginary"])
    assert abs(np.subtract.outer(wanted, found)).min(axis=1).max() < 1e-10
