"""Eigenvalues of small symmetric matrices to 100 digits, where LAPACK is no reference."""

import decimal
import itertools

import numpy as np
from problems import dense

DIGITS = decimal.Context(prec=120)
as_decimals = np.vectorize(decimal.Decimal, otypes=[object])


def cholesky(b):
    factor = np.tril(b)
    for j in range(len(b)):
        factor[j:, j] -= factor[j:, :j] @ factor[j, :j]
        factor[j:, j] /= factor[j, j].sqrt()
    return factor


def forward_solved(factor, a):
    x = a.copy()
    for i in range(len(a)):
        x[i] = (x[i] - factor[i, :i] @ x[:i]) / factor[i, i]
    return x


def jacobi(a):
    for _ in range(40):
        rotations = 0
        for i, j in itertools.combinations(range(len(a)), 2):
            if a[i, j] ** 2 * 10**60 <= abs(a[i, i] * a[j, j]):
                continue
            ratio = (a[j, j] - a[i, i]) / (2 * a[i, j])
            tangent = 1 / (ratio + (1 + ratio**2).sqrt().copy_sign(ratio))
            rotation = np.array([[1, -tangent], [tangent, 1]]) / (1 + tangent**2).sqrt()
            a[[i, j]] = rotation @ a[[i, j]]
            a[:, [i, j]] = a[:, [i, j]] @ rotation.T
            rotations += 1
        if not rotations:
            return np.sort(a.diagonal().astype(float))
    raise AssertionError("the reference did not converge")


def precise_values(a, b=None, product=False):
    """Of a, of the pencil (a, b), or of the product a b."""
    with decimal.localcontext(DIGITS):
        a = as_decimals(dense(a))
        if b is not None:
            factor = cholesky(as_decimals(dense(b)))
            a = factor.T @ a @ factor if product else forward_solved(factor, forward_solved(factor, a).T)
        return jacobi(a)
