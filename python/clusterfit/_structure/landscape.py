"""Rows that are ready for testing the borders of any labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core as core
from .. import _thresholds as thresholds
from .._cluster.hdbscan import reachability_tree
from .._cluster.neighbors import find_neighbors
from .._data import Dataset
from .._input.arrays import flat
from .._prepare import Axes, Coordinates
from .._types import Integers
from .borders import Borders


class Landscape:
    """The inliers of a sample on their axes, with their neighbour graph and their density tree."""

    def __init__(
        self,
        coordinates: Coordinates,
        subset: list[int] | None = None,
        rows: Integers | None = None,
    ) -> None:
        self.axes = axes = Axes.of(coordinates, subset, rows)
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
            all=axes.all and (flat(axes.all[0]), flat(axes.all[1])),
            neighbors=flat(self.neighbors),
            edges=flat(self.tree.ends),
            lengths=self.tree.lengths,
            rows_in_ball=rows_in_ball,
        )

    def measure(self, labelings: Sequence[Integers], counts_steps: bool = False) -> list[Borders]:
        """The borders of labels that count from 0. A row labelled -1 joins the cluster that it
        reaches by the densest path.

        With `counts_steps`, one step of a discrete column can make a valley in wide rows. That is
        no evidence of structure, but where there is some, a topic may well rest on one word.
        """
        return _as_borders(self._core.borders(labelings, counts_steps=counts_steps))

    def join(self, labelings: Sequence[Integers]) -> list[Borders]:
        """The same, after the clusters with no real valley between them have been joined."""
        least_depth = thresholds.VALLEY, thresholds.DEPTH_PER_FACTOR
        return _as_borders(self._core.borders(labelings, least_depth=least_depth))

    def parts(self, labels: Integers) -> Integers:
        """`labels`, with each cluster that spans a gap in the neighbour graph cut into parts.

        In wide rows such gaps lie only around near copies, whose borders would hide the real ones.
        """
        return labels if self.axes.is_wide else self._core.parts(labels, thresholds.HANDFUL)

    def show_structure(self, labels: Integers, n_choices: int = 1) -> bool:
        """The verdict on any labels. Joining takes long, so it only confirms a deep valley."""
        (measured,) = self.measure([labels])
        is_worth_joining = not self.axes.is_wide or measured.show_structure()
        return is_worth_joining and self.join([labels])[0].show_structure(n_choices)

    def is_lenient(self, n_clusters: int) -> bool:
        """Whether clusters are so many, in rows so wide, that real ones often show no valley."""
        return self.axes.is_wide and n_clusters > thresholds.MANY_CLUSTERS

    def are_real(self, borders: Borders) -> bool:
        """Whether clusters can stay as they are, without joining."""
        share = thresholds.DISTINCT_SHARE if self.is_lenient(borders.n_clusters) else 1
        return borders.n_distinct >= share * borders.n_clusters

    def assortativity(self, labels: Integers) -> float:
        """Newman's: 1 if no link joins two clusters, and 0 if as many do as for random labels."""
        crossing = (labels[self.neighbors] != labels[:, None]).mean(axis=0)
        by_chance = 1 - np.sum((np.bincount(labels) / len(labels)) ** 2)
        weights = self.rank_weights
        return float(1 - crossing @ weights / weights.sum() / by_chance) if by_chance else 0.0


def _as_borders(found: list[Any]) -> list[Borders]:
    return [Borders(one["labels"], one["pairs"].reshape(-1, 2), one["depths"]) for one in found]
