"""Whether clusters are distinct, or slices of one cloud."""

import math

import numpy as np

from .._data import Dataset
from .._prepare import goes_by_columns
from .._structure.separation import renumbered, survey
from .._types import Floats, Integers

#: More clusters than this must be shown to be distinct. So few are a useful summary even if they
#: are not, and clusters of a few dozen rows seldom can be shown to be.
FEW = 10
#: The least silhouette in an isolated cluster: the next is five times as far. In a cloud of one
#: column, the worst case, up to a quarter of the smallest slices are so far apart by chance.
_ISOLATED = 0.8
#: A cluster with a higher one is a row and its copies, which every step of a rating scale has.
_COPIES = 1 - 1e-6
#: So many rows of a pair of clusters show a border that is half as dense as they are.
_ROWS_OF_A_PAIR = 600
#: A ball holds this share of the wider cluster. Smaller ones find gaps that are due to chance.
_BALL_SHARE = 0.75
#: The fullest ball across a border overstates its density, by about so many standard errors.
_ALLOWANCE = 1.0
#: Chance gaps seldom make a valley of so many standard errors.
_CERTAIN = 4.0


class Density:
    """The test for valleys on one set of rows, for any labels."""

    def __init__(self, data: Dataset, most_clusters: int) -> None:
        self._landscape, self._rows = survey(data, None, most_clusters)
        self._data, metric = data, data.kind.metric
        #: Whether the metric is known to be far from Euclidean. A ceiling, such as the distance of
        #: patterns has, curls a cloud up and gives its slices a best size.
        self.is_bent = (
            metric.geometry == "other" and metric.columns != "unknown" and not goes_by_columns(data)
        )

    def has_structure(self, labels: Integers) -> bool:
        sampled = self._sampled(labels)
        return self._landscape.keeps_clear_valley(sampled) and self._is_confirmed(sampled)

    def count_distinct(self, labels: Integers) -> int:
        """How many clusters remain once those with no valley between them are joined. Many wide
        ones all count if enough of them have one, as in the vote."""
        landscape, sampled = self._landscape, self._sampled(labels)
        (joined,) = landscape.join([sampled])
        if not (landscape.has_clear_valley(joined) and self._is_confirmed(sampled)):
            return 1
        if landscape.axes.is_wide and sampled.max() >= FEW:
            (measured,) = landscape.measure([sampled])
            return measured.n_clusters if landscape.are_real(measured) else joined.n_clusters
        return joined.n_clusters

    def _is_confirmed(self, sampled: Integers) -> bool:
        """The straight line between two slices of a bent cloud leaves it, so there a border must
        also be thin under the metric itself. That misses shallow valleys, and other data is
        spared."""
        if not self.is_bent:
            return True
        (borders,) = self._landscape.measure([sampled])
        groups, least = np.arange(borders.n_clusters), _CERTAIN
        for pair, depth in zip(borders.pairs, borders.depths, strict=True):
            first, second = (self._rows[sampled == cluster] for cluster in pair)
            if depth < least or _depth_by_balls(self._data, first, second) < least - _ALLOWANCE:
                groups[groups == groups[pair[0]]] = groups[pair[1]]
        return bool(np.ptp(groups))

    def _sampled(self, labels: Integers) -> Integers:
        return renumbered(labels[self._rows].astype(np.intp))[1]


def count_isolated(labels: Integers, silhouettes: Floats) -> int:
    """A valley needs five rows on each side to show. Smaller clusters can only be far apart."""
    close = (silhouettes < _ISOLATED) | (silhouettes > _COPIES)
    return int(np.count_nonzero(np.bincount(labels, close) == 0))


def _depth_by_balls(data: Dataset, first: Integers, second: Integers) -> float:
    """By how many standard errors the fullest ball across a border holds fewer rows than the
    fullest in either cluster."""
    step = math.ceil((len(first) + len(second)) / _ROWS_OF_A_PAIR)
    first, second = first[::step], second[::step]
    rows, cut = np.concatenate([first, second]), len(first)
    distances = data.distances(rows, rows)
    within = distances[:cut, :cut], distances[cut:, cut:]
    inside = distances <= max(np.quantile(part, _BALL_SHARE) for part in within)
    counts = np.array([inside[:, :cut].sum(axis=1), inside[:, cut:].sum(axis=1)])
    peak, border = counts.max(axis=1).min(), 2 * counts.min(axis=0).max()
    # Anscombe's root gives a Poisson count the variance 1/4.
    return math.sqrt(2 * peak + 0.75) - math.sqrt(2 * border + 0.75)
