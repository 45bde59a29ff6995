"""scikit-learn estimators and scorers. Needs the extra `sklearn`.

The estimators adapt `kmeans`, `kmedoids`, `sfc` and `vote`, whose parameters they share, and keep
the function's result as `result_`.
"""

from ._clusterers import SFC, KMeans, KMedoids, VoteClustering
from ._scoring import make_scorer

__all__ = ["SFC", "KMeans", "KMedoids", "VoteClustering", "make_scorer"]
