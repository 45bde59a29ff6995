"""Interval patterns, such as {"A3": (35, 37)} with an expected support: distances and summaries."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ._data import Dataset, Metric
from ._data.numeric import Numeric
from ._input.arrays import allocate
from ._input.options import as_number
from ._input.patterns import Intervals, Pattern, read_patterns
from ._results import Labelled, saved_as
from ._sfc import Step
from ._sfc.interface import check_options, run_sfc
from ._sfc.result import at_edge, remarks
from ._sfc.steps import members_by_cluster
from ._types import Count, Data, Floats, Integers, RandomState


@saved_as(
    "pattern_summary", "medoid medoid_index size ranges min_support max_support max_attributes"
)
@dataclass(frozen=True)
class PatternSummary:
    """What the patterns of one cluster have in common.

    Attributes
    ----------
    medoid
        The pattern with the least summed distance to the others.
    medoid_index
        Its position among the patterns.
    size
        The number of patterns.
    ranges
        For each attribute of any member, the lowest and the highest end.
    min_support, max_support
        The range of the members' supports.
    max_attributes
        The most attributes in one member.
    """

    medoid: Intervals
    medoid_index: int
    size: int
    ranges: Intervals
    min_support: float
    max_support: float
    max_attributes: int


@saved_as("pattern_summaries", "labels summaries quality silhouette structure_found history")
@dataclass(frozen=True, eq=False, repr=False)
class PatternSummaries(Labelled):
    """Patterns, grouped by SFC.

    Attributes
    ----------
    labels
        The position in `summaries` of each pattern's cluster.
    summaries
        A `PatternSummary` for each cluster.
    quality
        The total distance to the medoids times the number of clusters. Lower is better.
    silhouette
        Each pattern's silhouette.
    structure_found, history
        As in `SFCResult`.
    """

    labels: Integers
    summaries: tuple[PatternSummary, ...]
    quality: float
    silhouette: Floats
    structure_found: bool | None
    history: tuple[Step, ...]

    @property
    def n_clusters(self) -> int:
        """The number of summaries."""
        return len(self.summaries)

    @property
    def at_edge(self) -> bool:
        """As in `SFCResult`: whether a larger `xi` may find more summaries."""
        return at_edge(self.n_clusters, self.structure_found, self.history)

    def __repr__(self) -> str:
        return (
            f"PatternSummaries(patterns={len(self.labels)}, summaries={len(self.summaries)}, "
            f"quality={self.quality:.6g})"
        ) + remarks(self.n_clusters, self.structure_found, self.history)


def pattern_distances(
    patterns: Iterable[Pattern] | Data, supports: ArrayLike | str, *, w: float = 0.5
) -> Floats:
    """The matrix of w·|s1 - s2| / max(s1, s2) + (1 - w)·appearance.

    Appearance is the mean, over the attributes of either pattern, of 1 where only one has it, and
    else of 1 - overlap / the shorter length. Distinct patterns can be 0 apart.

    Parameters
    ----------
    patterns
        Mappings from attributes to intervals, each `(low, high)` or a `pandas.Interval`. Or a table
        with a row for each pattern, and for each attribute a column of intervals or two columns
        such as `A_low` and `A_high` (or `lo` and `hi`, `lower` and `upper`, `min` and `max`, `left`
        and `right`). A gap means that the pattern lacks the attribute. Other columns are not read.
    supports
        Each pattern's expected support, or the name of the table's column that holds it.
    w
        The weight of the support, from 0 to 1.

    Examples
    --------
    >>> cf.pattern_distances([{"A": (0, 4)}, {"A": (2, 6)}], [100, 80], w=0.5).round(2)
    array([[0.  , 0.35],
           [0.35, 0.  ]])
    """
    return _dataset(*read_patterns(patterns, supports), w).distances()


def summarize_patterns(
    patterns: Iterable[Pattern] | Data,
    supports: ArrayLike | str,
    n_clusters: Count | Iterable[Count] | None = None,
    *,
    w: float = 0.5,
    method: Literal["robust", "published"] = "robust",
    xi: float | None = None,
    delta: float | None = None,
    min_split_size: Count = 2,
    random_state: RandomState = 0,
    progress: bool | None = None,
) -> PatternSummaries:
    """Group patterns by `sfc` under `pattern_distances`, and describe each group.

    Parameters
    ----------
    patterns, supports, w
        As in `pattern_distances`. Its distance has no units, so there is nothing to scale.
    n_clusters
        The count or counts of summaries that the result may have, such as `range(5, 21)`.
    method, xi, delta, min_split_size, random_state, progress
        As in `sfc`.

    Examples
    --------
    >>> patterns = [{"A": (0, 4)}, {"A": (1, 5)}, {"B": (7, 9)}, {"B": (7, 8)}]
    >>> [summary.ranges for summary in cf.summarize_patterns(patterns, [9, 8, 9, 7]).summaries]
    [{'A': (0.0, 5.0)}, {'B': (7.0, 9.0)}]
    """
    options = check_options(method, n_clusters, xi, delta, min_split_size, random_state, progress)
    intervals, expected = read_patterns(patterns, supports)
    data = _dataset(intervals, expected, w)
    found = run_sfc(data, method, options)
    summaries, total = [], 0.0
    for label, members in members_by_cluster(found.labels).items():
        medoid = found.medoids[label : label + 1]
        total += float(data.distances(medoid, members).sum())
        summaries.append(_summarise(intervals, expected, members, int(medoid[0])))
    return PatternSummaries(
        labels=found.labels,
        summaries=tuple(summaries),
        quality=total * len(summaries),
        silhouette=found.silhouette,
        structure_found=found.structure_found,
        history=found.history,
    )


def _summarise(
    patterns: list[Intervals], supports: Floats, members: Integers, medoid: int
) -> PatternSummary:
    ranges: Intervals = {}
    for member in members:
        for attribute, (low, high) in patterns[member].items():
            lowest, highest = ranges.get(attribute, (low, high))
            ranges[attribute] = min(low, lowest), max(high, highest)
    return PatternSummary(
        medoid=patterns[medoid],
        medoid_index=medoid,
        size=len(members),
        ranges=ranges,
        min_support=float(supports[members].min()),
        max_support=float(supports[members].max()),
        max_attributes=max(len(patterns[member]) for member in members),
    )


def _dataset(patterns: list[Intervals], supports: Floats, w: float) -> Dataset:
    """One row a pattern: its support, then both ends of every attribute, or NaN."""
    attributes = dict.fromkeys(attribute for pattern in patterns for attribute in pattern)
    columns = {attribute: 1 + 2 * position for position, attribute in enumerate(attributes)}
    values = allocate((len(patterns), 1 + 2 * len(columns)), np.float64)
    values[:, 0], values[:, 1:] = supports, np.nan
    for row, pattern in zip(values, patterns, strict=True):
        for attribute, interval in pattern.items():
            row[columns[attribute] : columns[attribute] + 2] = interval
    metric = Metric("_pattern", {"w": np.array([as_number(w, "w", 0, 1)])})
    return Dataset(Numeric(metric, values.shape[1], None), values)
