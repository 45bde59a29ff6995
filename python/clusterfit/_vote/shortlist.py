"""Which candidates get a row in the table, and which of those are eligible for the tally."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._cluster.paths import Clusterer, CountClusterer, Fit, Labeling, NearestMember
from .._errors import TooFewDistinctError
from .._prepare.outliers import handful
from .._structure.separation import renumbered
from .candidates import ALIKE, Candidate
from .fits import Scored
from .settings import TOO_FEW_DISTINCT, TOO_FEW_ROWS, USUAL_COUNTS, Settings
from .trial import Trial


class Entry(NamedTuple):
    """A row of the table."""

    n_clusters: int
    family: str
    #: Why it is not eligible, or an empty text.
    left_out: str
    candidate: Candidate | None = None
    fit: Fit | None = None
    #: The other families whose best candidate has the same clusters, or nearly.
    agreeing: tuple[str, ...] = ()


def shortlist(
    trial: Trial, scored: Scored, counts: tuple[int, ...] | None, settings: Settings
) -> list[Entry]:
    """The best candidates of the families, and one for each count on offer."""
    entries = _from_families(trial, scored, settings) if trial.has_structure else []
    if counts is None:
        counts = USUAL_COUNTS
        # If no family has an entry, as under "kmeans", the families' best count is on offer too.
        if trial.has_structure and trial.ranking and not entries:
            counts = tuple(sorted({*counts, trial.ranking[0].n_clusters}))
    if scored.takes_gaussians:
        counts = tuple(sorted(set(counts) - {entry.n_clusters for entry in entries}))
    by_count = _for_counts(trial, scored, counts, settings)
    if isinstance(settings.algorithm, Clusterer) and entries:
        reason = f"{settings.algorithm.name} did not propose it"
        by_count = [entry._replace(left_out=reason) if entry.fit else entry for entry in by_count]
    return _without_repeats(entries + by_count)


def only_offered(entries: list[Entry], counts: tuple[int, ...] | None, natural: int) -> list[Entry]:
    """The entries with a count on offer. If `natural`, the count that the data has, is not among
    the eligible ones, then those with the nearest count are eligible, and no others."""
    entries = [entry for entry in entries if counts is None or entry.n_clusters in counts]
    made = {entry.n_clusters for entry in entries if entry.fit}
    eligible = {entry.n_clusters for entry in entries if not entry.left_out}
    if natural in eligible or not made:
        return entries
    nearest = min(
        sorted(made), key=lambda count: (count == 1 < natural, abs(math.log(count / natural)))
    )
    reason = f"{nearest} is nearer to the data's {natural} clusters"
    reason = reason if natural > 1 else "the data is one cloud, so the fewest clusters win"

    def judged(entry: Entry) -> Entry:
        if entry.n_clusters == nearest:
            return entry._replace(left_out="") if entry.fit and nearest not in eligible else entry
        is_replaced = entry.fit and (natural == 1 or not entry.left_out)
        return entry._replace(left_out=reason) if is_replaced else entry

    return list(map(judged, entries))


def _from_families(trial: Trial, scored: Scored, settings: Settings) -> list[Entry]:
    """The first few of the ranking and each family's best. Given indices get all to choose from."""
    chosen, ranking = settings.algorithm, trial.ranking
    others = sorted(
        (found for found in trial.candidates if found not in ranking),
        key=lambda found: (found.objection(trial.candidates) != ALIKE, -found.borders.distinctness),
    )
    candidates = [
        found for found in ranking + others if chosen is None or found.family == chosen.name
    ]
    is_default = chosen is None and settings.indices is None
    entries: dict[tuple[str, int], Entry] = {}
    for found in candidates:
        key = found.family, found.n_clusters
        is_first = all(family != found.family for family, _ in entries)
        is_wanted = is_first or not is_default or found in ranking[: len(settings.points)]
        if (
            is_wanted
            and key not in entries
            and (fit := scored.fit(found.proposed, found.borders.labels))
        ):
            reason = found.objection(candidates) if settings.indices is None else ""
            entries[key] = Entry(found.n_clusters, found.family, reason, found, fit)
    return list(entries.values())


