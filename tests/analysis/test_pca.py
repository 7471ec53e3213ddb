"""Principal components, against a singular value decomposition of the centred table."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE

import ritz


def pca(table, k, **options):
    return ritz.pca(table, k, device=DEVICE, **options)


def centred(table, standardize=False):
    x = (table.toarray() if sp.issparse(table) else table).astype(np.longdouble)
    x = x - x[0]
    x -= x.mean(axis=0)
    if standardize:
        deviations = np.sqrt((x**2).sum(axis=0) / (len(x) - 1))
        x /= np.where(deviations > 0, deviations, 1)
    return x.astype(float)


def check(table, k, standardize=False, rtol=1e-9):
    before = table.copy()
    found, x = pca(table, k, standardize=standardize), centred(table, standardize)
    lengths = np.linalg.svd(x, compute_uv=False)
    noise = 1e-13 * lengths[0]
    np.testing.assert_allclose(np.sqrt(found.variances * (len(x) - 1)), lengths[:k], rtol=rtol, atol=noise / 30)
    np.testing.assert_allclose(found.explained, lengths[:k] ** 2 / (lengths**2).sum(), rtol=1e-6, atol=1e-25)
    np.testing.assert_allclose(found.loadings.T @ found.loadings, np.eye(k), atol=1e-12)
    np.testing.assert_allclose(found.scores, x @ found.loadings, atol=noise)
    np.testing.assert_allclose(np.linalg.norm(found.scores, axis=0), lengths[:k], rtol=1e-7, atol=noise)
    assert np.all(found.loadings.max(axis=0) >= (1 - 1e-5) * abs(found.loadings).max(axis=0))
    assert found.converged
    assert found.device.startswith(DEVICE)
    assert (before != table).sum() == 0
    return found


def with_deviations(rng, rows, columns, deviations):
    left = np.linalg.qr(np.c_[np.ones(rows), rng.standard_normal((rows, len(deviations)))])[0][:, 1:]
    return left * deviations @ np.linalg.qr(rng.standard_normal((columns, len(deviations))))[0].T


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("kind", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(
    ("rows", "columns", "k"),
    [(2, 1, 1), (2, 5, 2), (50, 7, 7), (7, 50, 7), (30, 30, 30), (900, 400, 9), (400, 900, 9), (700, 350, 100)],
)
def test_shapes(rows, columns, k, kind, standardize):
    rng = np.random.default_rng(rows)
    density = np.linspace(1, 0.05, columns)
    table = (rng.standard_normal((rows, columns)) + 0.5) * (rng.random((rows, columns)) < density)
    found = check(kind(table), k, standardize)
    np.testing.assert_allclose(found.scores, (table - found.means) / found.scales @ found.loadings, atol=1e-10)


@pytest.mark.parametrize("kind", [np.asarray, sp.csc_matrix])
@pytest.mark.parametrize("shape", [(500, 6), (6, 500), (800, 350)])
def test_huge_means(shape, kind):
    rng = np.random.default_rng(1)
    check(kind(rng.standard_normal(shape) + 10.0 ** rng.integers(0, 13, shape[1])), 4)


@pytest.mark.parametrize("kind", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(("rows", "columns", "k"), [(300, 15, 15), (300, 40, 15), (40, 300, 15), (900, 400, 15)])
def test_variances_over_14_decades(rows, columns, k, kind):
    """Mixed across the columns, where no scaling of the covariance matrix could save the small ones."""
    deviations = 10.0 ** (-0.5 * np.arange(min(rows - 1, columns, 24)))
    found = check(kind(with_deviations(np.random.default_rng(2), rows, columns, deviations)), k, rtol=1e-7)
    assert found.variances[0] / found.variances[14] == pytest.approx(1e14, rel=1e-6)


@pytest.mark.parametrize("shape", [(900, 400), (400, 900)])
def test_one_loud_column_over_a_flat_rest(shape):
    table = np.random.default_rng(3).standard_normal(shape)
    table[:, 5] *= 1e7
    check(table, 6, rtol=1e-7)


@pytest.mark.parametrize("kind", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("shape", [(60, 20), (20, 60), (700, 350), (350, 700)])
def test_more_components_than_the_rank(shape, kind):
    found = check(kind(with_deviations(np.random.default_rng(4), *shape, [3, 3, 1])), 8)
    assert np.all(found.variances[3:] < 1e-28)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("kind", [np.asarray, sp.csr_array])
def test_constant_columns_stay_zero(kind, standardize):
    table = np.c_[np.full(777, 0.1), np.zeros(777), np.arange(777.0), np.full(777, 1e15 / 3)]
    found = check(kind(table), 2, standardize)
    np.testing.assert_allclose(found.loadings[:, 0], [0, 0, 1, 0], atol=1e-15)
    for flat in (table[:, [0, 1, 3]], np.full((400, 400), 0.3), np.zeros((3, 5))):
        found = pca(kind(flat), 2, standardize=standardize)
        assert (found.total_variance, list(found.variances), list(found.explained)) == (0, [0, 0], [0, 0])


@pytest.mark.parametrize("kind", [np.asarray, sp.csr_array])
def test_extreme_scales(kind):
    table = np.random.default_rng(5).standard_normal((40, 5))
    plain = pca(table, 3)
    for scale in (1e-140, 1e-55, 1e55, 1e140):
        found = pca(kind(table * scale), 3)
        np.testing.assert_allclose(found.variances, plain.variances * scale**2, rtol=1e-12)
        np.testing.assert_allclose(found.scores / scale, plain.scores, atol=1e-12)
    mixed = pca(kind(table * [1e-300, 1e-200, 1, 1e200, 1e300]), 3, standardize=True)
    np.testing.assert_allclose(mixed.variances, pca(table, 3, standardize=True).variances, rtol=1e-12)
    with pytest.raises(ritz.InputError, match="largest float64"):
        pca(kind(table * 1e200), 3)


def test_a_sparse_table_is_never_made_dense():
    """Dense, it would take 160 GB. Each row has one entry, so the covariance is diagonal less one outer product."""
    rows, columns = 400_000, 50_000
    weights = 1 + 50 / (1 + np.arange(columns))
    picks = np.arange(rows) % columns
    found = pca(sp.csr_array((weights[picks], (np.arange(rows), picks))), 2)
    diagonal, means = weights**2 * 8, weights * 8 / rows
    secular = [1 - rows * np.sum(means**2 / (diagonal - v * (rows - 1))) for v in found.variances]
    np.testing.assert_allclose(secular, 0, atol=1e-6)
    assert diagonal[0] > found.variances[0] * (rows - 1) > diagonal[1] > found.variances[1] * (rows - 1) > diagonal[2]


def test_the_same_input_gives_the_same_bits():
    table = np.random.default_rng(6).standard_normal((700, 350))
    assert np.array_equal(pca(table, 5).scores, pca(table, 5).scores)


def test_not_converging_keeps_the_leading_components():
    table = np.random.default_rng(7).standard_normal((900, 600)) * np.r_[90, 30, np.ones(598)]
    with pytest.raises(ritz.NoConvergence, match=r"limit of 12 iterations.*2 of 6 components") as caught:
        pca(table, 6, max_iterations=12)
    assert not caught.value.result.converged
    np.testing.assert_allclose(caught.value.result.scores, pca(table, 2).scores, atol=1e-6)


@pytest.mark.parametrize(
    ("table", "k", "cause"),
    [
        (np.ones((1, 3)), 1, "at least 2 rows"),
        (np.ones((5, 3)), 4, "between 1 and 3"),
        (np.ones((5, 3)), 0, "between 1 and 3"),
        (np.ones(5), 1, "two dimensions"),
        (np.ones((5, 3), complex), 1, "complex"),
        (np.array([[1, 2], [3, np.nan], [4, 5]]), 1, "column 2"),
        (np.array([[-np.inf, 2], [3, 1], [4, 5]]), 1, "column 1"),
    ],
)
def test_refusals(table, k, cause):
    with pytest.raises(ritz.InputError, match=cause):
        pca(table, k)
