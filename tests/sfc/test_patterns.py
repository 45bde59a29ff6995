import io

import clusterfit as cf
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
from cases import LEVELS, same_partition, simd
from hypothesis import given
from hypothesis import strategies as st

# Small whole ends, so that intervals often touch, nest, or shrink to a point.
intervals = st.tuples(st.integers(0, 6), st.integers(0, 6)).map(sorted)
patterns = st.dictionaries(st.sampled_from("ABCD"), intervals, min_size=1)
collections = st.lists(
    st.tuples(patterns, st.sampled_from([1, 2, 2.5, 900])), min_size=1, max_size=40
)
weights = st.sampled_from([0, 0.1, 0.5, 1])


@given(collections, weights, st.sampled_from(LEVELS))
def test_distances_match_the_reference(collection, w, level):
    expected = [
        [reference.pattern_distance(a, b, s, t, w) for b, t in collection] for a, s in collection
    ]
    with simd(level):
        found = cf.pattern_distances(*zip(*collection, strict=True), w=w)
    np.testing.assert_allclose(found, expected, rtol=1e-10)


@given(collections, weights, st.sampled_from(["robust", "published"]))
def test_summaries_describe_their_members(collection, w, method):
    given_patterns, supports = zip(*collection, strict=True)
    found = cf.summarize_patterns(given_patterns, supports, w=w, method=method)
    D = cf.pattern_distances(given_patterns, supports, w=w)
    assert reference.silhouette(D, found.labels)[0].min() >= -1e-10
    total = 0
    for summary, members in zip(found.summaries, reference.groups(found.labels), strict=True):
        group = [given_patterns[member] for member in members]
        assert summary.medoid_index == reference.medoid(D, members)
        assert summary.medoid == {
            key: tuple(ends) for key, ends in given_patterns[summary.medoid_index].items()
        }
        assert (summary.min_support, summary.max_support) == (
            min(np.take(supports, members)),
            max(np.take(supports, members)),
        )
        assert summary.max_attributes == max(map(len, group))
        assert summary.ranges.keys() == set().union(*group)
        for key, found_range in summary.ranges.items():
            ends = [pattern[key] for pattern in group if key in pattern]
            assert found_range == (np.min(ends), np.max(ends))
        total += D[summary.medoid_index, members].sum()
    assert found.quality == pytest.approx(total * len(found.summaries))


@pytest.mark.parametrize(("w", "expected"), [(0.1, 0.0333), (0.9, 0.300)])
def test_the_example_of_the_paper(outside_data, w, expected):
    rows = pd.read_csv(outside_data / "patterns.csv", index_col="id").loc[["F4", "F6"]]
    assert cf.pattern_distances(rows, "expected_support", w=w)[0, 1] == pytest.approx(
        expected, abs=5e-5
    )


@pytest.mark.parametrize("function", [cf.pattern_distances, cf.summarize_patterns])
@pytest.mark.parametrize(
    ("second", "supports", "w", "message"),
    [
        ({"B": (3, 2)}, [1, 1], 0.5, r"\(3, 2\) of 'B' in pattern 1 is reversed"),
        ({"B": (0, np.inf)}, [1, 1], 0.5, "'B' in pattern 1 must be two finite numbers"),
        ({"B": "12"}, [1, 1], 0.5, "'B' in pattern 1 must be two finite numbers"),
        ({}, [1, 1], 0.5, "pattern 1 is empty"),
        ({"B": (1, 2)}, [1, 0], 0.5, "support of pattern 1 is 0"),
        ({"B": (1, 2)}, [np.nan, 1], 0.5, "support of pattern 0 is nan"),
        ({"B": (1, 2)}, [1], 0.5, "one support for each of 2 patterns"),
        ({"B": (1, 2)}, [1, 1], 1.5, "w must be from 0 to 1"),
    ],
)
def test_bad_items_are_named(function, second, supports, w, message):
    with pytest.raises(ValueError, match=message):
        function([{"A": (0, 1)}, second], supports, w=w)