def _for_counts(
    trial: Trial, scored: Scored, counts: tuple[int, ...], settings: Settings
) -> list[Entry]:
    """The best mixture of so many components where one can label rows, else the clusterer's fit."""
    made: dict[int, tuple[str, Labeling, Fit]] = {}
    if scored.takes_gaussians and not isinstance(settings.algorithm, CountClusterer):
        mixtures = [proposal for proposal in trial.proposals if proposal[1].bic is not None]
        for family, proposed in sorted(mixtures, key=lambda proposal: -(proposal[1].bic or 0)):
            count = int(proposed.labels.max()) + 1
            if (
                count in counts
                and count not in made
                and (fit := scored.fit(proposed, proposed.labels))
            ):
                made[count] = family, proposed, fit
    failed, name = [], settings.clusterer.name
    n_rows = scored.data.n_rows if scored.weights is None else np.count_nonzero(scored.weights)
    for count in sorted(set(counts) - set(made)):
        if count >= max(n_rows, 2):
            failed.append(Entry(count, name, TOO_FEW_ROWS))
            continue
        try:
            fit = settings.fit(scored.data, trial.subset, count, scored.inlier_weights)
            made[count] = name, Labeling(renumbered(fit.labels[scored.rows])[1]), fit
        except TooFewDistinctError:
            failed.append(Entry(count, name, TOO_FEW_DISTINCT))

    proposals = [(family, proposed) for family, proposed, _ in made.values()]
    borders = trial.landscape.measure(
        [proposed.labels for _, proposed in proposals], trial.has_structure
    )
    return failed + [
        Entry(count, found.family, _objection(found, count, trial, settings), found, made[count][2])
        for count, found in zip(made, trial.score(proposals, borders), strict=True)
    ]


def _objection(candidate: Candidate, count: int, trial: Trial, settings: Settings) -> str:
    """Against clusters that were made for a count, and are never joined or cut."""
    labels, is_auto = candidate.borders.labels, settings.algorithm is None
    if count == 1:
        return "the data is more than one cloud"
    if np.bincount(labels, minlength=count).min() < handful(len(labels)):
        return "a cluster has only a handful of rows"
    if not (trial.has_structure and trial.landscape.are_real(candidate.borders)):
        return "two of its clusters have no valley between them"
    if is_auto and trial.landscape.parts(labels).max() >= count:
        return "one of its clusters spans a gap"
    reason = candidate.objection(trial.candidates) if is_auto and settings.indices is None else ""
    return "" if reason == ALIKE else reason


def _without_repeats(entries: list[Entry]) -> list[Entry]:
    """Merges entries with equal clusters, which would share a rank and push all others down.

    An eligible one stays, and of those one whose model keeps no rows.
    """
    kept: list[Entry] = []
    for entry in sorted(
        entries,
        key=lambda entry: (
            bool(entry.left_out),
            bool(entry.fit and isinstance(entry.fit.model, NearestMember)),
        ),
    ):
        place = next((place for place, other in enumerate(kept) if _repeats(entry, other)), None)
        if place is None:
            kept.append(entry)
        elif entry.family not in (kept[place].family, *kept[place].agreeing):
            kept[place] = kept[place]._replace(agreeing=(*kept[place].agreeing, entry.family))
    return kept


def _repeats(entry: Entry, other: Entry) -> bool:
    if (
        not (entry.fit and other.fit and entry.candidate and other.candidate)
        or entry.n_clusters != other.n_clusters
    ):
        return False
    n_combinations = len(np.unique(entry.fit.labels * entry.n_clusters + other.fit.labels))
    return n_combinations == entry.n_clusters or (
        entry.left_out == ALIKE and other.candidate.improves_on(entry.candidate)
    )
