"""k-means and k-medoids, for each count."""

from __future__ import annotations

import math

from ..._data import Dataset, Metric, Reference
from ..._types import Floats
from ..kmeans import fit_kmeans
from ..kmedoids import fit_kmedoids
from .clusterer import CountClusterer, Fit, Model


class KMeansClusterer(CountClusterer):
    name = core_name = "kmeans"

    def takes(self, metric: Metric) -> bool:
        return metric.has_means or metric.name == "cosine"

    def fit(
        self,
        data: Dataset,
        n_clusters: int,
        *,
        n_init: int | None,
        seed: int,
        weights: Floats | None,
    ) -> Fit:
        found = fit_kmeans(data, n_clusters, n_init=n_init, seed=seed, weights=weights)
        return Fit(found.labels, found.inertia, found._reference)

    def refit(self, data: Dataset, model: Model, *, weights: Floats | None) -> Model:
        assert isinstance(model, Reference)
        found = fit_kmeans(
            data, len(model.rows), n_init=1, seed=0, init=model.rows, weights=weights
        )
        return found._reference


class KMedoidsClusterer(CountClusterer):
    name, core_name = "kmedoids", "auto"

    def __init__(self, most_exact: float = math.inf) -> None:
        """More clusters than `most_exact` are fitted by the quicker method "sampled"."""
        self._most_exact = most_exact

    def fit(
        self,
        data: Dataset,
        n_clusters: int,
        *,
        n_init: int | None,
        seed: int,
        weights: Floats | None,
    ) -> Fit:
        method = "sampled" if n_clusters > self._most_exact else "auto"
        found = fit_kmedoids(
            data, n_clusters, n_init=n_init, seed=seed, method=method, weights=weights
        )
        return Fit(found.labels, found.loss, found._reference)
