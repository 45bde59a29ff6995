"""What is read, when, by how many threads and in how much memory."""

import pickle
import signal
import sys
import threading
import time
import tracemalloc

import clusterfit as cf
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from blocked import ON_DASK, chunked, refuse_to_compute
from cases import blobs
from clusterfit import _progress
from clusterfit._blocks.dask_rows import DaskRows
from clusterfit._input import arrays
from clusterfit.estimators import GaussianMixture, KMeans
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

X, LABELS = blobs(6000, 4, gap=6)
FITS = {
    "kmeans": lambda X: cf.kmeans(X, 3),
    "mixture": lambda X: cf.mixture(X, 3, covariance="diag"),
    "kmedoids": lambda X: cf.kmedoids(X, 3, n_init=1),
    "choose_k": lambda X: cf.choose_k(X, [3]),
    "sfc": lambda X: cf.sfc(X),
}


@pytest.mark.parametrize("n_rows", [200, 6000])
@pytest.mark.parametrize("name", FITS)
def test_labels_are_lazy_and_storing_does_not_compute_them(name, n_rows, tmp_path):
    array = chunked(X[:n_rows])
    fit = FITS[name](array)
    with dask.config.set(scheduler=refuse_to_compute):
        assert fit.labels.chunks == array.chunks[:1]
        assert repr(fit)
        fit.save(tmp_path / "fit.npz")
        copies = [cf.load(tmp_path / "fit.npz"), pickle.loads(pickle.dumps(fit))]
    for copy in copies:
        assert repr(copy)
        assert not len(copy.labels)
        assert_array_equal(copy.predict(X[:n_rows]), fit.labels)


def test_silhouettes_are_lazy(tmp_path):
    found = cf.silhouette(chunked(X), LABELS, metric="cosine")
    with dask.config.set(scheduler=refuse_to_compute):
        assert "rows=6000" in repr(found)
        found.save(tmp_path / "found.npz")
    assert cf.load(tmp_path / "found.npz").score == found.score


@pytest.mark.parametrize("container", ON_DASK)
@pytest.mark.parametrize("estimator", [KMeans, GaussianMixture])
def test_estimators(estimator, container):
    data = ON_DASK[container](X)
    model = estimator(3).fit(data, sample_weight=ON_DASK[container](np.ones(6000)))
    assert isinstance(model.labels_, da.Array)
    assert_array_equal(model.predict(data).compute(), model.labels_)


def test_embeddings_from_parquet_to_parquet(tmp_path):
    for number, part in enumerate(np.array_split(X, 4)):
        pd.DataFrame({"id": number, "vector": list(part)}).to_parquet(
            tmp_path / f"{number}.parquet"
        )
    table = dd.read_parquet(tmp_path)
    fit = cf.kmeans(table["vector"], 3, init=X[:3])
    assert_allclose(fit.centers, cf.kmeans(X, 3, init=X[:3]).centers)
    table[["id"]].assign(cluster=fit.predict(table["vector"])).to_parquet(tmp_path / "out")
    assert_array_equal(pd.read_parquet(tmp_path / "out")["cluster"], fit.labels)


def test_each_call_reads_the_rows_as_often_as_the_manual_says(monkeypatch):
    monkeypatch.setattr("clusterfit._blocks.sampled._STABILITY_ROWS", 500)
    reads = []
    array = chunked(X).map_blocks(lambda chunk: reads.append(1) or chunk, meta=X[:0])

    def passes(call, *arguments, **options):
        reads.clear()
        return call(array, *arguments, **options), len(reads) / array.npartitions

    fit, count = passes(cf.kmeans, 3)
    assert count <= 3 + fit.n_iter <= 5
    assert passes(cf.kmeans, 3, sample_size=500)[1] == 2
    assert passes(cf.kmedoids, 3, n_init=1)[1] == 3
    assert passes(cf.calinski_harabasz_score, fit.labels)[1] == 1
    assert passes(cf.davies_bouldin_score, fit.labels)[1] == 2
    assert passes(cf.silhouette_score, fit.labels, metric="cosine")[1] == 2
    assert passes(cf.silhouette_score, fit.labels, sample_size=100)[1] == 2
    assert passes(cf.profile, LABELS)[1] == 1
    assert passes(KMeans(3).fit(X).score)[1] == 1
    assert passes(cf.stability, FITS["kmeans"], n_resamples=1)[1] == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda X: cf.kmeans(X, 2, max_iter=1, sample_weight=X[:, 0]),
        lambda X: cf.davies_bouldin_score(X, X[:, 0] > 0.5),
        lambda X: cf.silhouette_score(X, X[:, 0] > 0.5, sample_size=10),
        lambda X: KMeans(2).fit(np.eye(8)).score(X, sample_weight=X[:, 0]),
        lambda X: cf.kmeans(np.eye(8), 8).transform(X).sum().compute(),
        lambda X: cf.stability(X, lambda rows: rows[:, 0] > 0.5, n_resamples=2),
    ],
    ids=["kmeans", "davies_bouldin", "sampled silhouette", "score", "transform", "stability"],
)
def test_memory_depends_on_the_block(call, monkeypatch):
    monkeypatch.setattr("clusterfit._input.blocks.BLOCK_VALUES", 2**16)
    array = da.random.default_rng(0).random((400_000, 8), chunks=(8000, 8))
    call(array[:16_000])
    tracemalloc.start()
    try:
        call(array)
        assert tracemalloc.get_traced_memory()[1] < array.nbytes / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("container", ON_DASK)
