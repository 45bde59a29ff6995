"""Exact nearest neighbours."""

from __future__ import annotations

from .. import _core as core
from .._data import Dataset, Reference
from .._data.kind import Values
from .._types import Floats, Integers


def find_neighbors(data: Dataset, n_neighbors: int) -> tuple[Integers, Floats]:
    """The nearest other rows of each row and the distances to them, as rows by neighbours."""
    everything = (0, data.n_rows)
    return _find(data.source, n_neighbors, everything, everything)


def nearest_kept(reference: Reference, values: Values, n_neighbors: int) -> tuple[Integers, Floats]:
    """The same among the kept rows, for new rows that `reference.kind` has read."""
    n_new, n_kept = len(values), len(reference.rows)
    source = reference.kind.stacked(values, reference.rows)
    return _find(source, n_neighbors, (n_new, n_new + n_kept), (0, n_new))


def _find(
    source: core.Source, n_neighbors: int, candidates: tuple[int, int], queries: tuple[int, int]
) -> tuple[Integers, Floats]:
    indices, distances = core.neighbors(source, n_neighbors, candidates=candidates, queries=queries)
    return indices.reshape(-1, n_neighbors), distances.reshape(-1, n_neighbors)
