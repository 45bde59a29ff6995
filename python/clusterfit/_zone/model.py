"""What a zoning keeps to label other fields."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import _core as core
from .._data import Reference, Scaling
from .._novelty import Novelty, known
from .._results import saved_as
from .._types import Floats, Integers
from .cells import Cells
from .components import Components


@saved_as(
    "zone_model",
    "components scaling min_region novelty",
    prototypes="reference",
    zone_numbers="numbers",
)
@dataclass(frozen=True, eq=False)
class ZoneModel:
    components: Components
    scaling: Scaling | None
    #: The medoids in the order of the fit, so that ties go as they did there.
    reference: Reference
    #: The zone of each of them.
    numbers: Integers
    min_region: int
    novelty: Novelty | None

    def vectors(self, cells: Floats) -> Floats:
        """Cells as the metric takes them."""
        vectors = self.components.as_vectors(cells)
        return vectors if self.scaling is None else self.scaling.apply(vectors)

    def predict(self, cells: Cells) -> Integers:
        """The zones on the grid."""
        if not len(cells.values):
            return np.full(cells.inside.shape, -1, np.intp)
        with cells.naming_faults():
            nearest = self.reference.nearest(self.vectors(cells.values))
        zones = cells.spread(self.numbers[nearest], -1)
        self.join_small_pieces(zones, cells)
        return zones

    def scores(self, cells: Cells) -> Floats:
        """The novelty on the grid, and NaN outside."""
        if not len(cells.values):
            return np.full(cells.inside.shape, np.nan)
        novelty = known(self.novelty)
        with cells.naming_faults():
            values = novelty.reference.read(self.vectors(cells.values))
            return cells.spread(novelty.scores(values), np.nan)

    def join_small_pieces(self, zones: Integers, cells: Cells) -> tuple[Integers, Floats]:
        """Changes the grid `zones`. Gives the rows of small pieces, and the loss that each adds."""
        flat, shape = zones.ravel(), zones.shape
        if self.min_region == 1 or zones.ndim == 1:
            return np.empty(0, np.intp), np.empty(0)
        small = core.small_pieces(flat, shape=shape, min_size=self.min_region)
        if not len(small):
            return small, np.empty(0)
        rows = small if len(cells.values) == len(flat) else (np.cumsum(cells.inside) - 1)[small]
        distances = self.reference.distances(self.vectors(cells.values[rows]))
        costs = distances.take(np.argsort(self.numbers), axis=1).astype(np.float64, copy=False)
        before = flat[small]
        after = core.join_pieces(flat, costs.ravel(), shape=shape, min_size=self.min_region)
        flat[small], each = after, np.arange(len(small))
        with np.errstate(invalid="ignore"):
            return rows, np.nan_to_num(costs[each, after] - costs[each, before], posinf=np.inf)
