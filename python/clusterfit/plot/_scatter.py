"""The rows of a table by the cluster that a vote gives them."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from numpy.typing import NDArray

from .._input.columns import Column
from .._input.containers import has_names, is_sparse
from .._input.tables import as_columns
from .._types import Booleans, Data, Integers
from .._valleys.outliers import find_limits
from .._vote import VoteResult
from ._style import (
    as_axes,
    cluster_colors,
    column_title,
    expect,
    label_axis,
    legend_above,
    marker_size,
    show_dates,
    spans_decades,
)

_MOST_MARKERS = 20_000
#: Of a sparse matrix, so many of the heaviest columns are made dense to choose from.
_SPARSE_COLUMNS = 200
#: So many columns are tried in pairs.
_PAIRED = 20


def vote_scatter(result: VoteResult, X: Data, *, ax: Axes | None = None) -> Axes:
    """The rows of `X` by their cluster, in the two of the winner's columns that part them best.

    The axes are in the units of `X`, and logarithmic if the values span decades. They leave out
    far values such as -999, which the title counts. Beside a single column is the cluster.
    """
    expect(result, VoteResult)
    if not result.columns:
        raise ValueError("precomputed distances have no columns")
    labels = np.asarray(result.predict(X))
    rows = slice(None, None, -(-len(labels) // _MOST_MARKERS))
    columns, labels = _winners_columns(result, X, rows), labels[rows]
    shown = [columns[position] for position in _clearest(columns, labels)]
    if len(shown) == 1:
        shown.append(Column(labels, "cluster", categorical=True))

    (ax,) = as_axes(ax, 1)
    (x, far_x), (y, far_y) = map(_place, (ax.xaxis, ax.yaxis), shown)
    far, size = far_x | far_y, marker_size(len(labels))
    for cluster, color in enumerate(cluster_colors(result.n_clusters)):
        members = (labels == cluster) & ~far
        ax.scatter(x[members], y[members], size, color=color, linewidths=0, label=str(cluster))
    outside = f", without {far.sum():,} far row{'s' * int(far.sum() > 1)}" if far.any() else ""
    ax.set_title(f"{result.n_clusters} cluster{'s' * (result.n_clusters > 1)}{outside}")
    legend_above(ax, "cluster")
    return ax


def _winners_columns(result: VoteResult, X: Data, rows: slice) -> list[Column]:
    if is_sparse(X):
        part = X.tocsr()[rows][:, result.columns]
        heaviest = np.sort(np.argsort(-np.ravel(abs(part).sum(axis=0)))[:_SPARSE_COLUMNS])
        names = (result.features[position] for position in heaviest)
        return list(map(Column, part[:, heaviest].toarray().T, names))
    if has_names(X) and result.features != tuple(result.columns):
        columns, _ = as_columns(X, wanted=result.features)
    else:
        everything, _ = as_columns(X)
        columns = [everything[position] for position in result.columns]
    return [
        column._replace(values=column.values[rows], name=name)
        for column, name in zip(columns, result.features, strict=True)
    ]


def _numbers(column: Column) -> tuple[NDArray[Any], list[Any]]:
    """Numbers, dates or the numbers of levels; and those levels."""
    contents = "levels" if column.categorical else column.contents()
    if contents == "numbers":
        return column.numbers("X").astype(np.float64), []
    if contents == "times":
        times, what = column.times()
        return times / np.timedelta64(1, "s") if what == "durations" else times, []
    cells = column.values.tolist()
    levels = list(dict.fromkeys([*column.order, *sorted(set(cells), key=str)]))
    places = {level: place for place, level in enumerate(levels)}
    return np.array([places[cell] for cell in cells], np.float64), levels


def _place(axis: Axis, column: Column) -> tuple[NDArray[Any], Booleans]:
    """Sets up an axis for a column. Gives each row's place on it, and whether that is far out."""
    values, levels = _numbers(column)
    axis.set_label_text(column_title(column.name))
    if levels:
        label_axis(axis, np.arange(len(levels)), levels)
        # Rows of one level would hide each other.
        values = values + np.random.default_rng(0).uniform(-0.3, 0.3, len(values))
    if values.dtype.kind == "M":
        show_dates(axis)
    if levels or values.dtype.kind == "M":
        return values, np.zeros(len(values), bool)
    is_log = spans_decades(values)
    if is_log:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    spaced = np.log(values) if is_log else values
    low, high = find_limits(spaced[:, None])
    return values, (spaced < low) | (spaced > high)


def _clearest(columns: list[Column], labels: Integers) -> list[int]:
    """The two columns in which the closest two clusters are farthest apart for their spread."""
    clusters, labels = np.unique(labels, return_inverse=True)
    if len(columns) <= 2 or len(clusters) < 2:
        return list(range(len(columns)))[:2]
    # As ranks, neither a far value nor a column's unit has a say.
    values = np.column_stack([_ranks(_numbers(column)[0]) for column in columns])
    means = np.array([values[labels == cluster].mean(axis=0) for cluster in range(len(clusters))])
    first, second = np.triu_indices(len(clusters), 1)
    spreads = np.maximum((values - means[labels]).var(axis=0), 1)
    gaps = (means[first] - means[second]) ** 2 / spreads
    useful = sorted(np.argsort(-gaps.sum(axis=0))[:_PAIRED].tolist())
    return list(max(combinations(useful, 2), key=lambda pair: gaps[:, pair].sum(axis=1).min()))


def _ranks(values: NDArray[Any]) -> Integers:
    ordered = np.sort(values)
    return np.asarray(ordered.searchsorted(values) + ordered.searchsorted(values, "right"))
