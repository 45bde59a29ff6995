from dataclasses import replace

import clusterfit as cf
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from cases import blobs
from clusterfit import plot
from scipy.sparse import csr_array

X, LABELS = blobs(120, 2)
#: Not valid as mathematics, so drawing fails if it is taken for that.
AWKWARD = r"$\cost$ in $_^"


def test_the_silhouette_plot_has_a_shape_for_each_scored_cluster():
    names, given = np.array(["noise", AWKWARD, "b"])[LABELS], plt.subplots()[1]
    result = cf.silhouette(X, names, ignore_label="noise")
    assert plot.silhouette(result, names, ax=given) is given
    assert [shape.get_paths()[0].vertices[:, 0].max() for shape in given.collections] == [
        result.values[names == name].max() for name in result.clusters
    ]
    assert given.lines[0].get_xdata()[0] == result.score


@pytest.mark.parametrize("method", ["robust", "published"])
def test_the_vote_shows_its_indices_points_and_clusters(method):
    frame = pd.DataFrame(X, columns=[AWKWARD, "y"])
    result = cf.vote(frame, method=method)
    curves, points, scatter = plot.vote(result, frame)
    families = np.array(result.table.get("family", [""] * len(result.table["total"])))
    counts = np.unique(result.table["n_clusters"][families == families[0]])
    assert len(counts) > 5
    assert curves.lines[0].get_xdata().tolist() == counts.tolist()
    assert max(bar.get_x() + bar.get_width() for bar in points.patches) == result.table["total"][0]
    for cluster, markers in enumerate(scatter.collections):
        np.testing.assert_array_equal(markers.get_offsets(), X[result.labels == cluster])
    assert len(scatter.get_legend().get_texts()) == result.n_clusters
    assert_legend_covers_nothing(curves)
    assert_legend_covers_nothing(scatter)


@pytest.mark.parametrize("method", ["robust", "published"])
def test_the_silhouettes_of_a_vote_are_in_its_columns_and_scale(method):
    table = np.column_stack([X * [1, 1000], np.random.default_rng(0).normal(size=120)])
    result = cf.vote(table, method=method)
    ax = plot.silhouette(result)
    assert len(ax.collections) == result.n_clusters
    assert ax.lines[0].get_xdata()[0] == pytest.approx(result.table["silhouette"][0])


def test_the_silhouettes_of_a_large_vote_are_a_sample():
    result = cf.choose_k(blobs(4500, 2)[0], [3])
    mean = plot.silhouette(result).lines[0].get_xdata()[0]
    assert mean == pytest.approx(result.table["silhouette"][0], abs=0.02)


def test_the_scatter_has_a_logarithmic_axis_for_decades_and_leaves_out_far_values():
    frame = pd.DataFrame({"energy": 10 ** (X[:, 0] / 3), "load": X[:, 1]})
    frame.loc[0, "load"] = -9999
    ax = plot.vote_scatter(cf.choose_k(frame, scale={"energy": "log"}), frame)
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "linear")
    assert ax.get_ylim()[0] > -100
    assert "1 far row" in ax.get_title()


def test_the_scatter_names_levels_and_takes_dates():
    days = pd.Timestamp("2020") + pd.to_timedelta(300 * LABELS + X[:, 0], "D")
    frame = pd.DataFrame({"kind": np.array([AWKWARD, "b", "c"])[LABELS], "day": days})
    ax = plot.vote_scatter(cf.choose_k(frame, metric="gower"), frame)
    assert [tick.get_text() for tick in ax.get_xticklabels()][1:] == ["b", "c"]
    assert ax.get_ylabel() == "day"


@pytest.mark.parametrize("container", [np.asarray, csr_array])
def test_a_vote_on_hundreds_of_columns_counts_them_and_shows_the_best_two(container):
    wide = np.random.default_rng(0).normal(size=(120, 300))
    wide[:, [7, 250]] += 40 * np.eye(3)[LABELS, :2]
    _, points, scatter = plot.vote(cf.choose_k(container(wide)), container(wide))
    assert points.texts[0].get_text().endswith(", k=3: 300 columns")
    assert (scatter.get_xlabel(), scatter.get_ylabel()) == ("column 7", "column 250")


def test_zone_maps_of_grids_slices_and_nodes():
    volume = cf.zone(X.reshape(4, 5, 6, 2), 3, mask=np.arange(120).reshape(4, 5, 6) > 7)
    zones, silhouettes = plot.zones(volume, axis=1, index=1)
    np.testing.assert_array_equal(zones.images[0].get_array().filled(-1), volume.labels[:, 1])
    np.testing.assert_array_equal(
        silhouettes.images[0].get_array().filled(np.nan), volume.silhouette[:, 1]
    )
    nodes = cf.zone(X, 3)
    with pytest.raises(ValueError, match="coordinates"):
        plot.zones(nodes)


