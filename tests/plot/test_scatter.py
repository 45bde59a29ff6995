"""`plot.scatter` draws what it is told to, and else finds a view in which the clusters show."""

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from clusterfit import plot
from scipy.sparse import csr_array
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

RANDOM = np.random.default_rng(0)
LABELS = np.arange(180) % 3
NOISE = RANDOM.normal(size=(180, 60))
#: Three groups that no two of the columns part.
SPREAD_OUT = NOISE + 0.8 * RANDOM.normal(size=(3, 60))[LABELS]
TOPICS = np.arange(180) % 15
#: Fifteen groups, which no flat projection parts.
EMBEDDINGS = NOISE + 1.2 * RANDOM.normal(size=(15, 60))[TOPICS]


def markers(ax):
    parts = [np.asarray(collection.get_offsets()) for collection in ax.collections]
    return np.vstack(parts), np.arange(len(parts)).repeat(list(map(len, parts)))


def readability(ax):
    """How often a marker's neighbours tell its colour."""
    points, colors = markers(ax)
    return cross_val_score(KNeighborsClassifier(), points / points.std(axis=0), colors, cv=3).mean()


def titles(ax):
    return ax.get_xlabel(), ax.get_ylabel()


@pytest.mark.parametrize(
    ("table", "features", "expected"),
    [
        (pd.DataFrame(NOISE[:, :3], columns=list("abc")).assign(d=[[]] * 180), "ca", ("c", "a")),
        (NOISE, [2, 0], ("column 2", "column 0")),
        (csr_array(NOISE), [2, 0], ("column 2", "column 0")),
    ],
)
def test_two_features_are_drawn_in_their_order_and_units(table, features, expected):
    ax = plot.scatter(table, LABELS, features=list(features), ignore_label=0)
    assert titles(ax) == expected
    np.testing.assert_array_equal(ax.collections[0].get_offsets(), NOISE[LABELS == 1][:, [2, 0]])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["1", "2"]


def test_one_feature_is_drawn_against_the_cluster():
    ax = plot.scatter(NOISE, np.array([10, 9, 2])[LABELS], features=[4])
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["2", "9", "10"]


def test_coordinates_are_drawn_whole_and_as_they_are():
    places = pd.DataFrame({"east": np.exp(3 * NOISE[:, 0]), "north": NOISE[:, 1]})
    places.loc[1, "north"], places.loc[0, "north"] = -9999, np.nan
    ax = plot.scatter(None, LABELS, coordinates=places, ignore_label=0)
    assert (*titles(ax), ax.get_xscale()) == ("east", "north", "linear")
    np.testing.assert_array_equal(ax.collections[0].get_offsets(), places[LABELS == 1])


def test_rings_with_one_centre_are_found_among_other_columns():
    angles, table = RANDOM.uniform(0, 2 * np.pi, 180), NOISE.copy()
    table[:, [11, 40]] = (0.1 + LABELS[:, None]) * np.column_stack([np.cos(angles), np.sin(angles)])
    assert titles(plot.scatter(table, LABELS)) == ("column 11", "column 40")


def test_the_second_column_adds_to_the_first_and_does_not_repeat_it():
    table = NOISE.copy()
    table[:, :8] += 30 * (LABELS == 0)[:, None]
    table[:, 20] += 6 * (LABELS == 1)
    assert plot.scatter(table, LABELS).get_ylabel() == "column 20"


@pytest.mark.parametrize(
    ("table", "labels", "metric", "view"),
    [
        (SPREAD_OUT, LABELS, "euclidean", "principal coordinate 1"),
        (SPREAD_OUT * np.append(1e6, np.ones(59)), LABELS, "euclidean", "principal coordinate 1"),
        (cf.pairwise_distances(SPREAD_OUT), LABELS, "precomputed", "principal coordinate 1"),
        (EMBEDDINGS, TOPICS, "cosine", "t-SNE 1"),
        (csr_array(EMBEDDINGS.clip(0)), TOPICS, "cosine", "t-SNE 1"),
    ],
)
def test_the_simplest_map_is_taken_in_which_the_clusters_show(table, labels, metric, view):
    ax = plot.scatter(table, labels, metric=metric)
    assert ax.get_xlabel() == view
    assert readability(ax) > 0.9


@pytest.mark.parametrize("metric", ["cosine", "precomputed"])
def test_the_scatter_of_a_vote_maps_what_no_two_columns_show(metric):
    table = SPREAD_OUT if metric == "cosine" else cf.pairwise_distances(SPREAD_OUT)
    assert readability(plot.vote_scatter(cf.choose_k(table, [3], metric=metric), table)) > 0.9


def test_labels_that_are_not_in_the_data_do_not_show():
    assert readability(plot.scatter(RANDOM.normal(size=(180, 400)), LABELS)) < 0.55


def test_a_small_far_cluster_is_drawn_and_a_sample_is_named():
    table, labels = RANDOM.normal(size=(100_000, 2)), np.zeros(100_000, int)
    table[:5], labels[:5] = 500, 1
    ax = plot.scatter(table, labels)
    assert len(ax.collections[1].get_offsets()) == 5
    assert ax.get_title() == "2 clusters, 20,000 of 100,000 rows"


def test_clusters_too_many_for_a_legend_are_named_in_place():
    ax = plot.scatter(NOISE[:, :2], np.arange(180) % 30)
    assert (ax.get_legend(), len(ax.texts)) == (None, 30)


def test_a_mixed_table_with_gaps_shows_its_best_columns():
    frame = pd.DataFrame({"noise": NOISE[:, 0], "size": NOISE[:, 1] + 9 * (LABELS == 0)})
    frame["plan"] = np.where(LABELS == 1, "trial", "paid")
    frame.loc[0, "size"], frame.loc[1, "plan"] = np.nan, None
    ax = plot.scatter(frame, LABELS, metric="gower")
    assert (titles(ax), ax.get_title()) == (
        ("size", "plan"),
        "3 clusters, without 2 rows with gaps",
    )


@pytest.mark.parametrize("n_rows", [1, 2, 3, 40])
@pytest.mark.parametrize("table", [NOISE, np.ones((180, 3))], ids=["distinct", "equal"])
@pytest.mark.parametrize("labels", [LABELS, 0 * LABELS, np.arange(180)], ids=["3", "1", "all"])
def test_any_few_rows_are_all_drawn(n_rows, table, labels):
    assert len(markers(plot.scatter(table[:n_rows], labels[:n_rows]))[0]) == n_rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": [0, 1]}, "2 labels for the 180 rows of X"),
        ({"features": [0, 1, 2]}, "features has more than 2"),
        ({"features": [0, "a"]}, r"lacks the columns \['a'\]"),
        ({"coordinates": NOISE}, "must have 2 columns"),
        ({"coordinates": NOISE[:9, :2]}, "the 9 rows of coordinates"),
        ({"coordinates": NOISE[:, :2], "features": [0, 1]}, "not both"),
        ({"ignore_label": [0, 1, 2]}, "every row"),
        ({"metric": "near"}, "unknown metric"),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        plot.scatter(NOISE, **{"labels": LABELS} | options)


def test_the_scatter_of_a_vote_takes_integers_under_a_callable():
    table = (3 * SPREAD_OUT[:60]).round().astype(int)
    result = cf.choose_k(table, [3], metric=lambda first, second: abs(first - second).sum())
    assert len(markers(plot.vote_scatter(result, table))[0]) == 60
