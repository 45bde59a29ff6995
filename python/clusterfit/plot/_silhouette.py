"""The silhouette plot."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._indices.silhouette import SilhouetteResult
from .._input.labels import as_labels
from .._patterns import PatternSummaries
from .._results import RelabelledResult, Result
from .._sfc import SFCResult
from .._types import Floats, Integers
from .._vote import VoteResult
from .._zone import ZoneResult
from ._style import as_axes, cluster_colors, expect, label_axis, legend_above
from ._zone_key import ZoneKey

_MOST_BARS = 1000


def silhouette(
    result: Result,
    labels: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Each cluster's silhouettes, sorted, and their mean.

    Parameters
    ----------
    result
        That of `silhouette`, `vote`, `choose_k`, `sfc`, `summarize_patterns` or `zone`. Of a
        vote, up to 2,000 rows are drawn. After `relabel`, the values are still those of the fit.
    labels
        After `silhouette`, the labels that were scored. The other results hold their own.
    ax
        The axes to draw on.

    Examples
    --------
    >>> X, labels = [[0], [1], [10], [11]], ["low", "low", "high", "high"]
    >>> silhouette(cf.silhouette(X, labels), labels).get_xlabel()
    'silhouette'
    """
    fit = expect(result, SilhouetteResult, VoteResult, SFCResult, PatternSummaries, ZoneResult)
    if isinstance(fit, SilhouetteResult):
        if labels is None:
            raise ValueError("pass the labels that the silhouette was computed for")
        values, score = np.asarray(fit.values), fit.score
    else:
        values, labels = _values_and_labels(fit)
        labels = result._translate(labels) if isinstance(result, RelabelledResult) else labels
        score = fit.score if isinstance(fit, ZoneResult) else float(np.nanmean(values))
    given, scored = as_labels(labels), ~np.isnan(values)
    if len(given.codes) != len(values):
        raise ValueError(f"got {len(given.codes)} labels for {len(values)} silhouettes")
    clusters, sizes = np.unique(given.codes[scored], return_counts=True)
    ordered = values[scored][np.lexsort((-values[scored], given.codes[scored]))]

    (ax,) = as_axes(ax, 1)
    starts = np.cumsum(sizes) - sizes + np.arange(len(sizes)) * len(ordered) / (10 * len(sizes))
    is_zones = isinstance(fit, ZoneResult)
    colors = cluster_colors(given.decode(clusters), given.names)
    if is_zones:
        key = ZoneKey.of(result)
        places = key.places(given.decode(clusters))
        colors = np.where(places[:, None] < 0, colors, key.colors[places])
    for part, start, color in zip(
        np.split(ordered, np.cumsum(sizes)[:-1]), starts, colors, strict=True
    ):
        shown = np.linspace(0, len(part), min(len(part), _MOST_BARS) + 1).astype(int)
        ax.fill_betweenx(
            start + shown,
            np.append(part[shown[:-1]], part[-1]),
            step="post",
            color=color,
            linewidth=0,
        )
    ax.axvline(score, color="black", linestyle="--", label=f"mean {score:.2f}")
    label_axis(ax.yaxis, starts + sizes / 2, given.decode(clusters).tolist())
    ax.set(
        xlabel="silhouette",
        ylabel="zone" if is_zones else "cluster",
        xlim=(min(ordered.min(), 0) - 0.05, 1),
    )
    ax.yaxis.set_inverted(True)
    legend_above(ax)
    return ax


def _values_and_labels(result: Any) -> tuple[Floats, Integers]:
    if isinstance(result, SFCResult) and result._member_labels is not None:
        return result.silhouette, result._member_labels
    if not isinstance(result, VoteResult):
        return np.ravel(np.asarray(result.silhouette)), np.ravel(np.asarray(result.labels))
    if result._silhouettes is None:
        raise ValueError(
            "this vote holds no silhouettes: it has one cluster, or is from version 0.1"
        )
    return result._silhouettes[::-1]
