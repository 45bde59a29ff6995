"""Fields in Dask arrays, which are sampled for the fit and then labelled block by block."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core as core
from .._data import Dataset
from .._input.arrays import as_floats
from .._input.containers import is_lazy
from .._input.lazy import with_known_shape
from .._types import Data, Floats, Integers
from .cells import Cells, Place, as_mask, on_grid
from .components import Components
from .model import ZoneModel


def lazy_floats(array: Data, name: str) -> Data:
    """With NaN in hidden cells. Dask does not track which blocks have masks, and drops them."""
    dtype = as_floats(np.empty(0, array.dtype), name).dtype
    return with_known_shape(array).map_blocks(
        as_floats, name, meta=np.empty((0,) * array.ndim, dtype)
    )


def masked(field: Data, components: Components, mask: Any) -> Data:
    """With NaN outside the mask, and each cell's components in one block."""
    field = lazy_floats(field, "field")
    grid = components.grid(field.shape)
    field = field.rechunk(dict.fromkeys(range(len(grid), field.ndim), -1))
    if mask is None:
        return field
    inside = (
        with_known_shape(mask).map_blocks(as_mask, meta=np.empty((0,) * mask.ndim, bool))
        if is_lazy(mask)
        else as_mask(mask)
    )
    inside = on_grid(inside, "mask", grid)[(..., *[None] * len(components.shape))]
    return np.where(inside, field, np.float32("nan"))


def map_cells(
    function: Callable[[Cells], NDArray[Any]], field: Data, components: Components, dtype: Any
) -> Data:
    """A lazy grid of what `function` gives for the cells of each block of a `masked` field."""
    n_axes = field.ndim - len(components.shape)
    return field.map_blocks(
        _on_block,
        partial(_read_and_call, function, components),
        drop_axis=range(n_axes, field.ndim),
        meta=np.empty((0,) * n_axes, dtype),
    )


def _on_block(block: Any, call: Callable[..., NDArray[Any]], block_info: Any = None) -> Any:
    return call(block, [start for start, _ in block_info[0]["array-location"]])


def _read_and_call(
    function: Callable[[Cells], NDArray[Any]], components: Components, block: Any, corner: Place
) -> NDArray[Any]:
    return function(read_block(block, components, corner))


def read_block(block: Floats, components: Components, corner: Place, mask: Any = None) -> Cells:
    """The cells of a block of a `masked` field, whose first cell is at `corner` in that field."""

    def locate(place: Place) -> Place:
        return tuple(map(sum, zip(place, corner, strict=False)))

    return Cells.read(block, components, mask, locate)


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """Gives the silhouettes of a block, from the distances of its cells to those of the sample."""

    model: ZoneModel
    #: The rest describes the cells of the sample.
    values: Floats
    places: Integers
    weights: Floats | None
    labels: Integers
    silhouettes: Floats

    def __call__(self, cells: Cells) -> Floats:
        count, kind, shape = len(cells.values), self.model.reference.kind, cells.inside.shape
        if not count:
            return np.full(shape, np.nan)
        values = kind.read(self.model.vectors(np.concatenate([cells.values, self.values])))
        weights = np.ones(len(self.values)) if self.weights is None else self.weights
        found = core.silhouette(
            Dataset(kind, values).source,
            np.concatenate([self.model.predict(cells)[cells.inside], self.labels], dtype=np.int64),
            weights=np.append(np.zeros(count), weights),
        )
        grid = cells.spread(found["values"][:count].astype(np.float64), np.nan)
        # A cell of the sample has just been counted as its own neighbour, so it takes the value
        # that it had in the fit.
        places = self.places - cells.locate((0,) * len(shape))
        here = ((places >= 0) & (places < shape)).all(axis=1)
        grid[tuple(places[here].T)] = self.silhouettes[here]
        return grid


def silhouettes_beside(
    model: ZoneModel, sample: Floats, labels: Integers, weights: Floats | None, cells: Cells
) -> Floats:
    """The Dask graphs in 0.2.0's pickles call this, without the places of the sample."""
    nowhere = np.empty((0, cells.inside.ndim), np.intp)
    return Silhouettes(model, sample, nowhere, weights, labels, np.empty(0))(cells)
