"""From the scores of rows that were held out to the limit for a share of new ones."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .._types import Booleans, Floats

#: At most this share of the weight can be outliers. More of them are a part of the data.
_OUTLIERS = 0.05
#: Outliers are this many times as far as the next row. Even among values with no finite mean,
#: such a gap leaves more than two of them outside only one time in twenty.
_GAP = 3
#: Rows that tie at the limit are flagged if that is at most this many times the share.
_TIED_SHARES = 3
#: Scores that agree to this are equal but for rounding, also in float32.
_TIE = 1e-6


def outliers_among(scores: Floats, weights: Floats) -> Booleans:
    """The few highest scores, if a wide gap parts them from all others."""
    order = np.argsort(-scores, kind="stable")
    falling, above = scores[order], np.cumsum(weights[order])[:-1]
    is_few = above <= _OUTLIERS * weights.sum()
    is_gap = (falling[:-1] > _GAP * falling[1:]) & (falling[1:] > 0)
    gaps = np.flatnonzero(is_few & is_gap)
    return scores > falling[gaps[-1] + 1] if len(gaps) else np.zeros(len(scores), bool)


@dataclass(frozen=True)
class Tail:
    #: Falling and positive.
    scores: Floats
    #: For each, the chance that a new row scores higher.
    chances: Floats

    @classmethod
    def of(cls, scores: Floats, weights: Floats) -> Tail:
        kept = np.isfinite(scores) & (scores > 0) & ~outliers_among(scores, weights)
        order = np.flatnonzero(kept)[np.argsort(-scores[kept], kind="stable")]
        # A new row is as likely to take any rank among the held-out ones, so it counts as one more.
        total = weights[order].sum() * (1 + 1 / max(len(order), 1))
        return cls(scores[order], np.cumsum(weights[order]) / total)

    def limit(self, share: float) -> float:
        if not len(self.scores):
            return 0.0
        if share < self.chances[0]:
            return float(self.scores[0]) * math.pow(self.chances[0] / share, self._steepness())
        limit = float(np.interp(math.log(share), np.log(self.chances), self.scores))
        # Under a bounded metric, all rows that share nothing with any member have one score.
        tied = self.chances[self.scores >= limit * (1 - _TIE)].max()
        return limit * (1 - _TIE if tied <= _TIED_SHARES * share else 1 + _TIE)

    def _steepness(self) -> float:
        """Beyond the rows that were seen, the tail is taken for a power law (Hill 1975)."""
        count = min(math.isqrt(len(self.scores)) + 1, len(self.scores) - 1)
        ratios = np.log(self.scores[:count] / self.scores[count])
        # The few highest of few rows may be close by chance, which the added term allows for.
        return min((float(ratios.sum()) + 1 / math.sqrt(len(self.scores))) / (count + 1), 1)
