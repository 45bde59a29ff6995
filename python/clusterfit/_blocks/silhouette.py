"""Silhouettes: of all rows under a squared metric, or of a sample against all rows under any."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data import SQUARED_EUCLIDEAN, Kind, Metric, kind_of_arrays, read
from .._data.kind import Values
from .._data.numeric import Numeric, stand_ins
from .._indices.sample import Sample
from .._input.labels import IgnoreLabel
from .._input.options import as_count, as_flag, as_seed
from .._types import Floats, Integers
from .labels import Clusters, united
from .moments import (
    Moments,
    check_cluster_count,
    coordinates_of,
    count_copies,
    measure,
    read_counted,
)
from .route import Call
from .rows import Block, Rows, added
from .sample import Picked, draw, own_weights

#: The distances that are held at once. So many stay in the cache.
_CELLS = 2**18
#: What is known of each row. `neighbor` is a position among the clusters, or -1.
_ROW = np.dtype([("values", float), ("within", float), ("nearest", float), ("neighbor", np.intp)])


@dataclass(frozen=True)
class Silhouettes:
    score: float
    standard_error: float
    clusters: NDArray[Any]
    cluster_scores: Floats
    #: Gives a `_ROW` for each row of a block.
    of_block: Callable[[Block], NDArray[Any]]


def silhouette_in_blocks(result_class: Callable[..., Any], rows: Rows, call: Call) -> Any:
    if (found := _silhouettes(rows, call)) is None:
        return call.in_memory(rows)
    label_type = np.result_type(found.clusters.dtype, rows.labels.dtype)
    layout = np.dtype([*_ROW.descr[:-1], ("neighbor", label_type)])
    table = rows.map(partial(_with_named_neighbors, found, layout), layout)
    return result_class(
        **{name: table[name] for name in _ROW.names or ()},
        score=found.score,
        clusters=found.clusters,
        cluster_scores=found.cluster_scores,
        standard_error=found.standard_error,
    )


def silhouette_score_in_blocks(rows: Rows, call: Call) -> Any:
    found = _silhouettes(rows, call)
    return call.in_memory(rows) if found is None else found.score


def _silhouettes(rows: Rows, call: Call) -> Silhouettes | None:
    """None if all pairs are needed."""
    metric, include_self = call.metric, as_flag(call["include_self"], "include_self")
    size = None if call["sample_size"] is None else as_count(call["sample_size"], "sample_size")
    rows.attach(call["labels"], call["sample_weight"])
    if size is not None and size < rows.n_rows:
        seed = as_seed(call["random_state"])
        return _sampled_silhouettes(rows, metric, call["ignore_label"], include_self, size, seed)
    if kind_of_arrays(metric) is Numeric and metric.geometry == "squared":
        return squared_silhouettes(rows, metric, call["ignore_label"], include_self)
    return None


def _with_named_neighbors(found: Silhouettes, layout: Any, block: Block) -> NDArray[Any]:
    scored, table = found.of_block(block), np.empty(block.n_rows, layout)
    for name in ("values", "within", "nearest"):
        table[name] = scored[name]
    assert block.labels is not None
    positions = scored["neighbor"]
    table["neighbor"] = np.where(positions < 0, block.labels, found.clusters[positions])
    return table


def _unscored(n_rows: int) -> NDArray[Any]:
    return np.full(n_rows, np.array((np.nan, np.nan, np.nan, -1), _ROW))


def _from_means(
    means: Floats,
    own: Integers,
    weights: Floats | None,
    counts: Integers,
    masses: Floats,
    include_self: bool,
) -> NDArray[Any]:
    """From the mean distance of each row to all members of each cluster. It overwrites `means`."""
    found, rows = np.empty(len(own), _ROW), np.arange(len(own))
    weights = np.ones(len(own)) if weights is None else weights
    # A row with a weight above 1 has copies of itself for company.
    is_alone = (counts[own] == 1) & (weights > 0) & (weights <= 1)
    others = masses[own] - (0 if include_self else np.minimum(weights, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        found["within"] = within = np.where(is_alone, 0, means[rows, own] * masses[own] / others)
        means[rows, own] = np.inf
        found["neighbor"] = neighbor = means.argmin(axis=1)
        found["nearest"] = nearest = means[rows, neighbor]
        larger = np.maximum(within, nearest)
        found["values"] = np.where(is_alone | (larger == 0), 0, (nearest - within) / larger)
    return found


def squared_silhouettes(
    rows: Rows, metric: Metric, ignore_label: IgnoreLabel, include_self: bool
) -> Silhouettes:
    """A row's mean squared distance to a cluster is that to its mean, plus its variance."""
    moments, _ = measure(rows, metric, ignore_label)
    scorer = _SquaredScorer(moments, metric, ignore_label, include_self)
    totals = rows.reduce(scorer.totals, added)
    score = float(totals.sum() / moments.masses.sum())
    return Silhouettes(score, 0.0, moments.names, totals / moments.masses, scorer.of_block)


