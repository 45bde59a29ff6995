"""Which rows of the data are looked at."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .. import _core as core
from .. import _thresholds as thresholds
from .._data import Dataset
from .._input.sparse import SparseRows
from .._types import Floats, Integers
from .copies import independent_rows
from .outliers import far_groups
from .randomness import draw, generator


class Sample(NamedTuple):
    """The rows that are scored, and among them those in which clusters are sought."""

    #: The numbers of the scored rows in the data, and their weights.
    scored: Integers
    weights: Floats | None
    #: These three are as in `Draws`, with positions in `scored`.
    rows: Integers
    unweighted: Integers | None
    are_points: bool
    #: The columns that only number the rows.
    row_numbers: list[int]

    @classmethod
    def of(cls, data: Dataset, weights: Floats | None, size: int, seed: int = 0) -> Sample:
        """With up to `size` independent rows, and the far groups that those would miss."""
        width = data.kind.n_columns
        if isinstance(data.values, SparseRows):
            width = len(data.values.values) // data.n_rows + 1
            weights = _without_empty_rows(data, weights)
        # All pairs of the scored rows take about as long as those of SCORED_ROWS rows of ten
        # columns.
        n_scored = max(int(thresholds.SCORED_ROWS * math.sqrt(min(10 / width, 1))), size)
        # Precomputed distances have all their pairs at hand already.
        scored, weights = (
            _at_most(data, weights, n_scored, seed)
            if data.kind.has_columns
            else (np.arange(data.n_rows), weights)
        )
        part = dense_if_narrow(data.take(scored))
        rows, unweighted, are_points, _ = independent_rows(
            part, np.ones(len(scored)) if weights is None else weights, size
        )
        if part.is_table and len(rows) >= size:
            rows = np.append(rows, np.setdiff1d(far_groups(part.values, rows), rows))
        return cls(scored, weights, rows, unweighted, are_points, _row_numbers(data))

    def without_weights(self) -> Sample | None:
        """None if the weights are so even that it would be much the same."""
        return None if self.unweighted is None else self._replace(rows=self.unweighted)

    def take(self, data: Dataset) -> Dataset:
        """The rows in which clusters are sought."""
        return data.take(self.scored[self.rows])


def sample_size(n_clusters: int) -> int:
    return max(thresholds.SAMPLE_ROWS, thresholds.ROWS_PER_CLUSTER * n_clusters)


def dense_if_narrow(data: Dataset) -> Dataset:
    """Sparse rows of few columns are a table like any other, whose ties must be spread."""
    is_narrow = isinstance(data.stored, SparseRows) and data.kind.n_columns <= thresholds.ALL_AXES
    return data.dense() if is_narrow else data


def _without_empty_rows(data: Dataset, weights: Floats | None) -> Floats | None:
    """Under cosine they have no direction, so they must not become a cluster."""
    empty = core.unfit_centers(data.source)
    kept = np.ones(data.n_rows) if weights is None else weights.copy()
    kept[empty] = 0
    return kept if len(empty) and kept.any() else weights


def _at_most(
    data: Dataset, weights: Floats | None, size: int, seed: int
) -> tuple[Integers, Floats | None]:
    rows = np.arange(data.n_rows) if weights is None else np.flatnonzero(weights)
    if len(rows) <= size:
        return rows, None if weights is None else weights[rows]
    rows = (
        rows[_lined_up(data.values, rows)] if data.is_table else generator(seed).permutation(rows)
    )
    shares = np.ones(len(rows)) if weights is None else weights[rows] / weights.max()
    drawn = rows[draw(np.cumsum(shares), size)]
    if data.is_table:
        rare = np.setdiff1d(far_groups(data.values, drawn), drawn)
        drawn = np.append(drawn, rare if weights is None else rare[weights[rare] > 0])
    rows, repeats = np.unique(drawn, return_counts=True)
    return rows, None if weights is None else repeats * (weights.sum() / len(drawn))


def _lined_up(values: Floats, rows: Integers) -> Integers:
    """The order of `rows` along a slanted line through up to 16 columns. Even steps in that order
    make a sample that is the same for any order of the table, and more even than a random one."""
    places, random = np.zeros(len(rows)), generator()
    with np.errstate(all="ignore"):
        for column in values.T[:: -(-values.shape[1] // 16)]:
            halves = column[rows].astype(np.float64) / 2
            low, high = np.fmin.reduce(halves), np.fmax.reduce(halves)
            places += random.uniform(1, 2) * np.fmax((halves - low) / (high - low), 0)
    return np.argsort(places)


def _row_numbers(data: Dataset) -> list[int]:
    """The columns of whole numbers that rise from each row to the next, unless all columns do."""
    if not data.is_table or data.n_rows < 20 or data.kind.metric.columns == "fixed":
        return []
    values = data.values
    found = np.flatnonzero((values[1:20] > values[:19]).all(axis=0)).tolist()
    found = [column for column in found if _counts_up(values[:, column], data.kind.is_numeric)]
    return found if len(found) < values.shape[1] else []


def _counts_up(column: Floats, has_own_unit: bool) -> bool:
    """Gower's columns come divided by their range, so there the least step is the unit."""
    with np.errstate(all="ignore"):
        steps = np.diff(column.astype(np.float64))
        units = column if has_own_unit else steps / steps.min()
        return bool(steps.min() > 0 and np.abs(units - units.round()).max() < 1e-3)
