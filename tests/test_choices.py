"""What `auto` makes of patterns that mislead a quick look."""

import numpy as np
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose
from problems import grid, grid_values, path, path_values


def test_a_hub_does_not_hide_a_cheap_factor(command, tmp_path):
    n = 20000
    rim = np.arange(1, n)
    half = sp.coo_matrix((np.ones(2 * n - 3), (np.r_[rim, rim[1:]], np.r_[0 * rim, rim[:-1]])), shape=(n, n))
    sp.save_npz(tmp_path / "wheel.npz", sp.csr_matrix(half + half.T))
    report = command("eig", "wheel.npz", "-k", 4, "--json").report
    assert report["completeness"] == "inertia"
    assert report["iterations"] < 2000
    assert_allclose(report["eigenvalues"][1:], -2, rtol=1e-6)


def test_stored_zeros_leave_a_mass_diagonal(command, tmp_path):
    stiffness = sp.csr_matrix(grid(path(40), path(30)))
    mass = stiffness.copy()
    mass.data[:] = 0
    mass.setdiag(4)
    sp.save_npz(tmp_path / "K.npz", stiffness)
    sp.save_npz(tmp_path / "M.npz", mass)
    sp.save_npz(tmp_path / "lean.npz", sp.csr_matrix(4 * sp.identity(1200)))
    stored, lean = (command("eig", "K.npz", "--mass", name, "--json").report for name in ("M.npz", "lean.npz"))
    assert_allclose(stored["eigenvalues"], np.sort(grid_values(path_values(40), path_values(30)))[:6] / 4, rtol=1e-10)
    assert stored["eigenvalues"] == lean["eigenvalues"]


def test_a_meshed_structure_is_factorized_at_once(command, tmp_path):
    """Nine-node squares with two unknowns at each node."""
    line = sp.lil_matrix((61, 61))
    for first in range(0, 60, 2):
        line[first : first + 3, first : first + 3] += np.array([[8, -8, 1], [-8, 17, -8], [1, -8, 8]])
    a = sp.csr_matrix(sp.kron(sp.kron(line, line), [[2, 1], [1, 2]]))
    sp.save_npz(tmp_path / "K.npz", a)
    report = command("solve", "K.npz", "--out", "x.npy", "--device", DEVICE, "--json").report
    assert (report["method"], report["notes"]) == ("direct (multifrontal)", [])
    assert_allclose(a @ np.load(tmp_path / "x.npy").ravel(), 1, rtol=1e-7)
