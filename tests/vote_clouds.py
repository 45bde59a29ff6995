"""Single populations, in which the vote must find no structure."""

from collections.abc import Callable
from typing import Any

import clusterfit as cf
import numpy as np
from scipy.spatial.distance import pdist
from vote_problems import Random, ring, short_texts


def _correlated(random: Random, n_rows: int, width: int) -> np.ndarray:
    r = random.uniform(0.3, 0.9)
    return r**0.5 * random.normal(size=(n_rows, 1)) + (1 - r) ** 0.5 * random.normal(
        size=(n_rows, width)
    )


def _sizes(random: Random, n_rows: int, width: int) -> np.ndarray:
    lengths = random.lognormal(0, random.uniform(0.2, 0.6), (n_rows, 1))
    return lengths ** np.arange(1, 4) * random.lognormal(0, random.uniform(0, 0.1), (n_rows, 3))


def _bursts(random: Random, n_rows: int, width: int) -> np.ndarray:
    """Decaying bursts that pass a threshold: amplitude, rise time, duration and energy."""
    amplitudes, decays = 1 + random.pareto(1.5, n_rows), random.lognormal(3, 0.3, n_rows)
    rises = random.lognormal(1.5, 0.5, n_rows)
    return np.log10(
        [amplitudes, rises, rises + decays * np.log(amplitudes), amplitudes**2 * decays]
    ).T


def _with_zeros(random: Random, n_rows: int, width: int) -> np.ndarray:
    values = random.gamma(random.uniform(0.7, 5), size=(n_rows, width))
    return np.where(random.random(values.shape) < 0.4, 0, values)


def _ratings_with_one_mean(random: Random, n_rows: int, width: int) -> np.ndarray:
    values = random.integers(1, 6, (n_rows, width)).astype(float)
    values[0, 0] = values[:, 0].mean()
    return values


def _flags_with_one_mean(random: Random, n_rows: int, width: int) -> np.ndarray:
    values = 1.0 * (random.random((n_rows, width)) < random.uniform(0.2, 0.8, width))
    values[0, 0] = values[:, 0].mean()
    return values


def _filled(random: Random, values: np.ndarray) -> np.ndarray:
    return np.where(
        random.random(values.shape) < random.uniform(0.01, 0.2), values.mean(axis=0), values
    )


def _filled_counts(random: Random, n_rows: int, width: int) -> np.ndarray:
    return _filled(random, random.poisson(random.uniform(0.5, 6, width), (n_rows, width)))


def _differences(random: Random, n_rows: int, width: int) -> np.ndarray:
    before = random.normal(37, 1, (n_rows, width))
    return (before + random.normal(0, 0.2, before.shape)).round(1) - before.round(1)


def _half_in_float32(random: Random, n_rows: int, width: int) -> np.ndarray:
    values = random.normal(37, 0.2, (n_rows, width)).round(1)
    values[::2] = values[::2].astype(np.float32)
    return values


def _answers(random: Random, n_rows: int, width: int) -> np.ndarray:
    """Right and wrong answers to a test of one ability, by Rasch's model."""
    odds = np.exp(1.3 * random.normal(size=(n_rows, 1)) - random.normal(size=15 * width))
    return 1.0 * (random.random(odds.shape) < odds / (1 + odds))


def one_hot(random: Random, n_rows: int, n_levels: int) -> np.ndarray:
    return random.multinomial(1, random.dirichlet(np.full(n_levels, 5)), n_rows)


def _with_categories(random: Random, n_rows: int, width: int) -> np.ndarray:
    categories = [one_hot(random, n_rows, random.integers(2, 10)) for _ in range(width)]
    return np.hstack([random.normal(size=(n_rows, 2)), *categories])


