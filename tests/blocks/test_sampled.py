"""The methods that fit a sample of the rows, and label all."""

import clusterfit as cf
import dask.array as da
import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from blocked import BLOCKED, chunked, ragged, refuse_to_compute
from clusterfit import plot
from clusterfit._blocks import sampled
from clusterfit._blocks.dask_rows import DaskRows
from clusterfit._blocks.far import draw_weighted, draw_with_groups
from clusterfit._blocks.sample import draw
from clusterfit._input import blocks
from clusterfit.estimators import SFC, KMedoids
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

RANDOM = np.random.default_rng(1)
#: Two large groups, and twelve rows of a third that are spread over the chunks.
LABELS = np.where(np.arange(24_000) % 2000 == 777, 2, np.arange(24_000) // 12_000)
X = RANDOM.normal(size=(24_000, 2)) + np.array([[0, 0], [12, 0], [400, 400]])[LABELS]

FITS = {
    "kmeans": lambda X, **options: cf.kmeans(X, 3, **options),
    "mixture": lambda X, **options: cf.mixture(X, 3, **options),
    "kmedoids": lambda X, **options: cf.kmedoids(X, 3, **options),
    "choose_k": lambda X, **options: cf.choose_k(X, [2, 3, 4], **options),
    "vote": lambda X, **options: cf.vote(X, [2, 3, 4], min_features=2, **options),
    "sfc": cf.sfc,
}


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    for name in ("_VOTE_ROWS", "_SFC_ROWS", "_MEDOID_ROWS", "_STABILITY_ROWS"):
        monkeypatch.setattr(sampled, name, 500)


@pytest.mark.parametrize("name", FITS)
def test_a_far_rare_group_is_not_lost(name):
    fit = FITS[name](da.from_array(X, (5000, 1)))
    assert isinstance(fit.labels, da.Array)
    assert adjusted_rand_score(LABELS, np.asarray(fit.labels)) == 1
    assert_array_equal(fit.labels, fit.predict(X))


@pytest.mark.parametrize("name", [name for name in FITS if name != "sfc"])
def test_the_sample_is_of_the_rows_that_count(name):
    weights = (np.arange(24_000) % 100 == 0).astype(float)
    groups = np.arange(24_000) // 8000
    table = RANDOM.normal(size=(24_000, 2)) + 15 * groups[:, None] * weights[:, None]
    fit = FITS[name](chunked(table), sample_weight=ragged(weights))
    assert adjusted_rand_score(groups[::100], np.asarray(fit.labels)[::100]) == 1


def test_results_say_that_they_are_from_a_sample():
    vote, medoids, sfc = (FITS[name](chunked(X)) for name in ("choose_k", "kmedoids", "sfc"))
    assert "of the 24,000 rows" in repr(vote)
    for fit in (medoids, sfc):
        assert f"sampled_rows={len(fit.sampled_rows)}" in repr(fit)
        assert np.isin(fit.medoids, fit.sampled_rows).all()
        assert sorted(LABELS[fit.medoids]) == [0, 1, 2]
    assert medoids.loss == pytest.approx(medoids.transform(X).min(axis=1).sum())
    two = cf.choose_k(chunked(X[LABELS < 2]), [2])
    assert two.table["smallest_cluster"][0] == pytest.approx(12_000, rel=0.15)


@pytest.mark.parametrize("estimator", [KMedoids(3), SFC()])
def test_an_estimator_reads_only_its_medoids(estimator, monkeypatch):
    monkeypatch.setattr(da.Array, "compute", refuse_to_compute)
    estimator.fit(da.from_array(X, (5000, 1)))
    assert_array_equal(estimator.cluster_centers_, X[estimator.medoid_indices_])


@pytest.mark.parametrize("container", ["ragged", "frame", "h5py"])
def test_stability_is_of_a_sample_with_the_far_groups(container, tmp_path):
    found = cf.stability(BLOCKED[container](X), FITS["kmeans"], n_resamples=3)
    assert 500 < len(found.sampled_rows) <= 512
    assert adjusted_rand_score(LABELS[found.sampled_rows], found.labels) == 1
    assert_allclose(found.cluster_scores, [1, 1, 1])
    assert f"sampled_rows={len(found.labels)}" in repr(found)
    found.save(tmp_path / "found.npz")
    assert_array_equal(cf.load(tmp_path / "found.npz").sampled_rows, found.sampled_rows)


def test_stability_samples_the_rows_that_count():
    totals = []

    def fit(rows, weights):
        totals.append(weights.sum())
        return cf.kmeans(rows, 2, sample_weight=weights)

    weights = 3.0 * (np.arange(24_000) % 2 == 0)
    found = cf.stability(chunked(X), fit, sample_weight=ragged(weights), n_resamples=2)
    assert weights[found.sampled_rows].all()
    assert totals[0] == pytest.approx(weights.sum())


def test_plots_of_results_from_a_sample():
    plot.silhouette(cf.silhouette(chunked(X), LABELS, sample_size=50), LABELS)
    assert plot.silhouette(cf.sfc(chunked(X))).get_xlabel() == "silhouette"
    plt.close("all")


def test_kmedoids_from_given_rows():
    fit = cf.kmedoids(chunked(X), 2, init=[23_999, 5], max_iter=0)
    assert sorted(fit.medoids) == [5, 23_999]


def test_a_mixed_frame():
    table = pd.DataFrame({"size": X[:, 0], "kind": np.array(["a", "b", "b"])[LABELS]})
    fit = cf.kmedoids(dd.from_pandas(table, npartitions=5), 2, metric="gower")
    assert adjusted_rand_score(LABELS > 0, np.asarray(fit.labels)) == 1


@pytest.mark.parametrize("container", ["ragged", "frame", "zarr"])
def test_a_profile_has_every_cluster_and_its_exact_size(container):
    hold = BLOCKED[container]
    found, expected = cf.profile(hold(X), hold(LABELS)), cf.profile(X, LABELS)
    assert_array_equal(found["size"], expected["size"])
    assert_allclose(found["median"], expected["median"], atol=0.1)
    assert found["sampled"][0] < 3000
    assert found["sampled"][-1] == 12


def test_a_weighted_profile_of_a_result():
    fit, weights = cf.kmeans(chunked(X), 3).relabel({0: "first"}), np.arange(24_000) % 3
    found, expected = (cf.profile(data, fit, sample_weight=weights) for data in (chunked(X), X))
    for name in ("cluster", "size", "weight"):
        assert_array_equal(found[name], expected[name])


def test_a_long_tail_is_not_sampled_more_often():
    table = np.random.default_rng(3).lognormal(0, 1.5, (24_000, 2))
    assert len(draw_with_groups(DaskRows(chunked(table)), 500, 0).numbers) == 500


@pytest.mark.parametrize("weights", [None, RANDOM.integers(0, 4, 24_000)])
def test_the_chunks_have_no_say_in_the_sample(weights):
    samples = []
    for hold in (chunked, ragged):
        rows = DaskRows(hold(X))
        rows.attach(weights=weights)
        samples.append(draw(rows, 300, 0))
    assert_array_equal(samples[0].numbers, samples[1].numbers)
    assert_array_equal(samples[0].X, X[samples[0].numbers])


def test_far_rows_are_few_and_stand_for_their_weight(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 2**15)
    table = np.random.default_rng(2).lognormal(0, 2, (60_000, 2))
    rows = DaskRows(da.from_array(table, (5000, 2)))
    samples = [draw_weighted(rows, 1000, seed) for seed in range(10)]
    assert max(len(sample.numbers) for sample in samples) < 2100
    means = np.array([np.average(sample.X, 0, sample.stands_for) for sample in samples])
    assert_allclose(means.mean(axis=0), table.mean(axis=0), rtol=0.04)
    # The mean of a plain sample of 1000 has a standard error of about 1.
    assert means.std(axis=0).max() < 0.6
