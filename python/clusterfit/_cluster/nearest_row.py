"""What the results of HDBSCAN and Leiden share."""

from __future__ import annotations

from dataclasses import dataclass

from .._data import Reference
from .._novelty import Novelty, Predictor
from .._types import Data, Floats, Integers
from .neighbors import nearest_kept


@dataclass(frozen=True, eq=False, repr=False)
class NearestRowResult(Predictor):
    """Clusters without centres. It keeps all fitted rows, and a new row follows the nearest."""

    labels: Integers
    _reference: Reference
    _novelty: Novelty | None

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return int(self.labels.max()) + 1

    def _nearest(self, X: Data) -> tuple[Integers, Floats]:
        """The label of each row's nearest fitted row, and the distance to that."""
        reference = self._reference.suited_to(X)
        indices, distances = nearest_kept(reference, reference.kind.read_compact(X), 1)
        return self.labels[indices[:, 0]], distances[:, 0]
