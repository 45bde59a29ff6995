"""Each constant of the default vote is needed: some input goes wrong without it."""

import math

import clusterfit as cf
import numpy as np
import pytest
import vote_clouds
import vote_problems as problems
from clusterfit import _thresholds as thresholds


def solves(make, seed=0):
    return lambda: problems.is_solved(make(np.random.default_rng(seed)))


def sees_one_cloud(kind, seed=0):
    random = np.random.default_rng
    return lambda: not vote_clouds.vote_on_cloud(kind, random(seed), 1000).structure_found


def scores_all_rows():
    values = problems.scattered_outliers(np.random.default_rng(0)).values
    values = np.vstack([values + shift for shift in (0, 0.1, 0.3, 0.7)])
    return cf.choose_k(values).scored_rows == len(values)


#: A value that switches the constant off, and a check that passes only with its real value.
NEEDED_BY = {
    "SAMPLE_ROWS": (200, solves(problems.faint_topics)),
    "ROWS_PER_CLUSTER": (1, solves(problems.more_groups_than_the_first_sample_shows, 1)),
    "SCORED_ROWS": (0, scores_all_rows),
    "REPEAT_RATIO": (math.inf, solves(problems.specimens_measured_three_times, 3)),
    "FEW_POINTS": (0, solves(problems.three_points)),
    "HANDFUL": (2, solves(problems.far_group_of_20_in_100000, 1)),
    "TAIL": (0, solves(problems.rows_of_no_data)),
    "TIGHT": (0, solves(problems.one_percent)),
    "CODE_DISTANCE": (1e300, solves(problems.rows_of_no_data)),
    "SPIKE": (1e6, sees_one_cloud("zeros", 1)),
    "CORRELATED": (-math.inf, sees_one_cloud("texts, cosine")),
    "LEADING_AXES": (2, solves(problems.faint_topics)),
    "ALL_AXES": (17, solves(problems.faint_topics)),
    "COPY_CORRELATION": (2, solves(problems.groups_beside_a_near_copy)),
    "COPY_RANK_CORRELATION": (0, solves(problems.far_groups_that_correlate_columns)),
    "SCANNED_ROWS": (100, solves(problems.ring_among_many_columns, 1)),
    "CURVED": (math.inf, solves(problems.nested_rings)),
    "PAIRED_COLUMNS": (1, solves(problems.long_groups_among_many_columns)),
    "NEIGHBORS": (5, solves(problems.nested_rings)),
    "ROWS_IN_BALL": (50, solves(problems.nested_rings)),
    "COMPONENTS": (4, sees_one_cloud("ring", 1)),
    "PATIENCE": (1, solves(problems.long_groups_among_many_columns)),
    "VALLEY": (0, solves(problems.two_moons)),
    "DEPTH_PER_FACTOR": (0, solves(problems.thin_curves_amid_noise, 2)),
    "CLEAR_VALLEY": (1, sees_one_cloud("filled lognormal")),
    "DEPTH_PER_ROWS": (0, sees_one_cloud("filled lognormal")),
    "DISTINCT": ((0, 1e-9), solves(problems.two_moons)),
    "DISTINCT_SHARE": (1, solves(problems.faint_topics, 24)),
    "MISFIT": (math.inf, solves(problems.two_moons, 3)),
    "CUT_RATIO": (math.inf, solves(problems.curved_sheets)),
    "STRAY_SHARE": (1, solves(problems.long_parallel_groups)),
}


def test_every_constant_has_a_test():
    assert {name for name in vars(thresholds) if name.isupper()} == set(NEEDED_BY)


@pytest.mark.parametrize("name", NEEDED_BY)
def test_an_input_goes_wrong_without_the_constant(name, monkeypatch):
    off, is_right = NEEDED_BY[name]
    assert is_right()
    monkeypatch.setattr(thresholds, name, off)
    assert not is_right()
