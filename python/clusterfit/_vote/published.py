"""The vote as it was published: every subset is eligible, with every number of clusters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

import numpy as np

from .. import _core as core
from .._cluster.paths import Clusterer
from .._data import Dataset
from .._errors import TooFewDistinctError
from .._indices.registry import metric_for
from .._types import Floats
from .._workers import Workers
from .projection import Projection
from .result import VoteResult, some_silhouettes
from .settings import (
    PUBLISHED_INDICES,
    TOO_FEW_DISTINCT,
    TOO_FEW_ROWS,
    USUAL_COUNTS,
    Index,
    Settings,
)
from .subsets import Subset, Subsets
from .tally import Scores, tally

#: A candidate's loss, the size of its smallest cluster and its indices; or why it has none.
Outcome: TypeAlias = tuple[float, int, list[float]] | str

#: A batch holds a copy of its subsets' columns, of about this many values.
_VALUES_PER_BATCH = 2**19
_MOST_SUBSETS_PER_BATCH = 64


def published_vote(
    data: Dataset,
    weights: Floats | None,
    subsets: Subsets,
    counts: tuple[int, ...] | None,
    settings: Settings,
    workers: Workers,
) -> VoteResult:
    if isinstance(settings.algorithm, Clusterer):
        raise ValueError(
            f'algorithm="{settings.algorithm.name}" chooses its own number of clusters, '
            'so it needs method="robust"'
        )
    indices = settings.indices or PUBLISHED_INDICES
    projection = Projection.fit(data, settings.scale, weights, None)
    scorer = _Scorer(projection.apply(data), weights, counts or USUAL_COUNTS, indices, settings)
    scores = _score_all(scorer, subsets, workers)
    winner, table = tally(scores, indices, settings.points, projection.names)
    subset, n_clusters = scores.subsets[winner], int(scores.n_clusters[winner])
    projection = projection.select(list(subset))
    # Again from its seed, since keeping every candidate's labels would cost memory.
    converted = projection.apply(data)
    fit = settings.fit(converted, subset, n_clusters, weights)
    members = projection.members(data, fit.labels, weights)
    return VoteResult(
        features=table["features"][0],
        n_clusters=n_clusters,
        labels=fit.labels,
        table=table,
        dropped={},
        structure_found=None,
        method="published",
        search="exhaustive",
        scored_rows=data.n_rows,
        _projection=projection.narrowed(fit.model, members),
        _model=fit.model,
        _numbers=np.arange(n_clusters),
        _novelty=members,
        _silhouettes=some_silhouettes(converted, fit.labels, weights),
    )


def _score_all(scorer: _Scorer, subsets: Subsets, workers: Workers) -> Scores:
    data, counts = scorer.data, scorer.counts
    subsets.check_affordable(len(counts))
    listed, outcomes = list(subsets), []
    n_bytes = getattr(data.values, "nbytes", 0)
    with workers.bar(len(listed) * len(counts)) as advance:
        for batch in workers.map(scorer, _batches(listed, data), n_bytes):
            outcomes += batch
            advance(len(batch))

    failed = np.nan, 0, [np.nan] * len(scorer.indices)
    loss, smallest, indices = zip(
        *(failed if isinstance(found, str) else found for found in outcomes), strict=True
    )
    # Fewer clusters take precedence, then fewer columns, and then column order.
    by_size = sorted(range(len(listed)), key=lambda place: (len(listed[place]), listed[place]))
    n_clusters = np.tile(counts, len(listed))
    return Scores(
        [subset for subset in listed for _ in counts],
        n_clusters,
        np.array(indices),
        np.array(smallest, np.intp),
        np.array(loss),
        [found if isinstance(found, str) else "" for found in outcomes],
        n_clusters * len(listed) + np.repeat(np.argsort(by_size), len(counts)),
    )


def _batches(subsets: list[Subset], data: Dataset) -> Iterator[list[Subset]]:
    size = _VALUES_PER_BATCH // (data.n_rows * max(map(len, subsets)))
    size, remaining = min(max(size, 2), _MOST_SUBSETS_PER_BATCH), iter(subsets)
    # A callable's source is a whole matrix.
    while batch := list(islice(remaining, 1 if data.kind.metric.function else size)):
        yield batch


@dataclass(frozen=True)
class _Scorer:
    data: Dataset
    weights: Floats | None
    counts: tuple[int, ...]
    indices: tuple[Index, ...]
    settings: Settings

    def __call__(self, subsets: list[Subset]) -> list[Outcome]:
        """For each subset in turn, one outcome for each count."""
        data, ready = self.data, {}
        outcomes: dict[Subset, list[Outcome]] = {}
        for subset in subsets:
            chosen = data if len(subset) == data.kind.n_columns else data.select(list(subset))
            try:
                _ = chosen.source
            except ValueError as error:
                # Some rows have no direction, or no values, in some subsets only.
                if data.kind.metric.function or not data.kind.has_columns:
                    raise
                where = "" if chosen is data else f" in the columns {list(subset)}"
                outcomes[subset] = [f"{error}{where}"] * len(self.counts)
            else:
                ready[subset] = chosen
        n_rows = data.n_rows if self.weights is None else np.count_nonzero(self.weights)
        counts = [count for count in self.counts if count < n_rows]
        for subset, found in zip(ready, self._score(ready, counts), strict=True):
            outcomes[subset] = found + [TOO_FEW_ROWS] * (len(self.counts) - len(counts))
        return [outcome for subset in subsets for outcome in outcomes[subset]]

    def _score(self, subsets: dict[Subset, Dataset], counts: list[int]) -> list[list[Outcome]]:
        settings, metric = self.settings, self.data.kind.metric
        in_core = all(
            index.function is None and metric_for(index.name, metric) is metric
            for index in self.indices
        )
        if settings.clusterer.core_name is None or self.weights is not None or not in_core:
            return [
                self._score_one_by_one(subset, data, counts) for subset, data in subsets.items()
            ]
        found = core.score_candidates(
            [
                (data.source, [(count, settings.seed_for(subset, count)) for count in counts])
                for subset, data in subsets.items()
            ],
            algorithm=settings.clusterer.core_name,
            n_init=settings.n_init,
            indices=[index.name for index in self.indices],
        )
        return [[outcome or TOO_FEW_DISTINCT for outcome in outcomes] for outcomes in found]

    def _score_one_by_one(self, subset: Subset, data: Dataset, counts: list[int]) -> list[Outcome]:
        fits = {}
        for count in counts:
            try:
                fits[count] = self.settings.fit(data, subset, count, self.weights)
            except TooFewDistinctError:
                continue
        labelings = [fit.labels for fit in fits.values()]
        scores = [index.scores(data, labelings, self.weights) for index in self.indices if fits]
        outcomes: dict[int, Outcome] = {
            count: (fit.loss, int(np.bincount(fit.labels).min()), list(indices))
            for (count, fit), *indices in zip(fits.items(), *scores, strict=True)
        }
        return [outcomes.get(count, TOO_FEW_DISTINCT) for count in counts]
