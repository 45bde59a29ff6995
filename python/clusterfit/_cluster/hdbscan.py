"""HDBSCAN."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _core as core
from .._data import Dataset, as_metric, read
from .._input.blocks import in_blocks
from .._input.options import as_choice, as_count, as_flag, as_number
from .._novelty import keep_members
from .._progress import core_progress
from .._results import saved_as
from .._types import Count, Data, Floats, Integers, MetricLike
from .nearest_row import NearestRowResult


@saved_as(
    "hdbscan",
    "labels probabilities tree",
    rows="_reference",
    novelty="_novelty",
    reaches="_reaches",
)
@dataclass(frozen=True, eq=False, repr=False)
class HDBSCANResult(NearestRowResult):
    """What `hdbscan` found.

    Attributes
    ----------
    labels
        The cluster of each row, numbered in the order of their first rows, or -1 for noise.
    probabilities
        How firmly each row belongs to its cluster: 1 in its densest part, and 0 for noise.
    tree
        The minimum spanning tree under mutual reachability. For each edge, from the shortest on:
        its two rows and its length.
    """

    probabilities: Floats
    tree: Floats
    #: For each cluster, the longest edge that holds it together.
    _reaches: Floats

    @in_blocks
    def predict(self, X: Data) -> Integers:
        """The label of each row's nearest fitted row, which for those rows gives `labels`.

        A row is noise, -1, if that fitted row is, or if it is farther away than any edge within
        its cluster is long. Named columns are matched by name. After a precomputed fit, `X` holds
        the distances from the new rows to all fitted rows.
        """
        labels, distances = self._nearest(X)
        return np.where(distances <= np.append(self._reaches, 0)[labels], labels, -1)

    def __repr__(self) -> str:
        return (
            f"HDBSCANResult(n_clusters={self.n_clusters}, rows={len(self.labels)}, "
            f"noise={np.count_nonzero(self.labels < 0)})"
        )


def hdbscan(
    X: Data,
    min_cluster_size: Count = 5,
    *,
    min_samples: Count | None = None,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    cluster_selection_method: Literal["eom", "leaf"] = "eom",
    cluster_selection_epsilon: float = 0.0,
    max_cluster_size: Count | None = None,
    allow_single_cluster: bool = False,
    alpha: float = 1.0,
    progress: bool | None = None,
    **options: Any,
) -> HDBSCANResult:
    """Dense clusters of any shape, and noise between them (Campello, Moulavi and Sander 2013).

    The options mean what they do in scikit-learn. The clusters do not depend on the order of the
    rows: a row that joins two clusters at the same distance is noise.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, a SciPy sparse matrix, or a pandas, polars or pyarrow
        table.
    min_cluster_size
        The fewest rows in a cluster. For a few large clusters, try 1 or 2% of the rows.
    min_samples
        The density at a row is measured by the radius that holds so many rows, itself among them.
        Higher values call more rows noise. By default it is `min_cluster_size`.
    metric
        A name, such as "manhattan", "cosine", "gower" or "precomputed", or a function of two rows.
        `help(pairwise_distances)` lists them.
    p, **options
        The metric's options.
    cluster_selection_method
        "eom" takes the clusters that persist over the widest range of densities. "leaf" takes the
        smallest ones.
    cluster_selection_epsilon
        Clusters that split at a shorter distance than this stay together.
    max_cluster_size
        Under "eom", larger clusters are split.
    allow_single_cluster
        Whether the result may be one cluster. Without this, a single group is split or is noise.
    alpha
        Distances between rows are divided by this, and the radii of `min_samples` are not.
    progress
        Whether to draw a progress bar. By default, in a terminal or notebook after a second.

    Examples
    --------
    >>> fit = cf.hdbscan([[0], [1], [2], [20], [21], [22], [90]], 3)
    >>> fit.labels, fit.predict([[1.5], [50]])
    (array([ 0,  0,  0,  1,  1,  1, -1]), array([ 0, -1]))
    """
    size = as_count(min_cluster_size, "min_cluster_size", 2)
    n_samples = size if min_samples is None else as_count(min_samples, "min_samples")
    most = None if max_cluster_size is None else as_count(max_cluster_size, "max_cluster_size")
    selection = as_choice(cluster_selection_method, "cluster_selection_method", ("eom", "leaf"))
    epsilon = as_number(cluster_selection_epsilon, "cluster_selection_epsilon", 0)
    allows_one = as_flag(allow_single_cluster, "allow_single_cluster")
    data = read(X, as_metric(metric, p, **options))
    with core_progress(progress):
        tree = reachability_tree(data, n_samples, as_number(alpha, "alpha"))
    found = dense_clusters(
        tree,
        size,
        max_cluster_size=most,
        selection=selection,
        epsilon=epsilon,
        allow_single_cluster=allows_one,
    )
    return HDBSCANResult(
        labels=found.labels,
        probabilities=found.probabilities,
        tree=np.column_stack(tree),
        _reference=data.keep_all(),
        _novelty=keep_members(data, found.labels),
        _reaches=found.reaches,
    )


class ReachabilityTree(NamedTuple):
    """The minimum spanning tree of the rows under mutual reachability."""

    #: The two rows of each edge.
    ends: Integers
    #: The length of each edge, in rising order.
    lengths: Floats


class DenseClusters(NamedTuple):
    #: The cluster of each row, or -1 for noise.
    labels: Integers
    probabilities: Floats
    #: For each cluster, the longest edge that holds it together.
    reaches: Floats


def reachability_tree(data: Dataset, min_samples: int, alpha: float = 1.0) -> ReachabilityTree:
    """`min_samples` counts the row itself, so that 1 gives the tree of the plain distances."""
    ends, lengths = core.reachability_tree(data.pair_source, min_samples=min_samples, alpha=alpha)
    return ReachabilityTree(ends.reshape(-1, 2), lengths)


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
        min_cluster_size=min_cluster_size,
        max_cluster_size=max_cluster_size,
        selection=selection,
        epsilon=epsilon,
        allow_single_cluster=allow_single_cluster,
    )
    return DenseClusters(**found)
