"""The feature subsets that a vote may choose among."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from .._data import Kind
from .._input.options import as_count, as_list

Subset: TypeAlias = tuple[int, ...]

#: No search goes through more candidates than this.
MOST_CANDIDATES = 2_000_000


@dataclass(frozen=True)
class Subsets:
    """Those that are `listed`, or else all of `columns` in a range of sizes."""

    columns: Subset
    smallest: int
    largest: int
    listed: tuple[Subset, ...] | None = None

    @classmethod
    def read(cls, kind: Kind, min_features: Any, max_features: Any, subsets: Any) -> "Subsets":
        columns = tuple(range(kind.n_columns))
        smallest = as_count(min_features, "min_features")
        largest = len(columns) if max_features is None else as_count(max_features, "max_features")
        if subsets is not None:
            given = as_list(subsets, "subsets", MOST_CANDIDATES)
            return cls.of([_read_subset(subset, kind) for subset in given])
        if smallest > len(columns):
            raise ValueError(f"min_features is {smallest}, but X has {len(columns)} feature(s)")
        if smallest > largest:
            raise ValueError(f"min_features is {smallest}, above max_features, which is {largest}")
        return cls(columns, smallest, min(largest, len(columns)))

    @classmethod
    def of(cls, subsets: Sequence[Subset]) -> "Subsets":
        sizes = [len(subset) for subset in subsets]
        columns = tuple(sorted(set().union(*subsets)))
        return cls(columns, min(sizes), max(sizes), tuple(dict.fromkeys(subsets)))

    def count(self) -> int:
        if self.listed is not None:
            return len(self.listed)
        # Sizes past these add nothing that matters to a count this large, and take long to add.
        sizes = range(self.smallest, min(self.largest, self.smallest + 200) + 1)
        return sum(math.comb(len(self.columns), size) for size in sizes)

    def __iter__(self) -> Iterator[Subset]:
        if self.listed is not None:
            yield from self.listed
            return
        for size in range(self.smallest, self.largest + 1):
            yield from combinations(self.columns, size)

    def __contains__(self, subset: Subset) -> bool:
        """Of a subset of `columns`."""
        if self.listed is not None:
            return subset in self.listed
        return self.smallest <= len(subset) <= self.largest

    def without(self, columns: set[int]) -> "Subsets":
        """For subsets that are not listed."""
        kept = tuple(column for column in self.columns if column not in columns)
        return replace(self, columns=kept, largest=min(self.largest, len(kept)))

    def check_affordable(self, n_counts: int) -> None:
        total = self.count() * n_counts
        if total > MOST_CANDIDATES:
            shown = f"{total:,}" if total < 10**30 else "more than 10^30"
            raise ValueError(
                f"the vote would have {shown} candidates, and its limit is {MOST_CANDIDATES:,}; "
                "lower max_features, list the subsets, try fewer n_clusters, "
                'or let method="robust" search the columns'
            )


def _read_subset(subset: Any, kind: Kind) -> Subset:
    positions = set()
    for column in as_list(subset, "each of subsets", kind.n_columns):
        if isinstance(column, bool | np.bool_):
            raise ValueError("each of subsets must list column names or numbers, not be a mask")
        if kind.names is not None and column in kind.names:
            positions.add(kind.names.index(column))
        elif isinstance(column, int | np.integer) and 0 <= column < kind.n_columns:
            positions.add(int(column))
        else:
            known = list(kind.names) if kind.names else f"0 to {kind.n_columns - 1}"
            raise ValueError(f"subsets names the column {column!r}, but the columns are {known}")
    return tuple(sorted(positions))
