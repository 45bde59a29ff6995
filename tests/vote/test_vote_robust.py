import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import combinations
from multiprocessing import get_context

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
import reference
import vote_problems
from cases import blobs, same_partition
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score


@pytest.fixture(scope="module")
def tricky():
    """Three clusters in x and y, beside every kind of column that fools the published vote."""
    random = np.random.default_rng(0)
    labels = random.integers(3, size=500)
    x, y = (np.array([[0, 0], [9, 0], [4, 8]])[labels] + random.normal(size=(500, 2))).T
    shared = random.normal(size=500)
    columns = {
        "x": x,
        "y": y,
        "constant": 7.0,
        "levels": random.integers(3, size=500),
        "copy": -x + 0.01 * random.normal(size=500),
        "skewed": random.lognormal(size=500),
        "twin": shared + 0.4 * random.normal(size=500),
        "other twin": shared + 0.4 * random.normal(size=500),
    }
    return pd.DataFrame(columns), labels


@pytest.fixture(scope="module")
def result(tricky):
    return cf.vote(tricky[0])


def test_junk_does_not_win(tricky, result):
    assert (result.features, result.n_clusters, result.structure_found) == (("x", "y"), 3, True)
    assert same_partition(result.labels, tricky[1])
    assert result.dropped == {
        "constant": "constant",
        "copy": "a near copy of 'x' (r = -1.000)",
    }


def test_predict_needs_only_the_winning_columns(tricky, result):
    assert np.array_equal(
        pickle.loads(pickle.dumps(result)).predict(tricky[0][["y", "x"]]), result.labels
    )


@pytest.mark.parametrize("function", [cf.vote, cf.choose_k])
@pytest.mark.parametrize("distance", [100, 1e9])
def test_two_outliers_are_no_cluster_and_hide_none(function, distance):
    X, labels = blobs(600)
    X = np.vstack([X, [[distance, distance], [distance + 1, distance]]])
    found = function(X)
    assert same_partition(found.labels[:600], labels)
    assert np.bincount(found.labels).min() >= 200
    assert np.array_equal(found.predict(X), found.labels)


@pytest.mark.parametrize("n_rows", [500, 8000])
def test_a_cluster_of_one_percent_is_kept(n_rows):
    random = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [n_rows // 2, n_rows * 49 // 100, n_rows // 100])
    X = np.array([[0, 0, 0], [10, 0, 0], [5, 25, 0]])[labels] + random.normal(size=(n_rows, 3))
    assert same_partition(cf.vote(X).labels, labels)


def test_a_table_of_ratings_is_not_refused():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=400)
    tastes = np.array([[1.5, 4.5, 1.5], [4.5, 1.5, 4.5]])[labels] + random.normal(0, 0.5, (400, 3))
    found = cf.vote(np.hstack([tastes.round().clip(1, 5), random.integers(1, 6, (400, 2))]))
    assert not found.dropped
    assert adjusted_rand_score(labels, found.labels) > 0.95


def test_two_columns_stay_even_if_one_repeats_the_other():
    X, labels = blobs(300, 1, gap=20)
    found = cf.vote(np.hstack([X, X + np.random.default_rng(1).normal(size=X.shape)]))
    assert not found.dropped
    assert same_partition(found.labels, labels)


def test_k_medoids_can_vote(tricky):
    found = cf.vote(tricky[0][["x", "y", "skewed"]], algorithm="kmedoids", metric="manhattan")
    assert (found.features, found.n_clusters) == (("x", "y"), 3)


def test_progress_shows_only_when_asked_or_watched(tricky, capsys):
    cf.choose_k(tricky[0][["x", "y"]])
    assert capsys.readouterr().err == ""
    cf.choose_k(tricky[0][["x", "y"]], progress=True)
    assert "candidates" in capsys.readouterr().err


@pytest.fixture(scope="module", params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "dask":
        from distributed import Client, LocalCluster

        cluster = LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        )
        with cluster, Client(cluster) as client:
            yield client.get_executor()
    else:
        with (
            ThreadPoolExecutor(2)
            if request.param == "threads"
            else ProcessPoolExecutor(2, get_context("spawn")) as pool
        ):
            yield pool


@pytest.mark.parametrize("method", ["robust", "published"])
def test_an_executor_gives_the_identical_table(tricky, executor, method):
    options = {"n_clusters": range(2, 5), "method": method, "n_init": 2}
    local, remote = cf.vote(tricky[0], **options), cf.vote(tricky[0], executor=executor, **options)
    pd.testing.assert_frame_equal(
        pd.DataFrame(local.table), pd.DataFrame(remote.table), check_exact=True
    )
    assert np.array_equal(local.labels, remote.labels)


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_only_their_clusters_correlate_are_no_copies(seed):
    X, labels = np.random.default_rng(seed).normal(size=(300, 4)), np.arange(300) % 2
    X[:, :2] += 20 * labels[:, None]
    found = cf.vote(X)
    assert found.features == (0, 1)
    assert same_partition(found.labels, labels)


