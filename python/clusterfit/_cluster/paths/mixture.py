"""Gaussian mixtures, which part groups that overlap."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _core as core
from ... import _thresholds as thresholds
from ..._data import Scaling
from ..._prepare import Axes
from ..._prepare.outliers import handful
from ..._results import saved_as
from ..._structure import Landscape
from ..._types import Floats, Integers
from .clusterer import Clusterer, Labeling


class MixtureClusterer(Clusterer):
    name = "mixture"
    description = "Gaussians, alone or joined"

    def path(self, landscape: Landscape) -> list[Labeling]:
        """Mixtures of ever more components."""
        return grow([landscape.axes], thresholds.COMPONENTS)[0]

    def refine(self, landscape: Landscape, labels: Integers) -> list[Labeling]:
        """Growth from one component stalls on many clusters, so it goes on from these."""
        n_clusters = int(labels.max()) + 1
        most = 2 * n_clusters if 2 * n_clusters > thresholds.COMPONENTS else n_clusters
        return sorted(grow([landscape.axes], most, labels)[0], key=lambda found: found.bic or 0)[
            -2:
        ]


def grow(
    tables: Sequence[Axes],
    most_components: int,
    start: Integers | None = None,
    is_quick: bool = False,
) -> list[list[Labeling]]:
    """For each table, mixtures that gain one component at a time. None has a random start."""
    grown = core.grow_mixtures(
        [(axes.flat, axes.units.tolist(), handful(len(axes.rows))) for axes in tables],
        start=start,
        most_components=min(most_components, len(tables[0].rows) // 3),
        patience=thresholds.PATIENCE // 2 if is_quick else thresholds.PATIENCE,
        own_covariances=not is_quick,
    )
    return [_as_labelings(fits) for fits in grown]


def _as_labelings(fits: list[Any]) -> list[Labeling]:
    """The best clusters come from a mixture with one of the best BICs or ICLs."""
    bics, overlaps = (np.array([fit[name] for fit in fits]) for name in ("bic", "overlap"))
    best = {*np.argsort(-bics)[:3], *np.argsort(overlaps - bics)[:2]}
    return [
        Labeling(fit["labels"], fit["coefficients"], fit["bic"], place not in best)
        for place, fit in enumerate(fits)
    ]


@saved_as("mixture_model", "coefficients clusters scaling basis")
@dataclass(frozen=True, eq=False)
class Mixture:
    """Gives a row the cluster of its most likely component."""

    #: These take rows to the axes of the fit; see `Axes`.
    scaling: Scaling
    basis: Floats | None
    coefficients: Floats
    #: The cluster of each component.
    clusters: Integers

    def label(self, values: Floats) -> Integers:
        # Blocks of rows stay in the cache.
        labels, step = np.empty(len(values), np.intp), max(2**18 // values.shape[1], 1)
        for start in range(0, len(values), step):
            # Beyond a million standard deviations no label changes, and squares could overflow.
            block = self.scaling.apply(values[start : start + step].astype(np.float64)).clip(
                -1e6, 1e6
            )
            block = block if self.basis is None else block @ self.basis
            components = core.most_likely(
                block.ravel("F"), self.coefficients, n_columns=block.shape[1]
            )
            labels[start : start + step] = self.clusters[components]
        return labels
