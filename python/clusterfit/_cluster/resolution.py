"""Chooses among Leiden's resolutions.

Real groups come back at neighbouring resolutions and with other random choices. Where a group is
merely sliced, each run slices it differently.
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
#: A community has more of its edges inside than outside.
_LEAST_INSIDE = 0.5
#: Few large clusters agree more easily than many small ones. So much agreement is traded for each
#: unit of entropy, that is, for 2.7 times as many clusters.
_WORTH_OF_DETAIL = 0.02


def resolutions_for(n_rows: int) -> Floats:
    highest = max(n_rows / _ROWS_A_RESOLUTION, _LEAST_HIGHEST)
    n_steps = math.ceil(_STEPS_AN_OCTAVE * math.log2(highest / _LOWEST))
    return np.array([_LOWEST * 2 ** (step / _STEPS_AN_OCTAVE) for step in range(n_steps + 1)])


def most_stable(path: list[Integers], indices: Integers) -> int:
    """The position of the labeling that agrees best with those before and after it. If none has
    two clusters that hold most of their edges, the first."""
    steps = np.array([_adjusted_rand(first, second) for first, second in pairwise(path)])
    scores = (np.append(steps[0], steps) + np.append(steps, steps[-1])) / 2
    scores += [_WORTH_OF_DETAIL * _entropy(labels) for labels in path]
    for position in np.argsort(-scores, kind="stable"):
        labels = path[position]
        if labels.any() and (labels[indices] == labels[:, None]).mean() > _LEAST_INSIDE:
            return int(position)
    return 0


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
