"""`HDBSCAN` and `AgglomerativeClustering` beside scikit-learn's."""

import numpy as np
import pytest
from cases import blobs, same_partition
from clusterfit.estimators import HDBSCAN, AgglomerativeClustering
from sklearn import cluster

X, _ = blobs(200, 3, gap=5)


@pytest.mark.parametrize("estimator", [HDBSCAN, AgglomerativeClustering])
def test_the_parameters_are_scikit_learns(estimator):
    theirs = getattr(cluster, estimator.__name__)().get_params()
    assert estimator().get_params() | {"copy": None} == theirs | {"copy": None}


def test_hdbscan_has_its_attributes():
    options = {"min_cluster_size": 20, "min_samples": 2, "store_centers": "both", "copy": True}
    ours, theirs = HDBSCAN(**options).fit(X), cluster.HDBSCAN(**options).fit(X)
    assert same_partition(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.probabilities_, theirs.probabilities_)
    for name in ("centroids_", "medoids_"):
        np.testing.assert_allclose(*(np.sort(getattr(fit, name), axis=0) for fit in (ours, theirs)))
    for radius in (0.6, 1, 50):
        found, expected = (fit.dbscan_clustering(radius) for fit in (ours, theirs))
        assert same_partition(found, expected)
        assert np.array_equal(found < 0, expected < 0)


@pytest.mark.parametrize("linkage", ["ward", "average", "complete", "single"])
@pytest.mark.parametrize("cut", [{"n_clusters": 7}, {"n_clusters": None, "distance_threshold": 2}])
def test_agglomerative_clustering_has_its_attributes(linkage, cut):
    options = {"linkage": linkage, "compute_distances": True, **cut}
    ours = AgglomerativeClustering(**options).fit(X)
    theirs = cluster.AgglomerativeClustering(**options).fit(X)
    assert same_partition(ours.labels_, theirs.labels_)
    assert np.array_equal(ours.children_, np.sort(theirs.children_))
    for name in ("distances_", "n_clusters_", "n_leaves_", "n_connected_components_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name))
    assert not hasattr(ours, "predict")


def test_a_merge_at_the_threshold_is_not_made():
    assert AgglomerativeClustering(None, distance_threshold=1).fit([[0], [1]]).n_clusters_ == 2


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (AgglomerativeClustering(distance_threshold=1), "exactly one of"),
        (AgglomerativeClustering(connectivity=np.eye(200)), "connectivity is not supported"),
        (AgglomerativeClustering(linkage="median"), "unknown linkage"),
        (HDBSCAN(metric="gower", store_centers="both"), "store_centers needs numeric columns"),
    ],
)
def test_what_is_not_offered_is_refused(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X)
