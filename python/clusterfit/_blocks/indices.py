"""The indices that need only sums over each cluster, exactly. Any other loads the rows."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from .. import _core as core
from .._data import EUCLIDEAN, Metric, kind_of_arrays
from .._data.numeric import Numeric
from .._input.arrays import flat
from .._input.labels import IgnoreLabel
from .._types import Floats
from .labels import Clusters
from .moments import Moments, measure, read_counted
from .route import Call
from .rows import Block, Rows, added
from .silhouette import squared_silhouettes

#: Means that are closer than this share of their clusters' spreads differ only by rounding.
_TIE = 1e-12


def calinski_harabasz(rows: Rows, metric: Metric, ignore_label: IgnoreLabel) -> float:
    moments, n_copies = measure(rows, metric if metric.has_means else EUCLIDEAN, ignore_label)
    between, count = moments.between, len(moments.names)
    with np.errstate(divide="ignore"):
        ratio = between / moments.scatters.sum() if between > 0 else 0
    return float(ratio * (n_copies - count) / (count - 1))


def davies_bouldin(rows: Rows, metric: Metric, ignore_label: IgnoreLabel) -> float:
    moments, _ = measure(rows, metric, ignore_label)
    lengths = rows.reduce(partial(_sum_distances, moments, metric, ignore_label), added)
    spreads, worst = lengths / moments.masses, []
    for cluster, spread in enumerate(spreads):
        distances = np.sqrt(np.square(moments.gaps_from(cluster)).sum(axis=1))
        both, ratios = spreads + spread, np.full(len(spreads), np.inf)
        np.divide(both, distances, out=ratios, where=distances > _TIE * both)
        ratios[cluster] = 0
        worst.append(ratios.max())
    return float(np.mean(worst))


def _sum_distances(
    moments: Moments, metric: Metric, ignore_label: IgnoreLabel, block: Block
) -> Floats:
    """From the members of each cluster to its mean."""
    positions = Clusters.of(block.labels, ignore_label, block.weights).among(moments.names)
    if positions.max() < 0:
        return np.zeros(len(moments.names))
    source = read_counted(block.X, metric, positions).source
    sums = core.sum_clusters(source, positions, anchors=flat(moments.means), weights=block.weights)
    return sums["lengths"]


def silhouette(rows: Rows, metric: Metric, ignore_label: IgnoreLabel) -> float:
    return squared_silhouettes(rows, metric, ignore_label, include_self=False).score


#: Each index, with the geometry of the metrics under which sums suffice for it.
_INDICES = {
    "calinski_harabasz": (calinski_harabasz, None),
    "davies_bouldin": (davies_bouldin, "euclidean"),
    "silhouette": (silhouette, "squared"),
}


def _is_streamed(name: Any, metric: Metric) -> bool:
    is_known = isinstance(name, str) and name in _INDICES and kind_of_arrays(metric) is Numeric
    return is_known and _INDICES[name][1] in (None, metric.geometry)


def score_in_blocks(name: str, rows: Rows, call: Call) -> Any:
    if not _is_streamed(name, call.metric):
        return call.in_memory(rows)
    rows.attach(call["labels"], call["sample_weight"])
    return _INDICES[name][0](rows, call.metric, call["ignore_label"])


def labelings_in_blocks(rows: Rows, call: Call) -> Any:
    names = [call["indices"]] if isinstance(call["indices"], str) else list(call["indices"])
    given = call["labelings"]
    labelings = list(given.values()) if isinstance(given, Mapping) else given
    is_listed = isinstance(labelings, list | tuple) and not any(map(np.isscalar, labelings))
    if not (is_listed and all(_is_streamed(name, call.metric) for name in names)):
        return call.on(rows.load(), indices=names)
    found = {name: np.empty(len(labelings)) for name in names}
    for number, labels in enumerate(labelings):
        rows.attach(labels, call["sample_weight"])
        for name, scores in found.items():
            scores[number] = _INDICES[name][0](rows, call.metric, call["ignore_label"])
    return found
