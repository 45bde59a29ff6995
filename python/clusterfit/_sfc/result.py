"""What SFC found, and the rule by which it labels new rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core as core
from .._data import Kind, Reference, Scaling
from .._input.arrays import allocate
from .._input.blocks import columns_in_blocks, in_blocks
from .._input.tables import check_finite
from .._novelty import Novelty, Predictor
from .._results import saved_as
from .._types import Data, Floats, Integers
from .steps import Step


@saved_as(
    "sfc",
    "labels medoids silhouette structure_found history method sampled_rows",
    member_labels="_member_labels",
    members="_reference",
    scaling="_scaling",
    novelty="_novelty",
)
@dataclass(frozen=True, eq=False, repr=False)
class SFCResult(Predictor):
    """The clusters that SFC settled on, numbered by their medoids' rows.

    Attributes
    ----------
    labels
        The cluster of each row.
    medoids
        The row number of each cluster's medoid.
    silhouette
        Each row's silhouette, after scaling. Values within rounding of 0 are 0.
    structure_found
        Whether the density of rows dips between some of the clusters. If not, they may be slices of
        one cloud. None in a result that the first release stored, which made no such test.
    history
        A `Step` for the start and for each split, merge and refusal; `pandas.DataFrame` takes it.
    method
        "robust" or "published".
    sampled_rows
        Of large data in blocks: the numbers of the rows that were clustered, to which `silhouette`
        belongs. The others are labelled by `predict`. Otherwise None.
    """

    labels: Integers
    medoids: Integers
    silhouette: Floats
    structure_found: bool | None
    history: tuple[Step, ...]
    method: str
    #: All fitted rows, scaled, cluster after cluster.
    _reference: Reference
    _scaling: Scaling | None
    _novelty: Novelty | None = None
    sampled_rows: Integers | None = None
    #: The labels of the fitted rows, if `labels` are lazy or those of more rows.
    _member_labels: Integers | None = None

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.medoids)

    @property
    def at_edge(self) -> bool:
        """Whether "robust" kept nearly all its first clusters: a larger `xi` may find more."""
        return at_edge(self.n_clusters, self.structure_found, self.history)

    def transform(self, X: Data) -> Floats:
        """The mean distance from each row to the members of each cluster, after scaling.

        It is lazy for data on Dask.
        """
        return columns_in_blocks(self._mean_distances, X, self.n_clusters)

    def _mean_distances(self, X: Data) -> Floats:
        kind, values = self._scaled(X)
        means = self._means(kind.stacked(values, self._reference.rows), values.shape[0])
        if (far := np.flatnonzero(np.isinf(means).any(axis=1))).size:
            # Single distances reach farther than those in the unit of the fitted rows.
            means[far] = self._means(
                Kind.stacked(kind, values[far], self._reference.rows), len(far)
            )
        return means

    @in_blocks
    def predict(self, X: Data) -> Integers:
        """The cluster that each row is nearest to on average, which is what SFC promises its own.

        The fitted rows get their `labels`. After a precomputed fit, `X` holds the distances from
        the new rows to all fitted rows.
        """
        (kind, values), (_, doubtful) = self._scaled(X), self._kept
        source, count = kind.stacked(values, self._reference.rows), values.shape[0]
        labels = self._stacked_labels(count)
        return core.nearest_clusters(source, labels, new=(0, count), doubtful=count + doubtful)

    def _with_labels(self, labels: Data) -> SFCResult:
        return replace(self, labels=labels, _member_labels=self.labels)

    def _as_clustered(self, X: Data) -> Any:
        return super()._as_clustered(X) if self._scaling is None else self._scaled(X)[1]

    def _scaled(self, X: Data) -> tuple[Kind, Any]:
        """The rows as they were clustered, and their kind."""
        if self._scaling is None:
            kind = self._reference.suited_to(X).kind
            return kind, kind.read(X)
        kind = self._reference.kind
        values = kind.read(X)
        check_finite(values, kind.names)
        return kind, self._scaling.apply(values)

    def _means(self, source: core.Source, count: int) -> Floats:
        means = allocate((count, self.n_clusters), source.dtype)
        core.mean_distances(source, self._stacked_labels(count), new=(0, count), out=means.ravel())
        return means

    def _stacked_labels(self, n_new: int) -> Integers:
        return np.concatenate([np.full(n_new, -1, np.intp), self._kept[0]])

    @cached_property
    def _kept(self) -> tuple[Integers, Integers]:
        """The labels of the kept rows, and which of those rows have no positive silhouette."""
        labels = self.labels if self._member_labels is None else self._member_labels
        order = np.argsort(labels, kind="stable")
        return labels[order], np.flatnonzero(self.silhouette[order] <= 0)

    def __repr__(self) -> str:
        sample = "" if self.sampled_rows is None else f"sampled_rows={len(self.sampled_rows)}, "
        return (
            f"SFCResult(n_clusters={self.n_clusters}, rows={len(self.labels)}, {sample}"
            f"silhouette={self.silhouette.mean():.4f}, "
            f"negative={np.count_nonzero(self.silhouette < 0)}, "
            f"method={self.method!r}, steps={len(self.history)})"
        ) + remarks(self.n_clusters, self.structure_found, self.history)


def at_edge(n_clusters: int, structure_found: bool | None, history: tuple[Step, ...]) -> bool:
    if structure_found is False:
        return False
    start = history[0]
    # Only "robust" knows the silhouette at its start. At 1, no finer start exists. And among a
    # handful of clusters, to keep nearly all is no sign of anything.
    return start.silhouette < 1 and n_clusters >= max(0.9 * start.n_clusters, 8)


def remarks(n_clusters: int, structure_found: bool | None, history: tuple[Step, ...]) -> str:
    """The lines that follow a result's figures."""
    lines = []
    if structure_found:
        lines.append("Structure found: the density dips between clusters.")
    elif structure_found is not None:
        what = "these clusters may be slices of" if n_clusters > 1 else "the data looks like"
        lines.append(f"No structure found: {what} one cloud.")
    if at_edge(n_clusters, structure_found, history):
        lines.append(
            f"Few of the first {history[0].n_clusters} clusters merged; raise xi to look for more."
        )
    return "".join(f"\n  {line}" for line in lines)
