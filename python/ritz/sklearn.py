"""scikit-learn's PCA, TruncatedSVD, SpectralEmbedding and SpectralClustering, on Ritz's verified solvers.

Each takes the arguments of its namesake, and `device`. Those that tune scikit-learn's own solvers have no effect.
"""

import numbers
from typing import Any

import numpy as np
import scipy.sparse
from sklearn import cluster, decomposition, manifold
from sklearn.cluster._spectral import cluster_qr, discretize
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.neighbors import NearestNeighbors, kneighbors_graph
from sklearn.utils import check_random_state, check_symmetric
from sklearn.utils.sparsefuncs import mean_variance_axis
from sklearn.utils.validation import validate_data

from ._analysis import pca
from ._places import Array
from ._singular import svds
from ._symmetric import eigsh

__all__ = ["PCA", "SpectralClustering", "SpectralEmbedding", "TruncatedSVD"]

_TYPES = [np.float64, np.float32]
# Of the residuals. The values are then right to about its square.
_TOLERANCE = 1e-6


def _signs(x: Array) -> Array:
    """They make the largest entry of each column positive, as scikit-learn's does."""
    return np.where(x[abs(x).argmax(0), np.arange(x.shape[1])] < 0, -1, 1)


def _keep(estimator: Any, arguments: dict[str, Any]) -> None:
    vars(estimator).update((name, value) for name, value in arguments.items() if name != "self")


class PCA(decomposition.PCA):
    """Principal components of a dense or sparse table."""

    def __init__(
        self,
        n_components: float | None = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
        device: str = "auto",
    ) -> None:
        _keep(self, locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support, tags.input_tags.sparse = False, True
        return tags

    def fit(self, X: Array, y: Any = None) -> "PCA":
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Array, y: Any = None) -> Array:
        self._validate_params()
        if isinstance(self.n_components, str):
            raise ValueError("n_components is a count, a share of the variance or None; Ritz does not estimate it")
        # The library names what is not finite as it reads the table.
        X = validate_data(self, X, dtype=_TYPES, accept_sparse="csr", ensure_all_finite=False, ensure_min_samples=2)
        (n, features), asked = X.shape, self.n_components
        is_count = isinstance(asked, numbers.Integral)
        if is_count and not 1 <= asked <= min(n, features):
            raise ValueError(f"n_components={asked} must be between 1 and min(n_samples, n_features)={min(X.shape)}")
        found = pca(X, int(asked) if is_count else min(n, features), tol=self.tol or _TOLERANCE, device=self.device)
        k = len(found.variances)
        if asked is not None and not is_count:
            k = min(k, int(np.searchsorted(np.cumsum(found.explained), asked, side="right")) + 1)
        variances, left_out = found.variances[:k], min(n, features) - k
        self.n_samples_, self.n_components_ = n, k
        self.mean_, self.components_ = found.means.astype(X.dtype), found.loadings[:, :k].T.astype(X.dtype)
        self.explained_variance_ = variances.astype(X.dtype)
        self.explained_variance_ratio_ = found.explained[:k].astype(X.dtype)
        self.singular_values_ = np.sqrt(variances * (n - 1)).astype(X.dtype)
        self.noise_variance_ = max(found.total_variance - variances.sum(), 0.0) / left_out if left_out else 0.0
        scores = found.scores[:, :k].astype(X.dtype, copy=False)
        return scores / np.sqrt(self.explained_variance_).clip(np.finfo(X.dtype).eps) if self.whiten else scores


class TruncatedSVD(decomposition.TruncatedSVD):
    """The largest singular triplets of a table that is not centred."""

    def __init__(
        self,
        n_components: int = 2,
        *,
        algorithm: str = "randomized",
        n_iter: int = 5,
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
        tol: float = 0.0,
        device: str = "auto",
    ) -> None:
        _keep(self, locals())

    def fit_transform(self, X: Array, y: Any = None) -> Array:
        self._validate_params()
        X = validate_data(self, X, dtype=_TYPES, accept_sparse="csr", ensure_min_features=2)
        if self.n_components > X.shape[1]:
            raise ValueError(f"n_components({self.n_components}) must be <= n_features({X.shape[1]}).")
        k, tol = min(self.n_components, X.shape[0]), (self.tol or _TOLERANCE) ** 0.5
        u, s, vh = svds(X, k, tol=tol, solver="propack", device=self.device)
        signs = _signs(vh[::-1].T).astype(X.dtype)
        self.singular_values_, self.components_ = s[::-1], vh[::-1] * signs[:, None]
        scores = u[:, ::-1] * (self.singular_values_ * signs)
        variances = mean_variance_axis(X, 0)[1] if scipy.sparse.issparse(X) else X.var(0)
        self.explained_variance_ = scores.var(0)
        self.explained_variance_ratio_ = self.explained_variance_ / variances.sum()
        return scores


