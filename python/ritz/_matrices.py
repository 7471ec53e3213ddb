"""From the caller's matrices and operators to the library's."""

import contextlib
import ctypes
import functools
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._errors import InputError
from ._library import Call, c
from ._places import Array, Place, device_name, is_complex, place_of, wide_type

Owner = Call | contextlib.ExitStack
_KEPT_VIEWS = 256


@dataclass
class Operator:
    """A function of blocks of vectors that lie in `place`."""

    shape: tuple[int, int]
    place: Place
    apply: Callable[[Array], Array]
    dtype: str


def is_operator(a: Array) -> bool:
    return isinstance(a, Operator) or hasattr(a, "matvec")


def calling(device: object, place: Place) -> Call:
    return Call(device_name(device, place), None if place.gpu is None else place.entered())


def shape_of(a: Array, name: str) -> tuple[int, int]:
    shape = tuple(a.shape if hasattr(a, "shape") else np.shape(a))
    if len(shape) != 2:
        raise InputError(f"{name} has shape {shape}, and a matrix has two dimensions")
    if max(shape) >= 2**31:
        raise InputError(f"{name} has shape {shape}, and each side must be below 2**31")
    return int(shape[0]), int(shape[1])


def order_of(a: Array, **others: Array) -> int:
    """The order of a square matrix, which the others must share unless they are None."""
    shape = shape_of(a, "the matrix")
    if shape[0] != shape[1]:
        raise InputError(f"expected a square matrix, and its shape is {shape}")
    for name, other in others.items():
        if other is not None and shape_of(other, name) != shape:
            raise InputError(f"{name} has shape {shape_of(other, name)}, and must have {shape}")
    return shape[0]


def product(a: Array, x: Array, place: Place) -> Array:
    """A x, for a block that lies in `place`, wherever A does."""
    own, dtype = place_of(a), wide_type(a, x)
    x = own.packed(x, dtype)
    if isinstance(a, Operator):
        return place.packed(a.apply(x), dtype)
    if x.shape[1] > 1 and getattr(a, "_CustomLinearOperator__matmat_impl", None):  # the caller gave a matmat
        return place.packed(a.matmat(own.copy(x)), dtype)
    if is_operator(a):
        # One vector at a time, as SciPy does: a matvec need not take columns, and may write to its argument.
        columns = [own.packed(a.matvec(own.copy(x[:, j])), dtype).reshape(-1) for j in range(x.shape[1])]
        return place.packed(own.xp.stack(columns, 1) if columns else x, dtype)
    if not own.is_sparse(a):
        a = own.packed(a, dtype)
    elif hasattr(a, "detach"):
        a = a.detach().to(x.dtype)
    return place.packed(a @ x, dtype)


def public(name: str, a: Array) -> Any:
    """The library's function of that name for entries like those of A."""
    return getattr(c, f"ritz_complex_{name}" if is_complex(a) else f"ritz_{name}")


def _create(owner: Owner, function: Callable[..., int], *arguments: Any) -> int:
    handle = ctypes.c_void_p()
    Call.check(function(*arguments, handle))
    owner.callback(c.ritz_matrix_free, handle)
    return handle.value or 0


def _callback(call: Call, a: Array, place: Place) -> Any:
    dtype, matvec, copy = wide_type(a), getattr(a, "matvec", None), place.copy
    # The library hands over the same few vectors again and again.
    view = functools.lru_cache(_KEPT_VIEWS)(functools.partial(place.view, dtype=dtype))
    length, own_type = a.shape[0], place.empty(0, dtype=dtype).dtype

    def apply(rows: int, width: int, x: int, y: int) -> None:
        if width > 1 or matvec is None:
            view(y, length, width)[...] = product(a, view(x, rows, width), place)
            return
        image = matvec(copy(view(x, rows)))
        if getattr(image, "dtype", None) is not own_type or image.shape != (length,) or type(image) is not np.ndarray:
            image = place.packed(image, dtype).reshape(length)
        view(y, length)[...] = image

    return call.guarded(c.ritz_apply_callback, apply)


def _from_operator(call: Call, owner: Owner, a: Array) -> int:
    place = place_of(a)
    return _create(owner, public("matrix_from_callback", a), a.shape[0], _callback(call, a, place), None, place.memory)


def rectangle(call: Call, a: Array) -> int:
    """A handle for an operator of any shape, and its conjugate transpose."""
    place, (rows, columns) = place_of(a), shape_of(a, "the operator")
    transposed = types.SimpleNamespace(shape=(columns, rows), matvec=a.rmatvec, place=place, dtype=wide_type(a))
    callbacks = (_callback(call, side, place) for side in (a, transposed))
    return _create(call, public("matrix_from_callbacks", a), rows, columns, *callbacks, None, place.memory)


def matrix(call: Call, a: Array, *, copied: bool = False, owner: Owner | None = None) -> int | None:
    """A handle that lasts as long as its owner, or the call. It borrows the arrays, unless `copied` on the host."""
    owner = call if owner is None else owner
    if a is None:
        return None
    if is_operator(a):
        return _from_operator(call, owner, a)
    place = place_of(a)
    shape = shape_of(a, "the matrix")
    if not place.is_sparse(a):
        arrays = [place.packed(a, wide_type(a))]
        borrow, copy = public("matrix_borrow_dense", a), public("matrix_from_dense", a)
    else:
        offsets, indices, values = place.csr(a)
        if len(offsets) != shape[0] + 1 or int(offsets[-1]) > min(len(indices), len(values)):
            raise InputError("the arrays of the sparse matrix do not fit its shape")
        arrays = [place.packed(offsets, "int64"), place.packed(indices, "int32"), place.packed(values, wide_type(a))]
        borrow, copy = public("matrix_borrow_csr", a), public("matrix_from_csr", a)
    arguments = call.context, *shape, *map(place.address, arrays), place.memory
    if place.gpu is not None or not copied:
        try:
            handle = _create(owner, borrow, *arguments)
        except InputError:
            # A copy on the host can still sort SciPy's rows and sum their duplicates.
            if place.gpu is not None:
                raise
        else:
            owner.callback(arrays.clear)
            return handle
    return _create(owner, copy, *arguments)
