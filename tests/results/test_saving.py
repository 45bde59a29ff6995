"""Results in files and in pickles."""

import dataclasses
import datetime
import io
import json
import os
import pickle
import pickletools
import re
import stat
import zipfile

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
from api import BY_NEIGHBORS, CLUSTERERS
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
        "email": pd.Categorical([f"person{row}@example.org" for row in range(60)]),
    }
)
DATES = [datetime.date(2020, 1, 1 + label) for label in LABELS]

#: How each result is made, and what it can predict on.
RESULTS = {
    **{name: (lambda fit=fit: fit(NAMED, 3), NAMED) for name, fit in CLUSTERERS.items()},
    **{name: (lambda fit=fit: fit(NAMED), NAMED) for name, fit in BY_NEIGHBORS.items()},
    "gower hdbscan": (lambda: cf.hdbscan(MIXED, metric="gower"), MIXED),
    "matrix communities": (lambda: cf.communities(D, metric="precomputed"), D),
    "neighbors": (lambda: cf.neighbors(NAMED, 3), None),
    "neighbors of queries": (lambda: cf.neighbors(X, 3, queries=X[:5]), None),
    "hierarchy": (lambda: cf.hierarchy(X), None),
    "float32": (lambda: cf.kmeans(X.astype("f4"), 3), X.astype("f4")),
    "weighted": (lambda: cf.kmedoids(X, 3, metric="minkowski", p=3, w=[1, 2, 3]), X),
    "gower": (lambda: cf.kmedoids(MIXED, 3, metric="gower"), MIXED),
    "gower sfc": (lambda: cf.sfc(MIXED, metric="gower"), MIXED),
    "gower vote": (lambda: cf.choose_k(MIXED, metric="gower", algorithm="kmedoids"), MIXED),
    "matrix": (lambda: cf.kmedoids(D, 3, metric="precomputed"), D),
    "matrix sfc": (lambda: cf.sfc(D, metric="precomputed"), D),
    "matrix vote": (lambda: cf.choose_k(D, metric="precomputed", algorithm="kmedoids"), D),
    "zones from a range": (lambda: cf.zone(X, range(2, 5), scale="standard"), X),
    "separation": (lambda: cf.separation(X, MIXED["plan"]), None),
    "vote by members": (lambda: cf.choose_k(X, algorithm="density"), X),
    "silhouette": (lambda: cf.silhouette(X, MIXED["plan"]), None),
    "silhouette by dates": (lambda: cf.silhouette(X, DATES), None),
    "patterns": (lambda: cf.summarize_patterns([{"A": (0, 4)}, {1: (7, 9)}] * 2, [9] * 4), None),
}


def assert_same(found, expected):
    assert type(found) is type(expected)
    if dataclasses.is_dataclass(expected):
        for field in dataclasses.fields(expected):
            if field.compare:
                assert_same(getattr(found, field.name), getattr(expected, field.name))
    elif isinstance(expected, tuple | list | dict):
        pairs = [part.items() if isinstance(part, dict) else part for part in (found, expected)]
        for pair in zip(*pairs, strict=True):
            assert_same(*pair)
    else:
        assert getattr(found, "dtype", None) == getattr(expected, "dtype", None)
        np.testing.assert_array_equal(found, expected)


def private_names(pickled):
    """Private modules and attributes, but for two of NumPy's and the key of the version."""
    texts = {argument for _, argument, _ in pickletools.genops(pickled) if type(argument) is str}
    texts -= {"_reconstruct", "_frombuffer", "_clusterfit_version"}
    return [text for text in texts if re.match(r"_|clusterfit.*\._", text)]


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_survives_a_file_and_a_pickle(name, tmp_path):
    result, data, path = RESULTS[name][0](), RESULTS[name][1], tmp_path / "model"
    result.save(path)
    assert os.listdir(tmp_path) == ["model"]
    assert private_names(pickle.dumps(result)) == []
    with np.load(path, allow_pickle=False) as archive:
        assert dict(archive)["version"] == 3
        json.loads(archive["state"].tobytes(), parse_constant=pytest.fail)
        for field, value in vars(result).items():
            if field[0] != "_" and isinstance(value, np.ndarray) and value.dtype != object:
                assert_same(archive[field], value)
    for copy in (cf.load(path), pickle.loads(pickle.dumps(result))):
        assert_same(copy, result)
        assert repr(copy) == repr(result)
        if data is not None and hasattr(result, "predict"):
            assert np.array_equal(copy.predict(data), result.labels)