def _neighbours(X: Array, count: int, affinity: str, jobs: int | None) -> Array:
    if affinity == "nearest_neighbors":
        graph = kneighbors_graph(X, count, include_self=True, n_jobs=jobs)
    else:
        graph = NearestNeighbors(n_neighbors=count, n_jobs=jobs, metric="precomputed").fit(X).kneighbors_graph(X)
    return (graph + graph.T) / 2


def _embed(affinity: Array, count: int, tol: float | str, device: str) -> Array:
    """The first vectors of the normalized Laplacian, divided by the roots of the degrees. Loops do not count."""
    n, is_sparse = affinity.shape[0], scipy.sparse.issparse(affinity)
    if is_sparse:
        weights = scipy.sparse.csr_array(affinity, dtype=float)
        weights = weights - scipy.sparse.diags_array(weights.diagonal())
    else:
        weights = np.array(affinity, dtype=float)
        np.fill_diagonal(weights, 0)
    degrees = weights.sum(1)
    scales = np.where(degrees > 0, degrees, 1) ** -0.5
    tol, count = _TOLERANCE if isinstance(tol, str) or not tol else tol, min(count, n)
    if is_sparse:
        scaling = scipy.sparse.diags_array(scales)
        laplacian = scipy.sparse.eye_array(n) - scaling @ weights @ scaling
        x = eigsh((laplacian + laplacian.T) / 2, count, which="SA", tol=tol, device=device)[1]
    else:
        # As 2 - L, whose wanted values are its largest and lie far from zero.
        weights *= scales
        weights *= scales[:, None]
        np.fill_diagonal(weights, 1)
        x = eigsh(weights, count, which="LA", tol=tol / 100, device=device)[1][:, ::-1]
    x = x * scales[:, None]
    return x * _signs(x)


class SpectralEmbedding(manifold.SpectralEmbedding):
    """Laplacian eigenmaps."""

    def __init__(
        self,
        n_components: int = 2,
        *,
        affinity: Any = "nearest_neighbors",
        gamma: float | None = None,
        random_state: Any = None,
        eigen_solver: str | None = None,
        eigen_tol: float | str = "auto",
        n_neighbors: int | None = None,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        _keep(self, locals())

    def _affinities(self, X: Array) -> Array:
        if self.affinity == "precomputed":
            return check_symmetric(X)
        if callable(self.affinity):
            return check_symmetric(self.affinity(X))
        if self.affinity == "rbf":
            self.gamma_ = 1 / X.shape[1] if self.gamma is None else self.gamma
            return rbf_kernel(X, gamma=self.gamma_)
        self.n_neighbors_ = self.n_neighbors or max(X.shape[0] // 10, 1)
        return _neighbours(X, self.n_neighbors_, self.affinity, self.n_jobs)

    def fit(self, X: Array, y: Any = None) -> "SpectralEmbedding":
        self._validate_params()
        X = validate_data(self, X, accept_sparse="csr", ensure_min_samples=2)
        self.affinity_matrix_ = self._affinities(X)
        self.embedding_ = _embed(self.affinity_matrix_, self.n_components + 1, self.eigen_tol, self.device)[:, 1:]
        return self


class SpectralClustering(cluster.SpectralClustering):
    """Groups by the first vectors of the normalized Laplacian."""

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        eigen_solver: str | None = None,
        n_components: int | None = None,
        random_state: Any = None,
        n_init: int = 10,
        gamma: float = 1.0,
        affinity: Any = "rbf",
        n_neighbors: int = 10,
        eigen_tol: float | str = "auto",
        assign_labels: str = "kmeans",
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        device: str = "auto",
    ) -> None:
        _keep(self, locals())

    def _affinities(self, X: Array) -> Array:
        if self.affinity == "precomputed":
            return check_symmetric(X)
        if self.affinity in ("nearest_neighbors", "precomputed_nearest_neighbors"):
            return _neighbours(X, self.n_neighbors, self.affinity, self.n_jobs)
        usual = {} if callable(self.affinity) else {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
        return pairwise_kernels(X, metric=self.affinity, filter_params=True, **(self.kernel_params or {}) | usual)

    def fit(self, X: Array, y: Any = None) -> "SpectralClustering":
        self._validate_params()
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2)
        self.affinity_matrix_, rng = self._affinities(X), check_random_state(self.random_state)
        x = _embed(self.affinity_matrix_, self.n_components or self.n_clusters, self.eigen_tol, self.device)
        if self.assign_labels == "kmeans":
            self.labels_ = cluster.k_means(
                x, self.n_clusters, random_state=rng, n_init=self.n_init, verbose=self.verbose
            )[1]
        else:
            self.labels_ = cluster_qr(x) if self.assign_labels == "cluster_qr" else discretize(x, random_state=rng)
        return self
