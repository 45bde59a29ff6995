"""The user's own indices and clusterers, weights, and progress, under both methods."""

import io
import pickle
import sys
import time

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
import vote_problems
from cases import blobs, same_partition
from clusterfit._cluster.paths import BY_COUNT, FAMILIES, Clusterer, Labeling
from clusterfit._cluster.paths.centers import KMedoidsClusterer
from clusterfit._data import EUCLIDEAN, read
from clusterfit._errors import TooFewDistinctError
from scipy import sparse
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

X, LABELS = blobs(150)
both_methods = pytest.mark.parametrize("method", ["robust", "published"])


@pytest.mark.parametrize("clusterer", BY_COUNT, ids=lambda clusterer: clusterer.name)
def test_every_clusterer_keeps_the_contract(clusterer):
    data = read(np.vstack([X, [[1e3, 1e3]]]), EUCLIDEAN)
    options = {"n_init": None, "seed": 1, "weights": np.append(np.ones(150), 0)}
    fit = clusterer.fit(data, 3, **options)
    assert same_partition(fit.labels[:150], LABELS)
    assert (
        fit.loss == clusterer.fit(data, 3, **options).loss > clusterer.fit(data, 4, **options).loss
    )
    for model in (fit.model, clusterer.refit(data, fit.model, weights=options["weights"])):
        assert np.array_equal(pickle.loads(pickle.dumps(model)).label(data.values), fit.labels)
    with pytest.raises(TooFewDistinctError):
        clusterer.fit(read(np.ones((9, 2)), EUCLIDEAN), 2, n_init=None, seed=1, weights=None)


@both_methods
def test_a_registered_clusterer_needs_no_change_in_the_vote(method, monkeypatch):
    class Added(KMedoidsClusterer):
        name, core_name = "added", None

    monkeypatch.setattr("clusterfit._vote.settings.BY_COUNT", [*BY_COUNT, Added()])
    added, known = (cf.choose_k(X, method=method, algorithm=name) for name in ("added", "kmedoids"))
    tables = (
        pd.DataFrame(found.table).drop(columns="family", errors="ignore")
        for found in (added, known)
    )
    pd.testing.assert_frame_equal(*tables)


