"""Graphs with many vertices that have no edge."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose
from problems import check

import ritz as package

ORDER = 1500


def scattered(a):
    """The same matrix, with empty rows and columns among its own."""
    a, places = sp.coo_matrix(a), np.sort(np.random.default_rng(0).choice(ORDER, a.shape[0], replace=False))
    values = np.sort(np.r_[np.linalg.eigvalsh(a.toarray()), np.zeros(ORDER - a.shape[0])])
    return sp.csr_matrix((a.data, (places[a.row], places[a.col])), (ORDER, ORDER)), values


EDGES = sp.triu(sp.random(600, 600, 0.02, random_state=1), 1)
EDGES = EDGES + EDGES.T


@pytest.mark.parametrize("asked", [{}, {"certify": True}, {"method": "chebyshev"}, {"method": "dense"}])
@pytest.mark.parametrize("which", ["largest", "smallest"])
def test_the_ends_of_an_adjacency_matrix(ritz, which, asked):
    a, values = scattered(EDGES)
    result = ritz.eig(a, k=7, which=which, **asked)
    check(result, a, None, values, 7, which)
    assert not result.vectors[np.diff(a.indptr) == 0].any()


@pytest.mark.parametrize("sign", [1, -1])
def test_zeros_take_their_rank(ritz, sign):
    """A complete graph has one positive value, and the empty rows give the next ones."""
    a, values = scattered(sign * (np.ones((40, 40)) - np.eye(40)))
    which = "largest" if sign > 0 else "smallest"
    check(ritz.eig(a, k=4, which=which), a, None, values, 4, which, atol=1e-12)


def test_the_zeros_of_a_laplacian(ritz):
    a, values = scattered(sp.diags(np.ravel(EDGES.sum(axis=1))) - EDGES)
    check(ritz.eig(a, k=5), a, None, values, 5, "smallest", atol=1e-12)


def test_a_borrowed_matrix():
    a, values = scattered(EDGES)
    found, vectors = package.eigsh(a, 6, device=DEVICE)
    assert_allclose(found, np.sort(values[np.argsort(-abs(values))[:6]]))
    assert_allclose(a @ vectors, vectors * found, atol=1e-9)


def test_an_empty_row_need_not_be_an_empty_column(ritz):
    a = scattered(EDGES)[0].tolil()
    empty, full = (np.flatnonzero((np.diff(a.tocsr().indptr) == 0) == flag)[0] for flag in (True, False))
    a[full, empty] = 3
    result = ritz.eig(a.tocsr(), k=1, which="largest")
    assert "not symmetric" in result.notes
    assert_allclose(a @ result.vectors, result.vectors * result.values, atol=1e-6)
