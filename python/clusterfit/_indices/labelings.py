"""Many labelings of one table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core as core
from .._blocks import takes_blocks
from .._data import as_metric, kind_of
from .._input.arrays import as_array, as_weights
from .._input.containers import has_names, is_on_disk
from .._input.labels import IgnoreLabel, Labels, as_labels
from .._input.options import as_choice
from .._input.tables import named_columns
from .._types import Data, Floats, MetricLike
from .registry import INDICES, check_applies, read_counted, scores


@takes_blocks("indices.labelings_in_blocks")
def score_labelings(
    X: Data,
    labelings: Iterable[ArrayLike],
    *,
    indices: str | Sequence[str] = ("silhouette",),
    metric: MetricLike = "euclidean",
    p: float | None = None,
    ignore_label: IgnoreLabel = None,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> dict[str, NDArray[np.float64]]:
    """Score many labelings of one table, such as a loop over k or the cuts of a dendrogram.

    The scores are those of the single functions, but the labelings share their distances.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, or a pandas, polars or pyarrow table.
    labelings
        Arrays of labels, each with at least two clusters and fewer clusters than rows: a list of
        them, the rows of a 2-D array, the columns of a data frame or the values of a dict.
    indices
        Any of "silhouette", "davies_bouldin", "dunn", "calinski_harabasz", "hubert_gamma" and
        "medoid_silhouette". Higher is better for all but Davies-Bouldin.
    metric
        A name, such as "manhattan", "cosine", "gower" or "precomputed", or a function of two rows.
        Calinski-Harabasz is Euclidean under any.
    p, **options
        The metric's options.
    ignore_label
        One label or a list of them, such as -1 for noise. Their rows are left out of that labeling.
    sample_weight
        How much each row counts. A whole number acts as that many copies of the row, so for Dunn
        only a weight of 0 matters.

    Returns
    -------
    dict
        For each index, an array with the score of each labeling.

    Examples
    --------
    >>> X = [[0], [1], [10], [11], [20], [21]]
    >>> labelings = [cf.kmeans(X, k).labels for k in (2, 3, 4)]
    >>> found = cf.score_labelings(X, labelings, indices=["silhouette", "dunn"])
    >>> found["silhouette"].round(3), int(found["dunn"].argmax())
    (array([0.627, 0.898, 0.597]), 1)
    """
    given_names = [indices] if isinstance(indices, str) else indices
    names = [as_choice(name, "indices", INDICES) for name in given_names]
    chosen, weights = as_metric(metric, p, **options), as_weights(sample_weight)
    given = _read_labelings(labelings, ignore_label)
    found = {name: np.empty(len(given)) for name in names}
    for numbers in _groups(given, kind_of(X, chosen).learns_from_rows):
        group = [given[number] for number in numbers]
        data = read_counted(X, chosen, group, weights)
        for name in names:
            check_applies(name, data)
        for number, labels in zip(numbers, group, strict=True):
            with _naming(number):
                _check(labels, data.n_rows, len(given), weights)
        codes = [labels.codes for labels in group]
        for name, values in found.items():
            values[numbers] = scores(name, data, codes, group[0].ignored, weights)
    return found


@contextmanager
def _naming(number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"labeling {number}: {error}") from None


def _check(labels: Labels, n_rows: int, n_labelings: int, weights: Floats | None) -> None:
    if len(labels.codes) != n_rows == n_labelings:
        raise ValueError(
            f"got {len(labels.codes)} labels for {n_rows} rows; if each column of the array is a "
            "labeling, as from SciPy's cut_tree, pass its transpose"
        )
    core.check_labels(labels.codes, n_rows=n_rows, ignored=labels.ignored, weights=weights)


def _read_labelings(labelings: Any, ignore_label: IgnoreLabel) -> list[Labels]:
    if isinstance(labelings, Mapping):
        labelings = labelings.values()
    elif has_names(labelings):
        labelings = [column.values for column in named_columns(labelings, "labelings")[0]]
    elif is_on_disk(labelings):
        labelings = as_array(labelings, "labelings")
    given: list[Labels] = []
    for number, labels in enumerate(labelings):
        if np.isscalar(labels):
            raise ValueError("labelings must hold arrays of labels; pass a single one as [labels]")
        with _naming(number):
            given.append(as_labels(labels, ignore_label))
    return given


def _groups(given: list[Labels], by_rows: bool) -> Iterable[list[int]]:
    """The labelings that can share one reading of the data."""
    groups: dict[Any, list[int]] = {}
    for number, labels in enumerate(given):
        rows = labels.left_out if by_rows else None
        key = len(labels.codes), labels.ignored, None if rows is None else rows.tobytes()
        groups.setdefault(key, []).append(number)
    return groups.values()
