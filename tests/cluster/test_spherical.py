"""k-means under cosine."""

import warnings

import clusterfit as cf
import numpy as np
import pytest
import reference
from cases import cases, same_partition, simd
from clusterfit.estimators import KMeans
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse import csr_array


def unit(X):
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def directions(n_rows, n_columns, n_clusters, noise=0.2):
    """Rows whose lengths span decades, and say nothing about their cluster."""
    random = np.random.default_rng(0)
    labels = np.arange(n_rows) % n_clusters
    X = random.normal(size=(n_clusters, n_columns))[labels]
    X += noise * random.normal(size=X.shape)
    return X * 10 ** random.uniform(-3, 3, (n_rows, 1)), labels


@given(cases(metrics=[{"metric": "cosine"}], duplicates=False, most_rows=257))
def test_the_fit_is_a_fixed_point_on_the_sphere(case):
    weights = case.random.uniform(0.5, 2, len(case.X))
    with simd(case.level):
        fit = cf.kmeans(case.X, case.n_clusters, metric="cosine", tol=0, sample_weight=weights)
        assert_array_equal(fit.predict(case.X), fit.labels)
    sums = np.equal.outer(range(case.n_clusters), fit.labels) * weights @ unit(case.X.astype(float))
    case.assert_close(fit.centers, unit(sums), scale=1)
    D = reference.distances(case.X, fit.centers, "cosine")
    case.assert_close(fit.transform(case.X), D, scale=1)
    case.assert_close(D[np.arange(len(D)), fit.labels], D.min(axis=1), scale=1)
    case.assert_close(fit.inertia, weights @ D.min(axis=1), scale=1)


@pytest.mark.parametrize("options", [{}, {"sample_size": 600}])
def test_wide_rows_with_many_clusters(options):
    X = directions(1500, 96, 40, noise=1.5)[0].astype(np.float32)
    fit = cf.kmeans(X, 40, metric="cosine", **options)
    assert_allclose(np.linalg.norm(fit.centers, axis=1), 1, rtol=1e-6)
    assert_array_equal(fit.predict(X), fit.labels)
    assert fit.inertia == pytest.approx(fit.transform(X).min(axis=1).sum(), rel=1e-5)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_members_that_cancel_leave_their_centre_where_it_was(form):
    fit = cf.kmeans(form([[1.0, 0], [-2, 0]]), 1, metric="cosine", init=[[0, 5]])
    assert (fit.centers.tolist(), fit.inertia) == ([[0, 1]], 2)
    with pytest.raises(ValueError, match="row 0 of init is all zero"):
        cf.kmeans(form([[1.0, 0], [-2, 0]]), 1, metric="cosine", init=[[0, 0]])


def test_the_estimator_ignores_lengths():
    X, labels = directions(90, 8, 3)
    model = KMeans(3, metric="cosine").fit(X)
    assert same_partition(model.labels_, labels)
    assert model.score(5 * X) == pytest.approx(-model.inertia_)


def test_other_metrics_are_refused():
    with pytest.raises(ValueError, match=r"manhattan.*euclidean.*cosine"):
        cf.kmeans([[0], [1]], 1, metric="manhattan")


def test_empty_texts_are_counted_and_few_of_them_get_no_warning():
    texts = np.eye(4)[np.append(np.arange(300) % 3, [3, 3]), :3]
    with warnings.catch_warnings(action="error"):
        assert "2 of 302 rows share no" in repr(cf.kmeans(csr_array(texts), 3, metric="cosine"))
    with pytest.warns(UserWarning, match="2 of 32 rows share no column"):
        assert cf.kmeans(csr_array(texts[270:]), 3, metric="cosine").n_unrelated == 2
