"""A metric with its options, and what the core says about it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from .. import _core as core
from .._results import saved_as

#: The core's metrics, by name.
ABOUT = {about["names"][0]: about for about in core.metrics()}


@saved_as("metric", "name options function")
@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    #: Flat arrays for the core's metrics, and keyword arguments for a `function`.
    options: dict[str, Any] = field(default_factory=dict)
    function: Callable[..., float] | None = None

    @property
    def columns(self) -> str:
        """What it takes columns for: one of the core's `Columns` in lower case, or "unknown"."""
        return ABOUT[self.name]["columns"] if self.name in ABOUT else "unknown"

    @property
    def geometry(self) -> str:
        """One of "euclidean", "squared", "manhattan", "metric" and "other", as in the core."""
        return core.geometry(self) if self.name in ABOUT else "other"

    @property
    def has_means(self) -> bool:
        """Whether the mean of some rows is their centre, as k-means needs."""
        return self.columns == "quantities" and self.geometry in ("euclidean", "squared")

    def select(self, columns: list[int], n_columns: int) -> "Metric":
        """For some of the columns. An option with a value for each column keeps theirs."""
        if self.function is not None or not self.options:
            return self
        options = self.options.items()
        return replace(
            self,
            options={
                name: array[columns] if len(array) == n_columns else array
                for name, array in options
            },
        )


EUCLIDEAN = Metric("euclidean")
COSINE = Metric("cosine")
SQUARED_EUCLIDEAN = Metric("sqeuclidean")