@dataclass(frozen=True)
class _SquaredScorer:
    moments: Moments
    metric: Metric
    ignore_label: IgnoreLabel
    include_self: bool

    def of_block(self, block: Block) -> NDArray[Any]:
        own = Clusters.of(block.labels, self.ignore_label).among(self.moments.names)
        return self._score(block, own)

    def totals(self, block: Block) -> Floats:
        """The weighted sum of the silhouettes in each cluster."""
        names = self.moments.names
        own = Clusters.of(block.labels, self.ignore_label, block.weights).among(names)
        values = self._score(block, own)["values"] * (1 if block.weights is None else block.weights)
        return np.bincount(own + 1, values, len(names) + 1)[1:].astype(np.float64)

    def _score(self, block: Block, own: Integers) -> NDArray[Any]:
        found, moments = _unscored(block.n_rows), self.moments
        if own.max() < 0:
            return found
        source = read_counted(block.X, self.metric, own).source
        # Around one of the means, data far from the origin keeps its digits.
        origin = moments.anchors[0]
        centers = (moments.anchors - origin) + moments.offsets
        plain, variances = (
            Numeric(SQUARED_EUCLIDEAN, len(origin), None),
            moments.scatters / moments.masses,
        )
        scored, height = np.flatnonzero(own >= 0), max(_CELLS // max(centers.shape), 64)
        for start in range(0, len(scored), height):
            some = scored[start : start + height]
            values, factor = coordinates_of(source, some)
            means = plain.distances(values - origin, centers)
            means += variances
            means *= factor
            weights = None if block.weights is None else block.weights[some]
            found[some] = _from_means(
                means, own[some], weights, moments.counts, moments.masses, self.include_self
            )
        return found


def _sampled_silhouettes(
    rows: Rows, metric: Metric, ignore_label: IgnoreLabel, include_self: bool, size: int, seed: int
) -> Silhouettes:
    weigh = own_weights if ignore_label is None else partial(_counted_weights, ignore_label)
    picked = draw(rows, size, seed, weigh)
    with picked.naming_rows():
        data = read(picked.X, metric, None, picked.stands_for)
        _ = data.source
    summarise = partial(_sum_distances, data.kind, data.values, ignore_label)
    sums = rows.reduce(summarise, _Sums.merged)
    check_cluster_count(len(sums.names), sums.n_copies)
    own = Clusters.of(picked.labels, None).among(sums.names)
    means = (sums.distances / sums.masses[:, None]).T
    found = _from_means(means, own, picked.weights, sums.counts, sums.masses, include_self)
    sample, values = _as_sample(picked, sums, size, rows.n_rows), found["values"]
    return Silhouettes(
        sample.mean(values),
        sample.standard_error(values),
        sums.names,
        sample.means_by(own, len(sums.names), values),
        partial(_of_sample, picked.numbers, found),
    )


def _as_sample(picked: Picked, sums: _Sums, size: int, n_rows: int) -> Sample:
    assert picked.stands_for is not None
    weights = np.ones(len(picked.numbers)) if picked.weights is None else picked.weights
    is_all = sums.counts.sum() <= size
    chances = np.minimum(weights * (size / sums.masses.sum()) + is_all, 1)
    return Sample(picked.numbers, picked.stands_for / picked.stands_for.sum(), chances, n_rows)


def _counted_weights(ignore_label: IgnoreLabel, block: Block) -> Floats:
    is_counted = Clusters.of(block.labels, ignore_label).positions >= 0
    return np.where(is_counted, 1.0 if block.weights is None else block.weights, 0)


def _of_sample(numbers: Integers, found: NDArray[Any], block: Block) -> NDArray[Any]:
    table = _unscored(block.n_rows)
    here = slice(*numbers.searchsorted([block.first, block.first + block.n_rows]))
    table[numbers[here] - block.first] = found[here]
    return table


@dataclass(frozen=True)
class _Sums:
    names: NDArray[Any]
    counts: Integers
    masses: Floats
    #: Clusters by the rows of the sample: the weighted sum of the distances to the members.
    distances: Floats
    n_copies: float

    @classmethod
    def merged(cls, parts: list[_Sums]) -> _Sums:
        names = united([part.names for part in parts])
        counts, masses = np.zeros(len(names), np.intp), np.zeros(len(names))
        distances = np.zeros((len(names), parts[0].distances.shape[1]))
        for part in parts:
            if len(part.names):
                at = names.searchsorted(part.names)
                counts[at] += part.counts
                masses[at] += part.masses
                distances[at] += part.distances
        return cls(names, counts, masses, distances, sum(part.n_copies for part in parts))


def _sum_distances(kind: Kind, sample: Values, ignore_label: IgnoreLabel, block: Block) -> _Sums:
    clusters = Clusters.of(block.labels, ignore_label, block.weights)
    positions, count = clusters.positions, len(clusters.names)
    weights = np.ones(block.n_rows) if block.weights is None else block.weights
    distances = np.zeros((count, len(sample)))
    counts = np.bincount(positions + 1, minlength=count + 1)
    if count:
        values = kind.read(block.X)[stand_ins(positions < 0, block.n_rows)]
        # This names a faulty row by its place in the block, and not among its cluster's members.
        kind.distances(values, sample[:1])
        groups = np.split(np.argsort(positions, kind="stable"), np.cumsum(counts)[:-1])[1:]
        height = max(_CELLS // len(sample), 256)
        for totals, members in zip(distances, groups, strict=True):
            for start in range(0, len(members), height):
                some = members[start : start + height]
                # A matrix product would start threads of its own.
                totals += np.einsum("i,ij->j", weights[some], kind.distances(values[some], sample))
    masses = np.bincount(positions + 1, weights, count + 1)[1:].astype(np.float64)
    n_copies = count_copies(0, weights[positions >= 0])
    return _Sums(clusters.names, counts[1:], masses, distances, n_copies)
