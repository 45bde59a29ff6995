"""Columns that others determine, up to their rounding."""

import clusterfit as cf
import numpy as np
import pytest
from clusterfit._data import as_metric, read
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

PARTS = np.random.default_rng(0).normal(50, [10, 3, 5], (300, 3))
TOTALLED = np.column_stack([PARTS, PARTS.sum(axis=1)])
ROUNDINGS = {
    "the total to two decimals": lambda rows: np.column_stack([rows[:, :3], rows[:, 3].round(2)]),
    "all to one decimal": lambda rows: rows.round(1),
    "float32": lambda rows: rows.astype(np.float32),
    "offset float32": lambda rows: (rows + 10_000).astype(np.float32),
    "decimals in float32": lambda rows: rows.round(2).astype(np.float32),
    "through float32": lambda rows: (rows + 1000).astype(np.float32).astype(float),
    "four digits": lambda rows: np.char.mod("%.4g", rows).astype(float),
}


def distances(rows):
    return cf.pairwise_distances(rows, metric="mahalanobis")


@pytest.mark.parametrize("rounded", ROUNDINGS.values(), ids=ROUNDINGS)
def test_a_rounded_total_counts_for_nothing(rounded):
    assert_allclose(distances(rounded(TOTALLED)), distances(PARTS), atol=0.05)
    data = read(rounded(np.column_stack([TOTALLED, PARTS[::-1, 0]])), as_metric("mahalanobis"))
    assert_allclose(data.select([0, 1, 2, 3]).distances(), distances(PARTS), atol=0.05)


def test_a_small_real_difference_and_flags_that_nearly_agree_still_count():
    random = np.random.default_rng(1)
    noisy = (TOTALLED + np.outer(random.normal(0, 0.03, 300), [0, 0, 0, 1])).round(2)
    flags = np.column_stack([np.arange(300) % 2, np.arange(300) % 2 * (np.arange(300) > 1)])
    for rows in (noisy, flags):
        expected = cdist(rows, rows, "mahalanobis", VI=np.linalg.inv(np.cov(rows.T)))
        assert_allclose(distances(rows), expected, atol=1e-5)


def test_wide_rows_are_whitened_in_steps_between_which_ctrl_c_is_answered(monkeypatch):
    rows, heights, einsum = np.random.default_rng(0).normal(size=(900, 200)), [], np.einsum

    def counted(formula, block, matrix):
        heights.append(len(block))
        return einsum(formula, block, matrix)

    monkeypatch.setattr(np, "einsum", counted)
    found = distances(rows)[0]
    assert sum(heights) == 900 > 2 * max(heights)
    inverse = np.linalg.inv(np.cov(rows.T))
    assert_allclose(found, cdist(rows[:1], rows, "mahalanobis", VI=inverse)[0], atol=1e-9)