#: Each takes a generator, and the numbers of rows and of columns.
CLOUDS: dict[str, Callable[[Random, int, int], np.ndarray]] = {
    "gaussian": lambda random, n, d: random.normal(size=(n, d)),
    "mixed gaussian": lambda random, n, d: random.normal(size=(n, d)) @ random.normal(size=(d, d)),
    "wide gaussian": lambda random, n, d: random.normal(size=(n, 10 * d)),
    "uniform": lambda random, n, d: random.random((n, d)),
    "mixed uniform": lambda random, n, d: random.random((n, d)) @ random.normal(size=(d, d)),
    "heavy tails": lambda random, n, d: random.standard_t(3, (n, d)),
    "shares": lambda random, n, d: random.dirichlet([2.2, 1.6, 0.8], n),
    "exp of correlated": lambda random, n, d: np.exp(_correlated(random, n, d)),
    "lognormal": lambda random, n, d: random.lognormal(0, 2, (n, d)),
    "zeros": _with_zeros,
    "counts": lambda random, n, d: random.poisson(3, (n, d)).astype(float),
    "ratings": lambda random, n, d: (3 + _correlated(random, n, d)).round().clip(1, 5),
    "answers": _answers,
    "one-hot categories": _with_categories,
    "sizes": _sizes,
    "bursts": _bursts,
    "ring": lambda random, n, d: ring(random, n, 1, random.uniform(0.02, 0.2)),
    "ratings with one mean": _ratings_with_one_mean,
    "flags with one mean": _flags_with_one_mean,
    "filled counts": _filled_counts,
    "filled lognormal": lambda random, n, d: _filled(random, random.lognormal(size=(n, d))),
    "differences": _differences,
    "half in float32": _half_in_float32,
    "copies": lambda random, n, d: random.normal(size=(max(n // 10, 29), d)).repeat(10, axis=0),
    "row numbers": lambda random, n, d: np.column_stack(
        [np.arange(n) + n * (np.arange(n) > n / 2), random.normal(size=(n, d))]
    ),
}

#: Each takes a generator and a number of rows, and gives the data and the options of `choose_k`.
CLOUDS_WITH_OPTIONS: dict[str, Callable[[Random, int], tuple[Any, dict[str, Any]]]] = {
    "whole weights": lambda random, n: (
        random.normal(size=(n, 1)),
        {"sample_weight": random.integers(500, 3000, n)},
    ),
    "skewed weights": lambda random, n: (
        random.normal(size=(n, 3)),
        {"sample_weight": random.lognormal(0, 1.5, n)},
    ),
    "ratings, survey weights": lambda random, n: (
        random.binomial(4, 0.5, (n, 2)),
        {"sample_weight": random.lognormal(0, 0.7, n)},
    ),
    "a floor": lambda random, n: (
        np.maximum(1, np.exp(random.uniform(0, 2) + 1.5 * _correlated(random, n, 4)).round()),
        {"scale": "log"},
    ),
    "flags, jaccard": lambda random, n: (
        random.random((n, 30)) < random.uniform(0.1, 0.6, 30),
        {"metric": "jaccard"},
    ),
    "few flags, dice": lambda random, n: (random.random((n, 6)) < 0.5, {"metric": "dice"}),
    "flags, hamming": lambda random, n: (random.random((n, 12)) < 0.3, {"metric": "hamming"}),
    "counts, braycurtis": lambda random, n: (random.poisson(2, (n, 5)), {"metric": "braycurtis"}),
    "counts, canberra": lambda random, n: (random.poisson(1, (n, 4)), {"metric": "canberra"}),
    "counts, cosine": lambda random, n: (
        1.0 * random.poisson(2, (n, 4)) + [1, 0, 0, 0],
        {"metric": "cosine"},
    ),
    "counts, correlation": lambda random, n: (
        random.poisson(3, (n, 8)) + 10.0 * np.eye(1, 8),
        {"metric": "correlation"},
    ),
    "ratings, mahalanobis": lambda random, n: (
        CLOUDS["ratings"](random, n, 3),
        {"metric": "mahalanobis"},
    ),
    "ratings, gower": lambda random, n: (CLOUDS["ratings"](random, n, 3), {"metric": "gower"}),
    "texts, cosine": lambda random, n: (short_texts(random, n, 1)[0], {"metric": "cosine"}),
    "gaussian, cosine": lambda random, n: (random.normal(size=(n, 3)), {"metric": "cosine"}),
    "wide gaussian, cosine": lambda random, n: (
        random.normal(size=(n, 100)) / np.sqrt(np.arange(1, 101)),
        {"metric": "cosine"},
    ),
    "gaussian, precomputed": lambda random, n: (
        pdist(random.normal(size=(min(n, 3000), 3))),
        {"metric": "precomputed"},
    ),
    "ratings, precomputed": lambda random, n: (
        pdist(CLOUDS["ratings"](random, min(n, 3000), 3)),
        {"metric": "precomputed"},
    ),
    "counts, precomputed manhattan": lambda random, n: (
        pdist(random.poisson(random.uniform(0.3, 5, 6), (min(n, 3000), 6)), "cityblock"),
        {"metric": "precomputed"},
    ),
    "flags, precomputed": lambda random, n: (
        pdist(random.random((min(n, 3000), 24)) < random.uniform(0.1, 0.6, 24)),
        {"metric": "precomputed"},
    ),
}


def vote_on_cloud(kind: str, random: Random, n_rows: int) -> cf.VoteResult:
    if kind in CLOUDS:
        return cf.vote(CLOUDS[kind](random, n_rows, random.integers(1, 7)))
    data, options = CLOUDS_WITH_OPTIONS[kind](random, n_rows)
    return cf.choose_k(data, **options)
