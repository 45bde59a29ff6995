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
    table: DenseTable | SparseTable, rows: Integers, columns: Integers, copies: Floats | None
) -> tuple[NDArray[Any], NDArray[Any], Floats]:
    """For each of the columns: the statistics, the commonest level, and its share."""
    own = None if copies is None else copies[rows]
    statistics: NDArray[Any] = np.full((len(STATISTICS), len(columns)), np.nan)
    has_numbers = [position not in table.levels for position in columns.tolist()]
    block = table.block(rows, columns[has_numbers])
    statistics[:, has_numbers] = _statistics(block) if own is None else _weighted(block, own)
    commonest, shares = np.full(len(columns), None), np.full(len(columns), np.nan)
    if table.origins:
        statistics = statistics.astype(object)
    for place, position in enumerate(columns.tolist()):
        if position in table.origins:
            origin = table.origins[position]
            statistics[:, place] = [time_after(origin, steps) for steps in statistics[:, place]]
        elif position in table.levels:
            commonest[place], shares[place] = _commonest(table.levels[position], rows, own)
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


def _weighted(block: Floats, copies: Floats) -> Floats:
    """What `_statistics` would give if each row were repeated so many times."""
    statistics = np.full((len(STATISTICS), len(block)), np.nan)
    for line, values in enumerate(block):
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        if not len(order):
            continue
        ordered, reached = values[order], np.cumsum(copies[order])
        ranks = max(reached[-1] - 1, 0) * np.array(list(_QUANTILES.values()))
        # The mean over one row's worth of weight, which spans two values at most.
        places = reached.searchsorted(ranks, "right").clip(max=len(order) - 1)
        shares = (ranks + 1 - reached[places]).clip(0, 1)
        below, above = ordered[places], ordered.take(places + 1, mode="clip")
        with np.errstate(all="ignore"):
            between = below * (1 - shares) + above * shares
            statistics[:-1, line] = np.where((shares == 0) | (below == above), below, between)
            statistics[-1, line] = (ordered * (copies[order] / reached[-1])).sum()
    return statistics


def _commonest(levels: Levels, rows: Integers, copies: Floats | None) -> tuple[Any, float]:
    """Of equally common levels, the one that comes first among the rows."""
    codes = levels.codes[rows]
    codes, copies = codes[codes >= 0], None if copies is None else copies[codes >= 0]
    if not len(codes):
        return None, np.nan
    counts = np.bincount(codes, copies)
    commonest = np.flatnonzero(counts == counts.max())
    code = commonest[0] if len(commonest) == 1 else codes[np.isin(codes, commonest).argmax()]
    return levels.distinct[code], counts[code] / counts.sum()
