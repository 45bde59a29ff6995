import io
import shutil
import subprocess

import clusterfit as cf
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
from cases import LEVELS, same_partition, simd


@pytest.fixture(scope="module")
def table():
    """Two kinds of customer, in numbers, flags and categories, with some cells missing."""
    random = np.random.default_rng(0)
    kind = np.arange(90) % 2
    frame = pd.DataFrame(
        {
            "age": 25 + 30 * kind + random.normal(0, 3, 90),
            "visits": pd.array(random.poisson(2 + 20 * kind), "Int64"),
            "member": pd.array(kind == 1, "boolean"),
            "plan": np.where(kind, "yearly", random.choice(["trial", "monthly"], 90)),
            "branch": pd.Categorical(random.choice([10, 20, 90], 90)),
            "country": 1.0,
        }
    )
    hidden = random.random(frame.shape) < 0.1
    hidden[:, 0] = False
    return frame.mask(hidden), kind


def gower(frame):
    terms = []
    for _, column in frame.items():
        if column.dtype.kind in "if":
            values = column.to_numpy(float, na_value=np.nan)
            term = np.abs(np.subtract.outer(values, values)) / ((column.max() - column.min()) or 1)
        else:
            codes = pd.factorize(column)[0]
            term = np.not_equal.outer(codes, codes)
        terms.append(
            np.where(np.logical_or.outer(column.isna().values, column.isna().values), np.nan, term)
        )
    return np.nanmean(terms, axis=0)


@pytest.mark.parametrize("level", LEVELS)
def test_distances_match_the_reference(table, level):
    with simd(level):
        np.testing.assert_allclose(
            cf.pairwise_distances(table[0], metric="gower"), gower(table[0]), rtol=1e-10
        )


def test_distances_match_daisy_in_r(table, tmp_path):
    if not shutil.which("Rscript"):
        pytest.skip("needs Rscript with the package cluster")
    # As factors: daisy would take logical columns for asymmetric. In a file: on Windows, `-e`
    # takes only one line.
    (tmp_path / "daisy.R").write_text("""
        frame <- read.csv(file("stdin"), na.strings = "")
        for (name in c("member", "plan", "branch")) frame[[name]] <- factor(frame[[name]])
        frame$rank <- factor(frame$rank, levels = c(9, 0, 1, 4, 2), ordered = TRUE)
        distances <- as.matrix(cluster::daisy(frame, metric = "gower", weights = 1:7))
        write.table(distances, row.names = FALSE, col.names = FALSE)
    """)
    frame = table[0].assign(rank=pd.Categorical(np.arange(90) % 3, [9, 0, 1, 4, 2], ordered=True))
    done = subprocess.run(
        ["Rscript", tmp_path / "daisy.R"],
        input=frame.to_csv(index=False),
        capture_output=True,
        text=True,
        check=True,
    )
    np.testing.assert_allclose(
        cf.pairwise_distances(frame, metric="gower", w=range(1, 8)),
        np.loadtxt(io.StringIO(done.stdout)),
        rtol=1e-10,
    )


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: frame.to_numpy(),
        lambda frame: frame.to_numpy().tolist(),
    ],
)
def test_other_tables_give_the_same_distances(table, convert):
    frame = table[0].assign(branch=table[0].branch.map(str, na_action="ignore"))
    np.testing.assert_allclose(
        cf.pairwise_distances(convert(frame), metric="gower"), gower(frame), rtol=1e-10
    )


def test_indices_use_it(table):
    (frame, kind), D = table, gower(table[0])
    assert cf.silhouette_score(frame, kind, metric="gower") == pytest.approx(
        reference.silhouette(D, kind)[0].mean()
    )
    assert cf.dunn_score(frame, kind, metric="gower") == pytest.approx(reference.dunn(D, kind))
    assert cf.davies_bouldin_score(frame, kind, metric="gower") == pytest.approx(
        reference.davies_bouldin_by_medoids(D, kind)
    )


@pytest.mark.parametrize(
    "cluster",
    [
        lambda X: cf.kmedoids(X, 2, metric="gower"),
        lambda X: cf.sfc(X, metric="gower"),
        lambda X: cf.choose_k(X, algorithm="kmedoids", metric="gower"),
    ],
)
def test_clusterings_use_it(table, cluster):
    frame, kind = table[0].drop(columns="branch").replace("trial", "monthly"), table[1]
    fit = cluster(frame)
    assert same_partition(fit.labels, kind)
    assert np.array_equal(fit.predict(frame[frame.columns[::-1]]), fit.labels)


def test_ranges_and_levels_are_fixed_at_fit_time():
    fit = cf.kmedoids(pd.DataFrame({"size": [0, 10], "colour": ["red", "blue"]}), 2, metric="gower")
    new = pd.DataFrame({"size": [2, 500], "colour": ["green", "blue"]})
    np.testing.assert_allclose(fit.transform(new), [[0.6, 0.9], [1, 0.5]])


def test_rows_with_no_column_in_common_are_as_far_apart_as_can_be():
    assert cf.pairwise_distances([[1, np.nan], [np.nan, 1]], metric="gower")[0, 1] == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, "a"], [None, None]], "row 1 of X is missing all"),
        ([[1, "a"], ["1", "b"]], "column 0 mixes"),
        ([[1, "a"], [np.inf, "b"]], "row 1, column 0"),
    ],
)
def test_faults_are_named(rows, message):
    with pytest.raises(ValueError, match=message):
        cf.pairwise_distances(rows, metric="gower")


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    "levels",
    [
        pd.date_range("2020", periods=3).date,
        pd.date_range("2020", periods=3, freq="h").time,
        pd.date_range("2020", periods=3, tz="Europe/Berlin"),
        pd.to_timedelta([1, 2, 30], "D"),
        np.float32([1.1, 2.2, 3.3]),
    ],
)
def test_levels_match_their_plain_column_and_their_text(levels, as_text, ordered):
    plain = pd.DataFrame({"level": levels})
    fit = cf.kmedoids(plain.astype(pd.CategoricalDtype(ordered=ordered)), 3, metric="gower")
    assert fit.predict(plain.astype(str) if as_text else plain).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1 days", "2 days", "5 days"], [0, 0.25, 1]),
        (["20240101-01", "20240101-02", "20240315-37"], [0, 1, 1]),
        (["2024-01-01", "2024-01-02", "", "2024-01-05"], [0, 0.25, 0, 1]),
    ],
)
def test_text_is_a_time_only_as_a_file_would_spell_one(cells, expected):
    table = pd.DataFrame({"text": cells, "constant": 1})
    distances = cf.pairwise_distances(table, metric="gower")
    assert (2 * distances[0]).tolist() == expected


def test_the_vote_names_a_row_without_values():
    X = np.random.default_rng(0).normal(size=(40, 3))
    X[0, :2] = X[1, 1:] = X[2, ::2] = np.nan
    with pytest.raises(ValueError, match=r"missing all its values in the columns \[0, 1\]"):
        cf.vote(X, metric="gower", method="published", max_features=2)
    X[5] = np.nan
    with pytest.raises(ValueError, match=r"row 5 of X is missing all its values$"):
        cf.vote(X, metric="gower")
