"""The interface to rows that come in blocks, and its form for arrays that are read by slicing."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._errors import CellError, RowError
from .._input.arrays import as_array, as_weights, flat
from .._input.blocks import block_height
from .._input.containers import is_frame, library_of
from .._input.lazy import as_column, loaded
from .._progress import PassBar
from .._types import Data, Floats, Integers

Summary = TypeVar("Summary")
Merge = Callable[[list[Summary]], Summary]

#: So many summaries are in memory while they are merged.
MERGED_AT_ONCE = 8


@dataclass(frozen=True)
class Block:
    """Some consecutive rows in memory, never none."""

    #: The number of its first row among all rows.
    first: int
    n_rows: int
    #: An array or a data frame. None in a pass that reads only labels and weights.
    X: Data
    labels: NDArray[Any] | None
    #: Checked already.
    weights: Floats | None


class Rows(ABC):
    """A table in blocks, with the labels and the weights of its rows if a call has any."""

    def __init__(self, X: Data, sizes: Sequence[int], width: int) -> None:
        self.X, self.sizes, self.width = X, tuple(sizes), width
        self.starts: list[int] = np.cumsum([0, *sizes]).tolist()
        self.n_rows = self.starts[-1]
        self.labels: Data = None
        self.weights: Data = None
        self.bar = PassBar(False, "")

    def attach(self, labels: Data = None, weights: Data = None) -> None:
        """Gives the rows their labels and weights, in any container."""
        if labels is not None:
            self.labels = self._checked(labels, "labels", "labels")
        if weights is not None:
            self.weights = self._checked(weights, "sample_weight", "sample weights")

    def _checked(self, values: Data, name: str, noun: str) -> Data:
        column = self._column(values, name)
        if name == "labels" and column.shape[1:] == (1,):
            column = column[:, 0]
        if len(column.shape) != 1:
            raise ValueError(f"{name} must be 1-D, got the shape {column.shape}")
        if column.shape[0] != self.n_rows:
            raise ValueError(f"got {column.shape[0]} {noun} for {self.n_rows} rows")
        return column

    @abstractmethod
    def _column(self, values: Data, name: str) -> Data:
        """A value for each row, as an array of known shape that can be sliced."""

    @abstractmethod
    def reduce(
        self,
        summarise: Callable[[Block], Summary],
        merge: Merge[Summary],
        among: Integers | None = None,
        reads_table: bool = True,
    ) -> Summary:
        """One pass. `merge` gets the summaries of consecutive blocks, in their order.

        With `among`, only the blocks that hold those rows are read.
        """

    @abstractmethod
    def map(self, function: Callable[[Block], NDArray[Any]], dtype: DTypeLike) -> Data:
        """One value for each row. On Dask it is a lazy array, and otherwise takes a pass."""

    @abstractmethod
    def load(self) -> Data:
        """All rows in memory, or a `MemoryError`."""

    def like(self, values: NDArray[Any]) -> Data:
        """A value for each row that is known already, in the container that `map` would give."""
        return values

    def _numbers(self, among: Integers | None) -> list[int]:
        """Of the blocks that a pass reads."""
        if among is None:
            return [number for number, size in enumerate(self.sizes) if size]
        found: list[int] = (np.unique(np.searchsorted(self.starts, among, "right")) - 1).tolist()
        return found


class SlicedRows(Rows):
    """A memory map, or an array in a file. Blocks are read in turn, each by all threads."""

    def __init__(self, X: Data, width: int) -> None:
        n_rows, height = int(X.shape[0]), block_height(width)
        super().__init__(X, np.diff([*range(0, n_rows, height), n_rows]).tolist(), width)

    def _column(self, values: Data, name: str) -> Data:
        return as_column(values, name)

    def reduce(
        self,
        summarise: Callable[[Block], Summary],
        merge: Merge[Summary],
        among: Integers | None = None,
        reads_table: bool = True,
    ) -> Summary:
        summaries: list[Summary] = []
        for summary in self._visit(summarise, self._numbers(among), reads_table):
            summaries.append(summary)
            if len(summaries) == MERGED_AT_ONCE:
                summaries = [merge(summaries)]
        return merge(summaries)

    def map(self, function: Callable[[Block], NDArray[Any]], dtype: DTypeLike) -> Data:
        found: NDArray[Any] = np.empty(self.n_rows, dtype)
        for number, values in enumerate(self._visit(function, self._numbers(None), True)):
            found[self.starts[number] : self.starts[number + 1]] = values
        return found

    def load(self) -> Data:
        return loaded(self.X, (self.n_rows, self.width))

    def _visit(
        self, function: Callable[[Block], Summary], numbers: list[int], reads_table: bool
    ) -> Iterator[Summary]:
        self.bar.start(len(numbers))
        for number in numbers:
            rows = slice(self.starts[number], self.starts[number + 1])
            X = self.X if reads_table else None
            yield call_on(function, 0, rows, X, self.labels, self.weights)
            self.bar.advance()


def added(summaries: list[Floats]) -> Floats:
    """The `Merge` for summaries that are arrays of sums."""
    total: Floats = np.sum(summaries, axis=0)
    return total


def call_on(
    function: Callable[[Block], Summary],
    offset: int,
    rows: slice,
    X: Data,
    labels: Data,
    weights: Data,
) -> Summary:
    """On some `rows` of arrays whose own first row has the number `offset`."""
    first = offset + rows.start
    with _counting_from(first):
        block = Block(
            first,
            rows.stop - rows.start,
            None if X is None else _table(X.iloc[rows] if is_frame(X) else X[rows]),
            None if labels is None else as_array(_part(labels, rows), "labels"),
            None if weights is None else _checked_weights(_part(weights, rows)),
        )
        return function(block)


def _table(part: Data) -> Data:
    if is_frame(part):
        return part
    return part.toarray() if library_of(part) == "scipy" else as_array(part, "X")


def _part(column: Data, rows: slice) -> Data:
    return column.iloc[rows] if library_of(column) == "pandas" else column[rows]


def _checked_weights(given: Data) -> Floats:
    weights = as_weights(given)
    assert weights is not None
    if not 0 <= weights.min() <= weights.max() < np.inf:
        row = np.argmin((weights >= 0) & (weights < np.inf))
        raise ValueError(
            f"the sample weight of row {row} is {weights[row]}; "
            "weights must be finite and not negative"
        )
    return flat(weights)


@contextmanager
def _counting_from(first: int) -> Iterator[None]:
    """Makes an error name a row by its number among all rows, and not within its block."""
    try:
        yield
    except (CellError, RowError) as error:
        if error.table == "X" and isinstance(error.row, int):
            error.row += first
        raise
    except (ValueError, TypeError) as error:
        if type(error) in (ValueError, TypeError):
            text = re.sub(r"(?<=\brow )\d+", lambda row: str(int(row[0]) + first), str(error))
            error.args = (text,)
        raise
