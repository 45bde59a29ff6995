"""Estimators and scorers inside subclasses, searches and frozen models."""

import clusterfit as cf
import numpy as np
import pytest
import sklearn
from clusterfit.estimators import SFC, KMeans, KMedoids, VoteClustering, make_scorer
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

X = np.random.default_rng(0).normal(size=(90, 2)) * [1, 1000] + np.outer(np.arange(90) % 3, [9, 0])


@pytest.mark.parametrize("base", [KMeans, KMedoids, SFC, VoteClustering])
def test_a_subclass_may_have_its_own_parameters(base):
    class Three(base):
        def __init__(self, note="mine"):
            super().__init__(n_clusters=3)
            self.note = note

    assert np.array_equal(clone(Three()).fit_predict(X), base(n_clusters=3).fit_predict(X))


def test_a_frozen_pipeline_is_scored_in_the_space_that_it_clustered():
    pipeline = make_pipeline(StandardScaler(), KMeans(3)).fit(X)
    expected = cf.silhouette_score(pipeline[0].transform(X), pipeline[1].labels_)
    assert make_scorer()(FrozenEstimator(pipeline), X) == pytest.approx(expected)


@pytest.mark.skipif(sklearn.__version__.startswith("1.6."), reason="it gives scorers no weights")
def test_a_search_passes_its_weights_to_each_scorer():
    weights, rows = 1.0 + np.arange(90) % 4, np.arange(90)
    scoring = {name: make_scorer(name) for name in ("silhouette", "calinski_harabasz")}
    search = GridSearchCV(
        KMeans(), {"n_clusters": [3]}, scoring=scoring, refit="silhouette", cv=[(rows, rows)]
    ).fit(X, sample_weight=weights)
    for name in scoring:
        score = getattr(cf, f"{name}_score")
        expected = score(X, search.best_estimator_.labels_, sample_weight=weights)
        assert search.cv_results_[f"mean_test_{name}"][0] == pytest.approx(expected)
