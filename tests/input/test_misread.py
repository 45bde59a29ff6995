"""Tables whose columns are easily taken for something else."""

import io

import clusterfit as cf
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from clusterfit._input import blocks
from clusterfit.estimators import KMeans, KMedoids
from containers import ARRAYS
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

X = np.random.default_rng(0).normal(size=(60, 2)) + 20 * (np.arange(60) % 3)[:, None]


def gower(column):
    return cf.pairwise_distances(column, metric="gower")[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[
            (text, "numbers")
            for text in ("6{},08", "1,04{}.50", "$6{}.08", "6{}.1%", " 6{}.08", "6{}.08", "$6{}")
        ],
        *[(text, "numbers") for text in ("1.04{},50 €", "(6{}.08)", "1\u202f04{},5", "EUR 6{}")],
        *[(text, "dates") for text in ("1{}/01/2020", "1{}.1.20 12:30", "Jan 1{}, 2020")],
    ],
)
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_amounts_and_dates_as_text_are_refused_with_their_cause(text, cause, frame):
    table = frame({"age": [1, 2, 3, 4], "paid": [*map(text.format, (1, 2, 2)), None]})
    message = f"column 'paid' .*holds {cause} written as text"
    with pytest.raises(ValueError, match=message):
        cf.kmedoids(table, 2, metric="gower")
    with pytest.raises(TypeError, match=message) as raised:
        cf.kmeans(table, 2)
    assert "gower" not in str(raised.value)


@pytest.mark.parametrize("form", ["C{:04}", "{}"])
def test_text_that_is_nearly_all_distinct_must_be_made_categorical(form):
    table = pd.DataFrame({"id": [form.format(min(row, 56)) for row in range(60)], "x": X[:, 0]})
    with pytest.raises(
        ValueError, match=r"'id' holds text that is nearly all distinct \(57 values"
    ):
        gower(table)
    assert gower(table.astype({"id": "category"}))[1:].min() >= 0.5
    assert_allclose(cf.pairwise_distances(table, metric="gower", w=[0, 1])[0], gower(table[["x"]]))
    assert gower(table[:19])[1:].min() >= 0.5


def test_codes_and_sizes_stay_levels():
    for levels in (["01", "02", "10"], ["36 months", "60 months", "none"], ["1-5", "6-10", "11+"]):
        assert gower(pd.DataFrame({"level": levels * 10}))[:4].tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("unit", ["ns", "us", "D", "M", "Y"])
def test_dates_centuries_apart_in_any_unit(unit):
    dates = np.array(["1950", "2028", "2262"], "M8[Y]").astype(f"M8[{unit}]")[:, None]
    assert_allclose(gower(dates), [0, 0.25, 1], atol=1e-4)
    assert cf.profile(dates, [0, 0, 1])["median"][1] == dates[2, 0]
    fit = cf.kmedoids(dates, 3, metric="gower")
    assert fit.predict(np.array([["2500"], ["1700"]], "M8[D]")).tolist() == [2, 0]


def test_durations_in_months():
    assert_allclose(gower(np.array([[0], [1], [10]], "m8[M]")), [0, 0.1, 1])


@pytest.mark.parametrize("ordered", [False, True])
def test_a_categorical_column_that_pyarrow_holds_for_pandas(ordered):
    sizes = pd.Categorical(["S", "L", "M", None, "S"], ["S", "M", "L"], ordered=ordered)
    table = pd.DataFrame({"size": sizes, "x": [0.0, 1, 2, 3, 4]})
    stored = pd.read_parquet(io.BytesIO(table.to_parquet()), dtype_backend="pyarrow")
    assert_allclose(gower(stored), gower(table))
    assert cf.profile(stored, [0, 1, 0, 1, 0])["commonest"][::2] == ["S", "L"]


def test_integers_of_128_bits():
    table = pl.DataFrame({"x": pl.Series([0, 2**100, 10 * 2**100], dtype=pl.Int128)})
    assert_allclose(cf.pairwise_distances(table)[0], [0, 2.0**100, 10 * 2.0**100])
    assert_allclose(gower(table), [0, 0.1, 1])
    labels = pl.Series([0, 0, 1], dtype=pl.Int128)
    assert cf.silhouette_score(table, labels) == cf.silhouette_score(table, [0, 0, 1])


