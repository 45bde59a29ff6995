"""What a zoning keeps to label other fields."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

import numpy as np

from .._data import Reference, Scaling
from .._errors import CellError
from .._novelty import Novelty, known
from .._results import saved_as
from .._types import Floats, Integers, Scale
from .cells import Cells
from .components import Components
from .mesh import Mesh, adjacency_of


@saved_as(
    "zone_model",
    "components scaling min_region novelty mesh",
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
    mesh: Mesh | None = None

    def vectors(self, cells: Floats) -> Floats:
        """Cells as the metric takes them."""
        vectors = self.components.as_vectors(cells)
        return scaled(vectors, self.scaling, self.components)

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
        if self.min_region == 1 or (zones.ndim == 1 and self.mesh is None):
            return np.empty(0, np.intp), np.empty(0)
        if self.mesh is not None and shape != (self.mesh.n_cells,):
            raise ValueError(
                f"the mesh of the fit has {self.mesh.n_cells} {self.mesh.on}, but the field's "
                f"cells have the shape {shape}; min_region needs the elements of this field"
            )
        adjacency = adjacency_of(shape, self.mesh)
        small = adjacency.small_pieces(flat, self.min_region)
        if not len(small):
            return small, np.empty(0)
        rows = small if len(cells.values) == len(flat) else (np.cumsum(cells.inside) - 1)[small]
        distances = self.reference.distances(self.vectors(cells.values[rows]))
        costs = distances.take(np.argsort(self.numbers), axis=1).astype(np.float64, copy=False)
        before = flat[small]
        after = adjacency.join_pieces(flat, costs.ravel(), self.min_region)
        flat[small], each = after, np.arange(len(small))
        with np.errstate(invalid="ignore"):
            return rows, np.nan_to_num(costs[each, after] - costs[each, before], posinf=np.inf)


def fit_scaling(
    vectors: Floats, scale: Scale, components: Components, weights: Floats | None
) -> Scaling | None:
    """One scale for each component over all steps, or the noise of early steps would grow."""
    if scale is None:
        return None
    weights = None if weights is None else weights.repeat(components.n_steps)
    with _by_step(vectors, components) as rows:
        return Scaling.fit(rows, scale, components.names, weights)


def scaled(vectors: Floats, scaling: Scaling | None, components: Components) -> Floats:
    if scaling is None:
        return vectors
    with _by_step(vectors, components) as rows:
        return scaling.apply(rows).reshape(vectors.shape)


@contextmanager
def _by_step(vectors: Floats, components: Components) -> Iterator[Floats]:
    """A row for each step of each cell. Errors still name the cell."""
    try:
        yield vectors.reshape(-1, components.shape[-1])
    except CellError as error:
        error.row = cast(int, error.row) // components.n_steps
        raise
