"""Cluster data, measure how good the clustering is, and choose the features and the cluster count.

>>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
>>> fit = cf.kmedoids(X, 2)
>>> fit.labels, round(cf.silhouette_score(X, fit.labels), 2)
(array([0, 0, 0, 1, 1, 1]), 0.9)
"""

from . import _clusterfit
from .clustering import KMeansResult, KMedoidsResult, kmeans, kmedoids
from .distances import pairwise_distances
from .indices import (
    SilhouetteResult,
    calinski_harabasz_score,
    davies_bouldin_score,
    dunn_score,
    silhouette,
    silhouette_samples,
    silhouette_score,
)
from .patterns import PatternSummaries, PatternSummary, pattern_distances, summarize_patterns
from .runtime import build_info, get_num_threads, set_num_threads
from .splitmerge import SFCResult, Step, sfc
from .voting import VoteResult, choose_k, vote
from .zoning import ZoneResult, zone

__version__ = _clusterfit.VERSION

__all__ = [
    "KMeansResult",
    "KMedoidsResult",
    "PatternSummaries",
    "PatternSummary",
    "SFCResult",
    "SilhouetteResult",
    "Step",
    "VoteResult",
    "ZoneResult",
    "build_info",
    "calinski_harabasz_score",
    "choose_k",
    "davies_bouldin_score",
    "dunn_score",
    "get_num_threads",
    "kmeans",
    "kmedoids",
    "pairwise_distances",
    "pattern_distances",
    "set_num_threads",
    "sfc",
    "silhouette",
    "silhouette_samples",
    "silhouette_score",
    "summarize_patterns",
    "vote",
    "zone",
]
