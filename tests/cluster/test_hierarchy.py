"""Linkages are SciPy's. Where distances tie, each merge is checked against its definition."""

import clusterfit as cf
import numpy as np
import pytest
from awkward import topics
from cases import blobs, cases, same_partition, simd, threads
from clusterfit import _core as core
from clusterfit._data import as_metric, read
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster.hierarchy import cophenet, dendrogram, fcluster, is_valid_linkage, linkage
from scipy.spatial.distance import pdist, squareform

METHODS = ["ward", "average", "complete", "single"]
each_method = pytest.mark.parametrize("method", METHODS)


def assert_same_tree(found, expected, tolerance=1e-10):
    assert np.array_equal(found[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(found[:, 2], expected[:, 2], tolerance)


def assert_greedy(merges, D, method, tolerance):
    """Each merge joins a nearest pair at its distance, by the updates of Lance and Williams."""
    D, count, floor = D.astype(float), len(D), tolerance * D.max()
    np.fill_diagonal(D, np.inf)
    places, sizes = list(range(count)), np.ones(count)
    for first, second, height, size in merges:
        a, b = places[int(first)], places[int(second)]
        assert max(abs(height - D[a, b]), abs(height - D.min())) <= floor
        if method == "ward":
            squares = (sizes[a] + sizes) * D[a] ** 2 + (sizes[b] + sizes) * D[b] ** 2
            row = np.sqrt(np.abs(squares - sizes * D[a, b] ** 2) / (sizes[a] + sizes[b] + sizes))
        elif method == "average":
            row = (sizes[a] * D[a] + sizes[b] * D[b]) / (sizes[a] + sizes[b])
        else:
            row = (np.minimum if method == "single" else np.maximum)(D[a], D[b])
        D[a] = D[:, a] = row
        D[b] = D[:, b] = D[a, a] = np.inf
        sizes[a] += sizes[b]
        assert size == sizes[a]
        places.append(a)


@given(cases(most_rows=257), st.sampled_from(METHODS))
def test_each_merge_is_of_a_nearest_pair(case, method):
    options = {} if method == "ward" else case.options
    with simd(case.level):
        merges = cf.hierarchy(case.X, method, **options).linkage
    assert is_valid_linkage(merges)
    assert_greedy(merges, cf.pairwise_distances(case.X, **options), method, case.tolerance)


@pytest.mark.parametrize(
    ("method", "metric"),
    [
        *((method, "euclidean") for method in METHODS),
        *(("average", metric) for metric in ("cosine", "correlation", "sqeuclidean")),
    ],
)
@pytest.mark.parametrize("shape", [(1500, 4), (700, 20), (1200, 150)])
def test_it_is_scipys_on_any_number_of_threads(method, metric, shape):
    X, found = topics(np.random.default_rng(0), shape), []
    for count in (1, 3):
        with threads(count):
            found.append(cf.hierarchy(X, method, metric=metric).linkage)
    assert np.array_equal(*found)
    assert_same_tree(found[0], linkage(X, method, metric), 1e-7)


@each_method
@pytest.mark.parametrize("n_columns", [1, 3, 40])
def test_a_lattice_with_copies(method, n_columns):
    X = np.random.default_rng(0).integers(3, size=(200, n_columns)).astype(float)
    assert_greedy(cf.hierarchy(X, method).linkage, squareform(pdist(X)), method, 1e-10)


@each_method
def test_every_kind_of_data(method):
    X, _ = blobs(60, 4, gap=1)
    expected = linkage(X, method)
    for data, metric in [
        (pdist(X), "precomputed"),
        (squareform(pdist(X)), "precomputed"),
        (sparse.csr_array(X), "euclidean"),
        (X, lambda a, b: np.linalg.norm(a - b)),
    ]:
        assert_same_tree(cf.hierarchy(data, method, metric=metric).linkage, expected)
    for metric in ("seuclidean", "mahalanobis"):
        expected = linkage(pdist(X, metric), method)
        assert_same_tree(cf.hierarchy(X, method, metric=metric).linkage, expected)


@each_method
def test_sparse_rows_with_empty_ones_under_cosine(method):
    X = sparse.random_array((150, 60), density=0.04, format="csr", rng=0)
    D = cf.pairwise_distances(X, metric="cosine")
    merges = cf.hierarchy(X, method, metric="cosine").linkage
    assert_greedy(merges, np.sqrt(2 * D) if method == "ward" else D, method, 1e-7)


@pytest.mark.parametrize(
    ("method", "metric"), [("ward", "l2"), ("ward", "cosine"), ("average", "cosine")]
)
def test_sparse_rows_use_their_means_where_a_triangle_is_too_large(method, metric):
    X = sparse.random_array((300, 60), density=0.04, format="csr", rng=0)
    X = sparse.vstack([X, X[:20]])
    source = read(X, as_metric(metric)).source
    merges = core.hierarchy(source, method, weights=None, memory_limit=0).reshape(-1, 4)
    D = cf.pairwise_distances(X, metric=metric)
    is_chord = (method, metric) == ("ward", "cosine")
    assert_greedy(merges, np.sqrt(2 * D) if is_chord else D, method, 1e-7)


@each_method
@pytest.mark.parametrize(("factor", "offset"), [(1e-170, 0), (1e170, 0), (1, 2.0**40)])
def test_scale_and_offset_do_not_matter(method, factor, offset):
    X = blobs(80, 3, gap=1)[0] + offset - offset
    expected = linkage(X, method) * [1, 1, factor, 1]
    assert_same_tree(cf.hierarchy(X * factor + offset, method).linkage, expected)


@each_method
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "precomputed"])
def test_whole_weights_are_copies(method, metric):
    X, _ = blobs(70, 3, gap=1)
    weights = np.random.default_rng(0).integers(0, 5, len(X))
    theirs = "sqeuclidean" if metric == "sqeuclidean" and method != "ward" else "euclidean"
    expected = squareform(cophenet(linkage(X.repeat(weights, axis=0), method, theirs)))
    data = pdist(X) if metric == "precomputed" else X
    tree = cf.hierarchy(data, method, metric=metric, sample_weight=weights)
    found, rows = squareform(cophenet(tree.linkage)), np.arange(len(X)).repeat(weights)
    np.testing.assert_allclose(found[np.ix_(rows, rows)], expected, 1e-10)
    nearest = rows[cf.pairwise_distances(X, X[rows]).argmin(axis=1)]
    assert not found[np.arange(len(X)), nearest].any()


