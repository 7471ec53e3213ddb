"""SciPy's eigsh."""

import operator
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import scipy.sparse

from ._errors import InputError
from ._library import Call, c
from ._matrices import Operator, calling, is_operator, matrix, order_of, product
from ._pairs import Pairs, Pencil, apply_arpack_arguments, apply_start, options_for
from ._places import Array, detached, is_single, place_of, wants_gradient, wide_type

_ENDS = {"LM": c.RITZ_MAGNITUDE, "SM": c.RITZ_NEAREST, "LA": c.RITZ_LARGEST, "SA": c.RITZ_SMALLEST}
PICKS_INFINITE = "M is singular, and the values that `which` picks at this sigma are infinite"


def _merits(which: str, values: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """Larger is more wanted."""
    merits = np.abs(values) if which[1] == "M" else values
    return merits if which[0] == "L" else -merits


def _choose(which: str, values: npt.NDArray[Any], k: int) -> npt.NDArray[np.intp]:
    if which == "BE":
        order = np.argsort(values, kind="stable")
        return np.unique(np.r_[order[: k // 2], order[::-1][: k - k // 2]])
    return np.sort(np.argsort(-_merits(which, values), kind="stable")[:k])


def _both_ends(pencil: Pencil, low: int, high: int) -> Pairs:
    bottom, top = pencil.solve(c.RITZ_SMALLEST, low), pencil.solve(c.RITZ_LARGEST, high)
    if len(bottom.values) and len(top.values) and top.values[0] - bottom.values[-1] <= 1e-6 * abs(top.values[0]):
        # Copies of one value from two solves would not be orthogonal. A start may also reach too few values.
        return pencil.solve(c.RITZ_SMALLEST, low + high if pencil.options.waives_completeness else pencil.order)
    return bottom.join(top)


def _around_shift(pencil: Pencil, which: str, k: int, centre: float, weight: float) -> Pairs:
    """The k values that `which` picks by w' = centre + weight / (w - shift).

    It takes more and more of the nearest, until none further off could be picked instead.
    """
    shift, n = pencil.options.shift, pencil.order
    if which == "SM" and centre == 0:
        found = _both_ends(pencil, k, min(k, n - k))
        return found.take(_choose("LM", found.values - shift, k))
    count = k if which == "LM" and centre == 0 else min(n, 2 * k + 2)
    while True:
        try:
            found = pencil.solve(c.RITZ_NEAREST, count)
        except InputError as error:
            if count > 2 * k + 2:
                raise InputError(PICKS_INFINITE) from error
            raise
        with np.errstate(divide="ignore"):
            images = centre + weight / (found.values - shift)
        picks = _choose(which, images, k)
        if count == n or len(images) < count or (which == "LM" and centre == 0):
            return found.take(picks)
        reach = abs(weight) / max(np.abs(found.values - shift).max(), np.finfo(float).tiny)
        rivals = np.array([centre - reach, centre + reach, np.clip(0, centre - reach, centre + reach)])
        if _choose(which, np.r_[images, rivals], k).max() < count:
            return found.take(picks)
        if (
            which in ("LA", "SA")
            and pencil.has_entries
            and count <= 2 * k + 2
            and not pencil.options.waives_completeness
        ):
            # The values on the other side may be a whole null space.
            found = pencil.solve(c.RITZ_ABOVE if (which == "LA") == (weight > 0) else c.RITZ_BELOW, k)
            if len(found.values) == k or pencil.call.stopped_short:
                return found
        count = min(n, 2 * count)


def _pencil(call: Call, A: Array, M: Array, Minv: Array, OPinv: Array, options: Any) -> Pencil:
    options.symmetric_only = True
    options.mass_inverse = matrix(call, Minv, copied=True)
    options.shifted_inverse = matrix(call, OPinv, copied=True)
    a = matrix(call, A)
    mass = matrix(call, M)
    has_entries = OPinv is None and not is_operator(A) and not is_operator(M)
    return Pencil(
        call, place_of(A, M, OPinv, Minv), order_of(A), a, mass, options, wide_type(A, M, Minv, OPinv), has_entries
    )


def _buckle(call: Call, A: Array, M: Array, OPinv: Array, sigma: float, options: Any, which: str, k: int) -> Pairs:
    """Here A is the definite one, so M x = (1 / w) A x is solved near 1 / sigma."""
    n, place = order_of(A), place_of(OPinv)
    swapped = (
        None
        if OPinv is None
        else Operator((n, n), place, lambda x: -sigma * product(OPinv, x, place), wide_type(OPinv))
    )
    options.shift = 1 / sigma
    pencil = _pencil(call, scipy.sparse.identity(n) if M is None else M, A, None, swapped, options)
    found = _around_shift(pencil, which, k, 0, -1 / sigma)
    if (abs(found.values * sigma) <= 1e-14).any():
        raise InputError(PICKS_INFINITE)
    return Pairs(1 / found.values, found.vectors, found.place).ascending()


def check_inverses(M: Array, sigma: complex | None, Minv: Array, OPinv: Array) -> None:
    if OPinv is not None and sigma is None:
        raise InputError("OPinv should not be specified with sigma = None")
    if Minv is not None and (M is None or sigma is not None):
        raise InputError("Minv should not be specified with sigma, or without M")


def eigsh(
    A: Array,
    k: int = 6,
    M: Array = None,
    sigma: float | None = None,
    which: Literal["LM", "SM", "LA", "SA", "BE"] = "LM",
    v0: Array = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Array = None,
    OPinv: Array = None,
    mode: Literal["normal", "buckling", "cayley"] = "normal",
    rng: Any = None,
    *,
    complete: bool = True,
    device: str = "auto",
) -> Any:
    """Finds k eigenpairs of A x = w M x for a symmetric or Hermitian A, as SciPy's `eigsh` does, and verifies them.

    Args:
        A, M: Dense or sparse matrices, or `LinearOperator`s. M is positive semi-definite.
        k: How many, up to the order.
        sigma: Look near this value. `which` then refers to 1 / (w - sigma), or to what `mode` puts in its place.
        which: Largest or smallest magnitude, largest or smallest algebraic value, or half from both ends.
        v0: A vector to start from. Values that it does not reach are found too, unless `complete` is false.
        ncv: Accepted. Ritz sizes its own basis.
        maxiter: Allows `ncv` steps each, as an ARPACK restart does.
        tol: Of the residual against |w| ‖M x‖. Anything below 1e-12 means 1e-12.
        Minv, OPinv: Apply the inverses of M and of A - sigma M, in place of Ritz's own factorizations.
        rng: Seeds the random vectors. Without it, every run gives the same bits.
        complete: If false, nothing shows that no value was missed, and the search keeps to the space that `v0` reaches.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        The values, ascending, and the M-orthonormal vectors as columns; or the values alone, in SciPy's order.
        They are CuPy or PyTorch arrays if an input is.

    Raises:
        NoConvergence, Interrupted: With the pairs that did pass.
    """
    n, k = order_of(A, M=M, Minv=Minv, OPinv=OPinv), operator.index(k)
    if which not in (*_ENDS, "BE"):
        raise InputError(f"which is one of LM, SM, LA, SA and BE, not {which!r}")
    if mode not in ("normal", "buckling", "cayley") or (mode != "normal" and sigma == 0):
        raise InputError(f"mode is 'normal' or, with a sigma other than 0, 'buckling' or 'cayley'; not {mode!r}")
    if np.imag(sigma or 0):
        raise InputError(f"sigma is {sigma}, and must be real, as the values are; eigs takes a complex one")
    sigma = None if sigma is None else float(np.real(sigma))
    check_inverses(M, sigma, Minv, OPinv)
    if wants_gradient(A, M):
        if mode == "buckling" or is_operator(A) or is_operator(M):
            raise InputError("a gradient needs the entries of A and M, and another mode than 'buckling'")
        from ._gradients import of_eigenpairs

        arguments = sigma, which, v0, ncv, maxiter, tol, True, Minv, OPinv, mode, rng
        values, x = of_eigenpairs(
            A, M, *eigsh(detached(A), k, detached(M), *arguments, complete=complete, device=device)
        )
        if return_eigenvectors:
            return values, x
        return (
            values if sigma is not None or which == "BE" else values[_merits(which, values.numpy(force=True)).argsort()]
        )
    options = options_for(n, tol, A, M, Minv, OPinv)
    apply_arpack_arguments(options, n, k, ncv, maxiter, rng)
    _start = apply_start(options, n, v0, complete, wide_type(A, M, Minv, OPinv))
    options.values_only, options.shift = not return_eigenvectors, sigma or 0
    with calling(device, place_of(A, M, OPinv, Minv)) as call:
        if sigma is not None and mode == "buckling":
            found = _buckle(call, A, M, OPinv, sigma, options, which, k)
            return found.finish(call, is_single(A), return_eigenvectors)
        pencil = _pencil(call, A, M, Minv, OPinv, options)
        if sigma is not None:
            found = _around_shift(pencil, which, k, *((1, 2 * sigma) if mode == "cayley" else (0, 1)))
        elif which == "BE":
            found = _both_ends(pencil, k // 2, k - k // 2)
            found = found.take(_choose(which, found.values, k))
        else:
            found = pencil.solve(_ENDS[which], k)
            if not return_eigenvectors:
                found = found.take(np.argsort(_merits(which, found.values), kind="stable"))
        return found.finish(call, is_single(A), return_eigenvectors)
