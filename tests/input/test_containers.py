"""The same values give the same result in any container and dtype, between fit and predict too."""

import datetime
import io
from decimal import Decimal

import clusterfit as cf
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from clusterfit.estimators import SFC, KMeans, KMedoids
from hypothesis import given
from hypothesis import strategies as st


def sparse(frame):
    return frame.apply(
        lambda column: (
            column.astype(pd.SparseDtype(column.dtype)) if column.dtype.kind in "fib" else column
        )
    )


def csv(frame):
    return io.BytesIO(frame.to_csv(index=False).encode())


def plain(frame):
    return frame.astype(object).where(frame.notna(), None)


CONTAINERS = {
    "pandas": lambda frame: frame,
    "numpy": lambda frame: frame.to_numpy(),
    "lists": lambda frame: plain(frame).to_numpy().tolist(),
    "records": lambda frame: frame.to_records(index=False),
    "nullable": lambda frame: frame.convert_dtypes(),
    "pandas on arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": plain,
    "sparse": sparse,
    "polars": lambda frame: pl.from_arrow(pa.table(frame)),
    "pyarrow": pa.table,
    "record batch": lambda frame: pa.RecordBatch.from_pandas(frame.set_index(frame.index * 7 % 5)),
    "pandas csv": lambda frame: pd.read_csv(csv(frame)),
    "polars csv": lambda frame: pl.read_csv(csv(frame)),
}
#: Under Gower, these say at fit time that numbers are levels. Later they only hold values.
CATEGORICAL = {"categorical": lambda frame: frame.astype("category")}
containers = st.sampled_from(list(CONTAINERS))
later_containers = st.sampled_from(list(CONTAINERS | CATEGORICAL))


def table(seed, gaps=0.0):
    """Quarters and small integers, which every type and a CSV file hold exactly."""
    random = np.random.default_rng(seed)
    columns = {
        "size": random.integers(-99, 99, 24) / 4,
        "count": random.integers(9, size=24),
        "flag": random.random(24) < 0.5,
        "plan": random.choice(["trial", "monthly", "yearly"], 24),
    }
    return pd.DataFrame(columns).mask((random.random((24, 4)) < gaps) * [False, True, True, True])


@given(st.integers(0, 99), later_containers, later_containers)
def test_numbers(seed, at_fit, at_predict):
    frame, forms = table(seed).drop(columns="plan"), CONTAINERS | CATEGORICAL
    expected, fit = cf.kmeans(frame.to_numpy(float), 3), cf.kmeans(forms[at_fit](frame), 3)
    assert np.array_equal(fit.centers, expected.centers)
    assert np.array_equal(fit.predict(forms[at_predict](frame)), expected.labels)


@given(
    st.integers(0, 99),
    st.sampled_from([0, 0.1]),
    st.sampled_from([0, 0.1]),
    containers,
    later_containers,
)
def test_mixed_tables(seed, gaps_at_fit, gaps_later, at_fit, at_predict):
    fitted, later = table(seed, gaps_at_fit), table(seed + 1, gaps_later)
    expected = cf.kmedoids(fitted, 3, metric="gower")
    fit = cf.kmedoids(CONTAINERS[at_fit](fitted), 3, metric="gower")
    assert np.array_equal(fit.labels, expected.labels)
    found = fit.transform((CONTAINERS | CATEGORICAL)[at_predict](later))
    assert np.array_equal(found, expected.transform(later))


@pytest.mark.parametrize("name", CONTAINERS)
@pytest.mark.parametrize("levels", [[10, 20], [0.5, 2.0], [False, True], ["1", "2"], ["07", "7x"]])
def test_levels_match_by_value(name, levels):
    fitted = pd.DataFrame({"level": pd.Categorical(levels), "same": 1})
    later = pd.DataFrame({"level": [levels[1], levels[0], None], "same": 1})
    fit = cf.kmedoids(fitted, 2, metric="gower")
    if "07" in levels:
        later = later[1:2]
    found = fit.transform(CONTAINERS[name](later))
    assert found.tolist() == [[[0.5, 0], [0, 0.5], [0, 0]][row] for row in later.index]


def test_a_number_that_two_levels_spell_is_refused():
    fit = cf.kmedoids([["07"], ["7"]], 2, metric="gower")
    with pytest.raises(ValueError, match=r"7, which may be any of the levels \['07', '7'\]"):
        fit.predict([[7]])


STEPS = np.array([0, 1, 10])
DAYS = pd.to_datetime("2020-01-01") + pd.to_timedelta(STEPS, "D")
QUANTITIES = {
    "sparse": pd.arrays.SparseArray(STEPS),
    "big-endian": STEPS.astype(">f8"),
    "longdouble": STEPS.astype(np.longdouble),
    "decimal": pd.array(list(map(Decimal, STEPS.tolist())), pd.ArrowDtype(pa.decimal128(5, 1))),
    "timestamps": DAYS,
    "nanoseconds": DAYS[0].as_unit("ns") + pd.to_timedelta(STEPS, "ns"),
    "zoned": DAYS.tz_localize("Europe/Amsterdam"),
    "dates": DAYS.date,
    "arrow dates": pd.array(DAYS.date, "date32[pyarrow]"),
    "periods": pd.PeriodIndex(["2020-01", "2020-02", "2020-11"], freq="M"),
    "durations": DAYS - DAYS[0],
    "times of day": [datetime.time(hour) for hour in STEPS],
}


