import copy
import pickle

import clusterfit as cf
import numpy as np
import pytest
import reference
from cases import blobs, cases, same_partition, simd
from clusterfit import estimators
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

EUCLIDEAN = [{"metric": "euclidean"}]


def assert_nearest(case, fit, weights=1):
    squares = reference.distances(case.X, fit.centers, "sqeuclidean")
    case.assert_close(squares[np.arange(len(squares)), fit.labels], squares.min(axis=1))
    case.assert_close(fit.inertia, np.sum(weights * squares.min(axis=1)))


@given(cases(EUCLIDEAN), st.booleans())
def test_every_step_is_lloyds(case, weighted):
    weights = case.random.uniform(0.5, 2, len(case.X)) if weighted else np.ones(len(case.X))
    distinct = np.unique(case.X, axis=0)
    start = centers = case.random.permutation(distinct)[: case.n_clusters]
    for n_steps in range(1, 9):
        # Rounding may send a row that is all but midway between two centres to either.
        squares = np.sort(reference.distances(case.X, centers, "sqeuclidean"), axis=1)
        midway = (
            len(start) > 1
            and np.isclose(squares[:, 0], squares[:, 1], rtol=0.01 * case.tolerance, atol=0).any()
        )
        expected = reference.lloyd_step(case.X.astype(np.float64), centers, weights)
        if expected is None or midway:
            break
        with simd(case.level):
            fit = cf.kmeans(case.X, len(start), init=start, max_iter=n_steps, sample_weight=weights)
        case.assert_close(fit.centers, expected, scale=1)
        assert_nearest(case, fit, weights)
        centers = fit.centers


@given(cases(EUCLIDEAN), st.sampled_from(["k-means++", "random"]))
def test_the_result_is_a_fixed_point(case, init):
    assume(len(np.unique(case.X, axis=0)) >= case.n_clusters)
    with simd(case.level):
        fit = cf.kmeans(case.X, case.n_clusters, init=init)
        assert np.array_equal(fit.predict(case.X), fit.labels)
    assert fit.converged
    assert fit.centers.dtype == case.X.dtype
    assert_nearest(case, fit)
    means = [case.X[rows].mean(axis=0, dtype=np.float64) for rows in reference.groups(fit.labels)]
    case.assert_close(fit.centers, means, scale=1)


@pytest.mark.parametrize(("n_columns", "n_clusters"), [(2, 5), (3, 100), (40, 20)])
@pytest.mark.parametrize("tol", [0, 1e-3])
def test_long_runs_agree_with_scikit_learn(n_columns, n_clusters, tol):
    X, _ = blobs(6000, n_columns, 8, gap=0.5)
    theirs = KMeans(n_clusters, init=X[:n_clusters], n_init=1, tol=tol).fit(X)
    ours = cf.kmeans(X, n_clusters, init=range(n_clusters), tol=tol)
    assert np.array_equal(ours.labels, theirs.labels_)
    assert ours.n_iter == theirs.n_iter_


def test_seeding_finds_separate_clusters():
    X, labels = blobs(3000, 4, 12)
    assert same_partition(cf.kmeans(X, 12).labels, labels)


def test_more_runs_are_never_worse():
    X, _ = blobs(500, gap=0)
    inertias = [cf.kmeans(X, 12, n_init=count).inertia for count in (1, 3, 30)]
    assert inertias[0] >= inertias[1] >= inertias[2]
    assert inertias[0] > inertias[2]


def test_a_run_that_is_cut_short_says_so():
    assert not cf.kmeans(blobs(500, gap=0)[0], 12, max_iter=2).converged


def test_transform_gives_distances_to_the_centres():
    X, _ = blobs(50)
    fit = cf.kmeans(X, 3)
    np.testing.assert_allclose(fit.transform(X), reference.distances(X, fit.centers))


def test_a_cluster_that_empties_in_the_last_iteration_takes_no_row():
    column = np.array([6, 16, 9, 18, 18, 4])[:, None]
    fit = cf.kmeans(column, 4, init=[[0], [1], [10], [0]], max_iter=1)
    assert np.array_equal(fit.predict(column), fit.labels)


def test_a_tolerance_does_not_stop_a_run_with_an_empty_cluster():
    fit = cf.kmeans([[13], [13], [17], [18], [18], [1]], 4, init=[[1], [13], [2], [1]], tol=1)
    assert len(set(fit.labels)) == 4


