"""The interface of a kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from .. import _core as core
from .._input.arrays import flat
from .._input.containers import has_names
from .._types import Booleans, Data, Floats, Integers, Names
from .metrics import Metric

#: Data in the form that its kind keeps it in; for most, an array of floats.
Values = Any


@dataclass(frozen=True, eq=False)
class Kind(ABC):
    """How the data of a fit was read, and so how later data is. It holds no rows itself."""

    metric: Metric
    n_columns: int
    names: Names | None

    #: The metrics that this kind adds to the core's, each with the names of its options.
    metrics: ClassVar[dict[str, tuple[str, ...]]] = {}
    #: Whether rows are described by columns, rather than by their distances to other rows.
    has_columns: ClassVar[bool] = True
    #: Whether the values are the user's own finite numbers, which can be averaged.
    is_numeric: ClassVar[bool] = True
    #: Whether the distance of two rows can depend on which others `fit` counted.
    learns_from_rows: ClassVar[bool] = False

    @property
    def is_scalable(self) -> bool:
        """Whether columns may be shifted and scaled before the metric sees them."""
        return self.is_numeric and self.metric.columns not in ("amounts", "flags", "fixed")

    @classmethod
    def accepts(cls, data: Data, metric: Metric) -> bool:
        """Whether `data` under `metric` is of this kind."""
        return metric.name in cls.metrics

    @classmethod
    @abstractmethod
    def fit(
        cls, data: Data, metric: Metric, ignored: Booleans | None, weights: Floats | None
    ) -> tuple[Self, Values]:
        """Reads the data of a fit. Rows that are `ignored` may hold anything, and neither they nor
        rows of weight 0 have a say in what is learnt from the data."""

    @abstractmethod
    def read(self, data: Data, name: str = "X") -> Values:
        """Reads later data, each row without regard to the others."""

    def read_compact(self, data: Data, name: str = "X") -> Values:
        """`read`, for rows that will only be compared. Flags and bytes may keep their type."""
        return self.read(data, name)

    @abstractmethod
    def source(self, values: Values) -> core.Source:
        """Checks the values, and hands them to the core."""

    @abstractmethod
    def distances(self, values: Values, kept: Values) -> Floats:
        """From rows that were read to rows that were kept."""

    def labeller(self, kept: Values) -> Callable[[Values], Integers]:
        """What gives each row that was read the position of the nearest one that was kept."""
        return lambda values: self.distances(values, kept).argmin(axis=1)

    def stacked(self, values: Values, kept: Values) -> core.Source:
        """The rows that were read and then those that were kept, for distances between the two."""
        matrix = self.distances(values, kept)
        return core.cross_source(flat(matrix), n_columns=matrix.shape[1])

    @classmethod
    def pairwise(cls, X: Data, Y: Data, metric: Metric) -> Floats:
        """The distances from the rows of `X` to those of `Y`, or of `X` itself."""
        kind, values = cls.fit(X, metric, None, None)
        return kind.distances(values, values if Y is None else kind.read(Y, "Y"))

    def categorical(self) -> Booleans:
        """For each column, whether it only counts if two of its values are equal."""
        return np.full(self.n_columns, self.metric.columns == "levels")

    def count(self, values: Values) -> int:
        return len(values)

    def take(self, values: Values, rows: Integers) -> tuple[Self, Values]:
        """Some rows, as data of their own."""
        return self, values[rows]

    def keep(self, values: Values, rows: Integers) -> tuple[Self, Values]:
        """Some rows for a model to keep, with only what comparing later data with them needs."""
        return self.take(values, rows)

    def keep_sample(self, values: Values, rows: Integers) -> tuple[Self, Values]:
        """`keep`, for rows that only serve as examples of what is usual."""
        return self.keep(values, rows)

    def dense(self, values: Values) -> "tuple[Kind, Values]":
        """The same data as an array of floats, if it is numeric, for work on its columns."""
        return self, values

    def select(self, columns: list[int]) -> Self:
        """The kind of a table with only these columns."""
        names = self.names and tuple(self.names[column] for column in columns)
        metric = self.metric.select(columns, self.n_columns)
        return replace(self, metric=metric, n_columns=len(columns), names=names)

    def read_columns(self, data: Data, columns: list[int]) -> Values:
        """Some columns of later data. A table with names needs only those."""
        if self.names is not None and has_names(data):
            return self.select(columns).read(data)
        return self.read(data).take(columns, axis=1)

    def unchecked(self, values: Values) -> Floats | None:
        """What `core.silhouette` takes in place of a source, if it can check that as it goes."""
        return None

    def originals(self, data: Data, rows: Integers) -> Any:
        """Some rows as the user gave them, in one array."""
        return self.read(data)[rows]

    def check_width(self, n_columns: int, name: str) -> None:
        if n_columns != self.n_columns:
            raise ValueError(f"{name} has {n_columns} columns, but {self.n_columns} are expected")
