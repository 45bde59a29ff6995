import pickle

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
import reference
from cases import blobs, same_partition
from clusterfit.estimators import (
    HDBSCAN,
    SFC,
    AgglomerativeClustering,
    GaussianMixture,
    KMeans,
    KMedoids,
    VoteClustering,
    make_scorer,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

X, LABELS = blobs(150, 3)


def expected_failures(_):
    reason = "as for scikit-learn's KMeans, repeated rows draw other random starts than weights"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [
        KMeans(),
        KMedoids(),
        GaussianMixture(),
        HDBSCAN(),
        AgglomerativeClustering(),
        SFC(),
        VoteClustering(max_features=2),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "name", "poor", "good"),
    [
        (KMeans(), "n_clusters", 2, 3),
        (KMedoids(metric="l1"), "n_clusters", 7, 3),
        (SFC(), "delta", 0.5, None),
        (VoteClustering(), "n_clusters", [6, 7], [2, 3]),
    ],
)
@pytest.mark.parametrize("index", ["silhouette", "davies_bouldin", "dunn", "calinski_harabasz"])
def test_a_pipeline_is_searched_and_pickled(estimator, name, poor, good, index):
    pipeline, frame = (
        make_pipeline(StandardScaler().set_output(transform="pandas"), estimator),
        pd.DataFrame(X, columns=list("abc")),
    )
    key = f"{pipeline.steps[-1][0]}__{name}"
    search = GridSearchCV(pipeline, {key: [poor, good]}, scoring=make_scorer(index), cv=2).fit(
        frame
    )
    assert search.best_params_ == {key: good}
    assert same_partition(pickle.loads(pickle.dumps(search)).predict(frame), LABELS)


@pytest.mark.parametrize("method", ["alternate", "pam"])
@pytest.mark.parametrize("init", ["random", "heuristic", "k-medoids++", "build", X[:3]])
def test_calls_written_for_scikit_learn_extra(method, init):
    fit = KMedoids(3, "manhattan", method, init, 300, np.random.RandomState(0)).fit(X)
    to_medoids = reference.distances(X, fit.cluster_centers_, "manhattan")
    assert np.array_equal(fit.cluster_centers_, X[fit.medoid_indices_])
    np.testing.assert_allclose(fit.transform(X), to_medoids)
    assert fit.inertia_ == pytest.approx(to_medoids.min(axis=1).sum()) == -fit.score(X)
    assert same_partition(fit.labels_, LABELS)


def test_a_precomputed_matrix_is_split_both_ways_in_a_search():
    search = GridSearchCV(KMedoids(metric="precomputed"), {"n_clusters": [2, 3]}, cv=3).fit(
        reference.distances(X)
    )
    assert search.best_estimator_.cluster_centers_ is None
    assert same_partition(search.best_estimator_.labels_, LABELS)


def test_the_vote_selects_columns_by_name():
    frame = pd.DataFrame(
        {"noise": np.random.default_rng(1).normal(size=150), "a": X[:, 0], "b": X[:, 1]}
    )
    fit = VoteClustering().set_output(transform="pandas").fit(frame)
    assert fit.features_ == tuple(fit.transform(frame).columns) == ("a", "b")
    assert np.array_equal(fit.labels_, cf.vote(frame).labels)


def test_mixed_tables_pass_through_to_gower():
    frame = pd.DataFrame({"size": [1, 2, None, 9], "colour": ["red", "red", "blue", "blue"]})
    assert KMedoids(2, metric="gower").fit(frame).predict(frame).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("kind", [KMeans, KMedoids])
def test_too_few_distinct_rows_warn_as_in_scikit_learn(kind):
    with pytest.warns(ConvergenceWarning, match="2 distinct rows"):
        assert len(kind(3).fit([[0], [0], [1], [1]]).cluster_centers_) == 2


def test_the_vote_takes_weights_and_half_precision():
    rows, labels = blobs(120, 2)
    fitted = VoteClustering().fit(rows.astype("f2"), sample_weight=labels > 0)
    assert fitted.n_clusters_ == 2
    assert np.array_equal(fitted.predict(rows.astype("f2")), fitted.labels_)


def test_a_scorer_takes_a_function_as_its_metric():
    X = np.array([[0.0], [1], [9], [10]])
    model = KMedoids(2, metric=lambda first, second: abs(first - second).sum()).fit(X)
    assert make_scorer("dunn")(model, X) == 8


def test_a_subclass_may_pass_keywords_on():
    class Pairs(KMeans):
        def __init__(self, n_clusters=2, random_state=0, init="k-means++", **options):
            super().__init__(n_clusters, random_state=random_state, init=init, **options)

    assert Pairs().fit([[0], [1], [9]]).labels_.tolist() == [0, 0, 1]
