"""The states that the robust method chooses from: many small clusters, merged pair by pair."""

import math
from collections.abc import Generator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .. import _core as core
from .._input.arrays import check_fits
from .._progress import progress_bar
from .._types import Integers
from .steps import Pair, Run, Step, average_distances, passes
from .structure import FEW, count_isolated

#: By default the table of sums, clusters by rows, has at most this many entries (512 MB).
_TABLE_ENTRIES = 2**26
#: A mean silhouette is known to about 0.003 from this many rows, so more are not merged...
_SAMPLE_ROWS = 4000
#: ...unless that would leave the first clusters with fewer members than this.
_SAMPLE_ROWS_A_CLUSTER = 16
#: Later passes of k-medoids and sweeps of repair change little, and that little is merged away.
_START_PASSES = 2
_START_SWEEPS = 3
#: A merge to this many clusters is followed by one sweep of repair; to twice as many, every other
#: merge is; to half as many, by four.
#: Borders inside a dense region drift for hundreds of sweeps, and most will be merged away.
_CLUSTERS_AT_ONE_SWEEP = 55
_MOST_SWEEPS_A_MERGE = 30
#: In a single cloud, to halve or double the clusters lowers the odds of the mean silhouette by less
#: than the first factor, plus the second over the root of the rows for chance.
_FALL_IN_A_CLOUD = 1.2
_FALL_BY_CHANCE = 2.5
#: At 0 outliers win against all the rest, and towards 1 large clusters are cut to match small ones.
_SEPARATION_POWER = 0.3


class State(NamedTuple):
    """The clusters after some merge."""

    labels: Integers
    n_clusters: int
    silhouette: float
    n_negative: int
    n_isolated: int
    #: The mean silhouette alone is highest for a few outliers against all the rest, or for two far
    #: groups of clusters. Such states separate few pairs of rows, and lose merit for it.
    merit: float

    @classmethod
    def of(cls, sums: core.RunningSums, tie: float) -> "State":
        labels, silhouettes, sizes = sums.labels(), sums.silhouettes(), sums.sizes()
        mean, separated = float(silhouettes.mean()), 1 - float(np.sum((sizes / sizes.sum()) ** 2))
        # Slices of a few rows look apart by luck. Beyond a few clusters, a test sees to that.
        luck = math.sqrt(min(len(sizes), FEW) / len(labels))
        return cls(
            # All states are kept, in a fraction of the memory that the sums take.
            labels.astype(np.min_scalar_type(len(sizes))),
            len(sizes),
            mean,
            int(np.count_nonzero(silhouettes < -tie)),
            count_isolated(labels, silhouettes),
            mean * separated**_SEPARATION_POWER * (1 - luck),
        )

    @property
    def figures(self) -> dict[str, Any]:
        return {"silhouette": self.silhouette, "n_negative": self.n_negative}


