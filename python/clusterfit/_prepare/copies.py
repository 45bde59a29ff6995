"""The one rule for copies and weights: a row is one piece of evidence, however often it comes.

The exception is a crowded lattice, such as that of two ratings. Rows there coincide by chance, and
their counts are all the evidence that there is.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _thresholds as thresholds
from .._data import Dataset
from .._types import Floats, Integers
from .randomness import draw, generator

#: What most rows are like is judged from so many.
_PROBES = 128
#: Weights are uneven if they are worth less than this share of their rows. A group of a third of
#: the rows gets there when it weighs about half as much as the others.
_EVEN_SHARE = 0.85


class Draws(NamedTuple):
    #: Drawn by weight. Only far copies, and the rows of discrete data, come more than once.
    rows: Integers
    #: Where weights or copies are uneven: the same without them, since `rows` then has few of the
    #: light ones.
    unweighted: Integers | None = None
    #: Whether the data is a few separate points, each repeated many times, or a crowded lattice.
    are_points: bool = False
    is_lattice: bool = False


def independent_rows(data: Dataset, weights: Floats, most: int) -> Draws:
    """Up to about `most` rows. A table is sorted first, so that its order has no say."""
    given = weights[weights > 0]
    rows, weights = _distinct(data, weights)
    data = _comparable(data)
    nearest = _nearest_distances(data, rows)
    is_lattice = len(rows) > 3 and _is_lattice(nearest[:, 0])
    are_points = not is_lattice and 2 <= len(rows) <= thresholds.FEW_POINTS
    # The two values of a single flag are steps like any others.
    are_points &= weights.min() >= thresholds.HANDFUL and len(rows) + data.kind.n_columns > 3
    if are_points or is_lattice:
        are_counts = are_points or np.all(weights == weights.round())
        size = weights.sum() if are_counts else _effective_size(given)
        # Cells that touch only at a corner leave a faint valley when their ties are spread, which
        # more rows than these would show.
        size = min(size, max(most // 4, len(rows)), most)
        return Draws(_drawn(rows, weights, int(size)), None, bool(are_points), is_lattice)
    rows, weights = _without_repeats(data, rows, weights, nearest)
    # With a floor, so that no sum below loses a row to underflow.
    weights = np.maximum(weights / weights.max(), 1e-100)
    size, n_distinct = min(_size_without_repeats(weights), most), min(len(rows), most)
    far = _far_copies(data, rows, weights, size)
    drawn = np.append(_drawn(rows, _capped(weights, size), size), far)
    if size >= _EVEN_SHARE * n_distinct:
        return Draws(drawn)
    return Draws(drawn, np.append(_drawn(rows, np.ones(len(rows)), n_distinct), far))


def _drawn(rows: Integers, weights: Floats, size: int) -> Integers:
    return rows[draw(np.cumsum(weights / weights.max()), size)]


def _capped(weights: Floats, size: int) -> Floats:
    """So that no row comes twice among `size` draws. Its repeats would look like a cluster."""
    # The heaviest rows get one draw each, and the others share the remaining draws by weight.
    remaining_draws, remaining_weights = np.arange(1, size + 1), np.sort(weights).cumsum()[-size:]
    return weights.clip(max=(remaining_weights / remaining_draws).min())


def _far_copies(data: Dataset, rows: Integers, weights: Floats, size: int) -> Integers:
    """The repeats of each heavy row that is farther from all light ones than those usually are from
    each other. It is a group, and without them would pass for an outlier."""
    repeats = (size * weights / weights.sum()).astype(np.intp)
    is_heavy = repeats >= thresholds.HANDFUL
    heavy: Integers = rows[is_heavy]
    light = rows[~is_heavy]
    if not len(heavy):
        return heavy
    probes = light[:: -(-len(light) // _PROBES)].copy()
    usual = np.median(data.distances(probes, probes, in_unit=True))
    is_far = data.distances(heavy, probes, in_unit=True).min(axis=1) > usual
    return heavy.repeat(is_far * (repeats[is_heavy] - 1))


def _distinct(data: Dataset, weights: Floats) -> tuple[Integers, Floats]:
    """One row of each set of copies, with the weight of all."""
    if data.is_table:
        # Sorting by every column of a wide table is slow, so the bits of the row stand in for most.
        cells = np.ascontiguousarray(data.values + 0.0)
        factors = generator().integers(2**31, size=cells.shape[1], dtype=f"u{cells.itemsize}") | 1
        rows = np.argsort(cells[:, 0])
        if not (cells[rows[1:], 0] > cells[rows[:-1], 0]).all():
            rows = np.lexsort((cells.view(factors.dtype) @ factors, *cells.T[:8][::-1]))
        ordered = data.values[rows]
        is_same = (ordered[1:] == ordered[:-1]) | (np.isnan(ordered[1:]) & np.isnan(ordered[:-1]))
        firsts = np.flatnonzero(np.append(True, ~is_same.all(axis=1)))
        rows, weights = rows[firsts], np.add.reduceat(weights[rows], firsts)
    else:
        rows = generator().permutation(data.n_rows)
        has_copies = not _nearest_distances(data, rows)[:, 0].all()
        rows, weights = (
            _merged(data, rows, weights[rows], 0) if has_copies else (rows, weights[rows])
        )
    return rows[weights > 0], weights[weights > 0]


def _comparable(data: Dataset) -> Dataset:
    """A table's columns on one scale, whatever their units, far values and gaps."""
    if not data.is_table:
        return data
    some = np.sort(np.nan_to_num(data.values[:: -(-data.n_rows // _PROBES)]) / 4, axis=0)
    low, high = some[len(some) // 10], some[-1 - len(some) // 10]
    widths = np.where(
        high > low, high - low, np.maximum(some[-1] - some[0], np.finfo(some.dtype).tiny)
    )
    with np.errstate(over="ignore"):
        values = np.nan_to_num((data.values / 4 - low) / widths).clip(-1e3, 1e3)
    return Dataset.euclidean(values)


def _nearest_distances(data: Dataset, rows: Integers) -> Floats:
    """From some of these rows to their five nearest others, or infinity where there are none."""
    probes = np.arange(0, len(rows), -(-len(rows) // _PROBES))
    distances = np.full((len(probes), len(rows) + 5), np.inf)
    distances[:, : len(rows)] = data.distances(rows[probes], rows, in_unit=True)
    distances[np.arange(len(probes)), probes] = np.inf
    return np.sort(np.partition(distances, 4, axis=1)[:, :5], axis=1)


def _is_lattice(nearest: Floats) -> bool:
    """Whether most rows have a neighbour one step away, which is the least distance there is."""
    low, high = np.sort(nearest)[[len(nearest) // 10, len(nearest) * 6 // 10]]
    return bool(high <= 1.001 * low)


def _without_repeats(
    data: Dataset, rows: Integers, weights: Floats, nearest: Floats
) -> tuple[Integers, Floats]:
    """Merges repeated measurements of one thing, if most rows come in sets of up to four."""
    if len(rows) < 30:
        return rows, weights
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.median(nearest[:, 1:4] / nearest[:, :3], axis=0)
    if not ratios.max() > thresholds.REPEAT_RATIO:
        return rows, weights
    within, beyond = np.median(nearest[:, ratios.argmax() + np.arange(2)], axis=0)
    return _merged(data, rows, weights, np.sqrt(within * beyond))


def _merged(
    data: Dataset, rows: Integers, weights: Floats, radius: float
) -> tuple[Integers, Floats]:
    """Each row gives its weight to the first that is within `radius` of it."""
    blocks = np.array_split(rows, -(-len(rows) // 256))
    firsts = [
        (data.distances(block, rows, in_unit=True) <= radius).argmax(axis=1) for block in blocks
    ]
    totals = np.bincount(np.concatenate(firsts), weights, len(rows)).astype(np.float64)
    return rows[totals > 0], totals[totals > 0]


def _size_without_repeats(weights: Floats) -> int:
    """The draws that take each row of the heavier half of the weight once, and the others in
    proportion. A handful of rows cannot be that half."""
    ordered = np.sort(weights)
    ordered = np.minimum(ordered, ordered[-min(thresholds.HANDFUL, len(ordered))])
    reached = np.cumsum(ordered)
    cap = ordered[reached.searchsorted(reached[-1] / 2)]
    return round(float((np.minimum(ordered, cap) / cap).sum()))


def _effective_size(weights: Floats) -> int:
    """Kish's: the number of rows of equal weight that would give a mean as precisely."""
    weights = weights / weights.max()
    return round(float(weights.sum() ** 2 / (weights @ weights)))
