"""The best candidate for each number of clusters on the chosen columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .. import _core as core
from .._cluster.registry import Fit
from .._data import Dataset
from .._errors import TooFewDistinctError
from .._types import Booleans, Floats, Integers
from .._valleys.coordinates import is_table
from .candidates import Candidate, Judge
from .explorer import Findings
from .settings import TOO_FEW_DISTINCT, TOO_FEW_ROWS, Settings


@dataclass(frozen=True, eq=False)
class Finalist:
    candidate: Candidate
    #: On the scored rows.
    fit: Fit


@dataclass(frozen=True, eq=False)
class Final:
    """The scored rows, on the chosen columns."""

    data: Dataset
    weights: Floats | None
    #: The rows that are no outliers.
    ordinary: Booleans
    #: The rows that `judge` and `findings` are about.
    sample: Integers
    judge: Judge
    findings: Findings
    settings: Settings

    def finalists(
        self, counts: tuple[int, ...], advance: Callable[[int], object]
    ) -> dict[int, Finalist | str]:
        """For each count its finalist, or why there is none."""
        found = {}
        for count in counts:
            found[count] = self._from_mixtures(count) or self._from_clusterer(count)
            advance(1)
        return found

    def _from_mixtures(self, count: int) -> Finalist | None:
        metric = self.data.kind.metric
        if not (
            self.settings.refines
            and is_table(self.data)
            and metric.has_means
            and metric.columns == "quantities"
        ):
            return None
        candidates = [
            candidate for candidate in self.findings.candidates if candidate.n_clusters == count
        ]
        for candidate in sorted(candidates, key=self.findings.preference, reverse=True):
            labels = candidate.model.label(self.data.values)
            # A component may lie between the steps of ratings, and so get none of them.
            if np.bincount(labels, minlength=count).all():
                return Finalist(
                    candidate, Fit(labels, self._sum_of_squares(labels), candidate.model)
                )
        return None

    def _from_clusterer(self, count: int) -> Finalist | str:
        if count > 1 and count >= (
            self.data.n_rows if self.weights is None else np.count_nonzero(self.weights)
        ):
            return TOO_FEW_ROWS
        try:
            fit = self.settings.fit(
                self.data,
                self.findings.subset,
                count,
                without_outliers(self.weights, self.ordinary),
            )
        except TooFewDistinctError:
            return TOO_FEW_DISTINCT
        found = self._judged(fit, count)
        if found.candidate.has_valleys or not (
            self.settings.refines and self.findings.has_structure
        ):
            return found
        # A lower loss may cut a large cluster in two, and leave a small one without a centre.
        return self._from_modes(count) or found

    def _judged(self, fit: Fit, count: int) -> Finalist:
        return Finalist(self.judge.of_labels(fit.labels[self.sample], count, fit.model), fit)

    def _from_modes(self, count: int) -> Finalist | None:
        """The rows by the nearest medoid of a mixture's clusters, if that keeps their valleys."""
        options = [found for found in self.findings.candidates if found.n_clusters == count]
        if not options or not (best := max(options, key=self.findings.preference)).has_valleys:
            return None
        rows, medoids = self.sample[self.findings.rows], np.empty(count, np.intp)
        for cluster in range(count):
            medoids[cluster] = _central_member(self.data, rows[best.labels == cluster])
        if len(set(medoids.tolist())) < count:
            return None
        weights = without_outliers(self.weights, self.ordinary)
        try:
            fit = self.settings.clusterer.fit_around(self.data, medoids, weights=weights)
        except TooFewDistinctError:
            return None
        found = fit and self._judged(fit, count)
        return found if found and found.candidate.has_valleys else None

    def _sum_of_squares(self, labels: Integers) -> float:
        """As k-means would report it for these clusters."""
        weights = self.ordinary * (1.0 if self.weights is None else self.weights)
        values, total = self.data.values, 0.0
        with np.errstate(over="ignore", invalid="ignore"):
            for cluster in range(labels.max() + 1):
                if len(rows := np.flatnonzero((labels == cluster) & (weights > 0))):
                    members, shares = values[rows].astype(np.float64, copy=False), weights[rows]
                    members -= (shares / shares.sum()) @ members
                    total += float(shares @ np.einsum("ij,ij->i", members, members))
        return total


def without_outliers(weights: Floats | None, ordinary: Booleans) -> Floats | None:
    if ordinary.all():
        return weights
    return ordinary * (1.0 if weights is None else weights)


def _central_member(data: Dataset, members: Integers) -> int:
    """Nearly the medoid of these rows: the best of up to 128 of them."""
    some = members[:: -(-len(members) // 128)].copy()
    return int(some[core.sums(data.source, members=some, queries=some).argmin()])
