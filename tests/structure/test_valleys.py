import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from clusterfit._data import as_metric, read
from clusterfit._valleys import CLEAR_VALLEY, SURE_VALLEY, Valleys, valleys


def found(X, labels, metric="euclidean"):
    return valleys(read(X, as_metric(metric)), np.asarray(labels))


def groups(n_rows, centers, seed=0):
    labels, centers = np.arange(n_rows) % len(centers), np.array(centers, float)
    return centers[labels] + np.random.default_rng(seed).normal(size=centers[labels].shape), labels


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "gower", "sqeuclidean"])
@pytest.mark.parametrize("as_matrix", [False, True])
def test_groups_have_valleys_and_a_cut_cloud_has_none(metric, as_matrix):
    X, labels = groups(450, [[20, 0, 0], [20, 7, 0], [20, 0, 7]])
    cloud = X[labels == 0]
    halves = cf.kmedoids(cloud, 2, metric=metric).labels
    if as_matrix:
        X, cloud = (cf.pairwise_distances(rows, metric=metric) for rows in (X, cloud))
        metric = "precomputed"
    assert found(X, labels, metric).weakest > SURE_VALLEY
    assert found(cloud, halves, metric).weakest < CLEAR_VALLEY


@pytest.mark.parametrize("shape", [(30, 6), (80, 16), (100, 300)], ids=str)
def test_few_rows_in_many_columns_fake_no_valley(shape):
    clouds = np.random.default_rng(0).normal(size=(20, *shape))
    depths = [found(X, cf.kmeans(X, 2).labels).weakest for X in clouds]
    assert np.sum(np.array(depths) > CLEAR_VALLEY) <= 1


def test_a_dozen_rows_a_cluster_are_enough():
    assert found(*groups(24, [[0, 0], [9, 0]])).weakest > CLEAR_VALLEY


def test_the_clusters_beside_a_tube_do_not_fill_its_valley():
    assert found(*groups(1000, 4 * np.eye(16)[:10])).weakest > 3.5


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_the_steps_of_ratings_are_no_valleys(metric):
    X = np.random.default_rng(0).integers(1, 4, (900, 2)).astype(float)
    data = cf.pairwise_distances(X) if metric == "precomputed" else X
    assert found(data, (X[:, 0] > 1).astype(int), metric).weakest < CLEAR_VALLEY


def test_a_category_has_a_valley_only_if_others_go_with_it():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=400)
    names = np.array(["a", "b"])
    table = pd.DataFrame({"kind": names[labels], "size": random.normal(size=400)})
    assert found(table, labels, "gower").weakest < CLEAR_VALLEY
    for column in "xyz":
        table[column] = names[labels ^ (random.random(400) < 0.05)]
    assert found(table, labels, "gower").weakest > SURE_VALLEY


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_a_far_row_hides_no_valley(metric):
    X, labels = groups(300, [[0, 0], [7, 0], [0, 7]])
    X[0] = 1e12
    data = cf.pairwise_distances(X) if metric == "precomputed" else X
    assert found(data, labels, metric).weakest > SURE_VALLEY


def test_pieces_of_a_cluster_are_joined():
    X, labels = groups(900, [[0, 0], [9, 0], [0, 9]])
    pieces = cf.kmeans(X, 8).labels
    assert len(set(zip(found(X, pieces).joined()[pieces], labels, strict=True))) == 3
    assert found(X, pieces).joined().max() == 2


def test_a_thin_bridge_joins_only_one_side():
    pairs, depths = np.array([[0, 1], [1, 2]]), np.array([1.0, 0.0])
    assert Valleys(3, pairs, depths, np.array([-8.0, 8.0])).joined().tolist() == [0, 1, 1]
    assert Valleys(3, pairs, depths, np.array([-1.0, 1.0])).joined().tolist() == [0, 0, 0]


@pytest.mark.parametrize("X", [np.zeros((5, 2)), np.arange(5.0)[:, None], np.eye(5) * 1e300])
def test_single_rows_have_no_valleys(X):
    assert found(X, range(5)).depths.max() < CLEAR_VALLEY
    assert found(X, [0] * 5).weakest == 0
