"""SciPy's eigh and eigvalsh, for one matrix or a stack."""

import ctypes
import math
import operator
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ._errors import InputError
from ._library import c, text
from ._matrices import calling
from ._places import Array, Place, detached, is_single, place_of, wants_gradient, wide_type

_DRIVERS = (None, "ev", "evd", "evr", "evx", "gv", "gvd", "gvx")
# Of count * order**3. Less takes some milliseconds, so Ctrl-C can wait, and nothing need call back.
_INTERRUPTIBLE_WORK = 1e7


def _choose_part(options: Any, n: int, by_index: Sequence[int] | None, by_value: Sequence[float] | None) -> None:
    if by_value is not None:
        if by_index is not None or not by_value[0] < by_value[1]:
            raise InputError("subset_by_value must ascend, and cannot go with subset_by_index")
        options.low, options.high = by_value
    elif by_index is not None:
        low, high = map(operator.index, by_index)
        if not 0 <= low <= high < n:
            raise InputError(f"subset_by_index is {[low, high]}, and must ascend within 0 to {n - 1}")
        options.first, options.count = low, high + 1 - low


def _square_shape(a: Array, name: str) -> tuple[int, ...]:
    shape = tuple(a.shape)
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise InputError(f"expected a square matrix, or a stack of shape (..., n, n), and {name} has shape {shape}")
    return shape


def _broadcast(place: Place, a: Array, b: Array, dtype: str) -> tuple[Array, Array]:
    if a.shape[-1] != _square_shape(b, "b")[-1]:
        raise InputError(f"b has shape {tuple(b.shape)}, and must have {tuple(a.shape)}")
    shape = np.broadcast_shapes(tuple(a.shape), tuple(b.shape))
    return place.packed(place.xp.broadcast_to(a, shape), dtype), place.packed(place.xp.broadcast_to(b, shape), dtype)


def _solve(a: Array, b: Array, options: Any, with_vectors: bool, device: str, *subset: Any) -> Any:
    place, single, dtype = place_of(a, b), is_single(a, b), wide_type(a, b)
    with calling(device, place) as call:
        a, b = place.packed(a, dtype), None if b is None else place.packed(b, dtype)
        n = _square_shape(a, "a")[-1]
        if b is not None and b.shape != a.shape:
            a, b = _broadcast(place, a, b, dtype)
        if subset:
            _choose_part(options, n, *subset)
        batch, k, options.memory = tuple(a.shape[:-2]), options.count or n, place.memory
        count, found, address = math.prod(batch), ctypes.c_int64(k), place.address
        if count > 1 and options.low < options.high:
            return _each_in_turn(place, a, b, options, with_vectors, device, single)
        values = place.empty(*batch, k)
        vectors: Array = place.empty(*batch, n, k, dtype=dtype) if with_vectors else None
        function = c.ritz_eig_dense if dtype == "float64" else c.ritz_complex_eig_dense
        inputs = call.context, count, n, address(a), None if b is None else address(b), options
        outputs = address(values), address(vectors) if with_vectors else None, ctypes.byref(found)
        if count * n**3 > _INTERRUPTIBLE_WORK:
            options.progress = call.progress()
            call.solve(function, *inputs, *outputs)
        elif status := function(*inputs, *outputs):
            call.conclude(status, text(c.ritz_message()))
        if count and (found.value < k or call.stopped_short):
            k = 0 if call.stopped_short else found.value
            values = place.copy(values[..., :k])
            vectors = place.copy(vectors.reshape(-1)[: count * n * k]).reshape(*batch, n, k) if with_vectors else None
        if single:
            values, vectors = place.narrowed(values, True), place.narrowed(vectors, True) if with_vectors else None
        answer = (values, vectors) if with_vectors else values
        call.finish(answer, values, vectors)
        return answer


def _each_in_turn(place: Place, a: Array, b: Array, options: Any, with_vectors: bool, device: str, single: bool) -> Any:
    """For an interval, which must hold as many values of each matrix."""
    batch = tuple(a.shape[:-2])
    answers = [_solve(a[i], None if b is None else b[i], options, with_vectors, device) for i in np.ndindex(batch)]
    parts = zip(*answers, strict=True) if with_vectors else [answers]
    stacks = tuple(place.narrowed(place.xp.stack(part).reshape(*batch, *part[0].shape), single) for part in parts)
    return stacks if with_vectors else stacks[0]


def eigh(
    a: Array,
    b: Array = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: Literal[1, 2, 3] = 1,
    check_finite: bool = True,
    subset_by_index: Sequence[int] | None = None,
    subset_by_value: Sequence[float] | None = None,
    driver: str | None = None,
    device: str = "auto",
) -> Any:
    """Finds the eigenpairs of a dense symmetric or Hermitian problem, as SciPy's `eigh` does, and verifies them.

    Args:
        a, b: Square arrays, or stacks of them. b is positive definite.
        lower: Which triangle is read.
        type: 1 for a v = w b v, 2 for a b v = w v, 3 for b a v = w v.
        subset_by_index: The first and the last rank wanted, from 0.
        subset_by_value: The values in (low, high].
        overwrite_a, overwrite_b, check_finite, driver: Accepted. Inputs are always checked and never changed.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        The values, ascending, and unless `eigvals_only` the vectors as columns. They are CuPy or PyTorch arrays if an
        input is.
    """
    if type not in (1, 2, 3) or driver not in _DRIVERS:
        raise InputError(f"type is 1, 2 or 3, and driver one of LAPACK's; they are {type!r} and {driver!r}")
    options = c.ritz_dense_options(form=type - 1, upper=not lower)
    if not wants_gradient(a, b):
        return _solve(a, b, options, not eigvals_only, device, subset_by_index, subset_by_value)
    from ._gradients import of_eigenpairs, of_product

    pairs = _solve(detached(a), detached(b), options, True, device, subset_by_index, subset_by_value)
    pairs = (
        of_eigenpairs(a, b, pairs[0], pairs[1], lower)
        if b is None or type == 1
        else of_product(a, b, pairs[0], pairs[1], lower, type)
    )
    return pairs[0] if eigvals_only else pairs


def eigvalsh(a: Array, b: Array = None, **keywords: Any) -> Any:
    """The values of `eigh` alone, as `scipy.linalg.eigvalsh` gives them. It takes the same keywords."""
    return eigh(a, b, eigvals_only=True, **keywords)


def eigh_batch(a: Array, *, lower: bool = True, eigvals_only: bool = False, device: str = "auto") -> Any:
    """Finds and verifies all eigenpairs of each symmetric or Hermitian matrix in a stack, as `eigh` does.

    Args:
        a: An array of shape (..., n, n).
        lower: Which triangles are read.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        The values, ascending, in shape (..., n), and unless `eigvals_only` the vectors as columns, in the shape of
        `a`. They are CuPy or PyTorch arrays if `a` is.
    """
    return eigh(a, lower=lower, eigvals_only=eigvals_only, device=device)
