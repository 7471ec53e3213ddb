"""SciPy's eigs, and quadratic problems."""

import operator
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from ._errors import InputError
from ._library import c
from ._matrices import calling, is_operator, matrix, order_of
from ._pairs import Pairs, Pencil, apply_arpack_arguments, apply_start, options_for
from ._places import Array, is_complex, is_single, place_of, wide_type
from ._symmetric import PICKS_INFINITE, check_inverses

Values = npt.NDArray[Any]

_ENDS = {
    "LM": c.RITZ_MAGNITUDE,
    "SM": c.RITZ_NEAREST,
    "LR": c.RITZ_LARGEST,
    "SR": c.RITZ_SMALLEST,
    "LI": c.RITZ_LARGEST_IMAGINARY,
    "SI": c.RITZ_SMALLEST_IMAGINARY,
}


def _merits(which: str, values: Values, is_real: bool) -> Values:
    """Larger is more wanted. As in ARPACK, the imaginary part counts by its size if the matrices are real."""
    sizes = {"M": np.abs(values), "R": values.real, "I": np.abs(values.imag) if is_real else values.imag}[which[1]]
    return sizes if which[0] == "L" else -sizes


def _most_wanted(found: Pairs, merits: Values, k: int, shift: complex | None = None) -> Pairs:
    """Of values that tie, those nearer the shift come first."""
    distances = np.zeros(len(merits)) if shift is None else np.abs(found.values.real - shift.real)
    return found.take(np.lexsort((distances, -found.values.imag, -merits))[:k])


def _unpack_conjugates(found: Pairs) -> Pairs:
    """The library gives the real and the imaginary part of one vector in the two columns of a conjugate pair."""
    values, place = found.values + 0j, found.place
    if found.vectors is None or is_complex(found.vectors):
        return Pairs(values, found.vectors, place)
    real, imaginary = np.arange(len(values)), np.arange(len(values))
    waiting: dict[complex, list[int]] = {}
    for j in np.flatnonzero(values.imag):
        if partners := waiting.get(values[j].conjugate()):
            first = partners.pop()  # the pairs of a repeated value nest
            real[j], imaginary[first] = first, j
        else:
            waiting.setdefault(values[j], []).append(int(j))
    signs = place.give(1j * np.sign(values.imag))
    x = found.vectors[:, place.give(real)] + found.vectors[:, place.give(imaginary)] * signs
    return Pairs(values, x, place)


def _solve(pencil: Pencil, which: int, count: int) -> Pairs:
    return _unpack_conjugates(pencil.solve(which, count))


def _as_symmetric(pencil: Pencil, which: int, k: int) -> Pairs | None:
    """A symmetric problem is solved as what it is, with its proof. None if it is no such problem."""
    pencil.options.symmetric_only = True
    try:
        found = pencil.solve(which, k)
    except InputError:
        return None
    finally:
        pencil.options.symmetric_only = False
    x = found.vectors
    return Pairs(found.values + 0j, None if x is None else x / (abs(x) ** 2).sum(0) ** 0.5 + 0j, found.place)


def _plain(pencil: Pencil, which: int, k: int) -> Pairs:
    inverts = which == c.RITZ_NEAREST or (which == c.RITZ_MAGNITUDE and pencil.mass is not None)
    may_be_symmetric = inverts and pencil.has_entries and not pencil.options.imaginary_shift
    return (_as_symmetric(pencil, which, k) if may_be_symmetric else None) or _solve(pencil, which, k)


def _with_conjugates(found: Pairs, shift: complex) -> Pairs:
    """For real matrices. Those on the shift's side of the real axis stand for their conjugates too."""
    noise = 1e-9 * np.abs(found.values - shift) + 1e-12 * np.abs(found.values)
    heights = found.values.imag * np.sign(shift.imag)
    own, mirrored = found.take(np.flatnonzero(heights >= -noise)), found.take(np.flatnonzero(heights > noise))
    return own.join(
        Pairs(mirrored.values.conj(), None if mirrored.vectors is None else mirrored.vectors.conj(), found.place)
    )


