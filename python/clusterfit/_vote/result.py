"""The outcome of a vote, and how it explains itself."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _core as core
from .. import _thresholds as thresholds
from .._cluster.paths import FAMILIES, Model
from .._data import Dataset, Reference
from .._data.kind import Values
from .._input.blocks import columns_in_blocks, in_blocks
from .._novelty import Novelty, Predictor
from .._results import saved_as
from .._types import Data, Floats, Integers, Names
from .projection import Projection

#: The `repr` names so many candidates, dropped columns and features at most.
_SHOWN = 4, 8, 12
#: What the best value of each of the default indices says about a candidate.
_MERITS = {
    "modularity": "it has the highest modularity",
    "distinctness": "it has the most clusters with clear valleys",
    "gap": "it has the widest gaps for the size of its clusters",
    "gain": "Gaussians fit it best",
    "icl": "its clusters are the most compact",
    "silhouette": "it has the highest silhouette",
    "entropy": "it tells the most rows apart",
}


@saved_as(
    "vote",
    "features n_clusters labels table dropped structure_found method search scored_rows",
    preparation="_projection",
    model="_model",
    cluster_numbers="_numbers",
    novelty="_novelty",
    sampled_silhouettes="_silhouettes",
    natural_n_clusters="_natural",
    is_limited="_is_limited",
    spans_decades="_spans_decades",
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
        `loss` for an elbow plot, and in `left_out` why a candidate was not eligible. "robust" adds
        the `family` that proposed it and those `agreeing`, `valley`, the depth of its weakest
        border in standard errors, and `gain`, by how much Gaussians on its clusters beat one cloud
        in BIC. An index is NaN where it was not computed, and `smallest_cluster` is then 0 for
        the subsets that lost.
    dropped
        The columns that were left out from the start, each with the reason.
    method
        "robust" or "published".
    search
        "exhaustive" if every allowed subset was tried or scanned, else "stepwise".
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
    #: The number of clusters that would win if every count were on offer, where that is known.
    _natural: int | None = None
    #: Whether only some counts were on offer.
    _is_limited: bool = True
    #: Whether some column of the winner is so skewed that its logarithm would show more.
    _spans_decades: bool = False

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
        """Whether a count beyond the given `n_clusters` would win, or the winner is at an end."""
        counts = self.table["n_clusters"]
        low, high = counts.min(), counts.max()
        is_beyond = (
            self._natural is not None and self._natural > 1 and not low <= self._natural <= high
        )
        is_last = low < high and (self.n_clusters == high or self.n_clusters == low > 2)
        return self._is_limited and bool(is_beyond or is_last)

    def project(self, X: Data) -> Floats:
        """The winner's columns of `X`, with far values clipped, scaled as for the vote.

        It is lazy for data on Dask.
        """
        if not self._projection.whole.has_columns:
            raise ValueError("precomputed distances have no columns")
        return columns_in_blocks(self._projection.read, X, len(self._projection.columns))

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
        # Once clipped, a row in another unit would look like any outlier of the fit.
        projection = replace(self._projection, limits=None)
        return super()._as_clustered(X) if projection.changes_nothing else projection.read(X)

    def __repr__(self) -> str:
        n_candidates, (most_candidates, most_dropped, _) = len(self.table["total"]), _SHOWN
        shown = range(min(n_candidates, most_candidates))
        lines = [f"{'runner-up' if row else 'winner':10} {self._describe(row)}" for row in shown]
        dropped = [
            f"{'dropped':10} {column!r}: {reason}" for column, reason in self.dropped.items()
        ]
        lines += dropped[:most_dropped]
        if len(dropped) > most_dropped:
            lines.append(f"{'dropped':10} {len(dropped) - most_dropped} more; see .dropped")
        if self.structure_found is not None:
            lines += self._verdict()
        if self.structure_found is not False:
            lines += self._on_the_range()
        if self.scored_rows < len(self.labels):
            lines.append(
                f"The indices are from {self.scored_rows:,} of the {len(self.labels):,} rows."
            )
        title = f"VoteResult({self.method}, {self.search} search, {n_candidates:,} candidates)"
        return "\n  ".join([title, *lines])

    def _on_the_range(self) -> list[str]:
        is_beaten = self._is_limited and self._natural not in (None, self.n_clusters)
        advice = f"without a limit, {self._natural} would win" if is_beaten else "try a wider one"
        if self.at_edge:
            return [f"The winner is at the edge of the range of n_clusters: {advice}."]
        return [f"n_clusters skips the data's count: {advice}."] if is_beaten else []

    def _verdict(self) -> list[str]:
        if not self.structure_found:
            slices = "" if self.n_clusters == 1 else " These clusters only slice it."
            lines = [
                f"No structure found: the data is one cloud, with no clear valley in it.{slices}"
            ]
            return lines + ['Some columns span decades: try scale="log".'] * self._spans_decades
        if "valley" not in self.table:
            return ["Structure found."]
        if (depth := self.table["valley"][0]) >= thresholds.VALLEY:
            found = f"Structure found: the weakest valley is {depth:.1f} standard errors deep."
        else:
            found = (
                "Structure found, though some of the clusters have no clear valley between them."
            )
        return [
            found,
            self._why(),
            *['Some columns span decades: scale="log" may show more.'] * self._spans_decades,
        ]

    def _why(self) -> str:
        table, rivals = self.table, self.table["left_out"].count("")
        kinds = [
            family.description for family in FAMILIES if family.name in table.get("family", [])[:1]
        ]
        what = f"The clusters are {kinds[0]}. " if kinds else ""
        if rivals == 1:
            return f"{what}No other candidate with different clusters is eligible."
        firsts = [
            name
            for name in self.indices
            if table[f"{name}_points"][0] == table[f"{name}_points"].max() > 0
        ]
        merits = "; ".join(_MERITS.get(name, f"it has the best {name}") for name in firsts)
        why = f": {merits}" if merits else ""
        return f"{what}Of {rivals} eligible candidates, this one has the most points{why}."

    def _describe(self, row: int) -> str:
        table = self.table
        features = list(table["features"][row])
        columns = features if len(features) <= _SHOWN[2] else f"{len(features)} columns"
        candidate = f"k={table['n_clusters'][row]}" + (f" on {columns}" if self.columns else "")
        if "family" in table and table["family"][row]:
            candidate += (
                f", by {', '.join(filter(None, [table['family'][row], table['agreeing'][row]]))}"
            )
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
    # More than 2,000 would not change the plot.
    step = -(-len(labels) // 2000)
    rows = None if step == 1 else np.arange(0, len(labels), step)
    codes = labels.astype(np.int64, copy=False)
    values = core.silhouette(data.source, codes, weights=weights, rows=rows)["values"]
    return labels[::step].copy(), values
