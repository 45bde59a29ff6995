import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
import reference
from cases import blobs, cases, same_partition, simd
from clusterfit._data import EUCLIDEAN, read
from clusterfit.estimators import SFC, make_scorer
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

METHODS = ["robust", "published"]
TIE_FREE = [{"metric": name} for name in ("euclidean", "sqeuclidean", "cosine")]


@given(
    cases(TIE_FREE, dtypes=[np.float64], duplicates=False, most_rows=65),
    st.sampled_from([0.01, 0.1, 0.4]),
    st.sampled_from([1, 1.5, 4]),
)
def test_published_matches_the_reference(case, xi, delta):
    with simd(case.level):
        found = cf.sfc(case.X, method="published", xi=xi, delta=delta, **case.options)
    assert same_partition(found.labels, reference.sfc(case.D, xi, delta))


@pytest.mark.parametrize("method", METHODS)
@given(cases(most_rows=257), st.sampled_from([None, 1.3]))
def test_no_silhouette_is_negative(method, case, delta):
    with simd(case.level):
        found = cf.sfc(case.X, method=method, delta=delta, **case.options)
        assert np.array_equal(found.predict(case.X), found.labels)
    D = case.D
    assert found.silhouette.min() >= 0
    case.assert_close(found.silhouette, reference.silhouette(D, found.labels)[0], scale=1)
    for medoid, members in zip(found.medoids, reference.groups(found.labels), strict=True):
        assert medoid in members
        case.assert_close(
            D[medoid, members].sum(),
            D[np.ix_(members, members)].sum(axis=1).min(),
            scale=0.01 * D.max(),
        )


@given(cases([{"metric": "euclidean"}], dtypes=[np.float64], most_rows=129))
def test_running_sums_follow_merges_and_moves(case):
    D, sums = case.D, cf._core.RunningSums(read(case.X, EUCLIDEAN).source, case.labels)

    def merge():
        merges = sums.merges()
        if len(sums.sizes()) > 2:
            sums.merge(merges["first"][0], merges["second"][0])

    for change in (merge, lambda: sums.repair(1), merge, lambda: sums.repair(3)):
        change()
        labels, merges = sums.labels(), sums.merges()
        values, within, nearest = reference.silhouette(D, labels)
        # Between exact duplicates, running sums leave rounding where there should be 0.
        apart = np.maximum(within, nearest) > 0
        case.assert_close(sums.silhouettes()[apart], values[apart], scale=1)
        pairs = zip(merges["first"], merges["second"], strict=True)
        for found, groups in (
            (sums.totals(), reference.groups(labels)),
            (merges["totals"], [np.flatnonzero(np.isin(labels, pair)) for pair in pairs]),
        ):
            totals = [D[np.ix_(members, members)].sum(axis=1).min() for members in groups]
            case.assert_close(found, totals, scale=1)


def test_repair_in_batches_moves_the_rows_that_one_at_a_time_would():
    X, _ = blobs(700, gap=2)
    D, labels = reference.distances(X, X), np.arange(700) % 4
    sums = cf._core.RunningSums(read(X, EUCLIDEAN).source, labels)
    misplaced = np.flatnonzero(reference.silhouette(D, labels)[0] < 0)
    assert len(misplaced) > 256
    for row in misplaced:
        others = np.bincount(labels) - (np.arange(4) == labels[row])
        labels[row] = np.argmin(np.bincount(labels, D[row]) / others)
    sums.repair(1)
    assert np.array_equal(sums.labels(), labels)


@pytest.mark.parametrize("n_clusters", [2, 5, 12])
def test_robust_finds_separate_clusters(n_clusters):
    X, labels = blobs(900, 3, n_clusters)
    assert same_partition(cf.sfc(X).labels, labels)


def test_a_few_far_outliers_do_not_hide_the_clusters():
    X, labels = blobs(600, 2, 4)
    found = cf.sfc(np.vstack([X, [[900, 900], [905, 900]]]))
    assert same_partition(found.labels[:600], labels)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("column", "n_clusters"),
    [([7], 1), ([7, 8], 2), ([3] * 50, 1), ([0] * 30 + [5] * 40 + [9] * 30, 3)],
)
def test_it_ends_on_duplicates(method, column, n_clusters):
    found = cf.sfc(np.reshape(column, (-1, 1)), method=method, xi=0.05)
    assert found.n_clusters == n_clusters
    assert found.silhouette.min() >= 0


