import clusterfit as cf
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from cases import blobs
from clusterfit import plot

X, LABELS = blobs(120, 2)
#: Not valid as mathematics, so drawing fails if it is taken for that.
AWKWARD = r"$\cost$ in $_^"


@pytest.fixture(autouse=True)
def draw_and_close():
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")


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
    assert curves.lines[0].get_xdata().tolist() == list(range(2, 11))
    assert max(bar.get_x() + bar.get_width() for bar in points.patches) == result.table["total"][0]
    np.testing.assert_array_equal(scatter.collections[0].get_offsets(), result.project(frame))


def test_zone_maps_of_grids_slices_and_nodes():
    volume = cf.zone(X.reshape(4, 5, 6, 2), 3, mask=np.arange(120).reshape(4, 5, 6) > 7)
    zones, silhouettes = plot.zones(volume, axis=1, index=1)
    np.testing.assert_array_equal(zones.images[0].get_array().filled(-1), volume.labels[:, 1])
    np.testing.assert_array_equal(
        silhouettes.images[0].get_array().filled(np.nan), volume.silhouette[:, 1]
    )
    nodes = cf.zone(X, 3)
    np.testing.assert_array_equal(
        plot.zones(nodes, coordinates=X)[0].collections[0].get_array(), nodes.labels
    )
    with pytest.raises(ValueError, match="coordinates"):
        plot.zones(nodes)


@pytest.mark.parametrize("method", ["robust", "published"])
def test_the_path_of_sfc_has_a_point_for_each_change(method):
    result = cf.sfc(X, method=method)
    assert len(plot.sfc_path(result).lines[0].get_xdata()) == sum(
        step.action != "refusal" for step in result.history
    )
    assert len(plot.silhouette(result).collections) == result.n_clusters


@pytest.mark.parametrize("draw", [plot.silhouette, plot.vote_points, plot.zones, plot.sfc_path])
def test_a_result_of_another_kind_is_refused(draw):
    with pytest.raises(TypeError, match="not a KMeansResult"):
        draw(cf.kmeans(X, 3))
