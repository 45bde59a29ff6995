"""The default vote's table: the indices of the shortlist, and their tally."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._indices.registry import INDICES
from .._types import Floats, Names
from .fits import Scored
from .settings import PUBLISHED_INDICES, Index, Settings
from .shortlist import Entry
from .subsets import Subset, Subsets
from .tally import Scores, tally
from .trial import Trial


class Table:
    def __init__(
        self, entries: list[Entry], trial: Trial, scored: Scored, settings: Settings, names: Names
    ) -> None:
        """Computes the indices that take the scored rows. The published three are always shown."""
        self._subset, self._points, self._names = trial.subset, settings.points, names
        self._voters = settings.indices or tuple(map(Index, trial.indices))
        self._shown = settings.indices or tuple(dict.fromkeys((*self._voters, *PUBLISHED_INDICES)))
        fitted = [entry for entry in entries if entry.fit and entry.n_clusters > 1]
        labelings = [entry.fit.labels for entry in fitted if entry.fit]
        self._scored = {
            index.name: dict(
                zip(
                    (entry.candidate for entry in fitted),
                    index.scores(scored.data, labelings, scored.weights),
                    strict=True,
                )
            )
            for index in self._shown
            if fitted and (index.function or index.name in INDICES)
        }

    def tally(
        self, entries: list[Entry], others: dict[tuple[Subset, int], Entry], share: float = 1
    ) -> tuple[Entry, dict[str, Any]]:
        """The winner and the columns. `others` are on subsets that lost, and `share` is that of all
        rows which were scored."""
        subsets = [self._subset] * len(entries) + [subset for subset, _ in others]
        entries = [*entries, *others.values()]
        gains = np.where(
            [entry.n_clusters == 1 for entry in entries], 0, self._column(entries, "gain")
        )
        depths = [
            entry.candidate.borders.weakest if entry.candidate and entry.n_clusters > 1 else np.nan
            for entry in entries
        ]
        scores = Scores(
            subsets,
            np.array([entry.n_clusters for entry in entries]),
            np.array([self._column(entries, index.name, True) for index in self._voters]).T,
            np.array(
                [
                    round(np.bincount(entry.fit.labels).min() / share) if entry.fit else 0
                    for entry in entries
                ]
            ),
            np.array([entry.fit.loss / share if entry.fit else np.nan for entry in entries]),
            [entry.left_out for entry in entries],
            np.argsort(np.lexsort((-gains, np.array([entry.fit is None for entry in entries])))),
            {
                **{index.name: self._column(entries, index.name) for index in self._shown},
                "gain": gains,
                "valley": np.array(depths),
                "family": np.array([entry.family for entry in entries]),
                "agreeing": np.array([", ".join(entry.agreeing) for entry in entries]),
            },
        )
        winner, table = tally(scores, self._voters, self._points, self._names)
        return entries[winner], table | {
            name: table[name].tolist() for name in ("family", "agreeing")
        }

    def _column(self, entries: list[Entry], name: str, for_points: bool = False) -> Floats:
        values = np.full(len(entries), np.nan)
        for row, (count, _, _, candidate, *_) in enumerate(entries):
            if name in self._scored:
                values[row] = self._scored[name].get(candidate, np.nan)
            elif candidate and count > 1 and name in candidate.indices:
                values[row] = candidate.value(name) if for_points else candidate.indices[name]
        return values


def other_subsets(
    chosen: Subset, trials: list[Trial], subsets: Subsets, counts: tuple[int, ...]
) -> dict[tuple[Subset, int], Entry]:
    """A row for each count on each listed subset that lost, and one for the best of each trial."""
    reason = "other columns were chosen"
    listed = {
        (subset, count): Entry(count, "", reason)
        for subset in subsets.listed or ()
        for count in counts
        if subset != chosen
    }
    return listed | {
        (trial.subset, best.n_clusters): Entry(best.n_clusters, best.family, reason, best)
        for trial in trials
        for best in trial.ranking[:1]
        if best.n_clusters in counts
    }
