"""The rows of a table by their cluster."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from .._data import Dataset, Metric, Scaling, as_metric, kind_of, read
from .._errors import FarCellError
from .._input.columns import Column
from .._input.containers import has_names, is_sparse
from .._input.labels import IgnoreLabel, Labels, as_labels
from .._input.options import as_list
from .._input.sparse import as_sparse_rows
from .._input.tables import as_columns, as_table, check_finite, check_shape
from .._types import Booleans, Data, Integers, MetricLike
from ._columns import Placed, place
from ._style import (
    MOST_LEGEND_ENTRIES,
    as_axes,
    cluster_colors,
    legend_above,
    marker_size,
    plain_text,
)
from ._views import View, find_view, sample

_MOST_MARKERS = 20_000
#: Of a sparse matrix, so many of the heaviest columns are made dense to choose a pair from.
_SPARSE_COLUMNS = 16
#: Clusters that are too many for a legend have their names written on them, up to so many.
_MOST_NAMED = 200


def scatter(
    X: Data,
    labels: ArrayLike,
    *,
    features: Sequence[Hashable] | None = None,
    coordinates: Data = None,
    metric: MetricLike = "euclidean",
    ignore_label: IgnoreLabel = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """The rows of `X` in two dimensions, coloured by their cluster.

    Unless it is told what to draw, it takes the simplest view in which the clusters show about as
    well as they do in all columns: two of the columns, else the first two principal coordinates,
    else scikit-learn's t-SNE. The labels choose the view but move no row. In t-SNE, only which rows
    are neighbours has a meaning, and not the sizes of clusters or the gaps between them.

    Columns are in their own units, and logarithmic if they span decades. Far values such as -999
    are left out. At most 20,000 rows are drawn, and 3,000 in a map. The title says what is missing.

    Parameters
    ----------
    X
        Rows by columns, or whatever else `metric` takes. It may be None with `coordinates`.
    labels
        The cluster of each row, from any tool. The label -1 is grey.
    features
        Two columns to draw, by name or else by number. One column is drawn against the cluster.
    coordinates
        Rows by x and y, such as places or your own UMAP, to draw as they are.
    metric, **options
        How rows are compared for a map. Where the metric allows it, the columns are standardised
        if that shows the clusters better.
    ignore_label
        Rows with this label, or with any of these, are left out.
    ax
        The axes to draw on.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(90, 5))
    >>> labels = np.arange(90) % 3
    >>> X[:, [1, 4]] += 9 * np.eye(3)[labels, :2]
    >>> ax = scatter(X, labels)
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('column 1', 'column 4')
    """
    given, measure = as_labels(labels, ignore_label), as_metric(metric, **options)
    if coordinates is not None:
        if features is not None:
            raise ValueError("pass features or coordinates, not both")
        return _draw(given, _given_view(coordinates, given), ax)
    columns = _columns_of(X, measure, features)
    return draw_clusters(given, columns, lambda: _spaces(X, measure, given), ax)


def draw_clusters(
    labels: Labels, columns: list[Column], spaces: Callable[[], list[Dataset]], ax: Axes | None
) -> Axes:
    """Draws one or two columns as they are. For more, or none, it finds a view."""
    for column in columns[:1]:
        _check_length(labels, len(column.values), "X")
    if len(columns) == 1:
        clusters = tuple(labels.groups()[0].tolist())
        columns = [*columns, Column(labels.decode(labels.codes), "cluster", True, clusters)]
    if len(columns) == 2:
        return _draw(labels, View(columns[0], columns[1]), ax)
    rows, codes = _counted(labels)
    view = find_view(columns, spaces(), rows, codes)
    ax = _draw(labels, view, ax)
    if view.rows is not None:
        # A map's coordinates have no units.
        ax.set(xticks=[], yticks=[])
    return ax


def sparse_columns(X: Data, positions: Sequence[int], names: Sequence[Hashable]) -> list[Column]:
    """The heaviest of these columns, in their order."""
    rows = as_sparse_rows(X)
    weights = np.bincount(rows.columns, np.abs(rows.values), rows.n_columns)[list(positions)]
    heaviest = np.sort(np.argsort(-weights, kind="stable")[:_SPARSE_COLUMNS])
    dense = X.tocsr()[:, np.take(positions, heaviest)].toarray()
    return [Column(values, names[place]) for values, place in zip(dense.T, heaviest, strict=True)]


def _columns_of(X: Data, metric: Metric, features: Sequence[Hashable] | None) -> list[Column]:
    """Those that were asked for, or else those to choose from."""
    if not kind_of(X, metric).has_columns:
        if features is not None:
            raise ValueError("features needs columns, which distances and objects do not have")
        return []
    if is_sparse(X):
        check_shape(X.shape, "X")
        positions = (
            range(X.shape[1]) if features is None else _positions(features, range(X.shape[1]))
        )
        return sparse_columns(X, positions, positions)
    if features is not None and has_names(X):
        # Other columns may hold anything.
        wanted = tuple(as_list(features, "features", 2))
        return as_columns(X, wanted=wanted)[0]
    columns, _ = as_columns(X)
    if features is None:
        return columns
    return [columns[position] for position in _positions(features, range(len(columns)))]


def _positions(features: Any, present: range) -> list[int]:
    wanted = as_list(features, "features", 2)
    if unknown := [feature for feature in wanted if feature not in present]:
        raise ValueError(f"X lacks the columns {unknown}; it has those from 0 to {present[-1]}")
    return [present.index(feature) for feature in wanted]


def _spaces(X: Data, metric: Metric, labels: Labels) -> list[Dataset]:
    """The rows as they are, and standardised, since the labels may have come from either."""
    data = read(X, metric, labels.left_out)
    _check_length(labels, data.n_rows, "X")
    _ = data.source  # It names a faulty cell by its row in X, which a sample could not.
    if not data.kind.is_scalable or is_sparse(X):
        return [data]
    kind, values = data.kind.dense(data.values)
    try:
        scaling = Scaling.fit(values, "standard")
    except FarCellError:
        return [data]
    assert scaling is not None
    return [data, Dataset(kind, scaling.apply(values))]


def _given_view(coordinates: Data, labels: Labels) -> View:
    values, names = as_table(coordinates, "coordinates")
    if values.shape[1] != 2:
        raise ValueError(f"coordinates must have 2 columns, x and y, but has {values.shape[1]}")
    _check_length(labels, len(values), "coordinates")
    rows, _ = _counted(labels)
    if labels.left_out is not None:
        values = np.where(labels.left_out[:, None], 0, values)
    check_finite(values, names, "coordinates")
    x, y = map(Column, values[rows].T, names or ("coordinate 1", "coordinate 2"))
    return View(x, y, rows)


def _check_length(labels: Labels, n_rows: int, name: str) -> None:
    if len(labels.codes) != n_rows:
        raise ValueError(f"got {len(labels.codes)} labels for the {n_rows} rows of {name}")


def _counted(labels: Labels) -> tuple[Integers, Integers]:
    """The rows that are not ignored, and their clusters numbered from 0."""
    left_out = labels.left_out
    rows = np.arange(len(labels.codes)) if left_out is None else np.flatnonzero(~left_out)
    if not len(rows):
        raise ValueError("every row has the ignore_label")
    return rows, np.unique(labels.codes[rows], return_inverse=True)[1]


def _draw(labels: Labels, view: View, ax: Axes | None) -> Axes:
    counted, codes = _counted(labels)
    clusters, is_map = labels.groups()[0], view.rows is not None
    codes = codes if view.rows is None else codes[counted.searchsorted(view.rows)]
    drawn = sample(codes, _MOST_MARKERS)
    codes, cells = codes[drawn], drawn if is_map else counted[drawn]
    x, y = (place(each._replace(values=each.values[cells]), codes, is_map) for each in view[:2])

    (ax,) = as_axes(ax, 1)
    x.set_up(ax.xaxis)
    y.set_up(ax.yaxis)
    far, size = x.far | y.far, marker_size(len(codes))
    for code, color in enumerate(cluster_colors(clusters, labels.names)):
        members = (codes == code) & ~far
        # Small clusters lie on top of large ones.
        style = {"color": color, "linewidths": 0, "zorder": 2 - members.mean()}
        label = plain_text(clusters[code])
        ax.scatter(x.values[members], y.values[members], size, label=label, **style)
        if MOST_LEGEND_ENTRIES < len(clusters) <= _MOST_NAMED and members.any() and not y.levels:
            _name_cluster(ax, label, x, y, members)
    gaps = np.isnan(x.positions) | np.isnan(y.positions)
    ax.set_title(_title(len(clusters), len(codes), len(counted), far & ~gaps, gaps))
    legend_above(ax, "cluster", markerscale=(25 / size) ** 0.5)
    return ax


def _name_cluster(ax: Axes, name: str, x: Placed, y: Placed, members: Booleans) -> None:
    """Above the member that is nearest to the cluster's median, which itself may lie in a gap."""
    rows = np.flatnonzero(members)
    ranks = np.column_stack([each.positions[rows].argsort().argsort() for each in (x, y)])
    row = rows[np.abs(ranks - len(rows) / 2).sum(axis=1).argmin()]
    style: dict[str, Any] = {"ha": "center", "va": "bottom", "fontsize": 5.5, "clip_on": True}
    ax.annotate(name, (x.values[row], y.values[row]), (0, 3), textcoords="offset points", **style)


def _title(n_clusters: int, n_drawn: int, n_rows: int, far: Booleans, gaps: NDArray[Any]) -> str:
    def count(number: Any, noun: str) -> str:
        return f"{number:,} {noun}{'s' * int(number != 1)}"

    parts = [count(n_clusters, "cluster")]
    if n_drawn < n_rows:
        parts.append(f"{n_drawn:,} of {n_rows:,} rows")
    missing = [count(far.sum(), "far row")] if far.any() else []
    missing += [f"{count(gaps.sum(), 'row')} with gaps"] if gaps.any() else []
    if missing:
        parts.append(f"without {' and '.join(missing)}")
    return textwrap.fill(", ".join(parts), 45)
