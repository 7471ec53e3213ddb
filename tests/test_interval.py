"""Every value in an interval, and large counts, by slices."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import RitzError
from problems import beam, check, finite_values, grid, grid_values, path, path_values, ring, ring_values, with_spectrum


def check_interval(ritz, stiffness, mass, spectrum, low, high, **more):
    result = ritz.eig(stiffness, mass, which="interval", low=low, high=high, **more)
    inside = spectrum[(spectrum >= low - 1e-13) & (spectrum <= high + 1e-13)]
    assert result.completeness in ("inertia", "full")
    assert len(result.values) == len(inside)
    if len(inside):
        check(result, stiffness, mass, inside, len(inside), atol=1e-12 if low < high or low != 0 else 1e-9)
    return result


@pytest.mark.parametrize(
    "way", [("auto", "auto"), ("shift-invert", "mumps"), ("shift-invert", "dense"), ("dense", "auto")]
)
@pytest.mark.parametrize(
    ("low", "high"),
    [(1, 3), (2, 2), (2.25, 2.75), (-9, -5), (-np.inf, 0), (39, np.inf), (0, 0), (1 + 1e-10, 3 - 1e-10)],
)
def test_edges_belong_to_the_interval(ritz, way, low, high):
    spectrum = np.repeat(np.arange(-2.0, 42), 11)
    a = with_spectrum(spectrum, np.random.default_rng(0))
    check_interval(ritz, a, None, spectrum, low, high, method=way[0], factor=way[1])


@pytest.mark.parametrize("seed", range(12))
def test_any_interval_of_any_spectrum(ritz, seed):
    rng = np.random.default_rng(seed)
    spectrum = np.sort(
        [rng.normal(size=600), 10 ** rng.uniform(-6, 0, 600), rng.integers(0, 5, 600) + 1e-5 * rng.random(600)][
            seed % 3
        ]
    )
    low, high = np.sort(rng.choice(spectrum, 2))
    check_interval(ritz, with_spectrum(spectrum, rng), None, spectrum, low, high, method="shift-invert")


def test_a_band_of_a_free_beam_with_massless_rotations(ritz):
    stiffness, mass = beam(200, clamped=False, lumped=True)
    spectrum = np.r_[0, 0, finite_values(stiffness, mass, -1e-3)[2:]]
    check_interval(ritz, stiffness, mass, spectrum, 0, 0.01)
    check_interval(ritz, stiffness, mass, spectrum, 40, 1e300)


def test_many_slices_are_orthogonal_to_one_another(ritz):
    a, spectrum = grid(ring(46), ring(46)), grid_values(ring_values(46), ring_values(46))
    result = check_interval(ritz, a, None, spectrum, 0.9, 3.7, method="shift-invert")
    assert len(result.values) > 600
    assert "slices" in result.method


@pytest.mark.parametrize("which", ["smallest", "largest"])
def test_a_large_count_goes_by_slices(ritz, which):
    a, spectrum = grid(path(40), path(41)), grid_values(path_values(40), path_values(41))
    result = ritz.eig(a, k=1010, which=which, method="shift-invert")
    check(result, a, None, spectrum, 1010, which)
    assert ("slices" in result.method, result.completeness) == (True, "inertia")


def test_refusals(ritz):
    for wrong, cause in [
        ({"low": 2, "high": 1}, "low edge"),
        ({"high": np.nan}, "edge"),
        ({"method": "lanczos"}, "factorizations"),
    ]:
        with pytest.raises(RitzError, match=f"bad input.*{cause}"):
            ritz.eig(path(9), which="interval", **wrong)
    with pytest.raises(RitzError, match="only symmetric"):
        ritz.eig(path(9) + sp.eye(9, k=1) / 2, which="interval")


def test_an_empty_interval_is_an_answer(command, tmp_path):
    report = command("eig", "poisson:8", "--interval=-3:-1", "--vectors", "x.npy", "--json").report
    assert (report["eigenvalues"], report["converged"], report["completeness"]) == ([], True, "inertia")
    assert np.load(tmp_path / "x.npy").shape == (512, 0)
