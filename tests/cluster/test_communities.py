"""Leiden's guarantees, and the choice of its resolution."""

import clusterfit as cf
import numpy as np
import pytest
from cases import blobs, cases, same_partition, threads
from hypothesis import given
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score


def adjacency(indices):
    rows = np.arange(len(indices)).repeat(indices.shape[1])
    shape = (len(indices), len(indices))
    directed = sparse.csr_array((np.ones(len(rows)), (rows, indices.ravel())), shape=shape)
    return directed + directed.T


def between(A, labels):
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    return (members @ A @ members.T).toarray() / A.sum()


@given(cases())
def test_communities_are_connected_and_no_two_should_merge(case):
    graph = cf.neighbors(case.X, min(case.random.choice([1, 4, 15]), len(case.X) - 1))
    resolution = case.random.choice([0, 0.1, 1, 5, 200])
    fit = cf.communities(graph, resolution=resolution, random_state=case.random)
    A, labels = adjacency(graph.indices), fit.labels
    inside = A * (labels[:, None] == labels)
    inside.eliminate_zeros()
    assert connected_components(inside)[0] == fit.n_clusters
    assert (np.diff(np.bincount(labels)) <= 0).all()
    shares = between(A, labels)
    gains = shares - resolution * np.outer(shares.sum(axis=0), shares.sum(axis=0))
    assert fit.modularity == pytest.approx(gains.trace(), abs=1e-9)
    assert np.triu(gains, 1).max() <= 1e-6
    assert np.array_equal(fit.predict(case.X), labels)


@pytest.mark.parametrize(("n_columns", "best_known"), [(2, 0.8780), (10, 0.5220)])
def test_modularity_is_near_the_best_known_where_there_are_no_groups(n_columns, best_known):
    """The figures are igraph's means over five seeds, each run until nothing changed."""
    X = np.random.default_rng(0).random((3000, n_columns))
    found = [cf.communities(X, resolution=1, random_state=seed).modularity for seed in range(3)]
    assert np.mean(found) >= 0.995 * best_known


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_clusters"),
    [(40, 2, 2), (600, 2, 3), (4000, 2, 4), (900, 30, 6), (2400, 10, 80)],
)
def test_auto_finds_few_groups_and_many(n_rows, n_columns, n_clusters):
    X, labels = blobs(n_rows, n_columns, n_clusters)
    assert same_partition(cf.communities(X).labels, labels)


def test_auto_finds_groups_within_far_families():
    X, labels = blobs(900, 20, 6, gap=0.6)
    assert adjusted_rand_score(cf.communities(X + 50 * (labels[:, None] % 2)).labels, labels) > 0.95


def topics(n_rows, n_columns, n_topics, gap):
    """Groups that overlap so much that many neighbours of a row are from other groups."""
    labels = np.arange(n_rows) % n_topics
    noise = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    return noise + gap * np.eye(n_columns)[labels], labels


def test_auto_finds_groups_that_hold_under_half_of_their_edges():
    X, labels = topics(2000, 100, 25, gap=4)
    graph = cf.neighbors(X, 15)
    assert (labels[graph.indices] == labels[:, None]).mean() < 0.5
    assert adjusted_rand_score(cf.communities(graph).labels, labels) > 0.6


def test_auto_does_not_stop_at_an_island():
    X, labels = topics(1500, 50, 10, gap=3.6)
    X[:20], labels[:20] = X[:20] + 30, 10
    assert adjusted_rand_score(cf.communities(X).labels, labels) > 0.8


def test_auto_does_not_go_down_to_rows_that_are_nearly_copies():
    X, labels = (part.repeat(6, axis=0) for part in topics(300, 50, 3, gap=3))
    X += np.random.default_rng(1).normal(scale=0.7, size=X.shape)
    assert adjusted_rand_score(cf.communities(X).labels, labels) > 0.6


@pytest.mark.parametrize(
    ("name", "least"), [("agnews", 0.3), ("banking77", 0.25), ("clinc150", 0.15)]
)
def test_auto_finds_topics_in_tf_idf_for_any_seed(outside_data, name, least):
    with np.load(outside_data / "wide" / f"{name}_tfidf.npz") as data:
        graph = cf.neighbors(sparse.csr_array(data["X"].astype(np.float32)), 15, metric="cosine")
        for seed in range(6):
            fit = cf.communities(graph, random_state=seed)
            assert adjusted_rand_score(fit.labels, data["y"]) >= least


@pytest.mark.parametrize("name", ["agnews", "banking77", "clinc150"])
def test_auto_finds_the_topics_of_sentence_embeddings(outside_data, name):
    with np.load(outside_data / "wide" / f"{name}_minilm.npz") as data:
        fit = cf.communities(data["X"], metric="cosine")
        assert adjusted_rand_score(fit.labels, data["y"]) >= 0.5


def test_a_graph_a_resolution_and_any_threads_give_the_same():
    X, _ = blobs(1500, 6, 9, gap=0.5)
    with threads(1):
        fit = cf.communities(X, metric="l1", n_neighbors=10, random_state=3)
    graph = cf.neighbors(X, 20, metric="l1")
    with threads(3):
        for resolution in ("auto", fit.resolution):
            again = cf.communities(graph, n_neighbors=10, resolution=resolution, random_state=3)
            assert np.array_equal(again.labels, fit.labels)
            assert np.array_equal(again.predict(X + 0.1), fit.predict(X + 0.1))


def test_copies_stay_together():
    X = np.tile([[0.0, 0], [5, 5], [9, 0]], (200, 1))
    for resolution in ("auto", 1, 1000):
        assert same_partition(cf.communities(X, resolution=resolution).labels, np.arange(600) % 3)
    assert not cf.communities(np.ones((50, 2))).labels.any()


def test_a_row_with_gaps_does_not_tie_all_that_it_matches():
    X, labels = blobs(120, 2)
    X = np.vstack([[np.nan, np.nan, 1], np.column_stack([X, np.ones(120)])])
    assert same_partition(cf.communities(X, metric="gower", resolution=0.5).labels[1:], labels)


def test_empty_sparse_rows_are_predicted_as_they_were_labelled():
    X = sparse.random_array((400, 80), density=0.03, format="csr", rng=0)
    fit = cf.communities(X, metric="cosine", resolution=5)
    assert np.array_equal(fit.predict(X), fit.labels)


def test_a_graph_of_precomputed_distances_predicts():
    X, labels = blobs(90)
    D = cf.pairwise_distances(X)
    fit = cf.communities(cf.neighbors(D, 10, metric="precomputed"))
    assert same_partition(fit.predict(D), labels)


def test_bad_arguments_are_named():
    X, _ = blobs(30)
    for data, options, message in [
        (X, {"resolution": -1}, "resolution must be at least 0"),
        (X, {"resolution": np.inf}, "resolution must be finite"),
        (X, {"resolution": "best"}, "unknown resolution"),
        (X, {"n_neighbors": 30}, "cannot find 30 neighbours among 29 other rows"),
        (cf.neighbors(X, 3), {"n_neighbors": 4}, "only 3 neighbours were found"),
        (cf.neighbors(X, 3), {"metric": "cosine"}, "found under the metric euclidean"),
        (cf.neighbors(X, 3, queries=X), {}, "without queries"),
    ]:
        with pytest.raises(ValueError, match=message):
            cf.communities(data, **options)
