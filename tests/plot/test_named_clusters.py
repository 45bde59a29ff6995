"""Plots of relabelled results."""

import clusterfit as cf
import numpy as np
from clusterfit import plot
from matplotlib.colors import to_rgba

X = np.random.default_rng(0).normal(size=(150, 2)) + np.repeat(
    [[0, 0], [20, 0], [0, 20]], 50, axis=0
)
NAMES = {2: r"z $\frac$", 0: "_a", 1: "_a"}
SHOWN = [r"z \$\frac\$", " _a"]


def texts(artists):
    artists[0].figure.canvas.draw()
    return [text.get_text() for text in artists]


def test_names_keep_their_order_and_stay_text():
    named = cf.vote(X).relabel(NAMES)
    with_legends = [
        plot.vote(named, X)[2],
        plot.scatter(X, named.labels),
        plot.cumulative(named.predict(X), np.arange(150)),
    ]
    for ax in with_legends:
        assert texts(ax.get_legend().get_texts()) == SHOWN
    assert texts(plot.silhouette(named).get_yticklabels()) == SHOWN
    assert texts(plot.profile(X, named.labels)[0].get_yticklabels())[0] == f"{SHOWN[0]} (n = 50)"
    assert plot.sfc_path(cf.sfc(X).relabel(NAMES)).lines


def test_a_name_keeps_its_colour_where_others_are_absent():
    labels = cf.kmeans(X, 3).relabel(NAMES).labels
    some = labels[labels == "_a"]
    everything, part = (plot.cumulative(each, np.arange(len(each))) for each in (labels, some))
    assert to_rgba(part.lines[0].get_color()) == to_rgba(everything.lines[1].get_color())


def test_zone_maps_and_paths_show_the_names():
    field, inside = np.stack([X / 2, X]).reshape(2, 10, 15, 2), np.arange(150).reshape(10, 15) > 3
    fit = cf.zone(field, 3, history=True, mask=inside)
    named = fit.relabel(NAMES)
    panel, _, paths = plot.zones(named)
    assert texts(paths.get_legend().get_texts()) == SHOWN
    assert len(paths.lines) == 3
    predicted = named.predict(field, mask=inside)
    for ax in (panel, *plot.zones(named, labels=predicted), *plot.zones(predicted)):
        assert np.array_equal(
            ax.images[0].get_array().filled(-1), np.where(inside, fit.labels < 2, -1)
        )
        bar = next(other for other in ax.figure.axes if other.get_label() == "<colorbar>")
        assert texts(bar.get_yticklabels()) == SHOWN
    assert texts(plot.silhouette(named).get_yticklabels()) == SHOWN
