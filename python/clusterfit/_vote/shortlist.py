"""Which candidates get a row in the table, and which of those are eligible for the tally."""

from __future__ import annotations

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from .._cluster.paths import FAMILIES, CountClusterer, Fit, Labeling, NearestMember
from .._errors import TooFewDistinctError
from .._prepare.outliers import handful
from .._structure.separation import renumbered
from .candidates import Candidate, Proposal
from .fits import Scored
from .settings import TOO_FEW_DISTINCT, TOO_FEW_ROWS, USUAL_COUNTS, Settings
from .subsets import Subset, Subsets
from .trial import Trial

OUTVOTED = "it lost to another candidate before the final tally"
NOT_PROPOSED = "it was made for its count, and is not what a family found"


class Entry(NamedTuple):
    """A row of the table."""

    n_clusters: int
    family: str
    #: Why it is not eligible, or an empty text.
    left_out: str
    candidate: Candidate | None = None
    fit: Fit | None = None
    #: The other families whose best candidate has the same clusters.
    agreeing: tuple[str, ...] = ()
    #: Its columns, if they are not the chosen ones.
    subset: Subset = ()


def shortlist(
    trial: Trial, scored: Scored, counts: tuple[int, ...] | None, settings: Settings
) -> list[Entry]:
    """The best candidates of the families, and one for each count on offer."""
    proposed = _from_families(trial, scored, settings) if trial.has_structure else []
    if counts is None:
        # A clusterer that must be told a count is also told the one that the families found.
        natural = [trial.n_clusters] if trial.has_structure and not proposed else []
        counts = (*USUAL_COUNTS, *natural)
    # Mixtures for the families' counts would add nothing, but medoids would be a smaller model.
    done = {entry.n_clusters for entry in proposed if scored.takes_gaussians}
    by_count = _for_counts(trial, scored, sorted(set(counts) - done), settings)
    if proposed and (settings.indices is None or settings.algorithm is not None):
        by_count = [_unless_proposed(entry, proposed) for entry in by_count]
    return _without_repeats(proposed + by_count)


def only_offered(entries: list[Entry], counts: tuple[int, ...] | None, natural: int) -> list[Entry]:
    """The entries with a count on offer. If `natural`, the count that the data has, is not among
    the eligible ones, then those with the nearest count are eligible, and no others."""
    entries = [entry for entry in entries if counts is None or entry.n_clusters in counts]
    made = {entry.n_clusters for entry in entries if entry.fit}
    eligible = {entry.n_clusters for entry in entries if not entry.left_out}
    if natural in eligible or not made:
        return entries
    # One cluster is never the answer for data that has several, unless nothing else is on offer.
    allowed = (made - {1} or made) if natural > 1 else made
    nearest = min(sorted(allowed), key=lambda count: abs(math.log(count / natural)))
    reason = f"{nearest} is nearer to the data's {natural} clusters"
    reason = reason if natural > 1 else "the data is one cloud, so the fewest clusters win"

    def judged(entry: Entry) -> Entry:
        if entry.n_clusters == nearest:
            return entry._replace(left_out="") if entry.fit and nearest not in eligible else entry
        is_replaced = entry.fit and (natural == 1 or not entry.left_out)
        return entry._replace(left_out=reason) if is_replaced else entry

    return list(map(judged, entries))


def other_subsets(
    chosen: Trial, trials: list[Trial], subsets: Subsets, counts: tuple[int, ...]
) -> list[Entry]:
    """A row for each count on each listed subset that lost, and one for the best of each trial."""
    winners = {(one.subset, best.n_clusters): best for one in trials for best in one.ranking[:1]}
    listed = product(subsets.listed or (), counts)
    entries = []
    for subset, count in dict.fromkeys([*listed, *winners]):
        if subset != chosen.subset and count in counts:
            best = winners.get((subset, count))
            family = best.family if best else ""
            entries.append(Entry(count, family, "other columns were chosen", best, subset=subset))
    return entries


