"""Type names shared by the package."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.intp]
Booleans: TypeAlias = NDArray[np.bool_]
Names: TypeAlias = tuple[Hashable, ...]

Count: TypeAlias = int | np.integer[Any]
# Any 2-D array-like, or a pandas, polars or pyarrow table. Those libraries share no base class.
Data: TypeAlias = Any
MetricLike: TypeAlias = str | Callable[..., float]
_Scale: TypeAlias = Literal["standard", "robust", "minmax", "log", "asinh"] | None
Scale: TypeAlias = _Scale | Mapping[Any, _Scale]
# A string, because naming `np.random` would import it.
RandomState: TypeAlias = (
    "int | np.integer[Any] | np.random.Generator | np.random.RandomState | None"
)
