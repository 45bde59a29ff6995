"""What every index in the registry must do, alone and in `score_labelings`."""

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
import reference
from cases import TOLERANCES, blobs, threads
from clusterfit._indices.registry import INDICES
from clusterfit.estimators import KMeans, make_scorer
from scipy.cluster.hierarchy import cut_tree, linkage

X, LABELS = blobs(90, 3, gap=3)
each_index = pytest.mark.parametrize("name", INDICES)


def function(name):
    return getattr(cf, f"{name}_score")


def alone(name, X, labels, **options):
    if INDICES[name]["always_euclidean"]:
        options.pop("metric", None)
    return function(name)(X, labels, **options)


def shared(name, X, labels, **options):
    return cf.score_labelings(X, [labels], indices=name, **options)[name][0]


@each_index
def test_it_prefers_the_true_clusters(name):
    sign = 1 if INDICES[name]["higher_is_better"] else -1
    assert sign * alone(name, X, LABELS) > sign * alone(name, X, np.roll(LABELS, 1))


@each_index
def test_order_names_scale_and_offset_do_not_matter(name):
    expected, order = alone(name, X, LABELS), np.random.default_rng(0).permutation(len(X))
    names = np.array(["z", "x", "y"])[LABELS]
    for values in (X, X * 1e-170, X * 1e170, X + 1e4):
        assert alone(name, values[order], names[order]) == pytest.approx(expected, rel=1e-10)


@each_index
def test_a_matrix_gives_what_its_metric_does(name):
    # DBCV needs a dimension, and takes a matrix for one of two columns.
    values = X[:, :2] if name == "dbcv" else X
    D = reference.distances(values, metric="chebyshev")
    if INDICES[name]["always_euclidean"]:
        with pytest.raises(ValueError, match="needs numeric columns"):
            shared(name, D, LABELS, metric="precomputed")
    else:
        expected = alone(name, values, LABELS, metric="chebyshev")
        assert alone(name, D, LABELS, metric="precomputed") == pytest.approx(expected, rel=1e-12)


@each_index
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "gower"])
def test_whole_weights_are_copies(name, metric):
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    labels = np.where((weights == 0) & (LABELS == 0), 7, LABELS)
    options = {"metric": "euclidean" if INDICES[name]["always_euclidean"] else metric}
    expected = alone(name, X.repeat(weights, axis=0), labels.repeat(weights), **options)
    values = np.where(weights[:, None] == 0, np.nan, X)
    assert shared(name, values, labels, sample_weight=weights, **options) == pytest.approx(
        expected, rel=1e-10
    )
    if name != "dunn":
        found = alone(name, X, labels, sample_weight=weights, **options)
        assert found == pytest.approx(expected, rel=1e-10)


@each_index
def test_equal_light_weights_change_nothing(name):
    found = shared(name, X, LABELS, sample_weight=np.full(len(X), 1 / len(X)))
    assert found == pytest.approx(alone(name, X, LABELS), rel=1e-10)


@each_index
def test_ignored_rows_are_absent(name):
    values, labels = np.vstack([[[np.nan] * 3, [1e300] * 3], X]), np.append([-1, -2], LABELS)
    # To DBCV they are noise, which scores 0.
    expected = alone(name, X, LABELS) * (len(X) / len(values) if name == "dbcv" else 1)
    for score in (alone, shared):
        found = score(name, values, labels, ignore_label=[-1, -2, -3])
        assert found == pytest.approx(expected, rel=1e-12)


@each_index
def test_degenerate_clusters_have_a_value_and_undefined_ones_an_error(name):
    for values in ([[3]] * 4, [[0], [0], [5], [5]]):
        assert not np.isnan(alone(name, values, [0, 0, 1, 1]))
    for labels in ([0, 0, 0], [0, 1, 2]):
        with pytest.raises(ValueError, match="at least 2 clusters, and fewer clusters than rows"):
            alone(name, X[:3], labels)
    with pytest.raises(ValueError, match="89 labels for 90 rows"):
        alone(name, X, LABELS[1:])


