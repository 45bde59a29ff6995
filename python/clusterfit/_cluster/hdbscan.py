"""HDBSCAN."""

from __future__ import annotations

from typing import NamedTuple

from .. import _core as core
from .._data import Dataset
from .._types import Floats, Integers


class ReachabilityTree(NamedTuple):
    """The minimum spanning tree of the rows under mutual reachability."""

    #: The two rows of each edge.
    ends: Integers
    #: The length of each edge, in rising order.
    lengths: Floats
    #: For each row, the lowest row at no distance from it.
    originals: Integers


class DenseClusters(NamedTuple):
    #: The cluster of each row, or -1 for noise.
    labels: Integers
    probabilities: Floats
    #: For each cluster, the longest edge that holds it together.
    reaches: Floats


def reachability_tree(data: Dataset, min_samples: int, alpha: float = 1.0) -> ReachabilityTree:
    """`min_samples` counts the row itself, so that 1 gives the tree of the plain distances."""
    ends, lengths, originals = core.reachability_tree(
        data.source, min_samples=min_samples, alpha=alpha
    )
    return ReachabilityTree(ends.reshape(-1, 2), lengths, originals)


def dense_clusters(
    tree: ReachabilityTree,
    min_cluster_size: int,
    *,
    max_cluster_size: int | None = None,
    selection: str = "eom",
    epsilon: float = 0.0,
    allow_single_cluster: bool = False,
) -> DenseClusters:
    """The clusters of a tree, in linear time."""
    found = core.dense_clusters(
        tree.ends.ravel(),
        tree.lengths,
        tree.originals,
        min_cluster_size=min_cluster_size,
        max_cluster_size=max_cluster_size,
        selection=selection,
        epsilon=epsilon,
        allow_single_cluster=allow_single_cluster,
    )
    return DenseClusters(**found)
