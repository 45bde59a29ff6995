"""A Python function as the metric."""

import pickle
import threading
from collections import Counter
from difflib import SequenceMatcher

import clusterfit as cf
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import blobs, same_partition, threads
from clusterfit.estimators import KMedoids
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cityblock

WORDS = ["cluster", "clusters", "clustered", "medoid", "medoids", "medians"]


def edits(first, second):
    assert type(first) is type(second) is str
    return 1 - SequenceMatcher(None, *sorted([first, second])).ratio()


def gap_of_means(first, second):
    return abs(np.mean(first) - np.mean(second))


class Counted:
    """The distance of two places on a line, which are given by their numbers."""

    def __init__(self, count, n_clusters=4):
        self.places, self.labels = blobs(count, 1, n_clusters)
        self.numbers, self.pairs = list(range(count)), Counter()

    def __call__(self, first, second):
        self.pairs[frozenset([first, second])] += 1
        return abs(self.places[first, 0] - self.places[second, 0])

    @property
    def n_calls(self):
        assert set(self.pairs.values()) == {1}
        return len(self.pairs)


@pytest.mark.parametrize("container", [list, tuple, pd.Series, pl.Series, pa.array])
def test_texts(container):
    fit = pickle.loads(pickle.dumps(cf.kmedoids(container(WORDS), 2, metric=edits)))
    assert fit.labels.tolist() == [0, 0, 0, 1, 1, 1]
    assert fit.predict(container(["median", "clutter"])).tolist() == [1, 0]


def test_every_function_takes_objects():
    random, labels = np.random.default_rng(0), np.arange(45) % 3
    series = [random.normal(10 * label, size=random.integers(3, 9)) for label in labels]
    D = cf.pairwise_distances(series, metric=gap_of_means)
    assert_allclose(D, cf.pairwise_distances([[row.mean()] for row in series]))
    assert_allclose(
        cf.pairwise_distances([[1, 3]], series, gap_of_means)[0],
        [abs(row.mean() - 2) for row in series],
    )
    for index in (cf.silhouette_score, cf.dunn_score, cf.davies_bouldin_score):
        expected = index(D, labels, metric="precomputed")
        assert index(series, labels, metric=gap_of_means) == pytest.approx(expected)
    for fit in (
        cf.sfc(series, metric=gap_of_means),
        cf.choose_k(series, range(2, 6), metric=gap_of_means, algorithm="kmedoids"),
        KMedoids(3, gap_of_means).fit(series),
    ):
        assert same_partition(fit.predict(series), labels)
        assert fit.predict([[0, 0], [1, -1]]).tolist() == [fit.predict(series[:1])[0]] * 2
    with pytest.raises(ValueError, match="needs numeric columns"):
        cf.score_labelings(series, [labels], indices=["calinski_harabasz"], metric=gap_of_means)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint64, np.float32, complex, "U1"])
@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_rows_come_in_their_own_type_and_may_be_written_to(dtype, container):
    X = np.array([[0, 0], [0, 0], [1, 1], [1, 1]]).astype(dtype)
    given, seen = container(X.copy()), set()

    def differing(first, second):
        seen.add(np.array(first.tolist() if first.dtype == object else first).dtype)
        count = (first != second).sum()
        first[:] = second[:] = X[0]
        return count

    model = KMedoids(2, differing).fit(given)
    assert_array_equal(model.predict(given), [0, 0, 1, 1])
    assert seen == {X.dtype}
    assert_array_equal(given, X)


def test_hashes_keep_all_their_bits():
    hashes = np.array([[2**63], [2**63 + 1]], np.uint64)
    D = cf.pairwise_distances(hashes, metric=lambda a, b: int(a[0] ^ b[0]).bit_count())
    assert D.tolist() == [[0, 1], [1, 0]]


def test_integers_can_still_be_scaled():
    X, labels = blobs(60, 2)
    X = (X * 3).astype(int)
    for fit in (
        cf.sfc(X, metric=cityblock, scale="standard"),
        cf.vote(X, [2, 3, 4], metric=cityblock, algorithm="kmedoids"),
        cf.choose_k(X, [2, 3, 4], metric=cityblock, algorithm="kmedoids"),
    ):
        assert same_partition(fit.predict(X), labels)


def test_only_the_pairs_that_are_needed_are_asked_for_and_each_once():
    metric = Counted(400)
    found = cf.silhouette_score(metric.numbers, metric.labels, metric=metric, sample_size=20)
    assert metric.n_calls <= 20 * 400
    assert found == pytest.approx(cf.silhouette_score(metric.places, metric.labels, sample_size=20))

    metric = Counted(200)
    cf.davies_bouldin_score(metric.numbers, metric.labels, metric=metric)
    assert metric.n_calls == 4 * (50 * 49 // 2) + 6

    metric = Counted(100)
    cf.dunn_score(metric.numbers, metric.labels, metric=metric, ignore_label=0)
    assert metric.n_calls == 75 * 74 // 2

    metric = Counted(100)
    cf.kmedoids(metric.numbers, 4, metric=metric)
    assert metric.n_calls == 100 * 99 // 2


def test_the_function_runs_on_the_callers_thread():
    X, labels = blobs(300, 1)
    callers = set()
    with threads(4):
        cf.silhouette(
            X[:, 0], labels, metric=lambda a, b: callers.add(threading.get_ident()) or abs(a - b)
        )
    assert callers == {threading.get_ident()}


@pytest.mark.parametrize("error", [KeyError, KeyboardInterrupt])
@pytest.mark.parametrize("call", [cf.kmedoids, cf.choose_k])
def test_what_the_function_raises_ends_the_call(call, error):
    calls = []

    def failing(first, second):
        calls.append(first)
        if len(calls) == 50:
            raise error("from the metric")
        return abs(first - second)

    options = {"algorithm": "kmedoids"} if call is cf.choose_k else {}
    with pytest.raises(error, match="from the metric"):
        call(range(100), 3, metric=failing, **options)
    assert len(calls) == 50


@pytest.mark.parametrize("answer", [np.nan, np.inf, -0.5])
def test_what_is_no_distance_is_refused_by_its_rows(answer):
    with pytest.raises(ValueError, match="for the rows 1 and 3"):
        cf.kmedoids(range(5), 2, metric=lambda a, b: answer if (a, b) == (1, 3) else b - a)


def test_rounding_below_zero_and_the_largest_floats_are_taken():
    for unit in (1, 1e308):
        found = cf.silhouette_score(
            range(8),
            np.arange(8) % 2,
            metric=lambda a, b, unit=unit: unit if (a + b) % 2 else -1e-16,
        )
        assert found == 1


@pytest.mark.parametrize("data", ["text", {"a": 1}, {1, 2}, iter([1, 2]), 3])
def test_what_is_no_sequence_is_refused(data):
    with pytest.raises(TypeError, match="sequence of rows or objects"):
        cf.kmedoids(data, 1, metric=edits)
