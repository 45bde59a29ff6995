"""What each cluster is like, in the data's own units."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._blocks import takes_blocks
from .._input.arrays import as_row_weights
from .._input.labels import IgnoreLabel, as_labels
from .._input.options import as_count, as_list
from .._results import Labelled
from .._types import Count, Data, Floats
from .maps import as_rows
from .statistics import STATISTICS, describe_cluster
from .tables import read_table


@takes_blocks("profile.profile_in_blocks")
def profile(
    X: Data,
    labels: ArrayLike | Labelled,
    *,
    sample_weight: ArrayLike | None = None,
    top: Count | None = None,
    feature_names: Iterable[Hashable] | None = None,
    ignore_label: IgnoreLabel = None,
) -> dict[str, Any]:
    """Describe each cluster by each column of `X`, or by the columns that most set it apart.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, a sparse matrix, or a pandas, polars or pyarrow table.
        Its columns need not be those that were clustered, and may hold times, text and gaps.
        With a map of zones, it is a field on that grid, perhaps after an axis of steps.
    labels
        The cluster of each row, as any integers or strings; or a result that has them. Of a map of
        zones, the cells outside are left out.
    sample_weight
        Each row's weight, such as its area. A whole number acts as that many copies of the row.
    top
        Keep only so many features for each cluster: those of the highest `contrast`, highest first.
    feature_names
        A name for each column. For the words of a TF-IDF matrix, pass the vectorizer's
        `get_feature_names_out()`.
    ignore_label
        Rows with this label, or with any of these, are left out.

    Returns
    -------
    A dict of equally long columns, with a row for each cluster and feature, for `pandas.DataFrame`,
    `polars.DataFrame` or `plot.profile`. Gaps are skipped, and what does not apply is NaN or None.

    cluster, feature
        The label, and the column's name or else its number. Steps and the components of a matrix
        are numbered by tuples.
    size
        The rows of the cluster, without those of weight 0.
    weight
        Only with `sample_weight`: the sum of their weights.
    sampled
        Only of a large Dask table, memory map or array in a file: the random rows of the cluster
        that the other columns are from.
    median, lower_quartile, upper_quartile, mean
        Of numbers and times. The mean of a flag is the share that is true.
    commonest, commonest_share
        Of text, categories and flags: the commonest level, and its share of the cluster's values.
        A column of zeros and ones is a flag. For levels of several types, such as text and flags,
        polars needs `strict=False`.
    contrast
        Only with `top`. From 0 to 1: the largest difference between the share of the cluster's rows
        and the share of the other rows that fall in some range of values, or on some levels. If
        the table is mostly zeros and has no negative value, as counts of words are, only what the
        cluster has more of counts.

    Examples
    --------
    >>> table = cf.profile([[1], [2], [6], [50], [70]], ["low", "low", "low", "high", "high"])
    >>> table["cluster"].tolist(), table["size"].tolist(), table["median"].tolist()
    (['high', 'low'], [2, 3], [60.0, 2.0])
    >>> counts = [[2, 0, 0], [1, 0, 1], [0, 3, 0], [0, 1, 1]]
    >>> cf.profile(counts, [0, 0, 1, 1], top=1, feature_names=["goal", "tax", "the"])["feature"]
    ['goal', 'tax']
    """
    top = None if top is None else as_count(top, "top")
    source = as_rows(X, labels, sample_weight)
    given, table = as_labels(source.labels, ignore_label), read_table(source.X)
    if len(given.codes) != table.n_rows:
        raise ValueError(f"got {len(given.codes)} labels for {table.n_rows} rows")
    names = source.names or table.names
    names = names if feature_names is None else _as_names(feature_names, len(names))
    weights = as_row_weights(source.sample_weight, table.n_rows)
    copies = None if weights is None else _as_copies(weights)
    clusters, groups = given.groups()
    if (counted := source.inside if copies is None else copies > 0) is not None:
        groups = [rows[counted[rows]] for rows in groups]
        clusters = clusters[[len(rows) > 0 for rows in groups]]
        groups = [rows for rows in groups if len(rows)]
    if not groups:
        raise ValueError(
            "every row has the ignore_label" + " or the weight 0" * (copies is not None)
        )

    chosen, extra = np.tile(np.arange(len(names)), (len(groups), 1)), {}
    if weights is not None:
        with np.errstate(over="ignore"):
            totals = [weights[rows].sum() for rows in groups]
        extra["weight"] = np.repeat(totals, chosen[:, :top].shape[1])
    if top is not None:
        contrasts, shifts = table.contrasts(groups, copies)
        # Several features may set a cluster apart without fail, up to rounding.
        chosen = np.lexsort((-shifts, -contrasts.round(12)))[:, :top]
        extra["contrast"] = np.take_along_axis(contrasts, chosen, axis=1).clip(0, 1).ravel()
    parts = [describe_cluster(table, *pair, copies) for pair in zip(groups, chosen, strict=True)]
    statistics, commonest, shares = (np.concatenate(part, -1) for part in zip(*parts, strict=True))
    return {
        "cluster": clusters.repeat(chosen.shape[1]),
        "feature": [names[position] for position in chosen.ravel().tolist()],
        "size": np.repeat([len(rows) for rows in groups], chosen.shape[1]),
        **dict(zip(STATISTICS, statistics, strict=True)),
        "commonest": commonest.tolist(),
        "commonest_share": shares,
        **extra,
    }


def _as_copies(weights: Floats) -> Floats:
    """How many rows each stands for. Areas have no natural unit, so the least counts once."""
    if weights.max() < 1 / np.finfo(float).eps and (weights % 1 == 0).all():
        return weights
    lightest = weights.min(where=weights > 0, initial=np.inf)
    copies: Floats = weights / max(lightest, weights.max() * np.finfo(float).eps)
    return copies


def _as_names(feature_names: Any, n_columns: int) -> list[Hashable]:
    if isinstance(feature_names, dict):
        raise TypeError("feature_names must be in the columns' order; use get_feature_names_out()")
    listed = feature_names.tolist() if isinstance(feature_names, np.ndarray) else feature_names
    names = as_list(listed, "feature_names", n_columns)
    if len(names) != n_columns:
        raise ValueError(f"got {len(names)} feature_names for {n_columns} columns")
    return names
