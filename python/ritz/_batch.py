"""Many small symmetric or Hermitian matrices in one call."""

import math
from typing import Any

from ._errors import InputError
from ._matrices import calling, public
from ._places import Array, is_single, place_of, wide_type


def eigh_batch(a: Array, *, lower: bool = True, eigvals_only: bool = False, device: str = "auto") -> Any:
    """Finds and verifies all eigenpairs of each symmetric or Hermitian matrix in a stack.

    Up to order 64 the matrices are solved side by side, by Jacobi's method. Larger ones are solved in turn.

    Args:
        a: An array of shape (..., n, n).
        lower: Which triangles are read.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        The values, ascending, in shape (..., n), and unless `eigvals_only` the vectors as columns, in the shape of
        `a`. They are CuPy or PyTorch arrays if `a` is.
    """
    place, single, dtype = place_of(a), is_single(a), wide_type(a)
    with calling(device, place) as call:
        a = place.packed(a, dtype)
        shape = tuple(a.shape)
        if len(shape) < 2 or shape[-1] != shape[-2]:
            raise InputError(f"a has shape {shape}, and a stack of matrices has the shape (..., n, n)")
        a = a if lower else place.packed(a.swapaxes(-1, -2).conj(), dtype)
        values, vectors = place.empty(*shape[:-1]), None if eigvals_only else place.empty(*shape, dtype=dtype)
        outputs = place.address(values), None if vectors is None else place.address(vectors)
        count = math.prod(shape[:-2])
        call.solve(public("eig_batch", a), call.context, count, shape[-1], place.address(a), place.memory, *outputs)
        call.finish(None)
        values = place.narrowed(values, single)
        return values if eigvals_only else (values, place.narrowed(vectors, single))
