"""`GaussianMixture` does what scikit-learn's class does."""

import inspect
import pickle

import numpy as np
import pytest
from cases import LEVELS, blobs, same_partition, simd
from clusterfit.estimators import GaussianMixture
from hypothesis import given
from hypothesis import strategies as st
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV

COVARIANCES = ["full", "tied", "diag", "spherical"]
X, LABELS = blobs(300, 3)


def start(X, covariance):
    width = X.shape[1]
    matrix = np.eye(width) * 0.5 + 0.1
    precisions = {
        "full": np.array([matrix, 2 * matrix, 3 * matrix]),
        "tied": matrix,
        "diag": np.linspace(0.5, 2, 3 * width).reshape(3, width),
        "spherical": np.array([0.5, 1, 2]),
    }
    return {
        "covariance_type": covariance,
        "weights_init": [0.2, 0.3, 0.5],
        "means_init": X[:3],
        "precisions_init": precisions[covariance],
    }


def test_it_has_every_parameter_of_scikit_learn():
    ours, theirs = map(inspect.signature, (GaussianMixture, mixture.GaussianMixture))
    assert list(ours.parameters) == list(theirs.parameters)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(
    st.sampled_from([100, 224, 225, 700]),
    st.sampled_from([1, 2, 3, 4, 7, 8, 9, 17]),
    st.sampled_from(COVARIANCES),
    st.sampled_from(LEVELS),
    st.sampled_from([(1e-3, 100), (0, 3)]),
)
def test_the_same_start_gives_the_same_steps(n_rows, n_columns, covariance, level, stop):
    X = blobs(n_rows, n_columns, gap=1)[0] * np.linspace(1, 2, n_columns)
    options = {"reg_covar": 1e-3, "tol": stop[0], "max_iter": stop[1], **start(X, covariance)}
    with simd(level):
        ours = GaussianMixture(3, **options).fit(X)
    theirs = mixture.GaussianMixture(3, **options).fit(X)
    assert (ours.n_iter_, ours.converged_) == (theirs.n_iter_, theirs.converged_)
    for name in ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-7, 1e-8)
    for name in ("predict", "predict_proba", "score_samples", "score", "bic", "aic"):
        np.testing.assert_allclose(getattr(ours, name)(X), getattr(theirs, name)(X), 1e-7, 1e-8)


@pytest.mark.parametrize("name", ["kmeans", "k-means++", "random", "random_from_data"])
def test_each_way_to_start(name):
    assert same_partition(GaussianMixture(3, init_params=name).fit_predict(X), LABELS)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_a_warm_start_goes_on_where_the_last_fit_ended(covariance):
    X, options = blobs(300, 3, gap=1)[0], {"covariance_type": covariance, "n_init": 1, "tol": 0}
    with pytest.warns(ConvergenceWarning):
        whole = GaussianMixture(3, max_iter=6, **options).fit(X)
    with pytest.warns(ConvergenceWarning):
        halves = GaussianMixture(3, max_iter=3, warm_start=True, **options).fit(X).fit(X)
    np.testing.assert_allclose(halves.covariances_, whole.covariances_, rtol=1e-9)
    with pytest.raises(ValueError, match="warm_start goes on from 3"):
        halves.set_params(n_components=2).fit(X)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_samples_follow_the_mixture(covariance):
    fit = GaussianMixture(3, covariance_type=covariance).fit(X @ np.tri(3))
    rows, labels = fit.sample(30_000)
    again = GaussianMixture(3, covariance_type=covariance, means_init=fit.means_).fit(rows)
    assert (again.labels_ == labels).mean() > 0.99
    np.testing.assert_allclose(again.weights_, fit.weights_, atol=0.02)
    np.testing.assert_allclose(again.covariances_, fit.covariances_, atol=0.15)


def test_too_few_distinct_rows_give_fewer_components():
    with pytest.warns(ConvergenceWarning, match="2 distinct rows"):
        fit = GaussianMixture(3).fit([[0, 1], [0, 1], [4, 2], [4, 2]])
    assert fit.means_.tolist() == [[0, 1], [4, 2]]


def test_a_search_finds_the_components_and_is_pickled():
    search = GridSearchCV(GaussianMixture(covariance_type="auto"), {"n_components": [1, 2, 3]})
    assert search.fit(X).best_params_ == {"n_components": 3}
    assert np.array_equal(
        pickle.loads(pickle.dumps(search)).predict_proba(X), search.predict_proba(X)
    )


def test_the_parameters_exist_after_the_fit_and_cannot_be_set():
    with pytest.raises(NotFittedError):
        GaussianMixture().predict_proba(X)
    assert not hasattr(GaussianMixture(), "means_")
    with pytest.raises(AttributeError):
        GaussianMixture().fit(X).means_ = X[:1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance_type": "round"}, "unknown covariance_type"),
        ({"init_params": "best"}, "unknown init_params"),
        ({"reg_covar": -1}, "reg_covar must be"),
        ({"weights_init": [0.5, 0.6]}, "must sum to 1"),
        ({"means_init": X[:3]}, r"means_init must have the shape \(2, 3\)"),
        ({"precisions_init": -np.ones((2, 3, 3))}, "positive definite"),
        ({"precisions_init": [1, 0], "covariance_type": "spherical"}, "positive definite"),
        ({"precisions_init": [1, 1], "covariance_type": "auto"}, "needs a covariance_type"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        GaussianMixture(2, **options).fit(X)
