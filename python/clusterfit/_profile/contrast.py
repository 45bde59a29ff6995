"""How much a feature sets a cluster apart from all other rows, on one scale for every type.

The contrast is the largest difference between the share of the cluster's rows and the share of the
other rows that some set of values holds: a range of numbers, or some levels. It is 0 if the
feature is distributed alike in both, and 1 if it tells them apart without fail. For numbers this
is Kuiper's statistic, so neither units nor outliers matter, and a cluster that lies between two
others stands out too.

Clusters are numbered from 0 in `codes`, and `sizes` has the rows of each.
"""

import numpy as np

from .._types import Floats, Integers


def contrast_of_numbers(values: Floats, codes: Integers, sizes: Integers) -> Floats:
    """For each cluster. Gaps are skipped, and lower the contrast by their share of the cluster."""
    present = ~np.isnan(values)
    values, codes = values[present], codes[present]
    counts, columns = np.bincount(codes, minlength=len(sizes)), np.zeros(len(values), np.intp)
    above, below = (excess_above(side, codes, columns, counts, 1) for side in (values, -values))
    contrasts: Floats = (above + below)[:, 0] * counts / sizes
    return contrasts


def contrast_of_levels(levels: Integers, codes: Integers, sizes: Integers) -> Floats:
    """For each cluster, from the number of each row's level. Gaps are -1, and count as in
    `contrast_of_numbers`."""
    levels, codes = levels[levels >= 0].astype(np.intp), codes[levels >= 0]
    counts = np.bincount(codes, minlength=len(sizes))
    pairs, inside = np.unique(levels * len(sizes) + codes, return_counts=True)
    level, cluster = np.divmod(pairs, len(sizes))
    others = len(codes) - counts[cluster]
    # A row does not count for itself, or a column of unique names would set every cluster apart.
    own_share = (inside - 1) / np.maximum(counts[cluster] - 1, 1)
    other_share = (np.bincount(levels)[level] - inside) / np.maximum(others, 1)
    excess = np.maximum(own_share - other_share, 0) * (others > 0)
    contrasts: Floats = np.bincount(cluster, excess, len(sizes)) * counts / sizes
    return contrasts


def excess_above(
    values: Floats, codes: Integers, columns: Integers, sizes: Integers, n_columns: int
) -> Floats:
    """Clusters by columns: the most by which a cluster's share of rows at or above some value
    exceeds the other rows' share.

    The first three arguments describe one cell each. Cells that are not listed count as lower than
    all that are, as the zeros beside positive values do.
    """
    order = np.lexsort((-values, columns))
    values, codes, columns = values[order], codes[order], columns[order]
    ends_tie = np.append((values[1:] != values[:-1]) | (columns[1:] != columns[:-1]), True)
    tie_ends = np.flatnonzero(ends_tie)
    positions = np.arange(len(values))
    all_above = tie_ends[tie_ends.searchsorted(positions)] + 1 - columns.searchsorted(columns)

    # Within each cluster and column, the values still fall.
    order = np.argsort(codes * n_columns + columns, kind="stable")
    groups, own_size = (codes * n_columns + columns)[order], sizes[codes[order]]
    own_above = positions + 1 - groups.searchsorted(groups)
    other_size = sizes.sum() - own_size
    excess = own_above / own_size - (all_above[order] - own_above) / np.maximum(other_size, 1)
    largest = np.zeros(len(sizes) * n_columns)
    np.maximum.at(largest, groups, excess * (other_size > 0))
    return largest.reshape(len(sizes), n_columns)


def standardised_shift(values: Floats, codes: Integers, sizes: Integers) -> Floats:
    """How far each cluster's mean is from that of all rows, in standard deviations; else 0."""
    finite = np.isfinite(values)
    values, codes = values[finite], codes[finite]
    if not len(values) or values.min() == values.max():
        return np.zeros(len(sizes))
    values = values / np.abs(values).max()
    sums = np.bincount(codes, values - values.mean(), len(sizes))
    shifts: Floats = np.abs(sums) / sizes / (values.std() or 1)
    return shifts
