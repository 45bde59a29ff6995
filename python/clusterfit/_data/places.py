"""Latitudes and longitudes, whose columns may come in either order if they are named."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .. import _core as core
from .._input.tables import as_table
from .._results import saved_as
from .._types import Data, Floats, Integers, Names
from .metrics import Metric
from .numeric import Numeric

#: The words of a name such as "pickup_lon" or "decimalLongitude".
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LATITUDE = {"lat", "lats"}
_LONGITUDE = {"lon", "lons", "lng", "long"}


@saved_as("place_data", "metric n_columns names")
@dataclass(frozen=True, eq=False)
class Places(Numeric):
    """Rows keep the order of the fit's columns, and are turned around on their way to the core."""

    @classmethod
    def accepts(cls, data: Data, metric: Metric) -> bool:
        return metric.name == "haversine"

    def read(self, data: Data, name: str = "X") -> Floats:
        values, names = as_table(data, name, self.names, self.n_columns)
        self.check_width(values.shape[1], name)
        return values[:, ::-1].copy() if self.names is None and _is_reversed(names) else values

    def source(
        self, values: Floats, others: Floats | None = None, purpose: str = "any"
    ) -> core.Source:
        others = None if others is None else self._ordered(others)
        return self._plain().source(self._ordered(values), others, purpose)

    def distances(self, values: Floats, kept: Floats) -> Floats:
        return self._plain().distances(self._ordered(values), self._ordered(kept))

    def labeller(self, kept: Floats) -> Callable[[Floats], Integers]:
        label = self._plain().labeller(self._ordered(kept))
        return lambda values: label(self._ordered(values))

    def _ordered(self, values: Floats) -> Floats:
        return values[:, ::-1].copy() if _is_reversed(self.names) else values

    def _plain(self) -> Numeric:
        names = self.names and (self.names[::-1] if _is_reversed(self.names) else self.names)
        return Numeric(self.metric, self.n_columns, names)


def _is_reversed(names: Names | None) -> bool:
    """Whether the names say that the longitude comes first."""
    return names is not None and len(names) == 2 and _eastness(names[0]) > _eastness(names[1])


def _eastness(name: object) -> int:
    """1 for the name of a longitude, -1 for that of a latitude, and 0 if it does not say."""
    words, text = {word.lower() for word in _WORD.findall(str(name))}, str(name).lower()
    is_longitude = "longitude" in text or bool(words & _LONGITUDE)
    return is_longitude - ("latitude" in text or bool(words & _LATITUDE))
