"""What users stored with an earlier release opens, whole, and predicts as it did."""

import lzma
import pickle
from pathlib import Path

import clusterfit as cf
import dask
import numpy as np
import pytest
from clusterfit.estimators import KMeans
from stored import tables

STORED = Path(__file__).parents[1] / "stored"
VERSION_1 = pickle.loads((STORED / "version_1.pickle").read_bytes())
VERSION_2 = pickle.loads(lzma.decompress((STORED / "version_2.pickle.xz").read_bytes()))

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
        assert getattr(found, "dtype", None) == getattr(expected, "dtype", None)
        np.testing.assert_equal(found, expected)


def assert_is_whole(loaded, entry, data):
    """It has the entry's fields and answers, also after being pickled by this release."""
    for fitted in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert_holds(fitted, entry["fields"])
        assert type(fitted).__name__ in repr(fitted)
        for method, expected in entry["answers"].items():
            found = getattr(fitted, method)(data)
            found = found.toarray() if hasattr(found, "toarray") else found
            assert found.dtype == expected.dtype
            # The last bits differ between SIMD levels.
            np.testing.assert_allclose(found, expected, 1e-6 if found.dtype == "f4" else 1e-12)


@pytest.mark.parametrize("name", VERSION_1)
def test_a_pickle_of_version_1_keeps_its_fields_and_answers(name):
    entry = VERSION_1[name]
    assert_is_whole(pickle.loads(entry["pickle"]), entry, entry["data"])


@pytest.mark.parametrize("name", VERSION_2)
def test_a_pickle_of_version_2_keeps_its_fields_and_answers(name):
    entry = VERSION_2[name]
    data = entry["table"] and tables.new(entry["table"])
    assert_is_whole(pickle.loads(entry["pickle"]), entry, data)


@pytest.mark.parametrize("name", [name for name, entry in VERSION_2.items() if entry["file"]])
def test_a_file_of_version_2_keeps_its_fields_and_answers_and_saves_again(name, tmp_path):
    entry, path = VERSION_2[name], tmp_path / "result.npz"
    data = entry["table"] and tables.new(entry["table"])
    path.write_bytes(entry["file"])
    assert_is_whole(cf.load(path), entry, data)
    cf.load(path).save(path)
    assert_is_whole(cf.load(path), entry, data)


@pytest.mark.parametrize(
    ("entries", "name"), [(VERSION_1, "KMeans"), (VERSION_2, "KMeans float64")]
)
def test_a_stored_estimator_fits_again_and_a_stored_scorer_scores(entries, name):
    X = [[0], [1], [10], [11]]
    assert pickle.loads(entries[name]["pickle"]).set_params(n_clusters=2).fit(X).inertia_ == 1
    assert pickle.loads(entries["scorer"]["pickle"])(KMeans(2).fit(X), X) == 9


def test_a_pickle_of_version_2_computes_its_lazy_maps():
    entry = pickle.loads((STORED / "version_2_lazy.pickle").read_bytes())
    if entry["dask"] != dask.__version__:
        pytest.skip(f"Dask's graphs do not last; this one is from {entry['dask']}")
    zones = pickle.loads(entry["pickle"])
    np.testing.assert_array_equal(zones.labels, entry["labels"])
    np.testing.assert_array_equal(zones.predict(entry["field"]), entry["labels"])
    np.testing.assert_allclose(zones.silhouette, entry["silhouette"])
