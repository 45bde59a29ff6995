"""Gives the candidates of a trial their models, and labels rows by those."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._cluster.paths import CountClusterer, Fit, Labeling, Mixture, Model, NearestMember
from .._data import Dataset, Reference
from .._prepare import Axes, Sample
from .._prepare.outliers import inliers
from .._types import Booleans, Floats, Integers
from .projection import Projection


@dataclass(frozen=True, eq=False)
class Scored:
    """The scored rows, on the chosen columns."""

    data: Dataset
    weights: Floats | None
    #: The same, with 0 for outliers.
    inlier_weights: Floats | None
    #: The axes of the trial, and the positions of its rows in `data`.
    axes: Axes
    rows: Integers

    @classmethod
    def of(cls, data: Dataset, sample: Sample, projection: Projection, axes: Axes) -> Scored:
        """`data` holds the scored rows of `sample`, on all columns."""
        rows, is_inlier = sample.rows[axes.rows], _inliers(data, projection)
        is_inlier[np.setdiff1d(sample.rows, rows)] = False
        weights = sample.weights
        return cls(projection.apply(data), weights, _inlier_weights(is_inlier, weights), axes, rows)

    @cached_property
    def takes_gaussians(self) -> bool:
        """Whether the axes are a linear map of the columns, so that a mixture can label any row."""
        return self.data.is_table and self.data.kind.metric.has_means

    def fit(self, proposed: Labeling, labels: Integers) -> Fit | None:
        """For the clusters `labels` that are left of a proposal. None if one of them gets no row,
        as a component between the steps of ratings may."""
        model: Model
        if self.takes_gaussians and proposed.coefficients is not None:
            clusters = np.empty(proposed.labels.max() + 1, np.intp)
            clusters[proposed.labels] = labels
            model = Mixture(self.axes.scaling, self.axes.basis, proposed.coefficients, clusters)
            found = model.label(self.data.values)
        else:
            by_position, nearest = self._nearest_member
            model = NearestMember(by_position.members, labels[by_position.clusters])
            found = labels[nearest]
        if not np.bincount(found, self.weights, labels.max() + 1).all():
            return None
        return Fit(found, self._sum_of_squares(found) if self.takes_gaussians else np.nan, model)

    @cached_property
    def _nearest_member(self) -> tuple[NearestMember, Integers]:
        """A model that finds the nearest of the trial's rows, and what it finds for all rows."""
        rows, positions = np.unique(self.rows, return_index=True)
        model = NearestMember(self.data.keep(rows), positions)
        if self.data.kind.has_columns:
            return model, model.label(self.data.values)
        return model, positions[self.data.distances(None, rows).argmin(axis=1)]

    def _sum_of_squares(self, labels: Integers) -> float:
        """As k-means would report it for these clusters."""
        weights = np.ones(len(labels)) if self.inlier_weights is None else self.inlier_weights
        order = np.flatnonzero(weights)[np.argsort(labels[weights > 0], kind="stable")]
        starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
        values, weights = self.data.values[order].astype(np.float64, copy=False), weights[order]
        with np.errstate(all="ignore"):
            means = (
                np.add.reduceat(weights[:, None] * values, starts)
                / np.add.reduceat(weights, starts)[:, None]
            )
            values -= means.repeat(np.diff(starts, append=len(order)), axis=0)
            return float(weights @ np.einsum("ij,ij->i", values, values))


def label_all(
    data: Dataset,
    weights: Floats | None,
    projection: Projection,
    fit: Fit,
    clusterer: CountClusterer,
) -> tuple[Integers, Model]:
    """The labels of all rows by a fit of the scored ones. Centres are first adapted to all rows."""
    if len(fit.labels) == data.n_rows:
        return fit.labels, fit.model
    converted, model = projection.apply(data), fit.model
    if isinstance(model, Reference) and projection.limits is not None:
        weights = _inlier_weights(_inliers(data, projection), weights)
        model = clusterer.refit(converted, model, weights=weights)
    return model.label(converted.values), model


def _inliers(data: Dataset, projection: Projection) -> Booleans:
    far = projection.far_cells(data)
    return np.ones(data.n_rows, bool) if far is None else inliers(far)


def _inlier_weights(is_inlier: Booleans, weights: Floats | None) -> Floats | None:
    return weights if is_inlier.all() else is_inlier * (1.0 if weights is None else weights)
