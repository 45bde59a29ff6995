"""Strange rows are flagged, and about the chosen share of ordinary ones."""

import lzma
import pickle
from pathlib import Path

import clusterfit as cf
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from api import BY_NEIGHBORS, CLUSTERERS
from clusterfit._data import EUCLIDEAN, as_metric, read
from clusterfit._novelty import keep_members
from clusterfit._novelty.ellipsoids import Whitening
from clusterfit._novelty.pieces import cut_into_pieces
from clusterfit._novelty.tail import Tail
from clusterfit.estimators import KMeans
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.cluster import AgglomerativeClustering
from stored import tables

CENTERS = np.array([[100, 100], [300, 120], [200, 400]])
FITS = {
    "kmeans": lambda X, **options: cf.kmeans(X, 3, **options),
    "kmedoids": lambda X, **options: cf.kmedoids(X, 3, n_init=1, **options),
    "mixture": lambda X, **options: cf.mixture(X, 3, **options),
    "sfc": cf.sfc,
    "choose_k": lambda X, **options: cf.choose_k(X, [2, 3], **options),
    "zone": lambda X, **options: cf.zone(X, 3, **options),
}


def hits(count, seed):
    return CENTERS[np.arange(count) % 3] + np.random.default_rng(seed).normal(0, 8, (count, 2))


X, FRESH = hits(600, 0), hits(900, 1)


def assert_tells(fit, ordinary, *strange, least=0.9):
    assert np.mean(fit.is_novel(ordinary)) <= 0.03
    for rows in strange:
        assert np.mean(fit.is_novel(rows)) >= least


@pytest.mark.parametrize("name", [*CLUSTERERS, *BY_NEIGHBORS])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_result_flags_strange_rows_also_after_saving(name, dtype, tmp_path):
    rows = X.astype(dtype)
    fitted = CLUSTERERS[name](rows, 3) if name in CLUSTERERS else BY_NEIGHBORS[name](rows)
    fitted.save(tmp_path / "model.npz")
    fit = pickle.loads(pickle.dumps(cf.load(tmp_path / "model.npz")))
    far = np.array([[np.finfo(dtype).min, 100], [9.96921e36, 100], CENTERS.mean(axis=0)], dtype)
    assert_tells(fit, FRESH.astype(dtype), 1000 * FRESH, far, least=1)
    assert_array_equal(fit.novelty(FRESH), fitted.novelty(FRESH))


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_the_score_rises_with_the_distance_and_is_about_one_for_ordinary_rows(metric):
    fit = cf.kmedoids(X, 3, metric=metric)
    assert (np.diff(fit.novelty([[300 + 20 * 2**step, 120] for step in range(8)])) > 0).all()
    assert 0.5 < np.median(fit.novelty(FRESH)) < 1.2


@pytest.mark.parametrize(("n_rows", "width"), [(60, 2), (1500, 6), (150, 100), (400, 300)])
@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_the_share_is_kept_also_in_many_columns(n_rows, width, metric):
    shares = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        centers, count = random.normal(20, 3, (3, width)), n_rows + 1000
        rows = centers[np.arange(count) % 3] + random.normal(size=(count, width))
        fit = cf.kmedoids(rows[:n_rows], 3, metric=metric, n_init=1)
        shares.append([fit.is_novel(rows[n_rows:], share).mean() for share in (0.2, 0.05, 0.01)])
    assert_allclose(np.mean(shares, axis=0), [0.2, 0.05, 0.01], rtol=0.3, atol=0.007)


def test_a_share_beyond_the_fitted_rows_still_raises_the_limit():
    fit, rows = cf.kmeans(X, 3), CENTERS[0] - np.outer(np.arange(1000), [1, 0])
    counts = [fit.is_novel(rows, share).sum() for share in (1e-3, 1e-4, 1e-9)]
    assert counts[0] > counts[1] > counts[2] > 0


@pytest.mark.parametrize("share", [0, 1, -0.1, np.nan, "1%"])
def test_a_share_must_be_one(share):
    with pytest.raises((ValueError, TypeError), match="share must be"):
        cf.kmeans(X, 3).is_novel(X, share)


