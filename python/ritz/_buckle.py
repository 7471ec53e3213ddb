"""The loads at which a structure buckles."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ._analysis import set_limits
from ._errors import InputError
from ._files import FileName
from ._library import Owned, c, text, texts
from ._matrices import calling
from ._mesh import Mesh
from ._places import Array, place_of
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


@dataclass(frozen=True, eq=False)
class Buckling:
    """What `buckle` found.

    Attributes:
        load_factors: The lowest positive ones, ascending.
        vectors: The shapes, one a column, with xᵀK x = 1 and zeros at the unknowns that are held.
        labels: The node and the direction of each row of the shapes, or None if they are unknown.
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
    labels: Any = field(repr=False)


def buckle(
    K: FileName | Array,
    KG: FileName | Array,
    k: int = 1,
    *,
    dofs: FileName | Array = None,
    fix: FileName | Sequence[int] | Array = None,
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
        stiffness, geometric = handles(call, format, K, KG)
        owned = Owned(c.ritz_buckle_result, c.ritz_buckle_result_free)
        options = prepare(call, owned, place, k, mirror)
        set_limits(call, options.solver, tol, max_iterations, seed)
        choose(options.solver, method, factor, precond, precision, layout)
        options.solver.certify = certify
        describe(call, options, c.ritz_matrix_rows(stiffness), dofs, fix, mesh)
        check_outputs(options, vectors, plot, K, KG, dofs, fix, mesh)
        call.solve(c.ritz_buckle, call.context, stiffness, geometric, options, owned.pointer)
        r = owned.pointer.contents
        eig = r.eig.contents
        result = Buckling(
            load_factors=place.give(owned.array(r.load_factors, eig.count)),
            vectors=shapes_of(owned, place),
            residuals=place.give(owned.array(eig.residuals, eig.count)),
            completeness=COMPLETENESS[eig.completeness],
            converged=eig.converged,
            method=text(eig.method),
            device=text(eig.device),
            notes=texts(eig.notes, eig.note_count),
            labels=labels_of(owned),
        )
        write_files(c.ritz_buckle_write, owned, result.vectors, vectors, plot)
        call.finish(result, result.load_factors, result.vectors)
        return result
