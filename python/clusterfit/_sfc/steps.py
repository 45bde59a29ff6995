"""The steps that both methods share, and their record."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _core as core
from .._data import Dataset
from .._results import saved_as
from .._types import Floats, Integers

#: Alternation ends long before this, unless ties of rounding size make it cycle.
_MOST_ITERATIONS = 1000


@saved_as(
    "sfc_step", "action sizes n_clusters reason avg_d_in avg_d_out silhouette n_negative n_pairs"
)
class Step(NamedTuple):
    """One entry of SFC's history. Figures that do not apply are NaN.

    Attributes
    ----------
    action
        "start", "split", "merge" or "refusal".
    sizes
        The sizes of the clusters acted on; for the start, the number of rows that are merged.
    n_clusters
        How many clusters there were afterwards.
    reason
        Why, in words.
    avg_d_in, avg_d_out
        For a pair, the mean distance to the medoid while apart, and once merged.
    silhouette, n_negative
        Under "robust", the mean silhouette after a start or merge, and how many were negative.
    n_pairs
        How many like refusals the entry stands for.
    """

    action: Literal["start", "split", "merge", "refusal"]
    sizes: tuple[int, ...]
    n_clusters: int
    reason: str
    avg_d_in: float = math.nan
    avg_d_out: float = math.nan
    silhouette: float = math.nan
    n_negative: float = math.nan
    n_pairs: int = 1


class Clusters(NamedTuple):
    """What a method ends with, for each row."""

    labels: Integers
    silhouettes: Floats
    #: The summed distance to the row's own cluster.
    own_sums: Floats


@dataclass(frozen=True)
class Options:
    """The checked arguments of `sfc`."""

    n_clusters: tuple[int, ...] | None
    xi: float | None
    delta: float | None
    min_split_size: int
    seed: int
    progress: bool | None


class Run:
    """The data and the options of one run, and what has happened in it."""

    def __init__(self, data: Dataset, options: Options) -> None:
        self.data, self.options = data, options
        self.history: list[Step] = []
        self.source = core.cached(data.source) or data.source
        #: The core's margin for ties. A silhouette is negative only below minus this.
        self.tie = self.source.tie
        self._unfit = np.zeros(data.n_rows, bool)
        self._unfit[core.unfit_centers(data.source)] = True

    def unsatisfied(self, labels: Integers, silhouettes: Floats) -> Integers:
        """The clusters that have a member with a negative silhouette."""
        return np.unique(labels[silhouettes < -self.tie])

    def n_medoids(self, size: int) -> int:
        # Rounded first, or 700 x 0.01 would be taken for more than 7.
        return min(max(math.ceil(round(size * (self.options.xi or 0), 9)), 2), size)

    def medoid(self, members: Integers, sums: Floats) -> int:
        """The first of the members with the least of their summed distances."""
        if not (unfit := self._unfit[members]).all():
            members, sums = members[~unfit], sums[~unfit]
        return int(members[np.argmax(sums <= sums.min() * (1 + self.tie))])

    def cluster(self, members: Integers) -> Integers:
        """Steps 1 and 2: alternate from the most central members. Returns labels for them."""
        return core.divide(
            self.source,
            members,
            self.n_medoids(len(members)),
            method="alternate",
            init="central",
            max_iter=_MOST_ITERATIONS,
            seed=0,
        )

    def split(self, members: Integers, silhouettes: Floats, n_clusters: int) -> Integers | None:
        """Step 4: the parts of an unsatisfied cluster, or None if it is too small to split."""
        sizes = (len(members),)
        if len(members) < self.options.min_split_size:
            self.history.append(Step("refusal", sizes, n_clusters, "too small to split"))
            return None
        parts = self.cluster(members)
        if parts.max() == 0:
            # With no triangle inequality, one medoid can be 0 from members that are far apart.
            parts[np.argmin(silhouettes[members])] = 1
        self.history.append(
            Step("split", sizes, n_clusters + int(parts.max()), "negative silhouette")
        )
        return parts

    def record_pair(
        self,
        action: Literal["merge", "refusal"],
        pair: "Pair",
        n_clusters: int,
        reason: str,
        **figures: Any,
    ) -> None:
        # The core's sums are in a unit of its own.
        with np.errstate(over="ignore"):
            inside, outside = np.ldexp(
                [pair.avg_d_in, pair.avg_d_out], self.source.unit_exponent
            ).tolist()
        self.history.append(
            Step(action, pair.sizes, n_clusters, reason, inside, outside, **figures)
        )


class Pair(NamedTuple):
    first: int
    second: int
    sizes: tuple[int, int]
    avg_d_in: float
    avg_d_out: float


def average_distances(
    first: Integers | int, second: Integers, sizes: Integers, totals: Floats, merged_totals: Floats
) -> tuple[Floats, Floats]:
    """AvgDin and AvgDout of pairs, from each medoid's summed distance to its cluster."""
    weighted = sizes * totals / np.maximum(sizes - 1, 1)
    merged_sizes = sizes[first] + sizes[second]
    return (weighted[first] + weighted[second]) / merged_sizes, merged_totals / (merged_sizes - 1)


def passes(avg_d_in: Floats, avg_d_out: Floats, delta: float, tie: float) -> Any:
    """Whether AvgDout < delta x AvgDin, by more than rounding."""
    with np.errstate(over="ignore", invalid="ignore"):
        return avg_d_out < delta * avg_d_in * (1 - tie)


def members_by_cluster(labels: Integers) -> dict[int, Integers]:
    order = np.argsort(labels, kind="stable")
    clusters, starts = np.unique(labels[order], return_index=True)
    return dict(zip(clusters.tolist(), np.split(order, starts[1:]), strict=True))
