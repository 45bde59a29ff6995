"""The outcome of a vote, and how it explains itself."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _core as core
from .._cluster.registry import Model
from .._data import Dataset, Reference
from .._data.kind import Values
from .._input.blocks import in_blocks
from .._novelty import Novelty, Predictor
from .._results import saved_as
from .._types import Data, Floats, Integers, Names
from .._valleys import VALLEY
from .projection import Projection

_RUNNERS_UP = 3
_MOST_DROPPED_SHOWN = 8
_MOST_FEATURES_SHOWN = 12
#: More would not change the plot.
_MOST_SILHOUETTES = 2000


@saved_as(
    "vote",
    "features n_clusters labels table dropped structure_found method search scored_rows",
    preparation="_projection",
    model="_model",
    cluster_numbers="_numbers",
    novelty="_novelty",
    sampled_silhouettes="_silhouettes",
)
@dataclass(frozen=True, eq=False, repr=False)
class VoteResult(Predictor):
    """The winner of `vote` or `choose_k`, and the table of all candidates.

    Attributes
    ----------
    features
        The winner's columns, by name if they have names, else by number.
    n_clusters
        Its number of clusters.
    labels
        Its cluster of each row. Under "robust", cluster 0 is the largest, 1 the next, and so on.
    structure_found
        Whether the data is more than one cloud. If not, the clusters are only slices of that cloud.
        None under "published", which does not test it.
    table
        Equally long columns, best candidate first, for `pandas.DataFrame` or `polars.DataFrame`:
        `features`, `n_clusters`, each index and its points, their `total`, `smallest_cluster`,
        `loss` for an elbow plot, and in `left_out` why a candidate did not stand. "robust" adds
        `valley`, the depth of the weakest one in standard errors, and `gain`, the logarithm of
        the evidence over one cloud.
    dropped
        The columns that were left out from the start, each with the reason.
    method
        "robust" or "published".
    search
        "exhaustive" if every allowed subset was tried, else "stepwise".
    scored_rows
        The number of rows that the indices are from. If it is below `len(labels)`, they are from a
        sample, and `loss` and `smallest_cluster` are estimates.
    """

    features: Names
    n_clusters: int
    labels: Integers
    table: dict[str, Any]
    dropped: dict[Hashable, str]
    structure_found: bool | None
    method: str
    search: str
    scored_rows: int
    _projection: Projection
    _model: Model
    #: The number in `labels` of each of the model's clusters.
    _numbers: Integers
    _novelty: Novelty | None = None
    #: Some rows' labels and silhouettes, for the plot. None for one cluster.
    _silhouettes: tuple[Integers, Floats] | None = None

    @property
    def columns(self) -> list[int]:
        """The positions of `features` among the columns."""
        return list(self._projection.columns) if self._projection.whole.has_columns else []

    @property
    def indices(self) -> list[str]:
        """The names of the columns of `table` that hold the indices."""
        return [name for name in self.table if f"{name}_points" in self.table]

    @property
    def at_edge(self) -> bool:
        """Whether a wider range of `n_clusters` might have had another winner."""
        counts = self.table["n_clusters"]
        low, high = counts.min(), counts.max()
        return bool(low < high and (self.n_clusters == high or self.n_clusters == low > 2))

    def project(self, X: Data) -> Floats:
        """The winner's columns of `X`, with far values drawn in, scaled as for the vote."""
        if not self._projection.whole.has_columns:
            raise ValueError("precomputed distances have no columns")
        values: Floats = self._projection.read(X)
        return values

    @in_blocks
    def predict(self, X: Data) -> Integers:
        """The cluster of each row, which for the vote's own rows gives `labels`.

        `X` has the columns that the vote was given. Named columns are matched by name, and only the
        winner's are needed. After precomputed distances, `X` holds those to all rows of the vote.
        """
        if isinstance(self._model, Reference) and self._projection.changes_nothing:
            # Sparse rows then stay sparse, also after a dense fit.
            return self._numbers[self._model.nearest(X)]
        return self._numbers[self._model.label(self._projection.read(X))]

    def _as_clustered(self, X: Data) -> Values:
        # Drawn in, a row in another unit would look like any outlier of the fit.
        projection = replace(self._projection, limits=None)
        return super()._as_clustered(X) if projection.changes_nothing else projection.read(X)

    def __repr__(self) -> str:
        n_candidates = len(self.table["total"])
        shown = range(min(n_candidates, 1 + _RUNNERS_UP))
        lines = [f"{'runner-up' if row else 'winner':10} {self._describe(row)}" for row in shown]
        dropped = [
            f"{'dropped':10} {column!r}: {reason}" for column, reason in self.dropped.items()
        ]
        lines += dropped[:_MOST_DROPPED_SHOWN]
        if len(dropped) > _MOST_DROPPED_SHOWN:
            lines.append(f"{'dropped':10} {len(dropped) - _MOST_DROPPED_SHOWN} more; see .dropped")
        if self.structure_found is not None:
            lines += self._verdict()
        if self.at_edge and self.structure_found is not False:
            lines.append("The winner is at the edge of the range of n_clusters: try a wider one.")
        if self.scored_rows < len(self.labels):
            lines.append(
                f"The indices are from {self.scored_rows:,} of the {len(self.labels):,} rows."
            )
        title = f"VoteResult({self.method}, {self.search} search, {n_candidates:,} candidates)"
        return "\n  ".join([title, *lines])

    def _verdict(self) -> list[str]:
        if not self.structure_found:
            slices = "" if self.n_clusters == 1 else " These clusters only slice it."
            return [
                f"No structure found: the data is one cloud, with no clear valley in it.{slices}"
            ]
        if "valley" not in self.table:
            return ["Structure found."]
        if not (depth := self.table["valley"][0]) >= VALLEY:
            return [
                "Structure found, but no n_clusters on offer has a valley between all clusters."
            ]
        rivals = self.table["left_out"].count("")
        return [
            f"Structure found: a valley of {depth:.1f} standard errors or more parts all clusters.",
            "The winner fits the data best of the candidates with such valleys."
            if rivals == 1
            else f"The indices prefer the winner among {rivals} such candidates that fit equally.",
        ]

    def _describe(self, row: int) -> str:
        table = self.table
        features = list(table["features"][row])
        columns = features if len(features) <= _MOST_FEATURES_SHOWN else f"{len(features)} columns"
        candidate = f"k={table['n_clusters'][row]}" + (f" on {columns}" if self.columns else "")
        if table["left_out"][row]:
            return f"{candidate}: left out, {table['left_out'][row]}"
        if table["n_clusters"][row] == 1:
            return candidate
        scores = ", ".join(f"{index} {table[index][row]:.3g}" for index in self.indices)
        return f"{candidate}: {table['total'][row]:g} points ({scores})"


def some_silhouettes(
    data: Dataset, labels: Integers, weights: Floats | None
) -> tuple[Integers, Floats] | None:
    """The labels of evenly spaced rows, and their silhouettes against all rows."""
    if not 1 < len(np.unique(labels if weights is None else labels[weights > 0])) < len(labels):
        return None
    step = -(-len(labels) // _MOST_SILHOUETTES)
    rows = None if step == 1 else np.arange(0, len(labels), step)
    codes = labels.astype(np.int64, copy=False)
    values = core.silhouette(data.source, codes, weights=weights, rows=rows)["values"]
    return labels[::step].copy(), values
