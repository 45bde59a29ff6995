"""The data that the stored results were fitted on. Changing it breaks their stored answers."""

import datetime
import decimal

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

# NumPy promises the same stream in every release for `RandomState` alone.
random = np.random.RandomState(2)
FITTED_ROWS = 90
groups = np.arange(FITTED_ROWS + 12) % 3
rows = np.array([[10, 10, 5], [19, 11, 5], [14, 18, 5]])[groups] + random.normal(size=(102, 3))
outlying = rows.copy()
outlying[[5, -1], 0] = 400, 900
wide = np.tile(rows, 8) + random.normal(size=(102, 24))
counts = random.poisson(0.3 + 6 * np.repeat(np.eye(3), 4, axis=1)[groups]).astype(float)
named = pd.DataFrame(rows, columns=["a", "b", "c"])
mixed = pd.DataFrame(
    {
        "size": np.where(np.arange(102) % 17 == 3, np.nan, rows[:, 0]),
        "plan": np.array(["trial", "monthly", "yearly"])[groups],
        "flag": groups > 0,
        "since": pd.to_datetime("2020-01-01") + pd.to_timedelta(rows[:, 1].round(2), "D"),
        "wait": pd.to_timedelta(rows[:, 0].round(2), "s"),
        "month": pd.period_range("2020-01", periods=36, freq="M")[12 * groups],
        "grade": pd.Categorical.from_codes(groups, ["low", "middle", "high"], ordered=True),
        "bin": pd.cut(rows[:, 1], 3).as_unordered(),
        "day": pd.Categorical([datetime.date(2020, 1, 1 + group) for group in groups]),
        "price": pd.Categorical([decimal.Decimal(f"{group}.50") for group in groups]),
    }
)
WHOLE = {
    "float64": rows,
    "float32": rows.astype(np.float32),
    "integers": rows.round().astype(int),
    "outlying": outlying,
    "wide": wide,
    "named": named,
    "oddly named": named.set_axis(["a", 7, ("b", 1)], axis=1),
    "sparse": sparse.csr_array(counts),
    "distances": cdist(rows, rows[:FITTED_ROWS]),
    "texts": ["abc"[group] * round(row[0]) for group, row in zip(groups, rows, strict=True)],
    "mixed": mixed,
    "tensors": np.tile(rows, 3).reshape(-1, 3, 3),
}


def fitted(name):
    return WHOLE[name][:FITTED_ROWS]


def new(name):
    return WHOLE[name][FITTED_ROWS:]


def letters_apart(first, second):
    """A metric for texts."""
    return sum(abs(first.count(letter) - second.count(letter)) for letter in "abc")