@pytest.mark.parametrize("factor", [1, 0.1, 1 / 3, 1e-8, 7e11])
def test_a_silhouette_of_zero_is_not_split_for_rounding(factor):
    found = cf.sfc(np.array([[2], [0], [3], [5]]) * factor, method="published")
    assert found.labels.tolist() == [0, 0, 1, 1]
    assert found.silhouette[0] == 0


def test_clusters_too_small_to_split_are_reported():
    X, _ = blobs(200, gap=0)
    found = cf.sfc(X, method="published", xi=0.05, min_split_size=1000)
    assert found.silhouette.min() < 0
    assert "too small to split" in {step.reason for step in found.history}
    assert np.array_equal(found.predict(X), found.labels)


@pytest.mark.parametrize("method", METHODS)
def test_the_history_accounts_for_every_cluster(method):
    found = cf.sfc(blobs(300, gap=3)[0], method=method, xi=0.05, delta=1.4)
    history = pd.DataFrame(found.history)
    assert history.n_clusters.iloc[-1] == found.n_clusters
    merges = history[history.action == "merge"]
    assert len(merges)
    assert (history.n_clusters.diff()[merges.index] == -1).all()
    assert (merges.avg_d_out < 1.4 * merges.avg_d_in).all()
    assert "refusal" in set(history.action)


def test_the_history_of_a_shattered_run_stays_compact():
    found = cf.sfc(blobs(2500, gap=0)[0], method="published")
    refusals = sum(step.n_pairs for step in found.history if step.action == "refusal")
    assert refusals >= found.n_clusters * (found.n_clusters - 1) // 2 > 2 * len(found.history)


@pytest.mark.parametrize("method", METHODS)
def test_a_precomputed_matrix_gives_the_same_clusters(method):
    X, _ = blobs(200, gap=5)
    found = cf.sfc(pdist(X), metric="precomputed", method=method)
    assert np.array_equal(found.labels, cf.sfc(X, method=method).labels)
    assert np.array_equal(found.predict(reference.distances(X[:9], X)), found.labels[:9])


@pytest.mark.parametrize(
    "options", [{"xi": 0}, {"xi": 1.1}, {"delta": 0}, {"delta": np.nan}, {"min_split_size": 0}]
)
def test_options_out_of_range_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        cf.sfc([[0], [1], [5]], **options)


@pytest.mark.parametrize(("factor", "dtype"), [(1e160, "f8"), (1e-170, "f8"), (1e30, "f4")])
def test_predict_holds_where_distances_leave_the_range_of_floats(factor, dtype):
    X = (blobs(90)[0] * factor).astype(dtype)
    found = cf.sfc(X, metric="sqeuclidean")
    assert np.array_equal(found.predict(X), found.labels)


def test_a_start_that_xi_holds_too_low_is_flagged():
    X, _ = blobs(300, 3, 60, gap=100)
    found = cf.sfc(X, xi=0.1)
    assert found.at_edge
    assert "raise xi" in repr(found)
    assert not cf.sfc(X).at_edge


@pytest.mark.parametrize("counts", [4, [2, 9], range(5, 8), range(40, 50), np.int8(2)])
@pytest.mark.parametrize("gap", [0, 12])
def test_the_count_is_one_of_those_offered(counts, gap):
    X, _ = blobs(300, gap=gap)
    found = cf.sfc(X, counts)
    assert found.n_clusters in np.ravel(counts)
    assert cf.silhouette_samples(X, found.labels).min() >= 0


