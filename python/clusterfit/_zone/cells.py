"""The cells of a field that count, and where on its grid they are."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._errors import CellError, RowError
from .._input.arrays import as_array, as_floats
from .._input.containers import has_names, is_masked, is_sparse, library_of, unwrapped
from .._input.tables import as_table
from .._input.vectors import as_vectors
from .._types import Booleans, Data, Floats, Names
from .components import Components

Place = tuple[int, ...]


def as_field(field: Data, wanted: Names | None = None) -> tuple[Floats, Names | None]:
    if (vectors := as_vectors(field, "field", wanted)) is not None:
        field = vectors
    if has_names(field) or is_sparse(field):
        return as_table(field, "field", wanted)
    return as_floats(field, "field"), None


def aligned(array: Any, field: Data) -> Any:
    """A mask or weights, in the field's order of axes if xarray names those of both."""
    if library_of(array) == library_of(field) == "xarray" and set(array.dims) <= set(field.dims):
        array = array.transpose(*(axis for axis in field.dims if axis in array.dims))
    return unwrapped(array)


def on_grid(array: Any, name: str, grid: Place) -> Any:
    """One value a cell. DREAM.3D stores such arrays with a last axis of length 1."""
    if array.shape not in (grid, (*grid, 1)):
        is_matrix = array.shape in ((*grid, 2), (*grid, 3))
        raise ValueError(
            f"{name} has the shape {array.shape}, but the field's grid is {grid}"
            + "; if the field does not hold tensors, pass tensor=False" * is_matrix
        )
    return array.reshape(grid)


def as_mask(mask: Any) -> Booleans:
    """A cell whose own value in the mask is hidden is left out."""
    array = as_array(mask, "mask")
    array = np.ma.filled(array, 0) if is_masked(array) else array
    if array.dtype.kind not in "biuf" or (
        array.dtype.kind == "f" and not np.isin(array, (0, 1)).all()
    ):
        raise ValueError("mask must hold true or false for each cell")
    inside: Booleans = array != 0
    return inside


@dataclass(frozen=True)
class Cells:
    #: Cells by components, as the user gave them.
    values: Floats
    inside: Booleans
    components: Components
    #: From a place in `inside` to that in the user's field, of which this may be a part.
    locate: Callable[[Place], Place]

    @classmethod
    def read(
        cls,
        field: Floats,
        components: Components,
        mask: Any = None,
        locate: Callable[[Place], Place] = tuple,
    ) -> Cells:
        grid = components.grid(field.shape)
        inside = np.ones(grid, bool) if mask is None else on_grid(as_mask(mask), "mask", grid)
        values = field.reshape(inside.size, np.prod(components.shape))
        is_finite = np.isfinite(values).all()
        if not is_finite:
            inside &= ~np.isnan(values).any(axis=1).reshape(grid)
        if not inside.all():
            values = values.compress(inside.ravel(), axis=0)
        cells = cls(values, inside, components, locate)
        if not is_finite and (infinite := np.argwhere(np.isinf(values))).size:
            row, column = infinite[0].tolist()
            step, column = divmod(column, values.shape[1] // components.n_steps)
            at = f"step {step}, " * components.history
            raise ValueError(
                f"field is infinite at {at}cell {cells.place(row)}, component {column}; "
                "mask that cell or make it NaN"
            )
        return cells

    def weights(self, sample_weight: Any) -> Floats | None:
        """The weights of the cells that count. Those of other cells are not checked."""
        if sample_weight is None:
            return None
        given = on_grid(
            as_floats(sample_weight, "sample_weight"), "sample_weight", self.inside.shape
        )
        weights: Floats = given[self.inside].astype(np.float64, copy=False)
        if not (sound := (weights >= 0) & (weights < np.inf)).all():
            row = int(sound.argmin())
            raise ValueError(
                f"the sample weight of cell {self.place(row)} is {weights[row]}; "
                "weights must be finite and not negative"
            )
        return weights

    def place(self, row: int) -> Place:
        place = np.unravel_index(np.flatnonzero(self.inside)[row], self.inside.shape)
        return tuple(map(int, self.locate(tuple(map(int, place)))))

    def spread(self, values: NDArray[Any], outside: float) -> NDArray[Any]:
        """One value for each cell that counts, put on the grid."""
        if len(values) == self.inside.size:
            return values.reshape(self.inside.shape)
        grid = np.full(self.inside.shape, outside, values.dtype)
        grid[self.inside] = values
        return grid

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """Turns the row numbers in errors into places on the user's grid."""
        try:
            yield
        except RowError as error:
            raise ValueError(f"cell {self.place(error.row)} {error.fault}") from None
        except CellError as error:
            place = self.place(cast(int, error.row))
            error.table, error.row = "field", place if len(place) > 1 else place[0]
            raise
