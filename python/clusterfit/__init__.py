"""Cluster data, measure how good the clustering is, and choose the features and the cluster count.

>>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
>>> fit = cf.kmedoids(X, 2)
>>> fit.labels, round(cf.silhouette_score(X, fit.labels), 2)
(array([0, 0, 0, 1, 1, 1]), 0.9)
"""

import importlib as _importlib
import typing as _typing

from . import _core
from ._cluster.kmeans import KMeansResult, kmeans
from ._cluster.kmedoids import KMedoidsResult, kmedoids
from ._distances import pairwise_distances
from ._indices.labelings import score_labelings
from ._indices.scores import (
    calinski_harabasz_score,
    davies_bouldin_score,
    dbcv_score,
    dunn_score,
    hubert_gamma_score,
    medoid_silhouette_score,
)
from ._indices.silhouette import SilhouetteResult, silhouette, silhouette_samples, silhouette_score
from ._results import RelabelledResult, Result
from ._results import publish as _publish
from ._results.migrations import old_modules as _old_modules
from ._runtime import build_info, get_num_threads, set_num_threads

if _typing.TYPE_CHECKING:
    from ._methods import (
        CommunitiesResult,
        HDBSCANResult,
        HierarchyResult,
        MixtureResult,
        NeighborsResult,
        PatternSummaries,
        PatternSummary,
        SeparationResult,
        SFCResult,
        StabilityResult,
        Step,
        VoteResult,
        ZoneResult,
        choose_k,
        communities,
        hdbscan,
        hierarchy,
        load,
        mixture,
        neighbors,
        pattern_distances,
        profile,
        separation,
        sfc,
        stability,
        summarize_patterns,
        vote,
        zone,
    )
else:

    def __getattr__(name: str) -> object:
        """The methods would double the time of the import, so they wait until one is named."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(_importlib.import_module("._methods", __name__), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


__version__ = _core.VERSION

__all__ = [
    "CommunitiesResult",
    "HDBSCANResult",
    "HierarchyResult",
    "KMeansResult",
    "KMedoidsResult",
    "MixtureResult",
    "NeighborsResult",
    "PatternSummaries",
    "PatternSummary",
    "RelabelledResult",
    "Result",
    "SFCResult",
    "SeparationResult",
    "SilhouetteResult",
    "StabilityResult",
    "Step",
    "VoteResult",
    "ZoneResult",
    "build_info",
    "calinski_harabasz_score",
    "choose_k",
    "communities",
    "davies_bouldin_score",
    "dbcv_score",
    "dunn_score",
    "get_num_threads",
    "hdbscan",
    "hierarchy",
    "hubert_gamma_score",
    "kmeans",
    "kmedoids",
    "load",
    "medoid_silhouette_score",
    "mixture",
    "neighbors",
    "pairwise_distances",
    "pattern_distances",
    "profile",
    "score_labelings",
    "separation",
    "set_num_threads",
    "sfc",
    "silhouette",
    "silhouette_samples",
    "silhouette_score",
    "stability",
    "summarize_patterns",
    "vote",
    "zone",
]

_publish(__name__, *filter(None, map(globals().get, __all__)))
_old_modules.install()
