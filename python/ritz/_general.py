"""SciPy's eigs."""

import operator
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import scipy.sparse

from ._errors import InputError
from ._factor import LARGEST_FORMED, SingularError, inverse
from ._library import Call, c
from ._matrices import Operator, calling, is_operator, matrix, order_of, product, shape_of
from ._pairs import Pairs, Pencil, apply_arpack_arguments, apply_start, options_for
from ._places import HOST, Array, Place, is_single, place_of
from ._symmetric import check_inverses

# The library has no order by the imaginary part, so those two take the whole spectrum.
_ENDS = {"LM": c.RITZ_MAGNITUDE, "SM": c.RITZ_NEAREST, "LR": c.RITZ_LARGEST, "SR": c.RITZ_SMALLEST}


def _most_wanted(which: str, values: npt.NDArray[Any], k: int) -> npt.NDArray[np.intp]:
    """As in ARPACK for a real matrix, the imaginary part counts by its size."""
    sizes = {"M": np.abs(values), "R": values.real, "I": np.abs(values.imag)}[which[1]]
    return np.lexsort((-values.imag, -sizes if which[0] == "L" else sizes))[:k]


def _unpack_conjugates(found: Pairs) -> Pairs:
    """The library gives the real and the imaginary part of one vector in the two columns of a conjugate pair."""
    if found.vectors is None:
        return found
    values, place = found.values, found.place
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


def _on_host(a: Array) -> Any:
    place = place_of(a)
    if not place.is_sparse(a):
        return scipy.sparse.csr_matrix(HOST.packed(a))
    offsets, indices, values = map(place.to_host, place.csr(a))
    return scipy.sparse.csr_matrix((values.astype(float), indices, offsets), shape=tuple(a.shape))


def _shifted(A: Array, M: Array, sigma: complex, place: Place) -> Array:
    """A - sigma M. For a complex sigma it has twice the order, and acts on the real parts above the imaginary ones."""
    n = order_of(A)
    if not is_operator(A) and not is_operator(M):
        mass = scipy.sparse.identity(n) if M is None else _on_host(M)
        real = _on_host(A) - sigma.real * mass
        return scipy.sparse.bmat([[real, sigma.imag * mass], [-sigma.imag * mass, real]]) if sigma.imag else real

    def apply(x: Array) -> Array:
        parts = [x[:n], x[n:]] if sigma.imag else [x]
        masses = parts if M is None else [product(M, part, place) for part in parts]
        y = [product(A, part, place) - sigma.real * mass for part, mass in zip(parts, masses, strict=True)]
        return place.xp.vstack([y[0] + sigma.imag * masses[1], y[1] - sigma.imag * masses[0]]) if sigma.imag else y[0]

    return Operator((2 * n, 2 * n) if sigma.imag else (n, n), place, apply)


def _shift_inverted(call: Call, A: Array, M: Array, sigma: complex, OPinv: Array, imaginary: bool) -> Operator:
    """The real or the imaginary part of (A - sigma M)⁻¹ M."""
    n, place = order_of(A), place_of(A, M, OPinv)
    solver = inverse(call, _shifted(A, M, sigma, place), "A - sigma M") if OPinv is None else OPinv

    def apply(x: Array) -> Array:
        x = x if M is None else product(M, x, place)
        if OPinv is not None or not sigma.imag:
            return product(solver, x, place)
        y = product(solver, place.xp.vstack([x, 0 * x]), place)
        return y[n:] if imaginary else y[:n]

    return Operator((n, n), place, apply)


