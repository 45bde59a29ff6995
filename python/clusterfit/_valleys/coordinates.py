"""Data of any kind as a few columns of numbers that have a density."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .._data import Dataset, Scaling
from .._types import Booleans, Floats, Integers
from .embedding import embed
from .outliers import find_limits
from .randomness import generator
from .ties import number_by_frequency, spread_ties

#: More columns give way to their principal components, of which each needs some rows.
MOST_AXES = 16
_ROWS_PER_AXIS = 5
#: Principal components come from subspace iteration, which takes no step too long to interrupt.
_SUBSPACE = 3 * MOST_AXES
_ITERATIONS = 4
#: Rows with a far cell are left out, unless they are more than this share, as in a wide table.
_MOST_LEFT_OUT = 0.25
#: In standard deviations. Beyond this no label changes, and squares could overflow.
_FARTHEST = 1e6


def is_table(data: Dataset) -> bool:
    """Whether the values are a dense array of floats, rows by columns."""
    values = data.values
    dense = isinstance(values, np.ndarray) and values.ndim == 2 and values.dtype.kind == "f"
    return dense and data.kind.has_columns


def goes_by_columns(data: Dataset) -> bool:
    """Whether rows are near if their values are, so that gaps and outliers show in the columns."""
    return is_table(data) and data.kind.metric.columns in ("quantities", "levels", "mixed")


@dataclass(frozen=True, eq=False)
class Axes:
    """Maps rows to the coordinates that mixtures are fitted in."""

    scaling: Scaling
    #: Columns by axes, or None if the columns are the axes.
    basis: Floats | None

    def apply(self, values: Floats) -> Floats:
        standard = self.scaling.apply(values.astype(np.float64)).clip(-_FARTHEST, _FARTHEST)
        return standard if self.basis is None else standard @ self.basis


@dataclass(frozen=True, eq=False)
class Reduced:
    """The ordinary rows on a few axes, as the core takes them."""

    rows: Booleans
    #: One axis after the other, each with a variance near 1.
    values: Floats
    #: What the axes must be multiplied by to be in proportion again.
    units: Floats
    axes: Axes


@dataclass(frozen=True, eq=False)
class Coordinates:
    #: Standardised, with ties spread and far cells drawn in.
    values: Floats
    #: The cells that were far or missing.
    far: Booleans
    scaling: Scaling
    #: The standard deviations before scaling, as powers of 2.
    log_units: Floats
    #: What spreading the ties added to `values`.
    moves: Floats

    @classmethod
    def of(cls, data: Dataset) -> Coordinates:
        return cls.of_sample(data, np.arange(data.n_rows))[0]

    @classmethod
    def of_sample(cls, data: Dataset, sample: Integers) -> tuple[Coordinates, Booleans]:
        """Those of some rows, and which of all rows are no outliers."""
        if goes_by_columns(data):
            whole = cls.of_columns(data)
            return whole.take(sample), whole.ordinary_rows()
        values, far_rows = embed(data, sample)
        low, high = find_limits(values)
        far = (values < low) | (values > high) | far_rows[sample, None]
        far_rows[sample] = far.any(axis=1)
        found = cls._standardised(values.clip(low, high), far, np.zeros(values.shape[1], bool))
        return found, ordinary_rows(far_rows[:, None])

    @classmethod
    def of_columns(cls, data: Dataset, far: Booleans | None = None) -> Coordinates:
        """`far` marks the cells that have been drawn in already."""
        values, categorical = data.values, data.kind.categorical()
        if far is None:
            low, high = limits_of_quantities(data)
            values, far = values.clip(low, high), (values < low) | (values > high)
        return cls._standardised(values, far | np.isnan(values), categorical)

    @classmethod
    def _standardised(cls, values: Floats, far: Booleans, categorical: Booleans) -> Coordinates:
        # The same dither for any seed, so that a table has one answer.
        random, values = generator(), np.array(values, np.float64, order="F")
        for number in np.flatnonzero(categorical | np.isnan(values).any(axis=0)):
            column, missing = values[:, number], np.isnan(values[:, number])
            column[missing] = 0 if missing.all() else random.choice(column[~missing], missing.sum())
            if categorical[number]:
                column[:] = number_by_frequency(column)
        # An exact change of unit, so that no difference overflows.
        exponents, moves = np.frexp(np.abs(values).max(axis=0))[1], np.zeros_like(values)
        np.ldexp(values, -exponents, out=values)
        ordered = np.sort(values, axis=0)
        for number in np.flatnonzero((ordered[1:] == ordered[:-1]).any(axis=0)):
            ordinary = ~far[:, number]
            spread = spread_ties(exact := values[ordinary, number], random)
            values[ordinary, number], moves[ordinary, number] = spread, spread - exact
        centers, live = values.mean(axis=0), np.ptp(values, axis=0) > 0
        spreads = np.where(live, values.std(axis=0), 1)
        # Categories have no unit, so beside them all columns count alike.
        log_units = np.where(live, (exponents + np.log2(spreads)) * ~categorical.any(), -np.inf)
        values = (values - centers) / spreads * live
        return cls(
            values,
            far,
            Scaling(exponents.astype(np.intp), centers, spreads),
            log_units,
            moves / spreads,
        )

    def take(self, rows: Integers) -> Coordinates:
        return replace(self, values=self.values[rows], far=self.far[rows], moves=self.moves[rows])

    def select(self, columns: list[int]) -> Coordinates:
        values, far, moves = self.values[:, columns], self.far[:, columns], self.moves[:, columns]
        return Coordinates(
            values, far, self.scaling.select(columns), self.log_units[columns], moves
        )

    def ordinary_rows(self) -> Booleans:
        return ordinary_rows(self.far)

    def reduced(self) -> Reduced:
        rows, live = self.ordinary_rows(), np.isfinite(self.log_units)
        values, basis = self.values[rows], None
        units = np.exp2(self.log_units - (self.log_units.max() if live.any() else 0))
        count = min(max(len(values) // _ROWS_PER_AXIS, 2), MOST_AXES)
        if live.sum() > count:
            values -= (moves := self.moves[rows])
            axes, spreads = _principal_axes((values - values.mean(axis=0)) * units, count)
            # The axes hold a share of each column, and their other parts blur its steps. Spreading
            # is needed only where that share is over a half, and more would drown the clusters.
            shares = np.maximum((axes**2).sum(axis=1), 0.5)
            values += moves * np.sqrt(2 - 1 / shares)
            basis, units = units[:, None] * axes / spreads, spreads / spreads[0]
        elif live.any() and not live.all():
            basis, units = np.zeros((len(live), live.sum())), units[live]
            basis[live, np.arange(live.sum())] = 1
        values = values if basis is None else values @ basis
        return Reduced(rows, values.ravel("F"), units, Axes(self.scaling, basis))


def limits_of_quantities(data: Dataset) -> tuple[Floats, Floats]:
    """The limits of a table's columns. No category is far from another."""
    (low, high), categorical = find_limits(data.values), data.kind.categorical()
    low[categorical], high[categorical] = -np.inf, np.inf
    return low, high


def ordinary_rows(far: Booleans) -> Booleans:
    outliers = np.asarray(far.any(axis=1))
    return ~outliers if outliers.mean() <= _MOST_LEFT_OUT else np.ones(len(far), bool)


def _principal_axes(centered: Floats, count: int) -> tuple[Floats, Floats]:
    """Columns by axes, and the standard deviation along each axis."""
    width = centered.shape[1]
    span = np.eye(width) if width <= _SUBSPACE else generator().normal(size=(width, _SUBSPACE))
    for _ in range(0 if width <= _SUBSPACE else _ITERATIONS):
        span = np.linalg.qr(centered.T @ (centered @ span))[0]
    inside = centered @ span
    variances, axes = np.linalg.eigh(inside.T @ inside / len(inside))
    # Weaker axes hold only rounding.
    count = int(np.clip(np.count_nonzero(variances > 1e-12 * variances[-1]), 1, count))
    spreads = np.sqrt(np.maximum(variances[::-1][:count], 1e-200))
    return span @ axes[:, ::-1][:, :count], spreads
