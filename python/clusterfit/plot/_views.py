"""Finds two dimensions in which clusters show.

A view is judged by its agreement: the share of a row's nearest neighbours on the page that are in
the row's own cluster. Views are tried from the easiest to read to the hardest: two of the columns,
the first two principal coordinates, and t-SNE. The first is taken that agrees nearly as well as the
rows do in all their columns. The labels only choose among views and never move a row, so clusters
that are not in the data do not appear in the picture.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .._data import EUCLIDEAN, Dataset, read
from .._input.columns import Column
from .._types import Floats, Integers
from ._columns import Placed, numbers_of, place

#: Views are judged on so many rows, and a map shows no more: t-SNE then takes some seconds.
MOST_MAPPED = 3000
#: The pairs of columns are many, so they are compared on fewer rows.
_MOST_FOR_PAIRS = 600
#: So many columns are tried in pairs.
_PAIRED = 16
#: A sample has at least so many rows of each cluster, so that a small one does not vanish.
_LEAST_OF_A_CLUSTER = 20
_NEIGHBORS = 5
#: A view that is easier to read may agree this much less.
_TOLERANCE = 0.05
#: About the radius of a marker, as a share of the axis. Rows closer than this cannot be told apart.
_RESOLUTION = 0.005


class View(NamedTuple):
    x: Column
    y: Column
    #: The rows that a map holds, in the order of its columns. None for two columns of the table.
    rows: Integers | None = None


def sample(codes: Integers, most: int) -> Integers:
    """Sorted random positions, about `most` of them, with some from every cluster."""
    order = np.random.default_rng(0).permutation(len(codes))
    by_cluster = np.argsort(codes[order], kind="stable")
    ranks = np.arange(len(codes)) - codes[order][by_cluster].searchsorted(codes[order][by_cluster])
    quota = min(_LEAST_OF_A_CLUSTER, most // (codes.max() + 1))
    reserved = np.zeros(len(codes), bool)
    reserved[by_cluster[ranks < quota]] = True
    return np.sort(order[np.argsort(~reserved, kind="stable")[:most]])


def find_view(
    columns: list[Column], spaces: list[Dataset], rows: Integers, codes: Integers
) -> View:
    """For these `rows`, whose clusters are `codes`. `spaces` are ways to measure the distances of
    all rows, of which the one that agrees best with the clusters is mapped."""
    chosen = sample(codes, MOST_MAPPED)
    rows, codes = rows[chosen], codes[chosen]
    matrices = (space.take(rows).distances(in_unit=True) for space in spaces)
    attainable, distances = max(
        ((_agreement(matrix, codes), matrix) for matrix in matrices), key=lambda pair: pair[0]
    )
    tried: list[tuple[float, View]] = []
    for view in _views(columns, distances, rows, codes):
        pair = (_at(column, rows) if view.rows is None else column for column in view[:2])
        x, y = (place(column, codes, is_coordinate=view.rows is not None) for column in pair)
        tried.append((_agreement(_on_page(x, y), codes), view))
        if tried[-1][0] >= attainable - _TOLERANCE:
            break
    best = max(agreement for agreement, _ in tried)
    return next(view for agreement, view in tried if agreement >= best - _TOLERANCE)


def _views(
    columns: list[Column], distances: Floats, rows: Integers, codes: Integers
) -> Iterator[View]:
    # With one cluster every pair of columns agrees, and the principal coordinates show more.
    if len(columns) >= 2 and codes.any():
        chosen = sample(codes, _MOST_FOR_PAIRS)
        first, second = _best_pair([_at(column, rows[chosen]) for column in columns], codes[chosen])
        yield View(columns[first], columns[second])
    principal = _principal_coordinates(distances)
    yield _map(principal, "principal coordinate", rows)
    if len(rows) > 3 * _NEIGHBORS and principal.any():
        yield _map(_tsne(distances, principal), "t-SNE", rows)


def _at(column: Column, rows: Integers) -> Column:
    return column._replace(values=column.values[rows])


def _map(coordinates: Floats, name: str, rows: Integers) -> View:
    x, y = coordinates.T
    return View(Column(x, f"{name} 1"), Column(y, f"{name} 2"), rows)


def _best_pair(columns: list[Column], codes: Integers) -> tuple[int, int]:
    strengths = np.array([_strength(numbers_of(column)[0], codes) for column in columns])
    strongest = sorted(np.argsort(-strengths, kind="stable")[:_PAIRED].tolist())
    placed = {position: place(columns[position], codes) for position in strongest}

    def merit(pair: tuple[int, int]) -> tuple[float, float]:
        agreement = _agreement(_on_page(placed[pair[0]], placed[pair[1]]), codes)
        # If one column does it all, any second one agrees, so the stronger is taken.
        return round(agreement, 2), strengths[list(pair)].sum()

    return max(combinations(strongest, 2), key=merit)


def _strength(values: Floats, codes: Integers) -> float:
    """How much a column says about the clusters: chi-squared over its quartiles, for each row."""
    ordered = np.sort(values)
    # Equal values share their lowest rank, and a rare flag then has the last quartile.
    quartiles = 4 * ordered.searchsorted(values) // len(values)
    counts = np.bincount(4 * codes + quartiles, minlength=4 * (codes.max() + 1)).reshape(-1, 4)
    margins = np.outer(counts.sum(axis=1), counts.sum(axis=0))
    return float((counts**2 / np.maximum(margins, 1)).sum() - 1)


def _on_page(x: Placed, y: Placed) -> Floats:
    """The distances between the markers, with each axis from 0 to 1."""
    hidden, random = x.far | y.far, np.random.default_rng(0)
    # A row that is not drawn shows no cluster, as if it lay anywhere.
    points = random.random((len(hidden), 2))
    if not hidden.all():
        halves = np.column_stack([x.positions, y.positions])[~hidden] / 2
        ranges = np.ptp(halves, axis=0)
        points[~hidden] = (halves - halves.min(axis=0)) / np.where(ranges > 0, ranges, 1)
    points += random.normal(0, _RESOLUTION, points.shape)
    return read(points.astype(np.float32), EUCLIDEAN).distances()


def _agreement(distances: Floats, codes: Integers) -> float:
    """Each cluster counts alike, whatever its size."""
    remaining, rows = distances.copy(), np.arange(len(codes))
    np.fill_diagonal(remaining, np.inf)
    matches = np.zeros(len(codes))
    for _ in range(_NEIGHBORS):
        nearest = remaining.argmin(axis=1)
        matches += codes[nearest] == codes
        remaining[rows, nearest] = np.inf
    sizes = np.bincount(codes)
    shares = np.bincount(codes, matches / _NEIGHBORS)[sizes > 0] / sizes[sizes > 0]
    return float(shares.mean())


def _principal_coordinates(distances: Floats) -> Floats:
    """Classical scaling, which under the Euclidean metric gives the principal components."""
    from sklearn.decomposition import KernelPCA

    coordinates, longest = np.zeros((len(distances), 2)), distances.max()
    if longest > 0:
        solver = "arpack" if len(distances) > _MOST_FOR_PAIRS else "dense"
        scaling = KernelPCA(2, kernel="precomputed", eigen_solver=solver, random_state=0)
        coordinates = scaling.fit_transform(-np.square(distances / longest, dtype=np.float64) / 2)
    return coordinates


def _tsne(distances: Floats, principal: Floats) -> Floats:
    from sklearn.manifold import TSNE

    # The start is scikit-learn's default, which it cannot compute from distances itself. Half of
    # its usual iterations settle which rows are neighbours.
    start = principal / principal[:, 0].std() * 1e-4
    perplexity = min(30, (len(distances) - 1) / 3)
    tsne = TSNE(
        perplexity=perplexity, metric="precomputed", init=start, max_iter=500, random_state=0
    )
    coordinates: Floats = tsne.fit_transform(distances / distances.max())
    return coordinates
