"""The path that SFC took."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from .._patterns import PatternSummaries
from .._results import RelabelledResult
from .._sfc import SFCResult
from ._style import as_axes, expect, legend_above


def sfc_path(
    result: SFCResult | PatternSummaries | RelabelledResult, *, ax: Axes | None = None
) -> Axes:
    """The mean silhouette as `robust` merged, or the number of clusters as `published` went on."""
    result = cast(SFCResult, expect(result, SFCResult, PatternSummaries))
    (ax,) = as_axes(ax, 1)
    steps = [step for step in result.history if step.action != "refusal"]
    counts, means, negatives = np.array(
        [(step.n_clusters, step.silhouette, step.n_negative) for step in steps]
    ).T
    if np.isnan(means).all():
        ax.plot(counts, drawstyle="steps-post", marker="." if len(counts) < 100 else "")
        ax.set(xlabel="splits and merges", ylabel="clusters")
        return ax
    ax.plot(counts, means, ".-", label="after each merge")
    if np.any(negatives > 0):
        ax.plot(counts[negatives > 0], means[negatives > 0], "x", label="some silhouettes negative")
    chosen = result.n_clusters
    ax.plot(
        chosen, result.silhouette.mean(), "*", markersize=15, label=f"result: {chosen} clusters"
    )
    ax.set(xlabel="clusters", ylabel="mean silhouette", xscale="log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.xaxis.set_inverted(True)
    legend_above(ax)
    return ax
