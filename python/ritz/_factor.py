"""Factorizations that last, and the inverses built on them."""

import contextlib
import ctypes
import threading
import weakref
from typing import Any

import numpy as np

from ._errors import InputError, NoConvergence
from ._library import Call, Owned, c, text
from ._matrices import Operator, is_operator, matrix, order_of, product
from ._places import Array, device_name, is_single, place_of

# Up to this order, forming an operator takes fewer products than a few iterative solves with it.
LARGEST_FORMED = 2000
# Rounding may well stop a solve short of its tolerance, but not this far short.
_SINGULAR_RESIDUAL = 1e-3


class SingularError(InputError):
    """A matrix that was to be inverted has no inverse."""


class _Solver:
    """One of the library's solvers, with a context of its own."""

    def __init__(self, a: Array, device: object, method: int, tolerance: float) -> None:
        self.place = place_of(a)
        self._stack = contextlib.ExitStack()
        self.close = weakref.finalize(self, self._stack.close)
        self.handle = ctypes.c_void_p()
        self._call = self._stack.enter_context(Call(device_name(device, self.place)))
        self._matrix = self._stack.enter_context(contextlib.ExitStack())
        self._stack.callback(c.ritz_solver_free, self.handle)
        self._options = c.ritz_solve_defaults()
        self._options.method, self._options.tolerance = method, tolerance
        self._options.nonsymmetric = method != c.RITZ_SOLVE_CG
        self._options.progress = self._call.guarded(c.ritz_solve_callback, lambda _progress: None)
        self.take(a)

    def _run(self, function: Any, *arguments: Any) -> None:
        self._call.solve(function, *arguments)
        self._call.raise_if_stopped(None)

    def take(self, a: Array) -> None:
        """Keeps what it can of the set-up for the matrix before."""
        with self.place.entered(), contextlib.ExitStack() as newer:
            handle = matrix(self._call, a, copied=True, owner=newer)
            if self.handle:
                try:
                    self._run(c.ritz_solver_update, self.handle, handle)
                except BaseException as error:
                    c.ritz_solver_free(self.handle)
                    self.handle.value = None
                    if not isinstance(error, InputError):
                        raise
            self._matrix.close()
            self._matrix.enter_context(newer.pop_all())
            if not self.handle:
                self._run(c.ritz_solver_create, self._call.context, handle, self._options, self.handle)

    def solve(self, b: Array) -> tuple[Array, float]:
        """The solutions for a packed block, and their worst residual."""
        x, owned = self.place.empty(*b.shape), Owned(c.ritz_solve_result, c.ritz_solve_result_free)
        vectors = self.place.address(b), None, self.place.address(x), self.place.memory
        self._run(c.ritz_solver_solve, self.handle, b.shape[1], *vectors, owned.pointer)
        return x, owned.pointer.contents.residual


class Factorization:
    """What `factorize` returns. It holds its memory until it is dropped or closed, as `with` does.

    Attributes:
        shape: That of the matrix.
        negative: How many eigenvalues are negative; None if the matrix is not symmetric.
        entries, flops: Of the factor, and of making it.
        method: Which factorization it is, such as "multifrontal".
    """

    def __init__(self, A: Array, device: str) -> None:
        self._lock = threading.Lock()
        self._solver = _Solver(self._own(A), device, c.RITZ_SOLVE_DIRECT, 1e-11)
        self._describe(A)

    @staticmethod
    def _own(A: Array) -> Array:
        """The library copies a matrix on the host, and only borrows one on a GPU."""
        if is_operator(A):
            raise InputError("a factorization needs the entries of the matrix, and an operator has none")
        order_of(A)
        return A if place_of(A).gpu is None else A.clone() if hasattr(A, "clone") else A.copy()

    def _describe(self, A: Array) -> None:
        about = c.ritz_factorization()
        Call.check(c.ritz_solver_factorization(self._solver.handle, about))
        self.shape: tuple[int, int] = (order_of(A),) * 2
        self.negative: int | None = about.negative if about.negative >= 0 else None
        self.entries: int = int(about.entries)
        self.flops: float = about.flops
        self.method: str = text(about.name)
        self._is_single = is_single(A)
        if about.is_singular:
            raise SingularError("the matrix is singular")

    def _open(self) -> _Solver:
        if not self._solver.close.alive:
            raise InputError("the factorization has been closed")
        return self._solver

    def solve(self, B: Array) -> Array:
        """X with A X = B, for one vector or any number of columns. It is refined, and lies where A does.

        Raises:
            InputError: If A is so near singular that the residual stays above a thousandth of B.
        """
        with self._lock, self._solver.place.entered():
            solver = self._open()
            if not solver.handle:
                raise InputError("the last update failed, and left no factorization")
            b, dtype = solver.place.packed(B), "float32" if self._is_single and is_single(B) else "float64"
            if len(b.shape) not in (1, 2) or b.shape[0] != self.shape[0]:
                raise InputError(f"B has shape {tuple(b.shape)}, and the matrix has order {self.shape[0]}")
            if 0 in b.shape:
                return solver.place.give(b, dtype)
            x, residual = solver.solve(b.reshape(b.shape[0], -1))
            if not residual < _SINGULAR_RESIDUAL:
                raise SingularError(f"the matrix is singular to rounding: the residual stays at {residual:.1e}")
            return solver.place.give(x.reshape(b.shape), dtype)

    def update(self, A: Array) -> None:
        """Factorizes another matrix in its place. With the same pattern, that keeps the ordering.

        If that fails, the earlier factorization may be gone.
        """
        with self._lock:
            if place_of(A).gpu != self._open().place.gpu:
                raise InputError("the new matrix must lie on the same device as the first")
            self._solver.take(self._own(A))
            self._describe(A)

    def close(self) -> None:
        with self._lock:
            self._solver.close()

    def __enter__(self) -> "Factorization":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def factorize(A: Array, *, device: str = "auto") -> Factorization:
    """Factorizes a square matrix, dense or sparse: by Cholesky or LDLᵀ if it is symmetric, and otherwise by LU.

    Later changes to A do not reach the result.

    Args:
        A: A matrix of NumPy, SciPy, CuPy or PyTorch.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Raises:
        InputError: If a pivot is exactly zero.
    """
    return Factorization(A, device)


def inverse(call: Call, a: Array, name: str, *, definite: bool = False) -> Operator:
    """A⁻¹ for as long as `call` lasts: by a factorization, or for a large operator by iteration."""
    place, n = place_of(a), order_of(a)
    if is_operator(a) and n <= LARGEST_FORMED:
        a = product(a, np.eye(n), place)
    iterative = c.RITZ_SOLVE_CG if definite else c.RITZ_SOLVE_GMRES
    solver = _Solver(a, call.device, iterative if is_operator(a) else c.RITZ_SOLVE_DIRECT, 1e-13)
    call.callback(solver.close)

    def apply(b: Array) -> Array:
        x, residual = solver.solve(b)
        if is_operator(a) and not residual < 1e-9:
            raise NoConvergence("the iterative solve with an operator did not converge; give OPinv or Minv")
        if not residual < _SINGULAR_RESIDUAL:
            raise SingularError(f"{name} is singular")
        return x

    return Operator((n, n), place, apply)
