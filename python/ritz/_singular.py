"""SciPy's svds."""

import math
from typing import Any, Literal

import numpy as np

from ._errors import InputError
from ._library import Call, Owned, c
from ._matrices import calling, is_operator, matrix, product, rectangle, shape_of
from ._pairs import apply_start, options_for, steps_of_restarts
from ._places import Array, detached, is_single, place_of, wants_gradient, wide_type

_ENDS = {"LM": c.RITZ_LARGEST, "SM": c.RITZ_SMALLEST}
_SOLVERS = ("arpack", "lobpcg", "propack")


def _short_start(A: Array, v0: Array, solver: str) -> Array:
    """The library starts on the shorter side, and PROPACK on the left."""
    v0, (rows, columns) = v0 if hasattr(v0, "dtype") else np.atleast_1d(v0), shape_of(A, "A")
    length = rows if solver == "propack" else min(rows, columns)
    if not any(kind in str(v0.dtype) for kind in ("float", "complex")):
        raise InputError("`v0` must be of floating or complex floating data type.")
    if tuple(v0.shape) != (length,):
        raise InputError(f"`v0` must have shape {(length,)}.")
    if solver != "propack" or rows < columns:
        return v0
    return product(A.T, place_of(v0).to_host(v0).conj()[:, None], place_of(A)).conj()


def _options(A: Array, k: int, ncv: int | None, tol: float, which: str, maxiter: int | None, solver: str) -> Any:
    """The refusals start with SciPy's words, which programs match."""
    fewer = min(shape_of(A, "A"))
    if fewer == 0:
        raise InputError("`A` must not be empty.")
    if int(k) != k or not 0 < k < fewer + (solver == "propack"):
        raise InputError(f"`k` must be an integer satisfying `0 < k < min(A.shape)`, and it is {k!r}.")
    if solver == "arpack" and ncv is not None and (int(ncv) != ncv or not k < ncv < fewer):
        raise InputError(f"`ncv` must be an integer satisfying `k < ncv < min(A.shape)`, and it is {ncv!r}.")
    if tol < 0 or not math.isfinite(tol):
        raise InputError("`tol` must be a non-negative floating point value.")
    if str(which).upper() not in _ENDS:
        raise InputError(f"`which` must be in {tuple(_ENDS)}, and it is {which!r}.")
    if maxiter is not None and (int(maxiter) != maxiter or maxiter <= 0):
        raise InputError("`maxiter` must be a positive integer.")
    options, limits = c.ritz_svd_defaults(), options_for(fewer, tol**2, A)
    options.count, options.which = int(k), _ENDS[which.upper()]
    options.tolerance, options.max_iterations = limits.tolerance, limits.max_iterations
    if maxiter is not None:
        options.max_iterations = steps_of_restarts(maxiter, k, ncv)
    return options


def _solve(call: Call, A: Array, options: Any) -> tuple[Array, Array, Array]:
    """Ascending, as SciPy gives them."""
    place, owned = place_of(A), Owned(c.ritz_svd_result, c.ritz_svd_result_free)
    left, right = (
        place.empty(0 if options.values_only else side * options.count, dtype=wide_type(A)) for side in shape_of(A, "A")
    )
    options.progress = call.progress()
    if not options.values_only:
        options.left_out, options.right_out = place.address(left), place.address(right)
        options.vectors_memory = place.memory
    call.solve(
        c.ritz_svd, call.context, rectangle(call, A) if is_operator(A) else matrix(call, A), options, owned.pointer
    )
    r, single = owned.pointer.contents, is_single(A)
    values, backwards = (
        place.narrowed(owned.array(r.values, r.count)[::-1].copy(), single),
        np.arange(r.count)[::-1].copy(),
    )
    if options.values_only:
        return None, values, None
    u, v = (
        place.narrowed(x[: rows * r.count].reshape(rows, r.count)[:, place.give(backwards)], single)
        for x, rows in ((left, r.rows), (right, r.columns))
    )
    return u, values, v.T.conj()


def svds(
    A: Array,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: Literal["LM", "SM"] = "LM",
    v0: Array = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | Literal["u", "vh"] = True,
    solver: str = "arpack",
    rng: Any = None,
    options: Any = None,
    *,
    random_state: Any = None,
    complete: bool = True,
    device: str = "auto",
) -> Any:
    """Finds k singular triplets of a matrix, as `scipy.sparse.linalg.svds` does, and verifies them on A itself.

    Args:
        A: A dense or sparse matrix, or a `LinearOperator` with `rmatvec`.
        k: How many: fewer than the smaller side, or with the solver "propack" as many.
        which: The largest or the smallest.
        tol: Its square bounds the residuals against each value, as in SciPy. Anything below 1e-6 means 1e-6.
        return_singular_vectors: "u" or "vh" gives None for the other side.
        v0, complete: As for `eigsh`, and for the largest values.
        ncv, solver, options: Accepted. Ritz chooses its own method.
        maxiter: Allows `ncv` steps each, as an ARPACK restart does.
        rng, random_state: Seeds the start. Without either, every run gives the same bits.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        u, the values in ascending order, and vh; or the values alone. They are CuPy or PyTorch arrays if A is.

    Raises:
        NoConvergence, Interrupted: Their `result` has the triplets that did pass.
    """
    if solver not in _SOLVERS:
        raise InputError(f"solver must be one of {_SOLVERS}.")
    if return_singular_vectors not in (True, False, "u", "vh"):
        raise InputError("`return_singular_vectors` must be in (True, False, 'u', 'vh').")
    if not hasattr(A, "shape"):
        raise TypeError(f"type not understood: A is a {type(A).__name__}, and must be a matrix or an operator")
    given, A = A, detached(A)
    asked, rng = _options(A, k, ncv, tol, which, maxiter, solver), random_state if rng is None else rng
    if rng is not None:
        asked.seed = int(np.random.default_rng(rng).integers(2**63))
    _start = apply_start(
        asked, min(A.shape), None if v0 is None else _short_start(A, v0, solver), complete, wide_type(A)
    )
    asked.values_only = not (return_singular_vectors or wants_gradient(given))
    with calling(device, place_of(A)) as call:
        u, s, vh = _solve(call, A, asked)
        if wants_gradient(given) and not call.stopped_short:
            from ._gradients import of_triplets

            u, s, vh = of_triplets(given, u, s, vh)
        answer = (None if return_singular_vectors == "vh" else u, s, None if return_singular_vectors == "u" else vh)
        call.finish(answer if return_singular_vectors else s, s)
        return answer if return_singular_vectors else s
