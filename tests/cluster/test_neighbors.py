"""Neighbours are those of a stable sort of `pairwise_distances`, which skips no pair."""

import io
import sys
import time

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from awkward import KINDS
from cases import LEVELS, blobs, cases, simd, threads
from hypothesis import given
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import squareform


def assert_brute_force(X, n_neighbors, queries=None, **options):
    found = cf.neighbors(X, n_neighbors, queries=queries, **options)
    if queries is None:
        D = cf.pairwise_distances(X, **options)
        np.fill_diagonal(D, np.inf)
    else:
        D = cf.pairwise_distances(queries, X, **options)
    assert np.array_equal(found.indices, D.argsort(axis=1, kind="stable")[:, :n_neighbors])
    assert np.array_equal(found.distances, np.take_along_axis(D, found.indices, axis=1))
    assert found.distances.dtype == D.dtype


@given(cases())
def test_neighbours_are_those_of_brute_force(case):
    n_neighbors = min(case.random.choice([1, 2, 15, 40, 1000]), len(case.X) - 1)
    with simd(case.level):
        assert_brute_force(case.X, n_neighbors, **case.options)
        queries = case.X[case.random.integers(len(case.X), size=150)]
        # Gower's ranges would change with new values.
        queries[::2] += case.options["metric"] != "gower"
        assert_brute_force(case.X, n_neighbors + 1, queries, **case.options)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("tiny", "huge")])
@pytest.mark.parametrize(
    ("n_columns", "dtype"), [(3, np.float32), (300, np.float32), (200, np.float64)]
)
def test_neither_the_tree_nor_the_screen_changes_a_bit(level, kind, n_columns, dtype):
    X = KINDS[kind](np.random.default_rng(0), (1100, n_columns)).astype(dtype)
    with simd(level):
        assert_brute_force(X, 3)
        assert_brute_force(X[:900], 1, X[850:])


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "haversine"},
        {"metric": "chebyshev"},
        {"metric": "minkowski", "p": 0.7},
        {"metric": "minkowski", "p": 3, "w": [2, 0.1]},
        {"metric": "seuclidean"},
        {"metric": "mahalanobis"},
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("spread", [1, 1e-6])
def test_boxes_bound_the_other_norms_and_the_sphere(options, dtype, spread):
    X = (0.3 + spread * np.random.default_rng(0).uniform(-1, 1, (900, 2)).round(2)).astype(dtype)
    assert_brute_force(X, 7, **options)


@pytest.mark.parametrize("factor", [1e-170, 1e170])
@pytest.mark.parametrize("n_columns", [2, 200])
def test_any_magnitude(factor, n_columns):
    X, _ = blobs(1100, n_columns, gap=1)
    found, expected = cf.neighbors(X * factor, 4), cf.neighbors(X, 4)
    assert np.array_equal(found.indices, expected.indices)
    np.testing.assert_allclose(found.distances / factor, expected.distances, 1e-12)


@pytest.mark.parametrize("n_columns", [2, 9])
def test_a_deep_tree_agrees_with_scipy_on_any_number_of_threads(n_columns):
    X, _ = blobs(12_000, n_columns, 20, gap=1)
    for count in (1, 3):
        with threads(count):
            found = cf.neighbors(X, 5)
        assert np.array_equal(found.indices[::20], KDTree(X).query(X[::20], 6)[1][:, 1:])


def test_many_copies_do_not_meet_each_other():
    # They would take minutes if each were compared with all.
    X = np.tile([[0.0, 0], [1, 0]], (300_000, 1))
    assert cf.neighbors(X, 2).indices[[0, 1, 2, -1]].tolist() == [[2, 4], [3, 5], [0, 4], [1, 3]]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "jaccard"])
def test_sparse_rows_with_empty_ones(metric):
    X = sparse.random_array((600, 300), density=0.01, format="csr", rng=0)
    assert (np.diff(X.indptr) == 0).any()
    assert_brute_force(X, 6, metric=metric)
    assert_brute_force(X[:400], 6, X[350:], metric=metric)


def test_a_matrix_and_a_function_give_what_their_metric_does():
    X = blobs(70, 3, gap=1)[0].round()
    expected, D = cf.neighbors(X, 5, metric="l1"), cf.pairwise_distances(X, metric="l1")
    among = cf.neighbors(X, 5, queries=X[:9], metric="l1")
    for data, queries, metric in [
        (D, D[:9], "precomputed"),
        (squareform(D), D[:9], "precomputed"),
        (X, X[:9], lambda a, b: np.abs(a - b).sum()),
    ]:
        for found, right in [
            (cf.neighbors(data, 5, metric=metric), expected),
            (cf.neighbors(data, 5, queries=queries, metric=metric), among),
        ]:
            assert np.array_equal(found.indices, right.indices)
            assert np.array_equal(found.distances, right.distances)


def test_queries_are_matched_by_name():
    frame = pd.DataFrame({"a": [0.0, 5, 9], "b": [9.0, 5, 0]})
    assert cf.neighbors(frame, 1, queries=frame[["b", "a"]]).indices.ravel().tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_neighbors": 3}, "cannot find 3 neighbours among 2 other rows"),
        ({"n_neighbors": 10**9}, "among 2 other rows"),
        ({"n_neighbors": 4, "queries": [[0]]}, "cannot find 4 neighbours among 3 rows"),
        ({"n_neighbors": 0}, "n_neighbors must be at least 1"),
        ({"n_neighbors": 1, "queries": [[0], [np.nan]]}, "queries has NaN at row 1"),
        ({"n_neighbors": 1, "queries": [[0, 1]]}, "queries has 2 columns"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        cf.neighbors([[0], [1], [2]], **arguments)


def test_a_result_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match="GiB"):
        cf.neighbors(np.zeros((1_000_000, 1)), 999_999)


def test_a_bar_names_the_stage(monkeypatch):
    def waits_for_the_bar(first, second):
        # A call that ends before the bar's first update would show no name.
        if "neighbours" not in sys.stderr.getvalue():
            time.sleep(0.0001)
        return abs(first[0] - second[0])

    monkeypatch.setattr(sys, "stderr", io.StringIO())
    cf.neighbors(np.arange(300.0)[:, None], 1, metric=waits_for_the_bar, progress=True)
    assert "neighbours" in sys.stderr.getvalue()
