"""Lets PyTorch differentiate eigenpairs and singular triplets. Only a call with a tensor that needs it imports this."""

from collections.abc import Callable
from typing import Any

import scipy.sparse
import torch

from ._dense import eigh
from ._factor import factorize
from ._linear import minres
from ._matrices import Operator
from ._places import Array, coalesced, place_of

# Up to this order a dense problem's whole spectrum costs less than a linear system for each vector.
_LARGEST_WHOLE = 2000
_MOST_STEPS, _TOLERANCE, _REFINEMENTS = 2000, 1e-11, 3
# Values are copies if they are this close, as a share of the entries that they come from, or in single precision of
# themselves. No mixture of their vectors is then preferred.
_COPIES, _SINGLE_COPIES = 1e-11, 1e-6

Multiply = Callable[[Array], Array]


def _adjoint(x: Array) -> Array:
    return x.transpose(-1, -2).conj()


def _wide(x: Array, like: Array) -> Array:
    place = place_of(like)
    if x is not None and not torch.is_tensor(x):
        x = place.give(place_of(x).to_host(x))
    dtype = torch.complex128 if like.is_complex() else torch.float64
    return None if x is None else x.detach().to(like.device, dtype)


def _is_dense(a: Array) -> bool:
    return a is None or a.layout == torch.strided


def _on_host(a: Array) -> Array:
    a = coalesced(a).cpu()
    return scipy.sparse.csr_array((a.values().numpy(), tuple(a.indices().numpy())), shape=a.shape)


def _radii(values: Array, sizes: Array) -> Array:
    return _COPIES * sizes + (values.dtype == torch.float32) * _SINGLE_COPIES * values.abs()


def _inverse_gaps(others: Array, values: Array, radii: Array) -> Array:
    gaps = values[..., None, :] - others[..., :, None]
    return torch.where(gaps.abs() > radii[..., None, :], 1 / gaps, 0)


def _inverse_own_gaps(values: Array, radii: Array) -> Array:
    inverses = _inverse_gaps(values, values, radii)
    return inverses * (_adjoint(inverses) != 0)


class _Pencil:
    """A - w B away from some B-orthonormal eigenvectors. `entries` gives both matrices for a factorization."""

    def __init__(self, a: Multiply, b: Multiply, entries: Callable[[], tuple[Array, Array]], x: Array) -> None:
        x = 1.5 * x - x @ (_adjoint(x) @ b(x)) / 2  # single precision leaves them too far from orthonormal
        self._a, self._b, self._entries, self._x, self._bx = a, b, entries, x, b(x)

    def _shifted(self, value: float, y: Array) -> Array:
        y = y - self._x @ (_adjoint(self._bx) @ y)
        image = self._a(y) - value * self._b(y)
        return image - self._bx @ (_adjoint(self._x) @ image)

    def solve(self, value: float, right: Array) -> Array:
        """For one column that has nothing along the eigenvectors."""
        n, dtype = len(right), "complex128" if right.is_complex() else "float64"
        operator = Operator((n, n), place_of(right), lambda y: self._shifted(value, y), dtype)
        y, fell_short = minres(operator, right, rtol=_TOLERANCE, maxiter=_MOST_STEPS)
        y = y[:, None]
        if fell_short:
            a, b = self._entries()
            nudge = 1e-7 * abs(value) or 1e-12 * abs(a).max() / abs(b).max()
            factor = factorize(a - (value + nudge) * b)
            for _ in range(_REFINEMENTS):
                y = y + place_of(y).give(factor.solve((right - self._shifted(value, y)).numpy(force=True)))
        return y - self._x @ (_adjoint(self._bx) @ y)

    def turns(self, values: Array, radii: Array, cotangents: Array) -> Array:
        """Z of the gradient Z Xᴴ that A gets through the vectors."""
        along = _adjoint(self._x) @ cotangents
        z, outside = self._x @ (_inverse_own_gaps(values, radii) * along), cotangents - self._bx @ along
        for j in range(len(values)):
            if outside[:, j].norm() > 1e-14 * cotangents[:, j].norm():
                z[:, j : j + 1] -= self.solve(float(values[j]), outside[:, j : j + 1])
        return z


def _gradient(a: Array, left: Array, right: Array) -> Array:
    """left rightᴴ, in the layout and the type of `a`."""

    def narrowed(x: Array) -> Array:
        return (x if a.is_complex() else x.real).to(a.device, a.dtype)

    if _is_dense(a):
        return narrowed(left @ _adjoint(right))
    places = coalesced(a.detach()).indices()
    entries = sum(left[places[0], j] * right[places[1], j].conj() for j in range(left.shape[1]))
    gradient = torch.sparse_coo_tensor(places, narrowed(entries), a.shape).coalesce()
    return gradient if a.layout == torch.sparse_coo else gradient.to_sparse(layout=a.layout)


def _hermitian_gradient(a: Array, z: Array, x: Array) -> Array:
    return _gradient(a, torch.cat([z, x], -1) / 2, torch.cat([x, z], -1))


def _vector_turns(a: Array, b: Array, values: Array, radii: Array, x: Array, cotangents: Array) -> Array:
    n, count = x.shape[-2:]
    if count in (0, n):
        return x @ (_inverse_own_gaps(values, radii) * (_adjoint(x) @ cotangents))
    if _is_dense(a) and _is_dense(b) and (n <= _LARGEST_WHOLE or x.ndim > 2):
        others, basis = eigh(a, b)
        # The values as this solve has them, so that each meets itself exactly.
        own = others.gather(-1, (others[..., None, :] - values[..., :, None]).abs().argmin(-1))
        return basis @ (_inverse_gaps(others, own, radii) * (_adjoint(basis) @ cotangents))

    def entries() -> tuple[Array, Array]:
        return _on_host(a), scipy.sparse.identity(n) if b is None else _on_host(b)

    return _Pencil(lambda y: a @ y, lambda y: y if b is None else b @ y, entries, x).turns(values, radii, cotangents)


