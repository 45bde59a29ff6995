"""Cuts clusters that no one ellipsoid fits, such as a ring or two narrow bands, into pieces.

A cluster is halved again and again, and the cuts are kept where the pieces together take much less
room than the whole. Halving a normal or an even cloud saves none.
"""

import math

import numpy as np

from .._types import Floats, Integers

#: A ring only pays off from quarters on, and its eighths are nearly straight.
_DEPTH = 3
#: The pieces must take less than this share of the room of the whole.
_ROOM = 0.5
#: A piece needs this many rows, and the square of its columns. Fewer seem to take too little room.
_LEAST_ROWS = 20
#: Beside the whole cluster's variance in a column, a piece's counts as at least this.
_THINNEST = 1e-4


def cut_into_pieces(points: Floats, labels: Integers) -> Integers:
    """New labels, which give each piece of a cluster a number of its own."""
    least, pieces = max(_LEAST_ROWS, points.shape[1] ** 2), []
    for cluster in np.unique(labels):
        rows = np.flatnonzero(labels == cluster)
        if len(rows) < 2 * least:
            pieces.append(rows)
            continue
        parts, _ = _best_cut(_standardised(points[rows]), np.arange(len(rows)), least, _DEPTH)
        pieces += [rows[part] for part in parts]
    numbers = np.empty_like(labels)
    for number, rows in enumerate(pieces):
        numbers[rows] = number
    return numbers


def _best_cut(
    points: Floats, rows: Integers, least: int, depth: int
) -> tuple[list[Integers], float]:
    """The pieces of some rows, and the logarithm of the room that they take."""
    deviations = points[rows] - points[rows].mean(axis=0)
    covariance = deviations.T @ deviations / len(rows)
    room = float(np.linalg.slogdet(covariance + _THINNEST * np.eye(len(covariance)))[1]) / 2
    is_high = deviations > 0
    n_high = is_high.sum(axis=0)
    can_cut = np.minimum(n_high, len(rows) - n_high) >= least
    if not depth or not can_cut.any():
        return [rows], room
    # At the mean of the column in which that leaves the least share of its variance.
    between = np.abs(deviations).sum(axis=0) ** 2 / np.maximum(n_high * (len(rows) - n_high), 1)
    is_above = is_high[:, (can_cut * between / (covariance.diagonal() + _THINNEST)).argmax()]
    (lower, first), (upper, second) = (
        _best_cut(points, half, least, depth - 1) for half in (rows[~is_above], rows[is_above])
    )
    together = float(np.logaddexp(first, second))
    if together < room + math.log(_ROOM):
        return lower + upper, together
    return [rows], room


def _standardised(points: Floats) -> Floats:
    # Divided by the largest value first, so that the squares neither overflow nor vanish.
    tiny = np.finfo(float).tiny
    points = points / np.maximum(np.abs(points).max(axis=0), tiny)
    scaled: Floats = (points - points.mean(axis=0)) / np.maximum(points.std(axis=0), 1e-12)
    return scaled
