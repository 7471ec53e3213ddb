"""SciPy's lobpcg."""

import warnings
from typing import Any

import numpy as np

from ._errors import InputError
from ._library import Call, Owned, c, host_view
from ._linear import precondition
from ._matrices import Operator, calling, is_operator, matrix, order_of, product, shape_of
from ._pairs import options_for
from ._places import HOST, Array, Place, is_complex, is_single, place_of, wide_type

# Of the residual against |w| ‖B x‖, whatever `tol` allows. A value errs by about its square.
_LOOSEST = 1e-5


def _as_matrix(a: Any, X: Array) -> Any:
    """A function, like the `matmat` of an operator, takes a whole block."""
    if not callable(a):
        return a
    n, place = shape_of(X, "X")[0], place_of(a, X)
    if not is_operator(a):
        return Operator((n, n), place, lambda x: a(place.copy(x)), wide_type(a(place.packed(X, wide_type(X))[:, :1])))
    return a if is_single(a) else Operator(a.shape, place_of(a), lambda x: a.matmat(place_of(a).copy(x)), wide_type(a))


def _as_complex(a: Array) -> Array:
    place = place_of(a)
    if not is_operator(a):
        return a * (1 + 0j)
    return Operator(a.shape, place, lambda x: product(a, x.real, place) + 1j * product(a, x.imag, place), "complex128")


def _on_host(call: Call, name: str, x: Array, order: int, dtype: str) -> tuple[int, int]:
    """The address of some vectors, and their number."""
    if shape_of(x, name)[0] != order:
        raise InputError(f"{name} has shape {shape_of(x, name)}, and the matrix has order {order}")
    x = place_of(x).to_host(x)
    call.held.append(packed := HOST.packed(x.real + x.imag if dtype == "float64" and is_complex(x) else x, dtype))
    return HOST.address(packed), packed.shape[1]


def _record(call: Call, values: list[Any], residuals: list[Any], verbose: bool) -> Any:
    def record(progress: Any) -> None:
        p = progress.contents
        if p.values:
            values.append(host_view(p.values, (p.wanted,), float, None).copy())
            residuals.append(host_view(p.residuals, (p.wanted,), float, None).copy())
            if verbose:
                print(f"iteration {p.iterations}: values {values[-1]}, residual norms {residuals[-1]}")

    return call.guarded(c.ritz_progress_callback, record)


def _residual_norms(A: Array, B: Array, values: Any, x: Array, place: Place) -> Any:
    residuals = product(A, x, place) - (x if B is None else product(B, x, place)) * place.give(values)
    return place.to_host((abs(residuals) ** 2).sum(0) ** 0.5)


def lobpcg(
    A: Any,
    X: Array,
    B: Any = None,
    M: Any = None,
    Y: Array = None,
    tol: float | None = None,
    maxiter: int | None = None,
    largest: bool = True,
    verbosityLevel: int = 0,
    retLambdaHistory: bool = False,
    retResidualNormsHistory: bool = False,
    restartControl: int = 20,
    *,
    complete: bool = True,
    device: str = "auto",
) -> Any:
    """Finds eigenpairs at one end of A x = w B x with a preconditioner, as `scipy.sparse.linalg.lobpcg` does.

    Args:
        A, B: Symmetric or Hermitian matrices, `LinearOperator`s, or functions of a block. B is positive definite.
        X: A start vector for each wanted value, as columns.
        M: An approximate inverse of A, or one of Ritz's own by name, as for `cg`. By default the low end of a sparse
            matrix with a positive diagonal gets "amg".
        Y: Eigenvectors to keep B-orthogonal to.
        tol: Of ‖A x - w B x‖; n √ε by default. It also goes on until that is below 1e-5 |w| ‖B x‖.
        maxiter: If it is given and reached, the latest pairs are returned, with a warning if they miss `tol`.
        restartControl: Accepted. Ritz keeps its basis orthonormal, and needs no restart.
        complete: If false, no search from random vectors shows that the start has missed no value.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        The values, most wanted first; the B-orthonormal vectors as columns; and each history that is asked for, as a
        list with an array for each iteration.

    Raises:
        Interrupted: With the latest pairs.
    """
    k = shape_of(X, "X")[1]
    A, B, M = (_as_matrix(a, X) for a in (A, B, M))
    given = None if isinstance(M, str) else M
    if is_complex(Y) and not is_complex(A, B, given):
        A = _as_complex(A)
    n, place, dtype = order_of(A, B=B, M=given), place_of(A, B, given, X), wide_type(A, B, given)
    tol = tol if tol and tol > 0 else n * np.sqrt(np.finfo(np.float32 if is_single(X) else float).eps)
    options = options_for(n, _LOOSEST, A, B)
    options.method, options.which = c.RITZ_METHOD_LOBPCG, c.RITZ_LARGEST if largest else c.RITZ_SMALLEST
    options.count, options.absolute_tolerance, options.waives_completeness = k, tol, not complete
    options.symmetric_only = options.keeps_approximations = True
    if maxiter is not None:
        options.max_iterations = min(max(int(maxiter), 0) + 1, 2**62)
    if verbosityLevel:
        print(f"Solving {'standard' if B is None else 'generalized'} eigenvalue problem of order {n} for {k} values")
    histories: tuple[list[Any], list[Any]] = [], []
    with calling(device, place) as call:
        precondition(call, options, "auto" if M is None else M)
        options.start, options.start_count = _on_host(call, "X", X, n, dtype)
        if Y is not None and shape_of(Y, "Y")[1]:
            options.constraints, options.constraint_count = _on_host(call, "Y", Y, n, dtype)
        options.progress = _record(call, *histories, verbosityLevel > 0)
        owned = Owned(c.ritz_eig_result, c.ritz_eig_result_free)
        call.solve(c.ritz_eig, call.context, matrix(call, A), matrix(call, B), options, owned.pointer)
        r, step = owned.pointer.contents, -1 if largest else 1
        values = owned.array(r.values, r.count)[::step].copy()
        x = place.give(np.ascontiguousarray(owned.array(r.vectors, n, r.count, dtype=dtype)[:, ::step]))
        answer = [place.narrowed(part, is_single(A, B, X)) for part in (values, x)]
        call.raise_if_stopped(tuple(answer), *answer)
        norms = _residual_norms(A, B, values, x, place) if retResidualNormsHistory or not r.converged else np.zeros(k)
    if not r.converged and (len(values) < k or not (norms <= tol).all()):
        message = (
            f"Exited at iteration {r.iterations} with accuracies {norms}, not reaching the requested tolerance {tol}."
        )
        warnings.warn(message, UserWarning, stacklevel=2)
    elif not r.converged and maxiter is None:
        warnings.warn("The pairs meet `tol`, but a value may have been missed.", UserWarning, stacklevel=2)
    asked = zip(histories, (values, norms), (retLambdaHistory, retResidualNormsHistory), strict=True)
    return (*answer, *([row.squeeze() for row in (*history, last)] for history, last, wanted in asked if wanted))
