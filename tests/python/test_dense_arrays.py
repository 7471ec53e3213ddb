"""eigh on one matrix or a stack, at the orders and the spectra where its ways part."""

import numpy as np
import pytest
import scipy.linalg
from library import DEVICE

import ritz

EPS = np.finfo(float).eps


def drawn(rng, dtype, *shape):
    return rng.standard_normal((*shape, 2)) @ [1, 1j if dtype is complex else 0]


def with_values(rng, dtype, values):
    q = np.linalg.qr(drawn(rng, dtype, len(values), len(values)))[0]
    a = q * values @ q.T.conj()
    return (a + a.T.conj()) / 2


SPECTRA = {
    "even": lambda n: np.linspace(-1, 2, n),
    "repeated": lambda n: np.arange(n) // 3 - 1.0,
    "close pairs": lambda n: np.arange(n) // 2 + 1e-9 * np.arange(n),
    "falling": lambda n: 0.5 ** np.arange(n),
    "crowded": lambda n: 1 + 1e-6 * np.arange(n),
}


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize("n", [1, 2, 5, 15, 16, 41, 64, 150])
def test_any_part_of_any_spectrum(n, spectrum, dtype):
    rng = np.random.default_rng(n)
    exact = np.sort(SPECTRA[spectrum](n))
    a, allowed = with_values(rng, dtype, exact), 32 * EPS * (4 + n**0.5)
    for low, high in (0, n - 1), (0, n // 7), (n // 3, n // 2), (n - 1, n - 1):
        values, x = ritz.eigh(a, subset_by_index=[low, high], device=DEVICE)
        alone = ritz.eigvalsh(a, subset_by_index=[low, high], device=DEVICE)
        assert abs(np.stack([values, alone]) - exact[low : high + 1]).max() <= allowed * abs(exact).max()
        assert abs(a @ x - x * values).max() <= allowed * abs(exact).max()
        assert abs(x.T.conj() @ x - np.eye(len(values))).max() <= 10 * allowed


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("kind", [1, 2, 3])
@pytest.mark.parametrize("subset", [{}, {"subset_by_index": [1, 3]}, {"subset_by_value": [0.1, 1.5]}])
@pytest.mark.parametrize("n", [6, 70])
def test_a_pair_of_matrices(n, subset, kind, dtype):
    rng = np.random.default_rng(n)
    a, b = with_values(rng, dtype, np.linspace(-1, 2.1, n)), with_values(rng, dtype, np.linspace(1, 3, n))
    expected, y = scipy.linalg.eigh(a, b, type=kind, **subset)
    values, x = ritz.eigh(np.triu(a), np.triu(b), lower=False, type=kind, device=DEVICE, **subset)
    np.testing.assert_allclose(values, expected, atol=1e-13)
    np.testing.assert_allclose(x * np.sum(x.conj() * y, 0) / np.sum(abs(x) ** 2, 0), y, atol=1e-10)
    np.testing.assert_allclose(np.linalg.norm(x, axis=0), np.linalg.norm(y, axis=0), rtol=1e-10)


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_b_must_be_definite(kind):
    with pytest.raises(ritz.InputError, match="definite"):
        ritz.eigh(np.eye(2), [[1, 2], [2, 1]], type=kind, device=DEVICE)


def test_a_stack_with_one_b_and_an_interval():
    a = np.stack([np.diag([1.0, 2, 3, 9]), np.diag([9.0, 2.5, 3.5, -1])])
    values, x = ritz.eigh(a, 2 * np.eye(4), subset_by_value=[0.5, 2], device=DEVICE)
    np.testing.assert_allclose(values, [[1, 1.5], [1.25, 1.75]])
    assert x.shape == (2, 4, 2)
    assert ritz.eigh(a[0], subset_by_value=[4, 5], device=DEVICE)[1].shape == (4, 0)


@pytest.mark.parametrize("n", [3, 30])
def test_a_diagonal_comes_back_as_it_is(n):
    diagonal = np.random.default_rng(0).permutation(n) / 7
    assert np.array_equal(ritz.eigvalsh(np.diag(diagonal), device="cpu"), np.sort(diagonal))


@pytest.mark.parametrize("n", [3, 10, 40])
def test_signs_do_not_depend_on_the_call(n):
    a = drawn(np.random.default_rng(n), float, 30, n, n)
    a += a.swapaxes(1, 2)
    of_stack = ritz.eigh(a, device="cpu")[1][7]
    np.testing.assert_allclose(ritz.eigh(a[7], device="cpu")[1], of_stack, atol=1e-10)
    np.testing.assert_allclose(ritz.eigsh(a[7], 2, which="SA", device="cpu")[1], of_stack[:, :2], atol=1e-10)


@pytest.mark.parametrize("order", [14, 70])
@pytest.mark.parametrize("decades", [3, 6, 12])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_a_covariance_in_mixed_units_keeps_its_small_values(order, decades, imaginary):
    rng = np.random.default_rng(order)
    x = rng.standard_normal((4 * order, order)) + imaginary * rng.standard_normal((4 * order, order))
    even, units = x.T.conj() @ x, 10 ** rng.permutation(np.linspace(0, decades, order))
    a = units * even * units[:, None]
    values, vectors = ritz.eigh(a, device=DEVICE)
    assert np.log(values).sum() == pytest.approx(np.linalg.slogdet(even)[1] + 2 * np.log(units).sum(), abs=1e-10)
    assert values[0] == pytest.approx(1 / np.linalg.norm(np.linalg.inv(even) / units / units[:, None], 2), rel=1e-12)
    scaled = vectors / np.sqrt(values)
    assert abs(scaled.T.conj() @ a @ scaled - np.eye(order)).max() < 1e-10
    assert ritz.eigvalsh(a, subset_by_index=[1, 2], device=DEVICE) == pytest.approx(values[1:3], rel=1e-11)


@pytest.mark.parametrize("rank", [1, 5])
def test_a_gram_matrix_of_low_rank_with_uneven_rows(rank):
    x = np.random.default_rng(rank).standard_normal((60, rank)) * np.logspace(0, -4, 60)[:, None]
    values = ritz.eigvalsh(x @ x.T, device=DEVICE)
    assert values[-rank:] == pytest.approx(np.linalg.eigvalsh(x.T @ x), rel=1e-12)
    assert abs(values[:-rank]).max() < 1e-15 * values[-1]
