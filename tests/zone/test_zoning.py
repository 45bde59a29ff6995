import pickle
from pathlib import Path

import clusterfit as cf
import numpy as np
import pytest
import reference
from cases import blobs, same_partition
from sklearn.metrics import adjusted_rand_score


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


def test_five_hot_cells_among_120_000_take_no_zone_and_spoil_no_silhouette():
    random = np.random.default_rng(0)
    bands = np.repeat(np.arange(3), 40_000).reshape(300, 400)
    field = bands[..., None] + 1 + random.normal(scale=0.05, size=(300, 400, 2))
    hot = np.zeros(bands.shape, bool)
    hot.flat[random.choice(hot.size, 5)] = True
    field[hot] *= 300
    found = cf.zone(field, range(2, 5))
    assert np.array_equal(found.labels[~hot], bands[~hot])
    assert (found.n_far, found.score > 0.9) == (5, True)
    assert "Far cells" in repr(found)
    assert np.array_equal(cf.zone(field, 3).labels, found.labels)


@pytest.mark.parametrize(("n_cells", "n_hot"), [(60, 2), (2000, 8), (30_000, 100)])
def test_scattered_spikes_take_no_zone_in_a_field_of_any_size(n_cells, n_hot):
    cells, labels = blobs(n_cells, 2, 3, gap=20)
    cells[:n_hot] = np.random.default_rng(0).normal(scale=1e5, size=(n_hot, 2))
    found = cf.zone(cells, 3)
    assert found.n_far == n_hot
    assert same_partition(found.labels[n_hot:], labels[n_hot:])


def test_a_far_phase_of_one_value_is_no_spike():
    cells, _ = blobs(2000, 1, 2, gap=20)
    cells[:40] = 1e3
    found = cf.zone(cells, range(2, 6))
    assert found.n_far == 0
    assert np.count_nonzero(found.labels == found.labels[0]) == 40


@pytest.mark.parametrize("far", [10, 1000])
def test_each_of_a_few_constant_phases_is_a_zone_however_far(far):
    cells = np.repeat([0.0, 1, far], [950, 950, 100])[:, None]
    assert np.bincount(cf.zone(cells, range(2, 7)).labels).tolist() == [950, 950, 100]


def test_far_cells_get_a_zone_that_is_to_spare():
    cells, labels = blobs(3000, 3)
    cells[0], labels[0] = 1e4, 3
    found = cf.zone(cells, 4)
    assert found.n_far == 0
    assert same_partition(found.labels, labels)


@pytest.mark.parametrize("side", [60, 150])
def test_the_field_around_a_hole_has_no_natural_zones_for_any_seed(side):
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    near, turns = 0.04 / (x**2 + y**2), np.exp(2j * np.arctan2(y, x))
    second, fourth = near * turns, (near - 1.5 * near**2) * turns**2
    parts = [
        1 - (1.5 * second + fourth).real,
        (fourth - second / 2).real,
        -(second / 2 + fourth).imag,
    ]
    for seed in range(2):
        options = {"mask": near <= 1, "tensor": "voigt", "random_state": seed}
        found = cf.zone(np.stack(parts, axis=-1), range(2, 11), **options)
        assert found.n_zones == 2
        assert "no natural zones" in repr(found)


def test_a_few_large_cells_are_not_taken_for_hot_ones():
    cells, labels = blobs(900, 1, 2, gap=20)
    cells[0], labels[0] = 1e4, 2
    found = cf.zone(cells, range(2, 6), sample_weight=np.where(labels == 2, 300, 1))
    assert found.n_far == 0
    assert np.count_nonzero(found.labels == found.labels[0]) == 1


def test_a_mask_and_weights_may_end_in_an_axis_of_one_as_in_dream3d(image):
    volume, inside = image.reshape(4, 5, 24, 3), np.arange(480).reshape(4, 5, 24) % 7
    plain = cf.zone(volume, 3, mask=inside, sample_weight=inside)
    found = cf.zone(volume, 3, mask=inside[..., None], sample_weight=inside[..., None])
    assert np.array_equal(found.labels, plain.labels)


