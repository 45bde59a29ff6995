"""The default vote."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from .. import _thresholds as thresholds
from .._cluster.paths import Fit, Model
from .._data import Dataset, Reference
from .._errors import RowError
from .._prepare import Coordinates, Sample, goes_by_columns
from .._prepare.outliers import inliers
from .._types import Booleans, Floats, Integers
from .._workers import Workers
from .cloud import Cloud
from .columns import ColumnSearch
from .fits import Scored
from .projection import Projection
from .redundant import drop_redundant
from .result import VoteResult, some_silhouettes
from .settings import Settings
from .shortlist import only_offered, shortlist
from .subsets import Subsets
from .table import Table, other_subsets
from .trial import Trial


def robust_vote(
    data: Dataset,
    weights: Floats | None,
    subsets: Subsets,
    counts: tuple[int, ...] | None,
    settings: Settings,
    workers: Workers,
) -> VoteResult:
    size = max(thresholds.SAMPLE_ROWS, thresholds.ROWS_PER_CLUSTER * max(counts or [0]))
    with workers.bar() as advance:
        while True:
            # 1. Prepare: sample independent rows, clip outliers, scale, and drop useless columns.
            sample = Sample.of(data, weights, size, settings.seed)
            sampled = data.take(sample.scored[sample.rows])
            projection = Projection.fit(data, settings.scale, weights, sampled)
            # 2 to 4. Choose columns. On each subset that is tried, the families propose clusters,
            # and those without a valley between them are joined.
            trial, others, dropped = _choose_columns(
                data, sampled, sample, projection, subsets, workers, advance
            )
            n_found = trial.ranking[0].n_clusters if trial.has_structure else 1
            if (
                len(sample.rows) < size
                or n_found * thresholds.ROWS_PER_CLUSTER <= size
                or size > thresholds.SCORED_ROWS
            ):
                break
            size *= 4

        # 5. Tally, among the best candidates of each family and one for each count on offer.
        names, projection = projection.names, projection.select(list(trial.subset))
        scored = _scored(data.take(sample.scored), sample, projection, trial)
        entries = shortlist(trial, scored, counts, settings)
        table = Table(entries, trial, scored, settings, names)
        natural = trial.ranking[0].n_clusters if trial.has_structure else 1
        if any(not entry.left_out for entry in entries):
            natural = table.tally(entries, {})[0].n_clusters
        entries = only_offered(entries, counts, natural)
        lost = other_subsets(
            trial.subset, others, subsets, counts or tuple(entry.n_clusters for entry in entries)
        )
        winner, columns = table.tally(
            entries, lost, scored.data.n_rows / data.n_rows if weights is None else 1
        )
        assert winner.fit is not None

        # 6. Label all rows by the winner's model.
        labels, model = _label_all(data, weights, projection, winner.fit, settings)

    members = projection.members(data, labels, weights)
    numbers = _numbers_by_size(labels, weights, winner.n_clusters)
    n_counted = data.n_rows if weights is None else np.count_nonzero(weights)
    return VoteResult(
        features=columns["features"][0],
        n_clusters=winner.n_clusters,
        labels=numbers[labels],
        table=columns,
        dropped={names[column]: reason for column, reason in dropped.items()},
        structure_found=trial.has_structure,
        method="robust",
        search="stepwise" if subsets.listed is None and subsets.count() > 1 else "exhaustive",
        scored_rows=data.n_rows if len(sample.scored) >= n_counted else len(sample.scored),
        _projection=projection.narrowed(model, members),
        _model=model,
        _numbers=numbers,
        _novelty=members,
        _silhouettes=some_silhouettes(scored.data, numbers[winner.fit.labels], sample.weights),
        _natural=natural,
        _is_limited=counts is not None,
        _spans_decades=projection.spans_decades(sampled),
    )


def _choose_columns(
    data: Dataset,
    sampled: Dataset,
    sample: Sample,
    projection: Projection,
    subsets: Subsets,
    workers: Workers,
    advance: Callable[[int], object],
) -> tuple[Trial, list[Trial], dict[int, str]]:
    """The trial of the chosen columns, those of other subsets, and the dropped columns."""
    trials: list[Trial] = []
    dropped: dict[int, str] = {}
    if sampled.is_table and (goes_by_columns(data) or subsets.count() > 1):
        converted = projection.apply(sampled)
        cloud = Cloud(Coordinates.of_columns(converted, sample, projection.far_cells(sampled)))
        subsets, dropped = drop_redundant(converted, sample.row_numbers, subsets, projection.names)
        search = ColumnSearch(cloud, subsets, workers, advance)
        best = search.run()
        trials = [
            best,
            *(
                trial
                for trial in search.trials.values()
                if trial is not best and trial.subset in subsets
            ),
        ]
        if goes_by_columns(data):
            return best, trials[1:], dropped

    # Here the columns only suggest subsets. The valleys must show under the metric itself.
    options = [trial.subset for trial in trials] or list(subsets)
    for subset in options:
        chosen = projection.select(list(subset))
        # Under cosine, a row can be all zero in one subset: try the next, and raise on the last.
        with suppress(*([] if subset is options[-1] else [RowError])):
            if data.kind.metric.function is None:
                _ = chosen.apply(data).source
            kept = sample if len(subset) == data.kind.n_columns else sample._replace(row_numbers=[])
            best = Trial(Cloud(Coordinates.of(chosen.apply(sampled), kept)), subset, None)
            break
    return best, [trial for trial in trials if trial.subset != best.subset], dropped


def _scored(data: Dataset, sample: Sample, projection: Projection, trial: Trial) -> Scored:
    rows, weights = sample.rows[trial.landscape.axes.rows], sample.weights
    is_inlier = _inliers(data, projection)
    is_inlier[np.setdiff1d(sample.rows, rows)] = False
    return Scored(
        projection.apply(data),
        weights,
        _inlier_weights(is_inlier, weights),
        trial.landscape.axes,
        rows,
    )


def _inliers(data: Dataset, projection: Projection) -> Booleans:
    far = projection.far_cells(data)
    return np.ones(data.n_rows, bool) if far is None else inliers(far)


def _inlier_weights(is_inlier: Booleans, weights: Floats | None) -> Floats | None:
    return weights if is_inlier.all() else is_inlier * (1.0 if weights is None else weights)


def _label_all(
    data: Dataset, weights: Floats | None, projection: Projection, fit: Fit, settings: Settings
) -> tuple[Integers, Model]:
    if len(fit.labels) == data.n_rows:
        return fit.labels, fit.model
    converted, model = projection.apply(data), fit.model
    if isinstance(model, Reference) and projection.limits is not None:
        model = settings.clusterer.refit(
            converted, model, weights=_inlier_weights(_inliers(data, projection), weights)
        )
    return model.label(converted.values), model


def _numbers_by_size(labels: Integers, weights: Floats | None, n_clusters: int) -> Integers:
    """From the largest cluster down. Equal ones go by their first rows."""
    firsts = np.full(n_clusters, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    return np.argsort(np.lexsort((firsts, -np.bincount(labels, weights, minlength=n_clusters))))
