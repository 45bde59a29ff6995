"""One subset of the columns: the families propose clusters, and their borders are tested."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from .. import _thresholds as thresholds
from .._cluster.paths import FAMILIES, Labeling
from .._indices.registry import scores
from .._structure import Borders, Landscape
from .candidates import (
    NARROW_INDICES,
    WIDE_INDICES,
    Candidate,
    Proposal,
    Tested,
    finalists,
    without_slices,
)
from .cloud import Cloud, gaussian_fits
from .subsets import Subset


class Trial:
    def __init__(self, cloud: Cloud, subset: Subset, columns: list[int] | None) -> None:
        """`columns` are the positions of `subset` among the cloud's coordinates, None for all."""
        self.subset = subset
        self.landscape = landscape = Landscape(cloud.coordinates, columns)
        self._cloud_bic, self._is_wide = cloud.bic(landscape.axes), landscape.axes.is_wide
        self.indices = WIDE_INDICES if self._is_wide else NARROW_INDICES
        self.proposals = [
            Proposal(family.name, found)
            for family in FAMILIES
            for found in family.path(landscape)
            if found.labels.max() > 0
        ]
        offered = [proposal for proposal in self.proposals if not proposal.found.is_spare]
        joined, whole = self._test_wide(offered) if self._is_wide else (self._test(offered), [])
        self._tested = joined + whole
        has_valley = any(landscape.has_clear_valley(borders) for _, borders in joined)
        self.has_structure = has_valley or any(
            landscape.keeps_clear_valley(borders.labels) for _, borders in whole
        )

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The clusters that passed the test of their borders, with all default indices."""
        found = self.score(self._tested)
        labelings = [one.borders.labels.astype(np.int64) for one in found]
        # Dunn's index goes by another name, since here it is without outliers and ties.
        name, index = ("silhouette", "silhouette") if self._is_wide else ("gap", "dunn")
        for one, value in zip(found, scores(index, self.landscape.data, labelings), strict=True):
            one.indices[name] = value
        return found

    @cached_property
    def ranking(self) -> list[Candidate]:
        return self.ranked(self.candidates)

    @property
    def n_clusters(self) -> int:
        return self.ranking[0].n_clusters if self.has_structure else 1

    def ranked(self, candidates: list[Candidate]) -> list[Candidate]:
        """The best eligible candidate for each number of clusters, with the winner first."""
        return finalists(without_slices(candidates), self.indices)

    def mixtures(self, count: int) -> list[Proposal]:
        """Those of so many components, with the highest BIC first. If none beats one cloud, the BIC
        does not know where to cut, and those that follow the neighbour graph come first."""
        found = [
            proposal
            for proposal in self.proposals
            if proposal.found.bic is not None and proposal.found.labels.max() + 1 == count
        ]
        found.sort(key=lambda proposal: -(proposal.found.bic or 0))
        if found and (found[0].found.bic or 0) <= self._cloud_bic:
            found.sort(key=lambda proposal: -self.landscape.links(proposal.found.labels).modularity)
        return found

    def measure(self, proposals: Sequence[Proposal]) -> list[Tested]:
        """Tests the borders of proposals as they are."""
        measured = self.landscape.measure([found.labels for _, found in proposals])
        return list(map(Tested, proposals, measured))

    def score(self, tested: Sequence[Tested]) -> list[Candidate]:
        """Candidates with the indices that the vote computes itself.

        `icl` is the BIC of one Gaussian a cluster, all of one shape, less their overlap. `gain` is
        the mean of that and of the proposed mixture's own BIC, which allows for any shape but does
        not see which components were joined. Both count from the BIC of one cloud.
        """
        axes, candidates = self.landscape.axes, []
        bics = (found.bic for _, found in self.proposals if found.bic is not None)
        good_bic = max(bics, default=self._cloud_bic) - thresholds.MISFIT * axes.values.size
        fits = gaussian_fits(axes, [borders.labels for _, borders in tested])
        for ((family, proposed), borders), (bic, icl) in zip(tested, fits, strict=True):
            shares = np.bincount(borders.labels) / len(borders.labels)
            indices = {
                "distinctness": borders.distinctness,
                "valley": borders.weakest,
                **self.landscape.links(borders.labels)._asdict(),
                "entropy": float(-shares @ np.log(shares)),
                "gain": (icl + (bic if proposed.bic is None else proposed.bic)) / 2
                - self._cloud_bic,
                "icl": icl - self._cloud_bic,
            }
            beats_cloud = bic > self._cloud_bic or indices["gain"] > 0
            is_gaussian = not self._is_wide and beats_cloud and bic > good_bic
            candidates.append(Candidate(family, proposed, borders, indices, is_gaussian))
        return candidates

    def _test(self, proposals: list[Proposal]) -> list[Tested]:
        """Joins the proposals, and then those that the families make from the best of them."""
        joined = self._joined(proposals)
        if not joined:
            return joined
        best = max(joined, key=lambda tested: tested.borders.distinctness).borders.labels
        refined = [
            Proposal(family.name, found)
            for family in FAMILIES
            for found in family.refine(self.landscape, best)
        ]
        return joined + self._joined(refined)

    def _test_wide(self, proposals: list[Proposal]) -> tuple[list[Tested], list[Tested]]:
        """The mixtures, joined, and the other proposals, which compete as they are.

        In wide rows, real clusters are often too small to show all their valleys. Where they are
        many, one diffuse cluster would swallow the others if they were joined.
        """
        mixtures = [proposal for proposal in proposals if proposal.found.bic is not None]
        others = [proposal for proposal in proposals if proposal.found.bic is None]
        return self._joined(mixtures), self._credible(self.measure(others))

    def _credible(self, measured: list[Tested]) -> list[Tested]:
        """Those with enough valleys, unless fewer clusters show as many. The one with the
        highest modularity always is, or faint topics would lose to a few stray rows."""
        landscape = self.landscape
        clearest = max(
            measured, key=lambda one: landscape.links(one.borders.labels).modularity, default=None
        )

        def is_credible(borders: Borders) -> bool:
            coarser = (other for _, other in measured if other.n_clusters < borders.n_clusters)
            is_too_fine = any(other.n_distinct >= borders.n_distinct for other in coarser)
            return landscape.are_real(borders) and not is_too_fine

        return [one for one in measured if one is clearest or is_credible(one.borders)]

    def _joined(self, proposals: list[Proposal]) -> list[Tested]:
        """Each cluster is cut where it spans a gap, and joined to others where it has no valley."""
        joined = self.landscape.join([self.landscape.parts(found.labels) for _, found in proposals])
        tested = map(Tested, proposals, joined)
        return [_by_components(one) for one in tested if one.borders.n_clusters > 1]


def _by_components(tested: Tested) -> Tested:
    """Makes each cluster of a mixture a set of whole components. If that would move many rows, some
    component spanned a gap. The Gaussians then cannot label new rows, and are dropped."""
    (family, proposed), borders = tested
    if proposed.coefficients is None:
        return tested
    shared = np.zeros((proposed.labels.max() + 1, borders.n_clusters))
    np.add.at(shared, (proposed.labels, borders.labels), 1)
    labels = shared.argmax(axis=1)[proposed.labels]
    moved = np.mean(labels != borders.labels)
    if moved > thresholds.STRAY_SHARE or len(np.unique(labels)) < borders.n_clusters:
        return Tested(Proposal(family, Labeling(proposed.labels)), borders)
    return Tested(tested.proposal, replace(borders, labels=labels))