def test_a_family_needs_neither_a_count_nor_centres(request):
    class Stripes(Clusterer):
        name, description = "stripes", "stripes across the first axis"

        def path(self, landscape):
            ranks = np.argsort(np.argsort(landscape.axes.values[:, 0]))
            return [Labeling(ranks * 6 // len(ranks))]

    FAMILIES.append(Stripes())
    request.addfinalizer(FAMILIES.pop)
    labels = np.arange(300) % 3
    rows = np.random.default_rng(0).normal(size=(300, 2)) + labels[:, None] * [12, 0]
    found = cf.choose_k(rows, algorithm="stripes")
    assert same_partition(found.labels, labels)
    assert np.array_equal(found.predict(rows + 0.01), found.labels)
    assert "stripes across the first axis" in repr(found)
    table = cf.choose_k(rows).table
    assert "stripes" in " ".join([*table["family"], *table["agreeing"]])


@pytest.mark.parametrize("family", [family.name for family in FAMILIES])
def test_one_family_can_be_chosen(family):
    found = cf.choose_k(X, algorithm=family)
    assert same_partition(found.labels, LABELS)
    assert found.table["family"][0] == family
    with pytest.raises(ValueError, match="robust"):
        cf.choose_k(X, algorithm=family, method="published")


def test_single_linkage_is_not_vetoed_on_rings():
    def agreement(_, found):
        return adjusted_rand_score(labels, found)

    rows, labels, *_ = vote_problems.nested_rings(np.random.default_rng(0))
    found = cf.choose_k(
        rows[:, :2], algorithm=AgglomerativeClustering(linkage="single"), indices=[agreement]
    )
    assert same_partition(found.labels, labels)


@both_methods
def test_an_index_may_be_a_function(method):
    indices = [
        "silhouette",
        silhouette_score,
        lambda X, labels: labels.max(),
        lambda X, labels: np.nan,
    ]
    found = cf.choose_k(X, range(2, 5), method=method, indices=indices)
    assert found.indices == ["silhouette", "silhouette_score", "lambda", "lambda_2"]
    np.testing.assert_allclose(found.table["silhouette_score"], found.table["silhouette"])
    assert np.array_equal(found.table["lambda"], found.table["n_clusters"] - 1)
    assert not found.table["lambda_2_points"].any()
    assert "silhouette_score 0." in repr(pickle.loads(pickle.dumps(found)))


def test_a_higher_value_of_a_function_is_better():
    assert (
        cf.choose_k(X, method="published", indices=[lambda X, labels: labels.max()]).n_clusters
        == 10
    )


@both_methods
@pytest.mark.parametrize(
    "estimator", [KMeans(n_init=2), AgglomerativeClustering(), GaussianMixture()], ids=str
)
def test_the_algorithm_may_be_an_estimator(method, estimator, tmp_path):
    wide = np.column_stack([X, np.random.default_rng(1).normal(size=150)])
    found = cf.vote(wide, range(2, 5), method=method, algorithm=estimator)
    assert found.features == (0, 1)
    assert same_partition(found.labels, LABELS)
    assert np.array_equal(pickle.loads(pickle.dumps(found)).predict(wide), found.labels)
    assert not hasattr(estimator, "labels_")
    with pytest.raises((TypeError, ValueError), match=type(estimator).__name__):
        found.save(tmp_path / "vote.npz")


def test_an_estimator_gets_precomputed_distances():
    distances = cf.pairwise_distances(X)
    estimator = AgglomerativeClustering(metric="precomputed", linkage="average")
    found = cf.choose_k(distances, metric="precomputed", algorithm=estimator)
    assert same_partition(found.labels, LABELS)
    assert np.array_equal(found.predict(distances[:9]), found.labels[:9])


@pytest.mark.parametrize("algorithm", [DBSCAN(), KMeans], ids=str)
def test_other_estimators_are_refused(algorithm):
    with pytest.raises(TypeError, match="n_clusters"):
        cf.choose_k(X, algorithm=algorithm)


@both_methods
def test_calinski_harabasz_is_the_functions_under_any_metric(method):
    found = cf.choose_k(X + 3, method=method, metric="cosine", indices=["calinski_harabasz"])
    expected = cf.calinski_harabasz_score(X + 3, found.labels)
    assert found.table["calinski_harabasz"][0] == pytest.approx(expected)


@both_methods
@pytest.mark.parametrize("function", [cf.vote, cf.choose_k])
def test_whole_weights_are_repeats(method, function):
    weights = np.random.default_rng(0).integers(4, size=150)
    weighted = function(X, range(2, 5), method=method, sample_weight=weights)
    repeated = function(X.repeat(weights, axis=0), range(2, 5), method=method)
    assert same_partition(weighted.labels.repeat(weights), repeated.labels)
    for column in ("silhouette", "davies_bouldin", "dunn", "loss", "gain"):
        if column in weighted.table:
            assert weighted.table[column][0] == pytest.approx(repeated.table[column][0])


@both_methods
@pytest.mark.parametrize("metric", ["euclidean", "gower", "precomputed"])
def test_rows_without_weight_get_a_label_and_have_no_say(method, metric):
    rows = np.vstack([X, X[LABELS == 0] + 60])
    data = cf.pairwise_distances(rows) if metric == "precomputed" else rows
    weights = 0.3 * (np.arange(len(rows)) < 150)
    found = cf.choose_k(data, range(2, 6), method=method, metric=metric, sample_weight=weights)
    assert same_partition(found.labels[:150], LABELS)
    assert np.array_equal(found.predict(data), found.labels)


def test_large_weights_fake_no_structure():
    random = np.random.default_rng(0)
    weights = random.integers(100, 1000, 300)
    assert not cf.vote(random.normal(size=(300, 3)), sample_weight=weights).structure_found


@pytest.mark.parametrize("seed", range(4))
def test_the_heavy_rows_of_skewed_weights_are_no_clusters(seed):
    random = np.random.default_rng(seed)
    rows, weights = random.normal(size=(3000, 5)), random.lognormal(0, 1.5, 3000)
    assert not cf.vote(rows, sample_weight=weights).structure_found


@pytest.mark.parametrize(("distance", "count"), [(0, 1), (6, 2)])
def test_weights_alone_can_make_the_clusters(distance, count):
    rows = np.random.default_rng(0).normal(0, 10, (10_000, 2))
    peaks = np.array([[0, 0], [distance, 0]])
    weights = np.exp(-cf.pairwise_distances(rows, peaks, metric="sqeuclidean") / 2).sum(axis=1)
    assert cf.choose_k(rows, range(1, 9), sample_weight=weights).n_clusters == count


@pytest.mark.parametrize("by_group", [[1, 1, 10], [1, 1, 100], [1e-6, 1, 1]])
def test_light_groups_show_beside_heavy_ones(by_group):
    labels = np.arange(300) % 3
    rows = np.random.default_rng(0).normal(size=(300, 2)) + 12 * np.eye(3, 2)[labels]
    weights = np.take(by_group, labels)
    assert same_partition(cf.vote(rows, sample_weight=weights).labels, labels)
    assert cf.separation(rows, labels, sample_weight=weights).depths.min() > 2


def test_one_very_heavy_row_hides_no_clusters():
    rows, labels = blobs(300)
    weights = np.append(1e6, np.ones(299))
    assert same_partition(cf.choose_k(rows, sample_weight=weights).labels, labels)


def test_ratings_with_survey_weights_keep_their_evidence():
    rows, weights = (blobs(3000)[0] / 2).round(), np.random.default_rng(0).lognormal(0, 0.5, 3000)
    found = cf.choose_k(rows, sample_weight=weights)
    assert (found.n_clusters, found.structure_found) == (3, True)


def test_counts_of_ratings_are_evidence():
    rows, counts = np.unique((blobs(3000)[0] / 2).round(), axis=0, return_counts=True)
    found = cf.choose_k(rows, sample_weight=counts)
    assert (found.n_clusters, found.structure_found) == (3, True)


@pytest.mark.parametrize("weights", [[1, 2], -np.ones(150), np.zeros(150), np.full(150, np.nan)])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match=r"sample.weight"):
        cf.vote(X, sample_weight=weights)


def test_a_metrics_options_follow_its_columns():
    wide = np.column_stack([np.random.default_rng(1).normal(size=150), X])
    found = cf.vote(wide, metric="minkowski", p=3, w=[5, 1, 2])
    expected = cf.silhouette_score(
        found.project(wide), found.labels, metric="minkowski", p=3, w=[1, 2]
    )
    assert found.table["silhouette"][0] == pytest.approx(expected)
    with pytest.raises(TypeError, match="n_clusterz"):
        cf.choose_k(X, n_clusterz=3)


def test_a_saved_vote_keeps_no_text_that_it_does_not_need():
    table = pd.DataFrame(
        {"x": X[:, 0], "y": X[:, 1], "name": [f"person {row}" for row in range(150)]}
    ).astype({"name": "category"})
    assert b"person" not in pickle.dumps(cf.vote(table, metric="gower", subsets=[["x", "y"]]))
    assert pickle.dumps(cf.choose_k(table, [3], metric="gower")).count(b"person") == 3


@both_methods
def test_the_bar_is_drawn_during_one_long_step(method, monkeypatch):
    def waits_for_the_bar(X, labels):
        deadline = time.monotonic() + 10
        while sys.stderr.getvalue().count("voting") < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        return sys.stderr.getvalue().count("voting")

    monkeypatch.setattr("clusterfit._workers._SECONDS_BETWEEN_DRAWINGS", 0.01)
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    found = cf.choose_k(X, [3], method=method, indices=[waits_for_the_bar], progress=True)
    assert found.table["waits_for_the_bar"][0] >= 3


def test_a_stream_need_not_say_whether_it_is_a_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stderr", object())
    assert cf.choose_k(X).n_clusters == 3


@both_methods
def test_sparse_documents_under_cosine_get_spherical_k_means(method):
    random, topics = np.random.default_rng(0), np.arange(300) % 4
    words = random.dirichlet(np.full(2000, 0.05), 4)
    counts = sparse.csr_array(np.array([random.multinomial(60, words[topic]) for topic in topics]))
    found = cf.choose_k(counts, range(2, 7), method=method, metric="cosine")
    assert same_partition(found.labels, topics)
    assert found.table["loss"][0] == pytest.approx(cf.kmeans(counts, 4, metric="cosine").inertia)
    assert np.array_equal(found.predict(counts), found.labels)
