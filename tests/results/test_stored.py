"""What users stored with an earlier release opens, whole, and predicts as it did."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from clusterfit.estimators import KMeans

VERSION_1 = pickle.loads((Path(__file__).parents[1] / "stored/version_1.pickle").read_bytes())

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def assert_holds(found, expected):
    if isinstance(expected, dict) and not isinstance(found, dict):
        for name, value in expected.items():
            assert_holds(getattr(found, name), value)
    elif isinstance(expected, tuple):
        # A later version may append fields to a named tuple.
        assert len(found) == len(expected) or hasattr(found, "_fields")
        for pair in zip(found, expected, strict=False):
            assert_holds(*pair)
    else:
        np.testing.assert_equal(found, expected)


@pytest.mark.parametrize("name", VERSION_1)
def test_a_pickle_of_version_1_keeps_its_fields_and_answers(name):
    entry = VERSION_1[name]
    loaded = pickle.loads(entry["pickle"])
    for fitted in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert_holds(fitted, entry["fields"])
        assert type(fitted).__name__ in repr(fitted)
        for method, expected in entry["answers"].items():
            found = getattr(fitted, method)(entry["data"])
            assert found.dtype == expected.dtype
            # The last bits differ between SIMD levels.
            np.testing.assert_allclose(found, expected, 1e-6 if found.dtype == "f4" else 1e-12)


def test_a_stored_estimator_fits_again_and_a_stored_scorer_scores():
    X = [[0], [1], [10], [11]]
    assert pickle.loads(VERSION_1["KMeans"]["pickle"]).set_params(n_clusters=2).fit(X).inertia_ == 1
    assert pickle.loads(VERSION_1["scorer"]["pickle"])(KMeans(2).fit(X), X) == 9