def test_ratings_win_if_the_other_columns_are_noise():
    random, labels = np.random.default_rng(0), np.arange(300) % 3
    tastes = np.array([[1, 1, 5, 5], [5, 5, 1, 3], [1, 5, 3, 1]])[labels] + random.normal(
        0, 0.6, (300, 4)
    )
    found = cf.vote(np.hstack([tastes.round().clip(1, 5), random.normal(size=(300, 2))]))
    assert adjusted_rand_score(labels, found.labels) > 0.95


def test_missing_values_do_not_make_a_coin_win_under_gower(tricky):
    frame = tricky[0][["x", "y", "skewed"]].assign(coin=np.random.default_rng(1).random(500) < 0.5)
    frame.loc[:15, "x"] = np.nan
    assert cf.vote(frame, metric="gower", algorithm="kmedoids").features == ("x", "y")


@pytest.mark.parametrize("factor", [1e160, 1e-170])
def test_the_gain_does_not_depend_on_the_unit(tricky, factor):
    found = cf.vote(tricky[0][["x", "y", "twin"]] * factor, scale=None)
    assert (found.features, found.n_clusters, found.structure_found) == (("x", "y"), 3, True)


def test_a_missing_value_code_is_no_cluster_in_a_small_table():
    X, labels = blobs(60)
    X[0, 0] = -9999
    assert same_partition(cf.choose_k(X).labels[1:], labels[1:])


def test_a_mask_is_not_taken_for_column_numbers():
    with pytest.raises(ValueError, match="mask"):
        cf.vote(blobs(30, 4)[0], subsets=[[False, True, False, True]])


def test_a_listed_subset_may_hold_a_constant_column(tricky):
    found = cf.vote(tricky[0], subsets=[["x", "y", "constant"], ["skewed"]])
    assert (set(found.features), found.n_clusters) == ({"x", "y", "constant"}, 3)


def test_the_eligible_candidates_get_the_published_tally():
    indices = ["davies_bouldin", "dunn", "silhouette"]
    table = pd.DataFrame(cf.vote(load_iris().data, indices=indices).table)
    eligible, others = table[table.left_out == ""], table[table.left_out != ""]
    expected = reference.vote_totals(
        [eligible.davies_bouldin.values, -eligible.dunn.values, -eligible.silhouette.values]
    )
    assert len(eligible) > 1
    assert np.array_equal(eligible.total, expected)
    assert eligible.valley.min() >= 2
    assert not others.total.any()


def test_the_table_names_each_familys_best(result):
    assert {result.table["family"][0], *result.table["agreeing"][0].split(", ")} == {
        "mixture",
        "graph",
        "density",
    }


@pytest.mark.parametrize(
    ("counts", "expected"), [(range(2, 11), 10), ([2, 8, 15, 40], 15), (range(20, 24), 20)]
)
def test_a_range_without_the_datas_count_gets_the_nearest(counts, expected):
    values, *_ = vote_problems.grid_of_16(np.random.default_rng(0))
    found = cf.choose_k(values[:, :2], counts)
    assert (found.n_clusters, found.at_edge) == (expected, expected != 15)
    assert "without a limit, 16 would win" in repr(found)
    assert not cf.choose_k(values[:, :2]).at_edge


def test_columns_that_span_decades_get_advice():
    values, *_ = vote_problems.lognormal_groups(np.random.default_rng(0))
    assert 'scale="log"' in repr(cf.vote(values))
    assert "log" not in repr(cf.vote(values, scale="log"))


def test_a_row_number_is_dropped_and_the_feature_beside_it_is_not():
    values, *_ = vote_problems.sorted_file_with_row_numbers(np.random.default_rng(0))
    assert cf.vote(values[:, ::-1]).dropped == {0: "a row number"}


def test_the_table_has_every_count_for_an_elbow(tricky, result):
    table = pd.DataFrame(result.table)
    table = table[table.features == result.features].set_index("n_clusters").sort_index()
    X, labels = result.project(tricky[0]), result.labels
    means = np.array([X[labels == cluster].mean(axis=0) for cluster in range(3)])
    assert table.index.tolist() == list(range(2, 11))
    assert table.loss[3] == pytest.approx(((X - means[labels]) ** 2).sum())
    assert table.loss[2] > 3 * table.loss[3] > 3 * table.loss[10]
    assert table.silhouette[3] == pytest.approx(cf.silhouette_score(X, labels))
    assert table.valley[3] > 4.5 > 2 > table.valley[4]


