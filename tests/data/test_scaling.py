import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from cases import blobs, same_partition
from clusterfit._data import Scaling

X, LABELS = blobs(150, 2)
HITS = pd.DataFrame({"energy": np.exp(X[:, 0]), "frequency": X[:, 1] - X[:, 1].mean()})


def standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


@pytest.mark.parametrize(
    ("table", "scale"),
    [(np.exp(X), "log"), (HITS, {"energy": "log"}), (HITS, {0: "log"}), (HITS.values, {0: "log"})],
)
def test_logarithms_are_standardised_and_predict_repeats_them(table, scale):
    result = cf.choose_k(table, 3, scale=scale, method="published")
    np.testing.assert_allclose(result.project(table), standardised(X), atol=1e-12)
    assert same_partition(result.labels, LABELS)
    assert np.array_equal(result.predict(table[:7]), result.labels[:7])


def test_each_column_takes_its_own_scale():
    values = np.exp(np.random.default_rng(0).normal(size=(50, 4)))
    scaling = Scaling.fit(values, {0: None, 1: "minmax", 3: "log"})
    scaled = scaling.apply(values)
    assert np.array_equal(scaled[:, 0], values[:, 0])
    assert (scaled[:, 1].min(), scaled[:, 1].max()) == (0, 1)
    np.testing.assert_allclose(scaled[:, 2], standardised(values[:, 2]))
    assert np.array_equal(scaling.select([3, 1]).apply(values[:, [3, 1]]), scaled[:, [3, 1]])


def test_a_value_without_a_logarithm_is_named():
    broken = HITS.copy()
    broken.loc[7, "energy"] = 0
    fitted = cf.choose_k(HITS, 3, scale={"energy": "log"})
    for call in (fitted.predict, lambda table: cf.choose_k(table, 3, scale={"energy": "log"})):
        with pytest.raises(ValueError, match=r"0 at row 7, column 'energy'.*positive"):
            call(broken)


@pytest.mark.parametrize(
    ("scale", "message"),
    [({"enrgy": "log"}, "'enrgy'.*'energy'"), ({"energy": "ln"}, "unknown scale 'ln'")],
)
def test_a_wrong_scale_is_named(scale, message):
    with pytest.raises(ValueError, match=message):
        cf.choose_k(HITS, 3, scale=scale)


@pytest.mark.parametrize("scale", ["standard", "minmax", "log"])
def test_whole_weights_are_repeats(scale):
    values, weights = np.exp(X), np.arange(150) % 4
    np.testing.assert_allclose(
        Scaling.fit(values, scale, weights=weights.astype(float)).apply(values),
        Scaling.fit(values.repeat(weights, axis=0), scale).apply(values),
    )


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust"])
@pytest.mark.parametrize("count", [1, 100])
@pytest.mark.parametrize(
    "fill", [np.float32(9.96921e36), np.float32(-3.4028235e38), 1e20, -1.797e308]
)
def test_a_no_data_cell_is_named_unless_the_other_rows_stay_apart(scale, count, fill):
    values = (X / 100).astype(np.asarray(fill).dtype)
    values[20 : 20 + count, 1] = fill
    if scale == "robust" and count == 1 and fill > 0:
        scaled = Scaling.fit(values, scale).apply(values)[21:, 1]
        assert np.subtract(*np.percentile(scaled, [75, 25])) == pytest.approx(1, rel=0.2)
    else:
        with pytest.raises(ValueError, match=r"row 20, column 'b'.*no data"):
            Scaling.fit(values, scale, ("a", "b"))


@pytest.mark.parametrize(
    "column",
    [np.cos(np.pi / 2 * (np.arange(40) % 4)), np.exp(-(np.linspace(0, 20, 99) ** 2))],
    ids=["rounding beside zero", "the tail of a bell"],
)
def test_tiny_values_are_no_sign_of_a_far_cell(column):
    scaled = Scaling.fit(column[:, None], "standard").apply(column[:, None])
    np.testing.assert_allclose(scaled[:, 0], standardised(column), atol=1e-12)


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_asinh_is_logarithmic_above_the_small_values_and_defined_below(unit):
    column = np.r_[np.zeros(30), 1e-9, np.ones(9), np.geomspace(10, 1e6, 40)][:, None] * unit
    scaling = Scaling.fit(column, "asinh")
    assert (scaling.apply(column).mean(), scaling.apply(column).std()) == pytest.approx((0, 1))
    sizes = np.array([0, 1e-9, -5, 5, 1e2, 1e3, 1e4])
    scaled = scaling.apply(sizes[:, None] * unit)[:, 0]
    step = (scaled[-1] - scaled[-2]) / np.log(10)
    np.testing.assert_allclose((scaled - scaled[0]) / step, np.arcsinh(sizes), atol=1e-4)
    assert np.isfinite(scaling.apply(np.array([[1e308], [-1e308]]))).all()


def test_asinh_counts_weights_as_copies_and_follows_its_column():
    random = np.random.default_rng(0)
    rows, copies = random.lognormal(0, 3, (80, 3)).round() * [1, 1, 0], random.integers(0, 4, 80)
    scale = {1: "asinh", 2: "asinh"}
    weighted = Scaling.fit(rows, scale, weights=copies.astype(float))
    expected = Scaling.fit(rows.repeat(copies, axis=0), scale).apply(rows)
    np.testing.assert_allclose(weighted.apply(rows), expected)
    np.testing.assert_allclose(weighted.select([1]).apply(rows[:, [1]]), expected[:, [1]])


def test_the_vote_clips_an_asinh_column_on_that_scale(tmp_path):
    """On a linear scale, the loudest group would be far, and be clipped to one value."""
    random = np.random.default_rng(0)
    groups = np.repeat([0, 1, 2], [300, 300, 30])
    energy = np.exp(random.normal(6 * groups, 0.5)).round()
    assert (energy == 0).any()
    table = np.column_stack([energy, random.normal(size=630) + 8 * (groups == 1)])
    result = cf.vote(table, scale={0: "asinh"}, min_features=2)
    assert same_partition(result.labels, groups)
    projected = result.project(table)[:, 0]
    assert np.corrcoef(projected, np.arcsinh(energy))[0, 1] == pytest.approx(1)
    result.save(tmp_path / "vote.npz")
    assert np.array_equal(cf.load(tmp_path / "vote.npz").project(table)[:, 0], projected)
