"""The public names that `import clusterfit` leaves for later. `load` may need any of them."""

from ._cluster.communities import CommunitiesResult, communities
from ._cluster.hdbscan import HDBSCANResult, hdbscan
from ._cluster.hierarchy import HierarchyResult, hierarchy
from ._cluster.mixture import MixtureResult, mixture
from ._cluster.neighbors import NeighborsResult, neighbors
from ._patterns import PatternSummaries, PatternSummary, pattern_distances, summarize_patterns
from ._profile import profile
from ._results import load, publish
from ._sfc import SFCResult, Step, sfc
from ._stability import StabilityResult, stability
from ._structure.separation import SeparationResult, separation
from ._vote import VoteResult, choose_k, vote
from ._zone import ZoneResult, zone

__all__ = [
    "CommunitiesResult",
    "HDBSCANResult",
    "HierarchyResult",
    "MixtureResult",
    "NeighborsResult",
    "PatternSummaries",
    "PatternSummary",
    "SFCResult",
    "SeparationResult",
    "StabilityResult",
    "Step",
    "VoteResult",
    "ZoneResult",
    "choose_k",
    "communities",
    "hdbscan",
    "hierarchy",
    "load",
    "mixture",
    "neighbors",
    "pattern_distances",
    "profile",
    "separation",
    "sfc",
    "stability",
    "summarize_patterns",
    "vote",
    "zone",
]

publish("clusterfit", *map(globals().get, __all__))
