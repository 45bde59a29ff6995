"""A column of any type along an axis."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axis import Axis
from numpy.typing import NDArray

from .._input.arrays import is_missing
from .._input.columns import Column
from .._prepare.outliers import find_limits
from .._profile import contents_of
from .._types import Booleans, Floats, Integers
from ._style import column_title, label_axis, show_dates, spans_decades


class Placed(NamedTuple):
    """Where some rows lie along an axis."""

    title: str
    #: Numbers or dates, as matplotlib takes them.
    values: NDArray[Any]
    #: Numbers whose differences are in proportion to those on the page.
    positions: Floats
    #: The rows that cannot be drawn, or only by squeezing all others together.
    far: Booleans
    levels: list[Any]
    is_log: bool

    def set_up(self, axis: Axis) -> None:
        axis.set_label_text(self.title)
        if self.levels:
            label_axis(axis, np.arange(len(self.levels)), self.levels)
        elif self.values.dtype.kind == "M":
            show_dates(axis)
        elif self.is_log:
            axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]


def place(column: Column, codes: Integers, is_coordinate: bool = False) -> Placed:
    """`codes` numbers the rows' clusters from 0. A coordinate is drawn whole, on a linear axis."""
    values, levels = numbers_of(column)
    if levels:
        # Rows of one level would hide each other. Each column needs jitter of its own.
        random = np.random.default_rng(list(str(column.name).encode("utf-8", "replace")))
        values = values + random.uniform(-0.3, 0.3, len(values))
    positions = np.where(np.isfinite(values), values.astype(np.float64), np.nan)
    is_quantity = not (levels or is_coordinate or values.dtype.kind == "M")
    is_log = is_quantity and spans_decades(positions)
    positions = np.log(positions) if is_log else positions
    far = np.isnan(positions)
    if is_quantity:
        low, high = find_limits(positions[:, None])
        outside = (positions < low) | (positions > high)
        # A cluster that lies far out as a whole is what the picture should show.
        is_far_cluster = 2 * np.bincount(codes, outside) > np.bincount(codes)
        far |= outside & ~is_far_cluster[codes]
    return Placed(column_title(column.name), values, positions, far, levels, is_log)


def numbers_of(column: Column) -> tuple[NDArray[Any], list[Any]]:
    """Numbers, dates or the numbers of levels; and those levels."""
    contents = contents_of(column)
    if contents == "numbers":
        return column.numbers("X").astype(np.float64), []
    if contents == "times":
        times, what = column.times()
        return times / np.timedelta64(1, "s") if what == "durations" else times, []
    cells = column.values.tolist()
    present = sorted((cell for cell in set(cells) if not is_missing(cell)), key=str)
    levels = list(dict.fromkeys([*column.order, *present]))
    places = {level: place for place, level in enumerate(levels)}
    return np.array([places.get(cell, np.nan) for cell in cells], np.float64), levels
