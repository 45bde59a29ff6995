"""How many zones there are, and whether a few far cells get one of them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._cluster.kmedoids import KMedoidsResult, fit_kmedoids
from .._data import Dataset
from .._errors import TooFewDistinctError
from .._prepare.outliers import find_limits, handful
from .._types import Booleans, Floats, Integers
from .._vote import VoteResult, choose_medoid_count
from .medoids import fit_medoids
from .sampling import draw_by_weight, from_center

#: The vote looks at no more cells than this.
_VOTING_CELLS = 8000
#: Far cells are at most this share of the field. More are a phase, even if they hold one value.
_MOST_FAR = 0.005
#: A zone is needed if the other cells' loss is this many times as high without it. A smooth field
#: loses less, unless that leaves it one or two.
_MERGED_LOSS = 2


def _far_cells(data: Dataset, weights: Floats | None) -> Booleans:
    """Those whose distance from the centre is an outlier, as at the spikes of a failed correlation.

    Unlike the components, that distance follows the metric and not the axes.
    """
    distances = from_center(data, weights, np.random.default_rng(0))
    power = 2 if data.kind.metric.geometry == "squared" else 1
    # Only a group that the vote can see has a claim to a zone.
    seen = np.sort(distances[_voting_cells(data, weights)])
    _, (limit,) = find_limits(seen[:, None] ** (1 / power))
    far: Booleans = distances > max(limit**power, seen[-1 - _most_far(len(seen))])
    return far


def _has_tiny_zone(fit: KMedoidsResult) -> bool:
    """Whether some zone could hold far cells alone."""
    return bool(np.bincount(fit.labels).min() <= _most_far(len(fit.labels)))


def _most_far(n_cells: int) -> int:
    return max(int(_MOST_FAR * n_cells), min(handful(n_cells), n_cells) - 1)


def _voting_cells(data: Dataset, weights: Floats | None) -> Integers:
    """The same for any seed."""
    return draw_by_weight(data.n_rows, weights, _VOTING_CELLS, np.random.default_rng(0))


def fit_zones(
    data: Dataset, counts: tuple[int, ...], weights: Floats | None, seed: int
) -> tuple[KMedoidsResult, VoteResult | None, Booleans | None]:
    """The zones, the vote on their number, and the far cells if they had to be left out."""
    vote, far = None, None
    if len(counts) > 1:
        far = _far_cells(data, weights)
        voting = _voting_cells(data, without_cells(far, weights))
        vote = choose_medoid_count(data.take(voting), counts)
    fit = fit_medoids(data, vote.n_clusters if vote else counts[0], weights, seed)
    if far is None and _has_tiny_zone(fit):
        far = _far_cells(data, weights)
    if far is None or not far[fit.medoids].any():
        return fit, vote, None
    near_weights = without_cells(far, weights)
    try:
        without = fit_medoids(data, fit.n_clusters, near_weights, seed)
    except TooFewDistinctError:
        return fit, vote, None
    # Far cells may have a zone that is to spare, but none that the vote or the others need.
    others = ~far[fit.medoids]
    is_needed = vote is not None or _MERGED_LOSS * without.loss < _loss_around(
        data, fit.medoids[others], near_weights
    )
    return (without, vote, far) if is_needed else (fit, vote, None)


def _loss_around(data: Dataset, medoids: Integers, weights: Floats | None) -> float:
    if not len(medoids):
        return math.inf
    options: dict[str, Any] = {"method": "alternate", "init": medoids, "max_iter": 0}
    return fit_kmedoids(data, len(medoids), n_init=1, seed=0, weights=weights, **options).loss


def without_cells(far: Booleans, weights: Floats | None) -> Floats | None:
    return np.where(far, 0, 1.0 if weights is None else weights) if far.any() else weights
