import warnings

import clusterfit as cf
import numpy as np
import pytest
import reference
from cases import METRICS, blobs, cases, same_partition, simd
from clusterfit import estimators
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning

INITS = ["k-medoids++", "random", "central", "build"]
#: Those with no ties on continuous data.
SMOOTH = [options for options in METRICS if options["metric"] not in ("hamming", "chebyshev")]


def assert_consistent(case, fit, D, weights=1):
    case.assert_close(
        D[fit.medoids[fit.labels], np.arange(len(D))],
        D[fit.medoids].min(axis=0),
        scale=0.01 * D.max(),
    )
    case.assert_close(fit.loss, reference.loss(D, fit.medoids, weights), scale=0.01 * D.max())
    assert fit.labels[fit.medoids].tolist() == list(range(fit.n_clusters))
    assert np.array_equal(fit.predict(case.X), fit.labels)


@given(cases(), st.sampled_from(INITS), st.booleans(), st.sampled_from([1, 3]))
def test_no_single_swap_improves_fasterpam(case, init, weighted, n_init):
    weights = case.random.uniform(0.1, 3, len(case.X)) if weighted else np.ones(len(case.X))
    n_clusters = min(case.n_clusters - 1, len(np.unique(case.X, axis=0)))
    D = case.D
    with simd(case.level):
        fit = cf.kmedoids(
            case.X, n_clusters, init=init, n_init=n_init, sample_weight=weights, **case.options
        )
        assert_consistent(case, fit, D, weights)
    assert fit.method == "fasterpam"
    assert reference.best_single_swap(D, fit.medoids, weights) >= fit.loss * (1 - case.tolerance)


@given(cases(SMOOTH, dtypes=[np.float64], duplicates=False))
def test_alternate_matches_the_reference(case):
    start, D = case.random.permutation(len(case.X))[: case.n_clusters], case.D
    labels, medoids = reference.alternate(D, start)
    with simd(case.level):
        fit = cf.kmedoids(case.X, case.n_clusters, method="alternate", init=start, **case.options)
    assert fit.medoids.tolist() == medoids
    assert np.array_equal(fit.labels, labels)


@given(cases())
def test_alternate_ends_with_each_medoid_central(case):
    assume(len(np.unique(case.X, axis=0)) >= case.n_clusters)
    D = case.D
    with simd(case.level):
        fit = cf.kmedoids(case.X, case.n_clusters, method="alternate", n_init=2, **case.options)
        assert_consistent(case, fit, D)
    for medoid, members in zip(fit.medoids, reference.groups(fit.labels), strict=True):
        case.assert_close(
            D[medoid, members].sum(),
            D[np.ix_(members, members)].sum(axis=1).min(),
            scale=0.01 * D.max(),
        )


def test_build_is_greedy():
    X, _ = blobs(150, gap=2)
    D, chosen = reference.distances(X), []
    for _ in range(5):
        chosen.append(min(range(len(X)), key=lambda row: reference.loss(D, [*chosen, row])))
    assert cf.kmedoids(X, 5, init="build", max_iter=0).medoids.tolist() == sorted(chosen)


def test_more_runs_reach_better_optima():
    X, _ = blobs(400, gap=0)
    losses = [cf.kmedoids(X, 40, n_init=count).loss for count in (1, 11, 101)]
    assert losses[0] >= losses[1] >= losses[2]
    assert losses[0] > losses[2]


@pytest.mark.parametrize("options", METRICS, ids=str)
def test_sampled_comes_close_to_fasterpam(options):
    X = blobs(4000, 7, 6, gap=1)[0].round(0 if options["metric"] == "hamming" else 9)
    sampled, full = (
        cf.kmedoids(X, 6, method=name, n_init=3, **options) for name in ("sampled", "fasterpam")
    )
    assert sampled.method == "sampled"
    assert sampled.loss <= 1.02 * full.loss
    assert sampled.loss == pytest.approx(sampled.transform(X).min(axis=1).sum())
    assert np.array_equal(sampled.predict(X), sampled.labels)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
def test_sampled_finds_rare_distinct_rows(metric):
    X = np.zeros((50_000, 1))
    X[[7, 20_000, 49_999], 0] = 1, 2, 1e9
    fit = cf.kmedoids(X, 4, metric=metric)
    assert (fit.method, fit.loss) == ("sampled", 0)
    with pytest.raises(ValueError, match="fewer than 5 distinct rows"):
        cf.kmedoids(X, 5, metric=metric)


