"""CuPy and PyTorch arrays, where those packages are installed."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose

import ritz
from ritz import _library


class CuPy:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.sparse = pytest.importorskip("cupyx.scipy.sparse")

    def give(self, a):
        return self.sparse.csr_matrix(a) if sp.issparse(a) else self.cupy.asarray(a)

    def take(self, a):
        assert isinstance(a, self.cupy.ndarray)
        return a.get()


class Torch:
    def __init__(self):
        self.torch = pytest.importorskip("torch")

    def give(self, a):
        tensor = self.torch.tensor(a.toarray() if sp.issparse(a) else a, device=DEVICE)
        return tensor.to_sparse_csr() if sp.issparse(a) else tensor

    def take(self, a):
        assert a.device.type == DEVICE
        return a.cpu().numpy()


@pytest.fixture(params=[Torch, CuPy] if DEVICE == "cuda" else [Torch])
def xp(request):
    return request.param()


@pytest.fixture
def no_host_copy(monkeypatch):
    """These are the functions that copy a matrix to the host."""
    for name in ("ritz_matrix_from_csr", "ritz_matrix_from_dense") if DEVICE == "cuda" else ():
        monkeypatch.setattr(_library.c, name, None)


A = sp.diags([-1, np.linspace(2, 40, 500), -1], [-1, 0, 1], shape=(500, 500), format="csr")
GENERAL = sp.diags([-1, np.arange(500.0), 0.9], [-1, 0, 1], shape=(500, 500), format="csr")
VALUES, B = np.linalg.eigvalsh(A.toarray()), np.cos(np.arange(500))
forms = pytest.mark.parametrize("form", [sp.csr_matrix, sp.csr_matrix.toarray], ids=["sparse", "dense"])


@forms
@pytest.mark.parametrize(("which", "picks"), [("LA", [-3, -2, -1]), ("SA", [0, 1, 2]), ("BE", [0, -2, -1])])
def test_eigsh_without_a_host_copy(xp, form, which, picks, no_host_copy):
    values, vectors = map(xp.take, ritz.eigsh(xp.give(form(A)), 3, which=which))
    assert_allclose(values, VALUES[picks])
    assert_allclose(A @ vectors, vectors * values, atol=1e-9)


@forms
def test_eigsh_with_a_factorization(xp, form, no_host_copy):
    mass = sp.identity(500, format="csr") * 2.0
    values, vectors = map(xp.take, ritz.eigsh(xp.give(form(A)), 3, xp.give(form(mass)), sigma=0))
    assert_allclose(values, VALUES[:3] / 2)
    assert_allclose(A @ vectors, 2 * vectors * values, atol=1e-9)


@forms
@pytest.mark.parametrize("arguments", [{}, {"sigma": 9.3}, {"sigma": 9.3 + 1j}, {"M": 2 * sp.identity(500)}])
def test_eigs(xp, form, arguments):
    if isinstance(xp, CuPy) and arguments not in ({}, {"sigma": 9.3}):
        pytest.skip("CuPy would compile a dozen kernels for the arithmetic that PyTorch checks")
    values, vectors = map(xp.take, ritz.eigs(xp.give(form(GENERAL)), 3, **arguments))
    assert_allclose(GENERAL @ vectors, vectors * values * (2 if "M" in arguments else 1), atol=1e-7)
    assert_allclose(np.linalg.norm(vectors, axis=0), np.ones(3))


def test_eigh_of_a_transposed_float32_view(xp, no_host_copy):
    a = np.random.default_rng(0).standard_normal((50, 50)).astype(np.float32)
    values, vectors = map(xp.take, ritz.eigh(xp.give(a).T, subset_by_index=[3, 30]))
    assert (values.dtype, vectors.shape) == (np.float32, (50, 28))
    assert_allclose(values, np.linalg.eigvalsh(a.T)[3:31], atol=1e-5)


@forms
@pytest.mark.parametrize("solve", [ritz.cg, ritz.minres, ritz.bicgstab, ritz.gmres])
def test_linear_solvers_without_a_host_copy(xp, form, solve, no_host_copy):
    seen, jacobi = [], xp.give(sp.diags(1 / A.diagonal(), format="csr"))
    x, info = solve(xp.give(form(A)), xp.give(B), rtol=1e-10, M=jacobi, callback=seen.append)
    assert info == 0
    assert_allclose(A @ xp.take(x), B, atol=1e-8)
    if solve is not ritz.gmres:
        assert_allclose(xp.take(seen[-1]), xp.take(x))


@pytest.mark.parametrize("name", ["ilu0", "amg"])
def test_a_preconditioner_by_name(xp, name, no_host_copy):
    assert_allclose(A @ xp.take(ritz.cg(xp.give(A), xp.give(B), rtol=1e-10, M=name)[0]), B, atol=1e-8)


def test_a_host_matrix_with_a_right_hand_side_elsewhere(xp):
    assert_allclose(A @ xp.take(ritz.cg(A, xp.give(B), rtol=1e-10)[0]), B, atol=1e-8)


@pytest.mark.parametrize("mean", [0, 1e6])
def test_pca_without_a_host_copy(xp, mean, no_host_copy):
    table = np.random.default_rng(1).standard_normal((900, 401)) + mean
    given = xp.give(table)
    found, wanted = ritz.pca(given[1:], 5), ritz.pca(table[1:], 5, device="cpu")
    assert_allclose(xp.take(found.variances), wanted.variances, rtol=1e-10)
    assert_allclose(xp.take(found.scores), wanted.scores, atol=1e-4)
    assert np.array_equal(xp.take(given), table)


def test_cluster_and_sparse_pca_without_a_host_copy(xp, no_host_copy):
    graph = sp.csr_matrix(np.equal.outer(np.arange(10) < 6, np.arange(10) < 6) + np.diag(np.linspace(0.2, 1, 9), 1))
    groups, components = ritz.cluster(xp.give(graph), 2), ritz.pca(xp.give(graph), 2)
    assert list(xp.take(groups.labels)) == [0] * 6 + [1] * 4
    assert_allclose(xp.take(groups.embedding), ritz.cluster(graph, 2, device="cpu").embedding, atol=1e-8)
    assert_allclose(xp.take(components.scores), ritz.pca(graph, 2, device="cpu").scores, atol=1e-8)


@forms
@pytest.mark.parametrize("asked", [{"k": 3}, {"k": 3, "fix": [0, 7]}, {"band": (0, 0.2)}, {"band": (9, 10)}])
def test_modes_without_a_host_copy(xp, form, asked, no_host_copy):
    mass, dofs = sp.diags(1 + B**2, format="csr"), np.c_[np.arange(500), np.arange(500) % 3 + 1]
    found = ritz.modes(xp.give(form(A)), xp.give(form(mass)), dofs=dofs, **asked)
    ritz.release_memory()
    wanted = ritz.modes(A, mass, dofs=dofs, device="cpu", **asked)
    for name in ("frequencies_hz", "vectors", "participation")[: 3 if len(wanted.eigenvalues) else 2]:
        assert_allclose(xp.take(getattr(found, name)), getattr(wanted, name), atol=1e-6)
    assert np.array_equal(found.labels, dofs)


@pytest.mark.skipif(DEVICE != "cuda", reason="it needs a GPU")
def test_an_operator_on_the_gpu(no_host_copy):
    xp = CuPy()
    stored = xp.give(A)
    a = pytest.importorskip("cupyx.scipy.sparse.linalg").LinearOperator(A.shape, lambda x: stored @ x, dtype=float)
    assert_allclose(xp.take(ritz.eigsh(a, 3)[0]), VALUES[-3:])
    assert_allclose(A @ xp.take(ritz.cg(a, xp.give(B), rtol=1e-10)[0]), B, atol=1e-8)
    with pytest.raises(ritz.InputError, match="lies on cuda"):
        ritz.eigsh(stored, device="cpu")
    with pytest.raises(ritz.InputError, match="NaN"):
        ritz.eigsh(xp.give(A * np.nan))