def test_what_needs_all_pairs_loads_only_what_fits(container, monkeypatch):
    data = ON_DASK[container](X[:2000])
    assert cf.dunn_score(data, LABELS[:2000]) == cf.dunn_score(X[:2000], LABELS[:2000])
    monkeypatch.setattr(arrays, "_memory_limit", lambda: 0)
    monkeypatch.setattr(arrays, "_ALWAYS_FITS", 50_000)
    for call in (cf.dunn_score, cf.silhouette_score, lambda X, _: cf.hdbscan(X)):
        with pytest.raises(MemoryError, match="silhouette with a sample_size"):
            call(data, LABELS[:2000])


def test_workers_do_not_multiply_threads():
    before = cf.get_num_threads()
    cf.set_num_threads(4)
    try:
        assert DaskRows(chunked(X)).reduce(lambda _: cf.get_num_threads(), max) == 1
        assert DaskRows(chunked(X[:1400])).reduce(lambda _: cf.get_num_threads(), max) == 2
        assert cf.get_num_threads() == 4
    finally:
        cf.set_num_threads(before)


@pytest.fixture
def watched(monkeypatch):
    monkeypatch.setattr(_progress, "_is_watched", lambda: True)
    monkeypatch.setattr(_progress, "_DELAY", 0)


@pytest.mark.usefixtures("watched")
def test_progress_is_shown(capsys):
    # The sleeps outlast the tenth of a second between two drawings, on any machine.
    slow = chunked(X[:2100]).map_blocks(lambda chunk: time.sleep(0.06) or chunk, meta=X[:0])
    cf.calinski_harabasz_score(slow, LABELS[:2100])
    assert "calinski_harabasz_score, pass 1" in capsys.readouterr().err


@pytest.fixture
def client():
    options = {"host": "127.0.0.1", "processes": False, "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, protocol="tcp://", **options) as cluster,
        Client(cluster) as client,
        dask.config.set(scheduler=client),
    ):
        yield client


#: The workers of the cluster are threads of this process, and so share these with the tests.
STARTED, RESUMED = threading.Event(), threading.Event()
#: Seconds. A test that passes waits only for what it needs, so this can suit the slowest machine.
PATIENCE = 300


def comes_true(condition):
    deadline = time.monotonic() + PATIENCE
    while not (is_true := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return is_true


def held_up(chunk, block_id=None):
    if block_id[0] == 4:
        STARTED.set()
        RESUMED.wait(2 * PATIENCE)
    return chunk


@pytest.mark.parametrize("is_watched", [False, True])
def test_a_lost_worker_changes_nothing(client, is_watched, monkeypatch):
    monkeypatch.setattr(_progress, "_is_watched", lambda: is_watched)
    with dask.config.set(scheduler="synchronous"):
        expected = cf.kmeans(chunked(X), 3)

    def lose_a_worker():
        try:
            STARTED.wait(PATIENCE)
            busy = max(client.processing().items(), key=lambda item: len(item[1]))[0]
            client.sync(client.cluster.scheduler.remove_worker, busy, stimulus_id="lost")
        finally:
            RESUMED.set()

    STARTED.clear(), RESUMED.clear()
    thread = threading.Thread(target=lose_a_worker)
    thread.start()
    fit = cf.kmeans(chunked(X).map_blocks(held_up, meta=X[:0]), 3)
    thread.join()
    assert len(client.nthreads()) == 1
    assert_array_equal(fit.centers, expected.centers)
    assert_array_equal(fit.labels, expected.labels)


@pytest.mark.parametrize("is_watched", [False, True])
def test_an_interrupt_cancels_the_tasks(client, is_watched, monkeypatch):
    monkeypatch.setattr(_progress, "_is_watched", lambda: is_watched)
    STARTED.clear(), RESUMED.clear()
    main = threading.main_thread().ident

    def is_waiting():
        """On a busy machine, a worker can start before the caller has its futures."""
        return STARTED.is_set() and sys._current_frames()[main].f_code.co_name == "wait"

    def interrupt():
        if comes_true(is_waiting):
            signal.pthread_kill(main, signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt) as _kept_as_by_a_notebook:
            cf.kmeans(chunked(X).map_blocks(held_up, meta=X[:0]), 3)
        assert comes_true(lambda: not client.cluster.scheduler.tasks)
    finally:
        signal.signal(signal.SIGINT, handler)
        RESUMED.set()
