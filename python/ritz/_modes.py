"""The natural modes of a structure."""

import ctypes
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._analysis import set_limits
from ._errors import InputError
from ._files import FileName, encoded, is_file_name, is_model, load
from ._library import Call, Owned, c, text, texts
from ._matrices import calling, matrix
from ._places import HOST, Array, Place, place_of

_COMPLETENESS = {getattr(c, f"RITZ_COMPLETENESS_{word.upper()}"): word for word in ("none", "probe", "inertia", "full")}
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
        labels: The node and the direction of each row of the shapes, or None if they are unknown.
        participation, effective_mass: A row for each mode and a column for each of x, y and z. None without
            labels that give the directions.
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


def _integers(call: Call, values: Any, name: str) -> Any:
    values = place_of(values).to_host(values)
    if values.size and values.dtype.kind not in "iu":
        raise InputError(f"{name} must hold whole numbers")
    call.held.append(HOST.packed(values, "int64"))
    return call.held[-1]


def _name_unknowns(call: Call, options: Any, order: int, dofs: FileName | Array, fix: FileName | Array) -> None:
    if is_file_name(dofs):
        options.labels_path = encoded(dofs)
    elif dofs is not None:
        labels = _integers(call, dofs, "dofs")
        if labels.shape != (order, 2):
            raise InputError(f"dofs has shape {labels.shape}, and must have {(order, 2)}")
        options.labels = labels.ctypes.data_as(ctypes.POINTER(c.ritz_label))
    if is_file_name(fix):
        options.fixed_path = encoded(fix)
    elif fix is not None:
        rows = _integers(call, fix, "fix")
        options.fixed_count, options.fixed = rows.size, rows.ctypes.data


def _shapes(owned: Owned, place: Place) -> Array:
    eig = owned.pointer.contents.eig.contents
    dtype = "complex128" if eig.is_complex else "float64"
    if place.gpu is None or eig.count == 0:
        return place.give(owned.array(eig.vectors, eig.order, eig.count, dtype=dtype))
    shapes = place.copy(place.view(eig.vectors, eig.order, eig.count, dtype=dtype))
    place.wait()
    return shapes


def _report(owned: Owned, place: Place, seconds: float) -> Modes:
    r, directions, give = owned.pointer.contents, c.RITZ_DIRECTIONS, place.give
    eig, labels = r.eig.contents, ctypes.cast(r.labels, ctypes.c_void_p).value
    values = owned.array(eig.values, eig.count)
    return Modes(
        damping_ratios=give(owned.array(r.damping_ratios, eig.count)) if r.damping_ratios else None,
        frequencies_hz=give(owned.array(r.frequencies, eig.count)),
        eigenvalues=give(values + 1j * owned.array(eig.imaginary, eig.count) if eig.imaginary else values),
        vectors=_shapes(owned, place),
        rigid_body_modes=r.rigid_body_modes,
        labels=owned.array(labels, eig.order, 2, dtype=np.int64).copy() if labels else None,
        participation=give(owned.array(r.participation, eig.count, directions)) if r.participation else None,
        effective_mass=give(owned.array(r.effective_mass, eig.count, directions)) if r.participation else None,
        total_mass=give(np.array(r.total_mass)) if r.participation else None,
        residuals=give(owned.array(eig.residuals, eig.count)),
        rounding_bounds=give(owned.array(eig.rounding_bounds, eig.count)),
        orthogonality=eig.orthogonality,
        completeness=_COMPLETENESS[eig.completeness],
        converged=eig.converged,
        method=text(eig.method),
        device=text(eig.device),
        seconds=seconds,
        notes=texts(eig.notes, eig.note_count),
        uncertainties_hz=give(owned.array(r.uncertainties, eig.count)),
        kinds=[_KINDS[kind] for kind in owned.array(r.kinds, eig.count, dtype=np.intc).tolist()],
    )


def _prepare(call: Call, owned: Owned, place: Place, k: int, mirror: bool) -> Any:
    """The options of a solve whose result goes to `owned`, with its shapes in `place`."""
    options = c.ritz_modes_defaults()
    options.solver.count, options.solver.mirror, options.solver.vectors_memory = k, mirror, place.memory
    if place.gpu is not None:
        call.callback(owned.close)  # its shapes lie in the context's memory
    return options