@pytest.mark.parametrize("name", FITS)
def test_a_narrow_column_among_wide_ones(name):
    random = np.random.default_rng(0)
    rows = random.normal(0, 50, (2400, 6)) * [1, 1, 1, 10, 0.01, 1e-6]
    rows[:, 0] = random.normal(np.where(np.arange(2400) % 2, 37, 131))
    rows[:, 3] += 3000 * (np.arange(2400) % 2)
    fresh = rows[1200:]
    moved = np.column_stack([np.full(1200, 500), fresh[:, 1:]])
    assert_tells(FITS[name](rows[:1200]), fresh, moved, fresh * [1000, 1, 1, 1, 1, 1])


@pytest.mark.parametrize("fit", [cf.vote, FITS["choose_k"], cf.sfc, FITS["zone"]])
def test_a_column_of_two_bands_in_a_smaller_unit(fit):
    random = np.random.default_rng(0)
    rows = random.normal(size=(2400, 6))
    rows[:, 0] = random.normal(np.where(np.arange(2400) % 2, 37, 131))
    fresh = rows[1200:]
    assert_tells(fit(rows[:1200], scale="standard"), fresh, fresh * [1e-3, 1, 1, 1, 1, 1])


def test_two_bands_inside_one_cluster():
    random = np.random.default_rng(0)
    rows = random.normal(0, 300, (3000, 6))
    rows[:, 0] = random.normal(np.where(np.arange(3000) % 3, 37, 131))
    assert_tells(cf.kmeans(rows[:1500], 3), rows[1500:], rows[1500:] * [1e-3, 1, 1, 1, 1, 1])


def test_the_hole_of_a_ring_is_novel_and_a_plain_cloud_stays_whole():
    random = np.random.default_rng(0)
    angles = random.uniform(0, 2 * np.pi, 3000)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * random.normal(1, 0.05, (3000, 1))
    assert_tells(cf.hdbscan(np.vstack([ring[:1000], ring[:1000] + 5]), 50), ring[1000:], ring / 2)
    for cloud in (random.normal(size=(2000, 6)), random.uniform(size=(200, 2))):
        assert not cut_into_pieces(cloud, np.zeros(len(cloud), int)).any()


def test_a_row_that_breaks_a_correlation():
    random = np.random.default_rng(0)
    rows = hits(1500, 0)
    rows = np.column_stack([rows, rows[:, 0] + random.normal(0, 0.5, 1500)])
    assert_tells(cf.kmeans(rows[:600], 3), rows[600:], rows[600:] + np.array([4, 0, -4]))


def test_each_cluster_has_its_own_shape():
    random = np.random.default_rng(0)
    rows = random.normal(size=(2000, 2))
    rows = rows * np.tile([[10, 1], [1, 10]], (1000, 1)) + np.tile([[0, 0], [200, 0]], (1000, 1))
    novel = cf.kmeans(rows, 2).is_novel([[12, 0], [0, 12], [212, 0], [200, 12]])
    assert novel.tolist() == [False, True, True, False]


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_each_cluster_has_its_own_width_and_a_lone_row_borrows_one(metric):
    random = np.random.default_rng(0)
    rows = np.concatenate([random.normal(0, 0.1, 500), random.normal(100, 5, 500), [1000]])[:, None]
    new = np.array([[0.1], [2], [105], [1200]])
    if metric == "precomputed":
        rows, new = cf.pairwise_distances(rows), cf.pairwise_distances(new, rows)
    assert cf.kmedoids(rows, 3, metric=metric).is_novel(new).tolist() == [False, True, False, True]


def test_a_tight_cluster_in_many_columns_has_its_own_width():
    noise = np.random.default_rng(0).normal(size=(1200, 200))
    rows = noise * np.tile([[0.7], [1]], (600, 1)) + np.tile([[1], [0]], (600, 1))
    assert_tells(cf.kmeans(rows[:600], 2), rows[600:], noise[600:] + 1)


def test_a_small_cluster_in_a_large_table_is_known():
    rows = np.vstack([hits(100_000, 0), hits(60, 1)[::3] + 800])
    fit = cf.kmeans(rows, 4, init=[0, 1, 2, 100_000])
    assert fit.is_novel(rows[100_000:]).mean() < 0.2
    assert len(pickle.dumps(fit)) < fit.labels.nbytes + 80_000


