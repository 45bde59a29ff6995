"""The model that clusters must beat: one cloud, of any unimodal shape in each column."""

from __future__ import annotations

import functools
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from .. import _core as core
from .._prepare import Axes, Coordinates
from .._types import Floats, Integers


class Cloud:
    """A Gaussian copula. Against a plain Gaussian, a skewed or flat column favours clusters."""

    def __init__(self, coordinates: Coordinates) -> None:
        self.coordinates = coordinates
        self.normal_scores = functools.cache(self._normal_scores)

    def bic(self, axes: Axes) -> float:
        """On the scale of a mixture's. Principal components are taken to be Gaussian already."""
        one = [np.zeros(len(axes.rows), np.intp)]
        ((gaussian, _),) = gaussian_fits(axes, one)
        if axes.columns is None:
            return gaussian
        scores, log_slopes = zip(*map(self.normal_scores, axes.columns), strict=True)
        ((copula, _),) = gaussian_fits(replace(axes, values=np.array(scores).T[axes.rows]), one)
        return max(gaussian, copula + len(axes.rows) * float(sum(log_slopes)))

    def _normal_scores(self, number: int) -> tuple[Floats, float]:
        """A column mapped so that its best unimodal density becomes a standard Gaussian, and the
        mean logarithm of that map's slope. The density is a histogram with its dips filled in."""
        column = self.coordinates.smooth(number)
        ordered = np.sort(column[~self.coordinates.far[:, number]])
        if (count := len(ordered)) < 3 or ordered[0] == ordered[-1]:
            return np.zeros(len(column)), 0.0
        shares = _shares_below_edges(count)
        edges = np.interp(shares * count - 0.5, np.arange(count), ordered)
        widths, masses = np.maximum(np.diff(edges), 1e-6), np.diff(shares)
        edges = edges[0] + np.append(0, np.cumsum(widths))
        peak = int((widths / masses).argmin())
        falling = _rising_fit(widths[peak::-1], masses[peak::-1])[:0:-1]
        filled = widths / np.append(falling, _rising_fit(widths[peak:], masses[peak:]))
        below = shares[0] + np.append(0, np.cumsum(filled * masses.sum() / filled.sum()))
        scores = np.array(list(map(NormalDist().inv_cdf, below.tolist())))
        slopes = np.maximum(np.diff(scores), 1e-300) / widths
        log_slope = np.log(slopes)[np.searchsorted(edges[1:-1], ordered)].mean()
        # Each bin raises the log-likelihood by 1/2 through chance alone, which is taken off again.
        return np.interp(column, edges, scores), float(log_slope - len(widths) / (2 * count))


def gaussian_fits(axes: Axes, labelings: list[Integers]) -> list[tuple[float, float]]:
    """The BIC of one Gaussian a cluster, all of one shape, and the ICL: that less their overlap."""
    fits = core.fit_mixtures(axes.flat, labelings, n_columns=len(axes.units))
    return [(fit["bic"], fit["bic"] - fit["overlap"]) for fit in fits]


@functools.lru_cache(maxsize=64)
def _shares_below_edges(count: int) -> Floats:
    """Rice's number of bins, which are equally wide if the values are Gaussian."""
    end = NormalDist().inv_cdf(1 - 0.5 / count)
    return np.array(
        list(map(NormalDist().cdf, np.linspace(-end, end, int(2 * count ** (1 / 3)) + 1)))
    )


def _rising_fit(widths: Floats, masses: Floats) -> Floats:
    """The isotonic regression of width per mass, by pooling adjacent violators."""
    pools: list[tuple[float, float, int]] = []
    for width, mass in zip(widths.tolist(), masses.tolist(), strict=True):
        count = 1
        while pools and pools[-1][0] * mass > width * pools[-1][1]:
            last = pools.pop()
            width, mass, count = width + last[0], mass + last[1], count + last[2]
        pools.append((width, mass, count))
    return np.array([width / mass for width, mass, count in pools for _ in range(count)])
