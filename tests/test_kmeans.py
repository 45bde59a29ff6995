import clusterfit as cf
import numpy as np
import pytest
import reference
from cases import blobs, cases, same_partition, simd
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
