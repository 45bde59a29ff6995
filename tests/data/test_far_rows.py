"""A prediction depends only on its row and the model, and a distance only on its two rows."""

from functools import partial

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from api import CLUSTERERS, SCORES
from cases import METRICS, blobs, cases, same_partition, simd
from hypothesis import given
from hypothesis import strategies as st

#: What NetCDF, GDAL and others write for no data.
FILLS = [(np.float32, 9.96921e36), (np.float32, -3.4028235e38), (np.float64, -1.797e308)]
X, LABELS = blobs(300, 3)
# Gower's ranges come from all rows, by its definition.
OF_TWO_ROWS = [options for options in METRICS if options["metric"] != "gower"]


def with_fill(rows, dtype, fill, place=0):
    return np.insert(rows.astype(dtype), place, fill, axis=0)


def odd_rows(case):
    largest = np.finfo(case.X.dtype).max
    sizes = case.random.choice([largest, largest / 40, largest**0.5, 1e4, 1e-30], (4, 1))
    return (sizes * case.random.uniform(-1, 1, (4, case.X.shape[1]))).astype(case.X.dtype)


@given(cases(most_rows=65), st.sampled_from([1, 1e-12, 1e12]), st.booleans())
def test_other_rows_change_no_prediction(case, factor, by_sfc):
    rows = case.X * case.X.dtype.type(factor)
    with simd(case.level):
        fit = (
            cf.sfc(rows, **case.options)
            if by_sfc
            else cf.kmedoids(rows, min(len(np.unique(case.D.round(9), axis=0)), 3), **case.options)
        )
        odd = odd_rows(case)
        batch = np.vstack([odd, rows])
        assert np.array_equal(fit.predict(batch)[4:], fit.labels)
        assert fit.predict(batch)[:4].tolist() == [fit.predict(row[None])[0] for row in odd]
        case.assert_close(fit.transform(batch)[4:], fit.transform(rows))


@given(cases(OF_TWO_ROWS, most_rows=65), st.sampled_from([1, 1e-12, 1e12]))
def test_other_rows_change_no_distance(case, factor):
    rows = case.X * case.X.dtype.type(factor)
    batch = case.random.permutation(np.vstack([odd_rows(case), rows]))
    with simd(case.level):
        found = cf.pairwise_distances(batch, **case.options)
        for pair in case.random.integers(len(batch), size=(12, 2)):
            case.assert_close(
                found[*pair], cf.pairwise_distances(batch[pair], **case.options)[0, 1]
            )


@pytest.mark.parametrize("name", CLUSTERERS)
@pytest.mark.parametrize(("dtype", "fill"), FILLS)
def test_a_no_data_row_changes_no_other_label(name, dtype, fill):
    fit = CLUSTERERS[name](X.astype(dtype), 3)
    if hasattr(fit, "predict"):
        assert np.array_equal(fit.predict(with_fill(X, dtype, fill))[1:], fit.labels)


@pytest.mark.parametrize("place", [0, 17])
@pytest.mark.parametrize(("dtype", "fill"), FILLS[:2])
def test_single_precision_is_right_beside_a_no_data_row(dtype, fill, place):
    rows, labels = with_fill(X, dtype, fill, place), np.insert(LABELS, place, 3)
    for score in SCORES.values():
        assert score(rows, labels) == pytest.approx(score(rows.astype(float), labels), rel=1e-4)
    assert np.delete(cf.silhouette_samples(rows, labels), place) == pytest.approx(
        cf.silhouette_samples(X, LABELS), rel=1e-4
    )
    for fit in (cf.kmeans(rows, 4), cf.kmedoids(rows, 4), cf.sfc(rows)):
        assert same_partition(fit.labels, labels)
        assert np.array_equal(fit.predict(rows), fit.labels)