def _verified(call: Call, A: Array, M: Array, found: Pairs, tolerance: float, *, has_values: bool = True) -> Pairs:
    """The pairs of a transformed operator that hold for A and M themselves.

    One part of a complex inverse maps two values to one, so its values are found anew, and its vectors may be mixtures.
    """
    place, x = found.place, found.vectors
    if not len(found.values):
        return found

    def times(a: Array, y: Array) -> Array:
        return y if a is None else product(a, y.real, place) + 1j * product(a, y.imag, place)

    def lengths(y: Array, rows: Array) -> Any:
        return place.to_host((abs(y / (rows + (rows == 0))) ** 2).sum(0) ** 0.5)

    # Each row is judged on its own scale, which products with random vectors show.
    probes = place.give(np.random.default_rng(0).standard_normal((x.shape[0], 4)))
    images = [probes if a is None else product(a, probes, place) for a in (A, M)]
    a_rows, m_rows = (abs(image).mean(1)[:, None] for image in images)
    noise = lengths(product(A, probes * np.e, place) / np.e - images[0], a_rows).max() / x.shape[0] ** 0.5
    ax, mx, size = times(A, x), times(M, x), lengths(x, 0 * a_rows)
    is_finite = np.isfinite(found.values) & (lengths(mx, m_rows) > 1e-10 * size)
    if not is_finite.all():
        raise InputError(f"M is singular, and only {is_finite.sum()} of the values that were asked for are finite")
    values = found.values if has_values else place.to_host((mx.conj() * ax).sum(0) / (mx.conj() * mx).sum(0))
    rows = a_rows + m_rows * place.give(abs(values))
    allowed = max(1e-6, 100 * tolerance) * abs(values) * lengths(mx, rows) + max(1e-11, tolerance, 1e3 * noise) * size
    passed = lengths(ax - mx * place.give(values), rows) <= allowed
    if not passed.all():
        advice = "move sigma" if has_values else "try the other OPpart, or move sigma"
        call.fall_short(f"{passed.sum()} of {len(passed)} pairs have converged; {advice}")
    return Pairs(values, x, place).take(np.flatnonzero(passed))


def _as_symmetric(call: Call, A: Array, M: Array, k: int, shift: float | None, options: Any) -> Pairs | None:
    """A symmetric problem is solved as what it is, with its proof. None if it is no such problem."""
    place, symmetric = place_of(A, M), type(options).from_buffer_copy(options)
    symmetric.nonsymmetric, symmetric.shift = False, shift or 0
    symmetric.certify = M is None  # which refuses any other matrix before it is solved
    pencil = Pencil(call, place, order_of(A), matrix(call, A), matrix(call, M), symmetric)
    try:
        found = pencil.solve(c.RITZ_MAGNITUDE if shift is None else c.RITZ_NEAREST, k)
    except InputError:
        return None
    found = Pairs(found.values + 0j, found.vectors / (found.vectors**2).sum(0) ** 0.5 + 0j, place)
    return found.take(_most_wanted("LM" if shift is None else "SM", found.values - symmetric.shift, k))


def _by_mass_inverse(call: Call, A: Array, M: Array, Minv: Array, which: str, k: int, options: Any) -> Pairs:
    place = place_of(A, M, Minv)
    solver = inverse(call, M, "M", definite=True) if Minv is None else Minv
    op = Operator(shape_of(A, "A"), place, lambda x: product(solver, product(A, x, place), place))
    try:
        return _search(call, op, which, k, options)
    except SingularError:
        raise InputError("M is singular, so some eigenvalues are infinite; give sigma for the finite ones") from None


def _near_shift(
    call: Call, A: Array, M: Array, OPinv: Array, shift: complex, part: str, which: str, k: int, options: Any
) -> Pairs:
    """A shift that is an eigenvalue is moved aside, by a share of the matrices' own scale."""
    place, probe = place_of(A, M, OPinv), np.random.default_rng(0).standard_normal((order_of(A), 1))
    try:
        found = _search(call, _shift_inverted(call, A, M, shift, OPinv, part == "i"), which, k, options)
    except SingularError:
        sizes = [float(abs(probe if a is None else product(a, probe, place)).mean()) for a in (A, M)]
        shift -= 1e-7 * (abs(shift) + sizes[0] / sizes[1])
        found = _search(call, _shift_inverted(call, A, M, shift, OPinv, part == "i"), which, k, options)
    with np.errstate(divide="ignore", invalid="ignore"):
        found.values = shift + 1 / found.values
    return _verified(call, A, M, found, options.tolerance, has_values=not shift.imag)


