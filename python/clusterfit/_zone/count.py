"""How many zones there are, and whether a few far cells get one of them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._cluster.kmedoids import KMedoidsResult, fit_kmedoids
from .._data import Dataset
from .._errors import TooFewDistinctError
from .._types import Booleans, Floats, Integers
from .._vote import VoteResult, choose_medoid_count
from .medoids import fit_medoids
from .sampling import draw_by_weight, from_center

#: The vote looks at no more cells than this.
_VOTING_CELLS = 8000
#: Among so many, natural zones leave no doubt about their valleys.
_MANY_CELLS = 1000
#: A share of the cells too small to show as a zone in the vote's sample, where it is 16 cells.
_HANDFUL = 0.002
#: From this many cells on, two are a handful.
_FEW_CELLS = 100
#: A far cell is this many times as far from the centre as all but a handful are.
_FAR = 2
#: A zone is needed if the other cells' loss is this many times as high without it. A smooth field
#: loses less, unless that leaves it one or two.
_MERGED_LOSS = 2


def _far_cells(data: Dataset, weights: Floats | None) -> Booleans:
    """A handful of cells far from all others, such as the spikes of a failed correlation."""
    distances = from_center(data, weights, np.random.default_rng(0))
    counted = distances if weights is None else distances[weights > 0]
    handful = _count_handful(len(counted))
    edge = np.partition(counted, -1 - handful)[-1 - handful]
    factor = _FAR**2 if data.kind.metric.geometry == "squared" else _FAR
    far: Booleans = distances > (factor * edge if edge > 0 else np.inf)
    # A few large cells can be much of a part.
    if weights is not None and np.average(far, weights=weights / weights.max()) > (
        2 * handful / len(counted)
    ):
        far[:] = False
    return far


def _has_tiny_zone(fit: KMedoidsResult) -> bool:
    """Whether some zone has only a handful of cells."""
    return bool(np.bincount(fit.labels).min() <= _count_handful(len(fit.labels)))


def _count_handful(n_cells: int) -> int:
    return max(int(_HANDFUL * n_cells), 2 if n_cells >= _FEW_CELLS else 0)


def _vote_on_count(data: Dataset, counts: tuple[int, ...], weights: Floats | None) -> VoteResult:
    """The same for any seed."""
    rows = draw_by_weight(data.n_rows, weights, _VOTING_CELLS, np.random.default_rng(0))
    return choose_medoid_count(data.take(rows), counts)


def fit_zones(
    data: Dataset, counts: tuple[int, ...], weights: Floats | None, seed: int
) -> tuple[KMedoidsResult, VoteResult | None, Booleans | None]:
    """The zones, the vote on their number, and the far cells if they had to be left out."""
    vote, far = None, None
    if len(counts) > 1:
        far = _far_cells(data, weights)
        vote = _vote_on_count(data, counts, without_cells(far, weights))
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
