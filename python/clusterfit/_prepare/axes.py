"""The inliers of a sample on the few axes that mixtures and valleys are found on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import _thresholds as thresholds
from .._data import Scaling
from .._types import Floats, Integers
from .coordinates import Coordinates
from .outliers import inliers
from .randomness import generator
from .ties import usual_steps


class MoreAxes(NamedTuple):
    """The leading principal components and many more, on which borders are also tested."""

    values: Floats
    #: How a step in each of the main discrete columns moves a row on these axes.
    steps: Floats


@dataclass(frozen=True, eq=False)
class Axes:
    #: The positions of the inliers in the sample.
    rows: Integers
    #: Inliers by axes, with ties spread. Each axis has a variance near 1.
    values: Floats
    #: What the axes must be multiplied by to be in proportion again.
    units: Floats
    #: Rows of the chosen columns get there by this scaling, and then this matrix unless it is None.
    scaling: Scaling
    basis: Floats | None
    #: The column that each axis is, or None if they are principal components.
    columns: list[int] | None
    #: None unless the axes are principal components.
    more: MoreAxes | None = None

    @classmethod
    def of(
        cls, coordinates: Coordinates, subset: list[int] | None = None, rows: Integers | None = None
    ) -> Axes:
        """On some columns, or on all. `rows` takes the place of the inliers."""
        chosen = list(range(len(coordinates.log_units))) if subset is None else subset
        pick = slice(None) if subset is None else subset
        rows = np.flatnonzero(inliers(coordinates.far[:, pick])) if rows is None else rows
        log_units, scaling = coordinates.log_units[pick], coordinates.scaling.select(chosen)
        varies = np.isfinite(log_units)
        units = np.exp2(log_units - (log_units.max() if varies.any() else 0))
        # Each axis needs about five rows to estimate its covariances.
        count = int(np.clip(len(rows) // 5, 2, thresholds.LEADING_AXES))
        if varies.sum() <= count:
            kept = np.flatnonzero(varies) if varies.any() else np.zeros(1, np.intp)
            columns = [chosen[position] for position in kept]
            values = np.array([coordinates.smooth(column)[rows] for column in columns]).T
            basis = (
                None
                if len(kept) == len(chosen)
                else (np.arange(len(chosen))[:, None] == kept) * 1.0
            )
            return cls(rows, values, units[kept], scaling, basis, columns)

        exact = (
            coordinates.values[:, pick]
            if len(rows) == len(coordinates.values)
            else coordinates.values[rows][:, pick]
        )
        loadings = units[:, None] * _principal_axes(exact, units)
        wide = exact @ loadings
        spreads = wide[:, :count].std(axis=0)
        values, basis = wide[:, :count] / spreads, loadings[:, :count] / spreads
        # The axes hold a share of each column, and their other parts blur its steps. Spreading is
        # needed only where that share is over a half, and more would drown the clusters.
        shares = (loadings**2) / np.maximum(units**2, 1e-300)[:, None]
        leading_shares = shares[:, :count].sum(axis=1)
        for position in np.flatnonzero(leading_shares > 0.5):
            moves = coordinates.moves(chosen[position])[rows] * np.sqrt(
                2 - 1 / leading_shares[position]
            )
            values += moves[:, None] * basis[position]
        steps = loadings[:0]
        if coordinates.words is None:
            main = np.argsort(-shares.sum(axis=1))[: 2 * thresholds.ALL_AXES]
            steps = usual_steps(exact[:, main])[:, None] * loadings[main]
        if coordinates.are_directions and wide.shape[1] < varies.sum():
            # Rows that these axes hardly show would gather in the middle, and fill every valley.
            lengths = np.maximum(np.linalg.norm(wide, axis=1, keepdims=True), 1e-150)
            wide, steps = wide / lengths, steps / np.median(lengths)
        return cls(
            rows,
            np.asfortranarray(values),
            spreads / spreads[0],
            scaling,
            basis,
            None,
            MoreAxes(wide, steps[steps.any(axis=1)]),
        )

    @property
    def flat(self) -> Floats:
        """One axis after the other, as the core takes them."""
        return self.values.ravel("F")

    @property
    def is_wide(self) -> bool:
        return self.more is not None and self.more.values.shape[1] > thresholds.LEADING_AXES


def _principal_axes(values: Floats, units: Floats) -> Floats:
    """Those of `values` times `units`, as columns by axes, the strongest first."""
    centered = values - values.mean(axis=0)
    centered *= units
    span = None
    if centered.shape[1] > 2 * thresholds.ALL_AXES:
        # Subspace iteration. Single precision is enough to find the span, and twice as fast.
        single = centered.astype(np.float32)
        span = generator().standard_normal((single.shape[1], thresholds.ALL_AXES), np.float32)
        for _ in range(2):
            span = np.linalg.qr(single.T @ (single @ span))[0]
        centered = centered @ span
    variances, axes = np.linalg.eigh(centered.T @ centered)
    # Weaker axes hold only rounding.
    count = int(
        np.clip(np.count_nonzero(variances > 1e-12 * variances[-1]), 1, thresholds.ALL_AXES)
    )
    strongest: Floats = axes[:, ::-1][:, :count]
    return strongest if span is None else span @ strongest
