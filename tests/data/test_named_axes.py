"""Where the order of columns matters, their names decide it."""

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from cases import same_partition
from clusterfit.estimators import KMedoids
from numpy.testing import assert_allclose, assert_array_equal

PLACES = np.radians(np.random.default_rng(0).uniform([50, -20], [70, 40], (60, 2)))
STRAINS = np.random.default_rng(0).normal(size=(200, 6))


@pytest.mark.parametrize(
    "names",
    [
        ("longitude", "latitude"),
        ("LON", "LAT"),
        ("pickup_lng", "pickup_lat"),
        ("decimalLongitude", "decimalLatitude"),
        ("x", "Lat (rad)"),
    ],
)
def test_the_longitude_may_come_first(names):
    table, options = pd.DataFrame(PLACES[:, ::-1], columns=names), {"metric": "haversine"}
    expected = cf.pairwise_distances(PLACES, **options)
    for pair in ((table, None), (table, table), (PLACES, table), (table.iloc[:, ::-1], table)):
        assert_allclose(cf.pairwise_distances(*pair, **options), expected, atol=1e-15)
    for fit in (cf.kmedoids, cf.zone, cf.sfc):
        found = fit(table, 3, **options)
        assert same_partition(found.labels, fit(PLACES, 3, **options).labels)
        # Rows without names are in the order of the fit.
        for rows in (table, table.iloc[:, ::-1], table.to_numpy()):
            assert_array_equal(found.predict(rows), found.labels)
    fitted = KMedoids(3, "haversine").fit(table)
    assert_array_equal(fitted.cluster_centers_, table.iloc[fitted.medoid_indices_])


def test_names_that_say_nothing_keep_the_latitude_first():
    for names in (("a", "b"), ("along", "platform")):
        found = cf.pairwise_distances(pd.DataFrame(PLACES, columns=names), metric="haversine")
        assert_array_equal(found, cf.pairwise_distances(PLACES, metric="haversine"))


@pytest.mark.parametrize(
    ("names", "order"),
    [
        ("xx xy xz yy yz zz", [0, 3, 5, 4, 2, 1]),
        ("S11 S12 S13 S22 S23 S33", [0, 3, 5, 4, 2, 1]),
        ("E11 E12 E22", [0, 2, 1]),
        ("gamma_xy eps_x eps_y", [1, 2, 0]),
        ("exx[%] exy[%] eyy[%]", [0, 2, 1]),
        ("e_rr e_rt e_tt", [0, 2, 1]),
        ("c1 c2 c3", [0, 1, 2]),
        ("first second third", [0, 1, 2]),
    ],
)
@pytest.mark.parametrize("tensor", ["voigt", "engineering"])
def test_the_shears_are_those_that_are_named_so(names, order, tensor, tmp_path):
    table = pd.DataFrame(STRAINS[:, : len(order)], columns=names.split())
    found, expected = (cf.zone(data, 4, tensor=tensor) for data in (table, STRAINS[:, order]))
    assert_array_equal(found.labels, expected.labels)
    found.save(tmp_path / "zones.npz")
    assert_array_equal(cf.load(tmp_path / "zones.npz").predict(table), expected.labels)


def test_names_that_are_no_tensor_are_refused():
    with pytest.raises(ValueError, match=r"has 2 normal ones, but the names .* give 3"):
        cf.zone(pd.DataFrame(STRAINS[:, :3], columns=["xx", "yy", "zz"]), 2, tensor="voigt")
