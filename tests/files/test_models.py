import numpy as np
import pytest
import scipy.io
from problems import dense


@pytest.fixture
def generate(command, tmp_path):
    def run(model, *more):
        command("generate", model, "a.mtx", *more)
        return dense(scipy.io.mmread(tmp_path / "a.mtx"))

    return run


def test_a_solid_is_elastic(generate, tmp_path):
    stiffness = generate("solid:5x3x4", "--mass", "m.npy")
    mass, points = np.load(tmp_path / "m.npy"), np.indices((5, 3, 4)).reshape(3, -1).T
    away_from_the_clamp = np.repeat(points[:, 0] > 0, 3)
    for axis in np.eye(3):
        for motion in (np.tile(axis, 60), np.cross(axis, points).ravel()):
            assert abs(stiffness @ motion)[away_from_the_clamp].max() < 1e-14
    stretch = np.outer(points[:, 0] + 1, [1, 0, 0]).ravel()
    assert stretch @ stiffness @ stretch / 30 == pytest.approx(
        0.7 / (1.3 * 0.4), rel=0.15
    )  # 30 bricks of mean modulus 1
    assert stretch @ mass @ stretch == pytest.approx(6 * 5**3 / 3)
    generate("solid:5x3x4:lumped", "--mass", "lumped.npy")
    np.testing.assert_allclose(np.load(tmp_path / "lumped.npy"), np.diag(mass.sum(axis=1)))


def test_a_solid_is_exactly_symmetric(command, tmp_path):
    command("generate", "solid:3x3x3", "a.npy")
    a = np.load(tmp_path / "a.npy")
    assert np.array_equal(a, a.T)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("uniform", np.arange(1, 51) / 50),
        ("graded", 10 ** (-12 * (1 - np.arange(1, 51) / 50))),
        ("repeated", np.repeat(np.arange(1, 11) / 10, 5)),
        ("clustered", np.repeat(np.arange(1, 11) / 10, 5) + 1e-6 * np.arange(1, 51) / 50),
    ],
)
def test_known_spectra(generate, kind, values):
    a = generate(f"spectrum:50:{kind}")
    np.testing.assert_allclose(np.linalg.eigvalsh(a), values, atol=1e-14, rtol=0)
    assert np.count_nonzero(a) == a.size


def test_random_entries_are_normal(generate):
    entries = generate("random:300")[np.triu_indices(300, 1)]
    assert (entries.mean(), entries.var(), np.mean(entries**4)) == pytest.approx((0, 2, 12), rel=0.05, abs=0.03)


def test_rmat_degrees_are_skewed(generate):
    a = generate("rmat:10")
    degrees = a.sum(axis=1)
    assert set(np.unique(a)) == {0, 1}
    assert 16 < degrees.mean() < 32 < 10 * np.median(degrees) < degrees.max()
    assert np.array_equal(a, generate("rmat:10", "--threads", 1))
