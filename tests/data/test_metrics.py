"""The contract that every registered metric keeps. A new metric needs only a line in `PEERS`."""

import clusterfit as cf
import numpy as np
import pytest
import reference
from cases import LEVELS, TOLERANCES, simd
from clusterfit._data import as_metric
from clusterfit._data.kinds import OPTIONS
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics.pairwise import haversine_distances

ESTIMATED = ("seuclidean", "mahalanobis")


def numbers(random, n_rows, n_columns):
    return random.normal(size=(n_rows, n_columns))


def flags(random, n_rows, n_columns):
    return numbers(random, n_rows, 9 * n_columns).round() * (random.random((n_rows, 1)) < 0.9)


def places(random, n_rows, _):
    return random.uniform(-1, 1, (n_rows, 2)) * [np.pi / 2, np.pi]


def scipy(name, convert=np.asarray):
    return lambda X: np.nan_to_num(cdist(convert(X), convert(X), name))


#: For each metric, how to make rows that suit it, and someone else's distances.
PEERS = {
    **{name: (numbers, scipy(name)) for name in ("euclidean", "sqeuclidean", "chebyshev")},
    **{name: (numbers, scipy(name)) for name in ("minkowski", "cosine", "correlation")},
    "manhattan": (numbers, scipy("cityblock")),
    "sqcorrelation": (numbers, lambda X: 1 - np.corrcoef(X) ** 2),
    "gower": (numbers, lambda X: reference.distances(X, metric="gower")),
    "hamming": (flags, scipy("hamming")),
    "jaccard": (flags, scipy("jaccard", lambda X: X != 0)),
    "dice": (flags, scipy("dice", lambda X: X != 0)),
    "braycurtis": (numbers, scipy("braycurtis")),
    "canberra": (flags, scipy("canberra")),
    **{name: (numbers, lambda X, name=name: squareform(pdist(X, name))) for name in ESTIMATED},
    "haversine": (places, haversine_distances),
}

every_metric = pytest.mark.parametrize("name", [name for name in OPTIONS if name != "precomputed"])


def rows_for(name, n_rows=60, n_columns=5, seed=0):
    return PEERS[name][0](np.random.default_rng(seed), n_rows, n_columns)


@every_metric
@given(
    st.sampled_from([31, 33, 65]),
    st.sampled_from([4, 7, 8, 15]),
    st.sampled_from(list(TOLERANCES)),
    st.sampled_from(LEVELS),
)
def test_it_has_its_peers_values_and_is_a_dissimilarity(name, n_rows, n_columns, dtype, level):
    X = rows_for(name, n_rows, n_columns).astype(dtype)
    with simd(level):
        found = cf.pairwise_distances(X, metric=name)
    expected, tolerance = PEERS[name][1](X.astype(float)), TOLERANCES[dtype]
    assert found.dtype == dtype
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=0.01 * tolerance)
    assert np.array_equal(found, found.T)
    assert not found.diagonal().any()
    assert found.min() >= 0


@every_metric
def test_it_has_the_geometry_that_it_declares(name):
    D, geometry = cf.pairwise_distances(rows_for(name), metric=name), as_metric(name).geometry
    D = np.sqrt(D) if geometry == "squared" else D
    assert geometry == "other" or np.all(D[:, None] <= D[:, :, None] + D + 1e-12)
    if geometry in ("euclidean", "squared"):
        products = (D[0] ** 2 + D[:, :1] ** 2 - D**2) / 2
        assert np.linalg.eigvalsh(products).min() > -1e-9


@every_metric
@pytest.mark.parametrize(
    "score", [cf.silhouette_score, cf.dunn_score, lambda X, _, **how: cf.kmedoids(X, 3, **how).loss]
)
def test_algorithms_agree_with_its_matrix(name, score):
    X, labels = rows_for(name), np.arange(60) % 3
    D = cf.pairwise_distances(X, metric=name)
    assert score(X, labels, metric=name) == pytest.approx(score(D, labels, metric="precomputed"))


@every_metric
@pytest.mark.parametrize("fit", [lambda X, **how: cf.kmedoids(X, 3, **how), cf.sfc])
def test_a_saved_model_predicts_each_row_as_in_the_fit(name, fit, tmp_path):
    X = rows_for(name)
    fit(X, metric=name).save(tmp_path / "model.npz")
    model = cf.load(tmp_path / "model.npz")
    assert np.array_equal(model.predict(X), model.labels)
    assert [model.predict([row])[0] for row in X[:9]] == model.labels[:9].tolist()


@every_metric
def test_it_names_an_infinite_cell(name):
    X = rows_for(name)
    X[7, 1] = np.inf
    with pytest.raises(ValueError, match="row 7, column 1"):
        cf.pairwise_distances(X, metric=name)


@every_metric
def test_the_manual_lists_it(name, request):
    assert f"`{name}`" in (request.config.rootpath / "docs/reference.md").read_text("utf-8")


@pytest.mark.parametrize("dtype", list(TOLERANCES))
def test_haversine_keeps_its_digits_for_neighbours_and_antipodes(dtype):
    X = np.array([[0.9, 0.2], [0.9 + 1e-6, 0.2], [-0.9, 0.2 - np.pi]], dtype)
    found = cf.pairwise_distances(X, metric="haversine")[0]
    np.testing.assert_allclose(found, [0, X[1, 0] - X[0, 0], np.pi], rtol=TOLERANCES[dtype])


def test_haversine_refuses_degrees_and_other_widths():
    with pytest.raises(ValueError, match=r"row 1 of X .* degrees"):
        cf.pairwise_distances([[0, 0], [52.4, 4.9]], metric="haversine")
    with pytest.raises(ValueError, match="2 columns"):
        cf.pairwise_distances([[0, 0, 0]], metric="haversine")
