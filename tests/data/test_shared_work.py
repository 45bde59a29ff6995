"""Large calls are split into many tasks, and that changes no result."""

import threading

import clusterfit as cf
import numpy as np
import pytest
from cases import threads
from clusterfit._workers import meanwhile, side_by_side
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize("n_rows", [1025, 2900])
def test_the_silhouette_of_a_large_matrix(n_rows):
    random = np.random.default_rng(0)
    X, labels = random.normal(size=(n_rows, 3)), random.integers(-1, 6, n_rows)
    options = {"ignore_label": -1, "sample_weight": random.random(n_rows) + 1}
    D, found = cf.pairwise_distances(X), []
    for count in (1, 3):
        with threads(count):
            found.append(cf.silhouette_samples(D, labels, metric="precomputed", **options))
    assert_array_equal(*found)
    assert_allclose(found[0], cf.silhouette_samples(X, labels, **options), atol=1e-11)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_swaps_are_priced_on_all_bands_of_rows(metric):
    X = np.random.default_rng(0).normal(size=(2100, 2))
    D, fits = cf.pairwise_distances(X), []
    for count in (1, 3):
        with threads(count):
            fits.append(cf.kmedoids(X if metric == "euclidean" else D, 4, metric=metric, n_init=1))
    assert_array_equal(fits[0].medoids, fits[1].medoids)
    for leaving in range(4):
        others = D[np.delete(fits[0].medoids, leaving)].min(axis=0)
        assert np.minimum(D, others).sum(axis=1).min() >= fits[0].loss * (1 - 1e-12)


def test_tasks_side_by_side_keep_their_order_and_the_limit_on_threads():
    with threads(3):
        found = side_by_side(lambda task: (task, cf.get_num_threads()), range(20))
        assert found == [(task, 1) for task in range(20)]
        assert side_by_side(lambda _: cf.get_num_threads(), range(2)) == [3, 3]


@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_call_in_the_meantime_takes_one_thread_if_there_is_another(n_threads):
    def where():
        return threading.current_thread() is threading.main_thread(), cf.get_num_threads()

    with threads(n_threads):
        with meanwhile(where, 100) as outcome:
            assert outcome() == (True, n_threads)
        with meanwhile(where, 10**6) as outcome:
            assert outcome() == (n_threads == 1, 1)
        with meanwhile(lambda: 1 / 0, 10**6) as outcome, pytest.raises(ZeroDivisionError):
            outcome()
