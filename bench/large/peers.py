"""The peers of the large races. Each starts from arrays on the host, and ends with its pairs there."""

import ctypes
from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import numpy as np


def on_device(a: Any) -> Any:
    if isinstance(a, np.ndarray):
        return cupy.asarray(a)
    return cupyx.scipy.sparse.csr_matrix(tuple(map(cupy.asarray, (a.data, a.indices, a.indptr))), shape=a.shape)


def cupy_eigsh(stiffness: Any, mass: Any, count: int, largest: bool, size: float) -> tuple[Any, Any]:
    """It takes no mass, so a lumped one is scaled in. Its tolerance is absolute: 1e-6 of the last wanted value."""
    a, scale = on_device(stiffness), cupy.ones(stiffness.shape[0])
    if mass is not None:
        scale = cupy.asarray(mass.diagonal()) ** -0.5
        a.data *= scale[a.tocoo().row] * scale[a.indices]
    values, vectors = cupyx.scipy.sparse.linalg.eigsh(a, count, which="LA" if largest else "SA", tol=1e-6 * size)
    return values.get(), (scale[:, None] * vectors).get()


def cusolver_syevdx(stiffness: Any, _mass: Any, count: int, _largest: bool, _size: float) -> tuple[Any, Any]:
    with_vectors, by_index, lower = 1, 1002, 0
    solver, handle, n = ctypes.CDLL("libcusolver.so.12"), ctypes.c_void_p(), len(stiffness)
    a, values, info = cupy.asarray(stiffness), cupy.empty(n), cupy.zeros(1, np.int32)
    found, work_size, unused = ctypes.c_int(), ctypes.c_int(), ctypes.c_double()

    def address(array: Any) -> ctypes.c_void_p:
        return ctypes.c_void_p(array.data.ptr)

    solver.cusolverDnCreate(ctypes.byref(handle))
    request = [handle, with_vectors, by_index, lower, n, address(a), n, unused, unused, 1, count]
    request += [ctypes.byref(found), address(values)]
    solver.cusolverDnDsyevdx_bufferSize(*request, ctypes.byref(work_size))
    work = cupy.empty(work_size.value)
    if solver.cusolverDnDsyevdx(*request, address(work), work_size, address(info)) or info.item():
        raise SystemExit("syevdx failed")
    solver.cusolverDnDestroy(handle)
    return values[:count].get(), a[:count].get().T
