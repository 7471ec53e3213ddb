"""Random problems of every kind, each against dense LAPACK: kinds_campaign.py SEED COUNT [--case I].

It prints every case that is not right. Run it with `tests` on the PYTHONPATH.
"""

import argparse
import sys
import time

import numpy as np
import scipy.linalg as la
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from hard_problems import incidence, log_uniform, sides, springs
from library import DEVICE
from numpy.testing import assert_allclose
from problems import dense
from scipy.optimize import linear_sum_assignment

import ritz

KINDS = {}


def kind(function):
    KINDS[function.__name__] = function
    return function


def noise(rng, shape, is_complex):
    return rng.standard_normal(shape) + (1j * rng.standard_normal(shape) if is_complex else 0)


def scattered(rng, rows, columns, is_complex):
    count = 4 * max(rows, columns)
    places = rng.integers(rows, size=count), rng.integers(columns, size=count)
    return sp.csr_matrix((noise(rng, count, is_complex), places), (rows, columns))


def magnetic(rng, n):
    """A grid with a random phase on each edge."""
    edges = incidence(sides(rng, n)).astype(complex)
    edges.data *= np.exp(1j * rng.uniform(-0.5, 0.5, edges.nnz))
    return (edges.T.conj() @ edges).tocsr()


def masses(rng, a):
    """Definite, with the pattern of `a` or a diagonal."""
    lumped = sp.diags(rng.uniform(1, 3, a.shape[0]))
    return (lumped + rng.integers(2) * a / abs(a).sum(1).max()).tocsr()


def convected(rng, n, is_complex):
    a = magnetic(rng, n) if is_complex else springs(rng, n)
    wind = sp.triu(a, 1).tocsr()
    wind.data *= rng.uniform(-0.3, 0.3, wind.nnz)
    return (a + wind - wind.T.conj() + 0.1 * sp.diags(1 + abs(noise(rng, a.shape[0], False)))).tocsr()


def in_some_form(rng, a, may_be_operator=True):
    form = rng.choice(["sparse", "sparse", "dense", "operator"])
    return dense(a) if form == "dense" else sla.aslinearoperator(a) if form == "operator" and may_be_operator else a


def assert_most_wanted(found, truth, key, k, rtol=1e-7):
    """They are k different ones of the true values, and no other has a clearly smaller key."""
    apart = abs(np.subtract.outer(found, truth))
    rows, columns = linear_sum_assignment(apart)
    allowed = rtol * (abs(found).max() + 1e-3 * np.median(abs(truth)))
    assert len(found) == k
    assert apart[rows, columns].max() <= allowed
    assert_allclose(np.sort(key(found)), np.sort(key(truth))[:k], rtol=0, atol=2 * allowed)


def assert_cancels(*terms):
    assert la.norm(sum(terms)) <= 1e-7 * max(map(la.norm, terms))


@kind
def hermitian(rng, n, k):
    a = magnetic(rng, n)
    a, mass = a - rng.choice([0, 2]) * sp.identity(a.shape[0]), masses(rng, a) if rng.integers(2) else None
    truth, shift = la.eigvalsh(dense(a), dense(mass)), rng.uniform(0, 1)
    asked, key = [
        ({"which": "SA"}, np.real),
        ({"which": "LA"}, np.negative),
        ({"sigma": shift}, lambda w: abs(w - shift)),
    ][rng.integers(3)]
    values, x = ritz.eigsh(in_some_form(rng, a), k, mass, device=DEVICE, **asked)
    mass_x = x if mass is None else mass @ x
    assert_most_wanted(values, truth, key, k)
    assert_allclose(a @ x, mass_x * values, atol=1e-9)
    assert_allclose(x.T.conj() @ mass_x, np.eye(k), atol=1e-9)


@kind
def dense_hermitian(rng, n, k):
    order = k + 1 if rng.integers(2) else n // 2
    a = noise(rng, (3, order, order), True) * 10.0 ** rng.integers(-30, 30)
    values, x = ritz.eigh(a, lower=False, device=DEVICE)
    a = np.triu(a, 1) + np.triu(a, 1).swapaxes(1, 2).conj() + a.real * np.eye(order)
    assert_allclose(values, np.linalg.eigvalsh(a), atol=1e-12 * abs(values).max())
    assert_allclose(a @ x, x * values[:, None], atol=1e-12 * abs(values).max())


