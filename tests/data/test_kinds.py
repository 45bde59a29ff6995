"""The contract that every registered kind of data keeps."""

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from cases import blobs
from clusterfit._data import as_metric, read
from clusterfit._data.kinds import KINDS
from scipy import sparse
from scipy.spatial.distance import cityblock

X, LABELS = blobs(40, 3)
ROWS = np.array([3, 7, 20, 31])

#: Data and a metric for each kind.
EXAMPLES = {
    "Precomputed": (cf.pairwise_distances(X), "precomputed"),
    "Callable": (X, cityblock),
    "Objects": (X[:, None], lambda first, second: cityblock(*first, *second)),
    "Mixed": (pd.DataFrame(X).assign(plan=np.array(list("abc"))[LABELS]), "gower"),
    "Standardised": (X, "seuclidean"),
    "Mahalanobis": (X, "mahalanobis"),
    "Places": (pd.DataFrame(X[:, :2] / np.abs(X).max(), columns=["lon", "lat"]), "haversine"),
    "Sparse": (sparse.csr_array(X), "manhattan"),
    "Numeric": (X, "manhattan"),
}


@pytest.fixture(params=KINDS, ids=lambda kind: kind.__name__)
def example(request):
    given, metric = EXAMPLES[request.param.__name__]
    data = read(given, as_metric(metric))
    assert type(data.kind) is request.param
    return given, metric, data


def test_its_source_gives_the_pairwise_distances(example):
    given, metric, data = example
    assert data.n_rows == len(X)
    np.testing.assert_allclose(data.distances(), cf.pairwise_distances(given, metric=metric))


def test_rows_that_are_taken_keep_their_distances(example):
    data = example[2]
    np.testing.assert_allclose(data.take(ROWS).distances(), data.distances(ROWS, ROWS))


def test_rows_that_are_kept_compare_with_later_data_as_in_the_fit(example):
    given, _, data = example
    kept, expected = data.keep(ROWS), data.distances(None, ROWS)
    np.testing.assert_allclose(kept.distances(given), expected)
    assert np.array_equal(kept.nearest(given), expected.argmin(axis=1))


def test_selected_columns_are_as_if_they_had_been_given_alone(example):
    given, metric, data = example
    if metric == "haversine":
        with pytest.raises(ValueError, match="2 columns"):
            data.select([0]).distances()
    elif data.kind.has_columns:
        alone = cf.pairwise_distances(X[:, [0, 2]], metric=metric)
        np.testing.assert_allclose(data.select([0, 2]).distances(), alone)
    else:
        with pytest.raises(ValueError, match="no columns"):
            cf.vote(given, metric=metric, algorithm="kmedoids")
