"""A structure's matrices on the host, and its static solutions, for what follows the modes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import scipy.sparse

from ._errors import InputError
from ._files import FileName, is_file_name, read
from ._matrices import is_operator, order_of
from ._places import HOST, Array, is_complex, place_of

Rows = npt.NDArray[np.intp]
_ROUNDING = 1e-6


def on_host(source: FileName | Array, *, mass: bool = False) -> Any:
    """As a sparse array, with any labels."""
    a = read(source, mass=mass) if is_file_name(source) else source
    if is_operator(a) or is_complex(a):
        raise InputError("K and M must be real matrices with entries")
    place, order = place_of(a), order_of(a)
    if place.is_sparse(a):
        offsets, indices, values = map(place.to_host, place.csr(a))
        sparse = scipy.sparse.csr_array((values, indices, offsets), shape=(order, order), dtype=float)
    else:
        sparse = scipy.sparse.csr_array(HOST.packed(a))
    if abs(sparse - sparse.T).sum() > _ROUNDING * abs(sparse).sum():
        raise InputError(f"{'M' if mass else 'K'} is not symmetric; if it holds one triangle, add the other")
    sparse.labels = getattr(a, "labels", None)
    return sparse


def pair(K: FileName | Array, M: FileName | Array) -> tuple[Any, Any]:
    """Both on the unknowns of K. An export of M may list only some of them."""
    k, m = on_host(K), on_host(M, mass=True)
    if k.labels is not None and m.labels is not None and not np.array_equal(k.labels, m.labels):
        rows, m = rows_of(m.labels, k.labels, k.shape[0], "M"), m.tocoo()
        if len(rows) != m.shape[0]:
            raise InputError("K has several rows with one label, so M must have the same labels as K")
        m = scipy.sparse.csr_array((m.data, (rows[m.row], rows[m.col])), shape=k.shape)
    order_of(k, M=m)
    return k, m


def picker(unknowns: Sequence[Any] | Array, labels: Array, order: int, name: str) -> Any:
    """A sparse row for each unknown, which is a row counted from 0 or a pair of a node and a direction.

    The rows that share a label, as those of a shell's faces do in CalculiX, are averaged.
    """
    given = np.atleast_1d(place_of(unknowns).to_host(unknowns))
    if given.size and given.dtype.kind not in "iu":
        raise InputError(f"{name} must hold whole numbers: rows, or pairs of a node and a direction")
    if given.ndim == 1:
        if np.any((given < 0) | (given >= order)):
            raise InputError(f"{name} has a row outside 0 to {order - 1}")
        rows, counts = given.astype(np.intp), np.ones(len(given), np.intp)
    elif given.shape[1:] != (2,) or labels is None:
        raise InputError(f"{name} must be rows; or, if the unknowns have labels, pairs of a node and a direction")
    else:
        keys, wanted = (64 * np.asarray(pairs, np.int64)[:, 0] + np.asarray(pairs)[:, 1] for pairs in (labels, given))
        ranks = np.argsort(keys, kind="stable")
        first, end = (np.searchsorted(keys[ranks], wanted, side) for side in ("left", "right"))
        counts = end - first
        for node, direction in given[counts == 0]:
            raise InputError(f"{name} names node {node}, direction {direction}, and K has no such unknown")
        rows = ranks[np.repeat(end - np.cumsum(counts), counts) + np.arange(counts.sum())]
    offsets = np.concatenate([[0], np.cumsum(counts)])
    return scipy.sparse.csr_array((np.repeat(1 / counts, counts), rows, offsets), shape=(len(given), order))


def rows_of(unknowns: Sequence[Any] | Array, labels: Array, order: int, name: str) -> Rows:
    """Where several rows share a label, all of them."""
    return np.asarray(picker(unknowns, labels, order, name).indices, np.intp)
