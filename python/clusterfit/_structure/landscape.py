"""Rows that are ready for testing the borders of any labels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import _core as core
from .. import _thresholds as thresholds
from .._cluster.hdbscan import reachability_tree
from .._cluster.neighbors import find_neighbors
from .._data import Dataset
from .._input.arrays import flat
from .._prepare import Axes, Coordinates
from .._prepare.words import occur_independently
from .._types import Integers
from .borders import Borders


class Links(NamedTuple):
    #: The share of the links that lie within clusters, less that share for random labels.
    modularity: float
    #: That over the most it could be for clusters of these sizes: 1 if no link joins two of them.
    assortativity: float


class Landscape:
    """The inliers of a sample on their axes, with their neighbour graph and their density tree."""

    def __init__(
        self,
        coordinates: Coordinates,
        subset: list[int] | None = None,
        rows: Integers | None = None,
    ) -> None:
        self.axes = axes = Axes.of(coordinates, subset, rows)
        self._words = coordinates.words
        n_rows = len(axes.rows)
        leading = axes.values * axes.units
        plain = Dataset.euclidean(leading)
        #: The rows that the graph links. The leading axes of wide rows would lose too much of them.
        self.data = plain
        if axes.is_wide:
            self.data = (
                coordinates.data if subset is None else coordinates.data.select(subset)
            ).take(axes.rows)
        #: The nearest other rows of each row, nearest first. A small sample has fewer.
        self.neighbors = np.zeros((n_rows, 0), np.intp)
        if n_neighbors := min(thresholds.NEIGHBORS, (n_rows + 2) // 4):
            self.neighbors = find_neighbors(self.data, n_neighbors)[0]
        #: The weight of the link to each row's first neighbour, its second, and so on.
        self.rank_weights = np.linspace(1, 0, n_neighbors, endpoint=False)
        rows_in_ball = min(thresholds.ROWS_IN_BALL, n_rows)
        #: The minimum spanning tree under mutual reachability.
        self.tree = reachability_tree(plain, rows_in_ball)
        self._core = core.Landscape(
            leading.ravel("F"),
            all=axes.more and (flat(axes.more.values), flat(axes.more.steps)),
            neighbors=flat(self.neighbors),
            edges=flat(self.tree.ends),
            lengths=self.tree.lengths,
            rows_in_ball=rows_in_ball,
        )

    def measure(self, labelings: Sequence[Integers]) -> list[Borders]:
        """The borders of labels that count from 0. A row labelled -1 joins the cluster that it
        reaches by the densest path."""
        return self._borders(labelings, None)

    def join(self, labelings: Sequence[Integers]) -> list[Borders]:
        """The same, after the clusters with no real valley between them have been joined."""
        return self._borders(labelings, (thresholds.VALLEY, thresholds.DEPTH_PER_FACTOR))

    def parts(self, labels: Integers) -> Integers:
        """`labels`, with each cluster that spans a gap in the neighbour graph cut into parts.

        In wide rows such gaps lie only around near copies, whose borders would hide the real ones.
        """
        return labels if self.axes.is_wide else self._core.parts(labels, thresholds.HANDFUL)

    def count_islands(self) -> int:
        return int(self.parts(np.zeros(len(self.neighbors), np.intp)).max()) + 1

    def has_clear_valley(self, joined: Borders) -> bool:
        """The one verdict: whether some valley is deeper than chance makes any in one cloud."""
        least = thresholds.CLEAR_VALLEY + thresholds.DEPTH_PER_ROWS * math.log(len(joined.labels))
        return bool(joined.depths.max(initial=0) >= least and not self._has_independent_words)

    def keeps_clear_valley(self, labels: Integers) -> bool:
        """The verdict on labels once their weak borders are joined. In wide rows joining takes
        long, so there it only confirms a deep valley."""
        if self.axes.is_wide and not self.has_clear_valley(self.measure([labels])[0]):
            return False
        return self.has_clear_valley(self.join([labels])[0])

    def are_real(self, borders: Borders) -> bool:
        """Whether clusters can stay as they are, without joining."""
        share = thresholds.DISTINCT_SHARE if self.axes.is_wide else 1
        return borders.n_distinct >= share * borders.n_clusters

    def links(self, labels: Integers) -> Links:
        """How well the clusters follow the neighbour graph."""
        crossing = (labels[self.neighbors] != labels[:, None]).mean(axis=0) @ self.rank_weights
        by_chance = 1 - float(np.sum((np.bincount(labels) / len(labels)) ** 2))
        modularity = by_chance - float(crossing / self.rank_weights.sum()) if by_chance else 0.0
        return Links(modularity, modularity / (by_chance or 1))

    def _borders(
        self, labelings: Sequence[Integers], least_depth: tuple[float, float] | None
    ) -> list[Borders]:
        """Clusterers often propose the same clusters, which are then tested once."""
        keys = [_by_first_rows(labels).tobytes() for labels in labelings]
        distinct = dict(zip(keys, labelings, strict=True))
        found = self._core.borders(list(distinct.values()), least_depth=least_depth)
        by_key = {
            key: Borders(one["labels"], one["pairs"].reshape(-1, 2), one["depths"])
            for key, one in zip(distinct, found, strict=True)
        }
        return [by_key[key] for key in keys]

    @cached_property
    def _has_independent_words(self) -> bool:
        return self._words is not None and occur_independently(self._words)


def _by_first_rows(labels: Integers) -> Integers:
    """Each cluster gets the number of its first row, so that equal clusters have equal labels."""
    _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    return np.where(labels < 0, -1, firsts[places])
