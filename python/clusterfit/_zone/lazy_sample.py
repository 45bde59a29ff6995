"""A random sample of those cells of a Dask array that count, from one reading of it.

Each cell gets a random key from its place, and the cells with the lowest keys are the sample. So
the blocks can be searched one by one, and their shape has no say.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._input.arrays import as_floats
from .._input.containers import is_lazy
from .._types import Data, Floats, Integers
from .cells import Cells, Place, on_grid
from .components import Components
from .lazy import lazy_floats, read_block

#: Enough to place a medoid within about a hundredth of its zone's width.
_SAMPLED_CELLS = 2**17


class FieldSample(NamedTuple):
    cells: Cells
    #: Cells by the axes of the grid.
    places: Integers
    weights: Floats | None
    #: How many cells of the field each stands for.
    stands_for: float


class _Drawn(NamedTuple):
    #: Of all the cells that these were drawn from.
    n_cells: int
    #: The place of each in the flattened grid.
    positions: Integers
    values: Floats
    weights: Floats | None


def sample_cells(field: Data, components: Components, sample_weight: Any, seed: int) -> FieldSample:
    """From the cells of a `masked` field that have values and weight."""
    from dask.delayed import delayed

    grid = components.grid(field.shape)
    chunks = field.chunks[: len(grid)]
    starts = [np.cumsum([0, *sizes]).tolist() for sizes in chunks]
    blocks = field.to_delayed().reshape(field.numblocks[: len(grid)])
    weights = _weight_blocks(sample_weight, grid, chunks)
    parts = []
    for index, block in np.ndenumerate(blocks):
        corner = tuple(axis[step] for axis, step in zip(starts, index, strict=True))
        own_weights = None if weights is None else weights[index]
        parts.append(delayed(_Drawer(components, grid, corner, seed).draw)(block, own_weights))
    while len(parts) > 1:
        # In pairs, so that only one sample waits in memory at each level of the tree.
        parts = [delayed(_merged)(seed, *parts[at : at + 2]) for at in range(0, len(parts), 2)]
    drawn = parts[0].compute()

    order = np.argsort(drawn.positions)
    places = np.column_stack(np.unravel_index(drawn.positions[order], grid))
    values = drawn.values[order].reshape(-1, *components.shape)
    cells = Cells.read(values, components, locate=lambda row: tuple(places[row]))
    kept_weights = None if drawn.weights is None else drawn.weights[order]
    return FieldSample(cells, places, kept_weights, drawn.n_cells / max(len(order), 1))


def _weight_blocks(sample_weight: Any, grid: Place, chunks: Any) -> NDArray[Any] | None:
    from dask.array.core import asarray

    if sample_weight is None:
        return None
    read = lazy_floats if is_lazy(sample_weight) else as_floats
    weights: Any = asarray(on_grid(read(sample_weight, "sample_weight"), "sample_weight", grid))  # type: ignore[no-untyped-call]
    blocks: NDArray[Any] = weights.rechunk(chunks).to_delayed()
    return blocks


class _Drawer(NamedTuple):
    """Draws from the block whose first cell is at `corner`."""

    components: Components
    grid: Place
    corner: Place
    seed: int

    def draw(self, block: Floats, given_weights: Floats | None) -> _Drawn:
        mask = None if given_weights is None else given_weights != 0
        cells = read_block(block, self.components, self.corner, mask)
        axes = zip(self.corner, cells.inside.shape, strict=True)
        places = np.ix_(*[np.arange(start, start + size) for start, size in axes])
        positions = np.ravel_multi_index(places, self.grid)[cells.inside]
        drawn = _Drawn(len(positions), positions, cells.values, cells.weights(given_weights))
        return _merged(self.seed, drawn)


def _merged(seed: int, *parts: _Drawn) -> _Drawn:
    counts, positions, values, weights = zip(*parts, strict=True)
    keys = [_keys(own, seed) for own in positions]
    highest = _highest_kept(np.concatenate(keys))
    kept = [np.flatnonzero(own <= highest) for own in keys]
    del keys

    def joined(columns: tuple[Any, ...]) -> Any:
        """The cells are chosen first, so that no part is copied whole."""
        return np.concatenate([own.take(rows, 0) for own, rows in zip(columns, kept, strict=True)])

    own_weights = None if weights[0] is None else joined(weights)
    return _Drawn(sum(counts), joined(positions), joined(values), own_weights)


def _highest_kept(keys: NDArray[np.uint64]) -> Any:
    """It reorders `keys`."""
    if len(keys) <= _SAMPLED_CELLS:
        return keys.max(initial=0)
    keys.partition(_SAMPLED_CELLS - 1)
    return keys[_SAMPLED_CELLS - 1]


def _keys(positions: Integers, seed: int) -> NDArray[np.uint64]:
    """The outputs of the generator SplitMix64 at these positions. No two are equal."""
    keys = positions.astype(np.uint64)
    keys *= np.uint64(0x9E3779B97F4A7C15)
    keys += np.uint64(seed)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    return keys
