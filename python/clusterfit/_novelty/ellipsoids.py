"""A Mahalanobis distance for each cluster, from few rows and in spite of outliers.

A covariance needs many more rows than columns, so it is estimated in three steps, each of which
corrects the one before: a unit for each column, the shape that all clusters share, and the shape of
each cluster that has enough members. The step before counts for as many rows as there are columns.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .._types import Floats, Integers
from .sizes import cluster_sizes
from .tail import outliers_among

#: The unit of a column is the deviation that this share of the rows stays within.
_MOST_ROWS = 0.9
#: In a column that is constant within the clusters, a change by this share of its values is usual.
_CONSTANT = 1e-3
#: Deviations are cut off here, where their squares are still finite.
_FARTHEST = 1e100
#: A cluster needs this many rows for each column, and at least `_SHAPE_ROWS`, to show its shape.
_ROWS_A_COLUMN = 2
_SHAPE_ROWS = 20


@dataclass(frozen=True)
class Whitening:
    """Divides rows by the root of a covariance matrix that is shrunk towards the identity."""

    #: Columns by the directions that the rows span.
    axes: Floats
    #: The factor along each of those, and along all others.
    factors: Floats
    elsewhere: float

    @classmethod
    def fit(cls, deviations: Floats, weights: Floats) -> Whitening:
        n_rows, width = deviations.shape
        shares = weights / weights.sum()
        scaled = deviations * np.sqrt(shares)[:, None]
        if n_rows >= width:
            variances, axes = np.linalg.eigh(scaled.T @ scaled)
        else:
            variances, vectors = np.linalg.eigh(scaled @ scaled.T)
            spanned = variances > variances[-1] * 1e-12
            variances = variances[spanned]
            axes = scaled.T @ vectors[:, spanned] / np.sqrt(variances)
        # Unequal weights are worth fewer rows (Kish 1965).
        trust = 1 / (1 + width * float(shares @ shares))
        # The median, so that one column with a long tail does not widen all the others.
        own = np.einsum("ij,ij->j", scaled, scaled)
        floor = (1 - trust) * float(np.median(own[own > 0]) if own.any() else 1)
        return cls(axes, (trust * np.maximum(variances, 0) + floor) ** -0.5, floor**-0.5)

    def __call__(self, rows: Floats) -> Floats:
        if self.axes.shape[0] == self.axes.shape[1]:
            # Column after column, which NumPy goes through much faster if rows are short.
            return ((self.axes * self.factors).T @ rows.T).T
        change = (rows @ self.axes * (self.factors - self.elsewhere)) @ self.axes.T
        return rows * self.elsewhere + change


@dataclass(frozen=True)
class Ellipsoids:
    origin: Floats
    units: Floats
    shared: Whitening
    #: For each cluster, after `shared`: its centre, its width, and its own shape if it has one.
    centers: Floats
    sizes: Floats
    shapes: list[Whitening | None]

    @classmethod
    def fit(cls, points: Floats, labels: Integers, weights: Floats) -> Ellipsoids:
        labels = np.unique(labels, return_inverse=True)[1]
        groups = [np.flatnonzero(labels == cluster) for cluster in range(labels.max() + 1)]
        medians = np.array([_quantile(points[rows], 0.5) for rows in groups])
        origin, units = _quantile(points, 0.5), _units(points, medians[labels])
        points, medians = _in_units(points, origin, units), _in_units(medians, origin, units)

        distances = np.abs(points - medians[labels])
        lengths = np.linalg.norm(distances, axis=1)
        lengths /= cluster_sizes(lengths, labels, weights, len(groups))[labels]
        is_kept = ~outliers_among(lengths, weights)
        # A cluster is wider than the others only if it is so in most columns.
        sizes = cluster_sizes(_quantile(distances.T, 0.5), labels, weights, len(groups))
        groups = [rows[is_kept[rows]] for rows in groups]
        centers, deviations = medians, np.zeros_like(points)
        for cluster, rows in enumerate(groups):
            if len(rows) > 1:
                offsets = points[rows] - medians[cluster]
                shift = np.average(offsets, axis=0, weights=weights[rows])
                centers[cluster] += shift
                deviations[rows] = (offsets - shift) / sizes[cluster]

        shared = Whitening.fit(deviations[is_kept], weights[is_kept])
        enough = max(_ROWS_A_COLUMN * points.shape[1], _SHAPE_ROWS)
        shapes = [
            Whitening.fit(shared(deviations[rows]), weights[rows]) if len(rows) >= enough else None
            for rows in groups
        ]
        return cls(origin, units, shared, shared(centers), sizes, shapes)

    def scores(self, points: Floats) -> Floats:
        """The root mean square of a row's deviations from the cluster for which that is least."""
        points = self.shared(_in_units(np.asfortranarray(points), self.origin, self.units))
        least = np.full(len(points), np.inf)
        for center, size, shape in zip(self.centers, self.sizes, self.shapes, strict=True):
            deviations = points - center if shape is None else shape(points - center)
            with np.errstate(over="ignore"):
                squares = np.einsum("ij,ij->i", deviations, deviations) / size / size
            np.minimum(least, squares, out=least)
        return np.asarray(np.sqrt(least / points.shape[1]))


def _quantile(rows: Floats, share: float) -> Floats:
    """Of each column. It is one of the values, so that no sum can overflow."""
    rank = int(share * (len(rows) - 1))
    return np.asarray(np.partition(rows, rank, axis=0)[rank])


def _units(points: Floats, centers: Floats) -> Floats:
    with np.errstate(over="ignore"):
        deviations = np.minimum(np.abs(points - centers), np.finfo(float).max)
    units = _quantile(deviations, _MOST_ROWS)
    # A column that is mostly one value, such as a rare flag, goes by its exceptions.
    units = np.where(units > 0, units, deviations.max(axis=0))
    units = np.where(units > 0, units, _CONSTANT * np.abs(points).max(axis=0))
    return np.where(units > 0, units, _quantile(units[units > 0], 0.5) if units.any() else 1)


def _in_units(points: Floats, origin: Floats, units: Floats) -> Floats:
    with np.errstate(over="ignore"):
        scaled: Floats = ((points - origin) / units).clip(-_FARTHEST, _FARTHEST)
    return scaled
