"""How much a feature sets a cluster apart from all other rows, on one scale for every type.

The contrast is the largest difference between the share of the cluster's rows and the share of the
other rows that some set of values holds: a range of numbers, or some levels. It is 0 if the
feature is distributed alike in both, and 1 if it tells them apart without fail. For numbers this
is Kuiper's statistic, so neither units nor outliers matter, and a cluster that lies between two
others stands out too.

Clusters are numbered from 0 in `codes`, and `sizes` has the rows of each. A row counts as many
times as `copies` says.
"""

import numpy as np

from .._types import Floats, Integers


def _total(groups: Integers, copies: Floats, n_groups: int = 0) -> Floats:
    return np.bincount(groups, copies, n_groups).astype(np.float64, copy=False)


def contrast_of_numbers(values: Floats, codes: Integers, copies: Floats, sizes: Floats) -> Floats:
    """For each cluster. Gaps are skipped, and lower the contrast by their share of the cluster."""
    present = ~np.isnan(values)
    values, codes, copies = values[present], codes[present], copies[present]
    counts, columns = _total(codes, copies, len(sizes)), np.zeros(len(values), np.intp)
    above, below = (
        excess_above(side, codes, copies, columns, counts, 1) for side in (values, -values)
    )
    contrasts: Floats = (above + below)[:, 0] * counts / sizes
    return contrasts


def contrast_of_levels(levels: Integers, codes: Integers, copies: Floats, sizes: Floats) -> Floats:
    """For each cluster, from the number of each row's level. Gaps are -1, and count as in
    `contrast_of_numbers`."""
    known = levels >= 0
    levels, codes, copies = levels[known], codes[known], copies[known]
    counts = _total(codes, copies, len(sizes))
    pairs, places, n_rows = np.unique(
        levels * len(sizes) + codes, return_inverse=True, return_counts=True
    )
    (level, cluster), inside = np.divmod(pairs, len(sizes)), _total(places, copies)
    others = counts.sum() - counts[cluster]
    # A row does not count for itself, or a column of unique names would set every cluster apart.
    one_row = inside / n_rows
    own_share = (inside - one_row) / np.maximum(counts[cluster] - one_row, 1)
    other_share = (_total(levels, copies)[level] - inside) / np.maximum(others, 1)
    excess = np.maximum(own_share - other_share, 0) * (others > 0)
    contrasts: Floats = np.bincount(cluster, excess, len(sizes)) * counts / sizes
    return contrasts


def excess_above(
    values: Floats,
    codes: Integers,
    copies: Floats,
    columns: Integers,
    sizes: Floats,
    n_columns: int,
) -> Floats:
    """Clusters by columns: the most by which a cluster's share of rows at or above some value
    exceeds the other rows' share.

    The first four arguments describe one cell each. Cells that are not listed count as lower than
    all that are, as the zeros beside positive values do.
    """
    order = np.lexsort((-values, columns))
    values, codes, copies, columns = values[order], codes[order], copies[order], columns[order]
    ends_tie = np.append((values[1:] != values[:-1]) | (columns[1:] != columns[:-1]), True)
    tie_ends = np.flatnonzero(ends_tie)
    positions = np.arange(len(values))
    reached = np.append(0, copies.cumsum())
    all_above = reached[tie_ends[tie_ends.searchsorted(positions)] + 1]
    all_above -= reached[columns.searchsorted(columns)]

    # Within each cluster and column, the values still fall.
    order = np.argsort(codes * n_columns + columns, kind="stable")
    groups, own_size = (codes * n_columns + columns)[order], sizes[codes[order]]
    reached = np.append(0, copies[order].cumsum())
    own_above = reached[1:] - reached[groups.searchsorted(groups)]
    other_size = sizes.sum() - own_size
    excess = own_above / own_size - (all_above[order] - own_above) / np.maximum(other_size, 1)
    largest = np.zeros(len(sizes) * n_columns)
    np.maximum.at(largest, groups, excess * (other_size > 0))
    return largest.reshape(len(sizes), n_columns)


def standardised_shift(values: Floats, codes: Integers, copies: Floats, sizes: Floats) -> Floats:
    """How far each cluster's mean is from that of all rows, in standard deviations; else 0."""
    finite = np.isfinite(values)
    values, codes, copies = values[finite], codes[finite], copies[finite]
    if not len(values) or values.min() == values.max():
        return np.zeros(len(sizes))
    values = values / np.abs(values).max()
    values -= np.average(values, weights=copies)
    deviation = np.sqrt(np.average(values**2, weights=copies))
    shifts: Floats = np.abs(_total(codes, values * copies, len(sizes))) / sizes / (deviation or 1)
    return shifts
