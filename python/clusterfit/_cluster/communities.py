"""Communities of the graph of nearest neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .. import _core as core
from .._data import Dataset, Reference, as_metric, read
from .._data.sparse import Sparse
from .._input.arrays import flat
from .._input.blocks import in_blocks
from .._input.options import as_choice, as_count, as_number, as_seed
from .._novelty import keep_members
from .._progress import core_progress
from .._results import saved_as
from .._types import Count, Data, Floats, Integers, MetricLike, RandomState
from .nearest_row import NearestRowResult
from .neighbors import NeighborsResult, find_neighbors
from .resolution import most_stable, resolutions_for

_N_NEIGHBORS = 15
#: Runs that only serve to choose a resolution stop once an iteration adds so little modularity.
_ROUGH = 2e-3


@saved_as(
    "communities", "labels resolution modularity n_neighbors", rows="_reference", novelty="_novelty"
)
@dataclass(frozen=True, eq=False, repr=False)
class CommunitiesResult(NearestRowResult):
    """What `communities` found.

    Attributes
    ----------
    labels
        The community of each row, numbered from the largest on. Each is connected in the graph.
    resolution
        The one that was given or chosen.
    modularity
        That of `labels` at this resolution.
    n_neighbors
        The neighbours that each row was joined to.
    """

    resolution: float
    modularity: float
    n_neighbors: int

    @in_blocks
    def predict(self, X: Data) -> Integers:
        """The community of each row's nearest fitted row, which for those rows gives `labels`.

        Named columns are matched by name. After a precomputed fit, `X` holds the distances from
        the new rows to all fitted rows.
        """
        return self._nearest(X)[0]

    def __repr__(self) -> str:
        return (
            f"CommunitiesResult(n_clusters={self.n_clusters}, rows={len(self.labels)}, "
            f"resolution={self.resolution:.3g}, modularity={self.modularity:.3g})"
        )


def communities(
    X: Data,
    *,
    n_neighbors: Count | None = None,
    resolution: float | Literal["auto"] = "auto",
    metric: MetricLike = "euclidean",
    p: float | None = None,
    random_state: RandomState = 0,
    progress: bool | None = None,
    **options: Any,
) -> CommunitiesResult:
    """Clusters of rows that are each other's neighbours, by Leiden (Traag and others 2019).

    It suits embeddings, single cells and other wide data with many groups. Each row adds a weight
    of 1 to the edge to each of its exact neighbours, and Leiden maximises the modularity of that
    graph. Copies of a row stay together. It divides even data that has no groups.

    Parameters
    ----------
    X
        Rows by columns, as for `neighbors`. Or a result of `neighbors`, which has its own metric.
        If that metric is precomputed, the communities have no `novelty`.
    n_neighbors
        How many rows each is joined to. By default 15, but at most a quarter of the rows; for a
        result of `neighbors`, all that it has.
    resolution
        Higher values give more and smaller communities. "auto" tries 15 to 40 values, and takes
        the one whose communities change least at the next lower and higher one.
    metric
        A name, such as "manhattan", "cosine", "gower" or "precomputed", or a function of two rows.
        `help(pairwise_distances)` lists them.
    p, **options
        The metric's options.
    random_state
        An integer, a NumPy `Generator` or `RandomState`, or None for a fresh seed.
    progress
        Whether to draw a progress bar. By default, in a terminal or notebook after a second.

    Examples
    --------
    >>> cf.communities([[0], [1], [2], [3], [20], [21], [22], [23]]).labels
    array([0, 0, 0, 0, 1, 1, 1, 1])
    """
    count = None if n_neighbors is None else as_count(n_neighbors, "n_neighbors")
    given, seed = _as_resolution(resolution), as_seed(random_state)
    chosen = as_metric(metric, p, **options)
    data: Dataset | None
    with core_progress(progress):
        if isinstance(X, NeighborsResult):
            reference = _reference_of(X, chosen.name)
            (indices, distances), data = _narrowed(X, count), _as_data(reference)
        else:
            data = read(X, chosen)
            count = count or max(min(_N_NEIGHBORS, data.n_rows // 4), 1)
            (indices, distances), reference = find_neighbors(data, count), data.keep_all()
        originals = _originals(indices, distances, data)
        if given is None:
            resolutions = resolutions_for(len(indices))
            path = _leiden(indices, resolutions, seed, originals=originals, tolerance=_ROUGH)
            given = float(resolutions[most_stable([labels for labels, _ in path], indices)])
        ((labels, modularity),) = _leiden(indices, [given], seed, originals=originals)
    return CommunitiesResult(
        labels=labels,
        resolution=given,
        modularity=modularity,
        n_neighbors=indices.shape[1],
        _reference=reference,
        _novelty=None if data is None else keep_members(data, labels),
    )


def leiden_path(
    indices: Integers,
    resolutions: Sequence[float] | Floats,
    seed: int,
    rank_weights: Floats | None = None,
    tolerance: float | None = None,
) -> list[Integers]:
    """The communities at each resolution, numbered from the largest on.

    Each row adds a weight to the edge to each of its neighbours in `indices`: 1, or that of the
    neighbour's column in `rank_weights`. Iterations end once one adds no more modularity than
    `tolerance`; by default they go on nearly to the end.
    """
    path = _leiden(indices, resolutions, seed, rank_weights, tolerance=tolerance)
    return [labels for labels, _ in path]


def _leiden(
    indices: Integers,
    resolutions: Sequence[float] | Floats,
    seed: int,
    rank_weights: Floats | None = None,
    originals: Integers | None = None,
    tolerance: float | None = None,
) -> list[tuple[Integers, float]]:
    weights = np.ones(indices.shape[1]) if rank_weights is None else rank_weights
    return core.leiden(
        flat(indices),
        originals=originals,
        rank_weights=np.array(weights, np.float64),
        resolutions=np.array(resolutions, np.float64),
        tolerance=tolerance,
        seed=seed,
    )


def _as_resolution(resolution: Any) -> float | None:
    if isinstance(resolution, str):
        as_choice(resolution, "resolution", ("auto",))
        return None
    return as_number(resolution, "resolution", 0)


def _reference_of(graph: NeighborsResult, metric: str) -> Reference:
    if graph._reference is None:
        raise ValueError(
            "communities needs the neighbours of rows among themselves; call neighbors without "
            "queries"
        )
    if metric not in ("euclidean", own := graph._reference.kind.metric.name):
        raise ValueError(f"these neighbours were found under the metric {own}, not {metric}")
    return graph._reference


def _narrowed(graph: NeighborsResult, n_neighbors: int | None) -> tuple[Integers, Floats]:
    if (n_neighbors or 0) > (width := graph.indices.shape[1]):
        raise ValueError(f"n_neighbors is {n_neighbors}, but only {width} neighbours were found")
    return graph.indices[:, :n_neighbors], graph.distances[:, :n_neighbors]


def _as_data(reference: Reference) -> Dataset | None:
    """None for precomputed distances, of which only the row numbers are kept."""
    kind = reference.kind
    return Dataset(kind, reference.rows) if kind.has_columns or kind.metric.function else None


def _originals(indices: Integers, distances: Floats, data: Dataset | None) -> Integers:
    """For each row, the one that `predict` would take it for: its lowest copy."""
    originals, rows = np.arange(len(indices)), np.flatnonzero(distances[:, 0] == 0)
    # Where a metric skips gaps, rows at no distance may still differ in their other distances.
    rows = rows[(distances[rows] == distances[indices[rows, 0]]).all(axis=1)]
    if data is not None and isinstance(data.kind, Sparse):
        # Under cosine an empty row is equally far from all, and is taken for the first.
        rows = np.append(rows, core.unfit_centers(data.source))
    originals[rows] = indices[rows, 0]
    return originals
