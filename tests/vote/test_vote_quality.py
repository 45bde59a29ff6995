"""The default vote is right on inputs that are known to be hard. `benches/vote/vote_quality.py`
runs the same ones with more seeds."""

import shutil

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
import vote_clouds
import vote_problems
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.metrics import adjusted_rand_score


@pytest.mark.parametrize("make", vote_problems.HARD_CASES, ids=lambda make: make.__name__)
def test_hard_cases(make, request):
    if make is vote_problems.thin_curves_amid_noise:
        reason = "a ring is cut at two chance gaps for this seed, as for about one in ten"
        request.applymarker(pytest.mark.xfail(reason=reason))
    assert vote_problems.is_solved(make(np.random.default_rng(1)))


@pytest.mark.parametrize("kind", vote_clouds.CLOUDS)
@pytest.mark.parametrize("n_rows", [40, 800])
def test_a_cloud_has_no_structure_and_the_fewest_clusters(kind, n_rows):
    found = cf.vote(vote_clouds.CLOUDS[kind](np.random.default_rng(n_rows), n_rows, 4))
    assert (found.structure_found, found.n_clusters) == (False, 2)


def test_clusters_among_junk():
    problems = [vote_problems.generated(np.random.default_rng(seed)) for seed in range(4)]
    for values, labels, informative, *_ in problems:
        found = cf.vote(values)
        assert adjusted_rand_score(labels, found.labels) > 0.93
        assert found.structure_found
        assert set(found.features) <= informative


@pytest.mark.parametrize(
    ("load", "counts", "floor"),
    [(load_iris, {2, 3}, 0.55), (load_wine, {3}, 0.88), (load_digits, range(8, 14), 0.7)],
)
def test_measured_tables(load, counts, floor):
    values, labels = (part[:900] for part in load(return_X_y=True))
    found = cf.vote(values)
    assert found.n_clusters in counts
    assert found.structure_found
    assert adjusted_rand_score(labels, found.labels) > floor


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_neither_seed_nor_row_order_nor_a_wider_range_has_a_say(load):
    values = load().data
    order, expected = np.random.default_rng(0).permutation(len(values)), cf.vote(values)
    found = cf.vote(values[order], range(2, 20), random_state=7)
    assert found.features == expected.features
    assert adjusted_rand_score(expected.labels[order], found.labels) == 1


def test_acoustic_hits_of_high_frequency_stand_apart(outside_data):
    hits = pd.read_csv(outside_data / "ae_hits.csv")
    tests = [rows.iloc[:, :9] for _, rows in hits.groupby("test_id") if len(rows) > 200]
    for rows in tests[::3]:
        found, is_high = cf.vote(rows), rows.peak_freq > 230
        assert found.structure_found
        assert found.n_clusters <= 4
        assert pd.crosstab(found.labels, is_high).min(axis=1).sum() <= 0.015 * len(rows)


def test_the_recipe_for_a_pridb_file_has_few_clusters_whatever_the_range(outside_data, tmp_path):
    from vallenae.io import PriDatabase

    with PriDatabase(
        str(shutil.copyfile(outside_data / "ae_hits.pridb", tmp_path / "hits.pridb"))
    ) as database:
        hits = database.read_hits()[["amplitude", "duration", "energy", "rise_time", "counts"]]
    logs = np.log10(hits[(hits > 0).all(axis=1)])
    assert cf.vote(logs, range(2, 7)).n_clusters == cf.vote(logs, range(2, 16)).n_clusters <= 4


def test_a_table_too_large_to_score_has_one_answer_for_any_seed_and_order():
    random = np.random.default_rng(0)
    values = random.normal(size=(8, 3))[random.integers(8, size=25_000)] * 2
    values += random.standard_t(5, values.shape)
    order, expected = random.permutation(len(values)), cf.choose_k(values)
    found = cf.choose_k(values[order], random_state=7)
    assert found.scored_rows < len(values)
    assert adjusted_rand_score(expected.labels[order], found.labels) == 1


@pytest.mark.parametrize(
    ("kind", "seed"),
    [("sizes", [7, 5000, 12, 0]), ("lognormal", [0, 11]), ("mixed uniform", [23, 11])],
)
def test_a_bent_or_flat_cloud_of_many_rows_has_no_structure(kind, seed):
    """Each has a valley that would count in fewer rows, or if skew were not allowed for."""
    random = np.random.default_rng(seed)
    cloud = vote_clouds.CLOUDS[kind](random, 5000, random.integers(2, 9))
    assert not cf.vote(cloud).structure_found


def test_many_rows_of_independent_flags_have_no_structure():
    """Flags of unequal frequency look correlated among the rows that have equally many."""
    flags = np.random.default_rng(0).random((5000, 30)) < np.repeat([0.05, 0.5], 15)
    assert not cf.choose_k(flags, metric="jaccard").structure_found


def test_random_directions_have_no_structure():
    """They lie on a sphere, so the straight line between its halves runs through a hollow."""
    values = np.random.default_rng([1, 1500]).normal(size=(1500, 200))
    assert not cf.choose_k(values, metric="cosine").structure_found


