"""Whatever is passed in, a call gives a result or a clear error."""

import inspect

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

FUNCTIONS = [
    getattr(cf, name)
    for name in cf.__all__
    if name.islower() and "threads" not in name and name not in ("build_info", "load")
]

extremes = st.sampled_from([0, 1, -1, 2, 0.5, 1e-320, 1e-160, 1e160, 1.7e308, -1.7e308])
junk = st.one_of(
    st.sampled_from(
        [
            None,
            True,
            "",
            "auto",
            b"x",
            -1,
            0,
            2**31,
            2**64,
            10**400,
            1j,
            np.nan,
            np.inf,
            0.5,
            object(),
            pd.NA,
        ]
    ),
    st.sampled_from([[], [[]], [None], {}, {1: 2}, (1, "a"), [[1], [2, 3]], len]),
    arrays.arrays(
        arrays.scalar_dtypes() | arrays.unicode_string_dtypes(),
        arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4),
    ),
)


def plausible(n_rows, n_columns):
    """For each parameter, values that get past the first checks."""
    cells = st.one_of(extremes, st.integers(0, 3), st.floats(-9, 9))
    table = st.one_of(
        arrays.arrays(np.float64, (n_rows, n_columns), elements=cells),
        arrays.arrays(
            np.float32,
            (n_rows, n_columns),
            elements=st.floats(width=32, allow_nan=False, allow_infinity=False),
        ),
        st.integers(0, 99).map(
            lambda seed: np.random.default_rng(seed).normal(size=(n_rows, n_columns))
        ),
        arrays.arrays(np.float64, n_rows * (n_rows - 1) // 2, elements=cells.map(abs)),
    )
    column = arrays.arrays(np.float64, n_rows, elements=extremes.map(abs))
    count, share = st.integers(1, 5), st.sampled_from([1e-300, 0.1, 0.5, 1])
    metrics = [
        "euclidean",
        "sqeuclidean",
        "l1",
        "chebyshev",
        "minkowski",
        "cosine",
        "correlation",
        "sqcorrelation",
        "hamming",
        "gower",
        "precomputed",
    ]
    pattern = st.dictionaries(
        st.sampled_from("ab"), st.tuples(cells, cells).map(sorted), min_size=1
    )
    return {
        **dict.fromkeys(["X", "Y", "field"], table),
        **dict.fromkeys(
            [
                "n_init",
                "max_iter",
                "min_features",
                "max_features",
                "sample_size",
                "min_split_size",
                "ignore_label",
                "random_state",
            ],
            count,
        ),
        **dict.fromkeys(["n_clusters", "n_zones"], count | st.lists(st.integers(2, 5), min_size=1)),
        **dict.fromkeys(["xi", "w", "tol"], share),
        **dict.fromkeys(["p", "delta"], st.sampled_from([0.1, 1.5, 1e300, np.inf])),
        **dict.fromkeys(["sample_weight", "supports"], column),
        "labels": st.lists(st.integers(-1, 2), min_size=n_rows, max_size=n_rows),
        "mask": arrays.arrays(bool, n_rows),
        "metric": st.sampled_from(metrics),
        "method": st.sampled_from(["robust", "published", "alternate", "sampled"]),
        "algorithm": st.just("kmedoids"),
        "scale": st.sampled_from([None, "standard", "robust", "minmax", "log", {0: "log"}]),
        "init": st.sampled_from(["random", "build", "central", [0, 0], [[1e308] * n_columns] * 2]),
        "subsets": st.lists(st.lists(st.integers(0, 2), max_size=2), max_size=3),
        "indices": st.just(["calinski_harabasz"]),
        "points": st.lists(extremes, max_size=3),
        "patterns": st.lists(pattern, min_size=n_rows, max_size=n_rows),
        "include_self": st.booleans(),
        "min_region": count,
        "tensor": st.sampled_from([None, True, False, "voigt", "engineering"]),
        "fit": st.just(lambda rows: cf.kmeans(rows, 2)),
        "n_resamples": count,
    }


@st.composite
def arguments(draw, function):
    values = plausible(draw(st.sampled_from([1, 2, 3, 6, 12, 35])), draw(st.integers(1, 3)))
    parameters = [
        parameter
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind != parameter.VAR_KEYWORD
    ]
    chosen = {
        parameter.name: draw(values[parameter.name])
        for parameter in parameters
        if parameter.name in values
        and (parameter.default is parameter.empty or draw(st.integers(0, 3)) == 0)
    }
    if draw(st.booleans()):
        chosen[draw(st.sampled_from(parameters)).name] = draw(junk)
    return chosen


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
@given(data=st.data())
def test_a_result_or_a_clear_error(function, data):
    chosen, message = data.draw(arguments(function)), None
    try:
        result = function(**chosen)
    except (ValueError, TypeError, MemoryError) as error:
        message = str(error)
    if message is not None:
        assert message
        assert "bug in clusterfit" not in message
        return
    assert repr(result)
    figure = (
        result
        if isinstance(result, float | np.ndarray)
        else getattr(result, "loss", getattr(result, "inertia", 0))
    )
    assert "ignore_label" in chosen or not np.isnan(figure).any()
