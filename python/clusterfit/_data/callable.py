"""Rows of numbers, or any objects, under a Python function."""

from collections import abc
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .. import _core as core
from .._input.arrays import allocate, as_floats
from .._input.objects import as_objects, as_whole_numbers, is_table
from .._input.tables import as_table, check_finite
from .._results import saved_as
from .._types import Booleans, Data, Floats, Integers
from .kind import Kind, Values
from .metrics import Metric
from .numeric import stand_ins


@dataclass(frozen=True, eq=False)
class UnderFunction(Kind):
    """Each call gets copies of arrays, so the function may write to them."""

    #: The rows of the fit that no index looks at, and that the function therefore never sees.
    skipped: frozenset[int] | None = None

    def source(self, values: Values) -> core.Source:
        call, rows, skipped = self._caller(), self._rows(values, "X"), self.skipped or ()

        def between(low: int, high: int) -> float:
            return 0.0 if low in skipped or high in skipped else call(rows[low], rows[high])

        n_columns = self.n_columns if self.has_columns else None
        return core.callable_source(between, count=len(rows), n_columns=n_columns)

    def distances(self, values: Values, kept: Values) -> Floats:
        matrix, call = allocate((len(values), len(kept)), np.float64), self._caller()
        rows, columns = self._rows(values, "X"), self._rows(kept, "Y")
        for number, row in enumerate(rows):
            start = number if kept is values else 0
            matrix[number, :start] = matrix[:start, number] if start else 0
            matrix[number, start:] = [call(row, column) for column in columns[start:]]
        check_finite(matrix, name="the metric's result")
        return matrix

    def take(self, values: Values, rows: Integers) -> tuple[Self, Values]:
        return replace(self, skipped=None), values[rows]

    def _rows(self, values: Values, name: str) -> list[Any]:
        return list(values)

    def _caller(self) -> abc.Callable[[Any, Any], float]:
        function, options = self.metric.function, self.metric.options
        assert function is not None

        def call(first: Any, second: Any) -> float:
            first = first.copy() if isinstance(first, np.ndarray) else first
            second = second.copy() if isinstance(second, np.ndarray) else second
            return function(first, second, **options)

        return call


@saved_as("callable_data", "metric n_columns names", keeps_integers="is_whole")
@dataclass(frozen=True, eq=False)
class Callable(UnderFunction):
    """A table of numbers."""

    #: Whether the fit had integers or flags, which then stay in their own type.
    is_whole: bool = False

    @classmethod
    def accepts(cls, data: Data, metric: Metric) -> bool:
        return metric.function is not None and is_table(data)

    @classmethod
    def fit(
        cls, data: Data, metric: Metric, ignored: Booleans | None, weights: Floats | None
    ) -> tuple[Self, Values]:
        values, names = as_whole_numbers(data) or as_table(data)
        kind = cls(metric, values.shape[1], names, _numbers(ignored), values.dtype.kind != "f")
        return kind, values[stand_ins(ignored, len(values))]

    @classmethod
    def pairwise(cls, X: Data, Y: Data, metric: Metric) -> Floats:
        if Y is None or is_table(Y):
            return super().pairwise(X, Y, metric)
        return Objects.pairwise(X, Y, metric)

    def read(self, data: Data, name: str = "X") -> Values:
        whole = as_whole_numbers(data, name, self.names) if self.is_whole else None
        values, _ = whole or as_table(data, name, self.names, self.n_columns)
        self.check_width(values.shape[1], name)
        return values

    def dense(self, values: Values) -> tuple[Self, Floats]:
        return replace(self, is_whole=False), as_floats(values, "X")

    def _rows(self, values: Values, name: str) -> list[Any]:
        if values.dtype.kind == "f":
            check_finite(values, self.names, name)
        return list(values)


@saved_as("object_data", "metric n_columns names")
@dataclass(frozen=True, eq=False)
class Objects(UnderFunction):
    """Any other sequence, such as of texts or of series that differ in length."""

    has_columns = False
    is_numeric = False

    @classmethod
    def accepts(cls, data: Data, metric: Metric) -> bool:
        return metric.function is not None

    @classmethod
    def fit(
        cls, data: Data, metric: Metric, ignored: Booleans | None, weights: Floats | None
    ) -> tuple[Self, Values]:
        objects, names = as_objects(data)
        return cls(metric, len(names or [0]), names, _numbers(ignored)), objects

    def read(self, data: Data, name: str = "X") -> Values:
        return as_objects(data, name, self.names)[0]


def _numbers(ignored: Booleans | None) -> frozenset[int] | None:
    return None if ignored is None else frozenset(np.flatnonzero(ignored).tolist())
