"""Gaussian mixtures: against scikit-learn and SciPy, and on the data that breaks them."""

import csv

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from cases import LEVELS, blobs, same_partition, simd, threads
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

COVARIANCES = ["full", "tied", "diag", "spherical"]
UNIT_FREE = ["auto", "full", "tied", "diag"]


def gaussians(n_rows, n_columns, covariance="full", gap=3.0, seed=0):
    """Three overlapping clusters, for which no simpler covariance is right."""
    random = np.random.default_rng(seed)
    labels, shape = np.arange(n_rows) % 3, (3, n_columns, n_columns)
    maps = random.normal(size=shape) / np.sqrt(n_columns) + np.eye(n_columns)
    if covariance == "tied":
        maps[:] = maps[0]
    if covariance == "diag":
        maps = np.eye(n_columns) * random.uniform(0.3, 2, shape)
    noise = np.einsum("ij,ijk->ik", random.normal(size=(n_rows, n_columns)), maps[labels])
    return noise + gap * random.normal(size=(3, n_columns))[labels], labels


def matrices(fit):
    count, width = fit.means.shape
    if fit.covariance in ("full", "tied"):
        return np.broadcast_to(fit.covariances, (count, width, width))
    return np.eye(width) * fit.covariances.reshape(count, 1, -1)


def weighted_log_densities(fit, X):
    parts = zip(fit.weights, fit.means, matrices(fit), strict=True)
    return np.column_stack(
        [np.log(weight) + multivariate_normal(*rest).logpdf(X) for weight, *rest in parts]
    )


X, LABELS = gaussians(600, 4)


@given(
    st.sampled_from([63, 64, 65, 223, 224, 225, 449, 1000]),
    st.sampled_from([1, 2, 3, 4, 5, 7, 8, 9, 17]),
    st.sampled_from(COVARIANCES),
    st.sampled_from(LEVELS),
    st.integers(0, 99),
)
def test_results_are_those_of_their_parameters(n_rows, n_columns, covariance, level, seed):
    X, labels = gaussians(n_rows, n_columns, gap=1, seed=seed)
    with simd(level):
        fit = cf.mixture(X, 3, covariance=covariance, init=labels, max_iter=2)
        probabilities, densities = fit.predict_proba(X), fit.score_samples(X)
        assert np.array_equal(fit.predict(X), fit.labels)
    logs = weighted_log_densities(fit, X)
    np.testing.assert_allclose(densities, logsumexp(logs, axis=1), rtol=1e-7, atol=1e-7)
    np.testing.assert_allclose(probabilities, softmax(logs, axis=1), atol=1e-7)
    assert np.array_equal(fit.labels, logs.argmax(axis=1))
    assert fit.mean_log_likelihood == pytest.approx(densities.mean(), rel=1e-12)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_the_likelihood_and_bic_reach_those_of_scikit_learn(covariance):
    ours = cf.mixture(X, 3, covariance=covariance)
    theirs = GaussianMixture(3, covariance_type=covariance, n_init=3, random_state=0).fit(X)
    assert ours.converged
    assert ours.covariances.shape == theirs.covariances_.shape
    assert ours.mean_log_likelihood >= theirs.score(X) - 1e-6
    penalty = theirs.bic(X) + 2 * len(X) * theirs.score(X)
    assert ours.bic == pytest.approx(penalty - 2 * len(X) * ours.mean_log_likelihood)


@pytest.mark.parametrize("covariance", ["full", "tied", "diag"])
def test_auto_finds_the_covariance_that_made_the_data(covariance):
    X, _ = gaussians(900, 3, covariance)
    fit = cf.mixture(X, 3)
    assert fit.covariance == covariance
    assert fit.bic == cf.mixture(X, 3, covariance=covariance).bic


def test_the_bic_finds_the_number_of_clusters():
    assert min(range(1, 6), key=lambda count: cf.mixture(X, count).bic) == 3


def test_auto_makes_no_matrix_of_a_wide_table():
    X, labels = blobs(30, 200_000)
    fit = cf.mixture(X, 3)
    assert (fit.covariance, same_partition(fit.labels, labels)) == ("diag", True)
    with pytest.raises(MemoryError):
        cf.mixture(X, 3, covariance="full")


@pytest.mark.parametrize("covariance", UNIT_FREE)
@pytest.mark.parametrize("units", [[1e-6, 1, 3e7, 0.1], [1e-200, 1e200, 1, 1e-300]])
def test_units_and_origins_do_not_matter(covariance, units):
    plain = cf.mixture(X, 3, covariance=covariance)
    moved = (X + np.array([0, 1e6, -50, 0])) * units
    fit = cf.mixture(moved, 3, covariance=covariance)
    assert same_partition(fit.labels, plain.labels)
    assert np.array_equal(fit.predict(moved), fit.labels)
    assert fit.bic == pytest.approx(plain.bic + 2 * len(X) * np.log(units).sum(), abs=1e-4)


