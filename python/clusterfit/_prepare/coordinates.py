"""A sample of any kind of data as standardised columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from .._data import Dataset, Scaling
from .._input.sparse import SparseRows
from .._types import Booleans, Floats
from .landmarks import embed, lattice_blur
from .outliers import find_limits
from .randomness import generator
from .sample import Sample, dense_if_narrow
from .ties import number_by_frequency, spread_dummies, spread_ties

#: Of sparse rows, the most frequent columns are made dense, up to so many values.
_DENSE_VALUES = 2**23


def goes_by_columns(data: Dataset) -> bool:
    """Whether rows are near if their values are, so that gaps and outliers show in the columns."""
    by_values = data.kind.metric.columns in ("quantities", "levels", "mixed")
    return data.is_table and (by_values or data.kind.learns_from_rows)


def limits_of_quantities(data: Dataset) -> tuple[Floats, Floats]:
    """The limits of a table's columns. No category is far from another."""
    (low, high), categorical = find_limits(data.values), data.kind.categorical()
    low[categorical], high[categorical] = -np.inf, np.inf
    return low, high


@dataclass(frozen=True, eq=False)
class Coordinates:
    #: The rows of the sample, under the user's metric.
    data: Dataset
    #: Those as columns with a variance of 1, with far cells clipped and gaps filled. One-hot
    #: columns are spread after that, which makes them wider.
    values: Floats
    far: Booleans
    #: What took the clipped values there.
    scaling: Scaling
    #: The width of each column under the metric, as a power of 2; -inf for one that does not count.
    log_units: Floats
    #: For a column's number, what spreads its ties. It is computed when it is first needed.
    moves: Callable[[int], Floats]
    #: Whether the rows were brought to length one, because only their direction counts.
    are_directions: bool
    #: For rows that are mostly zeros: which cells are not. See `words.py`.
    words: Booleans | None = None

    @classmethod
    def of(cls, data: Dataset, sample: Sample) -> Coordinates:
        """`data` holds the rows of `sample`. Its Euclidean distances become near the metric's."""
        metric = data.kind.metric
        data = dense_if_narrow(data)
        if goes_by_columns(data):
            return cls.of_columns(data, sample)
        if metric.columns in ("unknown", "fixed") or metric.name == "sqcorrelation":
            values, far_rows = embed(data)
            blur = 0 if sample.are_points else lattice_blur(data, values)
            values, far = _clipped(values + blur, find_limits(values))
            return cls._standardised(data, values, far | far_rows[:, None], sample)

        values, lengths = _as_columns(data)
        if metric.columns in ("directions", "flags"):
            found = cls._standardised(
                data, values, np.zeros((len(values), 1), bool), sample, lengths=lengths
            )
        else:
            found = cls._standardised(data, *_clipped(values, find_limits(values)), sample)
        words = values != 0
        return replace(found, words=words) if words.mean() < 0.5 else found

    @classmethod
    def of_columns(cls, data: Dataset, sample: Sample, far: Booleans | None = None) -> Coordinates:
        """The columns of a table themselves. `far` marks the cells that are already clipped."""
        values, categorical = data.values, data.kind.categorical()
        if sample.are_points:
            # A few points have no bulk for any of them to be far from.
            far = np.zeros(values.shape, bool)
        elif far is None:
            values, far = _clipped(values, limits_of_quantities(data))
        values, random, far = (
            np.array(values, np.float64, order="F"),
            generator(),
            far | np.isnan(values),
        )
        for number in np.flatnonzero(categorical | np.isnan(values).any(axis=0)):
            column, missing = values[:, number], np.isnan(values[:, number])
            column[missing] = 0 if missing.all() else random.choice(column[~missing], missing.sum())
            if categorical[number]:
                column[:] = number_by_frequency(column)
        found = cls._standardised(data, values, far, sample)
        # Categories have no unit, and some metrics take the units out; all columns then count
        # alike.
        if categorical.any() or (data.kind.learns_from_rows and data.kind.is_numeric):
            found.log_units[np.isfinite(found.log_units)] = 0
        if (weights := data.kind.metric.options.get("w")) is not None and len(weights) == len(
            categorical
        ):
            found.log_units[weights == 0] = -np.inf
        dummies = [] if sample.are_points else spread_dummies(found.values, random)
        return replace(found, moves=lambda column: found.moves(column) * (column not in dummies))

    @classmethod
    def _standardised(
        cls,
        data: Dataset,
        values: Floats,
        far: Booleans,
        sample: Sample,
        lengths: Floats | None = None,
    ) -> Coordinates:
        """Given `lengths`, each row is divided by its own, after its ties have been spread."""
        factors = np.ones(len(values)) if lengths is None else 1 / np.where(lengths > 0, lengths, 1)
        # An exact change of unit first, so that no difference overflows.
        scaled = np.multiply(values, factors[:, None], dtype=np.float64, order="F")
        exponents = np.frexp(np.maximum(scaled.max(axis=0), -scaled.min(axis=0)))[1]
        np.ldexp(scaled, -exponents, out=scaled)
        centers, varies = scaled.mean(axis=0), np.ptp(scaled, axis=0) > 0
        if data.is_table and values.shape[1] == data.kind.n_columns:
            varies[sample.row_numbers] = False
        scaled -= centers
        spreads = np.where(varies, np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(scaled)), 1)
        scaled *= varies / spreads
        far = np.broadcast_to(far, scaled.shape)

        @cache
        def moves(column: int) -> Floats:
            # The same for any seed, so that a table has one answer.
            random, near, found = generator(column + 1), ~far[:, column], np.zeros(len(scaled))
            if sample.are_points:
                return random.normal(0, 1e-3, len(scaled))
            if near.any() and varies[column]:
                exact = np.ldexp(values[near, column] * factors[near].min(), -exponents[column])
                found[near] = spread_ties(exact, random) * factors[near] / factors[near].min()
            return found / float(spreads[column])

        log_units = np.where(varies, exponents + np.log2(spreads), -np.inf)
        scaling = Scaling(exponents.astype(np.intp), centers, spreads)
        return cls(data, scaled, far, scaling, log_units, moves, lengths is not None)

    def smooth(self, column: int) -> Floats:
        """A column with its ties spread."""
        values: Floats = self.values[:, column] + self.moves(column)
        return values


