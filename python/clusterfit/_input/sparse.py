"""SciPy's sparse matrices and arrays, as checked rows that need no SciPy."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from .. import _core as core
from .._results import saved_as
from .._types import Data, Floats, Integers
from .arrays import as_floats, check_fits, flat


@saved_as("sparse_rows", "starts columns values n_columns")
@dataclass(frozen=True, eq=False)
class SparseRows:
    """The CSR form, with rising columns in each row. Whole rows are taken as from an array."""

    starts: Integers
    columns: Integers
    values: Floats
    n_columns: int

    @classmethod
    def of(cls, dense: Floats) -> Self:
        width, cells = dense.shape[1], np.flatnonzero(dense != 0)
        starts = cells.searchsorted(np.arange(len(dense) + 1) * width)
        return cls(starts, cells % width, dense.ravel()[cells], width)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_columns

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    def astype(self, dtype: DTypeLike, copy: bool = True) -> Self:
        return replace(self, values=self.values.astype(dtype, copy=copy))

    def __getitem__(self, rows: Integers | slice) -> Self:
        if isinstance(rows, slice) and rows == slice(None):
            return self
        firsts = self.starts[:-1][rows]
        lengths = self.starts[1:][rows] - firsts
        starts = np.concatenate([[0], lengths.cumsum()], dtype=np.intp)
        cells = np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])
        return replace(self, starts=starts, columns=self.columns[cells], values=self.values[cells])

    def toarray(self) -> Floats:
        check_fits(self.shape, self.dtype)
        dense = np.zeros(self.shape, self.dtype)
        dense[np.repeat(np.arange(len(self)), np.diff(self.starts)), self.columns] = self.values
        return dense


def as_sparse_rows(data: Data, name: str = "X") -> SparseRows:
    """From two dimensions in any format, which stay as they are. Repeated cells add up."""
    if isinstance(data, SparseRows):
        return data
    if data.format == "csr" and (tidy := _tidy_rows(data, name)) is not None:
        return tidy
    _check_structure(data, name)
    rows = data.tocsr()
    starts = np.ascontiguousarray(rows.indptr, np.intp)
    if not _columns_rise(starts, rows.indices[: starts[-1]]):
        # The copy has none of the original's claims about its order, which may be stale.
        rows = rows.copy()
        rows.sum_duplicates()
        starts = rows.indptr.astype(np.intp)
    columns = np.ascontiguousarray(rows.indices[: starts[-1]], np.intp)
    return SparseRows(starts, columns, as_floats(rows.data[: starts[-1]], name), int(rows.shape[1]))


def _tidy_rows(data: Data, name: str) -> SparseRows | None:
    """The usual case, which the core checks in one pass: 32-bit indices that are in order."""
    starts, columns, (n_rows, n_columns) = data.indptr, data.indices, data.shape
    if not (starts.dtype == columns.dtype == np.int32) or starts.shape != (n_rows + 1,):
        return None
    structure = core.tidy_structure(flat(starts), flat(columns), n_columns=n_columns)
    if structure is None or data.data.shape != columns.shape:
        return None
    return SparseRows(structure[0], structure[1], as_floats(data.data, name), int(n_columns))


def _columns_rise(starts: Integers, columns: Integers) -> bool:
    rises = np.ones(len(columns) + 1, bool)
    np.greater(columns[1:], columns[:-1], out=rises[1:-1])
    rises[starts] = True
    return bool(rises.all())


def _check_structure(data: Data, name: str) -> None:
    """SciPy trusts these arrays, and reads out of bounds if they are wrong."""

    def check(holds: Any, fault: str) -> None:
        if not holds:
            raise ValueError(f"{name} is a corrupt sparse matrix: {fault}")

    def check_indices(indices: Any, count: int) -> None:
        inside = not len(indices) or 0 <= indices.min() <= indices.max() < count
        check(inside, f"its indices must be from 0 to {count - 1}")

    if data.format == "coo":
        check(len(data.row) == len(data.col) == len(data.data), "its arrays differ in length")
        check_indices(data.row, data.shape[0])
        check_indices(data.col, data.shape[1])
    elif data.format in ("csr", "csc", "bsr"):
        shape = np.floor_divide(data.shape, getattr(data, "blocksize", 1))
        n_lines, length = shape[::-1] if data.format == "csc" else shape
        starts, count = data.indptr, min(len(data.indices), len(data.data))
        check(starts.shape == (n_lines + 1,), f"its indptr must have {n_lines + 1} entries")
        check(
            starts[0] == 0 and starts[-1] <= count and (starts[1:] >= starts[:-1]).all(),
            f"its indptr must rise from 0 to at most {count}, the number of its values",
        )
        check_indices(data.indices[: starts[-1]], length)
