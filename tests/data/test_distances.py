import clusterfit as cf
import numpy as np
import pytest
import reference
from cases import ANGULAR, cases, simd
from hypothesis import given
from scipy.spatial.distance import pdist, squareform


@given(cases())
def test_distances_match_the_reference(case):
    with simd(case.level):
        found = cf.pairwise_distances(case.X, **case.options)
    assert found.dtype == case.X.dtype
    # Angular and Gower distances are differences of terms of size 1.
    unit_terms = case.options["metric"] in (*ANGULAR, "gower")
    case.assert_close(found, case.D, scale=0.01 * unit_terms)


@given(cases())
def test_distances_are_exactly_symmetric_with_a_zero_diagonal(case):
    with simd(case.level):
        found = cf.pairwise_distances(case.X, **case.options)
    assert np.array_equal(found, found.T)
    assert not found.diagonal().any()
    assert found.min() >= 0


@given(cases())
def test_two_tables_give_a_corner_of_the_whole_matrix(case):
    cut = case.random.integers(1, len(case.X))
    with simd(case.level):
        corner = cf.pairwise_distances(case.X[:cut], case.X[cut:], **case.options)
        assert np.array_equal(corner, cf.pairwise_distances(case.X, **case.options)[:cut, cut:])


@pytest.mark.parametrize(
    ("alias", "name"), [("cityblock", "manhattan"), ("l1", "manhattan"), ("l2", "euclidean")]
)
def test_aliases(alias, name):
    X = [[0, 0], [3, 4]]
    assert np.array_equal(
        cf.pairwise_distances(X, metric=alias), reference.distances(X, metric=name)
    )


@pytest.mark.parametrize(("p", "expected"), [(1, 7), (2, 5), (np.inf, 4), (2000, 4), (1e300, 4)])
def test_minkowski_at_its_limits(p, expected):
    assert cf.pairwise_distances([[0, 0], [3, 4]], metric="minkowski", p=p)[0, 1] == pytest.approx(
        expected
    )


def test_a_callable_gets_rows_and_options():
    found = cf.pairwise_distances(
        [[1], [4]], [[2]], lambda x, y, factor: factor * abs(x - y)[0], factor=10
    )
    assert found.tolist() == [[10], [20]]


def test_a_condensed_matrix_unfolds():
    condensed = pdist(np.random.default_rng(0).normal(size=(70, 3)))
    assert np.array_equal(
        cf.pairwise_distances(condensed, metric="precomputed"), squareform(condensed)
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rows_of_length_one_have_the_same_cosines_alone_and_beside_others(dtype):
    X = np.random.default_rng(0).normal(size=(40, 50)).astype(dtype)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    mixed = cf.pairwise_distances(np.vstack([X, 4 * X, 3 * X]), metric="cosine")
    assert np.array_equal(mixed[:40, :40], cf.pairwise_distances(X, metric="cosine"))
    assert not mixed[:40, 40:80].diagonal().any()
    np.testing.assert_allclose(mixed[:40, :40], mixed[80:, 80:], rtol=20 * np.finfo(dtype).eps)
