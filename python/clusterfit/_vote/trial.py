"""One subset of the columns: the families propose clusters, and their borders are tested."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from .. import _thresholds as thresholds
from .._cluster.paths import FAMILIES, Labeling
from .._indices.registry import INDICES, scores
from .._structure import Borders, Landscape
from .candidates import Candidate
from .cloud import Cloud, gaussian_fits
from .subsets import Subset
from .tally import best_of

#: A labeling with the name of its family.
Proposal: TypeAlias = tuple[str, Labeling]

#: The default indices favour clusters that few links of the neighbour graph cross, that are many
#: and distinct, and that Gaussians fit.
NARROW_INDICES = ("assortativity", "modularity", "distinctness", "gain", "icl")
#: In wide rows the graph has links everywhere, and Gaussians see only the leading axes.
WIDE_INDICES = ("silhouette", "distinctness", "entropy")


class Trial:
    def __init__(
        self, cloud: Cloud, subset: Subset, columns: list[int] | None, n_choices: int = 1
    ) -> None:
        """`columns` are the positions of `subset` among the cloud's coordinates, or None for all.
        `n_choices` is the number of subsets that were scanned to find this one."""
        self.subset = subset
        self.landscape = landscape = Landscape(cloud.coordinates, columns)
        self._cloud_bic = cloud.bic(landscape.axes)
        self.indices = WIDE_INDICES if landscape.axes.is_wide else NARROW_INDICES
        self.proposals = [
            (family.name, found)
            for family in FAMILIES
            for found in family.path(landscape)
            if found.labels.max() > 0
        ]
        # In wide rows, labelings of many clusters are not joined, since one diffuse cluster would
        # swallow the others.
        few: list[Proposal] = []
        many: list[Proposal] = []
        for name, found in self.proposals:
            if not found.is_spare:
                is_many = found.bic is None and landscape.is_lenient(int(found.labels.max()) + 1)
                (many if is_many else few).append((name, found))

        self.candidates = self._joined(few)
        if self.candidates:
            best = max(self.candidates, key=_distinctness).borders.labels
            self.candidates += self._joined(
                [
                    (family.name, found)
                    for family in FAMILIES
                    for found in family.refine(landscape, best)
                ]
            )
        of_many = landscape.measure([found.labels for _, found in many], counts_steps=True)
        self.has_structure = (
            any(found.borders.show_structure(n_choices) for found in self.candidates)
            # One word can part two clusters of a single topic, but not many from all the others.
            or any(borders.distinctness > thresholds.MANY_CLUSTERS for borders in of_many)
            or any(landscape.show_structure(found.labels, n_choices) for _, found in many)
        )
        if self.has_structure and many:
            self._admit(self.score(many, of_many))

    def score(self, proposals: Sequence[Proposal], borders: Sequence[Borders]) -> list[Candidate]:
        """Candidates with the vote's own indices.

        `icl` is the BIC of one Gaussian a cluster, all of one shape, less their overlap. A
        mixture's `gain` is the mean of that and of its own BIC, which allows for any shape but does
        not see which components were joined. Both count from the BIC of one cloud.
        """
        fits, candidates = gaussian_fits(self.landscape.axes, [one.labels for one in borders]), []
        for (family, proposed), found, (bic, icl) in zip(proposals, borders, fits, strict=True):
            shares = np.bincount(found.labels) / len(found.labels)
            assortativity = self.landscape.assortativity(found.labels)
            indices = {
                "assortativity": assortativity,
                "modularity": assortativity * float(1 - shares @ shares),
                "distinctness": found.distinctness,
                "entropy": float(-shares @ np.log(shares)),
                "gain": (icl + (icl if proposed.bic is None else proposed.bic)) / 2
                - self._cloud_bic,
                "icl": icl - self._cloud_bic,
            }
            candidates.append(Candidate(family, proposed, found, indices, bic > self._cloud_bic))
        return candidates

    @cached_property
    def ranking(self) -> list[Candidate]:
        """The candidates without an objection, in the order of the default indices' tally."""
        found = [one for one in self.candidates if not one.objection(self.candidates)]
        # Of a family's candidates with equal indices, which have the same clusters, one is enough.
        found = sorted(
            {tuple(one.indices.values()): one for one in found}.values(), key=lambda one: -one.gain
        )
        labelings = [one.borders.labels.astype(np.int64) for one in found]
        values = [
            scores(name, self.landscape.data, labelings)
            if name in INDICES
            else [one.value(name) for one in found]
            for name in self.indices
            if found
        ]
        return [found[place] for place in best_of(np.array(values).T)] if found else []

    def _joined(self, proposals: list[Proposal]) -> list[Candidate]:
        """Each cluster is cut where it spans a gap, and joined to others where it has no valley."""
        joined = self.landscape.join([self.landscape.parts(found.labels) for _, found in proposals])
        kept = [
            _settled(*pair)
            for pair in zip(proposals, joined, strict=True)
            if pair[1].n_clusters > 1
        ]
        return self.score([proposal for proposal, _ in kept], [borders for _, borders in kept])

    def _admit(self, found: list[Candidate]) -> None:
        """Adds the labelings of many wide clusters, if real and more distinct than the few."""
        least = max(map(_distinctness, self.candidates), default=0)
        self.candidates += [
            one
            for one in found
            if self.landscape.are_real(one.borders) and _distinctness(one) >= least
        ]
        # In short texts, valleys may show only around a few near copies, while the graph has clear
        # communities. The clearest of those is then the candidate, although it has no valleys.
        clearest = max(found, key=_modularity)
        if _modularity(clearest) > 2 * max(map(_modularity, self.candidates), default=-1):
            self.candidates = [clearest]


def _distinctness(candidate: Candidate) -> float:
    return candidate.borders.distinctness


def _modularity(candidate: Candidate) -> float:
    return candidate.indices["modularity"]


def _settled(proposal: Proposal, borders: Borders) -> tuple[Proposal, Borders]:
    """A mixture stays one only if each cluster is still a set of whole components, but for 3% of
    the rows. Otherwise some component spanned a gap, and the Gaussians cannot label new rows."""
    (family, proposed), count = proposal, borders.n_clusters
    if proposed.coefficients is None:
        return proposal, borders
    shared = np.zeros((proposed.labels.max() + 1, count))
    np.add.at(shared, (proposed.labels, borders.labels), 1)
    labels = shared.argmax(axis=1)[proposed.labels]
    if np.mean(labels != borders.labels) > 0.03 or len(np.unique(labels)) < count:
        return (family, Labeling(proposed.labels)), borders
    return proposal, replace(borders, labels=labels)
