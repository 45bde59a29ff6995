"""`elements=`."""

import clusterfit as cf
import meshio
import numpy as np
import pytest
from meshes import TYPES, is_solid, mesh_of, notched
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def touching(name, elements, on):
    """Nodes of one element, or elements with as many corners in common as a side has."""
    linear = name.rstrip("0123456789")
    if on == "elements":
        elements = elements[:, : {"triangle": 3, "wedge": 6, "hexahedron": 8}.get(linear, 4)]
    owners = np.arange(len(elements)).repeat(elements.shape[1])
    holds = sparse.csr_array((np.ones(elements.size), (owners, elements.ravel())))
    return holds.T @ holds if on == "nodes" else holds @ holds.T >= 2 + is_solid(name)


def piece_sizes(graph, labels):
    for zone in np.unique(labels):
        cells = np.flatnonzero(labels == zone)
        yield from np.bincount(connected_components(graph[cells][:, cells])[1])


@pytest.mark.parametrize("on", ["nodes", "elements"])
@pytest.mark.parametrize("name", TYPES)
def test_pieces_follow_the_mesh_whether_or_not_its_type_is_named(name, on):
    positions, elements = notched(name)
    places = positions if on == "nodes" else positions[elements].mean(axis=1)
    field = places[:, 1:2] + np.random.default_rng(0).normal(size=(len(places), 1)) * 1.5
    graph = touching(name, elements, on)
    assert min(piece_sizes(graph, cf.zone(field, 4).labels)) < 4

    joined = cf.zone(field, 4, elements=elements, min_region=4)
    assert min(piece_sizes(graph, joined.labels)) >= 4
    named = cf.zone(field, 4, elements={name: elements}, min_region=4)
    assert np.array_equal(named.labels, joined.labels)
    assert np.array_equal(joined.predict(field), joined.labels)
    whole = cf.zone(field, 4, elements=elements, connected=True)
    assert len(list(piece_sizes(graph, whole.labels))) == whole.n_zones == 4


@pytest.mark.parametrize("name", ["quad", "quad8", "hexahedron", "hexahedron27"])
def test_elements_of_a_grid_have_the_pieces_of_that_grid(name):
    shape = (7, 6, 5 if is_solid(name) else 1)
    field = np.random.default_rng(0).normal(size=(*shape, 2))
    on_mesh = cf.zone(
        field.reshape(-1, 2), 3, elements=mesh_of(name, np.ones(shape))[1], min_region=6
    )
    assert np.array_equal(on_mesh.labels, cf.zone(field, 3, min_region=6).labels.ravel())


def test_one_layer_of_wedges_is_not_taken_for_quadratic_triangles():
    _, elements = notched("wedge", layers=1)
    found = cf.zone(np.arange(len(elements))[:, None], 2, elements=elements)
    assert found._model.mesh.is_solid


def test_blocks_of_several_types_are_linked_and_their_borders_left_out():
    blocks = [("line", [[0, 1]]), ("quad", [[0, 1, 2, 3]]), ("triangle", [[1, 4, 2], [4, 5, 2]])]
    for field, expected in ([[0], [0.1], [5]], [0, 0, 1]), ([[9], [0], [0.1], [5]], [-1, 0, 0, 1]):
        for elements in (blocks, dict(blocks), meshio.Mesh(np.zeros((6, 2)), blocks)):
            assert cf.zone(field, 2, elements=elements, connected=True).labels.tolist() == expected


def test_a_node_of_no_element_takes_no_connected_zone():
    field = [[0], [0], [5], [5], [2]]
    found = cf.zone(field, 2, elements=[[0, 1, 2, 3]], connected=True)
    assert found.labels.tolist() == [0, 0, 1, 1, -1]


def test_node_numbers_may_have_wide_gaps():
    elements = np.array([[0, 1, 2], [1, 2, 3], [2, 3, 4]]) * 10**9
    assert cf.zone([[0], [1], [9]], 2, elements=elements, connected=True).labels.tolist() == [
        0,
        0,
        1,
    ]


def test_the_caller_says_where_the_field_is_if_its_length_cannot():
    closed = [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]
    field = np.arange(4.0)[:, None]
    with pytest.raises(ValueError, match='on="nodes"'):
        cf.zone(field, 2, elements=closed)
    for on in ("nodes", "elements"):
        assert cf.zone(field, 2, elements=closed, on=on, connected=True).n_zones == 2


def test_a_saved_result_keeps_its_mesh_and_predicts_on_another(tmp_path):
    positions, elements = notched("tetra")
    field = np.random.default_rng(0).normal(size=(len(positions), 1))
    fit = cf.zone(field, 3, elements=elements, min_region=5)
    fit.save(tmp_path / "zones.npz")
    loaded = cf.load(tmp_path / "zones.npz")
    assert np.array_equal(loaded.predict(field), fit.labels)
    other = fit.medoids[[0, 0, 0, 2]]
    with pytest.raises(ValueError, match="needs the elements of this field"):
        loaded.predict(other)
    assert loaded.predict(other, elements=[[0, 1, 2, 3]]).tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"elements": [[1, 2, 3], [3, 4, 5]]}, "numbered from 0"),
        ({"elements": [[0, 1, -1]]}, "node number -1"),
        ({"elements": [[0.0, 1, 2]]}, "must be integers"),
        ({"elements": [[0, 1]]}, "no type of element has 2 nodes"),
        ({"elements": {"quad": [[0, 1, 2]]}}, "a quad has 4 nodes"),
        ({"elements": {"polygon": [[0, 1, 2]]}}, "unknown type of element 'polygon'"),
        ({"elements": {"line": [[0, 1]]}}, "no plane or solid"),
        ({"elements": [[0, 1, 2]], "on": "elements"}, "the field has 5 rows"),
        ({"elements": [[0, 1, 2]], "on": "cells"}, "unknown on"),
        ({"on": "nodes"}, "needs the elements"),
        ({"connected": True}, "node list"),
    ],
)
def test_a_wrong_mesh_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        cf.zone(np.arange(5.0)[:, None], 2, **options)
