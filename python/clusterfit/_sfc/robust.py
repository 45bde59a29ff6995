"""SFC that repairs before it splits, and so keeps its promise with few clusters."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from .. import _core as core
from .._prepare.copies import independent_rows
from .._progress import progress_bar
from .._types import Integers
from .path import Path, State, divide, merge_path
from .steps import Clusters, Run, Step
from .structure import FEW, Density, count_isolated

#: After a state that has too few distinct clusters, states of nearly as many are not worth a test.
_NEXT_TRIED = 0.7
#: Repair ends long before this, unless some rows chase each other from cluster to cluster.
_SETTLING_SWEEPS = 1000
_SWEEPS_A_LOOK = 20
#: How many states are settled, at most, in search of one that stays at a permitted count.
_ATTEMPTS = 8


class _Attempt(NamedTuple):
    """Labels for all rows, not yet settled."""

    labels: Integers
    #: Whether its clusters are many, and most were shown to be distinct.
    distinct: bool = False


def robust(run: Run) -> tuple[Clusters, bool]:
    """The clusters, and whether they have structure."""
    if run.options.n_clusters == (1,):
        start = Step("start", (run.data.n_rows,), 1, "the only count on offer")
        return _one_cluster(run, [start]), has_structure(run)
    counts, path = run.options.n_clusters or (), _path_without_copies(run)
    merges, density = path.run.history, Density(path.run.data, path.states[0].n_clusters)
    few = max(FEW, next((count for count in counts if count > 1), 0))
    for attempt in _attempts(run, path, density, few):
        run.history = list(merges)
        clusters = _settle(run, attempt.labels)
        count = int(clusters.labels.max()) + 1
        # Splits must not take the count out of those that are permitted, nor past a few.
        if (count in counts or not counts) and not attempt.labels.max() < few < count:
            break
    else:
        if 1 in counts:
            return _one_cluster(run, merges), False
        if counts:
            span = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
            raise ValueError(
                f"found no way to make {span} clusters without a negative silhouette; the data "
                "may have too few distinct rows, so offer other counts in n_clusters"
            )
    if run.options.delta is not None:
        return clusters, has_structure(run)
    labels, silhouettes = clusters.labels[path.rows], clusters.silhouettes[path.rows]
    are_isolated = 2 * count_isolated(labels, silhouettes) > labels.max() + 1 > 1
    if attempt.distinct or are_isolated or density.has_structure(labels):
        return clusters, True
    return _one_cluster(run, merges) if 1 in counts else clusters, False


def _path_without_copies(run: Run) -> Path:
    """A row and its copies would look like a perfect cluster. So the clusters are found among the
    distinct rows, and the copies add their weight when those are settled on all rows."""
    n_rows = run.data.n_rows
    draws = independent_rows(run.data, np.ones(n_rows), n_rows)
    rows = np.sort(draws.rows if draws.unweighted is None else draws.unweighted)
    distinct = np.unique(rows)
    if len(rows) == n_rows or run.options.xi is not None or len(distinct) <= FEW:
        return merge_path(run)
    rows = distinct if draws.is_lattice else rows
    path = merge_path(Run(run.data.take(rows), run.options))
    return path._replace(rows=rows[path.rows])


def has_structure(run: Run) -> bool:
    """The verdict of a default run, for clusters that are too many or too few to show valleys."""
    usual = replace(run.options, n_clusters=None, xi=None, delta=None, min_split_size=2)
    return robust(Run(run.data, usual))[1]


def _one_cluster(run: Run, merges: list[Step]) -> Clusters:
    run.history = merges
    return _settle(run, np.zeros(run.data.n_rows, np.intp))


def _attempts(run: Run, path: Path, density: Density, few: int) -> Iterator[_Attempt]:
    """The most promising first."""
    if run.options.delta is not None:
        yield _Attempt(_extend(run, path, path.states[-1]))
        return
    for state in islice(_standing(path, density, few), _ATTEMPTS):
        yield _Attempt(_extend(run, path, state), state.n_clusters > few)
    # With few counts to choose from, the path has few states to offer.
    counts = [count for count in run.options.n_clusters or () if 1 < count <= run.data.n_rows]
    for attempt in range(_ATTEMPTS if counts else 0):
        yield _Attempt(divide(run, counts[attempt % len(counts)], run.options.seed ^ attempt))


def _standing(path: Path, density: Density, few: int) -> Iterator[State]:
    """By falling merit, the permitted states that have few clusters or mostly distinct ones."""
    counts, most = path.run.options.n_clusters, path.states[0].n_clusters
    for state in sorted(path.states, key=lambda state: (-state.merit, state.n_clusters)):
        if state.n_clusters > most or (counts is not None and state.n_clusters not in counts):
            continue
        supported = few if state.n_clusters <= few else _support(path, density, state)
        if state.n_clusters > supported:
            most = max(supported, int(_NEXT_TRIED * state.n_clusters), few)
            continue
        yield state


def _support(path: Path, density: Density, state: State) -> int:
    """How many clusters a state may have: twice as many as are distinct."""
    if 2 * state.n_isolated > state.n_clusters or (path.is_peak(state) and not density.is_bent):
        return state.n_clusters
    n_modes = density.count_distinct(state.labels)
    # Where there surely are many clusters, outliers that stand alone do not count against them.
    n_alone = np.count_nonzero(np.bincount(state.labels) == 1) if n_modes >= FEW else 0
    return 2 * n_modes + int(n_alone)


def _extend(run: Run, path: Path, state: State) -> Integers:
    """Rows outside the sample join the cluster that is nearest on average."""
    labels = np.full(run.data.n_rows, -1, np.intp)
    labels[path.rows] = state.labels
    if (others := np.flatnonzero(labels < 0)).size:
        labels[others] = core.nearest_clusters(run.source, labels, new=others, doubtful=(0, 0))
    return labels


def _settle(run: Run, labels: Integers) -> Clusters:
    """Repairs, and splits what is still unsatisfied. Every split adds a cluster, so this ends."""
    kept_whole: set[int] = set()
    while True:
        clusters = _repair(run, labels)
        labels, silhouettes = clusters.labels.copy(), clusters.silhouettes
        while unsatisfied := set(run.unsatisfied(labels, silhouettes).tolist()) - kept_whole:
            cluster, n_clusters = min(unsatisfied), int(labels.max()) + 1
            members = np.flatnonzero(labels == cluster)
            if (parts := run.split(members, silhouettes, n_clusters)) is not None:
                labels[members] = np.where(parts == 0, cluster, n_clusters + parts - 1)
                break
            kept_whole.add(cluster)
        else:
            return clusters


def _repair(run: Run, labels: Integers) -> Clusters:
    """Moves rows until none is misplaced, or until that is hopeless."""
    seen: set[int] = set()
    with progress_bar(run.options.progress, "SFC, repair", "moves") as advance:
        while True:
            # Anew after any moves, since running sums gather rounding.
            sums, n_looks = core.RunningSums(run.source, labels), len(seen)
            while len(seen) * _SWEEPS_A_LOOK < _SETTLING_SWEEPS:
                if (mark := hash(labels.tobytes())) in seen:
                    break
                if not (n_moves := sums.repair(_SWEEPS_A_LOOK)):
                    break
                seen.add(mark)
                labels = sums.labels()
                advance(n_moves)
            if len(seen) == n_looks:
                return Clusters(labels, sums.silhouettes(), sums.own_sums())
            del sums
