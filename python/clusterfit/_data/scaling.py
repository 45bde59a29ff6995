"""Puts columns on a common scale."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._errors import CellError, FarCellError
from .._input.options import as_choice
from .._results import saved_as
from .._types import Booleans, Floats, Integers, Names, Scale

_SCALES = ("standard", "robust", "minmax", "log", "asinh")
#: Under "asinh", this share of a column's values other than 0 counts as small. Its least value
#: alone would let one stray reading stretch the scale.
_SMALL_SHARE = 0.05
#: A computed column may hold 1e-17 beside 1, which is only rounding. Values count as real data
#: beside a huge one only if they are this many times smaller than its rounding error.
_BELOW_ROUNDING = 256


class NotPositiveError(CellError):
    fault = 'the scale "log" needs positive values. Leave that row out, or use "asinh"'


@saved_as("scaling", "exponents centers spreads logged asinh_widths")
@dataclass(frozen=True, eq=False)
class Scaling:
    """By column: (value / 2**exponent - center) / spread, after any logarithm or asinh."""

    exponents: Integers
    centers: Floats
    spreads: Floats
    #: The columns whose logarithms are taken: the position of each, and its name for errors.
    logged: tuple[tuple[int, Hashable], ...] = ()
    #: The columns that become asinh(value / width): the position and the width of each.
    asinh_widths: tuple[tuple[int, float], ...] = ()

    @classmethod
    def fit(
        cls,
        values: Floats,
        scale: Scale,
        names: Names | None = None,
        weights: Floats | None = None,
    ) -> "Scaling | None":
        """`values` are finite. Rows of weight 0 have no say."""
        if scale is None:
            return None
        names = names or tuple(range(values.shape[1]))
        scales = _by_column(scale, names)
        counted = slice(None) if weights is None else np.flatnonzero(weights)
        shares = None if weights is None else weights[counted] / weights.max()
        parts, widths = [], {}
        for position, (column, chosen, name) in enumerate(
            zip(values.T, scales, names, strict=True)
        ):
            wide = _logarithms(column, name) if chosen == "log" else column.astype(np.float64)
            if chosen == "asinh":
                widths[position] = asinh_width(wide[counted], shares)
                wide = asinh(wide, widths[position])
            parts.append(_fit_column(wide[counted], chosen, shares))
            if (far := _far_row(wide[counted], *parts[-1], column.dtype)) is not None:
                row = int(np.arange(len(column))[counted][far])
                raise FarCellError("X", row, name, float(column[row]))
        exponents, centers, spreads = map(np.array, zip(*parts, strict=True))
        logged = tuple(pair for pair in enumerate(names) if scales[pair[0]] == "log")
        return cls(exponents, centers, spreads, logged, tuple(widths.items()))

    def select(self, columns: list[int]) -> "Scaling":
        names, widths = dict(self.logged), dict(self.asinh_widths)
        logged = tuple((new, names[old]) for new, old in enumerate(columns) if old in names)
        kept = tuple((new, widths[old]) for new, old in enumerate(columns) if old in widths)
        return Scaling(
            self.exponents[columns], self.centers[columns], self.spreads[columns], logged, kept
        )

    def apply(self, values: Floats) -> Floats:
        scaled = values.astype(np.float64, order="C")
        for position, name in self.logged:
            scaled[:, position] = _logarithms(scaled[:, position], name)
        for position, width in self.asinh_widths:
            scaled[:, position] = asinh(scaled[:, position], width)
        # New rows that overflow are then refused as infinite.
        with np.errstate(over="ignore"):
            np.ldexp(scaled, -self.exponents.astype(np.intc), out=scaled)
            scaled -= self.centers
            scaled /= self.spreads
            return scaled.astype(values.dtype, copy=False)


def _by_column(scale: Any, names: Names) -> list[str | None]:
    if not isinstance(scale, Mapping):
        return [as_choice(scale, "scale", _SCALES)] * len(names)
    positions: dict[Hashable, int] = {column: column for column in range(len(names))}
    positions |= {name: column for column, name in enumerate(names)}
    scales: list[str | None] = ["standard"] * len(names)
    for key, chosen in scale.items():
        if key not in positions:
            raise ValueError(f"scale names the column {key!r}, but the columns are {list(names)}")
        scales[positions[key]] = None if chosen is None else as_choice(chosen, "scale", _SCALES)
    return scales


def _logarithms(column: Floats, name: Hashable) -> Floats:
    if (faulty := column <= 0).any():
        row = int(faulty.argmax())
        raise NotPositiveError("X", row, name, float(column[row]))
    logarithms: Floats = np.log(column, dtype=np.float64)
    return logarithms


def asinh_width(column: Floats, weights: Floats | None = None) -> float:
    """The size of the column's small values, above which the scale turns logarithmic."""
    present = column != 0
    if not present.any():
        return 1.0
    # Weights of 1 choose the same value as repeated rows would.
    weights = np.ones(len(column)) if weights is None else weights
    return float(quantiles(np.abs(column[present]), [_SMALL_SHARE], weights[present])[0])


