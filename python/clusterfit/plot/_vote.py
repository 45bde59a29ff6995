"""Pictures of a vote."""

import itertools
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from .._data import Dataset, read
from .._indices.registry import INDICES
from .._input.columns import Column
from .._input.containers import has_names, is_sparse
from .._input.labels import as_labels
from .._input.options import as_count
from .._input.tables import as_columns
from .._results import RelabelledResult
from .._types import Count, Data, Floats, Integers, Names
from .._vote import VoteResult
from ._scatter import draw_clusters, sparse_columns
from ._style import as_axes, expect, legend_above, plain_text

#: A candidate with more columns is described by their number.
_MOST_NAMES = 8
#: Counts of clusters that span this factor are drawn on a logarithmic axis.
_WIDE_RANGE = 15
#: The characters that fit across a panel.
_LINE = 64
_FAMILY_MARKERS = "s^DvP"
_NOTE: dict[str, Any] = {"textcoords": "offset points", "fontsize": "x-small", "clip_on": True}


def vote(
    result: VoteResult | RelabelledResult, X: Data, *, ax: Sequence[Axes] | None = None
) -> tuple[Axes, ...]:
    """`vote_indices`, `vote_points` and `vote_scatter` on three axes."""
    expect(result, VoteResult)
    first, second, third = as_axes(ax, 3)
    return (
        vote_indices(result, X, ax=first),
        vote_points(result, ax=second),
        vote_scatter(result, X, ax=third),
    )


def vote_indices(
    result: VoteResult | RelabelledResult, X: Data = None, *, ax: Axes | None = None
) -> Axes:
    """Each index against the number of clusters, as a share of its best value.

    The curves follow the winner's columns and family of candidates. The best candidate of each
    other family has markers of its own. The table has all that is drawn, so `X`, which `vote` and
    `vote_scatter` take, is not read.
    """
    result = expect(result, VoteResult)
    table, families = result.table, _families(result)
    counts = table["n_clusters"]
    alike = np.flatnonzero(
        [
            pair == (result.features, families[0])
            for pair in zip(table["features"], families, strict=True)
        ]
    )
    # The table is sorted, so the first row with each count is the best.
    curve = alike[np.unique(counts[alike], return_index=True)[1]]
    rivals = _best_of_each(families)[1:]
    shown = np.concatenate([curve, rivals])

    (ax,) = as_axes(ax, 1)
    markers = dict(zip(rivals.tolist(), itertools.cycle(_FAMILY_MARKERS)))
    # In 0.2.0 the gain chose among the candidates, although it gave no points.
    is_by_gain = "gain" in table and "family" not in table
    for name in dict.fromkeys([*result.indices, *["gain"] * is_by_gain]):
        label, shares = _shares_of_best(name, table[name], shown)
        known = curve[~np.isnan(shares[curve])]
        (line,) = ax.plot(counts[known], shares[known], "o-", markersize=4, label=label)
        for row, marker in markers.items():
            ax.plot(counts[row], shares[row], marker, color=line.get_color(), fillstyle="none")
    for row, marker in markers.items():
        label = plain_text(f"best {families[row]}")
        ax.plot([], [], marker, color="black", fillstyle="none", label=label)
    ax.axvline(result.n_clusters, color="black", linestyle=":")
    title = f"The winner's family: {families[0]}" if families[0] else "The winner's columns"
    ax.set(xlabel="clusters", ylabel="share of the best value", title=plain_text(title))
    if counts[shown].max() >= _WIDE_RANGE * counts[shown].min():
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    legend_above(ax)
    return ax


def _families(result: VoteResult) -> list[str]:
    """Of each candidate. The published method has only one, as had release 0.2.0."""
    return list(result.table.get("family", [""] * len(result.table["total"])))


def _best_of_each(families: list[str]) -> Integers:
    """The first row of each family, in the table's order."""
    return np.array([families.index(family) for family in dict.fromkeys(families)])


