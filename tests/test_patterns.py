import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
import reference
from cases import LEVELS, simd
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
    pair = [{"A3": (row.A3_lo, row.A3_hi)} for row in rows.itertuples()]
    assert cf.pattern_distances(pair, rows.expected_support, w=w)[0, 1] == pytest.approx(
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
