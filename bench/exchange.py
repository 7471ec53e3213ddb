"""The raw CSR files that contestants read: order, entries, offsets and indices as int32, then float64 values."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix


def write_matrix(a: csr_matrix, path: Path) -> None:
    with path.open("wb") as file:
        np.concatenate([[a.shape[0], a.nnz], a.indptr, a.indices]).astype(np.int32).tofile(file)
        a.data.tofile(file)


def read_matrix(path: Path) -> csr_matrix:
    with path.open("rb") as file:
        order, entries = np.fromfile(file, np.int32, 2)
        offsets, indices = np.fromfile(file, np.int32, order + 1), np.fromfile(file, np.int32, entries)
        return csr_matrix((np.fromfile(file, np.float64, entries), indices, offsets), shape=(order, order))