def _from_families(trial: Trial, scored: Scored, settings: Settings) -> list[Entry]:
    """The best candidate for each count, and each family's best. Given indices choose for
    themselves among the best that each family has for each count."""
    chosen = settings.algorithm
    families = [family.name for family in FAMILIES if chosen is None or family is chosen]
    by_family = [
        trial.ranked([one for one in trial.candidates if one.family == family])
        for family in families
    ]
    eligible = [one for own in by_family for one in own]
    if chosen is None and settings.indices is None:
        eligible = trial.ranking
    outvoted = [own[0] for own in by_family if own and own[0] not in eligible]
    return [
        Entry(one.n_clusters, one.family, OUTVOTED if one in outvoted else "", one, fit)
        for one in eligible + outvoted
        if (fit := scored.fit(one.proposed, one.borders.labels))
    ]


def _for_counts(trial: Trial, scored: Scored, counts: list[int], settings: Settings) -> list[Entry]:
    """Clusters for each count. They are tested, but never joined or cut."""
    made: dict[int, tuple[Proposal, Fit]] = {}
    failed, name = [], settings.clusterer.name
    n_rows = scored.data.n_rows if scored.weights is None else np.count_nonzero(scored.weights)
    for count in counts:
        if count >= max(n_rows, 2):
            failed.append(Entry(count, name, TOO_FEW_ROWS))
            continue
        try:
            made[count] = _made_for(count, trial, scored, settings)
        except TooFewDistinctError:
            failed.append(Entry(count, name, TOO_FEW_DISTINCT))
    candidates = trial.score(trial.measure([proposal for proposal, _ in made.values()]))
    return failed + [
        Entry(count, found.family, _objection(found, count, trial, settings), found, fit)
        for (count, (_, fit)), found in zip(made.items(), candidates, strict=True)
    ]


def _made_for(count: int, trial: Trial, scored: Scored, settings: Settings) -> tuple[Proposal, Fit]:
    """The best mixture of so many components where one can label rows, else the clusterer's fit."""
    if scored.takes_gaussians and not isinstance(settings.algorithm, CountClusterer):
        for proposal in trial.mixtures(count):
            if fit := scored.fit(proposal.found, proposal.found.labels):
                return proposal, fit
    fit = settings.fit(scored.data, trial.subset, count, scored.inlier_weights)
    return Proposal(settings.clusterer.name, Labeling(renumbered(fit.labels[scored.rows])[1])), fit


def _objection(candidate: Candidate, count: int, trial: Trial, settings: Settings) -> str:
    """Why clusters that were made for a count are not eligible, or an empty text."""
    labels = candidate.borders.labels
    if count == 1:
        return "the data is more than one cloud"
    if np.bincount(labels, minlength=count).min() < handful(len(labels)):
        return "a cluster has only a handful of rows"
    if not (trial.has_structure and trial.landscape.are_real(candidate.borders)):
        return "two of its clusters have no valley between them"
    if settings.algorithm is None and trial.landscape.parts(labels).max() >= count:
        return "one of its clusters spans a gap"
    return ""


def _unless_proposed(entry: Entry, proposed: list[Entry]) -> Entry:
    """Beside the families' candidates, one that was made for a count only fills the table."""
    is_proposed = any(not other.left_out and _are_equal(entry, other) for other in proposed)
    return entry if entry.left_out or is_proposed else entry._replace(left_out=NOT_PROPOSED)


def _without_repeats(entries: list[Entry]) -> list[Entry]:
    """Merges entries with equal clusters, which would share a rank and push all others down.

    An eligible one stays, and of those one whose model keeps no rows.
    """

    def precedence(entry: Entry) -> tuple[bool, bool]:
        return bool(entry.left_out), bool(entry.fit and isinstance(entry.fit.model, NearestMember))

    kept: list[Entry] = []
    for entry in sorted(entries, key=precedence):
        place = next((place for place, other in enumerate(kept) if _are_equal(entry, other)), None)
        if place is None:
            kept.append(entry)
        elif entry.family not in (kept[place].family, *kept[place].agreeing):
            kept[place] = kept[place]._replace(agreeing=(*kept[place].agreeing, entry.family))
    return kept


def _are_equal(entry: Entry, other: Entry) -> bool:
    if not (entry.fit and other.fit) or entry.n_clusters != other.n_clusters:
        return False
    combinations = entry.fit.labels * entry.n_clusters + other.fit.labels
    return len(np.unique(combinations)) == entry.n_clusters
