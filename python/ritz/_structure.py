"""What `modes` and `buckle` share: a structure's matrices, its options, and the files of its shapes."""

import ctypes
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import InputError
from ._files import FileName, encoded, is_file_name, load
from ._library import Call, Owned, c
from ._matrices import is_operator, matrix
from ._mesh import Mesh
from ._places import HOST, Array, Place, place_of

COMPLETENESS = {getattr(c, f"RITZ_COMPLETENESS_{word.upper()}"): word for word in ("none", "probe", "inertia", "full")}
_CHOICES = {
    "method": ("auto", "lanczos", "shift-invert", "dense", "chebyshev", "arnoldi", "jacobi", "two-stage", "lobpcg"),
    "factor": ("auto", "mumps", "dense", "multifrontal"),
    "precond": ("auto", "none", "jacobi", "ilu0", "amg", "block-jacobi"),
    "layout": ("auto", "csr", "csc", "coo", "ell", "hyb", "dia", "bsr", "sell", "merge"),
    "precision": ("auto", "double"),
}


def choice(option: str, word: str) -> int:
    """The words are in the order of the library's constants."""
    if str(word).replace("_", "-") not in _CHOICES[option]:
        raise InputError(f"{option} is one of {', '.join(_CHOICES[option])}; not {word!r}")
    return _CHOICES[option].index(word.replace("_", "-"))


def _integers(call: Call, values: Any, name: str) -> Any:
    values = place_of(values).to_host(values)
    if values.size and values.dtype.kind not in "iu":
        raise InputError(f"{name} must hold whole numbers")
    call.held.append(HOST.packed(values, "int64"))
    return call.held[-1]


def _labels(call: Call, labels: Array, order: int, name: str) -> Any:
    labels = _integers(call, labels, name)
    if labels.shape != (order, 2):
        raise InputError(f"{name} has shape {labels.shape}, and must have {(order, 2)}")
    return labels.ctypes.data_as(ctypes.POINTER(c.ritz_label))


def handles(call: Call, format: str | None, *sources: FileName | Array) -> list[int | None]:
    """For K, M or KG, and C. Those with labels keep them, and are copied if those may have to be matched."""
    labels = [getattr(a, "labels", None) for a in sources]
    named = [given for given in labels if given is not None]
    differ = any(map(is_file_name, sources)) or any(not np.array_equal(given, named[0]) for given in named)
    made: list[int | None] = []
    for position, (a, given) in enumerate(zip(sources, labels, strict=True)):
        if is_file_name(a):
            made.append(load(call, a, format, mass=position == 1))
            continue
        handle = matrix(call, a, copied=given is not None and differ)
        if given is not None and not is_operator(a):
            call.check(c.ritz_matrix_set_labels(handle, _labels(call, given, c.ritz_matrix_rows(handle), "labels")))
        made.append(handle)
    return made


def describe(call: Call, options: Any, order: int, dofs: FileName | Array, fix: FileName | Array, mesh: Any) -> None:
    if is_file_name(dofs):
        options.labels_path = encoded(dofs)
    elif dofs is not None:
        options.labels = _labels(call, dofs, order, "dofs")
    if is_file_name(fix):
        options.fixed_path = encoded(fix)
    elif fix is not None:
        rows = _integers(call, fix, "fix")
        options.fixed_count, options.fixed = rows.size, rows.ctypes.data
    if is_file_name(mesh):
        options.mesh_path = encoded(mesh)
    elif mesh is not None:
        call.held.append(held := mesh if isinstance(mesh, Mesh) else Mesh(mesh))
        options.mesh = held.handle


def shapes_of(owned: Owned, place: Place) -> Array:
    eig = owned.pointer.contents.eig.contents
    dtype = "complex128" if eig.is_complex else "float64"
    if place.gpu is None or eig.count == 0:
        return place.give(owned.array(eig.vectors, eig.order, eig.count, dtype=dtype))
    shapes = place.copy(place.view(eig.vectors, eig.order, eig.count, dtype=dtype))
    place.wait()
    return shapes


def labels_of(owned: Owned) -> Any:
    r = owned.pointer.contents
    address = ctypes.cast(r.labels, ctypes.c_void_p).value
    return owned.array(address, r.eig.contents.order, 2, dtype=np.int64).copy() if address else None


def prepare(call: Call, owned: Owned, place: Place, k: int, mirror: bool) -> Any:
    """The options of a solve whose result goes to `owned`, with its shapes in `place`."""
    options = c.ritz_modes_defaults()
    options.solver.count, options.solver.mirror, options.solver.vectors_memory = k, mirror, place.memory
    if place.gpu is not None:
        call.callback(owned.close)  # its shapes lie in the context's memory
    return options


def check_outputs(options: Any, vectors: FileName | None, plot: FileName | None, *inputs: object) -> None:
    """Before the solve, so that a long one is not lost."""
    if plot is not None and not os.fspath(plot).lower().endswith(".svg"):
        raise InputError(f"{plot}: a plot is an SVG file, so its name must end in .svg")
    options.needs_mesh = vectors is not None and os.fspath(vectors).lower().endswith(".vtu")
    read = [path for path in inputs if isinstance(path, str | os.PathLike) and os.path.exists(path)]
    for path, is_array in (vectors, not options.needs_mesh), (plot, False):
        if path is None:
            continue
        if os.path.exists(path) and any(os.path.samefile(path, other) for other in read):
            raise InputError(f"{path} is named twice, and writing to it would lose its other content")
        Call.check((c.ritz_check_output if is_array else c.ritz_check_text_output)(encoded(path)))


def write_files(write: Callable[..., int], owned: Owned, shapes: Array, *paths: FileName | None) -> None:
    """From a copy of the result that has its shapes on the host."""
    r = owned.pointer.contents
    if r.eig.contents.count == 0 or not any(paths):
        return
    result, eig = type(r).from_buffer_copy(r), c.ritz_eig_result.from_buffer_copy(r.eig.contents)
    on_host = np.ascontiguousarray(place_of(shapes).to_host(shapes))
    eig.vectors, result.eig = on_host.ctypes.data, ctypes.pointer(eig)
    for path in filter(None, paths):
        Call.check(write(result, encoded(path)))


def choose(solver: Any, method: str, factor: str, precond: str, precision: str, layout: str) -> None:
    solver.method, solver.factor = choice("method", method), choice("factor", factor)
    solver.precond, solver.format = choice("precond", precond), choice("layout", layout)
    solver.double_only = choice("precision", precision)
