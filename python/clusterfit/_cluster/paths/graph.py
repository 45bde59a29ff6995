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
        # Small pieces of narrow rows are joined up again. Those of wide rows seldom can be, so
        # there the resolutions go from a few large communities down to ones of about 20 rows.
        exponents = np.array([0, 2])
        if landscape.axes.is_wide:
            exponents = np.arange(-2, max(np.log2(len(landscape.neighbors) / 60), 3))
        path = leiden_path(landscape.neighbors, 2.0**exponents, 0, landscape.rank_weights)
        return [Labeling(labels) for labels in path]
