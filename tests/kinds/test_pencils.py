"""General and quadratic pencils, and damped modes."""

import exports
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from kinds_campaign import convected
from library import DEVICE
from numpy.testing import assert_allclose
from problems import path, path_values

import ritz

N = 300
K, SQUARES = path(N), np.sort(path_values(N))
A = convected(np.random.default_rng(0), 400, False)


@pytest.mark.parametrize("sigma", [0.3, 0.3 + 0.1j])
def test_a_singular_pencil_is_refused(sigma):
    holes = sp.diags(np.arange(A.shape[0]) > 0, dtype=float)
    with pytest.raises(ritz.InputError, match="pencil is singular"):
        ritz.eigs(A @ holes, 3, holes, sigma, device=DEVICE)


@pytest.mark.parametrize(("asked", "cause"), [({"sigma": 0}, "only 4 eigenvalues are finite"), ({}, "infinite")])
def test_infinite_values_are_refused(asked, cause):
    with pytest.raises(ritz.InputError, match=cause):
        ritz.eigs(A, 6, sp.diags(np.arange(A.shape[0]) < 4, dtype=float), device=DEVICE, **asked)


def test_rayleigh_damping_has_its_closed_form(command, tmp_path):
    omegas, damping = np.sqrt(SQUARES[:5]), 1e-3 * sp.identity(N) + 0.5 * K
    for name, a in {"k": K, "m": sp.identity(N), "c": damping}.items():
        scipy.io.mmwrite(tmp_path / f"{name}.mtx", a, precision=17)
    words = "modes", "k.mtx", "m.mtx", "--damping", "c.mtx", "-k", 5, "--device", DEVICE
    report, ratios = command(*words, "--vectors", "x.npy", "--json").report, (1e-3 / omegas + 0.5 * omegas) / 2
    assert_allclose(report["frequencies_hz"], omegas / (2 * np.pi), rtol=1e-8)
    assert_allclose(report["damping_ratios"], ratios, rtol=1e-6)
    assert_allclose(K @ np.load(tmp_path / "x.npy"), np.load(tmp_path / "x.npy") * omegas**2, atol=1e-9)
    assert f"{ratios[0]:.6g}" in command(*words, "--plot", "modes.svg").stdout


def test_held_unknowns_leave_the_damping_too():
    dashpots = sp.diags(np.isin(np.arange(N), [0, 40, 200]) * 0.05)
    held = ritz.modes(K, sp.identity(N), 4, damping=dashpots, fix=[0, 1], device=DEVICE)
    cut = ritz.modes(K.tocsr()[2:, 2:], sp.identity(N - 2), 4, damping=dashpots.tocsr()[2:, 2:], device=DEVICE)
    assert_allclose(held.eigenvalues, cut.eigenvalues, rtol=1e-7)
    assert not held.vectors[:2].any()


def test_dampers_are_matched_by_their_labels(tmp_path):
    labels, k = [(node, 1) for node in range(1, 13)], path(12).toarray()
    files = {
        "k": exports.abaqus(k, labels),
        "m": exports.abaqus(np.eye(12), labels),
        "c": exports.abaqus(np.array([[0.1]]), [(5, 1)]),
    }
    for name, text in files.items():
        (tmp_path / f"{name}.mtx").write_text(text)
    found = ritz.modes(tmp_path / "k.mtx", tmp_path / "m.mtx", 3, damping=tmp_path / "c.mtx", device=DEVICE)
    assert_allclose(found.eigenvalues, ritz.modes(k, np.eye(12), 3, damping=np.diag(0.1 * np.eye(12)[4])).eigenvalues)


def test_a_real_value_is_a_mode_of_its_own():
    found = ritz.modes(np.diag([4.0, 100]), np.eye(2), 2, damping=np.diag([5.0, 0]), device=DEVICE)
    assert_allclose(found.eigenvalues, [-1, -4])
    assert_allclose(found.damping_ratios, 1)
    assert "without oscillating" in found.notes[0]


def test_a_free_solid_has_six_rigid_modes():
    k, m = (sp.csr_matrix(ritz.read("solid:6x3x2", mass=mass)) for mass in (False, True))
    free = ritz.modes(k, m, 6, device=DEVICE)
    shapes = m @ free.vectors
    loose = k.toarray() - (shapes * free.eigenvalues) @ shapes.T
    damped = ritz.modes(loose, m, 8, damping=1e-3 / free.frequencies_hz[5] * loose, device=DEVICE)
    assert damped.kinds == ["rigid"] * 6 + ["elastic"] * 2
    assert_allclose(damped.frequencies_hz[6:], ritz.modes(k, m, 8).frequencies_hz[6:], rtol=1e-7)


def test_a_gyroscopic_problem_has_imaginary_values():
    spin = 0.01 * sp.diags([-1.0, 1.0], [-1, 1], (N, N))
    values, x = ritz.quadratic(K, spin, sp.identity(N), 8, 0.5j, device=DEVICE)
    assert_allclose(values.real, 0, atol=1e-10)
    assert_allclose(K @ x + spin @ x * values + x * values**2, 0, atol=1e-9)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"damping": sp.identity(5)}, "sizes differ"),
        ({"damping": K, "band": (0, 1)}, "not a band"),
        ({"damping": 1j * K}, "complex"),
    ],
)
def test_damped_modes_refuse(asked, cause):
    with pytest.raises(ritz.InputError, match=cause):
        ritz.modes(K, sp.identity(N), device=DEVICE, **asked)


@pytest.mark.parametrize("copies", [1, 3, 4, 9])
@pytest.mark.parametrize("turn", [1, np.exp(0.3j)], ids=["real", "complex"])
def test_a_block_of_arnoldi_finds_every_copy(copies, turn):
    order = 4500 // copies
    line = sp.diags([-0.5, np.arange(order) + 2.0, 0.01], [-1, 0, 1], (order, order))
    lowest = np.sort(np.linalg.eigvals(line.tocsr()[:60, :60].toarray()).real)
    a = turn * sp.kron(sp.identity(copies), line, "csr")
    values, x = ritz.eigs(a, 12, 2 * sp.identity(a.shape[0]), sigma=0, device=DEVICE)
    assert_allclose(values, turn * np.repeat(lowest, copies)[:12] / 2, rtol=1e-9)
    assert_allclose(a @ x, 2 * x * values, atol=1e-9)
    assert np.linalg.matrix_rank(x, 1e-3) == 12


@pytest.mark.parametrize("is_free", [False, True])
def test_damped_modes_of_a_square_sheet(is_free):
    side = path(50) - is_free * sp.diags(np.isin(np.arange(50), [0, 49]) * 1.0)
    k, squares = sp.kronsum(side, side, "csr"), np.linalg.eigvalsh(side.toarray())
    omegas = np.sqrt(abs(np.sort(np.add.outer(squares, squares), axis=None)[:12]))
    found = ritz.modes(k, sp.identity(2500), 12, damping=0.1 * k, device=DEVICE)
    assert found.rigid_body_modes == is_free
    assert_allclose(2 * np.pi * found.frequencies_hz, omegas, rtol=1e-8, atol=1e-7)
    assert_allclose(found.damping_ratios, 0.05 * omegas, atol=1e-7)


def test_a_hermitian_matrix_takes_a_complex_shifted_inverse():
    sigma = 1 + 0.1j
    a, inverse = K.astype(complex), np.linalg.inv(K.toarray() - sigma * np.eye(N))
    nearest = SQUARES[np.argsort(abs(SQUARES - sigma))[:3]]
    assert_allclose(ritz.eigs(a, 3, sigma=sigma, OPinv=inverse, device=DEVICE)[0], nearest)
