"""Distances between a few rows and many are those of any other matrix."""

import clusterfit as cf
import numpy as np
import pytest
from cases import LEVELS, simd
from numpy.testing import assert_allclose, assert_array_equal

METRICS = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "correlation", "jaccard"]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", METRICS)
def test_they_have_the_bits_of_the_whole_matrix(metric, dtype, level):
    random = np.random.default_rng(0)
    for n_rows, n_columns in [(1030, 3), (290, 16), (263, 37), (170, 600)]:
        X = random.normal(size=(n_rows, n_columns)).clip(-0.5).astype(dtype)
        X[:, 0] += 2
        with simd(level):
            whole = cf.pairwise_distances(X, metric=metric)
            for count in (1, 5):
                assert_array_equal(cf.pairwise_distances(X[:count], X, metric), whole[:count])
                assert_array_equal(cf.pairwise_distances(X, X[:count], metric), whole[:, :count])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("fault", [np.nan, np.inf])
@pytest.mark.parametrize("row", [0, 1500])
def test_a_faulty_cell_is_named_on_either_side(metric, fault, row):
    X = np.random.default_rng(0).normal(size=(2000, 20))
    faulty = X.copy()
    faulty[row, 7] = fault
    with pytest.raises(ValueError, match=rf"Y .* row {row}, column 7"):
        cf.pairwise_distances(X[:1], faulty, metric)
    with pytest.raises(ValueError, match=r"X .* row 0, column 7"):
        cf.pairwise_distances(faulty[row : row + 1], X, metric)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_any_magnitude(scale):
    X = np.random.default_rng(0).normal(size=(300, 20))
    expected = cf.pairwise_distances(X[:1], X) * scale
    assert_allclose(cf.pairwise_distances(X[:1] * scale, X * scale), expected, rtol=1e-12)


def test_tiny_distances_survive_beside_ordinary_ones():
    X = np.random.default_rng(0).normal(size=(300, 20))
    expected = cf.pairwise_distances(X[:1], X)[0, :-1] * 1e-200
    X[:-1] *= 1e-200
    assert_allclose(cf.pairwise_distances(X[:1], X)[0, :-1], expected, rtol=1e-12)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("exponents", [(0, 1), (-20, 20), (-135, 120)])
def test_multiples_of_a_row_have_no_angle_at_any_length(exponents, level):
    random = np.random.default_rng(0)
    factors = random.integers(1, 12, (300, 1)) * 2.0 ** random.integers(*exponents, (300, 1))
    X = (factors * random.integers(-9, 10, 37)).astype(np.float32)
    with simd(level):
        assert not cf.pairwise_distances(X[:1], X, "cosine").any()
        assert not cf.pairwise_distances(X, metric="cosine").any()
