"""What each cell of a field holds: plain components, or a tensor."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._data import Metric
from .._errors import warn
from .._input.options import as_choice
from .._results import saved_as
from .._types import Floats, Names, Scale

_MATRICES = ((2, 2), (3, 3))
#: A shear stands twice in its matrix, so √2 gives the Frobenius norm (Mandel's notation).
_SHEAR_FACTORS = {"voigt": math.sqrt(2), "engineering": math.sqrt(2) / 2}
#: Of so many columns in Voigt's order, so many come before the shears.
_NORMAL_COLUMNS = {3: 2, 4: 3, 6: 3}
#: The two axes in a name such as "E12", "s_xy (MPa)" or "eps_rt"; or the one in "sigma_x".
_TWO_AXES = re.compile(r"[xyz][_,]?[xyz]|(?<!\d)[123][_,]?[123](?!\d)|(?<![a-z])[rtzθ]{2}(?![a-z])")
_ONE_AXIS = re.compile(r"[xyz](?![a-z])")
#: These depend only on inner products, which turning the axes leaves as they are.
_TENSOR_METRICS = ("sqeuclidean", "euclidean", "cosine")
#: Vectors and tensors have at most this many components. More are bands, or an axis of the grid.
_MOST_USUAL_COMPONENTS = 9


@saved_as("cell_layout", "shape names tensor shears history")
@dataclass(frozen=True, eq=False)
class Components:
    #: The last axes of the field: one, or the two of a matrix. The steps of a history lead them.
    shape: tuple[int, ...]
    names: Names | None
    #: "matrix", "voigt" or "engineering"; None for plain components.
    tensor: str | None
    #: The positions of the shears, if the names gave them. Otherwise they come last.
    shears: list[int] | None = None
    #: Whether a cell holds a path, with the components of each load step.
    history: bool = False

    @classmethod
    def of_history(cls, shape: tuple[int, ...], names: Names | None, tensor: Any) -> Components:
        """For a field of this shape, whose first axis is the load step."""
        if len(shape) < 3 or not shape[0]:
            raise ValueError(
                f"with history=True, the field is steps by cells by components, but has the shape "
                f"{shape}; use field[..., None] for one component"
            )
        step = cls.of(shape[1:], names, tensor)
        return replace(step, shape=(shape[0], *step.shape), history=True)

    @property
    def n_steps(self) -> int:
        return self.shape[0] if self.history else 1

    @classmethod
    def of(cls, shape: tuple[int, ...], names: Names | None, tensor: Any) -> Components:
        """For a field of this shape, and the argument `tensor`."""
        if len(shape) < 2 or shape[-1] == 0:
            raise ValueError(
                f"field needs its components on a last axis, got the shape {shape}; "
                "use field[..., None] for one component"
            )
        is_matrix = len(shape) > 2 and shape[-2:] in _MATRICES
        if tensor is None or isinstance(tensor, bool | np.bool_):
            if tensor and not is_matrix:
                raise ValueError(
                    f"tensor=True needs a field that ends in 2 x 2 or 3 x 3, not {shape}; "
                    'for 3, 4 or 6 columns, pass tensor="voigt" or "engineering"'
                )
            if is_matrix and (tensor or tensor is None):
                return cls(shape[-2:], names, "matrix")
            if tensor is None:
                _warn_of_bands_first(shape)
            return cls(shape[-1:], names, None)
        as_choice(tensor, "tensor", _SHEAR_FACTORS)
        if shape[-1] not in _NORMAL_COLUMNS:
            raise ValueError(
                f"tensor={tensor!r} needs the 3 components xx, yy, xy, the 4 components xx, yy, "
                f"zz, xy or the 6 components xx, yy, zz, yz, xz, xy, but the field has {shape[-1]}"
            )
        return cls(shape[-1:], names, str(tensor), _named_shears(names))

    def check_options(self, metric: Metric, scale: Scale) -> None:
        """Refuses what would make the zones of tensors depend on the axes."""
        if self.tensor is None:
            return
        if scale is not None:
            fault = "scaling each component"
        elif metric.function is None and (metric.name not in _TENSOR_METRICS or metric.options):
            fault = f"the metric {metric.name!r}, unlike plain {', '.join(_TENSOR_METRICS)},"
        else:
            return
        raise ValueError(
            f"the field is read as tensors, whose zones {fault} would tie to the axes; "
            "for plain components, put them on the last axis and pass tensor=False"
        )

    def grid(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The grid of a field of this shape."""
        grid = shape[: -len(self.shape)]
        if not grid or grid + self.shape != shape:
            raise ValueError(
                f"field has the shape {shape}, but a grid followed by {self.shape} is expected"
            )
        return grid

    def as_vectors(self, cells: Floats) -> Floats:
        """Rows that are as long as their tensors' Frobenius norms."""
        if self.tensor not in _SHEAR_FACTORS:
            return cells
        factors = np.ones(self.shape[-1], cells.dtype)
        shears = self.shears or slice(_NORMAL_COLUMNS[len(factors)], None)
        factors[shears] = _SHEAR_FACTORS[self.tensor]
        # A shear that overflows is then refused as infinite.
        with np.errstate(over="ignore"):
            return cells * np.tile(factors, self.n_steps)


def _named_shears(names: Names | None) -> list[int] | None:
    """The columns whose names have two different axes. None unless all names have their axes."""
    found = []
    for text in (str(name).lower() for name in names or ()):
        if not (axes := _TWO_AXES.findall(text) or _ONE_AXIS.findall(text)):
            return None
        found.append(axes[-1])
    if names is None or all(len(axes) == 1 for axes in found):
        return None
    shears = [column for column, axes in enumerate(found) if axes[0] != axes[-1]]
    if len(names) - len(shears) != _NORMAL_COLUMNS[len(names)]:
        raise ValueError(
            f"a tensor of {len(names)} components has {_NORMAL_COLUMNS[len(names)]} normal ones, "
            f"but the names {list(names)} give {len(names) - len(shears)}"
        )
    return shears


def _warn_of_bands_first(shape: tuple[int, ...]) -> None:
    """Readers of rasters, such as rasterio, put the bands on the first axis."""
    if len(shape) > 2 and shape[-1] > _MOST_USUAL_COMPONENTS and shape[0] < min(shape[1:]):
        warn(
            f"the components of a field come last, so the shape {shape} is read as a grid of "
            f"{shape[:-1]} with {shape[-1]} components. If the first axis holds the bands, pass "
            "np.moveaxis(field, 0, -1); if the shape is as meant, pass tensor=False"
        )
