"""What the results of k-means and k-medoids share."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Self

from .._data import Dataset, Reference
from .._errors import warn
from .._input.blocks import columns_in_blocks, in_blocks
from .._novelty import Novelty, Predictor
from .._types import Data, Floats, Integers
from .unrelated import count_unrelated

#: A smaller share of unrelated rows changes no cluster, and is only shown in the `repr`.
_MANY_UNRELATED = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class CenterResult(Predictor):
    """Clusters of the rows that are nearest to each of some centres."""

    labels: Integers
    n_iter: int
    _reference: Reference
    _novelty: Novelty | None
    n_unrelated: int = field(default=0, kw_only=True)

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self._reference.rows)

    @in_blocks
    def predict(self, X: Data) -> Integers:
        """The nearest cluster of each row, which for the fitted rows gives `labels`.

        Named columns are matched by name. After a precomputed fit, `X` holds the distances from
        the new rows to all fitted rows. A memory map is read in blocks, and a Dask array gives a
        lazy Dask array.
        """
        return self._reference.nearest(X)

    def transform(self, X: Data) -> Floats:
        """The distance from each row to each centre or medoid. It is lazy for data on Dask."""
        return columns_in_blocks(self._reference.distances, X, self.n_clusters)

    def _losses(self, X: Data) -> Floats:
        """What each row adds to the loss, for each unit of its weight."""
        losses: Floats = self._reference.distances(X).min(axis=1).astype(float)
        return losses

    def _with_unrelated(self, data: Dataset) -> Self:
        """With `n_unrelated` counted in the fitted rows."""
        if not (count := count_unrelated(data, self._reference, self.labels)):
            return self
        result = replace(self, n_unrelated=count)
        if count >= _MANY_UNRELATED * data.n_rows:
            warn(result._note.strip())
        return result

    @property
    def _note(self) -> str:
        """A further line for the `repr`, if there are unrelated rows."""
        return (
            f"\n  {self.n_unrelated} of {len(self.labels)} rows share no column with any centre, "
            "so their labels mean nothing."
        ) * (self.n_unrelated > 0)
