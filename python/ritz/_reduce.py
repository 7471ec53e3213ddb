"""Reduced models, by the method of Craig and Bampton."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse

from ._errors import InputError
from ._factor import factorize
from ._files import FileName, encoded
from ._library import Call, c
from ._matrices import matrix
from ._modes import modes
from ._places import Array
from ._statics import pair, rows_of

# What Abaqus puts on the diagonal of a held unknown.
_PENALTY = 1e36
_EXPORT_ROUNDING = 5e-14  # of 14 digits


@dataclass(frozen=True, eq=False)
class Reduced:
    """What `reduce` made. Its unknowns are the kept ones, in their order, and then one for each mode.

    Attributes:
        K, M: Dense and symmetric.
        basis: The motion of the whole model for a unit of each, one a column.
        labels: The node and the direction of each. A mode is a scalar point, with the direction 0 and a number past
            those of all nodes. So is a kept unknown without a label of its own, whose number is its row from 1.
        frequencies_hz: Of the modes, which are those with the kept unknowns held.
    """

    K: Array = field(repr=False)
    M: Array = field(repr=False)
    basis: Array = field(repr=False)
    labels: Array = field(repr=False)
    frequencies_hz: Array

    def write(self, path: FileName, names: tuple[str, str] = ("KAAX", "MAAX")) -> None:
        """Writes K and M as Nastran's DMIG cards. `read` takes "FILE:KAAX", and sorts the unknowns by their labels."""
        labels = np.ascontiguousarray(self.labels, np.int64)
        if labels.shape != (len(self.K), 2) or len(names) != 2:
            raise InputError("there must be a label for each unknown, and two names")
        with Call("cpu") as call:
            handles = (ctypes.c_void_p * 2)(*(matrix(call, a, copied=True) for a in (self.K, self.M)))
            words = (ctypes.c_char_p * 2)(*(name.encode() for name in names))
            rows = labels.ctypes.data_as(ctypes.POINTER(c.ritz_label))
            call.check(c.ritz_dmig_write(2, words, handles, rows, encoded(path)))


def _labels(labels: Array, order: int, kept: Array, count: int) -> Array:
    if labels is None or len(np.unique(labels[kept], axis=0)) < len(kept):
        labels = np.stack([np.arange(1, order + 1), np.zeros(order, np.int64)], axis=1)
    points = labels[:, 0].max() + np.arange(1, count + 1)
    return np.vstack([labels[kept], np.stack([points, 0 * points], axis=1)])


def _with_free_motions(small: Array, basis: Array, stiffness: Any) -> Array:
    """The rounding of the whole K strains a free motion, by far more than the digits of the small K would explain."""
    values, vectors = np.linalg.eigh(small)
    is_low = values <= 1e-6 * values.max(initial=0)
    values, vectors = values[is_low], vectors[:, is_low]
    sizes = abs(basis @ vectors)
    is_free = abs(values) <= _EXPORT_ROUNDING * np.sum(sizes * (abs(stiffness) @ sizes), axis=0)
    return small - vectors * (values * is_free) @ vectors.T


def reduce(
    K: FileName | Array,
    M: FileName | Array,
    kept: Sequence[Any] | Array,
    k: int,
    *,
    fix: Sequence[Any] | Array = (),
    device: str = "auto",
) -> Reduced:
    """Reduces a structure to some of its unknowns, and to its k lowest modes with those held.

    Static loads on the kept unknowns give the exact answer. The frequencies are never too low, and are close up to
    about half that of the last mode.

    Args:
        K, M: As for `modes`.
        kept: Rows counted from 0, or pairs of a node and a direction. A pair keeps all rows with that label.
        k: How many modes. With 0 it is Guyan's reduction.
        fix: Unknowns to hold at zero, in the same form.
        device: Of the factorization and the modes.
    """
    stiffness, mass = pair(K, M)
    order, labels, diagonal = stiffness.shape[0], stiffness.labels, stiffness.diagonal()
    rows = rows_of(kept, labels, order, "kept")
    held = np.union1d(rows_of(fix, labels, order, "fix"), np.flatnonzero(diagonal == _PENALTY))
    if len(np.setdiff1d(rows, held)) < len(rows):
        raise InputError("kept names an unknown twice, or one that is held")
    unused = np.flatnonzero((diagonal == 0) & (mass.diagonal() == 0))
    inner = np.setdiff1d(np.arange(order), np.concatenate([rows, held, unused]))
    if not 0 <= k <= len(inner) or k + len(rows) == 0:
        raise InputError(f"k is {k}, and must lie from {int(len(rows) == 0)} to the {len(inner)} other unknowns")
    basis, frequencies, inside = np.zeros((order, len(rows) + k)), np.empty(0), stiffness[inner][:, inner]
    basis[rows, np.arange(len(rows))] = 1
    if len(inner):
        # Without modes, any mass shows whether the rest is held.
        found = modes(inside, mass[inner][:, inner] if k else scipy.sparse.identity(len(inner)), k or 1, device=device)
        if found.rigid_body_modes > 0:
            raise InputError("the structure can still move freely with the kept unknowns held; keep more of them")
        basis[inner, len(rows) :], frequencies = found.vectors[:, :k], found.frequencies_hz[:k]
    if len(inner) and len(rows):
        with factorize(inside, device=device) as factor:
            basis[inner, : len(rows)] = -factor.solve(stiffness[inner][:, rows].toarray())
    small_k, small_m = (basis.T @ (a @ basis) for a in (stiffness, mass))
    ends = len(rows)
    static = _with_free_motions(small_k[:ends, :ends], basis[:, :ends], stiffness)
    small_k = scipy.linalg.block_diag(static, small_k[ends:, ends:])  # K does not couple the two parts
    return Reduced(
        (small_k + small_k.T) / 2, (small_m + small_m.T) / 2, basis, _labels(labels, order, rows, k), frequencies
    )
