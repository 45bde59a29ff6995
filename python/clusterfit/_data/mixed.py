"""Tables of numbers, times, flags, text and gaps, for Gower's distance."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._input.columns import Column
from .._input.containers import has_names
from .._input.tables import as_columns
from .._results import saved_as
from .._types import Booleans, Data, Floats, Integers
from .codings import Category, Coding, fit_coding
from .metrics import Metric
from .numeric import Numeric, stand_ins


@saved_as("mixed_data", "metric n_columns names codings")
@dataclass(frozen=True, eq=False)
class Mixed(Numeric):
    codings: tuple[Coding, ...] = ()

    is_numeric = False
    learns_from_rows = True

    @classmethod
    def accepts(cls, data: Data, metric: Metric) -> bool:
        return metric.columns == "mixed"

    @classmethod
    def fit(
        cls, data: Data, metric: Metric, ignored: Booleans | None, weights: Floats | None
    ) -> tuple[Self, Floats]:
        columns, names = as_columns(data)
        n_rows = len(columns[0].values)
        columns = _rows_of(columns, stand_ins(ignored, n_rows))
        counted = _rows_of(columns, stand_ins(None if weights is None else weights == 0, n_rows))
        kind = cls(metric, len(columns), names, tuple(fit_coding([column]) for column in counted))
        kind._check_levels(counted)
        return kind, kind._encode(columns, "X")

    @classmethod
    def pairwise(cls, X: Data, Y: Data, metric: Metric) -> Floats:
        if Y is None:
            kind, values = cls.fit(X, metric, None, None)
            return kind.distances(values, values)
        columns, names = as_columns(X)
        kind = cls(metric, len(columns), names)
        others = kind._columns(Y, "Y")
        # Ranges over both tables, so that swapping them transposes the result.
        kind = replace(kind, codings=tuple(map(fit_coding, zip(columns, others, strict=True))))
        kind._check_levels(columns)
        kind._check_levels(others)
        return kind.distances(kind._encode(columns, "X"), kind._encode(others, "Y"))

    def read(self, data: Data, name: str = "X") -> Floats:
        return self._encode(self._columns(data, name), name)

    def read_columns(self, data: Data, columns: list[int]) -> Floats:
        chosen = self.select(columns)
        if self.names is not None and has_names(data):
            return chosen.read(data)
        everything = self._columns(data, "X")
        return chosen._encode([everything[column] for column in columns], "X")

    def categorical(self) -> Booleans:
        return np.array([isinstance(coding, Category) for coding in self.codings])

    def select(self, columns: list[int]) -> Self:
        codings = tuple(self.codings[column] for column in columns)
        return replace(super().select(columns), codings=codings)

    def keep(self, values: Floats, rows: Integers) -> tuple[Self, Floats]:
        """Levels that no kept row has are as far from all of them as unknown ones, so they go."""
        kept = values[rows]
        return self._with_levels(list(kept.T)), kept

    def keep_sample(self, values: Floats, rows: Integers) -> tuple[Self, Floats]:
        """A level that only one row has may name a person, and says nothing of what is usual."""
        kept = values[rows]
        distinct = np.unique(np.nan_to_num(kept, nan=np.inf), axis=0)
        tallies = (np.unique(column, return_counts=True) for column in distinct.T)
        return self._with_levels([codes[counts > 1] for codes, counts in tallies]), kept

    def with_levels_of(self, columns: list[int], *others: "Mixed") -> Self:
        """With only the levels that `others` have, which are kinds of some of these columns."""
        used: list[list[float]] = [[] for _ in self.codings]
        for other in others:
            for column, coding in zip(columns, other.codings, strict=True):
                used[column] += coding.codes.values() if isinstance(coding, Category) else ()
        return self._with_levels(list(map(np.array, used)))

    def _with_levels(self, used: list[Floats]) -> Self:
        codings = (
            coding.narrowed(codes) if isinstance(coding, Category) else coding
            for coding, codes in zip(self.codings, used, strict=True)
        )
        return replace(self, codings=tuple(codings))

    def originals(self, data: Data, rows: Integers) -> Any:
        columns = [column.values[rows] for column in self._columns(data, "X")]
        numeric = all(column.dtype.kind in "biuf" for column in columns)
        # Cell by cell, since a cast to objects would turn nanoseconds into integers.
        return np.array([list(column) for column in columns], None if numeric else object).T

    def _check_levels(self, columns: list[Column]) -> None:
        unused = np.flatnonzero(self.metric.options.get("w", np.ones(1)) == 0)
        for position, (column, coding) in enumerate(zip(columns, self.codings, strict=True)):
            if type(coding) is Category and position not in unused:
                column.check_levels()

    def _columns(self, data: Data, name: str) -> list[Column]:
        columns, _ = as_columns(data, name, self.names, self.n_columns)
        self.check_width(len(columns), name)
        return columns

    def _encode(self, columns: list[Column], name: str) -> Floats:
        single = all(column.values.dtype == np.float32 for column in columns)
        values = np.empty(
            (len(columns[0].values), len(columns)), np.float32 if single else np.float64
        )
        for target, column, coding in zip(values.T, columns, self.codings, strict=True):
            target[:] = coding.encode(column, name)
        return values


def _rows_of(columns: list[Column], rows: Integers | slice) -> list[Column]:
    return [column._replace(values=column.values[rows]) for column in columns]
