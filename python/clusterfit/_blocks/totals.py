"""The weighted sum of a value that a model gives each row, such as its loss."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from .._input.arrays import as_weights
from .._types import Data, Floats
from . import takes_blocks
from .route import Call
from .rows import Block, Rows, added


@takes_blocks("totals.total_in_blocks")
def total(X: Data, of_rows: Callable[[Data], Floats], sample_weight: Data = None) -> Floats:
    """The sum, and that of the weights."""
    values, weights = of_rows(X), as_weights(sample_weight)
    if weights is None:
        return np.array([values.sum(), len(values)])
    if len(weights) != len(values):
        raise ValueError(f"got {len(weights)} sample weights for {len(values)} rows")
    # The value of a row without weight may be infinite, as the loss of a fill value is.
    return np.array([np.where(weights == 0, 0, values) @ weights, weights.sum()])


def total_in_blocks(rows: Rows, call: Call) -> Floats:
    rows.attach(weights=call["sample_weight"])
    return rows.reduce(partial(_of_block, call["of_rows"]), added)


def _of_block(of_rows: Callable[[Data], Floats], block: Block) -> Floats:
    return total(block.X, of_rows, block.weights)
