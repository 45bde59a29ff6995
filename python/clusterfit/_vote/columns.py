"""Chooses the columns: those that separate any of the clusters."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from itertools import combinations

import numpy as np

from .. import _thresholds as thresholds
from .._prepare import Axes
from .._structure import Landscape
from .._workers import Workers
from .cloud import Cloud, gaussian_fits
from .screening import gains_by_column, mixture_gains, most_curved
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
            is_long = len(subsets.listed) > thresholds.PAIRED_COLUMNS
            listed = list(self._scan(subsets.listed) if is_long else subsets.listed)
            return max(map(self._trial, listed[: thresholds.PAIRED_COLUMNS]), key=_merit)
        everything = self._trial(subsets.columns)
        if len(subsets.columns) == subsets.smallest:
            return everything
        best = self._pruned(everything)
        # Noise can hide clusters from a trial of all columns, so some few are tried by themselves.
        if hidden := self._hidden(best) or self._curved(best):
            best = self._combined(best, self._pruned(hidden))
        if best.has_structure or everything.subset not in subsets:
            return best
        return everything

    def _trial(self, subset: Subset) -> Trial:
        if subset not in self.trials:
            is_all = len(subset) == len(self._cloud.coordinates.log_units)
            trial = Trial(self._cloud, subset, None if is_all else list(subset))
            self.trials[subset] = trial
            self._advance(len(trial.proposals))
        return self.trials[subset]

    def _scan(self, subsets: Iterable[Subset]) -> dict[Subset, float]:
        gains = mixture_gains(self._cloud, list(subsets), self._workers)
        self._advance(len(gains))
        return gains

    def _pruned(self, trial: Trial) -> Trial:
        """The trial of the columns that separate its clusters. Without the noise those clusters
        get clearer, so this is done twice."""
        for _ in range(2):
            columns = self._separating(trial) if trial.has_structure else trial.subset
            following = self._trial(self._allowed(trial, columns))
            loses_structure = trial.has_structure and not following.has_structure
            if loses_structure and trial.subset in self._subsets:
                break
            trial = following
        return trial

    def _hidden(self, best: Trial) -> Trial | None:
        """Of the columns that `best` does not use, a single one or a pair that has structure."""
        used = best.subset if best.has_structure else ()
        columns = [column for column in self._subsets.columns if column not in used]
        singles, pairs = self._scan((column,) for column in columns), {}
        if len(columns) > 1 and self._subsets.largest > 1:
            paired = sorted(column for (column,) in list(singles)[: thresholds.PAIRED_COLUMNS])
            pairs = self._scan(combinations(paired, 2))
        gains, leaders = singles | pairs, [*list(singles)[:1], *list(pairs)[:1]]
        for subset in sorted(leaders, key=lambda one: -gains[one]):
            if gains[subset] > 0 and self._trial(subset).has_structure:
                found = self._with_partner(self._pruned(self.trials[subset]))
                if found.has_structure:
                    return found
        return None

    def _with_partner(self, trial: Trial) -> Trial:
        """A single column gives way to its pair with a column that it curves with. It may show
        only the shadow of a shape: each column of a ring has two peaks."""
        if len(trial.subset) > 1:
            return trial
        others = set(self._subsets.columns) - set(trial.subset)
        pair = most_curved(self._cloud, [tuple(sorted({*trial.subset, one})) for one in others])
        return trial if pair is None else self._trial(pair)

    def _curved(self, best: Trial) -> Trial | None:
        """The most curved pair, if it has structure. Mixtures do not notice thin shapes."""
        columns = self._subsets.columns
        is_explained = best.has_structure and best.ranking[0].is_gaussian
        if is_explained or len(columns) > thresholds.LEADING_AXES or self._subsets.largest < 2:
            return None
        pair = most_curved(self._cloud, list(combinations(columns, 2)))
        return self.trials[pair] if pair and self._trial(pair).has_structure else None

    def _combined(self, first: Trial, second: Trial) -> Trial:
        """The better of two trials, or that of their columns together, as for groups on a grid."""
        if not first.has_structure:
            return second
        both = self._pruned(self._trial(tuple(sorted({*first.subset, *second.subset}))))
        return max(first, second, both, key=_merit)

    def _separating(self, trial: Trial) -> Subset:
        """The columns that the best clusters explain, and those without which they would overlap.

        Long parallel groups, or spirals, can have equal means and spreads in each single column.
        """
        gains = self._gains(trial)
        kept = {column for column, gain in gains.items() if gain > 0}
        spare = sorted(set(trial.subset) - kept, key=gains.__getitem__)
        if spare and trial.landscape.axes.columns and not self._stay_apart(trial, kept):
            kept |= set(spare)
            for column in spare:
                kept -= {column} if self._stay_apart(trial, kept - {column}) else set()
        return tuple(sorted(kept)) or trial.subset

    def _stay_apart(self, trial: Trial, columns: set[int]) -> bool:
        """Whether, on these columns, Gaussians fit the best clusters as well, or hardly more links
        of the neighbour graph cross their borders."""
        if not columns:
            return False
        best, rows, coordinates = (
            trial.ranking[0],
            trial.landscape.axes.rows,
            self._cloud.coordinates,
        )
        axes, labels = Axes.of(coordinates, sorted(columns), rows), best.borders.labels
        if gaussian_fits(axes, [labels])[0][1] - self._cloud.bic(axes) >= best.indices["icl"] > 0:
            return True
        before = best.indices["assortativity"]
        after = Landscape(coordinates, sorted(columns), rows).links(labels).assortativity
        # The links across borders may grow by a half, as long as half of the assortativity stays.
        return before - after <= min(1 - before, before) / 2 + thresholds.STRAY_SHARE

    def _gains(self, trial: Trial) -> dict[int, float]:
        """How well each column separates the best clusters."""
        columns, rows = self._subsets.columns, trial.landscape.axes.rows
        if not trial.ranking:
            return dict.fromkeys(columns, 0.0)
        best = trial.ranking[0].borders
        scores = np.array([self._cloud.normal_scores(column)[0][rows] for column in columns]).T
        return dict(zip(columns, gains_by_column(scores, best.labels).tolist(), strict=True))

    def _allowed(self, trial: Trial, columns: Subset) -> Subset:
        """These columns, with the next best added or the worst removed to give an allowed size."""
        if columns in self._subsets:
            return columns
        gains = self._gains(trial)
        size = min(max(len(columns), self._subsets.smallest), self._subsets.largest)
        ranked = sorted(gains, key=lambda column: (column not in columns, -gains[column]))
        return tuple(sorted(ranked[:size]))


def _merit(trial: Trial) -> tuple[bool, int, float]:
    """Structure comes first, then the number of distinct clusters, and then the gain."""
    if not trial.ranking:
        return False, 0, -math.inf
    best = trial.ranking[0]
    return trial.has_structure, round(best.borders.distinctness), best.gain