def test_weights_count_in_the_loss_and_the_score(image):
    weights = np.random.default_rng(0).integers(4, size=image.shape[:2])
    found = cf.zone(image, 4, sample_weight=weights)
    cells, labels = (
        part[weights > 0].repeat(weights[weights > 0], 0) for part in (image, found.labels)
    )
    assert found.loss == pytest.approx(((cells - found.medoids[labels]) ** 2).sum())
    assert found.loss == pytest.approx(cf.zone(cells, 4).loss, rel=1e-3)
    assert found.score == pytest.approx(cf.silhouette_score(cells, labels, metric="sqeuclidean"))


@pytest.mark.parametrize("scale", [None, "standard", "robust"])
def test_with_areas_the_zones_follow_the_part_and_not_the_mesh(scale):
    def mesh(grading):
        edges = np.linspace(0, 1, 151) ** grading
        y, x = np.meshgrid(*[(edges[1:] + edges[:-1]) / 2] * 2, indexing="ij")
        field = np.stack([1 / (0.3 + np.hypot(x, y)), x * y + x], axis=-1)
        return field, np.outer(np.diff(edges), np.diff(edges))

    (even, _), (graded, areas) = mesh(1), mesh(3)
    expected = cf.zone(even, 4, scale=scale).labels
    assert (
        np.mean(cf.zone(graded, 4, scale=scale, sample_weight=areas).predict(even) == expected)
        > 0.99
    )
    assert np.mean(cf.zone(graded, 4, scale=scale).predict(even) == expected) < 0.8


def test_a_bad_weight_is_named_unless_its_cell_is_outside(image):
    weights = np.ones(image.shape[:2])
    weights[3, 5] = np.nan
    with pytest.raises(ValueError, match=r"weight of cell \(3, 5\) is nan"):
        cf.zone(image, 3, sample_weight=weights)
    assert cf.zone(image, 3, sample_weight=weights, mask=weights > 0).labels[3, 5] == -1


@pytest.mark.parametrize(("scale", "value"), [("standard", 9.96921e36), ("log", -1)])
def test_a_cell_that_cannot_be_scaled_is_named(image, scale, value):
    broken = image + 1
    broken[3, 5, 2], broken[0, 0] = value, np.nan
    with pytest.raises(ValueError, match=r"at cell \(3, 5\), component 2"):
        cf.zone(broken, 3, scale=scale)


@pytest.mark.parametrize("n_zones", [3, range(2, 5)])
def test_a_metric_takes_its_options(n_zones):
    cells, labels = blobs(90, 2)
    cells = np.column_stack([cells, np.random.default_rng(0).normal(scale=1e3, size=90)])
    assert same_partition(cf.zone(cells, n_zones, metric="minkowski", w=[1, 1, 0]).labels, labels)


def test_every_seed_gives_one_map_around_a_crack():
    y, x = np.mgrid[0.02:1:120j, -0.6:1:150j]
    radius, angle = np.hypot(x, y).ravel(), np.arctan2(y, x).ravel()
    cells = np.column_stack([np.cos(angle / 2), np.sin(1.5 * angle)]) / radius[:, None] ** 0.5
    first, *others = (cf.zone(cells, 8, random_state=seed).labels for seed in range(4))
    assert min(adjusted_rand_score(first, other) for other in others) > 0.95


@pytest.mark.parametrize("n_zones", [5, 7])
def test_seeds_agree_on_a_measured_field(outside_data, n_zones):
    shifts = np.loadtxt(outside_data / "dic_displacement.txt")[:, 2:].reshape(200, 300, 2)
    field = np.stack(np.gradient(shifts, 12, axis=(1, 0)), axis=-1)
    first, *others = (cf.zone(field, n_zones, random_state=seed).labels for seed in range(5))
    assert min(adjusted_rand_score(first.ravel(), other.ravel()) for other in others) > 0.9


