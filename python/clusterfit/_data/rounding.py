"""How finely the values of each column were written down."""

import numpy as np

from .._types import Floats

#: All of so many distinct values do not end in a zero by chance.
_VALUES = 16
#: A column's largest values are sought among about this many rows.
_ROWS = 1024
_POWERS_OF_TEN = 10.0 ** np.arange(13)
_SINGLE = np.finfo(np.float32)


def rounding_steps(rows: Floats) -> Floats:
    """For each column, the step of its last decimal or of single precision; else 0.

    The largest values decide, since they are rounded most if significant digits were kept.
    """
    some = np.abs(rows[:: -(-len(rows) // _ROWS)])
    return np.array([_step(np.unique(column)[-_VALUES:]) for column in some.T])


def _step(values: Floats) -> float:
    if values[-1] > _SINGLE.max:
        return 0.0
    is_single = (values == values.astype(np.float32)).all()
    precision = float(_SINGLE.eps if is_single else np.finfo(float).eps)
    shifted = values * _POWERS_OF_TEN[:, None]
    is_whole = (np.abs(shifted - shifted.round()) <= precision * shifted).all(axis=1)
    decimal = 1 / _POWERS_OF_TEN[is_whole.argmax()] if is_whole.any() else 0
    return float(max(decimal, precision * values[-1]))
