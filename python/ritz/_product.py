"""The eigenproblems a b v = w v and b a v = w v, as the standard one Lᴴ a L y = w y, where b = L Lᴴ."""

import numpy as np

from ._errors import InputError
from ._library import Call
from ._pairs import Pairs
from ._places import Array, Place


class Product:
    """The largest rows come first, so that L mixes none of them into a smaller one."""

    def __init__(self, place: Place, a: Array, b: Array) -> None:
        roots = abs(b.diagonal()) ** 0.5
        sizes = place.to_host(roots * (abs(a) * roots).sum(1))
        order = np.lexsort((-place.to_host(roots), -sizes))
        self._place, self._back, picks = place, place.give(np.argsort(order)), place.give(order)
        self._a, self._b = a[picks][:, picks], b[picks][:, picks]
        try:
            self._factor = place.xp.linalg.cholesky(self._b)
        except (ValueError, RuntimeError):
            raise InputError("b is not positive definite") from None
        if not bool(place.xp.isfinite(self._factor).all()):
            raise InputError("b is not finite and positive definite")
        self.matrix = self._factor.T.conj() @ self._a @ self._factor

    def restore(self, call: Call, found: Pairs, kind: int) -> Pairs:
        """The vectors of the problem of that type, verified on a and b themselves."""
        place, y = self._place, found.vectors
        x = self._factor @ y
        values = place.give(found.values)
        residuals = self._b @ (self._a @ x) - x * values
        terms = abs(self._b) @ (abs(self._a) @ (abs(self._factor) @ abs(y))) + abs(x * values)
        # The standard problem's own residuals come through the factor.
        passed_on = abs(self._factor).sum(1).max() * abs(self.matrix).sum(1).max()
        if len(found.values) and not bool(abs(residuals).max() <= 1e-11 * (terms.max() + passed_on)):
            call.fall_short("the pairs of the reduced problem do not hold for a and b")
        if kind == 2:
            x = place.xp.linalg.solve(self._factor.T.conj(), y)
        return Pairs(found.values, x[self._back], place)
