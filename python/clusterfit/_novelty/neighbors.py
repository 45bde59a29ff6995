"""Novelty from distances alone: how far a row is from the members that are nearest to it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from .._data import EUCLIDEAN, Reference
from .._data.kind import Values
from .._input.blocks import map_blocks
from .._types import Floats, Integers
from .sizes import cluster_sizes

#: A mean over several is steadier than the nearest alone. More would blur small groups.
_MOST_NEIGHBORS = 10
#: Clusters whose spacings differ by less count as equally dense. Under a bounded metric, the fringe
#: of a dense cluster would otherwise score higher than a row that shares nothing with any member.
_ALIKE = 2
#: Beside the usual distance, one this small is the rounding of a distance between copies.
_COPY = 1e-6
_DISTANCES_A_BLOCK = 2**20


def spacings_in(matrix: Floats) -> Floats:
    """For each row of a square matrix, the mean distance to its nearest distinct others.

    Copies are no evidence that new rows will be as near, so a row that repeats an earlier one
    is nobody's neighbour. It gets minus one minus the number of that row.
    """
    # A precomputed matrix may be below 0 by its rounding.
    matrix = np.maximum(matrix, 0)
    rounding = _COPY * np.median(matrix[0][np.isfinite(matrix[0])]) if len(matrix) > 2 else 0
    is_copy = matrix <= rounding
    np.fill_diagonal(is_copy, True)
    originals = is_copy.argmax(axis=1)
    distinct = np.flatnonzero(originals == np.arange(len(matrix)))
    among = matrix if len(distinct) == len(matrix) else matrix[np.ix_(distinct, distinct)]
    count = _count_neighbors(len(distinct))
    spacings: Floats = -1.0 - originals
    # The nearest is the row itself, at no distance.
    spacings[distinct] = _mean_of_least(among, min(count + 1, len(distinct))) * (count + 1) / count
    return spacings


@dataclass(frozen=True)
class NeighborRule:
    #: The distinct members.
    reference: Reference
    weights: Floats
    spacings: Floats
    #: For each, the spacing that is usual in its cluster.
    sizes: Floats

    @classmethod
    def fit(
        cls, members: Reference, labels: Integers, weights: Floats, spacings: Floats | None
    ) -> NeighborRule:
        kind, rows = members.kind, members.rows
        if kind.metric.name == "sqeuclidean":
            kind = replace(kind, metric=EUCLIDEAN)
        if spacings is None:
            spacings = spacings_in(kind.distances(rows, rows))
        distinct = np.flatnonzero(spacings >= 0)
        originals = np.where(spacings < 0, -1 - spacings, np.arange(len(rows))).astype(np.intp)
        weights = np.bincount(originals, weights, len(rows)).astype(float)[distinct]
        spacings, labels = spacings[distinct], labels[distinct]
        sizes = cluster_sizes(spacings, labels, weights, labels.max() + 1, _ALIKE)[labels]
        return cls(Reference(kind, rows[distinct]), weights, spacings, sizes)

    def held_out(self) -> tuple[Floats, Floats]:
        """The score of each member if it were new, and its weight."""
        return self.spacings / self.sizes, self.weights

    def scores(self, values: Values) -> Floats:
        height = max(_DISTANCES_A_BLOCK // len(self.sizes), 1)
        return map_blocks(self._score_block, values, np.float64, height=height)

    def _score_block(self, values: Values) -> Floats:
        distances = self.reference.suited_to(values).kind.distances(values, self.reference.rows)
        spacings = _mean_of_least(distances, _count_neighbors(len(self.sizes)))
        return np.asarray(spacings / self.sizes[distances.argmin(axis=1)])


def _count_neighbors(n_members: int) -> int:
    return min(max(math.isqrt(n_members) // 2, 1), _MOST_NEIGHBORS)


def _mean_of_least(distances: Floats, count: int) -> Floats:
    least = np.sort(np.partition(distances, count - 1, axis=1)[:, :count], axis=1)
    means: Floats = (least / np.float64(count)).sum(axis=1, dtype=np.float64)
    return means
