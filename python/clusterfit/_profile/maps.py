"""The rows, labels and weights of a profile, also from a grid with its zones."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from .._input.arrays import as_array
from .._input.named_labels import NamedLabels
from .._results import Labelled, RelabelledResult
from .._results.labelled import NO_CLUSTER
from .._types import Booleans, Data
from .._zone import ZoneResult
from .._zone.cells import on_grid


class Rows(NamedTuple):
    X: Data
    labels: Any
    sample_weight: Any
    #: Of the components of a grid, if they have several axes.
    names: list[Hashable] | None = None
    #: Which rows count, if not all do.
    inside: Booleans | None = None


def as_rows(X: Data, labels: Any, sample_weight: Any) -> Rows:
    """A table stays as it is. Of a map, the cells that are in a zone become rows."""
    fit = labels.original if isinstance(labels, RelabelledResult) else labels
    labels = labels.labels if isinstance(labels, Labelled) else labels  # type: ignore[attr-defined]
    if isinstance(labels, list):
        labels = as_array(labels, "labels") if _depth(labels) > 1 else labels
    grid, depth = getattr(labels, "shape", (0,)), _depth(X)
    if not isinstance(fit, ZoneResult) and depth <= 2 and (len(grid) < 2 or grid[1:] == (1,)):
        return Rows(X, labels, sample_weight)

    zones = labels if isinstance(labels, NamedLabels) else as_array(labels, "labels")
    grid, numbers = zones.shape, np.asarray(fit.labels if isinstance(fit, ZoneResult) else zones)
    inside = numbers != NO_CLUSTER[numbers.dtype.kind == "U"]
    if sample_weight is not None:
        sample_weight = on_grid(as_array(sample_weight, "sample_weight"), "sample_weight", grid)
    if len(grid) == 1 and depth == 2:
        # A table keeps its types, so the cells outside stay in it.
        weights = None if sample_weight is None else np.where(inside, sample_weight, 0)
        return Rows(X, zones, weights, inside=inside)

    field = as_array(X, "X")
    has_steps = isinstance(fit, ZoneResult) and fit._has_history
    if field.shape[1 : 1 + len(grid)] == grid and field.ndim > len(grid) + has_steps:
        has_steps = has_steps or field.shape[: len(grid)] != grid
        field = np.moveaxis(field, 0, len(grid)) if has_steps else field
    if field.shape[: len(grid)] != grid:
        raise ValueError(f"X has the shape {field.shape}, but the labels have the grid {grid}")
    cell = field.shape[len(grid) :]
    return Rows(
        field[inside].reshape(-1, int(np.prod(cell))),
        zones[inside],
        None if sample_weight is None else sample_weight[inside],
        list(np.ndindex(cell)) if len(cell) > 1 else None,
    )


def _depth(values: Any) -> int:
    """The number of axes. Only lists count as further ones, since a label may be a tuple."""
    if not isinstance(values, list):
        return len(getattr(values, "shape", ()))
    return 1 + _depth(values[0]) if values else 1
