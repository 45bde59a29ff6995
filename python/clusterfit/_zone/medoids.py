"""The medoids of the zones, found so that the seed hardly matters."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from itertools import pairwise

import numpy as np

from .._cluster.kmeans import KMeansResult, fit_kmeans
from .._cluster.kmedoids import KMedoidsResult, fit_kmedoids
from .._data import Dataset
from .._errors import TooFewDistinctError
from .._input.options import as_seed
from .._types import Floats, Integers
from .._workers import meanwhile, side_by_side
from .sampling import Coresets, Sample

#: On a measured field one start in ten reaches the best optimum, so 32 rarely all miss it.
_STARTS = 32
#: Fewer starts are made beyond this many centres in all: many zones have no clear best optimum.
_MOST_CENTERS = 512
#: Each start has a sample of its own, of this size and at least `_CELLS_A_ZONE` for each zone.
_START_CELLS = 2048
_CELLS_A_ZONE = 40
_START_ITERATIONS = 30
#: Optima can be 0.1% apart, which it takes this many cells to tell.
_JUDGING_CELLS = 32_768
#: The starts then compete in rounds. Each pair is a round's iterations and the starts it keeps.
_ROUNDS = ((5, 16), (25, 6), (300, 3))
#: Starts whose losses are within this ratio have met. Only one goes on, or they could take all
#: places from an optimum that is best in the field but not in the sample.
_SAME_OPTIMUM = 1.00002
#: Where the loss is flat, a sample's optimum differs from the field's. So the last rounds use
#: a larger sample.
_FINAL_CELLS = 131_072
_FINAL_ROUNDS = ((15, 1), (300, 1))
#: Up to this many cells, all swaps of medoids are tried, in several runs.
_SWAPPED_CELLS = 2048
_RUNS = 5
#: Fewer runs are made beyond this many medoids in all.
_MOST_SWAPPED = 60
#: In d components, the best of m cells misses their mean by about m^(-2/d) of their variance.
#: Above this share, the cells nearest to the best means are no longer the best medoids, so
#: medoids are swapped as well.
_SPARSE_SHARE = 0.2
#: Above this share, starting from the means is no better than starting at random.
_USELESS_SHARE = 0.6
#: Re-centring stops after about this many cells in all. Its start is then right to 1% already.
_RECENTERED_CELLS = 2**24


def fit_medoids(data: Dataset, n_zones: int, weights: Floats | None, seed: int) -> KMedoidsResult:
    fit = partial(fit_kmedoids, data, n_zones, weights=weights, seed=seed)
    missed = (data.n_rows / n_zones) ** (-2 / data.kind.n_columns)
    n_runs = max(min(_RUNS, _MOST_SWAPPED // n_zones), 1)
    if data.n_rows <= _SWAPPED_CELLS and missed > _USELESS_SHARE:
        return fit(method="fasterpam", n_init=n_runs)
    start = None
    if data.kind.metric.geometry == "squared":
        # A sample may lack rare values, which k-medoids then finds by itself.
        with suppress(TooFewDistinctError):
            start = _near_best_means(data, n_zones, weights, np.random.default_rng(seed))
    if start is None:
        return fit(method="sampled", n_init=_RUNS)
    if data.n_rows <= _SWAPPED_CELLS:
        return fit(method="fasterpam", init=start, n_init=n_runs)
    if missed > _SPARSE_SHARE:
        return fit(method="auto", init=start, n_init=1)
    max_iter = max(_RECENTERED_CELLS // data.n_rows, 1)
    return fit(method="alternate", init=start, n_init=1, max_iter=max_iter)


def _near_best_means(
    data: Dataset, n_zones: int, weights: Floats | None, random: np.random.Generator
) -> Integers:
    """The cells nearest to the centres of the best of many runs of k-means.

    Means can move by small steps, so they reach the optimum of a flat loss where medoids get stuck.
    """
    # In few cells, the starts together cost about as much as one run of swaps.
    n_starts = max(min(_STARTS, min(_MOST_CENTERS, data.n_rows // 3) // n_zones), 1)
    size = max(_START_CELLS, _CELLS_A_ZONE * n_zones)
    if data.n_rows <= size:
        judge = Sample(np.arange(data.n_rows), data, weights)
        fits = [fit_kmeans(data, n_zones, n_init=n_starts, weights=weights, seed=as_seed(random))]
    else:
        coresets = Coresets(data, weights, random)
        draw_final = partial(coresets.draw, max(_FINAL_CELLS, size), as_seed(random))
        with meanwhile(draw_final, data.n_rows) as final:
            judge = coresets.draw(max(_JUDGING_CELLS, size), as_seed(random))
            start = partial(_start, Coresets(judge.data, judge.weights, random), size, n_zones)
            fits = side_by_side(start, [as_seed(random) for _ in range(n_starts)])
            fits = _compete(fits, judge, _ROUNDS)
            if judge.data is not data:
                judge = final()
                fits = _compete(fits, judge, _FINAL_ROUNDS)
    rows = np.arange(len(judge.rows)) if judge.weights is None else np.flatnonzero(judge.weights)
    return judge.rows[rows[judge.data.keep(rows).label(fits[0].centers)]]


def _start(coresets: Coresets, size: int, n_zones: int, seed: int) -> KMeansResult:
    return _lloyd(coresets.draw(size, seed), n_zones, "k-means++", _START_ITERATIONS, seed)


def _compete(
    fits: list[KMeansResult], judge: Sample, rounds: tuple[tuple[int, int], ...]
) -> list[KMeansResult]:
    """Those that are left after the rounds, the best first."""
    for iterations, kept in rounds:
        go_on = partial(_lloyd, judge, len(fits[0].centers), max_iter=iterations)
        fits = side_by_side(go_on, [fit.centers for fit in fits])
        fits.sort(key=lambda fit: fit.inertia)
        others = [
            fit for better, fit in pairwise(fits) if fit.inertia > better.inertia * _SAME_OPTIMUM
        ]
        fits = [fits[0], *others][:kept]
    return fits


def _lloyd(
    sample: Sample, n_zones: int, init: str | Floats, max_iter: int, seed: int = 0
) -> KMeansResult:
    return fit_kmeans(
        sample.data,
        n_zones,
        init=init,
        n_init=1,
        max_iter=max_iter,
        weights=sample.weights,
        seed=seed,
    )
