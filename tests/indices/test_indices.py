import json

import clusterfit as cf
import numpy as np
import pytest
import reference
from cases import TOLERANCES, blobs, cases, simd
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

EUCLIDEAN = [{"metric": "euclidean"}]


@given(cases(), st.booleans())
def test_silhouette_matches_the_reference(case, include_self):
    with simd(case.level):
        found = cf.silhouette(case.X, case.labels, include_self=include_self, **case.options)
    D = case.D
    values, within, nearest = reference.silhouette(D, case.labels, include_self)
    case.assert_close(found.values, values, scale=1)
    case.assert_close(found.within, within, scale=0.01 * D.max())
    case.assert_close(found.nearest, nearest, scale=0.01 * D.max())
    case.assert_close(found.score, values.mean(), scale=1)
    case.assert_close(
        found.cluster_scores,
        [values[rows].mean() for rows in reference.groups(case.labels)],
        scale=1,
    )
    to_neighbor = [
        row[case.labels == label].mean() for row, label in zip(D, found.neighbor, strict=True)
    ]
    case.assert_close(to_neighbor, nearest, scale=0.01 * D.max())
    assert np.all(found.neighbor != case.labels)


@given(cases())
def test_dunn_matches_the_reference(case):
    with simd(case.level):
        found = cf.dunn_score(case.X, case.labels, **case.options)
        # The matrix has its own test; here any pair that was wrongly pruned must show.
        D = cf.pairwise_distances(case.X, **case.options).astype(np.float64)
    case.assert_close(found, reference.dunn(D, case.labels))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine"])
@pytest.mark.parametrize("gap", [0, 2, 20])
@pytest.mark.parametrize("n_columns", [2, 6])
def test_pruned_dunn_finds_the_extreme_pairs(metric, gap, n_columns):
    X, labels = blobs(2500, n_columns, 4, gap)
    for partition in (labels, cf.kmeans(X, 7).labels):
        expected = reference.dunn(cf.pairwise_distances(X, metric=metric), partition)
        assert cf.dunn_score(X, partition, metric=metric) == pytest.approx(expected, rel=1e-12)


@given(cases(EUCLIDEAN))
def test_indices_around_means_match_the_reference(case):
    with simd(case.level):
        found = (
            cf.davies_bouldin_score(case.X, case.labels),
            cf.calinski_harabasz_score(case.X, case.labels),
        )
    case.assert_close(found[0], reference.davies_bouldin_by_means(case.X, case.labels))
    case.assert_close(found[1], reference.calinski_harabasz(case.X, case.labels))


# In float32 two members can tie for medoid within rounding, and then either is right.
@given(cases(dtypes=[np.float64]).filter(lambda case: case.options not in EUCLIDEAN))
def test_davies_bouldin_around_medoids_matches_the_reference(case):
    with simd(case.level):
        found = cf.davies_bouldin_score(case.X, case.labels, **case.options)
    case.assert_close(found, reference.davies_bouldin_by_medoids(case.D, case.labels))


@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan", "cosine"])
def test_davies_bouldin_around_medoids_in_single_precision(metric):
    X, labels = blobs(303, 5)
    X = X.astype(np.float32)
    expected = reference.davies_bouldin_by_medoids(reference.distances(X, metric=metric), labels)
    assert cf.davies_bouldin_score(X, labels, metric=metric) == pytest.approx(expected, rel=1e-4)


@given(cases())
def test_hubert_gamma_matches_the_reference(case):
    with simd(case.level):
        found = cf.hubert_gamma_score(case.X, case.labels, **case.options)
    case.assert_close(found, reference.hubert_gamma(case.D, case.labels), scale=1)


@given(cases(dtypes=[np.float64]))
def test_medoid_silhouette_matches_the_reference(case):
    with simd(case.level):
        found = cf.medoid_silhouette_score(case.X, case.labels, **case.options)
    case.assert_close(found, reference.medoid_silhouette(case.D, case.labels), scale=1)


