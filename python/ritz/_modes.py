"""The natural modes of a structure."""

import ctypes
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._analysis import set_limits
from ._errors import InputError
from ._files import FileName, is_file_name, is_model
from ._library import Call, Owned, c, text, texts
from ._matrices import calling
from ._mesh import Mesh
from ._places import HOST, Array, Place, place_of
from ._structure import (
    COMPLETENESS,
    check_outputs,
    choose,
    describe,
    handles,
    labels_of,
    prepare,
    shapes_of,
    write_files,
)

_KINDS = {getattr(c, f"RITZ_MODE_{word.upper()}"): word for word in ("elastic", "rigid", "unresolved")}


@dataclass(frozen=True, eq=False)
class Modes:
    """What `modes` found.

    Attributes:
        frequencies_hz, eigenvalues: Ascending. A negative λ has the frequency -√|λ| / 2π.
        damping_ratios: -Re λ / |λ|, or None without damping. With it, the values and the shapes are complex, and the
            frequencies are |λ| / 2π.
        uncertainties_hz: How far the digits of K and M can move each frequency.
        kinds: "elastic", "rigid" or "unresolved" for each mode. The digits of K can move the last kind to zero.
        vectors: The shapes, M-normalized, one a column, with zeros at the unknowns that are held.
        band: As it was asked for.
        held: The rows of those unknowns.
        labels: The node and the direction of each row of the shapes, or None if they are unknown.
        participation, effective_mass: A row for each mode and a column for each of x, y and z. With a mesh, three
            more are for the rotations about those axes. None without labels that give the directions.
        total_mass: What the effective masses of all modes add up to in each direction; likewise.
        residuals, rounding_bounds, orthogonality, completeness: The evidence that the modes are right and none is
            missing, as the command reports it.
    """

    frequencies_hz: Array
    eigenvalues: Array = field(repr=False)
    vectors: Array = field(repr=False)
    rigid_body_modes: int
    labels: Any = field(repr=False)
    participation: Array = field(repr=False)
    effective_mass: Array = field(repr=False)
    total_mass: Array = field(repr=False)
    residuals: Array = field(repr=False)
    rounding_bounds: Array = field(repr=False)
    orthogonality: float
    completeness: str
    converged: bool
    method: str
    device: str
    seconds: float
    notes: list[str]
    uncertainties_hz: Array = field(repr=False)
    kinds: list[str] = field(repr=False)
    damping_ratios: Array = field(repr=False)
    held: Any = field(repr=False)
    band: tuple[float, float] | None = field(default=None, repr=False)
    _ordering: "_Ordering | None" = field(default=None, repr=False)


class _Ordering:
    """The analysis of a pattern, which a result keeps for the next design. It serves one call at a time."""

    def __init__(self) -> None:
        self.handle, self._free, self.lock = ctypes.c_void_p(), c.ritz_ordering_free, threading.Lock()
        Call.check(c.ritz_ordering_create(self.handle))

    def __del__(self) -> None:
        self._free(self.handle)

    def __reduce__(self) -> Any:
        return _Ordering, ()


def _take_ordering(call: Call, start: Any) -> _Ordering:
    ordering: _Ordering | None = getattr(start, "_ordering", None)
    if ordering is None or not ordering.lock.acquire(blocking=False):
        ordering = _Ordering()
        ordering.lock.acquire()
    call.callback(ordering.lock.release)
    return ordering


def _set_start(call: Call, solver: Any, start: Any, order: int) -> None:
    vectors = HOST.packed(start.vectors if isinstance(start, Modes) else start)
    vectors = vectors[:, None] if vectors.ndim == 1 else vectors
    if vectors.ndim != 2 or len(vectors) != order:
        raise InputError(f"the start has shape {vectors.shape}, and K has {order} rows")
    call.held.append(vectors)
    solver.start, solver.start_count = vectors.ctypes.data, vectors.shape[1]


def _by_direction(owned: Owned, along: int | None, about: int | None) -> Any:
    count = owned.pointer.contents.eig.contents.count
    return np.hstack([owned.array(address, count, c.RITZ_DIRECTIONS) for address in (along, about) if address])


def _report(owned: Owned, place: Place, seconds: float, band: Any, ordering: _Ordering) -> Modes:
    r, give = owned.pointer.contents, place.give
    eig, totals = r.eig.contents, [*r.total_mass, *(r.total_rotary_mass if r.rotary_mass else ())]
    values = owned.array(eig.values, eig.count)
    return Modes(
        damping_ratios=give(owned.array(r.damping_ratios, eig.count)) if r.damping_ratios else None,
        frequencies_hz=give(owned.array(r.frequencies, eig.count)),
        eigenvalues=give(values + 1j * owned.array(eig.imaginary, eig.count) if eig.imaginary else values),
        vectors=shapes_of(owned, place),
        rigid_body_modes=r.rigid_body_modes,
        labels=labels_of(owned),
        participation=give(_by_direction(owned, r.participation, r.rotary_participation)) if r.participation else None,
        effective_mass=give(_by_direction(owned, r.effective_mass, r.rotary_mass)) if r.participation else None,
        total_mass=give(np.array(totals)) if r.participation else None,
        residuals=give(owned.array(eig.residuals, eig.count)),
        rounding_bounds=give(owned.array(eig.rounding_bounds, eig.count)),
        orthogonality=eig.orthogonality,
        completeness=COMPLETENESS[eig.completeness],
        converged=eig.converged,
        method=text(eig.method),
        device=text(eig.device),
        seconds=seconds,
        notes=texts(eig.notes, eig.note_count),
        uncertainties_hz=give(owned.array(r.uncertainties, eig.count)),
        kinds=[_KINDS[kind] for kind in owned.array(r.kinds, eig.count, dtype=np.intc).tolist()],
        held=np.flatnonzero(owned.array(r.is_held, eig.order, dtype=np.bool_)),
        band=band,
        _ordering=ordering,
    )


