"""Sparse input gives the dense result, without becoming dense."""

import pickle

import clusterfit as cf
import numpy as np
import pytest
from cases import LEVELS, SIZES, TOLERANCES, same_partition, simd, threads
from clusterfit import estimators
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics

METRICS = ("euclidean", "sqeuclidean", "manhattan", "cosine", "jaccard")


def documents(n_rows=120, n_words=300, n_topics=3, seed=0):
    """Each topic has words of its own, and all share a few."""
    random = np.random.default_rng(seed)
    topics = np.arange(n_rows) % n_topics
    words = np.arange(n_words)
    chances = np.where(words < 30, np.where(words % n_topics == topics[:, None], 0.9, 0.02), 0.01)
    X = (random.random(chances.shape) < chances) * random.uniform(1, 2, chances.shape)
    return X, topics


X, TOPICS = documents()
S = sparse.csr_array(X)


@st.composite
def tables(draw):
    """Columns from full to empty, with either sign, and at times an offset or repeated rows."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.sampled_from(SIZES[2:-4])), draw(st.sampled_from([3, 40, 150]))
    X = (random.random(shape) < 2 / np.arange(1, shape[1] + 1)) * random.normal(size=shape)
    X[:, 1] += draw(st.sampled_from([0, 0, 1000]))
    if draw(st.booleans()):
        X[random.integers(len(X), size=len(X) // 3)] = X[0]
    # So many unused columns that the used ones are hashed.
    unused = sparse.csr_array((len(X), draw(st.sampled_from([0, 10**7]))))
    X = X.astype(draw(st.sampled_from(list(TOLERANCES))))
    labels = random.permutation(len(X)) % draw(st.sampled_from([2, 4]))
    return X, sparse.hstack([sparse.csr_array(X), unused], dtype=X.dtype), labels


@given(tables(), st.sampled_from(METRICS), st.sampled_from(LEVELS))
def test_distances_and_indices_are_the_dense_ones(table, metric, level):
    X, S, labels = table
    tolerance, X = TOLERANCES[X.dtype], X.astype(float)
    weights = np.arange(len(X)) % 3 + 0.5
    with simd(level):
        D = cf.pairwise_distances(S, metric=metric)
        assert D.dtype == S.dtype
        assert_array_equal(D, D.T)
        assert_allclose(D, cf.pairwise_distances(X, metric=metric), rtol=tolerance)
        assert_array_equal(cf.pairwise_distances(S.tocsr()[:3], S, metric), D[:3])
        for options in ({}, {"sample_weight": weights}):
            found, expected = (
                cf.silhouette_samples(data, labels, metric=metric, **options) for data in (S, X)
            )
            assert_allclose(found, expected, atol=tolerance)
        for index in (cf.dunn_score, cf.davies_bouldin_score):
            found, expected = (index(data, labels, metric=metric) for data in (S, X))
            assert found == pytest.approx(expected, rel=tolerance)
        found, expected = (cf.calinski_harabasz_score(data, labels) for data in (S, X))
        assert found == pytest.approx(expected, rel=tolerance)


@settings(max_examples=settings().max_examples // 2)
@given(tables(), st.sampled_from(["euclidean", "cosine"]), st.sampled_from([None, 1e-3]))
def test_kmeans_is_the_dense_one(table, metric, tol):
    X, _, _ = table
    rows = np.unique(X, axis=0, return_index=True)[1][:3]
    options = {"metric": metric, "init": rows, "sample_weight": np.arange(len(X)) % 3 + 1}
    fit = cf.kmeans(sparse.csr_array(X), len(rows), tol=tol or "auto", **options)
    assert_array_equal(fit.predict(sparse.csr_array(X)), fit.labels)
    assert_array_equal(fit.predict(X), fit.labels)
    if X.dtype == np.float64:
        dense = cf.kmeans(X, len(rows), tol=tol or "auto", **options)
        assert_array_equal(fit.labels, dense.labels)
        assert_allclose(fit.centers, dense.centers, rtol=1e-10, atol=1e-13)
        assert fit.inertia == pytest.approx(dense.inertia, rel=1e-9)
        assert fit.n_iter == dense.n_iter


@pytest.mark.parametrize("options", [{}, {"init": "random"}, {"sample_size": 60}])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_seeded_kmeans_is_the_dense_one(metric, options):
    fit, dense = (cf.kmeans(data, 3, metric=metric, n_init=1, **options) for data in (S, X))
    assert_array_equal(fit.labels, dense.labels)
    assert fit.inertia == pytest.approx(dense.inertia)


def test_more_centres_than_one_block_of_the_index_holds():
    X, _ = documents(600, 40)
    fit, dense = (cf.kmeans(data, 260, init=np.arange(260)) for data in (sparse.csr_array(X), X))
    assert_array_equal(fit.labels, dense.labels)
    for index in (cf.davies_bouldin_score, cf.calinski_harabasz_score):
        assert index(sparse.csr_array(X), fit.labels) == pytest.approx(index(X, fit.labels))


@pytest.mark.parametrize("method", ["fasterpam", "alternate", "sampled"])
@pytest.mark.parametrize("metric", METRICS)
def test_kmedoids_finds_the_dense_loss(metric, method):
    fit, dense = (cf.kmedoids(data, 3, metric=metric, method=method) for data in (S, X))
    assert fit.loss == pytest.approx(dense.loss)
    assert_array_equal(fit.predict(S), fit.labels)


FITS = {
    "kmeans": lambda X: cf.kmeans(X, 3),
    "spherical": lambda X: cf.kmeans(X, 3, metric="cosine"),
    "kmedoids": lambda X: cf.kmedoids(X, 3, metric="manhattan"),
    "sfc": lambda X: cf.sfc(X, metric="cosine"),
    "choose_k": lambda X: cf.choose_k(X, range(2, 6), metric="cosine"),
}


@pytest.mark.parametrize("name", FITS)
def test_either_fit_predicts_either_form_also_when_stored(name, tmp_path):
    for data in (S, X):
        fit = FITS[name](data)
        assert same_partition(fit.labels, TOPICS)
        fit.save(tmp_path / "fit.npz")
        for model in (fit, cf.load(tmp_path / "fit.npz"), pickle.loads(pickle.dumps(fit))):
            assert_array_equal(model.predict(S), fit.labels)
            assert_array_equal(model.predict(X), fit.labels)
        if name != "choose_k":
            assert_allclose(fit.transform(S), fit.transform(X), atol=1e-12)


@pytest.mark.parametrize("name", ["kmedoids", "sfc"])
def test_rows_too_wide_to_be_dense(name):
    wide = sparse.csr_array((S.data, S.indices.astype(np.int64) << 32, S.indptr), (len(X), 2**42))
    fit = FITS[name](wide)
    assert same_partition(fit.predict(wide), TOPICS)
    with pytest.raises(MemoryError, match="needs"):
        cf.silhouette(wide, TOPICS, metric="chebyshev")


def test_columns_that_are_chosen_or_scaled_are_made_dense():
    for fit in (
        lambda X: cf.vote(X, [2, 3]),
        lambda X: cf.choose_k(X, [2, 3], scale="minmax"),
        lambda X: cf.sfc(X, scale="minmax"),
    ):
        assert_array_equal(fit(S[:, :3]).labels, fit(X[:, :3]).labels)


def scrambled(X):
    """Each value in two halves, in random order, among stored zeros."""
    cells = sparse.coo_array(X)
    rows, columns = np.tile(cells.row, 3), np.concatenate([cells.col, cells.col, cells.col[::-1]])
    values = np.concatenate([cells.data / 2, cells.data / 2, cells.data * 0])
    order = np.lexsort([np.random.default_rng(0).random(len(rows)), rows])
    starts = np.searchsorted(rows[order], np.arange(len(X) + 1))
    matrix = sparse.csr_matrix((values[order], columns[order], starts), X.shape)
    matrix.has_canonical_format = True
    return matrix


FORMS = {
    **{
        name: lambda X, name=name: sparse.coo_array(X).asformat(name)
        for name in ("csc", "coo", "lil", "dok")
    },
    "bsr": lambda X: sparse.bsr_matrix(X, blocksize=(2, 3)),
    "dia": sparse.dia_array,
    "scrambled": scrambled,
    "bytes": lambda X: sparse.csr_array(X.astype(np.uint8)),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_format_gives_the_same_bits_and_stays_as_it_was(form):
    counts = (X[:20, :60] * 3).round()
    matrix = FORMS[form](counts)
    before = pickle.dumps(matrix)
    for metric in (*METRICS, "chebyshev"):
        assert_array_equal(
            cf.pairwise_distances(matrix, metric=metric),
            cf.pairwise_distances(sparse.csr_array(counts), metric=metric),
        )
    assert pickle.dumps(matrix) == before


@pytest.mark.parametrize("form", ["csr", "csc", "bsr"])
@pytest.mark.parametrize(
    ("part", "position", "value"),
    [
        ("indptr", 3, 10**8),
        ("indptr", -1, 10**8),
        ("indptr", 0, -5),
        ("indices", 2, 10**8),
        ("indices", 2, -1),
    ],
)
def test_a_corrupt_matrix_is_refused(form, part, position, value):
    matrix = S.astype(int).asformat(form, copy=True)
    getattr(matrix, part)[position] = value
    for call in (
        lambda: cf.kmeans(matrix, 2),
        lambda: cf.silhouette(matrix, TOPICS, metric="chebyshev"),
        lambda: estimators.KMedoids(2).fit(matrix),
    ):
        with pytest.raises(ValueError, match="corrupt sparse matrix"):
            call()


def test_faults_are_named():
    holed = X.copy()
    holed[7, 250] = np.nan
    with pytest.raises(ValueError, match="Y has NaN at row 7, column 250"):
        cf.pairwise_distances(X, sparse.csr_array(holed))
    labels = np.where(np.arange(len(X)) == 7, -1, TOPICS)
    found, expected = (
        cf.silhouette_score(data, labels, ignore_label=-1) for data in (sparse.csr_array(holed), X)
    )
    assert found == pytest.approx(expected)
    holed[7, 250] = 1e300
    with pytest.raises(ValueError, match=r"1e\+300 at row 7, column 250"):
        cf.kmeans(sparse.csr_array(holed), 3)
    with pytest.raises(ValueError, match="299 columns, but 300"):
        cf.kmeans(S, 3).predict(S[:, 1:])
    with pytest.raises(ValueError, match="no rows"):
        cf.kmeans(S[:0], 3)
    with pytest.raises(ValueError, match="fewer than 3 distinct"):
        cf.kmeans(sparse.csr_array(np.tile(X[:2] / 10, (7, 1))), 3, init=[0, 1, 2])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(("factor", "offset"), [(1e-200, 0), (1e200, 0), (1, 1.7e9), (1, 1e15)])
def test_extreme_values_keep_their_digits(metric, factor, offset):
    far = X * factor
    far[:, -1] = offset
    near = np.column_stack([X[:, :-1], np.zeros(len(X))])
    found = cf.pairwise_distances(sparse.csr_array(far), metric=metric)
    assert_allclose(found, cf.pairwise_distances(near, metric=metric) * factor, rtol=1e-11)
    fit = cf.kmeans(sparse.csr_array(far), 3, init=[0, 1, 2])
    assert_array_equal(fit.predict(sparse.csr_array(far)), TOPICS)


@pytest.mark.filterwarnings("ignore:.*share no column")
def test_an_empty_row_is_one_from_all_under_cosine_and_never_a_centre():
    holed = X.copy()
    holed[:70] = 0
    holed, full = sparse.csr_array(holed), sparse.csr_array(X[70:])
    assert_allclose(
        cf.pairwise_distances(holed, metric="cosine"),
        metrics.pairwise_distances(holed, metric="cosine"),
        atol=1e-14,
    )
    assert_allclose(
        cf.silhouette_samples(holed, TOPICS, metric="cosine"),
        metrics.silhouette_samples(holed, TOPICS, metric="cosine"),
        atol=1e-14,
    )
    for method in ("fasterpam", "alternate", "sampled"):
        assert cf.kmedoids(holed, 5, metric="cosine", method=method).medoids.min() >= 70

    for name in ("spherical", "sfc", "choose_k"):
        assert name == "sfc" or FITS[name](holed[60:]).n_clusters == 3
        assert same_partition(FITS[name](X).predict(holed)[70:], TOPICS[70:])

    fit = cf.kmeans(holed, 3, metric="cosine", init=X[:3])
    without = cf.kmeans(full, 3, metric="cosine", init=X[:3])
    assert_array_equal(fit.centers, without.centers)
    assert fit.inertia == pytest.approx(without.inertia + 70)
    assert_array_equal(fit.predict(holed), fit.labels)
    assert_array_equal(cf.kmeans(X, 3, metric="cosine").transform(holed)[:70], 1)
    with pytest.raises(ValueError, match="fewer than 2 distinct"):
        cf.kmeans(holed[:70], 2, metric="cosine")


def test_threads_change_no_bit():
    X, topics = documents(2000, 200, 5)
    S, found = sparse.csr_array(X), []
    for count in (1, 3):
        with threads(count):
            fit = cf.kmeans(S, 7, metric="cosine")
            found.append((fit.centers.tobytes(), fit.inertia, cf.silhouette_score(S, topics)))
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "model",
    [
        estimators.KMeans(3, metric="cosine"),
        estimators.KMeans(3, init=lambda X, count, random_state: X[:count]),
        estimators.KMedoids(3, metric="jaccard"),
        estimators.KMedoids(3, init=X[:3]),
    ],
)
def test_estimators(model):
    assert same_partition(model.fit_predict(S), TOPICS)
    assert model.cluster_centers_.shape == (3, X.shape[1])
    assert model.score(S) == pytest.approx(-model.inertia_)


@pytest.mark.parametrize("scale", [1, 1e-200])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_a_model_measures_sparse_rows_with_the_index_that_it_keeps(metric, scale):
    X = np.random.default_rng(0).normal(size=(600, 30)).clip(0)
    fit = cf.kmedoids(sparse.csr_matrix(X * scale), 5, metric=metric, n_init=1)
    expected = cf.pairwise_distances(X, X[fit.medoids] * scale, metric)
    for rows in (slice(None), slice(1)):
        assert_allclose(fit.transform(sparse.csr_matrix(X[rows])), expected[rows], atol=1e-12)
