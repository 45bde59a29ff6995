"""Which colour stands for which zone."""

from __future__ import annotations

from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np

from .._input.arrays import as_array
from .._input.containers import is_lazy
from .._input.labels import as_labels
from .._input.named_labels import NamedLabels
from .._results import RelabelledResult
from .._results.labelled import NO_CLUSTER
from .._types import Floats, Integers


class ZoneKey(NamedTuple):
    #: Those of the zones, in order.
    labels: list[Any]
    #: Those of cells that are in no zone.
    outside: tuple[Any, ...] = NO_CLUSTER

    @classmethod
    def of(cls, result: Any) -> ZoneKey:
        if isinstance(result, RelabelledResult):
            return cls(list(result.clusters), (*NO_CLUSTER, result.new_labels[0]))
        return cls(list(range(result.n_zones)))

    @classmethod
    def of_map(cls, labels: Any) -> ZoneKey:
        """Numbers that are missing keep their colours, unless most are."""
        found = as_labels(np.asanyarray(as_map(labels)).ravel())
        names = np.unique(found.codes) if found.names is None else found.names
        zones = [label for label in names.tolist() if label not in NO_CLUSTER]
        if found.names is None and zones and 0 <= zones[0] <= zones[-1] < 2 * len(zones) + 10:
            zones = list(range(zones[-1] + 1))
        return cls(zones or [0])

    @property
    def colors(self) -> Floats:
        """Zones are numbered by their norm, so their colours rise too, also in grey print."""
        return plt.get_cmap("viridis")(np.linspace(0, 1, len(self.labels)))

    def places(self, labels: Any) -> Integers:
        """The place of each label among the zones, or -1."""
        places = dict.fromkeys(self.outside, -1) | {zone: at for at, zone in enumerate(self.labels)}
        distinct, codes = np.unique(np.asarray(labels), return_inverse=True)
        if unknown := [label for label in distinct.tolist() if label not in places]:
            raise ValueError(f"the map has the zone {unknown[0]!r}, which the result has not")
        found = np.array([places[label] for label in distinct.tolist()], np.intp)
        return found[codes].reshape(np.shape(labels))


def as_map(labels: Any) -> Any:
    """Integers or names, in the shape of the grid."""
    array = labels
    if not (is_lazy(labels) or isinstance(labels, NamedLabels)):
        array = np.ma.filled(as_array(labels, "labels"), -1)
    if array.dtype.kind not in "iuUO":
        raise TypeError(f"a map of zones holds integers or names, not {array.dtype}")
    return array
