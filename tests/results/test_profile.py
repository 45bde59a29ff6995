import clusterfit as cf
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import blobs

X, LABELS = blobs(90, 2)
X[::7, 1] = np.nan
TABLE = pd.DataFrame(
    {"a": X[:, 0], "b": X[:, 1], "kind": np.array(["x", "y", "y", None, "y"] * 18)}
)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.from_pandas, pa.table])
def test_numbers_are_described_as_pandas_does(make):
    names = np.array(["noise", "b", "a"])[LABELS]
    table = cf.profile(make(TABLE), names, ignore_label="noise")
    found = pd.DataFrame(table).set_index(["feature", "cluster"])
    assert pl.DataFrame(table).shape == (6, 9)
    for feature in "ab":
        expected = TABLE.groupby(names)[feature].describe().loc[["a", "b"]]
        np.testing.assert_allclose(
            found.loc[feature, ["lower_quartile", "median", "upper_quartile", "mean"]],
            expected[["25%", "50%", "75%", "mean"]],
        )
    assert found["size"].tolist() == [30] * 6
    assert found.loc["kind", "commonest"].tolist() == ["y", "y"]
    assert found.loc["kind", "median"].isna().all()


def test_flags_categories_gaps_and_extremes():
    frame = pd.DataFrame(
        {
            "flag": [True, None, True, False, False],
            "code": pd.Categorical([7, 7, 9, 9, None]),
            "empty": [1, 2, 3, 4, np.nan],
            "huge": [1.7e308] * 5,
        }
    )
    table = cf.profile(frame, [0, 0, 0, 0, 1])
    assert table["commonest"] == [True, 7, None, None, False, None, None, None]
    np.testing.assert_allclose(table["commonest_share"][:2], [2 / 3, 0.5])
    np.testing.assert_allclose(
        table["mean"], [2 / 3, np.nan, 2.5, 1.7e308, 0, np.nan, np.nan, 1.7e308]
    )


def test_times_stay_times():
    days = pd.to_datetime(["2020-01-01", "2020-01-02", None])
    frame = pd.DataFrame(
        {"day": days, "span": days - days[0], "month": days.to_period("M"), "n": 1}
    )
    assert cf.profile(frame, [0, 0, 1])["median"].tolist() == [
        np.datetime64("2020-01-01T12"),
        np.timedelta64(12, "h"),
        pd.Period("2020-01"),
        1,
        *[None] * 3,
        1,
    ]


def test_labels_must_fit_the_rows():
    with pytest.raises(ValueError, match="2 labels for 90 rows"):
        cf.profile(X, [0, 1])


def test_levels_of_several_types_go_into_polars():
    table = cf.profile(pd.DataFrame({"a": list("xxyy"), "b": [True] * 4}), [0, 0, 1, 1])
    assert pl.DataFrame(table, strict=False)["commonest"].to_list() == ["x", "true", "y", "true"]
