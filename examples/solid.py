"""SciPy's call for the lowest eigenvalues of an elastic bar with 12,000 unknowns, with one import changed."""

import numpy as np

from ritz import eigsh, read

K, M = read("solid:40x10x10"), read("solid:40x10x10", mass=True)
values, vectors = eigsh(K, k=20, M=M, sigma=0)

residuals = np.linalg.norm(K @ vectors - M @ vectors * values, axis=0) / values
print(f"20 values from {values[0]:.6e} to {values[-1]:.6e}, with residuals up to {residuals.max():.0e}")
assert residuals.max() < 1e-8