def _mirrored(a: Array, lower: bool) -> Array:
    triangle = a.tril(-1) if lower else a.triu(1)
    return triangle + _adjoint(triangle) + torch.diag_embed(a.diagonal(0, -2, -1).real)


class _Eigenpairs(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Array, b: Array, values: Array, x: Array, lower: bool) -> tuple[Array, Array]:
        ctx.save_for_backward(values, x, *(m if torch.is_tensor(m) else None for m in (a, b)))
        ctx.others, ctx.lower = [None if torch.is_tensor(m) else m for m in (a, b)], lower
        ctx.set_materialize_grads(False)
        return values.clone(), x.clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, of_values: Array, of_vectors: Array) -> tuple[Array, ...]:
        values, x, *tensors = ctx.saved_tensors
        a, b = (other if m is None else m for m, other in zip(tensors, ctx.others, strict=True))
        given_values, values, x = values, values.double(), _wide(x, x)
        z = torch.zeros_like(x) if of_values is None else x * of_values[..., None, :]
        lengths = torch.zeros_like(x)
        if of_vectors is not None:
            cotangents = _wide(of_vectors, x)
            whole = [
                m if m is None or not _is_dense(m) else _mirrored(m, ctx.lower) for m in (_wide(a, x), _wide(b, x))
            ]
            entries = whole[0] if _is_dense(whole[0]) else coalesced(whole[0])
            radii = _radii(given_values, (x.abs() * (entries.abs() @ x.abs())).sum(-2))
            z = z + _vector_turns(whole[0], whole[1], values, radii, x, cotangents)
            lengths = x @ ((_inverse_own_gaps(values, radii) == 0) * (_adjoint(x) @ cotangents)) / 2
        of_a = _hermitian_gradient(a, z, x) if ctx.needs_input_grad[0] else None
        of_b = _hermitian_gradient(b, -z * values[..., None, :] - lengths, x) if ctx.needs_input_grad[1] else None
        return of_a, of_b, None, None, None


def of_eigenpairs(a: Array, b: Array, values: Array, x: Array, lower: bool = True) -> Any:
    """The pairs of a x = w b x again, as functions of a and b."""
    a, b = (m.expand(*x.shape[:-2], -1, -1) if torch.is_tensor(m) and x.ndim > 2 else m for m in (a, b))
    return _Eigenpairs.apply(a, b, values, x, lower)


def of_product(a: Array, b: Array, values: Array, x: Array, lower: bool, kind: int) -> Any:
    """With b = L Lᴴ, a vector y of Lᴴ a L gives the vector L⁻ᴴ y of a b, and L y of b a."""
    wide = _wide(x, x)
    a, b = (torch.as_tensor(m, device=x.device).to(wide.dtype) for m in (a, b))
    a, b = (_mirrored(m.detach(), lower) + (m - m.detach()) for m in (a, b))
    factor, solve = torch.linalg.cholesky(b), torch.linalg.solve_triangular
    y = _adjoint(factor) @ wide if kind == 2 else solve(factor, wide, upper=False)
    values, y = of_eigenpairs(_adjoint(factor) @ a @ factor, None, values, y.detach())
    return values, (solve(_adjoint(factor), y, upper=True) if kind == 2 else factor @ y).to(x.dtype)


class _Triplets(torch.autograd.Function):
    """(u, ±v) / √2 are vectors of [0 A; Aᴴ 0], for the values ±s."""

    @staticmethod
    def forward(ctx: Any, a: Array, u: Array, s: Array, vh: Array) -> tuple[Array, Array, Array]:
        ctx.save_for_backward(a, u, s, vh)
        ctx.set_materialize_grads(False)
        return u.clone(), s.clone(), vh.clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, of_u: Array, of_s: Array, of_vh: Array) -> tuple[Array, ...]:
        given, u, s, vh = ctx.saved_tensors
        radii = _radii(s, s.max().double()).repeat(2)
        rows, u, v, s = len(u), _wide(u, u), _wide(_adjoint(vh), u), s.double()
        if of_u is None and of_vh is None:
            return None if of_s is None else _gradient(given, u * of_s, v), None, None, None
        a = _wide(given, u)
        a = a if _is_dense(a) else coalesced(a)
        flipped = a.t()

        def multiply(y: Array) -> Array:
            return torch.cat([a @ y[rows:], (flipped @ y[:rows].conj().resolve_conj()).conj()])

        def entries() -> tuple[Array, Array]:
            stored = _on_host(a)
            return scipy.sparse.bmat([[None, stored], [stored.T.conj(), None]]), scipy.sparse.identity(sum(a.shape))

        x = torch.cat([torch.cat([u, u], 1), torch.cat([v, -v], 1)]) / 2**0.5
        cotangents = torch.zeros_like(x)
        if of_u is not None:
            cotangents[:rows, : len(s)] = 2**0.5 * of_u
        if of_vh is not None:
            cotangents[rows:, : len(s)] = 2**0.5 * _adjoint(of_vh)
        z = _Pencil(multiply, lambda y: y, entries, x).turns(torch.cat([s, -s]), radii, cotangents)
        if of_s is not None:
            z[:, : len(s)] += x[:, : len(s)] * of_s
        return (
            _gradient(given, torch.cat([z[:rows], x[:rows]], 1), torch.cat([x[rows:], z[rows:]], 1)),
            None,
            None,
            None,
        )


def of_triplets(a: Array, u: Array, s: Array, vh: Array) -> Any:
    return _Triplets.apply(a, u, s, vh.resolve_conj())
