"""Errors whose parts callers need. The core raises them too. All are `ValueError`s."""

import math
import sys
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import ClassVar


@dataclass(eq=False)
class RowError(ValueError):
    """The metric is not defined for a row."""

    table: str
    row: int
    fault: str

    def __str__(self) -> str:
        return f"row {self.row} of {self.table} {self.fault}"


@dataclass(eq=False)
class CellError(ValueError):
    """One cell holds a value that cannot be computed with."""

    table: str
    #: Or a place on a grid.
    row: int | tuple[int, ...]
    column: Hashable
    value: float
    fault: ClassVar[str]

    def named(self, names: Sequence[Hashable] | None) -> "CellError":
        """The same, with the column's name in place of its number."""
        if names is None or not isinstance(self.column, int) or self.column >= len(names):
            return self
        return type(self)(self.table, self.row, names[self.column], self.value)

    def __str__(self) -> str:
        value = "NaN" if math.isnan(self.value) else f"{self.value:.7g}"
        row, column = ("cell", "component") if isinstance(self.row, tuple) else ("row", "column")
        place = f"{row} {self.row}, {column} {self.column!r}"
        return f"{self.table} has {value} at {place}; {self.fault}"


class NotFiniteError(CellError):
    fault = "every value must be finite"

    def __str__(self) -> str:
        is_gap = math.isnan(self.value) and self.table in ("X", "Y")
        advice = (
            '. Drop or fill the gaps, or use metric="gower", which skips them and which kmedoids, '
            "sfc and vote take"
        )
        return super().__str__() + advice * is_gap


class FarCellError(CellError):
    fault = (
        "beside it, the differences between other rows would count as 0. "
        "If it stands for no data, leave that row out"
    )


class TooFewDistinctError(ValueError):
    """The data has fewer distinct rows than there are to be clusters."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("clusterfit."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