def modes(
    K: FileName | Array,
    M: FileName | Array = None,
    k: int | None = None,
    *,
    band: tuple[float, float] | None = None,
    damping: FileName | Array = None,
    dofs: FileName | Array = None,
    fix: FileName | Sequence[int] | Array = None,
    mass_fraction: float | None = None,
    start: Modes | Array = None,
    mesh: FileName | Mesh | Any = None,
    vectors: FileName | None = None,
    plot: FileName | None = None,
    method: str = "auto",
    factor: str = "auto",
    precond: str = "auto",
    precision: str = "auto",
    layout: str = "auto",
    certify: bool = False,
    mirror: bool = False,
    tol: float = 1e-8,
    max_iterations: int | None = None,
    seed: int = 0,
    format: str | None = None,
    device: str = "auto",
) -> Modes:
    """Finds the natural frequencies and mode shapes of a structure, as `ritz modes` does.

    Args:
        K, M: The stiffness and the mass, as files or matrices. A model such as "solid:40x10x10" gives both. Two that
            have labels, from their files or from `read`, are matched by them.
        k: How many of the lowest modes; 10 by default.
        band: In place of k, all modes between two frequencies in hertz, edges included.
        damping: C, as a file or a matrix, for the modes of (K + λ C + λ² M) x = 0: one for each conjugate pair.
        dofs: A .dof or .mapping file, or the node and the direction of each row as an array of two columns.
        fix: Unknowns to hold at zero: a file that lists them, or rows of K counted from 0.
        mass_fraction: The fewest modes that hold this share of the free mass along each of x, y and z; at most k.
        start: An earlier result for a similar design, or its vectors. By default k is its number of modes.
        mesh: A deck, a `Mesh` or a `meshio.Mesh`. By default it is the .inp file beside that of K; "none" is none.
        vectors, plot: Files to write: the shapes to .vtu, .csv, .npy or .mtx, and a picture to .svg.
        method, factor, precond, precision, certify: As for the command.
        layout: Of sparse products, as the command's `--format`.
        mirror: A matrix that holds one triangle stands for the symmetric one.
        format: Of the files, where their headers and endings do not tell.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Raises:
        NoConvergence, Interrupted: Their `result` has the modes that passed.
    """
    began, place = time.perf_counter(), place_of(K, M, damping)
    if M is None and not (is_file_name(K) and is_model(K)):
        raise InputError("M is missing, and only a model brings its own")
    if k is not None and (k < 1 or band is not None):
        raise InputError("k must be positive, and cannot go with band")
    if mass_fraction is not None and not 0 < mass_fraction <= 1:
        raise InputError(f"mass_fraction must lie above 0 and up to 1, as 0.9 does, and it is {mass_fraction}")
    if isinstance(start, Modes) and k is None and band is None and mass_fraction is None:
        k = len(start.kinds)
    with calling(device, place) as call:
        stiffness, mass, dampers = handles(call, format, K, K if M is None else M, damping)
        owned, order = Owned(c.ritz_modes_result, c.ritz_modes_result_free), c.ritz_matrix_rows(stiffness)
        options, ordering = prepare(call, owned, place, k or 0, mirror), _take_ordering(call, start)
        solver = options.solver
        set_limits(call, solver, tol, max_iterations, seed)
        choose(solver, method, factor, precond, precision, layout)
        solver.damping, solver.certify, solver.ordering = dampers, certify, ordering.handle
        options.mass_fraction = mass_fraction or 0
        if band is not None:
            solver.which, (solver.low, solver.high) = c.RITZ_INTERVAL, band
        if start is not None:
            _set_start(call, solver, start, order)
        if dofs is None and not c.ritz_matrix_labels(stiffness) and not is_file_name(K):
            dofs = getattr(start, "labels", None)
        describe(call, options, order, dofs, fix, mesh)
        check_outputs(options, vectors, plot, K, M, damping, dofs, fix, mesh)
        call.solve(c.ritz_modes, call.context, stiffness, mass, options, owned.pointer)
        result = _report(owned, place, time.perf_counter() - began, band, ordering)
        write_files(c.ritz_modes_write, owned, result.vectors, vectors, plot)
        call.finish(result, result.eigenvalues, result.vectors)
        return result