@pytest.mark.parametrize("name", QUANTITIES)
def test_what_is_a_quantity(name):
    frame = pd.DataFrame({"value": QUANTITIES[name]})
    for data in (frame, [[value] for value in frame["value"]]):
        np.testing.assert_allclose(cf.pairwise_distances(data, metric="gower")[0], [0, 0.1, 1])


@pytest.mark.parametrize("name", CONTAINERS)
def test_dates_come_back_in_any_container(name):
    fit = cf.kmedoids(pd.DataFrame({"day": DAYS[::2], "same": 1}), 2, metric="gower")
    later = CONTAINERS[name](pd.DataFrame({"day": [DAYS[1], None], "same": 1}))
    np.testing.assert_allclose(fit.transform(later), [[0.05, 0.45], [0, 0]])
    with pytest.raises(ValueError, match="must hold times, but has 3 at row 0"):
        fit.predict([[3, 1]])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("estimator", [KMedoids(3, "gower"), SFC(metric="gower")])
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_centres_go_back_into_their_model(estimator, convert):
    frame = table(0).astype({"count": "category"}).assign(day=DAYS.as_unit("ns").repeat(8))
    fit = estimator.fit(convert(frame))
    expected = fit.transform(convert(frame))[fit.medoid_indices_]
    np.testing.assert_allclose(fit.transform(fit.cluster_centers_), expected)


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_a_stray_text_among_numbers_is_named(metric, read):
    frame = read(io.BytesIO(b"a,b\n1,1.5\n2,2.5\n3,#DIV/0!\n4,4\n"))
    with pytest.raises(ValueError, match="'b' mixes numbers with '#DIV/0!' at row 2") as raised:
        cf.kmedoids(frame, 2, metric=metric)
    assert "gower" not in str(raised.value)


def test_a_gap_among_chunked_dictionary_labels_is_refused():
    chunks = [pa.array(part).dictionary_encode() for part in (["a", "a"], ["b", None])]
    with pytest.raises(ValueError, match="row 3 is missing"):
        cf.silhouette([[0], [1], [10], [11]], pa.chunked_array(chunks))


def test_one_row_given_flat_gets_the_right_advice():
    X = table(0)[["size", "count"]].to_numpy()
    for fit in (cf.kmeans(X, 2), cf.kmedoids(X, 2, metric="gower"), cf.sfc(X), cf.choose_k(X)):
        with pytest.raises(ValueError, match=r"reshape\(1, -1\)"):
            fit.predict(X[0])


TIMES = {
    "dates": pd.to_datetime([0, 1, 2, 100], unit="D"),
    "durations": pd.to_timedelta([0, -1.5, 2, 100], unit="h"),
}


@pytest.mark.parametrize("times", TIMES.values(), ids=TIMES)
def test_times_stay_quantities_through_a_csv_file(times):
    frame = pd.DataFrame({"x": [1.0, 2, 3, 10], "time": times})
    text = pd.read_csv(io.StringIO(frame.to_csv(index=False)))
    expected = cf.pairwise_distances(frame, metric="gower")
    np.testing.assert_allclose(cf.pairwise_distances(text, metric="gower"), expected)
    text.loc[2, "time"] = "#VALUE!"
    with pytest.raises(ValueError, match="'#VALUE!' at row 2"):
        cf.pairwise_distances(text, metric="gower")


LEVELS_OF_PANDAS = {
    "intervals": pd.cut([1, 2, 8, 9], 2),
    "unordered intervals": pd.cut([1, 2, 8, 9], 2).as_unordered(),
    "periods": pd.Categorical(
        pd.PeriodIndex(["2020-01", "2020-01", "2020-02", "2020-02"], freq="M")
    ),
    "nanoseconds": pd.Categorical(pd.to_datetime([1, 1, 2, 2], unit="ns")),
}


@pytest.mark.parametrize("levels", LEVELS_OF_PANDAS.values(), ids=LEVELS_OF_PANDAS)
def test_pandas_own_levels_can_be_saved(levels, tmp_path):
    frame = pd.DataFrame({"level": levels, "x": [4.0, 1, 2, 3]})
    cf.kmedoids(frame, 4, metric="gower").save(tmp_path / "fit.npz")
    found = cf.load(tmp_path / "fit.npz").transform(frame)
    np.testing.assert_allclose(found, cf.pairwise_distances(frame, metric="gower"))


def test_single_precision_matches_constants_and_levels():
    frame = pd.DataFrame({"same": [0.1] * 3, "level": pd.Categorical([1.1, 2.2, 3.3])})
    assert not cf.kmedoids(frame, 3, metric="gower").transform(frame.astype("f4")).diagonal().any()


def test_an_index_in_a_pyarrow_table_is_no_feature_of_an_estimator():
    frame = pd.DataFrame({"x": [0.0, 1, 10, 11], "y": 0.0}, index=[5, 3, 9, 1])
    fitted = KMeans(2).fit(pa.Table.from_pandas(frame))
    assert fitted.n_features_in_ == 2
    assert np.array_equal(fitted.predict(frame), fitted.labels_)
