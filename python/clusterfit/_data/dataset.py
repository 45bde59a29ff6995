"""The data of a fit, and the rows of it that a model keeps."""

from collections.abc import Callable
from dataclasses import InitVar, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core as core
from .._errors import FarCellError
from .._input.arrays import allocate
from .._input.containers import count_rows
from .._results import saved_as
from .._types import Data, Floats, Integers
from .kind import Kind, Values
from .numeric import Numeric
from .sparse import Sparse


class Dataset:
    """Values of some kind. They are checked when `source` is first asked for."""

    __slots__ = ("_source", "kind", "n_rows", "values")

    def __init__(self, kind: Kind, values: Values) -> None:
        self.kind, self.values, self.n_rows = kind, values, kind.count(values)
        self._source: core.Source | None = None

    @property
    def source(self) -> core.Source:
        if self._source is None:
            try:
                self._source = self.kind.source(self.values)
            except FarCellError:
                if self.values.dtype != np.float32:
                    raise
                # Double precision has room for the squares of all single-precision values.
                self.values = self.values.astype(np.float64)
                self._source = self.kind.source(self.values)
        return self._source

    def distances(
        self, rows: Integers | None = None, columns: Integers | None = None, in_unit: bool = False
    ) -> Floats:
        """Between the given rows and columns; by default, all. `in_unit` divides them by a power
        of two with which they neither overflow nor vanish."""
        source, everything = self.source, (0, self.n_rows)
        shape = [self.n_rows if part is None else len(part) for part in (rows, columns)]
        matrix = allocate(tuple(shape), source.dtype)
        core.distances(
            source,
            rows=everything if rows is None else rows,
            columns=everything if columns is None else columns,
            out=matrix.ravel(),
            in_unit=in_unit,
        )
        return matrix

    def take(self, rows: Integers) -> "Dataset":
        return Dataset(*self.kind.take(self.values, rows))

    def dense(self) -> "Dataset":
        """See `Kind.dense`."""
        kind, values = self.kind.dense(self.values)
        return self if values is self.values else Dataset(kind, values)

    def select(self, columns: list[int]) -> "Dataset":
        kind, values = self.kind.dense(self.values)
        return Dataset(kind.select(columns), values.take(columns, axis=1))

    def keep(self, rows: Integers) -> "Reference":
        return Reference(*self.kind.keep(self.values, rows))

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, (self.kind, self.values)


@saved_as("prototypes", "rows", data="kind")
@dataclass(frozen=True, eq=False)
class Reference:
    """What new rows are compared with: centres, medoids, or the members of clusters."""

    kind: Kind
    rows: Values
    #: Ignored. The Dask graphs in 0.2.0's pickles of lazy zone maps pass a third argument.
    reaches: InitVar[Any] = None

    def read(self, data: Data) -> Values:
        """New rows, in the form that is compared with the kept ones."""
        return self.suited_to(data).kind.read(data)

    def distances(self, data: Data) -> Floats:
        """New rows by kept rows."""
        if count_rows(data) == 0:
            return np.empty((0, len(self.rows)))
        kind = self.suited_to(data).kind
        return kind.distances(kind.read(data), self.rows)

    def nearest(self, data: Data) -> Integers:
        """The nearest kept row to each new row, by the very arithmetic of the fit."""
        reference = self.suited_to(data)
        return reference.label(reference.kind.read(data))

    def suited_to(self, data: Data) -> "Reference":
        """Sparse rows stay sparse, also after a dense fit."""
        if type(self.kind) is Numeric and Sparse.accepts(data, self.kind.metric):
            return self._for_sparse_rows
        return self

    @cached_property
    def _for_sparse_rows(self) -> "Reference":
        return Reference(Sparse(self.kind.metric, self.kind.n_columns, self.kind.names), self.rows)

    @cached_property
    def label(self) -> Callable[[Values], Integers]:
        """`nearest`, for rows that were read. It keeps what it prepares for the next call."""
        return self.kind.labeller(self.rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return Reference, (self.kind, self.rows)
