"""`history=True`."""

import clusterfit as cf
import dask.array as da
import numpy as np
import pandas as pd
import pytest

#: Five steps of a grid of 8 x 9 with four components.
FIELD = np.random.default_rng(0).normal(size=(5, 8, 9, 4)).cumsum(axis=0)


def side_by_side(field):
    return np.concatenate(list(field), axis=-1)


def test_paths_that_end_alike_get_different_zones():
    early, late = [0, 3, 4, 4], [0, 0, 1, 4]
    field = np.transpose([early, early, late, late, late])[..., None]
    found = cf.zone(field, 2, history=True)
    assert found.labels.tolist() == [1, 1, 0, 0, 0]
    assert found.medoids[..., 0].tolist() == [late, early]
    assert "steps=4" in repr(found)


@pytest.mark.parametrize("options", [{}, {"min_region": 3}, {"connected": True}])
def test_a_path_is_its_steps_side_by_side(options):
    field = FIELD.copy()
    field[3, 0, 0, 1] = np.nan
    found = cf.zone(field, 3, history=True, **options)
    expected = cf.zone(side_by_side(field), 3, tensor=False, **options)
    assert np.array_equal(found.labels, expected.labels)
    assert np.array_equal(found.medoids, expected.medoids.reshape(3, 5, 4))
    assert found.labels[0, 0] == -1


@pytest.mark.parametrize(("tensor", "shear"), [("voigt", 1), ("engineering", 2)])
def test_four_columns_are_the_tensor_of_plane_strain(tensor, shear):
    matrices = np.zeros((*FIELD.shape[:-1], 3, 3))
    matrices[..., [0, 1, 2, 0, 1], [0, 1, 2, 1, 0]] = FIELD[..., [0, 1, 2, 3, 3]]
    for steps, history in ((slice(None), True), (-1, False)):
        found = cf.zone(FIELD[steps] * [1, 1, 1, shear], 3, tensor=tensor, history=history)
        expected = cf.zone(matrices[steps], 3, history=history)
        assert np.array_equal(found.labels, expected.labels)
        assert found.loss == pytest.approx(expected.loss)


def test_a_component_has_one_scale_over_all_steps():
    field = FIELD * [1, 10, 100, 1000]
    found = cf.zone(field, 3, history=True, scale="standard")
    expected = cf.zone(field / field.std(axis=(0, 1, 2)), 3, history=True)
    assert found.loss == pytest.approx(expected.loss)
    assert np.array_equal(found.predict(field), found.labels)


def test_saved_paths_label_arrays_tables_and_dask(tmp_path):
    nodes = FIELD.reshape(5, -1, 4)
    tables = [pd.DataFrame(step, columns=["xx", "yy", "zz", "xy"]) for step in nodes]
    fit = cf.zone(tables, 3, history=True, tensor="voigt")
    fit.save(tmp_path / "paths.npz")
    loaded, lazy = cf.load(tmp_path / "paths.npz"), da.from_array(nodes, chunks=(2, 30, 4))
    for field in (nodes, lazy, [table[["xy", "zz", "yy", "xx"]] for table in tables]):
        assert np.array_equal(np.asarray(loaded.predict(field)), fit.labels)
    assert np.array_equal(
        cf.zone(lazy, 3, history=True, tensor="voigt").labels.compute(), fit.labels
    )
    assert loaded.is_novel(nodes + 100).all()
    with pytest.raises(ValueError, match="paths over 5 steps"):
        loaded.predict(nodes[-1])


def test_errors_name_the_step_and_the_cell():
    field = np.abs(FIELD)
    field[3, 1, 2, 1] = 0
    with pytest.raises(ValueError, match=r"cell \(1, 2\), component 1"):
        cf.zone(field, 3, history=True, scale="log")
    field[3, 1, 2, 1] = np.inf
    with pytest.raises(ValueError, match=r"step 3, cell \(1, 2\), component 1"):
        cf.zone(field, 3, history=True)
    with pytest.raises(ValueError, match="steps by cells by components"):
        cf.zone(FIELD[:, 0, :, 0], 3, history=True)