def test_sampled_heeds_weights():
    X, labels = blobs(9000)
    fit = cf.kmedoids(X, 2, method="sampled", sample_weight=labels < 2)
    assert same_partition(fit.labels[labels < 2], labels[labels < 2])


def test_auto_switches_above_twenty_thousand_rows():
    X, _ = blobs(20_001)
    assert cf.kmedoids(X[1:], 3).method == "fasterpam"
    assert cf.kmedoids(X, 3).method == "sampled"


def test_a_precomputed_fit_predicts_from_distances_to_its_rows():
    X, _ = blobs(90)
    fit = cf.kmedoids(reference.distances(X[:60]), 3, metric="precomputed")
    assert np.array_equal(
        fit.predict(reference.distances(X[60:], X[:60])), cf.kmedoids(X[:60], 3).predict(X[60:])
    )


def test_a_callable_metric_clusters_and_predicts():
    X, _ = blobs(40)
    fit = cf.kmedoids(X, 3, metric=lambda x, y: np.abs(x - y).sum())
    assert fit.loss == pytest.approx(cf.kmedoids(X, 3, metric="manhattan").loss)
    assert np.array_equal(fit.predict(X), fit.labels)


@pytest.mark.parametrize("method", ["fasterpam", "alternate", "sampled"])
def test_a_run_that_is_cut_short_says_so(method):
    X, _ = blobs(3000, gap=0)
    options = {"n_clusters": 20, "method": method, "init": "random", "n_init": 1}
    assert cf.kmedoids(X, **options).converged
    assert not cf.kmedoids(X, max_iter=0, **options).converged
    if method != "sampled":
        with pytest.warns(ConvergenceWarning, match="max_iter=1 stopped"):
            estimators.KMedoids(max_iter=1, **options).fit(X)


def topics(n_rows, n_columns, n_topics=20):
    random = np.random.default_rng(0)
    centers = random.normal(size=(n_topics, n_columns))
    return centers[random.integers(n_topics, size=n_rows)] + random.normal(size=(n_rows, n_columns))


def test_a_cache_that_holds_only_some_rows_changes_no_medoid():
    """512 MB hold 8,192 rows in float64, and all of these in float32."""
    X = np.round(8 * topics(8300, 84, 4))
    fits = [cf.kmedoids(X.astype(t), 4, metric="manhattan", n_init=1) for t in ("f8", "f4")]
    assert np.array_equal(fits[0].medoids, fits[1].medoids)
    assert fits[0].loss == fits[1].loss


@pytest.mark.parametrize(("n_init", "margin"), [("auto", 1.002), (1, 1.01)])
def test_sampled_comes_close_to_fasterpam_on_wide_rows(n_init, margin):
    X = topics(3000, 256).astype(np.float32)
    fit = cf.kmedoids(X, 25, metric="cosine", method="sampled", n_init=n_init)
    assert fit.loss <= margin * cf.kmedoids(X, 25, metric="cosine", n_init=8).loss
    assert fit.loss == pytest.approx(fit.transform(X).min(axis=1).sum(dtype=float), rel=1e-5)


def test_wide_rows_lose_little_by_fewer_runs():
    X = topics(1500, 384).astype(np.float32)
    assert cf.kmedoids(X, 30).loss <= 1.002 * cf.kmedoids(X, 30, n_init=20).loss


def test_swaps_on_more_rows_than_the_cache_holds_still_gain():
    """In float64 they are judged on a sample of these rows, and in float32 on all."""
    X = topics(44_000, 80, 60)
    losses = [cf.kmedoids(X.astype(t), 32, metric="cosine").loss for t in ("f8", "f4")]
    assert losses[0] == pytest.approx(losses[1], rel=0.002)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("metric", ["cosine", "euclidean", "jaccard"])
def test_texts_that_share_no_word_with_any_medoid_are_counted(form, metric):
    texts = np.eye(40)[np.append(np.arange(30) % 3, np.arange(10, 17))]
    message = "7 of 37 rows share no column with any centre"
    with pytest.warns(UserWarning, match=message):
        fit = cf.kmedoids(form(texts), 3, metric=metric)
    assert fit.n_unrelated == 7
    assert message in repr(fit)
    with warnings.catch_warnings(action="error"):
        assert cf.kmedoids(form(texts[:30]), 3, metric=metric).n_unrelated == 0


def test_a_row_that_is_nearer_to_one_medoid_is_related_to_it():
    assert cf.kmedoids([[1, 0], [1, 0], [9, 0], [9, 0], [0, 1]], 2).n_unrelated == 0