def asinh(column: Floats, width: float) -> Floats:
    with np.errstate(over="ignore"):
        result: Floats = np.arcsinh(column.astype(np.float64) / width)
    # Where the ratio overflows, asinh(x) is log(2x) to the last digit.
    huge = np.isinf(result)
    result[huge] = np.sign(result[huge]) * (np.log(abs(column[huge])) - np.log(width) + np.log(2))
    return result


def _fit_column(
    column: Floats, scale: str | None, weights: Floats | None
) -> tuple[int, float, float]:
    if scale is None:
        return 0, 0.0, 1.0
    # An exact change of unit first, so that squares neither overflow nor vanish.
    exponent = int(np.frexp(np.abs(column).max())[1])
    column = np.ldexp(column, -exponent)
    low, high = column.min(), column.max()
    if low == high:
        return exponent, low, 1.0
    if scale == "minmax":
        return exponent, low, high - low
    mean = float(np.average(column, weights=weights))
    deviation = np.sqrt(np.average((column - mean) ** 2, weights=weights)) or high - low
    if scale != "robust":
        return exponent, mean, deviation
    lower, median, upper = quantiles(column, [0.25, 0.5, 0.75], weights)
    # A column that is mostly one value has no interquartile range.
    return exponent, median, upper - lower if upper > lower else deviation


def quantiles(values: Floats, shares: list[float], weights: Floats | None) -> Floats:
    """The values below which these shares of the weight lie."""
    if weights is None:
        return np.asarray(np.quantile(values, shares))
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    return np.asarray(values[order[reached.searchsorted(np.multiply(shares, reached[-1]))]])


def _far_row(
    column: Floats, exponent: int, center: float, spread: float, dtype: np.dtype[Any]
) -> int | None:
    """The row of a cell, such as a no-data value, beside which the others would become equal."""
    if (exponent, center, spread) == (0, 0, 1):
        return None
    # Fill values are huge, so the value nearest to zero is a real one to measure from.
    gaps = np.abs(column / 2 - column[np.abs(column).argmin()] / 2)
    resolution, farthest = float(np.finfo(dtype).eps) / _BELOW_ROUNDING, int(gaps.argmax())
    near: Booleans = gaps < resolution * gaps[farthest]
    extent = gaps.max(where=near, initial=0)
    # A fill value leaves a wide range of magnitudes empty. The tail of a bell curve does not.
    if not 0 < extent < resolution * gaps.min(where=~near, initial=np.inf):
        return None
    # Quartiles are not swayed by a few far cells, which then need only stay finite.
    with np.errstate(over="ignore"):
        unit = np.ldexp(spread, exponent - 1)
        is_harmless = unit <= 2 * extent and gaps[farthest] / unit < np.finfo(dtype).max / 2
    return None if is_harmless else farthest
