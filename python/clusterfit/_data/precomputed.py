"""A matrix of distances, square or in SciPy's condensed form."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from .. import _core as core
from .._input.arrays import as_floats, flat
from .._input.containers import is_frame, is_sparse
from .._input.tables import as_table, check_finite, check_shape
from .._input.vectors import as_vectors
from .._results import saved_as
from .._types import Booleans, Data, Floats, Integers
from .dataset import Dataset
from .kind import Kind
from .metrics import Metric


@saved_as("precomputed_data", "metric n_columns names rounding")
@dataclass(frozen=True, eq=False)
class Precomputed(Kind):
    """Its columns are the rows of the fit. Of rows that are kept, it keeps the numbers."""

    #: How far below zero the matrix of the fit was allowed to go.
    rounding: float = 0.0

    metrics: ClassVar = {"precomputed": ()}
    has_columns = False
    is_numeric = False

    @classmethod
    def fit(
        cls, data: Data, metric: Metric, ignored: Booleans | None, weights: Floats | None
    ) -> tuple[Self, Floats]:
        # A symmetric matrix in Fortran order is its own transpose, which needs no copy.
        if isinstance(data, np.ndarray) and data.flags.fnc and len(set(data.shape)) == 1:
            data = data.T
        matrix = _as_matrix(data)
        return cls(metric, len(matrix) if matrix.ndim == 2 else _side(matrix), None), matrix

    @classmethod
    def pairwise(cls, X: Data, Y: Data, metric: Metric) -> Floats:
        if Y is not None:
            raise ValueError("a precomputed matrix takes no Y")
        return Dataset(*cls.fit(X, metric, None, None)).distances()

    def read(self, data: Data, name: str = "X") -> Floats:
        """The distances from new rows to all rows of the fit."""
        matrix = _as_matrix(data)
        if matrix.ndim == 1 and _side(matrix) == self.n_columns:
            return self.pairwise(matrix, None, self.metric)
        check_shape(matrix.shape, name, self.n_columns)
        self.check_width(matrix.shape[1], f"{name}, the distances to the rows of the fit,")
        check_finite(matrix)
        for row in np.flatnonzero(matrix.min(axis=1) < -self.rounding):
            column = matrix[row].argmin()
            if (least := matrix[row, column]) >= -core.matrix_rounding(flat(matrix[row])):
                continue
            raise ValueError(
                f"the dissimilarity at row {row}, column {column} is negative: {least}"
            )
        return matrix

    def source(self, values: Floats) -> core.Source:
        return core.stored_source(
            flat(values), n_columns=values.shape[1] if values.ndim == 2 else None
        )

    def unchecked(self, values: Floats) -> Floats | None:
        return flat(values) if values.shape == (self.n_columns, self.n_columns) else None

    def distances(self, values: Floats, kept: Integers) -> Floats:
        matrix: Floats = np.maximum(values[:, kept], 0)
        return matrix

    def count(self, values: Floats) -> int:
        return self.n_columns

    def take(self, values: Floats, rows: Integers) -> tuple[Self, Floats]:
        return replace(self, n_columns=len(rows)), Dataset(self, values).distances(rows, rows)

    def keep(self, values: Floats, rows: Integers) -> tuple[Self, Integers]:
        return replace(self, rounding=core.matrix_rounding(flat(values))), rows.copy()

    def originals(self, data: Data, rows: Integers) -> None:
        return None


def _as_matrix(data: Data) -> Floats:
    if is_sparse(data):
        raise ValueError("a precomputed matrix must be dense: a sparse one leaves distances out")
    if (vectors := as_vectors(data)) is not None:
        data = vectors
    matrix = as_table(data).values if is_frame(data) else as_floats(data, "X")
    if matrix.ndim != 1:
        check_shape(matrix.shape, "X")
    return matrix


def _side(condensed: Floats) -> int:
    return math.isqrt(2 * len(condensed)) + 1
