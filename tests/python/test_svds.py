"""Singular values, against dense LAPACK."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from library import DEVICE
from numpy.testing import assert_allclose

import ritz


def scattered(shape, per_row, seed=0):
    rng, count = np.random.default_rng(seed), per_row * max(shape)
    places = [np.r_[rng.integers(side, size=count), np.arange(max(shape)) % side] for side in shape]
    return sp.csr_matrix((rng.standard_normal(len(places[0])), places), shape)


def check(a, k, which="LM", form=lambda a: a):
    dense = a.toarray() if sp.issparse(a) else a
    exact = scipy.linalg.svdvals(dense)
    u, s, vh = ritz.svds(form(a), k, which=which, solver="propack", device=DEVICE)
    scale = max(exact[0], np.finfo(float).tiny)
    floor = 1e-10 if which == "SM" else 1e-12
    assert_allclose(s / scale, (exact[:k][::-1] if which == "LM" else exact[::-1][:k]) / scale, 1e-10, floor / 10)
    assert_allclose(u.T @ u, np.eye(k), atol=1e-12)
    assert_allclose(vh @ vh.T, np.eye(k), atol=1e-12)
    for residual in (dense / scale) @ vh.T - u * (s / scale), (dense.T / scale) @ u - vh.T * (s / scale):
        assert (np.linalg.norm(residual, axis=0) <= 1e-11 * s / scale + floor).all()


@pytest.mark.parametrize("which", ["LM", "SM"])
@pytest.mark.parametrize("shape", [(700, 400), (400, 700), (500, 500), (30, 7), (1, 9), (9, 1)])
@pytest.mark.parametrize("form", [lambda a: a, sp.csr_matrix.toarray, sla.aslinearoperator])
def test_either_end_of_any_shape_and_form(which, shape, form):
    check(scattered(shape, 4), min(7, *shape), which, form)


@pytest.mark.parametrize("size", [1e-290, 1e-150, 1e150, 1e290])
@pytest.mark.parametrize("which", ["LM", "SM"])
def test_any_scale(size, which):
    check(size * scattered((600, 400), 4), 4, which)
    check(size * scattered((60, 40), 4).toarray(), 4, which)


def test_small_values_are_not_squared_away():
    rng, exact = np.random.default_rng(1), np.logspace(0, -12, 25)
    u, v = (np.linalg.qr(rng.standard_normal((m, 25)))[0] for m in (900, 500))
    assert_allclose(ritz.svds(u * exact @ v.T, 25, device=DEVICE)[1][::-1], exact, 1e-8, 1e-14)


def turned(values, shape):
    """Sparse, with those singular values."""
    rng = np.random.default_rng(2)

    def rotations(order):
        blocks = [[[np.cos(t), np.sin(t)], [-np.sin(t), np.cos(t)]] for t in rng.uniform(0, 6, order // 2)]
        return sp.block_diag(blocks, "csr")[np.roll(np.arange(order), 1)]

    a = sp.diags(rng.permutation(values), shape=shape)
    for _ in range(2):
        a = rotations(shape[0]) @ a @ rotations(shape[1])
    return sp.csr_matrix(a)


@pytest.mark.parametrize("shape", [(3200, 3200), (2400, 1600), (1600, 2400)])
@pytest.mark.parametrize(
    "low",
    [np.logspace(-13, -2, 8), [0, 0, 0, 1e-6], [0] * 40, np.logspace(-17, -12, 12), [1e-9] * 2 + [1e-4] * 9, [0.05]],
)
def test_the_smallest_of_a_large_sparse_matrix(shape, low):
    exact = np.r_[low, np.linspace(0.1, 1, min(shape) - len(low)) ** 0.5]
    a = turned(exact, shape)
    u, s, vh = ritz.svds(a, 7, which="SM", device=DEVICE)
    assert_allclose(s, exact[:7], 1e-10, 5e-14)
    assert_allclose(a @ vh.T, u * s, atol=1e-11)
    assert_allclose(a.T @ u, vh.T * s, atol=1e-11)
    assert_allclose([u.T @ u, vh @ vh.T], [np.eye(7)] * 2, atol=1e-12)


@pytest.mark.parametrize("shape", [(600, 400), (400, 600), (500, 500)])
@pytest.mark.parametrize("zeros", [2, 30])
def test_a_deficient_rank(shape, zeros):
    a = scattered(shape, 5).tolil()
    if shape[0] >= shape[1]:
        a[:, :zeros] = a[:, zeros : 2 * zeros]
    else:
        a[:zeros] = a[zeros : 2 * zeros]
    check(a.tocsr(), 5, "SM")


def test_more_values_than_the_rank():
    check(scattered((800, 3), 1) @ scattered((3, 500), 1), 6)
    for which in ("LM", "SM"):
        check(sp.csr_matrix((500, 400)), 3, which)


@pytest.mark.parametrize("which", ["LM", "SM"])
def test_repeated_values_come_in_full(which):
    check(sp.csr_matrix(sp.block_diag([scattered((60, 40), 4)] * 12)), 30, which)


@pytest.mark.parametrize("seed", range(12))
def test_random_requests(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(150, 700, 2))
    sides = [sp.diags(np.exp(rng.uniform(-rng.choice([0, 3, 9]), 0, side))) for side in shape]
    a = sp.csr_matrix(sides[0] @ scattered(shape, rng.integers(1, 6), seed) @ sides[1])
    check(a, rng.choice([1, 6, 25, 120]), rng.choice(["LM", "SM"]))


def test_what_comes_back():
    a = scattered((50, 40), 4).astype(np.float32)
    u, s, vh = ritz.svds(a, 3, return_singular_vectors="u", device=DEVICE)
    assert (u.dtype, s.dtype, vh) == (np.float32, np.float32, None)
    assert ritz.svds(a, 3, return_singular_vectors="vh", device=DEVICE)[0] is None
    assert_allclose(ritz.svds(a, 3, return_singular_vectors=False, device=DEVICE), s)


def test_refusals():
    with pytest.raises(ritz.InputError, match="`k` must"):
        ritz.svds(np.eye(4), 4)
    with pytest.raises(ritz.InputError, match="finite"):
        ritz.svds(np.full((4, 4), np.nan), 1, device=DEVICE)
    with pytest.raises(ritz.NoConvergence, match="of 5 triplets"):
        ritz.svds(sp.diags(np.linspace(1, 2, 3000)), 5, ncv=6, maxiter=1, device=DEVICE)


def test_smallest_of_a_tall_and_graded_matrix():
    values = np.logspace(0, -8, 2000)
    found = ritz.svds(sp.diags(values, shape=(2500, 2000)).tocsr(), 3, which="SM", device=DEVICE)[1]
    assert_allclose(found, values[:-4:-1], rtol=1e-6)
