"""`plot.zones` on meshes and node lists, read back from the pixels; and `plot.zone_paths`."""

import clusterfit as cf
import matplotlib.pyplot as plt
import numpy as np
import pytest
from clusterfit import plot
from meshes import TYPES, is_solid, mesh_of, notched

#: Left of the notch, in it, below it, and right of it.
PROBES = [[1.3, 4.6], [4.5, 4.5], [4.5, 0.6], [8.3, 4.6]]


def zones_drawn_at(panel, points):
    """-1 where the picture is white. Shading only darkens a colour."""
    canvas, colors = panel.figure.canvas, panel.collections[0].cmap.colors[:, :3]
    canvas.draw()
    x, y = panel.transData.transform(points).astype(int).T
    pixels = np.asarray(canvas.buffer_rgba())[::-1][y, x, :3]
    nearest = cf.pairwise_distances(pixels, colors, metric="cosine").argmin(axis=1)
    return np.where((pixels == 255).all(axis=1), -1, nearest).tolist()


@pytest.mark.parametrize("on", ["nodes", "elements"])
@pytest.mark.parametrize("name", TYPES)
def test_a_mesh_keeps_its_notch(name, on):
    positions, elements = notched(name)
    places = positions if on == "nodes" else positions[elements].mean(axis=1)
    result = cf.zone(places[:, :1] > 6, 2, elements=elements)
    ways = [{"axis": 2}, {"axis": 2, "at": 2}, {"view": (90, -90)}] if is_solid(name) else [{}]
    for way in ways:
        (panel,) = plot.zones(result, labels=result.labels, coordinates=positions, **way)
        assert zones_drawn_at(panel, PROBES) == [0, -1, 0, 1]


@pytest.mark.parametrize("name", ["tetra", "wedge15", "hexahedron"])
def test_a_solid_shows_its_surface_and_a_slice_its_core(name):
    positions, elements = mesh_of(name, np.ones((3, 3, 3)))
    middles = positions[elements].mean(axis=1)
    is_core = (abs(middles - 1.5) < 0.5).all(axis=1)
    result = cf.zone(is_core[:, None], 2, elements=elements)
    panel, _ = plot.zones(result, coordinates=positions)
    assert zones_drawn_at(panel, [panel.dataLim.corners().mean(axis=0)]) == [0]
    panel, _ = plot.zones(result, coordinates=positions, axis=0, at=1.2)
    assert zones_drawn_at(panel, [[1.5, 1.4], [0.5, 1.4]]) == [1, 0]
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("y", "z")
    opened = cf.zone(is_core[:, None], 2, elements=elements, mask=middles[:, 2] < 2)
    panel, _ = plot.zones(opened, coordinates=positions, view=(90, -90))
    assert zones_drawn_at(panel, [[1.5, 1.4], [0.5, 1.4]]) == [1, 0]


def test_without_elements_nothing_is_drawn_far_from_a_node():
    positions, _ = notched("quad9")
    panel, _ = plot.zones(cf.zone(positions[:, :1] > 6, 2), coordinates=positions)
    assert zones_drawn_at(panel, PROBES) == [0, -1, 0, 1]


def test_a_predicted_map_has_the_colours_of_the_fit():
    positions, elements = notched("triangle")
    result = cf.zone(positions[:, :1], 4)
    half = result.predict(positions[:, :1] / 2)
    (panel,) = plot.zones(result, labels=half, coordinates=positions, elements=elements)
    assert panel.collections[0].cmap.N == 4
    assert zones_drawn_at(panel, PROBES[:2]) == [0, -1]
    (panel,) = plot.zones(np.array([[0, 1], [-1, 2]]))
    assert panel.images[0].get_array().tolist() == [[0, 1], [None, 2]]


def test_paths_are_drawn_against_the_step():
    field = np.multiply.outer([0, 1, 3], np.repeat([[[1.0, 1, 1]], [[2, 0, -4]]], 4, axis=1))
    result = cf.zone(field, 2, history=True, tensor="voigt")
    _, _, paths = plot.zones(result)
    heights = [line.get_ydata() for line in paths.lines]
    np.testing.assert_allclose(heights, [[0, 2, 6], [0, 6, 18]])
    line = plot.zone_paths(result, [0, 10, 20], component=2).lines[1]
    assert line.get_xydata().tolist() == [[0, 0], [10, -4], [20, -12]]
    assert len(plot.zones(result, ax=plt.subplots(1, 2)[1])) == 2
    with pytest.raises(ValueError, match="history=True"):
        plot.zone_paths(cf.zone(field[-1], 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": 1}, "needs the axis"),
        ({"axis": 2, "at": 3}, "from 0.0 to 2.0"),
        ({"axis": 2, "index": 1}, "with at="),
        ({"view": 30}, "elevation and an azimuth"),
        ({"coordinates": np.zeros((3, 3))}, "nodes by x and y"),
        ({"coordinates": notched("tetra")[0][:, :2]}, "need x, y and z"),
        ({"labels": np.full(len(notched("tetra")[0]), 7)}, "has the zone 7"),
    ],
)
def test_a_wrong_view_is_refused(options, message):
    positions, elements = notched("tetra")
    result = cf.zone(positions, 2, elements=elements)
    with pytest.raises(ValueError, match=message):
        plot.zones(result, **{"coordinates": positions} | options)
