"""The data of a fit, and the rows of it that a model keeps."""

from collections.abc import Callable
from dataclasses import InitVar, dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from .. import _core as core
from .._errors import FarCellError
from .._input.arrays import allocate
from .._input.containers import count_rows
from .._results import saved_as
from .._types import Data, Floats, Integers
from . import compact
from .kind import Kind, Values
from .metrics import EUCLIDEAN
from .numeric import Numeric
from .sparse import Sparse, SparseIndex

#: So many floats take 16 MB, which is little beside the data and enough for all threads.
_BLOCK_CELLS = 2**21


class Dataset:
    """Values of some kind. They are checked when `source` is first asked for."""

    __slots__ = ("_floats", "_pair_source", "_source", "kind", "n_rows", "stored")

    def __init__(self, kind: Kind, values: Values) -> None:
        #: As they were read. Flags and 8-bit integers may still have their own type.
        self.stored = values
        self.kind, self.n_rows, self._floats = kind, kind.count(values), None
        self._source: core.Source | None = None
        self._pair_source: core.Source | None = None

    @property
    def is_compact(self) -> bool:
        return type(self.kind) is Numeric and compact.is_compact(self.stored)

    @property
    def values(self) -> Values:
        """`stored`, with compact values widened to floats."""
        if self._floats is None:
            self._floats = compact.widened(self.stored) if self.is_compact else self.stored
        return self._floats

    @classmethod
    def euclidean(cls, values: Floats) -> "Dataset":
        """Derived coordinates, which need no reading."""
        return cls(Numeric(EUCLIDEAN, values.shape[1], None), np.ascontiguousarray(values))

    @property
    def source(self) -> core.Source:
        if self._source is None:
            needs_floats = self.kind.metric.name not in compact.WITHOUT_COORDINATES
            try:
                self._source = self.kind.source(self.values if needs_floats else self.stored)
            except FarCellError:
                if self.values.dtype != np.float32:
                    raise
                # Double precision has room for the squares of all single-precision values.
                self.stored = self._floats = self.values.astype(np.float64)
                self._source = self.kind.source(self.values)
        return self._source

    @property
    def pair_source(self) -> core.Source:
        """`source`, for algorithms that only compare rows, so that compact values stay compact."""
        if not (self.is_compact and self.kind.metric.name in compact.EXACT):
            return self.source
        if self._pair_source is None:
            self._pair_source = self.kind.source(self.stored)
        return self._pair_source

    @property
    def is_table(self) -> bool:
        """Whether the values are a dense array of floats, rows by columns."""
        stored = self.stored
        dense = isinstance(stored, np.ndarray) and stored.ndim == 2 and stored.dtype.kind == "f"
        return (dense or self.is_compact) and self.kind.has_columns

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
        """All rows in their order are the data itself, which spares a matrix its copy."""
        if len(rows) == self.n_rows and np.array_equal(rows, np.arange(self.n_rows)):
            return self
        return Dataset(*self.kind.take(self.stored, rows))

    def dense(self) -> "Dataset":
        """See `Kind.dense`."""
        kind, values = self.kind.dense(self.values)
        return self if values is self.values else Dataset(kind, values)

    def select(self, columns: list[int]) -> "Dataset":
        kind, values = self.kind.dense(self.values)
        return Dataset(kind.select(columns), values.take(columns, axis=1))

    def keep(self, rows: Integers) -> "Reference":
        kind, kept = self.kind.keep(self.stored, rows)
        return Reference(kind, compact.widened(kept) if self.is_compact else kept)

    def keep_all(self) -> "Reference":
        """All rows, for a model that only searches among them. They stay compact."""
        return Reference(*self.kind.keep(self.stored, np.arange(self.n_rows)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, (self.kind, self.stored)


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
        reference = self.suited_to(data)
        values = reference.kind.read_compact(data)
        if isinstance(reference.kind, Sparse):
            return cast(SparseIndex, reference.label).distances(values)
        return reference.kind.distances(values, self.rows)

    def nearest(self, data: Data) -> Integers:
        """The nearest kept row to each new row, by the very arithmetic of the fit."""
        reference = self.suited_to(data)
        values = reference.kind.read_compact(data)
        if type(reference.kind) is Numeric and compact.is_compact(values):
            return reference._label_compact(values)
        return reference.label(values)

    def _label_compact(self, values: Values) -> Integers:
        """A block at a time, since the rows are widened if the kept ones are no whole numbers."""
        if self.kind.metric.name not in compact.EXACT:
            return self.label(compact.widened(values))
        height = max(_BLOCK_CELLS // max(self.rows.shape), 1)
        labels = []
        for start in range(0, len(values), height):
            block, kept = compact.in_one_type(values[start : start + height], self.rows)
            is_compact = compact.is_compact(block)
            labels.append(
                self.kind.distances(block, kept).argmin(axis=1) if is_compact else self.label(block)
            )
        return np.concatenate(labels)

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