@pytest.mark.parametrize("frame", [pd.DataFrame, lambda X, columns: pa.table([*X.T], columns)])
def test_columns_of_one_name_are_told_apart_by_their_order(frame):
    table, expected = frame(X, columns=["a", "a"]), cf.kmeans(X, 3)
    assert_array_equal(cf.kmeans(table, 3).predict(table), expected.labels)
    assert_array_equal(KMeans(3).fit(table).predict(table), expected.labels)
    assert_allclose(gower(table), gower(X))
    assert cf.profile(table, expected.labels)["feature"][:2] == ["a (1)", "a (2)"]
    with pytest.raises(ValueError, match=r"lacks the columns \['a'\]"):
        cf.kmeans(frame(X[:, :1], columns=["a"]), 3).predict(table)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, pl.DataFrame, csr_array, xr.DataArray])
def test_no_rows_get_no_labels(form):
    rows, none = form(X), form(X)[:0]
    for fit in (cf.kmeans(rows, 3), cf.kmedoids(rows, 3), cf.sfc(rows), cf.choose_k(rows, [2, 3])):
        assert (fit.predict(none).shape, fit.predict(none).dtype) == ((0,), np.intp)
        assert fit.is_novel(none).shape == (0,)
    for fit in (cf.kmeans(rows, 3), KMeans(3).fit(rows), KMedoids(3, "gower").fit(rows)):
        assert fit.transform(none).shape == (0, 3)
    assert cf.zone(rows, 3).predict(none).shape == (0,)


def test_the_error_for_a_gap_says_what_to_do():
    with pytest.raises(ValueError, match=r"row 1, column 'a'.*fill the gaps.*gower"):
        cf.kmedoids(pd.DataFrame({"a": [1, None, 3]}), 2)


def test_vectors_keep_their_precision_and_their_faults_are_named():
    assert cf.kmeans(pd.Series(list(X.astype("f4"))), 3).centers.dtype == np.float32
    with pytest.raises(ValueError, match="row 0 has 2 values, and row 1 has 1"):
        cf.kmeans(pl.Series([[1, 2], [3], [4, 5]]), 2)
    with pytest.raises(ValueError, match="has None at row 1"):
        cf.kmeans(pa.array([[1, 2], None, [4, 5]]), 2)
    for metric in ("euclidean", "gower"):
        with pytest.raises(TypeError, match=r"column 'embedding' .* pass that column alone"):
            cf.kmedoids(pd.DataFrame({"id": range(60), "embedding": list(X)}), 3, metric=metric)


def test_a_whole_file_or_dataset_is_refused():
    file = h5py.File("whole.h5", "w", driver="core", backing_store=False)
    for group in (file, ARRAYS["netCDF4"](X).group(), xr.Dataset({"a": ("row", X[0])}), {"a": X}):
        for call in (lambda X: cf.kmeans(X, 3), gower, KMeans(3).fit):
            with pytest.raises(TypeError, match="pass one array or a data frame"):
                call(group)


def test_hidden_cells_of_records_and_of_dates_are_gaps():
    records = np.ma.array([(0, "a"), (-9999, "a"), (2, "b")], dtype=[("x", int), ("kind", "U1")])
    records["x"][1] = records["kind"][2] = np.ma.masked
    assert gower(records).tolist() == [0, 0, 1]
    dates = np.ma.array(np.array([[0, 0], [-9999, 0], [2, 0]], "M8[ns]"), mask=[0, 0, 1, 0, 0, 0])
    assert gower(dates).tolist() == [0, 0, 0.5]


@pytest.mark.parametrize("container", ["xarray", "netCDF4", "h5py", "zarr"])
def test_an_array_in_a_file_is_read_in_blocks(container, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 50)
    fit, expected = (cf.kmeans(data, 3, sample_size=20) for data in (ARRAYS[container](X), X))
    assert_array_equal(fit.centers, expected.centers)
    assert_array_equal(fit.predict(ARRAYS[container](X)), expected.labels)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_fill_value_without_weight_in_a_memory_map(dtype, tmp_path):
    rows, options = X.astype(dtype), {"sample_size": 30, "sample_weight": np.arange(60) != 7}
    rows[7] = 9.97e36
    np.save(tmp_path / "rows.npy", rows)
    fit = cf.kmeans(np.load(tmp_path / "rows.npy", mmap_mode="r"), 3, **options)
    assert fit.inertia == pytest.approx(cf.kmeans(rows, 3, **options).inertia, rel=1e-5)
