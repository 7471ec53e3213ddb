"""Meshes: from a deck, or from meshio."""

import ctypes
from typing import Any

import numpy as np

from ._errors import InputError
from ._files import FileName, encoded, is_file_name
from ._library import Call, c, host_view
from ._places import HOST, Array, wide_type

# By meshio's names. Those with nodes in the middle of faces lose these.
_TYPES = {
    name: getattr(c, f"RITZ_{name.upper()}")
    for name in (
        *("vertex", "line", "triangle", "quad", "tetra", "hexahedron", "wedge", "pyramid"),
        *("line3", "triangle6", "quad8", "tetra10", "hexahedron20", "wedge15", "pyramid13"),
    )
}
_SHORTENED = {
    "quad9": ("quad8", 8),
    "hexahedron27": ("hexahedron20", 20),
    "wedge18": ("wedge15", 15),
    "pyramid14": ("pyramid13", 13),
}


def _from_meshio(source: Any, handle: ctypes.c_void_p) -> None:
    given = np.asarray(source.points, float)
    if given.ndim != 2 or given.shape[1] > 3:
        raise InputError(f"the points of the mesh have shape {given.shape}, and must have up to three columns")
    points = np.ascontiguousarray(np.pad(given, ((0, 0), (0, 3 - given.shape[1]))))
    named = getattr(source, "point_data", {}).get("node", getattr(source, "points_id", None))
    numbers = np.arange(1, len(points) + 1) if named is None else np.ascontiguousarray(named, np.int64).ravel()
    if len(numbers) != len(points):
        raise InputError(f"the mesh has {len(points)} points, and {len(numbers)} node numbers")
    types, lengths, nodes = [np.empty(0, np.intc)], [[0]], [np.empty(0, np.int32)]
    for block in source.cells:
        name, width = _SHORTENED.get(block.type, (block.type, None))
        if name not in _TYPES:
            raise InputError(f"cells of the type {name!r} are not supported")
        cells = np.asarray(block.data, np.int32)[:, :width]
        types.append(np.full(len(cells), _TYPES[name], np.intc))
        lengths.append([cells.shape[1]] * len(cells))
        nodes.append(cells.ravel())
    arrays = (
        numbers,
        points,
        np.concatenate(types),
        np.cumsum(np.concatenate(lengths), dtype=np.int64),
        np.concatenate(nodes),
    )
    Call.check(
        c.ritz_mesh_create(c.ritz_mesh_arrays(len(points), len(arrays[2]), *(a.ctypes.data for a in arrays)), handle)
    )


class Mesh:
    """The nodes and elements of a model. Reading it once serves many solves.

    Args:
        source: A deck of Abaqus, CalculiX or Nastran, or a `meshio.Mesh`. The nodes of the latter have the numbers in
            its point data `node`, or else 1, 2, 3 and so on.

    Attributes:
        nodes: The number of each node.
        points: Its x, y and z.
    """

    def __init__(self, source: FileName | Any) -> None:
        self.handle, self._free = ctypes.c_void_p(), c.ritz_mesh_free
        if is_file_name(source):
            Call.check(c.ritz_mesh_read(encoded(source), self.handle))
        elif hasattr(source, "points") and hasattr(source, "cells"):
            _from_meshio(source, self.handle)
        else:
            raise InputError(f"a mesh is the name of a deck or a meshio.Mesh, not {type(source).__name__}")
        arrays = c.ritz_mesh_get_arrays(self.handle)
        self.nodes: Array = host_view(arrays.numbers, (arrays.node_count,), np.int64, None).copy()
        self.points: Array = host_view(arrays.coordinates, (arrays.node_count, 3), np.float64, None).copy()

    def __del__(self) -> None:
        self._free(self.handle)

    def __reduce__(self) -> Any:
        raise TypeError("a Mesh cannot be copied or pickled; pass on what it was read from")

    @staticmethod
    def _shapes(labels: Array, vectors: Array) -> tuple[Any, Array]:
        """The struct, and the arrays that must outlast it."""
        if labels is None:
            raise InputError("the shapes have no labels; solve with the mesh, or with dofs")
        labels, vectors = HOST.packed(labels, "int64"), HOST.packed(vectors, wide_type(vectors))
        if vectors.ndim != 2 or labels.shape != (len(vectors), 2):
            raise InputError(f"labels of shape {labels.shape} do not fit vectors of shape {vectors.shape}")
        rows = labels.ctypes.data_as(ctypes.POINTER(c.ritz_label))
        return c.ritz_shapes(*vectors.shape, rows, vectors.ctypes.data, np.iscomplexobj(vectors)), (labels, vectors)

    def motions(self, result: Any, mode: int) -> Array:
        """How each node moves along x, y and z in one mode of `modes` or `buckle`, counted from 0.

        Held and tied nodes are filled in, and local axes are turned into the global ones.
        """
        shapes, held = self._shapes(result.labels, result.vectors[:, mode][:, None])
        motions = np.empty(self.points.shape, held[1].dtype)
        Call.check(c.ritz_mesh_motions(self.handle, shapes, 0, motions.ctypes.data))
        return motions

    def write(self, path: FileName, result: Any) -> None:
        """Writes the mesh and the shapes of a result as a .vtu file."""
        shapes, _held = self._shapes(result.labels, result.vectors)
        name = "frequencies_hz" if hasattr(result, "frequencies_hz") else "load_factors"
        values = HOST.packed(getattr(result, name))
        shapes.value_name, shapes.values = name.encode(), values.ctypes.data
        Call.check(c.ritz_mesh_write(self.handle, shapes, encoded(path)))
