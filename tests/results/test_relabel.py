"""`relabel`."""

import pickle

import clusterfit as cf
import dask.array as da
import numpy as np
import pytest
from api import CLUSTERERS

X = np.random.default_rng(0).normal(size=(150, 2)) + np.repeat(
    [[0, 0], [20, 0], [0, 20]], 50, axis=0
)
NAMES = {2: "matrix cracking", 0: "fibre break", 1: "fibre break"}
FITS = {
    **{
        name: CLUSTERERS[name] for name in ("kmeans", "fasterpam", "mixture", "vote", "sfc", "zone")
    },
    "hdbscan": lambda X, k: cf.hdbscan(X, 20),
    "communities": lambda X, k: cf.communities(X, resolution=0.1),
}


@pytest.mark.parametrize("name", FITS)
def test_labels_predictions_profiles_and_files_follow(name, tmp_path):
    fit = FITS[name](X, 3)
    named, expected = fit.relabel(NAMES), [NAMES[label] for label in fit.labels]
    named.save(tmp_path / "named.npz")
    assert np.load(tmp_path / "named.npz")["labels"].tolist() == expected
    for result in (named, cf.load(tmp_path / "named.npz"), pickle.loads(pickle.dumps(named))):
        assert result.labels.tolist() == result.predict(X).tolist() == expected
        assert (result.n_clusters, result.clusters) == (2, ("matrix cracking", "fibre break"))
        table = cf.profile(X[::2, :1], result.predict(X)[::2])
        assert (*table["cluster"], *table["size"]) == (*result.clusters, 25, 50)
        assert np.array_equal(result.is_novel(X + 9), fit.is_novel(X + 9))
    assert fit.labels.dtype.kind == "i"
    assert "'fibre break': [0, 1]" in repr(named)


def test_numbers_order_the_clusters_with_their_centres():
    fit = cf.kmeans(X, 3)
    turned = fit.relabel({0: 2, 2: np.int64(0)})
    assert np.array_equal(turned.labels, 2 - fit.labels)
    assert np.array_equal(turned.centers[turned.labels], fit.centers[fit.labels])
    assert np.array_equal(turned.transform(X).argmin(axis=1), turned.labels)
    assert turned.inertia == fit.inertia


@pytest.mark.parametrize("covariance", ["full", "tied"])
def test_merged_clusters_share_their_columns_and_have_no_centre(covariance):
    fit = cf.mixture(
        X / 10 + np.random.default_rng(0).normal(size=X.shape), 3, covariance=covariance
    )
    merged, shares = fit.relabel(NAMES), fit.predict_proba(X)
    np.testing.assert_allclose(merged.predict_proba(X), np.c_[shares[:, 2], shares[:, :2].sum(1)])
    with pytest.raises(AttributeError, match=r"original\.means"):
        _ = merged.means
    expected = fit.covariances if covariance == "tied" else fit.covariances[::-1]
    assert np.array_equal(fit.relabel({0: 2, 2: 0}).covariances, expected)


def test_other_clusters_and_noise_keep_their_labels_until_they_are_named():
    fit = cf.hdbscan(np.r_[X, [[99, 99]]], 20)
    first = fit.relabel({1: "b"})
    assert (first.clusters, first.labels[-1]) == (("b", "0", "2"), "-1")
    second = first.relabel({2: "z", "b": "a", -1: "noise"})
    assert (second.clusters, second.labels[-1]) == (("z", "a", "0"), "noise")
    assert second.original is fit
    assert cf.profile(np.r_[X, [[0, 0]]], second.labels, ignore_label="noise")["size"].sum() == 300
    assert fit.relabel({1: -1}).clusters == (0, 2)


def test_named_labels_are_an_ordinary_array():
    labels = cf.kmeans(X, 3).relabel(NAMES).labels
    is_fibre = labels == "fibre break"
    assert (type(is_fibre), is_fibre.sum()) == (np.ndarray, 100)
    assert cf.silhouette_score(X, labels) == pytest.approx(cf.silhouette_score(X, is_fibre))
    labels[:5] = "other"
    assert cf.profile(X[:, :1], labels)["size"].sum() == 150


def test_lazy_zones_stay_lazy_and_are_saved(tmp_path):
    fit = cf.zone(da.from_array(X.reshape(10, 15, 2), chunks=5), 3)
    named = fit.relabel(NAMES)
    assert isinstance(named.labels, da.Array)
    assert named.n_zones == 2
    named.save(tmp_path / "named.npz")
    assert np.array_equal(cf.load(tmp_path / "named.npz").labels, named.labels.compute())


@pytest.mark.parametrize(
    ("mapping", "error", "message"),
    [
        (["a", "b"], TypeError, "takes a dict"),
        ({3: "a"}, ValueError, "no cluster 3; the labels are 0, 1, 2"),
        ({"0": "a"}, ValueError, "no cluster '0'"),
        ({0: None}, TypeError, "text or an integer"),
        ({0: 2**70}, ValueError, "too large"),
    ],
)
def test_a_wrong_mapping_is_refused(mapping, error, message):
    with pytest.raises(error, match=message):
        cf.kmeans(X, 3).relabel(mapping)
