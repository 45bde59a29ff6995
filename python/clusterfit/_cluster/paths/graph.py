"""Leiden's communities of the neighbour graph, which follow curves and topics."""

from __future__ import annotations

import numpy as np

from ..._structure import Landscape
from ..communities import leiden_path
from .clusterer import Clusterer, Labeling


class GraphClusterer(Clusterer):
    name = "graph"
    description = "communities of the neighbour graph, of any shape"

    def path(self, landscape: Landscape) -> list[Labeling]:
        if not landscape.neighbors.size:
            return []
        neighbors, weights = landscape.neighbors, landscape.rank_weights
        if landscape.axes.is_wide:
            # From a few large communities down to ones of about 20 rows.
            exponents = np.arange(-2, max(np.log2(len(neighbors) / 60), 3))
            return list(map(Labeling, leiden_path(neighbors, 2.0**exponents, 0, weights)))
        # In few dimensions small pieces are joined up again, so one iteration is enough for them.
        return list(map(Labeling, leiden_path(neighbors, [4], 0, weights, tolerance=1)))
