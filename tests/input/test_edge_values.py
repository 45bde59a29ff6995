"""Awkward numbers, on which the right answer is known exactly."""

import clusterfit as cf
import numpy as np
import pytest
import reference
from api import (
    CLUSTERERS,
    EVERYTHING,
    EXACT,
    LABELS,
    SCORES,
    WITH_MATRIX,
    WITH_METRIC,
    B,
    D,
    numbers,
)
from cases import blobs, same_partition

MOVED = {
    "timestamps": B + 1.7e9,
    "float32 offset": (B + 1e6).astype(np.float32),
    "strains": B * 1e-8,
    "tiny": B * 1e-170,
    "subnormal": B * 5e-324,
    "huge": B * 1e160,
    "the whole range": (B - 5.5) * 3e307,
    "float32 tiny": (B * 2.0**-100).astype(np.float32),
    "float32 huge": (B * 2.0**100).astype(np.float32),
}


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize("kind", MOVED)
def test_offset_and_scale_change_no_index(name, kind):
    tolerance = 1e-6 if MOVED[kind].dtype == np.float32 else 1e-12
    assert SCORES[name](MOVED[kind], LABELS) == pytest.approx(EXACT[name], rel=tolerance)


@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan", "minkowski", "gower"])
@pytest.mark.parametrize("kind", MOVED)
def test_offset_and_scale_change_no_silhouette_under_other_metrics(metric, kind):
    options = {"metric": metric, "p": 2.5 if metric == "minkowski" else None}
    expected = cf.silhouette_score(B, LABELS, **options)
    assert cf.silhouette_score(MOVED[kind], LABELS, **options) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("name", CLUSTERERS)
@pytest.mark.parametrize("kind", MOVED)
def test_offset_and_scale_change_no_clustering(name, kind):
    fit = CLUSTERERS[name](MOVED[kind], 2)
    assert same_partition(fit.labels, LABELS)
    if name != "zone":
        assert np.array_equal(fit.predict(MOVED[kind]), fit.labels)


@pytest.mark.parametrize("factor", [1e-170, 1e160])
def test_distances_and_losses_keep_their_unit(factor):
    np.testing.assert_allclose(cf.pairwise_distances(B * factor), D * factor, rtol=1e-14)
    assert cf.kmedoids(B * factor, 2).loss / factor == pytest.approx(2)
    assert cf.kmedoids(D * factor, 2, metric="precomputed").loss / factor == pytest.approx(2)
    np.testing.assert_allclose(
        np.sort(cf.kmeans(B * factor, 2).centers.ravel()) / factor, [0.5, 10.5]
    )


@pytest.mark.parametrize("name", SCORES)
def test_a_huge_constant_column_changes_nothing(name):
    assert SCORES[name](np.hstack([B * 1e-100, np.full((4, 1), 1e200)]), LABELS) == pytest.approx(
        EXACT[name]
    )


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([-1, 1, -2, 2], {"davies_bouldin_score": np.inf, "calinski_harabasz_score": 0}),
        (
            [0, 0, 5, 5],
            {"dunn_score": np.inf, "calinski_harabasz_score": np.inf, "davies_bouldin_score": 0},
        ),
        (
            [3, 3, 3, 3],
            {
                "silhouette_score": 0,
                "dunn_score": 0,
                "davies_bouldin_score": np.inf,
                "calinski_harabasz_score": 0,
            },
        ),
        ([0, 4, 10, 11], {"dunn_score": 1.5}),
    ],
)
@pytest.mark.parametrize("factor", [1, 0.1])
@pytest.mark.parametrize("labels", [LABELS, 1 - LABELS], ids=str)
@pytest.mark.parametrize("repeats", [1, 300])
def test_degenerate_clusters_get_the_limit(column, expected, factor, labels, repeats):
    X, labels = np.tile(column, repeats)[:, None] * factor, np.tile(labels, repeats)
    assert {name: SCORES[name](X, labels) for name in expected} == pytest.approx(
        expected, abs=1e-20, rel=1e-12
    )


