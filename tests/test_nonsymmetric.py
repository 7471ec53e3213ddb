"""Arnoldi and the dense solver, against LAPACK through NumPy and against known spectra."""

import ctypes as c

import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from library import RitzError

KEYS = {
    "smallest": lambda z, shift: z.real,
    "largest": lambda z, shift: -z.real,
    "magnitude": lambda z, shift: -abs(z),
    "nearest": lambda z, shift: abs(z - shift),
}


def scattered(n, seed):
    rng = np.random.default_rng(seed)
    return sp.random(n, n, min(1, 5 / n), "csr", random_state=rng, data_rvs=rng.standard_normal) + sp.diags(
        rng.normal(0, 2, n)
    )


def convection(side, winds=(0.03, 0.02)):
    lines = [sp.diags([-1.0 - w, 2, -1 + w], [-1, 0, 1], (side, side)) for w in winds]
    waves = np.cos(np.arange(1, side + 1) * np.pi / (side + 1))
    spectrum = np.add.outer(*[2 - 2 * np.sqrt(1 - w * w + 0j) * waves for w in winds])
    return sp.kronsum(*lines, format="csr"), spectrum.ravel()


def complex_pairs(answer):
    values = answer.values + 1j * answer.imaginary
    vectors = answer.vectors.astype(complex)
    for i in np.flatnonzero(answer.imaginary > 0):
        run = np.flatnonzero(answer.values == answer.values[i])
        partner = run[0] + run[-1] - i
        assert values[partner] == values[i].conjugate()
        vectors[:, i] = answer.vectors[:, partner] + 1j * answer.vectors[:, i]
        vectors[:, partner] = vectors[:, i].conjugate()
    return values, vectors


def expect(answer, a, spectrum, k, which, shift=0.0, accuracy=1e-7):
    values, vectors = complex_pairs(answer)
    assert len(values) in (k, k + 1)
    assert np.array_equal(values, np.sort(values))
    assert np.array_equal(values, np.sort(values.conjugate()))
    assert np.allclose(np.linalg.norm(vectors, axis=0), 1)
    size = abs(spectrum).max()
    assert np.all(np.linalg.norm(a @ vectors - vectors * values, axis=0) <= 1e-8 * abs(values) + 1e-13 * size)
    keys = np.sort(KEYS[which](spectrum, shift))[: len(values)]
    assert np.allclose(np.sort(KEYS[which](values, shift)), keys, rtol=0, atol=accuracy * size)


@pytest.mark.parametrize("method", ["arnoldi", "dense"])
@pytest.mark.parametrize("which", KEYS)
@pytest.mark.parametrize(("n", "k"), [(1, 1), (2, 1), (3, 3), (12, 11), (52, 5), (75, 25), (300, 1), (300, 8)])
def test_random_matrices(ritz, n, k, which, method):
    a = scattered(n, n + k)
    answer = ritz.eig(a, k=k, which=which, method=method, shift=0.3, nonsymmetric=True)
    assert answer.method.startswith(method)
    expect(answer, a, np.linalg.eigvals(a.toarray()), k, which, 0.3)


@pytest.mark.parametrize("which", KEYS)
@pytest.mark.parametrize("winds", [(0.03, 0.02), (0.02, 0.02)])
def test_crowded_and_double_values(ritz, winds, which):
    a, spectrum = convection(70, winds)
    answer = ritz.eig(a, k=10, which=which, shift=1.0)
    assert (answer.method[:7], answer.completeness) == ("arnoldi", "probe")
    assert "not symmetric" in answer.notes
    expect(answer, a, spectrum, 10, which, 1.0)


@pytest.mark.parametrize("which", ["largest", "magnitude"])
@pytest.mark.parametrize("outlier", [7.9995 + 0.01j, 4 + 6.95j, 7 + 1j, -8.01 + 0.001j])
def test_the_polynomial_neither_hides_nor_favours_a_complex_value(ritz, outlier, which):
    a, spectrum = convection(70)
    corner = [[outlier.real, outlier.imag], [-outlier.imag, outlier.real]]
    a = sp.block_diag([a, corner], format="csr")
    expect(ritz.eig(a, k=8, which=which), a, np.append(spectrum, [outlier, outlier.conjugate()]), 8, which)


@pytest.mark.parametrize("winds", [(2, 0.5), (3, 2)])
def test_a_power_serves_a_spectrum_off_the_real_axis(ritz, winds):
    a, spectrum = convection(90, winds)
    answer = ritz.eig(a, k=12, which="magnitude")
    expect(answer, a, spectrum, 12, "magnitude", accuracy=1e-10)
    assert answer.iterations < 20


