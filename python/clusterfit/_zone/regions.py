"""Connected groups of cells, which merge and cross the borders of zones."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from .. import _core as core
from .._types import Floats, Integers

#: A region leaves its zone only if a search along so many links shows that the zone stays whole.
_REACH = 256
#: The means of the zones shift as their borders move, so the borders are swept up to so often.
_SWEEPS = 4


@dataclass(frozen=True)
class Regions:
    """At first, each cell is a region."""

    adjacency: core.Adjacency
    #: Regions by components.
    means: Floats
    #: All positive.
    weights: Floats
    #: The cells in each.
    sizes: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def merges(self, quota: int, smaller_than: float = math.inf) -> Integers:
        """The group of each region after at most `quota` of the cheapest merges of neighbours.

        Only regions that are `smaller_than` so many cells propose one.
        """
        return self.adjacency.merge(self._arrays, quota, smaller_than)

    def pooled(self, groups: Integers) -> Regions:
        """With one region for each group."""
        weights, sizes = (cast(Floats, np.bincount(groups, each)) for each in self._arrays[1:])
        means = self.adjacency.pool(self._arrays, groups, len(sizes)).reshape(len(sizes), -1)
        return Regions(self.adjacency.between(groups, len(sizes)), means, weights, sizes)

    def with_better_borders(self, zones: Integers, min_size: int) -> Integers:
        """The zones after regions have crossed their borders wherever that lowers the loss."""
        n_zones = int(zones.max()) + 1
        for _ in range(_SWEEPS):
            zones, n_moves = self.adjacency.move_borders(
                self._arrays, zones, n_zones, min_size, _REACH
            )
            if not n_moves:
                break
        return zones

    def loss(self, zones: Integers) -> float:
        """The weighted sum of squares from the regions' means to those of their zones."""
        gaps = self.means.astype(np.float64) - self.pooled(zones).means[zones]
        return float(((gaps**2).sum(axis=1) * self.weights).sum())

    @property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        return self.means.ravel(), self.weights, self.sizes
