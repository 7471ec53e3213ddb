"""Matrices whose spectra are known, and a checker that shares nothing with the solver."""

import numpy as np
import scipy.linalg
import scipy.sparse as sp

EPS = np.finfo(float).eps


def path(n):
    return sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n), format="csr")


def path_values(n):
    return 4 * np.sin(np.arange(1, n + 1) * np.pi / (2 * n + 2)) ** 2


def ring(n):
    return (path(n) - sp.diags([1.0, 1.0], [1 - n, n - 1], shape=(n, n))).tocsr()


def ring_values(n):
    return 4 * np.sin(np.arange(n) * np.pi / n) ** 2


def grid(a, b):
    return sp.kronsum(a, b, format="csr")


def grid_values(a, b):
    return np.sort(np.add.outer(a, b).ravel())


def beam(elements, clamped=True, lumped=False):
    """Euler-Bernoulli elements of unit length. The stiffness has whole entries, so it holds no rounding."""
    stiffness = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]], float)
    mass = np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]) / 420
    if lumped:
        mass = np.diag([0.5, 0, 0.5, 0])
    unknowns = 2 * np.arange(elements)[:, None] + np.arange(4)
    places = np.repeat(unknowns, 4, axis=1).ravel(), np.tile(unknowns, 4).ravel()
    free = slice(2 * clamped, None)
    return [sp.csr_matrix((np.tile(e.ravel(), elements), places))[free, free] for e in (stiffness, mass)]


def rotation(n, rng):
    """Sparse and orthogonal: it turns random pairs of unknowns."""
    angles = rng.uniform(0, 2 * np.pi, n // 2)
    turns = [np.array([[np.cos(t), -np.sin(t)], [np.sin(t), np.cos(t)]]) for t in angles] + [np.eye(1)] * (n % 2)
    return sp.block_diag(turns, format="csr")[rng.permutation(n)]


def congruent(a, q):
    b = q.T @ a @ q
    return ((b + b.T) / 2).tocsr()


def with_spectrum(values, rng):
    n = len(values)
    return congruent(sp.diags(values), rotation(n, rng) @ rotation(n, rng) @ rotation(n, rng))


def dense(a):
    return a.toarray() if sp.issparse(a) else a


def finite_values(stiffness, mass, shift):
    """By the inverted pencil. The shift lies below the spectrum."""
    thetas = scipy.linalg.eigh(dense(mass), dense(stiffness - shift * mass), eigvals_only=True)[::-1]
    return shift + 1 / thetas[thetas > 1e-13 * thetas[0]]


def key(values, which, shift=0.0):
    return {"largest": -values, "magnitude": -abs(values), "nearest": abs(values - shift)}.get(which, values)


def check(result, stiffness, mass, spectrum, k, which="smallest", shift=0.0, rtol=1e-8, atol=0.0):
    """The result holds the k most wanted of the spectrum, with vectors that bear them out."""
    x, values = result.vectors, result.values
    assert result.completeness != "none"
    assert x.shape == (stiffness.shape[0], k)
    assert np.all(np.diff(values) >= 0)
    wanted = np.sort(key(np.asarray(spectrum), which, shift))[:k]
    error = abs(np.sort(key(values, which, shift)) - wanted)
    assert np.all(error <= rtol * (abs(wanted) + abs(shift)) + atol), error.max()

    mass = sp.identity(len(x), format="csr") if mass is None else mass
    mx = mass @ x
    size = max(abs(values).max(), atol, np.finfo(float).tiny)
    residuals = np.linalg.norm((stiffness @ x - mx * values) / size, axis=0)
    floors = 64 * EPS * np.linalg.norm((abs(stiffness) @ abs(x) + abs(mass) @ abs(x) * abs(values)) / size, axis=0)
    assert np.all(residuals <= (rtol * abs(values) + atol) / size * np.linalg.norm(mx, axis=0) + floors)
    departure = x.T @ mx - np.eye(k)
    assert abs(departure).max() <= 1e-10
    assert abs(np.linalg.norm(departure) - result.orthogonality) <= 1e-12