MAPPINGS = [{"A": (0, 4)}, {"A": (1, 5), "B": (2, 2.5)}, {"B": (7, 9)}]
ENDS = {"A_lo": [0, 1, None], "A_hi": [4, 5, None], "B.Max": [None, 2.5, 9], "B.Min": [None, 2, 7]}
OTHERS = {"id": ["x", "y", "z"], "support": [9, 8, 7]}
INTERVALS = pd.DataFrame(
    {
        name: pd.arrays.IntervalArray.from_tuples([pattern.get(name) for pattern in MAPPINGS])
        for name in "AB"
    }
    | OTHERS
)
TABLES = {
    "intervals": INTERVALS,
    "as pandas.cut gives them": INTERVALS.astype({"A": "category"}),
    "objects": INTERVALS.astype(object),
    "through CSV": pd.read_csv(io.StringIO(INTERVALS.to_csv())),
    "through arrow": pa.table(INTERVALS),
    "tuples": pd.DataFrame(MAPPINGS).assign(**OTHERS),
    "ends": pd.DataFrame(ENDS | OTHERS),
    "nullable ends": pd.DataFrame(ENDS | OTHERS).convert_dtypes(),
    "polars": pl.DataFrame(ENDS | OTHERS, strict=False),
    "arrow": pa.table(ENDS | OTHERS),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table_is_read_as_its_mappings_are(table):
    expected = cf.pattern_distances(MAPPINGS, OTHERS["support"])
    assert np.array_equal(cf.pattern_distances(table, "support"), expected)
    assert np.array_equal(cf.pattern_distances(table, OTHERS["support"]), expected)
    found = cf.summarize_patterns(table, "support")
    assert found.summaries == cf.summarize_patterns(MAPPINGS, OTHERS["support"]).summaries


def test_records_with_gaps_and_columns_on_two_levels_are_read():
    expected = cf.pattern_distances(MAPPINGS, [1, 2, 3])
    levels = pd.DataFrame(ENDS).set_axis(
        pd.MultiIndex.from_tuples([("A", "low"), ("A", "high"), ("B", "high"), ("B", "low")]),
        axis=1,
    )
    for patterns in (INTERVALS[["A", "B"]].to_dict("records"), levels):
        assert np.array_equal(cf.pattern_distances(patterns, [1, 2, 3]), expected)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"A_lo": [0, 1]}, "no column holds its 'hi'"),
        ({"A_lo": [0, 1], "A_hi": [2, None]}, "'A' in pattern 1 must be two finite numbers"),
        ({"A_lo": [0, 3], "A_hi": [2, 2]}, "'A' in pattern 1 is reversed"),
        ({"A_lo": [0, None], "A_hi": [2, None]}, "pattern 1 is empty"),
        ({"A_lo": [0, 1], "A_hi": [2, 2], "A": [(0, 1), None]}, "intervals of 'A' twice"),
        ({"A": [0, 1]}, "needs columns of intervals"),
        ({"A": [(0, 1), 5]}, "5 of 'A' in pattern 1"),
    ],
)
def test_a_faulty_table_is_named(columns, message):
    with pytest.raises(ValueError, match=message):
        cf.pattern_distances(pd.DataFrame(columns), [1, 1])


def test_a_missing_column_of_supports_is_named():
    with pytest.raises(ValueError, match="no column 'weight'"):
        cf.pattern_distances(INTERVALS, "weight")


@pytest.mark.parametrize("seed", range(3))
def test_patterns_with_no_groups_get_few_summaries_and_say_so(seed):
    random = np.random.default_rng(seed)
    patterns = [{"A": (low, low + 10)} for low in random.uniform(0, 200, 500)]
    supports = random.uniform(500, 1000, 500)
    found = cf.summarize_patterns(patterns, supports)
    assert found.n_clusters <= 10
    assert not found.structure_found
    assert "No structure found" in repr(found)
    assert cf.summarize_patterns(patterns, supports, range(20, 25)).n_clusters in range(20, 25)


def test_each_of_many_groups_of_patterns_gets_a_summary():
    random, groups = np.random.default_rng(0), np.arange(480) % 80
    lows = 100 * (groups // 8) + random.uniform(0, 2, 480)
    patterns = [{group % 8: (low, low + 10)} for group, low in zip(groups, lows, strict=True)]
    found = cf.summarize_patterns(patterns, random.uniform(900, 1000, 480))
    assert found.structure_found
    assert same_partition(found.labels, groups)