def test_a_codebook_of_many_clusters():
    assert_tells(cf.kmeans(hits(5000, 0), 1000, n_init=1), FRESH, FRESH + 100)


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("n_outliers", [1, 15])
def test_outliers_in_the_fit_do_not_blind_it(name, n_outliers):
    rows = hits(900, 0) / 100
    rows[np.arange(n_outliers), np.arange(n_outliers) % 2] = -999
    assert_tells(FITS[name](rows), FRESH / 100, FRESH)


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_outliers_inside_a_cluster_neither_widen_it_nor_set_the_limit(metric):
    rows, labels = X.copy(), np.arange(600) % 3
    rows[:18] += (
        np.random.default_rng(0).choice([-1, 1], (18, 2)) * np.geomspace(1e3, 1e5, 18)[:, None]
    )
    members = keep_members(read(rows, as_metric(metric)), labels)
    assert (members.scores(FRESH + 100) > members.limit(0.01)).mean() > 0.9


def test_a_column_with_a_long_tail_does_not_widen_the_others():
    random = np.random.default_rng(0)
    rows = random.normal(size=(60, 4)) * [1, 1, 1, 100]
    assert_allclose(Whitening.fit(rows, np.ones(60))(rows).std(axis=0), 1, rtol=0.1)


def test_a_pair_of_outliers_does_not_make_its_place_ordinary():
    rows = np.vstack([X, [[900, 900], [901, 901]]])
    assert cf.kmedoids(rows, 3, metric="canberra").is_novel([[900, 901]])[0]


def test_under_a_bounded_metric_a_tight_cluster_does_not_hide_unrelated_rows():
    random, flags = np.random.default_rng(0), np.zeros((1300, 3000), bool)
    for rows, first, count in ((range(0, 1200, 2), 100, 900), (range(1, 1200, 2), 0, 22)):
        flags[np.array(rows)[:, None], first + random.integers(count, size=(600, 4))] = True
    flags[np.arange(1, 1200, 10)[:, None], random.integers(1000, 2000, size=(120, 5))] = True
    flags[np.arange(1200, 1300), np.arange(2000, 2100)] = True
    members = keep_members(read(flags[:800], as_metric("jaccard")), np.arange(800) % 2)
    novel = members.scores(flags[800:].astype(float)) > members.limit(0.01)
    assert novel[:400].mean() <= 0.03
    assert novel[400:].all()


@pytest.mark.parametrize(("n_tied", "are_flagged"), [(20, True), (200, False)])
def test_rows_that_tie_at_the_limit_are_flagged_unless_they_are_many(n_tied, are_flagged):
    scores = np.append(np.linspace(0.5, 0.9, 1000 - n_tied), np.ones(n_tied))
    assert (Tail.of(scores, np.ones(1000)).limit(0.01) < 1) == are_flagged


def test_noise_has_no_say():
    rows, labels = np.vstack([X, 9 * X]), np.append(np.arange(600) % 3, np.full(600, -1))
    for part in (slice(None), slice(400, 800)):
        members = keep_members(read(rows[part], EUCLIDEAN), labels[part])
        assert (members.scores(9 * X) > members.limit(0.01)).all()
    members = keep_members(read(X, EUCLIDEAN), np.full(600, -1))
    assert (members.scores(X) > members.limit(0.01)).all()


@pytest.mark.parametrize("n_rows", [150, 1500, 3000])
@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_whole_weights_act_as_copies(n_rows, metric):
    rows, weights = hits(n_rows, 0), np.random.default_rng(0).integers(0, 5, n_rows)
    weighted = cf.kmedoids(rows, 3, metric=metric, sample_weight=weights, n_init=1)
    repeated = cf.kmedoids(rows.repeat(weights, axis=0), 3, metric=metric, n_init=1)
    assert_allclose(weighted.novelty(FRESH), repeated.novelty(FRESH))
    assert_array_equal(weighted.is_novel(FRESH, 0.1), repeated.is_novel(FRESH, 0.1))


def test_weights_say_which_rows_are_usual():
    rows = np.random.default_rng(0).normal(size=(2000, 2)) * np.tile([[1], [4]], (1000, 1))
    assert not cf.kmeans(rows, 1).is_novel([[6, 0]])[0]
    assert cf.kmeans(rows, 1, sample_weight=np.tile([1, 1e-3], 1000)).is_novel([[6, 0]])[0]


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_copies_of_the_fitted_rows_raise_no_false_alarms(metric):
    assert_tells(cf.kmedoids(X.repeat(3, axis=0), 3, metric=metric, n_init=1), FRESH, FRESH + 100)


