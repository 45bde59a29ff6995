import clusterfit as cf
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import blobs
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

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


def test_postcodes_are_levels_though_most_are_numerals():
    frame = pd.DataFrame({"postcode": ["10115", "10115", "80331", "SW1A 1AA", "SW1A 1AA", "75001"]})
    assert cf.profile(frame, [0, 0, 0, 1, 1, 1])["commonest"] == ["10115", "SW1A 1AA"]


def largest_difference_of_shares(inside, outside):
    """Over all ranges of values."""
    ends = np.unique(np.concatenate([inside, outside]))
    return max(
        np.mean((low <= inside) & (inside <= high)) - np.mean((low <= outside) & (outside <= high))
        for low in ends
        for high in ends
    )


def test_the_contrast_of_numbers_is_the_largest_difference_over_all_ranges():
    values = np.random.default_rng(0).integers(-6, 6, (90, 3)) + np.outer(LABELS, [0, 1, 4])
    table = cf.profile(values, LABELS, top=3)
    for cluster, column, found in zip(
        *map(table.get, ("cluster", "feature", "contrast")), strict=True
    ):
        inside, outside = values[cluster == LABELS, column], values[cluster != LABELS, column]
        # A range that the cluster avoids leaves its complement to the cluster.
        expected = max(
            largest_difference_of_shares(inside, outside),
            largest_difference_of_shares(outside, inside),
        )
        assert found == pytest.approx(expected)
    assert np.all(np.diff(table["contrast"].reshape(3, 3)) <= 0)


def test_top_ranks_numbers_times_flags_and_levels_alike_and_keeps_their_rows():
    random, labels = np.random.default_rng(0), np.arange(400) % 5
    frame = pd.DataFrame(
        {
            "noise": random.normal(size=400) * 1e9,
            "name": [f"person {row}" for row in range(400)],
            "rarely known": np.where(np.arange(400) < 10, np.arange(400) % 5, np.nan),
            "between": random.normal(size=400) + np.where(labels, random.choice([-9, 9], 400), 0),
            "plan": np.where(labels == 1, "trial", random.choice(["a", "b"], 400)),
            "flag": labels == 2,
            "day": pd.Timestamp("2020")
            + pd.to_timedelta(random.random(400) + 9 * (labels == 3), "D"),
            "small": random.normal(size=400) / 1e9 + (labels == 4) / 1e8,
        }
    )
    frame.loc[0, "small"] = -9999
    top = pd.DataFrame(cf.profile(frame, labels, top=1))
    assert top["feature"].tolist() == ["between", "plan", "flag", "day", "small"]
    assert top["contrast"].min() > 0.95
    whole = pd.DataFrame(cf.profile(frame, labels)).merge(top[["cluster", "feature"]])
    pd.testing.assert_frame_equal(top.drop(columns="contrast"), whole, check_dtype=False)
    assert len(cf.profile(frame, labels, top=99)["feature"]) == 5 * 8


def test_of_features_that_all_part_the_clusters_the_widest_gap_comes_first():
    values = np.random.default_rng(0).normal(size=(90, 3)) + np.outer(LABELS == 0, [8, 30, 12])
    assert cf.profile(values, LABELS, top=3)["feature"][:3] == [1, 2, 0]


def test_two_topics_get_their_own_words_and_not_those_that_they_lack():
    texts = [
        "the goal won",
        "a goal",
        "the late goal",
        "goal won",
        "the tax",
        "a tax cut",
        "tax cut",
    ]
    vectorizer = TfidfVectorizer()
    words = vectorizer.fit_transform(texts)
    names = vectorizer.get_feature_names_out()
    table = cf.profile(words, [0, 0, 0, 0, 1, 1, 1], top=2, feature_names=names)
    assert table["feature"] == ["goal", "won", "tax", "cut"]
    with pytest.raises(ValueError, match="2 feature_names for 6 columns"):
        cf.profile(words, [0] * 7, feature_names=["a", "b"])
    with pytest.raises(TypeError, match="get_feature_names_out"):
        cf.profile(words, [0] * 7, feature_names=vectorizer.vocabulary_)


@pytest.mark.parametrize("top", [None, 3])
@pytest.mark.parametrize(("least", "density"), [(0, 0.2), (0, 0.9), (-2, 0.2), (0, 0)])
def test_sparse_rows_give_the_profile_of_the_dense_table(least, density, top):
    random = np.random.default_rng(0)
    values = random.integers(least, 4, (90, 8)) * (random.random((90, 8)) < density) * 1.0
    values[:, 0] = values[:, 0] > 0
    values[3, 1] = np.nan
    np.testing.assert_equal(
        cf.profile(sparse.coo_array(values), LABELS, top=top, ignore_label=1),
        cf.profile(values, LABELS, top=top, ignore_label=1),
    )


def test_top_leaves_sparse_rows_sparse():
    labels = np.arange(100_000) % 2
    rows = sparse.csr_array((np.ones(100_000), (np.arange(100_000), 7 * labels)), (100_000, 10**6))
    assert cf.profile(rows, labels, top=1)["feature"] == [0, 7]


def test_one_cluster_has_no_contrast():
    assert cf.profile(TABLE, [0] * 90, top=2)["contrast"].tolist() == [0, 0]