@pytest.mark.parametrize("call", [cf.silhouette, cf.dunn_score, cf.kmeans, cf.kmedoids])
@pytest.mark.parametrize("n_fills", [1, 200])
def test_a_cell_too_far_for_double_precision_is_named(call, n_fills):
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    frame.loc[17 : 16 + n_fills, "b"] = -1.797e308
    frame.loc[18 : 16 + n_fills] = frame.loc[17].to_numpy()
    with pytest.raises(ValueError, match=r"-1.797e\+308 at row 17, column 'b'"):
        call(frame, 3 if call in (cf.kmeans, cf.kmedoids) else LABELS)


def test_tiny_single_precision_beside_a_modest_code():
    rows = with_fill(X * 1e-24, np.float32, -9999, 300)
    assert same_partition(cf.kmeans(rows, 4).labels, [*LABELS, 3])


@pytest.mark.parametrize("name", ["silhouette_score", "davies_bouldin_score", "dunn_score"])
def test_an_ignored_row_sets_no_range_under_gower(name):
    found = SCORES[name](
        [[-9999, np.inf, "none"], *X.tolist()], [-1, *LABELS], metric="gower", ignore_label=-1
    )
    assert found == pytest.approx(SCORES[name](X, LABELS, metric="gower"))


def test_a_weightless_row_sets_no_range_under_gower():
    found = cf.kmedoids([*X, [-9999, 0, 0]], 3, metric="gower", sample_weight=[1] * 300 + [0])
    assert found.loss == pytest.approx(cf.kmedoids(X, 3, metric="gower").loss)


@pytest.mark.parametrize("name", ["fasterpam", "alternate", "sampled", "choose_k", "sfc"])
def test_a_row_with_little_in_common_with_the_others_is_no_medoid(name):
    rows, labels = blobs(600, 3)
    frame = pd.DataFrame(rows).assign(country=np.where(np.arange(600) % 20, "NL", "BE"))
    frame.loc[600] = [np.nan, np.nan, np.nan, "NL"]
    fit = CLUSTERERS[name](frame, 3, metric="gower")
    dutch = np.flatnonzero(frame.country[:600] == "NL")
    assert same_partition(fit.labels[dutch], labels[dutch])
    assert 600 not in getattr(fit, "medoids", [])


@pytest.mark.parametrize("n_columns", [3, 200])
def test_predict_names_the_first_gap_by_its_row_in_the_whole_batch(n_columns):
    rows = np.random.default_rng(0).normal(size=(3000, n_columns))
    fit = cf.kmeans(rows[:200], 100)
    rows[[1700, 2900], 1] = np.nan
    with pytest.raises(ValueError, match="row 1700"):
        fit.predict(rows)


@pytest.mark.parametrize(("dtype", "fill"), [*FILLS, (np.float32, -1e9)])
def test_a_fill_of_either_sign_leaves_gower_its_digits(dtype, fill):
    rows = with_fill(X, dtype, fill)
    found = cf.silhouette_samples(rows, [3, *LABELS], metric="gower")[1:]
    assert found == pytest.approx(cf.silhouette_samples(X, LABELS, metric="manhattan"), abs=1e-4)


@pytest.mark.parametrize("fit", [partial(cf.sfc, n_clusters=3), cf.vote], ids=["sfc", "vote"])
def test_a_row_of_gaps_neither_joins_groups_nor_stops_a_vote_on_other_columns(fit):
    labels, centers = np.arange(600) // 200, np.array([[0, 0, 0], [5, 0, 5], [0, 5, 9]])
    frame = pd.DataFrame(centers[labels] + np.random.default_rng(0).normal(0, 0.6, (600, 3)))
    frame["country"] = np.where(np.arange(600) % 20, "NL", "BE")
    frame.loc[600] = [np.nan, np.nan, np.nan, "NL"]
    found = fit(frame, metric="gower")
    assert same_partition(found.labels[:600], labels)
    assert np.array_equal(found.predict(frame), found.labels)


def test_a_far_row_does_not_excuse_a_negative_distance():
    D = cf.pairwise_distances(X)
    fit, new = cf.kmedoids(D, 3, metric="precomputed"), D[:2].copy()
    new[0, 5], new[1] = -0.5, 9.96921e36
    with pytest.raises(ValueError, match="row 0, column 5 is negative"):
        fit.predict(new)
