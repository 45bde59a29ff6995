"""Data, labels and options in the forms that users hold them in."""

import dataclasses
import pickle
from decimal import Decimal

import clusterfit as cf
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from api import CLUSTERERS, EVERYTHING, EXACT, LABELLED, LABELS, SCORES, WITH_METRIC, B, numbers
from cases import blobs

# Small whole numbers, which every type holds exactly.
X, TRUTH = blobs(60, 3, gap=8)
X = (4 * X).round() + 20


def packed_field(values):
    records = np.zeros(len(values), [("flag", "u1"), ("row", "f8", values.shape[1])])
    records["row"] = values
    return records["row"]


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), offset=1).reshape(values.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "Fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "packed field": packed_field,
    "unaligned and read-only": unaligned,
    "records": lambda X: np.rec.fromarrays(X.T),
    "unmasked": np.ma.masked_array,
    "decimals": np.vectorize(Decimal, otypes="O"),
    **{
        dtype: lambda X, dtype=dtype: X.astype(dtype)
        for dtype in ("uint8", "int64", ">f8", "longdouble")
    },
    "pandas": pd.DataFrame,
    "pandas nullable": lambda X: pd.DataFrame(X).astype(
        {0: "Int64", 1: "Float64", 2: "double[pyarrow]"}
    ),
    "pandas objects": lambda X: pd.DataFrame(X, dtype=object),
    "polars": lambda X: pl.DataFrame(X).cast({"column_0": pl.UInt8, "column_1": pl.Decimal(9, 1)}),
    "pyarrow": lambda X: pa.table(list(X.T), names=["a", "b", "c"]),
}


@pytest.mark.parametrize("name", EVERYTHING)
def test_every_form_gives_the_result_of_a_plain_copy(name, tmp_path):
    plain = X.copy()
    expected = numbers(EVERYTHING[name](plain, TRUTH))
    assert np.array_equal(plain, X)
    np.save(tmp_path / "X.npy", X)
    forms = {kind: convert(X) for kind, convert in FORMS.items()} | {
        "mapped": np.load(tmp_path / "X.npy", mmap_mode="r")
    }
    for kind, data in forms.items():
        np.testing.assert_array_equal(
            numbers(EVERYTHING[name](data, TRUTH)), expected, err_msg=kind
        )


@pytest.mark.parametrize("name", EVERYTHING)
def test_booleans_are_zeros_and_ones(name):
    flags = np.median(X) < X
    np.testing.assert_array_equal(
        *(numbers(EVERYTHING[name](data, TRUTH)) for data in (flags, flags * 1.0))
    )


@pytest.mark.parametrize("name", EVERYTHING)
@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (np.empty((0, 2)), ValueError, "no rows|0 cells"),
        (np.empty((4, 0)), ValueError, "no columns|components"),
        (B.ravel(), ValueError, r"reshape|\[\.\.\., None\]"),
        ([[0, 1], [2], [3], [4]], ValueError, "not rectangular"),
        (B.astype(str), TypeError, "not text"),
        (B + 1j, TypeError, "complex"),
        (
            pd.DataFrame({"size": range(4), "colour": list("rgbk")}),
            TypeError,
            "'colour' .* not numeric",
        ),
        (pl.DataFrame({"size": range(4)}).lazy(), TypeError, "collect"),
    ],
)
def test_what_is_no_table_of_numbers_is_refused(name, data, error, message):
    with pytest.raises(error, match=message):
        EVERYTHING[name](data, LABELS)


@pytest.mark.parametrize("name", [name for name in EVERYTHING if name != "zone"])
@pytest.mark.parametrize(
    "make", [lambda columns: pd.DataFrame(columns).convert_dtypes(), pl.DataFrame, pa.table]
)
@pytest.mark.parametrize(
    "column", [[1, 2, None, 4], [True, False, None, True]], ids=["integers", "flags"]
)
def test_a_missing_cell_is_named_by_its_column(name, make, column):
    with pytest.raises(ValueError, match="row 2, column 'b'"):
        EVERYTHING[name](make({"a": [0.5, 1, 2, 3], "b": column}), LABELS)


@pytest.mark.parametrize("name", [name for name in CLUSTERERS if name != "zone"])
def test_predict_matches_columns_by_name(name):
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    fit = CLUSTERERS[name](frame, 3)
    shuffled = pl.from_pandas(frame[["c", "a", "b"]]).with_columns(note=pl.lit("text"))
    assert np.array_equal(fit.predict(shuffled), fit.labels)
    assert np.array_equal(fit.predict(X), fit.labels)
    with pytest.raises(ValueError, match="lacks the columns"):
        fit.predict(frame.add_prefix("other "))


