"""k-means: seeded on a sample, and then Lloyd's iteration on all rows, a pass each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import _core as core
from .._data import COSINE, SQUARED_EUCLIDEAN, Dataset, Kind, Reference
from .._data.numeric import Numeric
from .._errors import CellError, TooFewDistinctError
from .._input.arrays import as_row_numbers, as_weights, flat
from .._input.blocks import block_height
from .._input.containers import is_lazy, is_lazy_frame, unwrapped
from .._input.options import as_choice, as_count, as_number, as_seed
from .._input.tables import as_table, check_finite
from .._input.vectors import as_vectors
from .._novelty import keep_members
from .._types import Data, Floats, Integers
from .far import draw_weighted
from .labels import label_lazily, own_distances
from .moments import Moments, check_in_range, coordinates_of
from .route import Call
from .rows import Block, Rows
from .sample import Picked, draw, take

_LOSSES = {"euclidean": SQUARED_EUCLIDEAN, "cosine": COSINE}
#: For each effort, a seeded run ends after an update that gains less than this share of the loss.
_LEAST_GAINS = {"fast": 1e-2, "balanced": 1e-4, "best": 1e-6}
#: A mean of m rows has 1 / m more loss than the best one, which leaves the passes little to do.
_ROWS_A_CLUSTER = 256
#: The sample is no smaller, since a fit on so many rows takes less time than one more pass.
_FEWEST_ROWS = 2**16
#: The fewest and the most runs on the sample. They cost little beside the passes, which cannot
#: leave a poor optimum.
_RUNS = 3, 10
#: From given centres, the sample only supplies the rows that `novelty` compares with.
_ROWS_FOR_NOVELTY = 2**12


def sample_size(rows: Rows, n_clusters: int) -> int:
    """For seeding. It fills at most one block, unless that leaves a cluster only a few rows."""
    wanted = max(_ROWS_A_CLUSTER * n_clusters, _FEWEST_ROWS)
    return max(min(wanted, block_height(rows.width)), _ROWS_A_CLUSTER // 16 * n_clusters)


def kmeans_in_blocks(result_class: Callable[..., Any], rows: Rows, call: Call) -> Any:
    loss = _LOSSES[as_choice(call["metric"], "metric", _LOSSES)]
    count, seed = as_count(call["n_clusters"], "n_clusters"), as_seed(call["random_state"])
    size = None if call["sample_size"] is None else as_count(call["sample_size"], "sample_size")
    init, stop = call["init"], _Stop.of(call)
    if count > rows.n_rows:
        raise ValueError(f"n_clusters is {count}, but there are only {rows.n_rows} rows")
    rows.attach(weights=call["sample_weight"])
    if not isinstance(init, str) and np.ndim(init) == 1 and as_vectors(init, "init") is None:
        init = as_table(take(rows, as_row_numbers(init, "init", rows.n_rows)).X).values

    is_sampled = size is not None and count <= size < rows.n_rows
    if size is not None and is_sampled:
        sample = _asked_sample(rows, size, call["sample_weight"], seed)
    elif isinstance(init, str):
        sample = draw_weighted(rows, sample_size(rows, count), seed)
    else:
        sample = draw(rows, min(_ROWS_FOR_NOVELTY, block_height(rows.width)), seed)
    values, names = as_table(sample.X)
    data, found = Dataset(Numeric(loss, values.shape[1], names), values), None
    with sample.naming_rows():
        _ = data.source
        try:
            if is_sampled or isinstance(init, str):
                changes: dict[str, Any] = {"sample_weight": sample.stands_for, "sample_size": None}
                if not is_sampled and call["effort"] != "fast" and call["n_init"] == "auto":
                    changes["n_init"] = int(np.clip(rows.n_rows // data.n_rows, *_RUNS))
                found = call.on(sample.X, init=init, random_state=seed, **changes)
        except TooFewDistinctError:
            # The other rows may have more. Repeated centres get no rows, and so the farthest ones.
            if isinstance(init, str):
                init = np.resize(np.unique(values, axis=0), (count, values.shape[1]))

    if found is not None and is_sampled:
        centers, n_iter, converged = found.centers, found.n_iter, found.converged
        step = _Step.of(rows, data.kind, centers)
    else:
        start = _given_centers(data, init, count) if found is None else found.centers
        step, n_iter, converged = _iterate(rows, data.kind, start, stop)
    reference = Reference(data.kind, step.centers)
    return result_class(
        labels=label_lazily(rows, reference.nearest),
        centers=step.centers,
        inertia=step.loss,
        n_iter=n_iter,
        converged=converged,
        _reference=reference,
        _novelty=keep_members(data, reference.label(data.values), sample.stands_for),
    )


def _asked_sample(rows: Rows, size: int, weights: Data, seed: int) -> Picked:
    """The sample that k-means draws in memory, unless that would load lazy weights."""
    if is_lazy(unwrapped(weights)) or is_lazy_frame(weights):
        return draw(rows, size, seed)
    numbers, shares = core.kmeans_sample(
        rows.n_rows, size=size, weights=as_weights(weights), seed=seed
    )
    return replace(take(rows, numbers), stands_for=shares)


def _given_centers(data: Dataset, init: Data, n_clusters: int) -> Floats:
    with np.errstate(over="ignore"):
        centers = data.kind.read(init, "init").astype(data.values.dtype)
    if len(centers) != n_clusters:
        raise ValueError(f"init has {len(centers)} centres, but n_clusters is {n_clusters}")
    try:
        return _as_centers(data.kind, centers, centers.dtype)
    except ValueError as error:
        if hasattr(error, "table"):
            error.table = "init"
        raise


def _as_centers(kind: Kind, means: Floats, dtype: Any) -> Floats:
    """In the rows' type and, under "cosine", at length one."""
    centers: Floats = means.astype(dtype)
    if kind.metric.has_means:
        check_finite(centers, kind.names)
        return centers
    return coordinates_of(kind.source(centers), np.arange(len(centers)))[0].astype(dtype)


