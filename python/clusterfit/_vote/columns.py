"""Chooses the columns: those that separate any of the clusters."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from itertools import combinations

import numpy as np

from .. import _thresholds as thresholds
from .._cluster.paths.mixture import grow
from .._prepare import Axes
from .._prepare.outliers import inliers
from .._structure import Landscape
from .._types import Floats, Integers
from .._workers import Workers
from .cloud import Cloud, gaussian_fits
from .subsets import Subset, Subsets
from .trial import Trial


class ColumnSearch:
    def __init__(
        self, cloud: Cloud, subsets: Subsets, workers: Workers, advance: Callable[[int], object]
    ) -> None:
        self._cloud, self._subsets, self._workers, self._advance = cloud, subsets, workers, advance
        #: Every subset that got a full trial.
        self.trials: dict[Subset, Trial] = {}

    def run(self) -> Trial:
        subsets = self._subsets
        if subsets.listed is not None:
            listed = (
                self._scan(subsets.listed)
                if len(subsets.listed) > thresholds.PAIRED_COLUMNS
                else subsets.listed
            )
            return max(map(self._trial, list(listed)[: thresholds.PAIRED_COLUMNS]), key=_merit)
        everything = self._trial(subsets.columns)
        if len(subsets.columns) == subsets.smallest:
            return everything
        # Noise columns can hide clusters, so those not yet kept are scanned alone and in pairs.
        kept = self._separating(everything) if everything.has_structure else ()
        found = self._hidden([column for column in subsets.columns if column not in kept])
        if not (found or (kept and everything.ranking[0].is_compact)):
            found = self._curved()
        starts = [start for start in (everything, found) if start and start.has_structure]
        if not starts:
            return (
                everything
                if everything.subset in subsets
                else self._trial(self._allowed(everything, ()))
            )
        best = starts[0]
        if len(starts) == 2:
            # More columns can show that the clusters of a few are only slices of a shape.
            both = self._trial(
                tuple(sorted({*kept, *starts[1].subset, *self._separating(starts[1])}))
            )
            rivals = starts
            if both.has_structure:
                # A pair of columns competes with the union, but a single column does not.
                rivals = [both, starts[1]] if len(starts[1].subset) > 1 else [both]
            best = max(rivals, key=_merit)
        for _ in range(2):
            following = self._trial(self._allowed(best, self._separating(best)))
            best = following if following.has_structure or best.subset not in subsets else best
        return best

    def _trial(self, subset: Subset, n_choices: int = 1) -> Trial:
        if subset not in self.trials:
            is_all = len(subset) == len(self._cloud.coordinates.log_units)
            self.trials[subset] = Trial(
                self._cloud, subset, None if is_all else list(subset), n_choices
            )
            self._advance(len(self.trials[subset].proposals))
        return self.trials[subset]

    def _hidden(self, columns: list[int]) -> Trial | None:
        """The first of the best single columns and pairs that has structure."""
        gains = self._scan((column,) for column in columns)
        if len(columns) > 1 and self._subsets.largest > 1:
            best = sorted(subset[0] for subset in list(gains)[: thresholds.PAIRED_COLUMNS])
            gains |= self._scan(combinations(best, 2))
        for subset in sorted(gains, key=gains.__getitem__, reverse=True)[
            : thresholds.TRIED_SUBSETS
        ]:
            if gains[subset] > 0 and self._trial(subset, len(gains)).has_structure:
                return self.trials[subset]
        return None

    def _curved(self) -> Trial | None:
        """The pair of columns that depend on each other most, beyond a straight line, if it has
        structure. Thin shapes show there when neither a mixture nor all columns show them."""
        columns = self._subsets.columns
        if not 2 < len(columns) <= thresholds.LEADING_AXES or self._subsets.largest < 2:
            return None
        pairs, scores = (
            list(combinations(columns, 2)),
            {column: self._cloud.normal_scores(column)[0] for column in columns},
        )
        excesses = [_dependence(scores[first], scores[second]) for first, second in pairs]
        # The excess is in standard errors, and is seldom above 4 for independent columns.
        trial = self._trial(pairs[np.argmax(excesses)], len(pairs)) if max(excesses) > 4 else None
        return trial if trial and trial.has_structure else None

    def _scan(self, subsets: Iterable[Subset]) -> dict[Subset, float]:
        """By how much the best of some quick mixtures beats one cloud on each subset, in order."""
        listed, coordinates = list(subsets), self._cloud.coordinates
        # A fifth of a full sample leaves ten rows to a cluster of one percent.
        step = -(-5 * len(coordinates.values) // thresholds.SAMPLE_ROWS)
        kept = [np.flatnonzero(inliers(coordinates.far[:, subset]))[::step] for subset in listed]
        tables = [
            Axes.of(coordinates, list(subset), rows)
            for subset, rows in zip(listed, kept, strict=True)
        ]
        batches = (tables[start : start + 32] for start in range(0, len(tables), 32))
        bics = [bic for batch in self._workers.map(_best_bics, batches, 2**20) for bic in batch]
        gains = [bic - self._cloud.bic(axes) for bic, axes in zip(bics, tables, strict=True)]
        self._advance(len(listed))
        return dict(sorted(zip(listed, gains, strict=True), key=lambda pair: -pair[1]))

    def _separating(self, trial: Trial) -> Subset:
        """The columns that the best clusters explain, and those without which they would overlap.

        Long parallel groups, or spirals, can have equal means and spreads in each single column.
        """
        gains = self._gains(trial)
        kept = {column for column, gain in gains.items() if gain > 0}
        spare = sorted(set(trial.subset) - kept, key=gains.__getitem__)
        if spare and trial.landscape.axes.columns and not self._stay_apart(trial, sorted(kept)):
            kept |= set(spare)
            for column in spare:
                kept -= {column} if self._stay_apart(trial, sorted(kept - {column})) else set()
        return tuple(sorted(kept)) or trial.subset

    def _stay_apart(self, trial: Trial, columns: list[int]) -> bool:
        """Whether, on these columns, Gaussians fit the best clusters as well, or hardly more links
        of the neighbour graph cross their borders."""
        if not columns:
            return False
        best, rows = trial.ranking[0], trial.landscape.axes.rows
        axes, labels = Axes.of(self._cloud.coordinates, columns, rows), best.borders.labels
        if gaussian_fits(axes, [labels])[0][1] - self._cloud.bic(axes) >= best.indices["icl"] > 0:
            return True
        crossing = 1 - Landscape(self._cloud.coordinates, columns, rows).assortativity(labels)
        return crossing <= 1.5 * best.crossing + 0.02

    def _gains(self, trial: Trial) -> dict[int, float]:
        columns, rows = self._subsets.columns, trial.landscape.axes.rows
        if not trial.ranking:
            return dict.fromkeys(columns, 0.0)
        scores = np.array([self._cloud.normal_scores(column)[0][rows] for column in columns]).T
        return dict(
            zip(
                columns,
                _gains_by_column(scores, trial.ranking[0].borders.labels).tolist(),
                strict=True,
            )
        )

    def _allowed(self, trial: Trial, columns: Subset) -> Subset:
        """These columns, with the next best added or the worst removed to give an allowed size."""
        if columns in self._subsets:
            return columns
        gains = self._gains(trial)
        size = min(max(len(columns or gains), self._subsets.smallest), self._subsets.largest)
        return tuple(
            sorted(sorted(gains, key=lambda column: (column not in columns, -gains[column]))[:size])
        )


def _merit(trial: Trial) -> tuple[bool, int, float]:
    """Structure comes first, then the number of distinct clusters, and then the gain."""
    if not trial.ranking:
        return False, 0, -math.inf
    best = trial.ranking[0]
    return trial.has_structure, round(best.borders.distinctness), best.gain


def _dependence(first: Floats, second: Floats) -> float:
    """Pearson's chi-squared, standardised, on a grid of one column and the other's residuals."""
    n_bins = max(math.isqrt(len(first) // 4), 2)
    residuals = second - first * (first @ second) / max(float(first @ first), 1e-300)
    across, down = (
        np.argsort(np.argsort(line)) * n_bins // len(line) for line in (first, residuals)
    )
    counts, freedom = np.bincount(across * n_bins + down, minlength=n_bins**2), (n_bins - 1) ** 2
    return float((counts.var() / counts.mean() * n_bins**2 - freedom) / math.sqrt(2 * freedom))


def _best_bics(tables: list[Axes]) -> list[float]:
    grown = grow(tables, thresholds.COMPONENTS // 2, is_quick=True)
    return [max((found.bic or 0 for found in mixtures), default=-math.inf) for mixtures in grown]


def _gains_by_column(scores: Floats, labels: Integers) -> Floats:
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
    by_one = (sizes * (means - scores.mean(axis=0)) ** 2).max(axis=0) / total / 2 - math.log(
        len(labels) * means.size
    )
    return np.where(total > 1e-300, np.max([by_means, by_variances, by_one], axis=0), -np.inf)
