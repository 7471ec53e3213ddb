"""Seeded random problems and requests, against LAPACK."""

import os

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from library import METHODS
from problems import check, congruent, dense, with_spectrum

TRIALS = int(os.environ.get("RITZ_TEST_TRIALS", "120"))
HARD_SEEDS = [827, 1007, 1644, 2169, 2760, 2776, 3767]  # these need a found vector or the shift to move

SPECTRA = {
    "uniform": lambda n, rng: rng.uniform(0.1, 10, n),
    "indefinite": lambda n, rng: rng.normal(size=n),
    "negative": lambda n, rng: -rng.uniform(1, 2, n),
    "repeated": lambda n, rng: rng.integers(-8, 30, n).astype(float),
    "clustered": lambda n, rng: rng.integers(1, 9, n) + 1e-4 * rng.uniform(size=n),
    "graded": lambda n, rng: 10 ** rng.uniform(-7, 0, n),
    "semidefinite": lambda n, rng: np.maximum(rng.uniform(-0.05, 1, n), 0),
}


@pytest.mark.parametrize("seed", [*range(TRIALS), *HARD_SEEDS])
def test_any_request_matches_lapack(ritz, seed):
    rng = np.random.default_rng(seed)
    n, kind = int(rng.integers(8, 520)), rng.choice(list(SPECTRA))
    k = int(min(n, rng.choice([1, 3, 10, 35, 90])))
    which = rng.choice(["smallest", "smallest", "largest", "magnitude", "nearest"])
    method = rng.choice(["auto", "lanczos", "shift-invert", "shift-invert", "dense"])
    if method == "lanczos" and (which == "nearest" or kind in ("graded", "clustered")):
        method = "auto"  # hopeless without a factorization
    spectrum = SPECTRA[kind](n, rng)
    stiffness, mass = with_spectrum(spectrum, rng), None
    if rng.random() < 0.5:  # a congruence leaves the spectrum as it is
        q = sp.diags(10 ** rng.uniform(-1, 1, n)) + rng.integers(2) * sp.diags([rng.uniform(-0.05, 0.05, n - 1)], [1])
        stiffness, mass = congruent(stiffness, q), congruent(sp.identity(n), q)
    if rng.random() < 0.25:
        stiffness = dense(stiffness)
    shift = float(rng.choice(spectrum) + rng.choice([0, 0.01])) if which == "nearest" else 0.0
    tolerance = rng.choice([1e-8, 1e-8, 1e-5, 1e-12])
    result = ritz.eig(
        stiffness,
        mass,
        k,
        which,
        method,
        rng.choice(["multifrontal", "mumps", "dense"]),
        shift=shift,
        tolerance=tolerance,
        certify=rng.random() < 0.3,
        seed=seed,
    )
    check(
        result,
        stiffness,
        mass,
        spectrum,
        k,
        which,
        shift,
        rtol=2 * tolerance,
        atol=max(1e-12, 0.1 * tolerance * (kind != "graded")),
    )
    assert result.method.split()[0] in (METHODS[1:] if method == "auto" else [method])


@pytest.mark.parametrize("seed", range(16))
def test_the_filter_and_intervals_past_the_dense_solvers_reach(ritz, seed):
    rng = np.random.default_rng([seed, 1])
    n, kind = int(rng.integers(600, 3000)), rng.choice(["uniform", "indefinite", "negative"])
    spectrum, k = np.sort(SPECTRA[kind](n, rng)), int(rng.choice([5, 40]))
    a, method = with_spectrum(spectrum, rng), ["chebyshev", "shift-invert", "chebyshev", "auto"][seed % 4]
    if seed % 2 == 0:
        which = rng.choice(["smallest", "largest"])
        result = ritz.eig(a, None, k, which, method)
        check(result, a, None, spectrum, k, which, rtol=2e-8, atol=1e-9)
    else:
        first = rng.integers(1, n - k - 1)
        low, high = ((spectrum[i - 1] + spectrum[i]) / 2 for i in (first, first + k))
        result = ritz.eig(a, which="interval", method=method, low=low, high=high)
        check(result, a, None, spectrum[first : first + k], k, rtol=2e-8, atol=1e-9)
    assert method == "auto" or result.method.startswith(method)


@pytest.mark.parametrize("n", [1, 2, 33, 260])
def test_the_whole_spectrum(ritz, n):
    rng = np.random.default_rng(n)
    a, g = rng.normal(size=(2, n, n))
    a, mass = a + a.T, g @ g.T + n * np.eye(n)
    check(ritz.eig(a, which="all"), a, None, np.linalg.eigvalsh(a), n, atol=1e-12)
    check(ritz.eig(a, mass, which="all"), a, mass, scipy.linalg.eigh(a, mass, eigvals_only=True), n, atol=1e-13)
    alone = ritz.eig(a, which="all", values_only=True)
    np.testing.assert_allclose(alone.values, np.linalg.eigvalsh(a), atol=1e-12, rtol=0)
    assert (alone.vectors.size, alone.completeness) == (0, "full")
