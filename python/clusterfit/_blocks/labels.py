"""The labels of blocks: those that a model gives, and those that the caller has."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data import Reference
from .._data.kind import Values
from .._input.labels import IgnoreLabel, as_labels
from .._types import Data, Floats, Integers
from .rows import Block, Rows


def label_lazily(rows: Rows, predict: Callable[[Data], Integers]) -> Data:
    rows.labels = rows.weights = None
    return rows.map(partial(_on_table, predict), np.intp)


def _on_table(predict: Callable[[Data], Integers], block: Block) -> Integers:
    return predict(block.X)


def own_distances(centers: Reference, values: Values, labels: Integers) -> Floats:
    """From each row to the centre of its label."""
    distances, order = np.empty(len(labels)), np.argsort(labels, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        own = centers.rows[labels[members[:1]]]
        distances[members] = centers.kind.distances(values[members], own)[:, 0]
    return distances


@dataclass(frozen=True)
class Clusters:
    """The clusters that occur in one block."""

    #: Their labels, sorted.
    names: NDArray[Any]
    #: For each row, a position in `names`, or -1 if the row is left out.
    positions: Integers

    @classmethod
    def of(cls, labels: Any, ignore_label: IgnoreLabel, weights: Floats | None = None) -> Clusters:
        """Leaves out the rows that are ignored, and those that have no weight."""
        given = as_labels(labels, ignore_label)
        counted = np.ones(len(given.codes), bool) if weights is None else weights > 0
        if given.left_out is not None:
            counted &= ~given.left_out
        codes = given.codes if counted.all() else given.codes[counted]
        if len(codes) and 0 <= codes.min() <= codes.max() < len(counted):
            # Counting is several times as fast as the sorting in `np.unique`.
            occurs = np.bincount(codes) > 0
            distinct, found = np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[codes]
        else:
            distinct, found = np.unique(codes, return_inverse=True)
        positions = np.full(len(counted), -1, np.intp)
        positions[counted] = found
        return cls(given.decode(distinct), positions)

    def among(self, names: NDArray[Any]) -> Integers:
        """For each row, a position in the sorted labels of all blocks, or -1."""
        found = names.searchsorted(self.names).clip(max=len(names) - 1)
        numbers: Integers = np.append(np.where(names[found] == self.names, found, -1), -1)
        return numbers[self.positions]


def united(names: list[NDArray[Any]]) -> NDArray[Any]:
    try:
        return np.unique(np.concatenate([part for part in names if len(part)] or names))
    except TypeError:
        raise ValueError("labels must be of one kind, but differ between blocks") from None
