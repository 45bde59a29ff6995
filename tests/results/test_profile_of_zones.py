"""`profile` with weights, and of a grid with its zones."""

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from clusterfit import plot
from scipy import sparse

RANDOM = np.random.default_rng(0)
COPIES, LABELS = RANDOM.integers(0, 4, 60), RANDOM.integers(0, 3, 60)
NUMBERS = RANDOM.normal(size=(60, 3)) + np.outer(LABELS, [0, 1, 2])
FIELD = RANDOM.normal(size=(4, 6, 10, 2))
INSIDE = RANDOM.random((6, 10)) < 0.8


def assert_same(table, expected, but=()):
    found, wanted = (
        pd.DataFrame(each).drop(columns=list(but), errors="ignore") for each in (table, expected)
    )
    pd.testing.assert_frame_equal(found, wanted)


@pytest.mark.parametrize("top", [None, 2])
@pytest.mark.parametrize(
    "X", [np.where(NUMBERS < -1, np.nan, NUMBERS), sparse.csr_array(NUMBERS * (NUMBERS > 1.5))]
)
def test_whole_weights_are_copies(X, top):
    rows = np.arange(60).repeat(COPIES)
    table, expected = (
        cf.profile(X, LABELS, sample_weight=COPIES, top=top),
        cf.profile(X[rows], LABELS[rows], top=top),
    )
    assert_same(table, expected, but=["size", "weight"])
    assert np.array_equal(table["weight"], expected["size"])


def test_weights_count_in_levels_and_have_no_unit():
    X = pd.DataFrame({"kind": list("aab") * 20, "size": NUMBERS[:, 0]})
    table = cf.profile(X, np.zeros(60, int), sample_weight=[0.1, 0.1, 0.6] * 20)
    assert (table["commonest"][0], table["commonest_share"][0]) == ("b", pytest.approx(0.75))
    assert_same(
        cf.profile(X, LABELS, sample_weight=np.full(60, 3e-7), top=2),
        cf.profile(X, LABELS, top=2),
        ["weight"],
    )
    areas = RANDOM.random(60)
    tables = [cf.profile(X, LABELS, sample_weight=areas * unit) for unit in (1e-200, 1e200)]
    assert_same(*tables, but=["weight"])
    assert cf.profile(X, LABELS, sample_weight=LABELS)["cluster"].tolist() == [1, 1, 2, 2]


def test_a_grid_is_its_cells_inside():
    result, areas = (
        cf.zone(FIELD[0], 3, mask=INSIDE),
        np.where(INSIDE, COPIES.reshape(6, 10), np.nan),
    )
    expected = cf.profile(FIELD[0][INSIDE], result.labels[INSIDE], sample_weight=areas[INSIDE])
    for labels in (result, result.labels, result.labels.tolist()):
        assert_same(cf.profile(FIELD[0], labels, sample_weight=areas), expected)
    assert cf.profile(FIELD[0, ..., 0], result.labels)["feature"] == [0] * 3
    assert len(plot.profile(FIELD[0], result, sample_weight=areas)) == 2
    named = result.relabel({2: "hot", 0: "cold", 1: "cold"})
    assert cf.profile(FIELD[0], named.labels)["cluster"].tolist() == ["hot"] * 2 + ["cold"] * 2
    with pytest.raises(ValueError, match=r"the grid \(6, 10\)"):
        cf.profile(FIELD[0, 1:], result)


def test_steps_become_features_and_a_node_list_loses_its_outside():
    nodes = FIELD.reshape(4, 60, 2)
    result = cf.zone(nodes, 3, history=True, mask=INSIDE.ravel())
    last = cf.profile(pd.DataFrame(nodes[-1]), result)
    assert last["cluster"].tolist() == [0, 0, 1, 1, 2, 2]
    for labels in (result, result.labels):
        table = cf.profile(nodes, labels)
        assert table["feature"][:3] == [(0, 0), (0, 1), (1, 0)]
        assert np.array_equal(table["median"].reshape(3, 4, 2)[:, -1].ravel(), last["median"])
