"""The default vote."""

from __future__ import annotations

import numpy as np

from .. import _thresholds as thresholds
from .._data import Dataset
from .._prepare import Sample, sample_size
from .._types import Floats, Integers
from .._workers import Workers
from .candidates import most_distinct
from .choice import Choice, choose_columns
from .fits import Scored, label_all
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
    with workers.bar() as advance:

        def search(sample: Sample) -> Choice:
            return choose_columns(data, weights, sample, settings.scale, subsets, workers, advance)

        size = sample_size(max(counts or [0]))
        # 1. Sample the rows.
        # 2. Choose the columns. On each subset that is tried, the families propose clusters, and
        #    those without a valley between them are joined.
        choice = search(Sample.of(data, weights, size, settings.seed))
        while _needs_more_rows(choice, size):
            size *= 4
            choice = search(Sample.of(data, weights, size, settings.seed))
        if sample := choice.sample.without_weights():
            unweighted = search(sample)
            choice = unweighted if _has_more_islands(unweighted.trial, choice.trial) else choice
        sample, projection, trial, others, dropped = choice

        # 3. Tally, among the best candidates of the families and one for each count on offer.
        names, projection = projection.names, projection.select(list(trial.subset))
        scored = Scored.of(data.take(sample.scored), sample, projection, trial.landscape.axes)
        entries = shortlist(trial, scored, counts, settings)
        scored_share = scored.data.n_rows / data.n_rows if weights is None else 1
        table = Table(entries, trial, scored, settings, names, scored_share)
        # The natural count is the one that wins before `counts` limits the choice.
        any_eligible = any(not entry.left_out for entry in entries)
        natural = table.tally(entries)[0].n_clusters if any_eligible else trial.n_clusters
        entries = only_offered(entries, counts, natural)
        offered = counts or tuple(entry.n_clusters for entry in entries)
        winner, columns = table.tally(entries + other_subsets(trial, others, subsets, offered))
        assert winner.fit is not None

        # 4. Label all rows by the winner's model.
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
        _spans_decades=projection.spans_decades(sample.take(data)),
    )


def _needs_more_rows(choice: Choice, size: int) -> bool:
    """Whether the winner, or the most distinct candidate, has so many clusters that a larger sample
    may show more."""
    trial, is_full = choice.trial, len(choice.sample.rows) >= size
    if not (trial.has_structure and is_full and size <= thresholds.SCORED_ROWS):
        return False
    return sample_size(max(trial.n_clusters, most_distinct(trial.ranking).n_clusters)) > size


def _has_more_islands(unweighted: Trial, weighted: Trial) -> bool:
    """Whether light groups got too few rows to show beside heavy ones. Weights can fill a valley
    but not a void, so only clusters that hardly any link joins count."""
    has_more = unweighted.n_clusters > weighted.n_clusters
    return has_more and unweighted.ranking[0].cut <= thresholds.STRAY_SHARE


def _numbers_by_size(labels: Integers, weights: Floats | None, n_clusters: int) -> Integers:
    """From the largest cluster down. Equal ones go by their first rows."""
    firsts = np.full(n_clusters, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    return np.argsort(np.lexsort((firsts, -np.bincount(labels, weights, minlength=n_clusters))))
