from concurrent.futures import ThreadPoolExecutor

import clusterfit as cf
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import blobs
from scipy import sparse
from sklearn.cluster import KMeans

X, LABELS = blobs(150, 2, gap=20)
FRAME = pd.DataFrame(X, columns=["a", "b"], index=np.arange(150)[::-1])


def test_scores_are_the_mean_of_the_best_jaccard_similarities():
    seen = []

    def fit(rows):
        labels = np.random.default_rng(len(seen)).choice(["noise", "a", "b", "c"], len(rows))
        labels[rows == 0] = "z"
        seen.append(
            {name: set(rows[labels == name]) for name in set(labels) - {"noise"}}
            | {None: set(rows)}
        )
        return labels

    found = cf.stability(np.arange(40), fit, n_resamples=8, ignore_label="noise")
    whole, *resamples = seen
    expected = []
    for name in found.clusters:
        scores = [
            max(len(kept & part) / len(kept | part) for key, part in resample.items() if key)
            for resample in resamples
            if (kept := whole[name] & resample[None])
        ]
        expected.append(np.mean(scores))
    np.testing.assert_allclose(found.cluster_scores, expected)
    assert found.n_clusters.tolist() == [len(resample) - 1 for resample in resamples]
    assert np.isnan(found.jaccard[:, -1]).any()


def test_true_clusters_are_stable_and_the_halves_of_one_are_not():
    found = cf.stability(X, lambda rows: cf.kmeans(rows, 4))
    whole = np.bincount(found.labels) == 50
    assert found.cluster_scores[whole].min() > found.cluster_scores[~whole].max()
    assert np.all(cf.stability(X, cf.choose_k, n_resamples=3).n_clusters == 3)


@pytest.mark.parametrize(
    "data",
    [
        X.tolist(),
        FRAME,
        pl.from_pandas(FRAME),
        pa.table(FRAME[["a", "b"]].to_dict("list")),
        sparse.coo_array(X),
    ],
    ids=lambda data: type(data).__module__,
)
def test_rows_of_any_container_give_the_same(data):
    expected, found = (
        cf.stability(rows, lambda rows: cf.kmeans(rows, 5), n_resamples=4) for rows in (X, data)
    )
    np.testing.assert_array_equal(found.jaccard, expected.jaccard)


def test_an_estimator_and_an_executor_give_the_same(tmp_path):
    expected = cf.stability(X, KMeans(5, random_state=0).fit_predict, n_resamples=4)
    with ThreadPoolExecutor(2) as pool:
        found = cf.stability(
            X, lambda rows: KMeans(5, random_state=0).fit(rows), n_resamples=4, executor=pool
        )
    found.save(tmp_path / "stability.npz")
    np.testing.assert_array_equal(cf.load(tmp_path / "stability.npz").jaccard, expected.jaccard)


@pytest.mark.parametrize(
    ("fit", "error", "message"),
    [
        (KMeans(3), TypeError, "function of the rows"),
        (lambda rows: None, TypeError, "must return labels"),
        (lambda rows: LABELS, ValueError, r"150 labels for \d+ rows"),
    ],
)
def test_a_wrong_fit_is_named(fit, error, message):
    with pytest.raises(error, match=message):
        cf.stability(X, fit)


def test_weights_go_with_their_rows_and_count_in_the_scores():
    rows, weights = np.arange(60.0)[:, None], np.arange(60.0) * (np.arange(60) % 3 > 0)

    def by_position(part, given):
        assert np.array_equal(given, weights[part[:, 0].astype(int)])
        # Only rows without weight change their cluster.
        return np.where(given > 0, part[:, 0] > 30, len(part) < 60)

    def by_keyword(part, unused=None, *, sample_weight):
        return by_position(part, sample_weight)

    for fit in (by_position, by_keyword):
        assert cf.stability(rows, fit, sample_weight=weights).cluster_scores == pytest.approx(1)
    with pytest.raises(TypeError, match="must take the weights too"):
        cf.stability(rows, lambda part: part[:, 0] > 30, sample_weight=weights)
    for wrong, message in [(weights[1:], "59 sample weights"), (-weights, "row 1 is -1")]:
        with pytest.raises(ValueError, match=message):
            cf.stability(rows, by_keyword, sample_weight=wrong)
