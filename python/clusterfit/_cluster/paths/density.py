"""HDBSCAN's clusters, which stand out from noise."""

from __future__ import annotations

from ... import _thresholds as thresholds
from ..._structure import Landscape
from ..hdbscan import dense_clusters
from .clusterer import Clusterer, Labeling


class DensityClusterer(Clusterer):
    name = "density"
    description = "dense regions of any shape"

    def path(self, landscape: Landscape) -> list[Labeling]:
        """With a least cluster of 5% and of 2% of the rows, and of a single ball."""
        tree, n_rows = landscape.tree, len(landscape.neighbors)
        sizes = {max(n_rows * percent // 100, thresholds.ROWS_IN_BALL) for percent in (5, 2, 0)}
        return [Labeling(dense_clusters(tree, size).labels) for size in sorted(sizes, reverse=True)]
