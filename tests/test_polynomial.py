"""Lanczos on a polynomial, which takes over at a crowded end of a large sparse spectrum, and its probe."""

import functools

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE, RitzError
from problems import check, grid, grid_values, path, path_values
from scipy.sparse.linalg import aslinearoperator

ORDER = 31000


@pytest.fixture(autouse=True)
def in_blocks(ritz, monkeypatch):
    """A start of two vectors keeps plain Lanczos out, and a polynomial then ignores it."""
    start, solve = np.random.default_rng(0).normal(size=4 * ORDER), ritz.eig
    monkeypatch.setattr(ritz, "eig", functools.partial(solve, start=start.ctypes.data, start_count=2))
    return start


def with_spectrum(values):
    """Neighbouring rows are rotated into each other, so that the matrix is not diagonal."""
    angles = np.random.default_rng(0).uniform(0, np.pi, ORDER // 2)
    blocks = np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]]).transpose(2, 0, 1)
    q = sp.bsr_matrix((blocks, np.arange(ORDER // 2), np.arange(ORDER // 2 + 1)))
    a = q @ sp.diags(np.random.default_rng(1).permutation(values)) @ q.T
    return sp.csr_matrix((a + a.T) / 2)


def graph_like(*extra):
    """Outliers on both sides of tight clusters, as a power-law graph has."""
    rng = np.random.default_rng(2)
    top = np.r_[181 + 2 * rng.normal(size=4), 121 + 2 * rng.normal(size=230), 80 + 2 * rng.normal(size=1500)]
    values = np.r_[2400, 330, -780, -300, top, -1.004 * top, extra]
    return np.sort(np.r_[values, rng.uniform(-55, 55, ORDER - len(values))])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("tolerance", [1e-6, 1e-10])
def test_it_saves_most_steps_beside_outliers(ritz, sign, tolerance):
    values, which = np.sort(sign * graph_like()), "largest" if sign > 0 else "smallest"
    a = with_spectrum(values)
    result = ritz.eig(a, k=12, which=which, method="lanczos", tolerance=tolerance)
    check(result, a, None, values, 12, which, rtol=tolerance)
    assert (result.completeness, result.notes) == ("probe", "")
    if tolerance > 1e-8:
        plain = ritz.eig(aslinearoperator(a), k=12, which=which, tolerance=tolerance)
        assert result.iterations < 0.5 * plain.iterations


def test_the_probe_finds_more_copies_than_the_block_is_wide(ritz):
    values = graph_like(*[127.5] * 11)
    a = with_spectrum(values)
    check(ritz.eig(a, k=22, which="largest", method="lanczos"), a, None, values, 22, "largest")


@pytest.mark.parametrize("seed", range(2))
def test_guards_do_not_hide_a_copy_of_a_value_near_the_last(ritz, seed):
    """More copies than the block is wide sit just inside a crowd of unwanted values."""
    copies = 6 if DEVICE == "cpu" else 10
    values = np.r_[np.linspace(0, 1, ORDER - copies - 3), 1.0002, np.full(copies, 1.0003), 1.01, 1.02] ** 8
    a = with_spectrum(values)
    k = copies + 3
    check(
        ritz.eig(a, k=k, which="largest", method="lanczos", seed=seed, tolerance=1e-6),
        a,
        None,
        values,
        k,
        "largest",
        rtol=1e-6,
    )


def test_the_low_end_of_a_grid(ritz):
    a = grid(path(180), path(180))
    result = ritz.eig(a, k=6, method="lanczos")
    check(result, a, None, grid_values(path_values(180), path_values(180)), 6)
    assert result.iterations < 600


def test_zero_values(ritz):
    values = np.r_[np.zeros(3), np.linspace(0.002, 2, ORDER - 3)]
    a = with_spectrum(values)
    check(ritz.eig(a, k=4, method="lanczos"), a, None, values, 4, atol=1e-12)


def test_a_probe_across_a_wide_gap_need_not_resolve_what_lies_beyond(ritz):
    values = np.r_[np.linspace(0, 1, ORDER - 3), 2, 3, 4]
    result = ritz.eig(with_spectrum(values), k=3, which="largest", method="lanczos")
    assert (result.completeness, result.values) == ("probe", pytest.approx([2, 3, 4]))
    assert result.iterations < 50


def test_stopping_just_short_claims_nothing(ritz):
    """The look that follows a stop may still find the probe clear, so the limit falls until it does not."""
    a, asked = with_spectrum(graph_like()), {"k": 12, "which": "largest", "method": "lanczos", "tolerance": 1e-6}
    whole = ritz.eig(a, **asked)
    with pytest.raises(RitzError, match="limit") as caught:
        [ritz.eig(a, **asked, max_iterations=limit) for limit in range(whole.iterations - 3, 0, -6)]
    partial = caught.value.partial
    assert partial.completeness == "none"
    assert partial.values[::-1] == pytest.approx(whole.values[::-1][: max(2, len(partial.values))])
