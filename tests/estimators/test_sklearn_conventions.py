"""Where scikit-learn's users expect more than its own checks test."""

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from cases import blobs
from clusterfit.estimators import SFC, KMeans, KMedoids, make_scorer
from sklearn.cluster import DBSCAN, AgglomerativeClustering, SpectralClustering
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

X, LABELS = blobs(90, 3)
D = cf.pairwise_distances(X)
weighted = pytest.mark.parametrize("kind", [KMeans, KMedoids])


def test_a_foreign_estimator_is_scored_under_its_own_metric():
    on_matrix = AgglomerativeClustering(3, metric="precomputed", linkage="average")
    assert make_scorer()(on_matrix, D) == pytest.approx(cf.silhouette_score(X, LABELS))
    on_rows = DBSCAN(9, metric="minkowski", p=1)
    assert make_scorer("dunn")(on_rows, X) == cf.dunn_score(X, LABELS, metric="manhattan")
    with pytest.raises(ValueError, match="calinski_harabasz needs numeric columns"):
        make_scorer("calinski_harabasz")(on_matrix, D)
    with pytest.raises(ValueError, match="similarities"):
        make_scorer()(SpectralClustering(3, affinity="precomputed"), np.exp(-D))


def test_a_search_is_scored_in_the_space_of_its_best_pipeline():
    rows, pipeline = X * [1, 1, 100], make_pipeline(StandardScaler(), KMedoids(metric="l1"))
    search = GridSearchCV(pipeline, {"kmedoids__n_clusters": [3]}, cv=2).fit(rows)
    expected = cf.silhouette_score(StandardScaler().fit_transform(rows), LABELS, metric="l1")
    assert make_scorer()(search, rows) == pytest.approx(expected)


def test_scoring_leaves_an_estimator_without_predict_as_it_was():
    fitted = AgglomerativeClustering(3).fit(X)
    assert make_scorer()(fitted, X[:30]) > 0.8
    assert len(fitted.labels_) == len(X)


def test_one_cluster_and_noise_score_nan():
    assert np.isnan(make_scorer(ignore_label=-1)(DBSCAN(4), [*X[LABELS == 0], [99, 99, 99]]))


@weighted
@pytest.mark.parametrize(
    ("rows", "init", "weights"),
    [([0, 0, 1, 1], [[0], [0.5], [1]], None), ([0, 1, 2, 3], "random", [1, 0, 1, 0])],
)
def test_too_few_rows_that_count_warn(kind, rows, init, weights):
    with pytest.warns(ConvergenceWarning, match="2 distinct rows"):
        fit = kind(3, init=init).fit(np.reshape(rows, (-1, 1)), sample_weight=weights)
    assert (len(fit.cluster_centers_), fit.inertia_) == (2, 0)


def test_assigned_centres_are_followed_or_refused():
    fit = KMeans(3).fit(X)
    fit.cluster_centers_ = fit.cluster_centers_[::-1]
    assert np.array_equal(fit.predict(X), 2 - fit.labels_)
    assert np.array_equal(fit.transform(X).argmin(axis=1), 2 - fit.labels_)
    with pytest.raises(ValueError, match="read-only"):
        fit.cluster_centers_[0] = 0
    for medoids in (KMedoids(3).fit(X), SFC().fit(X)):
        with pytest.raises(AttributeError, match="cannot be set"):
            medoids.cluster_centers_ = X[:3]


@weighted
def test_score_needs_a_weight_for_each_row(kind):
    with pytest.raises(ValueError, match="1 sample weights for 90 rows"):
        kind(3).fit(X).score(X, sample_weight=[2])


@weighted
def test_no_random_state_follows_numpys_global_seed(kind, monkeypatch):
    def labels(seed):
        monkeypatch.setattr(np.random.mtrand, "_rand", np.random.RandomState(seed))
        return kind(20, n_init=1, max_iter=1, random_state=None).fit(X).labels_.tolist()

    assert labels(1) == labels(1) != labels(2)


@weighted
def test_a_callable_init_and_positional_weights(kind):
    def init(rows, n_clusters, random_state):
        return rows[random_state.permutation(len(rows))[:n_clusters]]

    weights = 1.0 * (LABELS > 0)
    expected = kind(2, init=init).fit(X, sample_weight=weights)
    assert np.array_equal(kind(2, init=init).fit_predict(X, None, weights), expected.labels_)
    assert np.array_equal(kind(2, init=init).fit_transform(X, None, weights), expected.transform(X))


@weighted
def test_columns_with_integer_labels_go_by_position(kind):
    fit = kind(3).fit(pd.DataFrame(X))
    for labels in ([2, 1, 0], [5, 6, 7]):
        assert np.array_equal(fit.predict(pd.DataFrame(X, columns=labels)), fit.labels_)
