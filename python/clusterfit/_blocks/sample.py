"""Rows that are picked from the blocks: by their numbers, or at random by their weights."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._errors import CellError, RowError
from .._input.containers import is_frame, is_masked
from .._prepare.randomness import generator
from .._types import Data, Floats, Integers
from .rows import Block, Rows

_Item = TypeVar("_Item")
#: Gives the weights of a block's rows, or None if each has the weight 1.
Weigh = Callable[[Block], Floats | None]


@dataclass(frozen=True)
class Picked:
    """Some rows in memory."""

    #: Their numbers among all rows.
    numbers: Integers
    X: Data
    labels: NDArray[Any] | None
    #: Their own weights.
    weights: Floats | None
    #: The weight of all the rows that each one stands for, if they are a sample.
    stands_for: Floats | None = None

    @classmethod
    def of(cls, block: Block, positions: Integers) -> Picked:
        parts = (block.X, block.labels, block.weights)
        return cls(block.first + positions, *[_rows_of(part, positions) for part in parts])

    @classmethod
    def joined(cls, parts: list[Picked]) -> Picked:
        # The columns of an empty frame may have lost their types.
        parts = [part for part in parts if len(part.numbers)] or parts[:1]
        columns = zip(*[vars(part).values() for part in parts], strict=True)
        return cls(*[_joined(column) for column in columns])

    def __getitem__(self, positions: Integers) -> Picked:
        return Picked(*[_rows_of(part, positions) for part in vars(self).values()])

    @contextmanager
    def naming_rows(self) -> Iterator[None]:
        """Makes an error about one of these rows name it by its number among all rows."""
        try:
            yield
        except (CellError, RowError) as error:
            if error.table == "X" and isinstance(error.row, int):
                error.row = int(self.numbers[error.row])
            raise


def _rows_of(values: Data, positions: Integers) -> Data:
    if values is None:
        return None
    return values.iloc[positions] if is_frame(values) else values[positions]


def _joined(parts: tuple[Data, ...]) -> Data:
    if parts[0] is None:
        return None
    if is_frame(parts[0]):
        from dask.dataframe.dispatch import concat

        # Unlike pandas' own, it unites the categories of the parts.
        return concat(list(parts))  # type: ignore[no-untyped-call]
    join: Any = np.ma.concatenate if any(map(is_masked, parts)) else np.concatenate
    return join(parts)


def gather(
    rows: Rows, choose: Callable[[Block], Integers], among: Integers | None = None
) -> Picked:
    """The rows at the positions that `choose` gives for each block, from one pass."""
    return rows.reduce(partial(_pick, choose), Picked.joined, among)


def _pick(choose: Callable[[Block], Integers], block: Block) -> Picked:
    return Picked.of(block, choose(block))


def take(rows: Rows, numbers: Integers) -> Picked:
    """Rows by their numbers, which may repeat and come in any order."""
    distinct, positions = np.unique(numbers, return_inverse=True)
    picked = gather(rows, partial(_positions_of, distinct), distinct)
    return picked if np.array_equal(distinct, numbers) else picked[positions]


def _positions_of(numbers: Integers, block: Block) -> Integers:
    start, end = numbers.searchsorted([block.first, block.first + block.n_rows])
    return numbers[start:end] - block.first


def own_weights(block: Block) -> Floats | None:
    return block.weights


def draw(rows: Rows, size: int, seed: int, weigh: Weigh = own_weights) -> Picked:
    """Up to `size` of the rows that have weight, in their order, and heavier ones more often.

    The caller chooses places along the running sum of all weights, and each block then gives only
    the rows at its own places. So the blocks have no say, and nothing else leaves them.
    """
    if rows.weights is None and weigh is own_weights:
        picked = take(rows, _ranks(rows.n_rows, size, seed))
        return _standing_for(picked, rows.n_rows)
    census = rows.reduce(partial(_census, weigh), chained, reads_table=False)
    firsts, counts, masses = map(np.array, zip(*census, strict=True))
    if not counts.any():
        raise ValueError("all sample weights are zero")
    if counts.sum() <= size:
        picked = gather(rows, partial(_with_weight, weigh), firsts[counts > 0])
        ones = np.ones(len(picked.numbers))
        return replace(picked, stands_for=ones if picked.weights is None else picked.weights)
    reached = np.cumsum(np.append(0, masses))
    if rows.weights is None:
        places = _ranks(int(counts.sum()), size, seed) + 0.5
    else:
        # One in each of `size` equal stretches, so that no heavy row is missed.
        places = (np.arange(size) + generator(seed).random(size)) * (reached[-1] / size)
    picked = gather(rows, _AtPlaces(weigh, firsts, reached, places), firsts[counts > 0])
    return _standing_for(picked, reached[-1])


def _ranks(count: int, size: int, seed: int) -> Integers:
    """The same as a sampled silhouette chooses in memory."""
    return np.sort(np.random.default_rng(seed).choice(count, min(size, count), replace=False))


def _standing_for(picked: Picked, total: float) -> Picked:
    """With each row once, standing for its share of the draws."""
    _, firsts, repeats = np.unique(picked.numbers, return_index=True, return_counts=True)
    distinct = picked if len(firsts) == len(picked.numbers) else picked[firsts]
    return replace(distinct, stands_for=repeats * (total / repeats.sum()))


def chained(parts: list[list[_Item]]) -> list[_Item]:
    return list(chain.from_iterable(parts))


def _census(weigh: Weigh, block: Block) -> list[tuple[int, int, float]]:
    weights = weigh(block)
    if weights is None:
        return [(block.first, block.n_rows, block.n_rows)]
    return [(block.first, int(np.count_nonzero(weights)), float(weights.sum()))]


def _with_weight(weigh: Weigh, block: Block) -> Integers:
    weights = weigh(block)
    return np.arange(block.n_rows) if weights is None else np.flatnonzero(weights)


@dataclass(frozen=True)
class _AtPlaces:
    """Chooses the rows at some places along the running sum of the weights."""

    weigh: Weigh
    #: The first row of each block, and the weight of all rows before it.
    firsts: Integers
    reached: Floats
    places: Floats

    def __call__(self, block: Block) -> Integers:
        number = self.firsts.searchsorted(block.first)
        start, end = self.places.searchsorted(self.reached[number : number + 2])
        weights = self.weigh(block)
        reached = np.arange(1.0, block.n_rows + 1) if weights is None else np.cumsum(weights)
        places = self.places[start:end] - self.reached[number]
        # Rounding can put a place just beyond the block's own sum.
        places = np.minimum(places, np.nextafter(reached[-1], 0))
        positions: Integers = reached.searchsorted(places, "right")
        return positions
