import pickle
from pathlib import Path

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from api import CLUSTERERS
from clusterfit.estimators import KMeans
from scipy.sparse import csr_array
from sklearn.cluster import AgglomerativeClustering

CENTERS = np.array([[100, 100], [300, 120], [200, 400]])


def hits(count, seed):
    return CENTERS[np.arange(count) % 3] + np.random.default_rng(seed).normal(0, 8, (count, 2))


X, FRESH = hits(300, 0), hits(900, 1)


@pytest.mark.parametrize("name", CLUSTERERS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rows_in_another_unit_are_novel_and_rows_like_the_fitted_ones_are_not(
    name, dtype, tmp_path
):
    CLUSTERERS[name](X.astype(dtype), 3).save(tmp_path / "model.npz")
    fit = pickle.loads(pickle.dumps(cf.load(tmp_path / "model.npz")))
    far = np.vstack(
        [1000 * FRESH, [np.finfo(dtype).min, 100], [9.96921e36, 100], CENTERS.mean(axis=0)]
    )
    novel = fit.is_novel(np.vstack([X, FRESH, far]).astype(dtype))
    assert novel.tolist() == [False] * 1200 + [True] * len(far)


@pytest.mark.parametrize("factor", [np.float32(1e-30), np.float32(1e30), 1e-100, 1e100])
@pytest.mark.parametrize("fit", [cf.kmeans, cf.kmedoids, cf.zone, lambda X, _: cf.sfc(X)])
def test_the_unit_changes_nothing(factor, fit):
    rows = np.vstack([X, 9 * X]).astype(np.asarray(factor).dtype) * factor
    assert fit(rows[:300], 3).is_novel(rows).tolist() == [False] * 300 + [True] * 300


@pytest.mark.parametrize(
    "fit", [lambda X, **options: cf.kmedoids(X, 3, **options), cf.sfc, cf.choose_k]
)
def test_under_a_matrix_a_function_and_gower(fit):
    new, expected = np.vstack([FRESH[:30], 1000 * FRESH[:30]]), [False] * 30 + [True] * 30
    D = cf.pairwise_distances(X[:90])
    assert (
        fit(D, metric="precomputed").is_novel(cf.pairwise_distances(new, X[:90])).tolist()
        == expected
    )
    assert fit(X[:90], metric=lambda a, b: abs(a - b).sum()).is_novel(new).tolist() == expected
    table, others = (pd.DataFrame(rows).assign(kind="a") for rows in (X, new))
    assert fit(table, metric="gower").is_novel(others).tolist() == expected


@pytest.mark.parametrize("fit", [lambda X: cf.kmeans(X, 3), lambda X: cf.kmedoids(X, 3), cf.sfc])
@pytest.mark.parametrize(
    ("fitted", "new"), [(np.array, csr_array), (csr_array, np.array), (csr_array, csr_array)]
)
def test_sparse_rows(fit, fitted, new):
    assert (
        fit(fitted(X)).is_novel(new(np.vstack([X, 9 * X]))).tolist() == [False] * 300 + [True] * 300
    )


@pytest.mark.parametrize(
    "options", [{}, {"algorithm": "kmedoids"}, {"algorithm": AgglomerativeClustering()}]
)
def test_a_no_data_row_in_a_vote_does_not_hide_another_unit(options):
    rows = np.vstack([X, [[-9.99e9, 100]]])
    novel = cf.choose_k(rows, **options).is_novel(np.vstack([rows, 1000 * X]))
    assert novel.tolist() == [False] * 300 + [True] * 301


def test_a_dask_array_stays_lazy():
    import dask.array as da

    novel = cf.kmeans(X, 3).is_novel(da.from_array(np.vstack([X, 9 * X]), 100))
    assert novel.compute().tolist() == [False] * 300 + [True] * 300


def test_a_new_topic_among_embeddings():
    random = np.random.default_rng(0)
    topics = np.arange(1200) % 4
    rows = random.normal(size=(4, 384))[topics] + random.normal(0, 0.4, (1200, 384))
    for fit in (
        cf.kmeans(rows[:600][topics[:600] < 3], 3),
        cf.kmeans(rows[:600][topics[:600] < 3], 3, metric="cosine"),
        cf.kmedoids(rows[:600][topics[:600] < 3], 3, metric="cosine"),
    ):
        assert np.array_equal(fit.is_novel(rows[600:]), topics[600:] == 3)


def test_each_cluster_has_its_own_reach_and_a_lone_row_borrows_one():
    random = np.random.default_rng(0)
    rows = np.concatenate([random.normal(0, 0.1, 500), random.normal(100, 5, 500), [1000]])[:, None]
    fit = cf.kmeans(rows, 3)
    assert fit.is_novel([[5], [110], [1005], [1100]]).tolist() == [True, False, False, True]


def test_few_rows_raise_few_false_alarms():
    shares = [cf.kmeans(hits(15, seed), 3).is_novel(FRESH).mean() for seed in range(20)]
    assert np.mean(shares) < 0.01


def test_rows_without_weight_widen_nothing_and_rows_beyond_a_sample_do():
    rows = np.vstack([X, [[900, 900]]])
    assert cf.kmeans(rows, 3, sample_weight=np.arange(301) < 300).is_novel(rows)[-1]
    assert not cf.kmeans(rows, 3, sample_size=30).is_novel(rows).any()


def test_many_rows_go_in_blocks_and_a_fault_keeps_its_row():
    fit, rows = cf.kmeans(X, 100), np.tile(X, (100, 1))
    rows[25_000] *= 1000
    assert np.flatnonzero(fit.is_novel(rows)).tolist() == [25_000]
    rows[29_000, 1] = np.nan
    with pytest.raises(ValueError, match="row 29000, column 1"):
        fit.is_novel(rows)


def test_cells_of_a_field_are_marked_on_its_grid():
    field = FRESH.reshape(30, 30, 2).copy()
    field[3, 4] *= 1000
    field[5] = np.nan
    assert np.argwhere(cf.zone(X, 3, scale="log").is_novel(field)).tolist() == [[3, 4]]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_result_that_lacks_the_reaches_says_so():
    stored = pickle.loads((Path(__file__).parents[1] / "stored/version_1.pickle").read_bytes())
    old = [(pickle.loads(entry["pickle"]), entry["data"]) for entry in stored.values()]
    moved = KMeans(3).fit(X)
    moved.cluster_centers_ = CENTERS
    lacking = [pair for pair in old if hasattr(pair[0], "is_novel")] + [(moved.result_, X)]
    assert len(lacking) > 5
    for result, rows in lacking:
        with pytest.raises(ValueError, match=r"clusterfit 0\.1"):
            result.is_novel(rows)
