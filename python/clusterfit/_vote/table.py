"""The default vote's table: the indices of the shortlist, and their tally."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._indices.registry import INDICES
from .._types import Floats, Names
from .fits import Scored
from .settings import PUBLISHED_INDICES, Index, Settings
from .shortlist import Entry
from .tally import Scores, tally
from .trial import Trial


class Table:
    def __init__(
        self,
        entries: list[Entry],
        trial: Trial,
        scored: Scored,
        settings: Settings,
        names: Names,
        share: float,
    ) -> None:
        """Computes the indices that take the scored rows, which are a `share` of all rows."""
        self._subset, self._points = trial.subset, settings.points
        self._names, self._share = names, share
        self._voters = settings.indices or tuple(map(Index, trial.indices))
        # Beside the default indices, the published three are shown.
        self._shown = settings.indices or tuple(dict.fromkeys((*self._voters, *PUBLISHED_INDICES)))
        fitted = {
            one.candidate: one.fit.labels for one in entries if one.fit and one.n_clusters > 1
        }
        self._scored = {}
        for index in self._shown:
            if fitted and (index.function or index.name in INDICES):
                values = index.scores(scored.data, list(fitted.values()), scored.weights)
                self._scored[index.name] = dict(zip(fitted, values, strict=True))

    def tally(self, entries: list[Entry]) -> tuple[Entry, dict[str, Any]]:
        """The winner, and the columns of the table."""
        fits, counts = (
            [entry.fit for entry in entries],
            np.array([one.n_clusters for one in entries]),
        )
        sizes = np.array([np.bincount(fit.labels).min() if fit else 0 for fit in fits])
        gains = np.where(counts == 1, 0, self._column(entries, "gain"))
        scores = Scores(
            subsets=[entry.subset or self._subset for entry in entries],
            n_clusters=counts,
            indices=np.array([self._column(entries, one.name, True) for one in self._voters]).T,
            smallest_cluster=(sizes / self._share).round().astype(np.intp),
            loss=np.array([fit.loss if fit else np.nan for fit in fits]) / self._share,
            reasons=[entry.left_out for entry in entries],
            precedence=np.argsort(np.lexsort((-gains, sizes == 0))),
            others={
                **{index.name: self._column(entries, index.name) for index in self._shown},
                "gain": gains,
                "valley": self._column(entries, "valley"),
                "family": np.array([entry.family for entry in entries]),
                "agreeing": np.array([", ".join(entry.agreeing) for entry in entries]),
            },
        )
        winner, table = tally(scores, self._voters, self._points, self._names)
        texts = {name: table[name].tolist() for name in ("family", "agreeing")}
        return entries[winner], table | texts

    def _column(self, entries: list[Entry], name: str, for_points: bool = False) -> Floats:
        """One index of all entries, or NaN where it is not known."""
        values = np.full(len(entries), np.nan)
        for row, entry in enumerate(entries):
            candidate = entry.candidate
            if name in self._scored:
                values[row] = self._scored[name].get(candidate, np.nan)
            elif candidate and entry.n_clusters > 1 and name in candidate.indices:
                values[row] = candidate.value(name) if for_points else candidate.indices[name]
        return values
