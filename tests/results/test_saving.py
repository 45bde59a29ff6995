"""Results in files and in pickles."""

import dataclasses
import datetime
import os
import pickle
import pickletools

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from api import CLUSTERERS
from cases import blobs
from clusterfit import estimators
from scipy.spatial.distance import cityblock

X, LABELS = blobs(60, 3)
D = cf.pairwise_distances(X)
NAMED = pd.DataFrame(X, columns=["a", 7, ("b", 1)])
MIXED = pd.DataFrame(
    {
        "size": X[:, 0],
        "plan": np.array(["trial", "monthly", "yearly"])[LABELS],
        "since": pd.to_datetime("2020-01-01") + pd.to_timedelta(X[:, 1].round(), "D"),
        "branch": pd.Categorical(10 * LABELS),
        "email": [f"person{row}@example.org" for row in range(60)],
    }
)
DATES = [datetime.date(2020, 1, 1 + label) for label in LABELS]

#: How each result is made, and what it can predict on.
RESULTS = {
    **{name: (lambda fit=fit: fit(NAMED, 3), NAMED) for name, fit in CLUSTERERS.items()},
    "float32": (lambda: cf.kmeans(X.astype("f4"), 3), X.astype("f4")),
    "weighted": (lambda: cf.kmedoids(X, 3, metric="minkowski", p=3, w=[1, 2, 3]), X),
    "gower": (lambda: cf.kmedoids(MIXED, 3, metric="gower"), MIXED),
    "gower sfc": (lambda: cf.sfc(MIXED, metric="gower"), MIXED),
    "gower vote": (lambda: cf.choose_k(MIXED, metric="gower", algorithm="kmedoids"), MIXED),
    "matrix": (lambda: cf.kmedoids(D, 3, metric="precomputed"), D),
    "matrix sfc": (lambda: cf.sfc(D, metric="precomputed"), D),
    "matrix vote": (lambda: cf.choose_k(D, metric="precomputed", algorithm="kmedoids"), D),
    "zones from a range": (lambda: cf.zone(X, range(2, 5), scale="standard"), X),
    "silhouette": (lambda: cf.silhouette(X, MIXED["plan"]), None),
    "silhouette by dates": (lambda: cf.silhouette(X, DATES), None),
    "patterns": (lambda: cf.summarize_patterns([{"A": (0, 4)}, {1: (7, 9)}] * 2, [9] * 4), None),
}


def assert_same(found, expected):
    assert type(found) is type(expected)
    if dataclasses.is_dataclass(expected):
        for field in dataclasses.fields(expected):
            assert_same(getattr(found, field.name), getattr(expected, field.name))
    elif isinstance(expected, tuple | list | dict):
        pairs = [part.items() if isinstance(part, dict) else part for part in (found, expected)]
        for pair in zip(*pairs, strict=True):
            assert_same(*pair)
    else:
        assert getattr(found, "dtype", None) == getattr(expected, "dtype", None)
        np.testing.assert_array_equal(found, expected)


def private_names(pickled):
    texts = (argument for _, argument, _ in pickletools.genops(pickled) if type(argument) is str)
    return [text for text in texts if text.startswith("clusterfit") and "._" in text]


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_survives_a_file_and_a_pickle(name, tmp_path):
    result, data, path = RESULTS[name][0](), RESULTS[name][1], tmp_path / "model"
    result.save(path)
    assert os.listdir(tmp_path) == ["model"]
    assert private_names(pickle.dumps(result)) == []
    with np.load(path, allow_pickle=False) as archive:
        assert dict(archive)["version"] == 2
    for copy in (cf.load(path), pickle.loads(pickle.dumps(result))):
        assert_same(copy, result)
        assert repr(copy) == repr(result)
        if data is not None and hasattr(result, "predict"):
            assert np.array_equal(copy.predict(data), result.labels)


def test_estimators_and_scorers_name_no_private_module():
    fitted = [kind().fit(X) for kind in map(vars(estimators).get, estimators.__all__[:4])]
    assert private_names(pickle.dumps([*fitted, estimators.make_scorer("dunn", p=None)])) == []


@pytest.mark.parametrize("name", ["gower"])
def test_a_gower_model_keeps_only_the_text_of_its_medoids(name, tmp_path):
    result = RESULTS[name][0]()
    result.save(tmp_path / "model.npz")
    for stored in ((tmp_path / "model.npz").read_bytes(), pickle.dumps(result)):
        assert stored.count(b"@example.org") <= result.n_clusters


def test_a_callable_is_refused_and_the_old_file_stays(tmp_path):
    (path := tmp_path / "model.npz").write_bytes(b"old")
    result = cf.kmedoids(X, 3, metric=cityblock)
    with pytest.raises(TypeError, match="callable metric"):
        result.save(path)
    assert (os.listdir(tmp_path), path.read_bytes()) == (["model.npz"], b"old")
    assert np.array_equal(pickle.loads(pickle.dumps(result)).predict(X), result.labels)


def test_a_write_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model.npz").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*model\.npz"):
        cf.kmeans(X, 3).save(path)
    assert (os.listdir(tmp_path), path.read_bytes()) == (["model.npz"], b"old")


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    result, path = cf.kmeans(X[:9], 2), tmp_path / "model.npz"
    result.save(path)
    sound, refusals = path.read_bytes(), []
    for place in range(0, len(sound), 13):
        for damaged in (sound[:place], sound[:place] + b"\xff" + sound[place + 1 :]):
            path.write_bytes(damaged)
            try:
                assert_same(cf.load(path), result)
            except ValueError as error:
                refusals.append(str(error))
    assert len(refusals) > len(sound) / 13
    assert all("damaged" in text or "not a clusterfit file" in text for text in refusals)


def test_foreign_and_newer_files_are_told_apart(tmp_path):
    result, path = cf.kmeans(X, 3), tmp_path / "model.npz"
    result.save(path)
    with np.load(path) as archive:
        newer = dict(archive) | {"version": 3}
    for write, message in [
        (lambda: np.savez(path, **newer), "version 3.*newer"),
        (lambda: np.savez(path, labels=LABELS), "not a clusterfit file"),
        (lambda: path.write_bytes(pickle.dumps(result)), "not a clusterfit file"),
    ]:
        write()
        with pytest.raises(ValueError, match=message):
            cf.load(path)
    with pytest.raises(ValueError, match=r"version 3.*newer"):
        result.__setstate__(result.__getstate__() | {"version": 3})