def test_spherical_clusters_do_not_depend_on_a_common_unit():
    plain, tiny = (cf.mixture(X * unit, 3, covariance="spherical") for unit in (1, 1e-12))
    assert same_partition(plain.labels, tiny.labels)
    np.testing.assert_allclose(np.sort(tiny.covariances), np.sort(plain.covariances) * 1e-24)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_tight_clusters_far_apart_keep_their_variances(covariance):
    noise = np.random.default_rng(0).normal(size=(400, 2))
    fit = cf.mixture(noise + 1e9 * (np.arange(400) % 2)[:, None], 2, covariance=covariance)
    np.testing.assert_allclose(matrices(fit), [np.eye(2)] * 2, atol=0.2)


@pytest.mark.parametrize("covariance", ["full", "diag"])
@pytest.mark.parametrize("value", [-9999, 9.97e36])
def test_rows_of_no_data_get_a_cluster_and_leave_the_others_alone(covariance, value):
    labels = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 2)) * 0.01 + labels[:, None] * [0.2, 0]
    X[:7, 0], labels[:7] = value, 2
    assert same_partition(cf.mixture(X, 3, covariance=covariance).labels, labels)


def test_a_shared_variance_is_not_made_of_the_rounding_of_far_rows():
    X, labels = blobs(300, 3, 2)
    far = np.flatnonzero(labels == 0)[:7]
    X[far, 1], labels[far] = 9.97e36, 2
    fit = cf.mixture(X, 3, covariance="tied", init=labels)
    assert np.array_equal(fit.labels, labels)
    assert np.ptp(fit.score_samples(X)) < 15


@pytest.mark.parametrize("covariance", UNIT_FREE)
def test_a_constant_column_changes_no_label(covariance):
    plain = cf.mixture(X, 3, covariance=covariance)
    fit = cf.mixture(np.insert(X, 1, 2024, axis=1), 3, covariance=covariance)
    assert same_partition(fit.labels, plain.labels)
    assert (fit.means[:, 1] == 2024).all()
    assert np.linalg.eigvalsh(matrices(fit)).min() > 0
    later = np.insert(X, 1, 1e9, axis=1)
    assert np.array_equal(fit.predict(later), fit.labels)
    assert fit.score_samples(later).max() < -1e20


@pytest.mark.parametrize("covariance", ["auto", "full", "tied"])
def test_collinear_columns(covariance):
    X, labels = blobs(300, 2)
    fit = cf.mixture(np.c_[X, X[:, 0], X @ [3, -1]], 3, covariance=covariance)
    assert same_partition(fit.labels, labels)
    assert np.linalg.eigvalsh(matrices(fit)).min() > 0


def test_collinear_columns_of_a_cluster_far_wider_than_most():
    column = np.random.default_rng(0).normal(size=500) * np.repeat([1, 1e8], [400, 100])
    fit = cf.mixture(np.c_[column, 3 * column], 1, covariance="full")
    assert np.isfinite(np.linalg.cholesky(fit.covariances)).all()
    assert fit.covariances[0, 0, 1] ** 2 < (1 - 1e-11) * np.prod(fit.covariances[0].diagonal())


@pytest.mark.parametrize("covariance", ["auto", *COVARIANCES])
def test_repeated_rows(covariance):
    points = np.array([[0.0, 0], [1, 0], [5, 5]])
    X = np.repeat(points, [50, 30, 20], axis=0)
    fit = cf.mixture(X, 3, covariance=covariance)
    np.testing.assert_allclose(fit.means[fit.predict(points)], points, atol=1e-12)
    np.testing.assert_allclose(fit.weights[fit.predict(points)], [0.5, 0.3, 0.2])
    assert np.isfinite(fit.bic)
    with pytest.raises(ValueError, match="fewer than 4 distinct rows"):
        cf.mixture(X, 4, covariance=covariance)


def test_one_cluster_has_the_mean_and_covariance_of_the_table():
    fit = cf.mixture(X, 1, covariance="full")
    np.testing.assert_allclose(fit.means[0], X.mean(axis=0))
    np.testing.assert_allclose(fit.covariances[0], np.cov(X.T, ddof=0), rtol=2e-6)
    assert cf.mixture([[3, 4]], 1).means.tolist() == [[3, 4]]


@pytest.mark.parametrize("covariance", ["auto", *COVARIANCES])
def test_whole_weights_are_repeats(covariance):
    weights = np.random.default_rng(0).integers(4, size=len(X))
    options = {"covariance": covariance, "init": X[:3]}
    weighted = cf.mixture(np.where(weights[:, None], X, 1e300), 3, sample_weight=weights, **options)
    repeated = cf.mixture(np.repeat(X, weights, axis=0), 3, **options)
    for name in ("weights", "means", "covariances", "bic", "n_iter"):
        np.testing.assert_allclose(getattr(weighted, name), getattr(repeated, name), rtol=1e-8)


def test_weights_that_sum_to_one_still_count_their_rows():
    fit = cf.mixture(X, 3, sample_weight=np.full(len(X), 1 / len(X)))
    assert fit.bic == pytest.approx(cf.mixture(X, 3).bic, abs=0.1)


