"""Every public function gives the plain array's result in every container, and sees its gaps."""

import functools
import inspect
import itertools

import clusterfit as cf
import dask
import numpy as np
import pytest
from api import numbers
from clusterfit import estimators
from containers import ARRAYS, CONTAINERS
from numpy.testing import assert_allclose

LABELS = np.arange(60) % 3
X = np.random.default_rng(0).normal(size=(60, 2)) + np.array([[5, 5], [25, 5], [5, 25]])[LABELS]
WEIGHTS = 1.0 + np.arange(60) % 4
HOLED = np.ma.array(X, mask=np.arange(120).reshape(60, 2) == 83)


def manhattan(first, second):
    return float(
        np.abs(np.hstack(list(first)).astype(float) - np.hstack(list(second)).astype(float)).sum()
    )


def weighted(function, *arguments, **options):
    return lambda X, hold: function(X, *arguments, sample_weight=hold(WEIGHTS), **options)


def index(function):
    return lambda X, hold: function(X, hold(LABELS), sample_weight=hold(WEIGHTS))


#: Each takes the table in its container, and the function that puts other arrays into that
#: container. The first word of a key is the public name.
CALLS = {
    "calinski_harabasz_score": index(cf.calinski_harabasz_score),
    "choose_k": lambda X, hold: cf.choose_k(X, [2, 3], sample_weight=hold(WEIGHTS)).labels,
    "communities": lambda X, hold: cf.communities(X),
    "davies_bouldin_score": index(cf.davies_bouldin_score),
    "dbcv_score": index(cf.dbcv_score),
    "dunn_score": lambda X, hold: cf.dunn_score(X, hold(LABELS)),
    "hdbscan": lambda X, hold: cf.hdbscan(X),
    "hierarchy": weighted(cf.hierarchy, "ward"),
    "hubert_gamma_score": index(cf.hubert_gamma_score),
    "kmeans": weighted(cf.kmeans, 3),
    "kmeans on a sample": weighted(cf.kmeans, 3, sample_size=30),
    "kmeans from centres": lambda X, hold: cf.kmeans(X, 3, init=hold(HOLED.data[:3])),
    "kmedoids": weighted(cf.kmedoids, 3),
    "kmedoids under a function": weighted(cf.kmedoids, 3, metric=manhattan),
    "kmedoids under gower": weighted(cf.kmedoids, 3, metric="gower"),
    "kmedoids under mahalanobis": weighted(cf.kmedoids, 3, metric="mahalanobis"),
    "medoid_silhouette_score": index(cf.medoid_silhouette_score),
    "mixture": lambda X, hold: cf.mixture(X, 3, sample_weight=hold(WEIGHTS)).means,
    "neighbors": lambda X, hold: cf.neighbors(X, 3),
    "neighbors of queries": lambda X, hold: cf.neighbors(HOLED.data, 3, queries=X),
    "pairwise_distances": lambda X, hold: cf.pairwise_distances(X),
    "pairwise_distances to others": lambda X, hold: cf.pairwise_distances(HOLED.data, X),
    "profile": lambda X, hold: cf.profile(X, hold(LABELS))["mean"],
    "score_labelings": lambda X, hold: cf.score_labelings(X, [hold(LABELS)])["silhouette"],
    "separation": lambda X, hold: (
        cf.separation(X, hold(LABELS), sample_weight=hold(WEIGHTS)).depths
    ),
    "sfc": lambda X, hold: cf.sfc(X),
    "silhouette": index(cf.silhouette),
    "silhouette_samples": index(cf.silhouette_samples),
    "silhouette_score": index(cf.silhouette_score),
    "stability": lambda X, hold: cf.stability(X, lambda X: cf.kmeans(X, 4), n_resamples=2).jaccard,
    "vote": weighted(cf.vote, [2, 3]),
    "zone": weighted(cf.zone, 3),
    "AgglomerativeClustering": lambda X, hold: estimators.AgglomerativeClustering().fit(X).labels_,
    "HDBSCAN": lambda X, hold: estimators.HDBSCAN().fit(X).predict(X),
    "GaussianMixture": lambda X, hold: estimators.GaussianMixture(3).fit(X).predict_proba(X),
    "KMeans": lambda X, hold: estimators.KMeans(3).fit_transform(X, sample_weight=hold(WEIGHTS)),
    "KMedoids": lambda X, hold: estimators.KMedoids(3).fit(X).cluster_centers_,
    "KMedoids under gower": lambda X, hold: estimators.KMedoids(3, "gower").fit_transform(X),
    "SFC": lambda X, hold: estimators.SFC().fit(X).predict(X),
    "VoteClustering": lambda X, hold: estimators.VoteClustering([2, 3]).fit_transform(X),
    "make_scorer": lambda X, hold: estimators.make_scorer()(estimators.KMeans(3).fit(X), X),
}
#: These skip a gap. All others refuse it.
SKIP_GAPS = {"kmedoids under gower", "KMedoids under gower", "profile", "zone"}
#: A call that refuses a container, with its reason.
REFUSED = {("GaussianMixture", "sparse"): "sparse input is not supported"}
#: These take patterns, a path or nothing, and no array of rows.
WITHOUT_ROWS = {
    "build_info",
    "get_num_threads",
    "load",
    "pattern_distances",
    "set_num_threads",
    "summarize_patterns",
}
PAIRS = [pair for pair in itertools.product(CALLS, CONTAINERS) if pair not in REFUSED]
FITS = [
    "communities",
    "hdbscan",
    "kmeans",
    "mixture",
    "kmedoids under gower",
    "sfc",
    "vote",
    "zone",
]
METHODS = ["predict", "transform", "project", "novelty", "is_novel"]