def test_starts_that_have_met_leave_room_for_the_best_optimum(outside_data):
    shifts = np.loadtxt(outside_data / "dic_displacement.txt")[:, 2:].reshape(200, 300, 2)
    field = np.stack(np.gradient(shifts, 12, axis=(1, 0)), axis=-1).reshape(-1, 2, 2)
    parts = 1 + 8 * np.linalg.norm(field, axis=(1, 2)).argsort().argsort() ** 2 // len(field) ** 2
    areas = (1 / parts).repeat(parts)
    regraded = cf.zone(field.repeat(parts, axis=0), 5, sample_weight=areas, random_state=8)
    assert adjusted_rand_score(cf.zone(field, 5).labels, regraded.predict(field)) > 0.97


def test_a_value_that_a_sample_misses_still_gets_its_zone():
    cells = np.repeat([0.0, 1e-3, 1], [100_000, 1, 100_000])[:, None]
    assert cf.zone(cells, 3).loss == 0


def test_load_steps_share_their_zones(image, tmp_path):
    inside = image[..., 1] < 0.9
    fitted = cf.zone(image + 1, 4, mask=inside, scale="log", min_region=3)
    fitted.save(tmp_path / "zones.npz")
    for result in (fitted, cf.load(tmp_path / "zones.npz")):
        assert np.array_equal(result.predict(image + 1, mask=inside), fitted.labels)
        assert result.predict(fitted.medoids * 1.001).tolist() == [0, 1, 2, 3]
    assert np.all(fitted.predict(image * np.nan) == -1)
    with pytest.raises(ValueError, match=r"a grid followed by \(3,\)"):
        fitted.predict(image[..., :2])


def test_cells_between_two_medoids_are_predicted_as_they_were_fitted():
    cells = np.repeat([[4.0], [2], [0]], [9, 1, 9], axis=0)
    for order in (cells, cells[::-1]):
        found = cf.zone(order, 2)
        assert np.array_equal(found.predict(order), found.labels)


def test_a_result_of_the_first_release_says_why_it_cannot_predict():
    stored = pickle.loads((Path(__file__).parents[1] / "stored/version_1.pickle").read_bytes())
    with pytest.raises(ValueError, match="zone the field again"):
        pickle.loads(stored["zone"]["pickle"]).predict(np.zeros((2, 3)))


def test_a_dask_array_is_sampled_and_gives_lazy_maps(tmp_path):
    import dask.array as da

    cells, _ = blobs(160_000, 4, 3, gap=4)
    field, weights = cells.reshape(400, 400, 2, 2), np.arange(160_000).reshape(400, 400) % 5
    exact = cf.zone(field, 3, mask=weights != 4, sample_weight=weights)
    lazy, lazy_weights = da.from_array(field, (250, 200, 1, 2)), da.from_array(weights, 300)
    found = cf.zone(lazy, 3, mask=lazy_weights != 4, sample_weight=lazy_weights)
    assert "from a sample" in repr(found)
    assert np.mean(found.labels.compute() == exact.labels) > 0.99
    assert np.nanmean(np.abs(found.silhouette.compute() - exact.silhouette)) < 0.01
    assert (found.loss, found.score) == pytest.approx((exact.loss, exact.score), rel=0.01)
    assert np.array_equal(exact.predict(lazy, mask=weights != 4).compute(), exact.labels)
    found.save(tmp_path / "zones.npz")
    assert np.array_equal(cf.load(tmp_path / "zones.npz").labels, found.labels.compute())
    broken = field.copy()
    broken[301, 205, 1, 0] = np.inf
    with pytest.raises(ValueError, match=r"cell \(301, 205\), component 2"):
        exact.predict(da.from_array(broken, 200)).compute()


def test_few_cells_in_many_components_get_swaps():
    cells = np.random.default_rng(0).normal(size=(2500, 16))
    best = cf.kmedoids(cells, 12, metric="sqeuclidean").loss
    assert cf.zone(cells, 12).loss <= 1.005 * best


def test_a_function_as_metric_gives_the_zones_of_its_name():
    field = np.array([[[0, 1], [1, 1], [0, 2]], [[9, 9], [8, 9], [9, 7]]])
    by_function = cf.zone(field, 2, metric=lambda first, second: abs(first - second).sum())
    assert by_function.labels.tolist() == cf.zone(field, 2, metric="manhattan").labels.tolist()
