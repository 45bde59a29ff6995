"""Quick measures of which columns may hold clusters. None of them tests a border."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .. import _thresholds as thresholds
from .._cluster.paths.mixture import grow
from .._prepare import Axes
from .._prepare.outliers import inliers
from .._types import Floats, Integers
from .._workers import Workers
from .cloud import Cloud
from .subsets import Subset


def mixture_gains(cloud: Cloud, subsets: Sequence[Subset], workers: Workers) -> dict[Subset, float]:
    """By how much the best of some quick mixtures beats one cloud on each subset, highest first."""
    coordinates = cloud.coordinates
    step = -(-len(coordinates.values) // thresholds.SCANNED_ROWS)
    tables = [
        Axes.of(coordinates, list(one), np.flatnonzero(inliers(coordinates.far[:, one]))[::step])
        for one in subsets
    ]
    batches = (tables[start : start + 32] for start in range(0, len(tables), 32))
    bics = [bic for batch in workers.map(_best_bics, batches, 2**20) for bic in batch]
    gains = [bic - cloud.bic(axes) for bic, axes in zip(bics, tables, strict=True)]
    return dict(sorted(zip(subsets, gains, strict=True), key=lambda pair: -pair[1]))


def _best_bics(tables: list[Axes]) -> list[float]:
    grown = grow(tables, thresholds.COMPONENTS // 2, is_quick=True)
    return [max((found.bic or 0 for found in mixtures), default=-math.inf) for mixtures in grown]


def most_curved(cloud: Cloud, pairs: Sequence[Subset]) -> Subset | None:
    """The pair whose columns depend on each other most beyond a straight line, if any does."""
    excesses = {
        pair: _dependence(*(cloud.normal_scores(column)[0] for column in pair)) for pair in pairs
    }
    best = max(excesses, key=excesses.__getitem__, default=None)
    return best if best and excesses[best] > thresholds.CURVED else None


def _dependence(first: Floats, second: Floats) -> float:
    """Pearson's chi-squared, standardised, on a grid of one column and the other's residuals."""
    n_bins = max(math.isqrt(len(first) // 4), 2)
    residuals = second - first * (first @ second) / max(float(first @ first), 1e-300)
    across, down = (
        np.argsort(np.argsort(line)) * n_bins // len(line) for line in (first, residuals)
    )
    counts, freedom = np.bincount(across * n_bins + down, minlength=n_bins**2), (n_bins - 1) ** 2
    return float((counts.var() / counts.mean() * n_bins**2 - freedom) / math.sqrt(2 * freedom))


def gains_by_column(scores: Floats, labels: Integers) -> Floats:
    """By how much each column's BIC rises with a mean, or also a variance, for each cluster; or
    with a mean for only the one cluster that stands out most, where the others are many."""
    members = (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float64)
    sizes, total = members.sum(axis=1, keepdims=True), np.maximum(scores.var(axis=0), 1e-300)
    means = members @ scores / sizes
    own = members @ (scores - means[labels]) ** 2 / sizes
    pooled = (sizes * own).sum(axis=0) / len(labels)
    penalty = (len(sizes) - 1) * math.log(len(labels)) / 2
    by_means = -len(labels) * np.log(pooled / total + 1e-12) / 2 - penalty
    own = (sizes * own + pooled) / (sizes + 1)
    by_variances = -(sizes * np.log(own / total + 1e-12)).sum(axis=0) / 2 - 2 * penalty
    by_one = (sizes * (means - scores.mean(axis=0)) ** 2).max(axis=0) / total / 2
    by_one -= math.log(len(labels) * len(sizes))
    gains = np.max([by_means, by_variances, by_one], axis=0)
    # Where few of many columns gain, one of those may do so by chance.
    gains -= math.log(len(gains) / max(int(np.sum(gains > 0)), 1))
    return np.where(total > 1e-300, gains, -np.inf)
