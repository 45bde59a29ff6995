"""The columns that a profile describes, dense or sparse."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .._input.arrays import is_missing
from .._input.columns import Column, StrayCellError, seconds_between
from .._input.containers import is_frame, is_sparse
from .._input.levels import Levels, levels_of_array, levels_of_series
from .._input.sparse import SparseRows, as_sparse_rows
from .._input.tables import as_columns, check_shape
from .._types import Data, Floats, Integers
from .contrast import contrast_of_levels, contrast_of_numbers, excess_above, standardised_shift

#: From so many rows on, a call of `take` for each column is faster than one index for all.
_LONG_LINE = 1000


def contents_of(column: Column) -> str:
    """As `Column.contents`, but any column can be described: postcodes, of which only some are
    numerals, are levels."""
    try:
        return "levels" if column.categorical else column.contents()
    except StrayCellError:
        return "levels"


class DenseTable:
    """Columns of any type."""

    def __init__(self, columns: Sequence[Column | Levels], names: Sequence[Hashable]) -> None:
        first = columns[0]
        self.names = list(names)
        self.n_rows = len(first.codes if isinstance(first, Levels) else first.values)
        #: Columns by rows, with times as steps from their origin, and NaN for levels.
        self.numbers = np.full((len(columns), self.n_rows), np.nan)
        #: By the position of the column: the origin of its times, its levels, its type of flags.
        self.origins: dict[int, Any] = {}
        self.levels: dict[int, Levels] = {}
        self.flags: dict[int, type] = {}
        for position, column in enumerate(columns):
            if isinstance(column, Levels):
                self.levels[position] = column
            elif (contents := contents_of(column)) == "levels":
                self.levels[position] = levels_of_array(column.values)
            elif contents == "times":
                self.numbers[position], self.origins[position] = _since_first(column)
            else:
                self.numbers[position] = values = column.numbers("X")
                if _holds_booleans(column):
                    self.flags[position] = bool
                elif (values == 1).any() and not ((values != 1) & (abs(values) > 0)).any():
                    self.flags[position] = int

    def block(self, rows: Integers, columns: Integers) -> Floats:
        """Columns by rows."""
        if len(rows) < _LONG_LINE:
            return self.numbers[np.ix_(columns, rows)]
        block = np.empty((len(columns), len(rows)))
        for line, column in zip(block, columns, strict=True):
            self.numbers[column].take(rows, out=line, mode="clip")
        return block

    def contrasts(self, groups: list[Integers], copies: Floats | None) -> tuple[Floats, Floats]:
        """Clusters by columns: the contrasts, and what decides between equal ones."""
        rows, codes, copies, sizes = _in_order(groups, copies)
        numbers = self.numbers.take(rows, axis=1)
        contrasts, shifts = np.zeros((2, len(sizes), len(numbers)))
        if _is_mostly_zeros(numbers, numbers.size):
            columns, places = np.nonzero(numbers > 0)
            values = numbers[columns, places]
            contrasts[:] = excess_above(
                values, codes[places], copies[places], columns, sizes, len(numbers)
            )
        else:
            for position, values in enumerate(numbers):
                contrasts[:, position] = contrast_of_numbers(values, codes, copies, sizes)
                shifts[:, position] = standardised_shift(values, codes, copies, sizes)
        for position, levels in self.levels.items():
            contrasts[:, position] = contrast_of_levels(
                levels.codes[rows].astype(np.intp), codes, copies, sizes
            )
        return contrasts, shifts


class SparseTable:
    """The same for sparse rows, of which only the columns that are described become dense."""

    def __init__(self, rows: SparseRows) -> None:
        self.rows, self.n_rows = rows, len(rows)
        self.names: list[Hashable] = list(range(rows.n_columns))
        self.origins: dict[int, Any] = {}
        self.levels: dict[int, Levels] = {}
        others = rows.columns[(rows.values != 1) & (abs(rows.values) > 0)]
        flags = np.setdiff1d(rows.columns[rows.values == 1], others)
        self.flags: dict[int, type] = dict.fromkeys(flags.tolist(), int)

    def block(self, rows: Integers, columns: Integers) -> Floats:
        part, places = self.rows[rows], np.full(self.rows.n_columns, -1)
        places[columns] = np.arange(len(columns))
        kept = places[part.columns] >= 0
        starts = np.append(0, kept.cumsum())[part.starts]
        narrow = SparseRows(starts, places[part.columns[kept]], part.values[kept], len(columns))
        return np.ascontiguousarray(narrow.toarray().T, np.float64)

    def contrasts(self, groups: list[Integers], copies: Floats | None) -> tuple[Floats, Floats]:
        rows, codes, copies, sizes = _in_order(groups, copies)
        part, n_columns = self.rows[rows], self.rows.n_columns
        contrasts, shifts = np.zeros((2, len(sizes), n_columns))
        places = np.arange(len(rows)).repeat(np.diff(part.starts))
        if _is_mostly_zeros(part.values, len(rows) * n_columns):
            kept = part.values > 0
            cells = part.values[kept], codes[places[kept]], copies[places[kept]], part.columns[kept]
            return excess_above(*cells, sizes, n_columns), shifts
        order = np.argsort(part.columns, kind="stable")
        ends = np.bincount(part.columns, minlength=n_columns).cumsum()
        for position, cells_of_column in enumerate(np.split(order, ends[:-1])):
            values = np.zeros(len(rows))
            values[places[cells_of_column]] = part.values[cells_of_column]
            contrasts[:, position] = contrast_of_numbers(values, codes, copies, sizes)
            shifts[:, position] = standardised_shift(values, codes, copies, sizes)
        return contrasts, shifts


def read_table(X: Data) -> DenseTable | SparseTable:
    if is_frame(X) and X.shape[1] > 1 and X.shape[0]:
        return _read_frame(X)
    if not is_sparse(X):
        columns = as_columns(X)[0]
        return DenseTable(columns, [column.name for column in columns])
    check_shape(X.shape, "X")
    return SparseTable(as_sparse_rows(X))


def _read_frame(X: Data) -> DenseTable:
    """Text and categories are numbered by the frame's library, and never become Python objects."""
    from .._input.frames import as_column, open_frame

    frame = open_frame(X)
    columns: list[Column | Levels] = []
    for name, series in zip(frame.columns, frame.iter_columns(), strict=True):
        levels = levels_of_series(series.to_native())
        if levels is not None and levels.distinct:
            # Text may spell dates.
            example = as_column(series[:1], name)._replace(values=np.array(levels.distinct, object))
            if contents_of(example) == "levels":
                columns.append(levels)
                continue
        columns.append(as_column(series, name))
    return DenseTable(columns, frame.columns)