@pytest.mark.parametrize(
    "init",
    ["kmeans", "k-means++", "random", X[:3], [0, 1, 2], LABELS, np.array(list("abc"))[LABELS]],
)
def test_each_kind_of_start(init):
    assert adjusted_rand_score(cf.mixture(X, 3, init=init).labels, LABELS) > 0.95


def test_no_steps_describe_the_start():
    start = np.where(np.arange(len(X)) < 300, 10 * LABELS, -1)
    fit = cf.mixture(X, 3, init=start, max_iter=0, covariance="diag")
    np.testing.assert_allclose(fit.means, [X[start == label].mean(axis=0) for label in (0, 10, 20)])
    assert (fit.n_iter, fit.converged) == (0, False)
    assert cf.mixture(X, 3, tol=0, max_iter=40).n_iter == 40


def test_a_mean_that_wins_no_row_keeps_its_place_with_no_weight():
    fit = cf.mixture(X, 4, init=[*X[:3], [1e6] * 4], covariance="full")
    assert fit.weights[3] == 0
    assert adjusted_rand_score(fit.labels, LABELS) > 0.95
    np.testing.assert_allclose(fit.predict_proba(X).sum(axis=1), 1)


def test_more_runs_are_no_worse_and_small_tables_get_them():
    X, _ = blobs(400, 2, 12, gap=1)
    one, auto, ten = (cf.mixture(X, 12, n_init=count).bic for count in (1, "auto", 10))
    assert ten == auto < one


def test_float32_frames_and_sparse_rows_give_the_same_fit():
    single = X.astype(np.float32)
    expected = cf.mixture(single.astype(float), 3)
    for data in (single, pd.DataFrame(single), sparse.csr_array(single)):
        fit = cf.mixture(data, 3)
        assert np.array_equal(fit.covariances, expected.covariances)
        assert np.array_equal(fit.predict_proba(data), expected.predict_proba(single))


def test_columns_are_matched_by_name():
    frame = pd.DataFrame(X, columns=list("abcd"))
    fit, backwards = cf.mixture(frame, 3), frame[list("dcba")]
    assert np.array_equal(fit.predict_proba(backwards), fit.predict_proba(X))
    assert cf.mixture(frame, 3, init=backwards[:3]).bic == cf.mixture(X, 3, init=X[:3]).bic


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_a_row_is_scored_alone_and_at_any_distance(covariance):
    fit = cf.mixture(X, 3, covariance=covariance)
    far = np.vstack([X[17], [1e308, -1e308, 0, 0]])
    assert np.array_equal(fit.predict_proba(far)[0], fit.predict_proba(X)[17])
    np.testing.assert_allclose(fit.predict_proba(far).sum(axis=1), 1)
    assert fit.predict_proba(X[:0]).shape == (0, 3)


@pytest.mark.parametrize("covariance", ["full", "tied", "diag"])
def test_the_thread_count_changes_no_bit_of_a_large_fit(covariance):
    X, found = gaussians(30_000, 12)[0], set()
    for count in (1, 3):
        with threads(count):
            fit = cf.mixture(X, 3, covariance=covariance, n_init=2, max_iter=3)
            found.add(fit.covariances.tobytes() + fit.predict_proba(X).tobytes())
    assert len(found) == 1


def test_the_parameters_are_read_only():
    with pytest.raises(ValueError, match="read-only"):
        cf.mixture(X, 3).means[0] = 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance": "diagonal"}, "choose one of auto, full, tied, diag, spherical"),
        ({"init": "best"}, "unknown init"),
        ({"init": X[:2]}, "3 means of 4 columns"),
        ({"init": X[:3, :2]}, "init has 2 columns"),
        ({"init": X[:3] * np.nan}, "init has NaN"),
        ({"init": [0, 1]}, "init has 2 values"),
        ({"init": LABELS % 2}, "init has 2 clusters"),
        ({"init": LABELS, "sample_weight": LABELS}, "2 clusters with weight"),
        ({"tol": -1}, "tol must be at least 0"),
        ({"n_init": 0}, "n_init must be at least 1"),
        ({"sample_weight": [1, 2]}, "2 sample weights for 600 rows"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        cf.mixture(X, 3, **options)


def test_a_cell_too_far_to_compute_with_is_named():
    frame = pd.DataFrame(X, columns=list("abcd"))
    frame.loc[5, "c"] = -1.7e308
    with pytest.raises(ValueError, match="row 5, column 'c'"):
        cf.mixture(frame, 3)


def test_measured_tables_are_recovered(outside_data):
    with (outside_data / "tables/index.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == "measured"]
    scores = []
    for row in rows:
        table = np.load(outside_data / f"tables/{row['name']}.npz")
        scores.append(adjusted_rand_score(cf.mixture(table["X"], int(row["k"])).labels, table["y"]))
    assert np.mean(scores) > 0.48
