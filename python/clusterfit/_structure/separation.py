"""`separation`: whether the clusters of any labels are real."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _thresholds as thresholds
from .._data import Dataset, Metric, as_metric, read
from .._input.arrays import as_row_weights
from .._input.labels import IgnoreLabel, as_labels
from .._prepare import Coordinates, Sample, sample_size
from .._results import Result, saved_as
from .._types import Booleans, Data, Floats, Integers, MetricLike
from .landscape import Landscape


@saved_as("separation", "pairs depths structure_found")
@dataclass(frozen=True, eq=False, repr=False)
class SeparationResult(Result):
    """What `separation` found.

    Attributes
    ----------
    pairs
        The labels of two neighbouring clusters in each row, the weakest border first.
    depths
        For each pair, by how many standard errors the density between the two dips below that of
        both. Under 2 there is no valley, and over 4 there is one.
    structure_found
        Whether a valley remains, after the clusters without one are joined, that is too deep for
        chance. If not, the clusters are slices of one cloud.
    """

    pairs: NDArray[Any]
    depths: Floats
    structure_found: bool

    def __repr__(self) -> str:
        weak = self.pairs[self.depths < thresholds.VALLEY].tolist()
        lines = [
            f"SeparationResult(borders={len(self.depths)}, structure_found={self.structure_found})"
        ]
        if weak:
            shown = "; ".join(f"{first!r} and {second!r}" for first, second in weak[:5])
            more = f", and {len(weak) - 5} more pairs" if weak[5:] else ""
            lines.append(f"No valley between {shown}{more}.")
        elif len(self.depths):
            lines.append(f"The weakest valley is {self.depths[0]:.1f} standard errors deep.")
        return "\n  ".join(lines)


def separation(
    X: Data,
    labels: ArrayLike,
    *,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    ignore_label: IgnoreLabel = None,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> SeparationResult:
    """Are these clusters real? Tests whether the density dips between neighbouring ones.

    Any clusterer cuts any data into pieces, and indices such as the silhouette are positive even
    for slices of one cloud. This tells slices from separate groups, compact or curved.

    Parameters
    ----------
    X
        Rows by columns, or distances with `metric="precomputed"`.
    labels
        The cluster of each row, from any tool.
    metric
        A name, such as "manhattan", "cosine" or "gower", or a function of two rows.
    p, **options
        The metric's options.
    ignore_label
        A label or a list of labels that are no clusters, such as HDBSCAN's -1. Their rows still
        count towards the density between clusters, since removing them would dig valleys.
    sample_weight
        How much each row counts towards the density. Weights and copies add no evidence, except
        for counts of ratings or other rows that coincide by chance.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 2))
    >>> cf.separation(X, cf.kmeans(X, 2).labels).structure_found
    False
    >>> X[:200] += 5
    >>> cf.separation(X, cf.kmeans(X, 2).labels).structure_found
    True
    """
    coded = as_labels(labels, ignore_label)
    weights = as_row_weights(sample_weight, len(coded.codes))
    names, groups = coded.groups()
    numbers = np.full(len(coded.codes), -1)
    for number, rows in enumerate(groups):
        numbers[rows] = number
    data, weights = _read(X, as_metric(metric, p, **options), numbers < 0, weights)
    landscape, rows = survey(data, weights, len(groups))
    present, numbers = renumbered(numbers[rows])
    if len(present) < 2:
        return SeparationResult(names[:0].reshape(0, 2), np.zeros(0), False)
    (borders,) = landscape.measure([numbers])
    order = np.argsort(borders.depths, kind="stable")
    return SeparationResult(
        names[present[borders.pairs[order]]],
        borders.depths[order],
        landscape.keeps_clear_valley(numbers),
    )


def survey(data: Dataset, weights: Floats | None, n_clusters: int) -> tuple[Landscape, Integers]:
    """The landscape of a sample large enough for so many clusters, and its rows' numbers."""
    sample = Sample.of(data, weights, sample_size(n_clusters))
    found = [
        (Landscape(Coordinates.of(one.take(data), one)), one.scored[one.rows])
        for one in (sample, sample.without_weights())
        if one
    ]
    # Light groups get too few rows to show beside heavy ones. Weights can fill a valley but not a
    # void, so they are set aside if that shows more groups that no link joins.
    landscape, rows = max(found, key=lambda pair: len(found) > 1 and pair[0].count_islands())
    return landscape, rows[landscape.axes.rows]


def renumbered(labels: Integers) -> tuple[Integers, Integers]:
    """The labels from 0 up that occur, and each row's position among those. -1 stays."""
    present = np.unique(labels[labels >= 0])
    return present, np.where(labels < 0, -1, present.searchsorted(labels))


def _read(
    X: Data, metric: Metric, ignored: Booleans, weights: Floats | None
) -> tuple[Dataset, Floats | None]:
    """Ignored rows may hold anything. Those that cannot lie between clusters get no weight."""
    weightless = np.zeros(len(ignored), bool) if weights is None else weights == 0
    unused = ignored | weightless
    if unused.all():
        raise ValueError("every row is ignored or has no weight")
    for left_out in (weightless, unused):
        try:
            data = read(X, metric, left_out if left_out.any() else None, weights)
            _ = data.source
            break
        except ValueError:
            if left_out is unused:
                raise
    if data.n_rows != len(ignored):
        raise ValueError(f"labels has {len(ignored)} values, but X has {data.n_rows} rows")
    if data.is_table and ignored.any():
        counted = data.values[~unused]
        outside = (data.values < np.fmin.reduce(counted)) | (data.values > np.fmax.reduce(counted))
        left_out = left_out | outside.any(axis=1)
    return data, np.where(
        left_out, 0, 1.0 if weights is None else weights
    ) if left_out.any() else weights
