"""Half precision, memory maps and Dask arrays."""

import tracemalloc

import clusterfit as cf
import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from cases import blobs
from clusterfit._input import blocks
from clusterfit.estimators import KMeans
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

X, LABELS = blobs(600, 4, gap=4)
FITS = {
    "kmeans": lambda: cf.kmeans(X, 3),
    "hdbscan": lambda: cf.hdbscan(X, 30),
    "communities": lambda: cf.communities(X, resolution=0.3),
    "mixture": lambda: cf.mixture(X, 3),
    "kmedoids": lambda: cf.kmedoids(X, 3, metric="cosine"),
    "sfc": lambda: cf.sfc(X[:150]),
    "choose_k": lambda: cf.choose_k(X[:150], [2, 3]),
    "estimator": lambda: KMeans(3).fit(X),
}


def refuse_to_compute(*args, **options):
    raise AssertionError("the array was computed")


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 2**14)


@pytest.fixture
def mapped(tmp_path):
    np.save(tmp_path / "rows.npy", blobs(30_000, 64, gap=1)[0].astype(np.float16))
    return np.load(tmp_path / "rows.npy", mmap_mode="r")


def peak_bytes(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_half_precision_computes_in_single(container):
    half = X.astype(np.float16)
    for centers in (
        cf.kmeans(container(half), 3).centers,
        KMeans(3).fit(container(half)).cluster_centers_,
    ):
        assert centers.dtype == np.float32
        assert_array_equal(centers, cf.kmeans(half.astype(np.float32), 3).centers)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_memory_map_is_never_converted_whole(mapped, metric):
    expected = cf.kmeans(np.array(mapped), 3, metric=metric, sample_size=500)
    model, peak = peak_bytes(lambda: KMeans(3, metric=metric, sample_size=500).fit(mapped))
    assert peak < mapped.nbytes / 2
    assert_array_equal(model.cluster_centers_, expected.centers)
    assert model.inertia_ == pytest.approx(expected.inertia, rel=1e-5)
    labels, peak = peak_bytes(lambda: model.predict(mapped))
    assert peak < mapped.nbytes / 4
    assert_array_equal(labels, expected.labels)
    assert_array_equal(model.labels_, expected.labels)


@pytest.mark.parametrize("name", FITS)
def test_predict_of_a_dask_array_is_lazy(name):
    fit, array = FITS[name](), da.from_array(X, chunks=(250, 3))
    with dask.config.set(scheduler=refuse_to_compute):
        labels, filtered = fit.predict(array), fit.predict(array[da.arange(600, chunks=250) > 300])
    assert (labels.chunks, labels.dtype) == (array.chunks[:1], np.intp)
    assert_array_equal(labels.compute(), fit.predict(X))
    assert_array_equal(filtered.compute(), fit.predict(X[301:]))


@pytest.mark.parametrize("form", [np.asarray, lambda X: da.from_array(X, chunks=(250, -1))])
def test_errors_count_rows_from_the_start(form, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 400)
    holed = X.copy()
    holed[470, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 470, column 2"):
        np.asarray(FITS["kmeans"]().predict(form(holed)))
    for size in (5, 599):
        with pytest.raises(ValueError, match="NaN at row 470, column 2"):
            cf.kmeans(form(holed), 3, sample_size=size)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"init": [599, 0, 7]},
        {"sample_weight": np.arange(600) % 4},
        {"sample_weight": np.arange(600) ** 9.0, "sample_size": 3},
    ],
)
def test_the_sample_of_a_dask_array_is_that_of_an_array(options):
    options = {"sample_size": 100, **options}
    fit, expected = (cf.kmeans(data, 3, **options) for data in (da.from_array(X, (250, 3)), X))
    assert_allclose(fit.centers, expected.centers)
    assert_array_equal(fit.labels, expected.labels)
    assert fit.inertia == pytest.approx(expected.inertia)


def test_a_sample_of_too_few_distinct_rows_gives_way_to_all():
    rare = np.zeros((600, 1))
    rare[5] = 1
    assert cf.kmeans(da.from_array(rare, 250), 2, sample_size=3).inertia == 0


def test_a_dask_array_beyond_memory_is_refused_before_it_is_read():
    with dask.config.set(scheduler=refuse_to_compute), pytest.raises(MemoryError, match="needs"):
        cf.kmeans(da.ones((10**12, 8), chunks=(10**11, 8)), 3)


def test_a_model_from_a_sample_labels_rows_in_other_processes():
    array, expected = da.from_array(X, chunks=(100, -1)), cf.kmeans(X, 3, sample_size=100)
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster),
    ):
        fit = cf.kmeans(array, 3, sample_size=100)
        assert_array_equal(fit.labels, expected.labels)
        assert_array_equal(fit.predict(array).compute(), expected.labels)