@kind
def general(rng, n, k):
    is_complex = bool(rng.integers(2))
    a = convected(rng, n, is_complex)
    mass = masses(rng, a) * 10.0 ** rng.integers(-6, 6) if rng.random() < 0.7 else None
    truth = la.eigvals(dense(a), dense(mass))
    keys = {"LM": lambda w: -abs(w), "SM": abs, "LR": lambda w: -w.real, "SR": np.real}
    which = rng.choice(list(keys))
    values, x = ritz.eigs(in_some_form(rng, a), k, mass, which=which, device=DEVICE)
    assert_most_wanted(values, truth, keys[which], k)
    assert_cancels(a @ x, -(x if mass is None else mass @ x) * values)


@kind
def constrained(rng, n, k):
    """A saddle point, whose mass is singular, near a complex shift if the matrices are complex."""
    is_complex = bool(rng.integers(2))
    a = convected(rng, n, is_complex)
    order, ties = a.shape[0], 1 + a.shape[0] // 10
    tie = sp.csr_matrix(
        (rng.uniform(1, 2, 2 * ties), (np.arange(2 * ties) // 2, rng.permutation(order)[: 2 * ties])), (ties, order)
    )
    mass, free = masses(rng, a), la.null_space(dense(tie))
    truth = la.eigvals(free.T @ a @ free, free.T @ mass @ free)
    shift = rng.uniform(0, 1) + is_complex * 0.1j
    a, mass = sp.bmat([[a, tie.T], [tie, None]]).tocsr(), sp.block_diag([mass, sp.csr_matrix((ties, ties))]).tocsr()
    values, x = ritz.eigs(in_some_form(rng, a), k, mass, sigma=shift if is_complex else shift.real, device=DEVICE)
    assert_most_wanted(values, truth, lambda w: abs(w - shift), k)
    assert_cancels(a @ x, -(mass @ x) * values)


def damped_structure(rng, n, free=False):
    """K, C and M in some units, and their values."""
    stiffness = springs(rng, n, free)
    order, mass = stiffness.shape[0], masses(rng, stiffness)
    dashpots = sp.diags((rng.random(order) < 0.05) * log_uniform(rng, 1e-3, 3))
    damping = [dashpots, 1e-3 * mass + 0.01 * stiffness, 0.02 * stiffness, dashpots + 0.01 * stiffness][rng.integers(4)]
    companion = np.block(
        [[np.zeros((order, order)), np.eye(order)], [-la.solve(dense(mass), dense(a)) for a in (stiffness, damping)]]
    )
    size, rate = 10.0 ** rng.integers(-9, 9), 10.0 ** rng.integers(-2, 5)
    return size * rate**2 * stiffness, size * rate * damping, size * mass, rate * la.eigvals(companion)


@kind
def quadratic(rng, n, k):
    stiffness, damping, mass, truth = damped_structure(rng, n // 2)
    shift = rng.choice([0, 0.3j, -0.01 + 0.1j]) * np.median(abs(truth))
    values, x = ritz.quadratic(in_some_form(rng, stiffness), damping, mass, k, shift, device=DEVICE)
    assert_most_wanted(values, truth, lambda w: abs(w - shift), k)
    assert_cancels(stiffness @ x, (damping @ x) * values, (mass @ x) * values**2)


@kind
def damped_modes(rng, n, k):
    stiffness, damping, mass, truth = damped_structure(rng, n // 2, free=rng.random() < 0.3)
    modes = ritz.modes(stiffness, mass, k + 1, damping=damping, device=DEVICE)
    is_zero = abs(truth) < 1e-6 * abs(truth).max() / len(truth) ** 0.5
    assert modes.rigid_body_modes == is_zero.any()
    values, x = modes.eigenvalues[modes.rigid_body_modes :], modes.vectors[:, modes.rigid_body_modes :]
    assert_most_wanted(values, truth[~is_zero & (truth.imag >= 0)], abs, k + 1 - modes.rigid_body_modes, 1e-6)
    assert_allclose(modes.frequencies_hz[modes.rigid_body_modes :], np.sort(abs(values)) / (2 * np.pi))
    assert_allclose(modes.damping_ratios[modes.rigid_body_modes :], -values.real / abs(values))
    assert_allclose((x.conj() * (mass @ x)).sum(0), 1)
    assert la.norm(stiffness @ x + (damping @ x) * values + (mass @ x) * values**2) < 1e-7 * abs(
        stiffness
    ).max() * la.norm(x)


@kind
def buckling(rng, n, k):
    stiffness = springs(rng, n)
    order = stiffness.shape[0]
    geometric = sp.diags(np.where(np.arange(order) % 3 == 0, 0, rng.uniform(-2, 0.5, order))) * log_uniform(
        rng, 1e-4, 1e4
    )
    inverses = la.eigvalsh(-dense(geometric), dense(stiffness))[::-1]
    assert_allclose(ritz.buckle(stiffness, geometric, k, device=DEVICE).load_factors, 1 / inverses[:k], rtol=1e-7)


@kind
def singular(rng, n, k):
    a = scattered(rng, n, round(n * rng.uniform(0.6, 1.6)), bool(rng.integers(2)))
    a, which = a + sp.eye(*a.shape), rng.choice(["LM", "LM", "SM"])
    truth = la.svdvals(dense(a))[::-1]
    u, s, vh = ritz.svds(in_some_form(rng, a.tocsr()), k, which=which, device=DEVICE)
    assert_allclose(s, truth[-k:] if which == "LM" else truth[:k], rtol=1e-8, atol=1e-13 * truth[-1])
    assert_allclose(a @ vh.T.conj(), u * s, atol=1e-9)
    assert_allclose(u.T.conj() @ u, np.eye(k), atol=1e-9)


@kind
def preconditioned(rng, n, k):
    a = magnetic(rng, n) if rng.integers(2) else springs(rng, n, free=rng.random() < 0.3)
    mass, largest, held = masses(rng, a) if rng.integers(2) else None, rng.random() < 0.25, rng.choice([0, 2])
    truth, vectors = (part[..., :: -1 if largest else 1] for part in la.eigh(dense(a), dense(mass)))
    rough = sla.splu((a + 0.1 * sp.identity(a.shape[0])).tocsc()).solve
    precond = None if largest else [None, "jacobi", "ilu0", rough][rng.integers(4)]
    start = rng.standard_normal((a.shape[0], k)) if rng.integers(3) else vectors[:, held + 1 : held + k + 1]
    values, x = ritz.lobpcg(
        in_some_form(rng, a, not isinstance(precond, str)),
        start,
        mass,
        precond,
        vectors[:, :held],
        1e-8,
        largest=largest,
        device=DEVICE,
    )
    assert_allclose(values, truth[held : held + k], rtol=1e-9, atol=1e-12)
    assert_allclose(a @ x, (x if mass is None else mass @ x) * values, atol=1e-8)


@kind
def linear(rng, n, k):
    name = rng.choice(["cg", "minres", "bicgstab", "gmres", "factorize"])
    a = magnetic(rng, n) if name in ("cg", "minres") else convected(rng, n, rng.random() < 0.7)
    a = (a + sp.identity(a.shape[0])).tocsr()
    b = noise(rng, (a.shape[0], k if name == "factorize" else 1), a.dtype != complex or rng.integers(2))
    if name == "factorize":
        x = ritz.factorize(in_some_form(rng, a, False), device=DEVICE).solve(b)
    else:
        precond = [None, "jacobi", "ilu0", "amg", "block_jacobi", sp.diags(1 / a.diagonal().real)][rng.integers(6)]
        x, info = getattr(ritz, name)(
            in_some_form(rng, a, not isinstance(precond, str)), b, rtol=1e-11, M=precond, device=DEVICE
        )
        assert info == 0
    assert_allclose(x.reshape(b.shape), la.solve(dense(a), b), atol=1e-8)


def run_case(seed, case):
    rng = np.random.default_rng([seed, case])
    n = round(log_uniform(rng, 40, 500))
    list(KINDS.values())[case % len(KINDS)](rng, n, round(log_uniform(rng, 1, min(16, n / 6))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--case", type=int, help="run this one alone")
    arguments, failures = parser.parse_args(), 0
    if arguments.case is not None:
        return run_case(arguments.seed, arguments.case)
    for case in range(arguments.count):
        start, verdict = time.perf_counter(), None
        try:
            run_case(arguments.seed, case)
        except (AssertionError, ritz.Error) as error:
            verdict, failures = " ".join(repr(error).split())[:240], failures + 1
        if verdict or time.perf_counter() - start > 5:
            print(
                f"case {case}, {list(KINDS)[case % len(KINDS)]}, {time.perf_counter() - start:.1f} s: {verdict}",
                flush=True,
            )
    print(f"{arguments.count - failures} right, {failures} not")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
