"""Fields over load steps."""

from __future__ import annotations

import numpy as np

from .._input.containers import has_names, is_lazy, unwrapped
from .._input.lazy import with_known_shape
from .._types import Data, Names
from .cells import as_field
from .components import Components


def read_field(
    field: Data, history: bool, wanted: Names | None = None
) -> tuple[Data, Names | None]:
    """Floats or a Dask array, and the names of the components. Steps may be a list of tables."""
    field = unwrapped(field)
    if is_lazy(field):
        return with_known_shape(field), None
    if not (history and isinstance(field, list | tuple) and field and has_names(field[0])):
        return as_field(field, wanted)
    first, names = as_field(field[0], wanted)
    steps = [first, *(as_field(step, wanted or names)[0] for step in field[1:])]
    for number, step in enumerate(steps):
        if step.shape != first.shape:
            raise ValueError(f"step {number} has the shape {step.shape}, but step 0 {first.shape}")
    return np.stack(steps), names


def as_paths(field: Data, components: Components) -> Data:
    """With the steps moved from the first axis into the cells, if there are steps."""
    if not components.history:
        return field
    if field.ndim <= len(components.shape) or len(field) != components.shape[0]:
        raise ValueError(
            f"the zones are of paths over {components.shape[0]} steps, which must be the first "
            f"axis of the field; got the shape {field.shape}"
        )
    return np.moveaxis(field, 0, -len(components.shape))