def _around_shift(
    pencil: Pencil, merits_of: Callable[[Values], Values], is_outermost: bool, k: int, is_real: bool
) -> Pairs:
    """The k values of the best merits, for an image of w that is no larger than 1 / |w - shift|.

    It takes more and more of the nearest, until none further off could be picked instead.
    """
    o, n = pencil.options, pencil.order
    shift, count = complex(o.shift, o.imaginary_shift), k + 2
    while count < n / 2:
        try:
            near = _solve(pencil, c.RITZ_NEAREST, count)
        except InputError:
            if count == k + 2:
                raise
            raise InputError(PICKS_INFINITE) from None
        found = _with_conjugates(near, shift) if is_real and shift.imag else near
        merits = merits_of(found.values)
        rival = 1 / max(np.abs(near.values - shift).max(initial=0), np.finfo(float).tiny) if is_outermost else 0
        if pencil.call.stopped_short or (merits >= rival).sum() >= k:
            return _most_wanted(found, merits, k, shift)
        count *= 2
    o.imaginary_shift, o.shifted_inverse, o.start, o.waives_completeness = 0, None, None, False
    pencil.dtype = "float64" if is_real else "complex128"
    found = _solve(pencil, c.RITZ_ALL, n)
    merits = merits_of(found.values)
    if len(merits) < n and not pencil.call.stopped_short and (merits >= 0).sum() < k:
        raise InputError(PICKS_INFINITE)
    return _most_wanted(found, merits, k, shift)


def _by_image(pencil: Pencil, which: str, k: int, part: str, is_real: bool) -> Pairs:
    """`which` picks by 1 / (w - shift). With real matrices, ARPACK keeps one part of a complex inverse."""
    shift = complex(pencil.options.shift, pencil.options.imaginary_shift)
    mirrors = is_real and shift.imag != 0

    def merits_of(values: Values) -> Values:
        gaps = [np.where(values == pole, 1e-300, values - pole) for pole in (shift, shift.conjugate())]
        mean = (1 / gaps[0] + 1 / gaps[1]) / 2 if part == "r" else (1 / gaps[0] - 1 / gaps[1]) / 2j
        return _merits(which, mean if mirrors else 1 / gaps[0], is_real)

    if mirrors or which[1] != "M":
        return _around_shift(pencil, merits_of, which != "SM" and (which != "SI" or not is_real), k, is_real)
    if which == "SM":
        pencil.options.shifted_inverse = None
    found = _plain(pencil, c.RITZ_NEAREST if which == "LM" else c.RITZ_FARTHEST, k)
    return _most_wanted(found, merits_of(found.values), k)


