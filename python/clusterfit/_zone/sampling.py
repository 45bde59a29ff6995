"""Samples of a field's cells."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._data import Dataset
from .._prepare.randomness import draw
from .._types import Floats, Integers

#: The central cell is sought among about this many.
_CANDIDATES = 256


class Sample(NamedTuple):
    rows: Integers
    data: Dataset
    #: Such that sums over the sample estimate those over all cells.
    weights: Floats | None


def draw_by_weight(
    n_rows: int, weights: Floats | None, size: int, random: np.random.Generator
) -> Integers:
    """Rising row numbers, drawn by weight so that a heavy row repeats. A small table gives all."""
    if weights is not None:
        size = min(size, int(np.count_nonzero(weights)))
        return draw(np.cumsum(weights / weights.max()), size, random)
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(random.choice(n_rows, size, replace=False))


def from_center(data: Dataset, weights: Floats | None, random: np.random.Generator) -> Floats:
    """Each cell's distance from a central one, as a share of the greatest."""
    rows = draw_by_weight(data.n_rows, weights, _CANDIDATES, random)
    center = rows[[np.median(data.distances(rows, rows, in_unit=True), axis=1).argmin()]]
    distances = data.distances(None, center, in_unit=True)[:, 0].astype(np.float64, copy=False)
    distances /= distances.max() or 1
    return distances


class Coresets:
    """Samples in which far cells are frequent and light (Bachem, Lucic and Krause 2018).

    A uniform sample would miss the few cells at a crack's tip, which hold much of the loss.
    """

    def __init__(self, data: Dataset, weights: Floats | None, random: np.random.Generator) -> None:
        self._data = data
        self._weights = None if weights is None else weights / weights.max()
        # Half of the chances go by weight, and half by each cell's share of the loss.
        self._rates = from_center(data, weights, random)
        self._rates += np.average(self._rates, weights=self._weights) or 1
        chances = self._rates if self._weights is None else self._rates * self._weights
        self._reached = np.cumsum(chances)

    def draw(self, size: int, seed: int) -> Sample:
        """All cells, if a sample of `size` would save little."""
        if self._data.n_rows <= 2 * size:
            return Sample(np.arange(self._data.n_rows), self._data, self._weights)
        drawn = draw(self._reached, size, np.random.default_rng(seed))
        rows, hits = np.unique(drawn, return_counts=True)
        return Sample(rows, self._data.take(rows), hits / self._rates[rows])
