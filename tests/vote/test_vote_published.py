import clusterfit as cf
import numpy as np
import pandas as pd
import polars as pl
import pytest
import reference
from cases import blobs, same_partition
from clusterfit._vote.tally import ranks


@pytest.fixture(scope="module")
def data():
    X, labels = blobs(600)
    noise = np.random.default_rng(1).normal(size=(len(X), 2))
    return pd.DataFrame(np.hstack([X, noise]), columns=["a", "b", "c", "d"]), labels


@pytest.fixture(scope="module")
def result(data):
    return cf.vote(data[0], range(2, 6), method="published")


def test_the_planted_clusters_win(data, result):
    assert (result.features, result.n_clusters) == (("a", "b"), 3)
    assert same_partition(result.labels, data[1])
    assert np.array_equal(result.predict(data[0]), result.labels)


def test_every_candidate_stands_and_totals_follow_the_ranks(result):
    table = result.table
    assert len(set(zip(table["features"], table["n_clusters"], strict=True))) == 11 * 4
    expected = reference.vote_totals(
        [table["davies_bouldin"], -table["dunn"], -table["silhouette"]]
    )
    assert np.array_equal(table["total"], expected)
    assert np.all(np.diff(table["total"]) <= 0)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "sqeuclidean", "scale": "minmax"},
        {"algorithm": "kmedoids", "metric": "manhattan", "scale": "robust"},
    ],
    ids=str,
)
def test_each_row_is_what_that_candidate_scores_alone(data, options):
    metric = options.get("metric", "euclidean")
    indices = ("davies_bouldin", "dunn", "silhouette", "calinski_harabasz")
    options = {"method": "published", "indices": indices, **options}
    table = pd.DataFrame(cf.vote(data[0], range(2, 6), max_features=2, **options).table)
    for row in table.itertuples():
        alone = cf.vote(data[0], row.n_clusters, subsets=[row.features], **options)
        X = alone.project(data[0])
        assert row.silhouette == pytest.approx(
            cf.silhouette_score(X, alone.labels, metric=metric), rel=1e-10
        )
        assert row.dunn == cf.dunn_score(X, alone.labels, metric=metric)
        assert row.davies_bouldin == cf.davies_bouldin_score(X, alone.labels, metric=metric)
        assert row.calinski_harabasz == cf.calinski_harabasz_score(X, alone.labels)
        assert row.smallest_cluster == np.bincount(alone.labels).min()


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ("standard", lambda X: (X - X.mean(0)) / X.std(0)),
        ("minmax", lambda X: (X - X.min(0)) / np.ptp(X, axis=0)),
        (
            "robust",
            lambda X: (X - np.median(X, 0)) / np.subtract(*np.percentile(X, [75, 25], axis=0)),
        ),
        (None, lambda X: X),
    ],
)
def test_scales(scale, expected):
    X, _ = blobs(90)
    np.testing.assert_allclose(cf.choose_k(X, scale=scale).project(X), expected(X), atol=1e-12)


def test_equal_values_share_the_better_rank():
    assert ranks(np.array([2, 1, 2 + 1e-15, np.inf, np.inf, 3])).tolist() == [1, 0, 1, 4, 4, 3]


def test_equal_totals_go_to_column_order():
    X, _ = blobs(90)
    table = cf.vote(X[:, [0, 1, 1]], 3, method="published", subsets=[[0, 2], [0, 1]]).table
    assert (table["features"], table["total"].tolist()) == ([(0, 1), (0, 2)], [90, 90])


def test_the_table_suits_pandas_and_polars(result):
    assert pd.DataFrame(result.table).shape == pl.DataFrame(result.table).shape == (44, 12)


def test_impossible_candidates_are_left_out_with_a_reason():
    table = cf.choose_k([[0], [0], [5], [5], [9], [9]], [3, 4, 6], method="published").table
    assert table["left_out"] == ["", "too few distinct rows", "too few rows"]
    assert table["total"].tolist() == [90, 0, 0]


def test_too_many_candidates_are_refused_with_their_count():
    with pytest.raises(ValueError, match=r"9,895,604,649,615 candidates.*max_features"):
        cf.vote(blobs(50, 40)[0], method="published")


def test_choose_k_takes_a_precomputed_matrix():
    X, labels = blobs(90, n_clusters=4)
    D = reference.distances(X)
    result = cf.choose_k(D, algorithm="kmedoids", metric="precomputed")
    assert same_partition(result.labels, labels)
    assert np.array_equal(result.predict(D), result.labels)


def test_the_loss_is_that_of_the_clusterer(data, result):
    X = result.project(data[0])
    means = np.array([X[result.labels == cluster].mean(axis=0) for cluster in range(3)])
    assert result.table["loss"][0] == pytest.approx(((X - means[result.labels]) ** 2).sum())


def test_its_defaults_are_two_columns_and_the_clusterer_that_the_metric_allows(data, result):
    assert min(map(len, result.table["features"])) == 2
    for metric, algorithm in (("euclidean", "kmeans"), ("manhattan", "kmedoids")):
        default, named = (
            cf.choose_k(data[0], [3, 4], method="published", metric=metric, **options)
            for options in ({}, {"algorithm": algorithm})
        )
        np.testing.assert_equal(default.table, named.table)


def test_one_cluster_is_no_candidate():
    with pytest.raises(ValueError, match="at least 2"):
        cf.choose_k(blobs(30)[0], [1, 2], method="published")
