"""A fitted Gaussian mixture."""

from dataclasses import dataclass

import numpy as np

from .. import _core as core
from .._data import Scaling
from .._results import saved_as
from .._types import Floats, Integers
from .._valleys.coordinates import Axes

#: Rows are labelled in blocks of about so many values, which stay in the cache.
_BLOCK = 2**18


@saved_as("mixture_model", "coefficients clusters", scaling="axes.scaling", basis="axes.basis")
@dataclass(frozen=True, eq=False)
class Mixture:
    axes: Axes
    #: Of each component's log-density, as the core has them.
    coefficients: Floats
    #: The cluster of each component.
    clusters: Integers

    @classmethod
    def _from_saved(
        cls, coefficients: Floats, clusters: Integers, scaling: Scaling, basis: Floats | None
    ) -> "Mixture":
        return cls(Axes(scaling, basis), coefficients, clusters)

    def label(self, values: Floats) -> Integers:
        """The cluster of each row's most likely component."""
        labels, step = np.empty(len(values), np.intp), max(_BLOCK // values.shape[1], 1)
        for start in range(0, len(values), step):
            block = self.axes.apply(values[start : start + step])
            components = core.most_likely(
                block.ravel("F"), self.coefficients, n_columns=block.shape[1]
            )
            labels[start : start + step] = self.clusters[components]
        return labels