@pytest.mark.parametrize("which", KEYS)
def test_every_copy_is_found(ritz, which):
    part = scattered(90, 1)
    a = sp.block_diag([part] * 5, format="csr")
    answer = ritz.eig(a, k=12, which=which, method="arnoldi")
    expect(answer, a, np.repeat(np.linalg.eigvals(part.toarray()), 5), 12, which)
    assert np.linalg.svd(answer.vectors, compute_uv=False)[-1] > 1e-4


@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize("which", KEYS)
def test_multiples_of_the_identity(ritz, value, which):
    answer = ritz.eig(value * sp.identity(400, format="csr"), k=7, which=which, method="arnoldi", shift=1.0)
    assert np.allclose(answer.values, [value] * 7, rtol=1e-12, atol=1e-15)


def test_equal_real_parts_nest(ritz):
    a = scipy.linalg.block_diag(*[[[1.0, w], [-w, 1.0]] for w in (2, 1, 2)], [[1.0]])
    answer = ritz.eig(a, which="all")
    assert np.allclose(answer.imaginary, [-2, -2, -1, 0, 1, 2, 2])
    expect(answer, a, np.linalg.eigvals(a), 7, "smallest")


@pytest.mark.parametrize("which", ["largest", "nearest"])
def test_the_zero_value_of_a_markov_generator(ritz, which):
    rates = abs(scattered(400, 2)) + sp.diags([1.0, 1.0], [1, -399], (400, 400))
    a = (rates - sp.diags(np.ravel(rates.sum(axis=1)))).T.tocsr()
    for k in (1, 4):
        expect(ritz.eig(a, k=k, which=which, method="arnoldi"), a, np.linalg.eigvals(a.toarray()), k, which)


@pytest.mark.parametrize("factor", ["mumps", "dense"])
@pytest.mark.parametrize("offset", [0, 1e-13])
def test_a_shift_on_an_eigenvalue(ritz, offset, factor):
    a = sp.diags([np.arange(400.0), np.ones(399)], [0, 1], format="csr")
    answer = ritz.eig(a, k=5, which="nearest", shift=100 + offset, method="arnoldi", factor=factor, nonsymmetric=True)
    assert answer.factorizations >= 1
    expect(answer, a, np.arange(400.0), 5, "nearest", 100, 1e-10)


def test_penalty_rows_do_not_pass_wrong_small_values(ritz):
    a, _ = convection(25)
    wanted = np.sort(np.linalg.eigvals(a[25:, 25:].toarray()))[:4].real
    a += sp.diags(1e30 * (np.arange(625) < 25))
    assert np.allclose(ritz.eig(a, k=4, which="nearest", method="arnoldi").values, wanted, rtol=1e-8)
    with pytest.raises(RitzError, match="not converged"):
        ritz.eig(a, k=4, method="arnoldi", max_iterations=100)


@pytest.mark.parametrize("scale", [1e-200, 1e292])
@pytest.mark.parametrize("form", ["arnoldi", "dense", "callback"])
def test_extreme_scales(ritz, scale, form):
    a = scattered(200, 3)
    given = sla.aslinearoperator(a * scale) if form == "callback" else a * scale
    answer = ritz.eig(given, which="magnitude", method=form.replace("callback", "auto"), nonsymmetric=True)
    answer.values, answer.imaginary = answer.values / scale, answer.imaginary / scale
    expect(answer, a, np.linalg.eigvals(a.toarray()), 6, "magnitude")


def test_a_callback_with_its_shifted_inverse(ritz):
    a, spectrum = convection(30)
    inverse = sla.LinearOperator(a.shape, sla.splu((a - 2 * sp.identity(900)).tocsc()).solve)
    given = {"which": "nearest", "shift": 2.0, "nonsymmetric": True}
    expect(ritz.eig(sla.aslinearoperator(a), inverses=(inverse, None), **given), a, spectrum, 6, "nearest", 2.0)
    expect(ritz.eig(sla.aslinearoperator(a), **given), a, spectrum, 6, "nearest", 2.0)


def test_the_whole_spectrum(ritz):
    a = np.random.default_rng(4).normal(size=(150, 150))
    answer = ritz.eig(a, which="all")
    assert (answer.method[:5], answer.completeness) == ("dense", "full")
    expect(answer, a, np.linalg.eigvals(a), 150, "smallest")
    values = ritz.eig(sla.aslinearoperator(a), which="all", values_only=True, nonsymmetric=True)
    assert np.allclose(values.values, answer.values)
    assert "traces" in values.notes


