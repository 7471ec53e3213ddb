"""SciPy's iterative linear solvers."""

import math
from collections.abc import Callable
from typing import Any, Literal

from ._errors import InputError
from ._library import Call, Owned, c
from ._matrices import calling, matrix, order_of, product
from ._places import Array, Place, is_single, place_of, wide_type

Callback = Callable[[Any], object]

_PRECONDITIONERS = ("auto", "none", "jacobi", "block_jacobi", "ilu0", "amg")
_STOP_AT_ONCE = c.ritz_solve_callback(lambda _user, _progress: 1)


def _vectors(place: Place, x: Array, order: int, width: int | None, name: str, dtype: str) -> Array:
    """One column comes back as a vector, as in SciPy."""
    x = place.packed(x, dtype)
    shape = tuple(x.shape)
    if len(shape) not in (1, 2) or shape[0] != order or width not in (None, math.prod(shape[1:])):
        raise InputError(
            f"{name} has shape {shape}, and the matrix has order {order}" + f" and b {width} columns" * bool(width)
        )
    return x.reshape(order) if shape[1:] == (1,) else x


def _options(method: int, rtol: float, atol: float, iterations: int | None) -> Any:
    if iterations is not None and iterations < 0:
        raise InputError(f"maxiter must not be negative, and it is {iterations}")
    options = c.ritz_solve_defaults()
    options.method, options.tolerance, options.absolute_tolerance = method, rtol, atol
    options.max_iterations = -1 if iterations is None else min(int(iterations), 2**62)
    return options


def precondition(call: Call, options: Any, M: Array) -> None:
    if isinstance(M, str) and M not in _PRECONDITIONERS:
        raise InputError(f"M is a matrix, an operator, or one of {', '.join(_PRECONDITIONERS)}; not {M!r}")
    options.precond = (
        getattr(c, f"RITZ_PRECOND_{M.upper()}")
        if isinstance(M, str)
        else c.RITZ_PRECOND_NONE
        if M is None
        else c.RITZ_PRECOND_AUTO
    )
    options.preconditioner = None if isinstance(M, str) else matrix(call, M, copied=True)


def _solve(
    A: Array,
    b: Array,
    x0: Array,
    M: Array,
    options: Any,
    device: str,
    watch: Callable[[Any, Callable[[], Array]], object] | None,
) -> tuple[Array, int]:
    """`watch` gets the library's progress after each iteration, and a function that gives the iterate."""
    place, single, dtype = place_of(b, A, M, x0), is_single(A, b), wide_type(A, b, M, x0)
    options.complex_vectors = dtype == "complex128"
    given = None if isinstance(M, str) else M
    n = order_of(A, M=given)
    may_iterate = options.max_iterations != 0
    options.max_iterations = 10 * n if options.max_iterations < 0 else options.max_iterations

    def report(progress: Any) -> None:
        if watch and progress.contents.iterations > 0:
            watch(
                progress.contents,
                lambda: place.narrowed(place.copy(place.view(progress.contents.x, n, dtype=dtype)), single),
            )

    with calling(device, place) as call:
        b = _vectors(place, b, n, None, "b", dtype)
        x, width = place.empty(*b.shape, dtype=dtype), math.prod(b.shape[1:])
        if watch and width > 1:
            raise InputError(f"a callback follows one right-hand side, and b has {width}")
        if isinstance(x0, str) and x0 == "Mb":
            x0 = b if given is None else product(given, b.reshape(n, width), place)
        x0 = None if x0 is None else _vectors(place, x0, n, width, "x0", dtype)
        if n * width == 0:
            return place.narrowed(x, single), 0
        precondition(call, options, M)
        # The library's 0 is its default, so there it is stopped before its first step.
        kind = c.ritz_solve_callback
        options.progress = (
            (call.guarded(kind, report) if watch else call.progress(kind)) if may_iterate else _STOP_AT_ONCE
        )
        a = matrix(call, A, copied=True)
        owned = Owned(c.ritz_solve_result, c.ritz_solve_result_free)
        guess = None if x0 is None else place.address(x0)
        vectors = place.address(b), guess, place.address(x), place.memory
        call.solve(c.ritz_solve, call.context, a, options, width, *vectors, owned.pointer)
        result = owned.pointer.contents
        answer = place.narrowed(x, single), 0 if result.converged else max(1, result.iterations)
        call.raise_if_stopped(answer)
        return answer


def _solve_showing_iterates(
    A: Array, b: Array, x0: Array, M: Array, options: Any, device: str, callback: Callback | None
) -> tuple[Array, int]:
    options.wants_iterates = callback is not None
    return _solve(A, b, x0, M, options, device, (lambda _, iterate: callback(iterate())) if callback else None)


