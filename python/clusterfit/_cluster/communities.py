"""Communities of the graph of nearest neighbours."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .. import _core as core
from .._input.arrays import flat
from .._types import Floats, Integers


def leiden_path(
    indices: Integers,
    resolutions: Sequence[float] | Floats,
    seed: int,
    rank_weights: Floats | None = None,
) -> list[Integers]:
    """The communities at each resolution, numbered from the largest on.

    Each row adds a weight to the edge to each of its neighbours in `indices`: 1, or that of the
    neighbour's column in `rank_weights`.
    """
    weights = np.ones(indices.shape[1]) if rank_weights is None else rank_weights
    path = core.leiden(
        flat(indices),
        rank_weights=np.array(weights, np.float64),
        resolutions=np.array(resolutions, np.float64),
        seed=seed,
    )
    return [labels for labels, _ in path]