@dataclass(frozen=True)
class _Stop:
    """When a run ends, if that is before no row moves."""

    max_iter: int
    #: Once the squared moves of the centres sum to this share of the mean column variance.
    tolerance: float
    #: Once an update gains less than this share of the loss.
    least_gain: float

    @classmethod
    def of(cls, call: Call) -> _Stop:
        max_iter, tol = as_count(call["max_iter"], "max_iter"), call["tol"]
        effort = as_choice(call["effort"], "effort", _LEAST_GAINS)
        if not (isinstance(tol, str) and tol == "auto"):
            return cls(max_iter, as_number(tol, "tol", 0), 0)
        return cls(max_iter, 0, _LEAST_GAINS[effort] * isinstance(call["init"], str))


@dataclass(frozen=True)
class _Step:
    """What one pass finds out about some centres."""

    centers: Floats
    #: Of the rows that are nearest to each centre.
    sums: core.ClusterSums
    #: What the metric multiplies squared distances by.
    factor: float

    @classmethod
    def of(cls, rows: Rows, kind: Kind, centers: Floats) -> _Step:
        sums = rows.reduce(partial(_sum_nearest, kind, centers), _added)
        if not sums["counts"].any():
            raise ValueError("all sample weights are zero")
        check_in_range(sums["deviations"], sums["masses"])
        return cls(centers, sums, coordinates_of(kind.source(centers[:1]), np.arange(1))[1])

    @property
    def loss(self) -> float:
        return float(self.sums["squares"].sum() * self.factor)

    @property
    def moments(self) -> Moments:
        return Moments.of(np.arange(len(self.centers)), self.centers.astype(np.float64), self.sums)


