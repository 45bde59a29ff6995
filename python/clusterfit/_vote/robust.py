"""The default vote."""

from __future__ import annotations

import numpy as np

from .. import _thresholds as thresholds
from .._data import Dataset
from .._prepare import Sample
from .._types import Floats, Integers
from .._workers import Workers
from .choice import choose_columns
from .fits import Scored, label_all
from .projection import Projection
from .result import VoteResult, some_silhouettes
from .settings import Settings
from .shortlist import only_offered, other_subsets, shortlist
from .subsets import Subsets
from .table import Table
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
            # 1. Prepare: sample independent rows, clip outliers, and scale.
            sample = Sample.of(data, weights, size, settings.seed)
            sampled = data.take(sample.scored[sample.rows])
            usual = None if sample.are_points else sampled
            projection = Projection.fit(data, settings.scale, weights, usual)
            # 2 to 4. Choose columns. On each subset that is tried, the families propose clusters,
            # and those without a valley between them are joined.
            trial, others, dropped = choose_columns(
                data, sampled, sample, projection, subsets, workers, advance
            )
            if not _needs_more_rows(trial, len(sample.rows), size):
                break
            size *= 4

        # 5. Tally, among the best candidates of the families and one for each count on offer.
        names, projection = projection.names, projection.select(list(trial.subset))
        scored = Scored.of(data.take(sample.scored), sample, projection, trial.landscape.axes)
        entries = shortlist(trial, scored, counts, settings)
        share = scored.data.n_rows / data.n_rows if weights is None else 1
        table = Table(entries, trial, scored, settings, names, share)
        is_decided = any(not entry.left_out for entry in entries)
        natural = table.tally(entries)[0].n_clusters if is_decided else trial.n_clusters
        entries = only_offered(entries, counts, natural)
        offered = counts or tuple(entry.n_clusters for entry in entries)
        winner, columns = table.tally(entries + other_subsets(trial, others, subsets, offered))
        assert winner.fit is not None

        # 6. Label all rows by the winner's model.
        labels, model = label_all(data, weights, projection, winner.fit, settings.clusterer)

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


def _needs_more_rows(trial: Trial, n_sampled: int, size: int) -> bool:
    """Whether the winner, or the most distinct candidate, has so many clusters that a larger sample
    may show more."""
    if not (trial.has_structure and n_sampled >= size and size <= thresholds.SCORED_ROWS):
        return False
    most_distinct = max(trial.ranking, key=lambda candidate: candidate.borders.distinctness)
    return max(trial.n_clusters, most_distinct.n_clusters) * thresholds.ROWS_PER_CLUSTER > size


def _numbers_by_size(labels: Integers, weights: Floats | None, n_clusters: int) -> Integers:
    """From the largest cluster down. Equal ones go by their first rows."""
    firsts = np.full(n_clusters, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    return np.argsort(np.lexsort((firsts, -np.bincount(labels, weights, minlength=n_clusters))))
