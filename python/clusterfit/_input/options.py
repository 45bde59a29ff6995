"""Counts, numbers, names and seeds."""

import math
import numbers
import operator
import os
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any

import numpy as np

from .._types import RandomState

_LARGEST_COUNT = 2**31 - 1
_MOST_CLUSTER_COUNTS = 10_000


def as_count(value: Any, name: str, least: int = 1, most: int = _LARGEST_COUNT) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    if not least <= value <= most:
        bound = f"at least {least}" if value < least else f"at most {most}"
        raise ValueError(f"{name} must be {bound}, got {value}")
    return operator.index(value)


def as_counts(values: Any, name: str, least: int) -> tuple[int, ...]:
    """One count or several, without repeats and in rising order."""
    if isinstance(values, int | np.integer):
        values = [values]
    listed = as_list(values, name, _MOST_CLUSTER_COUNTS)
    return tuple(sorted({as_count(value, name, least) for value in listed}))


def as_list(values: Any, name: str, most: int) -> list[Any]:
    """The items of a collection that is neither empty nor longer than `most`."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a sequence, got {values!r}")
    listed = list(islice(values, most + 1))
    if not listed:
        raise ValueError(f"{name} is empty")
    if len(listed) > most:
        raise ValueError(f"{name} has more than {most:,} items")
    return listed


def as_runs(n_init: Any) -> int | None:
    """`None` leaves the number of runs to the core's rule."""
    if isinstance(n_init, str):
        as_choice(n_init, "n_init", ("auto",))
        return None
    return as_count(n_init, "n_init")


def as_number(value: Any, name: str, least: float = -math.inf, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, float | numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    try:
        number = float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None
    if not least <= number <= most:
        bounds = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be {bounds}, got {value}")
    return number


def as_flag(value: Any, name: str) -> bool:
    if not isinstance(value, int | np.bool_):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def as_choice(value: Any, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {name} {value!r}; choose one of {', '.join(choices)}")
    return value


def as_seed(random_state: RandomState) -> int:
    if isinstance(random_state, int | np.integer):
        return as_count(random_state, "random_state", 0, 2**64 - 1)
    if random_state is None:
        return int.from_bytes(os.urandom(8))
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(8))
    raise TypeError(
        "random_state must be an integer, a numpy Generator or RandomState, or None, "
        f"got {random_state!r}"
    )
