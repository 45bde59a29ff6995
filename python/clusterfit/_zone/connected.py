"""Zones that are each in one piece.

Neighbouring cells merge into ever larger regions, the cheapest by Ward's criterion first. Merging
alone never mends an early mistake. So the merges are then undone level by level, and at each level
regions cross the borders of zones where that lowers the loss (as in Karypis and Kumar 1998).
"""

from __future__ import annotations

import math

import numpy as np

from .. import _core as core
from .._cluster.kmedoids import fit_kmedoids
from .._data import Dataset, Metric
from .._types import Booleans, Floats, Integers
from .regions import Regions

#: Their sums of squares are those of the rows, after the last two have been normalised.
_METRICS = ("sqeuclidean", "euclidean", "cosine", "correlation")
#: Each level has this many times fewer regions than the one before.
_LEVEL_RATIO = 4
#: The share of the regions that may merge in a round. The others wait, since they are dearer.
_ROUND_SHARE = 0.5
#: The coarsest level has at most this many regions, or so many for each zone. Trying several ways
#: to merge them takes milliseconds.
_COARSEST_REGIONS = 512
_REGIONS_A_ZONE = 16
#: Each way lowers the number of zones by its factor, moves their borders, and repeats that.
_SHRINKAGES = (1.2, 1.5, 2, 3, 6, math.inf)
#: The ways part at this many zones. Before, they are the same, with this factor.
_FORK_ZONES = 48
_SHARED_SHRINKAGE = 1.5
#: The share of a round on those ways, where single merges decide the outcome.
_CAREFUL_SHARE = 0.1
#: The share of the largest weight that cells without weight get, so that they join their like.
_LEAST_WEIGHT = 1e-100


def check_metric(metric: Metric) -> None:
    if metric.function is not None or metric.name not in _METRICS or metric.options:
        raise ValueError(
            f"connected zones grow by their sums of squares, so the metric must be one of "
            f"{', '.join(_METRICS)}, without options"
        )


def connected_zones(
    data: Dataset,
    adjacency: core.Adjacency,
    inside: Booleans,
    weights: Floats | None,
    n_zones: int,
    min_size: int,
) -> Integers:
    """The zone of each row of `data`, which holds the cells that are `inside`."""
    rows = np.where(inside.ravel(), np.cumsum(inside) - 1, -1)
    ones = np.ones(data.n_rows)
    shares = ones if weights is None else np.maximum(weights / weights.max(), _LEAST_WEIGHT)
    cells = Regions(adjacency.between(rows, data.n_rows), _as_points(data), shares, ones)
    return _divide(cells, n_zones, min_size)


def medoids_of(data: Dataset, zones: Integers, weights: Floats | None) -> tuple[Integers, float]:
    """The row of each zone's medoid, and the loss around them."""
    method = "alternate" if data.kind.metric.geometry == "squared" else "auto"
    medoids, loss = [], 0.0
    for rows in np.split(np.argsort(zones, kind="stable"), np.bincount(zones).cumsum()[:-1]):
        counts = weights is None or weights[rows].any()
        own = weights[rows] if weights is not None and counts else None
        fit = fit_kmedoids(data.take(rows), 1, method=method, n_init=1, seed=0, weights=own)
        medoids.append(rows[fit.medoids[0]])
        loss += fit.loss if counts else 0
    return np.array(medoids), loss


def _as_points(data: Dataset) -> Floats:
    """Rows whose squared distances are those of the metric, up to a factor, and in range."""
    points: Floats = data.values
    name = data.kind.metric.name
    if name in ("cosine", "correlation"):
        points = points / np.abs(points).max(axis=1, keepdims=True)
        if name == "correlation":
            points -= points.mean(axis=1, keepdims=True)
        return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))
    # The core squares in double precision, which has room for any single-precision value.
    exponent = 0 if points.dtype == np.float32 else np.frexp(max(points.max(), -points.min()))[1]
    return points if abs(exponent) < np.finfo(np.float32).maxexp else np.ldexp(points, -exponent)


def _divide(regions: Regions, n_zones: int, min_size: int) -> Integers:
    """The zone of each region, found on a coarser level and then improved on this one."""
    if len(regions) <= max(_COARSEST_REGIONS, _REGIONS_A_ZONE * n_zones):
        return _divide_coarsest(regions, n_zones, min_size)
    count = len(regions) // _LEVEL_RATIO
    coarse, groups = _merged(regions, count, _ROUND_SHARE, least=n_zones)
    _check_islands(coarse, count, n_zones)
    return regions.with_better_borders(_divide(coarse, n_zones, min_size)[groups], min_size)


def _divide_coarsest(regions: Regions, n_zones: int, min_size: int) -> Integers:
    # Regions that are too small to be zones merge first, or a spike would outlast the real borders.
    _, zones = _merged(regions, n_zones, _CAREFUL_SHARE, n_zones, min_size)
    fork = max(_FORK_ZONES, 2 * n_zones)
    zones = _fewer_zones(regions, zones, _SHARED_SHRINKAGE, fork, n_zones, min_size)
    found = [_fewer_zones(regions, zones, each, n_zones, n_zones, min_size) for each in _SHRINKAGES]
    return min(found, key=regions.loss)


def _fewer_zones(
    regions: Regions, zones: Integers, shrinkage: float, target: int, n_zones: int, min_size: int
) -> Integers:
    """Lowers the number of zones by `shrinkage` and moves their borders, until `target` is left."""
    count = int(zones.max()) + 1
    while count > target:
        count = max(int(count / shrinkage), target)
        coarse, groups = _merged(regions.pooled(zones), count, _CAREFUL_SHARE, least=count)
        _check_islands(coarse, count, n_zones)
        zones = regions.with_better_borders(groups[zones], min_size)
    return zones


def _merged(
    regions: Regions, count: int, share: float, least: int, smaller_than: float = math.inf
) -> tuple[Regions, Integers]:
    """From `least` to `count` regions, or more if no others can merge; and each old one's group."""
    groups = np.arange(len(regions))
    while len(regions) > count:
        quota = min(math.ceil(share * len(regions)), len(regions) - least)
        merges = regions.merges(quota, smaller_than=smaller_than)
        if merges.max() + 1 == len(regions):
            break
        regions, groups = regions.pooled(merges), merges[groups]
    return regions, groups


def _check_islands(regions: Regions, wanted: int, n_zones: int) -> None:
    """If merging stopped early, each region is an island."""
    if len(regions) > wanted:
        raise ValueError(
            f"the cells form {len(regions)} separate parts, of which the smallest has "
            f"{regions.sizes.min():.0f}, so {n_zones} zones cannot each be in one piece. "
            "Mask the stray parts or ask for more zones"
        )
