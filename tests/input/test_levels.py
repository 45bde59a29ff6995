"""Text labels and levels give the same results, whichever library holds them."""

import clusterfit as cf
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal, assert_equal

CATEGORIES = ["unused", "oak", "rare", "ash", "élan"]
HOLDERS = {
    "pandas text": lambda words: pd.Series(words, dtype="string"),
    "pandas objects": lambda words: pd.Series(words, dtype=object),
    "pandas categories": lambda words: pd.Series(pd.Categorical(words, CATEGORIES)),
    "polars text": lambda words: pl.Series(words, dtype=pl.String),
    "polars categories": lambda words: pl.Series(words, dtype=pl.Categorical),
    "polars enum": lambda words: pl.Series(words, dtype=pl.Enum(CATEGORIES)),
    "pyarrow text": pa.array,
    "pyarrow chunks": lambda words: pa.chunked_array(
        [pa.array(part).dictionary_encode() for part in (words[:3], words[3:])]
    ),
}
X = np.random.default_rng(0).normal(size=(9000, 1))


def some_words():
    words = np.random.default_rng(1).choice(["oak", "élan", "ash"], len(X)).tolist()
    # A probe of every third row misses this one.
    words[4] = "rare"
    return words


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("ignore_label", [None, "oak"])
def test_labels(holder, ignore_label):
    names, codes = np.unique(some_words(), return_inverse=True)
    found = cf.silhouette(X, holder(some_words()), ignore_label=ignore_label)
    expected = cf.silhouette(X, codes, ignore_label=ignore_label and 1)
    assert_array_equal(found.values, expected.values)
    assert found.clusters.tolist() == names[expected.clusters].tolist()
    assert found.neighbor.tolist() == names[expected.neighbor].tolist()


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_a_missing_label_is_named(holder):
    words = some_words()
    words[77] = None
    with pytest.raises(ValueError, match="label of row 77 is missing"):
        cf.silhouette_score(X, holder(words))


@pytest.mark.parametrize("name", HOLDERS)
def test_profiles(name):
    words, labels = some_words(), np.arange(len(X)) % 700
    words[7::5] = [None] * len(words[7::5])
    frame = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}[name.split()[0]]
    found = cf.profile(frame({"x": X[:, 0], "word": HOLDERS[name](words)}), labels, top=2)
    cells = list(zip(X[:, 0], words, strict=True))
    assert_equal(found, cf.profile(cells, labels, top=2, feature_names=["x", "word"]))
