import clusterfit as cf
import numpy as np
import pytest
from scipy.stats import special_ortho_group

VOIGT = {2: ([0, 1, 0], [0, 1, 1]), 3: ([0, 1, 2, 1, 0, 0], [0, 1, 2, 2, 2, 1])}


def strains(side, count=600):
    gradients = np.random.default_rng(0).normal(size=(count, side, side)) * np.arange(1, side + 1)
    return gradients + gradients.swapaxes(1, 2)


def written_as(matrices, form):
    if form is None:
        return matrices
    rows, columns = VOIGT[matrices.shape[-1]]
    doubled = np.not_equal(rows, columns) & (form == "engineering")
    return matrices[:, rows, columns] * np.where(doubled, 2, 1)


@pytest.mark.parametrize("form", [None, "voigt", "engineering"])
@pytest.mark.parametrize("side", [2, 3])
@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean", "cosine"])
def test_neither_the_axes_nor_the_notation_change_the_zones(form, side, metric):
    matrices, turn = strains(side), special_ortho_group.rvs(side, random_state=0)
    turned = written_as(turn @ matrices @ turn.T, form)
    expected, found = (
        cf.zone(matrices, 4, metric=metric),
        cf.zone(turned, 4, tensor=form, metric=metric),
    )
    assert np.array_equal(found.labels, expected.labels)
    assert np.array_equal(found.predict(turned), expected.labels)
    assert (found.loss, found.score) == pytest.approx((expected.loss, expected.score))
    np.testing.assert_allclose(found.medoids, written_as(turn @ expected.medoids @ turn.T, form))


def test_each_tensor_has_one_label_and_need_not_be_symmetric():
    field = np.random.default_rng(0).normal(size=(10, 12, 2, 2))
    field[2, 3, 1, 0] = np.nan
    found = cf.zone(field, 3)
    assert np.argwhere(found.labels < 0).tolist() == [[2, 3]]
    assert found.loss == pytest.approx(
        np.nansum(
            (field - found.medoids[found.labels]) ** 2, where=found.labels[..., None, None] >= 0
        )
    )


def test_an_image_three_cells_wide_can_be_kept_from_being_tensors():
    field, inside = strains(3, 20), np.ones((20, 3), bool)
    assert cf.zone(field, 2, tensor=False, mask=inside).labels.shape == (20, 3)
    with pytest.raises(ValueError, match="pass tensor=False"):
        cf.zone(field, 2, mask=inside)


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((9, 5), {"tensor": "voigt"}, "xx, yy, xy.* has 5"),
        ((9, 3), {"tensor": True}, "voigt"),
        ((9, 3), {"tensor": "mandel"}, "unknown tensor"),
        ((9, 2, 2), {"scale": "standard"}, "tie to the axes"),
        ((9, 6), {"tensor": "voigt", "metric": "manhattan"}, "tie to the axes"),
    ],
)
def test_what_does_not_suit_tensors_is_refused(shape, options, message):
    with pytest.raises(ValueError, match=message):
        cf.zone(np.random.default_rng(0).normal(size=shape), 2, **options)
