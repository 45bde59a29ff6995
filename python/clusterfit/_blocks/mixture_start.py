"""The components that a mixture starts from in memory, given its means or a label for each row."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._cluster.gaussians import Gaussians
from .._data import Kind, Reference
from .._input.arrays import flat
from .._input.tables import check_finite
from .._types import Floats, Integers
from .labels import Clusters
from .route import Call
from .rows import Block, Rows, added

_Label = Callable[[Block, Floats], Integers]


def start_on_all_rows(
    rows: Rows, kind: Kind, sampled: Gaussians, labels: NDArray[Any] | None, call: Call
) -> Gaussians:
    """`sampled` is the start on a sample. That has these `labels`, or else the means were given."""
    if (
        labels is None
        and call["first_weights"] is not None
        and call["first_covariances"] is not None
    ):
        return sampled
    label: _Label
    if labels is None:
        units = (
            sampled.units if sampled.covariance == "spherical" else _deviations(rows, kind, sampled)
        )
        given = (sampled.original_means() - sampled.centers) / units
        label = partial(_nearest_mean, Reference(kind, given), sampled.centers, units)
    else:
        label = partial(_given_cluster, np.array([it for it in np.unique(labels) if it != -1]))
    sums = rows.reduce(partial(_sum_members, kind, sampled, label), added)
    weights, means, covariances = sampled.ready.maximise(sums, call["regularization"])
    # A mean that is nearest to no row may still win some.
    weights[weights == 0] = 1 / rows.n_rows
    return replace(
        sampled,
        weights=weights / weights.sum() if call["first_weights"] is None else sampled.weights,
        means=sampled.means if labels is None else means,
        covariances=covariances if call["first_covariances"] is None else sampled.covariances,
    )


def _deviations(rows: Rows, kind: Kind, gaussians: Gaussians) -> Floats:
    """The standard deviation of each column."""
    masses, sums, squares = rows.reduce(partial(_powers, kind, gaussians), added)
    variances = squares / masses - np.square(sums / masses)
    return np.where(variances > 0, np.sqrt(np.abs(variances)), 1) * gaussians.units


def _powers(kind: Kind, gaussians: Gaussians, block: Block) -> Floats:
    values = (_read(kind, block) - gaussians.centers) / gaussians.units
    weights = np.ones(block.n_rows) if block.weights is None else block.weights
    values[weights == 0] = 0
    return np.array([np.einsum("i,ij->j", weights, values**power) for power in range(3)])


def _read(kind: Kind, block: Block) -> Floats:
    values: Floats = kind.read(block.X)
    check_finite(values, kind.names)
    return values


def _nearest_mean(
    means: Reference, origin: Floats, units: Floats, _: Block, values: Floats
) -> Integers:
    return means.label((values - origin) / units)


def _given_cluster(names: NDArray[Any], block: Block, _: Floats) -> Integers:
    return Clusters.of(block.labels, None).among(names)


def _sum_members(kind: Kind, gaussians: Gaussians, label: _Label, block: Block) -> Floats:
    """The sums for an M step, with each row wholly in its own cluster."""
    values = _read(kind, block)
    labels = label(block, values)
    labels = labels if block.weights is None else np.where(block.weights > 0, labels, -1)
    total = np.zeros_like(gaussians.ready.sums(flat(values[:1]), None))
    for cluster in np.unique(labels[labels >= 0]):
        # Where only one component has weight, the E step gives every row to that one.
        alone = replace(gaussians, weights=1.0 * (np.arange(len(gaussians.weights)) == cluster))
        weights = None if block.weights is None else block.weights[labels == cluster]
        total += alone.ready.sums(flat(values[labels == cluster]), weights)
    return total
