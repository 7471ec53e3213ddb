"""`ritz svd`."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

A = sp.random(900, 400, 0.03, "csr", random_state=3)
EXACT = np.linalg.svd(A.toarray(), compute_uv=False)


@pytest.fixture
def path(tmp_path):
    sp.save_npz(tmp_path / "a.npz", A)
    return tmp_path / "a.npz"


@pytest.mark.parametrize(
    ("words", "exact", "proof"),
    [((), EXACT[:6], "probe"), (("-k", 3, "--which", "smallest"), EXACT[-3:], "full"), (("--all",), EXACT, "full")],
)
def test_values_fall_and_vectors_hold(command, path, tmp_path, words, exact, proof):
    files = [tmp_path / name for name in ("u.npy", "v.npy", "plot.svg")]
    report = command("svd", path, "--json", *words, "--left", files[0], "--right", files[1], "--plot", files[2]).report
    assert_allclose(report["singular_values"], exact, 1e-10)
    assert report["completeness"] == proof
    assert max(report["residuals"]) < 1e-8
    assert_allclose(A @ np.load(files[1]), np.load(files[0]) * exact, atol=1e-7)
    assert "singular value" in files[2].read_text()


def test_refusals(command, path):
    assert "900 x 400 has only 1 to 400" in command("svd", path, "-k", 401, status=2).stderr
    assert "--all cannot" in command("svd", path, "--all", "-k", 3, status=2).stderr
    assert "named twice" in command("svd", path, "--left", path, status=2).stderr


def test_the_iteration_limit(command, path):
    assert not command("svd", path, "-k", 20, "--max-iterations", 2, "--json", status=3).report["converged"]