def _shares_of_best(name: str, values: Floats, shown: Integers) -> tuple[str, Floats]:
    """A label, and the values as shares of the best one that is shown, so that higher is better."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if name in INDICES and not INDICES[name]["higher_is_better"]:
            name, values = f"1 / {name}", 1 / values
        finite = values[shown][np.isfinite(values[shown])]
        # An index that can be negative, such as a log-likelihood, is counted from its worst value.
        origin = finite.min(initial=0)
        return plain_text(name), (values - origin) / (finite.max(initial=origin) - origin)


def vote_points(
    result: VoteResult | RelabelledResult, *, top: Count = 6, ax: Axes | None = None
) -> Axes:
    """The points of `top` candidates, by the index that gave them, or why they have none.

    They are the best of each family, and then the best of the others.
    """
    result = expect(result, VoteResult)
    table, families = result.table, _families(result)
    by_priority = dict.fromkeys([*_best_of_each(families).tolist(), *range(len(families))])
    rows = sorted(itertools.islice(by_priority, as_count(top, "top")))
    places, reached = np.arange(len(rows)), np.zeros(len(rows))

    (ax,) = as_axes(ax, 1)
    for index in result.indices:
        points = table[f"{index}_points"][rows]
        ax.barh(places, points, 0.3, left=reached, label=plain_text(index))
        reached = reached + points
    for place, row in enumerate(rows):
        features = table["features"][row] if result.columns else ()
        proposers = filter(None, [families[row], table["agreeing"][row] if families[row] else ""])
        title = _title(", ".join(proposers), table["n_clusters"][row], features)
        ax.annotate(title, (0, place - 0.17), (2, 0), **_NOTE, va="bottom")
        if not reached[place]:
            reason = table["left_out"][row]
            note = f"left out: {reason}" if reason else "no points"
            note = plain_text(textwrap.shorten(note, _LINE, placeholder=" ..."))
            ax.annotate(note, (0, place), (2, 0), **_NOTE, va="center", color="grey")
    ax.set(
        xlabel="points",
        title="The best candidates",
        yticks=[],
        xlim=(0, 1.05 * max(reached.max(), 1)),
        ylim=(max(len(rows), 4) - 0.5, -0.8),
    )
    legend_above(ax)
    return ax


def _title(family: str, n_clusters: int, features: Names) -> str:
    title = f"{family}, k={n_clusters}" if family else f"k={n_clusters}"
    if len(features) > _MOST_NAMES:
        title += f": {len(features):,} columns"
    elif features:
        numbered = "" if any(isinstance(name, str) for name in features) else "columns "
        title += f": {numbered}{', '.join(map(str, features))}"
    return plain_text(textwrap.fill(title, _LINE, max_lines=2, placeholder=" ..."))


def vote_scatter(result: VoteResult | RelabelledResult, X: Data, *, ax: Axes | None = None) -> Axes:
    """`scatter` of the rows of `X` by their predicted cluster.

    It shows two of the winner's columns in the units of `X` if the clusters show there, and else a
    map of the rows as the vote compared them. Precomputed distances must be those of the vote.
    """
    fit = expect(result, VoteResult)

    def as_clustered() -> list[Dataset]:
        kind = fit._projection.whole
        if not fit.columns:
            return [read(X, kind.metric)]
        return [Dataset(kind.select(fit.columns), fit.project(X))]

    labels = as_labels(np.asanyarray(result.predict(X)))
    return draw_clusters(labels, _winners_columns(fit, X), as_clustered, ax)


def _winners_columns(result: VoteResult, X: Data) -> list[Column]:
    if not result.columns:
        return []
    if is_sparse(X):
        return sparse_columns(X, result.columns, result.features)
    if has_names(X) and result.features != tuple(result.columns):
        return as_columns(X, wanted=result.features)[0]
    everything, _ = as_columns(X)
    pairs = zip(result.columns, result.features, strict=True)
    return [everything[position]._replace(name=name) for position, name in pairs]