def test_a_matrix_of_few_ratings_has_no_structure():
    """Their steps must be spread although hardly any two rows are equal."""
    found = [
        vote_clouds.vote_on_cloud("ratings, precomputed", np.random.default_rng(seed), 30)
        for seed in range(60)
    ]
    assert np.mean([one.structure_found for one in found]) <= 1 / 30


@pytest.mark.parametrize("kind", ["counts, precomputed manhattan", "flags, precomputed"])
@pytest.mark.parametrize("seed", range(2))
def test_a_matrix_of_many_discrete_columns_has_no_structure(kind, seed):
    """Few of their rows have a neighbour that is only one step away."""
    assert not vote_clouds.vote_on_cloud(kind, np.random.default_rng(seed), 800).structure_found


def test_groups_of_flags_show_in_their_matrix():
    random, labels = np.random.default_rng(0), np.arange(300) % 6
    chances = np.where(random.random((6, 50)) < 0.4, 0.85, 0.15)
    distances = pdist(random.random((300, 50)) < chances[labels], "hamming")
    assert adjusted_rand_score(labels, cf.choose_k(distances, metric="precomputed").labels) > 0.95


@pytest.mark.parametrize("levels", [[5], [8, 12, 4]])
def test_one_hot_categories_do_not_hide_the_groups_beside_them(levels):
    random, labels = np.random.default_rng(0), np.arange(900) % 3
    groups = vote_problems.around([[0, 0], [7, 0], [0, 7]], labels, random)
    found = cf.vote(np.hstack([groups, *(vote_clouds.one_hot(random, 900, n) for n in levels)]))
    assert found.features == (0, 1)
    assert adjusted_rand_score(labels, found.labels) > 0.95


def test_one_hot_categories_that_agree_are_structure():
    random, labels = np.random.default_rng(0), np.arange(900) % 3
    answers = np.where(random.random((4, 900)) < 0.9, labels, random.integers(3, size=(4, 900)))
    found = cf.choose_k(np.hstack(np.eye(3)[answers]))
    assert found.structure_found
    assert adjusted_rand_score(labels, found.labels) > 0.9


def test_many_shallow_valleys_are_structure(outside_data):
    with np.load(outside_data / "tables/s4.npz") as arrays:
        assert cf.vote(arrays["X"], range(2, 20)).n_clusters == 15


def test_faint_topics_do_not_lose_to_a_few_stray_texts():
    random = np.random.default_rng(0)
    texts, topics = vote_problems.short_texts(random, 900, 25)
    values = texts.toarray()
    values[:20, :4] += 30 * random.random((20, 4))
    labels = cf.choose_k(values, metric="cosine").labels
    assert adjusted_rand_score(topics[20:], labels[20:]) > 0.8


def sparse_topics(n_rows, random):
    labels = np.arange(n_rows) % 3
    chances = 0.15 + 0.6 * (np.arange(30) // 10 == labels[:, None])
    return random.random(chances.shape) * (random.random(chances.shape) < chances), labels


def test_columns_of_mostly_zeros_show_their_topics():
    values, labels = sparse_topics(600, np.random.default_rng(10))
    assert adjusted_rand_score(labels, cf.choose_k(values).labels) > 0.9


@pytest.mark.parametrize("metric", ["cosine", "jaccard"])
def test_whole_weights_are_copies_also_where_columns_do_not_show_distances(metric):
    random = np.random.default_rng(0)
    (values, _), weights = sparse_topics(200, random), random.integers(4, size=200)
    weighted = cf.choose_k(values, metric=metric, sample_weight=weights)
    copied = cf.choose_k(values.repeat(weights, axis=0), metric=metric)
    assert (weighted.n_clusters, copied.n_clusters) == (3, 3)
    assert adjusted_rand_score(weighted.labels.repeat(weights), copied.labels) == 1


@pytest.mark.parametrize("metric", ["manhattan", "gower", "precomputed"])
def test_a_cluster_of_one_percent_is_kept_under_other_metrics(metric):
    labels = np.repeat([0, 1, 2], [500, 490, 10])
    values = vote_problems.around([[0, 0], [9, 0], [4, 8]], labels, np.random.default_rng(0))
    values = cf.pairwise_distances(values) if metric == "precomputed" else values
    assert np.array_equal(cf.choose_k(values, metric=metric).labels, labels)


def test_a_clusterer_that_cannot_follow_the_modes_gets_no_more_clusters_than_those():
    values = vote_problems.long_parallel_groups(np.random.default_rng(1)).values[:, :2]
    found = cf.choose_k(values, algorithm="kmedoids")
    assert (found.n_clusters, found.structure_found) == (2, True)


def test_no_others_join_a_clear_group_of_customers_under_gower():
    random, is_large = np.random.default_rng(0), np.arange(3000) < 661
    customers = pd.DataFrame(
        {
            "spend": np.where(
                is_large, random.normal(900, 80, 3000), random.lognormal(4, 0.6, 3000)
            ),
            "age": random.integers(18, 80, 3000),
            "channel": np.where(is_large, "sales", random.choice(["web", "shop"], 3000)),
            "visits": random.poisson(np.where(is_large, 30, 4)),
            "empty": np.nan,
        }
    )
    found = cf.vote(customers, metric="gower")
    assert np.array_equal(found.labels == found.labels[0], is_large)
    assert "empty" in found.dropped
