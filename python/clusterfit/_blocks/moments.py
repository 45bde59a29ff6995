"""The weight, the mean and the scatter of each cluster, which merge across blocks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core as core
from .._data import Dataset, Metric
from .._data.numeric import Numeric, stand_ins
from .._input.arrays import flat
from .._input.labels import IgnoreLabel
from .._input.tables import as_table
from .._types import Data, Floats, Integers
from .labels import Clusters, united
from .rows import Block, Rows


@dataclass(frozen=True)
class Moments:
    """A mean is held as an anchor near it plus an offset, which keeps the digits of data far from
    the origin."""

    names: NDArray[Any]
    #: The rows that have weight.
    counts: Integers
    masses: Floats
    anchors: Floats
    offsets: Floats
    #: The weighted sum of squared distances to the mean.
    scatters: Floats

    @classmethod
    def of(cls, names: NDArray[Any], anchors: Floats, sums: core.ClusterSums) -> Moments:
        masses = sums["masses"]
        offsets = sums["deviations"].reshape(anchors.shape) / np.where(masses, masses, 1)[:, None]
        with np.errstate(over="ignore", invalid="ignore"):
            scatters = np.maximum(sums["squares"] - masses * np.square(offsets).sum(axis=1), 0)
        return cls(names, sums["counts"], masses, anchors, offsets, scatters)

    @classmethod
    def merged(cls, parts: list[Moments]) -> Moments:
        """By the update of Chan, Golub and LeVeque (1979), which subtracts no large sums."""
        parts = [part for part in parts if len(part.names)] or parts[:1]
        names = united([part.names for part in parts])
        counts, (masses, scatters) = np.zeros(len(names), np.intp), np.zeros((2, len(names)))
        anchors, offsets = np.zeros((2, len(names), parts[0].anchors.shape[1]))
        for part in parts:
            at = names.searchsorted(part.names)
            anchors[at[counts[at] == 0]] = part.anchors[counts[at] == 0]
            gaps = (part.anchors - anchors[at]) + (part.offsets - offsets[at])
            shares = part.masses / (masses[at] + part.masses)
            scatters[at] += part.scatters + masses[at] * shares * np.square(gaps).sum(axis=1)
            offsets[at] += gaps * shares[:, None]
            masses[at] += part.masses
            counts[at] += part.counts
        return cls(names, counts, masses, anchors, offsets, scatters)

    @property
    def means(self) -> Floats:
        return self.anchors + self.offsets

    def gaps_from(self, cluster: int) -> Floats:
        """Each mean less that of one cluster."""
        gaps: Floats = (self.anchors - self.anchors[cluster]) + (
            self.offsets - self.offsets[cluster]
        )
        return gaps

    @property
    def between(self) -> float:
        """The scatter that the rows would have if each lay on its cluster's mean."""
        gaps = self.gaps_from(int(self.masses.argmax()))
        gaps -= np.average(gaps, axis=0, weights=self.masses)
        return float(np.sum(self.masses * np.square(gaps).sum(axis=1)))

    @property
    def variance(self) -> float:
        """Of all rows, summed over the columns."""
        return (self.between + float(self.scatters.sum())) / float(self.masses.sum())


def measure(rows: Rows, metric: Metric, ignore_label: IgnoreLabel) -> tuple[Moments, float]:
    """One pass. It also counts the rows that the weights stand for, and checks that an index is
    defined for these clusters."""
    moments, n_copies = rows.reduce(partial(_measure_block, metric, ignore_label), _merged)
    check_cluster_count(len(moments.names), n_copies)
    check_in_range(moments.scatters, moments.masses)
    return moments, n_copies


def _measure_block(
    metric: Metric, ignore_label: IgnoreLabel, block: Block
) -> tuple[Moments, float]:
    clusters = Clusters.of(block.labels, ignore_label, block.weights)
    counted = np.flatnonzero(clusters.positions >= 0)
    if not len(counted):
        none, table = np.empty(0), np.empty((0, 0))
        return Moments(clusters.names, counted, none, table, table, none), 0
    source = read_counted(block.X, metric, clusters.positions).source
    members = np.empty(len(clusters.names), np.intp)
    members[clusters.positions[counted]] = counted
    anchors, _ = coordinates_of(source, members)
    sums = core.sum_clusters(
        source, clusters.positions, anchors=flat(anchors), weights=block.weights
    )
    return (
        Moments.of(clusters.names, anchors, sums),
        count_copies(len(counted), None if block.weights is None else block.weights[counted]),
    )


def _merged(parts: list[tuple[Moments, float]]) -> tuple[Moments, float]:
    return Moments.merged([part[0] for part in parts]), sum(part[1] for part in parts)


def count_copies(n_rows: int, weights: Floats | None) -> float:
    """The rows that the weights stand for. A row with a weight below 1 is still one row."""
    return n_rows if weights is None else float(np.maximum(weights[weights > 0], 1).sum())


def read_counted(X: Data, metric: Metric, positions: Integers) -> Dataset:
    """A row that is left out, at the position -1, may hold anything."""
    values, names = as_table(X)
    if positions.min() < 0:
        values = values[stand_ins(positions < 0, len(values))]
    return Dataset(Numeric(metric, values.shape[1], names), values)


def coordinates_of(source: core.Source, rows: Integers) -> tuple[Floats, float]:
    """Some rows as the metric compares them, and what it multiplies their squared distances by."""
    values, factor = core.coordinates(source, rows)
    return values.reshape(len(rows), -1), factor


def check_cluster_count(n_clusters: int, n_copies: float) -> None:
    if not 2 <= n_clusters < n_copies:
        raise ValueError(
            "an index needs at least 2 clusters, and fewer clusters than rows; "
            f"the labels give {n_clusters} for {n_copies:.0f} rows"
        )


def check_in_range(*sums: Floats) -> None:
    if not all(np.isfinite(flat(values)).all() for values in sums):
        raise ValueError("the sums over X overflow; scale its values or their weights down")
