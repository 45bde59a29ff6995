"""scikit-learn estimators and scorers. Needs the extra `sklearn`.

The estimators adapt `kmeans`, `kmedoids`, `mixture`, `hdbscan`, `hierarchy`, `sfc` and `vote`, and
keep the function's result as `result_`.
"""

from .._results import publish as _publish
from ._agglomerative import AgglomerativeClustering
from ._hdbscan import HDBSCAN
from ._kmeans import KMeans
from ._kmedoids import KMedoids
from ._mixture import GaussianMixture
from ._scorer import make_scorer
from ._sfc import SFC
from ._vote import VoteClustering

__all__ = [
    "HDBSCAN",
    "SFC",
    "AgglomerativeClustering",
    "GaussianMixture",
    "KMeans",
    "KMedoids",
    "VoteClustering",
    "make_scorer",
]

_publish(__name__, *map(globals().get, __all__))
