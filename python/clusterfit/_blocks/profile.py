"""A profile from a random sample, in which no cluster is too small to be described."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._input.blocks import block_height
from .._input.labels import IgnoreLabel
from .._prepare.randomness import generator
from .._results import Labelled
from .._types import Floats, Integers
from .labels import Clusters, united
from .route import Call
from .rows import Block, Rows
from .sample import gather

_SAMPLED_ROWS = 2**17
#: So many rows place a quartile to within about a twentieth of the cluster's standard deviation.
_ROWS_A_CLUSTER = 1024

#: The labels, with the rows and the weight of each.
_Sizes = tuple[NDArray[Any], Integers, Floats]


def profile_in_blocks(rows: Rows, call: Call) -> Any:
    given, ignore_label = call["labels"], call["ignore_label"]
    labels = given.labels if isinstance(given, Labelled) else given  # type: ignore[attr-defined]
    is_map = hasattr(given, "n_zones") or getattr(labels, "shape", ())[1:] not in ((), (1,))
    if is_map or rows.n_rows <= (size := min(_SAMPLED_ROWS, block_height(rows.width))):
        return call.in_memory(rows)
    rows.attach(labels, call["sample_weight"])
    names, sizes, masses = rows.reduce(partial(_sizes, ignore_label), _merged, reads_table=False)
    if not len(names):
        raise ValueError(
            "every row has the ignore_label" + " or the weight 0" * (rows.weights is not None)
        )
    fewest = max(min(_ROWS_A_CLUSTER, size // len(names)), 8)
    chances = np.maximum(size / sizes.sum(), fewest / sizes)
    sample = gather(rows, partial(_by_chance, names, chances, ignore_label))
    table = call.on(sample.X, labels=sample.labels, sample_weight=sample.weights)
    clusters = names.searchsorted(table["cluster"])
    table |= {"size": sizes[clusters], "sampled": table["size"]}
    return table if rows.weights is None else table | {"weight": masses[clusters]}


def _sizes(ignore_label: IgnoreLabel, block: Block) -> _Sizes:
    clusters = Clusters.of(block.labels, ignore_label, block.weights)
    sizes, masses = (np.bincount(clusters.positions + 1, it)[1:] for it in (None, block.weights))
    return clusters.names, sizes, masses.astype(np.float64)


def _merged(parts: list[_Sizes]) -> _Sizes:
    names = united([part[0] for part in parts])
    sizes, masses = np.zeros(len(names), np.intp), np.zeros(len(names))
    for own_names, own_sizes, own_masses in parts:
        if len(own_names):
            sizes[names.searchsorted(own_names)] += own_sizes
            masses[names.searchsorted(own_names)] += own_masses
    return names, sizes, masses


def _by_chance(
    names: NDArray[Any], chances: Floats, ignore_label: IgnoreLabel, block: Block
) -> Integers:
    positions = Clusters.of(block.labels, ignore_label, block.weights).among(names)
    luck = generator(block.first).random(block.n_rows)
    return np.flatnonzero(luck < np.append(chances, 0)[positions])
