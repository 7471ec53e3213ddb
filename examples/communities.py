"""Finds three planted communities in a random graph, and the directions in which its rows differ most."""

import numpy as np

import ritz

planted = np.arange(600) // 200
chance = np.where(planted[:, None] == planted, 0.1, 0.005)
graph = np.random.default_rng(0).random(chance.shape) < chance

found = ritz.cluster(graph, 3)
print("sizes", found.sizes, "and conductances", found.conductances.round(3))
assert np.array_equal(found.labels, planted)

print("shares of the variance", ritz.pca(graph, 4).explained.round(3))
