"""Matrices as other libraries round them."""

import clusterfit as cf
import numpy as np
import pytest
from cases import blobs
from sklearn.metrics.pairwise import cosine_similarity

X, LABELS = blobs(90, 8)
D = cf.pairwise_distances(X)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [100, 1000])
def test_one_minus_the_similarity_of_like_rows_is_accepted(dtype, offset):
    rows = (X + offset).astype(np.float32)
    for matrix in (1 - cosine_similarity(rows), abs(1 - cosine_similarity(rows))):
        assert matrix.diagonal().any()
        fit = cf.kmedoids(matrix.astype(dtype), 3, metric="precomputed")
        assert np.array_equal(fit.predict(matrix.astype(dtype)), fit.labels)


def test_small_distances_still_need_both_triangles():
    with pytest.raises(ValueError, match="not symmetric"):
        cf.kmedoids(np.triu(D) * 1e-9, 3, metric="precomputed")


def test_predict_takes_what_the_fit_took():
    matrix = D - 1e-6 * np.eye(len(D))
    fit = cf.kmedoids(matrix, 3, metric="precomputed")
    assert [fit.predict(row[None])[0] for row in matrix] == fit.labels.tolist()
    with pytest.raises(ValueError, match="row 0, column 0 is negative"):
        fit.predict(D - np.eye(len(D)))


@pytest.mark.parametrize("call", [lambda X: cf.kmedoids(X, 3), lambda X: cf.silhouette(X, LABELS)])
def test_a_matrix_passed_as_rows_draws_a_warning(call, recwarn):
    call(D + np.eye(len(D)))
    assert not recwarn
    with pytest.warns(UserWarning, match='metric="precomputed"') as warned:
        call(D)
    assert warned[0].filename == __file__


def test_a_rows_sign_does_not_count_under_sqcorrelation():
    random = np.random.default_rng(0)
    rows = (X[:1] + 0.01 * X[1:4][LABELS] + 0.002 * random.normal(size=X.shape)).astype("f4")
    flipped = rows * random.choice(np.float32([-1, 1]), (len(X), 1))
    found = [cf.silhouette_score(data, LABELS, metric="sqcorrelation") for data in (rows, flipped)]
    assert found[1] == pytest.approx(found[0], rel=1e-5)
