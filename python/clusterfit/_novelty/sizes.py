"""How wide each cluster is beside the others."""

import numpy as np

from .._data.scaling import quantiles
from .._types import Floats, Integers

#: A cluster of fewer distinct rows may be a handful of outliers, and so borrows the others' width.
_ENOUGH_ROWS = 10
#: Outliers do not sway this quantile, and it is positive even if half of the rows are central.
_TYPICAL = 0.75
#: Widths that differ by less count as equal. Distances that are bounded, or are summed over many
#: columns, vary so little that the widest cluster would otherwise be the nearest to every row.
_ALIKE = 2


def cluster_sizes(lengths: Floats, labels: Integers, weights: Floats, n_clusters: int) -> Floats:
    """A positive width for each cluster, from a length for each of its members."""
    usual = _typical(lengths, weights) or float(lengths.max(initial=0)) or 1.0
    sizes = np.full(n_clusters, usual)
    for cluster in np.flatnonzero(np.bincount(labels) >= _ENOUGH_ROWS):
        members = labels == cluster
        own = _typical(lengths[members], weights[members]) or usual
        sizes[cluster] = min(max(usual, own / _ALIKE), own * _ALIKE)
    return sizes


def _typical(lengths: Floats, weights: Floats) -> float:
    return float(quantiles(lengths, [_TYPICAL], weights)[0])