@pytest.mark.parametrize("method", ["robust", "published"])
def test_the_path_of_sfc_has_a_point_for_each_change(method):
    result = cf.sfc(X, method=method)
    assert len(plot.sfc_path(result).lines[0].get_xdata()) == sum(
        step.action != "refusal" for step in result.history
    )
    assert len(plot.silhouette(result).collections) == result.n_clusters


def test_the_path_to_one_cluster_is_a_point():
    assert plot.sfc_path(cf.sfc(X, 1)).lines[0].get_ydata().tolist() == [1]


@pytest.mark.parametrize("draw", [plot.silhouette, plot.vote_points, plot.zones, plot.sfc_path])
def test_a_result_of_another_kind_is_refused(draw):
    with pytest.raises(TypeError, match="not a KMeansResult"):
        draw(cf.kmeans(X, 3))


def test_zones_grow_lighter_and_silhouettes_are_centred_on_zero():
    zones, silhouettes = plot.zones(cf.zone(X.reshape(10, 12, 2), 6))
    assert np.all(np.diff(zones.images[0].cmap.colors[:, :3] @ [0.3, 0.59, 0.11]) > 0)
    assert silhouettes.images[0].norm(0) == 0.5


def assert_legend_covers_nothing(ax):
    ax.figure.canvas.draw()
    highest = max(ax.transData.transform(ax.dataLim.corners())[:, 1])
    assert ax.get_legend().get_window_extent().y0 >= highest


def test_a_logarithmic_curve_starts_at_the_marked_onset_and_keeps_its_first_steps():
    labels, weights = np.zeros(30_000, int), np.ones(30_000)
    labels[[500, 900, 950]], labels[7], weights[[0, 7, 500]] = 1, 2, 0
    ax = plot.cumulative(labels, np.arange(30_000), weights, log=True)
    assert ax.get_yscale() == "log"
    common, rare, weightless = ax.lines
    assert common.get_xydata()[:3].tolist() == [[1, 1], [2, 2], [3, 3]]
    assert rare.get_xydata().tolist() == [[900, 1], [950, 2], [29_999, 2]]
    assert (rare.get_marker(), rare.get_markevery()) == ("o", [0])
    assert not len(weightless.get_xdata())
    assert_legend_covers_nothing(ax)


@pytest.mark.parametrize("count", [120, 30_000])
def test_cumulative_curves_follow_each_cluster(count):
    random = np.random.default_rng(0)
    time, energy = random.random(count), pd.Series(random.lognormal(0, 3, count), name=AWKWARD)
    labels = random.choice(["_a", AWKWARD, "noise"], count)
    ax = plot.cumulative(labels, time, weights=energy, ignore_label="noise")
    for line, label in zip(ax.lines, [AWKWARD, "_a"], strict=True):
        for moment in (0.3, 0.7, 1):
            drawn = line.get_ydata()[line.get_xdata() <= moment][-1]
            expected = energy[(labels == label) & (time <= moment)].sum()
            assert drawn == pytest.approx(expected, abs=line.get_ydata()[-1] / 3000)
    assert len(ax.get_legend().get_texts()) == 2
    assert_legend_covers_nothing(ax)


def test_cumulative_takes_dates_and_names_a_gap():
    dates = pd.Series(pd.date_range("2020", periods=120, tz="UTC"))
    assert [line.get_ydata()[-1] for line in plot.cumulative(LABELS, dates).lines] == [40] * 3
    with pytest.raises(ValueError, match="time is nan at row 1"):
        plot.cumulative([0, 1], [0, np.nan])


def test_the_profile_has_a_panel_for_each_feature_in_its_units():
    frame = pd.DataFrame(
        {AWKWARD: X[:, 0], "energy": 1e3**LABELS, "kind": np.array([AWKWARD, "b", "c"])[LABELS]}
    )
    frame["day"] = pd.date_range("2020", periods=120)
    first, energy, kind, _ = plot.profile(cf.profile(frame, LABELS))
    medians = first.collections[1].get_offsets()[:, 0]
    np.testing.assert_allclose(medians, frame.groupby(LABELS)[AWKWARD].median())
    assert (first.get_xscale(), energy.get_xscale()) == ("linear", "log")
    assert [text.get_text() for text in kind.texts][1:] == ["b", "c"]


def test_the_profile_of_a_wide_table_shows_the_columns_that_part_the_clusters():
    wide = np.random.default_rng(0).normal(size=(120, 300))
    wide[:, 250] += 5 * LABELS
    titles = [panel.get_xlabel() for panel in plot.profile(wide, LABELS)]
    assert (len(titles), "column 250" in titles) == (12, True)


