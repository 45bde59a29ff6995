"""What each cluster is like, feature by feature."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from .._input.labels import IgnoreLabel, as_labels
from .._input.options import as_list
from .._profile import profile as profile_of
from .._profile.maps import as_rows
from .._results import Labelled
from .._types import Data, Floats
from ._style import (
    as_axes,
    cluster_colors,
    column_title,
    label_axis,
    plain_text,
    show_dates,
    spans_decades,
)

_MOST_PANELS = 12
_PANELS_A_ROW = 4
_RANGE = ("lower_quartile", "median", "upper_quartile")
#: The interquartile range of a normal distribution, in standard deviations.
_NORMAL_RANGE = 1.349


def profile(
    X: Data,
    labels: ArrayLike | Labelled | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    features: Sequence[Hashable] | None = None,
    ignore_label: IgnoreLabel = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> tuple[Axes, ...]:
    """A panel for each feature, which shows each cluster's median and quartiles, its share of a
    flag, or its commonest level.

    A table from `clusterfit.profile(..., top=n)` gets a panel for each of its 12 largest clusters
    instead, with the contrasts of that cluster's features.

    Parameters
    ----------
    X, labels, sample_weight, ignore_label
        As for `clusterfit.profile`; or only the table that it gave.
    features
        Those to draw. By default all, or the 12 in which the clusters differ most.
    ax
        One axes for each panel.

    Examples
    --------
    >>> [panel.get_xlabel() for panel in profile([[1, 5], [2, 6], [8, 5], [9, 7]], [0, 0, 1, 1])]
    ['column 0', 'column 1']
    """
    options: dict[str, Any] = {"sample_weight": sample_weight, "ignore_label": ignore_label}
    table = X if labels is None else profile_of(X, labels, **options)
    if not isinstance(table, dict) or "commonest_share" not in table:
        raise TypeError("pass the rows and their labels, or the dict that clusterfit.profile gave")
    all_labels = None if labels is None else as_labels(as_rows(X, labels, None).labels).names
    if "contrast" in table:
        if features is not None:
            raise ValueError("a profile with top= has chosen its features; leave out features=")
        return _draw_contrasts(table, ax)
    rows = _rows_by(table["feature"])
    shown = _clearest(table, rows) if features is None else as_list(features, "features", len(rows))
    if unknown := [feature for feature in shown if feature not in rows]:
        raise ValueError(f"the profile lacks the features {unknown}; it has {list(rows)}")

    first = rows[shown[0]]
    names = [_cluster_title(table, row) for row in first]
    colors = cluster_colors(table["cluster"][first], all_labels)
    axes = as_axes(ax, len(shown), _PANELS_A_ROW, (2.4, 0.9 + 0.25 * min(len(names), 12)))
    for position, (panel, feature) in enumerate(zip(axes, shown, strict=True)):
        if (bars := _shares(table, rows[feature])) is None:
            _draw_ranges(panel, [table[name][rows[feature]] for name in _RANGE], colors)
        else:
            _draw_levels(panel, *bars, colors)
        label_axis(panel.yaxis, np.arange(len(names)), names)
        panel.set(xlabel=column_title(feature), ylim=(len(names) - 0.5, -0.5))
        panel.tick_params(labelleft=ax is not None or position % _PANELS_A_ROW == 0)
    return axes


def _rows_by(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    rows: dict[Hashable, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    return rows


def _cluster_title(table: dict[str, Any], row: int) -> str:
    return f"{table['cluster'][row]} (n = {table['size'][row]:,})"


def _shares(table: dict[str, Any], rows: list[int]) -> tuple[list[Any], Floats] | None:
    """A level for each cluster, and its share; for a flag always "true". None for numbers."""
    levels, shares = [table["commonest"][row] for row in rows], table["commonest_share"][rows]
    if np.isnan(shares).all():
        return None
    means = table["mean"][rows].astype(float)
    if np.isnan(means).all():
        return levels, shares
    return [None if level is None else type(level)(True) for level in levels], means


def _draw_contrasts(table: dict[str, Any], ax: Axes | Sequence[Axes] | None) -> tuple[Axes, ...]:
    groups = list(_rows_by(table["cluster"].tolist()).values())
    firsts = [rows[0] for rows in groups]
    colors = cluster_colors(table["cluster"][firsts])
    largest = np.sort(np.argsort(-table["size"][firsts], kind="stable")[:_MOST_PANELS])
    axes = as_axes(ax, len(largest), _PANELS_A_ROW, (2.8, 0.9 + 0.2 * min(len(groups[0]), 25)))
    for panel, cluster in zip(axes, largest, strict=True):
        rows, places = groups[cluster], np.arange(len(groups[cluster]))
        panel.barh(places, table["contrast"][rows], color=colors[cluster])
        features = [table["feature"][row] for row in rows]
        label_axis(panel.yaxis, places, features, column_title)
        panel.set(xlabel="contrast", xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
        panel.set_title(plain_text(_cluster_title(table, rows[0])), fontsize="medium")
    return axes


def _draw_ranges(ax: Axes, parts: list[NDArray[Any]], colors: Floats) -> None:
    lower, median, upper = ranges = _plain(parts)
    places = np.arange(len(median))
    ax.hlines(places, lower, upper, colors=colors.tolist(), linewidth=4, alpha=0.5)
    ax.scatter(median, places, c=colors, zorder=3)
    if ranges.dtype.kind == "M":
        show_dates(ax.xaxis)
    elif spans_decades(ranges):
        ax.set_xscale("log")
    else:
        ax.locator_params("x", nbins=4)
        ax.ticklabel_format(axis="x", scilimits=(-3, 5))


def _draw_levels(ax: Axes, levels: list[Any], shares: Floats, colors: Floats) -> None:
    ax.barh(np.arange(len(levels)), shares, color=colors, alpha=0.4)
    for place, level in enumerate(levels):
        if level is not None:
            ax.text(0.02, place, plain_text(level), va="center", fontsize="small", clip_on=True)
    ax.set(xlim=(0, 1), xticks=[0, 0.5, 1])
    ax.xaxis.set_major_formatter("{x:.0%}")


def _plain(parts: list[NDArray[Any]]) -> NDArray[Any]:
    """As floats or dates. A profile of a table with times holds objects."""
    cells = np.array(parts)
    example = next((cell for cell in cells.flat if cell is not None), 0.0)
    if isinstance(example, np.datetime64):
        return cells.astype(example.dtype)
    if isinstance(example, np.timedelta64):
        return np.asarray(cells.astype(example.dtype) / np.timedelta64(1, "s"))
    return np.vectorize(lambda cell: getattr(cell, "ordinal", cell), [object])(cells).astype(float)  # type: ignore[no-any-return]


def _clearest(table: dict[str, Any], rows: dict[Hashable, list[int]]) -> list[Hashable]:
    """In their order, the features in which the clusters differ most.

    For numbers and levels alike, the measure is the share of two clusters' values that do not
    overlap, averaged over all pairs of clusters by their sizes.
    """

    def difference(feature: Hashable) -> float:
        bars, sizes = _shares(table, rows[feature]), table["size"][rows[feature]]
        if bars is None:
            apart = _ranges_apart(_plain([table[name][rows[feature]] for name in _RANGE]))
        else:
            apart = _levels_apart(*bars)
        return float(sizes @ np.nan_to_num(apart) @ sizes)

    best = set(sorted(rows, key=difference, reverse=True)[:_MOST_PANELS])
    return [feature for feature in rows if feature in best]


def _ranges_apart(ranges: NDArray[Any]) -> Floats:
    """For each pair of clusters, as if both were normal, with the mean of their spreads."""
    lower, median, upper = np.where(np.isfinite(ranges), ranges.astype(float), np.nan)
    with np.errstate(all="ignore"):
        spreads = np.add.outer(upper - lower, upper - lower) / 2 / _NORMAL_RANGE
        # Within 0.04 of erf(d / √8), the share that does not overlap at d standard deviations.
        return np.tanh(np.abs(np.subtract.outer(median, median)) / spreads / 2.35)  # type: ignore[no-any-return]


def _levels_apart(levels: list[Any], shares: Floats) -> Floats:
    """For each pair of clusters, the least difference that their commonest levels prove."""
    numbers = np.array([levels.index(level) for level in levels])
    # A level that is not a cluster's commonest has at most this share there.
    in_other = np.where(np.equal.outer(numbers, numbers), shares, np.minimum(shares, 1 - shares))
    excess = shares[:, None] - in_other
    return np.maximum(excess, excess.T)
