"""From the sampled rows to the trial of the chosen columns, for each kind of data."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from .._data import Dataset
from .._errors import RowError
from .._prepare import Coordinates, Sample, goes_by_columns
from .._types import Floats, Scale
from .._workers import Workers
from .cloud import Cloud
from .columns import ColumnSearch
from .projection import Projection
from .redundant import drop_redundant
from .subsets import Subset, Subsets
from .trial import Trial


class Choice(NamedTuple):
    sample: Sample
    #: Of all columns.
    projection: Projection
    trial: Trial
    #: The trials of the allowed subsets that lost.
    others: list[Trial]
    #: The columns that were left out from the start, with the reasons.
    dropped: dict[int, str]


def choose_columns(
    data: Dataset,
    weights: Floats | None,
    sample: Sample,
    scale: Scale,
    subsets: Subsets,
    workers: Workers,
    advance: Callable[[int], object],
) -> Choice:
    sampled = sample.take(data)
    # A few separate points have no outliers to clip.
    projection = Projection.fit(data, scale, weights, None if sample.are_points else sampled)
    if not goes_by_columns(data) and subsets.count() == 1:
        only = _under_the_metric(data, sampled, sample, projection, list(subsets))
        return Choice(sample, projection, only, [], {})
    converted = projection.apply(sampled)
    cloud = Cloud(Coordinates.of_columns(converted, sample, projection.far_cells(sampled)))
    subsets, dropped = drop_redundant(converted, sample.row_numbers, subsets, projection.names)
    search = ColumnSearch(cloud, subsets, workers, advance)
    best = search.run()
    tried = [trial for trial in search.trials.values() if trial.subset in subsets]
    if not goes_by_columns(data):
        # Here the columns only suggest subsets. The valleys must show under the metric itself.
        options = [best.subset, *(trial.subset for trial in tried)]
        best = _under_the_metric(data, sampled, sample, projection, options)
    others = [trial for trial in tried if trial.subset != best.subset]
    return Choice(sample, projection, best, others, dropped)


def _under_the_metric(
    data: Dataset, sampled: Dataset, sample: Sample, projection: Projection, options: list[Subset]
) -> Trial:
    """The trial of the first subset on which the metric takes all rows. Under cosine, for instance,
    a row may be all zero in some columns."""

    def trial_of(subset: Subset) -> Trial:
        chosen = projection.select(list(subset))
        if data.kind.metric.function is None:
            # This checks the rows, and raises for one that the metric does not take.
            _ = chosen.apply(data).source
        kept = sample if len(subset) == data.kind.n_columns else sample._replace(row_numbers=[])
        return Trial(Cloud(Coordinates.of(chosen.apply(sampled), kept)), subset, None)

    for subset in options[:-1]:
        with suppress(RowError):
            return trial_of(subset)
    return trial_of(options[-1])
