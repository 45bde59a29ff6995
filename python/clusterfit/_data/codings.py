"""How each column of a mixed table becomes the numbers that Gower's distance takes."""

import datetime
import math
import numbers
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from .._input.arrays import is_missing
from .._input.columns import Column, seconds_between, spelled, without_zone
from .._results import saved_as
from .._types import Floats

#: Subtracting a value this many times larger than the others would lose three of their digits.
_LOPSIDED = 1000


@saved_as("quantity_column", "low high")
@dataclass(frozen=True)
class Quantity:
    """Numbers, mapped so that the range seen at fit time is 0 to 1."""

    #: The value that becomes 0. It is the highest one if the lowest is far below zero.
    low: float
    high: float

    @classmethod
    def fit(cls, parts: Sequence[Floats]) -> "Quantity":
        values = np.concatenate(parts)
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if values.size else (0, 0)
        # Counted from a fill such as -3.4e38, all other values would round to one.
        return cls(high, low) if -low > _LOPSIDED * abs(high) else cls(low, high)

    def encode(self, column: Column, table: str) -> Floats:
        given = column.numbers(table)
        values = given.astype(np.float64)
        if (infinite := np.isinf(values)).any():
            raise ValueError(
                f"row {infinite.argmax()}, column {column.name!r} is infinite; "
                "mark missing values with NaN"
            )
        with np.errstate(over="ignore"):
            if self.low == self.high:
                return np.asarray(np.sign(values - given.dtype.type(self.low)))
            factor = 0.5 if abs(self.high - self.low) == math.inf else 1
            low, high = factor * self.low, factor * self.high
            # Differences count up to 1, so clipping changes none.
            shares: Floats = np.clip((factor * values - low) / (high - low), -1, 2)
        return shares


@saved_as("time_column", "origin span", holds="what")
@dataclass(frozen=True)
class Time:
    """Dates, durations or periods, as a quantity."""

    what: str
    #: Counting from a time in the data keeps the digits that seconds since 1970 would lose.
    origin: Any
    span: Quantity

    @classmethod
    def fit(cls, columns: Sequence[Column]) -> "Time":
        parts = [(values[values == values], what) for values, what in map(Column.times, columns)]
        present, what = max(parts, key=lambda part: len(part[0]))
        origin = present.min() if len(present) else None
        counted = [cls(what, origin, Quantity(0, 0))._count(column) for column in columns]
        return cls(what, origin, Quantity.fit(counted))

    def encode(self, column: Column, table: str) -> Floats:
        return self.span.encode(Column(self._count(column), column.name), table)

    def _count(self, column: Column) -> Floats:
        values, what = column.times()
        if self.origin is None or not what:
            return np.full(len(values), np.nan)
        if what != self.what:
            raise ValueError(f"column {column.name!r} holds {what}, but {self.what} are expected")
        if values.dtype.kind in "Mm":
            return seconds_between(self.origin, values)
        periods: Floats = values - self.origin
        return periods


@saved_as("category_column", "codes")
@dataclass(frozen=True)
class Category:
    """Levels, numbered so that any two are at least 1 apart. They match by value."""

    codes: dict[Hashable, float]

    @classmethod
    def fit(cls, columns: Sequence[Column]) -> "Category":
        codes: dict[Hashable, float] = {}
        for column in columns:
            known = cls(dict(codes))
            for level in _levels(_cells(column)):
                if known._find(level, column) is None:
                    codes[_plain(level)] = len(codes)
        return cls(codes)

    def encode(self, column: Column, table: str) -> Floats:
        cells = _cells(column)
        found = ((level, self._find(level, column)) for level in _levels(cells))
        # Levels that the fit did not have differ from its own, and from each other.
        codes = {
            level: -1 - new if code is None else code for new, (level, code) in enumerate(found)
        }
        return np.array([codes.get(cell, math.nan) for cell in cells], float)

    def narrowed(self, used: Floats) -> "Category":
        """With only the levels whose codes are `used`."""
        kept = set(used.tolist())
        return Category({level: code for level, code in self.codes.items() if code in kept})

    def _find(self, level: Hashable, column: Column) -> float | None:
        """A CSV file turns the level "1" into 1, and 1 into "1" beside other text."""
        if level in self.codes or not self.codes:
            return self.codes.get(level)
        if str(level) in self.codes and not isinstance(level, numbers.Number):
            return self.codes[str(level)]
        meaning = _meaning(level)
        twins = self._spellings.get(meaning, [])
        if isinstance(level, str) and isinstance(meaning, numbers.Number):
            # As text, "01" and "1" are two codes.
            twins = [twin for twin in twins if not isinstance(twin, str)]
        if len(twins) > 1:
            raise ValueError(
                f"column {column.name!r} has {level!r}, which may be any of the levels {twins}"
            )
        return self.codes[twins[0]] if twins else None

    @cached_property
    def _spellings(self) -> dict[Hashable, list[Hashable]]:
        spellings: dict[Hashable, list[Hashable]] = {}
        for level in self.codes:
            spellings.setdefault(_meaning(level), []).append(level)
        return spellings


@saved_as("rank_column", "codes")
@dataclass(frozen=True)
class Rank(Category):
    """Ordered levels, at equal steps, so that the range seen at fit time is 0 to 1."""

    @classmethod
    def fit(cls, columns: Sequence[Column]) -> "Rank":
        order = next(column.order for column in columns if column.order)
        ranks = Category({_plain(level): rank for rank, level in enumerate(order)})
        seen = [ranks.encode(column, "X") for column in columns]
        span = Quantity.fit([part[part >= 0] for part in seen])
        shares = span.encode(Column(np.arange(len(order)), columns[0].name), "X")
        return cls(dict(zip(ranks.codes, shares.tolist(), strict=True)))

    def narrowed(self, used: Floats) -> "Rank":
        """All levels stay, since the distance to an unused one still depends on its rank."""
        return self


Coding: TypeAlias = Quantity | Time | Category


def fit_coding(columns: Sequence[Column]) -> Coding:
    """For one column, of which there may be a part in each of several tables."""
    if any(column.order for column in columns):
        return Rank.fit(columns)
    if any(column.categorical for column in columns):
        return Category.fit(columns)
    contents = {column.contents() for column in columns}
    if "times" in contents:
        return Time.fit(columns)
    if contents == {"numbers"}:
        return Quantity.fit([column.numbers("X") for column in columns])
    if len(columns) > 1:
        # Numbers in one table and text in the other are as wrong as both in one.
        cells = np.concatenate([column.values.astype(object) for column in columns])
        Column(cells, columns[0].name).contents()
    return Category.fit(columns)


def _cells(column: Column) -> list[Any]:
    values = column.values
    # As Python's own, nanoseconds would be integers.
    if values.dtype.kind in "Mm":
        values = values.astype(f"{values.dtype.kind}8[us]")
    cells: list[Any] = values.tolist()
    return cells


def _meaning(level: Hashable) -> Hashable:
    """What all forms of a level have in common: as text, in any time zone, in either precision."""
    is_time = isinstance(level, datetime.date | datetime.time)
    value: Hashable = without_zone(spelled(str(level) if is_time else _plain(level)))
    if isinstance(value, float) and abs(value) < 2**24 and float(np.float32(value)) == value:
        return float(str(np.float32(value)))
    return value


def _levels(cells: list[Any]) -> list[Hashable]:
    return [level for level in dict.fromkeys(cells) if not is_missing(level)]


def _plain(level: Hashable) -> Hashable:
    """pandas' intervals, periods and times as text, which a file can hold."""
    return str(level) if type(level).__module__.startswith("pandas") else level