def _in_order(
    groups: list[Integers], copies: Floats | None
) -> tuple[Integers, Integers, Floats, Floats]:
    """The rows of all clusters; the cluster and the copies of each; and the clusters' sizes."""
    rows = np.concatenate(groups)
    codes = np.arange(len(groups)).repeat([len(group) for group in groups])
    copies = np.ones(len(rows)) if copies is None else copies[rows]
    return rows, codes, copies, np.bincount(codes, copies).astype(np.float64, copy=False)


def _is_mostly_zeros(values: Floats, n_cells: int) -> bool:
    """In such a table, each cluster lacks most features, so to lack one says little."""
    return 2 * int(np.count_nonzero(values)) <= n_cells and not (values < 0).any()


def _holds_booleans(column: Column) -> bool:
    first = next((cell for cell in column.values if not is_missing(cell)), None)
    return isinstance(first, bool | np.bool_)


def _since_first(column: Column) -> tuple[Floats, Any]:
    """Times as steps from the first of them, which keeps their digits; and that first one."""
    times, _ = column.times()
    first = int((times == times).argmax())
    if times.dtype.kind not in "Mm":
        return times - times[first], column.values[first]
    # The mean of whole days is no whole day.
    times = times.astype(np.promote_types(times.dtype, f"{times.dtype.kind}8[us]"))
    # Differences of nanoseconds wrap around beyond 292 years.
    if np.fmax.reduce(np.abs(seconds_between(times[first], times))) > 2**62 / 1e9:
        times = times.astype(f"{times.dtype.kind}8[us]")
    return (times - times[first]) / _step_of(times), times[first]


def time_after(origin: Any, steps: float) -> Any:
    if np.isnan(steps):
        return None
    return origin + round(steps) * _step_of(origin)


def _step_of(times: Any) -> Any:
    """The unit of NumPy's times. Periods count in whole numbers."""
    return np.ones((), times.dtype.str.lower())[()] if hasattr(times, "dtype") else 1
