"""Whatever is passed in, a call gives a sound result or a clear error.

Each example starts from a call that should work, and then may get hostile values, options that do
not go together, or one argument of junk. A test that only met errors would prove little, so at
least a third of each function's examples must reach a result.
"""

import inspect
import traceback
from pathlib import Path

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

FUNCTIONS = [
    getattr(cf, name)
    for name in cf.__all__
    if name.islower() and "threads" not in name and name not in ("build_info", "load")
]
PACKAGE = Path(cf.__file__).parent

EXTREMES = [0, 1, -1, 2, 0.5, 1e-320, 1e-160, 1e160, 1.7e308, -1.7e308]
JUNK = [None, True, "", "auto", b"x", 1j, object(), pd.NA, len, -1, 0, 2**31, 2**64, 10**400, 0.5]
JUNK += [np.nan, np.inf, [], [[]], [None], {}, {1: 2}, (1, "a"), [[1], [2, 3]]]
JUNK_TYPES = ["?", "i1", ">i4", "u8", "f2", ">f8", "g", "c16", "M8[D]", "m8[ns]", "S2", "U3", "O"]
METRICS = "sqeuclidean l1 chebyshev minkowski cosine correlation sqcorrelation hamming gower"
METRICS += " jaccard dice braycurtis canberra seuclidean mahalanobis haversine precomputed"


def ordinary(random, n_rows, n_columns):
    """For each parameter, values that every function which has it should take."""
    labels = random.permutation(n_rows) % 3
    table = np.exp(random.normal(size=(n_rows, n_columns)) / 4) + 3 * labels[:, None]
    tables = [table, table.astype(np.float32), (4 * table).round(), pd.DataFrame(table)]
    ends = np.sort(random.integers(0, 9, (n_rows, 2))).tolist()
    return {
        **dict.fromkeys(["X", "Y", "field"], tables),
        **dict.fromkeys(["n_clusters", "n_zones"], (2, 3)),
        **dict.fromkeys(["n_init", "max_iter", "random_state", "min_region", "top"], (1, 2, 5)),
        **dict.fromkeys(["n_neighbors", "min_samples", "min_cluster_size"], (2, 3)),
        **dict.fromkeys(["min_split_size", "n_resamples"], (2, 4)),
        **dict.fromkeys(["sample_weight", "supports"], (random.integers(1, 4, n_rows),)),
        "labels": [labels, labels.astype(str).tolist()],
        "labelings": [[labels], [labels, labels % 2]],
        "patterns": [[{"ab"[label % 2]: end} for label, end in zip(labels, ends, strict=True)]],
        "fit": [lambda rows, weights=None: cf.kmeans(rows, 2, sample_weight=weights)],
        "scale": [None, "standard", "robust", "minmax", "log", "asinh", {0: "log"}],
        "indices": [["calinski_harabasz"], ["dunn", "silhouette"]],
        **dict.fromkeys(["include_self", "connected"], (False, True)),
        "mask": [np.arange(n_rows) > 0],
        "sample_size": [n_rows - 1],
    }


def risky(random, n_rows, n_columns):
    """For each parameter, values of the right type that may not suit the function or the data."""
    shape, counts = (n_rows, n_columns), (1, 2, 5, 40)
    tables = [
        random.choice(EXTREMES, shape),
        np.where(random.random(shape) < 0.1, random.choice(EXTREMES), random.normal(size=shape)),
        random.normal(size=shape) * random.choice(EXTREMES[:-2]),
        random.choice(np.array([0, 1e-45, 1, 3e38, -3e38], np.float32), shape),
        random.integers(0, 2, shape),
    ]
    return {
        **dict.fromkeys(["X", "Y", "field"], tables),
        **dict.fromkeys(["n_clusters", "n_zones"], (*counts, [2, 3, 5], [1, 40])),
        **dict.fromkeys(["min_features", "max_features", "sample_size"], counts),
        "ignore_label": [-1, 5, [7, 1]],
        **dict.fromkeys(["n_neighbors", "min_samples", "min_cluster_size"], counts),
        **dict.fromkeys(["xi", "w", "tol"], (1e-300, 0.1, 0.5, 1)),
        **dict.fromkeys(["p", "delta", "resolution", "alpha"], (0.1, 1.5, 1e300, np.inf)),
        **dict.fromkeys(["sample_weight", "supports"], (abs(random.choice(EXTREMES, n_rows)),)),
        "labels": [random.integers(-1, 3, n_rows), np.arange(n_rows), np.zeros(n_rows)],
        "labelings": [random.integers(-1, 3, (2, n_rows))],
        "patterns": [[{"a": sorted(random.choice(EXTREMES, 2))} for _ in range(n_rows)]],
        "mask": [random.random(n_rows) < 0.5],
        "metric": METRICS.split(),
        "method": ["robust", "published", "alternate", "sampled", "single", "complete", "average"],
        "algorithm": ["kmeans", "kmedoids"],
        "covariance": ["full", "tied", "diag", "spherical"],
        "queries": tables,
        "cluster_selection_method": ["leaf"],
        "allow_single_cluster": [True],
        "init": ["random", "build", "central", [0, 0], [[1e308] * n_columns] * 2],
        "subsets": [[[0]], [[0, 1], [2]], [[]]],
        "points": [random.choice(EXTREMES, 3).tolist()],
        "tensor": [True, False, "voigt", "engineering"],
    }


