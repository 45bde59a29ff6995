"""Tables that strain bounds on distances. Each function takes a generator and a shape."""

import numpy as np

#: The first rows of `near_ties`, which the others lie between.
N_ANCHORS = 150


def topics(random, shape):
    return random.normal(size=(30, shape[1]))[random.integers(30, size=shape[0])] + random.normal(
        size=shape
    )


def near_ties(random, shape):
    """Rows midway between two of the first rows, give or take a rounding error or a little more."""
    X = random.normal(size=shape)
    pairs = random.integers(N_ANCHORS, size=(2, shape[0] - N_ANCHORS))
    nudges = 10.0 ** random.integers(-17, -1, size=(pairs.shape[1], 1))
    X[N_ANCHORS:] = X[pairs].mean(axis=0) + nudges * X[N_ANCHORS:]
    return X


KINDS = {
    "topics": topics,
    "near ties": near_ties,
    "exact ties": lambda random, shape: random.random(shape) < 0.1,
    # These have the largest sums of products, at the most even and the least even codes.
    "level rows": lambda random, shape: (
        random.normal(size=(shape[0], 1)) + 0.01 * random.normal(size=shape)
    ),
    "spikes": lambda random, shape: (
        0.01 * random.normal(size=shape)
        + random.normal(size=(shape[0], 1)) * (np.arange(shape[1]) < 2)
    ),
    "offset": lambda random, shape: topics(random, shape) + 1e5,
    "mixed columns": lambda random, shape: topics(random, shape) * np.logspace(-4, 4, shape[1]),
    "mixed rows": lambda random, shape: (
        topics(random, shape) * 10.0 ** random.integers(-6, 6, size=(shape[0], 1))
    ),
    "two far groups": lambda random, shape: (
        topics(random, shape) + 1e3 * random.integers(2, size=(shape[0], 1))
    ),
    "tiny": lambda random, shape: topics(random, shape) * 1e-30,
    "huge": lambda random, shape: topics(random, shape) * 1e15,
}
