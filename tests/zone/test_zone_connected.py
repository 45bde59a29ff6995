"""`connected=True`."""

import clusterfit as cf
import numpy as np
import pytest
from scipy import ndimage
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.image import grid_to_graph


def smooth(shape, noise=0.1, seed=0):
    random = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(random.normal(size=(*shape, 4)), (*[4] * len(shape), 0))
    return field / field.std() + noise * random.normal(size=field.shape)


def count_pieces(labels):
    return [ndimage.label(labels == zone)[1] for zone in range(labels.max() + 1)]


def squares(field, labels):
    parts = [field[labels == zone] for zone in np.unique(labels)]
    return sum(((part - part.mean(axis=0)) ** 2).sum() for part in parts)


@pytest.mark.parametrize("n_zones", [2, 7, 40])
@pytest.mark.parametrize(("shape", "noise"), [((50, 60), 0), ((50, 60), 1), ((12, 13, 14), 0.1)])
def test_each_zone_is_one_piece_at_a_lower_loss_than_wards(shape, noise, n_zones):
    field = smooth(shape, noise)
    labels = cf.zone(field, n_zones, connected=True).labels
    assert count_pieces(labels) == [1] * n_zones
    ward = AgglomerativeClustering(n_zones, connectivity=grid_to_graph(*shape))
    by_ward = ward.fit_predict(field.reshape(-1, 4)).reshape(shape)
    assert squares(field, labels) < squares(field, by_ward)


@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean", "cosine", "correlation"])
def test_medoids_loss_and_score_are_those_of_the_map(metric):
    field, weights = smooth((20, 25)), np.random.default_rng(0).integers(0, 4, (20, 25))
    inside = np.hypot(*np.ogrid[-10:10, -12:13]) > 4
    found = cf.zone(field, 5, connected=True, mask=inside, sample_weight=weights, metric=metric)
    assert count_pieces(found.labels) == [1] * 5
    assert np.array_equal(found.labels >= 0, inside)
    least = 0
    for zone, medoid in enumerate(found.medoids):
        own = (found.labels == zone) & (weights > 0)
        sums = cf.pairwise_distances(field[own], metric=metric) @ weights[own]
        assert sums[(field[own] == medoid).all(axis=1)] == pytest.approx([sums.min()])
        least += sums.min()
    assert found.loss == pytest.approx(least)
    options = {"metric": metric, "sample_weight": weights[inside]}
    assert found.score == pytest.approx(
        cf.silhouette_score(field[inside], found.labels[inside], **options)
    )


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_like_values_on_two_sides_of_a_band_are_two_zones(unit):
    field = np.zeros((40, 60, 1))
    field[:, 20:30] = unit
    labels = cf.zone(field, 3, connected=True).labels
    assert (labels == labels[0]).all()
    assert np.flatnonzero(np.diff(labels[0])).tolist() == [19, 29]


def test_weights_draw_the_borders_to_them():
    ramp = np.arange(100.0).reshape(1, 100, 1)
    weights = np.where(ramp[..., 0] < 20, 1, 0)
    labels = cf.zone(ramp, 2, connected=True, sample_weight=weights).labels
    assert np.bincount(labels[0]).tolist() == [10, 90]


def test_min_region_keeps_spikes_from_taking_zones():
    field = smooth((60, 60))
    field[5::20, 5::20] = 500
    assert np.bincount(cf.zone(field, 4, connected=True).labels.ravel()).min() == 1
    labels = cf.zone(field, 4, connected=True, min_region=50).labels
    assert count_pieces(labels) == [1] * 4
    assert np.bincount(labels.ravel()).min() >= 50


@pytest.mark.parametrize("size", [9, 90])
def test_each_island_needs_a_zone(size):
    field, inside = smooth((size, size)), np.ones((size, size), bool)
    inside[[3, 6]] = False
    assert count_pieces(cf.zone(field, 3, connected=True, mask=inside).labels) == [1] * 3
    with pytest.raises(ValueError, match="3 separate parts"):
        cf.zone(field, 2, connected=True, mask=inside)


def test_the_vote_chooses_the_number_and_threads_change_nothing():
    field = np.arange(3).repeat(50)[:, None, None] * 9 + smooth((150, 120))
    assert cf.zone(field, range(2, 6), connected=True).n_zones == 3
    maps, before = [], cf.get_num_threads()
    for count in (1, 3):
        cf.set_num_threads(count)
        maps.append(cf.zone(field, 8, connected=True).labels)
    cf.set_num_threads(before)
    assert np.array_equal(*maps)


def test_other_metrics_are_refused():
    with pytest.raises(ValueError, match="sums of squares"):
        cf.zone(smooth((5, 5)), 2, connected=True, metric="manhattan")
