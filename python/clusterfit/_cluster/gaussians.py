"""The parameters of a fitted Gaussian mixture, as the core computes with them."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from .. import _core as core
from .._results import saved_as
from .._types import Booleans, Floats


@saved_as("gaussians", "covariance centers units constant weights means covariances")
@dataclass(frozen=True, eq=False)
class Gaussians:
    """Components on the columns `(X - centers) / units`. In the caller's own units, the variances
    of very large or very small values would overflow or vanish."""

    covariance: str
    centers: Floats
    units: Floats
    #: The columns that had one value in all fitted rows.
    constant: Booleans
    weights: Floats
    #: Flat, one component after the other.
    means: Floats
    #: Flat: the lower triangle of each matrix, row by row, or else a variance for each column.
    covariances: Floats

    @cached_property
    def ready(self) -> core.Gaussians:
        """With the covariances factorised, which takes longer than labelling a few rows."""
        return core.Gaussians(**{field.name: getattr(self, field.name) for field in fields(self)})

    def original_means(self) -> Floats:
        """Components by columns, in the caller's units."""
        return self.ready.means().reshape(len(self.weights), -1)

    def original_covariances(self) -> Floats:
        """In the caller's units, and in scikit-learn's shapes."""
        shape = covariance_shape(self.covariance, len(self.weights), len(self.centers))
        return self.ready.covariances().reshape(shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return Gaussians, tuple(getattr(self, field.name) for field in fields(self))


def covariance_shape(covariance: str, n_clusters: int, n_columns: int) -> tuple[int, ...]:
    return {
        "full": (n_clusters, n_columns, n_columns),
        "tied": (n_columns, n_columns),
        "diag": (n_clusters, n_columns),
        "spherical": (n_clusters,),
    }[covariance]
