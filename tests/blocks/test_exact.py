"""What is exact on all rows gives the result that it gives in memory."""

import clusterfit as cf
import dask.array as da
import numpy as np
import pytest
from blocked import BLOCKED, chunked, frame, ragged
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(0)
LABELS = np.sort(RANDOM.integers(0, 5, 6000))
X = RANDOM.normal(size=(6000, 4)) + 2 * RANDOM.normal(size=(5, 4))[LABELS]
#: A whole chunk has no weight.
WEIGHTS = RANDOM.choice([0, 0.25, 1, 3], 6000) * (np.arange(6000) // 700 != 2)
START = X[::1200]


def assert_same_kmeans(found, expected, tolerance=1e-10):
    assert_allclose(found.centers, expected.centers, rtol=tolerance, atol=tolerance)
    assert found.centers.dtype == expected.centers.dtype
    assert found.inertia == pytest.approx(expected.inertia, rel=tolerance)
    assert (found.n_iter, found.converged) == (expected.n_iter, expected.converged)
    assert_array_equal(found.labels, expected.labels)


@pytest.mark.parametrize("container", BLOCKED)
def test_kmeans_in_each_container(container):
    hold = BLOCKED[container]
    found = cf.kmeans(hold(X), 5, init=START, sample_weight=hold(WEIGHTS), max_iter=4)
    assert_same_kmeans(found, cf.kmeans(X, 5, init=START, sample_weight=WEIGHTS, max_iter=4))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tol": 1e-3},
        {"max_iter": 1},
        {"metric": "cosine"},
        {"metric": "cosine", "sample_weight": WEIGHTS, "tol": 1e-3},
        {"init": [5999, 0, 3000, 7, 8]},
        {"init": np.vstack([START[:3], START[:1], START[:1] + 1000]), "max_iter": 3},
    ],
    ids=["plain", "tol", "one step", "spherical", "weighted", "row numbers", "empty clusters"],
)
def test_kmeans_from_the_same_centres(options):
    options = {"init": START} | options
    assert_same_kmeans(cf.kmeans(chunked(X), 5, **options), cf.kmeans(X, 5, **options))


@pytest.mark.parametrize(
    ("table", "tolerance"),
    [(X.astype(np.float32), 1e-5), (X + 1e9, 1e-7), ((X * 10).astype(np.int16), 1e-10)],
    ids=["float32", "offset", "integers"],
)
def test_kmeans_keeps_its_digits(table, tolerance):
    found, expected = (cf.kmeans(data, 5, init=table[::1200]) for data in (chunked(table), table))
    assert_same_kmeans(found, expected, tolerance)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_seeded_kmeans_reaches_the_loss_in_memory(weights):
    found, expected = (cf.kmeans(data, 5, sample_weight=weights) for data in (chunked(X), X))
    assert found.inertia < 1.002 * expected.inertia
    squares = np.square(X - found.centers[np.asarray(found.labels)]).sum(axis=1)
    assert found.inertia == pytest.approx(squares.sum() if weights is None else squares @ weights)
    assert found.is_novel(X).mean() < 0.05


def test_seeded_kmeans_keeps_the_centres_of_a_long_tail(monkeypatch):
    # Only a sample of this size is sampled again by the fit on it.
    monkeypatch.setattr("clusterfit._input.blocks.BLOCK_VALUES", 2**19)
    table = np.random.default_rng(0).lognormal(0, 2, (200_000, 8))
    best = cf.kmeans(table, 11, n_init=5, tol=0).inertia
    for seed in range(4):
        assert cf.kmeans(da.from_array(table, 50_000), 11, random_state=seed).inertia < 1.02 * best


def test_kmeans_finds_the_distinct_rows_that_a_sample_lacks():
    table = np.repeat([[0.0], [2.0]], 20_000, axis=0)
    table[12_345] = 1
    assert cf.kmeans(chunked(table), 3).inertia == 0
    with pytest.raises(ValueError, match="fewer than 4 distinct rows"):
        cf.kmeans(chunked(table), 4)


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize(
    ("weights", "start"),
    [(None, {"init": START, "max_iter": 3}), (WEIGHTS, {"init": LABELS, "tol": 1e-3})],
    ids=["from means", "from labels"],
)
def test_the_steps_of_a_mixture(covariance, weights, start):
    options, table = {"covariance": covariance, "sample_weight": weights} | start, X
    found, expected = (cf.mixture(data, 5, **options) for data in (ragged(table), table))
    assert (found.n_iter, found.converged) == (expected.n_iter, expected.converged)
    # The ridge on the variances is a millionth of a unit that is measured on the sample.
    for name in ("weights", "means", "covariances"):
        assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-5)
    assert found.bic == pytest.approx(expected.bic, rel=1e-7)
    likelihood = np.average(found.score_samples(table), weights=weights)
    assert found.mean_log_likelihood == pytest.approx(likelihood, rel=1e-12)
    assert_array_equal(found.labels, found.predict(table))


