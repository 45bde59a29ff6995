"""Forks, signals, threads and memory limits, each in a process of its own with a time limit."""

import os
import subprocess
import sys
import textwrap

import pytest

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import clusterfit as cf

def data(n_rows, n_columns=4):
    return np.random.default_rng(0).normal(size=(n_rows, n_columns)), np.arange(n_rows) % 5

X, labels = data(3000)
slow = dict(metric="minkowski", p=1.5)
"""


def run(script, prelude=PRELUDE, **variables):
    environment = {
        name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")
    }
    command = [sys.executable, "-c", prelude + textwrap.dedent(script)]
    done = subprocess.run(
        command,
        env=environment | variables,
        capture_output=True,
        text=True,
        # This only ends a hang, so it is far beyond what a slow or busy machine needs.
        timeout=1200,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "panicked" not in done.stderr
    return done.stdout.strip()


@posix
@pytest.mark.parametrize("busy", [False, True], ids=["idle", "while another thread is in a call"])
def test_a_forked_child_computes(busy):
    script = f"""
        cf.set_num_threads(2)
        expected, stop = cf.silhouette_score(X, labels), threading.Event()
        def keep_calling():
            while {busy} and not stop.is_set():
                cf.silhouette_score(X, labels)
        thread = threading.Thread(target=keep_calling)
        thread.start()
        statuses = set()
        for _ in range(30):
            if (child := os.fork()) == 0:
                signal.alarm(600)
                os._exit(int(cf.silhouette_score(X, labels) != expected))
            statuses.add(os.waitpid(child, 0)[1])
        stop.set()
        thread.join()
        print(statuses, cf.silhouette_score(X, labels) == expected)
    """
    assert run(script) == "{0} True"


#: Most would take minutes or hours. One that ends before its signal is made again.
LONG_CALLS = {
    "distances": "cf.pairwise_distances(wide[:6000], **slow)",
    "separation": "cf.separation(big, np.arange(len(big)) % 2000)",
    "silhouette": "cf.silhouette(big, groups)",
    "silhouette of many clusters": "cf.silhouette(big, np.arange(len(big)) // 2)",
    "linear silhouette": "cf.silhouette(big, np.arange(len(big)) // 2, metric='sqeuclidean')",
    "wide silhouette": "cf.silhouette(wide.reshape(150, -1).repeat(8, 0), groups[:1200], **slow)",
    "sorted silhouette": "cf.silhouette(big, np.arange(len(big)) % 2000, metric='manhattan')",
    "dunn": "cf.dunn_score(big, groups, metric='sqcorrelation')",
    "pruned dunn": "cf.dunn_score(big, groups)",
    "davies_bouldin": "cf.davies_bouldin_score(big, groups, metric='chebyshev')",
    "davies_bouldin of many clusters": "cf.davies_bouldin_score(big, np.arange(len(big)) // 2)",
    "kmeans": "cf.kmeans(big, 5000)",
    "lloyd": "cf.kmeans(big, 20_000, init=np.arange(20_000))",
    "many small runs": "cf.kmeans(X[:50], 3, n_init=10**9)",
    "fasterpam": "cf.kmedoids(big, 3, method='fasterpam')",
    "alternate": "cf.kmedoids(big, 3, method='alternate')",
    "sampled": "cf.kmedoids(big, 2000)",
    "mixture": "cf.mixture(big, 50, init=big[:50], tol=0)",
    "wide mixture": "cf.mixture(wide.reshape(1000, -1), 2, covariance='full')",
    "neighbors": "cf.neighbors(big, 5)",
    "neighbors by tiles": "cf.neighbors(big, 5, metric='canberra')",
    "communities": "cf.communities(big[:50_000, :2])",
    "hdbscan": "cf.hdbscan(big[:, :8], progress=True)",
    "ward": "cf.hierarchy(big[:, :8])",
    "complete linkage": "cf.hierarchy(wide, 'complete', **slow)",
    "dbcv": "cf.dbcv_score(big, groups)",
    "vote": "cf.vote(big, method='published', max_features=2, progress=True)",
    "robust vote": "cf.vote(wide[:1000])",
    "sfc": "cf.sfc(big)",
    "published sfc": "cf.sfc(big, method='published')",
    "zone": "cf.zone(big, 3, metric='chebyshev')",
}


@posix
@pytest.mark.parametrize("n_threads", [1, 2])
def test_ctrl_c_stops_every_long_call_and_the_next_one_works(n_threads):
    # The signal comes from another Python thread, which only runs if the GIL is released. Both it
    # and the limit, which ends the process, go by processor time, so other work has no say.
    script = f"""
        import tqdm, clusterfit._methods
        signal.signal(signal.SIGINT, signal.default_int_handler)
        cf.set_num_threads({n_threads})
        (big, groups), (wide, _) = data(600_000, 24), data(6000, 500)
        expected = cf.dunn_score(X, labels)
        def interrupt(when):
            while time.process_time() < when:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
        for name, code in {LONG_CALLS}.items():
            print(name, file=sys.stderr)
            call, when = eval("lambda: " + code), time.process_time() + 0.25 * {n_threads}
            signal.setitimer(signal.ITIMER_PROF, 20 * {n_threads})
            try:
                threading.Thread(target=interrupt, args=(when,)).start()
                while True:
                    call()
            except KeyboardInterrupt:
                print(name, cf.dunn_score(X, labels) == expected)
    """
    assert run(script).splitlines() == [f"{name} True" for name in LONG_CALLS]


def test_many_python_threads_get_the_answers_of_one():
    script = """
        from concurrent.futures import ThreadPoolExecutor
        def work(seed):
            fit = cf.kmedoids(X, 4, n_init=1, random_state=seed % 3)
            score = cf.silhouette_score(X, fit.labels)
            return fit.loss, score, cf.kmeans(X, 4).inertia, cf.sfc(X[:300]).n_clusters
        with ThreadPoolExecutor(12) as pool:
            print(list(pool.map(work, range(24))) == [work(seed) for seed in range(3)] * 8)
    """
    assert run(script) == "True"


def test_an_array_that_changes_during_calls_does_no_harm():
    script = """
        original, stop, random = X.copy(), threading.Event(), np.random.default_rng(0)
        def meddle():
            while not stop.is_set():
                X[random.integers(len(X), size=300)] = random.choice([np.nan, np.inf, 1e308])
                labels[random.integers(len(X))] = random.integers(-2**62, 2**62)
                time.sleep(0.0002)
                X[:], labels[:] = original, np.arange(len(X)) % 5
                time.sleep(0.001)
        thread, ended = threading.Thread(target=meddle), 0
        thread.start()
        for _ in range(20):
            for call in (cf.silhouette, cf.dunn_score, cf.kmeans, cf.kmedoids, cf.zone):
                try:
                    call(X, labels if call in (cf.silhouette, cf.dunn_score) else 4)
                except ValueError:
                    pass
                ended += 1
        stop.set()
        print(ended)
    """
    assert run(script) == "100"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"OMP_NUM_THREADS": "1"}, "1"),
        ({"OMP_NUM_THREADS": "3,2"}, "3"),
        ({"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "5"}, "5"),
        ({"OMP_NUM_THREADS": "4", "RAYON_NUM_THREADS": "none"}, "4"),
    ],
)
def test_the_environment_limits_threads(variables, expected):
    assert run("print(cf.get_num_threads())", **variables) == expected


@linux
def test_limits_decide_how_many_threads_are_started():
    script = """
        from pathlib import Path
        from threadpoolctl import threadpool_limits
        tasks = Path("/proc/self/task")
        own = Path("/proc/self/comm").read_text()
        def names():
            return [path.read_text() for path in tasks.glob("*/comm")]
        n_unnamed = names().count(own)
        def workers():
            cf.silhouette_score(X, labels)
            # A new thread has the name of the process until it first runs.
            while names().count(own) > n_unnamed:
                time.sleep(0.01)
            return sum(name.startswith("clusterfit") for name in names())
        cf.set_num_threads(3)
        with threadpool_limits(1):
            print(cf.get_num_threads(), workers())
        print(cf.get_num_threads(), workers())
    """
    assert run(script).splitlines() == ["1 0", "3 3"]


def test_the_environment_caps_the_simd_level():
    assert run("print(cf.build_info()['simd'])", CLUSTERFIT_SIMD="baseline") in ("baseline", "neon")


@linux
def test_under_an_address_space_limit_calls_succeed_or_raise_memory_error():
    script = """
        import resource
        big, groups = data(2_000_000, 2)
        calls = [
            lambda: cf.silhouette(big, groups, metric="sqeuclidean"),
            lambda: cf.silhouette(big[:30_000], np.arange(30_000) % 500),
            lambda: cf.dunn_score(big, groups),
            lambda: cf.davies_bouldin_score(big, groups),
            lambda: cf.kmeans(big, 3, max_iter=2),
            lambda: cf.kmedoids(big, 3, max_iter=1),
            lambda: cf.mixture(big, 3, max_iter=1),
            lambda: cf.communities(big[:30_000, :2], resolution=1),
            lambda: cf.hdbscan(big[:30_000, :2]),
            lambda: cf.hierarchy(big[:30_000, :2]),
            lambda: cf.zone(big, 2, mask=groups > 0),
            lambda: cf.sfc(big[:3000], xi=0.9, delta=1e-9),
            lambda: cf.pairwise_distances(big[:4000]),
        ]
        # The threads start now, since under most of these limits they would not.
        cf.silhouette_score(X, labels)
        outcomes = set()
        for megabytes in (4, 12, 30, 50, 75, 100, 140, 200, 600):
            for call in calls:
                used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20, -1))
                try:
                    call()
                    outcomes.add("result")
                except MemoryError:
                    outcomes.add("MemoryError")
                resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        print(sorted(outcomes))
    """
    assert run(script, OMP_NUM_THREADS="2") == "['MemoryError', 'result']"


@linux
def test_no_thread_starts_where_only_its_stack_fits():
    script = """
        import resource
        cf.silhouette_score(X[:50], labels[:50])
        codes = set()
        for kilobytes in [*range(2000, 2100, 4), *range(4050, 4200, 4)]:
            if not (child := os.fork()):
                used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (used + kilobytes * 2**10, -1))
                try:
                    cf.silhouette_score(X, labels)
                except MemoryError:
                    pass
                os._exit(0)
            codes.add(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        print(codes)
    """
    assert run(script, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1") == "{0}"


@linux
def test_wide_rows_are_labelled_or_refused_when_no_small_allocation_is_left():
    script = """
        import resource
        wide = data(6000, 128)[0].astype("f4")
        fit, outcomes = cf.kmeans(wide, 2000, n_init=1, max_iter=1, init="random"), set()
        fit.predict(wide)
        for kilobytes in [*range(0, 2000, 40), 200_000]:
            used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + kilobytes * 2**10, -1))
            try:
                fit.predict(wide)
                outcomes.add("result")
            except MemoryError:
                outcomes.add("MemoryError")
            resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        print(sorted(outcomes))
    """
    variables = {"MALLOC_MMAP_THRESHOLD_": "16384", "MALLOC_ARENA_MAX": "1"}
    assert run(script, OMP_NUM_THREADS="2", **variables) == "['MemoryError', 'result']"


def test_importing_loads_no_optional_library():
    script = """
        import sys, clusterfit
        optional = ("sklearn", "scipy", "pandas", "matplotlib", "narwhals", "tqdm")
        optional += ("clusterfit._vote",)
        print([name for name in optional if name in sys.modules])
    """
    assert run(script, prelude="") == "[]"


def test_a_fresh_process_loads_a_result_whose_method_it_has_not_named(tmp_path):
    path = str(tmp_path / "fit.npz")
    script = f"""
        import pickle
        from clusterfit.estimators import SFC
        result = SFC().fit(X[:50]).result_
        result.save({path!r})
        print(b"clusterfit._" in pickle.dumps(result))
    """
    assert run(script) == "False"
    assert run(f"print(type(cf.load({path!r})).__module__)") == "clusterfit"