class Path(NamedTuple):
    """States by falling number of clusters, of all rows or of a sample."""

    #: The run on those rows, with the history of the merges.
    run: Run
    rows: Integers
    states: list[State]

    def is_peak(self, state: State) -> bool:
        """Whether half and twice as many clusters are both much worse. That shows small clusters in
        many columns, where a valley is hard to find."""
        # Sizes must be alike: in a cloud with tails, the silhouette leaps when its core is cut.
        shares = np.bincount(state.labels) / len(state.labels)
        if state.n_clusters * (shares @ shares) > 2:
            return False
        first, last = self.states[0].n_clusters, self.states[-1].n_clusters
        counts = max(state.n_clusters // 2, last), min(2 * state.n_clusters, first)
        return all(_falls_steeply(state, self.states[first - count]) for count in counts)


def merge_path(run: Run) -> Path:
    """Starts afresh from twice as many clusters for as long as the data has more."""
    n_medoids, most = _start_counts(run)
    while True:
        sample, rows, labels = _start(run, n_medoids)
        merges = _merges(sample, labels)
        states = list(islice(merges, n_medoids // 2 + 1))
        if n_medoids >= most or not _falls_steeply(states[0], states[-1]):
            return Path(sample, rows, [*states, *merges])
        merges.close()
        n_medoids = min(2 * n_medoids, most)


def divide(run: Run, n_medoids: int, seed: int) -> Integers:
    """A quick k-medoids of all rows."""
    return core.divide(
        run.source,
        np.arange(run.data.n_rows),
        n_medoids,
        method="alternate",
        init="k-medoids++",
        max_iter=_START_PASSES,
        seed=seed,
    )


def _start_counts(run: Run) -> tuple[int, int]:
    """How many medoids to start from, and how many at most."""
    n_rows, options = run.data.n_rows, run.options
    if options.xi is not None:
        return (run.n_medoids(n_rows),) * 2
    affordable = max(_TABLE_ENTRIES // n_rows, 16)
    usual = min(math.ceil(2 * math.sqrt(n_rows)), affordable, n_rows)
    if options.n_clusters is not None:
        # A start from barely more medoids than there are clusters leaves some clusters without.
        return (max(usual, min(2 * options.n_clusters[-1], n_rows)),) * 2
    return usual, min(affordable, n_rows // 2)


def _falls_steeply(state: State, other: State) -> bool:
    high, low = state.silhouette, other.silhouette
    factor = _FALL_IN_A_CLOUD + _FALL_BY_CHANCE / math.sqrt(len(state.labels))
    # At 1 each cluster is a row and its copies, which says nothing of their spacing.
    return 0 < high < 1 and high * (1 - low) > factor * low * (1 - high)


def _start(run: Run, n_medoids: int) -> tuple[Run, Integers, Integers]:
    """The run on the rows that will be merged, their numbers, and their first clusters."""
    n_rows, size = run.data.n_rows, max(_SAMPLE_ROWS, _SAMPLE_ROWS_A_CLUSTER * n_medoids)
    check_fits((n_medoids, min(n_rows, size)), np.float64)
    labels = divide(run, n_medoids, run.options.seed)
    if n_rows <= size:
        run.history.clear()
        return run, np.arange(n_rows), labels
    # Each cluster gives its share, rounded up, so that no small and far group is missed.
    sizes, draws = np.bincount(labels), np.random.default_rng(run.options.seed).random(n_rows)
    order = np.lexsort((draws, labels))
    ranks = np.arange(n_rows) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # Two at least, since a row that is alone has no silhouette.
    rows = np.sort(order[ranks < np.repeat(np.maximum(sizes * size / n_rows, 2), sizes)])
    return Run(run.data.take(rows), run.options), rows, labels[rows]


def _merges(run: Run, labels: Integers) -> Generator[State, None, None]:
    """The first state and each later one, down to two clusters or until `delta` refuses."""
    sums = core.RunningSums(run.source, labels)
    sums.repair(_START_SWEEPS)
    state, sweeps_due = State.of(sums, run.tie), 0.0
    run.history.append(
        Step("start", (len(labels),), state.n_clusters, "k-medoids", **state.figures)
    )
    yield state
    n_merges = max(state.n_clusters - 2, 0)
    with progress_bar(run.options.progress, "SFC", "merges", n_merges) as advance:
        while state.n_clusters > 2 and (pair := _choose_pair(run, sums)):
            sums.merge(pair.first, pair.second)
            fewness = _CLUSTERS_AT_ONE_SWEEP / state.n_clusters
            due = max(fewness, fewness**2)
            n_sweeps, sweeps_due = divmod(sweeps_due + min(due, _MOST_SWEEPS_A_MERGE), 1)
            sums.repair(int(n_sweeps))
            state = State.of(sums, run.tie)
            reason = "least AvgDout / AvgDin"
            run.record_pair("merge", pair, state.n_clusters, reason, **state.figures)
            advance(1)
            yield state


def _choose_pair(run: Run, sums: core.RunningSums) -> Pair | None:
    """The near pair that merging widens least, unless `delta` refuses it.

    Two clusters are near if one is the neighbour of some member of the other.
    """
    sizes, merges, delta = sums.sizes(), sums.merges(), run.options.delta
    firsts, seconds, totals = merges["first"], merges["second"], sums.totals()
    inside, outside = average_distances(firsts, seconds, sizes, totals, merges["totals"])
    spreads = inside
    if not (has_spread := totals > 0).all():
        # A single row has no spread and would never seem worth merging, so it is given a usual one.
        others = np.maximum(sizes - 1, 1)
        usual = np.median((totals / others)[has_spread]) if has_spread.any() else 1.0
        totals = np.where(has_spread, totals, usual * others)
        spreads = average_distances(firsts, seconds, sizes, totals, merges["totals"])[0]
    with np.errstate(over="ignore"):
        widening = outside / spreads
    allowed = (
        np.ones(len(firsts), bool) if delta is None else passes(inside, outside, delta, run.tie)
    )
    eligible = allowed | ~allowed.any()
    least = np.flatnonzero(eligible & (widening == widening[eligible].min()))
    best = least[outside[least].argmin()]
    first, second = int(firsts[best]), int(seconds[best])
    pair = Pair(first, second, (int(sizes[first]), int(sizes[second])), inside[best], outside[best])
    if allowed[best]:
        return pair
    run.record_pair("refusal", pair, len(sizes), "no pair has AvgDout below delta x AvgDin")
    return None
