"""Gives ratings, counts, categories and rounded numbers a density, without gaps between steps."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .. import _thresholds as thresholds
from .._types import Booleans, Floats, Integers


def spread_ties(column: Floats, random: np.random.Generator) -> Floats:
    """What to add to each value, so that each repeated one is spread evenly over its step."""
    order = np.argsort(column)
    ordered = column[order]
    # Values that differ only by rounding, as those of a difference or of float32 do, are one level.
    starts = np.flatnonzero(np.append(True, np.diff(ordered) > 4e-7 * (ordered[-1] - ordered[0])))
    levels, counts = ordered[starts], np.diff(starts, append=len(column))
    if not 1 < len(levels) < len(column):
        return np.zeros(len(column))
    # A single rare value between two frequent ones, such as a filled-in mean, is no step of its own
    # and must not be a valley. The difference of two such roots is in standard errors.
    is_step, roots = np.ones(len(levels), bool), np.sqrt(2 * counts)
    is_step[1:-1] = np.minimum(roots[:-2], roots[2:]) - roots[1:-1] < thresholds.VALLEY
    cells = _cells(ordered, levels[is_step], counts[is_step])
    below, above = (np.interp(levels, levels[is_step], reach) for reach in cells)
    places = np.repeat(np.arange(len(levels)), counts)
    shares = (np.arange(len(column)) - starts[places] + 0.5) / counts[places]
    moves = np.empty(len(column))
    shuffled = order[np.argsort(places + random.random(len(column))[order])]
    moves[shuffled] = (shares * (below + above)[places] - below[places]) * (counts[places] > 1)
    return moves


def _cells(ordered: Floats, levels: Floats, counts: Integers) -> tuple[Floats, Floats]:
    """How far each level is spread downwards and upwards."""
    gaps, tail = np.diff(levels), int(thresholds.TAIL * len(ordered))
    # The column's step is the usual gap between its frequent levels, so a stray value, such as a
    # filled-in mean, does not narrow it. It is taken above the middle in case levels come in twos.
    by_width = np.argsort(gaps)
    reached = np.minimum(counts[1:], counts[:-1])[by_width].cumsum()
    step = gaps[by_width[reached.searchsorted(0.62 * reached[-1])]]
    # Steps may widen, as logarithms of counts do. A gap wider than the column's bulk is no step.
    gaps = gaps.clip(step, max(step, ordered[-1 - tail] - ordered[tail]))
    below, above = np.append(gaps[0], gaps) / 2, np.append(gaps, gaps[-1]) / 2
    for level in _spikes(counts):
        # A floor, a ceiling or a fill stands for many values, so it is spread as widely as the
        # others are. One that is farther from the others than they are wide stays a group.
        distances = np.sort(
            np.abs(
                np.delete(
                    np.repeat(levels, counts), counts[:level].sum() + np.arange(counts[level])
                )
                - levels[level]
            )
        )
        if distances[0] < distances[-1 - len(distances) // 10] - distances[0]:
            below[level] = above[level] = max(distances[len(distances) // 2], step / 2)
    return below, above


def _spikes(counts: Integers) -> Integers:
    """The levels with far more rows than the five on each side. Ratings have too few levels."""
    if len(counts) <= 10:
        return np.zeros(0, np.intp)
    large = np.flatnonzero(counts >= max(thresholds.HANDFUL, counts.sum() // 100))
    beside = np.pad(counts, 5)[large[:, None] + np.delete(np.arange(11), 5)]
    spikes: Integers = large[counts[large] > thresholds.SPIKE * beside.max(axis=1)]
    return spikes


def number_by_frequency(column: Floats) -> Floats:
    """Categories have no order. In this one, from the commonest down, they form a single peak."""
    _, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-counts, kind="stable"))[places].astype(np.float64)


def spread_dummies(values: Floats, random: np.random.Generator) -> list[int]:
    """Spreads the columns of each one-hot category in place, and returns their numbers.

    Spread one by one, the levels would touch only at corners. So each row becomes a Gaussian point
    whose largest coordinate is its level, and together the levels fill one cloud.
    """
    lows, highs = values.min(axis=0), values.max(axis=0)
    is_set, dummies = values > lows, []
    is_flag = (is_set == (values == highs)).all(axis=0)
    for columns in _one_hot_runs(is_set, np.flatnonzero(is_flag).tolist()):
        levels, count = is_set[:, columns], len(columns)
        points = random.normal(size=levels.shape)
        largest = points.max(axis=1)
        points[np.arange(len(points)), points.argmax(axis=1)] = points[levels]
        points[levels] = largest
        # At this scale, the points of each level have that level's own row as their mean.
        points = (1 + points * (count - 1) / largest.mean()) / count
        values[:, columns] = lows[columns] + points * (highs - lows)[columns]
        dummies += columns
    return dummies


def _one_hot_runs(is_set: Booleans, flags: list[int]) -> Iterator[list[int]]:
    """The runs of consecutive `flags` among which each row has exactly one set."""
    run: list[int] = []
    counts = is_set.sum(axis=0)
    for column in flags:
        while is_set[np.flatnonzero(is_set[:, column])[:, None], run].any():
            del run[0]
        run.append(column)
        if counts[run].sum() == len(is_set):
            yield run
            run = []


def usual_steps(values: Floats) -> Floats:
    """For each column that often has its lowest or middle value, how far off its others are.

    For flags that is 1, and for a word's weight in texts it is its weight where the word occurs.
    """
    lowest, middle = np.partition(values, [0, len(values) // 2], axis=0)[[0, len(values) // 2]]
    away = np.abs(
        values
        - np.where((values == lowest).sum(axis=0) > (values == middle).sum(axis=0), lowest, middle)
    )
    n_away = np.count_nonzero(away, axis=0)
    steps: Floats = away.sum(axis=0) / np.maximum(n_away, 1) * (n_away < len(values) - 1)
    return steps
