"""Spectral clustering and principal components."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

from ._errors import InputError
from ._files import FileName, encoded, is_file_name, is_model, load
from ._library import Call, Owned, c, text, texts
from ._matrices import calling, matrix, shape_of
from ._places import Array, place_of


def set_limits(call: Call, options: Any, tol: float, max_iterations: int | None, seed: int) -> None:
    options.tolerance, options.seed, options.progress = tol, seed, call.progress()
    if max_iterations is not None:
        options.max_iterations = max_iterations


@dataclass(frozen=True, eq=False)
class Clusters:
    """What `cluster` found.

    Attributes:
        vertices: The file's own ids or names; for a matrix given as an array, the rows from 0.
        labels: The group of each vertex. Group 0 is the largest, and -1 lies outside the component clustered.
        sizes, conductances: Of each group. Conductance is its cut over the lesser of its volume and the rest's.
        eigenvalues, residuals: The k lowest of the normalized Laplacian, and their relative residuals.
        embedding: Its eigenvectors, one a column.
    """

    vertices: npt.NDArray[Any] = field(repr=False)
    labels: Array = field(repr=False)
    sizes: Array
    conductances: Array
    eigenvalues: Array
    residuals: Array = field(repr=False)
    embedding: Array = field(repr=False)
    edges: int
    components: int
    converged: bool
    method: str
    device: str
    seconds: float
    notes: list[str]


def _load_graph(call: Call, graph: FileName | Array, format: str | None) -> tuple[Any, npt.NDArray[Any], list[str]]:
    if not is_file_name(graph):
        return matrix(call, graph), np.arange(shape_of(graph, "the graph")[0]), []
    if is_model(graph):
        handle = load(call, graph, format)
        return handle, np.arange(1, c.ritz_matrix_rows(handle) + 1), []
    owned = Owned(c.ritz_graph, c.ritz_graph_free)
    call.held.append(owned)
    call.check(c.ritz_graph_read(call.context, encoded(graph), encoded(format), owned.pointer))
    g = owned.pointer.contents
    n = c.ritz_matrix_rows(g.matrix)
    vertices = owned.array(g.ids, n, dtype=np.int64).copy() if g.ids else np.array(texts(g.names, n))
    return g.matrix, vertices, texts(g.notes, g.note_count)


def cluster(
    graph: FileName | Array,
    k: int,
    *,
    tol: float = 1e-8,
    max_iterations: int | None = None,
    seed: int = 0,
    format: str | None = None,
    device: str = "auto",
) -> Clusters:
    """Splits a graph into k groups by the lowest eigenvectors of its normalized Laplacian, as `ritz cluster` does.

    Args:
        graph: A file, or a dense or sparse matrix of weights. Of two entries (i, j) and (j, i) the larger counts, and
            the diagonal does not.
        k: How many groups. With more components than that, only the largest is clustered.
        format: Of the file, where its header and ending do not tell.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Raises:
        NoConvergence, Interrupted: Their `result` has a group for each eigenvector that passed.
    """
    start, place = time.perf_counter(), place_of(graph)
    with calling(device, place) as call:
        handle, vertices, notes = _load_graph(call, graph, format)
        options, owned = c.ritz_cluster_defaults(), Owned(c.ritz_cluster_result, c.ritz_cluster_result_free)
        n = len(vertices)
        embedding = place.empty(n * k if 0 < k <= n else 0)
        options.count, options.embedding_out = k, place.address(embedding)
        set_limits(call, options, tol, max_iterations, seed)
        call.solve(c.ritz_cluster, call.context, handle, options, owned.pointer)
        r = owned.pointer.contents
        result = Clusters(
            vertices=vertices,
            labels=place.give(owned.array(r.labels, r.vertices, dtype=np.int32)),
            sizes=place.give(owned.array(r.sizes, r.count, dtype=np.int64)),
            conductances=place.give(owned.array(r.conductances, r.count)),
            eigenvalues=place.give(owned.array(r.eigenvalues, r.count)),
            residuals=place.give(owned.array(r.residuals, r.count)),
            embedding=embedding[: n * r.count].reshape(n, r.count),
            edges=r.edges,
            components=r.components,
            converged=r.converged,
            method=text(r.method),
            device=text(r.device),
            seconds=time.perf_counter() - start,
            notes=notes + texts(r.notes, r.note_count),
        )
        call.finish(result)
        return result


@dataclass(frozen=True, eq=False)
class Components:
    """What `pca` found. `scores` is `(table - means) / scales @ loadings`.

    Attributes:
        variances, explained: Of each component, descending, and as fractions of `total_variance`.
        residuals: ‖C v - λ v‖ / λ for the covariance matrix C, computed from the table itself.
        loadings: Orthonormal, one component a column. The largest entry of each is positive.
        columns, rows: For a file, the names of the columns used and the numbers, from 1, of the rows used.
        text_columns, gap_rows: For a file, what was left out.
    """

    variances: Array
    explained: Array
    residuals: Array = field(repr=False)
    loadings: Array = field(repr=False)
    scores: Array = field(repr=False)
    means: Array = field(repr=False)
    scales: Array = field(repr=False)
    total_variance: float
    converged: bool
    method: str
    device: str
    seconds: float
    columns: list[str] | None = field(default=None, repr=False)
    rows: npt.NDArray[np.int64] | None = field(default=None, repr=False)
    text_columns: list[str] = field(default_factory=list)
    gap_rows: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _load_table(call: Call, path: FileName, format: str | None, columns: str | None) -> tuple[Any, dict[str, Any]]:
    owned = Owned(c.ritz_table, c.ritz_table_free)
    call.held.append(owned)
    call.check(c.ritz_table_read(call.context, encoded(path), encoded(format), encoded(columns), owned.pointer))
    t = owned.pointer.contents
    return t.matrix, {
        "columns": texts(t.column_names, c.ritz_matrix_columns(t.matrix)),
        "rows": owned.array(t.row_numbers, c.ritz_matrix_rows(t.matrix), dtype=np.int64).copy(),
        "text_columns": texts(t.text_columns, t.text_column_count),
        "gap_rows": owned.array(t.gap_rows, t.gap_count, dtype=np.int64).tolist(),
        "notes": texts(t.notes, t.note_count),
    }


def pca(
    table: FileName | Array,
    k: int,
    *,
    columns: str | Sequence[str | int] | None = None,
    standardize: bool = False,
    tol: float = 1e-8,
    max_iterations: int | None = None,
    seed: int = 0,
    format: str | None = None,
    device: str = "auto",
) -> Components:
    """Finds the k principal components of a table with a row for each observation, as `ritz pca` does.

    Args:
        table: A file, an array or a sparse matrix. Row-major float64 values are read where they lie, on a GPU too.
        columns: For a file: titles, numbers from 1 and ranges, as "1-64,weight" or as a list.
        standardize: Divide each column by its standard deviation. A constant column stays zero.
        format: Of the file, where its header and ending do not tell.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Raises:
        NoConvergence, Interrupted: Their `result` has the leading components that passed.
    """
    start, place, about = time.perf_counter(), place_of(table), dict[str, Any]()
    if columns is not None and not is_file_name(table):
        raise InputError("`columns` picks from a file; slice an array instead")
    with calling(device, place) as call:
        options, owned = c.ritz_pca_defaults(), Owned(c.ritz_pca_result, c.ritz_pca_result_free)
        options.count, options.standardize = k, standardize
        set_limits(call, options, tol, max_iterations, seed)
        handle = None
        if is_file_name(table):
            listed = columns if columns is None or isinstance(columns, str) else ",".join(map(str, columns))
            handle, about = _load_table(call, table, format, listed)
        elif place.is_sparse(table):
            handle = matrix(call, table)
        shape = (c.ritz_matrix_rows(handle), c.ritz_matrix_columns(handle)) if handle else shape_of(table, "the table")
        scores, loadings = (place.empty(side * k if 0 < k <= min(shape) else 0) for side in shape)
        options.scores_out, options.loadings_out = place.address(scores), place.address(loadings)
        if handle:
            call.solve(c.ritz_pca, call.context, handle, options, owned.pointer)
        else:
            values = place.packed(table)
            call.solve(
                c.ritz_pca_array, call.context, *shape, place.address(values), place.memory, options, owned.pointer
            )
        r = owned.pointer.contents
        result = Components(
            variances=place.give(owned.array(r.variances, r.count)),
            explained=place.give(owned.array(r.explained, r.count)),
            residuals=place.give(owned.array(r.residuals, r.count)),
            loadings=loadings[: r.columns * r.count].reshape(r.columns, r.count),
            scores=scores[: r.rows * r.count].reshape(r.rows, r.count),
            means=place.give(owned.array(r.means, r.columns)),
            scales=place.give(owned.array(r.scales, r.columns)),
            total_variance=r.total_variance,
            converged=r.converged,
            method=text(r.method),
            device=text(r.device),
            seconds=time.perf_counter() - start,
            **about,
        )
        call.finish(result)
        return result
