"""How each cluster grows with time."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from .._input.arrays import as_array, as_floats
from .._input.columns import Column
from .._input.labels import IgnoreLabel, as_labels
from .._input.options import as_flag
from .._types import Floats, Integers
from ._style import as_axes, cluster_colors, legend_above, plain_text, show_dates

#: A curve keeps a step for each such share of its height, which is finer than print.
_STEPS = 4000


def cumulative(
    labels: ArrayLike,
    time: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    log: bool = False,
    ignore_label: IgnoreLabel = None,
    ax: Axes | None = None,
) -> Axes:
    """The running count of each cluster's rows, or the running sum of their weights.

    Parameters
    ----------
    labels
        The cluster of each row.
    time
        When each row came, in any order: numbers, such as seconds or load, or dates.
    weights
        What each row adds, such as its energy. By default, 1.
    log
        Draws a logarithmic axis, on which a rare cluster shows too. A dot then marks each cluster's
        onset: its first row that adds anything.
    ignore_label
        Rows with this label, or with any of these, are left out.
    ax
        The axes to draw on.

    Examples
    --------
    >>> ax = cumulative(["a", "b", "a"], [0.5, 0.7, 0.9], weights=[2, 1, 3])
    >>> [float(line.get_ydata()[-1]) for line in ax.lines]
    [5.0, 1.0]
    """
    given, log = as_labels(labels, ignore_label), as_flag(log, "log")
    times = _per_row(time, "time", len(given.codes))
    amounts = (
        np.ones(len(times))
        if weights is None
        else as_floats(_per_row(weights, "weights", len(times)), "weights")
    )
    if (amounts < 0).any():
        raise ValueError(f"weights is negative at row {(amounts < 0).argmax()}")
    clusters, groups = given.groups()

    (ax,) = as_axes(ax, 1)
    colors = cluster_colors(clusters, given.names)
    for cluster, rows, color in zip(clusters, groups, colors, strict=True):
        rows = rows[np.argsort(times[rows], kind="stable")]
        totals = np.cumsum(amounts[rows], dtype=np.float64)
        shown = _steps_to_show(totals, log)
        # A logarithmic axis has no 0 to start from.
        start = slice(int(log), None)
        ax.step(
            np.concatenate(
                [[times.min()], times[rows[shown]], times.max(keepdims=True)[: len(shown)]]
            )[start],
            np.concatenate([[0], totals[shown], totals[shown[-1:]]])[start],
            where="post",
            color=color,
            label=plain_text(cluster),
            marker="o" if log else "None",
            markevery=[0] if log and len(shown) else None,
        )
    if log and ax.dataLim.y1 > 0:
        ax.set_yscale("log")
    if times.dtype.kind == "M":
        show_dates(ax.xaxis)
    summed = "count" if weights is None else _name_of(weights, "weight")
    ax.set(xlabel=_name_of(time, "time"), ylabel=f"cumulative {summed}")
    legend_above(ax, "cluster")
    return ax


def _steps_to_show(totals: Floats, log: bool) -> Integers:
    """The places of those running totals that can be told apart on the axis."""
    first = int(totals.searchsorted(0, "right")) if log else 0
    if len(totals) - first <= _STEPS:
        return np.arange(first, len(totals))
    heights = (np.geomspace if log else np.linspace)(totals[first], totals[-1], _STEPS)
    return np.unique(totals.searchsorted(heights.clip(totals[first], totals[-1])))


def _per_row(values: Any, name: str, n_rows: int) -> NDArray[Any]:
    array: NDArray[Any] = as_array(values, name)
    if array.shape != (n_rows,):
        raise ValueError(f"{name} has the shape {array.shape}, but there are {n_rows} labels")
    column = Column(array, name)
    array = column.times()[0] if column.contents() == "times" else as_floats(values, name)
    if not (finite := np.isfinite(array)).all():
        raise ValueError(f"{name} is {array[finite.argmin()]} at row {finite.argmin()}")
    return np.divide(array, np.timedelta64(1, "s")) if array.dtype.kind == "m" else array


def _name_of(values: Any, default: str) -> str:
    name = getattr(values, "name", None)
    return plain_text(name) if isinstance(name, str) and name else default
