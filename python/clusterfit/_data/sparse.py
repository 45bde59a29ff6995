"""Sparse rows, which stay sparse."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .. import _core as core
from .._errors import CellError
from .._input.arrays import allocate, flat
from .._input.containers import is_sparse
from .._input.sparse import SparseRows, as_sparse_rows
from .._input.tables import as_table, check_shape
from .._results import saved_as
from .._types import Booleans, Data, Floats, Integers, Names
from .compact import widened
from .kind import Values
from .metrics import Metric
from .numeric import Numeric, stand_ins

_METRICS = frozenset(core.sparse_metrics())


@saved_as("sparse_data", "metric n_columns names")
@dataclass(frozen=True, eq=False)
class Sparse(Numeric):
    """Its values are `SparseRows`, or an array where centres or later rows are dense."""

    @classmethod
    def accepts(cls, data: Data, metric: Metric) -> bool:
        return is_sparse(data) and cls.takes(metric)

    @staticmethod
    def takes(metric: Metric) -> bool:
        return metric.name in _METRICS and not metric.options

    @classmethod
    def fit(
        cls, data: Data, metric: Metric, ignored: Booleans | None, weights: Floats | None
    ) -> tuple[Self, Values]:
        values, names = cls._table(data, "X")
        return cls(metric, values.shape[1], names), values[stand_ins(ignored, len(values))]

    @staticmethod
    def _table(
        data: Data, name: str, wanted: Names | None = None, width: int = 1
    ) -> tuple[Values, Names | None]:
        if not is_sparse(data):
            return as_table(data, name, wanted, width)
        check_shape(data.shape, name, width)
        return as_sparse_rows(data, name), None

    def source(
        self, values: Values, others: Values | None = None, purpose: str = "any"
    ) -> core.Source:
        others = widened(others)
        dtype = values.dtype if others is None else np.result_type(values.dtype, others.dtype)
        try:
            return core.sparse_source(
                _for_core(values, dtype),
                None if others is None else _for_core(others, dtype),
                n_columns=self.n_columns,
                metric=self.metric.name,
                purpose=purpose,
            )
        except CellError as error:
            raise error.named(self.names) from None

    def distances(self, values: Values, kept: Values) -> Floats:
        source = self.source(values, None if kept is values else kept, "distances")
        matrix = allocate((len(values), len(kept)), source.dtype)
        start = 0 if kept is values else len(values)
        core.distances(
            source, rows=(0, len(values)), columns=(start, start + len(kept)), out=matrix.ravel()
        )
        return matrix

    def labeller(self, kept: Values) -> "SparseIndex":
        return SparseIndex(self, kept)

    def dense(self, values: Values) -> tuple[Numeric, Floats]:
        return Numeric(self.metric, self.n_columns, self.names), as_table(values).values

    def originals(self, data: Data, rows: Integers) -> Floats:
        return as_table(self.read(data)[rows]).values


class SparseIndex:
    """Kept rows, indexed by column at the first call. Calling it labels rows that were read."""

    def __init__(self, kind: Sparse, kept: Values) -> None:
        self._kind, self._kept = kind, widened(kept)
        self._by_type: dict[np.dtype[Any], core.SparseCenters] = {}

    def __call__(self, values: Values) -> Integers:
        dtype = np.promote_types(values.dtype, self._kept.dtype)
        try:
            return self._centers(dtype).nearest(_for_core(values, dtype))
        except CellError as error:
            raise error.named(self._kind.names) from None

    def distances(self, values: Values) -> Floats:
        dtype = np.promote_types(values.dtype, self._kept.dtype)
        matrix = allocate((len(values), len(self._kept)), dtype)
        try:
            is_filled = self._centers(dtype).distances(_for_core(values, dtype), matrix.ravel())
        except CellError as error:
            raise error.named(self._kind.names) from None
        return matrix if is_filled else self._kind.distances(values, self._kept)

    def _centers(self, dtype: np.dtype[Any]) -> core.SparseCenters:
        if dtype not in self._by_type:
            kind, table = self._kind, _for_core(self._kept, dtype)
            self._by_type[dtype] = core.SparseCenters(
                table, n_columns=kind.n_columns, metric=kind.metric.name
            )
        return self._by_type[dtype]


def _for_core(
    rows: Values, dtype: np.dtype[Any]
) -> tuple[Floats, tuple[Integers, Integers] | None]:
    rows = rows.astype(dtype, copy=False)
    if not isinstance(rows, SparseRows):
        return flat(rows), None
    return flat(rows.values), (flat(rows.starts), flat(rows.columns))
