"""A candidate, and how the best one is chosen."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import _thresholds as thresholds
from .._cluster.paths import Labeling
from .._structure import Borders
from .tally import best_of

#: The default indices. In few dimensions, a gap or a good fit of Gaussians shows real clusters.
NARROW_INDICES = ("distinctness", "modularity", "gap", "gain", "icl")
#: In many, stray rows set the smallest gap, Gaussians see only the leading axes, and modularity
#: joins small topics.
WIDE_INDICES = ("distinctness", "silhouette", "entropy")


class Proposal(NamedTuple):
    family: str
    found: Labeling


class Tested(NamedTuple):
    """A proposal, and the clusters that are left of it after the test of its borders."""

    proposal: Proposal
    borders: Borders


@dataclass(frozen=True, eq=False)
class Candidate:
    family: str
    proposed: Labeling
    borders: Borders
    #: By name, as `Trial.score` defines them. Higher is better in all.
    indices: dict[str, float]
    #: Whether one Gaussian a cluster describes the rows about as well as any mixture does.
    is_gaussian: bool

    @property
    def n_clusters(self) -> int:
        return self.borders.n_clusters

    @property
    def gain(self) -> float:
        return self.indices["gain"]

    @property
    def cut(self) -> float:
        """The links between its clusters, as a share of those for random labels. The links of one
        more row are counted, so that it is never 0."""
        return 1 - self.indices["assortativity"] + 1 / len(self.borders.labels)

    def value(self, name: str) -> float:
        """An index for the tally. Gaussians say nothing about clusters that they do not fit, unless
        even so they fit them better than one cloud does."""
        is_telling = self.is_gaussian or self.indices["icl"] > 0
        return math.nan if name in ("gain", "icl") and not is_telling else self.indices[name]


def most_distinct(candidates: Sequence[Candidate]) -> Candidate:
    return max(candidates, key=lambda one: one.borders.distinctness)


def without_slices(candidates: list[Candidate]) -> list[Candidate]:
    """Drops those that cut far more links than the most distinct one does. They slice its shapes
    at chance gaps, unless they are Gaussians, which may overlap."""
    if not candidates:
        return []
    most = thresholds.CUT_RATIO * most_distinct(candidates).cut
    return [one for one in candidates if one.is_gaussian or one.cut <= most]


def finalists(candidates: Sequence[Candidate], indices: tuple[str, ...]) -> list[Candidate]:
    """The best candidate for each number of clusters, with the overall winner first.

    There are two rounds because the families often find nearly the same clusters. In a single
    round, those candidates would share out the points that their clusters deserve.
    """
    counts = sorted({candidate.n_clusters for candidate in candidates})
    heats = ([one for one in candidates if one.n_clusters == count] for count in counts)
    return _ranked([_winner(heat, indices) for heat in heats], indices)


def _winner(heat: list[Candidate], indices: tuple[str, ...]) -> Candidate:
    """Where Gaussians fit, the best fit has the right border. That of a graph follows the noise,
    and only for that reason cuts fewer links and wider gaps."""
    gaussian = [one for one in heat if one.is_gaussian]
    return _ranked(gaussian, ("gain",))[0] if gaussian else _ranked(heat, indices)[0]


def _ranked(candidates: list[Candidate], indices: tuple[str, ...]) -> list[Candidate]:
    """Equal totals go to the higher gain, and then to a mixture, whose model keeps no rows."""
    ordered = sorted(candidates, key=lambda one: (-one.gain, one.proposed.bic is None))
    if len(ordered) < 2:
        return ordered
    values = np.array([[one.value(name) for name in indices] for one in ordered])
    return [ordered[place] for place in best_of(values)]