def _farthest(call: Call, A: Array, M: Array, shift: float, k: int, options: Any) -> Pairs:
    place = place_of(A, M)
    shifted = _shifted(A, M, shift, place)
    found = (
        _search(call, shifted, "LM", k, options)
        if M is None
        else _by_mass_inverse(call, shifted, M, None, "LM", k, options)
    )
    return _verified(call, A, M, Pairs(found.values + shift, place.give(found.vectors), place), options.tolerance)


def _search(call: Call, op: Array, which: str, k: int, options: Any) -> Pairs:
    n, place = order_of(op), place_of(op)
    if which not in _ENDS and is_operator(op):
        op = product(op, np.eye(n), place)
    if which not in _ENDS and options.waives_completeness:
        raise InputError("LI and SI compute the whole spectrum, so they cannot go with complete=False")
    handle = matrix(call, op, copied=True)
    pencil = Pencil(call, place, n, handle, None, options)
    found = _unpack_conjugates(pencil.solve(_ENDS.get(which, c.RITZ_ALL), k if which in _ENDS else n))
    return found.take(_most_wanted(which, found.values - options.shift, k))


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
    """Finds k eigenpairs of A x = w M x for a real square A, as `scipy.sparse.linalg.eigs` does.

    See `eigsh` for most arguments. `which` is the largest or smallest magnitude, real part or imaginary part; the last
    computes the whole spectrum. `sigma` may be complex, and `OPpart` then picks the real or the imaginary part of the
    shifted inverse.

    Returns:
        The complex values, most wanted first, and the vectors as columns of unit length; or the values alone, most
        wanted last.

    Raises:
        NoConvergence, Interrupted: With the pairs that did pass.
    """
    n, k = order_of(A, M=M, Minv=Minv, OPinv=OPinv), operator.index(k)
    shift = None if sigma is None else complex(sigma)
    if which not in (*_ENDS, "LI", "SI"):
        raise InputError(f"which is one of LM, SM, LR, SR, LI and SI, not {which!r}")
    part = (OPpart or "r").lower()
    if part not in ("r", "i") or (OPpart and shift is None) or (part == "i" and not np.imag(shift or 0)):
        raise InputError(f"OPpart is 'r' with a sigma, or 'i' with a complex one; not {OPpart!r}")
    check_inverses(M, sigma, Minv, OPinv)
    options = options_for(n, tol, A, M, Minv, OPinv)
    options.nonsymmetric = True
    apply_arpack_arguments(options, n, k, ncv, maxiter, rng)
    _start = apply_start(options, n, v0, complete)
    if shift is None and which == "SM":
        shift, which = 0j, "LM"
    place, is_real = place_of(A, M, OPinv, Minv), shift is None or not shift.imag
    is_plain = M is None and OPinv is None and (not is_operator(A) or n <= LARGEST_FORMED)
    with calling(device, place) as call:
        found = None
        has_entries = OPinv is None and not is_operator(A) and not is_operator(M)
        if (M is not None or shift is not None) and which == "LM" and is_real and has_entries:
            found = _as_symmetric(call, A, M, k, None if shift is None else shift.real, options)
        if found is not None:
            pass
        elif shift is None and M is not None:
            found = _verified(call, A, M, _by_mass_inverse(call, A, M, Minv, which, k, options), options.tolerance)
        elif shift is None or (is_plain and which == "LM" and is_real):
            options.shift, options.values_only = (shift or 0).real, not return_eigenvectors
            found = _search(call, A, which if shift is None else "SM", k, options)
        elif which == "SM" and is_real:
            found = _farthest(call, A, M, shift.real, k, options)
        else:
            found = _near_shift(call, A, M, OPinv, shift, part, which, k, options)
        if not return_eigenvectors:
            found = found.take(np.arange(len(found.values))[::-1].copy())
        return found.finish(call, "complex64" if is_single(A) else "complex128", return_eigenvectors)