def eigs(
    A: Array,
    k: int = 6,
    M: Array = None,
    sigma: complex | None = None,
    which: Literal["LM", "SM", "LR", "SR", "LI", "SI"] = "LM",
    v0: Array = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Array = None,
    OPinv: Array = None,
    OPpart: Literal["r", "i"] | None = None,
    rng: Any = None,
    *,
    complete: bool = True,
    device: str = "auto",
) -> Any:
    """Finds k eigenpairs of A x = w M x for any square A, as `scipy.sparse.linalg.eigs` does.

    See `eigsh` for most arguments. `which` is the largest or smallest magnitude, real part or imaginary part. M may be
    any square matrix, and with `sigma` a singular one. With real matrices and a complex `sigma`, `which` refers to the
    real or the imaginary part of the shifted inverse, as `OPpart` says.

    Returns:
        The complex values, most wanted first, and the vectors as columns of unit length; or the values alone, most
        wanted last.

    Raises:
        NoConvergence, Interrupted: With the pairs that did pass.
    """
    n, k = order_of(A, M=M, Minv=Minv, OPinv=OPinv), operator.index(k)
    shift = None if sigma is None else complex(sigma)
    if which not in _ENDS:
        raise InputError(f"which is one of LM, SM, LR, SR, LI and SI, not {which!r}")
    part = (OPpart or "r").lower()
    if part not in ("r", "i") or (OPpart and shift is None) or (part == "i" and not np.imag(shift or 0)):
        raise InputError(f"OPpart is 'r' with a sigma, or 'i' with a complex one; not {OPpart!r}")
    check_inverses(M, sigma, Minv, OPinv)
    options = options_for(n, tol, A, M, Minv, OPinv)
    options.nonsymmetric = True
    apply_arpack_arguments(options, n, k, ncv, maxiter, rng)
    options.values_only = not return_eigenvectors
    if shift is not None:
        options.shift, options.imaginary_shift = shift.real, shift.imag
    if options.imaginary_shift and not is_complex(OPinv):
        OPinv = None  # it can be only one part of the inverse
    place, is_real = place_of(A, M, OPinv, Minv), not is_complex(A, M, Minv)
    dtype = "complex128" if options.imaginary_shift else wide_type(A, M, Minv, OPinv)
    _start = apply_start(options, n, v0, complete, dtype)
    with calling(device, place) as call:
        options.mass_inverse = None if which == "SM" else matrix(call, Minv, copied=True)
        options.shifted_inverse = matrix(call, OPinv, copied=True)
        has_entries = not any(map(is_operator, (A, M))) and OPinv is None
        pencil = Pencil(
            call, place, n, matrix(call, A, copied=True), matrix(call, M, copied=True), options, dtype, has_entries
        )
        if shift is None:
            found = _plain(pencil, _ENDS[which], k)
            found = _most_wanted(found, _merits(which, found.values, is_real), k)
        else:
            found = _by_image(pencil, which, k, part, is_real)
        if not return_eigenvectors:
            found = found.take(np.arange(len(found.values))[::-1].copy())
        return found.finish(call, is_single(A), return_eigenvectors)


def quadratic(
    K: Array,
    C: Array,
    M: Array,
    k: int = 6,
    sigma: complex = 0,
    *,
    tol: float = 1e-10,
    maxiter: int | None = None,
    return_eigenvectors: bool = True,
    device: str = "auto",
) -> Any:
    """Finds the k values of (K + w C + w² M) x = 0 that lie nearest to sigma, and verifies them on K, C and M.

    Args:
        K, C, M: Square matrices or `LinearOperator`s of one order n, real or complex. None need be symmetric, and M
            may be singular.
        k: How many, up to 2 n. A conjugate pair counts as two.
        tol: Of the residual against |w| ‖(C + w M) x‖.
        maxiter: The limit of restarts.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        The complex values, nearest first, and with `return_eigenvectors` the vectors as columns of unit length.

    Raises:
        NoConvergence, Interrupted: With the pairs that did pass.
    """
    if C is None or M is None:
        raise InputError("a quadratic problem needs all of K, C and M")
    n, k, shift, place = order_of(K, C=C, M=M), operator.index(k), complex(sigma), place_of(K, C, M)
    options = options_for(n, tol, K, C, M)
    options.nonsymmetric, options.values_only = True, not return_eigenvectors
    options.shift, options.imaginary_shift = shift.real, shift.imag
    apply_arpack_arguments(options, 2 * n, k, None, maxiter, None)
    with calling(device, place) as call:
        stiffness, options.damping, mass = (matrix(call, a, copied=True) for a in (K, C, M))
        pencil = Pencil(call, place, n, stiffness, mass, options, "complex128" if shift.imag else wide_type(K, C, M))
        found = _solve(pencil, c.RITZ_NEAREST, k)
        return _most_wanted(found, -np.abs(found.values - shift), k).finish(
            call, is_single(K, C, M), return_eigenvectors
        )
