"""The default vote: only clusters with a valley between them stand."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._cluster.registry import Fit, Model
from .._data import Dataset
from .._errors import RowError
from .._types import Floats, Integers
from .._valleys.coordinates import Coordinates, goes_by_columns, is_table, ordinary_rows
from .._workers import Workers
from .candidates import USUAL_CLUSTERS, Judge
from .cloud import Cloud
from .explorer import Explorer, Findings, look
from .finalists import Final, without_outliers
from .mixture import Mixture
from .projection import Projection
from .redundant import drop_redundant
from .result import VoteResult, some_silhouettes
from .rows import Rows, choose_rows
from .search import search
from .settings import Settings
from .shortlist import shortlist
from .subsets import Subset, Subsets
from .tally import tally


def robust_vote(
    data: Dataset,
    weights: Floats | None,
    subsets: Subsets,
    counts: tuple[int, ...],
    settings: Settings,
    workers: Workers,
) -> VoteResult:
    has_choice, ranked = subsets.count() > 1, []
    dropped: dict[int, str] = {}
    with workers.bar() as advance:
        rows = choose_rows(data, weights, max(counts), settings.seed)
        sample = rows.scored.take(rows.sample) if is_table(data) else None
        projection = Projection.fit(data, settings.scale, weights, sample)
        names = projection.names
        if sample is not None and (has_choice or goes_by_columns(data)):
            converted = projection.apply(sample)
            if has_choice:
                subsets, dropped = drop_redundant(converted, subsets, names)
            cloud = Cloud.fit(
                Coordinates.of_columns(converted, projection.far_cells(sample)),
                for_subsets=subsets.smallest < data.kind.n_columns,
            )
            n_choices = len(subsets.columns) if subsets.listed is None else 0
            ranked = search(Explorer(cloud, max(counts), n_choices, workers, advance), subsets)
        if goes_by_columns(data):
            final = _final_by_columns(rows, projection, cloud, ranked[0], settings)
        else:
            options = [findings.subset for findings in ranked] or list(subsets)
            final = _final_by_distances(data, rows, projection, options, max(counts), settings)
        finalists = final.finalists(counts, advance)
        scores, has_structure = shortlist(final, finalists, ranked, subsets)
        if weights is None and (share := rows.scored.n_rows / data.n_rows) < 1:
            smallest = (scores.smallest_cluster / share).round().astype(np.intp)
            scores = replace(scores, loss=scores.loss / share, smallest_cluster=smallest)
        position, table = tally(scores, settings, names)
        n_clusters = int(scores.n_clusters[position])
        winner, projection = finalists[n_clusters], projection.select(list(final.findings.subset))
        assert not isinstance(winner, str)
        labels, model = _label_all(data, weights, projection, winner.fit, settings)

    members = projection.members(data, labels, weights)
    numbers = _numbers_by_size(labels, weights, n_clusters)
    return VoteResult(
        features=table["features"][0],
        n_clusters=n_clusters,
        labels=numbers[labels],
        table=table,
        dropped={names[column]: reason for column, reason in dropped.items()},
        structure_found=has_structure,
        method="robust",
        search="stepwise" if subsets.listed is None and subsets.count() > 1 else "exhaustive",
        scored_rows=data.n_rows if rows.are_all else rows.scored.n_rows,
        _projection=projection.narrowed(model, members),
        _model=model,
        _numbers=numbers,
        _novelty=members,
        _silhouettes=some_silhouettes(final.data, numbers[winner.fit.labels], final.weights),
    )


def _final_by_columns(
    rows: Rows, projection: Projection, cloud: Cloud, findings: Findings, settings: Settings
) -> Final:
    columns = list(findings.subset)
    projection, judge = projection.select(columns), Judge.of(cloud.select(columns))
    data, far = projection.apply(rows.scored), projection.far_cells(rows.scored)
    assert far is not None
    return Final(data, rows.weights, ordinary_rows(far), rows.sample, judge, findings, settings)


def _final_by_distances(
    whole: Dataset,
    rows: Rows,
    projection: Projection,
    options: list[Subset],
    most_clusters: int,
    settings: Settings,
) -> Final:
    """The columns only suggest subsets here. The valleys must show in the metric's distances."""
    for subset in options:
        chosen = projection.select(list(subset))
        data = chosen.apply(rows.scored)
        try:
            # All rows must be valid, and an error must name the row by the user's number.
            if rows.scored is not whole and whole.kind.metric.function is None:
                _ = chosen.apply(whole).source
            coordinates, ordinary = Coordinates.of_sample(data, rows.sample)
            break
        except RowError:
            # Some rows have no direction in some subsets only.
            if subset is options[-1]:
                raise
    cloud = Cloud.fit(coordinates)
    (findings,) = look([(subset, cloud)], max(most_clusters, USUAL_CLUSTERS))
    return Final(data, rows.weights, ordinary, rows.sample, Judge.of(cloud), findings, settings)


def _label_all(
    data: Dataset, weights: Floats | None, projection: Projection, fit: Fit, settings: Settings
) -> tuple[Integers, Model]:
    if len(fit.labels) == data.n_rows:
        return fit.labels, fit.model
    converted, model = projection.apply(data), fit.model
    if not isinstance(model, Mixture) and (far := projection.far_cells(data)) is not None:
        model = settings.clusterer.refit(
            converted, model, weights=without_outliers(weights, ordinary_rows(far))
        )
    return model.label(converted.values), model


def _numbers_by_size(labels: Integers, weights: Floats | None, n_clusters: int) -> Integers:
    """From the largest cluster down. Equal ones go by their first rows."""
    firsts = np.full(n_clusters, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    return np.argsort(np.lexsort((firsts, -np.bincount(labels, weights, minlength=n_clusters))))
