"""DBCV against its definition, on the whole matrix."""

import clusterfit as cf
import numpy as np
import pytest
from cases import blobs, cases, simd
from hypothesis import given
from scipy.special import logsumexp
from sklearn.datasets import make_circles


def by_definition(D, labels, dimension):
    cores, clusters = np.zeros(len(D)), []
    for label in np.flatnonzero(np.bincount(labels) > 1):
        rows = np.flatnonzero(labels == label)
        within = D[np.ix_(rows, rows)]
        logarithms = -dimension * np.log(np.where(within > 0, within, np.inf))
        cores[rows] = np.exp((np.log(len(rows) - 1) - logsumexp(logarithms, axis=1)) / dimension)
        clusters.append(rows[np.argsort(cores[rows], kind="stable")])
    reachability = np.maximum(D, np.maximum.outer(cores, cores))
    skeletons = [skeleton(reachability, rows) for rows in clusters]
    total = 0
    for rows, (inner, sparseness) in zip(clusters, skeletons, strict=True):
        if others := [other for other, _ in skeletons if other is not inner]:
            separation = reachability[np.ix_(inner, np.concatenate(others))].min()
            total += len(rows) * (separation - sparseness) / max(separation, sparseness)
    return total / len(D)


def skeleton(reachability, rows):
    """Kruskal's tree, in which ties go to the earlier of `rows`."""
    first, second = np.triu_indices(len(rows), 1)
    lengths, pieces, edges = reachability[rows[first], rows[second]], np.arange(len(rows)), []
    for edge in np.argsort(lengths, kind="stable"):
        if pieces[first[edge]] != pieces[second[edge]]:
            pieces[pieces == pieces[first[edge]]] = pieces[second[edge]]
            edges.append(edge)
    is_inner = np.bincount(np.append(first[edges], second[edges])) > 1
    inner_edges = [edge for edge in edges if is_inner[first[edge]] and is_inner[second[edge]]]
    return rows[is_inner] if is_inner.any() else rows, lengths[inner_edges or edges].max()


@given(
    cases(
        metrics=[{"metric": name} for name in ("euclidean", "manhattan", "cosine", "gower")],
        dtypes=[np.float64],
        duplicates=False,
        most_rows=257,
    )
)
def test_it_follows_the_definition(case):
    expected = by_definition(case.D, case.labels, case.X.shape[1])
    with simd(case.level):
        case.assert_close(cf.dbcv_score(case.X, case.labels, **case.options), expected, 1)


def test_powers_stay_in_range_for_wide_rows_in_single_precision():
    X, labels = blobs(90, 2000, gap=0.2)
    expected = by_definition(cf.pairwise_distances(X), labels, 2000)
    assert cf.dbcv_score(X.astype(np.float32), labels) == pytest.approx(expected, abs=1e-4)


def test_it_prefers_rings_to_halves_where_the_silhouette_does_not():
    X, rings = make_circles(600, noise=0.03, factor=0.4, random_state=0)
    found = cf.score_labelings(X, [rings, X[:, 0] > 0], indices=["dbcv", "silhouette"])
    assert found["dbcv"][0] > 0.5 > 0 > found["dbcv"][1]
    assert found["silhouette"][0] < found["silhouette"][1]


def test_noise_and_lone_rows_score_nothing():
    X, labels = blobs(90)
    expected = 0.9 * cf.dbcv_score(X, labels)
    X = np.vstack([X, X[:10] + 0.1])
    noisy = np.append(labels, [-1] * 10)
    assert cf.dbcv_score(X, noisy, ignore_label=-1) == pytest.approx(expected)
    assert cf.dbcv_score(X, np.append(labels, range(3, 13))) == pytest.approx(expected)