def _clipped(values: Floats, limits: tuple[Floats, Floats]) -> tuple[Floats, Booleans]:
    return values.clip(*limits), (values < limits[0]) | (values > limits[1])


def _as_columns(data: Dataset) -> tuple[Floats, Floats]:
    """Dense columns for sparse rows, directions, flags or amounts, and the length of each row."""
    metric, rows = data.kind.metric, data.values
    values = rows.values if isinstance(rows, SparseRows) else rows
    values = (
        values != 0 if metric.columns == "flags" else values / (np.abs(values).max(initial=0) or 1)
    )
    # Roots of amounts, as in Hellinger's distance, make a difference count relative to their size.
    values = np.sign(values) * np.sqrt(np.abs(values)) if metric.columns == "amounts" else values
    values = values.astype(np.float64, copy=False)
    if not isinstance(rows, SparseRows):
        values = (
            values - values.mean(axis=1, keepdims=True) if metric.name == "correlation" else values
        )
        return values, np.linalg.norm(values, axis=1)
    owners = np.repeat(np.arange(len(rows)), np.diff(rows.starts))
    _, places, counts = np.unique(rows.columns, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))[places]
    dense = np.zeros((len(rows), np.clip(len(counts), 1, _DENSE_VALUES // len(rows))), order="F")
    kept = ranks < dense.shape[1]
    dense[owners[kept], ranks[kept]] = values[kept]
    return dense, np.sqrt(np.bincount(owners, values**2, len(rows)))
