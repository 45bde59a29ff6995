"""Coordinates from distances alone, by landmark scaling (de Silva and Tenenbaum 2004)."""

from __future__ import annotations

import numpy as np

from .. import _thresholds as thresholds
from .._data import Dataset
from .._types import Booleans, Floats
from .outliers import find_limits
from .randomness import generator

#: Distances that differ by less than this share are equal but for single precision's rounding.
_ROUNDING = 1e-5


def embed(data: Dataset) -> tuple[Floats, Booleans]:
    """Rows whose Euclidean distances are near those of `data`, and which rows are far from all."""
    random = generator()
    landmarks = np.sort(random.permutation(data.n_rows)[: 2 * thresholds.ALL_AXES])
    distances = data.distances(None, landmarks, in_unit=True).astype(np.float64, copy=False)
    remoteness = np.median(distances, axis=1)
    far: Booleans = remoteness > find_limits(remoteness[:, None])[1]
    # Beside a far landmark, all other distances would be lost in rounding.
    distances, landmarks = distances[:, ~far[landmarks]], landmarks[~far[landmarks]]
    longest = distances[landmarks].max()
    if not 0 < longest < np.inf:
        return np.zeros((data.n_rows, 1)), far
    distances = np.minimum(distances / 4, longest) / longest

    # Squared distances break the triangle inequality in many triples, and rounding in next to none.
    a, b, c = random.integers(len(landmarks), size=(3, 1000))
    among = distances[landmarks]
    if np.mean(among[a, b] > 1.01 * (among[a, c] + among[c, b])) > 0.01:
        distances = np.sqrt(distances)
    squares = distances**2
    squares -= squares[landmarks].mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(-squares[landmarks] / 2)
    # An axis no stronger than the most negative one only bends the metric into a Euclidean one.
    count = np.count_nonzero(variances > max(-variances[0], 1e-7 * variances[-1]))
    strongest = slice(-1, -1 - int(np.clip(count, 1, thresholds.ALL_AXES)), -1)
    return squares @ (axes[:, strongest] / np.sqrt(np.abs(variances[strongest]))) / -2, far


def lattice_blur(data: Dataset, coordinates: Floats) -> Floats:
    """What spreads the rows of counts, ratings or flags over their steps, or zeros for other rows.
    A matrix shows no columns, so this stands in for the spreading of ties."""
    probes = np.arange(0, data.n_rows, -(-data.n_rows // thresholds.ALL_AXES))
    distances = data.distances(probes, None, in_unit=True)
    distances = np.where(distances > 0, distances, np.inf)
    nearest = np.sort(distances.min(axis=1))
    # Without steps, a distance is the nearest for at most the two rows at its ends.
    n_distinct = 1 + np.count_nonzero(nearest[1:] > (1 + _ROUNDING) * nearest[:-1])
    if 2 * n_distinct >= len(probes) or np.isinf(nearest[-1]):
        return np.zeros_like(coordinates)
    # The closest pairs are one step apart. Unless the metric is Euclidean, these axes stretch some
    # steps more than others, and the long ones leave the gaps.
    starts, ends = np.nonzero(distances <= (1 + _ROUNDING) * nearest[len(nearest) // 20])
    step = np.quantile(np.linalg.norm(coordinates[probes[starts]] - coordinates[ends], axis=1), 0.9)
    # In many directions even those pairs are many steps apart. No step exceeds that of two levels.
    step = min(step, 2 * np.median(coordinates.std(axis=0)))
    # The lattice may lie at any angle to these axes. A Gaussian this wide fills it at every angle.
    blur: Floats = generator().normal(0, 0.4 * step, coordinates.shape)
    return blur