def cg(
    A: Array,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Array = None,
    callback: Callback | None = None,
    device: str = "auto",
) -> tuple[Array, int]:
    """Solves A x = b by conjugate gradients, for a Hermitian definite A, as `scipy.sparse.linalg.cg` does.

    Args:
        A: A dense or sparse matrix, or a `LinearOperator`.
        b: The right-hand side, of shape (n,) or (n, 1); or several as columns, which then share their products.
        x0: The first guess; zero by default.
        rtol, atol: Success is ‖b - A x‖ ≤ max(rtol ‖b‖, atol), recomputed at the end.
        maxiter: The limit of iterations; 10 n by default.
        M: An approximate inverse of A, or one of Ritz's own by name: "jacobi", "block_jacobi", "ilu0", "amg", "auto".
        callback: Called with each iterate.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        x and `info`, which is 0 on success and otherwise the number of iterations. x is on the GPU if an input is.

    Raises:
        Interrupted: On Ctrl-C; its `result` is (x, info) so far.
    """
    return _solve_showing_iterates(A, b, x0, M, _options(c.RITZ_SOLVE_CG, rtol, atol, maxiter), device, callback)


def bicgstab(
    A: Array,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Array = None,
    callback: Callback | None = None,
    device: str = "auto",
) -> tuple[Array, int]:
    """Solves A x = b for any square A, as `scipy.sparse.linalg.bicgstab` does. See `cg` for the arguments."""
    return _solve_showing_iterates(A, b, x0, M, _options(c.RITZ_SOLVE_BICGSTAB, rtol, atol, maxiter), device, callback)


def minres(
    A: Array,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Array = None,
    callback: Callback | None = None,
    show: bool = False,
    check: bool = False,
    device: str = "auto",
) -> tuple[Array, int]:
    """Solves (A - shift I) x = b for a symmetric or Hermitian A, as `scipy.sparse.linalg.minres` does.

    See `cg` for the arguments. `maxiter` is 5 n by default, `show` prints the outcome, and `check` first tests A and M
    for symmetry. Success is ‖b - (A - shift I) x‖ ≤ rtol ‖b‖, which is stricter than SciPy's test against ‖A‖ ‖x‖.
    """
    n = order_of(A)
    for name, a in (("matrix", A), ("preconditioner", M)) if check else ():
        if a is not None and not isinstance(a, str):
            place = place_of(a)
            x = place.packed(place.xp.cos(place.packed(list(range(2 * n)))).reshape(n, 2))
            y = product(a, x, place)
            if abs(complex((x[:, 0] * y[:, 1] - x[:, 1] * y[:, 0].conj()).sum())) > 1e-6 * float(
                (abs(x.T) @ abs(y)).max()
            ):
                raise InputError(f"non-symmetric {name}")
    options = _options(c.RITZ_SOLVE_MINRES, rtol, 0, max(1, 5 * n) if maxiter is None else maxiter)
    options.shift = shift
    x, info = _solve_showing_iterates(A, b, x0, M, options, device, callback)
    if show:
        print(f"minres: order {n}, shift {shift:g}, " + (f"not converged in {info} steps" if info else "converged"))
    return x, info


def gmres(
    A: Array,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Array = None,
    callback: Callback | None = None,
    callback_type: Literal["x", "pr_norm", "legacy"] | None = None,
    device: str = "auto",
) -> tuple[Array, int]:
    """Solves A x = b for any square A, as `scipy.sparse.linalg.gmres` does.

    See `cg` for most arguments. `maxiter` counts cycles of `restart` steps (20 by default). With `callback_type` "x"
    the callback gets the iterate after each cycle, and with "pr_norm" the relative residual after each step. "legacy",
    the default, is "pr_norm" with `maxiter` counting steps.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise InputError(f"callback_type is 'x', 'pr_norm' or 'legacy', not {callback_type!r}")
    if restart is not None and restart < 1:
        raise InputError(f"restart must be positive, and it is {restart}")
    n = max(1, order_of(A))
    cycle = min(restart or 20, n)
    unit = 1 if callback and callback_type in (None, "legacy") else cycle
    options = _options(c.RITZ_SOLVE_GMRES, rtol, atol, (10 * n if maxiter is None else maxiter) * unit)
    options.restart, options.wants_iterates = cycle, callback is not None and callback_type == "x"
    steps = 0

    def watch(progress: Any, iterate: Callable[[], Array]) -> None:
        nonlocal steps
        steps = progress.iterations
        if callback and (callback_type != "x" or steps % cycle == 0):
            callback(iterate() if callback_type == "x" else progress.residual)

    x, info = _solve(A, b, x0, M, options, device, watch if callback else None)
    if callback and callback_type == "x" and steps % cycle:
        callback(x)
    return x, -(-info // unit)
