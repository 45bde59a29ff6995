"""What a fitted model gives for new rows in blocks: columns for each row, and scores."""

import tracemalloc

import clusterfit as cf
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from blocked import BLOCKED, ON_DASK, chunked, ragged, refuse_to_compute
from cases import blobs
from clusterfit.estimators import SFC, GaussianMixture, KMeans, KMedoids, VoteClustering
from numpy.testing import assert_allclose, assert_array_equal

X, _ = blobs(6000, 4, gap=3)
WEIGHTS = np.arange(6000) % 3
METHODS = {
    "kmeans": lambda: cf.kmeans(X, 3).transform,
    "kmedoids": lambda: cf.kmedoids(X[:300], 5, metric="cosine").transform,
    "mixture": lambda: cf.mixture(X[:300], 3).predict_proba,
    "merged": lambda: cf.mixture(X[:300], 3).relabel({0: "a", 2: "a"}).predict_proba,
    "sfc": lambda: cf.sfc(X[:100]).transform,
    "vote": lambda: cf.vote(X[:100], [2, 3], max_features=2).project,
    "KMeans": lambda: KMeans(1).fit(X).transform,
    "SFC": lambda: SFC().fit(X[:100]).transform,
    "VoteClustering": lambda: VoteClustering([2, 3], max_features=2).fit(X[:100]).transform,
}


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("name", METHODS)
def test_columns_are_those_in_memory_and_lazy_on_dask(name):
    method = METHODS[name]()
    expected = method(X)
    for container, hold in BLOCKED.items():
        data = hold(X)
        with dask.config.set(scheduler=refuse_to_compute):
            found = method(data)
        assert dask.is_dask_collection(found) == (container in ON_DASK)
        assert found.shape[1] == expected.shape[1]
        assert_allclose(np.asarray(found), expected, rtol=1e-10, atol=1e-12)


def test_a_mixed_frame_gives_a_frame_with_its_index():
    table = pd.DataFrame({"size": X[:, 0], "kind": np.array(["a", "b"])[WEIGHTS % 2]})
    table.index = 2 * table.index
    lazy, kept = dd.from_pandas(table, npartitions=4), table[table["size"] > 0]
    for model in (KMedoids(3, "gower"), VoteClustering([2, 3], metric="gower")):
        found = model.fit(table[:200]).transform(lazy[lazy["size"] > 0]).compute()
        assert_array_equal(found.index, kept.index)
        assert_allclose(found, model.transform(kept))


def test_the_type_of_the_columns_is_the_one_declared():
    narrow = X.astype(np.float32)
    fit = cf.kmeans(narrow, 3)
    assert fit.transform(BLOCKED["h5py"](narrow)).dtype == fit.transform(narrow).dtype
    lazy = fit.transform(chunked(narrow))
    assert lazy.dtype == lazy.compute().dtype == np.float64


def test_a_file_is_never_converted_whole(tmp_path):
    np.save(tmp_path / "rows.npy", blobs(30_000, 64)[0].astype(np.float16))
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    centers, mixture = KMeans(2).fit(mapped[:100]), GaussianMixture(1).fit(mapped[:100])
    for method in (centers.transform, centers.score, mixture.predict_proba, mixture.score):
        method(mapped[:200])
        tracemalloc.start()
        try:
            method(mapped)
            assert tracemalloc.get_traced_memory()[1] < mapped.nbytes / 4
        finally:
            tracemalloc.stop()


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("container", BLOCKED)
@pytest.mark.parametrize("estimator", [KMeans, KMedoids, GaussianMixture])
def test_scores_are_those_in_memory(estimator, container):
    model, data = estimator(3).fit(X[:300]), BLOCKED[container](X)
    for given, weights in [(None, None), (ragged(WEIGHTS), WEIGHTS), (2, np.full(6000, 2))]:
        expected = model.score(X, sample_weight=weights)
        assert model.score(data, sample_weight=given) == pytest.approx(expected, rel=1e-12)
    with pytest.raises(ValueError, match="got 5999 sample weights for 6000 rows"):
        model.score(data, sample_weight=WEIGHTS[1:])


def test_information_criteria_count_all_rows():
    model = GaussianMixture(3).fit(X[:300])
    assert (model.bic(chunked(X)), model.aic(chunked(X))) == pytest.approx(
        (model.bic(X), model.aic(X)), rel=1e-12
    )


@pytest.mark.parametrize("container", ["chunked", "h5py"])
def test_errors_name_the_row_among_all(container):
    holed, model = X.copy(), KMeans(3).fit(X)
    holed[4321, 2] = np.nan
    for method in (model.transform, model.score, METHODS["mixture"]()):
        with pytest.raises(ValueError, match="NaN at row 4321, column 2"):
            np.asarray(method(BLOCKED[container](holed)))


def test_columns_beyond_memory_stay_lazy():
    found = cf.kmeans(X, 3).transform(da.ones((10**11, 4), chunks=(10**8, 4)))
    assert found.shape == (10**11, 3)
