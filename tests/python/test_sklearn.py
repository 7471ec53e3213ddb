"""The estimators, against scikit-learn's own."""

import numpy as np
import pytest
import scipy.sparse as sp
from library import DEVICE
from numpy.testing import assert_allclose

pytest.importorskip("sklearn", minversion="1.6")

from sklearn import cluster, datasets, decomposition, manifold, metrics
from sklearn.utils.estimator_checks import check_estimator

import ritz.sklearn as ours

TABLE = datasets.load_digits().data[:600]


@pytest.mark.parametrize(
    "estimator", [ours.PCA(1), ours.TruncatedSVD(1), ours.SpectralEmbedding(1), ours.SpectralClustering(2)], ids=str
)
def test_it_keeps_the_rules(estimator):
    assert {check["status"] for check in check_estimator(estimator.set_params(device=DEVICE))} <= {"passed", "skipped"}


def assert_same_fit(mine, theirs, table):
    assert_allclose(mine.fit_transform(table), theirs.fit_transform(table), atol=1e-3)
    for name in (name for name in vars(theirs) if name.endswith("_") and not name.startswith("_")):
        assert_allclose(getattr(mine, name), getattr(theirs, name), rtol=1e-6, atol=1e-4, err_msg=name)


@pytest.mark.parametrize("keywords", [{"n_components": 7}, {"n_components": 0.8}, {"n_components": 5, "whiten": True}])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_pca(form, keywords):
    mine, theirs = ours.PCA(device=DEVICE, **keywords), decomposition.PCA(svd_solver="covariance_eigh", **keywords)
    assert_same_fit(mine, theirs, form(TABLE))
    assert_allclose(mine.score(TABLE), theirs.score(TABLE))


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_truncated_svd(form):
    assert_same_fit(ours.TruncatedSVD(6, device=DEVICE), decomposition.TruncatedSVD(6, algorithm="arpack"), form(TABLE))


@pytest.mark.parametrize("keywords", [{"n_neighbors": 12}, {"affinity": "rbf", "gamma": 0.1}])
def test_embedding(keywords):
    points = datasets.make_swiss_roll(700, random_state=0)[0]
    expected = manifold.SpectralEmbedding(3, **keywords).fit_transform(points)
    assert_allclose(ours.SpectralEmbedding(3, device=DEVICE, **keywords).fit_transform(points), expected, atol=1e-6)


@pytest.mark.parametrize("assignment", ["kmeans", "cluster_qr", "discretize"])
@pytest.mark.parametrize("affinity", ["rbf", "nearest_neighbors"])
def test_clustering(affinity, assignment):
    points = datasets.make_blobs(500, centers=[[0, 0], [6, 0], [0, 7]], random_state=0)[0]
    keywords = {"n_clusters": 3, "affinity": affinity, "assign_labels": assignment, "random_state": 0}
    expected = cluster.SpectralClustering(**keywords).fit_predict(points)
    assert (
        metrics.adjusted_rand_score(ours.SpectralClustering(device=DEVICE, **keywords).fit_predict(points), expected)
        > 0.99
    )


@pytest.mark.parametrize("form", [np.array, sp.csr_matrix])
def test_an_isolated_point_takes_no_cluster(form):
    weights = np.full((41, 41), 1e-3)
    weights[:20, :20] = weights[20:, 20:] = 1
    weights[40] = weights[:, 40] = 0
    labels = ours.SpectralClustering(2, affinity="precomputed", device=DEVICE).fit(form(weights)).labels_
    assert (labels[:40] == np.repeat([labels[0], 1 - labels[0]], 20)).all()