def test_estimators_and_scorers_name_nothing_private():
    kinds = [getattr(estimators, name) for name in estimators.__all__ if name[0].isupper()]
    fitted = [kind().fit(X) for kind in kinds]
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
        newer = dict(archive) | {"version": 4}
    for write, message in [
        (lambda: np.savez(path, **newer), "version 4.*newer"),
        (lambda: np.savez(path, labels=LABELS), "not a clusterfit file"),
        (lambda: path.write_bytes(pickle.dumps(result)), "not a clusterfit file"),
    ]:
        write()
        with pytest.raises(ValueError, match=message):
            cf.load(path)
    with pytest.raises(ValueError, match=r"version 4.*newer"):
        result.__setstate__(result.__getstate__() | {"version": 4})


def test_an_estimator_from_before_a_parameter_was_added_gets_its_default():
    state = estimators.KMeans(3).__getstate__()
    del state["max_iter"]
    restored = estimators.KMeans.__new__(estimators.KMeans)
    restored.__setstate__(state)
    assert restored.get_params() == estimators.KMeans(3).get_params()


NOON = "2021-03-28 12:00:00.000000001"
#: Three values of each type that pandas uses for labels and for the names of columns.
PANDAS_VALUES = {
    "bins": pd.cut(X[:, 0], 3).categories,
    "bins of integers": pd.interval_range(0, 3, closed="left"),
    "bins of times": pd.interval_range(pd.Timestamp("2020-01-01"), periods=3),
    "months": pd.period_range("2020-01", periods=3, freq="M"),
    "weeks": pd.period_range("2020-01-01", periods=3, freq="W-WED"),
    "timestamps": pd.date_range(NOON, periods=3),
    "timestamps in a zone": pd.date_range(NOON, periods=3, tz="Europe/Berlin"),
    "timestamps at an offset": pd.date_range(NOON + "+05:30", periods=3),
    "durations": pd.to_timedelta([1, 2, 10**15 + 1]),
}


@pytest.mark.parametrize("name", PANDAS_VALUES)
def test_labels_and_column_names_from_pandas_keep_their_type(name, tmp_path):
    values, path = PANDAS_VALUES[name], tmp_path / "result.npz"
    frame = pd.DataFrame(X, columns=values)
    (vote := cf.choose_k(frame)).save(path)
    assert list(map(repr, cf.load(path).features)) == list(map(repr, values))
    assert np.array_equal(cf.load(path).predict(frame.iloc[:, ::-1]), vote.labels)
    for labels in (values[LABELS], pd.Categorical(values[LABELS]), list(values[LABELS])):
        (result := cf.silhouette(X, labels)).save(path)
        assert list(map(repr, cf.load(path).neighbor)) == list(map(repr, result.neighbor))


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs file modes and named pipes")


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_the_draft_is_as_private_as_the_file_that_it_replaces(mode, tmp_path, monkeypatch):
    (path := tmp_path / "model.npz").touch()
    path.chmod(mode)
    modes = []
    monkeypatch.setattr(os, "fsync", lambda draft: modes.append(os.fstat(draft).st_mode))
    cf.kmeans(X, 3).save(path)
    assert [stat.S_IMODE(found) for found in (*modes, path.stat().st_mode)] == [0o600, mode]


@posix_only
def test_a_new_file_has_the_usual_mode(tmp_path):
    (usual := tmp_path / "usual").touch()
    cf.kmeans(X, 3).save(path := tmp_path / "model.npz")
    assert path.stat().st_mode == usual.stat().st_mode


@posix_only
def test_a_pipe_or_a_folder_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    for path in (pipe, tmp_path):
        with pytest.raises(OSError, match="Only a regular file"):
            cf.kmeans(X, 3).save(path)
    assert pipe.is_fifo()


def test_a_missing_folder_is_named_plainly(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"folder to save in does not exist: '.*x\.npz'$"):
        cf.kmeans(X, 3).save(tmp_path / "missing" / "x.npz")


@pytest.mark.parametrize("claimed", [10**13, 59])
def test_a_header_that_misstates_its_size_is_damage(claimed, tmp_path):
    cf.kmeans(X, 3).save(path := tmp_path / "model.npz")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = io.BytesIO()
    layout = {"descr": "<i8", "fortran_order": False, "shape": (claimed,)}
    np.lib.format.write_array_header_1_0(header, layout)
    members["labels.npy"] = header.getvalue() + bytes(8 * 60)
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    with pytest.raises(ValueError, match=r"damaged.*labels does not have the size"):
        cf.load(path)