def _sum_nearest(kind: Kind, centers: Floats, block: Block) -> core.ClusterSums:
    values = kind.read(block.X)
    dtype = np.promote_types(values.dtype, centers.dtype)
    try:
        return core.sum_nearest(
            flat(values.astype(dtype, copy=False)),
            flat(centers.astype(dtype, copy=False)),
            n_columns=kind.n_columns,
            metric=kind.metric,
            weights=block.weights,
        )
    except CellError as error:
        raise error.named(kind.names) from None


def _added(parts: list[Any]) -> Any:
    totals = {name: sum(part[name] for part in parts) for name in parts[0]}
    return totals | {"checksum": hash(tuple(part["checksum"] for part in parts))}


def _iterate(rows: Rows, kind: Kind, start: Floats, stop: _Stop) -> tuple[_Step, int, bool]:
    """The last step, the iterations and whether they converged, all as in memory."""
    step = _Step.of(rows, kind, start)
    threshold = stop.tolerance * step.moments.variance / kind.n_columns if stop.tolerance else 0
    for n_iter in range(1, stop.max_iter + 1):
        moments, before = step.moments, step
        was_full = moments.counts.all()
        means = moments.means if was_full else _refilled_means(rows, kind, step)
        if not kind.metric.has_means:
            # Where the members cancel, the earlier direction stays.
            means = np.where(means.any(axis=1, keepdims=True), means, step.centers)
        centers = _as_centers(kind, means, start.dtype)
        with np.errstate(over="ignore"):
            moves = np.square(centers - before.centers, dtype=np.float64).sum(axis=1)
        if not np.array_equal(centers, before.centers):
            step = _Step.of(rows, kind, centers)
        if was_full and step.sums["checksum"] == before.sums["checksum"]:
            # As in scikit-learn, the iteration that finds nothing left to move counts.
            return step, min(n_iter + int(moves.sum() > threshold), stop.max_iter), True
        has_settled = before.loss - step.loss < stop.least_gain * step.loss and stop.least_gain > 0
        if (has_settled or 0 < moves.sum() <= threshold) and step.sums["counts"].all():
            return step, n_iter, True
    return step, stop.max_iter, False


@dataclass(frozen=True)
class _Farthest:
    """Rows, from the farthest from its centre on."""

    values: Floats
    labels: Integers
    weights: Floats
    distances: Floats


def _refilled_means(rows: Rows, kind: Kind, step: _Step) -> Floats:
    """The means once each empty cluster has got the farthest row that its own cluster can spare."""
    moments, count = step.moments, len(step.centers)
    far = rows.reduce(
        partial(_farthest_rows, Reference(kind, step.centers)), partial(_farthest_of, count)
    )
    means, masses, counts = moments.means, moments.masses.copy(), moments.counts.copy()
    empty = np.flatnonzero(counts == 0).tolist()
    for values, label, weight in zip(far.values, far.labels, far.weights, strict=True):
        if empty and counts[label] > 1:
            means[empty.pop(0)] = row = _as_centers(kind, values[None], np.float64)[0]
            counts[label], masses[label] = counts[label] - 1, masses[label] - weight
            if masses[label] > 0:
                means[label] += (means[label] - row) * (weight / masses[label])
    if empty:
        raise TooFewDistinctError(
            f"cannot form {count} clusters: the data has fewer than {count} distinct rows"
        )
    return means


def _farthest_rows(centers: Reference, block: Block) -> _Farthest:
    values = centers.kind.read(block.X)
    labels = centers.label(values)
    weights = np.ones(block.n_rows) if block.weights is None else block.weights
    distances = np.where(weights > 0, own_distances(centers, values, labels), 0)
    return _farthest_of(len(centers.rows), [_Farthest(values, labels, weights, distances)])


def _farthest_of(count: int, parts: list[_Farthest]) -> _Farthest:
    columns = [
        np.concatenate(each) for each in zip(*[vars(it).values() for it in parts], strict=True)
    ]
    kept = np.argsort(-columns[-1], kind="stable")[:count]
    return _Farthest(*[column[kept[columns[-1][kept] > 0]] for column in columns])
