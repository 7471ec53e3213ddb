"""The Python package's stand-ins for SciPy, against SciPy."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from library import DEVICE
from numpy.testing import assert_allclose

import ritz


def banded(n, seed, shift=0.0, skew=0.0):
    rng = np.random.default_rng(seed)
    off = rng.uniform(0.2, 1, n - 1)
    return sp.diags([off * (1 - skew), np.linspace(0, 40, n) + shift, off], [-1, 0, 1], format="csr")


def operator(a):
    """It takes plain vectors only, and spoils them."""

    def matvec(x):
        assert x.ndim == 1
        y = a @ x
        x[:] = 7
        return y

    return spla.LinearOperator(a.shape, matvec, dtype=float)


def inverse(a):
    return spla.LinearOperator(a.shape, spla.splu(sp.csc_matrix(a)).solve, dtype=float)


def check_pairs(a, mass, values, vectors, limit=1e-9):
    weighted = vectors if mass is None else mass @ vectors
    assert abs(a @ vectors - weighted * values).max() <= limit * abs(a).max() * abs(vectors).max()


N = 400
A, DEFINITE, GENERAL = banded(N, 1, -19.7), banded(N, 2, 2.5), banded(N, 3, -15, skew=1.1)
M = sp.diags([0.2, 1, 0.2], [-1, 0, 1], shape=(N, N), format="csr")


@pytest.mark.parametrize("mass", [None, M[:40, :40]], ids=["plain", "mass"])
@pytest.mark.parametrize("sigma", [None, 3.3])
@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
def test_eigsh_picks_and_orders_as_scipy_does(which, sigma, mass):
    """It is small because ARPACK needs the whole space for some of these."""
    a = banded(40, 1, -19.7)
    arguments = {"k": 5, "M": mass, "sigma": sigma, "which": which, "ncv": 40}
    values, vectors = ritz.eigsh(a, device=DEVICE, **arguments)
    assert_allclose(values, spla.eigsh(a, **arguments)[0], rtol=1e-10)
    check_pairs(a, mass, values, vectors, 1e-11)
    assert_allclose(vectors.T @ (vectors if mass is None else mass @ vectors), np.eye(5), atol=1e-11)
    arguments["return_eigenvectors"] = False
    assert_allclose(ritz.eigsh(a, device=DEVICE, **arguments), spla.eigsh(a, **arguments), rtol=1e-10)


@pytest.mark.parametrize("which", ["LM", "LA", "SA", "BE", "SM"])
@pytest.mark.parametrize(
    ("mode", "a", "mass", "sigma"), [("normal", A, M, 3.3), ("cayley", A, M, 3.3), ("buckling", DEFINITE, A, 1.9)]
)
def test_eigsh_modes(mode, a, mass, sigma, which):
    spectrum = np.sort(scipy.linalg.eigvals(a.toarray(), mass.toarray()).real)
    images = {"normal": 1, "cayley": spectrum + sigma, "buckling": spectrum}[mode] / (spectrum - sigma)
    order = np.argsort(abs(images) if which[1] == "M" else images)
    picks = {"L": order[-4:], "S": order[:4], "B": order[[0, 1, -2, -1]]}[which[0]]
    values, vectors = ritz.eigsh(a, 4, mass, sigma, which, mode=mode, device=DEVICE)
    assert_allclose(values, spectrum[np.sort(picks)], rtol=1e-9)
    check_pairs(a, mass, values, vectors)
    assert_allclose(vectors.T @ (a if mode == "buckling" else mass) @ vectors, np.eye(4), atol=1e-10)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"M": M},
        {"M": operator(M)},
        {"M": operator(M), "Minv": inverse(M)},
        {"sigma": 3.3},
        {"sigma": 3.3, "OPinv": inverse(A - 3.3 * sp.identity(N))},
        {"sigma": 3.3, "M": operator(M), "OPinv": inverse(A - 3.3 * M), "which": "LA"},
    ],
    ids=" ".join,
)
def test_eigsh_with_operators(arguments):
    mass = M if "M" in arguments else None
    values, vectors = ritz.eigsh(operator(A), 4, device=DEVICE, **arguments)
    assert_allclose(values, spla.eigsh(A, 4, mass, arguments.get("sigma"), arguments.get("which", "LM"))[0], rtol=1e-9)
    check_pairs(A, mass, values, vectors)


@pytest.mark.parametrize(
    "kind", [sp.coo_matrix, sp.csc_array, sp.lil_matrix, sp.dia_matrix, np.asfortranarray, np.ndarray.tolist]
)
def test_kinds_of_matrix(kind):
    a = np.array([[2, -1, 0], [-1, 2, -1], [0, -1, 2]])
    values = ritz.eigsh(kind(a), np.int64(2), device=DEVICE)[0]
    assert values.dtype == np.float64
    assert_allclose(values, [2, 2 + np.sqrt(2)])


def test_float32_gives_float32():
    single = A.astype(np.float32)
    for a in (single, spla.LinearOperator(A.shape, lambda x: single @ x.astype(np.float32), dtype=np.float32)):
        values, vectors = ritz.eigsh(a, 3, device=DEVICE)
        assert values.dtype == vectors.dtype == np.float32
        assert_allclose(values, spla.eigsh(A, 3)[0], rtol=1e-5)


def test_both_ends_of_one_repeated_value_are_orthogonal():
    vectors = ritz.eigsh(sp.identity(50), 4, which="BE", device=DEVICE)[1]
    assert_allclose(vectors.T @ vectors, np.eye(4), atol=1e-12)


def test_scipys_handler_catches_no_convergence_with_the_pairs_that_passed():
    a = sp.diags(np.r_[np.linspace(0, 1, 20000), 8, 9])
    with pytest.raises(spla.ArpackNoConvergence, match="2 of 6") as caught:
        ritz.eigsh(a, maxiter=2, device=DEVICE)
    assert_allclose(caught.value.eigenvalues, [8, 9])
    check_pairs(a.tocsr(), None, *caught.value.result)


@pytest.mark.parametrize(
    ("a", "arguments", "cause"),
    [
        (A, {"k": 0}, "between 1"),
        (A, {"k": N + 1}, "between 1"),
        (A, {"which": "LR"}, "which"),
        (A, {"M": M[:5, :5]}, "M has shape"),
        (A, {"OPinv": A}, "OPinv"),
        (A, {"v0": np.ones(3)}, "v0"),
        (A, {"device": "tpu"}, "no device"),
        (A[:, :7], {}, "square"),
        (A * 1j, {}, "not Hermitian"),
        (A * np.nan, {}, "NaN|nan|finite"),
        (GENERAL, {}, "not symmetric"),
    ],
)
def test_eigsh_refusals(a, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        ritz.eigsh(a, **{"device": DEVICE} | arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"lower": False},
        {"subset_by_index": [2, 5]},
        {"subset_by_index": [57, 59]},
        {"subset_by_index": [20, 40]},
        {"subset_by_value": [-np.inf, -1]},
        {"subset_by_value": [1e9, 2e9]},
        {"type": 2},
        {"type": 3},
    ],
    ids=str,
)
@pytest.mark.parametrize("generalized", [False, True])
def test_eigh(arguments, generalized):
    rng = np.random.default_rng(4)
    a, b = rng.standard_normal((60, 60)), rng.standard_normal((60, 60)) + 30 * np.eye(60) if generalized else None
    values, vectors = ritz.eigh(a, b, device=DEVICE, **arguments)
    wanted, wanted_vectors = scipy.linalg.eigh(a, b, **arguments)
    assert_allclose(values, wanted, rtol=1e-10)
    assert_allclose(vectors * np.sign(np.sum(vectors * wanted_vectors, axis=0)), wanted_vectors, atol=1e-9)
    assert_allclose(ritz.eigh(a, b, eigvals_only=True, device=DEVICE, **arguments), wanted, rtol=1e-10)


def test_eigh_of_stacks_and_of_nothing():
    stack = np.random.default_rng(5).standard_normal((2, 3, 4, 4))
    values, vectors = ritz.eigh(stack, device=DEVICE)
    assert_allclose(values, np.linalg.eigvalsh(stack), rtol=1e-12)
    assert vectors.shape == stack.shape
    assert [x.shape for x in ritz.eigh(np.empty((0, 0)), device=DEVICE)] == [(0,), (0, 0)]


@pytest.mark.parametrize("b", [np.diag([1, -1, 1]), np.diag([1, 0, 1])])
def test_eigh_needs_a_definite_b(b):
    with pytest.raises(np.linalg.LinAlgError):
        ritz.eigh(np.eye(3), b, device=DEVICE)


@pytest.mark.parametrize("as_operator", [False, True])
@pytest.mark.parametrize(
    "arguments",
    [
        *({"which": which} for which in ("LM", "SM", "LR", "SR", "LI")),
        {"sigma": 3.3},
        {"sigma": 3.3, "which": "LR"},
        {"sigma": 3.3, "OPinv": inverse(GENERAL - 3.3 * sp.identity(N))},
        {"sigma": 3.3 + 0.2j, "OPpart": "i"},
        {"sigma": 3.3 + 0.2j},
        {"M": M},
        {"M": M, "sigma": 3.3},
    ],
    ids=lambda arguments: " ".join(f"{key}={str(value)[:9]}" for key, value in arguments.items()),
)
def test_eigs(arguments, as_operator):
    mass, sigma, which = arguments.get("M"), arguments.get("sigma"), arguments.get("which", "LM")
    a = GENERAL
    spectrum = scipy.linalg.eigvals(a.toarray() if mass is None else np.linalg.solve(mass.toarray(), a.toarray()))

    def merits(w):
        if sigma is not None:
            near, far = 1 / (w - sigma), 1 / (w - np.conj(sigma))
            w = (near - far) / 2j if arguments.get("OPpart") else (near + far) / 2
        sizes = {"M": abs(w), "R": w.real, "I": abs(w.imag)}[which[1]]
        return sizes if which[0] == "L" else -sizes

    values, vectors = ritz.eigs(operator(a) if as_operator else a, 5, device=DEVICE, **arguments)
    assert values.dtype == vectors.dtype == complex
    assert_allclose(merits(values), np.sort(merits(spectrum))[:-6:-1], rtol=1e-7)
    check_pairs(a, mass, values, vectors, 1e-8)
    assert_allclose(np.linalg.norm(vectors, axis=0), 1)


def test_eigs_parts_the_values_that_a_complex_shift_maps_to_one():
    """The real part of 1 / (w - i) is the same at 2 and at 1/2."""
    assert_allclose(
        np.sort(ritz.eigs(sp.diags(np.r_[1, 2, 0.5, 9:50]), 3, sigma=1j, device=DEVICE)[0].real), [0.5, 1, 2]
    )


def test_large_operators_are_inverted_by_iteration():
    n = 2100
    a, mass = sp.diags(np.r_[np.linspace(1, 2, n - 2), 20, 30]), sp.diags(np.linspace(3, 2, n))
    wanted = a.diagonal()[-2:] / mass.diagonal()[-2:]
    assert_allclose(ritz.eigsh(a, 2, operator(mass), device=DEVICE)[0], wanted)
    assert_allclose(ritz.eigs(operator(a), 2, sigma=31, device=DEVICE)[0], [30, 20])


def test_eigs_keeps_the_vectors_of_a_repeated_pair_apart():
    a = sp.block_diag([[[1, 2], [-2, 1]]] * 2 + [[[0.5]]] * 3, format="csr")
    values, vectors = ritz.eigs(a, 4, device=DEVICE)
    check_pairs(a, None, values, vectors)
    assert np.linalg.matrix_rank(vectors) == 4


SYSTEMS = {"cg": DEFINITE, "minres": A, "bicgstab": banded(N, 6, 2, 1.5), "gmres": banded(N, 6, 2, 1.5)}
B = np.cos(np.arange(N))


@pytest.mark.parametrize("wrap", [lambda a: a, lambda a: a.toarray(), operator], ids=["sparse", "dense", "operator"])
@pytest.mark.parametrize("name", SYSTEMS)
def test_linear_solvers(name, wrap):
    solve, a = getattr(ritz, name), SYSTEMS[name]
    for preconditioner in (None, wrap(sp.diags(1 / (1 + abs(a.diagonal()))))):
        x, info = solve(wrap(a), B.reshape(N, 1), rtol=1e-9, M=preconditioner, device=DEVICE)
        assert (info, x.shape) == (0, (N,))
        assert np.linalg.norm(B - a @ x) <= 1e-9 * np.linalg.norm(B)
    assert np.array_equal(solve(wrap(a), B, x, maxiter=1, device=DEVICE)[0], x)
    assert solve(wrap(a), B, rtol=1e-12, maxiter=2, device=DEVICE)[1] == 2
    x, info = solve(wrap(a), 0 * B, device=DEVICE)
    assert (info, abs(x).max()) == (0, 0)


@pytest.mark.parametrize("name", ["cg", "minres", "bicgstab"])
def test_the_callback_sees_scipys_iterates(name):
    ours, theirs = [], []
    getattr(ritz, name)(SYSTEMS[name], B, maxiter=4, callback=ours.append, device=DEVICE)
    tolerance = {} if name == "minres" else {"atol": 0}
    getattr(spla, name)(SYSTEMS[name], B, maxiter=4, callback=lambda x: theirs.append(x.copy()), **tolerance)
    assert_allclose(ours, theirs, atol=1e-10)


@pytest.mark.parametrize(("kind", "calls"), [("x", 3), ("pr_norm", 15), ("legacy", 3)])
def test_gmres_counts_as_scipy_does(kind, calls):
    ours, theirs, a = [], [], SYSTEMS["gmres"]
    arguments = {"restart": 5, "maxiter": 3, "callback_type": kind, "atol": 0}
    x, info = ritz.gmres(a, B, callback=ours.append, device=DEVICE, **arguments)
    if kind == "legacy":  # SciPy 1.10 drops a cycle that is cut short
        arguments |= {"restart": 3, "maxiter": 1, "callback_type": "pr_norm"}
    wanted = spla.gmres(a, B, callback=lambda seen: theirs.append(np.copy(seen)), **arguments)[0]
    assert (info, len(ours)) == (3, calls)
    assert_allclose(x, wanted, atol=1e-10)
    assert_allclose(ours[-1], theirs[-1], atol=1e-10)


def test_the_other_arguments_of_the_linear_solvers():
    x, info = ritz.minres(DEFINITE, B, shift=9.1, rtol=1e-9, check=True, device=DEVICE)
    assert info == 0
    assert_allclose(DEFINITE @ x - 9.1 * x, B, atol=1e-7)
    assert 1e-6 < np.linalg.norm(B - DEFINITE @ ritz.cg(DEFINITE, B, rtol=0, atol=0.1, device=DEVICE)[0]) <= 0.1
    assert ritz.cg(DEFINITE, B, "Mb", M=inverse(DEFINITE), maxiter=1, device=DEVICE)[1] == 0
    assert ritz.cg(DEFINITE, B, M="jacobi", maxiter=12, device=DEVICE)[1] == 0
    with pytest.raises(ValueError, match="non-symmetric"):
        ritz.minres(GENERAL, B, check=True, device=DEVICE)
    with pytest.raises(ValueError, match="b has shape"):
        ritz.cg(DEFINITE, B[1:], device=DEVICE)