@pytest.mark.parametrize("name", EVERYTHING)
@pytest.mark.parametrize("fault", [np.nan, np.inf, -np.inf, np.ma.masked])
def test_a_cell_that_is_not_finite_is_named(name, fault):
    X, labels = blobs(40, 3)
    X = np.ma.masked_array(X)
    X[17, 2] = fault
    if name != "zone":
        with pytest.raises(ValueError, match="row 17, column 2"):
            EVERYTHING[name](X, labels)
    elif fault in (np.inf, -np.inf):
        with pytest.raises(ValueError, match=r"cell \(17,\), component 2"):
            EVERYTHING[name](X, labels)
    else:
        assert np.flatnonzero(EVERYTHING[name](X, labels).labels < 0).tolist() == [17]


@pytest.mark.parametrize("name", [name for name in CLUSTERERS if name != "zone"])
def test_predict_checks_its_rows_too(name):
    fit = CLUSTERERS[name](B, 2)
    with pytest.raises(ValueError, match="row 1, column 0"):
        fit.predict([[0], [np.nan]])
    with pytest.raises(ValueError, match="2 columns, but 1"):
        fit.predict([[0, 1]])


@pytest.mark.parametrize("name", [name for name in WITH_METRIC if "vote" not in name])
@pytest.mark.parametrize(
    ("metric", "row"), [("cosine", 0), ("correlation", 0.1), ("sqcorrelation", 7)]
)
def test_a_row_without_a_direction_is_named(name, metric, row):
    X, labels = blobs(40, 3)
    X[17] = row
    with pytest.raises(ValueError, match=r"(row 17 of X|cell \(17,\)) is"):
        EVERYTHING[name](X, labels, metric=metric)


def test_the_vote_leaves_out_subsets_in_which_a_row_has_no_direction():
    X, _ = blobs(40, 3)
    X[17, :2] = 0
    table = cf.vote(
        X, 2, method="published", algorithm="kmedoids", metric="cosine", scale=None
    ).table
    assert (table["features"][-1], table["left_out"][-1][:23]) == (
        (0, 1),
        "row 17 of X is all zero",
    )


@pytest.mark.parametrize("factor", [1e-7, 1e-30, 1e30])
def test_parallel_rows_have_cosine_distance_zero(factor):
    assert not cf.pairwise_distances(
        np.float32([[1, 1], [2, 2], [3, 3]]) * np.float32(factor), metric="cosine"
    ).any()


def changed(matrix, value, *cells):
    matrix = matrix.copy()
    for cell in cells:
        matrix[cell] = value
    return matrix


@pytest.mark.parametrize("name", WITH_MATRIX)
@pytest.mark.parametrize("n_rows", [6, 300])
def test_a_faulty_matrix_is_refused_with_its_fault(name, n_rows):
    from scipy import sparse

    X, labels = blobs(n_rows)
    sound, last = reference.distances(X), n_rows - 1
    faults = [
        ("not symmetric", np.triu(sound)),
        ("not symmetric", np.tril(sound)),
        ("not symmetric", changed(sound, 1.01 * sound[last, 2], (last, 2))),
        ("negative", changed(sound, -1, (2, last), (last, 2))),
        ("diagonal", changed(sound, 0.5, (last, last))),
        (f"NaN at row {last}, column 2", changed(sound, np.nan, (last, 2))),
        ("inf at row 2", changed(sound, np.inf, (2, last), (last, 2))),
        ("square", sound[:, :-1]),
        ("sparse", sparse.csr_array(sound)),
        ("condensed", np.ones(4)),
        ("negative", changed(sound[np.triu_indices(n_rows, 1)], -1, -1)),
    ]
    for message, matrix in faults:
        with pytest.raises(ValueError, match=message):
            EVERYTHING[name](matrix, labels, metric="precomputed")