@pytest.mark.parametrize("name", [*CLUSTERERS, "silhouette"])
def test_results_are_frozen_and_pickle(name):
    result = EVERYTHING[name](X, TRUTH)
    copy = pickle.loads(pickle.dumps(result))
    np.testing.assert_array_equal(numbers(copy), numbers(result))
    assert repr(copy) == repr(result)
    assert len(repr(result)) < 700
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.labels = None


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize(
    "labels",
    [
        [7, 7, 1000, 1000],
        [-1, -1, -(2**63), -(2**63)],
        np.uint64([2**64 - 1, 2**64 - 1, 2**64 - 2, 2**64 - 2]),
        [2**70, 2**70, 2**70 + 1, 2**70 + 1],
        np.array([1, 1, 0, 0], ">i2"),
        [True, True, False, False],
        [1.0, 1.0, 2.0, 2.0],
        ["b", "b", "a", "a"],
        LABELS[:, None],
        pd.Categorical(["b", "b", "a", "a"], categories=["unused", "b", "a"]),
        pd.Series([3, 3, 5, 5], dtype="Int64", index=[9, 8, 7, 6]),
        pl.Series(["b", "b", "a", "a"], dtype=pl.Categorical),
        pa.array(["b", "b", "a", "a"]),
    ],
    ids=lambda labels: str(list(labels)),
)
def test_labels_of_any_kind(name, labels):
    assert SCORES[name](B, labels) == pytest.approx(EXACT[name])


def test_fifteen_thousand_clusters():
    labels = np.arange(30_000) // 2
    column = (10.0 * labels + np.arange(30_000) % 2)[:, None]
    assert cf.dunn_score(column, labels) == 9
    assert cf.davies_bouldin_score(column, labels) == pytest.approx(0.1)
    assert cf.silhouette_samples(column, labels)[1:-1] == pytest.approx(1 - 1 / 9.5)


@pytest.mark.parametrize("name", LABELLED)
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 0, 1], "3 labels for 4 rows"),
        ([0, 0, 1, np.nan], "row 3 is missing"),
        (["a", None, "b", "b"], "row 1 is missing"),
        (["a", "a", "b", np.nan], "row 3 is missing"),
        (pd.array(["a", pd.NA, "b", "b"]), "row 1 is missing"),
        (np.ma.masked_array(LABELS, [0, 0, 1, 0]), "row 2 is masked"),
        ([1, 1, "1", "1"], "mix int and str"),
        ([5, 5, 5, 5], "at least 2 clusters"),
        ([0, 1, 2, 3], "fewer clusters than rows"),
        (np.zeros((2, 2), int), "1-D"),
    ],
)
def test_faulty_labels_are_refused(name, labels, message):
    with pytest.raises(ValueError, match=message):
        LABELLED[name](B, labels)


def test_an_ignored_label_may_be_text_but_not_of_another_kind():
    found = cf.silhouette([*B, [99]], ["a", "a", "b", "b", "noise"], ignore_label="noise")
    assert found.score == pytest.approx(EXACT["silhouette_score"])
    assert found.neighbor.tolist() == ["b", "b", "a", "a", "noise"]
    with pytest.raises(ValueError, match="ignore_label is '-1'"):
        cf.dunn_score(B, LABELS, ignore_label="-1")


def test_a_sample_may_miss_a_small_cluster():
    column, labels = np.append(np.linspace(0, 1, 98), [50, 51])[:, None], np.repeat([0, 1], [98, 2])
    assert (
        min(
            cf.silhouette_score(column, labels, sample_size=20, random_state=seed)
            for seed in range(30)
        )
        > 0.98
    )


@pytest.mark.parametrize("name", CLUSTERERS)
@pytest.mark.parametrize(
    "make_seed", [np.int64, np.random.default_rng, np.random.RandomState, lambda _: None]
)
def test_numpy_counts_and_every_kind_of_seed(name, make_seed):
    labels = CLUSTERERS[name](X, np.int64(3), random_state=make_seed(5)).labels
    assert labels.dtype.kind == "i"
    assert sorted(set(labels.tolist())) == list(range(labels.max() + 1))


@pytest.mark.parametrize("name", WITH_METRIC)
def test_an_unknown_metric_gets_the_list_of_names(name):
    with pytest.raises(ValueError, match=r"unknown metric 'euclidian'.*euclidean, sqeuclidean"):
        EVERYTHING[name](B, LABELS, metric="euclidian")


@pytest.mark.parametrize(
    "call",
    [
        lambda **options: cf.silhouette(B, LABELS, **options),
        lambda **options: cf.kmeans(B, 2, **options),
        lambda **options: cf.kmedoids(B, 2, **options),
    ],
)
@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, 1], "3 sample weights"),
        ([1, -1, 1, 1], "row 1"),
        ([1, 1, np.nan, 1], "row 2"),
        ([0] * 4, "all .* zero"),
    ],
)
def test_faulty_weights_are_refused(call, weights, message):
    with pytest.raises(ValueError, match=message):
        call(sample_weight=weights)
