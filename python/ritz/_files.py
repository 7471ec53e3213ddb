"""Matrices from files and models."""

import ctypes
import os
from typing import Any

import numpy as np
import scipy.sparse

from ._library import Call, c, host_view

FileName = str | os.PathLike[str]


def is_file_name(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_model(source: FileName) -> bool:
    return bool(c.ritz_is_model(os.fsencode(source))) and not os.path.exists(source)


def encoded(word: FileName | None) -> bytes | None:
    return None if word is None else os.fsencode(word)


def load(call: Call, source: FileName, format: str | None, *, mass: bool = False) -> int:
    """A handle that lasts as long as the call."""
    handle, mass_handle = ctypes.c_void_p(), ctypes.c_void_p()
    call.callback(c.ritz_matrix_free, handle)
    call.callback(c.ritz_matrix_free, mass_handle)
    if is_model(source):
        call.check(c.ritz_matrix_generate(call.context, encoded(source), handle, mass_handle if mass else None))
    else:
        call.check(c.ritz_matrix_read(call.context, encoded(source), encoded(format), handle))
    return mass_handle.value or handle.value or 0


def _labels_beside(source: FileName, shape: tuple[int, int]) -> Any:
    labels = np.empty((shape[0], 2), np.int64)
    rows = labels.ctypes.data_as(ctypes.POINTER(c.ritz_label))
    return labels if c.ritz_labels_read(encoded(source), shape[0], rows) == c.RITZ_OK else None


def read(source: FileName, *, format: str | None = None, mass: bool = False) -> Any:
    """Reads a matrix in any format that the command reads, or builds a model such as "solid:40x10x10".

    Args:
        source: A file, "FILE:NAME" for one of several matrices in a file, or a model.
        format: The format's name, where the header and the ending do not tell it.
        mass: Of a model with a mass matrix, give that one.

    Returns:
        A NumPy array if the file is dense, and otherwise a `scipy.sparse.csr_array`. The latter has `labels`: None,
        or the node and the direction of each row, as an array of two columns. They come from the file, or from a .dof
        or .mapping file beside it that fits. The type is complex128 if any entry has an imaginary part, and otherwise
        float64.
    """
    with Call("cpu") as call:
        a = load(call, source, format, mass=mass)
        shape, entries = (c.ritz_matrix_rows(a), c.ritz_matrix_columns(a)), c.ritz_matrix_entries(a)
        dtype = np.complex128 if c.ritz_matrix_is_complex(a) else np.float64
        if not c.ritz_matrix_is_sparse(a):
            dense = np.empty(shape, dtype)
            call.check(c.ritz_matrix_to_dense(a, dense.ctypes.data))
            return dense
        offsets, indices = np.empty(shape[0] + 1, np.int64), np.empty(entries, np.int32)
        values = np.empty(entries, dtype)
        call.check(c.ritz_matrix_to_csr(a, offsets.ctypes.data, indices.ctypes.data, values.ctypes.data))
        narrowest = np.int32 if entries < 2**31 else np.int64
        sparse = scipy.sparse.csr_array((values, indices, offsets.astype(narrowest, copy=False)), shape=shape)
        labels = ctypes.cast(c.ritz_matrix_labels(a), ctypes.c_void_p).value
        sparse.labels = (
            host_view(labels, (shape[0], 2), np.int64, None).copy() if labels else _labels_beside(source, shape)
        )
        return sparse
