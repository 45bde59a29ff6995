"""The Euclidean distance after whitening by `VI`, the inverse of the covariance matrix."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from .._input.tables import check_finite
from .._results import saved_as
from .._types import Floats, Names
from .estimated import Estimated, deviations, variances
from .metrics import Metric

#: At a unit diagonal, an eigenvalue this small is rounding: some columns determine another.
_SINGULAR = 1e-12
#: A given matrix may have come through single precision.
_NEGATIVE = -1e-6


@saved_as("mahalanobis_data", "metric n_columns names center whitening covariance")
@dataclass(frozen=True, eq=False)
class Mahalanobis(Estimated):
    #: Rows less this, times `whitening`, are compared. It keeps the digits of offset data.
    center: Floats
    whitening: Floats
    covariance: Floats

    metrics: ClassVar = {"mahalanobis": ("VI",)}

    @classmethod
    def estimate(cls, metric: Metric, names: Names | None, rows: Floats, weights: Floats) -> Self:
        n_rows, width = rows.shape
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
            covariance = centred.T @ centred
            whitening = _root(covariance, -1)
        center = np.quantile(rows, 0.5, axis=0, method="lower")
        return cls(Metric(metric.name), width, names, center, whitening, covariance)

    def select(self, columns: list[int]) -> Self:
        """With the covariances of those columns."""
        covariance = self.covariance[np.ix_(columns, columns)]
        return replace(
            super().select(columns),
            center=self.center[columns],
            whitening=_root(covariance, -1),
            covariance=covariance,
        )

    def column_weights(self) -> Floats:
        return np.ones(self.n_columns)

    def converted(self, values: Floats, name: str) -> Floats:
        check_finite(values, self.names, name)
        largest = np.finfo(values.dtype).max
        with np.errstate(over="ignore", invalid="ignore"):
            # Unlike BLAS, `einsum` rounds a row alike wherever it stands, so equal rows stay equal.
            rows = np.einsum("ij,jk->ik", values - self.center, self.whitening)
        whitened: Floats = np.nan_to_num(rows).clip(-largest, largest).astype(values.dtype)
        return whitened


def _root(matrix: Floats, power: int) -> Floats:
    """R, such that R Rᵀ is a symmetric matrix to the power 1, or its pseudo-inverse for -1."""
    diagonal = np.abs(matrix.diagonal())
    scales = np.sqrt(np.where(diagonal > 0, diagonal, 1))
    values, vectors = np.linalg.eigh((matrix / 2 + matrix.T / 2) / scales / scales[:, None])
    if values[0] < _NEGATIVE:
        raise ValueError("VI must be positive semi-definite, as the inverse of a covariance is")
    kept = values > (_SINGULAR if power < 0 else 0)
    root: Floats = (
        vectors * scales[:, None] ** power * kept * np.where(kept, values, 1) ** (power / 2)
    )
    return root