@pytest.mark.parametrize("names", [[0, 2, 25], ["a", "noise", "z"]])
def test_a_cluster_has_one_colour_in_every_plot(names):
    labels, last = np.array(names)[LABELS], {"ignore_label": names[1]}
    expected = plot.scatter(X, labels).collections[-1].get_facecolor()[0]
    found = [
        plot.scatter(X, labels, **last).collections[-1].get_facecolor()[0],
        plot.cumulative(labels, X[:, 0], **last).lines[-1].get_color(),
        plot.silhouette(cf.silhouette(X, labels, **last), labels)
        .collections[-1]
        .get_facecolor()[0],
        plot.profile(X, labels, **last)[0].collections[1].get_facecolor()[-1],
    ]
    np.testing.assert_array_equal(found, [expected] * 4)


def test_a_numbered_cluster_keeps_its_colour_however_many_others_there_are():
    every = [line.get_color() for line in plot.cumulative(np.arange(150), np.arange(150)).lines]
    assert len(np.unique(every, axis=0)) == 150
    np.testing.assert_array_equal(
        plot.cumulative([0, 2, 2], [1, 2, 3]).lines[1].get_color(), every[2]
    )


@pytest.mark.parametrize("kind", [bool, int, float])
def test_the_profile_draws_the_share_of_a_flag_and_ranks_levels_with_numbers(kind):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(120, 20)) + 0.3 * LABELS[:, None])
    frame["plan"], frame["dull"] = np.array(list("abc"))[LABELS], random.choice(list("ab"), 120)
    frame["flag"] = (random.random(120) < np.array([0.1, 0.5, 0.9])[LABELS]).astype(kind)
    panels = {panel.get_xlabel(): panel for panel in plot.profile(cf.profile(frame, LABELS))}
    assert ("plan" in panels, "dull" in panels) == (True, False)
    widths = [bar.get_width() for bar in panels["flag"].patches]
    np.testing.assert_allclose(widths, frame.groupby(LABELS)["flag"].mean())


def test_a_profile_of_the_top_features_has_a_panel_for_each_cluster():
    counts = csr_array(np.eye(4)[LABELS])
    table = cf.profile(counts, LABELS, top=2, feature_names=["goal", AWKWARD, "tax", "the"])
    panels = plot.profile(table)
    assert [panel.get_yticklabels()[0].get_text() for panel in panels[::2]] == ["goal", "tax"]
    assert [bar.get_width() for bar in panels[1].patches] == [1, 0]


def test_the_vote_shows_the_best_of_each_family():
    families = ["graph"] * 7 + ["mixture", "mixture", "density"]
    counts = np.array([150, 120, 150, 90, 40, 10, 300, 4, 5, 60])
    table = {
        "family": families,
        "agreeing": [""] * 10,
        "features": [(0, 1)] * 7 + [(0,)] * 3,
        "n_clusters": counts,
        "silhouette": np.linspace(0.5, 0.05, 10),
        "silhouette_points": np.array([30, 15, 10, 5, 0, 0, 0, 0, 0, 0]),
        "total": np.array([30, 15, 10, 5, 0, 0, 0, 0, 0, 0]),
        "left_out": [""] * 9 + [AWKWARD],
    }
    result = replace(cf.choose_k(X), table=table, n_clusters=150)
    titles = [text.get_text() for text in plot.vote_points(result).texts]
    assert [title.partition(":")[0] for title in titles[3:]] == [
        "graph, k=90",
        "mixture, k=4",
        "no points",
        "density, k=60",
        "left out",
    ]
    curves = plot.vote_indices(result)
    assert curves.lines[0].get_xdata().tolist() == [10, 40, 90, 120, 150, 300]
    assert curves.lines[0].get_ydata()[4] == 1
    assert [line.get_xdata()[0] for line in curves.lines[1:3]] == [4, 60]
    legend = [text.get_text() for text in curves.get_legend().get_texts()]
    assert (legend[1:], curves.get_xscale()) == (["best mixture", "best density"], "log")


def test_a_negative_index_is_drawn_once_from_its_worst_value_to_its_best():
    points = np.array([30, 15, 10])
    table = {"family": ["mixture"] * 3, "features": [(0, 1)] * 3, "n_clusters": np.array([3, 2, 4])}
    table |= {"gain": np.array([-10.0, -50, -20]), "gain_points": points, "total": points}
    curve, _ = plot.vote_indices(replace(cf.choose_k(X), table=table)).lines
    assert curve.get_ydata().tolist() == [0, 1, 0.75]