@each_index
def test_threads_change_no_bit(name):
    values, labels = blobs(2000, 5, 6, gap=1)
    labelings, found = [labels, labels % 2, np.arange(2000) % 5], []
    for count in (1, 3):
        with threads(count):
            found.append(cf.score_labelings(values, labelings, indices=name)[name])
    assert np.array_equal(*found)


@each_index
def test_the_vote_and_the_scorer_take_it(name):
    values, _ = blobs(90, 3, gap=12)
    assert cf.choose_k(values, range(2, 6), indices=[name], method="published").n_clusters == 3
    model = KMeans(3, random_state=0).fit(X)
    assert abs(make_scorer(name)(model, X)) == pytest.approx(alone(name, X, model.labels_))


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "metric", "dtype"),
    [
        (70, 2, "euclidean", np.float64),
        (1100, 1, "euclidean", np.float64),
        (1500, 2, "euclidean", np.float64),
        (650, 70, "euclidean", np.float64),
        (650, 70, "euclidean", np.float32),
        (600, 20, "manhattan", np.float64),
        (300, 8, "cosine", np.float64),
        (300, 4, "gower", np.float64),
        (100, 4, "mahalanobis", np.float64),
    ],
)
@pytest.mark.parametrize("kind", ["coarse", "fine", "random", "noisy"])
def test_labelings_score_together_as_they_do_alone(n_rows, n_columns, metric, dtype, kind):
    random, values = np.random.default_rng(0), blobs(n_rows, n_columns, 5, gap=1)[0].astype(dtype)
    counts = {"coarse": [2, 3, 4], "fine": [25, 30]}.get(kind, range(2, 9))
    labelings = np.array([cf.kmeans(values, k, n_init=1).labels for k in counts])
    weights = None
    if kind == "random":
        labelings = random.integers(5, size=(30, n_rows))
    if kind == "noisy":
        labelings[random.random(labelings.shape) < 0.3] = -1
        weights = random.integers(0, 4, n_rows) / 2
    options = {"metric": metric, "ignore_label": -1, "sample_weight": weights}
    names = [name for name in INDICES if metric != "gower" or name != "calinski_harabasz"]
    found = cf.score_labelings(values, labelings, indices=names, **options)
    assert list(found) == names
    tolerance = TOLERANCES[values.dtype]
    for name in names:
        score = shared if name == "dunn" else alone
        expected = [score(name, values, labels, **options) for labels in labelings[-7:]]
        np.testing.assert_allclose(found[name][-7:], expected, tolerance, tolerance, err_msg=name)


def test_labelings_come_in_any_container():
    cuts = cut_tree(linkage(X, "ward"), [2, 3, 4])
    expected = [cf.silhouette_score(X, labels) for labels in cuts.T]
    columns = dict(zip("abc", cuts.T, strict=True))
    mixed = [cuts[:, 0].astype(str), cuts[:, 1].tolist(), cuts[:, 2]]
    for labelings in (cuts.T, iter(cuts.T), columns, pd.DataFrame(columns), mixed):
        np.testing.assert_allclose(cf.score_labelings(X, labelings)["silhouette"], expected)
    assert cf.score_labelings(X, [])["silhouette"].shape == (0,)
    for labelings, message in [
        (cuts, "pass its transpose"),
        (LABELS, r"pass a single one as \[labels\]"),
        ([LABELS, LABELS * 0], "labeling 1: an index needs at least 2 clusters"),
        ([LABELS, LABELS[1:]], "labeling 1: got 89 labels for 90 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            cf.score_labelings(X, labelings)


def test_every_cut_of_a_dendrogram_is_scored_though_they_do_not_fit_one_pass():
    values, _ = blobs(200, gap=2)
    cuts = cut_tree(linkage(values, "average"), range(2, 200)).T
    D = reference.distances(values)
    expected = [reference.silhouette(D, labels)[0].mean() for labels in cuts]
    np.testing.assert_allclose(cf.score_labelings(values, cuts)["silhouette"], expected, 1e-10)
