"""The borders between the clusters of a labeling, and what their depths say."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import _thresholds as thresholds
from .._types import Floats, Integers


@dataclass(frozen=True, eq=False)
class Borders:
    #: The cluster of each row, counting from 0.
    labels: Integers
    #: The two clusters of each border.
    pairs: Integers
    #: By how many standard errors the density dips there, below that of both clusters.
    depths: Floats

    @cached_property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def by_cluster(self) -> Floats:
        """The depth of each cluster's weakest border, or 0 if it is the only cluster."""
        weakest = np.full(self.n_clusters, np.inf if len(self.depths) else 0.0)
        np.minimum.at(weakest, self.pairs, self.depths[:, None])
        return weakest

    @property
    def weakest(self) -> float:
        return float(self.by_cluster.min())

    @property
    def n_distinct(self) -> int:
        """The number of clusters that have a valley on every side."""
        return int(np.count_nonzero(self.by_cluster >= thresholds.VALLEY))

    @cached_property
    def distinctness(self) -> float:
        """The number of clusters, each counted from 0 to 1 by how certain its valleys are."""
        doubtful, certain = thresholds.DISTINCT
        return float(((self.by_cluster - doubtful) / (certain - doubtful)).clip(0, 1).sum())
