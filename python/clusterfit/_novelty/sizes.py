"""How wide each cluster is beside the others."""

import numpy as np

from .._data.scaling import quantiles
from .._types import Floats, Integers

#: A cluster of fewer distinct rows may be a handful of outliers, and so borrows the others' width.
_ENOUGH_ROWS = 10
#: Outliers do not sway this quantile, and it is positive even if half of the rows are central.
_TYPICAL = 0.75


def cluster_sizes(
    lengths: Floats, labels: Integers, weights: Floats, n_clusters: int, alike: float = 1
) -> Floats:
    """A positive width for each cluster, from a length for each of its members.

    Each width is moved towards the usual one by up to the factor `alike`.
    """
    usual = _typical(lengths, weights) or float(lengths.max(initial=0)) or 1.0
    sizes = np.full(n_clusters, usual)
    for cluster in np.flatnonzero(np.bincount(labels) >= _ENOUGH_ROWS):
        members = labels == cluster
        sizes[cluster] = _typical(lengths[members], weights[members]) or usual
    return np.asarray(np.clip(usual, sizes / alike, sizes * alike))


def _typical(lengths: Floats, weights: Floats) -> float:
    return float(quantiles(lengths, [_TYPICAL], weights)[0])