def test_a_mixture_sees_a_column_that_is_constant_in_the_sample():
    table = np.column_stack([X, np.arange(6000) == 4321])
    found = cf.mixture(chunked(table), 1, covariance="diag")
    assert_allclose(found.means[0], table.mean(axis=0))


INDICES = {
    "calinski_harabasz": cf.calinski_harabasz_score,
    "davies_bouldin": cf.davies_bouldin_score,
    "silhouette": lambda *data, **options: cf.silhouette_score(
        *data, metric="sqeuclidean", **options
    ),
}


@pytest.mark.parametrize("container", BLOCKED)
@pytest.mark.parametrize("index", INDICES)
def test_an_index_in_each_container(index, container):
    hold, score = BLOCKED[container], INDICES[index]
    found = score(hold(X), ragged(LABELS), sample_weight=hold(WEIGHTS))
    assert found == pytest.approx(score(X, LABELS, sample_weight=WEIGHTS), rel=1e-11)


@pytest.mark.parametrize("index", INDICES)
def test_an_index_with_text_labels_ignored_gaps_and_an_offset(index):
    table = np.where(LABELS[:, None] == 2, np.nan, X + 1e8)
    names, score = np.array(list("edcba"))[LABELS], INDICES[index]
    expected = score(table, names, ignore_label="c")
    for labels in (names, names.tolist(), frame(names)):
        assert score(chunked(table), labels, ignore_label="c") == pytest.approx(expected, rel=1e-8)


def test_many_labelings():
    labelings, options = [LABELS, LABELS % 2], {"indices": ["davies_bouldin", "calinski_harabasz"]}
    found, expected = (cf.score_labelings(data, labelings, **options) for data in (chunked(X), X))
    assert_allclose(list(found.values()), list(expected.values()))


def assert_same_silhouettes(found, expected):
    for name in ("values", "within", "nearest", "score", "cluster_scores", "standard_error"):
        assert_allclose(np.asarray(getattr(found, name)), getattr(expected, name), atol=1e-10)
    assert_array_equal(found.neighbor, expected.neighbor)
    assert_array_equal(found.clusters, expected.clusters)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "sqeuclidean"},
        {"metric": "cosine", "include_self": True},
        {"metric": "correlation", "ignore_label": 10},
        {"metric": "sqeuclidean", "sample_weight": np.append([1, 3], WEIGHTS[2:])},
        {"metric": "euclidean", "sample_size": 300},
        {"metric": "manhattan", "sample_size": 300, "ignore_label": [0, 30]},
    ],
    ids=lambda options: " ".join(options),
)
def test_each_silhouette(options):
    labels = np.append([77, 78], 10 * LABELS[2:])
    found, expected = (cf.silhouette(data, labels, **options) for data in (ragged(X), X))
    assert_same_silhouettes(found, expected)


def test_a_weighted_sample_is_scored_against_all_rows():
    found = cf.silhouette(chunked(X), LABELS, sample_weight=chunked(WEIGHTS), sample_size=500)
    values, exact = np.asarray(found.values), cf.silhouette(X, LABELS, sample_weight=WEIGHTS)
    scored = ~np.isnan(values)
    assert WEIGHTS[scored].all()
    assert_allclose(values[scored], exact.values[scored], atol=1e-10)
    assert abs(found.score - exact.score) < 3 * found.standard_error < 0.05


@pytest.mark.parametrize("container", ["ragged", "frame", "h5py"])
def test_errors_name_the_row_among_all(container):
    hold, holed, weights = BLOCKED[container], X.copy(), WEIGHTS.copy()
    holed[4321, 2], weights[5432] = np.nan, -1
    for call in (
        lambda data: cf.kmeans(data, 5),
        lambda data: cf.mixture(data, 2),
        lambda data: cf.kmedoids(data, 2, n_init=1),
        lambda data: cf.davies_bouldin_score(data, LABELS),
        lambda data: cf.silhouette_score(data, LABELS, sample_size=10),
    ):
        with pytest.raises(ValueError, match=r"NaN at row 4321, column (2|'x2')"):
            call(hold(holed))
    with pytest.raises(ValueError, match="weight of row 5432 is -1"):
        cf.kmeans(hold(X), 5, sample_weight=weights)
    with pytest.raises(ValueError, match="all sample weights are zero"):
        cf.kmeans(hold(X), 5, sample_weight=0 * WEIGHTS)
    with pytest.raises(ValueError, match="got 5999 labels for 6000 rows"):
        cf.calinski_harabasz_score(hold(X), LABELS[1:])
    with pytest.raises(ValueError, match="at least 2 clusters"):
        cf.calinski_harabasz_score(hold(X), 0 * LABELS)
