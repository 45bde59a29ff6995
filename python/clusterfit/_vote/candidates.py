"""A candidate, and the reasons for which one is clearly worse than another."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import _thresholds as thresholds
from .._cluster.paths import Labeling
from .._structure import Borders

ALIKE = "nearly the same clusters as a better candidate"


@dataclass(frozen=True, eq=False)
class Candidate:
    family: str
    #: What the clusterer proposed, and the clusters that are left of that.
    proposed: Labeling
    borders: Borders
    #: The vote's own indices, by name; see `Trial.score`.
    indices: dict[str, float]
    #: Whether a Gaussian on each cluster fits better than one cloud does.
    is_compact: bool

    @property
    def n_clusters(self) -> int:
        return self.borders.n_clusters

    @property
    def gain(self) -> float:
        return self.indices["gain"]

    @property
    def crossing(self) -> float:
        """The links between its clusters, as a share of those for random labels. One more is
        counted, so that ratios of these exist."""
        return 1 - self.indices["assortativity"] + 1 / len(self.borders.labels)

    def value(self, name: str) -> float:
        """An index for the tally. Gaussians say nothing about clusters that they do not fit."""
        return np.nan if name in ("gain", "icl") and not self.is_compact else self.indices[name]

    def objection(self, rivals: list[Candidate]) -> str:
        """Why it is not worth a place in the tally beside `rivals`, or an empty text."""
        most = max((rival.borders.distinctness for rival in rivals), default=0)
        least = thresholds.NEARLY_AS_DISTINCT * most
        if self.borders.distinctness < least:
            return "other clusters are far more distinct"
        if any(rival.is_surer_than(self) for rival in rivals):
            return "fewer clusters have more valleys that are certain"
        rivals = [rival for rival in rivals if rival.borders.distinctness >= least]
        cleanest = min((rival.crossing for rival in rivals if not rival.is_compact), default=1)
        is_doubtful = self.borders.weakest < thresholds.DISTINCT[1]
        if is_doubtful and cleanest < thresholds.CLEANER * self.crossing:
            return "it slices a shape that another candidate follows"
        return ALIKE if any(rival.improves_on(self) for rival in rivals) else ""

    def is_surer_than(self, other: Candidate) -> bool:
        """Whether these are fewer clusters, all certain, that outnumber its distinct ones. A good
        Gaussian fit excuses its doubtful valleys, unless they cut far more links."""
        return (
            self.borders.weakest >= thresholds.DISTINCT[1]
            and other.borders.distinctness < self.n_clusters < other.n_clusters
            and (not other.is_compact or self.crossing < thresholds.CLEANER * other.crossing)
        )

    def improves_on(self, other: Candidate) -> bool:
        """Whether these are nearly its clusters, about as distinct, and with a higher gain.

        Where groups overlap, a mixture draws a smoother border than a graph. Where Gaussians do not
        fit, that border must not cut many more links.
        """
        count, labels = self.n_clusters, self.borders.labels
        if (
            count != other.n_clusters
            or (self.gain, self.family) <= (other.gain, other.family)
            or self.borders.distinctness < other.borders.distinctness - thresholds.AS_DISTINCT
            or not (self.is_compact or self.crossing <= thresholds.AS_CLEAN * other.crossing)
        ):
            return False
        shared = np.bincount(labels * count + other.borders.labels, minlength=count**2)
        n_agreeing = shared.reshape(count, count).max(axis=1).sum()
        return bool(n_agreeing >= thresholds.ALIKE * len(labels))