def modes(
    K: FileName | Array,
    M: FileName | Array = None,
    k: int | None = None,
    *,
    band: tuple[float, float] | None = None,
    damping: FileName | Array = None,
    dofs: FileName | Array = None,
    fix: FileName | Sequence[int] | Array = None,
    mirror: bool = False,
    tol: float = 1e-8,
    max_iterations: int | None = None,
    seed: int = 0,
    format: str | None = None,
    device: str = "auto",
) -> Modes:
    """Finds the natural frequencies and mode shapes of a structure, as `ritz modes` does.

    Args:
        K, M: The stiffness and the mass, as files or matrices. A model such as "solid:40x10x10" gives both. Two files
            with labels are matched by them.
        k: How many of the lowest modes; 10 by default.
        band: In place of k, all modes between two frequencies in hertz, edges included.
        damping: C, as a file or a matrix, for the modes of (K + λ C + λ² M) x = 0: one for each conjugate pair.
        dofs: A .dof or .mapping file, or the node and the direction of each row as an array of two columns.
        fix: Unknowns to hold at zero: a file that lists them, or rows of K counted from 0.
        mirror: A matrix that holds one triangle stands for the symmetric one.
        format: Of the files, where their headers and endings do not tell.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Raises:
        NoConvergence, Interrupted: Their `result` has the modes that passed.
    """
    start, place = time.perf_counter(), place_of(K, M, damping)
    if M is None and not (is_file_name(K) and is_model(K)):
        raise InputError("M is missing, and only a model brings its own")
    if k is not None and (k < 1 or band is not None):
        raise InputError("k must be positive, and cannot go with band")
    labels, mass_labels = getattr(K, "labels", None), getattr(M, "labels", None)
    if labels is not None and mass_labels is not None and not np.array_equal(labels, mass_labels):
        raise InputError("K and M list different unknowns; give their files, so that they are matched by label")
    with calling(device, place) as call:
        M = K if M is None else M
        stiffness = load(call, K, format) if is_file_name(K) else matrix(call, K)
        mass = load(call, M, format, mass=True) if is_file_name(M) else matrix(call, M)
        owned = Owned(c.ritz_modes_result, c.ritz_modes_result_free)
        options = _prepare(call, owned, place, k or 0, mirror)
        set_limits(call, options.solver, tol, max_iterations, seed)
        options.solver.damping = load(call, damping, format) if is_file_name(damping) else matrix(call, damping)
        if band is not None:
            options.solver.which, (options.solver.low, options.solver.high) = c.RITZ_INTERVAL, band
        _name_unknowns(call, options, c.ritz_matrix_rows(stiffness), labels if dofs is None else dofs, fix)
        call.solve(c.ritz_modes, call.context, stiffness, mass, options, owned.pointer)
        result = _report(owned, place, time.perf_counter() - start)
        call.finish(result, result.eigenvalues, result.vectors)
        return result


@dataclass(frozen=True, eq=False)
class Buckling:
    """What `buckle` found.

    Attributes:
        load_factors: The lowest positive ones, ascending.
        vectors: The shapes, one a column, with xᵀK x = 1 and zeros at the unknowns that are held.
        residuals, completeness: ‖K x + λ KG x‖ / ‖K x‖, and what shows that no lower factor was missed.
    """

    load_factors: Array
    vectors: Array = field(repr=False)
    residuals: Array = field(repr=False)
    completeness: str
    converged: bool
    method: str
    device: str
    notes: list[str]


def buckle(
    K: FileName | Array,
    KG: FileName | Array,
    k: int = 1,
    *,
    dofs: FileName | Array = None,
    fix: FileName | Sequence[int] | Array = None,
    mirror: bool = False,
    tol: float = 1e-8,
    max_iterations: int | None = None,
    seed: int = 0,
    format: str | None = None,
    device: str = "auto",
) -> Buckling:
    """Finds the k lowest positive λ of (K + λ KG) x = 0, as `ritz buckle` does.

    K is positive definite once the unknowns in `fix` are held. KG may be indefinite and singular. The other arguments
    are those of `modes`.

    Raises:
        NoConvergence, Interrupted: Their `result` has the modes that passed.
    """
    place = place_of(K, KG)
    if k < 1:
        raise InputError(f"k must be positive, and it is {k}")
    with calling(device, place) as call:
        handles = [load(call, a, format) if is_file_name(a) else matrix(call, a) for a in (K, KG)]
        owned = Owned(c.ritz_buckle_result, c.ritz_buckle_result_free)
        options = _prepare(call, owned, place, k, mirror)
        set_limits(call, options.solver, tol, max_iterations, seed)
        _name_unknowns(
            call, options, c.ritz_matrix_rows(handles[0]), getattr(K, "labels", None) if dofs is None else dofs, fix
        )
        call.solve(c.ritz_buckle, call.context, *handles, options, owned.pointer)
        r = owned.pointer.contents
        eig = r.eig.contents
        result = Buckling(
            load_factors=place.give(owned.array(r.load_factors, eig.count)),
            vectors=_shapes(owned, place),
            residuals=place.give(owned.array(eig.residuals, eig.count)),
            completeness=_COMPLETENESS[eig.completeness],
            converged=eig.converged,
            method=text(eig.method),
            device=text(eig.device),
            notes=texts(eig.notes, eig.note_count),
        )
        call.finish(result, result.load_factors, result.vectors)
        return result
