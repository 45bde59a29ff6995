"""The rule for rows that are mostly zeros, such as the words of texts or the bits of fingerprints.

The rows with and without one word lie far apart, so any frequent word makes a valley. Spreading
such steps, as for ratings, would also fill the valleys between real topics, which may rest on one
word each. So the steps stay, and valleys count only if words occur together more than by chance.
"""

import numpy as np

from .. import _thresholds as thresholds
from .._types import Booleans


def occur_independently(present: Booleans) -> bool:
    """Whether the most frequent columns are uncorrelated, as the words of a single topic are."""
    n_rows, lengths = len(present), present.sum(axis=1)
    counts = present.sum(axis=0)
    frequent = np.argsort(-counts * (counts < n_rows), kind="stable")[: thresholds.ALL_AXES]
    # A long text has more of every word, which is no sign of a topic.
    by_length = np.column_stack([np.ones(n_rows), lengths, np.sqrt(lengths)])
    residuals = present[:, frequent].astype(np.float64)
    residuals -= by_length @ np.linalg.lstsq(by_length, residuals, rcond=None)[0]
    spreads = residuals.std(axis=0)
    residuals, spreads = residuals[:, spreads > 1e-9], spreads[spreads > 1e-9]
    scores = residuals / spreads
    pairs = np.triu_indices(scores.shape[1], 1)
    if not len(pairs[0]):
        return False
    correlations = (scores.T @ scores)[pairs] / n_rows
    # At a given length, one word leaves less room for another, in proportion to their spreads.
    crowding = np.outer(spreads, spreads)[pairs]
    correlations -= crowding * (crowding @ correlations) / (crowding @ crowding)
    # By chance, n r^2 has the mean 1. Its variance is 2, and more for rare words.
    excess = np.sum(n_rows * correlations**2 - 1)
    kurtoses = np.mean((scores * scores) ** 2, axis=0)
    variance = np.sum(2 + np.outer(kurtoses, kurtoses)[pairs] / n_rows)
    return bool(excess < thresholds.CORRELATED * np.sqrt(variance))
