"""The screen never changes a result. `pairwise_distances` does not screen, and is the judge."""

import clusterfit as cf
import numpy as np
import pytest
from awkward import KINDS, N_ANCHORS, topics
from cases import LEVELS, simd, threads

#: Enough for the screen to be chosen; in float64, at every level.
N_ROWS, N_CLUSTERS = 520, N_ANCHORS


@pytest.fixture(params=LEVELS)
def level(request):
    with simd(request.param):
        yield


@pytest.fixture(params=[(np.float32, 131), (np.float64, 96)], ids=["float32", "float64"])
def form(request):
    return request.param


@pytest.fixture(params=KINDS)
def X(request, form):
    return KINDS[request.param](np.random.default_rng(0), (N_ROWS, form[1])).astype(form[0])


def nearest(X, centers, metric="sqeuclidean"):
    # A power of two changes no digit, and keeps the squares in range.
    scale = X.dtype.type(2.0 ** -np.frexp(np.abs(centers).max())[1])
    return cf.pairwise_distances(X * scale, centers * scale, metric).argmin(axis=1)


@pytest.mark.usefixtures("level")
@pytest.mark.parametrize("max_iter", [1, 300])
def test_lloyd_gives_every_row_its_nearest_centre(X, max_iter):
    fit = cf.kmeans(X, N_CLUSTERS, init=range(N_CLUSTERS), max_iter=max_iter)
    assert np.array_equal(fit.labels, nearest(X, fit.centers))


@pytest.mark.usefixtures("level")
@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean", "cosine"])
def test_predict_gives_every_row_its_nearest_medoid(X, metric):
    fit = cf.kmedoids(X[:N_CLUSTERS], N_CLUSTERS, metric=metric)
    expected = nearest(X, X[fit.medoids], metric)
    assert np.array_equal(fit.predict(X), expected)
    assert [fit.predict(row[None])[0] for row in X[-3:]] == expected[-3:].tolist()


@pytest.mark.usefixtures("level")
@pytest.mark.parametrize("n_clusters", [3, 200])
def test_dunn_finds_both_extreme_pairs(X, n_clusters):
    labels = cf.kmeans(X, n_clusters, init=range(n_clusters), max_iter=1).labels.copy()
    labels[-5:] = -1
    D, same = cf.pairwise_distances(X[:-5]), labels[:-5, None] == labels[:-5]
    expected = float(D[~same].min()) / float(D[same].max())
    found = cf.dunn_score(X, labels, ignore_label=-1)
    assert found == pytest.approx(expected, rel=4 * float(np.finfo(X.dtype).eps), abs=0)


@pytest.mark.usefixtures("level")
@pytest.mark.parametrize("largest_code", [90, 127])
def test_rounding_errors_that_all_point_one_way_reach_the_bound_and_no_further(form, largest_code):
    """The step is then 1. A row at 0.49 is rounded onto one centre, and is nearer the other."""
    spikes = largest_code * np.eye(40, form[1])
    signs = np.random.default_rng(0).choice([-1, 1], size=spikes.shape) * (spikes == 0)
    # With their opposites, so that the origin stays at zero.
    centers = np.stack([spikes, spikes + 0.97 * signs] * 2, axis=1) * np.c_[[1, 1, -1, -1]]
    fit = cf.kmedoids(centers.reshape(160, -1).astype(form[0]), 160)
    rows = (spikes + 0.49 * signs).astype(form[0])
    assert fit.predict(rows).tolist() == list(range(1, 160, 4))


def test_more_centres_than_bounds_or_survivors_have_room_for(form):
    X = KINDS["two far groups"](np.random.default_rng(0), (2600, 48)).astype(form[0])
    X[:, 0] += 1e6 * (np.arange(len(X)) % 20 == 0)
    for values in (X, topics(np.random.default_rng(0), X.shape).astype(X.dtype)):
        fit = cf.kmeans(values, 1200, init=range(1200), max_iter=3)
        assert np.array_equal(fit.labels, nearest(values, fit.centers))


def test_a_far_row_or_centre_changes_no_other_label(form):
    X = topics(np.random.default_rng(0), (N_ROWS, form[1])).astype(form[0])
    start = np.vstack([X[1:N_CLUSTERS], np.full_like(X[:1], 1e36)])
    fit = cf.kmeans(X, N_CLUSTERS, init=start)
    assert np.array_equal(fit.labels, nearest(X, fit.centers))
    assert np.array_equal(fit.predict(np.vstack([start[-1:], X]))[1:], fit.labels)


@pytest.mark.usefixtures("level")
def test_bounds_hold_over_a_long_run(form):
    X = np.random.default_rng(0).normal(size=(3000, form[1])).astype(form[0])
    X *= np.arange(1, form[1] + 1) ** -1.0
    fit = cf.kmeans(X, 64, init=range(64))
    assert fit.n_iter > 20
    assert np.array_equal(fit.labels, nearest(X, fit.centers))
    for max_iter in range(3, 20, 4):
        fit = cf.kmeans(X, 64, init=range(64), max_iter=max_iter)
        assert np.array_equal(fit.labels, nearest(X, fit.centers))


def test_threads_change_no_bit():
    X = topics(np.random.default_rng(0), (3000, 100)).astype(np.float32)
    fits = []
    for count in (1, 3):
        with threads(count):
            fits.append(cf.kmeans(X, N_CLUSTERS))
    assert np.array_equal(fits[0].centers, fits[1].centers)
