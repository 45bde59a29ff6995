"""The methods that run in memory on a sample of the rows, and most of which then label all."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._data import Reference
from .._input.arrays import as_row_numbers
from .._input.blocks import block_height
from .._input.options import as_count, as_seed
from .far import draw_weighted, draw_with_groups
from .labels import label_lazily, own_distances
from .route import Call
from .rows import Block, Rows
from .sample import Picked, take

#: The vote scores no more rows than these in memory either.
_VOTE_ROWS = 20_000
#: SFC takes all pairs, and its `predict` compares a new row with every fitted one.
_SFC_ROWS = 5_000
#: The most for which k-medoids swaps to the end by default.
_MEDOID_ROWS = 20_000
#: With fewer, a medoid is noticeably off its cluster's centre.
_ROWS_A_MEDOID = 64
#: `stability` makes 21 fits. So many rows still leave a hundred to each of a thousand clusters.
_STABILITY_ROWS = 2**17


def _bounded(rows: Rows, size: int) -> int:
    """Very wide rows get a smaller sample, which fills at most a block."""
    return min(size, max(block_height(rows.width), size // 10))


def vote_in_blocks(rows: Rows, call: Call) -> Any:
    if rows.n_rows <= (size := _bounded(rows, _VOTE_ROWS)):
        return call.in_memory(rows)
    seed, has_weights = as_seed(call["random_state"]), call["sample_weight"] is not None
    rows.attach(weights=call["sample_weight"])
    sample = draw_with_groups(rows, size, seed)
    with sample.naming_rows():
        weights = sample.stands_for if has_weights else None
        fit = call.on(sample.X, sample_weight=weights, random_state=seed)
    # These columns are totals, which the weights have already scaled up to all rows.
    factor = 1 if has_weights else rows.n_rows / len(sample.numbers)
    scaled = {
        name: (fit.table[name] * factor).astype(fit.table[name].dtype)
        for name in ("loss", "smallest_cluster")
    }
    return replace(fit, table=fit.table | scaled, labels=label_lazily(rows, fit.predict))


def sfc_in_blocks(rows: Rows, call: Call) -> Any:
    if rows.n_rows <= (size := _bounded(rows, _SFC_ROWS)):
        return call.in_memory(rows)
    seed = as_seed(call["random_state"])
    sample = draw_with_groups(rows, size, seed)
    with sample.naming_rows():
        fit = call.on(sample.X, random_state=seed)
    labelled = fit._with_labels(label_lazily(rows, fit.predict))
    return replace(labelled, medoids=sample.numbers[fit.medoids], sampled_rows=sample.numbers)


def kmedoids_in_blocks(rows: Rows, call: Call) -> Any:
    count, seed = as_count(call["n_clusters"], "n_clusters"), as_seed(call["random_state"])
    if rows.n_rows <= (size := max(_bounded(rows, _MEDOID_ROWS), _ROWS_A_MEDOID * count)):
        return call.in_memory(rows)
    rows.attach(weights=call["sample_weight"])
    sample, init = draw_weighted(rows, size, seed), call["init"]
    if not isinstance(init, str):
        numbers = as_row_numbers(init, "init", rows.n_rows)
        sample = _including(rows, sample, numbers)
        init = np.searchsorted(sample.numbers, numbers)
    # The few far rows that were added should not tip it into the method for large data.
    method = "fasterpam" if call["method"] == "auto" and size <= _MEDOID_ROWS else call["method"]
    with sample.naming_rows():
        fit = call.on(
            sample.X, sample_weight=sample.stands_for, init=init, method=method, random_state=seed
        )
    loss = rows.reduce(partial(_loss, fit._reference), math.fsum)
    return replace(
        fit,
        labels=label_lazily(rows, fit._reference.nearest),
        medoids=sample.numbers[fit.medoids],
        loss=loss,
        sampled_rows=sample.numbers,
    )


def stability_in_blocks(rows: Rows, call: Call) -> Any:
    if rows.n_rows <= (size := _bounded(rows, _STABILITY_ROWS)):
        return call.in_memory(rows)
    seed, has_weights = as_seed(call["random_state"]), call["sample_weight"] is not None
    rows.attach(weights=call["sample_weight"])
    sample = draw_with_groups(rows, size, seed)
    with sample.naming_rows():
        weights = sample.stands_for if has_weights else None
        found = call.on(sample.X, sample_weight=weights, random_state=seed)
    return replace(found, sampled_rows=sample.numbers)


def _including(rows: Rows, sample: Picked, numbers: Any) -> Picked:
    """With these rows too, each standing only for itself."""
    if not len(missing := np.setdiff1d(numbers, sample.numbers)):
        return sample
    more = take(rows, missing)
    weights = np.ones(len(missing)) if more.weights is None else more.weights
    both = Picked.joined([sample, replace(more, stands_for=weights)])
    return both[np.argsort(both.numbers)]


def _loss(medoids: Reference, block: Block) -> float:
    values = medoids.read(block.X)
    distances = own_distances(medoids, values, medoids.label(values))
    if block.weights is not None:
        # The distance of a row without weight may be infinite, as that of a fill value is.
        distances = np.where(block.weights > 0, distances, 0) * block.weights
    return float(distances.sum())
