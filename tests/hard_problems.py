"""Families of hard pencils whose spectra are known by construction, or by a method that suits each family."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg as la
import scipy.sparse as sp
from problems import EPS, congruent, dense, path, path_values, with_spectrum

FAMILIES = {}


@dataclass
class Problem:
    """`errors` is how far the rounding of the entries, or of the reference, can have moved each value."""

    stiffness: object
    mass: object
    values: np.ndarray
    errors: object = None
    has_infinite: bool = False

    def __post_init__(self):
        errors = 100 * EPS * abs(self.values).max() if self.errors is None else self.errors
        order = np.argsort(self.values)
        self.values, self.errors = self.values[order], np.broadcast_to(errors, order.shape)[order]


def family(function):
    FAMILIES[function.__name__] = function
    return function


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def sides(rng, n):
    dimensions = rng.integers(1, 4)
    return [max(2, round(n ** (1 / dimensions) * rng.uniform(0.8, 1.2))) for _ in range(dimensions)]


def incidence(shape):
    """A row for each edge of a grid."""
    parts = []
    for axis, side in enumerate(shape):
        step = sp.diags([-1.0, 1.0], [0, 1], shape=(side - 1, side))
        before, after = int(np.prod(shape[:axis])), int(np.prod(shape[axis + 1 :]))
        parts.append(sp.kron(sp.kron(sp.identity(before), step), sp.identity(after)))
    return sp.vstack(parts).tocsr()


def springs(rng, n, free=False):
    edges = incidence(sides(rng, n))
    weights = np.ones(edges.shape[0]) if rng.random() < 0.4 else rng.uniform(0.2, 5, edges.shape[0])
    grounded = np.arange(edges.shape[1]) < (0 if free else 1 + n // 40)
    return (congruent(sp.diags(weights), edges) + sp.diags(grounded * 1.0)).tocsr()


def by_lapack(stiffness, mass=None):
    return Problem(stiffness, mass, la.eigvalsh(dense(stiffness), None if mass is None else dense(mass)))


def shuffled(rng, a):
    order = rng.permutation(a.shape[0])
    return sp.csr_matrix(a)[order][:, order]


def graded_values(a):
    """Of a definite matrix, each to its own size: one-sided Jacobi on the Cholesky factor."""
    sizes, _, _, work, _, status = la.lapack.dgejsv(la.cholesky(dense(a)), joba=2, jobu=3, jobv=3, jobr=0, jobp=0)
    assert status == 0
    return (sizes * work[0] / work[1]) ** 2


@family
def lattice(rng, n):
    """Hopping on a grid, with an empty diagonal and many repeated values."""
    shape, a, values = sides(rng, n), sp.csr_matrix((1, 1)), np.zeros(1)
    for side in shape:
        a = sp.kronsum(a, 2 * sp.identity(side) - path(side), format="csr")
        values = np.add.outer(values, 2 - path_values(side)).ravel()
    a.eliminate_zeros()
    return Problem(a, None, values)


@family
def flake(rng, n):
    """A honeycomb with vacancies, whose edge states lie at zero to rounding."""
    m = max(3, round(n**0.5))
    site = np.arange(m * m).reshape(m, m)
    rungs = np.add.outer(np.arange(m - 1), np.arange(m)) % 2 == 0
    ends = np.r_[site[:, :-1].ravel(), site[:-1][rungs]], np.r_[site[:, 1:].ravel(), site[1:][rungs]]
    a = sp.csr_matrix((rng.uniform(1, rng.choice([1, 2]), len(ends[0])), ends), shape=(m * m, m * m))
    kept = rng.random(m * m) >= rng.choice([0, 0.05])
    return by_lapack((a + a.T)[kept][:, kept])


@family
def cloud(rng, n):
    """Curl-curl on a grid: many values are zero to rounding."""
    edges = incidence(sides(rng, n // 2))
    a = congruent(sp.diags(rng.uniform(1, rng.choice([1, 3]), edges.shape[1])), edges.T)
    return by_lapack(a)


@family
def clusters(rng, n):
    centres = rng.uniform(-1, 1, rng.integers(2, 40))
    values = rng.choice(centres, n) + rng.choice([0, log_uniform(rng, 1e-14, 1e-3)]) * rng.random(n)
    return Problem(with_spectrum(values, rng), None, values)


@family
def graded(rng, n):
    """Up to 60 decades, sparse or full."""
    n = min(n, 500)
    core = springs(rng, n)
    n = core.shape[0]
    core = core + sp.identity(n) if rng.random() < 0.6 else sp.csr_matrix(np.cov(rng.normal(size=(n, 3 * n))))
    a = congruent(core, sp.diags(10 ** -rng.uniform(0, rng.uniform(2, 30), n)))
    values, sign = graded_values(a), rng.choice([1, 1, -1])
    return Problem(sign * a, None, sign * values, 1e-11 * values)


@family
def penalties(rng, n):
    """Of either sign, on a matrix that need not be definite."""
    a = springs(rng, n)
    n = a.shape[0]
    a = (a - rng.choice([0, rng.uniform(0, 4)]) * sp.identity(n)).tocsr()
    held = np.arange(n) < rng.integers(1, n // rng.choice([2, 10, 10]) + 2)
    rng.shuffle(held)
    sizes = (
        log_uniform(rng, 1e18, 1e36) * rng.uniform(1, rng.choice([1, 2]), n) * rng.choice([1, rng.choice([1, -1])], n)
    )
    rest = by_lapack(a[~held][:, ~held])
    values, errors = np.r_[rest.values, sizes[held]], np.r_[rest.errors, 1e-14 * abs(sizes[held])]
    return Problem((a + sp.diags(sizes * held)).tocsr(), None, values, errors)


@family
def parts(rng, n):
    """Loose parts on scales of their own, some of them free or indefinite."""
    count, decades = rng.integers(2, 8), rng.uniform(0, 12)
    blocks = [springs(rng, max(4, n // count), rng.random() < 0.5) for _ in range(count)]
    blocks = [
        (a - (rng.random() < 0.3) * sp.identity(a.shape[0])) * 10 ** rng.uniform(-decades, decades) for a in blocks
    ]
    solved = [by_lapack(a) for a in blocks]
    values, errors = (np.concatenate([getattr(p, name) for p in solved]) for name in ("values", "errors"))
    # The zero of a stiff part may lie anywhere within its rounding, and mix with the values there.
    blur = errors[abs(values) <= errors].max(initial=0)
    errors = np.where(abs(values) <= blur, blur, errors)
    return Problem(shuffled(rng, sp.block_diag(blocks)), None, values, errors)


@family
def units(rng, n):
    """A pencil whose unknowns are measured in very different units."""
    stiffness = springs(rng, n, rng.random() < 0.3)
    n = stiffness.shape[0]
    mass = (sp.diags(rng.uniform(0.5, 2, n)) + rng.integers(2) * abs(stiffness) / 10).tocsr()
    scaling = sp.diags(10 ** rng.uniform(0, rng.uniform(0, 12), n))
    return Problem(congruent(stiffness, scaling), congruent(mass, scaling), by_lapack(stiffness, mass).values)


@family
def light_masses(rng, n):
    stiffness = springs(rng, min(n, 500))
    n = stiffness.shape[0]
    stiffness = (stiffness + 0.1 * sp.identity(n)).tocsr()
    masses = 10 ** -rng.uniform(0, rng.uniform(2, 20), n)
    values = graded_values(congruent(stiffness, sp.diags(masses**-0.5)))
    return Problem(stiffness, sp.diags(masses).tocsr(), values, 1e-11 * values)


@family
def massless(rng, n):
    stiffness = springs(rng, n, rng.random() < 0.5)
    a, n = dense(stiffness), stiffness.shape[0]
    heavy = rng.random(n) < rng.uniform(0.2, 0.9)
    heavy[:3], heavy[-1] = True, False
    masses = rng.uniform(0.5, 2, n) * heavy
    condensed = a[heavy][:, heavy] - a[heavy][:, ~heavy] @ la.solve(a[~heavy][:, ~heavy], a[~heavy][:, heavy])
    values = la.eigvalsh(condensed, np.diag(masses[heavy]))
    return Problem(stiffness, sp.diags(masses).tocsr(), values, 1e4 * EPS * values[-1], has_infinite=True)


@family
def multipliers(rng, n):
    a = springs(rng, n * 3 // 4, rng.random() < 0.5)
    n = a.shape[0]
    count, picks = rng.integers(1, n // 4 + 2), rng.permutation(n)
    ties = (
        sp.identity(n, format="csr")[picks[:count]] - sp.identity(n, format="csr")[picks[count : 2 * count]]
    ).tocsr()
    masses, free = rng.uniform(0.5, 2, n), la.null_space(dense(ties))
    values = la.eigvalsh(free.T @ (a @ free), free.T * masses @ free)
    ties = ties * log_uniform(rng, 1e-4, 1e4)
    mass = sp.diags(np.r_[masses, np.zeros(count)]).tocsr()
    return Problem(sp.bmat([[a, ties.T], [ties, None]], format="csr"), mass, values, has_infinite=True)
