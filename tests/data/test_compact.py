"""Flags and 8-bit integers are compared as they are, with the results that floats give."""

import pickle
import tracemalloc
from fractions import Fraction

import clusterfit as cf
import numpy as np
import pytest
from cases import LEVELS, simd
from numpy.testing import assert_allclose, assert_array_equal

EXACT = ["euclidean", "sqeuclidean", "manhattan", "hamming", "jaccard", "dice"]
TYPES = [bool, np.uint8, np.int8]


def table(dtype, n_rows, n_columns, seed=0):
    """Four groups, with many zeros and both ends of the type's range."""
    random = np.random.default_rng(seed)
    shares = random.random((4, n_columns))[random.integers(4, size=n_rows)]
    values = random.integers(256, size=shares.shape) * (random.random(shares.shape) < shares)
    values[:, 0] |= 1
    return values.astype(dtype)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("metric", [*EXACT, "cosine"])
def test_distances_are_those_of_floats(metric, dtype, level):
    shapes = [(37, 45, 1), (1, 700, 63), (5, 300, 64), (300, 3, 65), (70, 33, 200), (1, 1, 40)]
    shapes += [(1, 75, 64), (1, 300, 100), (90, 1, 777)]
    for n_rows, n_others, n_columns in shapes:
        X, Y = table(dtype, n_rows, n_columns), table(dtype, n_others, n_columns, seed=1)
        for tables in ([X, Y], [Y]):
            with simd(level):
                found = cf.pairwise_distances(*tables, metric=metric)
            expected = cf.pairwise_distances(*(T.astype(float) for T in tables), metric=metric)
            assert found.dtype == np.float64
            assert_allclose(found, expected, rtol=1e-13 * (metric == "cosine"), atol=1e-30)


@pytest.mark.parametrize("n_columns", [2**16, 2**16 + 1, 300_000])
@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_the_largest_sums_do_not_overflow(dtype, n_columns):
    X = np.array([[np.iinfo(dtype).min], [np.iinfo(dtype).max]] * 2, dtype).repeat(n_columns, 1)
    found = cf.pairwise_distances(X, metric="sqeuclidean")
    assert found[1].tolist() == [255**2 * n_columns, 0] * 2


def test_the_cosines_of_long_rows_keep_their_digits_at_small_angles():
    X = np.full((3, 50_000), 254, np.uint8)
    X[1, 0], X[2] = 253, 127
    (first, product), (_, second) = (X[:2].astype(object) @ X[:2].astype(object).T).tolist()
    sine_squared = float(1 - Fraction(product**2, first * second))
    found = cf.pairwise_distances(X, metric="cosine")[0]
    assert_allclose(found, [0, sine_squared / (1 + np.sqrt(1 - sine_squared)), 0], rtol=1e-14)


@pytest.mark.parametrize("n_rows", [2, 900])
def test_an_empty_row_has_no_cosine(n_rows):
    Y = table(np.uint8, n_rows, 40)
    Y[-1] = 0
    with pytest.raises(ValueError, match=f"row {n_rows - 1} of Y is all zero"):
        cf.pairwise_distances(Y[:1], Y, "cosine")


@pytest.mark.parametrize("other", [bool, np.int8, np.float32, np.float64])
@pytest.mark.parametrize("shift", [0, 0.5])
def test_tables_of_two_types(other, shift):
    X, Y = table(np.uint8, 50, 40), (table(np.uint8, 9, 40, seed=1) + shift).astype(np.uint8)
    Y = Y.astype(other) + other(shift)
    expected = cf.pairwise_distances(X.astype(float), Y.astype(float))
    assert_array_equal(cf.pairwise_distances(X, Y), expected)
    assert_array_equal(cf.pairwise_distances(Y, X), expected.T)


def test_any_layout():
    X = table(np.int8, 60, 90)
    for view in (np.asfortranarray(X), X[::-2, ::2], X.view(bool)):
        assert_array_equal(cf.pairwise_distances(view), cf.pairwise_distances(view.astype(float)))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("metric", [*EXACT, "cosine"])
def test_fits_are_those_of_floats(metric, dtype, tmp_path):
    X, new = table(dtype, 260, 150), table(dtype, 30, 150, seed=1)

    def outcomes(X, new):
        medoids = cf.kmedoids(X, 7, metric=metric)
        cf.hdbscan(X, metric=metric).save(tmp_path / "dense")
        dense = cf.load(tmp_path / "dense")
        graph = cf.neighbors(X, 5, metric=metric)
        return [
            *(
                medoids.labels,
                medoids.transform(new),
                medoids.predict(X),
                medoids.predict(new + 0.25),
            ),
            *(medoids.novelty(new), dense.labels, dense.predict(new), dense.novelty(new)),
            *(
                graph.indices,
                graph.distances,
                cf.neighbors(X, 3, queries=new, metric=metric).indices,
            ),
            cf.communities(pickle.loads(pickle.dumps(graph)), metric=metric).predict(new),
            cf.silhouette_samples(X, medoids.labels, metric=metric),
        ]

    for found, expected in zip(outcomes(X, new), outcomes(X * 1.0, new * 1.0), strict=True):
        assert_allclose(found, expected, rtol=1e-12, atol=1e-14)


def test_means_label_compact_rows():
    X = table(np.uint8, 9000, 300)
    fit = cf.kmeans(X, 5, n_init=1)
    assert_array_equal(fit.predict(X), fit.labels)
    assert_array_equal(fit.transform(X[:50]), fit.transform(X[:50].astype(float)))


@pytest.mark.parametrize(
    ("dtype", "call"),
    [
        (bool, lambda X: cf.pairwise_distances(X[:2], X, "jaccard")),
        (np.int8, lambda X: cf.pairwise_distances(X, X[:2], "cosine")),
        (bool, lambda X: cf.silhouette_score(X, np.arange(len(X)) % 3, metric="hamming")),
        (bool, lambda X: cf.neighbors(X, 2, queries=X[:5], metric="dice")),
        (np.uint8, lambda X: cf.neighbors(X, 2)),
        (bool, lambda X: cf.kmedoids(X, 3, metric="hamming", n_init=1)),
    ],
)
def test_no_copy_in_floats_is_made(dtype, call):
    X = table(dtype, 3000, 512)
    call(X[:40])
    tracemalloc.start()
    try:
        call(X)
        assert tracemalloc.get_traced_memory()[1] < 4 * X.nbytes
    finally:
        tracemalloc.stop()
