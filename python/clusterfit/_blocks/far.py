"""A sample that also holds the far rows, which are often too rare to be drawn.

A second pass finds the rows beyond the limits of a plain sample. There may be any number of them,
so they are divided into strata by where they lie, and a few random rows of each stratum are kept.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import _core as core
from .._input.arrays import flat
from .._input.blocks import block_height
from .._input.containers import is_frame
from .._input.tables import as_table
from .._prepare.outliers import far_groups, find_limits
from .._types import Data, Floats, Integers
from .rows import Block, Rows
from .sample import Picked, draw

#: Enough to show that a stratum is a tight group, and where its centre is.
_ROWS_OF_A_STRATUM = 64
#: Fewer are kept of each if the strata are so many that they would fill this share of a block.
_SHARE_OF_A_BLOCK = 16
#: The limits are quantiles, for which so many rows are plenty.
_ROWS_FOR_LIMITS = 8192
#: More than the exponents that a float has.
_OCTAVES = 4096


@dataclass(frozen=True)
class _Far:
    #: Together, the rows of a stratum stand for its whole weight.
    picked: Picked
    strata: Integers
    #: Random. The rows with the lowest are kept.
    keys: Floats


def draw_weighted(rows: Rows, size: int, seed: int) -> Picked:
    """For a fit that takes `stands_for` as weights, which keep the far rows from biasing it."""
    sample = draw(rows, size, seed)
    if (found := _search(rows, sample, seed)) is None:
        return sample
    far, limits = found
    positions, strata = _strata(_numbers(sample.X), limits)
    is_new = ~np.isin(far.picked.numbers, sample.numbers)
    both = Picked.joined([sample, far.picked[np.flatnonzero(is_new)]])
    assert both.stands_for is not None
    # The far rows that were drawn join those that were kept in standing for their stratum.
    positions = np.append(positions, np.arange(len(sample.numbers), len(both.numbers)))
    distinct, strata = np.unique(np.append(strata, far.strata[is_new]), return_inverse=True)
    masses = np.bincount(distinct.searchsorted(far.strata), far.picked.stands_for, len(distinct))
    stands_for = both.stands_for.copy()
    stands_for[positions] = _shared(
        masses.astype(np.float64), strata, _own_weights(both)[positions]
    )
    return replace(both, stands_for=stands_for)[np.argsort(both.numbers)]


def draw_with_groups(rows: Rows, size: int, seed: int) -> Picked:
    """For a fit that looks for structure. Only far rows that form a group are added."""
    sample = draw(rows, size, seed)
    if (found := _search(rows, sample, seed)) is None:
        return sample
    far = found[0].picked
    both = Picked.joined([sample, far[np.flatnonzero(~np.isin(far.numbers, sample.numbers))]])
    drawn = np.arange(len(sample.numbers))
    kept = both[np.union1d(drawn, far_groups(_numbers(both.X), drawn[:: _step(len(drawn))]))]
    return kept[np.argsort(kept.numbers)]


def _search(rows: Rows, sample: Picked, seed: int) -> tuple[_Far, Floats] | None:
    """None if no row is far, or if the table has no numbers."""
    try:
        values = _numbers(sample.X)
    except (TypeError, ValueError):
        return None
    limits = np.array(find_limits(values[:: _step(len(values))]), np.float64)
    # Where nearly all values are equal, whatever the sample lacks is far.
    extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)], np.float64)
    limits = np.where(np.isfinite(limits), limits, extremes)
    most = max(block_height(rows.width) // _SHARE_OF_A_BLOCK, _ROWS_OF_A_STRATUM)
    far = rows.reduce(partial(_far_rows, limits, seed, most), partial(_merged, most))
    return (far, limits) if len(far.strata) else None


def _step(n_rows: int) -> int:
    return -(-n_rows // _ROWS_FOR_LIMITS)


def _numbers(X: Data) -> Floats:
    """Of a mixed table, only the columns that hold numbers."""
    is_mixed = is_frame(X) and X.shape[1] > 1
    return as_table(X.select_dtypes("number") if is_mixed else X).values


def _strata(values: Floats, limits: Floats) -> tuple[Integers, Integers]:
    """The far rows, and for each a number that stands for the column in which it is farthest, for
    the side, and for its distance to within a factor of two."""
    low, high = limits
    positions = core.rows_beyond(flat(values), low=flat(low), high=flat(high))
    far = values[positions]
    with np.errstate(all="ignore"):
        width = np.where(high > low, high - low, 1)
        beyond = np.nan_to_num(np.maximum(low - far, far - high) / width, nan=-1)
    cells = np.arange(len(far)), beyond.argmax(axis=1)
    sides = 2 * cells[1] + (far[cells] > high[cells[1]])
    return positions, sides * _OCTAVES + np.frexp(1 + beyond[cells])[1]


def _far_rows(limits: Floats, seed: int, most: int, block: Block) -> _Far:
    positions, strata = _strata(_numbers(block.X), limits)
    if block.weights is not None:
        counts = block.weights[positions] > 0
        positions, strata = positions[counts], strata[counts]
    picked = Picked.of(block, positions)
    keys = np.random.default_rng([seed, block.first]).random(len(positions))
    return _merged(most, [_Far(replace(picked, stands_for=_own_weights(picked)), strata, keys)])


def _merged(most: int, parts: list[_Far]) -> _Far:
    picked = Picked.joined([part.picked for part in parts])
    keys = np.concatenate([part.keys for part in parts])
    names, strata = np.unique(np.concatenate([part.strata for part in parts]), return_inverse=True)
    order = np.lexsort((keys, strata))
    ranks = np.arange(len(order)) - strata[order].searchsorted(strata[order])
    kept = np.sort(order[ranks < np.clip(most // max(len(names), 1), 1, _ROWS_OF_A_STRATUM)])
    masses = np.bincount(strata, picked.stands_for).astype(np.float64)
    stands_for = _shared(masses, strata[kept], _own_weights(picked)[kept])
    return _Far(replace(picked[kept], stands_for=stands_for), names[strata[kept]], keys[kept])


def _own_weights(picked: Picked) -> Floats:
    return np.ones(len(picked.numbers)) if picked.weights is None else picked.weights


def _shared(masses: Floats, strata: Integers, weights: Floats) -> Floats:
    """The mass of each stratum, shared among its rows by their weights."""
    shares: Floats = weights / np.bincount(strata, weights)[strata] * masses[strata]
    return shares
