"""Many small matrices in one call."""

from ctypes import c_int64

import numpy as np
import pytest
from library import DEVICE, RitzError
from problems import EPS

from ritz import InputError, eigh_batch


def stack(*shape):
    g = np.random.default_rng(shape).normal(size=(*shape, shape[-1]))
    return g + g.swapaxes(-1, -2)


def check(a, values, vectors):
    n, norms = a.shape[-1], np.linalg.norm(a, axis=(-2, -1))
    assert np.all(np.diff(values) >= 0)
    assert np.all(np.linalg.norm(a @ vectors - vectors * values[..., None, :], axis=(-2, -1)) <= 20 * EPS * norms)
    assert np.all(np.linalg.norm(vectors.swapaxes(-1, -2) @ vectors - np.eye(n), axis=(-2, -1)) <= 20 * EPS * n**0.5)


@pytest.mark.parametrize("n", [1, 2, 3, 8, 9, 16, 17, 31, 32, 33, 63, 64, 65, 100, 129, 170, 257])
def test_every_order_reads_one_triangle(n):
    a = stack(2, 3, n)
    given = np.where(np.tri(n), a, np.nan)
    values, vectors = eigh_batch(given, device=DEVICE)
    check(a, values, vectors)
    alone = eigh_batch(given.swapaxes(-1, -2), lower=False, eigvals_only=True, device=DEVICE)
    np.testing.assert_allclose(alone, values, rtol=0, atol=1e-14 * n)


@pytest.mark.parametrize("n", [5, 32, 64, 100])
def test_degenerate_members(n):
    q = np.linalg.qr(stack(n))[0]
    repeated = q * (np.arange(n) % 3) @ q.T
    path = np.eye(n, k=1) + np.eye(n, k=-1)
    a = np.stack([0 * q, np.eye(n), np.ones((n, n)), np.outer(q[0], q[0]), repeated + repeated.T, path])
    check(a, *eigh_batch(a, device=DEVICE))


def test_each_member_has_its_own_scale():
    a, scales = stack(20), 2.0 ** np.array([0, -1000, 1015])
    values, vectors = eigh_batch(scales[:, None, None] * a, device=DEVICE)
    check(np.stack(3 * [a]), values / scales[:, None], vectors)


def test_a_graded_member_keeps_its_relative_accuracy():
    rng = np.random.default_rng(0)
    g, d = rng.normal(size=(40, 120)), 2.0 ** rng.integers(-200, 1, 40)
    values = eigh_batch(d[:, None] * (g @ g.T) * d, eigvals_only=True, device=DEVICE)
    assert np.log(values).sum() == pytest.approx(np.linalg.slogdet(g @ g.T)[1] + 2 * np.log(d).sum(), abs=1e-10)


def test_a_batch_in_several_pieces():
    a = np.tile(stack(7, 2), (160000, 1, 1))
    values, vectors = eigh_batch(a, device=DEVICE)
    check(a[-9:], values[-9:], vectors[-9:])
    assert np.array_equal(values[7:], values[:-7])
    a[-1, 0, 0] = np.nan
    with pytest.raises(InputError, match=f"matrix {len(a) - 1} of the batch"):
        eigh_batch(a, device=DEVICE)


@pytest.mark.parametrize("n", [4, 70])
@pytest.mark.parametrize("entry", [np.nan, -np.inf, 1e308])
def test_what_is_not_finite_is_refused_by_its_place(n, entry):
    a = stack(3, n)
    a[1, 1:] = entry
    with pytest.raises(InputError, match="matrix 1 of the batch"):
        eigh_batch(a, device=DEVICE)


@pytest.mark.parametrize(("count", "order", "cause"), [(-1, 2, "no batch"), (2**40, 2**40, "no batch"), (1, 2, "null")])
def test_the_c_call_checks_its_arguments(ritz, count, order, cause):
    with pytest.raises(RitzError, match=cause):
        ritz.check(ritz.lib.ritz_eig_batch(ritz.context, c_int64(count), c_int64(order), None, 0, None, None))


def test_shapes_and_types():
    assert [x.shape for x in eigh_batch(np.zeros((0, 4, 4)), device=DEVICE)] == [(0, 4), (0, 4, 4)]
    assert eigh_batch(np.zeros((3, 0, 0)), eigvals_only=True, device=DEVICE).shape == (3, 0)
    assert eigh_batch([[2, 0], [0, 1]], eigvals_only=True, device=DEVICE).tolist() == [1, 2]
    assert all(x.dtype == np.float32 for x in eigh_batch(stack(2, 3).astype(np.float32), device=DEVICE))
    for wrong in (np.zeros(3), np.zeros((2, 3, 4))):
        with pytest.raises(InputError):
            eigh_batch(wrong, device=DEVICE)


@pytest.mark.parametrize("package", ["cupy", "torch"])
@pytest.mark.parametrize("n", [12, 70])
def test_arrays_stay_on_the_device(package, n):
    if DEVICE == "cpu":
        pytest.skip("needs a GPU")
    xp, a = pytest.importorskip(package), stack(5, n)
    given = xp.asarray(a) if package == "cupy" else xp.asarray(a, device="cuda")
    results = eigh_batch(given)
    assert all(x.device == given.device for x in results)
    check(a, *(np.array(x.tolist()) for x in results))
