"""Rows of numbers, under any metric of the core."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

import numpy as np

from .. import _core as core
from .._errors import CellError, warn
from .._input.arrays import allocate, flat
from .._input.tables import as_table
from .._results import saved_as
from .._types import Booleans, Data, Floats, Integers, Names
from . import compact
from .kind import Kind, Values
from .metrics import ABOUT, Metric


@saved_as("numeric_data", "metric n_columns names")
@dataclass(frozen=True, eq=False)
class Numeric(Kind):
    @classmethod
    def accepts(cls, data: Data, metric: Metric) -> bool:
        return metric.name in (cls.metrics or ABOUT)

    @classmethod
    def fit(
        cls, data: Data, metric: Metric, ignored: Booleans | None, weights: Floats | None
    ) -> tuple[Self, Floats]:
        values, names = cls._compact_table(data, metric, "X")
        if _looks_like_distances(values):
            warn(
                "X looks like a matrix of distances, but its rows are taken for coordinates; "
                'if it is one, pass metric="precomputed"'
            )
        values = values if ignored is None else values[stand_ins(ignored, len(values))]
        return cls(metric, values.shape[1], names), values

    @classmethod
    def pairwise(cls, X: Data, Y: Data, metric: Metric) -> Floats:
        values, names = cls._compact_table(X, metric, "X")
        kind = cls(metric, values.shape[1], names)
        return kind.distances(values, values if Y is None else kind.read_compact(Y, "Y"))

    @staticmethod
    def _table(
        data: Data, name: str, wanted: Names | None = None, width: int = 1
    ) -> tuple[Values, Names | None]:
        return as_table(data, name, wanted, width)

    @classmethod
    def _compact_table(
        cls, data: Data, metric: Metric, name: str, wanted: Names | None = None, width: int = 1
    ) -> tuple[Values, Names | None]:
        if cls is not Numeric or metric.name not in compact.METRICS:
            return cls._table(data, name, wanted, width)
        values, names = as_table(data, name, wanted, width, keep_bytes=True)
        return compact.suited(values, metric), names

    def read_compact(self, data: Data, name: str = "X") -> Values:
        if type(self) is not Numeric:
            return self.read(data, name)
        values, _ = self._compact_table(data, self.metric, name, self.names, self.n_columns)
        self.check_width(values.shape[1], name)
        return values

    def read(self, data: Data, name: str = "X") -> Values:
        values, _ = self._table(data, name, self.names, self.n_columns)
        self.check_width(values.shape[1], name)
        return values

    def source(
        self, values: Floats, others: Floats | None = None, purpose: str = "any"
    ) -> core.Source:
        if self.metric.name not in compact.EXACT:
            values, others = compact.widened(values), compact.widened(others)
        if others is not None:
            values, others = compact.in_one_type(values, others)
        if compact.is_compact(values):
            return core.byte_source(**self._bytes(values, others))
        try:
            return core.dense_source(**self._floats(values, others), purpose=purpose)
        except CellError as error:
            raise error.named(self.names) from None

    def distances(self, values: Floats, kept: Floats) -> Floats:
        values, kept = compact.in_one_type(values, kept)
        others, shape = None if kept is values else kept, (len(values), len(kept))
        if compact.is_compact(values):
            matrix = allocate(shape, np.float64)
            core.byte_distances(**self._bytes(values, others), out=matrix.ravel())
            return matrix
        matrix = allocate(shape, values.dtype)
        try:
            core.dense_distances(**self._floats(values, others), out=matrix.ravel())
        except CellError as error:
            raise error.named(self.names) from None
        return matrix

    def _floats(self, values: Floats, others: Floats | None) -> dict[str, Any]:
        """The core's arguments for one or two tables of floats."""
        return {
            "values": flat(values),
            "others": None if others is None else flat(others),
            "n_columns": self.n_columns,
            "metric": self.metric,
        }

    def _bytes(self, values: Values, others: Values | None) -> dict[str, Any]:
        """The same for compact tables."""
        return {
            "values": values.ravel().view(np.uint8),
            "others": None if others is None else others.ravel().view(np.uint8),
            "n_columns": self.n_columns,
            "dtype": values.dtype.name,
            "metric": self.metric.name,
        }

    def labeller(self, kept: Floats) -> Callable[[Floats], Integers]:
        centers = cache(partial(self._centers, kept))

        def label(values: Floats) -> Integers:
            try:
                return centers(np.promote_types(values.dtype, kept.dtype))(values)
            except CellError as error:
                raise error.named(self.names) from None

        return label

    def stacked(self, values: Floats, kept: Floats) -> core.Source:
        return self.source(values, kept, "nearest")

    def _centers(self, kept: Floats, dtype: np.dtype[Any]) -> Callable[[Floats], Integers]:
        """`labeller`, for computing in one type."""
        rows = flat(kept.astype(dtype, copy=False))
        centers = core.Centers(rows, n_columns=self.n_columns, metric=self.metric)
        return lambda values: centers.nearest(flat(values.astype(dtype, copy=False)))


def stand_ins(ignored: Booleans | None, n_rows: int) -> Integers | slice:
    """For each row, the row to read: itself, or for an ignored row the first that is not ignored.

    Ignored rows often hold NaN or fill values, which would otherwise be refused.
    Labels of the wrong length are left to the core, which says so.
    """
    if ignored is None or len(ignored) != n_rows:
        return slice(None)
    return np.where(ignored, ignored.argmin(), np.arange(n_rows))


def _looks_like_distances(values: Floats) -> bool:
    # Two rows are too easily such a matrix by chance.
    if values.shape[0] != values.shape[1] or len(values) < 3:
        return False
    # One row rules out nearly all other square tables.
    if compact.is_compact(values):
        return np.array_equal(values[0], values[:, 0]) and _looks_like_distances(
            compact.widened(values)
        )
    if min(values[0].min(), -values[0, 0]) < -values[0].max() / 2 or not np.isfinite(values).all():
        return False
    rounding = core.matrix_rounding(flat(values))
    return bool(
        np.abs(values.diagonal()).max() <= rounding < values.max()
        and values.min() >= -rounding
        and np.allclose(values, values.T, rtol=1e-3, atol=rounding)
    )