def test_medoid_silhouette_of_k_medoids_is_one_less_the_ratio_of_the_nearest_two():
    X, _ = blobs(400, 3, gap=2)
    fit = cf.kmedoids(X, 5)
    first, second = np.sort(reference.distances(X, X[fit.medoids])).T[:2]
    assert cf.medoid_silhouette_score(X, fit.labels) == pytest.approx(np.mean(1 - first / second))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_hubert_gamma_keeps_its_digits_where_distances_are_nearly_equal(dtype):
    labels = np.arange(300) % 3
    assert cf.hubert_gamma_score(np.eye(300, dtype=dtype) * dtype(0.3), labels) == 0
    X, labels = blobs(300, gap=2)
    D = (1000 + reference.distances(X)).astype(dtype) * (1 - np.eye(300, dtype=dtype))
    found = cf.hubert_gamma_score(D, labels, metric="precomputed")
    assert found == pytest.approx(reference.hubert_gamma(D.astype(float), labels), rel=1e-9)


def test_hubert_gamma_keeps_its_digits_beside_a_row_of_very_many_copies():
    X, labels, weights = [[0], [1], [10], [11]], [0, 0, 1, 1], [1e15, 1, 1, 1]
    # In the limit only the copies' pairs count: with each other at 0, and with the three others.
    expected = (10 + 11) / np.sqrt(2 * (1 + 10**2 + 11**2))
    assert cf.hubert_gamma_score(X, labels, sample_weight=weights) == pytest.approx(expected, 1e-10)


@given(cases())
def test_ignored_rows_are_as_good_as_absent(case):
    X = np.vstack([case.X, case.X[:2]])
    order = np.argsort(np.append(np.arange(len(case.X)), [-1, 1.5]))
    X, labels = X[order], np.append(case.labels, [-1, -1])[order]
    for score in (cf.silhouette_score, cf.dunn_score, cf.davies_bouldin_score):
        found = score(X, labels, ignore_label=-1, **case.options)
        case.assert_close(found, score(case.X, case.labels, **case.options), scale=1)
    found = cf.silhouette(X, labels, ignore_label=-1, **case.options)
    assert np.array_equal(np.isnan(found.values), labels == -1)
    assert np.array_equal(found.neighbor == -1, labels == -1)


def test_a_sample_is_scored_against_all_rows():
    X, labels = blobs(600)
    values = cf.silhouette_samples(X, labels)
    for seed in range(10):
        assert np.isclose(
            values, cf.silhouette_score(X, labels, sample_size=1, random_state=seed), rtol=1e-12
        ).any()
    assert cf.silhouette_score(X, labels, sample_size=10**6) == pytest.approx(values.mean())


@pytest.mark.parametrize("skew", [None, 3])
def test_the_standard_error_of_a_sample_is_that_of_repeated_samples(skew):
    X, labels = blobs(400, gap=2)
    weights = skew and np.random.default_rng(0).lognormal(0, skew, 400)
    exact = cf.silhouette(X, labels, sample_weight=weights)
    found = [
        cf.silhouette(X, labels, sample_weight=weights, sample_size=200, random_state=seed)
        for seed in range(300)
    ]
    errors = np.array([each.score for each in found]) - exact.score
    claimed = np.sqrt(np.mean([each.standard_error**2 for each in found]))
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(claimed, rel=0.15)
    assert abs(errors.mean()) < claimed / 4
    assert exact.standard_error == 0


def test_a_sampled_result_has_its_rows_in_place():
    X, codes = blobs(300, gap=2)
    labels = np.array(["a", "b", "c"])[codes]
    exact, found = cf.silhouette(X, labels), cf.silhouette(X, labels, sample_size=40)
    scored = ~np.isnan(found.values)
    assert scored.sum() == 40
    for field in ("values", "within", "nearest"):
        np.testing.assert_allclose(getattr(found, field)[scored], getattr(exact, field)[scored])
    assert np.array_equal(found.neighbor, np.where(scored, exact.neighbor, labels))
    means = [found.values[scored & (labels == label)].mean() for label in "abc"]
    np.testing.assert_allclose(found.cluster_scores, means)
    assert found.score == cf.silhouette_score(X, labels, sample_size=40)
    assert "±" in repr(found)


