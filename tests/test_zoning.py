import clusterfit as cf
import numpy as np
import pytest
import reference
from cases import blobs, same_partition


@pytest.fixture(scope="module")
def image():
    rows, columns = np.mgrid[0:1:20j, 0:1:24j]
    noise = np.random.default_rng(0).normal(scale=0.01, size=(20, 24, 3))
    return np.stack([rows**2, columns, rows * columns], axis=-1) + noise


@pytest.mark.parametrize("include_self", [False, True])
@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan"])
def test_maps_match_the_reference(image, metric, include_self):
    found = cf.zone(image, 4, metric=metric, include_self=include_self)
    cells, labels = image.reshape(-1, 3), found.labels.ravel()
    to_medoids = reference.distances(cells, found.medoids, metric)
    expected = reference.silhouette(
        reference.distances(cells, metric=metric), labels, include_self
    )[0]
    assert np.array_equal(labels, to_medoids.argmin(axis=1))
    assert found.loss == pytest.approx(to_medoids.min(axis=1).sum())
    np.testing.assert_allclose(found.silhouette.ravel(), expected, atol=1e-10)
    assert found.score == pytest.approx(expected.mean())


def test_node_lists_images_and_volumes_agree(image):
    found = cf.zone(image, 4)
    for shape in [(480,), (4, 5, 24)]:
        assert np.array_equal(
            cf.zone(image.reshape(*shape, 3), 4).labels, found.labels.reshape(shape)
        )


def test_masks_nan_and_masked_arrays_leave_the_same_cells_out(image):
    inside = np.random.default_rng(1).random(image.shape[:2]) < 0.8
    hidden = np.zeros(image.shape, bool)
    hidden[~inside, 1] = True
    alone = cf.zone(image[inside], 3)
    for found in (
        cf.zone(np.where(hidden, np.inf, image), 3, mask=inside),
        cf.zone(image, 3, mask=inside.astype(np.uint8) * 255),
        cf.zone(np.where(hidden, np.nan, image), 3),
        cf.zone(np.ma.masked_array(image, hidden), 3),
    ):
        assert np.array_equal(found.labels[inside], alone.labels)
        assert np.all(found.labels[~inside] == -1)
        assert np.array_equal(np.isnan(found.silhouette), ~inside)


def test_zone_numbers_rise_with_the_medoid_norm_for_any_seed():
    cells, _ = blobs(6000, 4, 5)
    first, second = (cf.zone(cells, 5, random_state=seed) for seed in (1, 2))
    assert np.all(np.diff(np.linalg.norm(first.medoids, axis=1)) > 0)
    assert np.array_equal(first.labels, second.labels)


def test_on_a_large_field_each_medoid_is_the_cell_nearest_its_mean():
    cells = np.random.default_rng(0).lognormal(size=(60_000, 2))
    found = cf.zone(cells, 4)
    for medoid, members in zip(found.medoids, reference.groups(found.labels), strict=True):
        zone = cells[members]
        assert np.array_equal(medoid, zone[reference.distances(zone, [zone.mean(axis=0)]).argmin()])


@pytest.mark.parametrize("n_cells", [400, 30_000])
def test_a_range_lets_the_vote_choose(n_cells):
    cells, labels = blobs(n_cells, 3, 4)
    found = cf.zone(cells, range(2, 7))
    assert found.vote.n_clusters == found.n_zones == 4
    assert same_partition(found.labels, labels)


def test_scaling_changes_the_zones_but_not_the_unit_of_medoids(image):
    plain, stretched = (
        cf.zone(image, 3, scale="standard"),
        cf.zone(image * [1024, 1, 1], 3, scale="standard"),
    )
    assert same_partition(plain.labels, stretched.labels)
    assert sorted(stretched.medoids[:, 0]) == sorted(1024 * plain.medoids[:, 0])


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (
            np.ones((24, 20), bool),
            r"mask has the shape \(24, 20\), but the field's grid is \(20, 24\)",
        ),
        (np.arange(480).reshape(20, 24) < 3, "3 cells are left"),
        (np.full((20, 24), 0.5), "true or false"),
    ],
)
def test_bad_masks_are_refused(image, mask, message):
    with pytest.raises(ValueError, match=message):
        cf.zone(image, 3, mask=mask)


def test_an_infinite_cell_is_named(image):
    broken = image.copy()
    broken[3, 5, 2] = np.inf
    with pytest.raises(ValueError, match=r"cell \(3, 5\), component 2"):
        cf.zone(broken, 3)


def test_a_cracked_plate_is_zoned_as_well_as_by_fasterpam(outside_data):
    strains = np.loadtxt(outside_data / "crack_strain.txt", delimiter=";", usecols=(7, 8, 9, 10))
    assert max(cf.zone(strains, 5, random_state=seed).loss for seed in range(10)) <= 3.748 * 1.001


def test_hot_cells_do_not_take_the_zones_that_the_vote_chose():
    cells, labels = blobs(3600, 1, 3, gap=20)
    cells[:2, 0] = 1e5, -5e4
    assert same_partition(cf.zone(cells, range(2, 7)).labels[2:], labels[2:])
