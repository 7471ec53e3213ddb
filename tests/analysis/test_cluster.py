"""Spectral clustering, on graphs whose groups and spectra are known."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE

import ritz


def cluster(graph, k, **options):
    return ritz.cluster(graph, k, device=DEVICE, **options)


def planted(sizes, inside, outside, seed=0):
    """Each vertex draws that many neighbours in its own group and anywhere. The vertices are shuffled."""
    rng = np.random.default_rng(seed)
    truth, starts, n = np.repeat(np.arange(len(sizes)), sizes), np.cumsum([0, *sizes]), sum(sizes)
    near = rng.integers(starts[truth], starts[truth + 1], (inside, n))
    ends = np.r_[near, rng.integers(0, n, (outside, n))].ravel()
    graph = sp.csr_matrix((np.ones(len(ends)), (np.tile(np.arange(n), inside + outside), ends)), shape=(n, n))
    order = rng.permutation(n)
    return graph[order][:, order], truth[order]


def undirected(graph):
    weights = np.maximum(graph.toarray(), graph.toarray().T)
    np.fill_diagonal(weights, 0)
    return weights


def laplacian(weights):
    degrees = weights.sum(axis=1)
    roots = np.sqrt(np.where(degrees > 0, degrees, 1))
    return np.diag(1.0 * (degrees > 0)) - weights / roots / roots[:, None]


def cliques(*sizes):
    return sp.block_diag([sp.coo_matrix(np.ones((size, size))) for size in sizes], format="lil")


def test_planted_groups_with_their_report():
    graph, truth = planted([260, 180, 120, 70], 12, 1)
    found, weights = cluster(graph, 4), undirected(graph)
    assert np.array_equal(found.labels, truth)
    assert list(found.sizes) == [260, 180, 120, 70]
    assert (found.edges, found.components, found.converged) == (np.count_nonzero(weights) // 2, 1, True)
    np.testing.assert_allclose(found.eigenvalues, np.linalg.eigvalsh(laplacian(weights))[:4], atol=1e-12)
    np.testing.assert_allclose(laplacian(weights) @ found.embedding, found.embedding * found.eigenvalues, atol=1e-8)
    for group, conductance in enumerate(found.conductances):
        inside = truth == group
        volume = min(weights[inside].sum(), weights[~inside].sum())
        assert conductance == pytest.approx(weights[inside][:, ~inside].sum() / volume)


def test_a_small_world_is_not_factorized_and_the_seed_does_not_matter():
    graph, truth = planted([1500, 1400, 1300, 1200, 1100], 10, 2)
    found = cluster(graph, 5)
    assert not found.method.startswith("shift-invert")
    assert np.mean(found.labels == truth) > 0.999
    assert np.array_equal(found.labels, cluster(graph, 5, seed=9).labels)


def test_a_long_path_falls_into_runs():
    found = cluster(sp.eye(20000, k=1), 4)
    np.testing.assert_allclose(found.eigenvalues, 2 * np.sin(np.pi * np.arange(4) / 19999 / 2) ** 2, rtol=1e-6)
    assert np.count_nonzero(np.diff(found.labels)) == 3


def test_as_many_components_as_groups():
    found = cluster(cliques(1, 5, 1, 9), 4)
    assert list(found.labels) == [2] + [1] * 5 + [3] + [0] * 9
    assert (list(found.eigenvalues), list(found.conductances)) == ([0] * 4, [0] * 4)


def test_spare_groups_go_to_the_components_that_split_best():
    graph = cliques(30, 8, 7, 6, 5, 4, 1)
    graph[30, 38] = graph[45, 51] = graph[52, 56] = 0.1
    found = cluster(graph, 7)
    assert list(found.sizes) == [30, 8, 7, 6, 5, 4, 1]
    np.testing.assert_allclose(found.eigenvalues, np.linalg.eigvalsh(laplacian(undirected(graph)))[:7], atol=1e-13)
    np.testing.assert_allclose(found.embedding.T @ found.embedding, np.eye(7), atol=1e-12)


def test_with_more_components_than_groups_the_largest_is_clustered():
    graph = cliques(3, 6, 5, 2, 1)
    graph[3, 9] = 1
    found = cluster(graph, 2)
    assert list(found.labels) == [-1] * 3 + [0] * 6 + [1] * 5 + [-1] * 3
    assert "4 components" in found.notes[0]
    assert found.eigenvalues[1] == pytest.approx(np.linalg.eigvalsh(laplacian(undirected(graph)[3:14, 3:14]))[1])


@pytest.mark.parametrize("scale", [1e-310, 1e-200, 1e308])
def test_the_scale_of_the_weights_does_not_matter(scale):
    graph = cliques(6, 5)
    graph[0, 6] = 1
    found = cluster(graph.toarray() * scale, 2)
    assert list(found.sizes) == [6, 5]
    np.testing.assert_allclose(found.eigenvalues, cluster(graph, 2).eigenvalues, rtol=1e-9)


def test_a_bridge_below_rounding_and_a_stored_zero():
    graph = cliques(6, 5, 4)
    graph[0, 6] = graph[7, 11] = 1e-30
    assert list(cluster(graph, 3).labels) == [0] * 6 + [1] * 5 + [2] * 4
    graph = graph.tocsr()
    graph.data[graph.data < 1] = 0
    assert cluster(graph, 3).components == 3


@pytest.mark.parametrize("seed", range(12))
def test_no_group_is_empty(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 30))
    graph = [np.ones((n, n)), np.eye(n, k=1), np.arange(n)[:, None] * np.ones(n) == 0][seed % 3]
    for k in {1, 2, n // 2 + 1, n}:
        found = cluster(graph, k)
        assert list(found.sizes) == list(np.bincount(found.labels, minlength=k))
        assert found.sizes.min() > 0


def test_not_converging_gives_fewer_groups():
    with pytest.raises(ritz.NoConvergence, match="of the 9 groups") as caught:
        cluster(planted([3000, 3000], 8, 3)[0], 9, max_iterations=2)
    assert len(set(caught.value.result.labels)) == len(caught.value.result.eigenvalues) < 9


@pytest.mark.parametrize(
    ("graph", "k", "cause"),
    [
        (np.ones((3, 4)), 2, "square"),
        (np.ones((3, 3)), 4, "between 1 and the 3"),
        (np.eye(3) - np.eye(3, k=1), 2, "row 1 and column 2.*negative"),
        (cliques(2, 2, 2, 2), 3, "only 2 vertices"),
    ],
)
def test_refusals(graph, k, cause):
    with pytest.raises(ritz.InputError, match=cause):
        cluster(graph, k)
