"""The one rule for outliers: a value is far if it lies well beyond the bulk of its column, unless
it belongs to a tight group of more than a handful of rows."""

import math

import numpy as np

from .. import _thresholds as thresholds
from .._types import Booleans, Floats, Integers


def handful(n_rows: int) -> int:
    """The fewest rows that can be a cluster: one in 150, but from 3 to 8, and 2 in a tiny table."""
    return min(max(math.ceil(n_rows / 150), 2 + (n_rows >= 20)), thresholds.HANDFUL)


def find_limits(values: Floats) -> tuple[Floats, Floats]:
    """For each column, the lowest and the highest value that is not far. NaN is skipped."""
    ordered = np.sort(np.array(values.T, order="C"), axis=1).astype(np.float64, copy=False)
    counts, limits = (~np.isnan(ordered)).sum(axis=1), np.empty((2, len(ordered)))
    with np.errstate(over="ignore", invalid="ignore"):
        for count in set(counts.tolist()):
            limits[:, counts == count] = _limits_of(ordered[counts == count, :count])
        low, high = limits.astype(values.dtype)
        for row in _far_copies(values, low, high):
            low, high = np.minimum(low, row), np.maximum(high, row)
    return low, high


def inliers(far: Booleans) -> Booleans:
    """The rows without a far cell. In a wide table too many have one, and then all rows count."""
    outliers = np.asarray(far.any(axis=1))
    return ~outliers if outliers.mean() <= 2.5 * thresholds.TAIL else np.ones(len(far), bool)


def far_groups(values: Floats, sampled: Integers) -> Integers:
    """Some rows of each tight group beyond a void that is too small to show in a sample."""
    (low, high), found = find_limits(values[sampled]), [sampled[:0]]
    with np.errstate(over="ignore", invalid="ignore"):
        rows = np.flatnonzero(((values < low) | (values > high)).any(axis=1))
        for column, limits in zip(values[rows].T, np.array([low, high], float).T, strict=True):
            for beyond in (limits[0] - column, column - limits[1]):
                order = np.flatnonzero(beyond > 0)[np.argsort(beyond[beyond > 0], kind="stable")]
                # The limits are about two bulks apart. In a long tail no gap doubles the distance.
                bulks = 2 * beyond[order] / np.ptp(limits)
                voids = np.flatnonzero(bulks > 2 * np.append(0.5, bulks[:-1]))
                for group in np.split(np.arange(len(order)), voids)[1:]:
                    if (
                        len(group) >= thresholds.HANDFUL
                        and 0 < np.ptp(bulks[group]) < bulks[group[0]]
                    ):
                        found.append(rows[order[group[:: -(-len(group) // 40)]]])
    return np.concatenate(found)


def _limits_of(ordered: Floats) -> Floats:
    """For each sorted line, a margin beyond its bulk and beyond all its tight groups."""
    count, size = ordered.shape[1], handful(ordered.shape[1])
    none, tail = np.array([[-math.inf], [math.inf]]), int(thresholds.TAIL * count)
    if tail < 2:
        return none
    low, high = ordered[:, tail], ordered[:, -1 - tail]
    bulk, firsts, lasts = high - low, ordered[:, : 1 - size], ordered[:, size - 1 :]
    # A run of one value, such as -999, is a code and no group.
    tight = (lasts - firsts <= thresholds.TIGHT * bulk[:, None]) & (lasts > firsts)
    low = np.minimum(low, firsts.min(axis=1, where=tight, initial=math.inf))
    high = np.maximum(high, lasts.max(axis=1, where=tight, initial=-math.inf))
    # The range of fewer than about 150 values is less sure, so their margin is wider.
    margin = np.maximum(bulk / 2, (high - low) / 4) * max(1, 12 / math.sqrt(count))
    return np.where(bulk > 0, [low - margin, high + margin], none)


def _far_copies(values: Floats, low: Floats, high: Floats) -> list[Floats]:
    """Far rows that are repeated whole. A code fills one cell of rows that differ elsewhere."""
    far, reach = (values < low) | (values > high), thresholds.CODE_DISTANCE * (high - low) / 2
    rows = values[
        far.any(axis=1) & ((low - reach <= values) & (values <= high + reach)).all(axis=1)
    ]
    if values.shape[1] < 2 or len(rows) < handful(len(values)):
        return []
    return [
        row
        for row, count in zip(*np.unique(rows, axis=0, return_counts=True), strict=True)
        if count >= handful(len(values)) and count == (far & (values == row)).any(axis=1).sum()
    ]
