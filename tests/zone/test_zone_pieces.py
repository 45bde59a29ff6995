"""`min_region`."""

import clusterfit as cf
import numpy as np
import pytest
from scipy import ndimage


def pieces(labels):
    """The zone and the cells of each piece, with the smallest and then the first in front."""
    found = []
    for zone in range(labels.max() + 1):
        numbers, count = ndimage.label(labels == zone)
        found += [(zone, numbers == number) for number in range(1, count + 1)]
    return sorted(found, key=lambda piece: (piece[1].sum(), piece[1].argmax()))


def joined_one_by_one(labels, field, medoids, min_region):
    labels = labels.copy()
    while True:
        for zone, cells in pieces(labels):
            beside = sorted(set(labels[ndimage.binary_dilation(cells)].tolist()) - {zone, -1})
            if cells.sum() < min_region and beside:
                labels[cells] = min(beside, key=lambda z: ((field[cells] - medoids[z]) ** 2).sum())
                break
        else:
            return labels


@pytest.mark.parametrize("shape", [(13, 17), (1, 60), (60, 1), (4, 5, 7)])
@pytest.mark.parametrize("min_region", [2, 9])
def test_small_pieces_join_their_most_alike_neighbour(shape, min_region):
    random = np.random.default_rng(0)
    field = random.normal(size=(*shape, 2)) + np.indices(shape).sum(axis=0)[..., None] / 5
    options = {"mask": random.random(shape) < 0.85, "sample_weight": random.random(shape)}
    plain, found = cf.zone(field, 4, **options), cf.zone(field, 4, min_region=min_region, **options)
    expected, inside = (
        joined_one_by_one(plain.labels, field, plain.medoids, min_region),
        options["mask"],
    )
    assert np.array_equal(found.labels, expected)
    assert np.array_equal(found.predict(field, mask=inside), expected)
    cells, labels, weights = field[inside], expected[inside], options["sample_weight"][inside]
    assert found.loss == pytest.approx(((cells - found.medoids[labels]) ** 2).sum(axis=1) @ weights)
    assert found.score == pytest.approx(
        cf.silhouette_score(cells, labels, metric="sqeuclidean", sample_weight=weights)
    )


def test_a_large_speckled_image_keeps_no_small_piece():
    field = np.random.default_rng(0).normal(size=(211, 193, 1)) + np.linspace(0, 6, 193)[:, None]
    labels = cf.zone(field, 4, min_region=30).labels
    for zone in range(4):
        assert np.bincount(ndimage.label(labels == zone)[0].ravel()).min() >= 30


def test_a_zone_may_lose_all_its_cells():
    field = np.array([[0, 0, 0, 99, 5, 5, 5]], float)[..., None]
    found = cf.zone(field, 3, min_region=2)
    assert found.labels.tolist() == [[0, 0, 0, 1, 1, 1, 1]]
    assert "zones [2]" in repr(found)
    with pytest.raises(ValueError, match="leaves one zone"):
        cf.zone(field, 3, min_region=5)


def test_a_node_list_has_no_pieces():
    with pytest.raises(ValueError, match="node list"):
        cf.zone(np.arange(9.0)[:, None], 2, min_region=2)
