"""The shortcuts of the silhouette, on tables that are large enough to take them."""

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
import reference
from cases import LEVELS, TOLERANCES, simd, threads
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist


def overlapping(random, labels, n_columns):
    stretch = random.normal(size=(n_columns, n_columns)) / np.arange(1, n_columns + 1)[:, None]
    centers = random.normal(size=(labels.max() + 1, n_columns))
    return (centers[labels] + random.standard_t(4, (len(labels), n_columns))) @ stretch


def nested(random, labels, n_columns):
    """Shells about one centre, so that means say nothing."""
    directions = random.normal(size=(len(labels), n_columns))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True) * 1.3 ** labels[:, None]


def needles(random, labels, n_columns):
    """Clusters of two points each, with uneven shares, for which the lower bound is reached."""
    ends = random.normal(size=(labels.max() + 1, n_columns))
    far = random.random(len(labels)) < random.random(len(ends))[labels] ** 2
    return ends[np.where(far, random.permutation(len(ends))[labels], labels)]


def tight(random, labels, n_columns):
    """Spreads from none to ordinary, far below the distances between clusters."""
    spreads = np.append(0, 10 ** random.uniform(-5, 0, labels.max()))
    centers = 10 * random.normal(size=(len(spreads), n_columns))
    return centers[labels] + spreads[labels, None] * random.normal(size=(len(labels), n_columns))


def with_outliers(random, labels, n_columns):
    X = overlapping(random, labels, n_columns).round(1)
    X[random.integers(len(X), size=3)] *= [[30], [1e3], [1e7]]
    return X


def unrelated(random, labels, n_columns):
    return random.normal(size=(len(labels), n_columns))


SHAPES = [overlapping, nested, needles, tight, with_outliers, unrelated]
#: Each kernel, and each way to bound a cluster's spectrum.
EUCLIDEAN = [(900, 1), (1300, 3), (700, 12), (1000, 50), (700, 130)]
WEIGHTS = {
    "none": lambda random, count: np.ones(count),
    "whole": lambda random, count: random.integers(0, 4, count).astype(float),
    "far apart": lambda random, count: 10.0 ** random.choice([-12, 0], count, p=[0.99, 0.01]),
    "any": lambda random, count: 10.0 ** random.uniform(-60, 3, count),
}


@st.composite
def tables(draw, shape, sizes):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    (n_rows, n_columns), n_clusters = random.choice(sizes), random.choice([2, 3, 5, 9, 25])
    labels = random.choice(n_clusters, n_rows, p=random.dirichlet(np.ones(n_clusters)))
    labels[:n_clusters] = np.arange(n_clusters)
    dtype = random.choice(list(TOLERANCES))
    offset, scale = [(0, 1), (1e3, 1), (0, 1e-12), (3, 1e9)][random.integers(4)]
    X = ((shape(random, labels, n_columns) + offset) * scale).astype(dtype)
    weights = WEIGHTS[random.choice(list(WEIGHTS))](random, n_rows)
    weights[:2] = 1
    return X, labels, weights, random.choice(LEVELS)


def check(X, labels, weights, level, metric, **options):
    with simd(level):
        found = cf.silhouette(X, labels, metric=metric, sample_weight=weights, **options)
    D = cdist(X, X, metric)
    within, means = reference.weighted_silhouette(D, labels, weights)
    rows, tolerance = np.flatnonzero(~np.isnan(found.values)), TOLERANCES[X.dtype]
    assert len(rows) == min(options.get("sample_size", len(X)), len(X))
    means[np.arange(len(X)), labels] = np.nan
    nearest = np.nanmin(means, axis=1)[rows]
    np.testing.assert_allclose(found.within[rows], within[rows], rtol=tolerance)
    np.testing.assert_allclose(found.nearest[rows], nearest, rtol=tolerance)
    np.testing.assert_allclose(means[rows, found.neighbor[rows]], nearest, rtol=tolerance)


FEWER = settings(max_examples=max(settings().max_examples // 4, 1))


@pytest.mark.parametrize("shape", SHAPES)
@FEWER
@given(data=st.data())
def test_euclidean_silhouettes_match_the_reference(shape, data):
    sample = data.draw(st.sampled_from([{}, {}, {"sample_size": 300}]))
    check(*data.draw(tables(shape, EUCLIDEAN)), "euclidean", **sample)


@pytest.mark.parametrize("shape", [overlapping, tight, with_outliers])
@FEWER
@given(data=st.data())
def test_manhattan_silhouettes_match_the_reference(shape, data):
    check(*data.draw(tables(shape, [(600, 1), (1100, 2), (1200, 5)])), "cityblock")


@pytest.mark.parametrize(
    "options", [{"metric": "chebyshev"}, {"metric": "minkowski", "p": 0.5}, {"metric": "euclidean"}]
)
def test_one_long_column_has_the_silhouettes_of_its_levels(options):
    """All pairs of so many rows would take minutes, and the sort splits them between threads."""
    random = np.random.default_rng(0)
    levels, clusters = 1e9 + random.random((200, 1)), np.arange(200) % 6
    rows = random.integers(200, size=200_000)
    expected = cf.silhouette_samples(levels, clusters, sample_weight=np.bincount(rows))
    found = cf.silhouette_samples(levels[rows], clusters[rows], **options)
    np.testing.assert_allclose(found, expected[rows], atol=1e-10)


@pytest.mark.parametrize(
    ("options", "change"),
    [
        ({"metric": "minkowski", "p": 1, "w": [3, 0, 0.5]}, lambda X: X),
        ({"metric": "minkowski", "p": 3, "w": [5]}, lambda X: X[:, :1]),
        ({"metric": "seuclidean"}, lambda X: X[:, :1]),
        ({"metric": "canberra"}, lambda X: X[:, :1]),
        ({"metric": "gower", "w": [3, 1, 0.5]}, lambda X: X),
        ({"metric": "gower"}, lambda X: np.where((X > 2) & [True, False, False], np.nan, X)),
        ({"metric": "gower"}, lambda X: pd.DataFrame(X.round()).astype({0: "category"})),
    ],
)
def test_sorted_columns_serve_only_sums_of_absolute_differences(options, change):
    labels = np.arange(1200) % 3
    X = change(overlapping(np.random.default_rng(0), labels, 3))
    _, within, _ = reference.silhouette(cf.pairwise_distances(X, **options), labels)
    np.testing.assert_allclose(cf.silhouette(X, labels, **options).within, within, rtol=1e-10)


def test_manhattan_medoids_of_large_clusters_match_the_reference():
    random = np.random.default_rng(0)
    labels = np.arange(2400) % 2
    X = overlapping(random, labels, 3)
    expected = reference.davies_bouldin_by_medoids(cdist(X, X, "cityblock"), labels)
    assert cf.davies_bouldin_score(X, labels, metric="manhattan") == pytest.approx(expected, 1e-10)


@pytest.mark.parametrize(("n_columns", "metric"), [(3, "l2"), (64, "l2"), (3, "manhattan")])
def test_shortcuts_give_the_same_bits_on_any_number_of_threads(n_columns, metric):
    labels = np.arange(5000) % 7
    X, found = overlapping(np.random.default_rng(0), labels, n_columns), []
    for count in (1, 3):
        with threads(count):
            found.append(cf.silhouette_samples(X, labels, metric=metric))
    assert np.array_equal(*found)
