"""PyTorch's gradients through eigh, eigsh and svds, against differences."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE

import ritz

torch = pytest.importorskip("torch")
TYPES = [torch.float64, torch.complex128]


def drawn(dtype, *shape):
    torch.manual_seed(sum(shape))
    return torch.randn(*shape, dtype=dtype, device=DEVICE, requires_grad=True)


def hermitian(a):
    return a + a.transpose(-1, -2).conj()


def definite(b):
    return b @ b.transpose(-1, -2).conj() + torch.eye(b.shape[-1], device=DEVICE)


def sparse(a):
    return torch.sparse_coo_tensor(torch.ones(a.shape, device=DEVICE).nonzero().T, a.flatten(), a.shape).coalesce()


def check(function, *inputs):
    assert torch.autograd.gradcheck(function, inputs, fast_mode=True, check_undefined_grad=False)


def without_phases(values, x):
    return values, x @ x.transpose(-1, -2).conj(), x.abs() ** 2


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("subset", [None, [1, 2]])
@pytest.mark.parametrize("shape", [(6, 6), (2, 5, 5)])
def test_eigh(shape, subset, dtype):
    check(lambda a: without_phases(*ritz.eigh(hermitian(a), subset_by_index=subset)), drawn(dtype, *shape))
    check(lambda a: ritz.eigvalsh(hermitian(a), subset_by_index=subset), drawn(dtype, *shape))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("subset", [None, [0, 1]])
@pytest.mark.parametrize("kind", [1, 2, 3])
def test_two_matrices(kind, subset, dtype):
    def pairs(a, b):
        return without_phases(*ritz.eigh(hermitian(a), definite(b), type=kind, subset_by_index=subset))

    check(pairs, drawn(dtype, 2, 5, 5), drawn(dtype, 5, 5))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("keywords", [{"which": "SA"}, {"sigma": 0.3}])
def test_sparse_eigsh(keywords, dtype):
    def pairs(a, b):
        return without_phases(*ritz.eigsh(sparse(hermitian(a)), 3, sparse(definite(b)), **keywords))

    check(pairs, drawn(dtype, 12, 12), drawn(dtype, 12, 12).detach().T.clone().requires_grad_())


@pytest.mark.skipif(torch.__version__ < "2", reason="it has no gradients in this layout")
def test_a_leaf_in_csr():
    a = hermitian(drawn(torch.float64, 9, 9).detach()).relu().to_sparse_csr().requires_grad_()
    values, x = ritz.eigsh(a, 1, which="LA")
    values.sum().backward()
    assert torch.allclose(a.grad.to_dense(), (x @ x.T) * (a.to_dense() > 0))


def test_a_stiff_model_is_factorized():
    n = 6000
    rows, columns = np.r_[0:n, 1:n, 0 : n - 1], np.r_[0:n, 0 : n - 1, 1:n]
    weights = torch.linspace(0, 1, n, dtype=torch.float64, device=DEVICE)

    def centre(spring):
        entries = torch.cat([2 + 1e-7 * spring * weights, -torch.ones(2 * n - 2, device=DEVICE)])
        a = torch.sparse_coo_tensor(torch.tensor(np.stack([rows, columns]), device=DEVICE), entries).coalesce()
        return ritz.eigsh(a, 1, sigma=0)[1][:, 0] ** 2 @ weights

    spring = torch.tensor(1.0, dtype=torch.float64, device=DEVICE, requires_grad=True)
    centre(spring).backward()
    with torch.no_grad():
        assert float(spring.grad) == pytest.approx(float(centre(spring + 0.1) - centre(spring - 0.1)) / 0.2, rel=1e-3)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(9, 6), (5, 8)])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_svds(is_sparse, shape, dtype):
    def triplets(a):
        u, s, vh = ritz.svds(sparse(a) if is_sparse else a, 2)
        return s, u @ vh, u.abs() ** 2

    check(triplets, drawn(dtype, *shape))
    check(lambda a: ritz.svds(a, 2, return_singular_vectors=False), drawn(dtype, *shape))


def test_a_mass_need_not_be_a_tensor_and_single_stays_single():
    a = drawn(torch.float32, 8, 8)
    values, x = ritz.eigsh(hermitian(a), 2, sp.diags(np.arange(1.0, 9)), which="LA")
    (values.sum() + (x**2).sum()).backward()
    assert a.grad.dtype == torch.float32
    assert bool(a.grad.isfinite().all() and a.grad.any())


def test_a_projector_on_copies_has_a_gradient():
    def projector(a):
        x = ritz.eigh(torch.diag(torch.tensor([1.0, 1, 3, 4], device=DEVICE)) + hermitian(a))[1][:, :2]
        return x @ x.T

    check(projector, torch.zeros(4, 4, dtype=torch.float64, device=DEVICE, requires_grad=True))


def test_other_calls_say_that_they_pass_none():
    with pytest.warns(UserWarning, match="No gradient"):
        ritz.eigs(drawn(torch.float64, 8, 8), 2)


def gradient(loss, a):
    a = a.detach().clone().requires_grad_()
    loss(a).backward()
    return a.grad.double()


@pytest.mark.parametrize("seed", range(4))
def test_single_precision_with_repeated_values(seed):
    q = torch.linalg.qr(drawn(torch.float64, 8, 8 + seed)[:, :8])[0]
    a = q * torch.tensor([1, 1, 1, 2, 3, 4, 5, 6], device=DEVICE) @ q.T

    def projector(m):
        x = ritz.eigh(m, subset_by_index=[0, 2])[1]
        return x[0] @ x[1]

    assert torch.allclose(gradient(projector, a.float()), gradient(projector, a), atol=1e-5)


@pytest.mark.parametrize("subset", [None, [0, 1]])
def test_a_penalty_row_is_a_fixed_unknown(subset):
    a = torch.tensor(sp.diags([-1.0, 2, -1], [-1, 0, 1], (8, 8)).toarray(), device=DEVICE)
    expected = gradient(lambda m: torch.linalg.eigh(m)[1][1, 0] ** 2, a[1:, 1:])
    a[0, 0] = 1e15
    assert torch.allclose(gradient(lambda m: ritz.eigh(m, subset_by_index=subset)[1][2, 0] ** 2, a)[1:, 1:], expected)


@pytest.mark.parametrize("kind", [2, 3])
def test_products_in_single_precision(kind):
    a, q = hermitian(drawn(torch.float32, 8, 8)), torch.linalg.qr(drawn(torch.float32, 8, 9)[:, :8])[0].detach()
    b = hermitian(q * torch.logspace(0, 4, 8, device=DEVICE) @ q.T)

    def entry(m):
        return ritz.eigh(m, b.to(m.dtype), type=kind, subset_by_index=[0, 1])[1][0, 0] ** 2

    single, double = gradient(entry, a), gradient(entry, a.double())
    assert (single - double).norm() < 1e-3 * double.norm()
    assert (double - double.T).norm() < 1e-9 * double.norm()


def test_an_empty_interval():
    a = hermitian(drawn(torch.float64, 5, 5))
    assert not gradient(lambda m: ritz.eigh(m, subset_by_value=[99, 100])[1].sum(), a).any()
