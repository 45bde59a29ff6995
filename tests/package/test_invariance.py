"""What must not change a result."""

import clusterfit as cf
import numpy as np
import pytest
from api import EVERYTHING, numbers
from cases import ANGULAR, LEVELS, METRICS, TOLERANCES, blobs, cases, same_partition, simd, threads
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import squareform

EUCLIDEAN = [{"metric": "euclidean"}]
BY_DIFFERENCES = [options for options in METRICS if options["metric"] not in ANGULAR]


def indices(case, X, labels, **options):
    """Davies-Bouldin's medoids can tie, so it is included only where it uses means."""
    options = options or case.options
    found = [cf.silhouette_score(X, labels, **options), cf.dunn_score(X, labels, **options)]
    if options in EUCLIDEAN:
        found += [cf.davies_bouldin_score(X, labels), cf.calinski_harabasz_score(X, labels)]
    return found


@given(cases())
def test_row_order(case):
    order = case.random.permutation(len(case.X))
    case.assert_close(
        indices(case, case.X[order], case.labels[order]),
        indices(case, case.X, case.labels),
        scale=1,
    )


@given(cases(), st.sampled_from([int, str]))
def test_label_names(case, kind):
    names = (case.random.permutation(case.n_clusters) * 1000 - 3000).astype(kind)
    case.assert_close(
        indices(case, case.X, names[case.labels]), indices(case, case.X, case.labels), scale=1
    )


@given(cases(BY_DIFFERENCES))
def test_translation(case):
    # As far as the type allows with the shifted values still exact.
    X, offset = (case.X * 256).round() / 256, 2 ** (np.finfo(case.X.dtype).nmant - 10)
    case.assert_close(
        indices(case, X + offset, case.labels), indices(case, X, case.labels), scale=1
    )


@given(cases(most_rows=129), st.sampled_from([-0.75, -0.2, 0.4, 0.9]))
def test_scale_by_a_power_of_two_changes_no_bit(case, reach):
    scaled = np.ldexp(case.X, int(reach * np.finfo(case.X.dtype).maxexp))
    assert indices(case, scaled, case.labels) == indices(case, case.X, case.labels)
    fits = [
        cf.kmedoids(X, 2, n_init=1, init=[0, 1], max_iter=0, **case.options).labels
        for X in (scaled, case.X)
        if len(np.unique(X, axis=0)) > 1
    ]
    assert all(np.array_equal(labels, fits[0]) for labels in fits)


@given(cases(), st.sampled_from(["F", "strided"]))
def test_memory_layout(case, layout):
    moved = np.asfortranarray(case.X) if layout == "F" else np.repeat(case.X, 2, axis=0)[::2]
    assert indices(case, moved, np.repeat(case.labels, 2)[::2]) == indices(
        case, case.X, case.labels
    )


@given(cases())
def test_simd_level(case):
    expected = indices(case, case.X, case.labels)
    with simd(case.level):
        case.assert_close(indices(case, case.X, case.labels), expected, scale=1)


@pytest.mark.parametrize("name", EVERYTHING)
@pytest.mark.parametrize("level", LEVELS)
def test_simd_level_in_every_function(name, level):
    X, labels = blobs(200, 3)
    expected = numbers(EVERYTHING[name](X, labels))
    with simd(level):
        np.testing.assert_allclose(numbers(EVERYTHING[name](X, labels)), expected, rtol=1e-10)


@pytest.mark.parametrize("name", EVERYTHING)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_thread_count_changes_no_bit(name, dtype):
    # Large enough that every loop is shared between threads.
    linear = name in (
        "kmeans",
        "sampled",
        "zone",
        "davies_bouldin_score",
        "calinski_harabasz_score",
        "dunn_score",
    )
    X, labels = blobs(60_000 if linear else 1500, 3, 5, gap=2)
    results = []
    for count in (1, 2, 5):
        with threads(count):
            results.append(numbers(EVERYTHING[name](X.astype(dtype), labels)).tobytes())
    assert results[0] == results[1] == results[2]


@given(cases(most_rows=257), st.integers(2, 7))
def test_thread_count_under_every_metric(case, count):
    X, labels = np.tile(case.X, (6, 1)), np.tile(case.labels, 6)
    with threads(1):
        expected = indices(case, X, labels)
    with threads(count):
        assert indices(case, X, labels) == expected


@given(cases(), st.booleans())
def test_points_against_their_matrix(case, condensed):
    matrix = cf.pairwise_distances(case.X, **case.options)
    matrix = squareform(matrix) if condensed else matrix
    found = indices(case, matrix, case.labels, metric="precomputed")
    case.assert_close(found, indices(case, case.X, case.labels)[:2], scale=1)
    count = min(case.n_clusters, len(np.unique(case.X, axis=0)))
    stored, computed = (
        cf.kmedoids(matrix, count, metric="precomputed", n_init=2),
        cf.kmedoids(case.X, count, n_init=2, **case.options),
    )
    assert (stored.medoids.tolist(), stored.loss) == (computed.medoids.tolist(), computed.loss)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("factor", [1, 2.0**-100])
def test_a_matrix_that_is_checked_and_summed_in_one_reading(dtype, factor):
    X, labels = blobs(1100, 3, 5, gap=2)
    X, options = (
        (X * factor).astype(dtype),
        {"ignore_label": 2, "sample_weight": np.arange(1100) % 3},
    )
    matrix, tolerance = cf.pairwise_distances(X), TOLERANCES[X.dtype]
    found = cf.silhouette_samples(matrix, labels, metric="precomputed", **options)
    np.testing.assert_allclose(
        found, cf.silhouette_samples(X, labels, **options), atol=tolerance, rtol=0
    )
    matrix[1099, 3] *= 2
    with pytest.raises(ValueError, match="not symmetric"):
        cf.silhouette_score(matrix, labels, metric="precomputed")


@given(cases(), st.booleans())
def test_whole_weights_are_repeats_in_silhouettes(case, include_self):
    weights = case.random.integers(4, size=len(case.X))
    weights[[np.argmax(case.labels == 0), np.argmax(case.labels == 1)]] = 2
    rows, options = (
        np.repeat(np.arange(len(case.X)), weights),
        {"include_self": include_self, **case.options},
    )
    if case.options["metric"] == "gower":
        # Its ranges come from all rows, weightless ones too.
        options["metric"] = "manhattan"
    weighted = cf.silhouette(case.X, case.labels, sample_weight=weights, **options)
    repeated = cf.silhouette(case.X[rows], case.labels[rows], **options)
    case.assert_close(weighted.values[rows], repeated.values, scale=1)
    case.assert_close(weighted.score, repeated.score, scale=1)


@given(cases(EUCLIDEAN, dtypes=[np.float64], duplicates=False))
def test_whole_weights_are_repeats_in_clustering(case):
    weights, count = case.random.integers(4, size=len(case.X)), min(case.n_clusters, 3)
    weights[:count] = 1
    rows, start = np.repeat(np.arange(len(case.X)), weights), np.arange(count)
    for fit in (
        lambda X, **options: cf.kmeans(X, count, max_iter=1, **options),
        lambda X, **options: cf.kmedoids(X, count, method="alternate", **options),
    ):
        weighted, repeated = (
            fit(case.X, init=start, sample_weight=weights),
            fit(case.X[rows], init=start),
        )
        assert same_partition(weighted.labels[rows], repeated.labels)
        case.assert_close(
            *(
                getattr(result, "loss", getattr(result, "inertia", None))
                for result in (weighted, repeated)
            ),
            scale=1,
        )
