"""Coordinates from distances alone, by landmark scaling (de Silva and Tenenbaum 2004)."""

from __future__ import annotations

import numpy as np

from .. import _thresholds as thresholds
from .._data import Dataset
from .._types import Booleans, Floats
from .outliers import find_limits
from .randomness import generator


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


def lattice_blur(coordinates: Floats) -> Floats:
    """What spreads each set of equal rows over the step to the next. A matrix shows no columns, so
    this stands in for the spreading of ties."""
    probes = coordinates[:: -(-len(coordinates) // thresholds.ALL_AXES)]
    lengths = np.einsum("ij,ij->i", coordinates, coordinates)
    squares = lengths - 2 * probes @ coordinates.T + (probes**2).sum(axis=1, keepdims=True)
    is_same = squares <= 1e-10 * lengths.mean()
    if is_same.all(axis=1).any():
        return np.zeros_like(coordinates)
    step = np.sqrt(np.median(np.where(is_same, np.inf, squares).min(axis=1)))
    # In many directions the next row is far beyond any step, which is at most that of two levels.
    step = min(step, 2 * np.median(coordinates.std(axis=0)))
    # The lattice may lie at any angle to these axes. A Gaussian this wide fills it at every angle.
    blur: Floats = generator().normal(0, 0.4 * step, coordinates.shape)
    return blur