@pytest.mark.parametrize("names", [[0, 1, -1, -3], [0.5, 1, 2, 3], ["a", "b", "noise", "far"]])
@pytest.mark.parametrize("container", [list, tuple, set, np.array])
def test_several_labels_can_be_ignored(names, container):
    X, labels = [[0], [1], [np.nan], [10], [11], [1e300]], np.array(names)[[0, 0, 2, 1, 1, 3]]
    found = cf.silhouette(X, labels, ignore_label=container(names[2:]))
    assert found.score == pytest.approx(0.899749373433584)
    assert found.clusters.tolist() == names[:2]
    assert found.neighbor.tolist() == [names[code] for code in (1, 1, 2, 0, 0, 3)]


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("ratio", [1e12, 1e17, 1e40])
def test_weights_far_apart_keep_their_digits(metric, dtype, ratio):
    X, labels = dtype([[3.7], [0.1], [1.3], [9.1], [-2.3]]), np.array([0, 0, 0, 1, 1])
    for weights in np.array([1, 0.9 * ratio, 3, 1, 0.7 * ratio]) / [[ratio], [1]]:
        found = cf.silhouette(X, labels, metric=metric, sample_weight=weights)
        D = reference.distances(X, metric=metric)
        within, _ = reference.weighted_silhouette(D, labels, weights)
        np.testing.assert_allclose(found.within, within, rtol=TOLERANCES[X.dtype])


def test_fractional_weights_give_a_weighted_mean_over_the_others():
    found = cf.silhouette([[0], [1], [3], [9]], [0, 0, 0, 1], sample_weight=[0.1, 0.1, 0.3, 0.5])
    assert found.within[0] == pytest.approx((0.1 * 1 + 0.3 * 3) / 0.4)


@pytest.mark.parametrize(
    "name",
    ["silhouette_score", "silhouette_samples", "davies_bouldin_score", "calinski_harabasz_score"],
)
def test_scikit_learn_names_give_its_values(name):
    X, labels = blobs(200, gap=3)
    np.testing.assert_allclose(
        getattr(cf, name)(X, labels), getattr(metrics, name)(X, labels), atol=1e-9
    )


def test_scikit_learn_calls_are_taken():
    X, labels = blobs(100, gap=3)
    options = {"metric": "minkowski", "p": 3, "n_jobs": 1}
    expected = metrics.silhouette_score(X, labels, **options)
    assert cf.silhouette_score(sparse.csr_array(X), labels, **options) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_published_values_of_benchmark_sets(outside_data, metric):
    sets = json.loads((outside_data / "labelled/reference.json").read_text())["sets"]
    assert sets
    for name, known in sets.items():
        with np.load(outside_data / f"labelled/{name}.npz") as arrays:
            X, labels = arrays["X"], arrays["y"]
        found = cf.silhouette(X, labels, metric=metric)
        pairs = [
            (found.score, known[metric]["silhouette"]),
            (found.cluster_scores, known[metric]["silhouette_by_cluster"]),
            (cf.dunn_score(X, labels, metric=metric), known[metric]["dunn"]),
            (cf.davies_bouldin_score(X, labels), known["davies_bouldin_sklearn"]),
            (cf.calinski_harabasz_score(X, labels), known["euclidean"]["calinski_harabasz"]),
        ]
        for ours, theirs in pairs:
            np.testing.assert_allclose(ours, theirs, rtol=1e-9, err_msg=name)
        if pam := known[metric]["pam"]:
            assert cf.kmedoids(X, pam["k"], metric=metric).loss <= pam["total_cost"] * (1 + 1e-9), (
                name
            )
