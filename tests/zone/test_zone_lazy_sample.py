"""Which cells a Dask field is fitted on, and how its axes are read."""

import tracemalloc
import warnings

import clusterfit as cf
import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from clusterfit._zone import lazy_sample
from numpy.testing import assert_allclose, assert_array_equal

FIELD = np.random.default_rng(0).normal(size=(600, 600, 2))


@pytest.mark.parametrize("side", [15, 40])
@pytest.mark.parametrize("argument", ["mask", "sample_weight"])
def test_a_small_part_of_a_large_field_is_zoned_as_in_memory(side, argument):
    part = np.zeros((600, 600), bool)
    part[190 : 190 + side, 280 : 280 + side] = True
    found = cf.zone(da.from_array(FIELD, (200, 100, 1)), 3, **{argument: part})
    expected = cf.zone(FIELD, 3, mask=part)
    assert_allclose([found.loss, found.score], [expected.loss, expected.score])
    assert_array_equal(found.medoids, expected.medoids)
    assert_allclose(np.asarray(found.silhouette)[part], expected.silhouette[part])


def test_a_sample_stands_for_the_cells_that_count_whatever_the_blocks(monkeypatch):
    monkeypatch.setattr(lazy_sample, "_SAMPLED_CELLS", 3000)
    field, mask = (
        FIELD[:200, :200] + np.arange(200)[:, None, None] // 67 * 9,
        FIELD[:200, :200, 0] > 0,
    )
    first, second = (cf.zone(da.from_array(field, size), 3, mask=mask) for size in (40, 150))
    assert first.loss == second.loss == pytest.approx(cf.zone(field, 3, mask=mask).loss, rel=0.05)


def test_drawing_the_sample_holds_a_few_blocks(monkeypatch):
    monkeypatch.setattr(lazy_sample, "_SAMPLED_CELLS", 2**15)
    field = da.random.default_rng(0).random((2048, 2048, 3), chunks=(2048, 64, 3))
    with dask.config.set(scheduler="synchronous"):
        cf.zone(field[:50, :50], 2)
        tracemalloc.start()
        try:
            cf.zone(field, 2)
            assert tracemalloc.get_traced_memory()[1] < 5 * field.blocks[0, 0].nbytes
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize("include_self", [False, True])
def test_a_cell_alone_in_its_zone_scores_zero(include_self):
    field = np.array([[0.0], [0.1], [0.2], [9.0]])
    found = cf.zone(da.from_array(field, 3), 2, include_self=include_self).silhouette.compute()
    assert_allclose(found, cf.zone(field, 2, include_self=include_self).silhouette)
    assert found[3] == 0


def test_a_mask_follows_the_names_of_its_axes():
    field, mask = FIELD[:20, :20], np.tri(20, dtype=bool)
    named = xr.DataArray(field, dims=["y", "x", "band"])
    found = cf.zone(named, 2, mask=xr.DataArray(mask.T, dims=["x", "y"]))
    assert_array_equal(found.labels, cf.zone(field, 2, mask=mask).labels)


def test_a_raster_with_its_bands_first_gets_a_warning():
    raster = FIELD.ravel()[:12_000].reshape(4, 60, 50)
    with pytest.warns(UserWarning, match="components of a field come last"):
        cf.zone(raster, 2)
    with warnings.catch_warnings(action="error"):
        cf.zone(raster, 2, tensor=False)
        cf.zone(np.moveaxis(raster, 0, -1), 2)
        cf.zone(raster[..., :9], 2)