def wide(n_rows, n_columns, n_clusters, spread, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(n_rows) % n_clusters
    centers = spread * random.normal(size=(n_clusters, n_columns))
    return (centers[labels] + random.normal(size=(n_rows, n_columns))).astype(np.float32), labels


def test_seeding_in_batches_finds_separate_clusters():
    X, labels = wide(2000, 40, 100, spread=20)
    for seed in range(5):
        assert same_partition(cf.kmeans(X, 100, random_state=seed).labels, labels)


def test_seeding_in_batches_is_as_good_as_one_by_one():
    X, _ = wide(1500, 48, 50, spread=2)
    options = [{"n_clusters": 50, "n_init": 1, "random_state": seed} for seed in range(8)]
    ours = np.mean([cf.kmeans(X, **each).inertia for each in options])
    assert ours <= 1.002 * np.mean([KMeans(**each).fit(X).inertia_ for each in options])


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_seeding_in_batches_takes_each_distinct_row_that_has_weight(init):
    X = wide(30, 128, 30, spread=1)[0][np.arange(900) % 30]
    weights = np.arange(900) % 30 < 20
    assert cf.kmeans(X, 20, init=init, sample_weight=weights).inertia == 0
    with pytest.raises(ValueError, match="fewer than 21 distinct"):
        cf.kmeans(X, 21, init=init, sample_weight=weights)


@pytest.mark.parametrize("n_columns", [40, 64])
def test_a_long_run_on_wide_rows_ends_once_its_loss_has_settled(n_columns):
    X, _ = wide(20_000, n_columns, 1, spread=0)
    settled, exact = cf.kmeans(X, 32), cf.kmeans(X, 32, tol=0)
    assert settled.converged
    assert settled.n_iter < exact.n_iter / 2
    assert settled.inertia <= 1.002 * exact.inertia
    assert np.array_equal(settled.predict(X), settled.labels)
    assert cf.kmeans(X, 32, init=range(32)).n_iter == cf.kmeans(X, 32, init=range(32), tol=0).n_iter


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_momentum_gets_further_than_plain_iterations_and_ends_on_the_means(metric):
    X, _ = wide(2100, 64, 1, spread=0)
    quick, plain = (cf.kmeans(X, 32, metric=metric, max_iter=8, tol=tol) for tol in ("auto", 0))
    assert quick.inertia < plain.inertia
    assert not quick.converged
    assert np.array_equal(quick.predict(X), quick.labels)
    whole = cf.kmeans(X, 32, metric=metric)
    again = cf.kmeans(X, 32, metric=metric, init=whole.centers)
    assert np.array_equal(again.labels, whole.labels)
    np.testing.assert_allclose(again.centers, whole.centers, atol=1e-6)


@pytest.mark.parametrize("n_columns", [3, 70])
def test_a_fit_on_a_sample_labels_and_counts_all_rows(n_columns):
    X, _ = wide(20_000, n_columns, 20, spread=3)
    weights = np.random.default_rng(0).integers(3, size=len(X))
    fit = cf.kmeans(X, 20, sample_size=5000, sample_weight=weights, n_init=5)
    squares = cf.pairwise_distances(X, fit.centers, "sqeuclidean")
    assert np.array_equal(fit.labels, squares.argmin(axis=1))
    assert fit.inertia == pytest.approx(weights @ squares.min(axis=1), rel=1e-5)
    whole = cf.kmeans(X, 20, init=fit.centers, sample_weight=weights)
    assert whole.inertia < fit.inertia < 1.02 * whole.inertia


def test_a_sample_that_is_too_large_or_lacks_distinct_rows_gives_way_to_all_rows():
    X = np.r_[np.zeros(5000), 1, 2][:, None]
    for size in (3, 5002, 10**6):
        assert cf.kmeans(X, 3, sample_size=size).inertia == 0
    with pytest.raises(ValueError, match="3 clusters from a sample_size of 2"):
        cf.kmeans(X, 3, sample_size=2)


def test_the_estimator_takes_a_sample_size():
    X, _ = blobs(2000, gap=1)
    fitted = estimators.KMeans(3, sample_size=100).fit(X)
    assert fitted.inertia_ == cf.kmeans(X, 3, sample_size=100).inertia > cf.kmeans(X, 3).inertia


def test_centres_cannot_be_edited_behind_the_back_of_predict():
    X, _ = blobs(50)
    fit = cf.kmeans(X.astype(np.float32), 3)
    assert np.array_equal(fit.predict(X), fit.predict(X.astype(np.float32)))
    for result in (fit, pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit)):
        assert np.array_equal(result.predict(X), fit.labels)
        with pytest.raises(ValueError, match="read-only"):
            result.centers[0] = 0