def arguments(function, random):
    def one_of(values):
        return values[random.integers(len(values))]

    shape = one_of([1, 2, 3] if random.random() < 0.1 else [7, 12, 35, 70]), one_of([1, 2, 3])
    sound, doubtful = ordinary(random, *shape), risky(random, *shape)
    parameters = inspect.signature(function).parameters.values()
    parameters = [each for each in parameters if each.kind != each.VAR_KEYWORD]
    # A required parameter that `ordinary` lacks is a KeyError here, and not an error of the call.
    chosen = {
        each.name: one_of(sound[each.name])
        for each in parameters
        if each.default is each.empty or (each.name in sound and random.random() < 0.3)
    }
    if random.random() < 0.3:
        chosen[parameters[0].name] = one_of(doubtful[parameters[0].name])
    others = [each.name for each in parameters[1:] if each.name in doubtful]
    for name in random.permutation(others)[: one_of([0, 0, 0, 1, 1, 2])].tolist():
        chosen[name] = one_of(doubtful[name])
    if "p" in chosen:
        chosen.setdefault("metric", "minkowski")
    if chosen.keys() & {"min_region", "connected"}:
        # They need a grid, of which a column is the simplest.
        for name in chosen.keys() & {"field", "mask", "sample_weight"}:
            chosen[name] = np.expand_dims(chosen[name], 1)
    if chosen.get("metric") == "precomputed":
        cells = np.abs(np.resize(chosen[parameters[0].name], shape[0] * (shape[0] - 1) // 2))
        chosen[parameters[0].name] = cells
    if random.random() < 0.2:
        junk_shape = random.integers(0, 5, random.integers(4))
        array = np.array(random.integers(-2, 9, junk_shape)).astype(one_of(JUNK_TYPES))
        chosen[one_of(parameters).name] = one_of([one_of(JUNK), array])
    return chosen


def assert_is_clear(error):
    """It was raised on purpose, by a `raise` of ours or by the core, and did not merely escape."""
    last = traceback.extract_tb(error.__traceback__)[-1]
    assert str(error)
    assert "bug in clusterfit" not in str(error)
    assert Path(last.filename).is_relative_to(PACKAGE), f"another library's error: {error!r}"


def assert_is_sound(result, chosen):
    assert repr(result)
    if isinstance(result, float | np.ndarray):
        assert "ignore_label" in chosen or "sample_size" in chosen or not np.isnan(result).any()
    for figure in ("loss", "inertia"):
        assert not np.isnan(getattr(result, figure, 0))
    if "X" in chosen and isinstance(getattr(result, "n_clusters", None), int):
        assert -1 <= result.labels.min() <= result.labels.max() < max(result.n_clusters, 1)
        if hasattr(result, "predict"):
            assert result.predict(chosen["X"]).shape == result.labels.shape


def reaches_a_result(function, chosen):
    try:
        result = function(**chosen)
    except (ValueError, TypeError, MemoryError) as error:
        assert_is_clear(error)
        return False
    assert_is_sound(result, chosen)
    return True


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_sound_result_or_a_clear_error(function):
    # Not drawn by Hypothesis, which favours tiny and odd values and so would seldom get a result.
    n_examples, n_results = 2 * settings().max_examples, 0
    for seed in range(n_examples):
        chosen = arguments(function, np.random.default_rng(seed))
        try:
            n_results += reaches_a_result(function, chosen)
        except Exception as failure:
            failure.add_note(f"seed {seed}: {chosen}")
            raise
    assert n_results >= n_examples / 3