def test_the_repr_explains_the_result(tricky, result):
    for words in (
        "k=3 on ['x', 'y']",
        "'constant': constant",
        "Structure found",
        "The clusters are Gaussians",
    ):
        assert words in repr(result)
    assert "edge" not in repr(result)
    assert "edge" in repr(cf.vote(tricky[0], [2, 3]))
    assert "no clear valley between them" in repr(cf.vote(tricky[0], [7, 8]))
    assert "skips the data's count" in repr(cf.vote(tricky[0], [2, 4, 9]))
    assert "one cloud" in repr(cf.vote(tricky[0][["skewed", "twin"]]))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "gower", "precomputed"])
def test_one_cluster_wins_only_if_there_is_no_structure(metric):
    X, labels = blobs(240, 3)
    for rows, count in ((X, 3), (X[labels == 0], 1)):
        data = cf.pairwise_distances(rows) if metric == "precomputed" else rows
        found = cf.choose_k(data, range(1, 6), metric=metric)
        assert found.n_clusters == count
        assert found.structure_found is (count > 1)
        assert np.array_equal(found.predict(data), found.labels)


@pytest.mark.parametrize("algorithm", ["auto", "kmeans", "kmedoids"])
def test_clusters_are_numbered_by_falling_size(algorithm):
    labels = np.repeat([2, 0, 1], [40, 160, 100])
    X = np.random.default_rng(0).normal(size=(300, 2)) + 10 * np.eye(3, 2)[labels]
    assert np.array_equal(cf.choose_k(X, algorithm=algorithm).labels, labels)


@pytest.mark.parametrize("n_rows", [400, 25_000])
def test_k_means_gives_its_own_labels(n_rows):
    X, _ = blobs(n_rows, gap=4)
    found = cf.choose_k(X, [3], algorithm="kmeans")
    means = [X[found.labels == cluster].mean(axis=0) for cluster in range(3)]
    assert np.array_equal(cf.pairwise_distances(X, means).argmin(axis=1), found.labels)


@pytest.mark.parametrize(
    "options",
    [{}, {"min_features": 3, "max_features": 3}, {"max_features": 2}, {"min_features": 5}],
    ids=str,
)
def test_a_wide_table_is_searched_within_the_sizes(options):
    X, labels = blobs(250, 3, 5, gap=8)
    found = cf.vote(np.hstack([np.random.default_rng(1).normal(size=(250, 40)), X]), **options)
    fewest, most = options.get("min_features", 1), options.get("max_features", 43)
    assert found.search == "stepwise"
    assert len(set(found.features) - {40, 41, 42}) == max(fewest - 3, 0)
    assert all(fewest <= len(features) <= most for features in found.table["features"])
    assert adjusted_rand_score(labels, found.labels) > (0.98 if most > 2 else 0.7)


def test_listed_subsets_all_get_rows(tricky):
    listed = list(combinations(["x", "y", "skewed", "twin", "other twin"], 2))
    found = cf.vote(tricky[0], [2, 3], subsets=listed)
    assert (found.features, found.n_clusters, found.search) == (("x", "y"), 3, "exhaustive")
    assert sorted(found.table["features"]) == sorted(2 * listed)


def test_a_large_table_is_scored_on_a_sample_and_says_so(result):
    X, labels = blobs(60_000)
    found = cf.choose_k(X, [2, 3, 4])
    assert adjusted_rand_score(labels, found.labels) > 0.999
    assert (result.scored_rows, found.scored_rows) == (500, 20_000)
    assert "20,000 of the 60,000 rows" in repr(found)
    assert found.table["loss"][0] == pytest.approx(cf.kmeans(X, 3).inertia, rel=0.03)


def test_copies_of_rows_fake_no_clusters():
    X = np.repeat(np.random.default_rng(0).normal(size=(100, 3)), 20, axis=0)
    assert not cf.vote(X).structure_found


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("algorithm", ["auto", "kmeans", "kmedoids"])
@pytest.mark.parametrize("n_rows", [15, 300])
def test_no_row_sways_the_prediction_of_another(dtype, algorithm, n_rows):
    X = blobs(n_rows)[0].astype(dtype)
    found = cf.vote(X, algorithm=algorithm)
    batch = np.vstack([np.array([[9.96921e36] * 2, [-3.4e38, 0]], dtype), X])
    assert np.array_equal(found.predict(batch)[2:], found.labels)


def test_logarithms_are_taken_before_far_values_are_drawn_in():
    X, labels = blobs(300)
    X = np.exp(X)
    found = cf.vote(X, scale="log")
    assert same_partition(found.labels, labels)
    with pytest.raises(ValueError, match="positive"):
        found.predict(0 * X)
