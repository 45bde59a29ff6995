"""Novelty for a result that an earlier release saved, which holds centres but no members.

The score is again the distance in units of the cluster's spread, but that is now the same in all
directions, and the limit comes from a normal tail in place of held-out rows.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data import Reference
from .._data.kind import Values
from .._input.blocks import map_blocks
from .._results import saved_as
from .._types import Floats, Integers

#: Release 0.2.0 widened the reach of a cluster of m rows by 1 + this / √m.
_ALLOWANCE = 3
#: With this the limit stays close to the reach, which is safe where nothing else is known.
_LEAST_VARIATION = 0.05
_DISTANCES_A_BLOCK = 2**20


@saved_as("radii", "counts reaches mean_loss", prototypes="reference")
@dataclass(eq=False)
class Radii:
    reference: Reference
    #: The rows of each cluster.
    counts: Integers
    #: From 0.2.0: twice the distance of each cluster's farthest row, less that of a typical one.
    reaches: Floats | None
    #: The mean distance of all rows to their centres, if the result has it.
    mean_loss: float | None

    def scores(self, values: Values) -> Floats:
        height = max(_DISTANCES_A_BLOCK // len(self.counts), 1)
        return map_blocks(self._score_block, values, np.float64, height=height)

    def limit(self, share: float) -> float:
        return 1 + self._spreads[1] * _deviate(share)

    def _score_block(self, values: Values) -> Floats:
        distances = self.reference.suited_to(values).kind.distances(values, self.reference.rows)
        with np.errstate(over="ignore"):
            least: Floats = (self._lengths(distances) / self._spreads[0]).min(axis=1)
        return least

    def _lengths(self, distances: Floats) -> Floats:
        is_squared = self.reference.kind.metric.geometry == "squared"
        return np.sqrt(distances, dtype=np.float64) if is_squared else distances.astype(np.float64)

    @cached_property
    def _spreads(self) -> tuple[Floats, float]:
        """Each cluster's typical distance, and by what share of that the distances vary."""
        counts = np.maximum(self.counts, 1)
        typical = float(self._lengths(np.array(self.mean_loss or 0.0)))
        if self.reaches is None:
            # Over d independent columns it would fall as 1 / √d, but real ones are correlated.
            width = self.reference.kind.n_columns if self.reference.kind.has_columns else 1
            sizes, variation = np.full(len(counts), typical), width ** (-1 / 3)
        else:
            # In a normal tail, a reach is the typical distance times 1 + 2 x variation x deviate.
            reaches = self._lengths(self.reaches) / (1 + _ALLOWANCE / np.sqrt(counts))
            deviates = np.array([max(_deviate(1 / (count + 1)), 1) for count in counts.tolist()])
            variation = _LEAST_VARIATION
            if 0 < typical < math.inf:
                # One outlier would sway the mean, and clusters of unlike widths the median.
                each = (reaches / typical - 1) / (2 * deviates)
                usual = min(np.average(each, weights=counts), np.median(each))
                variation = float(np.clip(usual, _LEAST_VARIATION, 1))
            sizes = reaches / (1 + 2 * variation * deviates)
        # The centres were fitted to these rows, and are a little farther from new ones.
        return np.maximum(sizes * (1 + 1 / counts), np.finfo(float).tiny), variation


def _deviate(share: float) -> float:
    """What this share of a standard normal distribution exceeds."""
    from statistics import NormalDist

    return -NormalDist().inv_cdf(share)
