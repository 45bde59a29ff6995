"""Novelty from each cluster's spread in each direction, for metrics under which rows are points."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .._data import Kind, Reference
from .._data.kind import Values
from .._input.blocks import map_blocks
from .._input.sparse import SparseRows
from .._input.tables import check_finite
from .._types import Floats, Integers
from .ellipsoids import Ellipsoids
from .pieces import cut_into_pieces

#: In rows with fewer values than this that are not 0, such as word counts, what matters is which
#: columns they share. No column then has a spread to speak of.
_LEAST_DENSITY = 0.1
#: With fewer distinct members for each cluster, no spread can be measured.
_MEMBERS_A_CLUSTER = 4
#: A sample has a quota for at most this many clusters, and each takes its own pass over new rows.
_MOST_CLUSTERS = 256
#: Each tenth of the members is scored by the others. With fewer folds, the limit is too high.
_FOLDS = 10
#: A block stays in the cache while all clusters pass over it.
_VALUES_A_BLOCK = 2**15


@dataclass(frozen=True)
class DirectionRule:
    kind: Kind
    #: The distinct members.
    points: Floats
    labels: Integers
    weights: Floats
    ellipsoids: Ellipsoids

    @classmethod
    def fit(cls, members: Reference, labels: Integers, weights: Floats) -> DirectionRule | None:
        """None if the metric has no directions, or the members do not show them."""
        kind, rows = members.kind, members.rows
        if not _has_directions(kind) or is_mostly_zero(rows):
            return None
        # Copies are no evidence that new rows will be as near, so they only add their weights.
        points, firsts, copies = np.unique(
            _as_points(kind, rows), axis=0, return_index=True, return_inverse=True
        )
        n_clusters = labels.max() + 1
        if len(points) < _MEMBERS_A_CLUSTER * n_clusters or n_clusters > _MOST_CLUSTERS:
            return None
        labels = cut_into_pieces(points, labels[firsts])
        weights = np.bincount(copies.ravel(), weights).astype(float)
        return cls(kind, points, labels, weights, Ellipsoids.fit(points, labels, weights))

    def held_out(self) -> tuple[Floats, Floats]:
        """The score of each member if it were new, and its weight."""
        scores, folds = np.empty(len(self.points)), np.arange(len(self.points)) % _FOLDS
        for fold in np.unique(folds):
            others = folds != fold
            fitted = Ellipsoids.fit(self.points[others], self.labels[others], self.weights[others])
            scores[~others] = fitted.scores(self.points[~others])
        return scores, self.weights

    def scores(self, values: Values) -> Floats:
        height = max(_VALUES_A_BLOCK // self.kind.n_columns, 256)
        return map_blocks(self._score_block, values, np.float64, height=height)

    def _score_block(self, values: Values) -> Floats:
        return self.ellipsoids.scores(_as_points(self.kind, values))


def is_mostly_zero(rows: Values) -> bool:
    n_values = np.count_nonzero(rows.values if isinstance(rows, SparseRows) else rows)
    return bool(n_values < _LEAST_DENSITY * math.prod(rows.shape))


def _has_directions(kind: Kind) -> bool:
    if kind.metric.function is not None or not kind.is_numeric:
        return False
    # The two metrics that estimate their scales are not the core's, and are Euclidean too.
    is_spatial = kind.metric.columns in ("quantities", "unknown")
    return is_spatial or kind.metric.name in ("cosine", "correlation")


def _as_points(kind: Kind, values: Values) -> Floats:
    """Dense rows in double precision, without what the metric does not see."""
    values = values.toarray() if isinstance(values, SparseRows) else values
    check_finite(values, kind.names)
    points: Floats = values.astype(np.float64)
    if "w" in kind.metric.options:
        return points[:, kind.metric.options["w"] > 0]
    if kind.metric.columns != "directions":
        return points
    tiny = np.finfo(float).tiny
    # Divided by the largest value first, so that the squares neither overflow nor vanish.
    points /= np.maximum(np.abs(points).max(axis=1, keepdims=True), tiny)
    if kind.metric.name == "correlation":
        points -= points.mean(axis=1, keepdims=True)
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), tiny)
    return points
