"""The random numbers of dithering and sampling, and the one way to draw rows by weight."""

from __future__ import annotations

import numpy as np

from .._types import Floats, Integers


def generator(seed: int = 0) -> np.random.Generator:
    """Salted, because users make data from small seeds too, and a dither that came from the same
    numbers as the data would put a pattern into it."""
    return np.random.default_rng([0x76616C6C657973, seed])


def draw(reached: Floats, size: int, random: np.random.Generator | None = None) -> Integers:
    """A row from each of `size` equal stretches of `reached`, the running sum of the rows' weights.

    It is the row in the middle of the stretch or, given `random`, at a random place in it.
    """
    places = np.arange(size) + (0.5 if random is None else random.random(size))
    marks = np.minimum(places * (reached[-1] / size), np.nextafter(reached[-1], 0))
    rows: Integers = reached.searchsorted(marks, "right")
    return rows
