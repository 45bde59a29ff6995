"""Chooses among Leiden's resolutions.

Real groups come back at neighbouring resolutions and with other random choices. Where a group is
merely sliced, each run slices it differently.

Both ends of the range come back too, without being groups: one giant community beside a few
islands, and cliques of rows that are nearly copies. The first has next to no entropy, and the
second cuts most edges.
"""

import math
from itertools import pairwise

import numpy as np

from .._types import Floats, Integers

#: At this resolution hardly more than the separate pieces of a graph remain.
_LOWEST = 2**-5
#: From a resolution of rows / 100 on, communities are no larger than lists of neighbours.
_ROWS_A_RESOLUTION = 100
_LEAST_HIGHEST = 4
#: With a whole octave between them, even real groups differ from one resolution to the next.
_STEPS_AN_OCTAVE = 2
#: So much agreement is traded for each factor of e in the entropy of the communities' sizes.
_WORTH_OF_DETAIL = 0.06
#: Borders between real groups often cut up to this share of the edges. Each further share costs
#: twice as much agreement. It is no limit, since groups that overlap in many columns cut more.
_FREE_CUTS = 1 / 3
_COST_OF_CUTS = 2


def resolutions_for(n_rows: int) -> Floats:
    highest = max(n_rows / _ROWS_A_RESOLUTION, _LEAST_HIGHEST)
    n_steps = math.ceil(_STEPS_AN_OCTAVE * math.log2(highest / _LOWEST))
    return np.array([_LOWEST * 2 ** (step / _STEPS_AN_OCTAVE) for step in range(n_steps + 1)])


def most_stable(path: list[Integers], indices: Integers) -> int:
    """The position of the labeling that agrees best with those before and after it, less what it
    owes to being near either end."""
    steps = np.array([_adjusted_rand(first, second) for first, second in pairwise(path)])
    agreement = (np.append(steps[0], steps) + np.append(steps, steps[-1])) / 2
    cut = np.array([(labels[indices] != labels[:, None]).mean() for labels in path])
    with np.errstate(divide="ignore"):
        detail = np.log([_entropy(labels) for labels in path])
    excess = np.maximum(cut - _FREE_CUTS, 0)
    return int(np.argmax(agreement + _WORTH_OF_DETAIL * detail - _COST_OF_CUTS * excess))


def _entropy(labels: Integers) -> float:
    shares = np.bincount(labels) / len(labels)
    return float(-(shares * np.log(shares)).sum())


def _adjusted_rand(first: Integers, second: Integers) -> float:
    """Over ordered pairs of rows, including each row with itself. It is 0 for a single cluster."""
    joint = np.unique(first * (second.max() + 1) + second, return_counts=True)[1]
    one, other, both = (
        float(np.square(sizes / len(first)).sum())
        for sizes in (np.bincount(first), np.bincount(second), joint)
    )
    room = (one + other) / 2 - one * other
    return (both - one * other) / room if room > 0 else 0.0
