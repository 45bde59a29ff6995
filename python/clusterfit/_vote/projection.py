"""Takes data to the winner's columns, clipped and scaled."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _thresholds as thresholds
from .._cluster.paths import Model, NearestMember
from .._data import Dataset, Kind, Reference, Scaling
from .._data.kind import Values
from .._data.mixed import Mixed
from .._data.scaling import asinh, asinh_width
from .._input.tables import check_finite
from .._novelty import Members, keep_members
from .._prepare.coordinates import goes_by_columns, limits_of_quantities
from .._results import saved_as
from .._types import Booleans, Data, Floats, Integers, Names, Scale


@saved_as("preparation", "columns limits scaling", data="whole", fill_values="typical")
@dataclass(frozen=True, eq=False)
class Projection:
    #: How the data of the vote was read.
    whole: Kind
    columns: list[int]
    #: The lowest and the highest values, to which any beyond are clipped.
    limits: tuple[Floats, Floats] | None = None
    scaling: Scaling | None = None
    #: In a table with gaps: what stands in for a row that has no value in these columns.
    typical: Floats | None = None

    @classmethod
    def fit(
        cls, data: Dataset, scale: Scale, weights: Floats | None, sample: Dataset | None
    ) -> Projection:
        """Of all columns. Values that are far from those of `sample` are clipped."""
        kind, values = data.kind, data.values
        plain = cls(kind, list(range(kind.n_columns)))
        if not data.is_table:
            if scale is not None:
                raise ValueError(
                    f"{type(kind).__name__.lower()} data has no columns to scale; pass scale=None"
                )
            return plain
        if not kind.is_numeric:
            return plain if sample is None else plain._with_ranges_of(sample)
        check_finite(values, kind.names)
        if not kind.is_scalable:
            if scale not in ("standard", None):
                raise ValueError(
                    f"the metric {kind.metric.name} takes the columns as they are; pass scale=None"
                )
            scale = None
        if sample is None:
            return replace(plain, scaling=Scaling.fit(values, scale, kind.names, weights))
        # One row shows which columns have their logarithms taken.
        clipping = replace(plain, scaling=Scaling.fit(values[:1], scale, kind.names))
        clipping = replace(clipping, limits=clipping._limits_of(sample))
        scaling = Scaling.fit(clipping._clipped(values), scale, kind.names, weights)
        # Under other metrics, clipping one value would change what the row is like.
        return replace(clipping if goes_by_columns(data) else plain, scaling=scaling)

    def select(self, columns: list[int]) -> Projection:
        if len(columns) == self.whole.n_columns:
            return self
        limits = self.limits and (self.limits[0][columns], self.limits[1][columns])
        typical = None if self.typical is None else self.typical[columns]
        return Projection(
            self.whole, columns, limits, self.scaling and self.scaling.select(columns), typical
        )

    @property
    def names(self) -> Names:
        """The name, or else the number, of each of its columns."""
        names = self.whole.names
        return tuple(self.columns if names is None else (names[column] for column in self.columns))

    def narrowed(self, kept: Model, members: Members) -> Projection:
        """With no more of the vote's data, such as its texts, than comparing with `kept` needs."""
        kept = kept.members if isinstance(kept, NearestMember) else kept
        if not isinstance(kept, Reference):
            return self
        if not self.whole.has_columns:
            return replace(self, whole=kept.kind)
        if not isinstance(self.whole, Mixed):
            return self
        kinds: list[Any] = [kept.kind, members.reference.kind]
        return replace(self, whole=self.whole.with_levels_of(self.columns, *kinds))

    def members(self, data: Dataset, labels: Integers, weights: Floats | None) -> Members:
        """What tells novel rows. Their far values are kept, as those of new rows will be."""
        return keep_members(replace(self, limits=None).apply(data), labels, weights)

    def read(self, X: Data) -> Values:
        """The columns of later data, converted."""
        kind = self.whole
        values = kind.read(X) if self._has_all_columns else kind.read_columns(X, self.columns)
        if kind.is_numeric and isinstance(values, np.ndarray):
            check_finite(values, self.names)
        return self._convert(values)

    def apply(self, data: Dataset) -> Dataset:
        """The columns of the vote's own data, converted."""
        data = data if self._has_all_columns else data.select(self.columns)
        if self.limits is None and self.scaling is None:
            return data
        return Dataset(data.kind, self._convert(data.values))

    def far_cells(self, data: Dataset) -> Booleans | None:
        """Those that `apply` clips or fills, if it does so at all."""
        if self.limits is None:
            return None
        values = data.values if self._has_all_columns else data.values[:, self.columns]
        far: Booleans = (values < self.limits[0]) | (values > self.limits[1])
        return far if self.typical is None else far | np.isnan(values).all(axis=1, keepdims=True)

    def spans_decades(self, sample: Dataset) -> bool:
        """Whether some column is positive, is not logged yet, and has a top tenth that is a hundred
        times its bottom tenth. Groups of its small values then look like one."""
        if not (goes_by_columns(sample) and sample.kind.is_scalable):
            return False
        stretched = [] if self.scaling is None else list(dict(self.scaling.asinh_widths))
        columns = np.delete(self.columns, self._logged + stretched)[: thresholds.LEADING_AXES]
        ordered = np.sort(sample.values[:, columns], axis=0)
        low, high = ordered[len(ordered) // 10], ordered[-1 - len(ordered) // 10]
        return bool(np.any((ordered[0] > 0) & (high / 100 > low)))

    @property
    def changes_nothing(self) -> bool:
        return self._has_all_columns and self.limits is None and self.scaling is None

    @property
    def _has_all_columns(self) -> bool:
        return len(self.columns) == self.whole.n_columns

    @property
    def _logged(self) -> list[int]:
        return [] if self.scaling is None else [position for position, _ in self.scaling.logged]

    def _convert(self, values: Values) -> Values:
        values = self._clipped(values)
        if self.typical is not None and not self._has_all_columns:
            values[np.isnan(values).all(axis=1)] = self.typical
        return values if self.scaling is None else self.scaling.apply(values)

    def _clipped(self, values: Values) -> Values:
        if self.limits is None:
            return values
        clipped = values.clip(*self.limits)
        for column in self._logged:
            # What has no logarithm stays, for the scaling to refuse.
            np.copyto(clipped[:, column], values[:, column], where=values[:, column] <= 0)
        return clipped

    def _limits_of(self, sample: Dataset) -> tuple[Floats, Floats]:
        values, logged = sample.values.copy(), self._logged
        values[:, logged] = np.log(np.where(values[:, logged] > 0, values[:, logged], np.nan))
        stretched = () if self.scaling is None else self.scaling.asinh_widths
        widths = {column: asinh_width(values[:, column]) for column, _ in stretched}
        for column, width in widths.items():
            values[:, column] = asinh(values[:, column], width)
        low, high = limits_of_quantities(Dataset(sample.kind, values))
        with np.errstate(over="ignore"):
            low[logged], high[logged] = np.exp(low[logged]), np.exp(high[logged])
            for column, width in widths.items():
                low[column], high[column] = width * np.sinh([low[column], high[column]])
        return low, high

    def _with_ranges_of(self, sample: Dataset) -> Projection:
        """Mixed columns come divided by their range, most of which a far value takes up."""
        low, high = limits_of_quantities(sample)
        ranges = np.minimum(high, 1).astype(np.float64) - np.maximum(low, 0)
        count = len(ranges)
        scaling = Scaling(
            np.zeros(count, np.intp), np.zeros(count), np.where(ranges > 0, ranges, 1)
        )
        typical = np.array(list(map(_typical, sample.values.T, sample.kind.categorical())))
        return replace(self, limits=(low, high), scaling=scaling, typical=typical)


def _typical(column: Floats, is_categorical: bool) -> float:
    levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if not len(levels):
        return np.nan
    middle = counts.cumsum().searchsorted(counts.sum() / 2)
    return float(levels[counts.argmax() if is_categorical else middle])
