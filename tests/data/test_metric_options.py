"""Column weights, and the parameters that are estimated from the rows."""

import clusterfit as cf
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from api import EVERYTHING, WITH_METRIC, numbers
from cases import TOLERANCES, blobs
from clusterfit.estimators import KMedoids
from scipy.spatial.distance import cdist

X, LABELS = blobs(90, 3)
OPTIONS = [
    *({"metric": "minkowski", "p": p, "w": [2, 0, 0.5]} for p in (0.5, 1, 2, 3, np.inf)),
    {"metric": "seuclidean", "V": [1, 4, 9]},
    {"metric": "mahalanobis", "VI": [[2, 1, 0], [1, 2, 0], [0, 0, 0]]},
    {"metric": "seuclidean"},
    {"metric": "mahalanobis"},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 1.7e9), (np.float32, 1e4)])
def test_values_are_scipys_also_far_from_the_origin(options, dtype, offset):
    rows = (X + offset).astype(dtype)
    near = rows.astype(float) - offset
    np.testing.assert_allclose(
        cf.pairwise_distances(rows[:50], rows[40:], **options),
        cdist(near[:50], near[40:], **options),
        rtol=TOLERANCES[rows.dtype],
    )


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_a_parameter_comes_from_the_counted_rows_of_the_fit_once(metric):
    fit = KMedoids(3, metric).fit(X)
    whole = cf.pairwise_distances(X, metric=metric)
    np.testing.assert_allclose(fit.transform(X[:2]), whole[:2, fit.medoid_indices_])
    weights = np.arange(len(X)) % 4
    weighted = cf.silhouette_score(X, LABELS, metric=metric, sample_weight=weights)
    repeated = cf.silhouette_score(X.repeat(weights, 0), LABELS.repeat(weights), metric=metric)
    assert weighted == pytest.approx(repeated)
    ignoring = cf.dunn_score([[-9999] * 3, *X], [-1, *LABELS], metric=metric, ignore_label=-1)
    assert ignoring == pytest.approx(cf.dunn_score(X, LABELS, metric=metric))


def test_columns_that_say_nothing_new_change_no_estimated_distance():
    for metric, column in [("seuclidean", 0.1 + 0 * X[:, 0]), ("mahalanobis", 100 - X.sum(axis=1))]:
        wider = cf.pairwise_distances(np.column_stack([X, column]), metric=metric)
        np.testing.assert_allclose(wider, cf.pairwise_distances(X, metric=metric), rtol=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "minkowski", "w": [1, 1]}, "2 column weights for 3"),
        ({"metric": "gower", "w": [1, -1, 1]}, "not negative"),
        ({"metric": "gower", "w": [0, 0, 0]}, "all zero"),
        ({"metric": "cosine", "w": [1, 1, 1]}, "only for metric='minkowski' or 'gower'"),
        ({"metric": "seuclidean", "V": [1, 0, 1]}, "positive variance"),
        ({"metric": "mahalanobis", "VI": np.eye(2)}, "3 x 3"),
        ({"metric": "mahalanobis", "VI": -np.eye(3)}, "positive semi-definite"),
    ],
)
def test_faulty_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        cf.kmedoids(X, 2, **options)


def test_gower_weighs_the_columns_that_both_rows_have():
    rows = [[0, "a", 0], [10, "a", None], [5, "b", 1]]
    found = cf.pairwise_distances(rows, metric="gower", w=[1, 3, 4])
    np.testing.assert_allclose(found[0], [0, 1 / 4, 7.5 / 8])


SIZES = ["tiny", "small", "medium", "large", "huge"]
ORDERED = pd.DataFrame({"size": pd.Categorical(["small", "medium", "huge"], SIZES, ordered=True)})


@pytest.mark.parametrize(
    "table", [ORDERED, pa.table(ORDERED), pl.from_pandas(ORDERED.astype(str)).cast(pl.Enum(SIZES))]
)
def test_gower_takes_ordered_categories_by_their_rank(table):
    np.testing.assert_allclose(cf.pairwise_distances(table, metric="gower")[0], [0, 1 / 3, 1])
    fit = cf.kmedoids(table, 2, metric="gower", init=[0, 2], max_iter=0)
    np.testing.assert_allclose(fit.transform([["large"], ["odd"]]), [[2 / 3, 1 / 3], [1, 1]])


@pytest.mark.parametrize("name", WITH_METRIC)
def test_options_reach_every_function(name):
    rows, labels = blobs(60, 3)
    weights = np.array([1, 4, 0.25])
    found = EVERYTHING[name](rows, labels, metric="minkowski", p=1, w=weights)
    if "vote" not in name and name != "zone":
        expected = EVERYTHING[name](rows * weights, labels, metric="manhattan")
        np.testing.assert_allclose(numbers(found), numbers(expected))
    assert not np.array_equal(numbers(found), numbers(EVERYTHING[name](rows, labels, metric="l1")))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_weights_whose_sum_overflows_still_shape_the_metric(metric):
    rows, weights = np.random.default_rng(0).normal(size=(30, 2)), 1.0 + np.arange(30) ** 2
    scores = [
        cf.silhouette_score(rows, np.arange(30) % 2, metric=metric, sample_weight=weights * unit)
        for unit in (1e100, 1e305)
    ]
    assert scores[1] == pytest.approx(scores[0])
