"""What the results of k-means and k-medoids share."""

from __future__ import annotations

from dataclasses import dataclass

from .._data import Reference
from .._input.blocks import in_blocks
from .._novelty import Novelty, Predictor
from .._types import Data, Floats, Integers


@dataclass(frozen=True, eq=False, repr=False)
class CenterResult(Predictor):
    """Clusters of the rows that are nearest to each of some centres."""

    labels: Integers
    n_iter: int
    _reference: Reference
    _novelty: Novelty | None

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
        """The distance from each row to each centre or medoid."""
        return self._reference.distances(X)
