"""Complex problems through the command, and at the sizes where other kernels take over."""

import numpy as np
import pytest
import scipy.io
import scipy.linalg as la
import scipy.sparse as sp
from kinds_campaign import assert_most_wanted, convected, magnetic, noise
from library import DEVICE, RitzError
from numpy.testing import assert_allclose
from problems import dense

import ritz as package

RNG = np.random.default_rng(0)
H, GENERAL = magnetic(RNG, 500), convected(RNG, 400, True)


def torus(side, twists):
    """A periodic grid with a phase along each axis, and its values."""
    rings = [
        sp.csr_matrix((np.full(side, np.exp(1j * t)), (np.arange(side), np.roll(np.arange(side), 1)))) for t in twists
    ]
    hops, waves = sp.kronsum(*rings), [2 * np.cos(2 * np.pi * np.arange(side) / side + t) for t in twists]
    return (hops + hops.T.conj()).tocsr(), np.sort(np.add.outer(*waves), axis=None)


@pytest.mark.parametrize("method", ["auto", "lanczos", "shift-invert", "chebyshev", "dense", "two-stage", "lobpcg"])
def test_each_method_of_the_command(command, tmp_path, method):
    scipy.io.mmwrite(tmp_path / "h.mtx", H, precision=17)
    report = command("eig", "h.mtx", "-k", 7, "--method", method, "--vectors", "x.npy", "--json").report
    x = np.load(tmp_path / "x.npy")
    assert_allclose(report["eigenvalues"], la.eigvalsh(dense(H))[:7], rtol=1e-9)
    assert_allclose(H @ x, x * report["eigenvalues"], atol=1e-8)
    assert command("eig", "h.mtx", "-k", 7, "--start", "x.npy", "--json").report["converged"]


@pytest.mark.parametrize(("text", "shift"), [("0.5+0.1j", 0.5 + 0.1j), ("(1-2e-1i)", 1 - 0.2j), ("-1j", -1j)])
@pytest.mark.parametrize("a", [GENERAL, GENERAL.real], ids=["complex", "real"])
def test_a_complex_shift(command, tmp_path, a, text, shift):
    scipy.io.mmwrite(tmp_path / "a.mtx", a, precision=17)
    report = command("eig", "a.mtx", "-k", 4, f"--near={text}", "--json").report
    assert_most_wanted(
        report["eigenvalues"] + 1j * np.array(report["imaginary"]), la.eigvals(dense(a)), lambda w: abs(w - shift), 4
    )


@pytest.mark.parametrize("text", ["1+2", "1+j2", "j", "1+2jj", "(1+2j", "1+nanj"])
def test_a_bad_shift_is_refused(command, text):
    assert "0.1+0.02j" in command("eig", "poisson:3", "--near", text, status=2).stderr


@pytest.mark.parametrize(("a", "is_complex"), [(GENERAL, False), (GENERAL.real, True)], ids=["matrix", "vectors"])
def test_solve_and_svd_write_complex_vectors(command, tmp_path, a, is_complex):
    b = noise(RNG, (a.shape[0], 2), is_complex)
    scipy.io.mmwrite(tmp_path / "a.mtx", a, precision=17)
    np.save(tmp_path / "b.npy", b)
    command("solve", "a.mtx", "--rhs", "b.npy", "--out", "x.npy", "--device", DEVICE)
    assert_allclose(a @ np.load(tmp_path / "x.npy"), b, atol=1e-6)
    values = command("svd", "a.mtx", "-k", 3, "--left", "u.npy", "--right", "v.npy", "--json").report["singular_values"]
    assert_allclose(a @ np.load(tmp_path / "v.npy"), np.load(tmp_path / "u.npy") * values, atol=1e-7)


@pytest.mark.parametrize("order", [1, 2, 33, 130, 700] + [2500] * (DEVICE != "cpu"))
def test_the_two_stage_solver(ritz, order):
    a = noise(RNG, (order, order), True)
    a += a.T.conj()
    answer = ritz.eig(a, which="all", method="two-stage")
    assert_allclose(answer.values, la.eigvalsh(a), atol=1e-13 * order)
    assert_allclose(a @ answer.vectors, answer.vectors * answer.values, atol=1e-13 * order)


@pytest.mark.parametrize("asked", [{"sigma": 0.3}, {"which": "SA"}], ids=str)
def test_a_large_lattice(asked):
    a, spectrum = torus(270, (0.004, 0.009))
    values, x = package.eigsh(a, 5, tol=1e-9, device=DEVICE, **asked)
    assert_allclose(values, np.sort(spectrum[np.argsort(abs(spectrum - asked.get("sigma", -4)))[:5]]), rtol=1e-10)
    assert_allclose(a @ x, x * values, atol=1e-8)


def test_a_row_that_reaches_all_others():
    n = 9000
    spokes = sp.csr_matrix((np.exp(1j * np.arange(1, n)), (np.zeros(n - 1), np.arange(1, n))), (n, n))
    assert_allclose(package.eigsh(spokes + spokes.T.conj(), 1, which="LA", device=DEVICE)[0], np.sqrt(n - 1))


def test_a_stack_has_the_phases_of_single_calls():
    a = noise(RNG, (4, 9, 9), True)
    assert_allclose(package.eigh(a, device=DEVICE)[1], [package.eigh(one, device=DEVICE)[1] for one in a], atol=1e-10)


def test_a_factorization_counts_the_negative_values():
    a = H - 1.5 * sp.identity(H.shape[0])
    assert package.factorize(a, device=DEVICE).negative == (la.eigvalsh(dense(a)) < 0).sum()


def test_what_is_not_hermitian_is_named_so(ritz):
    with pytest.raises(package.InputError, match="mass matrix is not Hermitian: diagonal entry"):
        package.eigsh(H, M=sp.identity(H.shape[0]) + 0.01j * abs(H), device=DEVICE)
    with pytest.raises(RitzError, match="needs a Hermitian matrix"):
        ritz.eig(GENERAL, certify=True)


def test_a_tight_tolerance_inside_a_lattice_takes_few_factorizations(command, tmp_path):
    step, phases = sp.eye(100, k=1), sp.diags(np.exp(0.1j * np.pi * np.arange(100)))
    hops = sp.kron(step, sp.identity(100)) + sp.kron(phases, step)
    a = sp.csr_matrix(hops + hops.T.conj() + sp.diags(np.random.default_rng(0).uniform(-0.1, 0.1, 10000)))
    sp.save_npz(tmp_path / "a.npz", a)
    report = command("eig", "a.npz", "-k", 20, "--near", 0, "--tol", 1e-12, "--json").report
    assert report["completeness"] == "inertia"
    assert report["factorizations"] <= 8
