"""Interval patterns and their supports, from mappings or from a table."""

import math
import re
from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np

from .._types import Floats
from .arrays import as_floats, is_missing
from .containers import has_names
from .options import as_list, as_number
from .tables import named_columns

Pattern: TypeAlias = Mapping[Any, Any]
Intervals: TypeAlias = dict[Hashable, tuple[float, float]]

_LOW_AND_HIGH = {"lo": "hi", "low": "high", "lower": "upper", "min": "max", "left": "right"}
_END = "|".join([*_LOW_AND_HIGH, *_LOW_AND_HIGH.values()])
_END_COLUMN = re.compile(rf"(.+)[_. ]({_END})", re.IGNORECASE)
#: As pandas writes an interval into a CSV file.
_INTERVAL_TEXT = re.compile(r"[\[(]([-+.\de]+|-?inf), ([-+.\de]+|inf)[\])]")


def read_patterns(patterns: Any, supports: Any) -> tuple[list[Intervals], Floats]:
    if has_names(patterns):
        columns = {column.name: column.values for column in named_columns(patterns, "patterns")[0]}
        if isinstance(supports, str):
            if supports not in columns:
                raise ValueError(f"patterns has no column {supports!r}; it has {list(columns)}")
            supports = columns.pop(supports)
        cells = _interval_columns({name: values.tolist() for name, values in columns.items()})
        patterns = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    listed = as_list(patterns, "patterns", 10**8)
    checked = [_read_pattern(pattern, number) for number, pattern in enumerate(listed)]
    return checked, _read_supports(supports, len(checked))


def _interval_columns(columns: dict[Hashable, list[Any]]) -> dict[Hashable, list[Any]]:
    """For each attribute of a table, every pattern's interval or gap."""
    ends = {name: named for name in columns if (named := _as_end(name))}
    names = {named: name for name, named in ends.items()}
    partners = _LOW_AND_HIGH | {high: low for low, high in _LOW_AND_HIGH.items()}
    intervals: dict[Hashable, list[Any]] = {}
    for name, cells in columns.items():
        if any(map(_is_interval, cells)):
            attribute = name
        elif name not in ends:
            continue
        else:
            attribute, end = ends[name]
            if (partner := names.get((attribute, partners[end]))) is None:
                raise ValueError(
                    f"column {name!r} holds one end of {attribute!r}, but no column holds its "
                    f"{partners[end]!r}; add that, or drop or rename the column"
                )
            if end not in _LOW_AND_HIGH:
                continue
            pairs = zip(cells, columns[partner], strict=True)
            cells = [None if all(map(is_missing, pair)) else pair for pair in pairs]
        if intervals.setdefault(attribute, cells) is not cells:
            raise ValueError(f"the table gives the intervals of {attribute!r} twice")
    if not intervals:
        raise ValueError(
            "patterns needs columns of intervals, or pairs of columns such as 'A_low' and "
            f"'A_high'; it has {list(columns)}"
        )
    return intervals


def _as_end(name: Hashable) -> tuple[Hashable, str] | None:
    """The attribute and the end that a column is named after, as "A_low" or ("A", "low")."""
    if isinstance(name, str) and (match := _END_COLUMN.fullmatch(name)):
        return match[1], match[2].lower()
    if isinstance(name, tuple) and len(name) == 2 and re.fullmatch(_END, str(name[1]).lower()):
        return name[0], name[1].lower()
    return None


def _is_interval(cell: Any) -> bool:
    return _ends(cell) is not cell or isinstance(cell, tuple | list | np.ndarray)


def _ends(interval: Any) -> Any:
    """Of a `pandas.Interval`, in any form that it takes on its way through a file."""
    if isinstance(interval, str):
        match = _INTERVAL_TEXT.fullmatch(interval)
        return tuple(map(float, match.groups())) if match else interval
    if isinstance(interval, dict) and interval.keys() == {"left", "right"}:
        return interval["left"], interval["right"]
    return (interval.left, interval.right) if hasattr(interval, "closed") else interval


def _read_pattern(pattern: Any, number: int) -> Intervals:
    if not isinstance(pattern, Mapping):
        raise TypeError(f"pattern {number} must map attributes to intervals, got {pattern!r}")
    intervals = {
        attribute: _read_interval(interval, attribute, number)
        for attribute, interval in pattern.items()
        if isinstance(interval, tuple | list | np.ndarray) or not is_missing(interval)
    }
    if not intervals:
        raise ValueError(f"pattern {number} is empty")
    return intervals


def _read_interval(interval: Any, attribute: Hashable, number: int) -> tuple[float, float]:
    try:
        low, high = (as_number(end, "an end") for end in _ends(interval))
    except (TypeError, ValueError):
        low = high = math.nan
    if not 0 <= high - low < math.inf:
        fault = "is reversed" if low > high else "must be two finite numbers, (low, high)"
        raise ValueError(f"the interval {interval!r} of {attribute!r} in pattern {number} {fault}")
    return low, high


def _read_supports(supports: Any, n_patterns: int) -> Floats:
    expected = as_floats(supports, "supports")
    if expected.shape != (n_patterns,):
        raise ValueError(
            f"need one support for each of {n_patterns} patterns, got the shape {expected.shape}"
        )
    if (faulty := np.flatnonzero(~((expected > 0) & (expected < np.inf)))).size:
        number = faulty[0]
        raise ValueError(
            f"the support of pattern {number} is {expected[number]}; it must be positive and finite"
        )
    return expected
