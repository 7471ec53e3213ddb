"""Factorizations that last."""

import contextlib
import ctypes
import threading
import weakref
from typing import Any

from ._errors import InputError
from ._library import Call, Owned, c, text
from ._matrices import is_operator, matrix, order_of
from ._places import Array, device_name, is_complex, is_single, place_of, wide_type

# Rounding may well stop a solve short of its tolerance, but not this far short.
_SINGULAR_RESIDUAL = 1e-3


class _Solver:
    """One of the library's solvers, with a context of its own."""

    def __init__(self, a: Array, device: object) -> None:
        self.place, self.dtype = place_of(a), wide_type(a)
        self._stack = contextlib.ExitStack()
        self.close = weakref.finalize(self, self._stack.close)
        self.handle = ctypes.c_void_p()
        self._call = self._stack.enter_context(Call(device_name(device, self.place)))
        self._matrix = self._stack.enter_context(contextlib.ExitStack())
        self._stack.callback(c.ritz_solver_free, self.handle)
        self._options = c.ritz_solve_defaults()
        self._options.method, self._options.tolerance = c.RITZ_SOLVE_DIRECT, 1e-11
        self._options.nonsymmetric, self._options.complex_vectors = True, is_complex(a)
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
        if wide_type(b) != self.dtype:
            x, residual = self.solve(b.view(self.place.xp.float64))
            return x.view(self.place.xp.complex128), residual
        x, owned = self.place.empty(*b.shape, dtype=self.dtype), Owned(c.ritz_solve_result, c.ritz_solve_result_free)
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
        self._solver = _Solver(self._own(A), device)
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
            raise InputError("the matrix is singular")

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
            b, single = (
                solver.place.packed(B, "complex128" if is_complex(B) else solver.dtype),
                self._is_single and is_single(B),
            )
            if len(b.shape) not in (1, 2) or b.shape[0] != self.shape[0]:
                raise InputError(f"B has shape {tuple(b.shape)}, and the matrix has order {self.shape[0]}")
            if 0 in b.shape:
                return solver.place.narrowed(b, single)
            x, residual = solver.solve(b.reshape(b.shape[0], -1))
            if not residual < _SINGULAR_RESIDUAL:
                raise InputError(f"the matrix is singular to rounding: the residual stays at {residual:.1e}")
            return solver.place.narrowed(x.reshape(b.shape), single)

    def update(self, A: Array) -> None:
        """Factorizes another matrix in its place. With the same pattern, that keeps the ordering.

        If that fails, the earlier factorization may be gone.
        """
        with self._lock:
            if place_of(A).gpu != self._open().place.gpu:
                raise InputError("the new matrix must lie on the same device as the first")
            if is_complex(A) and self._solver.dtype != "complex128":
                raise InputError("the new matrix is complex, and the first was real")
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
    """Factorizes a square matrix, dense or sparse: by Cholesky or LDLᵀ if it is Hermitian, and otherwise by LU.

    Later changes to A do not reach the result.

    Args:
        A: A matrix of NumPy, SciPy, CuPy or PyTorch.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Raises:
        InputError: If a pivot is exactly zero.
    """
    return Factorization(A, device)
