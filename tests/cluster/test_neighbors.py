"""Neighbours equal those of a stable sort of `pairwise_distances`, which neither prunes nor screens."""

import clusterfit as cf
import numpy as np
from cases import cases, simd
from clusterfit._cluster.neighbors import find_neighbors
from clusterfit._data import as_metric, read
from hypothesis import given


@given(cases())
def test_neighbours_are_those_of_brute_force(case):
    n_neighbors = min(case.random.choice([1, 2, 15, 40]), len(case.X) - 1)
    with simd(case.level):
        D = cf.pairwise_distances(case.X, **case.options)
        indices, distances = find_neighbors(read(case.X, as_metric(**case.options)), n_neighbors)
    np.fill_diagonal(D, np.inf)
    assert np.array_equal(indices, D.argsort(axis=1, kind="stable")[:, :n_neighbors])
    assert np.array_equal(distances, np.take_along_axis(D, indices, axis=1))