@pytest.mark.parametrize("method", ["ward", "single"])
def test_many_copies_merge_at_once(method):
    # One merge a round would take minutes.
    tree = cf.hierarchy(np.tile([[0.0], [1.0]], (100_000, 1)), method)
    assert np.array_equal(tree.cut(distance=0), np.arange(200_000) % 2)


def test_cuts_are_scipys_and_it_draws():
    tree = cf.hierarchy(blobs(50, gap=2)[0])
    for n_clusters in range(1, 51):
        labels = tree.cut(n_clusters)
        assert same_partition(labels, fcluster(tree.linkage, n_clusters, "maxclust"))
        assert list(dict.fromkeys(labels)) == list(range(n_clusters))
    for distance in (0, *tree.linkage[::7, 2], np.inf):
        expected = fcluster(tree.linkage, distance, "distance")
        assert same_partition(tree.cut(distance=distance), expected)
    assert sorted(dendrogram(tree.linkage, no_plot=True)["leaves"]) == list(range(50))


@each_method
def test_one_row(method):
    tree = cf.hierarchy([[3.0]], method)
    assert (tree.linkage.shape, tree.cut(1).tolist()) == ((0, 4), [0])


def test_what_cannot_be_done_is_named():
    tree = cf.hierarchy([[0], [1], [2]])
    for call, error, message in [
        (tree.cut, TypeError, "either n_clusters or distance"),
        (lambda: tree.cut(2, distance=1), TypeError, "either n_clusters or distance"),
        (lambda: tree.cut(4), ValueError, "cannot form 4 clusters from 3 rows"),
        (lambda: tree.cut(distance=np.nan), ValueError, "distance must be at least 0"),
        (lambda: cf.hierarchy([[0], [1]], "median"), ValueError, "unknown method"),
        (lambda: cf.hierarchy([[0], [1]], metric="l1"), ValueError, "straight-line distances"),
        (lambda: cf.hierarchy(np.zeros((5_000_000, 1)), "complete"), MemoryError, "no triangle"),
    ]:
        with pytest.raises(error, match=message):
            call()