def test_rounding_bounds_show_sensitive_values(ritz):
    turn = np.array([[0.6, 0.8], [-0.8, 0.6]])
    answer = ritz.eig(turn @ [[1, 1e4], [0, 2]] @ turn.T, which="all")
    assert 1e-8 < answer.bounds.min() < 1e-6
    assert "far from normal" in answer.notes


def line(lower, diagonal, upper):
    spectrum = scipy.linalg.eigvalsh_tridiagonal(diagonal, np.sqrt(lower * upper))
    return sp.diags([lower, diagonal, upper], [-1, 0, 1], format="csr"), spectrum + 0j


def varying_wind():
    """Its vectors are so local that D y alone is mostly rounding."""
    x = np.linspace(0, 1, 59)
    lines, spectra = zip(*(line(-1 - w, np.full(60, 2.0), w - 1) for w in (0.8 * x, 0.8 * np.cos(3 * x))), strict=True)
    return sp.kronsum(*lines, format="csr"), np.add.outer(*spectra).ravel()


def varying_spin():
    """The same with complex values."""
    a, spectrum = line(np.full(199, 1.0), np.arange(200.0) / 50, np.full(199, 0.2))
    return sp.kronsum([[0, 0.3], [-0.3, 0]], a, format="csr"), np.r_[spectrum + 0.3j, spectrum - 0.3j]


def swirl():
    """No similarity makes it symmetric, and one that takes out the mean wind makes LAPACK right."""
    x, y = (grid.ravel() for grid in np.meshgrid(np.linspace(-0.1, 0.1, 60), np.linspace(-0.1, 0.1, 10)))
    slopes = [sp.diags([-1.0, 1], [-1, 1], (n, n)) for n in (60, 10)]
    a = sp.kronsum(*(2 * sp.identity(d.shape[0]) - abs(d) for d in slopes))
    a += sp.diags(0.8 + y) @ sp.kron(sp.identity(10), slopes[0]) - sp.diags(x) @ sp.kron(slopes[1], sp.identity(60))
    d = np.tile(3.0 ** np.arange(60), 10)
    return a.tocsr(), np.linalg.eigvals(a.toarray() * d / d[:, None])


def held_walls():
    a, spectrum = convection(40, (0.6, 0.4))
    return sp.bmat([[a, -sp.eye(1600, 40)], [None, sp.identity(40)]], format="csr"), np.r_[spectrum, np.ones(40)]


FAR_FROM_NORMAL = {
    "strong wind": lambda: convection(70, (0.7, 0.5)),
    "wind that oscillates": lambda: convection(40, (2, 0.5)),
    "toeplitz past the range of float64": lambda: line(np.ones(2999), np.ones(3000), np.full(2999, 0.25)),
    "upwind": lambda: (sp.diags([-1, np.linspace(1, 2, 300)], [-1, 0], (300, 300)), np.linspace(1, 2, 300)),
    **{make.__name__: make for make in (varying_wind, varying_spin, swirl, held_walls)},
}


@pytest.mark.parametrize("which", ["magnitude", "nearest"])
@pytest.mark.parametrize("name", FAR_FROM_NORMAL)
def test_balancing_gives_the_true_values(ritz, name, which):
    a, spectrum = FAR_FROM_NORMAL[name]()
    asked = {"which": which, "shift": 1.37, "method": "arnoldi", "nonsymmetric": True}
    answer = ritz.eig(a, **asked)
    assert "balanced" in answer.notes
    expect(answer, a, spectrum, 6, which, 1.37, 1e-10)
    assert np.allclose(ritz.eig(a, values_only=True, **asked).values, answer.values)


@pytest.mark.parametrize("values_only", [False, True])
def test_the_whole_spectrum_far_from_normal(ritz, values_only):
    a, spectrum = line(np.ones(199), np.ones(200), np.full(199, 0.25))
    answer = ritz.eig(a.toarray(), which="all", values_only=values_only)
    assert np.allclose(answer.values + 1j * answer.imaginary, spectrum, rtol=0, atol=1e-12)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(200, 200)))[0]
    with pytest.raises(RitzError, match=r"not converged.*far from normal"):
        ritz.eig(turn @ a @ turn.T, which="all", values_only=values_only)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-8])
