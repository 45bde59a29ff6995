"""The public names that `import clusterfit` leaves for later. `load` may need any of them."""

from ._cluster.mixture import MixtureResult, mixture
from ._patterns import PatternSummaries, PatternSummary, pattern_distances, summarize_patterns
from ._profile import profile
from ._results import load, publish
from ._sfc import SFCResult, Step, sfc
from ._stability import StabilityResult, stability
from ._vote import VoteResult, choose_k, vote
from ._zone import ZoneResult, zone

__all__ = [
    "MixtureResult",
    "PatternSummaries",
    "PatternSummary",
    "SFCResult",
    "StabilityResult",
    "Step",
    "VoteResult",
    "ZoneResult",
    "choose_k",
    "load",
    "mixture",
    "pattern_distances",
    "profile",
    "sfc",
    "stability",
    "summarize_patterns",
    "vote",
    "zone",
]

publish("clusterfit", *map(globals().get, __all__))
