"""The Euclidean distance after whitening by `VI`, the inverse of the covariance matrix."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from .._input.tables import check_finite
from .._results import saved_as
from .._types import Floats, Names
from .estimated import Estimated, deviations, variances
from .metrics import Metric
from .rounding import rounding_steps

#: At a unit diagonal, an eigenvalue this small is rounding: some columns determine another.
_SINGULAR = 1e-12
#: A given matrix may have come through single precision.
_NEGATIVE = -1e-6
#: A step of more than this share of its column's deviation is no rounding: the column holds counts
#: or flags.
_COARSEST_STEP = 0.25
#: A direction holds only rounding if its variance is at most this many times that of the rounding.
_ROUNDING_ALLOWED = 2
#: Ctrl-C is answered between blocks of so many multiplications, which take a few milliseconds.
_PRODUCTS_A_BLOCK = 2**24


@saved_as("mahalanobis_data", "metric n_columns names center whitening covariance steps")
@dataclass(frozen=True, eq=False)
class Mahalanobis(Estimated):
    #: Rows less this, times `whitening`, are compared. It keeps the digits of offset data.
    center: Floats
    whitening: Floats
    covariance: Floats
    #: What each column was rounded to, if the covariance comes from the rows.
    steps: Floats | None = None

    metrics: ClassVar = {"mahalanobis": ("VI",)}

    @classmethod
    def estimate(cls, metric: Metric, names: Names | None, rows: Floats, weights: Floats) -> Self:
        (n_rows, width), steps = rows.shape, None
        if (given := metric.options.get("VI")) is not None:
            if len(given) != width**2 or not np.isfinite(given).all():
                raise ValueError(f"VI must be a finite matrix of {width} x {width}")
            whitening, factor = (_root(given.reshape(width, width), power) for power in (1, -1))
            covariance = factor @ factor.T
        elif n_rows <= width:
            raise ValueError(f"mahalanobis needs more rows than its {width} columns, or VI")
        else:
            centred = deviations(rows, weights)
            variances(centred)  # It refuses those that leave the range of floats.
            covariance, steps = centred.T @ centred, rounding_steps(rows)
            whitening = _root(covariance, -1, steps)
        # Column by column, so that Ctrl-C is answered in between.
        middle = (n_rows - 1) // 2
        center = np.array([np.partition(column, middle)[middle] for column in rows.T])
        return cls(Metric(metric.name), width, names, center, whitening, covariance, steps)

    def select(self, columns: list[int]) -> Self:
        """With the covariances of those columns."""
        covariance = self.covariance[np.ix_(columns, columns)]
        steps = None if self.steps is None else self.steps[columns]
        return replace(
            super().select(columns),
            center=self.center[columns],
            whitening=_root(covariance, -1, steps),
            covariance=covariance,
            steps=steps,
        )

    def column_weights(self) -> Floats:
        return np.ones(self.n_columns)

    def converted(self, values: Floats, name: str) -> Floats:
        check_finite(values, self.names, name)
        largest = np.finfo(values.dtype).max
        whitened, height = np.empty_like(values), max(_PRODUCTS_A_BLOCK // self.n_columns**2, 1)
        for start in range(0, len(values), height):
            block = slice(start, start + height)
            with np.errstate(over="ignore", invalid="ignore"):
                # Unlike BLAS, `einsum` rounds a row alike wherever it stands in the table.
                rows = np.einsum("ij,jk->ik", values[block] - self.center, self.whitening)
            whitened[block] = np.nan_to_num(rows).clip(-largest, largest)
        return whitened


def _root(matrix: Floats, power: int, steps: Floats | None = None) -> Floats:
    """R, such that R Rᵀ is a symmetric matrix to the power 1, or its pseudo-inverse for -1.

    Directions that hold no more than the rounding of the columns to `steps` count for nothing. A
    total of other columns has such a direction, which whitening would make as wide as any other.
    """
    diagonal = np.abs(matrix.diagonal())
    scales = np.sqrt(np.where(diagonal > 0, diagonal, 1))
    values, vectors = np.linalg.eigh((matrix / 2 + matrix.T / 2) / scales / scales[:, None])
    if values[0] < _NEGATIVE:
        raise ValueError("VI must be positive semi-definite, as the inverse of a covariance is")
    kept = values > (_SINGULAR if power < 0 else 0)
    if steps is not None:
        fine = np.where(steps <= _COARSEST_STEP * scales, steps / scales, 0)
        # An error that is spread evenly over one step has a twelfth of its square as variance.
        kept &= values > _ROUNDING_ALLOWED * (fine**2 / 12) @ vectors**2
    root: Floats = (
        vectors * scales[:, None] ** power * kept * np.where(kept, values, 1) ** (power / 2)
    )
    return root