@pytest.mark.parametrize(("which", "k"), [("magnitude", 6), ("largest", 1), ("nearest", 1)])
def test_pseudo_eigenvalues_of_a_callback_do_not_pass(ritz, which, k, tolerance):
    a, _ = line(np.full(299, 1.3), np.full(300, 3.0), np.full(299, 0.7))
    inverse = sla.LinearOperator(a.shape, sla.splu((a - 3.92 * sp.identity(300)).tocsc()).solve)
    asked = {"which": which, "k": k, "tolerance": tolerance, "shift": 3.92, "nonsymmetric": True, "method": "arnoldi"}
    with pytest.raises(RitzError, match=r"not converged.*far from normal") as caught:
        ritz.eig(sla.aslinearoperator(a), inverses=(inverse if which == "nearest" else None, None), **asked)
    assert len(caught.value.partial.values) == 0


def test_grcar(ritz):
    def grcar(n):
        return sp.diags([-1.0, 1, 1, 1, 1], [-1, 0, 1, 2, 3], (n, n), format="csr")

    expect(ritz.eig(grcar(40), which="magnitude"), grcar(40), np.linalg.eigvals(grcar(40).toarray()), 6, "magnitude")
    with pytest.raises(RitzError, match=r"not converged.*far from normal"):
        ritz.eig(grcar(300), which="magnitude")


@pytest.mark.parametrize("method", ["arnoldi", "dense"])
@pytest.mark.parametrize("value", [0, -1])
def test_a_double_value_with_one_vector_is_right_to_half_the_digits(ritz, value, method):
    turn = np.linalg.qr(np.random.default_rng(1).normal(size=(120, 120)))[0]
    a = turn @ scipy.linalg.block_diag([[value, 1], [0, value]], np.diag(np.linspace(1, 3, 118))) @ turn.T
    answer = ritz.eig(a, k=3, method=method)
    assert np.allclose(answer.values + 1j * answer.imaginary, [value, value, 1], rtol=0, atol=3e-7)


def test_repeated_values_and_exact_jordan_blocks_pass(ritz):
    rng = np.random.default_rng(2)
    assert np.sum(abs(ritz.eig(rng.normal(size=(200, 3)) @ rng.normal(size=(3, 200)), which="all").values) > 1e-9) == 3
    jordan = sp.diags([2.0, 1.0], [0, 1], (100, 100))
    assert np.allclose(ritz.eig(jordan, nonsymmetric=True).values, 2, rtol=1e-12)


def test_auto_goes_dense_where_arnoldi_cannot_converge(ritz):
    ring = sp.diags([1.0, 1.0], [1, -399], (400, 400), format="csr")
    answer = ritz.eig(ring, k=2, which="magnitude")
    assert answer.method.startswith("dense")
    assert np.allclose(np.hypot(answer.values, answer.imaginary), 1)


def test_the_same_seed_gives_the_same_bits_and_any_seed_the_same_vectors(ritz):
    a = scattered(300, 5)
    first, again, other = (ritz.eig(a, which="magnitude", seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.vectors, again.vectors)
    assert not np.array_equal(first.vectors, other.vectors)
    assert np.allclose(first.vectors, other.vectors, atol=1e-6)


def test_what_has_converged_survives_a_limit_and_an_interruption(ritz):
    a = sp.block_diag([convection(60)[0], [[50, 3], [-3, 50]]], format="csr")
    calls = []
    stop = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p)(lambda *_: calls.append(0) or len(calls) > 40)
    for status, more in (
        ("not converged", {"max_iterations": 2}),
        ("interrupted", {"progress": c.cast(stop, c.c_void_p)}),
    ):
        with pytest.raises(RitzError, match=f"{status}.*2 of 6") as caught:
            ritz.eig(a, which="magnitude", **more)
        assert np.allclose(complex_pairs(caught.value.partial)[0], [50 - 3j, 50 + 3j])
        assert caught.value.partial.completeness == "none"


@pytest.mark.parametrize(
    "asked", [{"method": "lanczos"}, {"method": "chebyshev"}, {"method": "shift-invert"}, {"certify": True}]
)
def test_what_needs_symmetry_names_an_entry(ritz, asked):
    with pytest.raises(RitzError, match=r"bad input.*symmetric.*\(1, 2\)"):
        ritz.eig(convection(5)[0], **asked)


def test_the_command(command, tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.csr_matrix([[0, 2.0, 0], [-2, 0, 0], [0, 1, 1]]))
    report = command("eig", "a.mtx", "-k", 1, "--which", "magnitude", "--json").report
    assert np.allclose(report["imaginary"], [-2, 2])
    scipy.io.mmwrite(tmp_path / "half.mtx", sp.csr_matrix([[1.0, 0], [2, 1]]))
    assert "--mirror" in command("eig", "half.mtx", "--method", "arnoldi", status=2).stderr
    report = command("eig", "half.mtx", "--method", "arnoldi", "--mirror", "--json").report
    assert np.allclose(report["eigenvalues"], [-1, 3])