def test_few_rows_raise_few_false_alarms():
    for count in (6, 15, 30):
        shares = [cf.kmeans(hits(count, seed), 3).is_novel(FRESH).mean() for seed in range(20)]
        assert np.mean(shares) < 0.03


def test_constant_columns_and_rows():
    def padded(rows, *values):
        return np.column_stack([rows, np.tile(values, (len(rows), 1))])

    fit = cf.kmeans(padded(X, 0, 5), 3)
    assert_tells(fit, padded(FRESH, 0, 5), padded(FRESH, 0, 5.1), padded(FRESH, 500, 5))
    assert cf.kmeans(np.ones((9, 2)), 1).is_novel([[1, 1], [1, 2]]).tolist() == [False, True]


@pytest.mark.parametrize("factor", [np.float32(1e-30), np.float32(1e30), 1e-100, 1e100])
@pytest.mark.parametrize("name", ["kmeans", "kmedoids", "zone", "sfc"])
@pytest.mark.parametrize("n_rows", [9, 300])
def test_the_unit_changes_nothing(factor, name, n_rows):
    rows = np.vstack([X, 9 * X]).astype(np.asarray(factor).dtype)
    found = FITS[name](rows[:n_rows] * factor).novelty(rows * factor)
    assert_allclose(found, FITS[name](rows[:n_rows]).novelty(rows), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", ["kmedoids", "sfc", "choose_k"])
def test_under_a_matrix_and_a_function(name):
    fit = FITS[name](cf.pairwise_distances(X), metric="precomputed")
    assert_tells(fit, cf.pairwise_distances(FRESH, X), cf.pairwise_distances(FRESH + 100, X))
    new = cf.pairwise_distances(FRESH, X)
    assert_array_equal(pickle.loads(pickle.dumps(fit)).is_novel(new, 0.1), fit.is_novel(new, 0.1))
    fit = FITS[name](X[:120], metric=lambda a, b: abs(a - b).sum())
    assert_tells(fit, FRESH[:150], FRESH[:30] + 100)


@pytest.mark.parametrize("fit", [FITS["kmedoids"], FITS["sfc"], FITS["choose_k"], cf.vote])
def test_numbers_in_another_unit_beside_categories(fit):
    def table(rows, factor=1):
        plan = np.array(["trial", "monthly", "yearly"])[np.arange(len(rows)) % 3]
        region = np.random.default_rng(len(rows)).choice(list("NESW"), len(rows))
        return pd.DataFrame(rows * factor, columns=["a", "b"]).assign(plan=plan, region=region)

    assert_tells(fit(table(X), metric="gower"), table(FRESH), table(FRESH, 1000))


@pytest.mark.parametrize("name", ["kmeans", "kmedoids", "sfc"])
@pytest.mark.parametrize(
    ("fitted", "new"), [(np.array, csr_array), (csr_array, np.array), (csr_array, csr_array)]
)
def test_sparse_rows_score_as_dense_ones(name, fitted, new):
    assert_allclose(FITS[name](fitted(X)).novelty(new(FRESH)), FITS[name](X).novelty(FRESH))


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_texts_that_share_no_word(form, metric):
    random, texts = np.random.default_rng(0), np.zeros((2600, 3100), np.float32)
    texts[np.arange(2500)[:, None], random.integers(3000, size=(2500, 2))] = 1
    texts[np.arange(2500), random.integers(1500, size=2500)] = 1
    texts[np.arange(2500, 2600)[:, None], random.integers(3000, 3100, size=(100, 3))] = 1
    texts /= np.linalg.norm(texts, axis=1, keepdims=True)
    fit = cf.kmeans(form(texts[:2000]), 3, metric=metric, n_init=1, max_iter=3)
    assert_tells(fit, form(texts[2000:2500]), form(texts[2500:]))
    assert len(pickle.dumps(fit)) < 300_000


@pytest.mark.parametrize(
    "options", [{"algorithm": "kmedoids"}, {"algorithm": AgglomerativeClustering()}]
)
def test_a_no_data_row_in_a_vote_does_not_hide_another_unit(options):
    rows = np.vstack([X, [[-9.99e9, 100]]])
    assert_tells(cf.choose_k(rows, **options), FRESH, 1000 * X, rows[-1:])


def test_a_dask_array_stays_lazy_and_a_streamed_fit_is_that_in_memory():
    rows = hits(5000, 0)
    fit, expected = (
        cf.kmeans(data, 3, sample_size=30) for data in (da.from_array(rows, 999), rows)
    )
    assert_allclose(fit.novelty(da.from_array(FRESH, 100)).compute(), expected.novelty(FRESH))
    assert_array_equal(fit.is_novel(da.from_array(FRESH, 100)).compute(), expected.is_novel(FRESH))


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_many_rows_go_in_blocks_and_a_fault_keeps_its_row(metric):
    fit, rows = cf.kmedoids(X, 3, metric=metric), np.tile(X, (50, 1))
    rows[25_000] *= 1000
    assert fit.novelty(rows).argmax() == 25_000
    rows[29_000, 1] = np.nan
    with pytest.raises(ValueError, match="row 29000, column 1"):
        fit.is_novel(rows)


def test_cells_of_a_field_are_marked_on_its_grid():
    field, fit = FRESH.reshape(30, 30, 2).copy(), cf.zone(X, 3, scale="log")
    field[3, 4] *= 1000
    field[5] = np.nan
    assert np.argwhere(fit.is_novel(field, share=1e-6)).tolist() == [[3, 4]]
    assert_array_equal(np.isnan(fit.novelty(field)), np.isnan(field[..., 0]))


def test_moved_centres_leave_what_was_fitted():
    moved = KMeans(3).fit(X)
    moved.cluster_centers_ = CENTERS + 1
    assert_tells(moved.result_, FRESH, FRESH + 100)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("version", [1, 2])
def test_stored_results_flag_strange_rows(version):
    folder, shares = Path(__file__).parents[1] / "stored", []
    if version == 1:
        stored = pickle.loads((folder / "version_1.pickle").read_bytes())
    else:
        stored = pickle.loads(lzma.decompress((folder / "version_2.pickle.xz").read_bytes()))
    for name, entry in stored.items():
        fit = pickle.loads(entry["pickle"])
        if "predict" not in entry["answers"] or not hasattr(fit, "is_novel"):
            continue
        rows = entry["data"] if version == 1 else tables.new(entry["table"])
        if (version, name) in ((1, "sfc precomputed"), (2, "vote from 0.1.0")):
            with pytest.raises(ValueError, match="nothing about the spread"):
                fit.is_novel(rows)
            continue
        # Those were fitted on another table.
        if "from 0.1.0" not in name:
            shares.append(np.mean(fit.is_novel(rows)))
        again = pickle.loads(pickle.dumps(fit))
        assert_array_equal(again.novelty(rows), fit.novelty(rows))
        if isinstance(rows, np.ndarray) and rows.dtype.kind == "f" and rows.ndim == 2:
            assert "cosine" in name or "haversine" in name or fit.is_novel(rows + 1000).all()
    assert len(shares) > 5
    assert np.mean(shares) < 0.03


def test_real_hits_of_a_new_band(outside_data):
    table = pd.read_csv(outside_data / "ae_hits.csv")
    table = table.drop(columns=["time", "time_norm", "Clase", "trai", "test_id"])
    low, band = table[table.peak_freq < 200], table[table.peak_freq.between(300, 400)]
    scale = dict.fromkeys(["rise_time", "energy", "counts"], "log")
    for fit in (cf.kmeans(low[::2], 3), cf.kmedoids(low[::2], 2), cf.vote(low[::2], scale=scale)):
        assert_tells(fit, low[1::2], band)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_real_embeddings_of_another_subject(outside_data, metric):
    banking, news, requests = (
        np.load(outside_data / f"wide/{name}_minilm.npz")["X"]
        for name in ("banking77", "agnews", "clinc150")
    )
    noise = np.random.default_rng(0).normal(size=(200, 384)) / 384**0.5
    fit = cf.kmeans(banking[::2], 10, metric=metric)
    assert_tells(fit, banking[1::2], news, noise)
    assert fit.is_novel(requests).mean() > 0.5
