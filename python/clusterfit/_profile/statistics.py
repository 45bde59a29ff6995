"""The quartiles, means and commonest levels of one cluster."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._input.levels import Levels
from .._types import Floats, Integers
from .tables import DenseTable, SparseTable, time_after

_QUANTILES = {"median": 0.5, "lower_quartile": 0.25, "upper_quartile": 0.75}
STATISTICS = (*_QUANTILES, "mean")


def describe_cluster(
    table: DenseTable | SparseTable, rows: Integers, columns: Integers
) -> tuple[NDArray[Any], NDArray[Any], Floats]:
    """For each of the columns: the statistics, the commonest level, and its share."""
    statistics: NDArray[Any] = np.full((len(STATISTICS), len(columns)), np.nan)
    has_numbers = [position not in table.levels for position in columns.tolist()]
    statistics[:, has_numbers] = _statistics(table.block(rows, columns[has_numbers]))
    commonest, shares = np.full(len(columns), None), np.full(len(columns), np.nan)
    if table.origins:
        statistics = statistics.astype(object)
    for place, position in enumerate(columns.tolist()):
        if position in table.origins:
            origin = table.origins[position]
            statistics[:, place] = [time_after(origin, steps) for steps in statistics[:, place]]
        elif position in table.levels:
            commonest[place], shares[place] = _commonest(table.levels[position], rows)
        elif position in table.flags and not np.isnan(true := statistics[-1, place]):
            commonest[place] = table.flags[position](true >= 0.5)
            shares[place] = max(true, 1 - true)
    return statistics, commonest, shares


def _statistics(ordered: Floats) -> Floats:
    """Of each line of a block, which is overwritten. `np.nanquantile` would loop over them."""
    ordered.sort(axis=1)
    # Gaps are sorted last.
    present = ~np.isnan(ordered) if np.isnan(ordered[:, -1]).any() else np.True_
    counts = present.sum(axis=1) if present.ndim else np.full(len(ordered), ordered.shape[1])
    counts = counts[:, None]
    ranks = np.maximum(counts - 1, 0) * np.array(list(_QUANTILES.values()))
    below, above = (
        np.take_along_axis(ordered, rounded(ranks).astype(np.intp), axis=1)
        for rounded in (np.floor, np.ceil)
    )
    with np.errstate(all="ignore"):
        between = np.where(below == above, below, below * (1 - ranks % 1) + above * (ranks % 1))
        ordered /= counts
        means = np.where(counts[:, 0], ordered.sum(axis=1, where=present), np.nan)
    return np.vstack([between.T, means])


def _commonest(levels: Levels, rows: Integers) -> tuple[Any, float]:
    """Of equally common levels, the one that comes first among the rows."""
    codes = levels.codes[rows]
    codes = codes[codes >= 0]
    if not len(codes):
        return None, np.nan
    counts = np.bincount(codes)
    commonest = np.flatnonzero(counts == counts.max())
    code = commonest[0] if len(commonest) == 1 else codes[np.isin(codes, commonest).argmax()]
    return levels.distinct[code], counts[code] / len(codes)
