"""A bounded sample of the fitted rows, and the rule that is learnt from it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core as core
from .._data import Dataset, Kind, Reference
from .._data.compact import widened
from .._data.kind import Values
from .._data.numeric import Numeric
from .._data.precomputed import Precomputed
from .._data.sparse import Sparse
from .._input.arrays import flat
from .._input.sparse import SparseRows
from .._results import saved_as
from .._types import Floats, Integers
from .directions import DirectionRule, is_mostly_zero
from .neighbors import NeighborRule, spacings_in
from .tail import Tail

#: So many rows place the limit for one row in a hundred to within a quarter of that share.
_MOST_ROWS = 2048
#: Fewer are kept of wide rows, to about this many values, which is a megabyte in float32.
_MOST_VALUES = 2**18
#: With these, the share that is flagged is still seldom more than twice what was asked for.
_FEWEST_ROWS = 512
#: Where all pairs of them must be looked up or computed by a Python function.
_ROWS_FOR_PAIRS = 384
#: Enough to tell word counts from embeddings.
_PROBED_ROWS = 16


@saved_as("members", "labels weights spacings", rows="reference")
@dataclass(eq=False)
class Members:
    reference: Reference
    #: The cluster of each, or -1 for a row that is in none.
    labels: Integers
    #: What each stands for. None if they count alike.
    weights: Floats | None = None
    #: Only of a precomputed fit, which cannot look them up later: the distances among the members.
    #: Once saved, their `spacings` stand here instead.
    distances: Floats | None = field(default=None, compare=False)

    @classmethod
    def _from_saved(
        cls, rows: Reference, labels: Integers, weights: Any = None, spacings: Any = None
    ) -> Members:
        return cls(rows, labels, weights, spacings)

    @cached_property
    def spacings(self) -> Floats | None:
        """See `spacings_in`."""
        distances = self.distances
        return distances if distances is None or distances.ndim == 1 else spacings_in(distances)

    def scores(self, values: Values) -> Floats:
        return np.full(len(values), np.inf) if self._rule is None else self._rule.scores(values)

    def limit(self, share: float) -> float:
        """The score that this share of ordinary new rows exceeds."""
        return 0.0 if self._rule is None else self._tail.limit(share)

    @cached_property
    def _rule(self) -> DirectionRule | NeighborRule | None:
        """None if there is no cluster, as when all rows are noise."""
        rows = np.flatnonzero(self.labels >= 0)
        weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        if self.weights is None and len(rows) > (size := _sample_size(self.reference.kind)):
            # A migrated result of SFC holds all of its rows.
            rows, weights = core.sample_members(self.labels, weights=None, size=size)
        if not len(rows):
            return None
        kept = Reference(self.reference.kind, self.reference.rows[rows])
        labels = np.unique(self.labels[rows], return_inverse=True)[1]
        weights = weights / weights.max()
        spacings = None if self.spacings is None else self.spacings[rows]
        return DirectionRule.fit(kept, labels, weights) or NeighborRule.fit(
            kept, labels, weights, spacings
        )

    @cached_property
    def _tail(self) -> Tail:
        assert self._rule is not None
        return Tail.of(*self._rule.held_out())


def keep_members(
    data: Dataset,
    labels: Integers,
    weights: Floats | None = None,
) -> Members:
    """What a result needs for `novelty`. Rows with the label -1 or the weight 0 have no say."""
    kind, values = data.kind, data.stored
    is_small = len(labels) <= _MOST_ROWS and len(labels) * kind.n_columns <= _MOST_VALUES
    if is_small and type(kind) is Numeric and weights is None:
        # A small fit takes microseconds, so it only copies its rows.
        return Members(Reference(kind, data.values.copy()), labels.copy())
    compresses = _compresses(data)
    rows, stand_for = core.sample_members(
        flat(labels.astype(np.intp, copy=False)),
        weights=None if weights is None else flat(weights),
        size=_MOST_ROWS if compresses else _sample_size(kind),
    )
    kind, kept = kind.keep_sample(values, rows)
    kept = widened(kept) if data.is_compact else kept
    if compresses:
        kind, kept = Sparse(kind.metric, kind.n_columns, kind.names), SparseRows.of(kept)
    distances = _distances_among(data, rows) if isinstance(kind, Precomputed) else None
    return Members(Reference(kind, kept), labels[rows], stand_for, distances)


def _distances_among(data: Dataset, rows: Integers) -> Floats | None:
    if len(rows) == data.n_rows and data.values.ndim == 2:
        whole: Floats = data.values.copy()
        return whole
    return data.distances(rows, rows) if len(rows) else None


def _compresses(data: Dataset) -> bool:
    """Whether it is a wide array of word counts or the like, whose rows are small when sparse."""
    if type(data.kind) is not Numeric or _sample_size(data.kind) == _MOST_ROWS:
        return False
    some = widened(data.stored[:: -(-data.n_rows // _PROBED_ROWS)])
    return Sparse.takes(data.kind.metric) and is_mostly_zero(some)


def _sample_size(kind: Kind) -> int:
    if kind.metric.function is not None or not kind.has_columns:
        return _ROWS_FOR_PAIRS
    if isinstance(kind, Sparse):
        return _MOST_ROWS
    return min(max(_MOST_VALUES // kind.n_columns, _FEWEST_ROWS), _MOST_ROWS)
