"""One call of the library's eigensolver, and what SciPy's arguments mean for it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from ._errors import InputError
from ._library import Call, Owned, c
from ._matrices import is_operator
from ._places import Array, Place, is_complex, is_single, place_of


@dataclass
class Pairs:
    """The values are on the host, and the vectors, if there are any, in `place`."""

    values: npt.NDArray[Any]
    vectors: Array
    place: Place

    def take(self, picks: npt.NDArray[np.intp]) -> "Pairs":
        if np.array_equal(picks, np.arange(len(self.values))):
            return self
        vectors = None if self.vectors is None else self.vectors[:, self.place.give(picks)]
        return Pairs(self.values[picks], vectors, self.place)

    def ascending(self) -> "Pairs":
        return self.take(np.argsort(self.values, kind="stable"))

    def join(self, other: "Pairs") -> "Pairs":
        vectors = None if self.vectors is None else self.place.xp.hstack([self.vectors, other.vectors])
        return Pairs(np.concatenate([self.values, other.values]), vectors, self.place)

    def finish(self, call: Call, single: bool, with_vectors: bool) -> Any:
        """What SciPy returns; or, if the call stopped short, an exception that holds it."""
        values = self.place.narrowed(self.values, single)
        vectors = None if self.vectors is None else self.place.narrowed(self.vectors, single)
        answer = (values, vectors) if with_vectors else values
        call.finish(answer, values, vectors)
        return answer


def options_for(order: int, tol: float, *matrices: Array) -> Any:
    """SciPy's tol of 0 means eigenvalues to machine precision. Their error is about the residual squared."""
    options = c.ritz_eig_defaults()
    options.start_count = 1
    rounds = any(is_operator(a) and is_single(a) for a in matrices if a is not None)
    options.tolerance = min(max(tol, 1e-5 if rounds else 1e-12), 0.1)
    options.max_iterations = max(options.max_iterations, 10 * order)
    return options


def apply_start(options: Any, n: int, v0: Array, complete: bool, dtype: str) -> npt.NDArray[Any] | None:
    """Returns the array that the options point to, which must outlive the solve."""
    options.waives_completeness = not complete
    if v0 is None:
        return None
    given = place_of(v0).to_host(v0)
    if given.size != n:
        raise InputError(f"v0 has shape {given.shape}, and the matrix has order {n}")
    if dtype == "float64" and is_complex(given):
        # Either part of a complex eigenvector reaches both vectors of its conjugate pair.
        given = given.real if given.real.any() else given.imag
    start = np.ascontiguousarray(given, dtype)
    options.start = start.ctypes.data
    return start


def steps_of_restarts(restarts: int, k: int, ncv: int | None) -> int:
    """ARPACK counts restarts of ncv vectors, and the library's Lanczos counts steps."""
    return min(int(restarts) * int(ncv or max(2 * k + 1, 20)), 2**62)


def apply_arpack_arguments(options: Any, n: int, k: int, ncv: int | None, maxiter: int | None, rng: Any) -> None:
    if k < 1 or k > n:
        raise InputError(f"k is {k}, and must lie between 1 and the order, {n}")
    if maxiter is not None:
        if maxiter < 1:
            raise InputError(f"maxiter must be positive, and it is {maxiter}")
        # The library's Arnoldi counts restarts too.
        options.max_iterations = steps_of_restarts(maxiter, k, 1 if options.nonsymmetric else ncv)
    if rng is not None:
        options.seed = int(np.random.default_rng(rng).integers(2**63))


@dataclass
class Pencil:
    """A problem that can be solved for several parts of its spectrum."""

    call: Call
    place: Place
    order: int
    a: int | None
    mass: int | None
    options: Any
    dtype: str
    has_entries: bool = False

    def solve(self, which: int, count: int) -> Pairs:
        """Ascending. There are fewer than `count` if the call has stopped short."""
        o, n, place = self.options, self.order, self.place
        if count == 0 or self.call.stopped_short:
            return Pairs(np.empty(0), None if o.values_only else place.empty(n, 0, dtype=self.dtype), place)
        o.which, o.count, o.progress = which, count, self.call.progress()
        room = None
        if place.gpu is not None and not o.values_only:
            room = place.empty(n * (count + (not o.symmetric_only)), dtype=self.dtype)
            o.vectors_out, o.vectors_memory = place.address(room), place.memory
        owned = Owned(c.ritz_eig_result, c.ritz_eig_result_free)
        self.call.solve(c.ritz_eig, self.call.context, self.a, self.mass, o, owned.pointer)
        r = owned.pointer.contents
        values = owned.array(r.values, r.count).copy()
        if r.imaginary:
            values = values + 1j * owned.array(r.imaginary, r.count)
        if room is not None:
            return Pairs(values, room[: n * r.count].reshape(n, r.count), place)
        return Pairs(
            values, None if o.values_only else place.give(owned.array(r.vectors, n, r.count, dtype=self.dtype)), place
        )