def test_one_cluster_wins_only_without_structure():
    assert cf.sfc(blobs(300)[0], range(1, 9)).n_clusters == 3
    X, _ = blobs(300, gap=0)
    assert cf.sfc(blobs(300)[0], 1).structure_found
    for found in (cf.sfc(X, range(1, 9)), cf.sfc(X, 1)):
        assert (found.n_clusters, found.structure_found) == (1, False)
        assert "one cloud" in repr(found)
        assert not found.predict(X).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters must be at least 1"),
        ({"n_clusters": 7}, "there are 6 rows"),
        ({"n_clusters": 4}, "too few distinct rows"),
        ({"n_clusters": 2, "delta": 2}, "delta decides"),
        ({"n_clusters": 2, "method": "published"}, "published.* decides"),
        ({"scale": "standard", "metric": "gower"}, "no columns to scale"),
    ],
)
def test_what_cannot_be_had_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        cf.sfc([[0], [0], [1], [1], [5], [5]], **options)


@pytest.mark.parametrize("method", METHODS)
def test_scaling_is_part_of_the_model(method, tmp_path):
    X, _ = blobs(150)
    X = np.column_stack([X, 1e4 * np.random.default_rng(1).uniform(size=150)])
    cf.sfc(X, scale="standard", method=method).save(tmp_path / "model.npz")
    found, standard = cf.load(tmp_path / "model.npz"), (X - X.mean(axis=0)) / X.std(axis=0)
    plain = cf.sfc(standard, method=method)
    assert np.array_equal(found.labels, plain.labels)
    assert np.array_equal(found.predict(X[:20]), found.labels[:20])
    np.testing.assert_allclose(found.transform(X[:20]), plain.transform(standard[:20]))
    assert not same_partition(cf.sfc(X, method=method).labels, found.labels)


def test_the_estimator_scales_and_is_scored_after_scaling():
    X, labels = blobs(150)
    X *= [1, 1e4]
    fitted = SFC(range(2, 6), scale="standard").fit(X)
    assert fitted.structure_found_
    assert same_partition(fitted.labels_, labels)
    assert np.array_equal(fitted.cluster_centers_, X[fitted.medoid_indices_])
    assert make_scorer()(fitted, X) == pytest.approx(fitted.silhouette_.mean())


@given(cases(most_rows=65))
def test_transform_gives_the_mean_distances(case):
    with simd(case.level):
        found = cf.sfc(case.X, **case.options)
        means = found.transform(case.X)
    expected = [case.D[:, members].mean(axis=1) for members in reference.groups(found.labels)]
    case.assert_close(means, np.transpose(expected), scale=case.D.max())


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
@pytest.mark.parametrize(("fill", "dtype"), [(9.96921e36, "f4"), (-1.797e308, "f8")])
def test_a_no_data_row_changes_no_other_row(metric, fill, dtype):
    X = blobs(300, 3, gap=3)[0].astype(dtype)
    found, batch = cf.sfc(X, metric=metric), np.vstack([np.full((1, 3), fill, dtype), X])
    assert np.array_equal(found.predict(batch)[1:], found.labels)
    np.testing.assert_allclose(
        found.transform(batch)[1:], found.transform(X), 100 * np.finfo(dtype).eps
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("n_columns", [1, 3, 60])
def test_bounds_give_a_large_batch_the_labels_that_the_means_would(n_columns, dtype):
    X = blobs(3000, n_columns, 5, gap=4 / n_columns**0.5)[0].astype(dtype)
    found, new = cf.sfc(X[:1000], 5), X[1000:]
    expected = found.transform(new).argmin(axis=1)
    far = np.finfo(dtype).max ** np.array([[0.3], [0.45], [0.5], [0.9]]) * np.ones(n_columns)
    labels = found.predict(np.vstack([far.astype(dtype), new]))
    assert np.array_equal(labels[4:], expected)
    assert labels[:4].tolist() == [found.predict(row[None].astype(dtype))[0] for row in far]


def test_a_far_row_is_as_far_as_floats_can_say():
    found = cf.sfc(blobs(60, 1)[0].astype("f4"))
    np.testing.assert_allclose(found.transform(np.array([[1e36]], "f4")), 1e36, 1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_progress_is_drawn_only_when_asked_for(method, capsys):
    X, _ = blobs(60)
    cf.sfc(X, method=method)
    assert not capsys.readouterr().err
    cf.sfc(X, method=method, progress=True)
    assert "SFC" in capsys.readouterr().err
