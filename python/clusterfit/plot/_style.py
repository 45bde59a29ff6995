"""What all plots share: their axes, colours and text."""

import colorsys
import math
import numbers
from collections.abc import Callable, Sequence
from typing import TypeVar

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from numpy.typing import ArrayLike

from .._results import RelabelledResult
from .._results.labelled import NO_CLUSTER
from .._types import Floats, Integers

_Kind = TypeVar("_Kind")

MOST_LEGEND_ENTRIES = 20
_MOST_LEGEND_COLUMNS = 7
#: However small the axes, a legend leaves this share of them to the data.
_LEAST_FREE_SHARE = 0.4
_MOST_TICKS = 25
#: Values that span this factor are drawn on a logarithmic axis.
_DECADES = 100
#: matplotlib's ten usual colours, then their light twins, of which grey is kept for noise.
_TWENTY = plt.get_cmap("tab20")(np.arange(20)).tolist()
_FIRST_COLORS = [*_TWENTY[::2], *_TWENTY[1:15:2], "black", *_TWENTY[17::2]]


def expect(result: object, *kinds: type[_Kind]) -> _Kind:
    """The result as it was fitted, before any `relabel`."""
    result = result.original if isinstance(result, RelabelledResult) else result
    if not isinstance(result, kinds):
        names = " or ".join(kind.__name__ for kind in kinds)
        hint = "; pass its result_" if hasattr(result, "result_") else ""
        raise TypeError(f"this plot takes a {names}, not a {type(result).__name__}{hint}")
    return result


def as_axes(
    ax: Axes | Sequence[Axes] | None,
    count: int,
    per_row: int = 3,
    size: tuple[float, float] = (4.2, 4),
) -> tuple[Axes, ...]:
    """Those given, or new ones of `size` inches each."""
    if ax is None:
        n_rows, n_columns = -(-count // per_row), min(count, per_row)
        figure = plt.figure(
            figsize=(size[0] * n_columns + 1, size[1] * n_rows), layout="constrained"
        )
        ax = [figure.add_subplot(n_rows, n_columns, 1 + position) for position in range(count)]
    axes = tuple(np.array(ax, dtype=object).ravel())
    if len(axes) != count or not all(isinstance(panel, Axes) for panel in axes):
        raise ValueError(f"ax must be {count} matplotlib axes, got {ax!r}")
    return axes


def cluster_colors(clusters: ArrayLike, among: ArrayLike | None = None) -> Floats:
    """The colour of each label, which is the same in every plot.

    A whole number always has its own colour. Other labels go by their place `among` all labels
    in their order, which by default are `clusters`.
    """
    labels = np.asarray(clusters).tolist()
    everything = labels if among is None else np.asarray(among).tolist()
    if all(isinstance(label, numbers.Real) and label % 1 == 0 for label in everything):
        return np.array([_color_of(int(label)) for label in labels])
    places = {label: place for place, label in enumerate(everything)}
    return np.array([_color_of(-1 if label in NO_CLUSTER else places[label]) for label in labels])


def _color_of(number: int) -> tuple[float, float, float, float]:
    if number == -1:
        # Most tools give noise this label.
        return to_rgba("lightgrey")
    if 0 <= number < len(_FIRST_COLORS):
        return to_rgba(_FIRST_COLORS[number])
    # Steps of the golden ratio keep any run of numbers far apart in hue.
    hue = number % 2**32 * (math.sqrt(5) - 1) / 2 % 1
    return (*colorsys.hls_to_rgb(hue, (0.3, 0.65, 0.45)[number % 3], 0.75), 1)


def marker_size(count: int) -> float:
    return float(np.clip(25_000 / count, 2, 25))


def plain_text(name: object) -> str:
    """A user's name, which matplotlib would otherwise read as mathematics between dollar signs."""
    text = str(name).replace("$", r"\$")
    # A legend would leave out a name that starts with an underscore.
    return f" {text}" if text.startswith("_") else text


def column_title(name: object) -> str:
    return plain_text(name if isinstance(name, str) else f"column {name}")


def legend_above(ax: Axes, title: str | None = None, markerscale: float = 1) -> None:
    """A legend in a band of its own at the top of the axes, where it covers nothing."""
    labels = ax.get_legend_handles_labels()[1]
    if not 0 < len(labels) <= MOST_LEGEND_ENTRIES:
        return
    # Asking for the limits settles them, and so the transform.
    bottom, frame = ax.get_ylim()[0], ax.get_window_extent()
    for n_columns in range(min(len(labels), _MOST_LEGEND_COLUMNS), 0, -1):
        legend = ax.legend(
            loc="upper center",
            ncols=n_columns,
            title=title,
            markerscale=markerscale,
            fontsize="small",
            title_fontsize="small",
            # Opaque, for the lines that cross the whole axes.
            framealpha=1,
            edgecolor="lightgrey",
            columnspacing=1,
            handlelength=1.5,
            handletextpad=0.4,
        )
        if legend.get_window_extent().width <= frame.width:
            break
    free = max((legend.get_window_extent().y0 - frame.y0) / frame.height, _LEAST_FREE_SHARE)
    top = ax.transData.inverted().transform((frame.x0, frame.y0 + frame.height / free))[1]
    ax.set_ylim(bottom, top)


def label_axis(
    axis: Axis,
    places: Floats | Integers,
    names: Sequence[object],
    text_of: Callable[[object], str] = plain_text,
) -> None:
    """Ticks for as many of the names as there is room for."""
    shown, room = [0], np.ptp(places) / _MOST_TICKS
    for position in range(1, len(names)):
        if places[position] - places[shown[-1]] >= room:
            shown.append(position)
    axis.set_ticks(places[shown], [text_of(names[position]) for position in shown])


def show_dates(axis: Axis) -> None:
    """matplotlib's usual labels for dates run into each other."""
    locator = AutoDateLocator(maxticks=7)  # type: ignore[no-untyped-call]
    axis.set_major_locator(locator)
    axis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def spans_decades(values: Floats) -> bool:
    finite = values[np.isfinite(values)]
    if not (finite.size and 0 < finite.min() < finite.max() / _DECADES):
        return False
    # One value near zero spans decades too, but a linear axis shows the others better.
    return bool(np.median(finite) < finite.max() / 10)