@pytest.mark.parametrize("name", WITH_MATRIX)
def test_rounding_in_a_matrix_is_accepted(name):
    X, labels = blobs(150)
    sound = reference.distances(X)
    rounded = sound + 1e-14 * np.random.default_rng(0).normal(size=sound.shape)
    found, expected = (
        numbers(EVERYTHING[name](matrix, labels, metric="precomputed"))
        for matrix in (rounded, sound)
    )
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_integer_distances_do_not_overflow():
    matrix = D.astype(np.int64) * 8 * 10**17
    assert cf.kmedoids(matrix, 2, metric="precomputed").loss == 16e17
    assert cf.silhouette_score(matrix, LABELS, metric="precomputed") == pytest.approx(
        EXACT["silhouette_score"]
    )


REPEATS = np.array([0] * 3 + [5] * 4 + [9] * 3)[:, None]


@pytest.mark.parametrize("name", [name for name in CLUSTERERS if name != "published sfc"])
def test_repeated_rows_fill_as_many_clusters_as_they_have_values(name):
    fit = CLUSTERERS[name](REPEATS, 3)
    assert same_partition(fit.labels, REPEATS)
    assert getattr(fit, "loss", 0) == getattr(fit, "inertia", 0) == 0


@pytest.mark.parametrize("name", [name for name in CLUSTERERS if "sfc" not in name])
@pytest.mark.parametrize(
    ("count", "message"),
    [(4, "distinct rows"), (11, "rows|cells"), (0, "at least"), (-1, "at least")],
)
def test_impossible_cluster_counts_are_refused(name, count, message):
    with pytest.raises(ValueError, match=message):
        CLUSTERERS[name](REPEATS, count)


def test_more_pairs_than_32_bits_count():
    column, labels = np.tile(B, (12_000, 1)), np.tile(LABELS, 12_000)
    within = 12_000 / 23_999
    assert cf.silhouette_score(column, labels) == pytest.approx(
        1 - within / 10.5 / 2 - within / 9.5 / 2, rel=1e-12
    )
    assert cf.dunn_score(column, labels, metric="minkowski", p=1) == 9


@pytest.mark.parametrize(
    "call",
    [
        cf.pairwise_distances,
        lambda X: cf.pairwise_distances(X, metric=max),
        lambda X: cf.sfc(X, xi=1),
    ],
)
def test_a_result_beyond_memory_is_refused_with_its_size(call):
    with pytest.raises(MemoryError, match=r"needs [\d,.]+ GiB"):
        call(np.arange(2e6)[:, None])


def test_rounding_on_the_diagonal_is_accepted_at_every_size():
    for n_rows in (999, 1000, 1001):
        X = np.random.default_rng(0).normal(size=(n_rows, 20))
        labels = np.arange(n_rows) % 3
        found = cf.silhouette_score(1 - np.corrcoef(X), labels, metric="precomputed")
        assert found == pytest.approx(cf.silhouette_score(X, labels, metric="correlation"))


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize("no_data", [np.finfo(np.float32).min, np.nan])
def test_a_no_data_value_in_an_ignored_row_changes_nothing(name, no_data):
    found = SCORES[name](np.float32([[no_data], *B]), [-1, *LABELS], ignore_label=-1)
    assert found == pytest.approx(EXACT[name])


def test_tiny_weights_in_single_precision():
    X, labels = blobs(900)
    weights = np.where(labels == 0, 1e-50, 1)
    found = cf.silhouette_score(X.astype(np.float32), labels, sample_weight=weights)
    assert found == pytest.approx(cf.silhouette_score(X, labels, sample_weight=weights), rel=1e-4)


def test_a_small_minkowski_exponent_on_small_wide_data():
    X = (np.random.default_rng(0).normal(size=(5, 500)) * 1e-6).astype(np.float32)
    options = {"metric": "minkowski", "p": 0.1}
    np.testing.assert_allclose(
        cf.pairwise_distances(X, **options), reference.distances(X, **options), rtol=1e-4
    )


def test_a_weight_far_below_the_others_can_still_be_sampled():
    options = {"sample_weight": [1e160, 1e160, 1e160, 1e-320], "sample_size": 1}
    scores = [cf.silhouette_score(B, LABELS, random_state=seed, **options) for seed in range(20)]
    assert min(scores) > 0.89
    assert not np.isnan(scores).any()