@pytest.fixture(autouse=True)
def one_thread():
    """The netCDF library must not be entered from two threads at once."""
    with dask.config.set(scheduler="synchronous"):
        yield


@functools.cache
def plain(name, holed=False):
    return CALLS[name](HOLED.filled(np.nan) if holed else X, np.asarray)


def values(result):
    return np.asarray(result, float) if hasattr(result, "shape") else numbers(result)


def test_no_public_function_is_missing():
    functions = {name for name in cf.__all__ if inspect.isfunction(getattr(cf, name))}
    listed = {name.split()[0] for name in CALLS} | WITHOUT_ROWS
    assert listed == functions | set(estimators.__all__)


@pytest.mark.parametrize(("name", "container"), REFUSED)
def test_a_refusal_names_its_cause(name, container):
    with pytest.raises(TypeError, match=REFUSED[name, container]):
        CALLS[name](CONTAINERS[container](X), np.asarray)


@pytest.mark.parametrize(("name", "container"), PAIRS)
def test_the_result_is_that_of_the_plain_array(name, container):
    hold = CONTAINERS[container]
    assert_allclose(values(CALLS[name](hold(X), hold)), values(plain(name)), atol=1e-9)


@pytest.mark.parametrize(("name", "container"), PAIRS)
def test_a_hidden_cell_is_a_gap(name, container):
    hold = CONTAINERS[container]
    if name in SKIP_GAPS:
        assert_allclose(values(CALLS[name](hold(HOLED), hold)), values(plain(name, holed=True)))
    else:
        with pytest.raises(
            ValueError, match=r"NaN at row 41, column (1|'x1')|gave NaN for the rows"
        ):
            CALLS[name](hold(HOLED), hold)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("name", FITS)
def test_a_result_takes_new_rows_in_any_container(name, container):
    hold, fit = CONTAINERS[container], plain(name)
    for method in [getattr(fit, each) for each in METHODS if hasattr(fit, each)]:
        assert_allclose(values(method(hold(X))), values(method(X)), atol=1e-9)
        if name in SKIP_GAPS:
            assert_allclose(values(method(hold(HOLED))), values(method(HOLED.filled(np.nan))))
        else:
            with pytest.raises(ValueError, match="NaN at row 41"):
                values(method(hold(HOLED)))


@pytest.mark.parametrize("container", [name for name in CONTAINERS if name != "sparse"])
def test_a_matrix_of_distances(container):
    matrix = cf.pairwise_distances(X)
    found, expected = (
        cf.kmedoids(data, 3, metric="precomputed")
        for data in (CONTAINERS[container](matrix), matrix)
    )
    assert_allclose(numbers(found), numbers(expected))
    assert_allclose(found.predict(CONTAINERS[container](matrix)), expected.labels)


@pytest.mark.parametrize("container", CONTAINERS)
def test_hidden_labels_and_weights_are_refused(container):
    def hold(array):
        return CONTAINERS[container](np.ma.array(array, mask=np.arange(60) == 41))

    with pytest.raises(ValueError, match=r"label of row 41 is (masked|missing)"):
        cf.silhouette(X, hold(LABELS))
    with pytest.raises(ValueError, match="row 41"):
        cf.kmeans(X, 3, sample_weight=hold(WEIGHTS))


@pytest.mark.parametrize("container", ARRAYS)
@pytest.mark.parametrize(
    "mask_container", ["masked", "xarray", "xarray on dask", "netCDF4", "dask"]
)
def test_a_field_with_hidden_cells_and_a_mask(container, mask_container):
    field, mask = HOLED.reshape(2, 30, 2), (np.arange(60).reshape(2, 30) % 7 > 0).astype(int)
    expected = cf.zone(field.filled(np.nan), 3, mask=mask)
    field, mask = ARRAYS[container](field), ARRAYS[mask_container](mask)
    found = cf.zone(field, 3, mask=mask)
    assert_allclose(numbers(found), numbers(expected))
    assert_allclose(found.predict(field, mask=mask), expected.labels)
