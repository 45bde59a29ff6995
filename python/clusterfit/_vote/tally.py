"""The vote itself: each index ranks the candidates and gives points to its best few."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._types import Floats, Integers, Names
from .settings import POINTS, Index
from .subsets import Subset


@dataclass(frozen=True)
class Scores:
    """One entry for each candidate. Those with no reason against them are eligible."""

    subsets: list[Subset]
    n_clusters: Integers
    #: Candidates by indices.
    indices: Floats
    smallest_cluster: Integers
    loss: Floats
    reasons: list[str]
    #: Equal totals go to the lower sum of ranks, and then to the lower value here.
    precedence: Integers
    #: Further columns of the table.
    others: dict[str, Any] = field(default_factory=dict)


def tally(
    scores: Scores, indices: tuple[Index, ...], points: Floats | Integers, names: Names
) -> tuple[int, dict[str, Any]]:
    """The position of the winner, and the table."""
    eligible = np.array([not reason for reason in scores.reasons])
    if not eligible.any():
        reasons = "; ".join(list(dict.fromkeys(scores.reasons))[:3])
        raise ValueError(f"no candidate could be clustered and scored: {reasons}")
    awarded, rank_sums = (
        np.zeros(scores.indices.shape, points.dtype),
        np.zeros(len(eligible), np.intp),
    )
    signs = [1 if index.higher_is_better else -1 for index in indices]
    awarded[eligible], rank_sums[eligible] = _award(scores.indices[eligible] * signs, points)
    totals = awarded.sum(axis=1)
    order = np.lexsort((scores.precedence, rank_sums, -totals, ~eligible))

    features = {subset: tuple(names[column] for column in subset) for subset in set(scores.subsets)}
    numbered = list(enumerate(indices))
    return int(order[0]), {
        "features": [features[scores.subsets[row]] for row in order],
        "n_clusters": scores.n_clusters[order],
        **{index.name: scores.indices[order, column] for column, index in numbered},
        **{f"{index.name}_points": awarded[order, column] for column, index in numbered},
        "total": totals[order],
        "smallest_cluster": scores.smallest_cluster[order],
        "loss": scores.loss[order],
        **{name: values[order] for name, values in scores.others.items()},
        "left_out": [scores.reasons[row] for row in order],
    }


def best_of(values: Floats) -> Integers:
    """The order of candidates by the usual tally of their indices. Higher is better in all."""
    awarded, rank_sums = _award(values, np.array(POINTS))
    return np.lexsort((rank_sums, -awarded.sum(axis=1)))


def _award(values: Floats, points: Floats | Integers) -> tuple[Any, Integers]:
    """The points of each candidate from each index, and the sum of its ranks. NaN earns nothing."""
    found = np.array([ranks(-column) for column in values.T]).T
    earned = np.append(points, 0)[np.minimum(found, len(points))]
    return np.where(np.isnan(values), 0, earned), found.sum(axis=1)


def ranks(values: Floats) -> Integers:
    """0 for the lowest value. Equal values share the better rank."""
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    # Values that agree to 12 digits are one value, summed in another order.
    starts = np.append(True, ~np.isclose(ordered[1:], ordered[:-1], 1e-12, 0, equal_nan=True))
    found = np.empty(len(values), np.intp)
    found[order] = np.maximum.accumulate(np.where(starts, np.arange(len(values)), 0))
    return found
