"""The gate for changes to the default vote: its quality, and how often it invents clusters."""

import zlib

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
import vote_clouds
from scipy import sparse
from sklearn.metrics import adjusted_rand_score


def agreement(path, fit):
    """With the reference labels, of which 0 marks noise."""
    with np.load(path) as arrays:
        X, labels = arrays["X"], arrays["y"]
    return adjusted_rand_score(labels[labels > 0], fit(X).labels[labels > 0])


@pytest.mark.parametrize(("kind", "floor"), [("measured", 0.57), ("synthetic", 0.78)])
def test_the_mean_agreement_on_public_tables(outside_data, kind, floor):
    index = pd.read_csv(outside_data / "tables/index.csv")
    paths = [outside_data / f"tables/{name}.npz" for name in index.name[index.kind == kind]]
    assert np.mean([agreement(path, cf.vote) for path in paths]) >= floor


@pytest.mark.parametrize(
    ("kind", "hold", "floor"), [("minilm", np.asarray, 0.58), ("tfidf", sparse.csr_array, 0.3)]
)
def test_the_mean_agreement_on_texts(outside_data, kind, hold, floor):
    def fit(X):
        return cf.choose_k(hold(X.astype(np.float32)), metric="cosine")

    paths = sorted(outside_data.glob(f"wide/*_{kind}.npz"))
    assert np.mean([agreement(path, fit) for path in paths]) >= floor


@pytest.mark.parametrize("n_rows", [40, 200, 1200])
def test_at_most_one_cloud_in_thirty_has_structure(n_rows):
    kinds = [*vote_clouds.CLOUDS, *vote_clouds.CLOUDS_WITH_OPTIONS]
    random = [np.random.default_rng([n_rows, zlib.crc32(kind.encode())]) for kind in kinds]
    alarms = [
        kind
        for kind, own in zip(kinds, random, strict=True)
        if vote_clouds.vote_on_cloud(kind, own, n_rows).structure_found
    ]
    assert len(alarms) <= len(kinds) / 30
