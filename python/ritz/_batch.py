"""Many small symmetric matrices in one call."""

import math
from typing import Any

from ._errors import InputError
from ._library import c
from ._matrices import calling
from ._places import Array, is_single, place_of


def eigh_batch(a: Array, *, lower: bool = True, eigvals_only: bool = False, device: str = "auto") -> Any:
    """Finds and verifies all eigenpairs of each symmetric matrix in a stack.

    Up to order 64 the matrices are solved side by side, by Jacobi's method. Larger ones are solved in turn.

    Args:
        a: An array of shape (..., n, n).
        lower: Which triangles are read.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        The values, ascending, in shape (..., n), and unless `eigvals_only` the vectors as columns, in the shape of
        `a`. They are CuPy or PyTorch arrays if `a` is.
    """
    place, dtype = place_of(a), "float32" if is_single(a) else "float64"
    with calling(device, place) as call:
        a = place.packed(a)
        shape = tuple(a.shape)
        if len(shape) < 2 or shape[-1] != shape[-2]:
            raise InputError(f"a has shape {shape}, and a stack of matrices has the shape (..., n, n)")
        a = a if lower else place.packed(a.swapaxes(-1, -2))
        values, vectors = place.empty(*shape[:-1]), None if eigvals_only else place.empty(*shape)
        outputs = place.address(values), None if vectors is None else place.address(vectors)
        count = math.prod(shape[:-2])
        call.solve(c.ritz_eig_batch, call.context, count, shape[-1], place.address(a), place.memory, *outputs)
        call.finish(None)
        return place.give(values, dtype) if eigvals_only else (place.give(values, dtype), place.give(vectors, dtype))
